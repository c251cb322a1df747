//! Work on the lanes of a row, in loops that vectorise.

use std::ops::{Deref, DerefMut};

use opsmith_semantics::{FloatFormat, MAX_LANES, Row};

use super::memory::JUNK;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct AlignedRow(Row);

/// Rows that start at the lines of the host's cache, so that no vector lies across two.
#[derive(Clone)]
pub struct Rows(Vec<AlignedRow>);

impl Rows {
    /// So many rows of zeros.
    pub fn new(count: usize) -> Self {
        Self(vec![AlignedRow([0; MAX_LANES]); count])
    }
}

impl Deref for Rows {
    type Target = [Row];

    #[inline(always)]
    fn deref(&self) -> &[Row] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Rows {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Row] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// The numbers of the lanes in a mask, from the lowest.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % MAX_LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The mask of the first `count` lanes.
#[inline]
pub fn first_lanes(count: u32) -> u64 {
    opsmith_semantics::ones(count)
}

const LANE_BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Calls `each` on the words of every 32 lanes that `lanes` has any of, with the number of the first.
#[inline(always)]
fn halves(row: &mut Row, lanes: u64, mut each: impl FnMut(&mut [u32; 32], usize)) {
    let [lower, upper] = row.as_chunks_mut().0 else { unreachable!() };
    each(lower, 0);
    if lanes >> 32 != 0 {
        each(upper, 32);
    }
}

/// Those of `lanes` whose word passes a test.
#[inline(always)]
pub fn lanes_where(row: &Row, lanes: u64, test: impl Fn(u32) -> bool) -> u64 {
    lanes_that(
        lanes,
        #[inline(always)]
        |lane| test(row[lane]),
    )
}

/// Those of `lanes` whose number passes a test.
#[inline(always)]
pub(super) fn lanes_that(lanes: u64, test: impl Fn(usize) -> bool) -> u64 {
    #[inline(always)]
    fn half(test: &impl Fn(usize) -> bool, first: usize) -> u32 {
        let mut mask = 0;
        // Knowing the bits, the compiler would unroll this into a chain of 32 conditional moves.
        for (lane, bit) in std::hint::black_box(&LANE_BITS).iter().enumerate() {
            mask |= bit & u32::from(test(first + lane)).wrapping_neg();
        }
        mask
    }
    match lanes {
        1 => test(0).into(),
        ..=0xffff_ffff => u64::from(half(&test, 0)) & lanes,
        _ => opsmith_semantics::join(half(&test, 32), half(&test, 0)) & lanes,
    }
}

/// Gives each of `lanes` its bit of `mask` as a word. Other lanes may change too.
#[inline(always)]
pub fn spread_mask(row: &mut Row, lanes: u64, mask: u64) {
    halves(
        row,
        lanes,
        #[inline(always)]
        |words, first| {
            for (word, bit) in words.iter_mut().zip(&LANE_BITS) {
                *word = u32::from((mask >> first) as u32 & bit != 0);
            }
        },
    );
}

/// Gives each of `lanes` the same word. Other lanes may change too.
#[inline(always)]
pub fn broadcast(row: &mut Row, lanes: u64, word: u32) {
    halves(
        row,
        lanes,
        #[inline(always)]
        |words, _| words.fill(word),
    );
}

/// Replaces the word of each of `lanes` by a function of it. Other lanes may change too.
#[inline(always)]
pub fn map_words(row: &mut Row, lanes: u64, function: impl Fn(u32) -> u32) {
    halves(
        row,
        lanes,
        #[inline(always)]
        |words, _| words.iter_mut().for_each(|word| *word = function(*word)),
    );
}

/// Copies the `bits` of the words of exactly these lanes.
#[inline(always)]
pub fn merge(into: &mut Row, from: &Row, lanes: u64, bits: u32) {
    halves(
        into,
        lanes,
        #[inline(always)]
        |words, first| match ((lanes >> first) as u32, &from[first..first + 32]) {
            (u32::MAX, from) if bits == u32::MAX => words.copy_from_slice(from),
            (mask, from) => {
                for ((word, new), bit) in words.iter_mut().zip(from).zip(&LANE_BITS) {
                    *word ^= (*word ^ new) & if mask & bit == 0 { 0 } else { bits };
                }
            }
        },
    );
}

/// Replaces the code of each element of `size` bits in `rows` by a function of it. Other lanes may change too.
#[inline(always)]
pub fn map_elements(rows: &mut [Row], lanes: u64, size: usize, function: impl Fn(u64) -> u64) {
    if size == 64 {
        for [low, high] in rows.as_chunks_mut().0 {
            for lane in lanes_of(lanes) {
                let code = function(opsmith_semantics::join(high[lane], low[lane]));
                (low[lane], high[lane]) = (code as u32, (code >> 32) as u32);
            }
        }
        return;
    }
    let of = |code: u32| function(code.into()) as u32;
    for row in rows {
        match size {
            16 => map_words(row, lanes, |word| of(word & 0xffff) | of(word >> 16) << 16),
            _ => map_words(row, lanes, of),
        }
    }
}

/// Replaces the denormals in `rows` by zeros. Other lanes may change too.
#[inline(always)]
pub fn flush(rows: &mut [Row], lanes: u64, format: FloatFormat) {
    match format {
        // With the masks known, the common case stays in 32 bits.
        FloatFormat::F32 => map_elements(rows, lanes, 32, |code| FloatFormat::F32.flush(code)),
        _ => map_elements(rows, lanes, format.bits(), |code| format.flush(code)),
    }
}

/// Fills the registers of a wave with what a kernel must not rely on: large numbers, which differ between lanes.
pub fn fill_with_junk(rows: &mut [Row], lanes: u64) {
    let junk: Row = std::array::from_fn(|lane| JUNK ^ (lane as u32 * 0x0001_0100));
    rows.iter_mut().for_each(|row| merge(row, &junk, lanes, u32::MAX));
}
