//! Assembles a source with its missing waits and nops put in.
//!
//! The source is assembled, analysed, and assembled again with amendments, so that whatever it says with labels stays
//! right by itself. Distances that it gives as numbers are then corrected.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use opsmith_codegen::CompactSort;
use opsmith_codegen::asm::{Amendment, Assembler, Assembly, Fault, Location, Placed, Source};
use opsmith_codegen::object::{Place, SectionFlags, SectionId};
use opsmith_core::{Decoder, Diagnostic, Faults, Target};

use super::units::{Reader, is_faulty_branch, is_faulty_distance, relocation_in, units};
use super::{Cure, Purpose};
use crate::Dialect;
use crate::flow::{self, Share, WORD};
use crate::object::ObjectFile;
use crate::object::relocation::{Kind, Measure};

/// Putting instructions in can take away padding that served as a distance, and can make a constant a literal.
const MAX_ROUNDS: usize = 16;

/// An operand that holds a distance from the program counter.
struct Pointer {
    operand: usize,
    share: Share,
    is_backward: bool,
    /// The code that it leads into, if any.
    section: Option<SectionId>,
    /// The place there. Otherwise, the distance from its symbol.
    goal: i64,
    /// How far the instruction lies after the one that read the program counter, if a relocation counts from there.
    lag: Option<i64>,
    /// The value of the operand, in bytes.
    distance: i64,
}

/// One assembly, and what the analysis finds in it. Instructions go by their number in the source.
struct Round {
    assembly: Assembly,
    /// The numbers of the instructions, in the order of their places.
    order: Vec<usize>,
    missing: Vec<(usize, Vec<String>)>,
    pointers: BTreeMap<usize, Pointer>,
}

/// Assembles `source`, with whatever waits and cures of hazards it lacks.
///
/// It leans to the safe side: a flat access may go to LDS, an indexed register may be any, a call or a return waits for
/// everything, and a barrier waits for LDS. The order of other memory is left to the source.
pub fn assemble_mended(
    assembler: &Assembler,
    dialect: &mut Dialect,
    source: &Source<'_>,
) -> Result<Assembly, Faults<Fault>> {
    amend(assembler, dialect, source, true)
}

/// Pads each branch in the `assembly` of `source` that gfx10.1 would take wrongly.
pub(crate) fn pad_branches(
    assembly: Assembly,
    assembler: &Assembler,
    dialect: &mut Dialect,
    source: &Source<'_>,
) -> Result<Assembly, Faults<Fault>> {
    let target = &assembler.target;
    // A branch has its distance in the lower half of its word, so that few words need to be decoded.
    let is_suspect = |word: &&[u8; WORD]| {
        is_faulty_distance(i64::from(i16::from_le_bytes([word[0], word[1]])) * WORD as i64, target)
    };
    let mut decoder = None;
    let is_branch = |word: &[u8; WORD]| {
        let decoded = decoder.get_or_insert_with(|| Decoder::new(assembler.isa, target)).decode(word);
        decoded.is_ok_and(|(inst, _)| flow::branch(inst.view()).is_some())
    };
    let code = assembly.object.sections.iter().filter(|section| section.flags.contains(SectionFlags::EXECUTE));
    let needs_padding = code.flat_map(|section| section.bytes.as_chunks().0).filter(is_suspect).any(is_branch);
    if needs_padding { amend(assembler, dialect, source, false) } else { Ok(assembly) }
}

fn amend(
    assembler: &Assembler,
    dialect: &mut Dialect,
    source: &Source<'_>,
    adds_waits: bool,
) -> Result<Assembly, Faults<Fault>> {
    let (mut readers, mut amendments) = (Vec::new(), BTreeMap::<usize, Amendment>::new());
    let (mut first, mut rounds_left) = (None, MAX_ROUNDS);
    loop {
        rounds_left -= 1;
        let amended = amendments.values().cloned().collect();
        let assembler_now = Assembler { places_instructions: true, amendments: amended, ..assembler.clone() };
        let assembly = assembler_now.assemble_as_written(dialect, source)?;
        let round = Round::new(assembly, dialect, &assembler.target, &mut readers, adds_waits)?;
        let original: &Round = first.as_ref().unwrap_or(&round);
        let [before, after] = [original, &round].map(|round| &round.assembly.instructions);
        let line = |placed: Option<&Placed>| placed.map(|placed| (placed.file, placed.line));
        if let Some(number) = (0..=before.len()).find(|&number| line(before.get(number)) != line(after.get(number))) {
            let message = "instructions cannot be put in: which lines are assembled depends on sizes";
            return Err(fault(&original.assembly, before.get(number).or(before.last()), message));
        }
        let corrections: Vec<_> = (original.pointers.iter())
            .filter_map(|(&number, old)| {
                let corrected = amendments.get(&number).map_or(0, |amendment| amendment.addend);
                Some((number, old.operand, round.correction(original, old, round.pointers.get(&number)?, corrected)?))
            })
            .collect();
        if corrections.is_empty() && round.missing.is_empty() {
            let wanted = if assembler.places_instructions { &after[..] } else { &[] };
            let instructions = wanted.iter().flat_map(with_inserted).collect();
            return Ok(Assembly { instructions, ..round.assembly });
        }
        if rounds_left == 0 {
            let changed = corrections.first().map(|it| it.0).or(round.missing.first().map(|it| it.0));
            let message = format!("instructions cannot be put in: the sizes do not settle in {MAX_ROUNDS} passes");
            return Err(fault(&round.assembly, changed.map(|number| &after[number]), message));
        }
        // While a branch leads astray, the analysis follows paths that do not exist.
        let missing = if corrections.is_empty() { &round.missing[..] } else { &[] };
        for (instruction, operand, addend) in corrections {
            let amendment = amendments.entry(instruction).or_insert_with(|| Amendment::of(instruction));
            (amendment.operand, amendment.addend) = (operand, amendment.addend + addend);
        }
        for (instruction, lines) in missing {
            amendments
                .entry(*instruction)
                .or_insert_with(|| Amendment::of(*instruction))
                .before
                .extend_from_slice(lines);
        }
        first = first.or(Some(round));
    }
}

/// An entry for each word that was put in before an instruction, and then its own.
fn with_inserted(&placed: &Placed) -> impl Iterator<Item = Placed> + use<> {
    let (own, end) = (Placed { inserted: 0, ..placed }, placed.location.offset);
    let word = move |offset| Placed { location: Location { offset, ..own.location }, size: WORD as u8, ..own };
    (end - u64::from(placed.inserted)..end).step_by(WORD).map(word).chain([own])
}

fn fault(assembly: &Assembly, at: Option<&Placed>, message: impl Into<String>) -> Faults<Fault> {
    let (file, line, column) = at.map_or((0, 1, 1), |placed| (placed.file, placed.line, placed.column));
    let diagnostic = Diagnostic::new(opsmith_core::Place { line, column }, message);
    vec![Fault::error(&assembly.files[file as usize], diagnostic)].into()
}

impl Round {
    fn new(
        assembly: Assembly,
        dialect: &Dialect,
        target: &Target,
        readers: &mut Vec<Reader>,
        adds_waits: bool,
    ) -> Result<Self, Faults<Fault>> {
        let mut order: Vec<_> = (0..assembly.instructions.len()).collect();
        order.order_by_key(|&number| assembly.instructions[number].location);
        let mut this = Self { assembly, order, missing: Vec::new(), pointers: BTreeMap::new() };
        let file = ObjectFile::new(dialect.header(), std::mem::take(&mut this.assembly.object));
        for unit in units(&file, &file.kernels(), target) {
            let reader = Reader::for_target(readers, &unit.target, Purpose::Mend);
            reader.read(&file, &unit);
            for need in adds_waits.then(|| reader.analysis.needs(unit.entry)).into_iter().flatten() {
                let offset = reader.offsets[need.step as usize] as i64;
                let lines = need.cure.texts(&unit.target);
                match this.last_from(unit.section, offset) {
                    Some((number, placed)) if placed.location.offset as i64 == offset => {
                        this.missing.push((number, lines))
                    }
                    // Between the last instruction of the source and the next symbol lies only data.
                    _ if !this.has_instruction(unit.section, reader.offsets[need.origin.step as usize]) => {}
                    near => {
                        let message = format!(
                            "an instruction after this is given as data, and needs `{}` before it",
                            lines.join("`, `")
                        );
                        return Err(fault(&this.assembly, near.map(|(_, placed)| placed), message));
                    }
                }
            }
            for reference in &reader.references {
                let start = reference.instruction;
                let Some((number, _)) =
                    this.last_from(unit.section, start as i64).filter(|_| this.has_instruction(unit.section, start))
                else {
                    continue;
                };
                if is_faulty_branch(reference, &unit.target) && this.has_instruction(unit.section, reference.base) {
                    let next = this.last_from(unit.section, reference.base as i64).map(|(next, _)| next);
                    this.missing.extend(next.map(|next| (next, Cure::Nops(1).texts(&unit.target))));
                }
                let (operand, share, is_backward, base) =
                    (reference.operand, reference.share, reference.is_backward, reference.base as i64);
                let (section, goal, distance) = (Some(unit.section), reference.goal, reference.goal.wrapping_sub(base));
                let mut pointer = Pointer { operand, share, is_backward, section, goal, lag: None, distance };
                if let Some(relocation) = relocation_in(&file, &unit, reference) {
                    let measure = Kind::of(relocation.kind).map(|kind| kind.measure);
                    if share == Share::Words || measure == Some(Measure::Address) {
                        continue;
                    }
                    let lag = relocation.offset as i64 - base;
                    let (section, start) = match relocation.symbol.map(|symbol| file.object[symbol].place) {
                        Some(Place::Section(id, start))
                            if measure == Some(Measure::Distance)
                                && file.object[id].flags.contains(SectionFlags::EXECUTE) =>
                        {
                            (Some(id), start as i64)
                        }
                        _ => (None, 0),
                    };
                    pointer = Pointer {
                        section,
                        goal: start.wrapping_add(relocation.addend).wrapping_sub(lag),
                        lag: Some(lag),
                        ..pointer
                    };
                } else if share == Share::High {
                    continue;
                }
                this.pointers.insert(number, pointer);
            }
        }
        this.assembly.object = file.object;
        Ok(this)
    }

    /// How many instructions start at this place or before it.
    fn count_to(&self, section: SectionId, offset: i64) -> usize {
        self.order.partition_point(|&number| {
            let own = self.assembly.instructions[number].location;
            (own.section, own.offset as i64) <= (section, offset)
        })
    }

    /// The last of those, if it is in the same section.
    fn last_from(&self, section: SectionId, offset: i64) -> Option<(usize, &Placed)> {
        let number = self.order[self.count_to(section, offset).checked_sub(1)?];
        Some((number, &self.assembly.instructions[number])).filter(|(_, placed)| placed.location.section == section)
    }

    fn has_instruction(&self, section: SectionId, offset: usize) -> bool {
        self.last_from(section, offset as i64).is_some_and(|(_, placed)| placed.location.offset == offset as u64)
    }

    /// Where a place of the `original` code has gone, if it lies at an end of an instruction. A place between two
    /// instructions may now be anywhere in padding.
    fn moved(&self, original: &Self, section: SectionId, offset: i64) -> Option<RangeInclusive<i64>> {
        let end = |placed: &Placed| placed.location.offset as i64 + i64::from(placed.size);
        let now = |number: usize| &self.assembly.instructions[number];
        let ending = original.last_from(section, offset.saturating_sub(1)).filter(|(_, placed)| end(placed) == offset);
        let starting =
            original.last_from(section, offset).filter(|(_, placed)| placed.location.offset as i64 == offset);
        let low = ending.map(|(number, _)| end(now(number)));
        let high = starting.map(|(number, _)| now(number).location.offset as i64 - i64::from(now(number).inserted));
        Some(low.or(high)?..=high.or(low)?)
    }

    /// What must be added to a pointer's operand, beyond what is `corrected` already, to make it mean what it did.
    fn correction(&self, original: &Self, old: &Pointer, new: &Pointer, corrected: i64) -> Option<i64> {
        let bytes =
            match (old.section.map(|section| (section, self.moved(original, section, old.goal))), old.lag.zip(new.lag))
            {
                (None, _) => old.goal.wrapping_sub(new.goal),
                (Some((_, Some(range))), _) => new.goal.clamp(*range.start(), *range.end()).wrapping_sub(new.goal),
                // The rest lead to data among the code. Its symbol has moved with it, and a number has not.
                (_, Some((old_lag, new_lag))) => new_lag - old_lag - corrected,
                (Some((section, None)), None) if new.distance == old.distance || corrected != 0 => {
                    let (number, placed) = original.last_from(section, old.goal)?;
                    let shift =
                        self.assembly.instructions[number].location.offset as i64 - placed.location.offset as i64;
                    old.goal.wrapping_add(shift).wrapping_sub(new.goal)
                }
                _ => 0,
            };
        let units = if old.share == Share::Words { bytes / WORD as i64 } else { bytes };
        (units != 0).then_some(if old.is_backward { units.wrapping_neg() } else { units })
    }
}
