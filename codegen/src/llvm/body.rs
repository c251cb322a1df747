//! A function's body: its blocks, and the names of blocks and values.

use opsmith_core::Diagnostic;
use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};
use super::outline::{define_once, skip_node, undefined};
use super::{Reader, Result, unsupported};
use crate::ir::{Block, Detail, Global, Inst, Op, Replacements, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Number(u32),
    Text(&'a str),
}

impl<'a> From<Token<'a>> for Name<'a> {
    fn from(token: Token<'a>) -> Self {
        token.text.parse().ok().filter(|_| !token.is_quoted).map_or(Self::Text(token.text), Self::Number)
    }
}

#[derive(Clone, Copy)]
enum Meaning {
    Value(Value),
    Block(Block),
    /// The result of a `cmpxchg`, which is the one aggregate that is read.
    Pair(Value),
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    defined: FxHashMap<Name<'a>, Meaning>,
    /// Names that were used but not yet defined, each with its first use. A value has a stand-in until the end.
    awaited: FxHashMap<Name<'a>, (Meaning, Token<'a>)>,
    stand_ins: Replacements,
    /// What the next value or block without a name is called.
    next_number: u32,
    pub addresses: FxHashMap<Global, Value>,
}

impl<'a> Locals<'a> {
    /// The name that a definition gets.
    fn new_name(&mut self, token: Option<Token<'a>>) -> Name<'a> {
        let name = token.map_or(Name::Number(self.next_number), Name::from);
        if let Name::Number(number) = name {
            self.next_number = self.next_number.max(number.saturating_add(1));
        }
        name
    }

    fn bind(&mut self, name: Name<'a>, token: Option<Token>, meaning: Meaning) -> Result<()> {
        let is_new = self.defined.insert(name, meaning).is_none();
        token.map_or(Ok(()), |token| define_once(token, is_new))
    }

    fn look_up(&mut self, token: Token<'a>, stand_in: impl FnOnce() -> Meaning) -> Meaning {
        let name = Name::from(token);
        self.defined
            .get(&name)
            .copied()
            .unwrap_or_else(|| self.awaited.entry(name).or_insert_with(|| (stand_in(), token)).0)
    }
}

fn misused(token: Token, kind: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(token.place, format!("{token} is not {kind}"))
}

impl<'a> Reader<'a> {
    /// Reads through the closing brace.
    pub(super) fn body(&mut self) -> Result<()> {
        loop {
            self.start_block()?;
            while self.function.terminator(self.block).is_none() {
                self.statement()?;
            }
            if self.tokens.eat(b'}') {
                break;
            }
        }
        if let Some(&(_, token)) = self.locals.awaited.values().min_by_key(|(_, token)| token.place) {
            return Err(undefined(token));
        }
        self.function.replace_uses(&self.locals.stand_ins);
        Ok(())
    }

    fn start_block(&mut self) -> Result<()> {
        let label = self.tokens.eat_kind(Kind::Label);
        let name = self.locals.new_name(label);
        self.block = match self.locals.awaited.remove(&name) {
            None => self.function.add_block(),
            Some((Meaning::Block(block), _)) => block,
            Some((_, token)) => return Err(misused(token, "a value")),
        };
        self.locals.bind(name, label, Meaning::Block(self.block))
    }

    fn statement(&mut self) -> Result<()> {
        self.place = self.tokens.next.place;
        if self.tokens.next.kind == Kind::Hash && self.tokens.next.text.starts_with("dbg_") {
            return self.tokens.skip_attribute();
        }
        if self.tokens.at(b'}') || self.tokens.next.kind == Kind::Label {
            return Err(self.tokens.expected("`br`, `ret` or `unreachable` at the end of the block"));
        }
        let name = self.tokens.eat_kind(Kind::Local);
        if name.is_some() {
            self.tokens.expect(b'=')?;
        }
        let opcode = self.tokens.expect_kind(Kind::Word, "an instruction")?;
        let first_new = self.function.value_count();
        let value = self.instruction(opcode)?;
        // An instruction that does nothing gives an older value, which its metadata must not change.
        self.attachments(value.filter(|value| value.as_u32() as usize >= first_new))?;
        match (name, value.filter(|&value| self.function[value].ty != Type::VOID)) {
            (_, Some(value)) if opcode.text == "cmpxchg" => self.define_as(name, Meaning::Pair(value)),
            (_, Some(value)) => self.define(name, value),
            (Some(name), None) => Err(Diagnostic::new(name.place, format!("{opcode} gives no value to name here"))),
            (None, None) => Ok(()),
        }
    }

    fn attachments(&mut self, value: Option<Value>) -> Result<()> {
        while self.tokens.eat(b',') {
            let name = self.tokens.expect_kind(Kind::Metadata, "metadata")?;
            match value.filter(|&value| name.text == "fpmath" && self.function[value].detail == Detail::None) {
                Some(value) => {
                    let mut node = self.outline.node_elements(&mut self.tokens)?;
                    node.expect_word("float")?;
                    let bits = super::constants::float_bits(node.next, Type::F32)?;
                    self.function[value].detail = Detail::Ulps(f32::from_bits(bits as u32));
                }
                None => skip_node(&mut self.tokens)?,
            }
        }
        Ok(())
    }

    pub(super) fn define(&mut self, token: Option<Token<'a>>, mut value: Value) -> Result<()> {
        // A name for a stand-in would let replacements form chains and cycles.
        if self.function[value].op == Op::Freeze && self.function.args(value).is_empty() {
            let ty = self.function[value].ty;
            value = self.build().op(Op::Freeze, ty, &[value]);
        }
        self.define_as(token, Meaning::Value(value))
    }

    fn define_as(&mut self, token: Option<Token<'a>>, meaning: Meaning) -> Result<()> {
        let name = self.locals.new_name(token);
        match (self.locals.awaited.remove(&name), meaning) {
            (None, _) => {}
            (Some((Meaning::Value(stand_in), first_use)), Meaning::Value(value)) => {
                self.check_type(first_use, value, self.function[stand_in].ty)?;
                self.locals.stand_ins[stand_in] = value.into();
            }
            (Some((Meaning::Block(_), first_use)), _) => return Err(misused(first_use, "a block")),
            (Some((_, first_use)), _) => return Err(misused(first_use, "a scalar or a vector")),
        }
        self.locals.bind(name, token, meaning)
    }

    pub(super) fn check_type(&self, token: Token, value: Value, expected: Type) -> Result<Value> {
        match self.function[value].ty {
            ty if ty == expected => Ok(value),
            ty => Err(Diagnostic::new(token.place, format!("{token} has the type `{ty}`, not `{expected}`"))),
        }
    }

    pub(super) fn local_value(&mut self, token: Token<'a>, ty: Type) -> Result<Value> {
        let stand_in =
            || Meaning::Value(self.function.create(Inst::new(Op::Freeze, ty, Detail::None, token.place), &[]));
        match self.locals.look_up(token, stand_in) {
            Meaning::Value(value) => Ok(value),
            _ => Err(misused(token, "a scalar or a vector")),
        }
    }

    pub(super) fn block_name(&mut self) -> Result<Block> {
        let token = self.tokens.expect_kind(Kind::Local, "the name of a block")?;
        match self.locals.look_up(token, || Meaning::Block(self.function.add_block())) {
            Meaning::Block(block) => Ok(block),
            _ => Err(misused(token, "a block")),
        }
    }

    /// The `cmpxchg` that the next token names.
    pub(super) fn pair(&mut self) -> Result<Value> {
        let token = self.tokens.take();
        match self.locals.defined.get(&token.into()) {
            Some(&Meaning::Pair(value)) if token.kind == Kind::Local => Ok(value),
            _ => Err(unsupported(self.place, "`extractvalue` of anything but an earlier `cmpxchg`")),
        }
    }
}
