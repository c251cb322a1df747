//! Loads, stores, atomics and address arithmetic.

use opsmith_core::Diagnostic;
use smallvec::SmallVec;

use super::lexer::Kind;
use super::types::{Members, SourceType};
use super::{Reader, Result, unsupported};
use crate::ir::{Access, Detail, Flags, Op, Ordering, Scope, Spelling, Type, Value};

impl<'a> Reader<'a> {
    /// A `load`, `store`, `fence` or `cmpxchg`.
    pub(super) fn access(&mut self, op: Op) -> Result<Value> {
        let is_atomic = matches!(op, Op::Fence | Op::CmpXchg) || self.tokens.eat_word("atomic");
        if op == Op::CmpXchg {
            // A strong exchange is a valid weak one.
            self.tokens.eat_word("weak");
        }
        let volatile = self.tokens.eat_word("volatile");
        let (data, args): (Type, &[Value]) = match op {
            Op::Load => (self.value_type()?, &[self.next_operand()?]),
            Op::Store => {
                let stored = self.typed_operand()?;
                (self.function[stored].ty, &[self.next_operand()?, stored])
            }
            Op::CmpXchg => {
                let (address, expected) = (self.typed_operand()?, self.next_operand()?);
                (self.function[expected].ty, &[address, expected, self.next_operand()?])
            }
            _ => (Type::VOID, &[]),
        };
        self.finish_access(op, data, args, volatile, is_atomic)
    }

    pub(super) fn atomic_update(&mut self) -> Result<Value> {
        let volatile = self.tokens.eat_word("volatile");
        let name = self.tokens.expect_kind(Kind::Word, "an atomic operation")?;
        let op = Op::spelled(Spelling::AtomicRmw, name.text);
        let op = op.ok_or_else(|| unsupported(name.place, format_args!("the atomic operation {name}")))?;
        let args = [self.typed_operand()?, self.next_operand()?];
        let ty = self.function[args[1]].ty;
        if !matches!(ty.bits(), 8 | 16 | 32 | 64) {
            return Err(unsupported(self.place, format_args!("`{op}` on `{ty}`")));
        }
        self.finish_access(op, ty, &args, volatile, true)
    }

    fn finish_access(&mut self, op: Op, data: Type, args: &[Value], volatile: bool, is_atomic: bool) -> Result<Value> {
        let mut access = Access { align: 1, volatile, ordering: Ordering::Plain, scope: Scope::System };
        if is_atomic {
            (access.scope, access.ordering) = (self.scope()?, self.ordering()?);
        }
        if op == Op::CmpXchg {
            access.ordering = match (access.ordering, self.ordering()?) {
                (_, Ordering::SeqCst) => Ordering::SeqCst,
                (Ordering::Relaxed, Ordering::Acquire) => Ordering::Acquire,
                (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                (on_success, _) => on_success,
            };
        }
        if op != Op::Fence {
            access.align = self.types.layout(SourceType::Value(data), self.place)?.align;
            if self.tokens.eat_operand_comma() {
                self.tokens.expect_word("align")?;
                access.align = self.tokens.alignment()?;
            }
            if is_atomic && access.align < data.bytes() {
                return Err(unsupported(self.place, "an atomic access that is not aligned to its size"));
            }
        }
        let ty = if op == Op::Store { Type::VOID } else { data };
        Ok(self.build().detailed(op, ty, args, Flags::NONE, Detail::Access(access)))
    }

    fn scope(&mut self) -> Result<Scope> {
        if !self.tokens.eat_word("syncscope") {
            return Ok(Scope::System);
        }
        self.tokens.expect(b'(')?;
        let name = self.tokens.expect_kind(Kind::String, "the name of a scope")?;
        self.tokens.expect(b')')?;
        match name.text {
            "" => Ok(Scope::System),
            "singlethread" => Ok(Scope::Thread),
            text => self.target.scope(text).ok_or_else(|| unsupported(name.place, format_args!("the scope {name}"))),
        }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let ordering = match self.tokens.word() {
            "unordered" | "monotonic" => Ordering::Relaxed,
            "acquire" => Ordering::Acquire,
            "release" => Ordering::Release,
            "acq_rel" => Ordering::AcqRel,
            "seq_cst" => Ordering::SeqCst,
            _ => return Err(self.tokens.expected("an ordering such as `monotonic`")),
        };
        self.tokens.take();
        Ok(ordering)
    }

    /// An `extractvalue`. The exchange succeeded if it saw what it expected.
    pub(super) fn pair_member(&mut self) -> Result<Value> {
        self.source_type()?;
        let seen = self.pair()?;
        self.tokens.expect(b',')?;
        let expected = self.function.args(seen)[1];
        match self.tokens.number("0 or 1")? {
            0_u8 => Ok(seen),
            1 => Ok(self.build().compare(Op::IEq, seen, expected)),
            _ => Err(Diagnostic::new(self.place, "the result of `cmpxchg` has only the members 0 and 1")),
        }
    }

    /// A `getelementptr`: one addition for each variable index, and then one for all constant indices together,
    /// which selection can fold into an access.
    pub(super) fn element_address(&mut self, flags: Flags) -> Result<Value> {
        let mut ty = self.source_type()?;
        let mut address = self.next_operand()?;
        let pointer = self.function[address].ty;
        if !pointer.is_pointer() {
            return Err(Diagnostic::new(self.place, format!("`getelementptr` takes a pointer, not `{pointer}`")));
        }
        let (mut constant, mut variable) = (0_u64, SmallVec::<[_; 4]>::new());
        let mut is_first = true;
        while self.tokens.eat_operand_comma() {
            let index = self.typed_operand()?;
            let (index_type, known) = (self.function[index].ty, self.function.constant_signed(index));
            if !index_type.is_int() || index_type.is_vector() {
                return Err(unsupported(self.place, format_args!("an index of the type `{index_type}`")));
            }
            if !std::mem::take(&mut is_first) {
                let field_offset;
                (ty, field_offset) = self.member(ty, known)?;
                if let Some(offset) = field_offset {
                    constant = constant.wrapping_add(offset);
                    continue;
                }
            }
            let stride = self.types.layout(ty, self.place)?.size;
            match known {
                Some(index) => constant = constant.wrapping_add(stride.wrapping_mul(index as u64)),
                None => variable.push((index, stride)),
            }
        }

        // With the steps in another order, an address between two of them may lie outside the object.
        let is_one_step = variable.len() + usize::from(constant != 0) == 1;
        let flags = flags & if is_one_step { Flags::NUW | Flags::INBOUNDS } else { Flags::NUW };
        let word = pointer.lane_as_int();
        let mut builder = self.build();
        for (index, stride) in variable {
            let index = builder.resize(Op::SExt, index, word);
            let bytes = match stride {
                1 => index,
                _ if stride.is_power_of_two() && stride.ilog2() < word.bits() => {
                    builder.with_constant(Op::Shl, index, stride.ilog2().into())
                }
                _ => builder.with_constant(Op::Mul, index, stride),
            };
            address = builder.detailed(Op::PtrAdd, pointer, &[address, bytes], flags, Detail::None);
        }
        Ok(builder.offset(address, constant, flags))
    }

    /// The type that an index into `ty` reaches, and its offset if it is a field.
    fn member(&self, ty: SourceType<'a>, index: Option<i64>) -> Result<(SourceType<'a>, Option<u64>)> {
        let member = match ty {
            SourceType::Value(vector) => Some((SourceType::Value(vector.lane()), None)).filter(|_| vector.is_vector()),
            SourceType::Aggregate(aggregate) => match &self.types.aggregates[aggregate].1 {
                Members::Repeated(element) => Some((*element, None)),
                Members::Fields(fields) => {
                    let field = index.and_then(|index| fields.get(usize::try_from(index).ok()?));
                    field.map(|&(offset, ty)| (ty, Some(offset)))
                }
            },
            SourceType::Unsupported(_) => None,
        };
        member.ok_or_else(|| Diagnostic::new(self.place, "an index of `getelementptr` names no member of its type"))
    }
}
