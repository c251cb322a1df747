//! What an instruction reads and writes without naming it, the classes that it belongs to, and what its operands are for.

use crate::inst::View;
use crate::name::Name;
use crate::predicate::Predicate;
use crate::target::Target;

macro_rules! named_set {
    ($(#[$doc:meta])* $Set:ident($Bits:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $Set(pub $Bits);

        impl $Set {
            /// The empty set.
            pub const NONE: Self = Self(0);

            /// The members of either set.
            #[inline]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// The members that `other` lacks.
            #[inline]
            pub const fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }

            /// Whether every member of `other` is a member.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether the sets share a member.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The members, by the `NAMES` that [`members!`](crate::members) declared beside them.
            pub fn names(self, names: &'static [&'static str]) -> impl Iterator<Item = &'static str> {
                names.iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| *name)
            }
        }

        impl std::ops::BitOr for $Set {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                self.union(other)
            }
        }
    };
}

named_set! {
    /// A set of implicit registers. An instruction set declares its own in a module `registers`.
    Registers(u64)
}

named_set! {
    /// A set of instruction classes, which passes ask about instead of listing opcodes: wait counters, hazard classes,
    /// kinds of control flow. An instruction set declares its own in a module `classes`.
    Classes(u64)
}

named_set! {
    /// A set of things that an operand can be for, which passes ask about instead of listing names: the data of a store,
    /// the sum of a product. An instruction set declares its own in a module `purposes`.
    Purposes(u16)
}

/// Declares the members of [`Registers`], [`Classes`] or [`Purposes`] as constants, and their `NAMES`.
#[macro_export]
macro_rules! members {
    ($Set:ty: $($(#[$doc:meta])* $NAME:ident),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Place { $($NAME),* }

        $($(#[$doc])* pub const $NAME: $Set = {
            type Set = $Set;
            let place = Place::$NAME as usize;
            assert!(place < 8 * size_of::<Set>(), "too many members: at most 64 registers, 64 classes and 16 purposes");
            Set { 0: 1 << place }
        };)*

        /// The name of each member, in the order of their bits.
        pub const NAMES: &[&str] = &[$(stringify!($NAME)),*];
    };
}

/// When an implicit register counts.
#[derive(Debug)]
pub enum When {
    /// On the targets that pass.
    On(&'static Predicate),
    /// If the instruction has this operand, and it is neither absent nor zero.
    Operand(Name),
    /// If the instruction has this operand, and it is a register.
    Register(Name),
    /// If the other does not hold.
    Not(&'static When),
    /// If each holds.
    All(&'static [When]),
    /// If one holds.
    Any(&'static [When]),
}

impl When {
    fn holds(&self, view: View<'_>, target: &Target) -> bool {
        match self {
            Self::On(predicate) => predicate.holds(target),
            Self::Operand(name) => {
                view.named(name).is_some_and(|operand| operand.bank().is_some() || operand.number() != 0)
            }
            Self::Register(name) => view.named(name).is_some_and(|operand| operand.bank().is_some()),
            Self::Not(inner) => !inner.holds(view, target),
            Self::All(each) => each.iter().all(|when| when.holds(view, target)),
            Self::Any(each) => each.iter().any(|when| when.holds(view, target)),
        }
    }
}

/// The implicit uses, or the implicit defs, of an instruction or an encoding.
#[derive(Clone, Copy, Debug)]
pub struct Implicit {
    /// Those that always count.
    pub always: Registers,
    /// Those that depend on the target or on an operand.
    pub conditional: &'static [(Registers, When)],
}

impl Implicit {
    #[inline]
    pub(crate) fn resolve(&self, view: View<'_>, target: &Target) -> Registers {
        let counting = self.conditional.iter().filter(|(_, when)| when.holds(view, target));
        counting.fold(self.always, |set, (registers, _)| set | *registers)
    }
}

/// The registers that one instruction uses and defines implicitly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Those that it writes.
    pub defs: Registers,
    /// Those that it reads.
    pub uses: Registers,
}
