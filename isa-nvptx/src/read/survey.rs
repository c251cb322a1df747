//! Learns where a module could be legal, whatever its header says.

use opsmith_core::{Inst, ParseError, Target};
use opsmith_nvptx_defs::text::{Availability, Lexer, Lookup, Reader};
use opsmith_nvptx_defs::{Version, features};
use rustc_hash::FxHashSet;

use super::Result;
use crate::gates::Gate;

pub struct Survey {
    /// For the module's own target, and then for those that have between them all that it lacks.
    readers: Vec<Reader>,
    /// The forms that each reader has met.
    seen: FxHashSet<(usize, usize)>,
    gates: FxHashSet<&'static str>,
    /// What is left after each line that ruled something out, and the offset of that line.
    steps: Vec<(Availability, usize)>,
    left: Availability,
    lowest: Lowest,
}

/// A processor's place in the table, its target, and its first version that serves.
type Lowest = (usize, Target, Version);

/// A target or a version, with the offset of the first line that needs it.
type Caused<T> = (T, Option<usize>);

impl Survey {
    pub fn new(own: &Target) -> Self {
        let fullest = features::FAMILY.targets().filter(Target::has::<features::arch_specific>);
        let readers = [*own].into_iter().chain(fullest).map(|target| Reader::new(&target)).collect();
        let left = Availability::all();
        let lowest = lowest(&left).unwrap_or((0, *own, Version::of(own)));
        Self { readers, seen: FxHashSet::default(), gates: FxHashSet::default(), steps: Vec::new(), left, lowest }
    }

    /// Reads an instruction that some target has.
    pub fn read(&mut self, lexer: &mut Lexer<'_>, lookup: &mut impl Lookup, inst: &mut Inst) -> Result {
        let (start, mut first_fault) = (*lexer, None);
        for (index, reader) in self.readers.iter_mut().enumerate() {
            *lexer = start;
            match reader.read(lexer, lookup, inst) {
                Ok(()) if self.seen.insert((index, reader.form(inst))) => {
                    return self.narrow(&Availability::of(inst.view()), start.offset());
                }
                Ok(()) => return Ok(()),
                Err(fault) => first_fault = first_fault.or(Some(fault)),
            }
        }
        first_fault.map_or(Ok(()), Err)
    }

    /// Takes the gate of a directive into account.
    pub fn pass(&mut self, gate: Gate, offset: usize) -> Result {
        if !self.gates.insert(gate.what) {
            return Ok(());
        }
        self.narrow(&Availability::wherever(|target| gate.exists.holds(target)), offset)
    }

    /// The line at `offset` is legal only there.
    fn narrow(&mut self, available: &Availability, offset: usize) -> Result {
        let left = &self.left & available;
        if left != self.left {
            let message = "no target and version have both this and all that is above it";
            self.lowest = lowest(&left).ok_or_else(|| ParseError::new(offset, message))?;
            self.steps.push((left.clone(), offset));
            self.left = left;
        }
        Ok(())
    }

    pub fn lowest(&self) -> (Caused<Target>, Caused<Version>) {
        let (processor, target, version) = self.lowest;
        // The first step to reach the answer, unless it was so from the start.
        let cause = |has_it: &dyn Fn(&Availability) -> bool| {
            self.steps
                .iter()
                .find(|(left, _)| has_it(left))
                .filter(|_| !has_it(&Availability::all()))
                .map(|step| step.1)
        };
        let is_lowest = |left: &Availability| lowest(left).is_some_and(|lowest| lowest.0 == processor);
        ((target, cause(&is_lowest)), (version, cause(&|left| left.first_version(processor) == Some(version))))
    }
}

/// Of one number, `sm_100` is below `sm_100f`, and that is below `sm_100a`.
fn lowest(available: &Availability) -> Option<Lowest> {
    let with_version = |(index, target)| Some((index, target, available.first_version(index)?));
    features::FAMILY.targets().enumerate().filter_map(with_version).min_by_key(|(_, target, _): &Lowest| {
        let number = target.processor().name.trim_matches(|letter: char| !letter.is_ascii_digit()).parse::<u32>().ok();
        (number, target.has::<features::arch_specific>(), target.has::<features::family_specific>())
    })
}
