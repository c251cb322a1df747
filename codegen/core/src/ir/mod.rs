//! The part of the compiler's IR that selection patterns name: types, operations and intrinsics.

mod flags;
mod op;
mod types;

pub use flags::Flags;
pub use op::{Op, Signature, Spelling};
pub use types::Type;

/// An intrinsic that has no [`Op`], known by the hash of its name, so that any crate can name one in a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Intrinsic(u64);

impl Intrinsic {
    /// The intrinsic with this full name: `llvm.` prefix and any type suffixes included.
    pub const fn named(name: &str) -> Self {
        // FNV-1a, which is short enough to run in a constant.
        let bytes = name.as_bytes();
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut at = 0;
        while at < bytes.len() {
            hash = (hash ^ bytes[at] as u64).wrapping_mul(0x100_0000_01b3);
            at += 1;
        }
        Self(hash)
    }

    pub(crate) const fn hash(self) -> u64 {
        self.0
    }
}
