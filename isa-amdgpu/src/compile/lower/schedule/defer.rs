//! Keeps the order of a block's arithmetic, and leaves each load, with its address, until its result is needed.

use std::ops::Range;

use super::graph::{Graph, Id, Kind};

impl Graph {
    pub(super) fn defer(&self, inner: Range<Id>) -> Vec<Id> {
        let own = |id: Id| (id - inner.start) as usize;
        let mut serves_loads = vec![false; inner.len()];
        for id in inner.clone().rev() {
            let is_address = || self.readers(id).map(|reader| serves_loads[own(reader)]).min() == Some(true);
            serves_loads[own(id)] = self[id].kind.is_load() || self[id].kind.is_pure() && is_address();
        }
        let (mut order, mut is_placed, mut stack) =
            (Vec::with_capacity(inner.len()), vec![false; inner.len()], Vec::new());
        let mut place = |wanted: Id| {
            stack.extend((!is_placed[own(wanted)]).then_some(wanted));
            while let Some(&id) = stack.last() {
                match self.reads(id).iter().find(|&&read| read >= inner.start && !is_placed[own(read)]) {
                    Some(&read) => stack.push(read),
                    None => {
                        is_placed[own(id)] = true;
                        order.extend(stack.pop());
                    }
                }
            }
        };
        let mut loads = Vec::new();
        for id in inner.clone() {
            match self[id].kind {
                Kind::Write => loads.drain(..).chain([id]).for_each(&mut place),
                kind if kind.is_load() => loads.push(id),
                kind if kind == Kind::Free || serves_loads[own(id)] => {}
                _ => place(id),
            }
        }
        inner.clone().for_each(place);
        order
    }
}
