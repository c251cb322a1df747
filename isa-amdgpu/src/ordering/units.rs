//! Finds the kernels and functions of an object, and reads their machine code for the analysis.

use std::ops::Range;

use opsmith_amdgpu_defs::{classes, features};
use opsmith_codegen::object::{Place, SectionFlags, SectionId, SymbolKind};
use opsmith_core::{Decoder, Target};

use super::{Analysis, Entry, Flat, Purpose, traits};
use crate::flow::{self, Reference, Share};
use crate::object::{Kernel, ObjectFile};

/// How many instructions may lie between the last addition to the program counter and the jump there.
const JUMP_REACH: usize = 8;

/// Code that is entered at its start. It reaches to the next kernel, function or variable.
pub(crate) struct Unit<'a> {
    /// Code before the first such symbol has none.
    pub name: Option<&'a str>,
    pub section: SectionId,
    pub range: Range<usize>,
    pub entry: Entry,
    pub kernel: Option<&'a Kernel<'a>>,
    pub target: Target,
}

/// The units of a file, in the order of its code. Those that are no kernel are taken to be for `target`.
pub(crate) fn units<'a>(file: &'a ObjectFile<'_>, kernels: &'a [Kernel<'a>], target: &Target) -> Vec<Unit<'a>> {
    /// Where several start at one place, the first of these counts.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Start {
        Kernel(usize),
        Function,
        Data,
        Section,
    }
    let object = &file.object;
    let is_code = |section: SectionId| object[section].flags.contains(SectionFlags::EXECUTE);
    let mut starts: Vec<_> = object.sections().map(|(id, _)| (id.0, 0, Start::Section, 0, None)).collect();
    for symbol in &object.symbols {
        let Place::Section(section, offset) = symbol.place else { continue };
        let kind = match symbol.kind {
            SymbolKind::Function => Start::Function,
            SymbolKind::Object | SymbolKind::Other(_) => Start::Data,
            _ => continue,
        };
        starts.push((section.0, offset, kind, symbol.size, Some(&*symbol.name)));
    }
    for (index, kernel) in kernels.iter().enumerate() {
        starts.extend(
            kernel.entry.map(|(section, offset)| (section.0, offset, Start::Kernel(index), 0, Some(kernel.name))),
        );
    }
    starts.retain(|&(section, offset, ..)| {
        is_code(SectionId(section)) && offset < object[SectionId(section)].bytes.len() as u64
    });
    starts.sort_unstable();
    // A function within the stated size of another is only a label. Code goes on after a variable of a stated size.
    let (mut kept, mut covered) = (Vec::new(), (0, 0));
    for here in starts.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (section, offset, kind, _, name) = here[0];
        let end = offset.saturating_add(here.iter().map(|start| start.3).max().unwrap_or(0));
        if kind != Start::Function || covered <= (section, offset) {
            kept.push((SectionId(section), offset as usize, kind, name, end));
            covered = (section, end);
        }
    }
    let mut units = Vec::new();
    for (index, &(section, start, kind, name, stated_end)) in kept.iter().enumerate() {
        let next = kept.get(index + 1).filter(|next| next.0 == section);
        let end = next.map_or(object[section].bytes.len(), |next| next.1);
        let kernel = if let Start::Kernel(index) = kind { kernels.get(index) } else { None };
        let (start, name) = match kind {
            Start::Data if stated_end > start as u64 => {
                ((stated_end.min(end as u64) as usize).next_multiple_of(flow::WORD), None)
            }
            Start::Data => continue,
            _ => (start, name),
        };
        let entry = if kind == Start::Function { Entry::Function } else { Entry::Kernel };
        let target = kernel.map_or(*target, |kernel| kernel.target);
        units.extend((start < end).then_some(Unit { name, section, range: start..end, entry, kernel, target }));
    }
    units
}

/// Reads one unit after another, for one target.
pub(crate) struct Reader {
    pub decoder: Decoder,
    pub analysis: Analysis,
    /// Where each step starts in its section, and then where the last ends.
    pub offsets: Vec<usize>,
    pub references: Vec<Reference>,
}

impl Reader {
    /// The one among `readers` for a target, which is added if need be.
    pub fn for_target<'a>(readers: &'a mut Vec<Self>, target: &Target, purpose: Purpose) -> &'a mut Self {
        let key = |target: &Target, purpose| (*target, std::ptr::from_ref(crate::isa(target)), purpose);
        let suits = |reader: &Self| {
            key(&reader.analysis.routine.target, reader.analysis.routine.purpose) == key(target, purpose)
        };
        let place = readers.iter().position(suits).unwrap_or_else(|| {
            // Before gfx9 there is no other instruction for global memory, and compilers wait only for the vector counter.
            let is_global = purpose == Purpose::Report && !target.has::<features::gfx9_insts>();
            let analysis = Analysis::new(target, purpose, if is_global { Flat::Global } else { Flat::Anywhere });
            let (offsets, references) = Default::default();
            readers.push(Self { decoder: Decoder::new(crate::isa(target), target), analysis, offsets, references });
            readers.len() - 1
        });
        &mut readers[place]
    }

    pub fn read(&mut self, file: &ObjectFile<'_>, unit: &Unit<'_>) {
        let Self { decoder, analysis: Analysis { routine, .. }, offsets, .. } = self;
        let section = &file.object[unit.section];
        routine.clear();
        offsets.clear();
        let references = flow::follow(decoder, &section.bytes, unit.range.clone(), |span, inst| {
            offsets.push(span.start);
            let is_padding =
                |classes: opsmith_core::Classes| classes.contains(classes::FILLER) && !classes.contains(classes::NOP);
            match inst.filter(|inst| !is_padding(inst.desc().facts.classes)) {
                Some(inst) => inst.parts().for_each(|view| routine.push(view)),
                None => routine.push_data(),
            }
        });
        offsets.push(unit.range.end);
        self.references = references.found;
        for reference in &self.references {
            let step_at = |offset| offsets.binary_search(&offset).ok();
            let (Some(own), None) = (step_at(reference.instruction), relocation_in(file, unit, reference)) else {
                continue;
            };
            let is_direct = reference.share == Share::Words || routine.steps[own].traits.is(classes::JUMPS);
            let is_jump = |step: &usize| routine.steps[*step].traits.is(classes::JUMPS | classes::CALLS);
            let nearby = own..routine.steps.len().min(own + JUMP_REACH);
            let computed =
                || nearby.clone().find(is_jump).filter(|&jump| !routine.steps[jump].traits.has(traits::BRANCH));
            let goal = usize::try_from(reference.goal).ok().and_then(step_at);
            if let (Some(jump), Some(goal)) = (if is_direct { Some(own) } else { computed() }, goal) {
                // An address that is worked out for the start or the end belongs to a function, not to a long branch.
                let is_inside = is_direct || (1..routine.steps.len()).contains(&goal);
                routine.steps[jump].goal = is_inside.then_some(goal as u32);
            }
        }
    }
}

/// Whether it is a branch that goes wrong for its distance.
pub(crate) fn is_faulty_branch(reference: &Reference, target: &Target) -> bool {
    reference.share == Share::Words && is_faulty_distance(reference.goal - reference.base as i64, target)
}

/// A branch over 63 words goes wrong on gfx10.1.
pub(crate) fn is_faulty_distance(bytes: i64, target: &Target) -> bool {
    bytes == 0x3f * flow::WORD as i64 && target.has::<features::gfx10>() && !target.has::<features::gfx10_3_insts>()
}

/// The relocation in the instruction of a reference, if it has one.
pub(super) fn relocation_in<'a>(
    file: &'a ObjectFile<'_>,
    unit: &Unit<'_>,
    reference: &Reference,
) -> Option<&'a opsmith_codegen::object::Relocation> {
    let (relocations, start) = (&file.object[unit.section].relocations, reference.instruction as u64);
    let first = relocations.get(relocations.partition_point(|relocation| relocation.offset < start));
    first.filter(|relocation| relocation.offset < start + reference.size as u64)
}
