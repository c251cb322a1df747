//! How registers, constants and their modifiers are printed.

use opsmith_core::{Bank, Flags, Number, Operand, Register, Site, Text, Value};

use super::data::{Data, Format, fits_word, is_small};
use crate::codes::banks;
use crate::features;

#[inline(always)]
pub(super) fn print_register(text: &mut Text, operand: Operand) {
    match operand.value() {
        Value::Register(Register { bank: banks::VGPR, index, width }) => print_numbered(text, "v", index, width),
        Value::Register(Register { bank: banks::SGPR, index, width }) => print_numbered(text, "s", index, width),
        _ => print_rare_register(text, operand),
    }
}

#[inline(always)]
fn print_numbered(text: &mut Text, prefix: &str, index: u32, width: u8) {
    if let ([letter], 1) = (prefix.as_bytes(), width) {
        return text.lettered(*letter, index);
    }
    text.str(prefix);
    if width == 1 {
        return text.decimal(index.into());
    }
    text.lettered(b'[', index);
    text.lettered(b':', index.saturating_add(width.into()).saturating_sub(1));
    text.str("]");
}

#[inline(never)]
fn print_rare_register(text: &mut Text, operand: Operand) {
    let name = |bank: Bank| banks::NAMES.get(usize::from(bank.0)).copied().unwrap_or("?");
    match operand.value() {
        Value::Register(Register { bank, index, width }) if banks::is_numbered(bank) => {
            print_numbered(text, name(bank), index, width);
        }
        Value::Register(Register { bank, index, width }) => {
            text.str(name(bank));
            if banks::is_pair(bank) && width == 1 {
                text.str(if index == 0 { "_lo" } else { "_hi" });
            }
        }
        Value::Virtual(register) => {
            text.str("%");
            print_numbered(text, name(register.bank), register.id, 1);
            if (register.offset, register.width) != (0, 1) {
                print_numbered(text, ".", register.offset.into(), register.width);
            }
        }
        _ => text.str("off"),
    }
}

/// The printer of a kind that holds whole registers, or `off`.
pub(super) fn print_plain(text: &mut Text, site: Site<'_>) {
    print_register(text, site.operand());
}

/// The printer of a kind that holds registers or constants of type `T`.
pub(super) fn print_source<T: Data>(text: &mut Text, site: Site<'_>) {
    let operand = site.operand();
    if operand.flags.is_empty() && !T::HALF && operand.bank().is_some() {
        return print_register(text, operand);
    }
    print_decorated(text, site, T::FORMAT, T::HALF && site.target.has::<features::true16>());
}

// Apart, so that the plain case saves no registers.
#[inline(never)]
fn print_decorated(text: &mut Text, site: Site<'_>, format: Format, half: bool) {
    let operand = site.operand();
    let has = |flag| operand.flags.contains(flag);
    // `-5` is another constant than the negation of 5.
    let (open, close) = match (has(Flags::NEG), has(Flags::ABS)) {
        (false, false) if has(Flags::SEXT) => ("sext(", ")"),
        (false, false) => return print_value(text, site, format, half),
        (true, false) if operand.bank().is_none() => ("neg(", ")"),
        (true, false) => ("-", ""),
        (false, true) => ("|", "|"),
        (true, true) => ("-|", "|"),
    };
    text.str(open);
    print_value(text, site, format, half);
    text.str(close);
}

fn print_value(text: &mut Text, site: Site<'_>, format: Format, half: bool) {
    let operand = site.operand();
    if let Value::Integer(_) = operand.value() {
        return print_constant(text, site, format, operand.flags & Flags::SPELLING);
    }
    print_register(text, operand);
    if half && operand.bank() == Some(banks::VGPR) {
        text.str(if operand.flags.contains(Flags::HIGH) { ".h" } else { ".l" });
    }
}

#[inline]
pub(super) fn print_constant(text: &mut Text, site: Site<'_>, format: Format, spelling: Flags) {
    let value = site.operand().number();
    if spelling.is_empty() && is_small(value) {
        return text.decimal(value);
    }
    if let Some(name) = format.float_name(value).filter(|_| spelling.is_empty()) {
        return text.str(name);
    }
    let mut bits = format.literal_bits(value);
    let reread = || format.constant(Number::Integer(bits as i64), Flags::empty(), false).unwrap_or(value);
    let wide = format.is_64_bit()
        && site.target.has::<features::wide_literals>()
        && site.view.form.is_none_or(|form| form.layout().literal == 8);
    // Without `lit` or `lit64`, the assembler would choose a shorter code, or take the bits for the upper half.
    let looks_short =
        || bits as i64 == value && fits_word(value) && (format == Format::Double || value > i32::MAX.into());
    let open = if spelling.contains(Flags::WIDE) || (wide && looks_short()) {
        bits = value as u64;
        "lit64("
    } else if !spelling.is_empty() || (bits as i64 != value && reread() != value && format.is_inline(reread())) {
        "lit("
    } else {
        return text.hex(bits);
    };
    text.str(open);
    text.hex(bits);
    text.str(")");
}

/// The printer of an f64 that always follows the instruction. No constant has a code there.
pub(super) fn print_wide_literal(text: &mut Text, site: Site<'_>) {
    let bits = site.operand().number();
    match (bits >> 32, bits as u32) {
        (0, _) => print_constant(text, site, Format::Double, Flags::SPELLING),
        (upper, 0) if is_small((upper as i32).into()) => text.hex((upper as u32).into()),
        _ => print_constant(text, site, Format::Double, Flags::empty()),
    }
}
