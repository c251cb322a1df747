//! Reads instructions. A module has few distinct mnemonics, so that each is resolved once.

use std::cmp::Reverse;
use std::hash::Hasher;
use std::ops::Range;

use hashbrown::HashTable;
use opsmith_core::{Desc, Flags, Inst, Isa, Operand, ParseError, Target, View};
use rustc_hash::{FxHashMap, FxHasher};

use super::argument::{Arguments, value};
use super::explain;
use super::layout::{Fault, Layout};
use super::lexer::{Lexer, same_word};
use super::names::{Lookup, Named};
use super::slot::{Group, Slot};
use super::spelling::{Known, Mnemonic, Spelling};
use crate::{NVPTX, Special};

/// With more layouts and unknown mnemonics than this, the reader forgets them, which bounds its memory.
const MOST_REMEMBERED: usize = 2048;
/// No mnemonic comes near this length.
const MAX_MNEMONIC: usize = 512;

/// What a mnemonic can be.
struct Reading {
    written: Box<[u8]>,
    /// Where its layouts are. Those that have no fault come first.
    layouts: Range<usize>,
    takes_label: bool,
    /// Why there are none, and where in the mnemonic.
    unknown: Option<Box<(usize, String)>>,
}

#[derive(Clone, Copy)]
enum Instructions {
    All(&'static Isa),
    One(&'static Desc),
}

/// Reads and checks the instructions of one module.
pub struct Reader {
    instructions: Instructions,
    target: Target,
    readings: HashTable<Reading>,
    layouts: Vec<Layout>,
    /// How many layouts have been forgotten.
    forgotten: usize,
    arguments: Arguments,
    /// The layout of the last instruction.
    last: usize,
    /// The number of each distinct answer to [`Self::form`].
    forms: FxHashMap<(usize, u64, Option<Special>), usize>,
}

impl Reader {
    /// A reader for `target`, which may be [held to a version](crate::Version::restrict).
    pub fn new(target: &Target) -> Self {
        Self::with_isa(&NVPTX, target)
    }

    /// The same for an instruction set that extends PTX.
    pub fn with_isa(isa: &'static Isa, target: &Target) -> Self {
        Self::among(Instructions::All(isa), target)
    }

    pub(super) fn only(desc: &'static Desc, target: &Target) -> Self {
        Self::among(Instructions::One(desc), target)
    }

    fn among(instructions: Instructions, target: &Target) -> Self {
        let (readings, layouts, arguments, forms) = Default::default();
        Self { instructions, target: *target, readings, layouts, forgotten: 0, arguments, last: 0, forms }
    }

    /// Reads an instruction from its guard or mnemonic through its `;`. The offset of an error counts from the start of
    /// the source, and after one the lexer stands anywhere in the instruction or just past it.
    #[inline]
    pub fn read(&mut self, lexer: &mut Lexer<'_>, lookup: &mut impl Lookup, inst: &mut Inst) -> Result<(), ParseError> {
        let first = lexer.offset();
        let guard = if lexer.eat(b'@') { read_guard(lexer, lookup)? } else { Operand::ABSENT };
        let start = lexer.offset();
        if !lexer.at_name() {
            return Err(lexer.expected("an instruction"));
        }
        let (joined, mut mnemonic);
        mnemonic = lexer.mnemonic();
        if lexer.peek() == b'.' {
            joined = join_modifiers(mnemonic, lexer);
            mnemonic = &joined;
        }
        let reading = match self.readings.find(hash(mnemonic), |reading| same_word(&reading.written, mnemonic)) {
            Some(reading) => reading,
            None => self.resolve(mnemonic),
        };
        if let Some(unknown) = &reading.unknown {
            return Err(ParseError::new(start + unknown.0, &unknown.1));
        }
        let (layouts, takes_label) = (reading.layouts.clone(), reading.takes_label);
        self.arguments.read(lexer, lookup, takes_label)?;
        for index in layouts.clone() {
            let layout = &self.layouts[index];
            if layout.slots.len() == self.arguments.list.len()
                && layout.fault.is_none()
                && (layout.guard.is_some() || guard.is_absent())
                && self.fill(layout, guard, inst).is_ok()
            {
                self.last = index;
                return Ok(());
            }
        }
        Err(self.diagnose(layouts, guard, inst, [first, start]))
    }

    /// Where operand `field` of the last instruction starts in the source.
    pub fn offset(&self, field: usize) -> Option<usize> {
        self.offset_in(self.layouts.get(self.last)?, field)
    }

    fn offset_in(&self, layout: &Layout, field: usize) -> Option<usize> {
        let place = layout.slots.iter().position(|(own, _)| *own == field)?;
        self.arguments.list.get(place).map(|argument| argument.offset)
    }

    /// A small number for `inst`, which was the last to be read. Two with one number have the same
    /// [`Availability`](super::Availability).
    pub fn form(&mut self, inst: &Inst) -> usize {
        let Some(layout) = self.layouts.get(self.last) else { return 0 };
        let known = Known { spelling: &layout.spelling, operands: Some(inst.view()), target: None };
        let gated = layout.open.iter().fold(0, |set, clause| set << 1 | u64::from(known.obeys(clause).is_none()));
        let special = inst.operands().iter().find_map(|&operand| Some(Special::of(operand)?.0));
        let next = self.forms.len();
        *self.forms.entry((self.forgotten + self.last, gated, special)).or_insert(next)
    }

    #[inline(always)]
    fn fill(&self, layout: &Layout, guard: Operand, inst: &mut Inst) -> Result<(), Fault> {
        let desc = layout.spelling.desc;
        inst.set(View { desc, form: None, operands: &layout.template[..desc.operands.len()] });
        for ((field, slot), argument) in layout.slots.iter().zip(&self.arguments.list) {
            let values = self.arguments.values(argument);
            let group = slot.group_at(argument.place, argument.group);
            let group = group.and_then(|group| slot.admits(group, values).map(|()| group));
            match (group.map_err(|misfit| Fault::Operand(*field, misfit))?, values) {
                (Group::Single, [only]) if !only.flags.contains(Flags::LITERAL) => inst.operands_mut()[*field] = *only,
                (Group::Single, &[only]) => inst.operands_mut()[*field] = slot.settled(only),
                _ => inst.operands_mut()[*field] = inst.list(values.iter().map(|&value| slot.settled(value))),
            }
        }
        if let Some(field) = layout.guard {
            inst.operands_mut()[field] = guard;
        }
        layout.check_values(inst.view(), &self.target)
    }

    #[cold]
    fn resolve(&mut self, written: &[u8]) -> &Reading {
        if self.layouts.len().max(self.readings.len()) > MOST_REMEMBERED {
            self.forgotten += self.layouts.len();
            self.layouts.clear();
            self.readings.clear();
        }
        let written = &written[..written.len().min(MAX_MNEMONIC)];
        let text = str::from_utf8(written).unwrap_or_default();
        let (mnemonic, start) = (Mnemonic::new(text), self.layouts.len());
        let mut candidates = match self.instructions {
            Instructions::All(isa) => isa.named(mnemonic.name).collect(),
            Instructions::One(desc) => vec![desc],
        };
        candidates.retain(|desc| desc.name.as_str() == mnemonic.name);
        for spelling in candidates.iter().filter_map(|desc| Spelling::read(desc, &mnemonic).ok()) {
            self.layouts.extend(Layout::all(spelling, &self.target));
        }
        let layouts = &mut self.layouts[start..];
        layouts.sort_by_key(|layout| layout.fault.is_some());
        let takes_label = layouts.iter().flat_map(|layout| &layout.slots).any(|(_, slot)| slot.takes(Named::Label));
        let unknown = layouts.is_empty().then(|| {
            let all = if let Instructions::All(isa) = self.instructions { isa.instructions } else { &[] };
            Box::new(explain::mnemonic(text, &mnemonic, &candidates, all))
        });
        let reading = Reading { written: written.into(), layouts: start..self.layouts.len(), takes_label, unknown };
        let entry =
            self.readings.entry(hash(written), |other| *other.written == *written, |other| hash(&other.written));
        entry.insert(reading).into_mut()
    }

    /// Of the layouts, the one that explains most of the instruction has the best message.
    #[cold]
    fn diagnose(
        &self,
        layouts: Range<usize>,
        guard: Operand,
        inst: &mut Inst,
        [first, start]: [usize; 2],
    ) -> ParseError {
        let (layouts, count) = (&self.layouts[layouts], self.arguments.list.len());
        let attempts = layouts.iter().filter(|layout| layout.slots.len() == count).map(|layout| {
            let filled = self.fill(layout, guard, inst).err();
            let progress = match filled {
                Some(Fault::Operand(field, misfit)) => (0, self.offset_in(layout, field), misfit.is_near()),
                Some(Fault::Target) => (2, None, true),
                _ => (1, None, true),
            };
            (layout, layout.fault.or(filled), (layout.fault.is_none(), progress))
        });
        let (layout, fault) = match (attempts.min_by_key(|attempt| Reverse(attempt.2)), layouts) {
            (Some((layout, Some(fault), _)), _) => (layout, fault),
            (Some((layout, None, _)), _) => {
                return ParseError::new(first, format_args!("`{}` takes no guard", layout.spelling));
            }
            (None, [layout @ Layout { fault: Some(fault), .. }, ..]) => (layout, *fault),
            (None, _) => return ParseError::new(start, explain::operand_count(layouts, count)),
        };
        let is_filled = layout.fault.is_none() && !matches!(self.fill(layout, guard, inst), Err(Fault::Operand(..)));
        let (field, message) = layout.explain(fault, is_filled.then(|| inst.view()), &self.target);
        ParseError::new(field.and_then(|field| self.offset_in(layout, field)).unwrap_or(start), message)
    }
}

#[inline(always)]
fn hash(mnemonic: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(mnemonic);
    hasher.finish()
}

fn read_guard(lexer: &mut Lexer<'_>, lookup: &mut impl Lookup) -> Result<Operand, ParseError> {
    let start = *lexer;
    let guard = value(lexer, lookup)?;
    let admitted = Slot::GUARD.admits(Group::Single, &[guard]);
    admitted.map(|()| guard).map_err(|_| start.error("a guard must be a predicate register"))
}

/// Blanks may stand between the words of a mnemonic.
#[cold]
fn join_modifiers(first: &[u8], lexer: &mut Lexer<'_>) -> Vec<u8> {
    let mut joined = first.to_vec();
    while lexer.peek() == b'.' {
        joined.extend(lexer.mnemonic());
    }
    joined
}
