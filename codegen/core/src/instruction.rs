//! What an instruction struct can do.

use std::fmt;

use crate::codec::{self, DecodeError, EncodeError, Encoded};
use crate::declare::desc::{Desc, OperandDesc};
use crate::declare::implicit::Registers;
use crate::declare::operand_type::OperandType;
use crate::inst::{Inst, View};
use crate::predicate::{Condition, Exists, Holds, StaticTarget};
use crate::syntax::{self, ParseError};
use crate::target::Target;

/// A struct that [`instruction`](crate::instruction) has made an instruction.
pub trait Instruction: Sized {
    /// Where it exists.
    type Requires: Condition;
    /// Every fact about it.
    const DESC: &'static Desc;
    #[doc(hidden)]
    const EDITIONS: &'static [&'static Desc] = match Self::DESC.former {
        // Only a constant expression gets to live for ever, so the pattern cannot give the value.
        Some(_) => &[Self::DESC, if let Some(former) = Self::DESC.former { former } else { Self::DESC }],
        None => &[Self::DESC],
    };
    /// The constraints on each field.
    const OPERANDS: &'static [OperandDesc] = Self::DESC.operands;
    /// The registers that it always reads implicitly. [`Inst::effects`] adds those that depend on more.
    const USES: Registers = Self::DESC.certain_effects().uses;
    /// The registers that it always writes implicitly.
    const DEFS: Registers = Self::DESC.certain_effects().defs;

    #[doc(hidden)]
    fn store(&self, inst: &mut Inst);

    #[doc(hidden)]
    fn load(view: View<'_>) -> Self;

    /// The untyped instruction.
    fn to_inst(&self) -> Inst {
        let mut inst = Inst::new(Self::DESC);
        self.store(&mut inst);
        inst
    }

    /// The struct, if `view` is this instruction.
    fn from_view(view: View<'_>) -> Option<Self> {
        Self::EDITIONS.contains(&view.desc).then(|| Self::load(view))
    }

    /// The bytes for `target`, in the shortest form that holds the operands.
    fn encode(&self, target: &Target) -> Result<Encoded, EncodeError> {
        self.to_inst().encode(target)
    }

    /// The bytes for the processor `P`. It is a compile error if `P` lacks the instruction.
    fn encode_for<P: StaticTarget>(&self) -> Result<Encoded, EncodeError>
    where
        Self::Requires: Holds<P>,
        <Self::Requires as Holds<P>>::Answer: Exists<Self, P>,
    {
        self.encode(&P::TARGET)
    }

    /// Reads this instruction from the start of `bytes`. Returns it and its size.
    fn decode(bytes: &[u8], target: &Target) -> Result<(Self, usize), DecodeError> {
        codec::decode_as(Self::DESC.on(target), bytes, target).map(|(inst, size)| (Self::load(inst.view()), size))
    }

    /// The assembly text for `target`.
    fn print(&self, target: &Target) -> Result<String, EncodeError> {
        let mut inst = self.to_inst();
        inst.choose_form(target)?;
        Ok(inst.to_text(target))
    }

    /// The assembly text for the processor `P`. It is a compile error if `P` lacks the instruction.
    fn print_for<P: StaticTarget>(&self) -> Result<String, EncodeError>
    where
        Self::Requires: Holds<P>,
        <Self::Requires as Holds<P>>::Answer: Exists<Self, P>,
    {
        self.print(&P::TARGET)
    }

    /// Reads this instruction from assembly text.
    fn parse(text: &str, target: &Target) -> Result<Self, ParseError> {
        syntax::parse_as(Self::DESC.on(target), text, target).map(|inst| Self::load(inst.view()))
    }
}

impl<I: Instruction> From<I> for Inst {
    fn from(instruction: I) -> Self {
        instruction.to_inst()
    }
}

/// The body of a derived `PartialEq`.
pub fn equal<I: Instruction>(left: &I, right: &I) -> bool {
    left.to_inst() == right.to_inst()
}

/// The body of a derived `Debug`.
pub fn debug<I: Instruction>(instruction: &I, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    fmt::Debug::fmt(&instruction.to_inst(), f)
}

/// The operand that reads the registers of `def`.
pub fn tied<Def: OperandType, Tied: OperandType>(def: &Def) -> Tied {
    Tied::from_operand(def.to_operand())
}
