//! Removal of instructions whose results nothing reads, such as the parts of an address that an access took in.

use opsmith_core::{Operand, Registers, View};

use super::{Code, Item, as_virtual};

/// Removes each item that writes only virtual registers that nothing reads.
///
/// `flags` gives the physical registers that an instruction writes, or nothing if it must stay, and those that it reads.
/// Those that it writes must not be read past the next label or branch.
pub fn remove_unused(code: &mut Code, mut flags: impl FnMut(View<'_>) -> (Option<Registers>, Registers)) {
    let mut reads = vec![0_u32; code.shapes.len()];
    for item in code.items() {
        item.each_virtual(|register, role| reads[register.id as usize] += u32::from(!role.is_def()));
    }
    let mut keep = vec![true; code.items().len()];
    let mut needed = Registers::NONE;
    for (item, keep) in code.items().zip(&mut keep).rev() {
        let is_unread = |def: Operand| as_virtual(def).map(|register| reads[register.id as usize] == 0);
        match item {
            Item::Label(_) | Item::Opaque { .. } => {}
            Item::Copy { to, .. } => *keep = is_unread(to) != Some(true),
            Item::Inst(view) => {
                let (writes, uses) = flags(view);
                let mut defs = view.declared().filter(|(declared, _)| declared.role.is_def());
                *keep = writes.is_none_or(|writes| writes.intersects(needed))
                    || defs.any(|(_, def)| is_unread(def) == Some(false));
                if *keep {
                    needed = needed.without(writes.unwrap_or_default()) | uses;
                }
            }
        }
        if !*keep {
            item.each_virtual(|register, role| reads[register.id as usize] -= u32::from(!role.is_def()));
        }
    }
    code.retain(&keep);
}
