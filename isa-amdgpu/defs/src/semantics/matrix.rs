//! Matrix products, whose factors are spread over the lanes of a wave. Each lane computes the sums that it holds.

use opsmith_core::Target;
use opsmith_semantics::{Across, Context, Element, FloatFormat, Input, Port, Rounding, Row, Shape};
use opsmith_semantics::{bit, field, fit, join, sticky_sum};

use super::{EveryLane, bf8, fp8};
use crate::operands::{Factor, Sums, Tile, TileOrInline, Words};
use crate::prelude::*;

/// What the factors or the sums of a product hold, by their name in its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elements {
    /// Doubles.
    F64,
    /// Singles.
    F32,
    /// f32 of which only ten bits of the fraction count.
    Xf32,
    /// Halves.
    F16,
    /// The upper halves of singles.
    Bf16,
    /// fp8 in both factors.
    Fp8Fp8,
    /// fp8 in the first factor, and bf8 in the second.
    Fp8Bf8,
    /// bf8 in the first factor, and fp8 in the second.
    Bf8Fp8,
    /// bf8 in both factors.
    Bf8Bf8,
    /// Words with a sign.
    I32,
    /// Bytes with a sign.
    I8,
    /// Bytes, with or without a sign.
    Iu8,
    /// Nibbles, with or without a sign.
    Iu4,
}

/// How the elements of one matrix are held.
#[derive(Clone, Copy)]
struct Cell {
    bits: u32,
    element: Element,
    /// The bits that count.
    kept: u64,
    /// Whether the even and the odd elements of a lane are negated.
    negated: [bool; 2],
}

impl Cell {
    fn new(elements: Elements, is_first: bool, target: &Target) -> Self {
        let float = |format: FloatFormat| (format.bits() as u32, Element::Float(format));
        let (bits, element) = match (elements, is_first) {
            (Elements::F64, _) => float(FloatFormat::F64),
            (Elements::F32 | Elements::Xf32, _) => float(FloatFormat::F32),
            (Elements::F16, _) => float(FloatFormat::F16),
            (Elements::Bf16, _) => float(FloatFormat::BF16),
            (Elements::Fp8Fp8, _) | (Elements::Fp8Bf8, true) | (Elements::Bf8Fp8, false) => float(fp8(target)),
            (Elements::Bf8Bf8 | Elements::Fp8Bf8 | Elements::Bf8Fp8, _) => float(bf8(target)),
            (Elements::I32, _) => (32, Element::Signed),
            (Elements::I8, _) => (8, Element::Signed),
            (Elements::Iu8, _) => (8, Element::Unsigned),
            (Elements::Iu4, _) => (4, Element::Unsigned),
        };
        Self { bits, element, kept: if elements == Elements::Xf32 { !0x1fff } else { !0 }, negated: [false; 2] }
    }

    /// The element with this index among a lane's words.
    #[inline]
    fn read(self, words: impl Fn(usize) -> u32, index: u32) -> f64 {
        let (word, first) = ((index * self.bits / 32) as usize, index * self.bits % 32);
        let code = if self.bits == 64 { join(words(word + 1), words(word)) } else { words(word).into() };
        let value = match self.element {
            Element::Float(format) => format.decode(field(code, first, self.bits) & self.kept),
            Element::Signed => field(code as i64, first, self.bits) as f64,
            _ => field(code, first, self.bits) as f64,
        };
        if self.negated[index as usize % 2] { -value } else { value }
    }

    fn write(self, words: &mut [u32], index: u32, value: f64, clamp: bool) {
        let code = match self.element {
            Element::Float(format) => format.encode(value, Rounding::Nearest),
            _ => fit::<i32>(value as i64, clamp) as u64,
        };
        let (word, first) = ((index * self.bits / 32) as usize, index * self.bits % 32);
        words[word] = opsmith_semantics::with_field(words[word], first, self.bits, code as u32);
        if self.bits == 64 {
            words[word + 1] = (code >> 32) as u32;
        }
    }
}

/// Where the elements of a line of a factor lie: a row of the first, or a column of the second.
#[derive(Clone, Copy)]
struct Line {
    /// The lane of each run of elements.
    lanes: [u32; 4],
    /// How many elements each run has.
    run: u32,
}

/// A product, as its instruction states it.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    /// The rows and the columns of the result, which are equally many, and the elements in a line of a factor.
    side: u32,
    depth: u32,
    factors: [(Across<'a, u32>, Cell); 2],
    sums: Cell,
    /// If the first factor keeps two of every four elements: the indices that say which, and the set that counts.
    sparse: Option<(Across<'a, u32>, u32)>,
    clamp: bool,
    old: [u32; 8],
    is_upper: bool,
}

/// From gfx12 on, the groups of 16 lanes follow each other in this order. A wave of 32 has only the first two.
fn group_order(group: u32, groups: u32) -> u32 {
    if groups == 4 { [0, 2, 1, 3][group as usize % 4] } else { group }
}

impl<'a> Product<'a> {
    /// The product of a `size` such as `"16x16x4"`.
    pub fn new<A: Input, B: Input>(
        size: &str,
        [sums, factors]: [Elements; 2],
        first: Across<'a, A>,
        second: Across<'a, B>,
    ) -> Self {
        Self::of_words(size, sums, factors, first.words(), second.words())
    }

    fn of_words(size: &str, sums: Elements, factors: Elements, a: Across<'a, u32>, b: Across<'a, u32>) -> Self {
        let mut numbers = size.split('x').map(|number| number.parse().unwrap_or(1));
        let (side, depth) = (numbers.next().unwrap_or(1), numbers.next_back().unwrap_or(1));
        let cell = |elements, is_first| Cell::new(elements, is_first, a.target());
        let factors = [(a, cell(factors, true)), (b, cell(factors, false))];
        Self { side, depth, factors, sums: cell(sums, true), sparse: None, clamp: false, old: [0; 8], is_upper: false }
    }

    /// Makes the first factor sparse. Each lane holds some sets of indices, and `set` picks one.
    pub fn sparse(self, indices: Across<'a, u32>, set: u8) -> Self {
        Self { sparse: Some((indices, set.into())), ..self }
    }

    /// Gives a sign to each factor whose bit is set in `signed`, and makes the sums saturate if `clamp`.
    pub fn integers(mut self, signed: u8, clamp: bool) -> Self {
        for (source, (_, cell)) in (0_u8..).zip(&mut self.factors) {
            cell.element = if bit(signed, source) { Element::Signed } else { Element::Unsigned };
        }
        Self { clamp, ..self }
    }

    /// On gfx11, a sum of 16 bits takes the half of its register that `op_sel` names, beside the other half of `old`.
    pub fn beside(self, old: [u32; 8], op_sel: u8) -> Self {
        Self { old, is_upper: bit(op_sel, 2), ..self }
    }

    /// Applies a bit for each source. `low` negates the floats in lower halves and the sums. `high` negates those in
    /// upper halves, and takes the absolute value of the sums.
    pub fn signs(mut self, low: u8, high: u8) -> Self {
        for (source, (_, cell)) in (0_u8..).zip(&mut self.factors) {
            cell.negated = [bit(low, source), bit(high, source)];
        }
        if let Element::Float(format) = self.sums.element {
            self.sums.negated = [bit(low, 2); 2];
            self.sums.kept = if bit(high, 2) { !format.sign() } else { !0 };
        }
        self
    }

    /// How many elements a row of the first factor holds.
    fn kept(&self) -> u32 {
        if self.sparse.is_some() { self.depth / 2 } else { self.depth }
    }

    /// Adds the dot product of a row and a column to the element `index` of `sums`, which goes to `into`.
    fn accumulate(&self, row: Line, column: Line, sums: &[u32], into: &mut [u32], index: u32) {
        let read = |(words, cell): (Across<'a, u32>, Cell), line: Line, at: u32| {
            cell.read(|word| words.element::<u32>(line.lanes[(at / line.run) as usize], word), at % line.run)
        };
        let sum = (0..self.kept()).fold(self.sums.read(|word| sums[word], index), |sum, at| {
            let partner = self.sparse.map_or(at, |(indices, set)| {
                let first = 2 * (set * row.run + at % row.run) % 32;
                at / 2 * 4 + field(indices.at(row.lanes[(at / row.run) as usize]), first, 2)
            });
            let (a, b) = (read(self.factors[0], row, at), read(self.factors[1], column, partner));
            match self.factors[0].1.bits {
                64 => a.mul_add(b, sum),
                32 => (sticky_sum(a * b, sum) as f32).into(),
                _ => a * b + sum,
            }
        });
        self.sums.write(into, index, sum, self.clamp);
    }

    /// A lane's new sums on CDNA. The settings are `cbsz`, `abid` and `blgp`.
    pub fn in_unit<const N: usize>(self, settings: [u8; 3], sums: [u32; N], lane: u32) -> EveryLane<[u32; N]> {
        let mut result = [0; N];
        self.unit_sums(settings.map(u32::from), &sums, &mut result, lane);
        EveryLane(result)
    }

    fn unit_sums(mut self, [size, chosen, mut pattern]: [u32; 3], sums: &[u32], into: &mut [u32], lane: u32) {
        let (side, count) = (self.side, 32 * sums.len() as u32 / self.sums.bits);
        if self.sums.bits == 64 && self.factors[0].0.target().has::<features::gfx940_insts>() {
            let negated = std::mem::take(&mut pattern) as u8;
            self = self.signs(negated, negated & 0b11);
        }
        // A lane holds so many rows that follow each other, and the blocks of a small product lie side by side.
        let height: u32 = if self.sums.bits == 64 { 1 } else { 4 };
        let (blocks, beside) = (64 * count / (side * side), (64 * height).div_ceil(side * side));
        let (runs, each) = (64 / (side * blocks), (side * side / 64).max(height));
        let line = |block: u32, place: u32, length: u32| Line {
            lanes: [0, 1, 2, 3].map(|run| (run * blocks + block) * side + place),
            run: length / runs,
        };
        let sharing = (1 << size.min(4)).min(blocks);
        for index in 0..count {
            let (block, within) = (index / each * beside + lane / side % beside, index % each);
            let row = (within / height * (64 / side) + lane / side / beside) * height + within % height;
            let first = line(block / sharing * sharing + chosen % sharing, row, self.kept());
            let second = line(block, lane % side, self.depth);
            let lanes = second.lanes.map(|from| match pattern {
                0 => from,
                1 | 2 => from % 32 + 32 * (pattern - 1),
                3 => from + 16,
                _ => from % 16 + 16 * (pattern - 4),
            });
            self.accumulate(first, Line { lanes, ..second }, sums, into, index);
        }
    }

    /// A lane's new sums from gfx11 on.
    pub fn over_wave(self, sums: [u32; 8], lane: u32) -> EveryLane<[u32; 8]> {
        let (any, mut result) = (self.factors[0].0, self.old);
        let groups = any.lanes() / 16;
        let is_repeated = !any.target().has::<features::gfx12_insts>();
        let line = |place: u32, length: u32, cell: Cell| {
            let run = if is_repeated { length } else { (length / groups).max(32 / cell.bits) };
            let group = |number| if is_repeated { lane / 16 } else { group_order(number, length / run) };
            Line { lanes: [0, 1, 2, 3].map(|number| 16 * group(number) + place), run }
        };
        let column = line(lane % 16, self.depth, self.factors[1].1);
        for number in 0..16 / groups {
            let (row, index) = match self.sums.bits {
                16 if is_repeated => (number * groups + lane / 16, 2 * number + u32::from(self.is_upper)),
                _ if is_repeated => (number * groups + lane / 16, number),
                _ => (group_order(lane / 16, groups) * 16 / groups + number, number),
            };
            self.accumulate(line(row, self.kept(), self.factors[0].1), column, &sums, &mut result, index);
        }
        EveryLane(result)
    }
}

/// Semantics see the words. The size of an element says how a constant repeats.
impl<T: Input, const N: usize> Input for Words<T, N> {
    const PORT: Port = {
        let bits = T::PORT.shape.bits;
        Port::operand(Shape { element: Element::Unsigned, bits, count: 32 * N / bits })
    };
    type Seen<'a> = [u32; N];

    fn get<'a>(rows: &'a [Row], lane: usize, at: usize, context: Context<'a>) -> [u32; N] {
        <[u32; N]>::get(rows, lane, at, context)
    }
}

// Each has room for the most registers that it takes on any processor.
opsmith_semantics::input! {
    [T: Input] Sums<T> => T;
    [T: Input] Factor<T> => Across<'static, [T; 2]>;
    [T: Input, const N: usize] Tile<Words<T, N>> => Words<T, 8>;
    [T: Input, const N: usize] TileOrInline<Words<T, N>> => Words<T, 8>;
}
