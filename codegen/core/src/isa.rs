//! An instruction set: its declarations, and the tables that find one by its name or by its bits.
//!
//! The tables are built during constant evaluation, so a program starts with them in place. They hold indices rather
//! than pointers, which the loader would have to relocate.

use crate::compile_time::{each, fail};
use crate::declare::desc::{Desc, Form};
use crate::declare::implicit::{Classes, Implicit, Registers};
use crate::declare::layout::{Facts, Issue};
use crate::name::{self, Name, scatter};
use crate::pattern::{Index, Pattern, Root, Rows};
use crate::target::{Family, ProcessorSet, Target, TargetError};

const NO_REGISTERS: Implicit = Implicit { always: Registers::NONE, conditional: &[] };

pub(crate) static PLACEHOLDER: Desc = Desc {
    name: Name::new("(none)"),
    spelled: None,
    aliases: &[],
    operands: &[],
    placements: &[],
    facts: &Facts {
        uses: NO_REGISTERS,
        defs: NO_REGISTERS,
        classes: Classes::NONE,
        rules: &[],
        address: None,
        timing: None,
    },
    ignores: Registers::NONE,
    patterns: &[],
    commutes: None,
    semantics: None,
    former: None,
    declared: ("", 0),
    rust_name: "",
    description: "",
};

/// The most distinct sets of identifying bits that the layouts of an instruction set can have.
const MAX_MASKS: usize = 128;
const EMPTY: u16 = u16::MAX;

/// One form of one instruction, in the table that is keyed by identifying bits.
#[derive(Clone, Copy, Debug)]
struct Row {
    /// Some bits of the key's hash, which turn most other keys away without a look at the instruction.
    tag: u16,
    desc: u16,
    placement: u8,
    binding: u8,
}

/// One set of identifying bits.
#[derive(Clone, Copy, Debug)]
struct Mask {
    bits: u64,
    /// The stock configurations that have a form with it.
    processors: u128,
    /// Whether those forms have further identifying bits.
    prefixed: bool,
}

/// An instruction set. [`isa!`](crate::isa!) declares one.
#[derive(Debug)]
pub struct Isa {
    /// Its features and processors.
    pub family: &'static Family,
    /// The names of its implicit registers.
    pub registers: &'static [&'static str],
    /// Every instruction.
    pub instructions: &'static [&'static Desc],
    names: &'static [u16],
    masks: &'static [Mask],
    rows: &'static [Row],
    patterns: Rows,
}

impl Isa {
    /// The target with an id such as `gfx90a:xnack-`, for which each tool uses this instruction set.
    pub fn target(&'static self, id: &str) -> Result<Target, TargetError> {
        self.family.target(id).map(|target| target.with_isa(self))
    }

    /// Fails for a target from the table of another instruction set, whose features would mean nothing here.
    pub fn serves(&self, target: &Target) -> Result<(), TargetError> {
        let foreign = || TargetError(format!("{target} is a target of another instruction set"));
        if std::ptr::eq(target.family(), self.family) { Ok(()) } else { Err(foreign()) }
    }

    /// The instructions that are, or once were, called `name`, on any processor.
    #[inline]
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'static Desc> + 'a {
        let start = spread(name::hash(name).into(), 0, self.names.len());
        let indices =
            (start..).map(|slot| self.names[slot & (self.names.len() - 1)]).take_while(|&index| index != EMPTY);
        indices.map(|index| self.instructions[usize::from(index)]).filter(move |desc| desc.has_name(name))
    }

    /// The patterns that start with `root`, on any processor: the largest first, and then as they are declared.
    #[inline]
    pub fn patterns(&self, root: Root) -> impl Iterator<Item = (&'static Desc, &'static Pattern)> {
        self.patterns.of(root).iter().filter_map(move |&(desc, pattern)| {
            let desc = self.instructions[usize::from(desc)];
            let pattern = &desc.patterns[usize::from(pattern)];
            (pattern.root == root).then_some((desc, pattern))
        })
    }

    /// The bits that help to identify every instruction.
    pub(crate) fn common_bits(&self) -> u64 {
        self.masks.iter().fold(u64::MAX, |common, mask| common & mask.bits)
    }

    /// Fewer bytes than this identify no instruction.
    pub(crate) fn shortest(&self) -> usize {
        self.masks.iter().map(|mask| mask.bits.ilog2() as usize / 8 + 1).min().unwrap_or(0)
    }

    /// The forms on `target` whose opcode and fixed bits are in `word`. Those for which it is only a prefix come first.
    pub(crate) fn identify(&self, word: u64, target: &Target) -> impl Iterator<Item = (&'static Desc, Form)> {
        let relevant = |mask: &&Mask| target.stock() == 0 || mask.processors & target.stock() != 0;
        self.masks.iter().filter(relevant).flat_map(move |&Mask { bits: mask, prefixed, .. }| {
            let start = spread(word & mask, mask, self.rows.len());
            let rows =
                (start..).map(|slot| self.rows[slot & (self.rows.len() - 1)]).take_while(|row| row.desc != EMPTY);
            rows.filter(move |row| row.tag == tag(word & mask, mask)).filter_map(move |row| {
                let desc = self.instructions[usize::from(row.desc)];
                let (form, placement) = (row.form(desc), &desc.placements[usize::from(row.placement)]);
                let exists = placement.predicate.holds(target) && form.layout().predicate.holds(target);
                let same_mask = form.binding.identity_mask == mask && prefixed == (form.binding.further_mask != 0);
                (exists && same_mask && form.identity() == word & mask).then_some((desc, form))
            })
        })
    }
}

impl Row {
    const fn form(self, desc: &'static Desc) -> Form {
        let placement = &desc.placements[self.placement as usize];
        placement.form(&placement.bindings[self.binding as usize])
    }

    const fn processors(self, desc: &'static Desc) -> u128 {
        let placement = &desc.placements[self.placement as usize];
        placement.predicate.processors().0 & placement.bindings[self.binding as usize].layout.predicate.processors().0
    }
}

const fn mix(key: u64, salt: u64) -> u64 {
    let mixed = scatter(key ^ salt.rotate_left(17));
    scatter(mixed ^ mixed >> 32)
}

/// The slot for a key in a table whose size is a power of two.
const fn spread(key: u64, salt: u64, size: usize) -> usize {
    (mix(key, salt) >> 32) as usize & (size - 1)
}

const fn tag(key: u64, salt: u64) -> u16 {
    (mix(key, salt) >> 16) as u16
}

/// One entry of `isa!`: another instruction set, a module or a struct.
#[doc(hidden)]
pub type Source = &'static [&'static Desc];

/// The sizes that the tables for some sources need.
#[doc(hidden)]
pub struct Sizes {
    pub descs: usize,
    pub names: usize,
    pub rows: usize,
    pub patterns: usize,
}

impl Sizes {
    pub const fn of(sources: &[Source]) -> Self {
        let (mut descs, mut names, mut rows, mut patterns) = (0, 0, 0, 0);
        each!(source in sources => {
            descs += source.len();
            each!(desc in source => {
                names += 1 + desc.aliases.len();
                patterns += desc.patterns.len();
                each!(placement in desc.placements => {
                    let processors = placement.predicate.processors().0;
                    each!(binding in placement.bindings => {
                        rows += (processors & binding.layout.predicate.processors().0 != 0) as usize;
                    });
                });
            });
        });
        Self { descs, names: (2 * names + 1).next_power_of_two(), rows: (2 * rows + 1).next_power_of_two(), patterns }
    }
}

/// Two instructions with the same bits on one processor.
struct Clash {
    source: usize,
    descs: [&'static Desc; 2],
    form: Form,
    processors: ProcessorSet,
}

/// The storage behind an [`Isa`].
#[doc(hidden)]
pub struct Tables<const DESCS: usize, const NAMES: usize, const ROWS: usize> {
    descs: [&'static Desc; DESCS],
    names: [u16; NAMES],
    masks: [Mask; MAX_MASKS],
    mask_count: usize,
    rows: [Row; ROWS],
    clash: Option<Clash>,
}

impl<const DESCS: usize, const NAMES: usize, const ROWS: usize> Tables<DESCS, NAMES, ROWS> {
    pub const fn new(sources: &[Source]) -> Self {
        let mut tables = Self {
            descs: [&PLACEHOLDER; DESCS],
            names: [EMPTY; NAMES],
            masks: [Mask { bits: 0, processors: 0, prefixed: false }; MAX_MASKS],
            mask_count: 0,
            rows: [Row { tag: 0, desc: EMPTY, placement: 0, binding: 0 }; ROWS],
            clash: None,
        };
        let mut masks_seen = [u8::MAX; 4 * MAX_MASKS];
        let mut count = 0;
        each!(source, descs in sources => {
            each!(desc in descs => {
                tables.descs[count as usize] = desc;
                tables.add_name(&desc.name, count);
                each!(alias in desc.aliases => {
                    tables.add_name(&alias.name, count);
                });
                each!(index, placement in desc.placements => {
                    let processors = placement.predicate.processors().0;
                    each!(layout, binding in placement.bindings => {
                        // A layout without bits is text only, so there is nothing to decode.
                        let processors = processors & binding.layout.predicate.processors().0;
                        if binding.identity_mask != 0 && processors != 0 {
                            let (bits, prefixed) = (binding.identity_mask, binding.further_mask != 0);
                            tables.add_mask(Mask { bits, processors, prefixed }, &mut masks_seen);
                            let row = Row { tag: 0, desc: count, placement: index as u8, binding: layout as u8 };
                            tables.add_row(row, placement.form(binding), source);
                        }
                    });
                });
                count += 1;
            });
        });
        tables.put_prefixed_first();
        tables
    }

    const fn add_name(&mut self, name: &Name, desc: u16) {
        let mut slot = spread(name.hash() as u64, 0, NAMES);
        while self.names[slot] != EMPTY {
            slot = (slot + 1) % NAMES;
        }
        self.names[slot] = desc;
    }

    /// `seen` is a hash table of indices into `masks`.
    const fn add_mask(&mut self, mask: Mask, seen: &mut [u8; 4 * MAX_MASKS]) {
        let mut slot = (mask.bits % (4 * MAX_MASKS as u64 - 3)) as usize;
        while seen[slot] != u8::MAX {
            let known = &mut self.masks[seen[slot] as usize];
            if known.bits == mask.bits && known.prefixed == mask.prefixed {
                known.processors |= mask.processors;
                return;
            }
            slot = (slot + 1) % (4 * MAX_MASKS);
        }
        if self.mask_count == MAX_MASKS {
            fail!("the layouts of an instruction set have at most ", { MAX_MASKS }, " sets of identifying bits");
        }
        seen[slot] = self.mask_count as u8;
        self.masks[self.mask_count] = mask;
        self.mask_count += 1;
    }

    const fn put_prefixed_first(&mut self) {
        let (masks, mut count) = (self.masks, 0);
        each!(prefixed in &[true, false] => {
            each!(mask in masks.split_at(self.mask_count).0 => {
                if mask.prefixed == *prefixed {
                    self.masks[count] = *mask;
                    count += 1;
                }
            });
        });
    }

    const fn add_row(&mut self, mut row: Row, form: Form, source: usize) {
        let (identity, mask) = (form.identity(), form.binding.identity_mask);
        let desc = self.descs[row.desc as usize];
        let mut slot = spread(identity, mask, ROWS);
        row.tag = tag(identity, mask);
        while self.rows[slot].desc != EMPTY {
            let other_row = self.rows[slot];
            if other_row.tag == row.tag && other_row.desc != row.desc && self.clash.is_none() {
                let other = self.descs[other_row.desc as usize];
                let (theirs, both) = (other_row.form(other), other_row.processors(other) & row.processors(desc));
                let same_half =
                    matches!(theirs.layout().issue, Issue::Second) == matches!(form.layout().issue, Issue::Second);
                let same_start = theirs.identity() == identity && theirs.binding.identity_mask == mask;
                if both != 0 && same_half && same_start && theirs.further_identity() == form.further_identity() {
                    self.clash = Some(Clash { source, descs: [desc, other], form, processors: ProcessorSet(both) });
                }
            }
            slot = (slot + 1) % ROWS;
        }
        self.rows[slot] = row;
    }

    /// Fails if an instruction of this source has the bits of an earlier one.
    #[track_caller]
    pub const fn check(&self, source: usize, family: &'static Family) {
        if let Some(Clash { source: culprit, descs: [new, old], form, processors }) = self.clash
            && culprit == source
        {
            fail!(
                "`",
                new.name.as_str(),
                "` (",
                new.declared.0,
                ":",
                { new.declared.1 },
                ") and `",
                old.name.as_str(),
                "` (",
                old.declared.0,
                ":",
                { old.declared.1 },
                ") both have opcode ",
                { form.opcode },
                " of ",
                form.layout().name,
                " on ",
                family.example(processors),
                "; give one another opcode, or predicates that exclude each other"
            );
        }
    }

    pub const fn isa<const PATTERNS: usize>(
        &'static self,
        family: &'static Family,
        registers: &'static [&'static str],
        patterns: &'static Index<PATTERNS>,
    ) -> Isa {
        let masks = self.masks.split_at(self.mask_count).0;
        Isa {
            family,
            registers,
            instructions: &self.descs,
            names: &self.names,
            masks,
            rows: &self.rows,
            patterns: patterns.rows(),
        }
    }
}
