//! Puts into words what the analysis finds in the order of the instructions.

use opsmith_amdgpu_defs::classes;
use opsmith_amdgpu_defs::counters::{Counter, Counts, Queue};

use super::finding::{Finding, Level, Scene};
use crate::ordering::units::is_faulty_branch;
use crate::ordering::{Cure, Entry, Need, Reason, Role, Step};

/// A longer path is shown by its last branches.
const MAX_BRANCHES: usize = 16;

fn quoted(lines: &[String]) -> String {
    let runs = lines.chunk_by(|a, b| a == b).map(|run| match run {
        [one] => format!("`{one}`"),
        _ => format!("{} times `{}`", run.len(), run[0]),
    });
    runs.collect::<Vec<_>>().join(" and ")
}

impl Scene<'_> {
    /// Reports missing waits and hazards.
    pub fn check_order(&mut self) {
        // What no branch leads to is padding or data, unless a computed jump may.
        let has_computed_jump = self.reader.analysis.routine.steps.iter().any(Step::leaves);
        let mut needs = self.reader.analysis.needs(self.unit.entry);
        needs.retain(|need| has_computed_jump || self.is_reached[need.origin.step as usize]);
        for need in needs {
            let Need { step, reason, origin, span, role, .. } = need;
            let (site, cause) = (self.site(step as usize), self.site(origin.step as usize));
            let (there, cure) = (cause.seen_from(&site), need.cure.texts(&self.unit.target));
            let verb = if matches!(role, Some(Role::Result | Role::ImpliedResult)) { "written" } else { "read" };
            let (kind, what) = match reason {
                Reason::Outstanding(queue) if queue.holds_sources() => {
                    let what = if queue == Queue::Exports { "export" } else { "access" };
                    (
                        "missing-wait",
                        format!("{span} is written here while the {what} at {there} may have yet to read it"),
                    )
                }
                Reason::Outstanding(_) if role.is_none() => (
                    "missing-wait",
                    format!("the function returns while the load of {span} at {there} may be outstanding"),
                ),
                Reason::Outstanding(_) | Reason::Entry => {
                    ("missing-wait", format!("{span} is {verb} here while the load at {there} may be outstanding"))
                }
                Reason::Hazard(hazard) => {
                    let subject = if role.is_some() { format!("{span} is {verb} here") } else { "this comes".into() };
                    let producer = cause.mnemonic();
                    (hazard.name, format!("{subject} too soon after the `{producer}` at {there}: {}", hazard.why))
                }
            };
            let branches = self.reader.analysis.branches(origin, MAX_BRANCHES);
            let finding = Finding::new(kind, format!("{what}; add {}", quoted(&cure)));
            let path = branches.into_iter().map(|branch| self.site(branch as usize)).collect();
            let register = (!span.is_empty()).then(|| span.to_string());
            self.report(
                step as usize,
                Finding { site: Some(site), cause: Some(cause), path, register, cure, ..finding },
            );
        }
    }

    /// Reports the branches that gfx10.1 takes wrongly.
    pub fn check_branches(&mut self) {
        let faulty = self.reader.references.iter().filter(|it| is_faulty_branch(it, &self.unit.target));
        let steps: Vec<_> = faulty.filter_map(|it| self.reader.offsets.binary_search(&it.instruction).ok()).collect();
        for step in steps {
            let message = "on gfx10.1 a branch over exactly 63 words goes wrong; add `s_nop 0` after it";
            self.report(step, Finding::new("branch-offset", message.into()));
        }
    }

    /// Lists the waits that are stricter than the registers need. All of them can be loosened at once.
    ///
    /// A wait must serve whether the best or the worst is assumed of what the code does not show.
    pub fn give_hints(&mut self, at_best: &[Counts]) {
        let (target, at_worst) = (self.unit.target, self.reader.analysis.loosest_counts(self.unit.entry));
        let mut is_prologue = self.unit.entry == Entry::Function;
        for (index, needed) in at_worst.into_iter().zip(at_best).map(|(one, &other)| one.and(other)).enumerate() {
            let step = self.reader.analysis.routine.steps[index];
            is_prologue &= step.traits.is(classes::CONTROL);
            if is_prologue || !step.traits.is(classes::WAITS) || step.counts == Counts::NONE {
                continue;
            }
            // A wait for stores alone is never for a register.
            let stores = step.counts.get(Counter::Store).filter(|_| step.counts.get(Counter::Load).is_none());
            let loosest = stores.map_or(needed, |count| needed.until(Counter::Store, count)).on(&target);
            if loosest != step.counts && loosest.and(step.counts) == step.counts {
                let cure = Cure::Wait(loosest).texts(&target);
                let message = match cure.is_empty() {
                    true => "no register needs this wait; it can go, unless it orders memory".into(),
                    false => format!("the registers need only {}, unless this wait orders memory", quoted(&cure)),
                };
                self.report(index, Finding { level: Level::Hint, cure, ..Finding::new("strict-wait", message) });
            }
        }
    }

    /// Reports a kernel or a function that can run past its last instruction, and notes which steps can run at all.
    pub fn check_end(&mut self) {
        let steps = &self.reader.analysis.routine.steps;
        // Code without a name may be entered anywhere.
        let is_named = self.unit.name.is_some();
        self.is_reached = vec![!is_named; steps.len()];
        let (mut starts, mut escape) = (Vec::from_iter(is_named.then_some((0, 0))), None);
        while let Some((mut at, mut from)) = starts.pop() {
            loop {
                let Some(step) = steps.get(at).filter(|step| step.desc.is_some()) else {
                    // A trap, or a call that never returns, may come last.
                    let is_final = steps[from].traits.is(classes::CALLS | classes::TRAPS);
                    escape = escape.or((!is_final).then_some((from, at)));
                    break;
                };
                if std::mem::replace(&mut self.is_reached[at], true) {
                    break;
                }
                from = if step.traits.is(classes::FILLER) { from } else { at };
                starts.extend(step.goal.map(|goal| (goal as usize, at)));
                if !step.goes_on() {
                    break;
                }
                at += 1;
            }
        }
        let Some((last, next)) = escape else { return };
        let what = if self.unit.kernel.is_some() { "kernel" } else { "function" };
        let message = match next < steps.len() {
            true => format!("after this the {what} can run into a word that is no instruction"),
            false => format!("after this the {what} can run off its end"),
        };
        let cure = if self.unit.kernel.is_some() { "; add `s_endpgm` there" } else { "; return there" };
        self.report(last, Finding::new("runs-off-end", message + cure));
    }
}
