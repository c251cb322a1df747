//! The types of the values in registers, and how a constant of each is held.

use half::{bf16, f16};
use opsmith_core::ir::Type;
use opsmith_core::{Flags, Literal, Meaning, Number, Operand, Run, Value};

use opsmith_core::prelude::*;

use crate::codes::{FIRST_FLOAT, LITERAL_CODE, SMALL_INTEGERS, WIDE_LITERAL_CODE, negative_integers};
use crate::features;

/// What a register operand holds: the `T` of `Vgpr<T>` and `Src<T>`.
pub trait Data: 'static {
    /// How many 32-bit registers it takes.
    const WIDTH: u8;
    /// Whether it lies in one half of a VGPR.
    const HALF: bool = false;
    /// How its constants are held.
    const FORMAT: Format;
    /// The types of the IR that it stands for in a pattern.
    const TYPES: &[Type];
}

/// An f32, or an f16 in either half, as the instruction's `op_sel_hi` says.
pub struct Mixed;

/// The same with bf16 in the halves.
pub struct MixedBrain;

/// Two f16, for an instruction that repeats an inline float in both halves.
pub struct Splat;

macro_rules! data {
    ($($Type:ty: $width:literal, $half:literal, $Format:ident, $ir:expr;)*) => {$(
        impl Data for $Type {
            const WIDTH: u8 = $width;
            const HALF: bool = $half;
            const FORMAT: Format = Format::$Format;
            const TYPES: &[Type] = &[$ir];
        }
    )*};
}

data! {
    u16: 1, true, Integer16, Type::I16;
    i16: 1, true, Integer16, Type::I16;
    f16: 1, true, Half, Type::F16;
    bf16: 1, true, Brain, Type::BF16;
    u32: 1, false, Word, Type::I32;
    i32: 1, false, Word, Type::I32;
    f32: 1, false, Word, Type::F32;
    u64: 2, false, Integer64, Type::I64;
    i64: 2, false, Integer64, Type::I64;
    f64: 2, false, Double, Type::F64;
    [u16; 2]: 1, false, Word, Type::I16.with_lanes(2);
    [i16; 2]: 1, false, Word, Type::I16.with_lanes(2);
    [f16; 2]: 1, false, PackedHalf, Type::F16.with_lanes(2);
    [bf16; 2]: 1, false, PackedBrain, Type::BF16.with_lanes(2);
    Mixed: 1, false, Half, Type::F32;
    MixedBrain: 1, false, Brain, Type::F32;
    [f32; 2]: 2, false, Word, Type::F32.with_lanes(2);
    Splat: 1, false, SplatHalf, Type::F16.with_lanes(2);
}

impl<const N: usize> Data for [u32; N] {
    const WIDTH: u8 = N as u8;
    const FORMAT: Format = Format::Word;
    const TYPES: &[Type] = &[Type::I32.with_lanes(N as u8)];
}

/// How the constants of a type are held.
///
/// An operand holds a constant as its bits: sign-extended if there are 32 of them, and zero-extended for a 16-bit float.
/// The integers from -16 to 64 stand for themselves in every format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A 16-bit integer. The inline floats have their 32-bit patterns.
    Integer16,
    /// An f16.
    Half,
    /// A bf16.
    Brain,
    /// Any 32 bits.
    Word,
    /// Two f16. A float constant fills the lower one.
    PackedHalf,
    /// The same, but an inline float fills both, and so is written as its bits.
    SplatHalf,
    /// Two bf16. A float constant fills the lower one.
    PackedBrain,
    /// A 64-bit integer. A literal has 32 bits, which the instruction extends.
    Integer64,
    /// An f64. A literal has its upper 32 bits.
    Double,
}

/// The floats that have a code, as they are written, in the order of the codes. The last is 1/2π.
const FLOAT_NAMES: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const WIDE_INVERSE_TAU: &str = "0.15915494309189532";

impl Format {
    const fn is_16_bit(self) -> bool {
        matches!(self, Self::Integer16 | Self::Half | Self::Brain)
    }

    /// The bits of 0.5, what doubles a float, the sign, and the bits of 1/2π.
    const fn float_layout(self) -> (i64, i64, i64, i64) {
        match self {
            Self::Half | Self::PackedHalf => (0x3800, 1 << 10, 0x8000, 0x3118),
            Self::SplatHalf => (0x3800_3800, 0x0400_0400, 0x8000_8000_u32 as i32 as i64, 0x3118_3118),
            Self::Brain | Self::PackedBrain => (0x3f00, 1 << 7, 0x8000, 0x3e22),
            Self::Integer16 | Self::Word => (0x3f00_0000, 1 << 23, -1 << 31, 0x3e22_f983),
            Self::Integer64 | Self::Double => (0x3fe0 << 48, 1 << 52, -1 << 63, 0x3fc4_5f30_6dc9_c882),
        }
    }

    const fn inline_float(self, index: usize) -> i64 {
        let (half, double, sign, inverse_tau) = self.float_layout();
        if index == 8 { inverse_tau } else { (half + index as i64 / 2 * double) | (index as i64 % 2 * sign) }
    }

    /// The codes of the inline floats. A 16-bit float also takes the bits of -1 to -16 for those integers.
    pub(crate) const fn inline_floats(self) -> [Run; 10] {
        let mut runs = [negative_integers(if matches!(self, Self::Half | Self::Brain) { 0xffff } else { -1 }); 10];
        let mut index = 0;
        while index < FLOAT_NAMES.len() {
            let meaning = Meaning::Integers { first: self.inline_float(index), step: 1 };
            runs[index] = Run::new(FIRST_FLOAT + index as u32, 1, meaning);
            index += 1;
        }
        runs[index - 1] = runs[index - 1].on::<condition!(gfx8..)>();
        runs
    }

    const fn literal_extension(self) -> Literal {
        match self {
            Self::Integer64 => Literal::Unsigned,
            Self::Double => Literal::Upper,
            _ => Literal::Signed,
        }
    }

    /// The codes of the literals. Where 64 bits can follow, they do for any integer that 32 might extend wrongly.
    pub(crate) const fn literals(self) -> &'static [Run] {
        const fn short(literal: Literal) -> Run {
            Run::new(LITERAL_CODE, 1, Meaning::Literal(literal))
        }
        const WIDE: Run =
            Run::new(WIDE_LITERAL_CODE, 1, Meaning::Literal(Literal::Wide)).on::<features::wide_literals>();
        match self {
            Self::Integer64 => const { &[short(Literal::Positive), WIDE, short(Literal::Unsigned)] },
            Self::Double => const { &[short(Literal::Upper), WIDE] },
            _ => const { &[short(Literal::Signed)] },
        }
    }

    pub(crate) const fn is_64_bit(self) -> bool {
        matches!(self, Self::Integer64 | Self::Double)
    }

    #[inline]
    fn float_index(self, value: i64) -> Option<usize> {
        (0..FLOAT_NAMES.len()).find(|&index| self.inline_float(index) == value)
    }

    /// How an inline float is written, if `value` is one.
    #[inline]
    pub(crate) fn float_name(self, value: i64) -> Option<&'static str> {
        match self.float_index(value)? {
            _ if self == Self::SplatHalf => None,
            8 if matches!(self, Self::Integer64 | Self::Double) => Some(WIDE_INVERSE_TAU),
            index => Some(FLOAT_NAMES[index]),
        }
    }

    /// Whether a constant has a code of its own.
    #[inline]
    pub(crate) fn is_inline(self, value: i64) -> bool {
        let negative = matches!(self, Self::Half | Self::Brain) && (0xfff0..=0xffff).contains(&value);
        is_small(value) || negative || self.float_index(value).is_some()
    }

    /// The bits of a literal that count, which are what is printed.
    #[inline]
    pub(crate) fn literal_bits(self, value: i64) -> u64 {
        let stored = self.literal_extension().stored(value).unwrap_or(value as u64);
        if self.is_16_bit() { stored & 0xffff } else { stored }
    }

    /// The constant that a number in text stands for, with its `spelling`. With `wide`, a literal can have 64 bits.
    #[inline]
    pub(crate) fn constant(self, number: Number, spelling: Flags, wide: bool) -> Result<i64, &'static str> {
        match number {
            Number::Integer(value)
                if wide && (self == Self::Integer64 || spelling.contains(Flags::WIDE) || !fits_word(value)) =>
            {
                Ok(value)
            }
            Number::Float(value) if wide && self == Self::Double => Ok(value.to_bits() as i64),
            Number::Integer(value) => self.integer(value, !spelling.is_empty()),
            Number::Float(value) => self.float(value),
        }
    }

    #[inline]
    fn integer(self, value: i64, forced: bool) -> Result<i64, &'static str> {
        let wide = self.is_64_bit();
        match self {
            _ if !forced && (is_small(value) || wide && self.is_inline(value)) => Ok(value),
            _ if self.is_16_bit() && !(-0x8000..=0xffff).contains(&value) => Err("this does not fit in 16 bits"),
            _ if !fits_word(value) => Err("this does not fit in a literal's 32 bits"),
            Self::Half | Self::Brain => Ok(value & 0xffff),
            _ => Ok(self.literal_extension().value(value as u64)),
        }
    }

    pub(crate) fn float(self, value: f64) -> Result<i64, &'static str> {
        let (bits, rounded, is_normal) = match self {
            Self::Half | Self::PackedHalf | Self::SplatHalf => {
                let half = f16::from_f32(rounded_to_odd(value));
                (half.to_bits().into(), half.to_f64(), half.is_normal())
            }
            // The hardware's 1/2π is cut off, not rounded.
            Self::Brain | Self::PackedBrain if value == 0.159_154_94 => return Ok(self.inline_float(8)),
            Self::Brain | Self::PackedBrain => {
                let brain = bf16::from_f32(rounded_to_odd(value));
                (brain.to_bits().into(), brain.to_f64(), brain.is_normal())
            }
            Self::Integer16 | Self::Word => {
                let single = value as f32;
                ((single.to_bits() as i32).into(), single.into(), single.is_normal())
            }
            Self::Integer64 | Self::Double => (value.to_bits() as i64, value, true),
        };
        match self {
            _ if !is_normal && rounded != value => Err("this float is too large or too small for the operand's type"),
            _ if self.is_inline(bits) => Ok(bits),
            Self::Integer16 | Self::Integer64 => {
                Err("this integer operand takes only the floats that have an inline code")
            }
            Self::Double if bits as u32 != 0 => {
                Err("a literal holds only the upper 32 bits of an f64, and this one needs more; put it in registers")
            }
            _ => Ok(bits),
        }
    }

    /// Applies `neg` and `abs` to a constant's sign bit.
    pub(crate) fn fold(self, operand: Operand) -> Option<Operand> {
        let Value::Integer(mut bits) = operand.value() else { return None };
        let (_, _, sign, _) = self.float_layout();
        if self == Self::Double && self.float_index(bits).is_none() && is_small(bits) {
            return None;
        }
        if self.is_16_bit() {
            bits &= 0xffff;
        }
        if operand.flags.contains(Flags::ABS) {
            bits &= !sign;
        }
        if operand.flags.contains(Flags::NEG) {
            bits ^= sign;
        }
        Some(Operand::integer(bits).with_flags(operand.flags - Flags::NEG - Flags::ABS))
    }
}

/// `value` cut to an f32, with the last bit set if that lost any. Rounding this to 16 bits is like rounding once, which
/// the conversions from f64 in `half` do not do.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let cut = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(cut | u32::from(f64::from(nearest) != value))
}

/// Whether an integer has 32 bits, with or without a sign.
pub(crate) fn fits_word(value: i64) -> bool {
    (-0x8000_0000..=0xffff_ffff).contains(&value)
}

/// Whether an integer has a code of its own.
#[inline]
pub(crate) fn is_small(value: i64) -> bool {
    (-i64::from(SMALL_INTEGERS[1].count)..SMALL_INTEGERS[0].count.into()).contains(&value)
}
