//! The bytes that wait for an expression's value. Each gets it at the end, or becomes a relocation.

use opsmith_core::{Field, Inst, Kind, Term, Value as Held, Values};
use smallvec::SmallVec;

use super::dialect::Reference;
use super::late::{Base, Value};
use super::symbols::{Definition, Id, Location, TEMPORARY};
use super::{Origin, Program};
use crate::object::{Binding, SectionFlags, SectionId};

/// What takes the value.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// This many bytes of data.
    Data(u8),
    /// This many bytes at the end of an instruction.
    Literal(u8),
    /// A field in an instruction of `size` bytes.
    Field { kind: &'static Kind, field: &'static Field, size: u8 },
}

#[derive(Clone, Copy)]
pub(super) struct Fixup {
    pub location: Location,
    pub slot: Slot,
    pub term: Term,
    pub origin: Origin,
}

/// The operands of an instruction of `size` bytes that are late: the offset of each one's slot, the slot and the term.
pub(super) fn slots(inst: &Inst, size: usize) -> SmallVec<[(usize, Slot, Term); 1]> {
    let mut slots = SmallVec::new();
    for part in inst.parts() {
        for (index, (declared, operand)) in part.declared().enumerate() {
            let (Held::Symbol(symbol), Some(form)) = (operand.value(), part.form) else { continue };
            let (kind, term) = (declared.kind, Term::Late(symbol.id));
            let layout = usize::from(form.layout().size);
            match (kind.values, form.binding.field(index)) {
                (Values::Coded(_), _) => slots.push((layout, Slot::Literal((size - layout) as u8), term)),
                (_, Some(field)) => slots.push((0, Slot::Field { kind, field, size: size as u8 }, term)),
                (_, None) => {}
            }
        }
    }
    slots
}

/// The bytes of `number`, if `size` of them hold it with or without a sign.
#[inline]
pub(super) fn fitted(number: i64, size: u8) -> Result<[u8; 8], String> {
    match size {
        8.. => Ok(number.to_le_bytes()),
        _ if (-1 << (8 * size - 1)..1 << (8 * size)).contains(&number) => Ok(number.to_le_bytes()),
        _ => Err(format!("{number} does not fit in {} bits", 8 * size)),
    }
}

/// What a relocation counts from.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Zero,
    Symbol(Id),
    Section(SectionId),
}

/// A relocation whose symbol has no number in the object yet.
pub(super) struct Pending {
    pub location: Location,
    pub kind: u32,
    pub anchor: Anchor,
    pub addend: i64,
}

impl Program {
    /// Gives a fixup its value, or returns the relocation that it needs.
    pub(super) fn resolve(&mut self, fixup: &Fixup, relocates: bool) -> Result<Option<Pending>, String> {
        let value = self.expressions.evaluate(fixup.term, &self.symbols, &self.target);
        let mut value = value.map_err(|why| why.message(&self.symbols))?;
        if let Some(number) = value.as_number() {
            return self.store(fixup, number).map(|()| None);
        }
        let Location { section, offset } = fixup.location;
        let mut is_distance = match fixup.slot {
            Slot::Data(_) => false,
            Slot::Literal(_) => self.conventions.literals_are_distances && !value.subtracts,
            Slot::Field { kind, .. } => kind.relative,
        };
        if let Some(minus) = value.minus {
            let start = minus.location.filter(|start| start.section == section && value.plus.is_some() && !is_distance);
            let start = start.ok_or_else(|| self.unsubtractable(minus))?;
            value.number = value.number.wrapping_add(offset.wrapping_sub(start.offset) as i64);
            (value.minus, is_distance) = (None, true);
        }
        let is_local =
            value.plus.and_then(|base| base.symbol).is_none_or(|id| self.symbols.binding(id) == Binding::Local);
        match value.as_location() {
            Some(goal) if is_distance && is_local && goal.section == section => {
                self.store_distance(fixup, goal.offset.wrapping_sub(offset) as i64).map(|()| None)
            }
            _ => self.relocation(fixup, &value, is_distance, relocates).map(Some),
        }
    }

    fn unsubtractable(&self, base: Base) -> String {
        match base.symbol {
            Some(id) if self.symbols[id].definition == Definition::Undefined => self.symbols.undefined(id),
            _ => {
                "an address can be subtracted only from one in its section, or in data that lies in its section".into()
            }
        }
    }

    fn relocation(
        &mut self,
        fixup: &Fixup,
        value: &Value,
        is_distance: bool,
        relocates: bool,
    ) -> Result<Pending, String> {
        let symbol = value.plus.and_then(|base| base.symbol);
        let undefined = symbol.filter(|&id| self.symbols[id].definition == Definition::Undefined);
        let size = match fixup.slot {
            Slot::Data(size) | Slot::Literal(size) => Some(size),
            Slot::Field { .. } => None,
        };
        let kind = (self.conventions.relocation)(Reference { operator: value.operator, size, is_distance })
            .filter(|_| relocates);
        // A branch to a name that nothing declares is a misspelt label.
        let is_fault = |id: &Id| match self.symbols[*id].attributes.binding {
            None => kind.is_none() || size.is_none() || self.symbols.name(*id).starts_with(TEMPORARY),
            Some(binding) => binding == Binding::Local,
        };
        if let Some(id) = undefined.filter(is_fault) {
            return Err(self.symbols.undefined(id));
        }
        let kind = kind.ok_or("only a linker can work this out, but this output can have no relocation for it")?;
        if size.is_none() && is_distance {
            self.store_distance(fixup, 0)?;
        }
        let (anchor, addend) = match (symbol, value.plus.and_then(|base| base.location)) {
            (Some(id), location)
                if location.is_none_or(|location| self.needs_own_symbol(id, location, value.number)) =>
            {
                (Anchor::Symbol(id), value.number)
            }
            (_, Some(at)) => (Anchor::Section(at.section), value.number.wrapping_add(at.offset as i64)),
            _ => (Anchor::Zero, value.number),
        };
        Ok(Pending { location: fixup.location, kind, anchor, addend })
    }

    /// Whether a symbol's section cannot stand in for it. A linker moves the entries of a section that it merges.
    fn needs_own_symbol(&self, id: Id, location: Location, addend: i64) -> bool {
        let merges = self.sections.object[location.section].flags.contains(SectionFlags::MERGE);
        self.symbols.binding(id) != Binding::Local || merges && addend != 0
    }

    fn store_distance(&mut self, fixup: &Fixup, distance: i64) -> Result<(), String> {
        let Slot::Field { kind, size, .. } = fixup.slot else { return self.store(fixup, distance) };
        let steps = kind.steps.count(distance, size.into()).ok_or("the target is not aligned as instructions are")?;
        self.store(fixup, steps).map_err(|_| format!("the target is {distance} bytes away, which is out of reach"))
    }

    fn store(&mut self, fixup: &Fixup, number: i64) -> Result<(), String> {
        let (Slot::Data(size) | Slot::Literal(size) | Slot::Field { size, .. }) = fixup.slot;
        let target = self.target;
        let bytes = self.emitted(fixup.location, size.into()).ok_or("this section can hold nothing but zeros")?;
        match fixup.slot {
            Slot::Field { kind, field, .. } if kind.allows_number(number, &target) && field.fill(bytes, number) => {}
            Slot::Field { kind, .. } => return Err(format!("{number} is out of range for {}", kind.expected)),
            _ => bytes.copy_from_slice(&fitted(number, size)?[..size.into()]),
        }
        Ok(())
    }
}
