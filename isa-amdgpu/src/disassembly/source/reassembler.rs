//! Makes sure that an instruction's text gives its bytes again.

use opsmith_codegen::asm::IgnoredBits;
use opsmith_core::{Parser, Target};

pub(super) struct Reassembler {
    parser: Parser,
    /// The rules that the source has so far.
    ignored_bits: IgnoredBits,
    has_rules: bool,
    bytes: Vec<u8>,
}

impl Reassembler {
    pub fn new(target: &Target) -> Self {
        let (parser, ignored_bits) =
            (Parser::new(crate::isa(target), target), IgnoredBits::new(crate::isa(target), target));
        Self { parser, ignored_bits, has_rules: false, bytes: Vec::new() }
    }

    /// The lines, if any, after which `text` assembles to `wanted`. They must go into the source.
    pub fn directives(&mut self, text: &str, wanted: &[u8]) -> Option<String> {
        let Self { parser, ignored_bits, has_rules, bytes } = self;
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
        let mut lines = match std::mem::replace(has_rules, true) {
            true => String::new(),
            false => format!(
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
