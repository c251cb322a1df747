//! Changes a text by words and lines. Changes of bytes alone seldom get past a parser, to what lies behind it.

use std::cell::RefCell;

use fastrand::Rng;

/// How many words of earlier inputs are kept.
const REMEMBERED: usize = 4096;

thread_local!(static SEEN: RefCell<Vec<String>> = RefCell::default());

fn is_in_word(sign: char) -> bool {
    sign.is_alphanumeric() || "_%@$".contains(sign)
}

/// The words of a text, and each other character alone.
fn pieces(text: &str) -> Vec<String> {
    let signs: Vec<char> = text.chars().collect();
    signs.chunk_by(|&a, &b| is_in_word(a) && is_in_word(b)).map(String::from_iter).collect()
}

/// A small number, or one near a power of two.
fn number(random: &mut Rng) -> i128 {
    if random.bool() {
        random.i128(0..10)
    } else {
        (1 << random.choice([4, 5, 6, 7, 8, 10, 15, 16, 24, 31, 32, 63, 64]).unwrap_or(0)) + random.i128(-1..=1)
    }
}

fn stand_in(word: &str, others: &[String], random: &mut Rng) -> String {
    let stem = word.trim_end_matches(|sign: char| sign.is_ascii_digit());
    match random.u8(..8) {
        0..4 if stem != word => format!("{stem}{}", number(random)),
        4 if stem.is_empty() => format!("-{}", number(random)),
        // In IR this makes a vector of a type.
        4 => format!("<{} x {word}>", random.u8(1..10)),
        choice => {
            let alike = others.iter().filter(|other| choice == 5 || other.chars().next() == word.chars().next());
            random.choice(alike.collect::<Vec<_>>()).map_or(word, String::as_str).into()
        }
    }
}

fn with_other_word(text: &str, random: &mut Rng) -> Option<String> {
    let mut pieces = pieces(text);
    let at = random.choice((0..pieces.len()).filter(|&at| pieces[at].starts_with(is_in_word)).collect::<Vec<_>>())?;
    let old = pieces[at].clone();
    let new = SEEN.with_borrow_mut(|seen| {
        seen.push(old.clone());
        if seen.len() > REMEMBERED {
            seen.swap_remove(random.usize(..REMEMBERED));
        }
        stand_in(&old, if random.bool() { seen } else { &pieces }, random)
    });
    // A name or a type that changes everywhere leaves the text well-formed.
    let changed = if random.bool() { &mut pieces[..] } else { &mut pieces[at..=at] };
    changed.iter_mut().filter(|piece| **piece == old).for_each(|piece| piece.clone_from(&new));
    Some(pieces.concat())
}

fn with_other_lines(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<_> = text.split('\n').collect();
    let [from, to] = [(); 2].map(|()| random.usize(..lines.len()));
    match random.u8(..3) {
        0 => _ = lines.remove(from),
        1 => lines.insert(to, lines[from]),
        _ => lines.swap(from, to),
    }
    lines.join("\n")
}

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let (mut random, text) = (Rng::with_seed(seed.into()), String::from_utf8_lossy(&data[..size]));
    let changed = match random.u8(..8) {
        0..5 => with_other_word(&text, &mut random),
        5 => Some(with_other_lines(&text, &mut random)),
        _ => None,
    };
    let Some(changed) = changed.filter(|changed| changed.len() <= max_size) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    data[..changed.len()].copy_from_slice(changed.as_bytes());
    changed.len()
});
