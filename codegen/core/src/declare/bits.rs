//! The bits of one instruction, and fields in them.

use crate::compile_time::each;
use crate::name::Name;
use crate::operand::Flags;

use super::implicit::Registers;

/// The most bytes that an encoding can have, without a literal.
pub const MAX_LAYOUT_BYTES: usize = 24;

/// An instruction's bits, least significant first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits(pub(crate) [u64; 3]);

impl Bits {
    pub(crate) const ZERO: Self = Self([0; 3]);

    /// The first bytes of `bytes`, with zeros past its end.
    #[inline]
    pub(crate) fn load(bytes: &[u8]) -> Self {
        let words = |bytes: &[u8; MAX_LAYOUT_BYTES]| {
            let (words, _) = bytes.as_chunks();
            Self([0, 1, 2].map(|index| u64::from_le_bytes(words[index])))
        };
        bytes.first_chunk().map(words).unwrap_or_else(|| {
            let mut padded = [0; MAX_LAYOUT_BYTES];
            padded[..bytes.len()].copy_from_slice(bytes);
            words(&padded)
        })
    }

    #[inline]
    pub(crate) const fn get(&self, bit: u8) -> bool {
        self.0[bit as usize / 64] >> (bit % 64) & 1 == 1
    }

    #[inline]
    pub(crate) const fn set(&mut self, bit: u8) {
        self.0[bit as usize / 64] |= 1 << (bit % 64);
    }

    #[inline]
    pub(crate) const fn without(self, other: Self) -> Self {
        Self([self.0[0] & !other.0[0], self.0[1] & !other.0[1], self.0[2] & !other.0[2]])
    }

    pub(crate) const fn with(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1], self.0[2] | other.0[2]])
    }

    /// The bits in which the two differ.
    #[inline]
    pub(crate) const fn unlike(self, other: Self) -> Self {
        Self([self.0[0] ^ other.0[0], self.0[1] ^ other.0[1], self.0[2] ^ other.0[2]])
    }

    #[inline]
    pub(crate) const fn intersects(self, other: Self) -> bool {
        (self.0[0] & other.0[0]) | (self.0[1] & other.0[1]) | (self.0[2] & other.0[2]) != 0
    }
}

/// Consecutive bits that do not cross a multiple of 64.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// The lowest bit.
    pub low: u8,
    /// How many bits.
    pub width: u8,
    /// The piece is the complement of bits that another field owns, and is never written.
    pub mirrored: bool,
}

impl Piece {
    #[inline]
    pub(crate) const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }
}

/// Which codes a field holds: `code = base + (bits << scale)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The code of a field that is all zeros.
    pub base: i64,
    /// The low bits of a code that are not stored, because they are zero.
    pub scale: u8,
    /// These bits are stored inverted.
    pub flip: i64,
    /// Whether the stored number has a sign.
    pub signed: bool,
    /// Lower codes are not allowed.
    pub lowest: i64,
    /// The field holds a list, with this many bits for each element; or 0.
    pub element: u8,
    /// For an operand that may be a register's upper half: from the first code on, the second is the bit that says so.
    pub halves: Option<(i64, i64)>,
    /// The field selects a register, so that its bits do not matter to an instruction without that operand.
    pub selector: bool,
    /// The implicit registers that an operand in this field stands for.
    pub implies: Registers,
}

impl Window {
    /// A plain number.
    pub const UNSIGNED: Self = Self {
        base: 0,
        scale: 0,
        flip: 0,
        signed: false,
        lowest: i64::MIN,
        element: 0,
        halves: None,
        selector: false,
        implies: Registers::NONE,
    };
    /// A number in two's complement.
    pub const SIGNED: Self = Self { signed: true, ..Self::UNSIGNED };

    /// A field for registers and constants, from the code `base` on.
    pub const fn codes(base: i64) -> Self {
        Self { base, selector: true, ..Self::UNSIGNED }
    }
}

/// The type of a field in an encoding struct.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a field type",
    note = "the fields of an encoding take `bool`, `u32`, `i32`, or a type made with `field_type!`"
)]
pub trait FieldType {
    /// The codes that it holds.
    const WINDOW: Window;
}

impl FieldType for bool {
    const WINDOW: Window = Window::UNSIGNED;
}

impl FieldType for u32 {
    const WINDOW: Window = Window::UNSIGNED;
}

impl FieldType for i32 {
    const WINDOW: Window = Window::SIGNED;
}

/// Declares field types, each from a [`Window`]: `pub struct VgprField = Window::codes(256);`.
#[macro_export]
macro_rules! field_type {
    ($($(#[$doc:meta])* $visibility:vis struct $Name:ident = $window:expr;)*) => {$(
        $(#[$doc])*
        $visibility struct $Name;

        impl $crate::FieldType for $Name {
            const WINDOW: $crate::Window = $window;
        }
    )*};
}

/// A named place in an encoding. One without pieces stores nothing, and so holds only the code [`Window::base`].
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// An operand of this name goes here.
    pub name: Name,
    /// Where the bits are, least significant first.
    pub pieces: &'static [Piece],
    /// How many bits that makes.
    pub width: u8,
    /// The codes that it holds.
    pub window: Window,
    /// The bit for each modifier of the operand.
    pub flags: &'static [(Flags, u8)],
    /// What is stored if the instruction has no such operand.
    pub unused: u64,
    /// The encoding is only for instructions that have this operand.
    pub required: bool,
}

impl Field {
    #[inline]
    pub(crate) fn read(&self, bits: &Bits) -> u128 {
        self.pieces.iter().rev().fold(0, |stored, piece| {
            let word = bits.0[usize::from(piece.low / 64)];
            let word = if piece.mirrored { !word } else { word };
            stored << piece.width | u128::from(word >> (piece.low % 64) & piece.mask())
        })
    }

    /// Sets the bits that are set in `stored`.
    #[inline(always)]
    pub(crate) const fn write(&self, bits: &mut Bits, mut stored: u128) {
        if let [only @ Piece { low, mirrored: false, .. }] = *self.pieces {
            bits.0[low as usize / 64] |= (stored as u64 & only.mask()) << (low % 64);
            return;
        }
        each!(piece in self.pieces => {
            if !piece.mirrored {
                bits.0[piece.low as usize / 64] |= (stored as u64 & piece.mask()) << (piece.low % 64);
            }
            stored >>= piece.width;
        });
    }

    /// Writes `code` into an instruction in which the field is still zero. Returns whether the field holds it.
    pub fn fill(&self, instruction: &mut [u8], code: i64) -> bool {
        let Some(stored) = self.stored(code) else { return false };
        let mut bits = Bits::ZERO;
        self.write(&mut bits, stored.into());
        let bytes = bits.0.map(u64::to_le_bytes);
        instruction.iter_mut().zip(bytes.as_flattened()).for_each(|(byte, set)| *byte |= set);
        true
    }

    /// The bits that hold one code.
    #[inline]
    pub(crate) const fn code_width(&self) -> u8 {
        if self.window.element == 0 { self.width } else { self.window.element }
    }

    /// How many separate operands there is room for.
    #[inline]
    pub(crate) const fn capacity(&self) -> usize {
        match self.width.checked_div(self.window.element) {
            Some(elements) => elements as usize,
            None => 1,
        }
    }

    /// The lowest and the highest code.
    #[inline]
    pub const fn range(&self) -> (i64, i64) {
        let Window { base, scale, signed, lowest, .. } = self.window;
        let span = 1i64 << (self.code_width() + scale);
        let low = if signed { base - span / 2 } else { base };
        (if low < lowest { lowest } else { low }, low + span - 1)
    }

    /// The code that the low bits of `stored` stand for.
    #[inline]
    pub(crate) const fn code(&self, stored: u64) -> i64 {
        let count = 1i64 << self.code_width();
        let sign = if self.window.signed { count / 2 } else { 0 };
        self.window.base + ((((stored as i64 & (count - 1)) ^ sign ^ self.window.flip) - sign) << self.window.scale)
    }

    /// The bits that stand for `code`, if the field holds it.
    #[inline]
    pub(crate) const fn stored(&self, code: i64) -> Option<u64> {
        let (offset, count) = (code.wrapping_sub(self.window.base), 1u64 << self.code_width());
        let steps = offset >> self.window.scale;
        let from_lowest = (steps as u64).wrapping_add(if self.window.signed { count / 2 } else { 0 });
        let fits = from_lowest < count && steps << self.window.scale == offset && code >= self.window.lowest;
        if fits { Some((steps ^ self.window.flip) as u64 & (count - 1)) } else { None }
    }
}
