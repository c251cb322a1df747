//! Reads the samples of LLVM's answers in `reference`, and damages inputs at random.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use opsmith::Target;

/// The samples for one target.
pub struct Set {
    pub target: Target,
    folder: PathBuf,
}

pub fn sets() -> Vec<Set> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("reference")).unwrap();
    let folders = entries.map(|entry| entry.unwrap().path()).filter(|path| path.join("vectors.tsv").exists());
    let mut sets: Vec<_> = folders.map(Set::new).collect();
    sets.sort_by(|a, b| a.folder.cmp(&b.folder));
    assert!(!sets.is_empty());
    sets
}

/// The set whose features differ least from those of `target`, so that its rows are the likeliest to be valid there.
pub fn nearest(target: &Target) -> Set {
    let distance = |set: &Set| {
        let features = target.family().features.iter().enumerate();
        let differing =
            features.filter(|(at, _)| set.target.features().contains(*at) != target.features().contains(*at));
        let (generations, others): (Vec<_>, Vec<_>) = differing.partition(|(_, feature)| feature.generation);
        (generations.len(), others.len())
    };
    sets().into_iter().min_by_key(distance).unwrap()
}

impl Set {
    fn new(folder: PathBuf) -> Self {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let (processor, changes) = name.strip_suffix("-wave64").map_or((name, ""), |name| (name, "+wavefrontsize64"));
        Self { target: crate::target(processor).adjusted(changes).unwrap(), folder }
    }

    pub fn rows<const COLUMNS: usize>(&self, kind: &str) -> Vec<[String; COLUMNS]> {
        let text = fs::read_to_string(self.folder.join(kind).with_extension("tsv")).unwrap();
        let columns = |line: &str| line.split('\t').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap();
        let rows: Vec<_> = text.lines().map(columns).collect();
        assert!(!rows.is_empty(), "{:?} has no {kind}", self.target);
        rows
    }

    /// The bytes and the text of each vector.
    pub fn code(&self) -> Vec<(Vec<u8>, String)> {
        self.rows("vectors").into_iter().map(|[hex, text, _, _]| (bytes(&hex), text)).collect()
    }
}

pub fn bytes(hex: &str) -> Vec<u8> {
    hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

/// `bytes` with a few bits flipped.
pub fn flipped(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..=4) {
        let at = random.usize(..bytes.len());
        bytes[at] ^= 1 << random.u8(..8);
    }
    bytes
}

/// `text` with a few stretches replaced by pieces of itself, or by pieces that readers stumble over.
pub fn garbled(text: &str, random: &mut Rng) -> String {
    const PIECES: &[&str] = &[
        "",
        "",
        " ",
        ",",
        ":",
        "::",
        "[",
        "]",
        "(",
        ")",
        "{",
        "}",
        "<",
        ">",
        "|",
        "-",
        ".",
        "/",
        "/*",
        "\"",
        "%",
        "@",
        "!",
        "0",
        "0x",
        "1e999",
        "256",
        "4294967296",
        "99999999999999999999",
        "<<64",
        "/0",
        "é",
        "\0",
        "\n",
        "\r",
    ];
    let mut letters: Vec<_> = text.chars().collect();
    for _ in 0..random.usize(1..=3) {
        let mut stretch = || {
            let start = random.usize(..=letters.len());
            start..(start + random.usize(..6)).min(letters.len())
        };
        let (replaced, copied) = (stretch(), stretch());
        let piece = match random.bool() {
            true => letters[copied].to_vec(),
            false => random.choice(PIECES).unwrap().chars().collect(),
        };
        letters.splice(replaced, piece);
    }
    letters.into_iter().collect()
}
