//! Finds what the source must say with labels and symbols, and not with numbers.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use opsmith_codegen::object::{Binding, Place, Relocation, SectionFlags, SectionId, SymbolId, SymbolKind, Visibility};
use opsmith_core::{Decoder, Flags, Inst, Target, Text};
use rustc_hash::FxHashSet;

use super::names::Names;
use super::{Change, directives};
use crate::disassembly::listing::wave_remark;
use crate::disassembly::regions;
use crate::features;
use crate::flow::{self, Reference, Share, WORD};
use crate::object::relocation::{self, Kind, Measure, Part};
use crate::object::spelling::shown;
use crate::object::{AddressMap, Descriptor, ENTRY_ALIGN, Kernel, ObjectError, ObjectFile, fault};

/// What stands at a place, before its bytes.
#[derive(Default)]
pub(super) struct Mark {
    /// The symbols whose code ends here.
    pub ends: Vec<SymbolId>,
    /// The alignment that the place must keep, or zero.
    pub align: u64,
    pub symbols: Vec<SymbolId>,
    pub has_label: bool,
    /// Lines of comment.
    pub remark: &'static str,
    /// Lines that an edit puts in.
    pub inserted: String,
}

/// Lines that stand for some bytes.
pub(super) struct Field {
    pub size: usize,
    pub lines: String,
}

/// All is by its offset in the section.
#[derive(Default)]
pub(super) struct SectionPlan {
    pub marks: BTreeMap<u64, Mark>,
    pub fields: BTreeMap<usize, Field>,
    /// For an instruction: which of its operands is an expression, and that.
    pub operands: BTreeMap<usize, (usize, String)>,
    /// Where there are instructions, in order. None crosses the end of its range.
    pub code: Vec<Range<usize>>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub sections: Vec<SectionPlan>,
    /// The symbols of kernels and descriptors whose visibility an `.amdhsa_kernel` block settles.
    pub in_blocks: FxHashSet<SymbolId>,
    /// How many distances stay numbers.
    pub fixed_distances: usize,
}

const FIXED: &str = "\t; FIXED: the next instruction holds a distance as a number, so an edit can make it wrong\n";
const UNEXPLAINED: &str = "\t; FIXED: what is added to this address is not known, so an edit can make it wrong\n";

impl Plan {
    pub fn new(file: &ObjectFile<'_>, names: &Names<'_>, target: &Target) -> Result<Self, ObjectError> {
        let sections = file.object.sections.iter().map(|_| SectionPlan::default()).collect();
        let (plan, loaded) = (Self { sections, ..Self::default() }, file.sections_by_address(SectionFlags::ALLOC));
        let mut planner = Planner { file, names, target, loaded, in_operands: FxHashSet::default(), plan };
        planner.symbols();
        planner.code();
        file.kernels().iter().for_each(|kernel| planner.kernel(kernel));
        for (id, section) in file.object.sections() {
            section.relocations.iter().try_for_each(|relocation| planner.data(id, relocation))?;
        }
        Ok(planner.plan)
    }

    /// Takes in an edit, unless the code has a distance that would not follow it.
    pub fn change(
        &mut self,
        file: &ObjectFile<'_>,
        changes: &BTreeMap<(SectionId, usize), Change>,
    ) -> Result<(), ObjectError> {
        for ((_, section), plan) in file.object.sections().zip(&self.sections).filter(|_| !changes.is_empty()) {
            if let Some((&offset, _)) = plan.marks.iter().find(|(_, mark)| [FIXED, UNEXPLAINED].contains(&mark.remark))
            {
                let address = section.address.wrapping_add(offset);
                return Err(fault!(
                    "the code at {address:#x} counts from the program counter in a way that cannot be mended"
                ));
            }
        }
        for (&(section, offset), Change { before, labels, removed }) in changes {
            let plan = &mut self.sections[section.0 as usize];
            plan.marks.entry(offset as u64).or_default().inserted = format!("{before}{labels}");
            plan.fields.extend((*removed > 0).then(|| (offset, Field { size: *removed, lines: String::new() })));
        }
        Ok(())
    }

    /// Whether a section is nothing but its bytes.
    pub fn is_blank(&self, section: SectionId) -> bool {
        let plan = &self.sections[section.0 as usize];
        plan.marks.is_empty() && plan.fields.is_empty()
    }
}

struct Planner<'a> {
    file: &'a ObjectFile<'a>,
    names: &'a Names<'a>,
    target: &'a Target,
    loaded: AddressMap,
    /// The places of the relocations that an operand stands for.
    in_operands: FxHashSet<(SectionId, u64)>,
    plan: Plan,
}

fn plus(addend: i64) -> String {
    if addend == 0 { String::new() } else { format!("{addend:+}") }
}

impl Planner<'_> {
    fn section(&mut self, section: SectionId) -> &mut SectionPlan {
        &mut self.plan.sections[section.0 as usize]
    }

    fn mark(&mut self, section: SectionId, offset: u64) -> &mut Mark {
        self.section(section).marks.entry(offset).or_default()
    }

    fn symbols(&mut self) {
        for (id, symbol) in self.file.object.symbols().filter(|(_, symbol)| symbol.kind != SymbolKind::Section) {
            if let Place::Section(section, offset) = symbol.place {
                self.mark(section, offset).symbols.push(id);
                if symbol.size > 0 && self.file.object[section].flags.contains(SectionFlags::EXECUTE) {
                    self.mark(section, offset.wrapping_add(symbol.size)).ends.push(id);
                }
            }
        }
    }

    /// A name for a place: a symbol that a use would be bound to, or else a new label.
    fn name(&mut self, section: SectionId, offset: u64) -> String {
        let (file, names) = (self.file, self.names);
        let is_bound = |&&id: &&SymbolId| match &file.object[id] {
            symbol if symbol.binding == Binding::Local => true,
            symbol => file.is_linked() && symbol.binding == Binding::Global && symbol.visibility != Visibility::Default,
        };
        let mark = self.mark(section, offset);
        mark.symbols.iter().find(is_bound).map(|&id| names.symbol(id).to_owned()).unwrap_or_else(|| {
            mark.has_label = true;
            names.label(section, offset)
        })
    }

    /// The name and the addend for what a relocation refers to. `lead` is the part of its addend that only makes up
    /// for where the field is.
    fn goal(&mut self, relocation: &Relocation, lead: i64) -> (String, i64) {
        let offset = relocation.addend.wrapping_sub(lead);
        let symbol = relocation.symbol.map(|id| (id, &self.file.object[id]));
        match symbol.map(|(id, symbol)| (id, symbol.kind, symbol.place)) {
            Some((_, SymbolKind::Section, Place::Section(section, _))) => match self.within(section, offset) {
                Some(offset) => (self.name(section, offset), 0),
                None => (self.name(section, 0), offset),
            },
            Some((id, ..)) => (self.names.symbol(id).to_owned(), offset),
            None => match self.loaded.place(offset as u64).filter(|_| relocation.kind == relocation::RELATIVE64) {
                Some((section, offset)) => (self.name(section, offset), 0),
                None => ("0".into(), offset),
            },
        }
    }

    fn within(&self, section: SectionId, offset: i64) -> Option<u64> {
        u64::try_from(offset).ok().filter(|&offset| offset <= self.file.object[section].size())
    }

    fn code(&mut self) {
        let (object, mut decoder) = (&self.file.object, Decoder::new(crate::isa(self.target), self.target));
        let symbols = regions::symbols_by_section(object);
        for id in regions::code_sections(object) {
            let section = &object[id];
            let regions = regions::regions(&section.name, section.bytes.len(), &symbols[id.0 as usize], false);
            // An address may be worked out across a label, so regions of code that touch are followed as one.
            let mut ranges: Vec<Range<usize>> = Vec::new();
            for region in regions.iter().filter(|region| region.code_start < region.range.end) {
                match ranges.last_mut() {
                    Some(last) if last.end == region.code_start && region.label.is_some() => {
                        last.end = region.range.end
                    }
                    _ => ranges.push(region.code_start..region.range.end),
                }
            }
            for range in &ranges {
                self.instructions(id, range.clone(), &mut decoder);
            }
            self.section(id).code = ranges;
        }
    }

    fn instructions(&mut self, id: SectionId, range: Range<usize>, decoder: &mut Decoder) {
        let section = &self.file.object[id];
        let mut relocated = BTreeMap::new();
        let references = flow::follow(decoder, &section.bytes, range, |span, inst| {
            let from = |offset: usize| section.relocations.partition_point(|one| one.offset < offset as u64);
            if let (Some(inst), [relocation]) = (inst, &section.relocations[from(span.start)..from(span.end)]) {
                relocated.insert(span.start, (relocation, relocated_operand(inst, &span, relocation), None));
            }
        });
        for reference in &references.found {
            match relocated.get_mut(&reference.instruction) {
                Some((.., base)) => *base = Some(reference.base).filter(|_| reference.share != Share::Words),
                None => match self.distance(id, reference) {
                    Some(expression) => {
                        self.section(id).operands.insert(reference.instruction, (reference.operand, expression));
                    }
                    // A high half stays the same unless the distance changes its sign.
                    None if reference.share == Share::High => {}
                    None => self.warn(id, reference.instruction, FIXED),
                },
            }
        }
        references.unexplained.iter().for_each(|&base| self.warn(id, base, UNEXPLAINED));
        for (at, (relocation, operand, base)) in relocated {
            if let Some((operand, kind)) = operand {
                let base = base.filter(|_| kind.measure != Measure::Address);
                let lead = base.map_or(0, |base| relocation.offset as i64 - base as i64);
                let (name, addend) = self.goal(relocation, lead);
                let expression = match base {
                    Some(base) => self.counted_from(&format!("{name}{}", kind.operator), addend, id, base),
                    None if kind.part == Part::Branch => name + &plus(addend),
                    None => format!("({name}{}{})", kind.operator, plus(addend)),
                };
                self.section(id).operands.insert(at, (operand, expression));
                self.in_operands.insert((id, relocation.offset));
            }
        }
    }

    fn warn(&mut self, section: SectionId, offset: usize, remark: &'static str) {
        self.mark(section, offset as u64).remark = remark;
        self.plan.fixed_distances += 1;
    }

    /// A relocation counts from the literal, which follows the instruction's first word. This makes it count from
    /// `base`, whatever comes to stand between the two.
    fn counted_from(&mut self, symbol: &str, addend: i64, section: SectionId, base: usize) -> String {
        format!("({symbol}+(.-{}){})", self.name(section, base as u64), plus(addend.wrapping_add(WORD as i64)))
    }

    /// The expression for a distance that is already worked out, if its instruction can hold one.
    fn distance(&mut self, id: SectionId, reference: &Reference) -> Option<String> {
        let &Reference { size, base, goal, share, is_backward, .. } = reference;
        if share != Share::Words && size == WORD {
            return None;
        }
        if let Some(offset) = self.within(id, goal) {
            let goal = self.name(id, offset);
            if share == Share::Words {
                return Some(goal);
            }
            let base = self.name(id, base as u64);
            let distance = if is_backward { format!("({base}-{goal})") } else { format!("({goal}-{base})") };
            return Some(match share {
                Share::Low { bias: 0 } => format!("{distance}&0xffffffff"),
                Share::Low { bias } => format!("{distance}{}", plus(-bias)),
                Share::High => format!("{distance}>>32"),
                _ if size == 2 * WORD && self.target.has::<features::wide_literals>() => format!("lit{distance}"),
                _ => distance,
            });
        }
        let (kind, addend) = match share {
            Share::Low { bias } => (relocation::REL32_LO, -bias),
            Share::High => (relocation::REL32_HI, 0),
            Share::Bytes if size > 2 * WORD => (relocation::REL64, 0),
            _ => return None,
        };
        let place = self.loaded.place(self.file.object[id].address.wrapping_add_signed(goal));
        let is_written = |&(section, _): &(SectionId, u64)| super::is_written(self.file, &self.file.object[section]);
        let (section, offset) = place.filter(is_written).filter(|_| self.file.is_linked() && !is_backward)?;
        let symbol = self.name(section, offset) + Kind::of(kind)?.operator;
        Some(self.counted_from(&symbol, addend, id, base))
    }

    fn kernel(&mut self, kernel: &Kernel<'_>) {
        let (object, descriptor) = (&self.file.object, &self.file.object[kernel.symbol]);
        let (Place::Section(home, at), Some((section, entry))) = (descriptor.place, kernel.entry) else { return };
        for (section, offset, align) in [(section, entry, ENTRY_ALIGN), (home, at, Descriptor::SIZE as u64)] {
            if offset.is_multiple_of(align) && object[section].align >= align {
                self.mark(section, offset).align = align;
            }
        }
        if self.section(home).fields.range(at.saturating_sub(Descriptor::SIZE as u64 - 1) as usize..).next().is_some() {
            // It overlaps the one before, or is that under another name.
            return;
        }
        let remark = wave_remark(kernel, self.target);
        let mark = self.mark(section, entry);
        mark.remark = remark.unwrap_or(mark.remark);

        // A block gives the descriptor the binding and the visibility of the code, and then protects the code.
        let code = mark.symbols.iter().copied().find(|&id| object[id].name == kernel.name).filter(|&id| {
            let protected = descriptor.visibility.max(Visibility::Protected);
            (object[id].binding, object[id].visibility) == (descriptor.binding, protected)
                && (descriptor.kind, descriptor.size) == (SymbolKind::Object, Descriptor::SIZE as u64)
                && self.names.symbol(id).trim_matches('"') == kernel.name
                && self.names.symbol(kernel.symbol).trim_matches('"') == descriptor.name
        });
        let mut lines = Text::new();
        match (code, kernel.descriptor.settings()) {
            (Some(code), Ok(settings)) => {
                directives::reach(&mut lines, self.names.symbol(code), descriptor.binding, descriptor.visibility);
                _ = write!(lines, "{}", settings.block(kernel.name));
                self.plan.in_blocks.insert(code);
                self.mark(home, at).symbols.retain(|&id| id != kernel.symbol);
            }
            (code, settings) => {
                let why = settings.err().unwrap_or_else(|| "no `.amdhsa_kernel` block gives these symbols".into());
                let entry = match code {
                    Some(code) => self.names.symbol(code).to_owned(),
                    None => self.name(section, entry),
                };
                _ = write!(lines, "\t; This descriptor is data: {why}.\n{}", kernel.descriptor.as_data(&entry));
            }
        }
        self.section(home).fields.insert(at as usize, Field { size: Descriptor::SIZE, lines: lines.to_string() });
    }

    /// Writes a relocation as data, unless an instruction or a descriptor has it.
    fn data(&mut self, id: SectionId, relocation: &Relocation) -> Result<(), ObjectError> {
        let at = relocation.offset as usize;
        let before = self.section(id).fields.range(..=at).next_back();
        let is_in_field = before.is_some_and(|(start, field)| at < start + field.size);
        if relocation.kind == relocation::NONE || is_in_field || self.in_operands.contains(&(id, relocation.offset)) {
            return Ok(());
        }
        let kind = Kind::of(relocation.kind).filter(|kind| kind.part != Part::Branch).ok_or_else(|| {
            let section = shown(&self.file.object[id].name);
            fault!("assembly cannot spell the relocation of type {} at {section}+{at:#x}", relocation.kind)
        })?;
        let (name, addend) = self.goal(relocation, 0);
        let operator = match (kind.measure, kind.part) {
            (Measure::Address, Part::Whole) => "",
            (Measure::Distance, Part::Word) => "-.",
            _ => kind.operator,
        };
        let directive = if kind.size() == WORD { "long" } else { "quad" };
        let lines = format!("\t.{directive} {name}{operator}{}\n", plus(addend));
        self.section(id).fields.insert(at, Field { size: kind.size(), lines });
        Ok(())
    }
}

/// The operand that a relocation fills, if assembly can put a symbol there.
fn relocated_operand(inst: &Inst, span: &Range<usize>, relocation: &Relocation) -> Option<(usize, &'static Kind)> {
    let kind = Kind::of(relocation.kind)?;
    if kind.part == Part::Branch {
        return flow::branch(inst.view()).map(|(operand, _)| (operand, kind));
    }
    // A literal that waits for a relocation is zero, which would otherwise be an inline constant.
    let literals = inst.operands().iter().enumerate().filter(|(_, operand)| operand.flags.intersects(Flags::SPELLING));
    let [(operand, literal)] = literals.collect::<Vec<_>>()[..] else { return None };
    let size = if literal.flags.contains(Flags::WIDE) { 2 * WORD } else { WORD };
    let is_spelt = Flags::SPELLING.contains(literal.flags) && kind.number != relocation::ABS32;
    (is_spelt && relocation.offset == (span.end - size) as u64).then_some((operand, kind))
}
