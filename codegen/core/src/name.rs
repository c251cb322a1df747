//! Names that compare in one step, and suggestions for misspelt ones.

use crate::compile_time::each;

/// A name with its hash. Letter case does not count.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    text: &'static str,
    hash: u32,
}

impl Name {
    /// Hashes `text`.
    pub const fn new(text: &'static str) -> Self {
        Self { text, hash: hash(text) }
    }

    /// The name as it was declared.
    #[inline]
    pub const fn as_str(&self) -> &'static str {
        self.text
    }

    /// Whether both are the same name.
    #[inline]
    pub const fn is(&self, other: &Name) -> bool {
        self.hash == other.hash && self.text.eq_ignore_ascii_case(other.text)
    }

    pub(crate) const fn hash(&self) -> u32 {
        self.hash
    }
}

#[inline]
pub(crate) const fn hash(text: &str) -> u32 {
    let mut hash = 0u32;
    each!(byte in text.as_bytes() => {
        hash = hash.wrapping_mul(33).wrapping_add((*byte | 0x20) as u32);
    });
    hash
}

/// A hash whose top bits depend on all of `key`.
#[inline]
pub(crate) const fn scatter(key: u64) -> u64 {
    key.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The end of a message about an unknown `name`: a question that offers the nearest known one, if any is near.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let limit = (name.len() / 4).clamp(1, 3);
    let beginning = |text: &str| text.bytes().take(2).map(|byte| byte.to_ascii_lowercase()).collect::<TwoBytes>();
    let (own_beginning, own_letters) = (beginning(name), letters(name));
    // The cheap tests keep a file full of unknown names from costing an edit distance for every known name.
    let nearest = known
        .into_iter()
        .filter(|known| known.len().abs_diff(name.len()) <= limit)
        .filter(|known| beginning(known) == own_beginning || known.as_bytes().last() == name.as_bytes().last())
        .filter(|known| (letters(known) ^ own_letters).count_ones() as usize <= 2 * limit)
        .map(|known| (strsim::osa_distance(name, known), known))
        .min();
    match nearest {
        Some((distance, known)) if distance <= limit => format!("; did you mean `{known}`?"),
        _ => String::new(),
    }
}

type TwoBytes = tinyvec::ArrayVec<[u8; 2]>;

/// A set with a bit for each letter, digit and underscore.
fn letters(text: &str) -> u64 {
    text.bytes().fold(0, |set, byte| set | 1 << (byte % 32 + (byte >> 6) % 2 * 32))
}
