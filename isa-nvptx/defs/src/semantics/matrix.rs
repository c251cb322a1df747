//! Products of matrices, and where `mma` and `ldmatrix` have each element in the registers of a warp.

use std::array::from_fn;

use opsmith_core::OperandType;
use opsmith_semantics::{Across, FloatFormat, Mode, Rounding, field, fit, join};

use super::{Misuse, Misused, TF32_SPARE, Windows, format_of, integer_of, integer_value, require};
use crate::types::DataType;
use crate::{BitStep, Major, Repeat, Shape, Space};

/// The words that each lane has of a factor.
pub type Wide<'a> = Across<'a, [u32; 16]>;
/// The words that each lane has of any other matrix.
pub type Fragment<'a> = Across<'a, [u32; 8]>;

/// The bits of an element of a matrix. The smallest floats have a byte each.
pub(super) fn element_size(ty: DataType) -> u32 {
    format_of(ty).map_or(integer_of(ty).0, |format| (format.bits() as u32).next_power_of_two().max(8))
}

/// The code of a lane's element with this index.
#[inline]
pub(super) fn element<const N: usize>(words: Across<'_, [u32; N]>, size: u32, (lane, index): (u32, u32)) -> u64 {
    let word = |offset| words.element::<u32>(lane, (index * size / 32 + offset) as usize % N);
    if size == 64 { join(word(1), word(0)) } else { field(word(0), index * size % 32, size).into() }
}

/// A lane's words, from the code of each of its `count` elements.
pub(super) fn collect(size: u32, count: u32, code: impl Fn(u32) -> u64) -> [u32; 8] {
    let mut words = [0; 8];
    for index in 0..count.min(256 / size) {
        let (code, at) = (field(code(index), 0, size), (index * size / 32) as usize);
        words[at] |= (code as u32) << (index * size % 32);
        if size == 64 {
            words[at + 1] = (code >> 32) as u32;
        }
    }
    words
}

/// The numbers in the word of a modifier. Those that it lacks are 0.
fn numbers<const N: usize, E: OperandType>(modifier: &E) -> [u32; N] {
    let word = E::KIND.style.keywords()[modifier.to_operand().number() as usize];
    let mut numbers = word.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse);
    from_fn(|_| numbers.next().unwrap_or(0))
}

impl Shape {
    /// Its `m`, `n` and `k`.
    pub fn sizes(self) -> [u32; 3] {
        numbers(&self)
    }
}

impl Repeat {
    /// How many times.
    pub fn count(self) -> u32 {
        1 << self as u32
    }
}

/// What the words of an instruction say about a product.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// The types of the result, the two factors and the addend.
    pub types: [DataType; 4],
    /// Its sizes.
    pub shape: Shape,
    /// The layouts of the factors.
    pub majors: [Major; 2],
    /// Whether a sum of integers saturates.
    pub satfinite: bool,
    /// What stands for multiplying single bits.
    pub logic: Option<BitStep>,
    /// How sums in double precision round.
    pub floats: Mode,
}

/// The metadata of a sparse factor, and the selector of the lanes that have it.
pub type Sparsity<'a> = (Across<'a, u32>, u32);

fn granule(size: u32) -> u32 {
    if size >= 16 { 16 } else { 8 }
}

/// How many of each four lanes have metadata.
fn holders(size: u32, columns: u32) -> u32 {
    columns * size / granule(size) / 16
}

/// The column of the element that a row stores at this index.
///
/// A row consists of chunks of four granules, of which two are stored. Four bits for each chunk say which.
fn column_of((metadata, selector): Sparsity<'_>, size: u32, columns: u32, row: u32, stored: u32) -> u32 {
    let granule = granule(size);
    let (index, within) = (stored * size / granule, stored * size % granule);
    let (chunk, holders) = (index / 2, holders(size, columns));
    let (holder, nibble) = match granule {
        16 => (chunk / 4, row / 8 * 4 + chunk % 4),
        _ => (chunk / 8 * 2 + row / 8, chunk % 8),
    };
    let word = metadata.at(row % 8 * 4 + (selector % 4 * holders + holder) % 4);
    ((4 * chunk + field(word, 4 * nibble + index % 2 * 2, 2)) * granule + within) / size
}

fn float_value(ty: DataType, code: u64) -> f64 {
    let Some(format) = format_of(ty) else { return 0.0 };
    let padding = match ty {
        DataType::Tf32 => TF32_SPARE,
        DataType::E2m1 => 2,
        _ => 0,
    };
    format.decode(field(code, padding, format.bits() as u32))
}

impl Product {
    /// The code of one element of the result. The manual leaves open how narrow floats are added up: here that is in
    /// double precision, with one rounding at the end.
    pub(super) fn dot(self, pairs: impl Iterator<Item = (u64, u64)>, addend: u64) -> u64 {
        let [result, left, right, added] = self.types;
        match format_of(result) {
            Some(FloatFormat::F64) => {
                let float = |code| self.floats.coded::<f64>(code);
                pairs.fold(float(addend), |sum, (a, b)| float(a).fma(float(b), sum)).code()
            }
            Some(format) => {
                let products = pairs.map(|(a, b)| float_value(left, a) * float_value(right, b));
                let (sum, greatest) =
                    (products.sum::<f64>() + float_value(added, addend), format.decode(format.greatest()));
                let held = if sum.is_nan() { 0.0 } else { sum.clamp(-greatest, greatest) };
                format.encode(if self.satfinite { held } else { sum }, Rounding::Nearest)
            }
            None => {
                let product = |(a, b): (u64, u64)| match self.logic {
                    Some(BitStep::Xor) => (a ^ b) as i64,
                    _ => integer_value(left, a) as i64 * integer_value(right, b) as i64,
                };
                fit::<i32>(pairs.map(product).sum::<i64>() + i64::from(addend as i32), self.satfinite) as u64
            }
        }
    }

    /// Whether the lanes that `selector` names exist.
    pub fn check(self, selector: Option<u32>) -> Misused<u8> {
        let holders = holders(element_size(self.types[1]), self.shape.sizes()[2]);
        require(selector.is_none_or(|selector| selector * holders < 4), Misuse::Selector)
    }

    /// A lane's words of `a * b + c`, in the layout of `mma`. With `sparse`, `a` has only half of each row.
    #[inline(never)]
    pub fn of_fragments(
        self,
        a: Wide<'_>,
        b: Fragment<'_>,
        c: Fragment<'_>,
        sparse: Option<Sparsity<'_>>,
        lane: u32,
    ) -> [u32; 8] {
        let ([m, n, k], [result, size, _, added]) = (self.shape.sizes(), self.types.map(element_size));
        if self.shape == Shape::M8n8k4 && size == 16 {
            return self.of_quarters(a, b, c, lane);
        }
        // Four lanes share a row of `a` or a column of `b`, and take turns with a register's worth of it.
        let together = (32 / size).max(1);
        let place = |line: u32, step: u32, halves: u32| {
            let register = line / 8 + halves * (step / together / 4);
            (line % 8 * 4 + step / together % 4, register * together + step % together)
        };
        collect(result, m * n / 32, |index| {
            let (row, column) = (lane / 4 + index / 2 * 8, lane % 4 * 2 + index % 2);
            let pair = |stored| {
                let step = sparse.map_or(stored, |sparsity| column_of(sparsity, size, k, row, stored));
                (element(a, size, place(row, stored, m / 8)), element(b, size, place(column, step, 1)))
            };
            self.dot((0..if sparse.is_some() { k / 2 } else { k }).map(pair), element(c, added, (lane, index)))
        })
    }

    /// The smallest product of halves is done four times over, each by four lanes in either half of the warp.
    fn of_quarters(self, a: Wide<'_>, b: Fragment<'_>, c: Fragment<'_>, lane: u32) -> [u32; 8] {
        let [result, .., added] = self.types.map(element_size);
        let holder = |line: u32, member: u32| line / 4 * 16 + (lane & 12) + member;
        let place = |along_sum: bool, line: u32, step: u32| match along_sum {
            true => (holder(line, line % 4), step),
            false => (holder(line, step), line % 4),
        };
        collect(result, 8, |index| {
            let (row, column) = match result {
                16 => (lane / 16 * 4 + lane % 4, index),
                _ => (lane / 16 * 4 + (lane & 1 | index & 2), index & 5 | lane & 2),
            };
            let addend = match added {
                16 => (holder(row, row % 4), column),
                _ => (holder(row, row & 1 | column & 2), row & 2 | column & 5),
            };
            let (by_rows, by_columns) = (self.majors[0] == Major::Row, self.majors[1] == Major::Column);
            let pair =
                |step| (element(a, 16, place(by_rows, row, step)), element(b, 16, place(by_columns, column, step)));
            self.dot((0..4).map(pair), element(c, added, addend))
        })
    }
}

/// A lane's two halves of a matrix of 8 by 8, whose element in a row and a column is `half`.
fn share(lane: u32, transpose: bool, half: impl Fn(u32, u32) -> u16) -> [u16; 2] {
    let (row, first) = (lane / 4, lane % 4 * 2);
    [first, first + 1].map(|column| if transpose { half(column, row) } else { half(row, column) })
}

/// Whether `ldmatrix` and `stmatrix` can do this.
pub fn check_rows(repeat: Repeat, space: Option<Space>, address: u64, windows: Windows) -> Misused<u8> {
    require(repeat.count() <= 4 && (space.is_some() || windows.holds(Space::Shared, address)), Misuse::Matrices)
}

/// A lane's share of each of four matrices, whose rows the lanes hold in order.
pub fn shares_of_rows(rows: Across<'_, [u32; 4]>, lane: u32, transpose: bool) -> [[u16; 2]; 4] {
    let half = |matrix: u32| move |row, column| element(rows, 16, (8 * matrix + row, column)) as u16;
    [0, 1, 2, 3].map(|matrix| share(lane, transpose, half(matrix)))
}

/// The way back: the row that a lane holds.
pub fn row_of_shares(shares: Across<'_, [u32; 4]>, lane: u32, transpose: bool) -> [u16; 8] {
    from_fn(|place| {
        let (row, column) = if transpose { (place as u32, lane % 8) } else { (lane % 8, place as u32) };
        element(shares, 16, (4 * row + column / 2, lane / 8 * 2 + column % 2)) as u16
    })
}

/// A lane's share of the transposed matrix.
pub fn transposed(shares: Across<'_, [u32; 1]>, lane: u32) -> [u16; 2] {
    share(lane, true, |row, column| element(shares, 16, (4 * row + column / 2, column % 2)) as u16)
}
