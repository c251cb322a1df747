//! All that follows from a spelling, worked out once: what each operand may be, and which rules are still open.

use opsmith_core::dotted::Clause;
use opsmith_core::{Inst, MAX_OPERANDS, Operand, Style, Target, Value, View};

use super::explain;
use super::fit::Misfit;
use super::gates::{self, Gates};
use super::slot::{Place, Slot};
use super::spelling::{Known, Spelling};
use crate::Special;

/// Why an instruction is not legal. A later variant means that it is nearer to being so.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    /// This modifier is needed, or holds a value that is none of its words.
    Modifier(usize),
    Clause(&'static Clause),
    Operand(usize, Misfit),
    Rule(opsmith_core::Violation),
    Target,
}

pub(super) struct Layout {
    pub spelling: Spelling,
    /// The fields with the modifiers set.
    pub template: [Operand; MAX_OPERANDS],
    /// The operands that are there, in their order, each with its field.
    pub slots: Vec<(usize, Slot)>,
    pub guard: Option<usize>,
    /// What is wrong whatever the operands and the target are.
    pub fault: Option<Fault>,
    /// The clauses that the values of the operands decide, on some target.
    pub open: Vec<&'static Clause>,
    /// Whether the target lacks it whatever the operands are.
    is_gated: bool,
    /// Whether operands that fit their slots are all that it takes.
    is_plain: bool,
}

impl Layout {
    pub fn new(spelling: Spelling, target: &Target) -> Self {
        let desc = spelling.desc;
        let (mut template, mut slots, mut guard, mut fault) = ([Operand::ABSENT; _], Vec::new(), None, None);
        for (field, declared) in desc.operands.iter().enumerate() {
            let is_given = spelling.settings[field] != 0;
            template[field] = spelling.operand(field);
            match (declared.kind.style, Slot::of(declared.kind)) {
                (Style::Leading, _) => guard = Some(field),
                (_, Some(slot)) if is_given => slots.push((field, slot.refined(&spelling))),
                (Style::Modifier(_), _) if !is_given => {}
                (_, None) if spelling.word(field).is_none() => fault = fault.or(Some(Fault::Modifier(field))),
                _ => {}
            }
        }
        if let Some(piped) = slots.iter().position(|(_, slot)| slot.place == Place::Piped) {
            slots[1.min(piped)..=piped].rotate_right(1);
        }
        let known = Known { spelling: &spelling, operands: None, target: None };
        let mut is_gated = !gates::of_words(&spelling).all(|gate| gate.is_open(known, target));
        let mut open = Vec::new();
        for clause in spelling.clauses() {
            match known.obeys(clause) {
                Some(true) => {}
                Some(false) => fault = fault.or(Some(Fault::Clause(clause))),
                None if reads_operands(known, clause) => open.push(clause),
                None => is_gated |= Known { target: Some(target), ..known }.obeys(clause) == Some(false),
            }
        }
        let has_specials = slots.iter().any(|(_, slot)| slot.takes_specials());
        let is_plain = !is_gated && !has_specials && open.is_empty() && desc.facts.rules.is_empty();
        Self { spelling, template, slots, guard, fault, open, is_gated, is_plain }
    }

    /// One for each choice of the optional operands that the clauses allow. Of the others, one for each count of
    /// operands is enough to say what is wrong.
    pub fn all(mut spelling: Spelling, target: &Target) -> impl Iterator<Item = Self> {
        let mut optional = Vec::new();
        for (field, declared) in spelling.desc.operands.iter().enumerate() {
            match declared.kind.style {
                Style::Positional => spelling.settings[field] = 1,
                Style::Omittable => optional.push(field),
                _ => {}
            }
        }
        let mut refused_counts = 0u32;
        (0..1u32 << optional.len()).filter_map(move |choice| {
            (0..).zip(&optional).for_each(|(bit, &field)| spelling.settings[field] = (choice >> bit & 1) as u8);
            let (known, count) =
                (Known { spelling: &spelling, operands: None, target: None }, 1 << choice.count_ones());
            if refused_counts & count != 0 && spelling.clauses().any(|clause| known.obeys(clause) == Some(false)) {
                return None;
            }
            let layout = Self::new(spelling, target);
            refused_counts |= if layout.fault.is_some() { count } else { 0 };
            Some(layout)
        })
    }

    /// Checks an instruction with this spelling that was not read from text.
    pub fn check(&self, view: View<'_>, target: &Target) -> Result<(), Fault> {
        self.fault.map_or(Ok(()), Err)?;
        let guard = self.guard.filter(|&field| !view.operands[field].is_absent()).map(|field| (field, Slot::GUARD));
        for (field, slot) in self.slots.iter().chain(&guard) {
            let is_list = matches!(view.operands[*field].value(), Value::List { .. });
            slot.admits(slot.group_of(is_list), view.list(*field)).map_err(|misfit| Fault::Operand(*field, misfit))?;
        }
        self.check_values(view, target)
    }

    /// Checks what is left once the operands fit their slots.
    #[inline]
    pub fn check_values(&self, view: View<'_>, target: &Target) -> Result<(), Fault> {
        if self.is_plain {
            return Ok(());
        }
        let known = Known { spelling: &self.spelling, operands: Some(view), target: None };
        let mut is_gated = self.is_gated;
        for &clause in &self.open {
            match known.obeys(clause) {
                Some(true) => {}
                Some(false) => return Err(Fault::Clause(clause)),
                None => is_gated |= Known { target: Some(target), ..known }.obeys(clause) == Some(false),
            }
        }
        for rule in view.desc.facts.rules {
            rule(&Inst::from(view), target).map_err(Fault::Rule)?;
        }
        let is_missing = |&operand| Special::of(operand).is_some_and(|(special, _)| !special.exists_on(target));
        if is_gated || view.operands.iter().any(is_missing) { Err(Fault::Target) } else { Ok(()) }
    }

    /// The fault in words, and the field to point at. Only a fault of the spelling can do without the operands.
    #[cold]
    pub fn explain(&self, fault: Fault, view: Option<View<'_>>, target: &Target) -> (Option<usize>, String) {
        let spelling = &self.spelling;
        match fault {
            Fault::Modifier(field) => (None, explain::missing_modifier(spelling, field)),
            Fault::Clause(clause) => explain::clause(Known { spelling, operands: view, target: None }, clause),
            Fault::Operand(field, misfit) => {
                let slot = self.slots.iter().find(|(own, _)| *own == field).map_or(&Slot::GUARD, |(_, slot)| slot);
                (Some(field), explain::misfit(spelling, field, slot, misfit))
            }
            Fault::Rule(violation) => (Some(violation.operand), violation.rule.to_owned()),
            Fault::Target => (None, view.map(|view| Gates::of(view).explain(target)).unwrap_or_default()),
        }
    }
}

/// Whether a clause that the spelling does not decide looks at the value of an operand.
fn reads_operands(known: Known<'_>, clause: &Clause) -> bool {
    [&clause.when, &clause.then].into_iter().any(|test| explain::valued_field(known, test).is_some())
}
