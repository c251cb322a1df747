//! The targets and the versions of PTX.

use std::fmt;

use opsmith_core::prelude::*;
use opsmith_core::{Target, TargetError};

/// Gives the table one feature for each version. A target has those up to its own.
macro_rules! with_versions {
    ($($version:ident)*; $($table:tt)*) => {
        processors! {
            $(#[doc = "This version of PTX, or a later one."] feature $version = all();)*
            $($table)*
        }

        /// Every version, in tenths. Their features come first in the table, and `any_version` follows them.
        const VERSIONS: &[u32] = &[$(tenths(stringify!($version))),*];
    };
}

const fn tenths(feature: &str) -> u32 {
    match feature.as_bytes() {
        [.., major, minor] => (*major - b'0') as u32 * 10 + (*minor - b'0') as u32,
        _ => 0,
    }
}

with_versions! {
    ptx40 ptx41 ptx42 ptx43 ptx50 ptx60 ptx61 ptx62 ptx63 ptx64 ptx65
    ptx70 ptx71 ptx72 ptx73 ptx74 ptx75 ptx76 ptx77 ptx78
    ptx80 ptx81 ptx82 ptx83 ptx84 ptx85 ptx86 ptx87 ptx88
    ptx90 ptx91 ptx92 ptx93 ptx94 ptx95;

    /// No version was asked for: any may be used, and the compiler states the lowest that serves.
    feature any_version = all();
    /// The suffix `f`: what later targets keep only within the family.
    pub feature family_specific = arch_specific;
    /// The suffix `a`: what no other target need keep.
    pub feature arch_specific;

    /// `sm_90a`.
    feature sm90a;
    /// `sm_100a`.
    feature sm100a;
    /// `sm_103a`.
    feature sm103a;
    /// `sm_103a` and `sm_103f`.
    feature sm103f = sm103a;
    /// `sm_107a`.
    feature sm107a;
    /// `sm_107a` and `sm_107f`.
    feature sm107f = sm107a;
    /// The targets with a suffix in the family of sm_100: sm_100, sm_103 and sm_107.
    feature sm100f = all(sm100, family_specific);
    /// The same for sm_110, and for sm_101, which was its first name.
    feature sm110f = all(sm110, family_specific);
    /// The same for sm_120 and sm_121.
    feature sm120f = all(sm120, family_specific);

    // PTX has no object files, so that a target's number is free to be the first version that knows it.
    /// The first Maxwell.
    generation sm50 { "sm_50"(40) }
    /// The second Maxwell.
    generation sm52 { "sm_52"(41) }
    /// Maxwell with half-precision arithmetic.
    generation sm53 { "sm_53"(42) }
    /// The first Pascal.
    generation sm60 { "sm_60"(50) }
    /// The later Pascal.
    generation sm61 { "sm_61"(50), "sm_62"(50) }
    /// Volta.
    generation sm70 { "sm_70"(60) }
    /// Volta with integer matrices.
    generation sm72 { "sm_72"(61) }
    /// Turing.
    generation sm75 { "sm_75"(63) }
    /// The first Ampere.
    generation sm80 { "sm_80"(70) }
    /// The later Ampere.
    generation sm86 { "sm_86"(71), "sm_87"(74), "sm_88"(90) }
    /// Ada.
    generation sm89 { "sm_89"(78) }
    /// Hopper.
    generation sm90 { "sm_90"(78), "sm_90a"(80): arch_specific + sm90a }
    /// Blackwell for data centres, and its successors in that family.
    generation sm100 {
        "sm_100"(86), "sm_100a"(86): arch_specific + sm100a, "sm_100f"(88): family_specific,
        "sm_103"(88), "sm_103a"(88): arch_specific + sm103a, "sm_103f"(88): family_specific + sm103f,
        "sm_107"(94), "sm_107a"(94): arch_specific + sm107a, "sm_107f"(94): family_specific + sm107f,
    }
    /// Blackwell for embedded systems.
    generation sm110 {
        "sm_101"(86), "sm_101a"(86): arch_specific, "sm_101f"(88): family_specific,
        "sm_110"(90), "sm_110a"(90): arch_specific, "sm_110f"(90): family_specific,
    }
    /// Blackwell for workstations.
    generation sm120 {
        "sm_120"(87), "sm_120a"(87): arch_specific, "sm_120f"(88): family_specific,
        "sm_121"(88), "sm_121a"(88): arch_specific, "sm_121f"(88): family_specific,
    }
}

/// A version of PTX. It displays as `8.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32);

impl Version {
    /// Every version, the oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        VERSIONS.iter().copied().map(Self)
    }

    /// Its place among all.
    pub(crate) fn index(self) -> usize {
        VERSIONS.partition_point(|&other| other < self.0)
    }

    /// The version that a feature such as `ptx80` stands for.
    pub fn from_feature(name: &str) -> Option<Self> {
        name.strip_prefix("ptx")?.parse().ok().map(Self)
    }

    /// The name of its feature.
    pub fn feature(self) -> String {
        format!("ptx{}", self.0)
    }

    /// The version that `target` is held to, or else the first that knows its processor.
    pub fn initial(target: &Target) -> Self {
        if target.has::<features::any_version>() {
            Self::first_for(target).min(Self::of(target))
        } else {
            Self::of(target)
        }
    }

    /// The first version that knows the processor of `target`.
    pub fn first_for(target: &Target) -> Self {
        Self(target.processor().id)
    }

    /// The newest version that `target` allows.
    pub fn of(target: &Target) -> Self {
        let allowed = Self::all().enumerate().take_while(|(index, _)| target.features().contains(*index));
        allowed.last().map_or(Self(0), |(_, version)| version)
    }

    /// `target`, held to this version.
    pub fn restrict(self, target: &Target) -> Result<Target, TargetError> {
        let first = Self::first_for(target);
        if self < first {
            return Err(TargetError(format!("{target} needs PTX {first} or later, not {self}")));
        }
        Ok(self.hold(target))
    }

    /// The same, even if this version does not know the processor.
    pub(crate) fn hold(self, target: &Target) -> Target {
        let mut features = target.features();
        features.0[0] = features.0[0] & !0 << (VERSIONS.len() + 1) | !(!0 << (self.index() + 1));
        let is_own = |processor: &opsmith_core::Processor| std::ptr::eq(processor, target.processor());
        Target::new(target.family(), target.family().processors.iter().position(is_own).unwrap_or(0), features)
    }
}

impl std::str::FromStr for Version {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        Self::all().find(|version| version.to_string() == text).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(|version| version.to_string()).collect();
            TargetError(format!("unknown PTX version `{text}`; use one of {}", known.join(", ")))
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}
