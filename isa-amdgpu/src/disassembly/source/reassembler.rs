//! Makes sure that an instruction's text gives its bytes again.

use std::hash::BuildHasher;

use opsmith_codegen::asm::IgnoredBits;
use opsmith_core::{Parser, Target};
use rustc_hash::FxBuildHasher;

const KNOWN: usize = 1 << 13;
/// Before so many instructions, a table of them would cost more than it saves.
const FIRST_INSTRUCTIONS: usize = 1000;

pub(super) struct Reassembler {
    parser: Parser,
    /// The rules that the source has so far.
    ignored_bits: IgnoredBits,
    bytes: Vec<u8>,
    /// Recent instructions of up to eight bytes that came out right, each with the number of rules made by then.
    known: Vec<(u64, u32)>,
    rules_made: u32,
    count: usize,
}

impl Reassembler {
    pub fn new(target: &Target) -> Self {
        let (parser, ignored_bits) =
            (Parser::new(crate::isa(target), target), IgnoredBits::new(crate::isa(target), target));
        Self { parser, ignored_bits, bytes: Vec::new(), known: Vec::new(), rules_made: 0, count: 0 }
    }

    /// The lines, if any, after which `text` assembles to `wanted`. They must go into the source.
    #[inline]
    pub fn directives(&mut self, text: &[u8], wanted: &[u8]) -> Option<String> {
        // The first word decides an instruction's size, so a word cannot be taken for a longer instruction.
        let key = match wanted.as_chunks::<4>().0 {
            [word] => Some(u64::from(u32::from_le_bytes(*word))),
            [_, _] => wanted.first_chunk().copied().map(u64::from_le_bytes),
            _ => None,
        };
        let place = |key: u64| FxBuildHasher.hash_one(key) as usize % KNOWN;
        if key.is_some_and(|key| self.known.get(place(key)) == Some(&(key, self.rules_made))) {
            return Some(String::new());
        }
        let lines = self.reassemble(str::from_utf8(text).ok()?, wanted)?;
        self.count += 1;
        if self.count == FIRST_INSTRUCTIONS {
            self.known = vec![(0, u32::MAX); KNOWN];
        }
        if let Some(key) = key.filter(|_| lines.is_empty() && !self.known.is_empty()) {
            self.known[place(key)] = (key, self.rules_made);
        }
        Some(lines)
    }

    fn reassemble(&mut self, text: &str, wanted: &[u8]) -> Option<String> {
        let Self { parser, ignored_bits, rules_made, bytes, .. } = self;
        let (inst, plain) = parser.parse(text).ok().filter(|(_, plain)| plain.len() == wanted.len())?;
        let mut is_right = |rules: &mut IgnoredBits| {
            plain[..].clone_into(bytes);
            rules.apply(inst, bytes);
            bytes == wanted
        };
        if is_right(ignored_bits) {
            return Some(String::new());
        }
        let mask = plain.iter().zip(wanted).take(8).rev().fold(0, |mask, (a, b)| mask << 8 | u64::from(a ^ b));
        let layout = inst.form()?.layout().name;
        if plain.get(8..) != wanted.get(8..) || !ignored_bits.flip(mask, &mut plain.to_vec()) {
            return None;
        }
        *rules_made += 1;
        let mut lines = match rules_made {
            2.. => String::new(),
            _ => format!(
                "\t; This code has other bits in its unused fields. To other assemblers, the directive does nothing.\n\
                 \t.ifndef {}\n\t.macro .ignored_bits rule:vararg\n\t.endm\n\t.endif\n",
                IgnoredBits::SYMBOL
            ),
        };
        if !(mask != 0 && ignored_bits.add(layout, mask) && is_right(ignored_bits)) {
            ignored_bits.clear();
            ignored_bits.add(layout, mask);
            lines += "\t.ignored_bits\n";
        }
        Some(format!("{lines}\t.ignored_bits {layout}, {mask:#x}\n"))
    }
}
