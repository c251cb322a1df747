//! Writes an object as assembly that makes an equivalent object, and that stays right when it is edited.
//!
//! `names` spells the symbols, and `plan` finds the labels and all that depends on them. `writer` then goes through
//! each section, with `directives` for what is neither code nor data.

mod directives;
mod names;
mod plan;
mod reassembler;
mod writer;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write;

use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{Section, SectionFlags, SectionId, SectionKind};
use opsmith_core::Target;
use rustc_hash::FxHashMap;

use self::names::Names;
use self::plan::Plan;
use self::writer::Writer;
use super::DisassemblyError;
use crate::features;
use crate::object::{Metadata, ObjectError, ObjectFile};

/// Finds what would keep [`write`] from writing this file.
pub(super) fn check(file: &ObjectFile<'_>) -> Result<(), ObjectError> {
    let target = &file.header.target;
    Plan::new(file, &Names::new(file)?, target).map(drop)
}

/// A linker adds the padding again. Linked debug information holds bare addresses, which an edit would make wrong.
fn is_written(file: &ObjectFile<'_>, section: &Section<'_>) -> bool {
    let is_debug = section.name.starts_with(".debug_") && !section.flags.contains(SectionFlags::ALLOC);
    !(file.is_linked() && (is_debug || section.name == ".relro_padding"))
}

pub(super) fn write(file: &ObjectFile<'_>, target: &Target, output: &mut dyn Write) -> Result<(), DisassemblyError> {
    let names = Names::new(file)?;
    write_plan(file, &names, &Plan::new(file, &names, target)?, target, output)
}

/// What changes at one instruction.
#[derive(Default)]
pub(crate) struct Change {
    /// Lines that go before it, after its labels.
    pub before: String,
    /// Lines of labels that go after those.
    pub labels: String,
    /// Its size if it is taken out, and else zero.
    pub removed: usize,
}

/// The source with changes to the instructions at some offsets in their sections.
pub(crate) fn edited_source(
    file: &ObjectFile<'_>,
    target: &Target,
    changes: &BTreeMap<(SectionId, usize), Change>,
) -> Result<Vec<u8>, DisassemblyError> {
    let (names, mut source) = (Names::new(file)?, Vec::new());
    let mut plan = Plan::new(file, &names, target)?;
    plan.change(file, changes)?;
    write_plan(file, &names, &plan, target, &mut source).map(|()| source)
}

fn write_plan(
    file: &ObjectFile<'_>,
    names: &Names<'_>,
    plan: &Plan,
    target: &Target,
    output: &mut dyn Write,
) -> Result<(), DisassemblyError> {
    let mut writer = Writer::new(file, names, plan, target, output);
    let is_wave64 = target.has::<features::wavefrontsize64>() && file.header.target.has::<features::wavefrontsize32>();
    let (wave, extension) = (if is_wave64 { " --wave64" } else { "" }, if file.is_linked() { "hsaco" } else { "o" });
    _ = writeln!(writer.text, "; opsmith asm --cpu {}{wave} FILE.s -o FILE.{extension}", file.header.target);
    if plan.fixed_distances > 0 {
        _ = writeln!(writer.text, "; {} distances could not become symbols: search for `FIXED`.", plan.fixed_distances);
    }
    writer.text.str(&file.header.directives());

    let mut sections: Vec<_> = file.object.sections().filter(|(_, section)| is_written(file, section)).collect();
    sections.order_by_key(|(_, section)| {
        (section.kind == SectionKind::NOTE, !section.flags.contains(SectionFlags::EXECUTE))
    });
    let groups = file.object.groups.iter().flat_map(|group| group.sections.iter().map(move |&id| (id, group)));
    let (groups, mut seen): (FxHashMap<_, _>, _) = (groups.collect(), FxHashMap::default());
    for (id, section) in sections {
        if let Some(blocks) = metadata_blocks(section).filter(|_| plan.is_blank(id)) {
            writer.text.str(&blocks);
            continue;
        }
        let group = groups.get(&id).copied();
        let twins = seen.entry((&section.name, group.map(|group| group.signature))).or_insert(0);
        directives::section(&mut writer.text, section, group, *twins, names);
        *twins += 1;
        writer.section(id)?;
    }
    // These come last, so that no instruction above takes one of their names for a number.
    writer.text.str("\n");
    for (id, symbol) in file.object.symbols() {
        directives::placeless_symbol(&mut writer.text, symbol, names.symbol(id));
    }
    Ok(writer.flush()?)
}

/// The section as YAML, if that assembles to the very same bytes.
fn metadata_blocks(section: &Section<'_>) -> Option<String> {
    let (documents, _) = Metadata::in_section(section).ok()?;
    let (mut blocks, mut bytes) = (String::new(), Vec::new());
    for document in &documents {
        let yaml = document.to_yaml();
        let made = Metadata::section_from_yaml(&yaml).ok()?;
        (made.name == section.name).then_some(())?;
        bytes.extend_from_slice(&made.bytes);
        blocks.extend(["\n", &Metadata::block_of(&yaml)]);
    }
    (!documents.is_empty() && bytes == *section.bytes).then_some(blocks)
}
