//! A stable sort for lists that are short, or mostly in order already.
//!
//! Each use of the standard one adds about 9 KB to the program. All uses of this one share a sort of indices.

use std::cmp::Ordering;

/// Sorts slices stably, in little code.
pub trait CompactSort<T> {
    /// As [`slice::sort_by`].
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// As [`slice::sort_by_key`].
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> CompactSort<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if !self.is_sorted_by(|a, b| compare(a, b).is_le()) {
            let swaps = swaps(self.len(), &|a, b| compare(&self[a], &self[b]));
            swaps.into_iter().enumerate().for_each(|(place, other)| self.swap(place, other));
        }
    }
}

/// For each place in turn, the place to swap it with.
#[inline(never)]
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut wanted = Vec::from_iter(0..len);
    wanted.sort_by(|&a, &b| compare(a, b));
    // Which item is at each place by now, and where each item is.
    let (mut items, mut places) = (Vec::from_iter(0..len), Vec::from_iter(0..len));
    for (place, wanted) in wanted.iter_mut().enumerate() {
        let (from, displaced) = (places[*wanted], items[place]);
        (items[from], places[displaced], *wanted) = (displaced, from, from);
    }
    wanted
}
