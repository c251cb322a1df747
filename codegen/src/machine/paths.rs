//! Rewriting code by what may have happened on any path to each instruction.

use opsmith_core::{Register, View};

use super::{Code, Item};

/// Something that an earlier instruction did to some registers, and that is not over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// What happened, by the numbering of the pass.
    pub kind: u8,
    /// The registers.
    pub register: Register,
    /// How much has happened since, by the measure of the pass. Where paths meet, the least counts.
    pub age: u8,
}

impl Event {
    /// Whether it concerns any of `other`.
    pub fn touches(&self, other: Register) -> bool {
        let own = self.register;
        own.bank == other.bank
            && own.index < other.index + u32::from(other.width)
            && other.index < own.index + u32::from(own.width)
    }

    /// Adds it to `events`. Says whether they did not cover it yet.
    pub fn join(self, events: &mut Vec<Event>) -> bool {
        match events.iter_mut().find(|known| (known.kind, known.register) == (self.kind, self.register)) {
            Some(known) if known.age <= self.age => return false,
            Some(known) => known.age = self.age,
            None => events.push(self),
        }
        true
    }
}

/// Builds new code, in which `step` has written what replaces each instruction. It gets the events of every path that
/// leads there, loops included, and brings them up to date. It may be asked about an instruction several times.
pub fn rewrite_along_paths(code: &Code, mut step: impl FnMut(View<'_>, &mut Vec<Event>, &mut Code)) -> Code {
    let join = |from: &[Event], into: &mut Vec<Event>| from.iter().filter(|event| event.join(into)).count() > 0;
    let mut at_labels = vec![Vec::new(); code.label_count()];
    loop {
        let (mut output, mut events) = (code.emptied(), Vec::new());
        let mut passed = vec![false; code.label_count()];
        let mut is_settled = true;
        for item in code.items() {
            match item {
                Item::Inst(view) => step(view, &mut events, &mut output),
                _ => output.push(item),
            }
            if let Item::Label(label) = item {
                passed[label.0 as usize] = true;
                join(&at_labels[label.0 as usize], &mut events);
            } else if let Some(label) = item.target() {
                let is_news = join(&events, &mut at_labels[label.0 as usize]);
                is_settled &= !(is_news && passed[label.0 as usize]);
            }
        }
        if is_settled {
            return output;
        }
    }
}
