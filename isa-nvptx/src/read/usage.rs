//! What a kernel uses together with the functions that it calls: shared memory, and groups of blocks.

use std::mem::take;

use opsmith_core::View;
use opsmith_nvptx_defs::purposes;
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
        self.sizes.push(variable.end_after(0));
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
        let group = view.desc.serving(purposes::KERNEL_GROUP).map(|field| view.operands[field]);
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

    /// What each function uses together with those that it reaches by direct calls.
    ///
    /// Each variable goes up from the functions that name it. Few functions have any, so that this visits little.
    pub fn totals(&self) -> impl Fn(FunctionId) -> Total + use<> {
        let count = self.functions.keys().map(|id| id.0 as usize + 1).max().unwrap_or(0);
        let (mut callers, mut users) = (vec![Vec::new(); count], FxHashMap::<_, Vec<_>>::default());
        for (id, own) in self.functions.iter().map(|(id, own)| (id.0 as usize, own)) {
            let callees = own.callees.iter().map(|callee| callee.0 as usize).filter(|&callee| callee < count);
            callees.for_each(|callee| callers[callee].push(id));
            let shared = own.shared.iter().map(|&place| Used::Shared(place));
            for used in shared.chain((own.groups != 0).then_some(Used::Groups(own.groups))) {
                users.entry(used).or_default().push(id);
            }
        }
        let (mut totals, mut latest) = (vec![Total::default(); count], vec![None; count]);
        for (used, mut waiting) in users {
            while let Some(id) = waiting.pop() {
                if latest[id].replace(used) == Some(used) {
                    continue;
                }
                let total = &mut totals[id];
                match used {
                    Used::Shared(place) => total.shared = total.shared.saturating_add(self.sizes[place as usize]),
                    Used::Groups(groups) => total.groups |= 1 << groups,
                }
                waiting.extend(callers[id].iter().copied());
            }
        }
        move |id| totals.get(id.0 as usize).copied().unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Used {
    Shared(u32),
    Groups(u8),
}

/// What a function uses together with those that it calls.
#[derive(Clone, Copy, Default)]
pub struct Total {
    /// The bytes of static shared memory.
    pub shared: u64,
    /// A bit for each value that [`Own::groups`] has among them.
    groups: u8,
}

impl Parser<'_> {
    pub(super) fn check_usage(&mut self) {
        // A function that has both groups itself has had its fault already.
        const EACH_GROUP_ALONE: u8 = 1 << 0b01 | 1 << 0b10;
        let total_of = self.names.usage.totals();
        for (id, start) in take(&mut self.names.usage.kernels) {
            let total = total_of(id);
            if total.groups == EACH_GROUP_ALONE {
                self.fault(start, "the kernel and the functions that it calls must keep to one `.cta_group`");
            }
            self.require_room(gates::of_shared_bytes(total.shared), start);
        }
    }
}
