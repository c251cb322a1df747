//! Addresses: a register or a variable in brackets, perhaps with an offset.

use std::marker::PhantomData;

use opsmith_core::{Inst, Kind, Operand, View};

use super::tools::*;
use crate::text::slot::{UNIFIED, symbols};

/// `[base+offset]`. `S` says what it may point to.
pub struct Address<S = pointee::InSpace> {
    /// A register, a symbol, or in `.local` a number.
    pub base: Operand,
    /// The bytes that are added.
    pub offset: i64,
    pointee: PhantomData<S>,
}

written!(Address Address);

/// The variables that an address in the space with this word can name.
pub(crate) fn variables(space: &str) -> u32 {
    symbols(match space {
        "" => &[Named::Global, Named::Shared, Named::Local],
        "global" => &[Named::Global],
        "const" => &[Named::Const],
        "local" => &[Named::Local],
        "param" => &[Named::KernelParameter, Named::Parameter, Named::Result, Named::Argument],
        "param::entry" => &[Named::KernelParameter],
        "param::func" => &[Named::Parameter, Named::Result, Named::Argument],
        _ => &[Named::Shared],
    })
}

fn point_into(slot: &mut Slot, space: &str) {
    slot.symbols = variables(space);
    slot.takes.set(Takes::INTEGER, space == "local");
    if space == "param::func" {
        slot.registers = Registers::NONE;
    }
}

fn in_space(slot: &mut Slot, words: &Spelling) {
    point_into(slot, words.modifier("space"));
}

/// Any integer register can hold an address, although a narrow one reaches only the small spaces.
const ADDRESS: Slot =
    Slot::register(DataType::U64).holding(Registers::sized(DataType::U64, 8, 64)).naming(super::value::VARIABLES);

/// What an [`Address`] may point to.
pub mod pointee {
    use super::*;

    /// One of the types of this module.
    pub trait Pointee {
        #[doc(hidden)]
        const KIND: &'static Kind;
    }

    /// The same as `P`, where the memory holds a `T`.
    pub struct Of<T, P = Block>(T, P);

    impl<T, P: Pointee> Pointee for Of<T, P> {
        const KIND: &'static Kind = P::KIND;
    }

    macro_rules! pointees {
        ($($(#[$doc:meta])* $Name:ident = $slot:expr;)*) => {$(
            $(#[$doc])*
            pub enum $Name {}

            impl Pointee for $Name {
                const KIND: &'static Kind = &Slot::kind(&const { $slot.at(Place::Address) }, U64::IR);
            }
        )*};
    }

    pointees! {
        /// The instruction's `space`, or without one any memory that generic addresses reach.
        InSpace = ADDRESS.refined_by(in_space);
        /// The same, with a register of at least 32 bits.
        Block = ADDRESS.holding(Registers::sized(DataType::U64, 32, 64))
            .refined_by(in_space);
        /// The same, with a register of 64 bits.
        Far = ADDRESS.holding(Registers::of(DataType::U64)).refined_by(in_space);
        /// The same for a load, which cannot read a function's result, and may say `.unified`.
        Readable = ADDRESS.refined_by(|slot, words| {
            in_space(slot, words);
            slot.symbols &= !symbols(&[Named::Result]);
            slot.takes.set(Takes::UNIFIED, matches!(words.modifier("space"), "" | "global"));
        });
        /// The same for a store, which cannot write an input.
        Writable = ADDRESS.refined_by(|slot, words| {
            in_space(slot, words);
            slot.symbols &= !symbols(&[Named::KernelParameter, Named::Parameter]);
        });
        /// The space that a copy goes `to`.
        To = ADDRESS.refined_by(|slot, words| point_into(slot, words.modifier("to")));
        /// The space that it comes `from`.
        From = ADDRESS.refined_by(|slot, words| point_into(slot, words.modifier("from")));
        /// Shared memory.
        Shared = ADDRESS.refined_by(|slot, _| point_into(slot, "shared"));
        /// A tensor map, which is in global memory, constant memory or a parameter.
        TensorMap = ADDRESS;
        /// Tensor memory.
        Tensor = Slot::register(DataType::U32);
        /// The same for a product, which takes only an untyped register.
        Matrix = Slot::register(DataType::B32).holding(Registers::only(DataType::B32));
    }
}

impl<S: pointee::Pointee> OperandType for Address<S> {
    const KIND: &'static Kind = S::KIND;

    fn from_operand(base: Operand) -> Self {
        Self { base, offset: 0, pointee: PhantomData }
    }

    fn to_operand(&self) -> Operand {
        self.base
    }

    fn store(&self, inst: &mut Inst, index: usize) {
        let operand = if self.offset == 0 { self.base } else { inst.list([self.base, Operand::integer(self.offset)]) };
        inst.operands_mut()[index] = operand;
    }

    fn load(view: View<'_>, index: usize) -> Self {
        let part = |place: usize| view.list(index).get(place).copied().unwrap_or_default();
        Self { base: part(0), offset: part(1).number(), pointee: PhantomData }
    }
}

impl<S> Address<S> {
    /// The same with `.unified`, which only a load can say.
    pub fn unified(self) -> Self {
        Self { base: self.base.with_flags(UNIFIED), ..self }
    }
}

impl<S: pointee::Pointee> From<Operand> for Address<S> {
    fn from(base: Operand) -> Self {
        Self::from_operand(base)
    }
}

impl<S: pointee::Pointee> From<Reg<U64>> for Address<S> {
    fn from(base: Reg<U64>) -> Self {
        Self::from_operand(base.to_operand())
    }
}

/// A base and an offset.
impl<S: pointee::Pointee, Base: Into<Self>> From<(Base, i64)> for Address<S> {
    fn from((base, offset): (Base, i64)) -> Self {
        Self { offset, ..base.into() }
    }
}

impl<S> Copy for Address<S> {}

impl<S> Clone for Address<S> {
    fn clone(&self) -> Self {
        *self
    }
}
