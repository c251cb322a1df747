//! A function gives back the registers that callers may rely on, even if its inline assembly clobbers them.

use std::collections::BTreeSet;

use opsmith_amdgpu_defs::codes::banks::{NAMES, SGPR, VGPR};
use opsmith_codegen::ir::{Block, Builder, Constraint, Function, InlineAsm, Op, Type};
use opsmith_core::Target;

use super::lower::numbered;
use super::registers::sgpr_limit;

/// Adds empty assembly that reads each such register at the start, and more that writes it before each return.
pub(super) fn save_clobbered(function: &mut Function, target: &Target) {
    if function.is_kernel || !function.may_have(Op::InlineAsm) {
        return;
    }
    // LLVM's versions differ in which of these a callee saves, so all are saved.
    let is_saved =
        |bank, index| (bank == VGPR && index >= 32) || (bank == SGPR && (30..sgpr_limit(target)).contains(&index));
    let assemblies = function.instructions().filter(|&(_, value)| function[value].op == Op::InlineAsm);
    let clobbered =
        assemblies.flat_map(|(_, value)| &function.assembly(value).clobbers).filter_map(|name| numbered(name));
    let words =
        clobbered.flat_map(|(bank, first, width)| (first..first + u32::from(width)).map(move |index| (bank, index)));
    let names: BTreeSet<_> = words
        .filter(|&(bank, index)| is_saved(bank, index))
        .map(|(bank, index)| format!("{{{}{index}}}", NAMES[usize::from(bank.0)]))
        .collect();
    let returns: Vec<_> = function.instructions().filter(|&(_, value)| function[value].op == Op::Return).collect();
    for code in names {
        let (register, plain) = (
            vec![Constraint { code, is_early: false, tied: None }],
            InlineAsm { has_effects: true, ..InlineAsm::default() },
        );
        let mut builder = Builder { place: function.place, function, block: Block::ENTRY };
        let old = builder.assembly(InlineAsm { outputs: register.clone(), ..plain.clone() }, Type::I32, &[]);
        let entry = builder.function.body_mut(Block::ENTRY);
        let end = entry.len() - 1;
        entry[..end].rotate_right(1);
        for &(block, _) in &returns {
            builder.block = block;
            builder.assembly(InlineAsm { inputs: register.clone(), ..plain.clone() }, Type::VOID, &[old]);
        }
    }
}
