//! Types as the text has them, and their layout in memory.

use opsmith_core::{Diagnostic, Place};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lexer::{Kind, Token};
use super::outline::undefined;
use super::{MAX_INT_BITS, MAX_LANES, Reader, Result, unsupported};
use crate::ir::Type;

/// Any type. One that the IR lacks is an error only where it matters, which is not behind a pointer.
#[derive(Clone, Copy)]
pub(super) enum SourceType<'a> {
    Value(Type),
    /// An index into [`Types::aggregates`].
    Aggregate(usize),
    /// The token that the IR has no type for.
    Unsupported(Token<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Padding included.
    pub size: u64,
    pub align: u32,
}

pub(super) enum Members<'a> {
    Repeated {
        count: u64,
        stride: u64,
        element: SourceType<'a>,
    },
    /// Each with its offset.
    Fields(Vec<(u64, SourceType<'a>)>),
}

pub(super) struct Aggregate<'a> {
    layout: Layout,
    pub members: Members<'a>,
    /// How many scalars and vectors it holds, or else the most that fits.
    leaves: u64,
}

#[derive(Default)]
pub(super) struct Types<'a> {
    pub aggregates: Vec<Aggregate<'a>>,
    /// By the source and the name.
    named: FxHashMap<(usize, &'a str), Result<SourceType<'a>>>,
}

impl<'a> Types<'a> {
    pub fn leaf_count(&self, ty: SourceType) -> u64 {
        if let SourceType::Aggregate(index) = ty { self.aggregates[index].leaves } else { 1 }
    }

    /// How many scalars and vectors the members before the one at `index` hold.
    pub fn leaves_before(&self, ty: SourceType, index: u64) -> u64 {
        let SourceType::Aggregate(aggregate) = ty else { return 0 };
        self.count_leaves(&self.aggregates[aggregate].members, index)
    }

    fn count_leaves(&self, members: &Members, most: u64) -> u64 {
        match *members {
            Members::Repeated { count, element, .. } => count.min(most).saturating_mul(self.leaf_count(element)),
            Members::Fields(ref fields) => {
                (0..most).zip(fields).fold(0, |sum, (_, &(_, field))| sum.saturating_add(self.leaf_count(field)))
            }
        }
    }

    /// Whether one can stand for the other. The leaves of aggregates are compared where they are used.
    pub fn are_alike(&self, one: SourceType, other: SourceType) -> bool {
        match (one, other) {
            (SourceType::Value(one), SourceType::Value(other)) => one == other,
            (SourceType::Aggregate(one), SourceType::Aggregate(other)) => {
                let [one, other] = [one, other].map(|index| &self.aggregates[index]);
                (one.layout.size, one.leaves) == (other.layout.size, other.leaves)
            }
            _ => false,
        }
    }

    fn aggregate(
        &mut self,
        size: Option<u64>,
        align: u32,
        members: Members<'a>,
        place: Place,
    ) -> Result<SourceType<'a>> {
        let size = size.and_then(|size| size.checked_next_multiple_of(align.into()));
        let size = size.ok_or_else(|| Diagnostic::new(place, "the size of this type does not fit in 64 bits"))?;
        let leaves = self.count_leaves(&members, u64::MAX);
        self.aggregates.push(Aggregate { layout: Layout { size, align }, members, leaves });
        Ok(SourceType::Aggregate(self.aggregates.len() - 1))
    }
}

fn unsupported_type(token: Token) -> Diagnostic {
    unsupported(token.place, format_args!("the type {token}"))
}

/// The type that a word other than `ptr` names.
#[inline(always)]
fn simple_type(token: Token) -> Option<SourceType> {
    Some(SourceType::Value(match token.text {
        "i32" => Type::I32,
        "i64" => Type::I64,
        "i1" => Type::I1,
        "i8" => Type::I8,
        "i16" => Type::I16,
        "float" => Type::F32,
        "half" => Type::F16,
        "bfloat" => Type::BF16,
        "double" => Type::F64,
        "void" => Type::VOID,
        "fp128" | "x86_fp80" | "ppc_fp128" | "label" | "token" | "metadata" | "opaque" | "target" => {
            return Some(SourceType::Unsupported(token));
        }
        word => match word.strip_prefix('i')?.parse().ok()? {
            bits @ 1..=MAX_INT_BITS => Type::int_of(bits),
            _ => return Some(SourceType::Unsupported(token)),
        },
    }))
}

impl<'a> Reader<'a> {
    /// Whether the next token is a word that does not start a type.
    pub(super) fn at_keyword(&self) -> bool {
        !matches!(self.tokens.word(), "" | "ptr") && simple_type(self.tokens.next).is_none()
    }

    pub(super) fn layout(&self, ty: SourceType, place: Place) -> Result<Layout> {
        match ty {
            SourceType::Value(Type::VOID) => Err(Diagnostic::new(place, "`void` has no size")),
            SourceType::Value(ty) => {
                let align = if ty.is_odd_int() && !ty.is_vector() {
                    ty.align().min(self.outline().int_align)
                } else {
                    ty.align()
                };
                Ok(Layout { size: ty.bytes().next_multiple_of(align).into(), align })
            }
            SourceType::Aggregate(index) => Ok(self.types.aggregates[index].layout),
            SourceType::Unsupported(token) => Err(unsupported_type(token)),
        }
    }

    /// The type of a scalar or a vector.
    #[inline(never)]
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let place = self.tokens.next.place;
        match self.any_type()? {
            SourceType::Value(Type::VOID) => Err(Diagnostic::new(place, "a value cannot have the type `void`")),
            SourceType::Value(ty) => Ok(ty),
            SourceType::Aggregate(_) => Err(Diagnostic::new(place, "a struct or an array cannot stand here")),
            SourceType::Unsupported(token) => Err(unsupported_type(token)),
        }
    }

    /// Any type. A function type stands for its result.
    pub(super) fn source_type(&mut self) -> Result<SourceType<'a>> {
        self.any_type()
    }

    #[inline(always)]
    fn any_type(&mut self) -> Result<SourceType<'a>> {
        let start = self.tokens.next;
        let ty = match start.kind {
            Kind::Word if start.text == "ptr" => {
                self.tokens.take();
                let space = self.tokens.address_space()?;
                SourceType::Value(self.pointer_type(space, start.place)?)
            }
            Kind::Word => {
                let ty = simple_type(start).ok_or_else(|| self.tokens.expected("a type"))?;
                self.tokens.take();
                ty
            }
            Kind::Local | Kind::Mark(b'[' | b'{' | b'<') => self.nested(Self::compound_type)?,
            _ => return Err(self.tokens.expected("a type")),
        };
        if self.tokens.at(b'(') || self.at_pointer_suffix() { self.suffixed(ty, start.place) } else { Ok(ty) }
    }

    /// What parameters and stars make of `ty`.
    fn suffixed(&mut self, mut ty: SourceType<'a>, place: Place) -> Result<SourceType<'a>> {
        loop {
            if self.tokens.at(b'(') {
                self.tokens.skip()?;
            } else if self.at_pointer_suffix() {
                let space = self.tokens.address_space()?;
                self.tokens.expect(b'*')?;
                ty = SourceType::Value(self.pointer_type(space, place)?);
            } else {
                return Ok(ty);
            }
        }
    }

    #[inline(always)]
    fn at_pointer_suffix(&self) -> bool {
        self.tokens.at(b'*') || self.tokens.word() == "addrspace"
    }

    pub(super) fn pointer_type(&self, space: u32, place: Place) -> Result<Type> {
        let ty = u8::try_from(space).ok().and_then(|space| match self.target.pointer_bits(space) {
            Some(bits) => Some(Type::pointer(space, bits)),
            None => self.target.opaque_pointer(space),
        });
        ty.ok_or_else(|| unsupported(place, format_args!("`addrspace({space})`")))
    }

    fn compound_type(&mut self) -> Result<SourceType<'a>> {
        let open = self.tokens.take();
        match open.kind {
            // What a pointer points to does not matter, and may be the type that holds the pointer.
            Kind::Local if self.at_pointer_suffix() => Ok(SourceType::Unsupported(open)),
            Kind::Local => self.named_type(open),
            Kind::Mark(b'{') => self.struct_type(false, open.place),
            Kind::Mark(b'<') if self.tokens.eat(b'{') => self.struct_type(true, open.place),
            Kind::Mark(b'<') => self.vector_type(open.place),
            _ => {
                let (count, element) = self.count_and_element(b']')?;
                if let SourceType::Unsupported(_) = element {
                    return Ok(element);
                }
                let Layout { size: stride, align } = self.layout(element, open.place)?;
                self.types.aggregate(
                    stride.checked_mul(count),
                    align,
                    Members::Repeated { count, stride, element },
                    open.place,
                )
            }
        }
    }

    fn named_type(&mut self, name: Token<'a>) -> Result<SourceType<'a>> {
        let key = (self.unit, name.text);
        if let Some(known) = self.types.named.get(&key) {
            return known.clone();
        }
        let definition = *self.outline().types.get(name.text).ok_or_else(|| undefined(name))?;
        self.types.named.insert(key, Err(Diagnostic::new(name.place, format!("{name} contains itself"))));
        let ty = self.detour(self.unit, definition, Self::source_type);
        self.types.named.insert(key, ty.clone());
        ty
    }

    fn count_and_element(&mut self, close: u8) -> Result<(u64, SourceType<'a>)> {
        let count = self.tokens.number("the number of elements")?;
        self.tokens.expect_word("x")?;
        let element = self.source_type()?;
        self.tokens.expect(close).map(|()| (count, element))
    }

    fn vector_type(&mut self, place: Place) -> Result<SourceType<'a>> {
        match self.count_and_element(b'>')? {
            (count, _) if count == 0 || count > MAX_LANES.into() => {
                Err(Diagnostic::new(place, format!("a vector must have 1 to {MAX_LANES} lanes")))
            }
            (count, SourceType::Value(lane))
                if lane.is_odd_int() && count * u64::from(lane.bits()) > MAX_INT_BITS.into() =>
            {
                Err(unsupported(place, format_args!("a vector of more than {MAX_INT_BITS} bits of `{lane}`")))
            }
            (count, SourceType::Value(lane)) if lane != Type::VOID && !lane.is_vector() => {
                Ok(SourceType::Value(lane.with_lanes(count as u8)))
            }
            (_, lane @ SourceType::Unsupported(_)) => Ok(lane),
            _ => Err(Diagnostic::new(place, "the lanes of a vector must be numbers")),
        }
    }

    fn struct_type(&mut self, is_packed: bool, place: Place) -> Result<SourceType<'a>> {
        let mut types = SmallVec::<[_; 4]>::new();
        while self.tokens.list_continues(types.is_empty(), b'}')? {
            types.push(self.source_type()?);
        }
        if is_packed {
            self.tokens.expect(b'>')?;
        }
        let (mut fields, mut end, mut align) = (Vec::new(), Some(0_u64), 1);
        for ty in types {
            if let SourceType::Unsupported(_) = ty {
                return Ok(ty);
            }
            let field = self.layout(ty, place)?;
            let field_align = if is_packed { 1 } else { field.align };
            let Some(offset) = end.and_then(|end| end.checked_next_multiple_of(field_align.into())) else {
                end = None;
                break;
            };
            fields.push((offset, ty));
            (end, align) = (offset.checked_add(field.size), align.max(field_align));
        }
        self.types.aggregate(end, align, Members::Fields(fields), place)
    }
}
