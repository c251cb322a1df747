//! The promises that an operation can carry.

use std::ops::{BitAnd, BitOr};

/// What an instruction may assume: wrapping flags, fast-math flags and facts about memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flags(u32);

/// The flags from this bit on are the compiler's own, and have no word in LLVM IR.
const FIRST_OWN: u32 = 13;

macro_rules! flags {
    ($($(#[$doc:meta])* $flag:ident = $bit:literal $name:literal,)+) => {
        impl Flags {
            $($(#[$doc])* pub const $flag: Self = Self(1 << $bit);)+

            /// Each flag with its word.
            pub const NAMES: &[(Self, &str)] = &[$((Self::$flag, $name),)+];

            /// The flags that a word of LLVM IR stands for.
            #[inline]
            pub fn named(word: &str) -> Option<Self> {
                match word {
                    $($name if $bit < FIRST_OWN => Some(Self::$flag),)+
                    "fast" => Some(Self::FAST),
                    // Nothing gains from these, and a promise may always be forgotten.
                    "nusw" | "samesign" => Some(Self::NONE),
                    _ => None,
                }
            }
        }
    };
}

flags! {
    /// Operands and result are not NaN.
    NNAN = 0 "nnan",
    /// Operands and result are not infinite.
    NINF = 1 "ninf",
    /// The sign of a zero does not matter.
    NSZ = 2 "nsz",
    /// A division may multiply by the reciprocal.
    ARCP = 3 "arcp",
    /// The operation may fuse with another.
    CONTRACT = 4 "contract",
    /// An approximation will do.
    AFN = 5 "afn",
    /// The operation may be regrouped.
    REASSOC = 6 "reassoc",
    /// No unsigned wrap.
    NUW = 7 "nuw",
    /// No signed wrap.
    NSW = 8 "nsw",
    /// No bits are shifted or divided away.
    EXACT = 9 "exact",
    /// The operands of `or` share no bit.
    DISJOINT = 10 "disjoint",
    /// The operand is not negative.
    NNEG = 11 "nneg",
    /// Both addresses lie in one object.
    INBOUNDS = 12 "inbounds",
    /// Nothing writes what the load reads while the kernel runs.
    INVARIANT = 13 "invariant",
    /// No write of this kernel reaches what the load reads before it does.
    UNCLOBBERED = 14 "unclobbered",
    /// The accessed memory will not be needed again soon.
    NONTEMPORAL = 15 "nontemporal",
    /// Both factors fit in 24 bits without a sign.
    U24 = 16 "u24",
    /// Both factors fit in 24 bits with a sign.
    I24 = 17 "i24",
    /// A narrow load fills its register with its sign.
    SEXT = 18 "sext",
}

impl Flags {
    /// No assumption.
    pub const NONE: Self = Self(0);
    /// All seven fast-math flags.
    pub const FAST: Self = Self(0x7f);

    /// These and `flags`, as `|` gives them.
    #[inline]
    pub const fn with(self, flags: Self) -> Self {
        Self(self.0 | flags.0)
    }

    /// These, but none of `flags`.
    #[inline]
    pub const fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }

    /// Whether all of `flags` are set.
    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self & flags == flags
    }
}

impl BitOr for Flags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Flags {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
