//! Binary float formats of any size, and rounding into them.

/// Which neighbour an inexact result becomes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// The nearer, and in a tie the even one.
    #[default]
    Nearest,
    /// The greater.
    Up,
    /// The lesser.
    Down,
    /// The one nearer to zero.
    Zero,
    /// The nearer, and in a tie the one further from zero.
    NearestAway,
}

impl Rounding {
    /// Rounds to a whole number.
    #[inline]
    pub fn whole(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Up => value.ceil(),
            Self::Down => value.floor(),
            Self::Zero => value.trunc(),
            Self::NearestAway => value.round(),
        }
    }

    fn overflows_to_infinity(self, negative: bool) -> bool {
        self != Self::Zero && self != if negative { Self::Up } else { Self::Down }
    }
}

/// Which codes of a format are no numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specials {
    /// The highest exponent is for infinities and NaNs.
    Ieee,
    /// The code with all bits set below the sign is a NaN, and there is no infinity.
    TopNan,
    /// The code of minus zero is a NaN, and there is no infinity.
    ZeroNan,
    /// Every code is a number.
    None,
}

/// A sign, an exponent and a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    /// The bits of the exponent.
    pub exponent: u8,
    /// The bits of the fraction.
    pub fraction: u8,
    /// The codes that are no numbers.
    pub specials: Specials,
}

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl FloatFormat {
    /// Half precision.
    pub const F16: Self = Self::new(5, 10, Specials::Ieee);
    /// The upper half of single precision.
    pub const BF16: Self = Self::new(8, 7, Specials::Ieee);
    /// Single precision.
    pub const F32: Self = Self::new(8, 23, Specials::Ieee);
    /// Double precision.
    pub const F64: Self = Self::new(11, 52, Specials::Ieee);

    /// The format with these parts.
    #[inline]
    pub const fn new(exponent: u8, fraction: u8, specials: Specials) -> Self {
        Self { exponent, fraction, specials }
    }

    /// Its size.
    #[inline]
    pub const fn bits(self) -> usize {
        (1 + self.exponent + self.fraction) as usize
    }

    /// The bit of the sign.
    #[inline]
    pub const fn sign(self) -> u64 {
        1 << (self.exponent + self.fraction)
    }

    /// The code of the least normal number.
    #[inline]
    pub const fn least_normal(self) -> u64 {
        1 << self.fraction
    }

    /// The bits of the exponent, which with [`Specials::Ieee`] are the code of infinity.
    #[inline]
    pub const fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    /// The bit that makes a NaN quiet.
    #[inline]
    pub const fn quiet(self) -> u64 {
        self.least_normal() / 2
    }

    /// What is added to an exponent in its code.
    #[inline]
    pub const fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - !matches!(self.specials, Specials::ZeroNan) as i32
    }

    /// The code of the greatest finite number.
    #[inline]
    pub const fn greatest(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.infinity() - 1,
            Specials::TopNan => self.sign() - 2,
            Specials::ZeroNan | Specials::None => self.sign() - 1,
        }
    }

    /// The same code, but a zero of its sign for a denormal.
    #[inline(always)]
    pub const fn flush(self, code: u64) -> u64 {
        if code & self.infinity() == 0 { code & self.sign() } else { code }
    }

    /// The value of a code. A NaN keeps its sign and its payload, and becomes quiet.
    #[inline]
    pub fn decode(self, code: u64) -> f64 {
        if self == Self::F64 {
            return f64::from_bits(code);
        }
        let (negative, size, fraction) = (code & self.sign() != 0, code % self.sign(), code % self.least_normal());
        let value = match size >> self.fraction {
            _ if self.specials == Specials::Ieee && size == self.infinity() => f64::INFINITY,
            _ if size > self.greatest() || (self.specials == Specials::ZeroNan && negative && size == 0) => {
                f64::from_bits(Self::F64.infinity() | Self::F64.quiet() | fraction << (52 - self.fraction))
            }
            0 => fraction as f64 * power_of_two(1 - self.bias() - i32::from(self.fraction)),
            exponent => {
                let scale = power_of_two(exponent as i32 - self.bias() - i32::from(self.fraction));
                (fraction + self.least_normal()) as f64 * scale
            }
        };
        if negative { -value } else { value }
    }

    /// The code for `value`. What is too great for a format without infinity becomes its NaN, or else its greatest.
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        let (bits, negative) = (value.to_bits(), value.is_sign_negative());
        if self == Self::F64 {
            return bits;
        }
        let sign = if negative { self.sign() } else { 0 };
        let beyond = match self.specials {
            Specials::Ieee if value.is_nan() => {
                sign | self.infinity() | self.quiet() | ((bits >> (52 - self.fraction)) % self.least_normal())
            }
            Specials::Ieee | Specials::TopNan => sign | (self.greatest() + 1),
            Specials::ZeroNan => self.sign(),
            Specials::None => sign | self.greatest(),
        };
        if !value.is_finite() {
            return beyond;
        }
        let exponent = (((bits >> 52) & 0x7ff) as i32 - 1023).max(1 - self.bias());
        let steps = rounding.whole(value * power_of_two(i32::from(self.fraction) - exponent)).abs() as u64;
        match (((exponent + self.bias() - 1) as u64) << self.fraction) + steps {
            0 if self.specials == Specials::ZeroNan => 0,
            size if size <= self.greatest() => sign | size,
            _ if rounding.overflows_to_infinity(negative) => beyond,
            _ => sign | self.greatest(),
        }
    }
}
