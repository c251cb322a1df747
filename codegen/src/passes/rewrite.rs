//! The loop around rules that replace one instruction by others.

use crate::ir::{Builder, Function, Replacements, Value};

/// Offers each instruction to `rule`, which may build others in its place and give the new one that has its result.
/// What a rule builds is offered to it too, so each step must lead to something simpler.
pub fn rewrite(function: &mut Function, mut rule: impl FnMut(&mut Builder, Value) -> Option<Value>) {
    let mut body = Vec::new();
    let mut first_new = 0;
    while first_new < function.value_count() {
        let seen = std::mem::replace(&mut first_new, function.value_count());
        let is_new = |value: Value| value.as_u32() as usize >= seen;
        let mut replacements = Replacements::new();
        for block in function.blocks() {
            function.take_body(block, &mut body);
            for &value in &body {
                let mut builder = Builder { place: function[value].place, function, block };
                match is_new(value).then(|| rule(&mut builder, value)).flatten() {
                    Some(new) => replacements[value] = new.into(),
                    None => function.append(block, value),
                }
            }
        }
        function.replace_uses(&replacements);
    }
}
