//! The sizes past which a source is refused. Each is far above what real kernels need.

/// How deep macros and repetitions may nest.
pub const MAX_MACRO_DEPTH: usize = 200;
/// How deep includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 64;
/// How many lines all macros, repetitions and includes together may expand to.
pub const MAX_EXPANDED_LINES: u64 = 1 << 25;
/// How many bytes those lines may have.
pub const MAX_EXPANDED_BYTES: u64 = 1 << 31;
/// How long a line may grow as a macro's arguments are put in.
pub const MAX_EXPANDED_LINE: usize = 1 << 20;
/// How many bytes padding, `.fill`, `.incbin` and their like may add to an object, and how much of a source is held at once.
pub const MAX_BYTES: u64 = 1 << 30;
/// How often errors may come again in macros and repetitions. Each can cost a search for a similar name.
pub const MAX_REPEATED_ERRORS: u32 = 1000;
/// How often a source is read until the sizes that depend on later lines settle.
pub const MAX_PASSES: usize = 16;

/// How much text was expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct Expanded {
    pub lines: u64,
    pub bytes: u64,
}

impl Expanded {
    /// This, and `times` as much as `more`.
    #[inline]
    pub fn plus(self, more: Self, times: u64) -> Self {
        let sum = |own: u64, more: u64| own.saturating_add(more.saturating_mul(times));
        Self { lines: sum(self.lines, more.lines), bytes: sum(self.bytes, more.bytes) }
    }

    pub fn since(self, earlier: Self) -> Self {
        Self { lines: self.lines - earlier.lines, bytes: self.bytes - earlier.bytes }
    }

    #[inline]
    pub fn check(self) -> Result<(), String> {
        match self {
            Self { lines, .. } if lines > MAX_EXPANDED_LINES => {
                Err(format!("the source expands to more than {MAX_EXPANDED_LINES} lines"))
            }
            Self { bytes, .. } if bytes > MAX_EXPANDED_BYTES => {
                Err(format!("the source expands to more than {} GiB of text", MAX_EXPANDED_BYTES >> 30))
            }
            _ => Ok(()),
        }
    }
}
