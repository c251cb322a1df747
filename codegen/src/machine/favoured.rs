//! Lends one special register to short-lived values, for a target whose short encodings imply it.

use opsmith_core::{Operand, Register, Role, Value, View};

use super::liveness::{Span, mentions};
use super::{Code, Item};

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
    let spans = mentions(code);
    let mut is_chosen = vec![false; spans.len()];
    let mut taken_from = u32::MAX;
    for (index, item) in code.items().enumerate().rev() {
        match item {
            Item::Copy { .. } => {}
            Item::Inst(view) if item.target().is_none() && !occupies(view) => {
                let Some(Value::Virtual(def)) = wants(view).map(Operand::value) else { continue };
                let span = spans[def.id as usize];
                if span.first == Span::of(index, Role::Def).first && span.last < taken_from {
                    is_chosen[def.id as usize] = true;
                    taken_from = span.first;
                }
            }
            _ => taken_from = Span::of(index, Role::Use).first,
        }
    }
    code.assign(|id| is_chosen[id as usize].then_some((favoured.bank, favoured.index)));
}
