//! The instructions of a kernel. PTX has as many registers as one likes, so that each is final as it is selected.

mod assembly;
mod control;
mod homes;
mod stencils;
mod uses;

use opsmith_codegen::analysis::Loops;
use opsmith_codegen::ir::{Block, Function, Op, SecondaryMap, Type, Value};
use opsmith_codegen::select::{Choice, Input, Match, Selection};
use opsmith_core::{Diagnostic, Inst, Operand, OperandType, Place, Text};
use opsmith_nvptx_defs::text::Numbered;
use opsmith_nvptx_defs::types::{B32, B64, DataType};
use opsmith_nvptx_defs::{Address, MovPack, MovUnpack, NVPTX, Ret, Version, features, pointee};

pub use self::assembly::ASSEMBLY_MARK;
use self::control::Flow;
use self::homes::Operands;
use self::stencils::Stencils;
use self::uses::Uses;
use super::intrinsics::special;
use super::kernel;
use super::lower::Notes;
use super::output::Output;
use super::system::{self, SystemCall};
use super::target::is_packed;
use super::variables::Variables;
use crate::tree::{StateSpace, Variable};

/// The types of registers, by their numbers.
const CLASSES: [DataType; 4] = [DataType::Pred, DataType::B16, DataType::B32, DataType::B64];

const USUAL_LINE: usize = 32;

/// The caller knows the place of an error.
pub type Result<T = ()> = std::result::Result<T, String>;

/// What stands between the braces of a kernel.
#[derive(Default)]
pub struct Code {
    pub declarations: Vec<Variable>,
    pub text: String,
    pub calls: Vec<&'static SystemCall>,
    /// Where the source has each piece of inline assembly.
    pub assemblies: Vec<Place>,
}

pub struct Body<'a> {
    pub function: &'a Function,
    pub variables: &'a Variables<'a>,
    pub output: &'a mut Output,
    notes: &'a Notes,
    flow: Flow,
    code: Code,
    /// What has been written since the last instruction, such as a label.
    text: Text,
    stencils: Stencils,
    /// Where each value is. A vector that is not packed is a list in `lanes`.
    pub homes: SecondaryMap<Value, Operand>,
    lanes: Vec<Operand>,
    /// How many registers each class has.
    counts: [u32; CLASSES.len()],
    /// How many of those belong to phis, which come first.
    phi_counts: [u32; CLASSES.len()],
}

impl<'a> Body<'a> {
    pub fn select(
        function: &'a Function,
        loops: &Loops,
        notes: &'a Notes,
        variables: &'a Variables<'a>,
        output: &'a mut Output,
    ) -> std::result::Result<Code, Diagnostic> {
        let suits = |value: Value, found: Match<'_>| match function[value].op {
            Op::Intrinsic => notes.spelling(value).is_none_or(|it| it.suits(found.desc)),
            // `ptxas` folds a product into an access to shared memory only if the base is a variable.
            Op::PtrAdd => found.values().count() == 2 || function[function.args(value)[0]].op == Op::GlobalAddress,
            _ => true,
        };
        let (selection, uses) =
            (Selection::new(output.target.isa_or(&NVPTX), &output.target, function, suits), Uses::new(function));
        let (homes, (code, lanes, counts, phi_counts)) =
            (SecondaryMap::with_capacity(function.value_count()), Default::default());
        let (flow, (text, stencils)) = (Flow::new(function, loops, &notes.rolled), Default::default());
        let mut body =
            Self { function, variables, output, notes, flow, code, text, stencils, homes, lanes, counts, phi_counts };
        body.code.text.reserve(USUAL_LINE * function.value_count());
        body.define_phis();

        let at = |value: Value| move |message| Diagnostic::new(function[value].place, message);
        for (index, param) in (0..).zip(&function.params).filter(|(_, param)| uses.is_used(param.value)) {
            body.parameter(index, param).map_err(at(param.value))?;
        }
        let mut inst = Inst::default();
        for block in function.blocks() {
            if !body.flow.is_written(block) {
                continue;
            }
            body.start_block(block);
            for &value in function.body(block) {
                match selection.get(value) {
                    _ if uses.is_offset(function, value) => {}
                    Choice::Matched(found) => {
                        let desc = uses.signed_load(function, value).unwrap_or(found.desc);
                        body.matched(block, value, Match { desc, ..found }, &mut inst).map_err(at(value))?
                    }
                    Choice::Unmatched => body.unmatched(block, value).map_err(at(value))?,
                    Choice::Absorbed => {}
                }
            }
        }
        Ok(body.finish())
    }

    fn finish(mut self) -> Code {
        self.flush();
        let registers = CLASSES.into_iter().zip(self.counts).filter(|&(_, count)| count > 0);
        let registers = registers.map(|(ty, count)| Variable {
            count: Some(count),
            ..Variable::new(Numbered::prefix(ty), StateSpace::Reg, ty)
        });
        let frame = self
            .function
            .may_have(Op::Frame)
            .then(|| kernel::bytes(self.variables.frame().0, StateSpace::Local, self.function.frame));
        Code { declarations: frame.into_iter().chain(registers).collect(), ..self.code }
    }

    fn flush(&mut self) {
        self.code.text += str::from_utf8(self.text.as_bytes()).expect("only strings were written");
        self.text.truncate(0);
    }

    pub fn write_inst(&mut self, inst: &Inst) -> Result {
        if !self.text.is_empty() {
            self.flush();
        }
        self.stencils.write(inst, &self.variables.names, &mut self.code.text, || self.output.check(inst))
    }

    pub fn emit(&mut self, instruction: impl Into<Inst>) -> Result {
        self.write_inst(&instruction.into())
    }

    fn matched(&mut self, block: Block, value: Value, found: Match<'_>, inst: &mut Inst) -> Result {
        inst.reset(found.desc);
        let (function, is_call) = (self.function, self.function[value].op == Op::Intrinsic);
        let mut address = function[value].access().map(|_| function.args(value)[0]);
        for (index, (input, declared)) in found.inputs.iter().zip(found.desc.operands).enumerate() {
            let (operand, ty) = match *input {
                Input::Unset => continue,
                Input::Result if function[value].ty == Type::VOID => continue,
                Input::Result => (self.define(value), function[value].ty),
                Input::Value(source, _) if address.take_if(|address| *address == source).is_some() => {
                    let (base, offset) = uses::split(function, source);
                    let base = self.address_of(base)?;
                    Address::<pointee::InSpace>::from((base, offset)).store(inst, index);
                    continue;
                }
                Input::Value(source, _) if is_call && function[source].ty.is_pointer() => {
                    (self.register_of(source)?, Type::I64)
                }
                Input::Value(source, _) => (self.home(source), function[source].ty),
                // An intrinsic says in its name whether it flushes.
                Input::Number(_)
                    if declared.kind.follows.is_some() && (is_call || self.notes.keeps_denormals[value]) =>
                {
                    continue;
                }
                Input::Number(number) if let Some(&ty) = declared.kind.types.first() => (Operand::integer(number), ty),
                Input::Number(number) => {
                    inst.operands_mut()[index] = Operand::integer(number);
                    continue;
                }
            };
            inst.operands_mut()[index] = self.fit(operand, ty, declared.kind, inst)?;
        }
        if is_call {
            self.several_results(block, value, found, inst)?;
            self.notes
                .spelling(value)
                .map_or(Some(()), |it| it.modify(found.desc, inst))
                .ok_or_else(|| self.refusal(value))?;
        }
        match function[value].access() {
            Some(access) => self.access(value, access, inst),
            None => self.write_inst(inst),
        }
    }

    /// Each member of a call goes to the next destination, or all go to the only one.
    fn several_results(&mut self, block: Block, call: Value, found: Match<'_>, inst: &mut Inst) -> Result {
        let members = if self.function.may_have(Op::Member) { self.function.members(block, call) } else { &[] };
        let homes: Operands = members.iter().map(|&member| self.define(member)).collect();
        let defs: Vec<_> = (0..found.inputs.len()).filter(|&field| found.desc.operands[field].role.is_def()).collect();
        match defs[..] {
            _ if homes.is_empty() => {}
            _ if homes.iter().any(|home| home.bank().is_none()) => return Err(self.refusal(call)),
            [only] => inst.operands_mut()[only] = inst.list(homes),
            _ if defs.len() == homes.len() => {
                defs.into_iter().zip(homes).for_each(|(def, home)| inst.operands_mut()[def] = home)
            }
            _ => return Err(self.refusal(call)),
        }
        Ok(())
    }

    fn unmatched(&mut self, block: Block, value: Value) -> Result {
        let function = self.function;
        let ty = function[value].ty;
        match (function[value].op, function.args(value)) {
            (Op::Member, _) => {}
            (Op::Phi | Op::Jump | Op::Branch | Op::Switch, _) => self.control(block, value)?,
            (Op::InlineAsm, _) => self.assembly(block, value)?,
            (Op::Intrinsic, _) if let Some(call) = function[value].intrinsic().and_then(system::call) => {
                self.system_call(value, call)?
            }
            (Op::Bitcast, &[source])
                if ty.lanes != function[source].ty.lanes && !is_packed(ty) && !is_packed(function[source].ty) =>
            {
                let (from, to) = (self.fit_words(source)?, self.define(value));
                match (self.lanes_of(to).as_deref(), &from[..], ty.bits()) {
                    (Some(&[low, high]), &[whole], 64) => self.emit(MovUnpack::<B64>::new([low, high], whole))?,
                    (None, &[low, high], 64) => self.emit(MovPack::<B64>::new(to, [low, high]))?,
                    (None, &[low, high], 32) => self.emit(MovPack::<B32>::new(to, [low, high]))?,
                    _ => return Err(self.refusal(value)),
                }
            }
            (Op::Bitcast | Op::Freeze | Op::PtrToInt | Op::IntToPtr, &[source]) => {
                self.homes[value] = self.home(source)
            }
            (Op::AddrSpaceCast, &[source]) => self.cast_address(value, source)?,
            (Op::BuildVector, &[low, high]) if is_packed(ty) => {
                let (halves, packed) = ([self.register_of(low)?, self.register_of(high)?], self.define(value));
                self.emit(MovPack::<B32>::new(packed, halves))?;
            }
            (Op::BuildVector, lanes) => {
                self.homes[value] = self.list(&lanes.iter().map(|&lane| self.home(lane)).collect::<Operands>());
            }
            (Op::ExtractElement, &[vector, index]) => {
                let lanes = self.lanes_of(self.home(vector)).map_or_else(|| self.unpack(vector), Ok)?;
                self.homes[value] = lanes[self.home(index).number() as usize];
            }
            (Op::Intrinsic, []) if let Some(read) = function[value].intrinsic().and_then(special) => {
                self.homes[value] = self.fresh_copy(read, ty)?;
            }
            (Op::Fence, _) if let Some(access) = function[value].access() => self.fence(access)?,
            (Op::Return, _) => self.emit(Ret::new())?,
            _ => return Err(self.refusal(value)),
        }
        Ok(())
    }

    fn refusal(&self, value: Value) -> String {
        let (function, target) = (self.function, &self.output.target);
        let ty = function[value].ty;
        let types = match function.args(value).last().map(|&last| function[last].ty) {
            _ if function[value].op == Op::Intrinsic => String::new(),
            Some(source) if source != ty => format!(" from `{source}` to `{ty}`"),
            _ => format!(" on `{ty}`"),
        };
        let is_open = target.has::<features::any_version>();
        let version = if is_open { String::new() } else { format!(" with PTX {}", Version::of(target)) };
        let name = self.notes.spelling(value).map_or_else(|| function.op_name(value), |it| it.name.clone());
        let is_rough = matches!(function[value].op, Op::Log2 | Op::Sin | Op::Cos | Op::Pow) && ty == Type::F32;
        let way_out = if is_rough { "; allow an estimate with `afn`, or link a maths library" } else { "" };
        format!("`{name}`{types} is not supported for {target}{version}{way_out}")
    }

    /// A register for each lane of a value that is not packed.
    fn fit_words(&mut self, value: Value) -> Result<Operands> {
        let (home, ty) = (self.home(value), self.function[value].ty);
        let lanes = self.lanes_of(home).unwrap_or_else(|| Operands::from_slice(&[home]));
        lanes.into_iter().map(|lane| self.in_register(lane, ty.lane())).collect()
    }

    fn unpack(&mut self, packed: Value) -> Result<Operands> {
        let halves = [self.fresh(Type::I16), self.fresh(Type::I16)];
        self.emit(MovUnpack::<B32>::new(halves, self.home(packed))).map(|()| Operands::from_slice(&halves))
    }
}
