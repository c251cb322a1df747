//! The immediates of scalar and control instructions.

use opsmith_core::{Cursor, Kind, Operand, ParseError, Reading, Site, Style, Text, Values, operand_type};

use super::data::is_small;

/// Names, each with its number.
type Names = &'static [(&'static str, i64)];

const HARDWARE_REGISTERS: Names = &[
    ("HW_REG_MODE", 1),
    ("HW_REG_STATUS", 2),
    ("HW_REG_TRAPSTS", 3),
    ("HW_REG_GPR_ALLOC", 5),
    ("HW_REG_LDS_ALLOC", 6),
    ("HW_REG_IB_STS", 7),
    ("HW_REG_SH_MEM_BASES", 15),
    ("HW_REG_PERF_SNAPSHOT_PC_LO", 18),
    ("HW_REG_PERF_SNAPSHOT_PC_HI", 19),
    ("HW_REG_FLAT_SCR_LO", 20),
    ("HW_REG_FLAT_SCR_HI", 21),
    ("HW_REG_HW_ID1", 23),
    ("HW_REG_HW_ID2", 24),
    ("HW_REG_PERF_SNAPSHOT_DATA", 27),
    ("HW_REG_SHADER_CYCLES", 29),
];

const MESSAGES: Names = &[
    ("MSG_INTERRUPT", 1),
    ("MSG_HS_TESSFACTOR", 2),
    ("MSG_DEALLOC_VGPRS", 3),
    ("MSG_STALL_WAVE_GEN", 5),
    ("MSG_HALT_WAVES", 6),
    ("MSG_GS_ALLOC_REQ", 9),
    ("MSG_RTN_GET_DOORBELL", 128),
    ("MSG_RTN_GET_DDID", 129),
    ("MSG_RTN_GET_TMA", 130),
    ("MSG_RTN_GET_REALTIME", 131),
    ("MSG_RTN_SAVE_WAVE", 132),
    ("MSG_RTN_GET_TBA", 133),
    ("MSG_RTN_GET_TBA_TO_PC", 134),
];

const VERSIONS: Names =
    &[("UC_VERSION_GFX7", 0), ("UC_VERSION_GFX10", 4), ("UC_VERSION_GFX11", 6), ("UC_VERSION_GFX12", 9)];
const VERSION_FLAGS: Names =
    &[("UC_VERSION_W64_BIT", 0x2000), ("UC_VERSION_W32_BIT", 0x4000), ("UC_VERSION_MDP_BIT", 0x8000)];

fn name_of(names: Names, number: i64) -> Option<&'static str> {
    names.iter().find(|known| known.1 == number).map(|known| known.0)
}

fn number_of(names: Names, name: &str) -> Option<i64> {
    names.iter().find(|known| known.0 == name).map(|known| known.1)
}

fn print_named(text: &mut Text, names: Names, number: i64) {
    match name_of(names, number) {
        Some(name) => text.str(name),
        None => text.decimal(number),
    }
}

/// Reads one of `names`, or a number up to `highest`.
fn parse_named(cursor: &mut Cursor<'_>, what: &str, names: Names, highest: i64) -> Result<i64, ParseError> {
    if !cursor.peek().is_ascii_alphabetic() {
        return cursor.integer_in(what, 0, highest);
    }
    let number = number_of(names, cursor.peek_word());
    let number = number.ok_or_else(|| cursor.expected(format_args!("{what} that this processor has")))?;
    cursor.word();
    Ok(number)
}

/// Reads 16 bits, written with or without a sign.
pub(super) fn bits16(cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
    cursor.integer_in("a 16-bit immediate", -0x8000, 0xffff).map(|value| Operand::integer(value & 0xffff))
}

/// 16 bits that are printed in hexadecimal.
pub(super) const BITS16: Kind = Kind {
    expected: "a 16-bit immediate",
    values: Values::Range(0, 0xffff),
    print: |text, site| text.hex(site.operand().number() as u64),
    parse: |cursor, _| bits16(cursor),
    ..Kind::NUMBER
};

fn print_count(text: &mut Text, site: Site<'_>) {
    match site.operand().number() {
        count if is_small(count) => text.decimal(count),
        count => text.hex(count as u64),
    }
}

operand_type! {
    /// 16 bits, which the instruction extends as its type says.
    pub struct Bits16(u16) = BITS16;
    /// A 16-bit number without a sign.
    pub struct Unsigned16(u16) = Kind { parse: Kind::NUMBER.parse, ..BITS16 };
    /// A count or a level, which is printed in decimal if it is small.
    pub struct Count(u16) = Kind { print: print_count, ..BITS16 };
    /// The kinds of access that a probe asks about.
    pub struct ProbeMask(u8) = Kind { print: print_count, ..Kind::NUMBER };
    /// A number for tools that read the code. It is left out if it is zero.
    pub struct Remark(u16) = Kind {
        style: Style::Omittable,
        print: |text, site| {
            if site.operand().number() != 0 {
                text.decimal(site.operand().number());
            }
        },
        ..Kind::NUMBER
    };
    /// Where a branch goes: a symbol, or a number of words from the next instruction.
    pub struct Label = Kind {
        expected: "a label or a number of words",
        relative: true,
        print: |text, site| text.decimal(site.operand().number() & 0xffff),
        parse: |cursor, _| bits16(cursor).map(|bits| Operand::integer((bits.number() as i16).into())),
        ..Kind::NUMBER
    };
    /// Some bits of a hardware register.
    pub struct HardwareBits(u16) = Kind { print: print_hardware_bits, parse: parse_hardware_bits, ..BITS16 };
    /// A message to the hardware around the wave.
    pub struct Message(u16) = Kind { print: print_message, parse: parse_message, ..Kind::NUMBER };
    /// The microcode version that the program expects, and its wave size.
    pub struct Version(u16) = Kind { print: print_version, parse: parse_version, ..BITS16 };
}

impl HardwareBits {
    /// `width` bits of the register `id`, from the bit `offset` on.
    pub const fn new(id: u16, offset: u16, width: u16) -> Self {
        Self(id | offset << 6 | (width - 1) << 11)
    }
}

fn print_hardware_bits(text: &mut Text, site: Site<'_>) {
    let value = site.operand().number();
    let range = [value >> 6 & 0x1f, (value >> 11) + 1];
    text.str("hwreg(");
    print_named(text, HARDWARE_REGISTERS, value & 0x3f);
    for number in range.into_iter().filter(|_| range != [0, 32]) {
        text.str(", ");
        text.decimal(number);
    }
    text.str(")");
}

fn parse_hardware_bits(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    if !cursor.eat_call("hwreg") {
        return cursor.integer().map(Operand::integer);
    }
    let id = parse_named(cursor, "a hardware register", HARDWARE_REGISTERS, 0x3f)?;
    let (mut offset, mut width) = (0, 32);
    if cursor.eat(",") {
        offset = cursor.integer_in("the first bit", 0, 31)?;
        cursor.expect(",")?;
        width = cursor.integer_in("the number of bits", 1, 32)?;
    }
    cursor.expect(")")?;
    Ok(Operand::integer(HardwareBits::new(id as u16, offset as u16, width as u16).0.into()))
}

fn print_message(text: &mut Text, site: Site<'_>) {
    let id = site.operand().number();
    if id > 0xff {
        return text.decimal(id);
    }
    text.str("sendmsg(");
    print_named(text, MESSAGES, id);
    text.str(if name_of(MESSAGES, id).is_some() { ")" } else { ", 0, 0)" });
}

fn parse_message(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    if !cursor.eat_call("sendmsg") {
        return cursor.integer().map(Operand::integer);
    }
    let named = cursor.peek().is_ascii_alphabetic();
    let mut value = parse_named(cursor, "a message", MESSAGES, 0xff)?;
    for (what, highest, shift) in [("the operation", 7, 4), ("the stream", 3, 8)] {
        if !named && cursor.eat(",") {
            value |= cursor.integer_in(what, 0, highest)? << shift;
        }
    }
    cursor.expect(")").map(|()| Operand::integer(value))
}

fn print_version(text: &mut Text, site: Site<'_>) {
    let value = site.operand().number();
    if value & 0x1f00 != 0 {
        return text.hex(value as u64);
    }
    let flags = || VERSION_FLAGS.iter().filter(|flag| value & flag.1 != 0);
    flags().skip(1).for_each(|_| text.str("("));
    print_named(text, VERSIONS, value & 0xff);
    for (index, (name, _)) in flags().enumerate() {
        text.str(if index == 0 { "|" } else { ")|" });
        text.str(name);
    }
}

fn parse_version(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let value = cursor.integer_with(&|name| number_of(VERSIONS, name).or(number_of(VERSION_FLAGS, name)))?;
    Ok(Operand::integer(if (-0x8000..0).contains(&value) { value & 0xffff } else { value }))
}
