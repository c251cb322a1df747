//! A list for each entity, all in one array.

use std::marker::PhantomData;

use crate::ir::EntityRef;

pub(super) struct Groups<K, V> {
    starts: Vec<u32>,
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K: EntityRef, V: Copy> Groups<K, V> {
    /// Groups `pairs` by their keys, which are below `key_count`. Each group keeps its order.
    pub(super) fn new(key_count: usize, pairs: &[(K, V)]) -> Self {
        let mut starts = vec![0; key_count + 1];
        for (key, _) in pairs {
            starts[key.index()] += 1;
        }
        for key in 0..key_count {
            starts[key + 1] += starts[key];
        }
        let mut items: Vec<V> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Self { starts, items, key: PhantomData }
    }

    pub(super) fn get(&self, key: K) -> &[V] {
        &self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}
