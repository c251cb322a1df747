//! Linking: which definition a name stands for, and what is still to be read.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use opsmith_core::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Kind, Token};
use super::outline::{Class, Entity, Linkage, Outline, define_once, undefined};
use super::tokens::Tokens;
use super::types::SourceType;
use super::{MAX_NESTING, Reader, Result, unsupported};
use crate::ir::Global;

/// The index of a source, and of an entity in its outline.
pub(super) type Symbol = (usize, usize);

pub(super) enum Pending<'a> {
    Function { is_kernel: bool, lines: u32 },
    Initializer(Global, SourceType<'a>),
}

#[derive(Default)]
pub(super) struct Symbols<'a> {
    /// The strongest entity of each name that sources share.
    shared: FxHashMap<&'a str, Symbol>,
    functions: FxHashMap<Symbol, u32>,
    /// Each with the space that the source gives it.
    pub variables: FxHashMap<Symbol, (Global, u8)>,
    /// The names that variables of one source alone have got.
    pub local_names: FxHashSet<String>,
    /// The bytes of all initial values so far.
    pub initial_bytes: usize,
    /// Each with its source and its start. Functions join the module in this order.
    pub pending: VecDeque<(usize, Tokens<'a>, Pending<'a>)>,
}

impl<'a> Symbols<'a> {
    pub fn new(outlines: &[Outline<'a>]) -> Result<Self> {
        let mut symbols = Self::default();
        for (unit, outline) in outlines.iter().enumerate() {
            for (index, entity) in outline.entities.iter().enumerate().filter(|(_, it)| it.linkage != Linkage::Local) {
                match symbols.shared.entry(entity.name.text) {
                    Entry::Vacant(entry) => _ = entry.insert((unit, index)),
                    Entry::Occupied(mut entry) => {
                        let earlier = outlines[entry.get().0].entities[entry.get().1].linkage;
                        define_once(entity.name, (earlier, entity.linkage) != (Linkage::Strong, Linkage::Strong))?;
                        if entity.linkage > earlier {
                            entry.insert((unit, index));
                        }
                    }
                }
            }
        }
        Ok(symbols)
    }

    pub fn is_shared(&self, name: &str) -> bool {
        self.shared.contains_key(name)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn entity(&self, (unit, index): Symbol) -> &'a Entity<'a> {
        &self.outlines[unit].entities[index]
    }

    /// Starts with what the host can name. The rest is read only if it is used.
    pub(super) fn ask_for_visible(&mut self) -> Result<()> {
        for (unit, outline) in self.outlines.iter().enumerate() {
            for (index, entity) in outline.entities.iter().enumerate() {
                let symbol = (unit, index);
                let is_chosen = entity.linkage == Linkage::Local || self.symbols.shared[entity.name.text] == symbol;
                let is_kept = matches!(entity.linkage, Linkage::Weak | Linkage::Strong);
                match entity.class {
                    _ if !is_chosen || entity.linkage == Linkage::Declared => {}
                    Class::Function if is_kept || outline.is_kernel(entity) => _ = self.function_index(symbol),
                    Class::Variable if is_kept => _ = self.variable(symbol)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// What `name` stands for in the source that is being read.
    pub(super) fn resolve(&self, mut name: Token<'a>) -> Result<Symbol> {
        let mut unit = self.unit;
        for _ in 0..MAX_NESTING {
            let own = (unit, *self.outlines[unit].names.get(name.text).ok_or_else(|| undefined(name))?);
            let symbol = if self.entity(own).linkage == Linkage::Local { own } else { self.symbols.shared[name.text] };
            let Class::Alias(mut subject) = self.entity(symbol).class else { return Ok(symbol) };
            while subject.next.kind != Kind::Global {
                if matches!(subject.next.kind, Kind::End | Kind::Mark(b'=')) || subject.word() == "getelementptr" {
                    return Err(unsupported(name.place, format_args!("the alias {name} of anything but a name")));
                }
                subject.take();
            }
            (unit, name) = (symbol.0, subject.next);
        }
        Err(Diagnostic::new(name.place, format!("aliases of {name} nest more than {MAX_NESTING} deep")))
    }

    /// The index in the module of a function that is defined.
    pub(super) fn function_index(&mut self, symbol: Symbol) -> u32 {
        let (entity, next) = (self.entity(symbol), self.symbols.functions.len() as u32);
        *self.symbols.functions.entry(symbol).or_insert_with(|| {
            let is_kernel = self.outlines[symbol.0].is_kernel(entity);
            self.symbols.pending.push_back((
                symbol.0,
                entity.start,
                Pending::Function { is_kernel, lines: entity.lines },
            ));
            next
        })
    }
}
