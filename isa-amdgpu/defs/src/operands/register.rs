//! Operands that are registers.

use opsmith_core::ir::Type;
use opsmith_core::{
    Desc, Flags, Kind, Operand, OperandDesc, Related, Role, Style, Target, Values, Width, operand_type,
};

use super::data::Data;
use super::parse::{parse_plain, parse_source};
use super::print::{print_plain, print_source};
use crate::codes::{AGPRS, EXEC, M0, NULL, READ_ONLY, Runs, SGPRS, UNALIGNED_VECTORS, VGPRS};
use crate::{features, purposes};

/// A kind of whole registers.
pub(super) const fn registers(expected: &'static str, width: Width, codes: &'static [Runs]) -> Kind {
    Kind {
        expected,
        values: Values::Coded(codes),
        width,
        default: Operand::ABSENT,
        print: print_plain,
        parse: parse_plain,
        ..Kind::NUMBER
    }
}

/// A kind of registers or constants that hold a `T`.
pub(super) const fn holding<T: Data>(expected: &'static str, codes: &'static [Runs]) -> Kind {
    Kind {
        flags: if T::HALF { Flags::HIGH } else { Flags::empty() },
        types: T::TYPES,
        print: print_source::<T>,
        parse: parse_source::<T>,
        ..registers(expected, Width::Fixed(T::WIDTH), codes)
    }
}

/// How many scalar registers hold one bit for each lane.
#[inline]
pub fn mask_width(target: &Target) -> u8 {
    if target.has::<features::wavefrontsize64>() { 2 } else { 1 }
}

/// Which source an operand is, from 0 to 2, for the modes that move the numbers of VGPRs. What is written or read from
/// there counts as 3, and so does the data for a buffer or an image.
pub fn operand_slot(desc: &Desc, index: usize) -> u8 {
    let is_described = desc.serving(purposes::DESCRIPTOR).is_some();
    let is_source =
        |declared: &&OperandDesc| declared.role == Role::Use && !(is_described && declared.serves(purposes::DATA));
    if is_source(&&desc.operands[index]) {
        desc.operands[..index].iter().filter(is_source).count().min(2) as u8
    } else {
        3
    }
}

const fn lane_mask(codes: &'static [Runs]) -> Kind {
    let width = Width::Computed(|_: &Related, target| mask_width(target));
    let plain = registers("a scalar register with a bit for each lane", width, codes);
    Kind { style: Style::Omittable, types: &[Type::I1], ..plain }
}

operand_type! {
    /// Vector registers that hold a `T`.
    pub struct Vgpr[T: Data] = holding::<T>("a VGPR", &[VGPRS]);
    /// Vector registers that memory is moved from or to, which on CDNA 2 and later may be accumulation registers.
    pub struct VectorData[T: Data] = holding::<T>("a vector register", &[VGPRS, AGPRS]);
    /// The same, for a tuple that need not start at an even register on any processor.
    pub struct UnalignedData[T: Data] = holding::<T>("a vector register", &[UNALIGNED_VECTORS]);
    /// Scalar registers that hold a `T`: SGPRs, or a special register that can be written.
    pub struct Sgpr[T: Data] = holding::<T>("a scalar register", &[SGPRS, EXEC, NULL, M0]);
    /// Scalar registers that a load can write.
    pub struct LoadedSgpr[T: Data] = holding::<T>("a scalar register other than `m0` and `exec`", &[SGPRS, NULL]);
    /// A scalar register that receives one lane's value.
    pub struct LaneSgpr = holding::<u32>("a scalar register other than `m0`", &[SGPRS, EXEC, NULL]);
    /// The SGPRs that describe a buffer, an image or a sampler.
    pub struct Descriptor[T: Data] = Kind { purposes: purposes::DESCRIPTOR, ..holding::<T>("a tuple of SGPRs", &[SGPRS]) };
    /// A lane mask that is written. The short encodings imply `vcc`, and there the text may leave it out.
    pub struct MaskOut = lane_mask(&[SGPRS, EXEC, NULL, M0]);
    /// The lane mask of a comparison. In the long form its field also has room for the values that are read only.
    pub struct Verdict = lane_mask(&[SGPRS, EXEC, NULL, M0, READ_ONLY]);
    /// Before gfx10, the lane mask that receives a copy of what a comparison writes to EXEC.
    pub struct ExecCopy = Kind {
        width: Width::Computed(|_, target| if target.has::<features::gfx10_insts>() { 0 } else { 2 }),
        ..*Verdict::KIND
    };
    /// A lane mask that is read. The short encodings imply `vcc`, and there the text may leave it out.
    pub struct MaskIn = lane_mask(&[SGPRS, EXEC, NULL, M0, READ_ONLY]);
}
