//! What a kernel uses together with the functions that it calls: shared memory, and groups of blocks.

use std::mem::take;

use opsmith_core::{Name, ParseError, View};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Parser;
use crate::gates;
use crate::tree::{FunctionId, Variable, VariableId};

/// What one function uses itself.
#[derive(Default)]
struct Own {
    /// Indices into `Usage::sizes`.
    shared: FxHashSet<u32>,
    callees: FxHashSet<FunctionId>,
    /// A bit for each value of `.cta_group`.
    groups: u8,
}

#[derive(Default)]
pub struct Usage {
    /// The bytes of each `.shared` variable that has been declared.
    sizes: Vec<u64>,
    /// Its place there. Without a tree, a later variable may take over the number of an earlier one.
    places: FxHashMap<VariableId, u32>,
    pub in_kernel: bool,
    /// Where the function that is being read first names the memory that its block has for itself.
    pub block_memory: Option<usize>,
    current: Own,
    /// Those that use anything.
    functions: FxHashMap<FunctionId, Own>,
    /// Each with the offset of its name.
    kernels: Vec<(FunctionId, usize)>,
}

impl Usage {
    pub fn declare_shared(&mut self, id: VariableId, variable: &Variable) {
        self.places.insert(id, self.sizes.len() as u32);
        self.sizes.push(variable.size());
        // In a kernel it counts even if nothing names it.
        if self.in_kernel {
            self.name_shared(id);
        }
    }

    #[inline(never)]
    pub fn name_shared(&mut self, id: VariableId) {
        self.current.shared.extend(self.places.get(&id));
    }

    pub fn call(&mut self, callee: FunctionId) {
        self.current.callees.insert(callee);
    }

    /// Says whether this is the first instruction whose group is not that of those above it.
    pub fn mixes_groups(&mut self, view: View<'_>) -> bool {
        let group = view.named(&const { Name::new("cta_group") });
        let before = self.current.groups;
        self.current.groups |= group.filter(|group| !group.is_absent()).map_or(0, |group| 1 << group.number());
        before != 0 && before != self.current.groups
    }

    /// Ends a body. The function's name is at `start`.
    pub fn finish(&mut self, id: FunctionId, start: usize) {
        let (own, is_kernel) = (take(&mut self.current), take(&mut self.in_kernel));
        if !own.shared.is_empty() || !own.callees.is_empty() || own.groups != 0 {
            self.functions.insert(id, own);
            self.kernels.extend(is_kernel.then_some((id, start)));
        }
    }

    /// A function and all that it reaches by direct calls.
    fn reached(&self, id: FunctionId) -> impl Iterator<Item = &Own> {
        let (mut seen, mut waiting) = (FxHashSet::from_iter([id]), Vec::from_iter(self.functions.get(&id)));
        std::iter::from_fn(move || {
            let own = waiting.pop()?;
            waiting.extend(own.callees.iter().filter(|&&id| seen.insert(id)).filter_map(|id| self.functions.get(id)));
            Some(own)
        })
    }

    fn bytes<'a>(&self, functions: impl Iterator<Item = &'a Own>) -> u64 {
        let places: FxHashSet<_> = functions.flat_map(|own| &own.shared).collect();
        places.into_iter().fold(0, |bytes, &place| bytes.saturating_add(self.sizes[place as usize]))
    }

    /// The static shared memory of a function and of those that it calls.
    pub fn shared_bytes(&self, id: FunctionId) -> u64 {
        self.bytes(self.reached(id))
    }
}

impl Parser<'_> {
    pub(super) fn check_usage(&mut self) {
        let (usage, mut large) = (&self.names.usage, Vec::new());
        let is_called: FxHashSet<_> = usage.functions.values().flat_map(|own| &own.callees).collect();
        let called = || is_called.iter().filter_map(|id| usage.functions.get(id));
        let (called_bytes, called_groups) = (usage.bytes(called()), called().fold(0, |all, own| all | own.groups));
        for &(id, start) in &usage.kernels {
            // Most kernels would pass even if they called every function, which spares the walk.
            let own = &usage.functions[&id];
            if usage.bytes([own].into_iter()).saturating_add(called_bytes) > gates::USUAL_SHARED_BYTES {
                large.push((usage.shared_bytes(id), start));
            }
            let is_mixed = |groups: u8| groups.count_ones() > 1;
            if is_mixed(own.groups | called_groups)
                && !usage.reached(id).any(|own| is_mixed(own.groups))
                && is_mixed(usage.reached(id).fold(0, |all, own| all | own.groups))
            {
                let message = "the kernel and the functions that it calls must keep to one `.cta_group`";
                self.faults.push(ParseError::new(start, message));
            }
        }
        for (bytes, start) in large {
            self.require_room(gates::of_shared_bytes(bytes), start);
        }
    }
}
