//! Writes an instruction as assembly text.

use super::text::Text;
use crate::declare::desc::{OperandDesc, Role, members};
use crate::declare::kind::{Kind, Related, Style};
use crate::inst::{Inst, View};
use crate::operand::{Operand, Value};
use crate::target::Target;

/// An operand in its instruction, as a kind's printer sees it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The instruction.
    pub view: &'a View<'a>,
    /// Which of its operands.
    pub index: usize,
    /// The target.
    pub target: &'a Target,
    /// The name of each [`Symbol`](crate::Symbol), by its number.
    pub symbols: &'a [String],
}

impl Site<'_> {
    /// The operand.
    #[inline]
    pub fn operand(self) -> Operand {
        self.view.operands[self.index]
    }

    /// Its kind.
    #[inline]
    pub fn kind(self) -> &'static Kind {
        self.view.desc.operands[self.index].kind
    }

    /// The operands that its kind depends on.
    #[inline]
    pub fn related(self) -> Related {
        self.view.related(self.index)
    }

    /// The first keyword of a modifier.
    #[inline]
    pub fn keyword(self) -> &'static str {
        self.kind().style.keywords().first().copied().unwrap_or_default()
    }

    /// Writes the operand after its separator, unless it is left out. `comma` and the result say whether an operand of
    /// the list has been written before.
    #[inline]
    pub(crate) fn print(self, comma: bool, text: &mut Text) -> bool {
        let (kind, operand, before) = (self.kind(), self.operand(), text.len());
        match kind.style {
            Style::Omittable | Style::Trailing if operand.is_absent() => return comma,
            Style::Modifier(_) if operand == kind.default => return comma,
            Style::Attached => {}
            style => text.separator(comma && matches!(style, Style::Positional | Style::Omittable | Style::Trailing)),
        }
        let start = text.len();
        match operand.value() {
            Value::Symbol(symbol) => print_symbol(text, self.symbols, symbol),
            _ => (kind.print)(text, self),
        }
        if text.len() == start {
            text.truncate(before);
            return comma;
        }
        comma || !matches!(kind.style, Style::Leading)
    }
}

impl View<'_> {
    /// Appends the assembly text. `symbols` has the name of each [`Symbol`](crate::Symbol), by its number.
    #[inline]
    pub fn print(&self, target: &Target, symbols: &[String], text: &mut Text) {
        if let Some(spelled) = self.desc.spelled {
            return (spelled.syntax.print)(*self, symbols, text);
        }
        self.print_mnemonic(target, text);
        let mut comma = false;
        for index in self.printed() {
            comma = Site { view: self, index, target, symbols }.print(comma, text);
        }
    }

    /// The operands that can show in the text.
    #[inline]
    pub(crate) fn printed(&self) -> impl Iterator<Item = usize> + use<> {
        let untied = |set, declared: &OperandDesc| set << 1 | u16::from(!matches!(declared.role, Role::Tied(_)));
        let all = || self.desc.operands.iter().rev().fold(0, untied);
        members(self.form.map_or_else(all, |form| form.binding.printed))
    }

    #[inline]
    pub(crate) fn print_mnemonic(&self, target: &Target, text: &mut Text) {
        text.str(self.desc.mnemonic(target));
        if let Some(form) = self.form.filter(|form| form.binding.shows_suffix) {
            text.str(form.layout().suffix);
        }
    }
}

#[cold]
fn print_symbol(text: &mut Text, names: &[String], symbol: crate::Symbol) {
    match names.get(symbol.id as usize) {
        Some(name) => text.str(name),
        None => {
            text.str(".L");
            text.decimal(symbol.id.into());
        }
    }
    if symbol.addend != 0 {
        text.str(if symbol.addend > 0 { "+" } else { "" });
        text.decimal(symbol.addend);
    }
}

impl Inst {
    /// Appends the assembly text. `symbols` has the name of each [`Symbol`](crate::Symbol), by its number.
    #[inline]
    pub fn print(&self, target: &Target, symbols: &[String], text: &mut Text) {
        self.view().print(target, symbols, text);
        if let Some(second) = self.second() {
            text.str(" :: ");
            second.print(target, symbols, text);
        }
    }

    /// The assembly text.
    pub fn to_text(&self, target: &Target) -> String {
        let mut text = Text::new();
        self.print(target, &[], &mut text);
        text.to_string()
    }
}
