//! Loads, stores, atomics and private memory.

use smallvec::smallvec;

use super::lexer::Kind;
use super::types::SourceType;
use super::{Reader, Result, Values, unsupported};
use crate::ir::{
    Access, Block, Detail, Flags, Inst, Layout, Op, Ordering, Scope, Spelling, Type, Value, WITHIN_OBJECT,
};

/// The bytes of the largest `alloca` or argument.
const MAX_OBJECT_BYTES: u64 = 1 << 30;

/// Lanes that are not whole bytes lie in memory as the bits of one integer.
fn in_memory(ty: Type) -> Type {
    if ty.is_vector() && (ty.is_odd_int() || ty.lane() == Type::I1) { Type::int_of(ty.bits()) } else { ty }
}

impl<'a> Reader<'a> {
    pub(super) fn load(&mut self) -> Result<Values> {
        let (is_atomic, volatile) = (self.tokens.eat_word("atomic"), self.tokens.eat_word("volatile"));
        let (ty, address) = (self.source_type()?, self.next_address()?);
        let access = self.access(Op::Load, ty, volatile, is_atomic)?;
        self.load_members(ty, address, access)
    }

    pub(super) fn load_members(&mut self, ty: SourceType<'a>, address: Value, access: Access) -> Result<Values> {
        let leaves = self.leaves(ty, self.place)?;
        let mut builder = self.build();
        let each = leaves.into_iter().map(|(offset, ty)| {
            let address = builder.offset(address, offset, WITHIN_OBJECT);
            let loaded = builder.load(in_memory(ty), address, access.at(offset));
            builder.bitcast(loaded, ty)
        });
        Ok(each.collect())
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (is_atomic, volatile) = (self.tokens.eat_word("atomic"), self.tokens.eat_word("volatile"));
        let ((ty, values), address) = (self.any_typed_operand()?, self.next_address()?);
        let access = self.access(Op::Store, ty, volatile, is_atomic)?;
        for ((offset, ty), value) in self.leaves(ty, self.place)?.into_iter().zip(values) {
            let mut builder = self.build();
            let value = builder.bitcast(value, in_memory(ty));
            let address = builder.offset(address, offset, WITHIN_OBJECT);
            builder.store(address, value, access.at(offset));
        }
        Ok(())
    }

    fn next_address(&mut self) -> Result<Value> {
        let address = self.next_operand()?;
        match self.ty(address) {
            ty if ty.is_pointer() && !ty.is_vector() => Ok(address),
            ty => Err(self.fault(format!("an address cannot have the type `{ty}`"))),
        }
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let access = Access { scope: self.scope()?, ordering: self.ordering()?, ..Access::plain(1) };
        self.build().detailed(Op::Fence, Type::VOID, &[], Flags::NONE, Detail::Access(access));
        Ok(())
    }

    /// The exchange succeeded if it saw what it expected.
    pub(super) fn compare_and_swap(&mut self) -> Result<Values> {
        // A strong exchange is a valid weak one.
        self.tokens.eat_word("weak");
        let volatile = self.tokens.eat_word("volatile");
        let args = [self.typed_operand()?, self.next_operand()?, self.next_operand()?];
        let seen = self.update(Op::CmpXchg, &args, volatile)?;
        Ok(smallvec![seen, self.build().compare(Op::IEq, seen, args[1])])
    }

    pub(super) fn atomic_update(&mut self) -> Result<Value> {
        let volatile = self.tokens.eat_word("volatile");
        let name = self.tokens.expect_kind(Kind::Word, "an atomic operation")?;
        let op = Op::spelled(Spelling::AtomicRmw, name.text);
        let op = op.ok_or_else(|| unsupported(name.place, format_args!("the atomic operation {name}")))?;
        let args = [self.typed_operand()?, self.next_operand()?];
        self.update(op, &args, volatile)
    }

    fn update(&mut self, op: Op, args: &[Value], volatile: bool) -> Result<Value> {
        let ty = self.ty(args[1]);
        let access = self.access(op, SourceType::Value(ty), volatile, true)?;
        Ok(self.build().detailed(op, ty, args, Flags::NONE, Detail::Access(access)))
    }

    /// Reads what follows the operands.
    fn access(&mut self, op: Op, data: SourceType<'a>, volatile: bool, is_atomic: bool) -> Result<Access> {
        let layout = self.layout(data, self.place)?;
        let mut access = Access { volatile, ..Access::plain(layout.align) };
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
        if self.tokens.eat_operand_comma() {
            self.tokens.expect_word("align")?;
            access.align = self.tokens.alignment()?;
        }
        match data {
            _ if !is_atomic => Ok(access),
            SourceType::Value(ty) if !matches!(ty.bits(), 8 | 16 | 32 | 64) || in_memory(ty) != ty => {
                Err(unsupported(self.place, format_args!("an atomic access to `{ty}`")))
            }
            SourceType::Value(_) if u64::from(access.align) >= layout.size => Ok(access),
            _ => Err(unsupported(self.place, "an atomic access that is not aligned to its size")),
        }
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

    pub(super) fn alloca(&mut self) -> Result<Value> {
        let ty = self.source_type()?;
        let (mut count, mut align, mut space) = (1, None, 0);
        while self.tokens.eat_operand_comma() {
            if self.tokens.eat_word("align") {
                align = Some(self.tokens.alignment()?);
            } else if self.tokens.word() == "addrspace" {
                space = self.tokens.address_space()?;
            } else {
                let stated = self.typed_operand()?;
                let message =
                    "`alloca` of a size that is not constant is not supported; allocate the most that is needed";
                count = self.function.constant_bits(stated).ok_or_else(|| self.fault(message))?;
            }
        }
        let slot = self.slot(self.object_layout(ty, count, align)?)?;
        if self.block != Block::ENTRY {
            self.locals.late_allocas.push((self.block, slot));
        }
        self.in_space_of(slot, self.pointer_type(space, self.place)?)
    }

    pub(super) fn object_layout(&self, ty: SourceType, count: u64, align: Option<u32>) -> Result<Layout> {
        let layout = self.layout(ty, self.place)?;
        let (size, align) = (layout.size.saturating_mul(count), align.unwrap_or(layout.align));
        if size.max(align.into()) > MAX_OBJECT_BYTES {
            return Err(unsupported(self.place, format_args!("an object of more than {} GiB", MAX_OBJECT_BYTES >> 30)));
        }
        Ok(Layout { size: size as u32, align })
    }

    pub(super) fn slot(&mut self, layout: Layout) -> Result<Value> {
        let ty = self.pointer_type(self.target.private_space().into(), self.place)?;
        Ok(self.function.create(Inst::new(Op::Alloca, ty, Detail::Slot(layout, 0), self.place), &[]))
    }

    /// `address` as a pointer of the type `ty`, which is its own or the generic one.
    pub(super) fn in_space_of(&mut self, address: Value, ty: Type) -> Result<Value> {
        match ty.space() {
            _ if self.ty(address) == ty => Ok(address),
            Some(0) => Ok(self.build().op(Op::AddrSpaceCast, ty, &[address])),
            _ => Err(self.fault(format!("this memory needs the type `{}` or `ptr`, not `{ty}`", self.ty(address)))),
        }
    }
}
