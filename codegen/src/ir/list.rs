//! A short list that is part of its instruction. Only a long one needs the function's pool.

use cranelift_entity::EntityRef;

#[derive(Clone, Copy, Debug)]
pub(super) struct List<T, const INLINE: usize> {
    len: u32,
    /// The items, or else in the first the start of their room in the pool. That room is a power of two.
    items: [T; INLINE],
}

impl<T: EntityRef, const INLINE: usize> List<T, INLINE> {
    #[inline]
    pub fn new(items: &[T], pool: &mut Vec<T>) -> Self {
        let mut list = Self { len: items.len() as u32, ..Self::empty() };
        if items.len() <= INLINE {
            list.items = std::array::from_fn(|at| items.get(at).copied().unwrap_or(T::new(0)));
        } else {
            list.items[0] = T::new(pool.len());
            pool.extend_from_slice(items);
            pool.resize(list.items[0].index() + items.len().next_power_of_two(), T::new(0));
        }
        list
    }

    #[inline]
    pub fn empty() -> Self {
        Self { len: 0, items: [T::new(0); INLINE] }
    }

    #[inline]
    pub fn get<'a>(&'a self, pool: &'a [T]) -> &'a [T] {
        let len = self.len as usize;
        if len <= INLINE { &self.items[..len] } else { &pool[self.items[0].index()..][..len] }
    }

    #[inline]
    pub fn get_mut<'a>(&'a mut self, pool: &'a mut [T]) -> &'a mut [T] {
        let len = self.len as usize;
        if len <= INLINE { &mut self.items[..len] } else { &mut pool[self.items[0].index()..][..len] }
    }

    /// Takes other items, in its old room if that is enough.
    pub fn assign(&mut self, items: impl ExactSizeIterator<Item = T>, pool: &mut Vec<T>) {
        if items.len() > INLINE && items.len() > self.len as usize {
            self.items[0] = T::new(pool.len());
            pool.resize(pool.len() + items.len().next_power_of_two(), T::new(0));
        }
        self.len = items.len() as u32;
        self.get_mut(pool).iter_mut().zip(items).for_each(|(place, item)| *place = item);
    }

    #[inline]
    pub fn push(&mut self, item: T, pool: &mut Vec<T>) {
        let len = self.len as usize;
        if len == INLINE || len > INLINE && len.is_power_of_two() {
            let start = pool.len();
            match len == INLINE {
                true => pool.extend_from_slice(&self.items),
                false => pool.extend_from_within(self.items[0].index()..self.items[0].index() + len),
            }
            pool.resize(start + (len + 1).next_power_of_two(), item);
            self.items[0] = T::new(start);
        }
        self.len += 1;
        self.get_mut(pool)[len] = item;
    }
}
