//! Calls of functions, intrinsics and inline assembly.

use opsmith_core::Diagnostic;
use smallvec::{SmallVec, smallvec};

use super::lexer::{Kind, Token};
use super::operations::is_opcode;
use super::outline::{Class, Linkage, function_attribute};
use super::types::SourceType;
use super::{Reader, Result, Values, unsupported};
use crate::ir::{Detail, Flags, Intrinsic, Op, Type, Value};

/// How the names of the intrinsics that only inform an optimiser or a debugger go on after `llvm.`.
const HINTS: &[&str] = &[
    "dbg.",
    "lifetime.",
    "assume",
    "donothing",
    "sideeffect",
    "experimental.noalias.scope.decl",
    "invariant.end",
    "var.annotation",
    "pseudoprobe",
    "prefetch",
    "fake.use",
    "stackrestore",
];

/// What a call states, with aggregates taken apart.
pub(super) struct Call {
    pub results: SmallVec<[Type; 2]>,
    pub args: Values,
    /// The stated alignment of each argument.
    pub aligns: SmallVec<[Option<u32>; 4]>,
    pub flags: Flags,
}

impl<'a> Reader<'a> {
    /// Reads what follows `call` and its flags. A hint leaves no instruction.
    pub(super) fn call(&mut self, flags: Flags) -> Result<Option<Values>> {
        while self.at_keyword() {
            self.tokens.skip_attribute()?;
        }
        let result = self.source_type()?;
        let (callee, is_void) = (self.callee()?, matches!(result, SourceType::Value(Type::VOID)));
        let intrinsic = callee.text.strip_prefix("llvm.").filter(|_| callee.kind == Kind::Global);
        if is_void
            && self.tokens.at(b'(')
            && intrinsic.is_some_and(|name| HINTS.iter().any(|hint| name.starts_with(hint)))
        {
            self.tokens.skip()?;
            return self.call_attributes().map(|()| None);
        }
        if intrinsic.is_some_and(|name| name.starts_with("read_register.")) {
            return self.read_register(result).map(Some);
        }
        let assembly = if callee.kind == Kind::Word { Some(self.inline_assembly()?) } else { None };
        let call = self.arguments(result, flags)?;
        let values = match (assembly, intrinsic) {
            (Some(assembly), _) => self.call_assembly(assembly, &call)?,
            (_, Some(name)) => match self.generic_intrinsic(without_suffixes(name).last().unwrap_or(name), &call)? {
                Some(values) => values,
                None => {
                    let known = without_suffixes(callee.text).find(|name| self.target.knows(Intrinsic::named(name)));
                    self.call_intrinsic(known.unwrap_or(callee.text), &call)
                }
            },
            _ => self.call_function(callee, &call)?,
        };
        Ok((!is_void).then_some(values))
    }

    /// The register's name becomes the last part of the intrinsic's.
    fn read_register(&mut self, result: SourceType<'a>) -> Result<Values> {
        self.tokens.expect(b'(')?;
        self.tokens.expect_word("metadata")?;
        let name = format!("llvm.read_register.{}", self.outline().node_elements(&mut self.tokens)?.next.text);
        self.tokens.expect(b')')?;
        self.call_attributes()?;
        let results = self.leaves(result, self.place)?.into_iter().map(|(_, ty)| ty).collect();
        Ok(self
            .call_intrinsic(&name, &Call { results, args: Values::new(), aligns: SmallVec::new(), flags: Flags::NONE }))
    }

    /// A name, or the word `asm`.
    fn callee(&mut self) -> Result<Token<'a>> {
        let mut inside = self.tokens;
        let callee = self.tokens.take();
        match (callee.kind, callee.text) {
            (Kind::Global, _) | (Kind::Word, "asm") => return Ok(callee),
            // With typed pointers, a function that is declared with other pointer types is called through a cast.
            (Kind::Word, "bitcast") if self.tokens.at(b'(') => {
                self.tokens.skip()?;
                inside.take();
                inside.take();
                let name = self.detour(self.unit, inside, |this| this.source_type().map(|_| this.tokens.next))?;
                if name.kind == Kind::Global {
                    return Ok(name);
                }
            }
            (Kind::Local | Kind::Word, _) => {}
            _ => return Err(inside.expected("the function to call")),
        }
        Err(Diagnostic::new(callee.place, "a call through a pointer is not supported; call the function by its name"))
    }

    fn arguments(&mut self, result: SourceType<'a>, flags: Flags) -> Result<Call> {
        let results = self.leaves(result, self.place)?.iter().map(|&(_, ty)| ty).collect();
        let mut call = Call { results, args: Values::new(), aligns: SmallVec::new(), flags };
        self.tokens.expect(b'(')?;
        while self.tokens.list_continues(call.aligns.is_empty(), b')')? {
            let ty = self.source_type()?;
            call.aligns.push(self.parameter_attributes()?.align);
            call.args.extend_from_slice(&self.any_operand(ty)?);
        }
        self.call_attributes().map(|()| call)
    }

    fn call_function(&mut self, name: Token<'a>, call: &Call) -> Result<Values> {
        let symbol = self.resolve(name)?;
        match (self.entity(symbol).class, self.entity(symbol).linkage) {
            (Class::Function, Linkage::Declared) if self.target.knows(Intrinsic::named(name.text)) => {
                Ok(self.call_intrinsic(name.text, call))
            }
            (Class::Function, Linkage::Declared) => {
                let message = format!("the function {name} is not defined; add the file that defines it to the inputs");
                Err(Diagnostic::new(name.place, message))
            }
            (Class::Function, _) => {
                let index = self.function_index(symbol);
                Ok(self.results(Op::Call, Detail::Index(index), call))
            }
            _ => Err(Diagnostic::new(name.place, format!("{name} is not a function"))),
        }
    }

    fn call_intrinsic(&mut self, name: &str, call: &Call) -> Values {
        let intrinsic = self.function.intrinsic(name);
        self.results(Op::Intrinsic, Detail::Intrinsic(intrinsic), call)
    }

    /// Adds the call, and a member for each result if it has several.
    pub(super) fn results(&mut self, op: Op, detail: Detail, call: &Call) -> Values {
        let mut builder = self.build();
        if let [ty] = call.results[..] {
            return smallvec![builder.detailed(op, ty, &call.args, call.flags, detail)];
        }
        let whole = builder.detailed(op, Type::VOID, &call.args, call.flags, detail);
        let member =
            |(index, &ty)| -> Value { builder.detailed(Op::Member, ty, &[whole], Flags::NONE, Detail::Index(index)) };
        (0..).zip(&call.results).map(member).collect()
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
                Kind::Mark(b'[') => {
                    let mut bundle = self.tokens;
                    bundle.take();
                    if matches!(bundle.next.text, "convergencectrl" | "deopt" | "funclet") {
                        return Err(unsupported(next.place, format_args!("the operand bundle {}", bundle.next)));
                    }
                    return self.tokens.skip();
                }
                _ => return Ok(()),
            }
        }
    }
}

/// The name, and then what is left as each of the types that end it is dropped.
fn without_suffixes(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| name.rsplit_once('.').filter(|(_, last)| is_type(last)).map(|it| it.0))
}

fn is_type(suffix: &str) -> bool {
    let after_number = |prefix| {
        let rest: &str = suffix.strip_prefix(prefix)?;
        Some(rest.trim_start_matches(|digit: char| digit.is_ascii_digit())).filter(|after| after.len() < rest.len())
    };
    match after_number('v') {
        Some(lane) => !lane.starts_with('v') && is_type(lane),
        // A typed pointer goes on with what it points to.
        None => {
            matches!(suffix, "f16" | "bf16" | "f32" | "f64")
                || after_number('i') == Some("")
                || after_number('p').is_some()
        }
    }
}
