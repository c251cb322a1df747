//! The matrices of `wmma`. PTX does not say which lane has which element, so this layout is the emulator's own: the
//! lanes take equal stretches of the elements. A factor is in the order that it had in memory, and a sum is by rows.

use opsmith_semantics::{InRange, Place, Space, Split, outputs};

use super::{Fragment, Product, collect, element, element_size};
use crate::types::DataType;
use crate::{Major, Shape};

outputs! {
    /// The address of one word of an access, in the instruction's space.
    WordAt = Place::Address(Space::Generic, Split::Words);
}

/// One of the matrices of a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The left factor.
    A,
    /// The right factor.
    B,
    /// A sum.
    C,
}

/// A matrix, in some order.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    rows: u32,
    columns: u32,
    size: u32,
    major: Major,
}

impl Tile {
    /// That of a product with this shape.
    #[inline(never)]
    pub fn new(side: Side, shape: Shape, ty: DataType, major: Major) -> Self {
        let [m, n, k] = shape.sizes();
        let (rows, columns) = (if side == Side::B { k } else { m }, if side == Side::A { k } else { n });
        Self { rows, columns, size: element_size(ty), major }
    }

    fn each_lane(self) -> u32 {
        (self.rows * self.columns / 32).max(1)
    }

    /// How many elements are neighbours in memory.
    fn line(self) -> u32 {
        if self.major == Major::Row { self.columns } else { self.rows }
    }

    /// The lane that has an element, and its index there.
    fn place(self, row: u32, column: u32) -> (u32, u32) {
        let index = if self.major == Major::Row { row * self.line() + column } else { column * self.line() + row };
        (index / self.each_lane(), index % self.each_lane())
    }

    /// A lane's words, from the code of the element in each row and column.
    fn collect(self, lane: u32, code: impl Fn(u32, u32) -> u64) -> [u32; 8] {
        collect(self.size, self.each_lane(), |index| {
            let index = lane * self.each_lane() + index;
            let (line, within) = (index / self.line(), index % self.line());
            if self.major == Major::Row { code(line, within) } else { code(within, line) }
        })
    }

    /// Where one of a lane's words lies. `stride` counts the elements from one line to the next.
    pub fn word(self, start: u64, stride: Option<u32>, lane: u32, word: u32) -> (WordAt<u64>, InRange<bool>) {
        let (each_lane, line) = (self.each_lane() * self.size, self.line() * self.size);
        let (bit, stride) = (
            lane * each_lane + 32 * word,
            stride.map_or(line.into(), |stride| u64::from(stride) * u64::from(self.size)),
        );
        let offset = u64::from(bit / line) * stride + u64::from(bit % line);
        (WordAt(start.wrapping_add(offset / 8)), InRange(32 * word < each_lane))
    }

    /// A lane's words, repeated to fill the registers of a factor.
    #[inline(never)]
    pub fn repeated(self, words: Fragment<'_>, lane: u32) -> [u32; 8] {
        collect(self.size, 256, |index| element(words, self.size, (lane, index % self.each_lane())))
    }

    /// A lane's words of the same matrix in another order.
    #[inline(never)]
    pub fn reordered(self, major: Major, words: Fragment<'_>, lane: u32) -> [u32; 8] {
        Self { major, ..self }.collect(lane, |row, column| element(words, self.size, self.place(row, column)))
    }
}

impl Product {
    /// A lane's words of `a * b + c`, in the layout of `wmma`.
    #[inline(never)]
    pub fn of_tiles(self, a: Fragment<'_>, b: Fragment<'_>, c: Fragment<'_>, lane: u32) -> [u32; 8] {
        let tile = |side, index: usize, major| Tile::new(side, self.shape, self.types[index], major);
        let (left, right) = (tile(Side::A, 1, self.majors[0]), tile(Side::B, 2, self.majors[1]));
        let added = tile(Side::C, 3, Major::Row);
        let code = |tile: Tile, words, row, column| element(words, tile.size, tile.place(row, column));
        tile(Side::C, 0, Major::Row).collect(lane, |row, column| {
            let pairs = (0..left.columns).map(|step| (code(left, a, row, step), code(right, b, step, column)));
            self.dot(pairs, code(added, c, row, column))
        })
    }
}
