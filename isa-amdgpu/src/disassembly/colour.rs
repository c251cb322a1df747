//! Colours for a terminal.

use opsmith_amdgpu_defs::codes::banks;
use opsmith_core::Text;

pub(super) const SYMBOL: &str = "\x1b[1;33m";
pub(super) const COMMENT: &str = "\x1b[2m";
pub(super) const RESET: &str = "\x1b[0m";
const MNEMONIC: &str = "\x1b[1m";
const REGISTER: &str = "\x1b[36m";
const NUMBER: &str = "\x1b[35m";

/// Colours the instruction that `text` holds from `start` on.
pub(super) fn paint(text: &mut Text, start: usize) {
    let plain = String::from_utf8_lossy(&text.as_bytes()[start..]).into_owned();
    text.truncate(start);
    for (index, part) in plain.split(" :: ").enumerate() {
        let (mnemonic, mut rest) = part.split_at(part.find(' ').unwrap_or(part.len()));
        [if index > 0 { " :: " } else { "" }, MNEMONIC, mnemonic, RESET].into_iter().for_each(|piece| text.str(piece));
        let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
        while let Some(start) = rest.find(is_word) {
            text.str(&rest[..start]);
            rest = &rest[start..];
            let mut end = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            let colour = colour_of(&rest[..end]);
            if colour == Some(REGISTER) && rest[end..].starts_with('[') {
                end = rest.find(']').map_or(end, |bracket| bracket + 1);
            }
            [colour.unwrap_or(""), &rest[..end], colour.map_or("", |_| RESET)]
                .into_iter()
                .for_each(|piece| text.str(piece));
            rest = &rest[end..];
        }
        text.str(rest);
    }
}

fn colour_of(word: &str) -> Option<&'static str> {
    let whole = [".l", ".h", "_lo", "_hi"].iter().find_map(|half| word.strip_suffix(half)).unwrap_or(word);
    match whole.trim_end_matches(|c: char| c.is_ascii_digit()) {
        _ if word.starts_with(|c: char| c.is_ascii_digit()) => Some(NUMBER),
        bank => (banks::NAMES.contains(&bank) || banks::NAMES.contains(&whole)).then_some(REGISTER),
    }
}
