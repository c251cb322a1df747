//! The host's types that stand for float formats.

use half::{bf16, f16};
use num_traits::AsPrimitive;

use super::Float;
use crate::format::{FloatFormat, Rounding};
use crate::function::Context;
use crate::port::{Port, Row};
use crate::value::{Input, Output};

/// A host type that names a float format. Semantics see it as a [`Float`].
pub trait Real: Copy + 'static {
    /// The format.
    const FORMAT: FloatFormat;
    /// The integer of its size.
    type Bits: Output + AsPrimitive<u64>;

    /// The value with this code.
    fn from_code(code: u64) -> Self;
    /// Its code.
    fn code(self) -> Self::Bits;

    /// Its exact value.
    #[inline]
    fn wide(self) -> f64 {
        Self::FORMAT.decode(self.code().as_())
    }

    /// The value nearest to `value`.
    #[inline]
    fn nearest(value: f64) -> Self {
        Self::from_code(Self::FORMAT.encode(value, Rounding::Nearest))
    }

    /// Whether it is a NaN.
    fn is_nan(self) -> bool;
}

macro_rules! reals {
    ($($Real:ty: $FORMAT:ident, $Bits:ty $(, $native:ident)?;)*) => {$(
        impl Real for $Real {
            const FORMAT: FloatFormat = FloatFormat::$FORMAT;
            type Bits = $Bits;

            #[inline(always)]
            fn from_code(code: u64) -> Self {
                Self::from_bits(code as $Bits)
            }

            #[inline(always)]
            fn code(self) -> $Bits {
                self.to_bits()
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                <$Real>::is_nan(self)
            }

            $(
                #[inline(always)]
                fn wide(self) -> f64 {
                    self.into()
                }

                #[inline(always)]
                fn nearest($native: f64) -> Self {
                    $native as Self
                }
            )?
        }

        impl Input for $Real {
            const PORT: Port = <Float<Self> as Output>::PORT;
            type Seen<'a> = Float<Self>;

            #[inline(always)]
            fn get(rows: &[Row], lane: usize, at: usize, context: Context<'_>) -> Float<Self> {
                Float { value: Self::from_bits(<$Bits>::get(rows, lane, at, context)), mode: context.mode }
            }
        }
    )*};
}

reals! { f16: F16, u16; bf16: BF16, u16; f32: F32, u32, value; f64: F64, u64, value; }
