//! Places the virtual registers of hand-written code.
//!
//! The compiler's allocator knows which lanes run each block. Here any instruction may change EXEC and any branch may go
//! anywhere, so a write is not taken to end an older value. A register lives from its first mention to its last, and
//! through the loops that it touches, unless it is written and read in one straight run.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use opsmith_amdgpu_defs::codes::banks::{AGPR, EXEC, SGPR, VGPR};
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::BuildError;
use opsmith_core::{Bank, Operand, Register, Value, Virtual};
use rustc_hash::FxHashMap;

use super::{Draft, Line};
use crate::binary::{Touched, codes_of, label_in};

const BANKS: [(Bank, &str); 3] = [(VGPR, "VGPRs"), (AGPR, "AGPRs"), (SGPR, "SGPRs")];

/// The lines in which a virtual register must keep its place.
struct Life {
    id: u32,
    lines: RangeInclusive<usize>,
    /// The straight run of its first mention.
    run: usize,
    is_local: bool,
    /// For each word, whether a line so far writes it.
    written: Vec<bool>,
}

impl Draft {
    /// Makes every register physical. The first `prologue` lines are the builder's own. Returns how many VGPRs, AGPRs
    /// and SGPRs the code takes.
    pub(super) fn allocate(&mut self, prologue: usize) -> Result<[u32; 3], BuildError> {
        let (mut lives, mut taken) = (self.lives()?, FxHashMap::<(Bank, u32), Vec<_>>::default());
        let named = self.lines.iter().enumerate().flat_map(|(at, line)| {
            line.inst.operands().iter().map(move |operand| (operand, if at < prologue { at } else { usize::MAX }))
        });
        for (operand, last) in named.chain(self.reserved.iter().map(|operand| (operand, usize::MAX))) {
            if let Value::Register(Register { bank, index, width }) = operand.value() {
                for word in index..index.saturating_add(width.into()) {
                    let spans = taken.entry((bank, word)).or_default();
                    *spans = vec![0..=spans.first().map_or(last, |span: &RangeInclusive<_>| last.max(*span.end()))];
                }
            }
        }
        // Single words fill the gaps that the tuples leave.
        lives.sort_by_key(|life| Reverse(life.written.len()));
        let mut places = FxHashMap::default();
        for Life { id, lines, .. } in lives {
            let (bank, width) = self.registers[&id];
            let (count, alignment) =
                codes_of(bank, &self.target).map_or((0, 1), |run| (run.count, run.alignment(width)));
            // The spans of a word are sorted, and do not overlap.
            let later = |spans: &[RangeInclusive<usize>]| spans.partition_point(|span| span.end() < lines.start());
            let is_free = |word| {
                taken
                    .get(&(bank, word))
                    .and_then(|spans| spans.get(later(spans)))
                    .is_none_or(|next| next.start() > lines.end())
            };
            let mut starts = (0..(count + 1).saturating_sub(width.into())).step_by(alignment as usize);
            let first = starts.find(|&first| (first..first + u32::from(width)).all(is_free)).ok_or_else(|| {
                let name = BANKS.iter().find(|known| known.0 == bank).map_or("", |known| known.1);
                let message = format!("the {count} {name} have no room left for a register that starts here");
                BuildError::new(self.lines[*lines.start()].caller, message)
            })?;
            for word in first..first + u32::from(width) {
                let spans = taken.entry((bank, word)).or_default();
                spans.insert(later(spans), lines.clone());
            }
            places.insert(id, first);
        }
        for operand in self.lines.iter_mut().flat_map(|line| line.inst.operands_mut()) {
            if let Value::Virtual(Virtual { bank, id, offset, width }) = operand.value() {
                *operand = Operand::register(bank, places[&id] + u32::from(offset), width).with_flags(operand.flags);
            }
        }
        Ok(BANKS.map(|(bank, _)| taken.keys().filter(|key| key.0 == bank).map(|key| key.1 + 1).max().unwrap_or(0)))
    }

    /// The life of each virtual register, in the order of their starts.
    fn lives(&self) -> Result<Vec<Life>, BuildError> {
        let (mut lives, mut numbers, mut run) = (Vec::<Life>::new(), FxHashMap::default(), 0);
        let is_entered = self.labelled();
        for (at, Line { inst, .. }) in self.lines.iter().enumerate() {
            run += usize::from(is_entered[at]);
            let mentions = inst.parts().flat_map(|view| {
                let roles = view.desc.operands.iter().map(|declared| declared.role.is_def()).enumerate();
                roles.flat_map(move |(index, is_def)| view.list(index).iter().map(move |own| (is_def, own.value())))
            });
            let mut mentions: Vec<_> = mentions.collect();
            mentions.sort_by_key(|&(is_def, _)| is_def);
            for (is_def, value) in mentions {
                let Value::Virtual(Virtual { id, offset, width, .. }) = value else { continue };
                let number = *numbers.entry(id).or_insert_with(|| {
                    let written = vec![false; self.registers[&id].1.into()];
                    lives.push(Life { id, lines: at..=at, run, is_local: true, written });
                    lives.len() - 1
                });
                let life = &mut lives[number];
                let words = &mut life.written[offset.into()..][..width.into()];
                life.is_local &= life.run == run && (is_def || !words.contains(&false));
                words.iter_mut().for_each(|written| *written |= is_def);
                life.lines = *life.lines.start()..=at;
            }
            run += usize::from(Touched::by(inst, &self.target).defs.has_any(EXEC));
        }
        if let Some(unset) = lives.iter().find(|life| !life.written.contains(&true)) {
            let message = "this reads a virtual register that nothing writes";
            return Err(BuildError::new(self.lines[*unset.lines.start()].caller, message));
        }
        let loops = self.loops();
        let around = |line: usize| {
            loops.get(loops.partition_point(|body| *body.end() < line)).filter(|body| body.contains(&line))
        };
        for Life { lines, .. } in lives.iter_mut().filter(|life| !life.is_local) {
            let (first, last) = (*lines.start(), *lines.end());
            *lines = around(first).map_or(first, |body| *body.start())..=around(last).map_or(last, |body| *body.end());
        }
        Ok(lives)
    }

    /// The stretches of lines that may run again, in order. No branch goes back out of one.
    fn loops(&self) -> Vec<RangeInclusive<usize>> {
        let mut loops: Vec<RangeInclusive<usize>> = Vec::new();
        for (at, Line { inst, .. }) in self.lines.iter().enumerate() {
            let is_computed = inst.desc().facts.classes.intersects(classes::JUMPS | classes::CALLS);
            let goal = label_in(inst).map_or(is_computed.then_some(0), |label| self.labels[&label]);
            if let Some(mut first) = goal.filter(|&goal| goal <= at) {
                while let Some(inner) = loops.pop_if(|last| *last.end() >= first) {
                    first = first.min(*inner.start());
                }
                loops.push(first..=at);
            }
        }
        loops
    }
}
