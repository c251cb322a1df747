//! Instructions that have no bits, only text: `@guard name.lead.modifiers.tail.types a, b`.
//!
//! The [`Style`] of a field says where it stands. [`Style::Leading`] is the guard, which may be absent. The keywords of
//! a [`Style::Modifier`] are its values, from 0 on, and an empty one is not written. The other fields are the operands.

mod parse;

use std::fmt;

pub use parse::parse;
pub(crate) use parse::parse_among;

use crate::codec::EncodeError;
use crate::codec::error::Misfit;
use crate::declare::kind::{Style, Values};
use crate::inst::{Inst, View};
use crate::operand::Value;
use crate::syntax::{Site, Text};
use crate::target::Target;

/// The fixed words after a mnemonic, each with its dot. They tell the instructions of one name apart.
#[derive(Debug)]
pub struct Words {
    /// Those before the modifiers.
    pub lead: &'static str,
    /// Those after them.
    pub tail: &'static str,
    /// The types, which come last. Only their order matters to a reader.
    pub types: &'static str,
}

impl Words {
    /// The mnemonic stands alone.
    pub const NONE: Self = Self { lead: "", tail: "", types: "" };
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.lead, self.tail, self.types)
    }
}

/// Checks that `target` has a text-only instruction, with these operands and modifiers.
pub fn check(inst: &Inst, target: &Target) -> Result<(), EncodeError> {
    let view = inst.view();
    let form = view.desc.forms(target).next().ok_or_else(|| EncodeError::missing(view.desc, target))?;
    let misfit = |index, misfit| Err(EncodeError::operand(inst, target, index, misfit));
    for (index, (declared, operand)) in view.declared().enumerate() {
        let kind = declared.kind;
        let is_allowed = match (kind.values, operand.value()) {
            (Values::Tested(test), _) => test(view.list(index)),
            (_, Value::Integer(number)) => kind.allows_number(number, target),
            _ => false,
        };
        if !is_allowed {
            return misfit(index, Misfit::Kind { width: operand.width() });
        } else if !declared.is_available(operand, target) {
            return misfit(index, Misfit::Unavailable);
        } else if !kind.flags.contains(operand.flags) {
            return misfit(index, Misfit::Flags(operand.flags - kind.flags));
        }
    }
    let mut rules = form.layout().facts.rules.iter().chain(view.desc.facts.rules);
    rules.try_for_each(|rule| rule(inst, target).or_else(|broken| misfit(broken.operand, Misfit::Rule(broken.rule))))
}

pub(crate) fn print(view: &View<'_>, words: &Words, target: &Target, symbols: &[String], text: &mut Text) {
    let write = |text: &mut Text, index: usize| {
        (view.desc.operands[index].kind.print)(text, Site { view, index, target, symbols })
    };
    let styles =
        || view.declared().enumerate().map(|(index, (declared, operand))| (index, declared.kind.style, operand));
    for (index, ..) in styles().filter(|(_, style, operand)| matches!(style, Style::Leading) && !operand.is_absent()) {
        text.str("@");
        write(text, index);
        text.str(" ");
    }
    text.str(view.desc.mnemonic(target));
    text.str(words.lead);
    let keywords = styles().filter_map(|(_, style, operand)| style.keywords().get(operand.number() as usize));
    for keyword in keywords.filter(|keyword| !keyword.is_empty()) {
        text.str(".");
        text.str(keyword);
    }
    text.str(words.tail);
    text.str(words.types);
    let mut separator = " ";
    for (index, ..) in styles().filter(|(_, style, _)| matches!(style, Style::Positional)) {
        text.str(std::mem::replace(&mut separator, ", "));
        write(text, index);
    }
}
