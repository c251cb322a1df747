//! The operands of exports and of parameter interpolation.

use opsmith_core::{Cursor, Kind, Operand, ParseError, Reading, Site, Style, Text, Values, operand_type};

/// Each group of export targets: its name, its first code, and how many numbered ones it has; 0 if it has no number.
const EXPORT_TARGETS: &[(&str, i64, i64)] =
    &[("mrt", 0, 8), ("mrtz", 8, 0), ("pos", 12, 5), ("prim", 20, 0), ("dual_src_blend", 21, 2)];
const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
const LAST_ATTRIBUTE: i64 = 32;

/// A count that is printed even when it is zero.
const fn count(keyword: &'static [&'static str; 1]) -> Kind {
    Kind { style: Style::Annotation(keyword), ..Kind::setting(keyword) }
}

operand_type! {
    /// Where an export goes.
    pub struct ExportTarget(u8) = Kind {
        expected: "an export target, such as `mrt0` or `pos0`",
        accepts: Some(|code, _| export_target(code).is_some()),
        style: Style::Leading,
        print: print_export_target,
        parse: parse_export_target,
        ..Kind::NUMBER
    };
    /// This is the last export of its kind.
    pub struct Done(bool) = Kind::switch(&["done", "nodone"]);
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
    /// Waits until no more than this many exports and parameter loads are outstanding.
    pub struct WaitExp(u8) = count(&["wait_exp"]);
    /// Waits until no more than this many vector instructions have yet to write their results.
    pub struct WaitVdst(u8) = count(&["wait_vdst"]);
}

fn export_target(code: i64) -> Option<&'static (&'static str, i64, i64)> {
    EXPORT_TARGETS.iter().find(|&&(_, first, count)| (first..first + count.max(1)).contains(&code))
}

fn print_export_target(text: &mut Text, site: Site<'_>) {
    let code = site.operand().number();
    let &(name, first, count) = export_target(code).unwrap_or(&("invalid_target_", 0, 1));
    text.str(name);
    if count != 0 {
        text.decimal(code - first);
    }
}

fn parse_export_target(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let code = EXPORT_TARGETS.iter().find_map(|&(name, first, count)| match cursor.peek_word().strip_prefix(name)? {
        "" => (count == 0).then_some(first),
        number => number.parse().ok().filter(|number| (0..count).contains(number)).map(|number| first + number),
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
