//! Arrays and variables.

use super::builder::Action;
use super::types::Class;
use super::{Builder, Input, Type, Value};
use crate::ir::Op;

/// The most bytes of an array that a kernel sets aside. The targets have lower limits.
const MAX_BYTES: u64 = 1 << 30;

/// Elements in memory. An index is an integer of any type, and is not checked against any length.
#[derive(Clone, Copy)]
pub struct Array<'k> {
    /// Its address, with the type of its elements.
    start: Value<'k>,
    is_input: bool,
}

/// A value that can change, and so can leave a branch or go round a loop. It lives in registers.
#[derive(Clone, Copy)]
pub struct Variable<'k>(Array<'k>);

impl Builder {
    #[track_caller]
    fn array(&self, action: Action, element: Type) -> Array<'_> {
        let is_input = matches!(action, Action::Buffer { is_input: true, .. });
        let start = match action {
            _ if element.class == Class::Bool => self.fail("memory cannot hold a `bool`; cast it to `u8`"),
            Action::Shared(len) | Action::Private(len)
                if !(1..=MAX_BYTES).contains(&(u64::from(len) * u64::from(element.ir.align()))) =>
            {
                self.fail(format_args!("an array has from 1 byte to 1 GiB, and so not {len} of `{element}`"))
            }
            _ => self.add(action, element, &[]),
        };
        Array { start, is_input }
    }

    /// The next parameter, which is the address of an array in the device's memory.
    #[track_caller]
    pub fn buffer(&self, name: &str, element: Type) -> Array<'_> {
        self.array(Action::Buffer { name: name.into(), is_input: false }, element)
    }

    /// The same for an array that nothing writes while the kernel runs, which allows faster loads.
    #[track_caller]
    pub fn input(&self, name: &str, element: Type) -> Array<'_> {
        self.array(Action::Buffer { name: name.into(), is_input: true }, element)
    }

    /// An array that the work-items of a workgroup share. It starts with any contents.
    #[track_caller]
    pub fn shared(&self, element: Type, len: u32) -> Array<'_> {
        self.array(Action::Shared(len), element)
    }

    /// An array for each work-item. It lives in registers if each index is a constant.
    #[track_caller]
    pub fn private(&self, element: Type, len: u32) -> Array<'_> {
        self.array(Action::Private(len), element)
    }

    /// A variable with its first value.
    #[track_caller]
    pub fn variable<'k>(&'k self, ty: Type, value: impl Into<Input<'k>>) -> Variable<'k> {
        if ty.class == Class::Bool && ty.lanes() > 1 {
            self.fail("a variable cannot hold a vector of `bool`; cast it to integers");
        }
        let variable = Variable(Array { start: self.add(Action::Private(1), ty, &[]), is_input: false });
        variable.set(value);
        variable
    }
}

impl<'k> Variable<'k> {
    /// Its value now.
    #[track_caller]
    pub fn get(self) -> Value<'k> {
        self.0.load(0)
    }

    /// Changes it.
    #[track_caller]
    pub fn set(self, value: impl Into<Input<'k>>) {
        self.0.store(0, value);
    }
}

impl<'k> Array<'k> {
    /// The type of its elements.
    pub fn element(self) -> Type {
        self.start.ty
    }

    #[track_caller]
    fn access(self, op: Op, index: Input<'k>, data: &[Input<'k>]) -> Value<'k> {
        let (Value { builder, ty, .. }, index_type) = (self.start, index.ty().unwrap_or(Type::I64));
        if !index_type.is_integer() || index_type.lanes() != 1 {
            return builder.fail(format_args!("an index is an integer, not `{index_type}`"));
        } else if self.is_input && op != Op::Load {
            return builder.fail("an `input` cannot be written; make it a `buffer`");
        } else if op.is_atomic_update() && !matches!(ty.ir.bits(), 8 | 16 | 32 | 64) {
            return builder.fail(format_args!("`{ty}` cannot be updated atomically"));
        }
        let mut args = vec![self.start, builder.typed(index_type, index)];
        for &value in data {
            args.push(builder.typed(ty, value));
        }
        builder.add(Action::Access { op, is_index_signed: index_type.class == Class::Signed }, ty, &args)
    }

    /// The element at `index`.
    #[track_caller]
    pub fn load(self, index: impl Into<Input<'k>>) -> Value<'k> {
        self.access(Op::Load, index.into(), &[])
    }

    /// Sets the element at `index`.
    #[track_caller]
    pub fn store(self, index: impl Into<Input<'k>>, value: impl Into<Input<'k>>) {
        self.access(Op::Store, index.into(), &[value.into()]);
    }

    /// Sets an integer element to `new` if it equals `expected`, in one step. Gives what it was.
    #[track_caller]
    pub fn compare_and_swap(
        self,
        index: impl Into<Input<'k>>,
        expected: impl Into<Input<'k>>,
        new: impl Into<Input<'k>>,
    ) -> Value<'k> {
        match self.element() {
            ty if ty.is_integer() && ty.lanes() == 1 => {
                self.access(Op::CmpXchg, index.into(), &[expected.into(), new.into()])
            }
            ty => self.start.builder.fail(format_args!("`compare_and_swap` does not exist for `{ty}`")),
        }
    }
}

macro_rules! atomics {
    ($($(#[$doc:meta])* $name:ident = $signed:ident, $unsigned:ident, $float:ident;)*) => {
        impl<'k> Array<'k> {$(
            $(#[$doc])*
            /// It takes one step for the whole device, orders nothing else, and gives the old element.
            #[track_caller]
            pub fn $name(self, index: impl Into<Input<'k>>, value: impl Into<Input<'k>>) -> Value<'k> {
                let op = match self.element().class {
                    _ if self.element().lanes() > 1 => return self.start.builder.fail("an atomic update takes a scalar"),
                    Class::Signed => Op::$signed,
                    Class::Float => Op::$float,
                    _ => Op::$unsigned,
                };
                self.access(op, index.into(), &[value.into()])
            }
        )*}
    };
}

atomics! {
    /// Adds to an element.
    atomic_add = AtomicAdd, AtomicAdd, AtomicFAdd;
    /// Lowers an element to at most `value`.
    atomic_min = AtomicSMin, AtomicUMin, AtomicFMin;
    /// Raises an element to at least `value`.
    atomic_max = AtomicSMax, AtomicUMax, AtomicFMax;
    /// Replaces an element.
    atomic_swap = AtomicXchg, AtomicXchg, AtomicXchg;
}
