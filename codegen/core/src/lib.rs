//! What opsmith's declarations expand to, and the codec and the syntax that read it.
//!
//! This crate names no instruction set. One is declared with [`processors!`], [`encoding`], [`instruction`],
//! [`declare!`] and [`isa!`], after `use opsmith_core::prelude::*`.

mod codec;
mod compile_time;
mod declare;
mod diagnostic;
pub mod dotted;
mod inst;
mod instruction;
pub mod ir;
mod isa;
mod name;
mod operand;
pub mod pattern;
mod predicate;
mod syntax;
mod table;
mod target;

pub use codec::{DecodeError, Decoder, EncodeError, Encoded};
pub use declare::binding::Binding;
pub use declare::bits::{Field, FieldType, Piece, Window};
pub use declare::desc::{Alias, Desc, Form, MAX_OPERANDS, OperandDesc, Placement, Role};
pub use declare::implicit::{Classes, Effects, Implicit, Purposes, Registers, When};
pub use declare::kind::{Kind, Related, Room, Steps, Style, Values, Width, Widths};
pub use declare::layout::{Encoding, Facts, Issue, Layout, Member, Opaque, Rule, Shown, Timing, TimingRule, Violation};
pub use declare::operand_type::{OperandType, Plain};
pub use declare::run::{Literal, Meaning, Run};
pub use diagnostic::{Diagnostic, Faults, Place, shown};
pub use inst::{Inst, View};
pub use instruction::Instruction;
pub use isa::Isa;
pub use name::{Name, suggestion};
pub use operand::{Bank, Flags, Operand, Register, Symbol, Value, Virtual};
pub use opsmith_macros::{condition, declare, encoding, instruction, isa, processors};
pub use predicate::{All, Always, Any, Bool, Condition, Exists, Feature, Holds, No, Not, Predicate, StaticTarget, Yes};
pub use syntax::{Cursor, MAX_NESTING, Number, Operator, ParseError, Parser, Reading, Scope, Site, Term, Text};
pub use target::{Alternative, Family, FeatureInfo, FeatureSet, Processor, ProcessorSet, Target, TargetError};

/// What a file of declarations needs in scope, beside its instruction set's own names.
pub mod prelude {
    /// The macros reach this crate by this name, whatever a user's manifest calls it.
    #[doc(hidden)]
    pub use crate as __opsmith;
    pub use crate::{Instruction, OperandType, condition, declare, encoding, instruction, isa, processors};
}

/// Stands in for an instruction set's module `semantics` where the emulator is left out.
pub mod no_semantics {
    #[doc(hidden)]
    #[macro_export]
    macro_rules! undescribed {
        ($($semantics:tt)*) => {
            None
        };
    }

    /// Drops what an instruction computes.
    pub use undescribed as describe;
}

/// Used by the macros' output only.
#[doc(hidden)]
pub mod expansion {
    pub use crate::declare::checks::*;
    pub use crate::declare::layout::join;
    pub use crate::instruction::{debug, equal, tied};
    pub use crate::isa::{Sizes, Source, Tables};
    pub use crate::pattern::Index;
    pub use opsmith_macros::{page, written};
}
