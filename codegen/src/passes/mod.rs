//! The passes that all targets share. [`prepare`] runs them in order.

mod arguments;
mod atomics;
mod blocks;
mod choices;
mod copies;
mod dead_code;
mod expand;
mod frame;
mod inline;
mod irreducible;
mod loads;
mod merge;
mod odd;
mod order;
mod promote;
mod remainder;
mod rewrite;
mod simplify;
mod sink;
mod spaces;
mod switches;
mod vectors;

pub use dead_code::remove_dead_code;
pub use expand::{expand, split_misaligned};
pub(crate) use inline::Inliner;
pub use inline::{MAX_CALL_DEPTH, MAX_INLINED_VALUES};
use opsmith_core::Diagnostic;
pub use order::order_blocks;
pub use rewrite::rewrite;
pub use simplify::simplify;
pub use sink::sink_waits;

use crate::analysis::{Loops, Origins};
use crate::driver::Request;
use crate::ir::{Function, Globals, Op, Target, verify};

/// The names that an observer sees, in order. A pass that has nothing to do may be left out, and some run again.
pub const NAMES: &[&str] = &[
    "read",
    "inline",
    "copies",
    "switches",
    "promote",
    "frame",
    "spaces",
    "atomics",
    "vectors",
    "frem",
    "odd-ints",
    "simplify",
    "irreducible",
    "order",
    "merge",
];

/// How often a step is repeated for the sake of what its last round laid open.
const MAX_ROUNDS: usize = 6;

/// Makes a verified function without calls ready for selection, and gives its loops.
///
/// Afterwards there is no `alloca`, `freeze`, `frem`, odd integer or copy of memory, and no `switch` or atomic that the
/// target lacks. Vectors are made and used only by parameters, calls, the operations and accesses that the target keeps,
/// [`Op::BuildVector`], and [`Op::ExtractElement`] with a constant index. What [`order_blocks`] promises holds.
pub fn prepare(
    function: &mut Function,
    target: &dyn Target,
    globals: &Globals,
    request: &Request,
) -> Result<Loops, Diagnostic> {
    let after = |pass: &str, function: &Function| {
        debug_assert!(NAMES.contains(&pass));
        request.after(pass, function);
        if request.verify {
            assert_eq!(verify(function), Ok(()), "after the pass `{pass}`: {function}");
        }
    };
    blocks::tidy(function);
    let mut tidied = function.block_count();
    after("inline", function);
    if [Op::MemCopy, Op::MemMove, Op::MemSet, Op::LoadIf, Op::StoreIf].into_iter().any(|op| function.may_have(op)) {
        arguments::read_in_place(function);
        copies::expand_copies(function);
        after("copies", function);
    }
    if function.may_have(Op::Switch) {
        choices::choose_instead_of_switching(function);
        switches::lower_switches(function, target);
        tidied = 0;
        after("switches", function);
    }
    if function.may_have(Op::Alloca) {
        // A slot that held the address of another lets that one go too, and so may an index that becomes a constant.
        for round in 0..MAX_ROUNDS {
            tidy_after_growth(function, &mut tidied);
            let outcome = promote::promote_slots(function);
            after("promote", function);
            if !outcome.some_stay || round > 0 && !outcome.some_went {
                break;
            }
            simplify(function, target);
            tidied = 0;
        }
        remove_dead_code(function, target);
        frame::place_slots(function)?;
        after("frame", function);
    }
    if function.may_have_generic_pointers() {
        tidy_after_growth(function, &mut tidied);
        spaces::infer_spaces(function, target);
        after("spaces", function);
    }
    if Op::ALL.iter().any(|&op| op.is_atomic_update() && function.may_have(op)) {
        atomics::expand_atomics(function, target);
        after("atomics", function);
    }
    if function.may_have_vectors() || function.may_have(Op::ExtractElement) || function.may_have(Op::InsertElement) {
        tidy_after_growth(function, &mut tidied);
        vectors::split_vectors(function, target);
        after("vectors", function);
    }
    if function.may_have(Op::FRem) {
        rewrite(function, remainder::expand_remainder);
        after("frem", function);
    }
    if function.may_have_odd_ints() {
        odd::remove_odd_ints(function)?;
        after("odd-ints", function);
    }
    for _ in 0..MAX_ROUNDS {
        simplify(function, target);
        let has_folded = blocks::tidy(function);
        after("simplify", function);
        if !has_folded {
            break;
        }
    }
    if irreducible::make_reducible(function) {
        switches::lower_switches(function, target);
        blocks::tidy(function);
        after("irreducible", function);
    }
    let loops = order_blocks(function)?;
    after("order", function);
    let origins = Origins::new(function);
    loads::mark_loads(function, target, globals, &loops, &origins);
    if merge::merge_accesses(function, target, globals, &origins) {
        merge::pick_lanes(function);
        remove_dead_code(function, target);
    }
    after("merge", function);
    Ok(loops)
}

/// Puts the blocks into reverse postorder again, unless they are as many as when that was last done.
fn tidy_after_growth(function: &mut Function, tidied: &mut usize) {
    if function.block_count() != *tidied {
        blocks::tidy(function);
        *tidied = function.block_count();
    }
}
