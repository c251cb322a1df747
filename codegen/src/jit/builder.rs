//! Records what a kernel does, in terms that suit any target.

use std::cell::RefCell;
use std::fmt::Display;
use std::panic::Location;

use smallvec::SmallVec;

use super::types::Class;
use super::{Input, Type, Value};
use crate::BuildError;
use crate::ir::Op;
use crate::llvm::MAX_LANES;

/// No target runs a larger workgroup.
const MAX_WORK_ITEMS: u32 = 1024;

/// What a [`Step`] does. Blocks go by their numbers.
#[derive(Clone, Debug)]
pub(super) enum Action {
    /// Stands first, for the faults of the kernel as a whole.
    Nothing,
    Parameter(String),
    Buffer {
        name: String,
        is_input: bool,
    },
    /// Sets aside so many elements.
    Shared(u32),
    Private(u32),
    Constant(u64),
    /// An operation that has only operands.
    Plain(Op),
    Splat,
    Lane(u8),
    LocalId(u8),
    GroupId(u8),
    Barrier,
    Intrinsic {
        name: String,
        has_result: bool,
    },
    /// A load, a store or an atomic update. The arguments are the array, the index and any data.
    Access {
        op: Op,
        is_index_signed: bool,
    },
    Start(u32),
    Jump(u32),
    Branch(u32, u32),
    Exit,
}

/// One action. A value is the index of the step that makes it.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub action: Action,
    /// That of its result, or of an array's elements.
    pub ty: Type,
    pub args: SmallVec<[u32; 3]>,
    pub location: &'static Location<'static>,
    /// The closure that it was made in.
    scope: usize,
}

#[derive(Default)]
struct Record {
    steps: Vec<Step>,
    blocks: u32,
    /// For each scope, whether its closure still runs.
    is_open: Vec<bool>,
    scope: usize,
    error: Option<BuildError>,
}

/// Adds to the kernel that [`Kernel::build`](super::Kernel::build) is making. Parameters come in the order of the calls.
pub struct Builder {
    workgroup: [u32; 3],
    record: RefCell<Record>,
}

impl Builder {
    #[track_caller]
    pub(super) fn new(workgroup: [u32; 3]) -> Self {
        let builder = Self { workgroup, record: Record { blocks: 1, is_open: vec![true], ..Record::default() }.into() };
        builder.effect(Action::Nothing, &[]);
        if !(1..=MAX_WORK_ITEMS).contains(&workgroup.into_iter().fold(1, u32::saturating_mul)) {
            builder.fail(format_args!("a workgroup must have 1 to {MAX_WORK_ITEMS} work-items"));
        }
        builder
    }

    pub(super) fn finish(self) -> Result<(Vec<Step>, u32), BuildError> {
        let Record { steps, blocks, error, .. } = self.record.into_inner();
        error.map_or(Ok((steps, blocks)), Err)
    }

    /// Keeps the first fault, and gives a value with which the caller can go on.
    #[track_caller]
    pub(super) fn fail(&self, message: impl Display) -> Value<'_> {
        let location = Location::caller();
        self.record.borrow_mut().error.get_or_insert_with(|| BuildError::new(location, message));
        Value { builder: self, id: 0, ty: Type::U32 }
    }

    #[track_caller]
    pub(super) fn add(&self, action: Action, ty: Type, args: &[Value<'_>]) -> Value<'_> {
        if !(1..=MAX_LANES).contains(&ty.lanes()) {
            return self.fail(format_args!("a vector has from 1 to {MAX_LANES} lanes, not {}", ty.lanes()));
        } else if args.iter().any(|arg| !std::ptr::eq(arg.builder, self)) {
            return self.fail("this uses a value of another kernel");
        }
        let mut record = self.record.borrow_mut();
        if args.iter().any(|arg| !record.is_open[record.steps[arg.id as usize].scope]) {
            drop(record);
            return self.fail("this uses a value after the branch or loop that made it; pass it out in a `variable`");
        }
        let (args, scope) = (args.iter().map(|arg| arg.id).collect(), record.scope);
        record.steps.push(Step { action, ty, args, location: Location::caller(), scope });
        Value { builder: self, id: record.steps.len() as u32 - 1, ty }
    }

    #[track_caller]
    pub(super) fn effect(&self, action: Action, args: &[Value<'_>]) {
        self.add(action, Type::BOOL, args);
    }

    pub(super) fn new_blocks<const N: usize>(&self) -> [u32; N] {
        let mut record = self.record.borrow_mut();
        std::array::from_fn(|_| {
            record.blocks += 1;
            record.blocks - 1
        })
    }

    /// Runs `body`, whose values cannot be used afterwards.
    pub(super) fn scoped(&self, body: impl FnOnce()) {
        let (own, outer) = {
            let mut record = self.record.borrow_mut();
            let own = record.is_open.len();
            record.is_open.push(true);
            (own, std::mem::replace(&mut record.scope, own))
        };
        body();
        let mut record = self.record.borrow_mut();
        (record.is_open[own], record.scope) = (false, outer);
    }

    /// `input`, which must be of this type or a number that it holds.
    #[track_caller]
    pub(super) fn typed<'k>(&'k self, ty: Type, input: Input<'k>) -> Value<'k> {
        let bits = match input {
            Input::Value(value) if value.ty == ty => return value,
            Input::Value(value) => {
                return self.fail(format_args!("expected `{ty}`, found `{}`; convert it with `cast`", value.ty));
            }
            Input::Integer(number) => ty.bits_of(number),
            Input::Float(number) => (ty.class == Class::Float).then(|| crate::ir::float_code(ty.ir, number)),
            Input::Bool(truth) => (ty.class == Class::Bool).then_some(truth.into()),
        };
        match bits {
            Some(bits) => self.add(Action::Constant(bits), ty, &[]),
            None => self.fail(format_args!("`{ty}` cannot hold {input}")),
        }
    }

    /// A constant. A vector has it in each lane.
    #[track_caller]
    pub fn constant<'k>(&'k self, ty: Type, number: impl Into<Input<'k>>) -> Value<'k> {
        self.typed(ty, number.into())
    }

    /// The next parameter, which is passed by value.
    #[track_caller]
    pub fn parameter(&self, name: &str, ty: Type) -> Value<'_> {
        if ty.class == Class::Bool {
            return self.fail("a parameter cannot be a `bool`; pass an integer");
        }
        self.add(Action::Parameter(name.into()), ty, &[])
    }

    /// The vector of these scalars, which have one type.
    #[track_caller]
    pub fn vector<'k>(&'k self, lanes: &[Value<'k>]) -> Value<'k> {
        match (lanes, u8::try_from(lanes.len())) {
            ([first, ..], _) if lanes.iter().any(|lane| lane.ty != first.ty.scalar()) => {
                self.fail("the lanes of a vector are scalars of one type")
            }
            ([only], _) => *only,
            ([first, ..], Ok(count)) => self.add(Action::Plain(Op::BuildVector), first.ty.vector(count), lanes),
            _ => self.fail(format_args!("a vector has from 1 to {MAX_LANES} lanes, not {}", lanes.len())),
        }
    }

    #[track_caller]
    fn along(&self, axis: usize, action: fn(u8) -> Action) -> Value<'_> {
        match axis {
            0..3 => self.add(action(axis as u8), Type::U32, &[]),
            _ => self.fail(format_args!("the axes are 0, 1 and 2, not {axis}")),
        }
    }

    /// The work-item's place in its workgroup along an axis from 0 to 2, as a `u32`.
    #[track_caller]
    pub fn local_id(&self, axis: usize) -> Value<'_> {
        self.along(axis, Action::LocalId)
    }

    /// The workgroup's place in the grid.
    #[track_caller]
    pub fn group_id(&self, axis: usize) -> Value<'_> {
        self.along(axis, Action::GroupId)
    }

    /// The work-item's place in the grid.
    #[track_caller]
    pub fn global_id(&self, axis: usize) -> Value<'_> {
        self.group_id(axis) * self.workgroup[axis % 3] + self.local_id(axis)
    }

    /// Waits for all work-items of the workgroup, which then see each other's stores. All of them must come here.
    #[track_caller]
    pub fn barrier(&self) {
        self.effect(Action::Barrier, &[]);
    }

    /// Calls an intrinsic of one target, such as `llvm.amdgcn.rcp`. AMDGPU's go by their names without type suffixes.
    #[track_caller]
    pub fn intrinsic<'k>(&'k self, name: &str, result: Type, args: &[Value<'k>]) -> Value<'k> {
        self.add(Action::Intrinsic { name: name.into(), has_result: true }, result, args)
    }

    /// The same for one that gives nothing.
    #[track_caller]
    pub fn call(&self, name: &str, args: &[Value<'_>]) {
        self.effect(Action::Intrinsic { name: name.into(), has_result: false }, args);
    }
}
