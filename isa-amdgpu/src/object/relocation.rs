//! AMDGPU's relocations. Each constant is a value of [`Relocation::kind`](opsmith_codegen::object::Relocation::kind).

/// What a relocation measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The symbol's address.
    Address,
    /// The distance from the field to the symbol.
    Distance,
    /// The distance from the field to a slot that holds the symbol's address.
    DistanceToSlot,
}

/// What a field holds of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// All 64 bits.
    Whole,
    /// All of it, which must fit 32 bits.
    Word,
    /// The low 32 bits.
    Low,
    /// The high 32 bits.
    High,
    /// In 16 bits, the words from the end of a branch.
    Branch,
}

/// How one kind of relocation is worked out and spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    /// Its number in ELF.
    pub number: u32,
    /// Its name after `R_AMDGPU_`.
    pub name: &'static str,
    /// What follows the symbol in assembly to ask for it, such as `@rel32@lo`. It is empty if nothing does.
    pub operator: &'static str,
    /// What it measures.
    pub measure: Measure,
    /// What the field holds of that.
    pub part: Part,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $NAME:ident = $number:literal, $operator:literal, $part:ident of $measure:ident;)+) => {
        $($(#[$doc])* pub const $NAME: u32 = $number;)+

        /// Every kind that changes bytes.
        pub const KINDS: &[Kind] = &[$(Kind {
            number: $number,
            name: stringify!($NAME),
            operator: $operator,
            measure: Measure::$measure,
            part: Part::$part,
        }),+];
    };
}

/// Changes nothing.
pub const NONE: u32 = 0;

kinds! {
    /// The low half of an address.
    ABS32_LO = 1, "@abs32@lo", Low of Address;
    /// The high half of an address.
    ABS32_HI = 2, "@abs32@hi", High of Address;
    /// An address.
    ABS64 = 3, "@abs64", Whole of Address;
    /// A short distance.
    REL32 = 4, "", Word of Distance;
    /// A distance.
    REL64 = 5, "@rel64", Whole of Distance;
    /// An address or an offset that fits a word.
    ABS32 = 6, "", Word of Address;
    /// The short distance to an address's slot.
    GOTPCREL = 7, "@gotpcrel", Word of DistanceToSlot;
    /// The low half of the distance to an address's slot.
    GOTPCREL32_LO = 8, "@gotpcrel32@lo", Low of DistanceToSlot;
    /// The high half of the distance to an address's slot.
    GOTPCREL32_HI = 9, "@gotpcrel32@hi", High of DistanceToSlot;
    /// The low half of a distance.
    REL32_LO = 10, "@rel32@lo", Low of Distance;
    /// The high half of a distance.
    REL32_HI = 11, "@rel32@hi", High of Distance;
    /// An address that a loader works out from where it puts the file. The addend says where in the file.
    RELATIVE64 = 13, "", Whole of Address;
    /// The target of a branch.
    REL16 = 14, "", Branch of Distance;
}

impl Kind {
    /// The kind with this number.
    pub fn of(number: u32) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.number == number)
    }

    /// The size of the field in bytes.
    pub fn size(&self) -> usize {
        match self.part {
            Part::Whole => 8,
            Part::Word | Part::Low | Part::High => 4,
            Part::Branch => 2,
        }
    }

    /// Writes what was measured into the field at `offset`. An error says why it cannot be done.
    pub(crate) fn store(&self, value: i64, bytes: &mut [u8], offset: u64) -> Result<(), &'static str> {
        let field = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..)?.get_mut(..self.size()));
        let field = field.ok_or("lies outside its section")?;
        let is_unsigned_word = self.measure == Measure::Address && u32::try_from(value).is_ok();
        let words = value.wrapping_sub(4) / 4;
        let stored = match self.part {
            Part::Whole | Part::Low => value,
            Part::High => value >> 32,
            Part::Word if is_unsigned_word || i32::try_from(value).is_ok() => value,
            Part::Branch if i16::try_from(words).is_ok() => words,
            Part::Word | Part::Branch => return Err("is out of range"),
        };
        field.copy_from_slice(&stored.to_le_bytes()[..self.size()]);
        Ok(())
    }
}
