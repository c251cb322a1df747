//! SDWA, which lets an instruction read a byte or a half of each source, and write to one of its result.

use opsmith_core::{
    Cursor, Kind, Name, Operand, ParseError, Reading, Site, Style, Text, Window, field_type, operand_type,
};

use crate::purposes;

const PARTS: &[&str] = &["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
/// The first bit and the size of each but the last.
const EXTENTS: [(u32, u32); 6] = [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16)];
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

fn chosen(value: i64, choice: usize) -> usize {
    let (shift, names) = CHOICES[choice];
    ((value ^ default(choice)) >> shift) as usize % names.len().next_power_of_two()
}

fn name(value: i64, choice: usize) -> Option<&'static str> {
    CHOICES[choice].1.get(chosen(value, choice)).copied()
}

/// What becomes of the bits of a result's register that SDWA does not select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unused {
    /// They are cleared.
    Pad,
    /// Those above the part repeat its sign, and those below are cleared.
    Sext,
    /// They stay.
    Preserve,
}

impl Sdwa {
    /// The first bit and the size of the part of `src0` or `src1` that is read, unless it is the whole register.
    pub fn source_part(self, source: usize) -> Option<(u32, u32)> {
        self.part(2 + source)
    }

    /// The same for the result, and what becomes of the rest.
    pub fn result_part(self) -> Option<((u32, u32), Unused)> {
        self.part(0).zip([Unused::Pad, Unused::Sext, Unused::Preserve].get(chosen(self.0.into(), 1)).copied())
    }

    /// With that part of a source read instead of all of it, if it is a byte or a half.
    pub fn with_source_part(self, source: usize, part: (u32, u32)) -> Option<Self> {
        let (number, choice) = (EXTENTS.iter().position(|&own| own == part)? as i64, 2 + source);
        Some(Self(self.0 | (number << CHOICES[choice].0 ^ default(choice)) as u16))
    }

    fn part(self, choice: usize) -> Option<(u32, u32)> {
        EXTENTS.get(chosen(self.0.into(), choice)).copied()
    }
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
    purposes: purposes::PARTIAL,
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
