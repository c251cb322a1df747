//! Writes an instruction.

use opsmith_core::{Flags, Operand, Style, Text, Value, View};

use super::argument::COMPONENTS;
use super::names::Names;
use super::slot::{DOUBLE, Group, INTEGER, Place, SINGLE, SINK, Slot, UNIFIED};
use super::spelling::words_of;
use crate::Special;
use crate::types::DataType;

/// Writes an instruction, without its `;`.
pub fn print(view: View<'_>, names: &impl Names, text: &mut Text) {
    let given = || view.declared().enumerate().filter(|(_, (_, operand))| !operand.is_absent());
    if let Some((_, (_, guard))) = given().find(|(_, (declared, _))| matches!(declared.kind.style, Style::Leading)) {
        text.str("@");
        value(guard, DataType::Pred, names, text);
        text.str(" ");
    }
    mnemonic(view, text);
    let mut piped = given().find(|(_, (declared, _))| {
        declared.role.is_def() && Slot::of(declared.kind).is_some_and(|slot| slot.place == Place::Piped)
    });
    let (mut separator, mut bracket) = (" ", None);
    let close = |bracket: &mut Option<Flags>, text: &mut Text| match bracket.take() {
        Some(flags) if flags.contains(UNIFIED) => text.str("].unified"),
        Some(_) => text.str("]"),
        None => {}
    };
    for (field, (declared, operand)) in given() {
        let Some(slot) = Slot::of(declared.kind).filter(|slot| !matches!(slot.place, Place::Guard | Place::Piped))
        else {
            continue;
        };
        if slot.place != Place::Inside {
            close(&mut bracket, text);
        }
        text.str(std::mem::replace(&mut separator, ", "));
        let values = view.list(field);
        let all = |text: &mut Text, [open, between, close]: [&str; 3]| {
            text.str(open);
            text.separated(between, values, |text, &element| value(element, slot.ty, names, text));
            text.str(close);
        };
        match (slot.group_of(matches!(operand.value(), Value::List { .. })), values) {
            (_, [base, ..]) if slot.place == Place::Address => {
                bracket = Some(base.flags);
                all(text, ["[", "+", ""]);
            }
            (Group::Braces, _) => all(text, ["{", ", ", "}"]),
            (Group::Parentheses, _) => all(text, ["(", ", ", ")"]),
            (Group::Selected, &[register, selector]) => {
                value(register, slot.ty, names, text);
                text.str(".");
                text.str(String::from_utf8_lossy(&selector.number().to_le_bytes()).trim_end_matches('\0'));
            }
            _ => value(operand, slot.ty, names, text),
        }
        if let Some((_, (_, second))) = piped.take() {
            text.str("|");
            value(second, DataType::Pred, names, text);
        }
    }
    close(&mut bracket, text);
}

fn mnemonic(view: View<'_>, text: &mut Text) {
    let words = words_of(view.desc);
    let modifiers = |text: &mut Text, fields: u16| {
        for (field, (declared, operand)) in view.declared().enumerate().take_while(|_| fields != 0) {
            if fields >> field & 1 == 1
                && let Some(word) = declared.kind.style.keywords().get(operand.number() as usize)
                && operand != declared.kind.default
            {
                text.str(".");
                text.str(word);
            }
        }
    };
    [view.desc.name.as_str(), words.lead].into_iter().for_each(|fixed| text.str(fixed));
    modifiers(text, words.first);
    text.str(words.prefix);
    modifiers(text, !(words.first | words.last));
    [words.suffix, words.types].into_iter().for_each(|fixed| text.str(fixed));
    modifiers(text, words.last);
}

fn value(operand: Operand, ty: DataType, names: &impl Names, text: &mut Text) {
    if operand.flags.contains(Flags::NEG) {
        text.str(if DataType::of(operand) == Some(DataType::Pred) { "!" } else { "-" });
    }
    let ty = match operand.flags {
        SINGLE => DataType::F32,
        DOUBLE => DataType::F64,
        INTEGER => DataType::S64,
        _ => ty,
    };
    match operand.value() {
        Value::Virtual(register) => {
            names.write(operand, text);
            if let Some(lane) = register.offset.checked_sub(1) {
                component(lane, text);
            }
        }
        Value::Symbol(symbol) => {
            names.write(operand, text);
            if symbol.addend != 0 {
                text.str("+");
                text.decimal(symbol.addend);
            }
        }
        Value::Integer(bits) if matches!(ty, DataType::F32 | DataType::F64) => {
            text.str(if ty == DataType::F32 { "0f" } else { "0d" });
            text.upper_digits(bits as u64, ty.bits() as usize / 4);
        }
        Value::Integer(number) => text.decimal(number),
        _ if operand == SINK => text.str("_"),
        _ => Special::write(operand, text),
    }
}

pub(crate) fn component(lane: u8, text: &mut Text) {
    text.str(".");
    text.str(char::from(COMPONENTS[usize::from(lane % 4)]).encode_utf8(&mut [0; 4]));
}
