//! The symbol table.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use hashbrown::HashTable;
use opsmith_core::{Bank, Inst, ParseError, Term, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Origin;
use crate::object::{Binding, Place, SectionId, SymbolKind, Visibility};

/// A place in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The section.
    pub section: SectionId,
    /// How many of its bytes come before.
    pub offset: u64,
}

/// What directives have said of a symbol.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    /// If none is given, a symbol is local where it is defined, and else global.
    pub binding: Option<Binding>,
    /// Whether a loader sees it.
    pub visibility: Visibility,
    /// What it names.
    pub kind: SymbolKind,
    /// The size of what it names.
    pub size: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Id(pub u32);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Definition {
    Undefined,
    Number(i64),
    Label(Location),
    /// An expression that was not a number when it was read, by its place in [`Symbols::aliases`].
    Alias(u32),
    /// One above the highest register of a bank that was named.
    Counter(Bank),
    /// Memory that the linker sets aside.
    Reserved(Place),
}

#[derive(Clone, Copy)]
pub(super) struct Symbol {
    /// Where its name starts and ends in [`Symbols::names`].
    name: (usize, usize),
    pub definition: Definition,
    pub attributes: Attributes,
    /// It goes into the object, unless its name marks it as temporary.
    pub is_listed: bool,
    /// An expression refers to it, and must keep this value if the name is given another.
    pub is_captured: bool,
    /// The name cannot be given another value.
    pub is_fixed: bool,
    /// The name has been given another value, and a symbol of its own for that.
    is_superseded: bool,
}

/// The expression that a symbol stands for.
#[derive(Clone, Copy)]
pub(super) struct Alias {
    pub late: u32,
    pub origin: Origin,
}

/// For each bank, one above the highest register that was named.
#[derive(Clone, Copy, Default)]
pub(super) struct RegisterCounts([i16; 8]);

impl RegisterCounts {
    #[inline]
    pub fn of(inst: &Inst) -> Self {
        let mut counts = Self::default();
        for operand in inst.operands() {
            if let Value::Register(register) = operand.value()
                && let Some(count) = counts.0.get_mut(usize::from(register.bank.0))
            {
                let end = i64::from(register.index) + i64::from(register.width);
                *count = (*count).max(end.try_into().unwrap_or(i16::MAX));
            }
        }
        counts
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = other.max(*own));
    }

    pub fn get(&self, bank: Bank) -> i64 {
        self.0.get(usize::from(bank.0)).map_or(0, |&count| count.into())
    }

    fn set(&mut self, bank: Bank, count: i16) {
        self.0.get_mut(usize::from(bank.0)).into_iter().for_each(|own| *own = count);
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    names: String,
    all: Vec<Symbol>,
    /// The symbol that each name stands for now.
    current: HashTable<Id>,
    pub aliases: Vec<Alias>,
    pub registers: RegisterCounts,
    /// How often each numeric label has been defined.
    numeric: FxHashMap<u64, u64>,
    /// Grows whenever a name gets a value, so that equal counts mean that nothing has changed.
    pub changes: u64,
}

/// Starts the name of a symbol that stays out of the object.
pub(super) const TEMPORARY: &str = ".L";
/// Stands in the name that a numeric label gets, before the count of its definitions.
const NUMERIC_MARK: char = '\0';

impl Symbols {
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.all.len() as u32).map(Id)
    }

    #[inline]
    pub fn name(&self, id: Id) -> &str {
        let (start, end) = self[id].name;
        &self.names[start..end]
    }

    /// The name for a message.
    pub fn shown(&self, id: Id) -> String {
        match self.name(id).split_once(NUMERIC_MARK) {
            Some((label, _)) => format!("`{}f`", &label[TEMPORARY.len()..]),
            None => format!("`{:.200}`", self.name(id)),
        }
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<Id> {
        let is_it = |&id: &Id| {
            let (start, end) = self[id].name;
            self.names.as_bytes().get(start..end) == Some(name.as_bytes())
        };
        self.current.find(FxBuildHasher.hash_one(name.as_bytes()), is_it).copied()
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.find(name).is_some_and(|id| self[id].definition != Definition::Undefined)
    }

    /// The number that the name which stood for `id` stands for now, if it still has that symbol.
    #[inline]
    pub fn number(&self, id: Id) -> Option<i64> {
        match self[id] {
            Symbol { definition: Definition::Number(number), is_superseded: false, .. } => Some(number),
            _ => None,
        }
    }

    /// Gives such a name another number, unless that takes all of [`assign`](Self::assign).
    #[inline]
    pub fn reassign(&mut self, id: Id, number: i64) -> Option<()> {
        self.number(id).filter(|_| self[id].is_listed && !self[id].is_fixed && !self[id].is_captured)?;
        self[id].definition = Definition::Number(number);
        self.changes += 1;
        Some(())
    }

    /// The symbol of this name, which is made if there is none.
    #[inline]
    pub fn intern(&mut self, name: &str) -> Id {
        self.find(name).unwrap_or_else(|| self.add(name))
    }

    fn add(&mut self, name: &str) -> Id {
        let (id, start) = (Id(self.all.len() as u32), self.names.len());
        self.names.push_str(name);
        self.all.push(Symbol {
            name: (start, self.names.len()),
            definition: Definition::Undefined,
            attributes: Attributes::default(),
            is_listed: false,
            is_captured: false,
            is_fixed: false,
            is_superseded: false,
        });
        let Self { names, all, current, .. } = self;
        let hash = |id: &Id| {
            let (start, end) = all[id.0 as usize].name;
            FxBuildHasher.hash_one(&names.as_bytes()[start..end])
        };
        current.insert_unique(hash(&id), id, hash);
        id
    }

    /// The numeric label that was defined last, or with `ahead` the next.
    pub fn numeric(&mut self, label: u64, ahead: bool) -> Option<Id> {
        let count = self.numeric.get(&label).copied().unwrap_or(0) + u64::from(ahead);
        (count > 0).then(|| self.intern(&format!("{TEMPORARY}{label}{NUMERIC_MARK}{count}")))
    }

    pub fn define_numeric(&mut self, label: u64, location: Location) {
        *self.numeric.entry(label).or_default() += 1;
        if let Some(id) = self.numeric(label, false) {
            self[id].definition = Definition::Label(location);
        }
    }

    /// Gives a name the one value that it can have.
    pub fn define(&mut self, name: &str, definition: Definition, at: usize) -> Result<(), ParseError> {
        let id = self.intern(name);
        if self[id].definition != Definition::Undefined {
            return Err(ParseError::new(at, self.defined_twice(id)));
        }
        self[id] = Symbol { definition, is_listed: true, is_fixed: true, ..self[id] };
        self.changes += 1;
        Ok(())
    }

    /// Gives a name a value, in place of any that it has. `origin` is asked only for a late term.
    #[inline]
    pub fn assign(&mut self, name: &str, term: Term, origin: impl FnOnce() -> Origin) -> Result<(), String> {
        let mut id = self.intern(name);
        self.changes += 1;
        self[id].is_listed = true;
        match (self[id].definition, term) {
            _ if self[id].is_fixed => return Err(self.defined_twice(id)),
            (Definition::Counter(bank), Term::Number(count @ -0x8000..0x8000)) => {
                self.registers.set(bank, count as i16);
                return Ok(());
            }
            (Definition::Counter(_), _) => {
                return Err(format!("{} takes only a known count of registers", self.shown(id)));
            }
            (Definition::Undefined, _) => {}
            _ if self[id].is_captured => id = self.supersede(id),
            _ => {}
        }
        self[id].definition = match term {
            Term::Number(number) => Definition::Number(number),
            Term::Late(late) => {
                self.aliases.push(Alias { late, origin: origin() });
                Definition::Alias(self.aliases.len() as u32 - 1)
            }
        };
        Ok(())
    }

    /// Hands a symbol's name to a copy of it.
    fn supersede(&mut self, old: Id) -> Id {
        let new = Id(self.all.len() as u32);
        self.all.push(Symbol { is_captured: false, ..self[old] });
        self[old] = Symbol { is_listed: false, is_superseded: true, attributes: Attributes::default(), ..self[old] };
        let hash = FxBuildHasher.hash_one(self.name(old).as_bytes());
        self.current.find_mut(hash, |&id| id == old).into_iter().for_each(|id| *id = new);
        new
    }

    #[cold]
    fn defined_twice(&self, id: Id) -> String {
        format!("{} is already defined", self.shown(id))
    }

    /// Whether other objects see a symbol.
    pub fn binding(&self, id: Id) -> Binding {
        self[id].attributes.binding.unwrap_or(match self[id].definition {
            Definition::Undefined | Definition::Reserved(_) => Binding::Global,
            _ => Binding::Local,
        })
    }

    #[cold]
    pub fn undefined(&self, id: Id) -> String {
        format!("{} is not defined{}", self.shown(id), self.suggestion(id))
    }

    /// The end of a message about a symbol without a value, which offers a similar one.
    pub fn suggestion(&self, id: Id) -> String {
        // A source with many faults must not cost a look at every symbol for each.
        const MOST_COMPARED: usize = 1000;
        let defined = self.ids().take(MOST_COMPARED).filter(|&other| self[other].definition != Definition::Undefined);
        let names =
            defined.map(|other| self.name(other)).filter(|name| !name.contains(NUMERIC_MARK) && name.len() < 99);
        opsmith_core::suggestion(self.name(id), names)
    }
}

impl Index<Id> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: Id) -> &Symbol {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<Id> for Symbols {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Symbol {
        &mut self.all[id.0 as usize]
    }
}
