//! Values of any type. A struct or an array is the list of the scalars and vectors in it.

use opsmith_core::{Diagnostic, Place};
use smallvec::{SmallVec, smallvec};

use super::lexer::Kind;
use super::types::{Members, SourceType};
use super::{MAX_MEMBERS, Reader, Result, Values, unsupported};
use crate::ir::Type;

/// Each with its offset in memory.
pub(super) type Leaves = SmallVec<[(u64, Type); 4]>;

impl<'a> Reader<'a> {
    pub(super) fn leaves(&self, ty: SourceType<'a>, place: Place) -> Result<Leaves> {
        if let SourceType::Value(ty) = ty {
            return Ok(if ty == Type::VOID { Leaves::new() } else { smallvec![(0, ty)] });
        }
        self.layout(ty, place)?;
        if self.types.leaf_count(ty) > MAX_MEMBERS {
            let message = format!("a value has at most {MAX_MEMBERS} members; keep this one in memory");
            return Err(Diagnostic::new(place, message));
        }
        let (mut leaves, mut work) = (Leaves::new(), vec![(0, ty)]);
        while let Some((offset, ty)) = work.pop() {
            match ty {
                SourceType::Value(ty) => leaves.push((offset, ty)),
                _ if self.types.leaf_count(ty) == 0 => {}
                _ => {
                    let start = work.len();
                    let members = (0..).map_while(|index| self.member(ty, index));
                    work.extend(members.map(|(at, member)| (offset + at, member)));
                    work[start..].reverse();
                }
            }
        }
        Ok(leaves)
    }

    /// The offset and the type of a member of a struct or an array.
    pub(super) fn member(&self, ty: SourceType<'a>, index: u64) -> Option<(u64, SourceType<'a>)> {
        let SourceType::Aggregate(aggregate) = ty else { return None };
        match self.types.aggregates[aggregate].members {
            Members::Repeated { count, stride, element } => (index < count).then(|| (index * stride, element)),
            Members::Fields(ref fields) => fields.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// A type and an operand.
    pub(super) fn any_typed_operand(&mut self) -> Result<(SourceType<'a>, Values)> {
        let ty = self.source_type()?;
        self.any_operand(ty).map(|values| (ty, values))
    }

    pub(super) fn any_operand(&mut self, ty: SourceType<'a>) -> Result<Values> {
        let start = self.tokens.next;
        match ty {
            SourceType::Value(Type::VOID) => return Err(self.tokens.error("a value cannot have the type `void`")),
            SourceType::Value(ty) => return Ok(smallvec![self.operand(ty)?]),
            _ => {}
        }
        let leaves = self.leaves(ty, start.place)?;
        if start.kind == Kind::Local && self.depth == 0 {
            self.tokens.take();
            return self.local_members(start, &leaves);
        } else if let word @ ("zeroinitializer" | "undef" | "poison") = self.tokens.word() {
            self.tokens.take();
            return Ok(leaves.iter().map(|&(_, ty)| self.filler(word, ty)).collect());
        } else if let Some(bytes) = self.string_literal(ty)? {
            return Ok(bytes.into_iter().map(|byte| self.function.constant(Type::I8, byte.into())).collect());
        }
        let mut values = Values::new();
        self.aggregate_literal(ty, |this, _, member| this.any_operand(member).map(|more| values.extend(more)))?;
        Ok(values)
    }

    /// The bytes of `c"..."`, if that comes next.
    pub(super) fn string_literal(&mut self, ty: SourceType<'a>) -> Result<Option<Vec<u8>>> {
        if !self.tokens.eat_word("c") {
            return Ok(None);
        }
        let text = self.tokens.expect_kind(Kind::String, "a string")?;
        let bytes = text.bytes();
        let size = bytes.len() as u64;
        let is_bytes = size == 0 || matches!(self.member(ty, 0), Some((_, SourceType::Value(Type::I8))));
        if !is_bytes || self.types.leaf_count(ty) != size || self.layout(ty, text.place)?.size != size {
            return Err(Diagnostic::new(text.place, format!("this string has the type `[{size} x i8]`")));
        }
        Ok(Some(bytes))
    }

    /// Steps through a struct or an array in brackets. `each` reads a member, and gets its offset and its type.
    pub(super) fn aggregate_literal(
        &mut self,
        ty: SourceType<'a>,
        mut each: impl FnMut(&mut Self, u64, SourceType<'a>) -> Result<()>,
    ) -> Result<()> {
        let (open, is_packed) = (self.tokens.next.place, self.tokens.eat(b'<'));
        let close = match self.tokens.next.kind {
            Kind::Mark(b'[') if !is_packed => b']',
            Kind::Mark(b'{') => b'}',
            Kind::Word => return Err(unsupported(open, format_args!("{} as an aggregate", self.tokens.next))),
            _ => return Err(self.tokens.expected("a struct or an array")),
        };
        self.tokens.take();
        let mut index = 0;
        while self.tokens.list_continues(index == 0, close)? {
            let (place, stated) = (self.tokens.next.place, self.source_type()?);
            let member = self.member(ty, index).filter(|&(_, member)| self.types.are_alike(member, stated));
            let (offset, member) = member.ok_or_else(|| Diagnostic::new(place, "the type has no such member here"))?;
            self.nested(|this| each(this, offset, member))?;
            index += 1;
        }
        if self.member(ty, index).is_some() {
            return Err(Diagnostic::new(open, format!("the type has more members than these {index}")));
        }
        if is_packed { self.tokens.expect(b'>') } else { Ok(()) }
    }

    /// Reads the indices of a member. Gives the place of its first leaf, and its type.
    fn member_path(&mut self, mut ty: SourceType<'a>) -> Result<(usize, SourceType<'a>)> {
        let mut first = 0;
        self.tokens.expect(b',')?;
        loop {
            let index = self.tokens.number("an index")?;
            let (_, member) =
                self.member(ty, index).ok_or_else(|| self.fault("an index names no member of its type"))?;
            first += self.types.leaves_before(ty, index) as usize;
            ty = member;
            if !self.tokens.eat_operand_comma() {
                return Ok((first, ty));
            }
        }
    }

    pub(super) fn extract_value(&mut self) -> Result<Values> {
        let (ty, whole) = self.any_typed_operand()?;
        let (first, member) = self.member_path(ty)?;
        Ok(whole[first..][..self.types.leaf_count(member) as usize].into())
    }

    pub(super) fn insert_value(&mut self) -> Result<Values> {
        let (ty, mut whole) = self.any_typed_operand()?;
        self.tokens.expect(b',')?;
        let (stated, new) = self.any_typed_operand()?;
        let (first, member) = self.member_path(ty)?;
        if !self.types.are_alike(member, stated) {
            return Err(self.fault("the member has another type than the value that is inserted"));
        }
        whole[first..][..new.len()].copy_from_slice(&new);
        Ok(whole)
    }
}
