//! The operands and modifiers of matrix instructions.

use opsmith_core::{Flags, Kind, OperandType, Width, operand_type};

use super::data::Data;
use super::register::{Vgpr, holding, mask_width};
use super::source::Constants;
use super::syntax::print_whole;

/// 256 sums, spread over the lanes.
const TILE: Width = Width::Computed(|_, target| 8 / mask_width(target));

operand_type! {
    /// The VGPRs in which a wave holds a 16 by 16 matrix of sums.
    pub struct Tile = Kind { width: TILE, ..*Vgpr::<u32>::KIND };
    /// The same, or an inline constant for every element.
    pub struct TileOrInline[T: Data] = Kind {
        width: TILE,
        flags: Flags::empty(),
        print: |text, site| print_whole(text, site, T::FORMAT),
        ..holding::<T>("VGPRs or an inline constant", T::VGPR_OR_INLINE)
    };
}
