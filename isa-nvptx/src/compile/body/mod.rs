//! The instructions of a kernel. PTX has as many registers as one likes, so that each is final as it is selected.

mod homes;
mod offsets;

use opsmith_codegen::ir::{Block, Function, Op, SecondaryMap, Type, Value};
use opsmith_codegen::select::{Choice, Input, Match, Selection};
use opsmith_core::{Diagnostic, Flags, Inst, Operand, OperandType};
use opsmith_nvptx_defs::text::Named;
use opsmith_nvptx_defs::types::B32;
use opsmith_nvptx_defs::{Address, Bra, MovPack, MovUnpack, NVPTX, Ret, Version, features, pointee};

use self::homes::Operands;
use self::offsets::Offsets;
use crate::compile::lower::{is_packed, special};
use crate::compile::numbered;
use crate::compile::output::Output;
use crate::tree::{self, LabelId, Statement, VariableId};

/// The caller knows the place of an error.
pub type Result<T = ()> = std::result::Result<T, String>;

pub struct Body<'a> {
    pub function: &'a Function,
    pub output: &'a mut Output,
    code: tree::Body,
    /// Where each value is. A vector that is not packed is a list in `lanes`.
    homes: SecondaryMap<Value, Operand>,
    lanes: Vec<Operand>,
    offsets: Offsets,
    /// The declaration of the registers of each class.
    ranges: [Option<VariableId>; 4],
    /// How many registers belong to phis, which come first.
    phi_registers: u32,
}

impl<'a> Body<'a> {
    pub fn select(
        function: &'a Function,
        parameters: &[VariableId],
        output: &'a mut Output,
    ) -> std::result::Result<tree::Body, Diagnostic> {
        let selection = Selection::new(&NVPTX, output.target(), function, |_, _| true);
        let (homes, lanes) = (SecondaryMap::with_capacity(function.value_count()), Vec::new());
        let labels = function.blocks().map(|block| numbered(Named::Label.symbol(block.as_u32()))).collect();
        let (code, offsets) = (tree::Body { labels, ..Default::default() }, Offsets::new(function));
        let mut body = Self { function, output, code, homes, lanes, offsets, ranges: [None; 4], phi_registers: 0 };
        function.blocks().flat_map(|block| function.phis(block)).for_each(|&phi| _ = body.define(phi));
        body.phi_registers = body.code.registers.len() as u32;

        let at = |value: Value| move |message| Diagnostic::new(function[value].place, message);
        for (&id, param) in parameters.iter().zip(&function.params) {
            body.parameter(id, param.value).map_err(at(param.value))?;
        }
        let mut inst = Inst::default();
        for block in function.blocks() {
            if block != Block::ENTRY {
                body.code.statements.push(Statement::Label(LabelId(block.as_u32())));
            }
            for &value in function.body(block) {
                match selection.get(value) {
                    _ if body.offsets.is_absorbed(value) => {}
                    Choice::Matched(found) => body.matched(block, value, found, &mut inst).map_err(at(value))?,
                    Choice::Unmatched => body.unmatched(block, value).map_err(at(value))?,
                    Choice::Absorbed => {}
                }
            }
        }
        body.code.statements.splice(..0, body.ranges.into_iter().flatten().map(Statement::Variable));
        Ok(body.code)
    }

    pub fn write_inst(&mut self, inst: &Inst) -> Result {
        self.output.operation(inst).map(|operation| self.code.statements.push(Statement::Instruction(operation)))
    }

    pub fn emit(&mut self, instruction: impl Into<Inst>) -> Result {
        self.write_inst(&instruction.into())
    }

    fn matched(&mut self, block: Block, value: Value, found: Match<'_>, inst: &mut Inst) -> Result {
        inst.reset(found.desc);
        let mut address = self.function[value].access().map(|_| self.function.args(value)[0]);
        for (index, (input, declared)) in found.inputs.iter().zip(found.desc.operands).enumerate() {
            let (operand, ty) = match *input {
                Input::Unset => continue,
                Input::Result => (self.define(value), self.function[value].ty),
                Input::Value(source, _) if address.take_if(|address| *address == source).is_some() => {
                    let (base, offset) = self.offsets.split(self.function, block, source);
                    let base = self.address_of(base)?;
                    Address::<pointee::InSpace>::from((base, offset)).store(inst, index);
                    continue;
                }
                Input::Value(source, _) => (self.home(source), self.function[source].ty),
                Input::Number(number) if declared.kind.is_immediate() => {
                    inst.operands_mut()[index] = Operand::integer(number);
                    continue;
                }
                Input::Number(number) => (Operand::integer(number), declared.kind.types[0]),
            };
            inst.operands_mut()[index] = self.fit(operand, ty, declared.kind, inst)?;
        }
        match self.function[value].access() {
            Some(access) => self.access(value, access, inst),
            None => self.write_inst(inst),
        }
    }

    fn unmatched(&mut self, block: Block, value: Value) -> Result {
        let function = self.function;
        let ty = function[value].ty;
        match (function[value].op, function.args(value), function.targets(value)) {
            (Op::Phi, ..) => {}
            (Op::Bitcast | Op::Freeze | Op::PtrToInt | Op::IntToPtr, &[source], _) => {
                self.homes[value] = self.home(source)
            }
            (Op::AddrSpaceCast, &[source], _) => self.cast_address(value, source)?,
            (Op::BuildVector, &[low, high], _) if is_packed(ty) => {
                let (halves, packed) = ([self.register_of(low)?, self.register_of(high)?], self.define(value));
                self.emit(MovPack::<B32>::new(packed, halves))?;
            }
            (Op::BuildVector, lanes, _) => {
                self.homes[value] = self.list(&lanes.iter().map(|&lane| self.home(lane)).collect::<Operands>());
            }
            (Op::ExtractElement, &[vector, index], _) => {
                let lanes = self.lanes_of(self.home(vector)).map_or_else(|| self.unpack(vector), Ok)?;
                self.homes[value] = lanes[self.home(index).number() as usize];
            }
            (Op::Intrinsic, [], _) if let Some(read) = function[value].intrinsic().and_then(special) => {
                self.homes[value] = self.fresh_copy(read, ty)?;
            }
            (Op::Fence, ..) if let Some(access) = function[value].access() => self.fence(access)?,
            (Op::Jump, _, &[to]) => {
                self.fill_phis(block, to)?;
                self.jump(block, to, Operand::ABSENT)?;
            }
            (Op::Branch, &[condition], &[if_true, if_false]) => {
                let condition = self.register_of(condition)?;
                if follows(block, if_true) {
                    self.jump(block, if_false, condition.with_flags(Flags::NEG))?;
                } else {
                    self.jump(block, if_true, condition)?;
                    self.jump(block, if_false, Operand::ABSENT)?;
                }
            }
            (Op::Return, ..) => self.emit(Ret::new())?,
            _ => return Err(self.refusal(value)),
        }
        Ok(())
    }

    fn refusal(&self, value: Value) -> String {
        let (function, target) = (self.function, self.output.target());
        let ty = function[value].ty;
        let types = match function.args(value).last().map(|&last| function[last].ty) {
            _ if function[value].op == Op::Intrinsic => String::new(),
            Some(source) if source != ty => format!(" from `{source}` to `{ty}`"),
            _ => format!(" on `{ty}`"),
        };
        let is_open = target.has::<features::any_version>();
        let version = if is_open { String::new() } else { format!(" with PTX {}", Version::of(target)) };
        format!("`{}`{types} is not supported for {target}{version}", function.op_name(value))
    }

    fn unpack(&mut self, packed: Value) -> Result<Operands> {
        let halves = [self.fresh(Type::I16), self.fresh(Type::I16)];
        self.emit(MovUnpack::<B32>::new(halves, self.home(packed))).map(|()| Operands::from_slice(&halves))
    }

    fn jump(&mut self, from: Block, to: Block, guard: Operand) -> Result {
        if follows(from, to) {
            return Ok(());
        }
        self.emit(Bra { guard: guard.into(), ..Bra::new(Named::Label.symbol(to.as_u32())) })
    }
}

fn follows(block: Block, next: Block) -> bool {
    next.as_u32() == block.as_u32() + 1
}
