//! `.ignored_bits`, which lets a source give the very bytes of code that another assembler made.

use opsmith_core::{Cursor, Decoder, Inst, Isa, ParseError, Target};

use super::limits::Expanded;
use super::reader::Reader;
use super::repeats::Repeats;
use super::tokens::read_name;

const MAX_RULES: usize = 16;

/// Assemblers differ in what they put into the fields that an instruction does not use. Each rule here flips some of
/// the first 64 bits of a layout, in the instructions that decode the same either way.
pub struct IgnoredBits {
    decoder: Decoder,
    /// A layout's name and a mask. Of several that suit an instruction, the one with the most bits comes first.
    rules: Vec<(&'static str, u64)>,
}

impl IgnoredBits {
    /// A symbol that is defined wherever the directive is known.
    pub const SYMBOL: &str = ".opsmith";

    /// No rules, for the instructions of `isa` that `target` has.
    pub fn new(isa: &'static Isa, target: &Target) -> Self {
        Self { decoder: Decoder::new(isa, target), rules: Vec::new() }
    }

    /// Adds a rule, unless there are too many. Returns whether it did.
    pub fn add(&mut self, layout: &'static str, mask: u64) -> bool {
        let has_room = self.rules.len() < MAX_RULES;
        if has_room {
            let place = self.rules.partition_point(|(_, other)| other.count_ones() > mask.count_ones());
            self.rules.insert(place, (layout, mask));
        }
        has_room
    }

    /// Drops all rules.
    pub fn clear(&mut self) {
        self.rules.clear();
    }

    /// Applies the first rule that suits `inst` to its bytes.
    pub fn apply(&mut self, inst: &Inst, bytes: &mut [u8]) {
        let layout = inst.form().map(|form| form.layout().name);
        for index in 0..self.rules.len() {
            if Some(self.rules[index].0) == layout && self.flip(self.rules[index].1, bytes) {
                return;
            }
        }
    }

    /// Flips some bits of an instruction if it ignores them. Returns whether it does.
    pub fn flip(&mut self, mask: u64, bytes: &mut [u8]) -> bool {
        let flip = |bytes: &mut [u8]| bytes.iter_mut().zip(mask.to_le_bytes()).for_each(|(byte, bits)| *byte ^= bits);
        let Ok((plain, size)) = self.decoder.decode(bytes).map(|(inst, size)| (inst.clone(), size)) else {
            return false;
        };
        flip(bytes);
        let is_ignored = self.decoder.decode(bytes).is_ok_and(|flipped| flipped == (&plain, size));
        if !is_ignored {
            flip(bytes);
        }
        is_ignored
    }
}

impl Reader<'_> {
    /// `.ignored_bits LAYOUT, MASK` adds a rule. Without arguments it drops them all.
    pub(super) fn ignore_bits(&mut self, cursor: &mut Cursor<'_>) -> Result<(), ParseError> {
        let (isa, target, start) = (self.options.isa, &self.options.target, *cursor);
        self.repeats = Repeats::default();
        if cursor.at_end() {
            self.ignored_bits.iter_mut().for_each(|bits| bits.clear());
            return Ok(());
        }
        let name = read_name(cursor)?;
        // The search costs about a line for each instruction.
        self.spend(Expanded { lines: isa.instructions.len() as u64, bytes: 0 });
        let mut layouts = isa.instructions.iter().flat_map(|desc| desc.forms(target)).map(|form| form.layout().name);
        let layout = layouts.find(|layout| *layout == name);
        let layout = layout.ok_or_else(|| start.error(format_args!("{target} has no layout `{name:.64}`")))?;
        cursor.expect(",")?;
        let mask = self.program.integer(cursor)? as u64;
        match self.ignored_bits.get_or_insert_with(|| IgnoredBits::new(isa, target).into()).add(layout, mask) {
            true => Ok(()),
            false => Err(start.error(format_args!("there can be {MAX_RULES} such rules at most"))),
        }
    }
}
