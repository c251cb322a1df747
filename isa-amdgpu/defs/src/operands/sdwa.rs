//! SDWA, which lets an instruction read a byte or a half of each source, and write to one of its result.

use opsmith_core::{
    Cursor, Kind, Name, Operand, ParseError, Reading, Site, Style, Text, Window, field_type, operand_type,
};

const PARTS: &[&str] = &["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const REST: &[&str] = &["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
const KEYWORDS: [&str; 4] = ["dst_sel", "dst_unused", "src0_sel", "src1_sel"];
const OWNERS: &[Name] = &[Name::new("vdst"), Name::new("vdst"), Name::new("src0"), Name::new("src1")];

/// For each keyword: its first bit, and the names of its values, of which the last is its default.
///
/// The operand holds each choice exclusive-ored with its default, so that 0 stands for an instruction that needs no SDWA.
const CHOICES: [(u32, &[&str]); 4] = [(6, PARTS), (9, REST), (0, PARTS), (3, PARTS)];

const fn default(choice: usize) -> i64 {
    (CHOICES[choice].1.len() as i64 - 1) << CHOICES[choice].0
}

fn name(value: i64, choice: usize) -> Option<&'static str> {
    let (shift, names) = CHOICES[choice];
    names.get(((value ^ default(choice)) >> shift) as usize % names.len().next_power_of_two()).copied()
}

field_type! {
    /// The choices of an instruction with a result and one source.
    pub struct SdwaOfUnary = Window { flip: default(0) | default(1) | default(2), ..Window::UNSIGNED };
    /// The choices of an instruction with a result and two sources.
    pub struct SdwaOfBinary = Window { flip: default(0) | default(1) | default(2) | default(3), ..Window::UNSIGNED };
    /// The choice of an instruction that selects only in its one source.
    pub struct SdwaOfSource = Window { flip: default(2), ..Window::UNSIGNED };
    /// The choices of a comparison.
    pub struct SdwaOfSources = Window { flip: default(2) | default(3), ..Window::UNSIGNED };
}

const SDWA: Kind = Kind {
    expected: "a choice of bytes, halves and words",
    accepts: Some(|value, _| (0..CHOICES.len()).all(|choice| name(value, choice).is_some())),
    related: OWNERS,
    style: Style::Annotation(&KEYWORDS),
    print,
    parse,
    ..Kind::NUMBER
};

operand_type! {
    /// Which parts of the registers are read and written. By default it is all of each.
    pub struct Sdwa(u16) = SDWA;
    /// The same for an instruction that selects only in its one source.
    pub struct SourceSdwa(u16) = Kind { related: &[Name::new(""), Name::new(""), OWNERS[2]], ..SDWA };
    /// The same for an instruction that also reads its result's register, and so must write all of it.
    pub struct SdwaOfSum(u16) = Kind {
        expected: "a choice with `dst_sel:DWORD`",
        accepts: Some(|value, target| name(value, 0) == name(0, 0) && SDWA.allows_number(value, target)),
        ..SDWA
    };
}

#[inline]
fn print(text: &mut Text, site: Site<'_>) {
    let value = site.operand().number();
    if site.view.form.map_or(value != 0, |form| form.binding.field(site.index).is_some()) {
        let present =
            (0..CHOICES.len()).filter(|&choice| site.view.desc.operands[site.index].related(choice).is_some());
        text.separated(" ", present, |text, choice| {
            text.setting(KEYWORDS[choice]);
            text.str(name(value, choice).unwrap_or_default());
        });
    }
}

fn parse(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    let (start, mut value) = (*cursor, 0);
    for (choice, (shift, names)) in CHOICES.into_iter().enumerate() {
        if reading.declared().related(choice).is_some() && cursor.eat_word(KEYWORDS[choice]) {
            cursor.expect(":")?;
            value |= (cursor.one_of("a part such as `BYTE_0`, `WORD_1` or `UNUSED_PAD`", names)? as i64) << shift
                ^ default(choice);
        }
    }
    if cursor.offset() == start.offset() {
        return Err(start.error("the instruction has no operand for this selection"));
    }
    Ok(Operand::integer(value))
}
