//! The check that a function is well formed. It judges the user's input, and in debug builds each pass's output.

use opsmith_core::Diagnostic;

use super::typing::is_well_typed;
use super::{Block, Function, Op, SecondaryMap, Value};
use crate::analysis::{Cfg, Dominators};

/// Checks the shape of blocks, the types of instructions, the operands of phis, and that definitions dominate uses.
pub fn verify(function: &Function) -> Result<(), Diagnostic> {
    let mut positions = SecondaryMap::with_capacity(function.value_count());
    if function.block_count() == 0 {
        return Err(Diagnostic::new(function.place, "the function has no blocks"));
    }
    for block in function.blocks() {
        check_shape(function, block)?;
        for (at, &value) in function.body(block).iter().enumerate() {
            positions[value] = Some((block, at as u32));
            if !is_well_typed(function, value) {
                let types = function.args(value).iter().map(|&arg| function[arg].ty.to_string());
                let types = types.collect::<Vec<_>>().join(", ");
                let problem = format!("cannot take ({types}) and give {}", function[value].ty);
                return Err(fault(function, value, &problem));
            }
        }
    }

    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let reaches = |arg: Value, block: Block, at: u32| match positions[arg] {
        Some((home, defined_at)) if home == block => defined_at < at,
        Some((home, _)) => dominators.dominates(home, block),
        None => function[arg].op.is_leaf(),
    };
    for &block in cfg.reverse_postorder() {
        for (at, &value) in function.body(block).iter().enumerate() {
            let all_reach = if function[value].op == Op::Phi {
                check_incoming(function, &cfg, block, value)?;
                function.incoming(value).all(|(from, arg)| !cfg.is_reachable(from) || reaches(arg, from, u32::MAX))
            } else {
                function.args(value).iter().all(|&arg| reaches(arg, block, at as u32))
            };
            if !all_reach {
                return Err(fault(function, value, "uses a value that is not defined on every path to it"));
            }
        }
    }
    Ok(())
}

fn fault(function: &Function, value: Value, problem: &str) -> Diagnostic {
    Diagnostic::new(function[value].place, format!("`{}` {problem}", function.op_name(value)))
}

fn check_shape(function: &Function, block: Block) -> Result<(), Diagnostic> {
    let Some(terminator) = function.terminator(block) else {
        return Err(Diagnostic::new(function.place, "a block of this function does not end in a terminator"));
    };
    if function.targets(terminator).contains(&Block::ENTRY) {
        return Err(fault(function, terminator, "cannot go to the entry block"));
    }
    let first_other = if block == Block::ENTRY { 0 } else { function.phis(block).len() };
    for &value in &function.body(block)[first_other..] {
        if function[value].op == Op::Phi {
            return Err(fault(function, value, "must come first in a block other than the entry"));
        }
        if function[value].op.is_terminator() && value != terminator {
            return Err(fault(function, value, "must come last in its block"));
        }
    }
    Ok(())
}

fn check_incoming(function: &Function, cfg: &Cfg, block: Block, phi: Value) -> Result<(), Diagnostic> {
    let mut incoming: smallvec::SmallVec<[_; 8]> =
        function.incoming(phi).filter(|&(from, _)| cfg.is_reachable(from)).collect();
    incoming.sort_unstable_by_key(|&(from, _)| cfg.position(from));
    // A branch with one block on both sides is listed twice.
    incoming.dedup();
    if incoming.iter().map(|(from, _)| from).eq(cfg.predecessors(block)) {
        Ok(())
    } else {
        Err(fault(function, phi, "needs exactly one value for each block that goes to its block"))
    }
}
