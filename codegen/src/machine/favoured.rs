//! Lends one special register to short-lived values, for a target whose short encodings imply it.

use opsmith_core::{Operand, Register, View};

use super::{Code, Item, Life, as_virtual};

/// Puts virtual registers into `favoured`, as many as can take turns in it.
///
/// `wants` gives the def of an instruction that would gain from that. `occupies` says whether an instruction touches
/// `favoured` by itself; no value in it lives across such an instruction, a label or a branch. While `favoured` holds
/// something for a later instruction of that kind, no instruction may want it.
pub fn favour_register(
    code: &mut Code,
    favoured: Register,
    wants: impl Fn(View<'_>) -> Option<Operand>,
    occupies: impl Fn(View<'_>) -> bool,
) {
    // Item `n` reads at `2n` and writes at `2n + 1`.
    let mut spans = vec![(u32::MAX, 0); code.shapes.len()];
    for (index, item) in (0..).zip(code.items()) {
        item.each_virtual(|register, role| {
            let (span, now) = (&mut spans[register.id as usize], 2 * index + u32::from(role.is_def()));
            *span = (span.0.min(now), span.1.max(now));
        });
    }
    let mut is_chosen = vec![false; spans.len()];
    let mut taken_from = u32::MAX;
    for (index, item) in code.items().enumerate().rev() {
        match item {
            Item::Copy { .. } => {}
            Item::Inst(view) if item.target().is_none() && !occupies(view) => {
                let Some(def) = wants(view).and_then(as_virtual) else { continue };
                let (first, last) = spans[def.id as usize];
                let is_plain = code.shapes[def.id as usize].life == Life::Plain;
                if is_plain && first == 2 * index as u32 + 1 && last < taken_from {
                    is_chosen[def.id as usize] = true;
                    taken_from = first;
                }
            }
            _ => taken_from = 2 * index as u32,
        }
    }
    code.assign(|id| is_chosen[id as usize].then_some((favoured.bank, favoured.index)));
}
