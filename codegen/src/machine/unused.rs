//! Removal of instructions whose results nothing reads, such as the parts of an address that an access took in.

use opsmith_core::{Register, Registers, Target, Value, View};

use super::{Code, Item};

/// Removes each item that writes only virtual registers that nothing reads, unless `has_effect` keeps it.
///
/// An implicit register that such an instruction writes must not be read past the next label or branch.
pub fn remove_unused(code: &mut Code, target: &Target, has_effect: impl Fn(View<'_>) -> bool) {
    let mut reads = vec![0_u32; code.shapes.len()];
    for item in code.items() {
        item.each_virtual(|register, role| reads[register.id as usize] += u32::from(!role.is_def()));
    }
    let mut keep = vec![true; code.items().len()];
    let mut needed = Registers::NONE;
    for (item, keep) in code.items().zip(&mut keep).rev() {
        let is_unread = |value| match value {
            Value::Virtual(register) => reads[register.id as usize] == 0,
            // A name without a width discards what is written.
            _ => matches!(value, Value::Register(Register { width: 0, .. })),
        };
        match item {
            Item::Label(_) => {}
            Item::Copy { to, .. } => *keep = !is_unread(to.value()),
            Item::Inst(view) => {
                let effects = view.effects(target);
                let mut defs = view.declared().filter(|(declared, _)| declared.role.is_def()).peekable();
                let is_unused = defs.peek().is_some() && defs.all(|(_, def)| is_unread(def.value()));
                *keep = !is_unused || effects.defs.intersects(needed) || has_effect(view);
                if *keep {
                    needed = needed.without(effects.defs) | effects.uses;
                }
            }
        }
        if !*keep {
            item.each_virtual(|register, role| reads[register.id as usize] -= u32::from(!role.is_def()));
        }
    }
    code.retain(&keep);
}
