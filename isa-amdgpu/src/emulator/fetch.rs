//! Filling the rows of an instruction's inputs.

use opsmith_codegen::emulator::machine::{broadcast, flush, lanes_of, map_words, spread_mask};

use super::wave::Wave;
use crate::operands::Dpp;
use crate::semantics::{FloatFormat, MAX_LANES, Rounding, Row, bit, field};

/// What must happen before semantics can run, in this order.
#[derive(Default)]
pub(super) struct Fetch {
    /// The words that lane 0 needs, and those that all lanes do.
    pub uniform: Vec<Word>,
    pub spread: Vec<Word>,
    /// Each step with its first row.
    pub steps: Vec<(usize, Step)>,
}

/// A row takes a scalar or a constant. The other of the two is zero.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub row: u8,
    pub scalar: u8,
    pub constant: u32,
}

pub(super) enum Step {
    /// Copies another row.
    Copy(usize),
    /// Gives each lane its bit of the mask in these scalars.
    Bit(usize),
    /// Says whether that mask is zero.
    NoBit(usize),
    /// Changes so many rows.
    Change(usize, Change),
}

/// What a modifier, or MODE, does to a source.
pub(super) enum Change {
    Dpp(Box<LaneMap>),
    /// Takes bits by their first and their count, and may extend their sign.
    Bits(u32, u32, bool),
    /// For each element of a pair, whether it takes the upper one; and their size.
    Select([bool; 2], usize),
    /// For the first two words: the bits to clear, and then those to flip.
    Signs([u32; 2], [u32; 2]),
    /// Makes an f32 of this format, and may flush it first.
    Widen(FloatFormat, bool),
    Flush(FloatFormat),
}

pub(super) struct LaneMap {
    pub control: Dpp,
    pub sources: [Option<u8>; MAX_LANES],
    pub enabled: u64,
}

impl Fetch {
    /// Fills the rows of `all` lanes, and returns those that may write a result.
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, all: u64) -> u64 {
        let value = |wave: &Wave, word: &Word| wave.scalars[usize::from(word.scalar)] | word.constant;
        for word in &self.uniform {
            wave.rows[usize::from(word.row)][0] = value(wave, word);
        }
        for word in &self.spread {
            let value = value(wave, word);
            broadcast(&mut wave.rows[usize::from(word.row)], all, value);
        }
        let mut writing = all;
        for &(row, ref step) in &self.steps {
            match *step {
                Step::Copy(from) => wave.rows[row] = wave.rows[from],
                Step::Bit(first) => {
                    let mask = wave.mask(first);
                    spread_mask(&mut wave.rows[row], all, mask);
                }
                Step::NoBit(first) => {
                    let is_zero = wave.mask(first) == 0;
                    broadcast(&mut wave.rows[row], all, is_zero.into());
                }
                Step::Change(size, ref change) => {
                    writing &= change.apply(&mut wave.rows[row..row + size], wave.active, all)
                }
            }
        }
        writing
    }
}

impl Change {
    #[inline(always)]
    fn apply(&self, rows: &mut [Row], active: u64, all: u64) -> u64 {
        match *self {
            Self::Dpp(ref map) => return map.apply(rows, active, all),
            Self::Bits(first, count, false) => map_words(&mut rows[0], all, |word| field(word, first, count)),
            Self::Bits(first, count, true) => {
                map_words(&mut rows[0], all, |word| field(word as i32, first, count) as u32)
            }
            Self::Select(upper, 32) => {
                let chosen = upper.map(|upper| rows[usize::from(upper)]);
                rows.copy_from_slice(&chosen);
            }
            Self::Select(upper, _) => {
                let [low, high] = upper.map(|upper| 16 * u32::from(upper));
                map_words(&mut rows[0], all, |word| word >> low & 0xffff | word >> high << 16);
            }
            Self::Signs(clear, flip) => {
                for (row, (clear, flip)) in rows.iter_mut().zip(clear.into_iter().zip(flip)) {
                    map_words(row, all, |word| word & !clear ^ flip);
                }
            }
            Self::Widen(format, flushes) => map_words(&mut rows[0], all, |word| widen(word, format, flushes)),
            Self::Flush(format) => flush(rows, all, format),
        }
        all
    }
}

fn widen(word: u32, format: FloatFormat, flushes: bool) -> u32 {
    let code = u64::from(word & 0xffff);
    FloatFormat::F32.encode(format.decode(if flushes { format.flush(code) } else { code }), Rounding::Nearest) as u32
}

impl LaneMap {
    /// Moves the words between the lanes, and returns those that may write their result.
    fn apply(&self, rows: &mut [Row], active: u64, all: u64) -> u64 {
        let readable = if self.control.fetches_inactive() { all } else { active };
        let sources = self.sources.map(|from| from.filter(|&from| bit(readable, from)));
        for row in rows {
            *row = sources.map(|from| from.map_or(0, |from| row[usize::from(from)]));
        }
        let served = lanes_of(all).filter(|&lane| self.control.reads_zero() || sources[lane].is_some());
        served.fold(0, |mask, lane| mask | 1 << lane) & self.enabled
    }
}
