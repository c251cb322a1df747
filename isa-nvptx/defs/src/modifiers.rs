//! The operands that are one of some words: the modifiers after a mnemonic, and the special registers.

use opsmith_core::ir::Type;
use opsmith_core::pattern::Guard;
use opsmith_core::prelude::*;
use opsmith_core::{Kind, Operand, Style, Values, operand_type};

use crate::features;
use crate::types::Scalar;

/// One of `words`. It may be left out if the first is empty.
const fn one_of(expected: &'static str, words: &'static [&'static str]) -> Kind {
    Kind {
        expected,
        values: Values::Range(0, words.len() as i64 - 1),
        default: if words[0].is_empty() { Operand::integer(0) } else { Operand::ABSENT },
        style: Style::Modifier(words),
        ..Kind::NUMBER
    }
}

operand_type! {
    /// `.ftz`: denormal inputs and results count as zero. Selection sets it if the function flushes those of `T`.
    pub struct Ftz[T: Scalar] = Kind {
        follows: Some(if matches!(T::IR[0], Type::F32) { Guard::FlushesF32 } else { Guard::FlushesOthers }),
        ..one_of("`.ftz` or nothing", &["", "ftz"])
    };
    /// `.NaN`: a NaN in either input makes the result one.
    pub struct Nan(bool) = one_of("`.NaN` or nothing", &["", "NaN"]);
    /// `.uni`: all threads of the warp go the same way.
    pub struct Uni(bool) = one_of("`.uni` or nothing", &["", "uni"]);
}

impl<T: Scalar> From<bool> for Ftz<T> {
    fn from(on: bool) -> Self {
        Self::from_operand(Operand::integer(on.into()))
    }
}

/// Declares enums as operand types. A variant may have a predicate, and `with` changes the kind.
macro_rules! words {
    ($($(#[$doc:meta])* pub enum $Name:ident: $expected:literal $(with $change:path)? {
        $($(#[$variant_doc:meta])* $Variant:ident = $word:literal $(if $only:ty)?,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $Name {
            $($(#[$variant_doc])* $Variant,)*
        }

        impl $Name {
            const ALL: &[Self] = &[$(Self::$Variant),*];
            const WORDS: &[&str] = &[$($word),*];
        }

        impl OperandType for $Name {
            const KIND: &'static Kind = &$($change)?(Kind {
                accepts: Some(|number, _target| match Self::from_operand(Operand::integer(number)) {
                    $(Self::$Variant => true $(&& _target.has::<$only>())?,)*
                }),
                ..one_of($expected, Self::WORDS)
            });

            fn from_operand(operand: Operand) -> Self {
                *Self::ALL.get(operand.number() as usize).unwrap_or(&Self::ALL[0])
            }

            fn to_operand(&self) -> Operand {
                Operand::integer(*self as i64)
            }
        }
    )*};
}

/// Where accesses can state an ordering.
pub type MemoryModel = condition!(all(sm70.., ptx60));
/// Where atomics can state a scope.
pub type Scopes = condition!(all(sm60.., ptx50));

words! {
    /// How a float is rounded.
    pub enum Round: "given: `.rn`, `.rz`, `.rm` or `.rp`" {
        /// To the nearest, and a tie to the even one.
        Nearest = "rn",
        /// Towards zero.
        Zero = "rz",
        /// Downwards.
        Down = "rm",
        /// Upwards.
        Up = "rp",
    }

    /// How a sum or a product is rounded.
    pub enum OptionalRound: "a rounding mode or nothing" {
        /// To the nearest, unless the operation is fused with another.
        Fusable = "",
        /// To the nearest, and a tie to the even one.
        Nearest = "rn",
        /// Towards zero.
        Zero = "rz",
        /// Downwards.
        Down = "rm",
        /// Upwards.
        Up = "rp",
    }

    /// How a float is rounded to a whole number.
    pub enum Whole: "given: `.rni`, `.rzi`, `.rmi` or `.rpi`" {
        /// To the nearest, and a tie to the even one.
        Nearest = "rni",
        /// Towards zero.
        Zero = "rzi",
        /// Downwards.
        Down = "rmi",
        /// Upwards.
        Up = "rpi",
    }

    /// How an access is ordered with others.
    pub enum Order: "left out or `.volatile` before sm_70" {
        /// A load or a store is not atomic; an update is relaxed.
        Unstated = "",
        /// It happens exactly as written.
        Volatile = "volatile",
        /// It is atomic.
        Relaxed = "relaxed" if MemoryModel,
        /// Later accesses stay after it.
        Acquire = "acquire" if MemoryModel,
        /// Earlier accesses stay before it.
        Release = "release" if MemoryModel,
        /// Both of those.
        AcqRel = "acq_rel" if MemoryModel,
    }

    /// The threads that an ordering is about.
    pub enum Scope: "one that the target has: `.cluster` needs sm_90, and the others sm_60" {
        /// None for a load or a store, and the device for an update.
        Unstated = "",
        /// The block.
        Block = "cta" if Scopes,
        /// The blocks of a cluster.
        Cluster = "cluster" if condition!(all(sm90.., ptx78)),
        /// The device.
        Device = "gpu" if Scopes,
        /// The host and other devices too.
        System = "sys" if Scopes,
    }

    /// The threads that a `membar` is about.
    pub enum Level: "given: `.cta`, `.gl` or `.sys`" {
        /// The block.
        Block = "cta",
        /// The device.
        Device = "gl",
        /// The host and other devices too.
        System = "sys",
    }

    /// The memory that an address points into.
    pub enum Space: "a state space or nothing" {
        /// Whichever the address itself says.
        Generic = "",
        /// The device's memory.
        Global = "global",
        /// The block's memory.
        Shared = "shared",
        /// Memory that kernels only read.
        Const = "const",
        /// The thread's own memory.
        Local = "local",
        /// The kernel's parameters.
        Param = "param",
    }

    /// A register that the hardware fills.
    pub enum Special: "a special register" with as_operand {
        /// The thread's place in its block, along x.
        TidX = "%tid.x",
        /// The same along y.
        TidY = "%tid.y",
        /// The same along z.
        TidZ = "%tid.z",
        /// The size of the block, along x.
        NtidX = "%ntid.x",
        /// The same along y.
        NtidY = "%ntid.y",
        /// The same along z.
        NtidZ = "%ntid.z",
        /// The block's place in the grid, along x.
        CtaidX = "%ctaid.x",
        /// The same along y.
        CtaidY = "%ctaid.y",
        /// The same along z.
        CtaidZ = "%ctaid.z",
        /// The size of the grid in blocks, along x.
        NctaidX = "%nctaid.x",
        /// The same along y.
        NctaidY = "%nctaid.y",
        /// The same along z.
        NctaidZ = "%nctaid.z",
        /// The thread's place in its warp.
        Laneid = "%laneid",
        /// The number of threads in a warp.
        WarpSize = "WARP_SZ",
    }
}

const fn as_operand(kind: Kind) -> Kind {
    Kind {
        style: Style::Positional,
        print: |text, site| text.str(Special::WORDS[Special::from_operand(site.operand()) as usize]),
        parse: |cursor, _| {
            let place = Special::WORDS.iter().position(|word| cursor.eat_word(word));
            place.map(|place| Operand::integer(place as i64)).ok_or_else(|| cursor.expected("a special register"))
        },
        ..kind
    }
}
