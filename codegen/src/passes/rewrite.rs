//! The loop around rules that replace one instruction by others.

use crate::ir::{Block, Builder, Function, Replacements, SecondaryMap, Value};

/// Offers each instruction to `rule`, which may build others in its place and give the value that has its result.
/// If there is no result, it may give any value. What a rule builds is offered to it too, so each step must lead to
/// something simpler. A rule may add blocks: the rest of the block goes where it leaves the builder.
pub fn rewrite(function: &mut Function, mut rule: impl FnMut(&mut Builder, Value) -> Option<Value>) {
    let mut body = Vec::new();
    let mut first_new = 0;
    while first_new < function.value_count() {
        let seen = std::mem::replace(&mut first_new, function.value_count());
        let is_new = |value: Value| value.as_u32() as usize >= seen;
        let (mut replacements, mut tails) = (Replacements::new(), Tails::new());
        let old_blocks = function.blocks();
        for block in function.blocks() {
            if !function.body(block).iter().any(|&value| is_new(value)) {
                continue;
            }
            function.take_body(block, &mut body);
            let mut builder = Builder { place: function.place, function, block };
            for &value in &body {
                builder.place = builder.function[value].place;
                match is_new(value).then(|| rule(&mut builder, value)).flatten() {
                    Some(new) if new != value => replacements[value] = new.into(),
                    Some(_) => {}
                    None => builder.function.body_mut(builder.block).push(value),
                }
            }
            if builder.block != block {
                tails[block] = Some(builder.block);
            }
        }
        follow_tails(function, old_blocks, &tails);
        function.replace_chains(replacements);
    }
}

/// For each block that was cut into several, the one that has its terminator now.
pub(super) type Tails = SecondaryMap<Block, Option<Block>>;

/// Tells the phis of `blocks` where their operands come from now.
pub(super) fn follow_tails(function: &mut Function, blocks: impl Iterator<Item = Block>, tails: &Tails) {
    for block in blocks.filter(|_| !tails.is_empty()) {
        for at in 0..function.phis(block).len() {
            function.map_targets(function.body(block)[at], |from| tails[from].unwrap_or(from));
        }
    }
}
