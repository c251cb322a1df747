//! Turns the steps of kernels into the IR for one target.
//!
//! The place of an instruction says where it came from: its line counts the kernels, and its column their steps.

use opsmith_core::{Diagnostic, Place};

use super::Kernel;
use super::builder::{Action, Step};
use crate::ir::{
    Access, Block, Builder, Detail, Flags, Function, GlobalVariable, Globals, Inst, Layout, Module, Op, Ordering,
    Param, Scope, Target, Type, Value, verify,
};

/// What workgroup arrays are aligned to at least, so that neighbouring accesses can be joined.
const SHARED_ALIGN: u32 = 16;

/// What a target calls the intrinsics that every kernel needs.
pub struct Intrinsics {
    /// The work-item's id, without `.x`.
    pub local_id: &'static str,
    /// The workgroup's id, likewise.
    pub group_id: &'static str,
    /// The barrier.
    pub barrier: &'static str,
    /// Whether that leaves the order of memory to fences.
    pub barrier_needs_fences: bool,
}

pub(super) fn module(kernels: &[&Kernel], intrinsics: &Intrinsics, target: &dyn Target) -> Result<Module, Diagnostic> {
    let mut module = Module::default();
    for (line, kernel) in (1..).zip(kernels) {
        let place = Place { line, column: 1 };
        let mut function = Function::new(kernel.name.clone(), place);
        (function.is_kernel, function.required_workgroup_size) = (true, Some(kernel.workgroup));
        let blocks = (0..kernel.blocks).map(|_| function.add_block()).collect();
        let build = Builder { function: &mut function, block: Block::ENTRY, place };
        let mut lowering = Lowering { build, blocks, globals: &mut module.globals, intrinsics, target };
        let mut values: Vec<Option<Value>> = Vec::with_capacity(kernel.steps.len());
        for (column, step) in (1..).zip(&kernel.steps) {
            lowering.build.place.column = column;
            let args: smallvec::SmallVec<[_; 4]> = step.args.iter().filter_map(|&arg| values[arg as usize]).collect();
            values.push(lowering.step(step, &args));
        }
        lowering.build.op(Op::Return, Type::VOID, &[]);
        verify(&function)?;
        module.functions.push(function);
    }
    Ok(module)
}

pub(super) fn step_at<'k>(kernels: &[&'k Kernel], Place { line, column }: Place) -> Option<&'k Step> {
    kernels.get((line as usize).checked_sub(1)?)?.steps.get((column as usize).checked_sub(1)?)
}

struct Lowering<'a> {
    build: Builder<'a>,
    blocks: Vec<Block>,
    globals: &'a mut Globals,
    intrinsics: &'a Intrinsics,
    target: &'a dyn Target,
}

impl Lowering<'_> {
    fn step(&mut self, step: &Step, args: &[Value]) -> Option<Value> {
        let (ty, block) = (step.ty.ir, |number: u32| self.blocks[number as usize]);
        match step.action {
            Action::Nothing => {}
            Action::Parameter(ref name) => return Some(self.parameter(name, ty, false)),
            Action::Buffer { ref name, is_input } => {
                return Some(self.parameter(name, self.pointer(self.target.global_space()), is_input));
            }
            Action::Shared(len) => return Some(self.shared(ty, len)),
            Action::Private(len) => {
                let slot = Detail::Slot(Layout { size: len * ty.align(), align: ty.align() }, 0);
                let inst = Inst::new(Op::Alloca, self.pointer(self.target.private_space()), slot, self.build.place);
                return Some(self.build.function.create(inst, &[]));
            }
            Action::Constant(bits) => return Some(self.build.constant(ty, bits)),
            Action::Plain(op) => return Some(self.build.op(op, ty, args)),
            Action::Splat => return Some(self.build.splat(args[0], ty.lanes)),
            Action::Lane(index) => return Some(self.build.lane(args[0], index)),
            Action::LocalId(axis) => return Some(self.id(self.intrinsics.local_id, axis)),
            Action::GroupId(axis) => return Some(self.id(self.intrinsics.group_id, axis)),
            Action::Intrinsic { ref name, has_result } => {
                return Some(self.call(name, if has_result { ty } else { Type::VOID }, args));
            }
            Action::Access { op, is_index_signed } => return Some(self.access(op, ty, args, is_index_signed)),
            Action::Barrier => {
                self.fence(Ordering::Release);
                self.call(self.intrinsics.barrier, Type::VOID, &[]);
                self.fence(Ordering::Acquire);
            }
            Action::Start(number) => self.build.block = block(number),
            Action::Jump(number) => self.build.jump(block(number)),
            Action::Branch(if_true, if_false) => self.build.branch(args[0], block(if_true), block(if_false)),
            Action::Exit => {
                self.build.op(Op::Return, Type::VOID, &[]);
                self.build.block = self.build.function.add_block();
            }
        }
        None
    }

    fn pointer(&self, space: u8) -> Type {
        Type::pointer(space, self.target.pointer_bits(space).unwrap_or(64))
    }

    fn parameter(&mut self, name: &str, ty: Type, is_input: bool) -> Value {
        let function = &mut *self.build.function;
        let position = Detail::Param(function.params.len() as u32);
        let (value, name) =
            (function.create(Inst::new(Op::Param, ty, position, self.build.place), &[]), Some(name.into()));
        function.params.push(Param {
            name,
            value,
            in_memory: None,
            align: None,
            is_noalias: is_input,
            is_readonly: is_input,
        });
        value
    }

    fn shared(&mut self, element: Type, len: u32) -> Value {
        let space = self.target.workgroup_space();
        let global = self.globals.push(GlobalVariable {
            name: format!("shared{}", self.globals.len()),
            space,
            size: u64::from(len * element.align()),
            align: element.align().max(SHARED_ALIGN),
            is_external: false,
            is_constant: false,
            is_visible: false,
            bytes: Vec::new(),
            addresses: Vec::new(),
            place: self.build.place,
        });
        let ty = self.pointer(space);
        self.build.function.address(global, ty)
    }

    fn call(&mut self, name: &str, ty: Type, args: &[Value]) -> Value {
        let intrinsic = self.build.function.intrinsic(name);
        self.build.detailed(Op::Intrinsic, ty, args, Flags::NONE, Detail::Intrinsic(intrinsic))
    }

    fn id(&mut self, stem: &str, axis: u8) -> Value {
        self.call(&format!("{stem}.{}", char::from(b'x' + axis)), Type::I32, &[])
    }

    fn fence(&mut self, ordering: Ordering) {
        if self.intrinsics.barrier_needs_fences {
            let access = Access { ordering, scope: Scope::Workgroup, ..Access::plain(1) };
            self.build.detailed(Op::Fence, Type::VOID, &[], Flags::NONE, Detail::Access(access));
        }
    }

    /// `args` are the array, the index and any data.
    fn access(&mut self, op: Op, element: Type, args: &[Value], is_index_signed: bool) -> Value {
        let (build, stride) = (&mut self.build, element.align());
        let pointer = build.ty(args[0]);
        let address = match build.function.constant_bits(args[1]) {
            Some(0) => args[0],
            _ => {
                let index =
                    build.resize(if is_index_signed { Op::SExt } else { Op::ZExt }, args[1], pointer.lane_as_int());
                let bytes = build.with_constant(Op::Shl, index, stride.ilog2().into());
                build.detailed(Op::PtrAdd, pointer, &[args[0], bytes], Flags::INBOUNDS, Detail::None)
            }
        };
        let ordering = if op.is_atomic_update() { Ordering::Relaxed } else { Ordering::Plain };
        let access = Access { ordering, scope: Scope::Device, ..Access::plain(stride) };
        let operands: smallvec::SmallVec<[_; 3]> = [address].into_iter().chain(args[2..].iter().copied()).collect();
        let result = if op == Op::Store { Type::VOID } else { element };
        build.detailed(op, result, &operands, Flags::NONE, Detail::Access(access))
    }
}
