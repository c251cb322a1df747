//! Rows that always hold the same constant, so that an instruction need not fill them each time.

use opsmith_codegen::emulator::machine::broadcast;

use super::sources::{Fill, Source};
use super::warp::{ALL, FIRST_CONSTANT, FRAME_ADDRESS, Warp};

/// The word of each such row. Once they are used up, instructions fill their own.
#[derive(Default)]
pub(super) struct Constants(Vec<u32>);

impl Constants {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The rows that hold what `steps` would put into `count` rows from `row` on, if that is a constant.
    pub fn find(&mut self, steps: &[Source], row: u32, count: usize) -> Option<u32> {
        let mut words = vec![0; count];
        for step in steps {
            let (Fill::Uniform(word) | Fill::Constant(word)) = step.fill else { return None };
            *words.get_mut(step.row.wrapping_sub(row) as usize)? = word;
        }
        let start = self.0.windows(count).position(|known| known == words).unwrap_or(self.0.len());
        if start + count > (FRAME_ADDRESS - FIRST_CONSTANT) as usize {
            return None;
        } else if start == self.0.len() {
            self.0.extend(words);
        }
        Some(FIRST_CONSTANT + start as u32)
    }

    /// Fills the rows that a warp does not have yet.
    #[cold]
    pub fn give(&self, warp: &mut Warp) {
        let rows = warp.rows[FIRST_CONSTANT as usize..].iter_mut().zip(&self.0);
        rows.skip(warp.constants).for_each(|(row, &word)| broadcast(row, ALL, word));
        warp.constants = self.0.len();
    }
}
