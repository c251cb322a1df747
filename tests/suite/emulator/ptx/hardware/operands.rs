//! What the probes compute with. Each operand has a column, with 64 bits for each thread.

use fastrand::Rng;
use opsmith::nvptx::semantics::{FloatFormat, Rounding, format_of};
use opsmith::nvptx::types::DataType;

pub const THREADS: usize = 1024;
const EDGES: usize = 24;

/// What a column is filled with.
#[derive(Clone, Copy, PartialEq)]
pub enum Filling {
    Integers(usize),
    Floats(FloatFormat),
    /// Whole numbers whose products add up exactly, in whatever way the hardware does that.
    Small(FloatFormat),
    Bits,
    /// Each nibble is one of these.
    Nibbles(&'static [u8]),
}

impl Filling {
    pub fn of(ty: DataType) -> Self {
        match ty {
            DataType::U16x2 | DataType::S16x2 => Self::Integers(16),
            _ => format_of(ty).map_or(Self::Integers(ty.bits().clamp(8, 64) as usize), Self::Floats),
        }
    }

    fn bits(self) -> usize {
        match self {
            Self::Integers(bits) => bits,
            Self::Floats(format) | Self::Small(format) => format.bits(),
            Self::Bits => 64,
            Self::Nibbles(_) => 4,
        }
    }

    fn element(self, edge: Option<usize>, random: &mut Rng) -> u64 {
        match (self, edge) {
            (Self::Integers(bits), Some(edge)) => integer_edges(bits)[edge],
            (Self::Integers(bits), None) => {
                let size = random.u64(..) >> (64 - bits + if random.bool() { 0 } else { random.usize(..bits) });
                if random.u8(..4) == 0 { !size } else { size }
            }
            (Self::Floats(format), Some(edge)) => float_edges(format)[edge / 2] | (edge as u64 % 2 * format.sign()),
            (Self::Floats(format), None) => random_float(format, random),
            (Self::Small(format), _) => format.encode(random.i8(-3..=3).into(), Rounding::Nearest),
            (Self::Bits, _) => random.u64(..),
            (Self::Nibbles(choices), _) => choices[random.usize(..choices.len())].into(),
        }
    }

    /// In the first threads, the first two columns have every pair of edge values.
    fn column(self, number: usize) -> impl Iterator<Item = u64> {
        let (mut random, bits) = (Rng::with_seed(number as u64), self.bits());
        (0..THREADS).map(move |thread| {
            let edge = [thread % 32, thread / 32].get(number).copied().unwrap_or_else(|| random.usize(..32));
            (0..64 / bits).fold(0, |word, place| {
                let edge = (edge < EDGES && thread / 32 < EDGES).then_some((edge + 7 * place) % EDGES);
                word | (self.element(edge, &mut random) & u64::MAX >> (64 - bits)) << (place * bits)
            })
        })
    }
}

fn integer_edges(bits: usize) -> [u64; EDGES] {
    let sign = 1_u64 << (bits - 1);
    let [small, large] = [
        [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 64],
        [!0, !1, !31, 0x7f, 0x80, 0x100, 0x7fff, 0xffff, 0x80_0000, sign - 1, sign, sign + 1],
    ];
    std::array::from_fn(|at| [small, large][at % 2][at / 2])
}

fn float_edges(format: FloatFormat) -> [u64; EDGES / 2] {
    let [half, one, tie] = [0.5, 1.0, 2.5].map(|value| format.encode(value, Rounding::Nearest));
    let (normal, infinity) = (format.least_normal(), format.infinity());
    let nans = [infinity | 1, infinity | format.quiet() | 2];
    [0, 1, normal - 1, normal, half, one - 1, one, tie, format.greatest(), infinity, nans[0], nans[1]]
}

/// Most are of a size at which sums, conversions or denormals round, and many lie near a tie.
fn random_float(format: FloatFormat, random: &mut Rng) -> u64 {
    let (bias, unit) = (format.bias(), format.least_normal());
    let sign = u64::from(random.bool()) * format.sign();
    let exponent = match random.u8(..10) {
        // Products, quotients and conversions of these lie just below the least normal number.
        8 | 9 => {
            let least_single = format.encode(f32::MIN_POSITIVE.into(), Rounding::Up);
            let middles = [unit, bias as u64 * unit, (2 * bias as u64 - 1) * unit, least_single.max(unit)];
            let step = if random.bool() { 1 } else { 1 << unit.ilog2().saturating_sub(25) };
            return middles[random.usize(..4)].wrapping_add_signed(random.i64(-2..=2) * step) | sign;
        }
        0 => random.i32(0..=2 * bias),
        1 => random.i32(0..4),
        2 => bias + random.i32(-28..66),
        3 => bias + [-150, -127, -25, -15, 7, 15, 31, 63, 127][random.usize(..9)] + random.i32(0..2),
        _ => bias + random.i32(-4..9),
    };
    let mut fraction = random.u64(..unit);
    if random.bool() {
        fraction = (fraction << random.u32(..unit.ilog2())).wrapping_add_signed(random.i64(-1..=1)) % unit;
    }
    (exponent.clamp(0, 2 * bias) as u64 * unit) | fraction | sign
}

/// The columns that have been asked for.
#[derive(Default)]
pub struct Operands {
    columns: Vec<(Filling, usize)>,
    pub bytes: Vec<u8>,
}

impl Operands {
    /// Where a column starts, in bytes.
    pub fn offset(&mut self, filling: Filling, number: usize) -> usize {
        let index = self.columns.iter().position(|&column| column == (filling, number)).unwrap_or_else(|| {
            self.columns.push((filling, number));
            self.bytes.extend(filling.column(number).flat_map(u64::to_le_bytes));
            self.columns.len() - 1
        });
        8 * THREADS * index
    }
}
