//! A plain interpreter of the IR, before or after the passes. It is the reference that compiled code is held to.
//!
//! All address spaces are one array of bytes, and a cast between them keeps the number.

use opsmith_core::Diagnostic;
use smallvec::{SmallVec, smallvec};

use crate::ir::{
    Block, Detail, EntityRef, Function, Globals, Layout, Module, Op, Signature, Type, Value, evaluate, updated,
};

/// The bits of each lane of a value.
pub type Lanes = SmallVec<[u128; 1]>;

/// What memory starts with, and what stands for a result of which nothing is promised.
const GARBAGE: u8 = 0xa5;

/// The memory of all threads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    /// Every byte, by its address.
    pub bytes: Vec<u8>,
    globals: Vec<u64>,
}

impl Memory {
    /// Memory that holds these variables.
    pub fn new(globals: &Globals) -> Self {
        let mut memory = Self { bytes: vec![GARBAGE], globals: Vec::new() };
        memory.globals =
            globals.values().map(|it| memory.allocate(Layout { size: it.size as u32, align: it.align })).collect();
        for (variable, start) in globals.values().zip(memory.globals.clone()) {
            let bytes = &mut memory.bytes[start as usize..][..variable.size as usize];
            bytes.fill(0);
            bytes[..variable.bytes.len()].copy_from_slice(&variable.bytes);
            for address in &variable.addresses {
                let number = memory.globals[address.global.index()].wrapping_add_signed(address.addend);
                memory.write((start + address.offset).into(), address.ty, &[number.into()]);
            }
        }
        memory
    }

    /// The address of new bytes.
    pub fn allocate(&mut self, layout: Layout) -> u64 {
        let start = self.bytes.len().next_multiple_of(layout.align as usize);
        self.bytes.resize(start + layout.size as usize, GARBAGE);
        start as u64
    }

    fn range(&mut self, address: u128, size: u128) -> Option<&mut [u8]> {
        self.bytes.get_mut(usize::try_from(address).ok()?..)?.get_mut(..usize::try_from(size).ok()?)
    }

    fn read(&mut self, address: u128, ty: Type) -> Option<Lanes> {
        let bytes = self.range(address, ty.bytes().into())?;
        Some(regroup(|at| bytes[at / 8] >> (at % 8) & 1 == 1, ty))
    }

    fn write(&mut self, address: u128, ty: Type, lanes: &[u128]) -> Option<()> {
        let (bytes, size) = (self.range(address, ty.bytes().into())?, ty.lane().bytes() as usize);
        bytes.chunks_mut(size).zip(lanes).for_each(|(bytes, lane)| bytes.copy_from_slice(&lane.to_le_bytes()[..size]));
        Some(())
    }
}

/// The value that has these bits, the lowest lane first.
fn regroup(bit: impl Fn(usize) -> bool, ty: Type) -> Lanes {
    let width = ty.lane_bits() as usize;
    (0..usize::from(ty.lanes)).map(|lane| (0..width).map(|at| u128::from(bit(lane * width + at)) << at).sum()).collect()
}

/// Why a thread has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It has gone to another block.
    Jumped,
    /// It has called an intrinsic, whose result the caller must [set](Thread::set).
    Called(Value),
    /// It has ended with these results.
    Returned(Vec<Lanes>),
}

#[derive(Clone)]
struct Activation<'m> {
    function: &'m Function,
    values: Vec<Lanes>,
    block: Block,
    /// The place in the block of the next instruction.
    next: usize,
}

/// One thread.
#[derive(Clone)]
pub struct Thread<'m> {
    module: &'m Module,
    current: Activation<'m>,
    callers: Vec<Activation<'m>>,
    /// What the last call returned.
    results: Vec<Lanes>,
}

impl<'m> Activation<'m> {
    fn new(function: &'m Function, args: &[Lanes], memory: &mut Memory) -> Self {
        let leaf = |value: Value| match function[value].detail {
            Detail::Bits(bits) => smallvec![bits.into()],
            Detail::Param(position) => args[position as usize].clone(),
            Detail::Global(global) => smallvec![memory.globals[global.index()].into()],
            Detail::Slot(layout, _) => smallvec![memory.allocate(layout).into()],
            _ if function[value].op == Op::Frame => smallvec![memory.allocate(function.frame).into()],
            _ => Lanes::new(),
        };
        Self { function, values: function.values().map(leaf).collect(), block: Block::ENTRY, next: 0 }
    }
}

impl<'m> Thread<'m> {
    /// A thread at the start of `function`, which may call the functions of `module`.
    pub fn new(module: &'m Module, function: &'m Function, args: &[Lanes], memory: &mut Memory) -> Self {
        Self { module, current: Activation::new(function, args, memory), callers: Vec::new(), results: Vec::new() }
    }

    /// The function that it is in.
    pub fn function(&self) -> &'m Function {
        self.current.function
    }

    /// The block that it is in.
    pub fn block(&self) -> Block {
        self.current.block
    }

    /// What a value of that function holds.
    pub fn get(&self, value: Value) -> &Lanes {
        &self.current.values[value.index()]
    }

    /// Changes that.
    pub fn set(&mut self, value: Value, lanes: Lanes) {
        self.current.values[value.index()] = lanes;
    }

    /// Runs up to the next stop. An error is behaviour that the IR leaves undefined, or an integer of over 128 bits.
    pub fn run(&mut self, memory: &mut Memory) -> Result<Stop, Diagnostic> {
        loop {
            let function = self.function();
            let value = function.body(self.block())[self.current.next];
            self.current.next += 1;
            let (inst, args) = (function[value], function.args(value));
            let all = |thread: &Self| args.iter().map(|&arg| thread.get(arg).clone()).collect::<Vec<_>>();
            let result = match (inst.op, inst.detail) {
                (Op::Intrinsic, _) => return Ok(Stop::Called(value)),
                (Op::Jump | Op::Branch | Op::Switch, _) => {
                    self.jump(value);
                    return Ok(Stop::Jumped);
                }
                (Op::Call, Detail::Index(index)) => {
                    let callee = Activation::new(&self.module.functions[index as usize], &all(self), memory);
                    self.callers.push(std::mem::replace(&mut self.current, callee));
                    continue;
                }
                (Op::Return, _) => {
                    self.results = all(self);
                    let Some(caller) = self.callers.pop() else { return Ok(Stop::Returned(all(self))) };
                    self.current = caller;
                    let call = self.function().body(self.block())[self.current.next - 1];
                    self.set(call, self.results.first().cloned().unwrap_or_default());
                    continue;
                }
                (Op::Member, Detail::Index(index)) => self.results.get(index as usize).cloned(),
                _ if inst.ty.lane_bits() > 128 => None,
                (_, Detail::Access(_)) => self.access(value, memory),
                _ => self.compute(value),
            };
            let fault =
                || Diagnostic::new(inst.place, format!("`{}` has no defined effect here", function.op_name(value)));
            self.set(value, result.ok_or_else(fault)?);
        }
    }

    fn jump(&mut self, terminator: Value) {
        let (function, from) = (self.function(), self.block());
        let taken = match *function.args(terminator) {
            [] => 0,
            [condition] if function[terminator].op == Op::Branch => usize::from(self.get(condition)[0] == 0),
            [number, ref cases @ ..] => {
                cases.iter().position(|&case| self.get(case) == self.get(number)).map_or(0, |at| at + 1)
            }
        };
        let block = function.targets(terminator)[taken];
        let incoming =
            |&phi: &Value| function.incoming(phi).find(|it| it.0 == from).map(|it| (phi, self.get(it.1).clone()));
        let phis: Vec<_> = function.phis(block).iter().filter_map(incoming).collect();
        (self.current.block, self.current.next) = (block, phis.len());
        phis.into_iter().for_each(|(phi, lanes)| self.set(phi, lanes));
    }

    fn compute(&self, value: Value) -> Option<Lanes> {
        let (function, inst) = (self.function(), self.function()[value]);
        let (args, garbage) =
            (function.args(value), u128::from_le_bytes([GARBAGE; 16]) >> (128 - inst.ty.lane_bits().max(1)));
        let from = function[*args.first()?].ty;
        // A scalar serves for every lane.
        let lane_of = |arg: Value, at: usize| self.get(arg).get(at).copied().unwrap_or(self.get(arg)[0]);
        let lane = |at: usize| match inst.op {
            Op::BuildVector => Some(self.get(args[at])[0]),
            Op::ExtractElement => {
                Some(self.get(args[0]).get(self.get(args[1])[0] as usize).copied().unwrap_or(garbage))
            }
            Op::InsertElement => Some(lane_of(args[usize::from(self.get(args[2])[0] == at as u128)], at)),
            Op::AddrSpaceCast => Some(lane_of(args[0], at)),
            op => {
                let operands: SmallVec<[_; 3]> = args.iter().map(|&arg| lane_of(arg, at)).collect();
                let may_be_poison = !matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
                    && (op.signature() != Signature::Special || op == Op::FrexpExponent);
                evaluate(op, from.lane(), inst.ty.lane(), &operands, &|ty| function.flushes(ty))
                    .or(may_be_poison.then_some(garbage))
            }
        };
        if inst.op == Op::Bitcast && from.lanes != inst.ty.lanes {
            let width = from.lane_bits() as usize;
            return Some(regroup(|at| self.get(args[0])[at / width] >> (at % width) & 1 == 1, inst.ty));
        }
        (0..usize::from(inst.ty.lanes)).map(lane).collect()
    }

    fn access(&self, value: Value, memory: &mut Memory) -> Option<Lanes> {
        let (function, op) = (self.function(), self.function()[value].op);
        let (args, align) = (function.args(value), u128::from(function[value].access()?.align));
        let (ty, number) = (function[*args.last().unwrap_or(&value)].ty, |at: usize| self.get(args[at])[0]);
        let address = |at: usize| Some(number(at)).filter(|address| address.is_multiple_of(align));
        match op {
            Op::Fence => {}
            Op::LoadIf | Op::StoreIf if number(0) == 0 => return Some(self.get(args[2]).clone()),
            Op::Load | Op::LoadIf => return memory.read(address(usize::from(op == Op::LoadIf))?, function[value].ty),
            Op::Store | Op::StoreIf => memory.write(address(args.len() - 2)?, ty, self.get(*args.last()?))?,
            Op::MemSet => memory.range(address(0)?, number(2))?.fill(number(1) as u8),
            Op::MemCopy | Op::MemMove => {
                let bytes = memory.range(address(1)?, number(2))?.to_vec();
                memory.range(address(0)?, number(2))?.copy_from_slice(&bytes);
            }
            _ => {
                let old = memory.read(address(0)?, ty)?;
                let each = old.iter().zip(self.get(args[1])).map(|(&old, &operand)| match op {
                    Op::CmpXchg => Some(if old == operand { number(2) } else { old }),
                    _ => updated(op, ty.lane(), old, operand, &|ty| function.flushes(ty)),
                });
                memory.write(address(0)?, ty, &each.collect::<Option<Lanes>>()?)?;
                return Some(old);
            }
        }
        Some(Lanes::new())
    }
}
