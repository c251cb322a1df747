//! Which targets and versions have an instruction.

use std::ops::BitAnd;

use opsmith_core::dotted::Clause;
use opsmith_core::{Target, View};

use super::explain::{joined, witness};
use super::spelling::{Known, Spelling, words_of};
use crate::{Special, Version, features};

/// A part of an instruction that not every target has.
#[derive(Clone, Copy, Debug)]
pub(super) enum Gate {
    /// The instruction with its types.
    Form,
    Modifier(usize),
    Clause(&'static Clause),
    Special(Special),
}

/// The gates of one instruction.
pub(super) struct Gates<'a> {
    spelling: Spelling,
    view: View<'a>,
    gates: Vec<Gate>,
}

/// Those that the words alone make.
pub(super) fn of_words(spelling: &Spelling) -> impl Iterator<Item = Gate> {
    let modifiers = (0..spelling.desc.operands.len()).filter(|&field| spelling.word(field).is_some());
    [Gate::Form].into_iter().chain(modifiers.map(Gate::Modifier))
}

impl Gate {
    /// Whether it lets through what is known, as far as that tells.
    pub fn is_open(self, known: Known<'_>, target: &Target) -> bool {
        let desc = known.spelling.desc;
        match self {
            Self::Form => desc.exists_on(target),
            Self::Modifier(field) => {
                let (declared, value) = (&desc.operands[field], known.spelling.operand(field));
                declared.is_available(value, target) && declared.kind.allows_number(value.number(), target)
            }
            Self::Clause(clause) => Known { target: Some(target), ..known }.obeys(clause) != Some(false),
            Self::Special(special) => special.exists_on(target),
        }
    }
}

impl<'a> Gates<'a> {
    pub fn of(view: View<'a>) -> Self {
        let spelling = Spelling::of(view);
        let known = Known { spelling: &spelling, operands: Some(view), target: None };
        let clauses = spelling.clauses().filter(|clause| known.obeys(clause) != Some(true)).map(Gate::Clause);
        let specials = view.operands.iter().filter_map(|&operand| Some(Gate::Special(Special::of(operand)?.0)));
        let gates = of_words(&spelling).chain(clauses).chain(specials).collect();
        Self { spelling, view, gates }
    }

    fn known(&self) -> Known<'_> {
        Known { spelling: &self.spelling, operands: Some(self.view), target: None }
    }

    fn closed(&self, target: &Target) -> Option<Gate> {
        self.gates.iter().copied().find(|gate| !gate.is_open(self.known(), target))
    }

    /// Why `target` lacks the instruction, and what has it.
    pub fn explain(&self, target: &Target) -> String {
        let desc = self.spelling.desc;
        let (name, own) = (desc.name.as_str(), words_of(desc));
        let subject = match self.closed(target) {
            Some(Gate::Modifier(field)) => format!("`.{}`", self.spelling.word(field).unwrap_or_default()),
            Some(Gate::Clause(clause)) => witness(self.known(), &clause.when),
            Some(Gate::Special(special)) => format!("`%{}`", special.name()),
            _ => format!("`{name}{}{}`", own.lead, own.types),
        };
        let refusal = refusal(&subject, target, |other| self.closed(other).is_none());
        refusal.unwrap_or_else(|| format!("no target has `{}` in this form", self.spelling))
    }
}

/// The versions in which `target` passes the test.
fn versions(target: &Target, has: impl Fn(&Target) -> bool) -> impl Iterator<Item = Version> {
    Version::all().filter(move |version| *version >= Version::first_for(target) && has(&version.hold(target)))
}

/// Says that `target` lacks `subject`, and which version or processor `has` it, if any does.
pub fn refusal(subject: &str, target: &Target, has: impl Fn(&Target) -> bool) -> Option<String> {
    let version = Version::of(target);
    match versions(target, &has).find(|other| *other > version).or_else(|| versions(target, &has).last()) {
        Some(later) if later > version => {
            return Some(format!("{subject} needs PTX {later}; this module has `.version {version}`"));
        }
        Some(last) => {
            return Some(format!("{subject} ends with PTX {last} on {target}; this module has `.version {version}`"));
        }
        None => {}
    }
    let (having, lacking): (Vec<_>, Vec<_>) =
        features::FAMILY.targets().partition(|other| versions(other, &has).next().is_some());
    let first = having.first()?;
    let place = |target: &Target| features::FAMILY.targets().position(|other| other == *target);
    let needs = if lacking.last().map(place) < Some(place(first)) {
        first.to_string()
    } else {
        joined(having.iter().map(Target::to_string), "or")
    };
    let and_version = match versions(first, &has).next().zip(versions(first, &has).last()) {
        Some((oldest, _)) if oldest > version => format!(" and PTX {oldest}"),
        Some((_, newest)) if newest < version => format!(" and PTX {newest} or earlier"),
        _ => String::new(),
    };
    Some(format!("{subject} needs {needs}{and_version}; this module targets {target}"))
}

/// A set of pairs of a processor and a version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Availability(Vec<u64>);

impl Availability {
    /// Every processor, with each version that knows it.
    pub fn all() -> Self {
        Self::wherever(|_| true)
    }

    /// Those of them that pass a test.
    pub fn wherever(has: impl Fn(&Target) -> bool) -> Self {
        Self(features::FAMILY.targets().map(|target| bits(versions(&target, &has))).collect())
    }

    /// Where an instruction is legal, if it is anywhere. This asks each pair, so that it pays to remember the answer for
    /// a [form](super::Reader::form).
    pub fn of(view: View<'_>) -> Self {
        let gates = Gates::of(view);
        Self::wherever(|target| gates.closed(target).is_none())
    }

    /// The versions that go with a processor, the oldest first. `processor` is its place in the table of all.
    pub fn versions(&self, processor: usize) -> impl Iterator<Item = Version> + use<> {
        let set = self.0.get(processor).copied().unwrap_or(0);
        Version::all().filter(move |version| set >> version.index() & 1 == 1)
    }

    /// Whether it has this pair.
    pub fn allows(&self, processor: usize, version: Version) -> bool {
        self.0.get(processor).is_some_and(|set| set >> version.index() & 1 == 1)
    }

    /// The oldest version that goes with a processor.
    pub fn first_version(&self, processor: usize) -> Option<Version> {
        self.versions(processor).next()
    }
}

fn bits(versions: impl Iterator<Item = Version>) -> u64 {
    versions.fold(0, |set, version| set | 1 << version.index())
}

impl BitAnd for &Availability {
    type Output = Availability;

    fn bitand(self, other: Self) -> Availability {
        Availability(self.0.iter().zip(&other.0).map(|(left, right)| left & right).collect())
    }
}
