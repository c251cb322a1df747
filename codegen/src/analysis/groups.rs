//! A list for each entity, all in one array.

use std::marker::PhantomData;

use crate::ir::EntityRef;

/// A list of `V` for each `K`.
pub(crate) struct Groups<K, V> {
    starts: Vec<u32>,
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K: EntityRef, V: Copy> Groups<K, V> {
    /// Groups `pairs` by their keys, which are below `key_count`. Each group keeps its order.
    pub(crate) fn new(key_count: usize, pairs: impl Iterator<Item = (K, V)> + Clone) -> Self {
        let mut starts = vec![0; key_count + 2];
        pairs.clone().for_each(|(key, _)| starts[key.index() + 2] += 1);
        let count = starts.iter_mut().fold(0, |sum, start| {
            *start += sum;
            *start
        });
        let mut items = pairs.clone().next().map_or(Vec::new(), |(_, filler)| vec![filler; count as usize]);
        pairs.for_each(|(key, item)| {
            items[starts[key.index() + 1] as usize] = item;
            starts[key.index() + 1] += 1;
        });
        Self { starts, items, key: PhantomData }
    }

    #[inline]
    pub(crate) fn get(&self, key: K) -> &[V] {
        &self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}
