//! The addresses, offsets and modifiers of memory instructions.

use opsmith_core::prelude::*;
use opsmith_core::{
    Cursor, Kind, Name, Operand, OperandType, ParseError, Reading, Related, Style, Target, Values, View, Width,
    operand_type,
};

use super::cache::AtomicCache;
use super::data::Data;
use super::parse::register;
use super::register::{mask_width, registers};
use crate::codes::{AGPRS, EXEC, EXEC_LO, M0, NO_SCALAR, NO_VECTOR, SGPRS, UNALIGNED_VECTORS, VGPRS};
use crate::{features, purposes};

/// VGPRs whose number depends on the `related` operands.
pub(super) const fn varying_vgprs(related: &'static [Name], width: fn(&Related, &Target) -> u8) -> Kind {
    Kind { related, ..registers("a VGPR", Width::Computed(width), &[VGPRS]) }
}

/// The same for the data of an access, which may be in AGPRs too.
const fn varying_data(related: &'static [Name], width: fn(&Related, &Target) -> u8) -> Kind {
    Kind { related, ..registers("a vector register", Width::Computed(width), &[VGPRS, AGPRS]) }
}

/// Data that the text leaves out where its width is 0.
const fn omittable_data<T: Data>(related: &'static [Name], width: fn(&Related, &Target) -> u8) -> Kind {
    Kind { style: Style::Omittable, types: T::TYPES, parse: parse_register, ..varying_data(related, width) }
}

/// Reads an operand that cannot be `off`.
fn parse_register(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    register(cursor)?.ok_or_else(|| cursor.expected(reading.declared().kind.expected))
}

/// Whether an atomic returns the old value.
pub(super) fn returns(view: View<'_>) -> bool {
    view.named(&CACHE[0]).is_some_and(|cache| AtomicCache::returns(cache.number()))
}

const CACHE: &[Name] = &[Name::new("cache")];
const LDS: &[Name] = &[Name::new("lds")];
const SADDR: &[Name] = &[Name::new("saddr")];
const TFE_AND_LDS: &[Name] = &[Name::new("tfe"), Name::new("lds")];
const ADDRESSING: &[Name] = &[Name::new("idxen"), Name::new("offen"), Name::new("addr64")];

operand_type! {
    /// A number of bytes that is added to the address. The encoding sets its range.
    pub struct Offset(i32) = Kind::setting(&["offset"]);
    /// The offset of the first of two accesses, in elements.
    pub struct Offset0(u8) = Kind::setting(&["offset0"]);
    /// The offset of the second of two accesses, in elements.
    pub struct Offset1(u8) = Kind::setting(&["offset1"]);
    /// Goes to the global data share instead of the workgroup's.
    pub struct Gds(bool) = Kind::switch(&["gds", "nogds"]);
    /// `gds` on an instruction that works nowhere else.
    pub struct AlwaysGds(bool) = Kind {
        expected: "given: the instruction works only on the global data share",
        accepts: Some(|on, _| on == 1),
        ..*Gds::KIND
    };

    /// Where an atomic puts the old value. It is there exactly if [`AtomicCache::RETURN`] is set.
    pub struct Returned[T: Data] = Kind {
        expected: "a vector register, since the cache policy makes the atomic return the old value",
        ..omittable_data::<T>(CACHE, |[cache, ..], _| if AtomicCache::returns(cache.number()) { T::WIDTH } else { 0 })
    };
    /// The data of an atomic, whose first registers receive the old `T` if [`AtomicCache::RETURN`] is set.
    pub struct Exchanged[T: Data, Inner: OperandType] =
        Kind { written: Some(|view, _| if returns(view) { T::WIDTH } else { 0 }), ..*Inner::KIND };
    /// What a load writes, unless `lds` sends it elsewhere.
    pub struct Loaded[T: Data] = omittable_data::<T>(LDS, |[lds, ..], _| if lds.number() == 0 { T::WIDTH } else { 0 });
    /// The load goes to the place in LDS that M0 gives.
    pub struct Lds(bool) = Kind::switch(&["lds", "nolds"]);
    /// `lds` on an instruction that has no other source.
    pub struct AlwaysLds(bool) =
        Kind { expected: "given: the instruction reads from LDS", accepts: Some(|on, _| on == 1), ..*Lds::KIND };
    /// A lane's share of a transposed tile: a `T` in a wave of 32, and half of that in a wave of 64.
    pub struct Transposed[T: Data] = varying_vgprs(&[], |_, target| T::WIDTH / mask_width(target));
    /// Three VGPRs that may start at any.
    pub struct UnalignedTriple = registers("a VGPR", Width::Fixed(3), &[UNALIGNED_VECTORS]);

    /// A global or flat address: all 64 bits, or 32 that are added to the scalar base if there is one.
    pub struct GlobalAddress = varying_vgprs(SADDR, |[base, ..], _| if base.is_absent() { 2 } else { 1 });
    /// The scalar base of a global address, or `off`.
    pub struct GlobalBase = registers("a pair of SGPRs or `off`", Width::Fixed(2), &[SGPRS, NO_SCALAR]);
    /// The scalar base of a flat address. Where there is none, the text has nothing.
    pub struct FlatBase = Kind {
        expected: "a pair of SGPRs",
        style: Style::Trailing,
        // Here `scc` is a cache policy, and not the register.
        parse: |cursor, _| match cursor.peek_word() {
            "scc" => Ok(Operand::ABSENT),
            _ => Ok(register(cursor)?.unwrap_or(Operand::ABSENT)),
        },
        ..*GlobalBase::KIND
    };
    /// The same, for the instructions that also take `exec`.
    pub struct FlatBaseOrExec = Kind { values: GlobalBaseOrExec::KIND.values, ..*FlatBase::KIND };
    /// The scalar base of a global address, for the instructions that also take `exec`.
    pub struct GlobalBaseOrExec = Kind { values: Values::Coded(&[SGPRS, NO_SCALAR, EXEC]), ..*GlobalBase::KIND };
    /// The scalar part of a scratch address, or `off`.
    pub struct ScratchBase = registers("a scalar register or `off`", Width::Fixed(1), &[SGPRS, NO_SCALAR, M0, EXEC_LO]);
    /// The part of a scratch address that is in a VGPR, or `off`. At first it was there exactly if the other was not.
    pub struct ScratchAddress = Kind {
        related: SADDR,
        width: Width::Computed(|[base, ..], target| {
            u8::from(base.is_absent() || target.has::<features::free_scratch_address>())
        }),
        ..*VgprOrOff::KIND
    };
    /// One VGPR, or `off`.
    pub struct VgprOrOff = registers("a VGPR or `off`", Width::Fixed(1), &[VGPRS, NO_VECTOR]);
    /// Four more SGPRs that describe a tensor, if it has more than two dimensions.
    pub struct TensorGroup = Kind {
        style: Style::Omittable,
        parse: parse_register,
        ..registers("a tuple of SGPRs", Width::Fixed(4), &[SGPRS, NO_SCALAR])
    };

    /// The index, the offset or the address in a buffer, as `idxen`, `offen` and `addr64` ask; `off` with none of them.
    pub struct BufferAddress = varying_vgprs(ADDRESSING, |[index, offset, whole, _], _| {
        if whole.number() == 0 { (index.number() + offset.number()) as u8 } else { 2 }
    });
    /// What a buffer load writes: a `T`, and with `tfe` a status word after it. With `lds` it is left out.
    pub struct BufferData[T: Data] = omittable_data::<T>(TFE_AND_LDS, |[status, lds, ..], _| {
        if lds.number() == 0 { T::WIDTH + u8::from(status.number() != 0) } else { 0 }
    });
    /// As many 16-bit channels as `T` has words, and with `tfe` a status word. Most processors pack them in pairs.
    pub struct HalfChannels[T: Data] = varying_data(TFE_AND_LDS, |[status, ..], target| {
        let words = if target.has::<features::unpacked_d16>() { T::WIDTH } else { T::WIDTH.div_ceil(2) };
        words + u8::from(status.number() != 0)
    });
    /// The bytes that are added to the address in a buffer.
    ///
    /// Text for gfx6 and gfx7 may give 16 bits, of which LLVM keeps the 12 that fit, and our bytes must equal its.
    pub struct BufferOffset(u32) = Kind {
        parse: |cursor, reading| {
            let (start, offset) = (*cursor, (Offset::KIND.parse)(cursor, reading)?.number());
            if (0x1000..=0xffff).contains(&offset) && reading.target.has::<condition!(..gfx8)>() {
                start.warn("only the lower 12 bits of this offset are encoded; put the rest into `soffset`")?;
                return Ok(Operand::integer(offset & 0xfff));
            }
            Ok(Operand::integer(offset))
        },
        ..*Offset::KIND
    };
    /// The address has an index.
    pub struct Idxen(bool) = Kind::switch(&["idxen", "noidxen"]);
    /// The address has an offset.
    pub struct Offen(bool) = Kind::switch(&["offen", "nooffen"]);
    /// The address has 64 bits, which are added to the buffer's base.
    pub struct Addr64(bool) = Kind::switch(&["addr64", "noaddr64"]);
    /// One more register receives whether the memory was resident.
    pub struct Tfe(bool) = Kind { purposes: purposes::PARTIAL, ..Kind::switch(&["tfe", "notfe"]) };
}
