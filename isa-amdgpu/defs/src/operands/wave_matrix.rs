//! The operands and modifiers of the matrix instructions from gfx11 on.

use std::marker::PhantomData;

use opsmith_core::ir::Type;
use opsmith_core::{Kind, Name, Operand, OperandType, Target, Values, Width, operand_type};

use super::data::{Data, Format};
use super::modifiers::{NegHigh, NegLow};
use super::register::{Vgpr, holding, mask_width};
use super::source::Constants;
use crate::{features, purposes};

/// `N` registers full of `T`. A constant stands for every element.
pub struct Words<T, const N: usize>(PhantomData<T>);

impl<T: Data, const N: usize> Data for Words<T, N> {
    const WIDTH: u8 = N as u8;
    const FORMAT: Format = T::FORMAT;
    const TYPES: &[Type] = &[];
}

/// A lane's share of a matrix that takes `T` in a wave of 32.
fn share<T: Data>(target: &Target) -> u8 {
    T::WIDTH.div_ceil(mask_width(target))
}

/// On gfx11, every group of 16 lanes holds a whole factor.
fn factor_width<T: Data>(target: &Target) -> u8 {
    if target.has::<features::gfx12_insts>() { share::<T>(target) } else { 2 * T::WIDTH }
}

/// On gfx11, a sum has a register to itself even if it has only 16 bits.
fn tile_width<T: Data>(target: &Target) -> u8 {
    if target.has::<features::gfx12_insts>() { share::<T>(target) } else { share::<[u32; 8]>(target) }
}

/// A factor whose width follows from the format in the operand `format`.
const fn formatted(format: &'static [Name; 1]) -> Kind {
    let width = Width::Computed(|[format, ..], _| match format.number() {
        0 | 1 => 16,
        2 | 3 => 12,
        _ => 8,
    });
    Kind { width, related: format, types: &[], ..*Vgpr::<u32>::KIND }
}

/// The names of a modifier's values.
trait Choices {
    const EXPECTED: &str;
    const NAMES: &[&str];
}

struct Formats;
struct ScaleRows;
struct ScaleFormats;

impl Choices for Formats {
    const EXPECTED: &str = "`MATRIX_FMT_` and one of `FP8`, `BF8`, `FP6`, `BF6` and `FP4`";
    const NAMES: &[&str] = &["MATRIX_FMT_FP8", "MATRIX_FMT_BF8", "MATRIX_FMT_FP6", "MATRIX_FMT_BF6", "MATRIX_FMT_FP4"];
}

impl Choices for ScaleRows {
    const EXPECTED: &str = "`MATRIX_SCALE_ROW0` or `MATRIX_SCALE_ROW1`";
    const NAMES: &[&str] = &["MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1"];
}

impl Choices for ScaleFormats {
    const EXPECTED: &str = "`MATRIX_SCALE_FMT_` and one of `E8`, `E5M3` and `E4M3`";
    const NAMES: &[&str] = &["MATRIX_SCALE_FMT_E8", "MATRIX_SCALE_FMT_E5M3", "MATRIX_SCALE_FMT_E4M3"];
}

/// A modifier whose value is written by name, or by number.
const fn choice<C: Choices>(keyword: &'static [&'static str; 1]) -> Kind {
    Kind {
        expected: C::EXPECTED,
        values: Values::Range(0, C::NAMES.len() as i64 - 1),
        print: |text, site| {
            text.setting(site.keyword());
            match C::NAMES.get(site.operand().number() as usize) {
                Some(name) => text.str(name),
                None => text.decimal(site.operand().number()),
            }
        },
        parse: |cursor, _| {
            cursor.setting()?;
            let named = C::NAMES.contains(&cursor.peek_word()) || cursor.at_keyword();
            let value = if named { cursor.one_of(C::EXPECTED, C::NAMES)? as i64 } else { cursor.integer()? };
            Ok(Operand::integer(value))
        },
        ..Kind::setting(keyword)
    }
}

/// The bit of `src2` in a modifier that has one for each source.
const SUM: i64 = 0b100;

const fn of_factors(signs: &Kind) -> Kind {
    let accepts = |bits, target: &Target| bits & SUM == 0 || !target.has::<features::gfx12_insts>();
    Kind { expected: "0 for `src2`", accepts: Some(accepts), ..*signs }
}

const fn of_sum(signs: &Kind) -> Kind {
    Kind { expected: "0 for the factors", accepts: Some(|bits, _| bits & !SUM == 0), ..*signs }
}

const INDEX_KEY: Kind =
    Kind { expected: "the number of a set of indices that `index` holds", ..Kind::setting(&["index_key"]) };

operand_type! {
    /// The VGPRs of a factor. `T` is a lane's share in a wave of 32 from gfx12 on.
    pub struct Factor[T: Data] =
        Kind { width: Width::Computed(|_, target| factor_width::<T>(target)), ..*Vgpr::<T>::KIND };
    /// The VGPRs of a matrix of sums. `T` is a lane's share in a wave of 32 from gfx12 on.
    pub struct Tile[T: Data] = Kind { width: Width::Computed(|_, target| tile_width::<T>(target)), ..*Vgpr::<T>::KIND };
    /// The same for the sums that a product starts from, or an inline constant for every element.
    pub struct TileOrInline[T: Data] = Kind {
        width: Tile::<T>::KIND.width,
        purposes: purposes::SUM,
        ..holding::<T>("VGPRs or an inline constant", T::VGPR_OR_INLINE)
    };
    /// The first factor, as wide as `matrix_a_fmt` asks.
    pub struct FormattedA = formatted(const { &[Name::new("matrix_a_fmt")] });
    /// The second factor, as wide as `matrix_b_fmt` asks.
    pub struct FormattedB = formatted(const { &[Name::new("matrix_b_fmt")] });

    /// The type of the first factor's elements: fp8, bf8, fp6, bf6 or fp4, from 0 on.
    pub struct FormatA(u8) = choice::<Formats>(&["matrix_a_fmt"]);
    /// The same for the second factor.
    pub struct FormatB(u8) = choice::<Formats>(&["matrix_b_fmt"]);
    /// Which half of the wave holds the first factor's scales.
    pub struct ScaleRowA(u8) = choice::<ScaleRows>(&["matrix_a_scale"]);
    /// The same for the second factor.
    pub struct ScaleRowB(u8) = choice::<ScaleRows>(&["matrix_b_scale"]);
    /// The type of the first factor's scales: E8, E5M3 or E4M3, from 0 on.
    pub struct ScaleFormatA(u8) = choice::<ScaleFormats>(&["matrix_a_scale_fmt"]);
    /// The same for the second factor.
    pub struct ScaleFormatB(u8) = choice::<ScaleFormats>(&["matrix_b_scale_fmt"]);
    /// A hint that neighbouring products share their first factor.
    pub struct ReuseA(bool) = Kind::switch(&["matrix_a_reuse", "nomatrix_a_reuse"]);
    /// The same for the second factor.
    pub struct ReuseB(bool) = Kind::switch(&["matrix_b_reuse", "nomatrix_b_reuse"]);

    /// A `neg_lo` that from gfx12 on is for the factors alone. On integers it says which are signed.
    pub struct FactorsNegLow(u8) = of_factors(NegLow::KIND);
    /// A `neg_hi` for the factors alone.
    pub struct FactorsNegHigh(u8) = of_factors(NegHigh::KIND);
    /// A `neg_lo` for `src2` alone.
    pub struct SumNegLow(u8) = of_sum(NegLow::KIND);
    /// A `neg_hi` for `src2` alone, where it takes the absolute value.
    pub struct SumNegHigh(u8) = of_sum(NegHigh::KIND);

    /// Which set of a sparse factor's indices counts: one of two in a wave of 32, and of four in a wave of 64.
    pub struct IndexKey(u8) =
        Kind { accepts: Some(|key, target| key < 2 * i64::from(mask_width(target))), ..INDEX_KEY };
    /// The same for sets of twice the size: the only one in a wave of 32, and one of two in a wave of 64.
    pub struct LongIndexKey(u8) = Kind { accepts: Some(|key, target| key < mask_width(target).into()), ..INDEX_KEY };
    /// The same where there are two sets in any wave.
    pub struct HalfIndexKey(u8) = Kind { values: Values::Range(0, 1), ..INDEX_KEY };
}
