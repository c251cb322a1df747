//! The names of a function's blocks and values.

use opsmith_core::Diagnostic;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::aggregates::Leaves;
use super::lexer::{Kind, Token};
use super::outline::{define_once, undefined};
use super::{Reader, Result, Values};
use crate::ir::{Block, Detail, Inst, Op, Replacements, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Number(u32),
    Text(&'a str),
}

impl<'a> From<Token<'a>> for Name<'a> {
    #[inline(always)]
    fn from(token: Token<'a>) -> Self {
        let digit = |number: u32, byte: u8| byte.is_ascii_digit().then(|| 10 * number + u32::from(byte - b'0'));
        let is_short = !token.is_quoted && (1..10).contains(&token.text.len());
        let number = is_short.then(|| token.text.bytes().try_fold(0, digit)).flatten();
        number.map_or(Self::Text(token.text), Self::Number)
    }
}

#[derive(Clone, Copy)]
enum Meaning {
    Value(Value),
    Block(Block),
    /// An aggregate that does not have just one leaf: its start and its end in [`Locals::members`].
    Members(u32, u32),
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    /// The names that count up from zero without a gap, which is most.
    counted: Vec<Meaning>,
    others: FxHashMap<Name<'a>, Meaning>,
    /// Whether some of the others are numbers.
    has_gaps: bool,
    members: Vec<Value>,
    /// Names that were used but not yet defined, each with its first use. A value has a stand-in until the end.
    awaited: FxHashMap<Name<'a>, (Meaning, Token<'a>)>,
    stand_ins: Replacements,
    /// What the next value or block without a name is called.
    next_number: u32,
    /// The blocks other than the entry that have an `alloca`, with one each.
    pub late_allocas: Vec<(Block, Value)>,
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

    #[inline]
    fn bind(&mut self, name: Name<'a>, token: Option<Token>, meaning: Meaning) -> Result<()> {
        let is_new = match name {
            Name::Number(number) if (number as usize) < self.counted.len() => false,
            Name::Number(number) if number as usize == self.counted.len() && self.next_number == number + 1 => {
                self.counted.push(meaning);
                !(self.has_gaps && self.others.contains_key(&name))
            }
            _ => {
                self.has_gaps |= matches!(name, Name::Number(_));
                self.others.insert(name, meaning).is_none()
            }
        };
        token.map_or(Ok(()), |token| define_once(token, is_new))
    }

    #[inline(always)]
    fn get(&self, name: Name<'a>) -> Option<Meaning> {
        match name {
            Name::Number(number) if let Some(&meaning) = self.counted.get(number as usize) => Some(meaning),
            _ => self.others.get(&name).or_else(|| self.awaited.get(&name).map(|(meaning, _)| meaning)).copied(),
        }
    }

    fn take_awaited(&mut self, name: Name<'a>) -> Option<(Meaning, Token<'a>)> {
        if self.awaited.is_empty() { None } else { self.awaited.remove(&name) }
    }

    fn keep(&mut self, values: &[Value]) -> Meaning {
        if let [only] = *values {
            return Meaning::Value(only);
        }
        self.members.extend(values);
        Meaning::Members((self.members.len() - values.len()) as u32, self.members.len() as u32)
    }

    fn values(&self, meaning: Meaning) -> Option<Values> {
        match meaning {
            Meaning::Value(value) => Some(smallvec![value]),
            Meaning::Members(start, end) => Some(self.members[start as usize..end as usize].into()),
            Meaning::Block(_) => None,
        }
    }
}

fn misused(token: Token, kind: &str) -> Diagnostic {
    Diagnostic::new(token.place, format!("{token} is not {kind}"))
}

impl<'a> Reader<'a> {
    /// Puts each value in the place of its stand-in.
    pub(super) fn close_names(&mut self) -> Result<()> {
        if let Some(&(_, token)) = self.locals.awaited.values().min_by_key(|(_, token)| token.place) {
            return Err(undefined(token));
        }
        self.function.replace_uses(&self.locals.stand_ins);
        Ok(())
    }

    /// Starts a block, which is `fresh` unless something has named it before.
    pub(super) fn define_block(&mut self, label: Option<Token<'a>>, fresh: Option<Block>) -> Result<()> {
        let name = self.locals.new_name(label);
        self.block = match self.locals.take_awaited(name) {
            None => fresh.unwrap_or_else(|| self.function.add_block()),
            Some((Meaning::Block(block), _)) => block,
            Some((_, token)) => return Err(misused(token, "a value")),
        };
        self.locals.bind(name, label, Meaning::Block(self.block))
    }

    pub(super) fn define(&mut self, token: Option<Token<'a>>, values: &mut [Value]) -> Result<()> {
        for value in values.iter_mut() {
            // A name for a stand-in would let replacements form chains and cycles.
            if self.function[*value].op == Op::Freeze && self.function.args(*value).is_empty() {
                *value = self.build().unary(Op::Freeze, *value);
            }
        }
        let (name, meaning) = (self.locals.new_name(token), self.locals.keep(values));
        if let Some((awaited, first_use)) = self.locals.take_awaited(name) {
            let stand_ins = self.locals.values(awaited).ok_or_else(|| misused(first_use, "a block"))?;
            self.check_types(first_use, values, stand_ins.iter().map(|&stand_in| self.ty(stand_in)))?;
            for (stand_in, &value) in stand_ins.into_iter().zip(&*values) {
                self.locals.stand_ins[stand_in] = value.into();
            }
        }
        self.locals.bind(name, token, meaning)
    }

    #[inline]
    pub(super) fn check_type(&self, token: Token, value: Value, expected: Type) -> Result<Value> {
        match self.ty(value) {
            ty if ty == expected => Ok(value),
            ty => Err(Diagnostic::new(token.place, format!("{token} has the type `{ty}`, not `{expected}`"))),
        }
    }

    fn check_types(&self, token: Token, values: &[Value], types: impl ExactSizeIterator<Item = Type>) -> Result<()> {
        if values.len() != types.len() {
            return Err(misused(token, "of the type that is stated here"));
        }
        values.iter().zip(types).try_for_each(|(&value, ty)| self.check_type(token, value, ty).map(drop))
    }

    fn await_value(&mut self, token: Token<'a>, types: impl Iterator<Item = Type>) -> Meaning {
        let stand_in = |ty| self.function.create(Inst::new(Op::Freeze, ty, Detail::None, token.place), &[]);
        let meaning = self.locals.keep(&types.map(stand_in).collect::<Values>());
        self.locals.awaited.insert(token.into(), (meaning, token));
        meaning
    }

    #[inline]
    pub(super) fn local_value(&mut self, token: Token<'a>, ty: Type) -> Result<Value> {
        match self.locals.get(token.into()).unwrap_or_else(|| self.await_value(token, [ty].into_iter())) {
            Meaning::Value(value) => Ok(value),
            _ => Err(misused(token, "a scalar or a vector")),
        }
    }

    pub(super) fn local_members(&mut self, token: Token<'a>, leaves: &Leaves) -> Result<Values> {
        let types = || leaves.iter().map(|&(_, ty)| ty);
        let meaning = self.locals.get(token.into()).unwrap_or_else(|| self.await_value(token, types()));
        let values = self.locals.values(meaning).ok_or_else(|| misused(token, "a value"))?;
        self.check_types(token, &values, types()).map(|()| values)
    }

    pub(super) fn block_name(&mut self) -> Result<Block> {
        let token = self.tokens.expect_kind(Kind::Local, "the name of a block")?;
        match self.locals.get(token.into()) {
            Some(Meaning::Block(block)) => Ok(block),
            Some(_) => Err(misused(token, "a block")),
            None => {
                let block = self.function.add_block();
                self.locals.awaited.insert(token.into(), (Meaning::Block(block), token));
                Ok(block)
            }
        }
    }
}
