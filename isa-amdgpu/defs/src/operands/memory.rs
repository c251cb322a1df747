//! The addresses, offsets and modifiers of memory instructions.

use opsmith_core::{Kind, Name, Related, Style, Values, Width, operand_type};

use super::cache::AtomicCache;
use super::data::Data;
use super::register::registers;
use crate::codes::{EXEC, M0, NO_SCALAR, NO_VECTOR, SGPRS, VGPRS};

/// VGPRs whose number depends on the `related` operands.
pub(super) const fn varying_vgprs(related: &'static [Name], width: fn(&Related, &opsmith_core::Target) -> u8) -> Kind {
    Kind { related, ..registers("a VGPR", Width::Computed(width), &[VGPRS]) }
}

const CACHE: &[Name] = &[Name::new("cache")];
const SADDR: &[Name] = &[Name::new("saddr")];
const TFE: &[Name] = &[Name::new("tfe")];
const INDEX_AND_OFFSET: &[Name] = &[Name::new("idxen"), Name::new("offen")];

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
        expected: "a VGPR, since the cache policy makes the atomic return the old value",
        style: Style::Omittable,
        types: T::TYPES,
        ..varying_vgprs(CACHE, |[cache, ..], _| if cache.number() & AtomicCache::RETURN.0 as i64 != 0 { T::WIDTH } else { 0 })
    };

    /// A global address: all 64 bits, or 32 that are added to the scalar base if there is one.
    pub struct GlobalAddress = varying_vgprs(SADDR, |[base, ..], _| if base.is_absent() { 2 } else { 1 });
    /// The scalar base of a global address, or `off`.
    pub struct GlobalBase = registers("a pair of SGPRs or `off`", Width::Fixed(2), &[SGPRS, NO_SCALAR]);
    /// The scalar base of an address to which each lane adds its own number.
    pub struct GlobalBaseOrExec = Kind { values: Values::Coded(&[SGPRS, NO_SCALAR, EXEC]), ..*GlobalBase::KIND };
    /// The scalar part of a scratch address, or `off`.
    pub struct ScratchBase = registers("a scalar register or `off`", Width::Fixed(1), &[SGPRS, NO_SCALAR, M0, EXEC]);
    /// One VGPR, or `off`.
    pub struct VgprOrOff = registers("a VGPR or `off`", Width::Fixed(1), &[VGPRS, NO_VECTOR]);

    /// The index and the offset into a buffer, as far as `idxen` and `offen` ask for them; `off` with neither.
    pub struct BufferAddress =
        varying_vgprs(INDEX_AND_OFFSET, |[index, offset, ..], _| (index.number() + offset.number()) as u8);
    /// What a buffer load writes: a `T`, and with `tfe` a status word after it.
    pub struct BufferData[T: Data] = varying_vgprs(TFE, |[status, ..], _| T::WIDTH + u8::from(status.number() != 0));
    /// The address has an index.
    pub struct Idxen(bool) = Kind::switch(&["idxen", "noidxen"]);
    /// The address has an offset.
    pub struct Offen(bool) = Kind::switch(&["offen", "nooffen"]);
    /// One more register receives whether the memory was resident.
    pub struct Tfe(bool) = Kind::switch(&["tfe", "notfe"]);
}
