//! The Rust types of operands, each of which stands for a [`Kind`].

use super::kind::{Kind, Style};
use crate::inst::{Inst, View};
use crate::operand::Operand;

/// The type of a field in an instruction struct.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operand type",
    note = "the fields of an instruction take the operand types of its instruction set, or one made with `operand_type!`"
)]
pub trait OperandType: Sized {
    /// Its constraints, codes and syntax.
    const KIND: &'static Kind;

    /// Wraps a value unchecked. Encoding checks it.
    fn from_operand(operand: Operand) -> Self;

    /// The untyped value.
    fn to_operand(&self) -> Operand;

    /// The value of a modifier that is left out.
    #[inline]
    fn unset() -> Self {
        Self::from_operand(Self::KIND.default)
    }

    /// Becomes operand `index` of `inst`. A list overrides this.
    #[inline]
    fn store(&self, inst: &mut Inst, index: usize) {
        inst.operands_mut()[index] = self.to_operand();
    }

    /// Takes operand `index` of `view`. A list overrides this.
    #[inline]
    fn load(view: View<'_>, index: usize) -> Self {
        Self::from_operand(view.operands[index])
    }
}

/// An operand of a text-only instruction that may be left out, or a modifier that need not be printed.
impl<T: OperandType> OperandType for Option<T> {
    const KIND: &'static Kind = &Kind {
        default: Operand::ABSENT,
        style: match T::KIND.style {
            Style::Annotation(keywords) | Style::Modifier(keywords) => Style::Modifier(keywords),
            _ => Style::Omittable,
        },
        ..*T::KIND
    };

    fn from_operand(operand: Operand) -> Self {
        (!operand.is_absent()).then(|| T::from_operand(operand))
    }

    fn to_operand(&self) -> Operand {
        self.as_ref().map_or(Operand::ABSENT, T::to_operand)
    }

    fn store(&self, inst: &mut Inst, index: usize) {
        self.iter().for_each(|given| given.store(inst, index));
    }

    fn load(view: View<'_>, index: usize) -> Self {
        (!view.operands[index].is_absent()).then(|| T::load(view, index))
    }
}

/// Declares operand types, each from a [`Kind`].
///
/// `pub struct Clamp(bool) = kind;` wraps a plain number or `bool`. `pub struct Vgpr[T: Scalar] = kind;` wraps any
/// [`Operand`], and may have type parameters, which go in square brackets.
#[macro_export]
macro_rules! operand_type {
    () => {};
    ($(#[$doc:meta])* $visibility:vis struct $Name:ident($Plain:ty) = $kind:expr; $($rest:tt)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility struct $Name(pub $Plain);

        impl $crate::OperandType for $Name {
            const KIND: &'static $crate::Kind = &$kind;

            #[inline]
            fn from_operand(operand: $crate::Operand) -> Self {
                Self($crate::Plain::from_number(operand.number()))
            }

            #[inline]
            fn to_operand(&self) -> $crate::Operand {
                $crate::Operand::integer(self.0.into())
            }
        }

        impl From<$Plain> for $Name {
            fn from(value: $Plain) -> Self {
                Self(value)
            }
        }

        $crate::operand_type!($($rest)*);
    };
    ($(#[$doc:meta])* $visibility:vis struct $Name:ident$([$($T:ident: $Bound:path),*])? = $kind:expr; $($rest:tt)*) => {
        $(#[$doc])*
        $visibility struct $Name<$($($T),*)?>($crate::Operand, ::core::marker::PhantomData<($($($T,)*)?)>);

        impl<$($($T: $Bound),*)?> $crate::OperandType for $Name<$($($T),*)?> {
            const KIND: &'static $crate::Kind = &$kind;

            #[inline]
            fn from_operand(operand: $crate::Operand) -> Self {
                Self(operand, ::core::marker::PhantomData)
            }

            #[inline]
            fn to_operand(&self) -> $crate::Operand {
                self.0
            }
        }

        /// For a compiler, which knows its operands only at run time. Encoding checks them.
        impl<$($($T),*)?> From<$crate::Operand> for $Name<$($($T),*)?> {
            #[inline]
            fn from(operand: $crate::Operand) -> Self {
                Self(operand, ::core::marker::PhantomData)
            }
        }

        // Derives would ask the same of the type parameters, which are only markers.
        impl<$($($T),*)?> Clone for $Name<$($($T),*)?> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($($T),*)?> Copy for $Name<$($($T),*)?> {}

        impl<$($($T),*)?> PartialEq for $Name<$($($T),*)?> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<$($($T),*)?> ::core::fmt::Debug for $Name<$($($T),*)?> {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&self.0, f)
            }
        }

        $crate::operand_type!($($rest)*);
    };
}

/// A Rust type that an operand type can wrap.
pub trait Plain: Into<i64> {
    /// The low bits of `number`.
    fn from_number(number: i64) -> Self;
}

impl Plain for bool {
    fn from_number(number: i64) -> Self {
        number != 0
    }
}

macro_rules! plain_integers {
    ($($Integer:ty),*) => {$(
        impl Plain for $Integer {
            fn from_number(number: i64) -> Self {
                number as Self
            }
        }
    )*};
}

plain_integers!(u8, u16, u32, i8, i16, i32, i64);
