//! The operands of exports and of parameter interpolation.

use opsmith_core::prelude::*;
use opsmith_core::{
    Cursor, Kind, Operand, OperandType, ParseError, Reading, Site, Style, Target, Text, Values, operand_type,
};

use crate::{features, purposes};

/// A name for export targets.
struct Targets {
    name: &'static str,
    first: i64,
    /// How many numbered ones there are; 0 if the name takes no number.
    count: i64,
    exist: fn(&Target) -> bool,
}

const EXPORT_TARGETS: &[Targets] = &[
    Targets { name: "mrt", first: 0, count: 8, exist: |_| true },
    Targets { name: "mrtz", first: 8, count: 0, exist: |_| true },
    Targets { name: "null", first: 9, count: 0, exist: Target::has::<condition!(..gfx11)> },
    Targets { name: "pos", first: 12, count: 4, exist: Target::has::<condition!(..gfx10)> },
    Targets { name: "pos", first: 12, count: 5, exist: Target::has::<condition!(gfx10..)> },
    Targets { name: "prim", first: 20, count: 0, exist: Target::has::<condition!(gfx10..)> },
    Targets { name: "dual_src_blend", first: 21, count: 2, exist: Target::has::<condition!(gfx11..)> },
    Targets { name: "param", first: 32, count: 32, exist: Target::has::<condition!(..gfx11)> },
];
const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];
const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
const LAST_ATTRIBUTE: i64 = 32;

/// A count to wait for, which is printed even when it is zero.
const fn count(keyword: &'static [&'static str; 1]) -> Kind {
    Kind { purposes: purposes::HINT, style: Style::Annotation(keyword), ..Kind::setting(keyword) }
}

operand_type! {
    /// Where an export goes.
    pub struct ExportTarget(u8) = Kind {
        expected: "an export target of this processor, such as `mrt0` or `pos0`",
        accepts: Some(|code, target| export_target(code, target).is_some()),
        style: Style::Leading,
        print: print_export_target,
        parse: parse_export_target,
        ..Kind::NUMBER
    };
    /// This is the last export of its kind.
    pub struct Done(bool) = Kind::switch(&["done", "nodone"]);
    /// The values have 16 bits, and lie two in a register.
    pub struct Compressed(bool) = Kind { values: Values::Field, ..Kind::switch(&["compr", "nocompr"]) };
    /// EXEC tells which pixels are valid.
    pub struct ValidMask(bool) = Kind::switch(&["vm", "novm"]);
    /// M0 gives the row that the export goes to.
    pub struct RowEnable(bool) = Kind::switch(&["row_en", "norow_en"]);

    /// A channel of a vertex attribute: four times the attribute's number, plus the channel.
    pub struct Attribute(u8) = Kind {
        values: Values::Range(0, 4 * LAST_ATTRIBUTE + 3),
        print: |text, site| {
            text.str("attr");
            text.decimal(site.operand().number() / 4);
            text.str(".");
            text.str(CHANNELS[site.operand().number() as usize % 4]);
        },
        parse: parse_attribute,
        ..Kind::NUMBER
    };
    /// One of an attribute's three parameters: 0 and 1 are the differences P10 and P20, and 2 is the value P0.
    pub struct Parameter(u8) = Kind {
        values: Values::Range(0, 2),
        print: |text, site| text.str(PARAMETERS[site.operand().number() as usize % PARAMETERS.len()]),
        parse: |cursor, _| cursor.one_of("`p10`, `p20` or `p0`", &PARAMETERS).map(|place| Operand::integer(place as i64)),
        ..Kind::NUMBER
    };
    /// The 16-bit parameters lie in the upper halves of their words.
    pub struct HighParameters(bool) = Kind::switch(&["high", "nohigh"]);
    /// Picks the upper halves in an interpolation: a bit each for `src0`, the attribute, `src2` and the result.
    pub struct InterpolationOpSel(u8) = Kind {
        print: |text, site| {
            text.str("op_sel:[");
            text.separated(",", 0..4, |text, bit| text.decimal(site.operand().number() >> bit & 1));
            text.str("]");
        },
        parse: parse_op_sel,
        ..Kind::setting(&["op_sel"])
    };

    /// Waits until no more than this many exports and parameter loads are outstanding.
    pub struct WaitExp(u8) = count(&["wait_exp"]);
    /// Waits until no more than this many vector instructions have yet to write their results.
    pub struct WaitVdst(u8) = Kind {
        purposes: purposes::HINT,
        style: Style::Annotation(&["wait_vdst", "wait_va_vdst"]),
        print: |text, site| {
            text.setting(wait_vdst_keyword(site.target));
            text.decimal(site.operand().number());
        },
        parse: |cursor, reading| {
            let (start, keyword) = (*cursor, wait_vdst_keyword(reading.target));
            if cursor.setting()? != keyword {
                return Err(start.error(format_args!("on {} this is called `{keyword}`", reading.target)));
            }
            cursor.integer().map(Operand::integer)
        },
        ..Kind::NUMBER
    };
    /// With 0, waits until all vector memory instructions have read their sources.
    pub struct WaitVmVsrc(u8) = Kind {
        print: |text, site| {
            if site.target.has::<features::gfx12_insts>() {
                text.setting(site.keyword());
                text.decimal(site.operand().number());
            }
        },
        ..count(&["wait_vm_vsrc"])
    };
}

fn wait_vdst_keyword(target: &Target) -> &'static str {
    WaitVdst::KIND.style.keywords()[usize::from(target.has::<features::gfx12_insts>())]
}

fn export_targets(target: &Target) -> impl Iterator<Item = &'static Targets> {
    EXPORT_TARGETS.iter().filter(|targets| (targets.exist)(target))
}

fn export_target(code: i64, target: &Target) -> Option<&'static Targets> {
    export_targets(target).find(|&&Targets { first, count, .. }| (first..first + count.max(1)).contains(&code))
}

fn print_export_target(text: &mut Text, site: Site<'_>) {
    let code = site.operand().number();
    let invalid = &Targets { name: "invalid_target_", first: 0, count: 1, exist: |_| false };
    let &Targets { name, first, count, .. } = export_target(code, site.target).unwrap_or(invalid);
    text.str(name);
    if count != 0 {
        text.decimal(code - first);
    }
}

fn parse_export_target(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let code = export_targets(reading.target).find_map(|&Targets { name, first, count, .. }| {
        match cursor.peek_word().strip_prefix(name)? {
            "" => (count == 0).then_some(first),
            number => number.parse().ok().filter(|number| (0..count).contains(number)).map(|number| first + number),
        }
    });
    let code = code.ok_or_else(|| cursor.expected(reading.declared().kind.expected))?;
    cursor.word();
    Ok(Operand::integer(code))
}

fn parse_attribute(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let number = cursor.peek_word().strip_prefix("attr").and_then(|number| number.parse::<i64>().ok());
    let number = number.filter(|&number| number <= LAST_ATTRIBUTE);
    let number =
        number.ok_or_else(|| cursor.expected(format_args!("an attribute from `attr0` to `attr{LAST_ATTRIBUTE}`")))?;
    cursor.word();
    cursor.expect(".")?;
    Ok(Operand::integer(4 * number + cursor.one_of("`x`, `y`, `z` or `w`", &CHANNELS)? as i64))
}

fn parse_op_sel(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let (mut value, mut bits) = (0, 0..4);
    cursor.setting()?;
    cursor.list(|cursor| {
        let bit = bits.next().ok_or_else(|| cursor.error("the instruction has no operand for this element"))?;
        value |= cursor.integer_in("each element", 0, 1)? << bit;
        Ok(())
    })?;
    Ok(Operand::integer(value))
}
