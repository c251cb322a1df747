//! The hash table behind what a decoder or a parser remembers. It allocates once, and a hit takes two loads.

use crate::name::scatter;

const EMPTY: u16 = u16::MAX;

/// Items by the hashes of their keys. `SLOTS` is a power of two, and a quarter of them can be filled.
pub(crate) struct Table<T, const SLOTS: usize> {
    slots: Box<[u16; SLOTS]>,
    items: Vec<T>,
}

impl<T, const SLOTS: usize> Table<T, SLOTS> {
    pub fn new() -> Self {
        Self { slots: Box::new([EMPTY; _]), items: Vec::with_capacity(SLOTS / 4) }
    }

    /// How many more items fit.
    pub fn room(&self) -> usize {
        SLOTS / 4 - self.items.len()
    }

    pub fn clear(&mut self) {
        self.slots.fill(EMPTY);
        self.items.clear();
    }

    #[inline(always)]
    fn first_slot(hash: u64) -> usize {
        (scatter(hash) >> (64 - SLOTS.ilog2())) as usize
    }

    /// The place of the item that is `wanted`, among those with this hash.
    #[inline(always)]
    pub fn find(&self, hash: u64, wanted: impl Fn(&T) -> bool) -> Option<usize> {
        let mut slot = Self::first_slot(hash);
        loop {
            let place = usize::from(self.slots[slot % SLOTS]);
            if wanted(self.items.get(place)?) {
                return Some(place);
            }
            std::hint::cold_path();
            slot += 1;
        }
    }

    /// Adds an item, for which there must be [`room`](Self::room).
    pub fn insert(&mut self, hash: u64, item: T) {
        let mut slot = Self::first_slot(hash);
        while self.slots[slot % SLOTS] != EMPTY {
            slot += 1;
        }
        self.slots[slot % SLOTS] = self.items.len() as u16;
        self.items.push(item);
    }
}

impl<T, const SLOTS: usize> std::ops::Index<usize> for Table<T, SLOTS> {
    type Output = T;

    #[inline]
    fn index(&self, place: usize) -> &T {
        &self.items[place]
    }
}

impl<T, const SLOTS: usize> std::ops::IndexMut<usize> for Table<T, SLOTS> {
    #[inline]
    fn index_mut(&mut self, place: usize) -> &mut T {
        &mut self.items[place]
    }
}
