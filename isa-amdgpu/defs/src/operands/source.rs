//! Operands that are registers or constants, and the modifiers that wrap them.

use opsmith_core::{Flags, Kind, Operand, OperandType, Run, Values, operand_type};

use super::data::{Data, Format};
use super::parse::parse_wide_literal;
use super::print::{print_constant, print_wide_literal};
use super::register::holding;
use crate::codes::{EXEC, LDS_DIRECT, M0, NULL, READ_ONLY, Runs, SGPRS, SMALL_INTEGERS, VGPRS};

/// The codes that depend on the type.
pub(super) trait Constants: Data {
    const FLOAT_RUNS: [Run; 10] = Self::FORMAT.inline_floats();
    const FLOATS: Runs = &Self::FLOAT_RUNS;
    const LITERAL: Runs = Self::FORMAT.literals();

    const LDS: Runs = if Self::WIDTH == 1 { LDS_DIRECT } else { &[] };

    const ANY: &[Runs] =
        &[VGPRS, SMALL_INTEGERS, SGPRS, EXEC, NULL, M0, Self::FLOATS, READ_ONLY, Self::LDS, Self::LITERAL];
    const SCALAR: &[Runs] = &[SMALL_INTEGERS, SGPRS, EXEC, NULL, M0, Self::FLOATS, READ_ONLY, Self::LITERAL];
    const SCALAR_OR_INLINE: &[Runs] = Self::SCALAR.split_at(Self::SCALAR.len() - 1).0;
    const VGPR_OR_INLINE: &[Runs] = &[VGPRS, SMALL_INTEGERS, NULL, Self::FLOATS, READ_ONLY];
    const ONLY_LITERAL: &[Runs] = &[Self::LITERAL];
}

impl<T: Data> Constants for T {}

const fn with_flags(inner: &Kind, flags: Flags) -> Kind {
    Kind { flags: inner.flags.difference(Flags::SEXT).union(flags), ..*inner }
}

operand_type! {
    /// A vector instruction's source: any register or constant.
    pub struct Src[T: Data] = Kind {
        fold: Some(|operand| T::FORMAT.fold(operand)),
        ..with_flags(&holding::<T>("a register or a constant", T::ANY), Flags::SEXT)
    };
    /// A VGPR, or on older processors a word of LDS.
    pub struct VgprOrLds = holding::<u32>("a VGPR", &[VGPRS, LDS_DIRECT]);
    /// A scalar register or any constant.
    pub struct ScalarSrc[T: Data] = holding::<T>("a scalar register or a constant", T::SCALAR);
    /// A scalar register, or a constant that has a code of its own.
    pub struct ScalarOrInline[T: Data] = holding::<T>("a scalar register or an inline constant", T::SCALAR_OR_INLINE);
    /// A constant that always follows the instruction.
    pub struct Literal[T: Data] = Kind {
        flags: Flags::empty(),
        print: |text, site| text.hex(T::FORMAT.literal_bits(site.operand().number())),
        ..holding::<T>("a constant", T::ONLY_LITERAL)
    };
    /// An f64 that always follows the instruction, whole.
    pub struct WideLiteral = Kind {
        values: Values::Coded(&[Format::Double.literals().split_at(1).1]),
        print: print_wide_literal,
        parse: parse_wide_literal,
        ..*Literal::<f64>::KIND
    };
    /// 32 bits that always follow the instruction, and are written like any other constant.
    pub struct LiteralBits = Kind {
        print: |text, site| print_constant(text, site, Format::Word, Flags::empty()),
        ..*Literal::<u32>::KIND
    };

    /// An operand without modifiers, whose bits the instruction uses for something else.
    pub struct Bare[Inner: OperandType] = with_flags(Inner::KIND, Flags::empty());
    /// An operand that may be negated.
    pub struct Neg[Inner: OperandType] = with_flags(Inner::KIND, Flags::NEG);
    /// An operand whose absolute value may be taken, and that may be negated after that.
    pub struct NegAbs[Inner: OperandType] = with_flags(Inner::KIND, Flags::NEG.union(Flags::ABS));
    /// An operand that may be sign-extended.
    pub struct Sext[Inner: OperandType] = with_flags(Inner::KIND, Flags::SEXT);
}

/// A float source with its usual modifiers.
pub type FloatSrc<T> = NegAbs<Src<T>>;

/// The operand for the bits of a constant of type `T`.
pub fn constant_bits<T: Data>(bits: u64) -> Operand {
    Operand::integer(match T::FORMAT {
        Format::Integer16 => (bits as i16).into(),
        Format::Half | Format::Brain => (bits as u16).into(),
        Format::Word | Format::PackedHalf | Format::SplatHalf | Format::PackedBrain => (bits as i32).into(),
        Format::Integer64 | Format::Double => bits as i64,
    })
}
