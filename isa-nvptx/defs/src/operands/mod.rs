//! The types of the fields of instructions.
//!
//! In the macros here, `: PASSIVE` after a name gives the type's purpose, and `at` an operand's `Place`.

/// Tells the rustdoc pages of the instructions how a type is written.
macro_rules! written {
    ($($how:tt)*) => {
        #[cfg(doc)]
        opsmith_core::expansion::written!($($how)*);
    };
}

/// Declares operand types, each from its [`Slot`](crate::text::slot::Slot). A register of the type after `from`
/// converts to one, and `as` gives the types of the IR that it stands for.
macro_rules! operands {
    ($(
        $(#[$doc:meta])*
        pub struct $Name:ident$(<$T:ident>)? $(: $purpose:ident)? $(at $place:ident)? $(from $Register:ty)?
            = $slot:expr $(, as $ir:expr)?;
    )*) => {$(
        written!($Name $($place)?);

        opsmith_core::operand_type! {
            $(#[$doc])*
            pub struct $Name$([$T: Scalar])? = opsmith_core::Kind {
                $(purposes: $crate::purposes::$purpose,)?
                ..Slot::kind(&const { $slot$(.at(Place::$place))? }, ($($ir,)? &[] as &[Type],).0)
            };
        }

        impl<$($T: Scalar)?> From<$Name<$($T)?>> for opsmith_core::Operand {
            fn from(typed: $Name<$($T)?>) -> Self {
                typed.to_operand()
            }
        }

        operands!(@from $Name [$($T)?] $($Register)?);
    )*};
    (@from $Name:ident [$($T:ident)?]) => {};
    (@from $Name:ident [$($T:ident)?] $Register:ty) => {
        impl<$($T: Scalar)?> From<Reg<$Register>> for $Name<$($T)?> {
            fn from(register: Reg<$Register>) -> Self {
                Self::from_operand(register.to_operand())
            }
        }
    };
}

/// The same for those that hold up to so many values.
macro_rules! lists {
    ($(
        $(#[$doc:meta])*
        pub struct $Name:ident$(<$T:ident>)? $(at $place:ident)? [$Element:ty; $most:literal] = $slot:expr $(, as $ir:expr)?;
    )*) => {$(
        written!($Name $($place)?);

        $(#[$doc])*
        pub struct $Name<$($T)?>(Items<$most>, std::marker::PhantomData<($($T,)?)>);

        impl<$($T: Scalar)?> OperandType for $Name<$($T)?> {
            const KIND: &'static opsmith_core::Kind =
                &Slot::kind(&const { $slot$(.at(Place::$place))? }, ($($ir,)? &[] as &[Type],).0);

            fn from_operand(operand: opsmith_core::Operand) -> Self {
                Self(Items::single(operand), std::marker::PhantomData)
            }

            fn to_operand(&self) -> opsmith_core::Operand {
                self.first().copied().unwrap_or_default()
            }

            fn store(&self, inst: &mut opsmith_core::Inst, index: usize) {
                self.0.store(inst, index);
            }

            fn load(view: opsmith_core::View<'_>, index: usize) -> Self {
                Self(Items::load(view, index), std::marker::PhantomData)
            }
        }

        impl<$($T)?> std::ops::Deref for $Name<$($T)?> {
            type Target = [opsmith_core::Operand];

            fn deref(&self) -> &Self::Target {
                self.0.as_slice()
            }
        }

        impl<$($T: Scalar,)? Lane: Into<$Element>, const N: usize> From<[Lane; N]> for $Name<$($T)?> {
            fn from(lanes: [Lane; N]) -> Self {
                Self(Items::list(lanes.map(|lane| Into::<$Element>::into(lane).into())), std::marker::PhantomData)
            }
        }

        impl<$($T: Scalar)?> From<opsmith_core::Operand> for $Name<$($T)?> {
            fn from(operand: opsmith_core::Operand) -> Self {
                Self::from_operand(operand)
            }
        }

        impl<$($T)?> Copy for $Name<$($T)?> {}

        impl<$($T)?> Clone for $Name<$($T)?> {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}

/// Declares modifiers that are one of some words, as enums. A word may have a predicate.
macro_rules! words {
    ($($(#[$doc:meta])* pub enum $Name:ident $(: $purpose:ident)? {
        $($(#[$variant_doc:meta])* $Variant:ident = $word:literal $(if($($only:tt)*))?),* $(,)?
    })*) => {$(
        written!($Name one_of $($word)*);

        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $Name {
            $(#[doc = concat!("`.", $word, "`.")] $(#[$variant_doc])* $Variant,)*
        }

        impl OperandType for $Name {
            const KIND: &'static opsmith_core::Kind = &opsmith_core::Kind {
                accepts: Some(|number, _target| match Self::from_operand(opsmith_core::Operand::integer(number)) {
                    $(Self::$Variant => true $(&& _target.has::<condition!(all($($only)*))>())?,)*
                }),
                $(purposes: $crate::purposes::$purpose,)?
                ..$crate::operands::one_of(&[$($word),*])
            };

            #[inline]
            fn from_operand(operand: opsmith_core::Operand) -> Self {
                // Unlike an index into a table, this does not keep a loop from vectorising.
                match operand.number() {
                    $(number if number == Self::$Variant as i64 => Self::$Variant,)*
                    _ => const { [$(Self::$Variant),*][0] },
                }
            }

            fn to_operand(&self) -> opsmith_core::Operand {
                opsmith_core::Operand::integer(*self as i64)
            }
        }
    )*};
}

/// Declares modifiers that are there or not.
macro_rules! switches {
    ($($(#[$doc:meta])* pub struct $Name:ident $(: $purpose:ident)? = $word:literal $(if($($only:tt)*))?;)*) => {
        $(written!($Name switch $word);)*

        opsmith_core::operand_type! {$(
            #[doc = concat!("`.", $word, "`:")]
            $(#[$doc])*
            pub struct $Name(bool) = opsmith_core::Kind {
                accepts: Some(|_number, _target| true $(&& (_number == 0 || _target.has::<condition!(all($($only)*))>()))?),
                $(purposes: $crate::purposes::$purpose,)?
                ..$crate::operands::switch(&["", $word])
            };
        )*}
    };
}

mod address;
mod list;
mod modifiers;
mod value;

pub use address::*;
pub use list::*;
pub use modifiers::*;
use opsmith_core::{Kind, Operand, Style, Values};
pub use value::*;

/// What the files that declare operand types need in scope.
pub(crate) mod tools {
    pub use opsmith_core::ir::Type;

    pub(crate) use super::list::Items;
    pub use crate::text::Named;
    pub(crate) use crate::text::Spelling;
    pub(crate) use crate::text::slot::{Group, Place, Registers, Slot, Takes};
    pub use crate::types::*;
    pub(crate) use crate::*;
}

/// A modifier that must be given, unless its field is an `Option`.
pub(crate) const fn one_of(words: &'static [&'static str]) -> Kind {
    let values = Values::Range(0, words.len() as i64 - 1);
    Kind { expected: "a modifier", values, default: Operand::ABSENT, style: Style::Annotation(words), ..Kind::NUMBER }
}

pub(crate) const fn switch(words: &'static [&'static str; 2]) -> Kind {
    Kind { default: Operand::integer(0), style: Style::Modifier(words), ..one_of(words) }
}
