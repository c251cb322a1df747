//! Inline assembly: its operands go through the allocator, and its text is assembled once they have their places.

use std::fmt::Write;

use opsmith_amdgpu_defs::codes::banks::{self, AGPR, SGPR, VGPR};
use opsmith_amdgpu_defs::counters::Counts;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::asm;
use opsmith_codegen::ir::{Block, Constraint, Piece, Type, Value};
use opsmith_codegen::machine::{Code, Item, Life};
use opsmith_core::{Bank, Decoder, Diagnostic, Inst, Operand, Place, Role, Target};

use super::{Late, Lowering};
use crate::compile::emitter::words;
use crate::compile::unsupported;
use crate::flow;

/// The most registers of one operand.
const MAX_WIDTH: u8 = 32;

/// The numbered registers that a name such as `v5` or `s[2:3]` stands for.
pub(in crate::compile) fn numbered(name: &str) -> Option<(Bank, u32, u8)> {
    let bank = [("v", VGPR), ("s", SGPR), ("a", AGPR)].into_iter().find(|(letter, _)| name.starts_with(letter))?.1;
    let numbers = name[1..].trim_start_matches('[').trim_end_matches(']');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last) = (first.parse::<u8>().ok()?, last.parse::<u8>().ok()?);
    Some((bank, first.into(), last.checked_sub(first).filter(|more| *more < MAX_WIDTH)? + 1))
}

/// The register in a constraint's braces.
fn named(constraint: &Constraint) -> Option<&str> {
    constraint.code.strip_prefix('{')?.strip_suffix('}')
}

/// The bank that a constraint asks for, unless that is a special register or none.
pub(in crate::compile) fn asked_bank(constraint: &Constraint) -> Option<Bank> {
    match named(constraint) {
        Some(name) => numbered(name).map(|(bank, ..)| bank),
        None if constraint.code.contains(['v', 'V']) => Some(VGPR),
        None if constraint.code.contains(['s', 'r']) => Some(SGPR),
        None => (constraint.code == "a").then_some(AGPR),
    }
}

/// The special register with this name.
fn special(name: &str, width: u8) -> Option<Operand> {
    let (name, index) = name.strip_suffix("_hi").map_or((name.trim_end_matches("_lo"), 0), |pair| (pair, 1));
    let bank =
        [banks::VCC, banks::EXEC, banks::M0].into_iter().find(|bank| banks::NAMES[usize::from(bank.0)] == name)?;
    (width <= 2).then(|| Operand::register(bank, index, width))
}

impl Lowering<'_> {
    /// New registers for `value` that suit a constraint.
    fn constrained(&mut self, constraint: &Constraint, value: Value) -> Option<Operand> {
        let (name, width) = (named(constraint), self.width(value));
        let Some(bank) = asked_bank(constraint) else { return special(name?, width) };
        let life = name.and_then(numbered).map_or(Life::Plain, |(_, first, _)| Life::Pinned(first));
        // A condition is a lane mask, which only SGPRs hold.
        let fits = width <= MAX_WIDTH && (bank == SGPR || self.ty(value) != Type::I1);
        (fits && (bank != AGPR || self.out.target.has::<features::mai_insts>()))
            .then(|| self.out.code.register_with(bank, width, life))
    }

    pub(super) fn assembly(&mut self, block: Block, value: Value) -> Result<Operand, Diagnostic> {
        let (function, place) = (self.function, self.function[value].place);
        let (assembly, own) = (function.assembly(value), [value]);
        let results = if self.ty(value) == Type::VOID { function.members(block, value) } else { &own };
        let refusal = |constraint: &Constraint| {
            unsupported(place, format_args!("the constraint `{}` on this operand", constraint.code))
        };
        let (mut operands, mut roles) = (Vec::new(), Vec::new());
        for (output, &result) in assembly.outputs.iter().zip(results) {
            operands.push(self.constrained(output, result).ok_or_else(|| refusal(output))?);
            roles.push(if output.is_early { Role::EarlyClobber } else { Role::Def });
        }
        for (input, &arg) in assembly.inputs.iter().zip(function.args(value)) {
            let is_immediate = input.code.contains(['i', 'n', 'I', 'J', 'A', 'B', 'C']) && !input.code.starts_with('{');
            let operand = match (input.tied, function.constant_signed(arg).filter(|_| is_immediate)) {
                (Some(output), _) => operands.get(output).copied().filter(|own| own.width() >= self.width(arg)),
                (_, Some(number)) => Some(Operand::integer(number)),
                _ => self.constrained(input, arg),
            };
            let operand = operand.ok_or_else(|| refusal(input))?;
            if operand.bank().is_some() {
                let mut source = self.operand(arg);
                if source.bank() == Some(VGPR) && ![Some(VGPR), Some(AGPR)].contains(&operand.bank()) {
                    source = self.out.moved(source, SGPR, source.width());
                }
                self.out.assign(words(operand, 0, self.width(arg)), source);
            }
            operands.push(operand);
            roles.push(input.tied.map_or(Role::Use, |output| Role::Tied(output as u8)));
        }
        let pinned = assembly.outputs.iter().chain(&assembly.inputs).filter_map(|it| numbered(named(it)?));
        let mut taken: Vec<_> = pinned
            .flat_map(|(bank, first, width)| (first..first + u32::from(width)).map(move |index| (bank, index)))
            .collect();
        for (bank, first, width) in assembly.clobbers.iter().filter_map(|name| numbered(name)) {
            for index in first..first + u32::from(width) {
                if self.exists(bank, index) && !taken.contains(&(bank, index)) {
                    taken.push((bank, index));
                    operands.push(self.out.code.register_with(bank, 1, Life::Pinned(index)));
                    roles.push(Role::EarlyClobber);
                }
            }
        }
        self.later(Late::Assembly(assembly.template.clone(), place), &operands, &roles);
        self.out.raised[1] = Counts::ZERO;
        self.out.forget();
        for (&result, &operand) in results.iter().zip(&operands) {
            let bank = if matches!(operand.bank(), Some(VGPR | AGPR)) { VGPR } else { SGPR };
            self.homes[result] = self.out.moved(operand, bank, operand.width());
        }
        Ok(self.homes[value])
    }

    /// A clobber of a register that the allocator never hands out means nothing.
    fn exists(&self, bank: Bank, index: u32) -> bool {
        match bank {
            SGPR => index < crate::compile::registers::sgpr_limit(self.out.target),
            _ => bank == VGPR || self.out.target.has::<features::mai_insts>(),
        }
    }
}

/// Assembles the text with these operands. `id` tells this copy of it from others.
pub(super) fn write(
    template: &[Piece],
    place: Place,
    id: u32,
    operands: &[Operand],
    target: &Target,
    code: &mut Code,
) -> Result<(), Diagnostic> {
    let fault = |message: &str| Diagnostic::new(place, format!("in this inline assembly: {message}"));
    let text = filled(template, id, operands).ok_or_else(|| fault("an operand is missing"))?;
    let bytes = asm::assemble(crate::isa(target), target, &text)
        .map_err(|faults| fault(faults.first().map_or("", |it| &it.message)))?;
    decode(&bytes, target, code).map_err(fault)
}

fn filled(template: &[Piece], id: u32, operands: &[Operand]) -> Option<String> {
    let mut text = String::new();
    for piece in template {
        let written = match piece {
            Piece::Text(own) => text.write_str(own),
            Piece::Unique => write!(text, "{id}"),
            Piece::Operand(index, modifier) => match operands.get(*index)?.value() {
                opsmith_core::Value::Register(opsmith_core::Register { bank, index, width }) => {
                    let name = banks::NAMES[usize::from(bank.0)];
                    match bank {
                        VGPR | SGPR | AGPR => write!(text, "{name}[{index}:{}]", index + u32::from(width) - 1),
                        _ if width == 2 || bank == banks::M0 => text.write_str(name),
                        _ => write!(text, "{name}_{}", ["lo", "hi"][index as usize % 2]),
                    }
                }
                _ if modifier == "n" => write!(text, "{}", operands[*index].number().wrapping_neg()),
                _ => write!(text, "{}", operands[*index].number()),
            },
        };
        written.ok()?;
    }
    Some(text)
}

/// Adds the instructions in `bytes`, with labels for their branches, so that waits can be put between them.
fn decode(bytes: &[u8], target: &Target, code: &mut Code) -> Result<(), &'static str> {
    let (mut decoder, mut insts, mut at) = (Decoder::new(crate::isa(target), target), Vec::new(), 0);
    let mut labels = std::collections::BTreeMap::new();
    while at < bytes.len() {
        let (inst, size) = decoder.decode(&bytes[at..]).map_err(|_| "it has data that is no instruction")?;
        let mut inst = inst.clone();
        if let Some((index, distance)) = flow::branch(inst.view()) {
            inst.operands_mut()[index] =
                labels.entry((at + size) as i64 + distance).or_insert_with(|| code.label()).operand();
        }
        insts.push((at as i64, Some(inst)));
        at += size;
    }
    for (at, inst) in insts.into_iter().chain([(bytes.len() as i64, None)]) {
        labels.remove(&at).into_iter().for_each(|label| code.push(Item::Label(label)));
        inst.iter().flat_map(Inst::parts).for_each(|part| code.push(Item::Inst(part)));
    }
    if labels.is_empty() { Ok(()) } else { Err("a branch leaves it") }
}
