//! The text and the constraints of inline assembly.

use std::sync::Arc;

use opsmith_core::Diagnostic;

use super::calls::Call;
use super::lexer::Kind;
use super::{Reader, Result, Values};
use crate::ir::{Constraint, Detail, InlineAsm, Op, Piece};

impl Reader<'_> {
    /// Reads from after `asm` up to the arguments.
    pub(super) fn inline_assembly(&mut self) -> Result<InlineAsm> {
        let mut assembly = InlineAsm::default();
        while let Some(word) = self.tokens.eat_kind(Kind::Word) {
            assembly.has_effects |= word.text == "sideeffect";
        }
        let template = self.tokens.expect_kind(Kind::String, "the text of the assembly")?;
        self.tokens.expect(b',')?;
        let constraints = self.tokens.expect_kind(Kind::String, "the constraints of the assembly")?;
        for constraint in constraints.unescaped().split(',').filter(|constraint| !constraint.is_empty()) {
            add_constraint(&mut assembly, constraint).map_err(|problem| {
                Diagnostic::new(constraints.place, format!("the constraint `{}` {problem}", constraint.escape_debug()))
            })?;
        }
        let operands = assembly.outputs.len() + assembly.inputs.len();
        assembly.template = pieces(&template.unescaped(), operands).ok_or_else(|| {
            Diagnostic::new(template.place, "a `$` names no operand of the assembly; write `$$` for the character")
        })?;
        // Nothing can use what has no output, so that it is there for its effects.
        assembly.has_effects |= assembly.outputs.is_empty() || assembly.clobbers.iter().any(|it| it == "memory");
        Ok(assembly)
    }

    pub(super) fn call_assembly(&mut self, assembly: InlineAsm, call: &Call) -> Result<Values> {
        let (outputs, inputs) = (assembly.outputs.len(), assembly.inputs.len());
        if (outputs, inputs) != (call.results.len(), call.args.len()) {
            return Err(self.fault(format!("the constraints ask for {outputs} result(s) and {inputs} argument(s)")));
        }
        let types = call.results.iter().copied().chain(call.args.iter().map(|&arg| self.ty(arg)));
        if let Some(ty) = types.into_iter().find(|ty| ty.is_odd_int() || ty.is_pointer() && ty.is_vector()) {
            return Err(self.fault(format!("assembly cannot take `{ty}`; cast it to or from a vector of integers")));
        }
        self.function.assemblies.push(Arc::new(assembly));
        Ok(self.results(Op::InlineAsm, Detail::Index(self.function.assemblies.len() as u32 - 1), call))
    }
}

fn add_constraint(assembly: &mut InlineAsm, text: &str) -> std::result::Result<(), &'static str> {
    if let Some(name) = text.strip_prefix('~') {
        assembly.clobbers.push(name.trim_start_matches('{').trim_end_matches('}').to_owned());
        return Ok(());
    }
    let code = text.trim_start_matches(['=', '&', '%', '^']);
    let mut constraint = Constraint { code: code.to_owned(), is_early: text.starts_with("=&"), tied: None };
    if code.is_empty() || code.starts_with(['*', '!']) || code.contains('|') {
        return Err("is not supported; pass the value or its address in a register");
    } else if text.starts_with('=') {
        assembly.outputs.push(constraint);
        return if assembly.inputs.is_empty() { Ok(()) } else { Err("must come before the inputs") };
    } else if let Ok(output) = code.parse::<usize>() {
        constraint.code = assembly.outputs.get(output).ok_or("names no output")?.code.clone();
        constraint.tied = Some(output);
    }
    assembly.inputs.push(constraint);
    Ok(())
}

fn pieces(mut rest: &str, operands: usize) -> Option<Vec<Piece>> {
    let (mut pieces, mut text) = (Vec::new(), String::new());
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        // The brackets and the bar are escaped because other targets choose a dialect with them.
        if let Some(at) = after.chars().next().and_then(|escaped| "$(|)".find(escaped)) {
            text += &"${|}"[at..=at];
            rest = &after[1..];
            continue;
        }
        let name;
        (name, rest) = match after.strip_prefix('{') {
            Some(inside) => inside.split_once('}')?,
            None => after.split_at(after.find(|next: char| !next.is_ascii_digit()).unwrap_or(after.len())),
        };
        pieces.push(Piece::Text(std::mem::take(&mut text)));
        pieces.push(match name.split_once(':').unwrap_or((name, "")) {
            ("", "uid") => Piece::Unique,
            (number, modifier) => Piece::Operand(number.parse().ok().filter(|&it| it < operands)?, modifier.to_owned()),
        });
    }
    pieces.push(Piece::Text(text + rest));
    Some(pieces)
}
