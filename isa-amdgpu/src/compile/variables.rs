//! Which of a module's variables go into the output, and under which names.

use std::collections::HashSet;

use opsmith_codegen::ir::{Global, Globals, SecondaryMap};
use opsmith_core::Diagnostic;

use super::target::space;
use super::unsupported;
use crate::object::spelling;

/// The most bytes that the variables of a module may take together.
const MAX_BYTES: u64 = 1 << 30;

/// Assemblers keep a leading dot for themselves.
pub(crate) fn is_spellable(name: &str) -> bool {
    spelling::can_spell(name) && !name.starts_with('.')
}

/// Gives each variable that only the module sees a name that an assembler takes and that is not `taken`.
pub(super) fn name(globals: &mut Globals, taken: &mut HashSet<String>) -> Result<(), Diagnostic> {
    for variable in globals.values().filter(|variable| variable.is_visible && variable.space != space::WORKGROUP) {
        let is_own = variable.name.starts_with("llvm.");
        if !(is_own || is_spellable(&variable.name) && taken.insert(variable.name.clone())) {
            return Err(unsupported(variable.place, format_args!("the variable name {:?}", variable.name)));
        }
    }
    for (global, variable) in globals.iter_mut().filter(|(_, variable)| !variable.is_visible && !variable.is_external) {
        // A plain name might also be that of a register.
        variable.name = format!(
            "{}.{}",
            variable.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"),
            global.as_u32()
        );
        while !taken.insert(variable.name.clone()) {
            variable.name.push('_');
        }
    }
    Ok(())
}

/// The variables that are `used` or visible, and those that they point to, in the order of the module.
pub(super) fn needed(globals: &Globals, used: impl Iterator<Item = Global>) -> Result<Vec<Global>, Diagnostic> {
    let has_room = |global: &Global| matches!(globals[*global].space, space::FLAT | space::GLOBAL | space::CONSTANT);
    let is_offered = |global: &Global| {
        globals[*global].is_visible && !globals[*global].is_external && !globals[*global].name.starts_with("llvm.")
    };
    let mut work: Vec<_> = globals.keys().filter(is_offered).filter(has_room).chain(used).collect();
    let (mut is_needed, mut bytes) = (SecondaryMap::<Global, bool>::new(), 0_u64);
    while let Some(global) = work.pop() {
        let variable = &globals[global];
        if std::mem::replace(&mut is_needed[global], true) {
            continue;
        } else if variable.is_external {
            let message =
                format!("`@{}` is not defined; give the file that defines it too", variable.name.escape_debug());
            return Err(Diagnostic::new(variable.place, message));
        } else if !variable.addresses.iter().all(|address| has_room(&address.global) && address.ty.bits() == 64) {
            return Err(unsupported(variable.place, "an initial value with an address in workgroup or private memory"));
        }
        bytes = bytes.saturating_add(variable.size).saturating_add(variable.align.into());
        if bytes > MAX_BYTES {
            return Err(unsupported(
                variable.place,
                format_args!("a module with more than {MAX_BYTES} bytes of variables"),
            ));
        }
        work.extend(variable.addresses.iter().map(|address| address.global));
    }
    Ok(globals.keys().filter(|&global| is_needed[global]).collect())
}
