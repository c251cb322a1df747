//! Calls, which must be of intrinsics.

use smallvec::SmallVec;

use super::lexer::Kind;
use super::operations::is_opcode;
use super::outline::function_attribute;
use super::{Reader, Result, unsupported};
use crate::ir::{Detail, Op, Spelling, Type, Value};

/// How the names of the intrinsics that only inform an optimiser or a debugger go on after `llvm.`.
const HINTS: &[&str] = &["dbg.", "lifetime.", "assume", "donothing", "experimental.noalias.scope.decl"];

impl Reader<'_> {
    /// Reads what follows `call`. A hint leaves no instruction.
    pub(super) fn call(&mut self) -> Result<Option<Value>> {
        let flags = self.flags();
        while self.at_keyword() {
            self.tokens.skip_attribute()?;
        }
        let (start, ty) = (self.tokens, self.result_type());
        if ty.is_err() {
            // The callee makes a better message than its result does.
            self.tokens = start;
            self.source_type()?;
        }
        let callee = self.tokens.take();
        let name = match (callee.kind, callee.text.strip_prefix("llvm.")) {
            (Kind::Global, Some(name)) => name,
            (Kind::Global, None) => {
                return Err(unsupported(callee.place, format_args!("a call of the function {callee}")));
            }
            (Kind::Word, _) if callee.text == "asm" => return Err(unsupported(callee.place, "inline assembly")),
            _ => return Err(unsupported(callee.place, "a call through a pointer")),
        };
        let ty = ty?;
        if ty == Type::VOID && self.tokens.at(b'(') && HINTS.iter().any(|hint| name.starts_with(hint)) {
            self.tokens.skip()?;
            self.call_attributes()?;
            return if self.tokens.at(b'[') { self.tokens.skip().map(|()| None) } else { Ok(None) };
        }

        let mut args = SmallVec::<[_; 8]>::new();
        self.tokens.expect(b'(')?;
        while self.tokens.list_continues(args.is_empty(), b')')? {
            let ty = self.value_type()?;
            self.parameter_attributes()?;
            args.push(self.operand(ty)?);
        }
        self.call_attributes()?;
        if self.tokens.at(b'[') {
            return Err(unsupported(self.tokens.next.place, "an operand bundle"));
        }

        // The last part of a generic intrinsic's name repeats its type.
        let op = Op::spelled(Spelling::Call, name).or_else(|| Op::spelled(Spelling::Call, name.rsplit_once('.')?.0));
        if matches!(op, Some(Op::Abs | Op::Ctlz | Op::Cttz)) && args.len() == 2 {
            // It only allows an edge case to be poison.
            args.pop();
        }
        let detail = if op.is_some() { Detail::None } else { Detail::Intrinsic(self.function.intrinsic(callee.text)) };
        Ok(Some(self.build().detailed(op.unwrap_or(Op::Intrinsic), ty, &args, flags, detail)))
    }

    fn call_attributes(&mut self) -> Result<()> {
        loop {
            let next = self.tokens.next;
            match next.kind {
                Kind::Hash if !next.text.starts_with("dbg_") => _ = self.tokens.take(),
                // A word on a later line is a misspelt instruction, not an attribute.
                Kind::Word | Kind::String if !is_opcode(self.tokens.word()) && next.place.line == self.place.line => {
                    function_attribute(&mut self.tokens)?;
                }
                _ => return Ok(()),
            }
        }
    }
}
