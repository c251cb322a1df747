//! Conversions, on the bits of the types.

use opsmith_semantics::{FloatFormat, Integer, Mode, Rounding, Specials, field, ones};

use super::{Coded, Whole, canonical_nan, is_tiny, saturated};
use crate::types::{DataType, Nature};

/// The bits of an f32 that tf32 lacks.
pub(super) const TF32_SPARE: u32 = 13;

/// The format of a float type, or of each of its elements.
#[inline]
pub const fn format_of(ty: DataType) -> Option<FloatFormat> {
    use DataType::*;
    Some(match ty {
        F16 | F16x2 => FloatFormat::F16,
        Bf16 | Bf16x2 => FloatFormat::BF16,
        F32 | F32x2 => FloatFormat::F32,
        F64 => FloatFormat::F64,
        Tf32 => FloatFormat::new(8, 10, Specials::Ieee),
        E4m3 | E4m3x2 => FloatFormat::new(4, 3, Specials::TopNan),
        E5m2 | E5m2x2 => FloatFormat::new(5, 2, Specials::Ieee),
        E2m3 | E2m3x2 => FloatFormat::new(2, 3, Specials::None),
        E3m2 | E3m2x2 => FloatFormat::new(3, 2, Specials::None),
        E2m1 | E2m1x2 => FloatFormat::new(2, 1, Specials::None),
        _ => return None,
    })
}

/// The size of an integer type, also of one that only comes packed, and whether it has a sign.
#[inline]
pub const fn integer_of(ty: DataType) -> (u32, bool) {
    match ty {
        DataType::B1 => (1, false),
        DataType::U2 | DataType::S2 => (2, matches!(ty, DataType::S2)),
        DataType::U4 | DataType::S4 => (4, matches!(ty, DataType::S4)),
        _ => (ty.bits(), matches!(ty.nature(), Nature::Signed)),
    }
}

/// The value of the lowest bits of `code`, as an integer of the type `ty`.
#[inline(always)]
pub(super) fn integer_value(ty: DataType, code: u64) -> i128 {
    match integer_of(ty) {
        (size, true) => field(code as i64, 0, size).into(),
        (size, false) => field(code, 0, size).into(),
    }
}

/// The least and the greatest value of an integer type.
#[inline(always)]
pub(super) fn bounds((size, is_signed): (u32, bool)) -> (i128, i128) {
    let greatest = ones::<u64>(size - u32::from(is_signed)).into();
    (if is_signed { -1 - greatest } else { 0 }, greatest)
}

/// The modifiers of a conversion.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conversion {
    /// How it rounds.
    pub round: Option<crate::Rounding>,
    /// An f32 that is a denormal counts as zero.
    pub ftz: bool,
    /// A float is held between 0 and 1, and an integer within its type.
    pub sat: bool,
    /// A negative result becomes zero.
    pub relu: bool,
    /// A float is held within the finite ones.
    pub satfinite: bool,
}

impl Conversion {
    /// Converts one value, or the two of a pair.
    #[inline(always)]
    pub fn of<D: Coded, S: Coded>(self, code: S::Code) -> D::Code {
        let (to, from, code) = (D::TYPE, S::TYPE, code.exact() as u64);
        D::Code::from_low_bits(if const { format_of(D::TYPE).is_some() || format_of(S::TYPE).is_some() } {
            self.with_floats(to, from, code)
        } else {
            let (value, (least, greatest)) = (integer_value(from, code), bounds(integer_of(to)));
            (if self.sat { value.clamp(least, greatest) } else { value }) as u64
        })
    }

    /// Converts two f32 into a pair, with `upper` above.
    #[inline(always)]
    pub fn of_two<D: Coded>(self, upper: u32, lower: u32) -> D::Code {
        let half = |code: u32| self.one(D::TYPE, DataType::F32, code.unsigned());
        D::Code::from_low_bits(half(upper) << (D::TYPE.bits() / 2) | half(lower))
    }

    #[inline(never)]
    fn with_floats(self, to: DataType, from: DataType, code: u64) -> u64 {
        let size = from.bits() / 2;
        match format_of(from) {
            Some(format) if format.bits() as u32 <= size => {
                let half = |index| self.one(to, from, field(code, index * size, format.bits() as u32));
                half(1) << (to.bits() / 2) | half(0)
            }
            _ => self.one(to, from, code),
        }
    }

    /// The direction, and whether the result is a whole number.
    fn rounding(self) -> (Rounding, bool) {
        use crate::Rounding::*;
        let direction = match self.round {
            None | Some(Nearest | WholeNearest | Stochastic) => Rounding::Nearest,
            Some(Zero | WholeZero) => Rounding::Zero,
            Some(Down | WholeDown) => Rounding::Down,
            Some(Up | WholeUp) => Rounding::Up,
            Some(Away) => Rounding::NearestAway,
        };
        (direction, matches!(self.round, Some(WholeNearest | WholeZero | WholeDown | WholeUp)))
    }

    fn one(self, to: DataType, from: DataType, code: u64) -> u64 {
        let (rounding, is_whole) = self.rounding();
        let value = match format_of(from) {
            Some(FloatFormat::F32) if to == DataType::F16 => f32::from_bits(code as u32).into(),
            Some(FloatFormat::F32) => f32::from_bits(self.flushed(code) as u32).into(),
            Some(format) => format.decode(code),
            None => nearly(integer_value(from, code), rounding, to == DataType::F64),
        };
        let value = if is_whole { rounding.whole(value) } else { value };
        match (format_of(to), integer_of(to)) {
            (Some(format), _) => {
                let code = if value.is_nan() { self.nan(format, from, code) } else { self.float(value, format) };
                code << if to == DataType::Tf32 { TF32_SPARE } else { 0 }
            }
            (None, (size, _)) if value.is_nan() => u64::from(size == 64 || from == DataType::F64) << (size - 1),
            (None, (size, true)) => (value as i64).clamp(!ones::<i64>(size - 1), ones(size - 1)) as u64,
            (None, (size, false)) => (value as u64).min(ones(size)),
        }
    }

    fn flushed(self, single: u64) -> u64 {
        if self.ftz { FloatFormat::F32.flush(single) } else { single }
    }

    /// What the NaN with this code becomes. Only some conversions keep what they can of its bits.
    fn nan(self, format: FloatFormat, from: DataType, code: u64) -> u64 {
        let kept = |source: FloatFormat, code: u64| format.encode(source.decode(code), Rounding::Zero);
        match (format, format_of(from).unwrap_or(format)) {
            _ if self.sat => 0,
            _ if self.round == Some(crate::Rounding::Away) => (code >> TF32_SPARE) - u64::from(self.satfinite),
            (_, FloatFormat::F64) if self.round.is_some() => kept(FloatFormat::F64, code | FloatFormat::F64.quiet()),
            (FloatFormat::F64, source) => kept(source, if self.ftz { canonical_nan(source) } else { code }),
            (FloatFormat::F32, FloatFormat::BF16) if !self.ftz => code << 16,
            (FloatFormat::F32, FloatFormat::F32) if !self.ftz && self.round.is_none() => code,
            _ => canonical_nan(format),
        }
    }

    fn float(self, value: f64, format: FloatFormat) -> u64 {
        let greatest = || format.decode(format.greatest());
        let value = if self.satfinite { value.clamp(-greatest(), greatest()) } else { value };
        let code = match (format, self.rounding().0) {
            _ if self.relu && value.is_sign_negative() => return 0,
            (FloatFormat::F32, rounding)
                if self.ftz
                    && is_tiny(format, format.encode(value, rounding), format.encode(2.0 * value, rounding)) =>
            {
                format.encode(0.0_f64.copysign(value), rounding)
            }
            (FloatFormat::F32, Rounding::Nearest) => (value as f32).to_bits().into(),
            (_, rounding) => format.encode(value, rounding),
        };
        if self.sat { saturated(format, code) } else { code }
    }
}

/// An integer as an f64: rounded if that is the `last` step, and otherwise so that rounding it again is like doing it once.
fn nearly(integer: i128, rounding: Rounding, last: bool) -> f64 {
    let size = integer.unsigned_abs() as u64;
    match size >> f64::MANTISSA_DIGITS {
        0 => integer as i64 as f64,
        _ if last => Mode { rounding, ..Mode::default() }.convert::<f64, _>(integer).wide(),
        _ => (((size >> 11 | u64::from(size & 0x7ff != 0)) << 11) as f64).copysign(integer.signum() as i8 as f64),
    }
}
