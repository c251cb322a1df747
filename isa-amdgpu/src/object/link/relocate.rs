//! Applies the inputs' relocations, and leaves to the loader those that depend on where it puts the file.

use opsmith_codegen::object::{
    Binding, Object, Place, Relocation, Section, SectionFlags, SectionId, SectionKind, Symbol, SymbolId, SymbolKind,
    Visibility,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Input;
use super::sections::{Joined, Spot};
use crate::object::relocation::{self, Kind, Measure};
use crate::object::spelling::shown;
use crate::object::{ObjectError, fault};

/// The section with the slots that hold addresses.
pub(super) const SLOTS: &str = ".got";

/// What a relocation refers to in the output.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    Number(u64),
    /// A spot, and its symbol if a loader knows that.
    Spot(Spot, Option<SymbolId>),
}

/// A field of the output that waits for the addresses.
struct Fixup<'i> {
    at: Spot,
    kind: &'static Kind,
    goal: Goal,
    addend: i64,
    /// The input and the symbol, for errors.
    names: (&'i str, &'i str),
}

#[derive(Default)]
pub(super) struct Relocator<'i> {
    fixups: Vec<Fixup<'i>>,
    for_loader: Vec<Fixup<'i>>,
    slots: FxHashMap<Goal, Spot>,
}

impl<'i> Relocator<'i> {
    /// Finds the goal of every relocation, and makes the slots.
    pub fn new(inputs: &[Input<'i>], joined: &mut Joined<'i>) -> Result<Self, Vec<ObjectError>> {
        let (mut this, mut faults, mut reported) = (Self::default(), Vec::new(), FxHashSet::default());
        for (input, &(name, file)) in inputs.iter().enumerate() {
            for (id, section) in file.object.sections() {
                let Some((output, start)) = joined.spots[input][id.0 as usize] else { continue };
                for wanted in section.relocations.iter().filter(|wanted| wanted.kind != relocation::NONE) {
                    let symbol = wanted.symbol.map(|symbol| &file.object[symbol]);
                    let names = (name, symbol.map_or("", |symbol| file.object.name_of(symbol)));
                    let (at, addend) = ((output, start.saturating_add(wanted.offset)), wanted.addend);
                    let is_loaded = joined.object[output].flags.contains(SectionFlags::ALLOC);
                    let added = goal(joined, input, symbol, is_loaded).and_then(|goal| {
                        let kind = Kind::of(wanted.kind).filter(|kind| kind.number != relocation::RELATIVE64);
                        let kind = kind.ok_or(Trouble::UnknownKind(wanted.kind))?;
                        this.add(Fixup { at, kind, goal, addend, names }, joined)
                    });
                    if let Err(trouble) = added
                        && reported.insert(names.1)
                    {
                        let (trouble, section) = (trouble.message(names.1), shown(&section.name));
                        faults.push(fault!("{name}: {section}+{:#x}: {trouble}", wanted.offset));
                    }
                }
            }
        }
        if faults.is_empty() { Ok(this) } else { Err(faults) }
    }

    fn add(&mut self, mut fixup: Fixup<'i>, joined: &mut Joined<'i>) -> Result<(), Trouble> {
        let is_loaded = joined.object[fixup.at.0].flags.contains(SectionFlags::ALLOC);
        match (fixup.kind.measure, fixup.goal) {
            (Measure::DistanceToSlot, _) => fixup.goal = Goal::Spot(self.slot(&fixup, joined)?, None),
            (Measure::Address, Goal::Spot(..)) if is_loaded => {
                if fixup.kind.number != relocation::ABS64 {
                    return Err(Trouble::NeedsLoader(fixup.kind));
                }
                self.for_loader.push(fixup);
                return Ok(());
            }
            _ => {}
        }
        self.fixups.push(fixup);
        Ok(())
    }

    /// The slot that holds the address of a fixup's goal.
    fn slot(&mut self, user: &Fixup<'i>, joined: &mut Joined<'i>) -> Result<Spot, Trouble> {
        if let Some(&spot) = self.slots.get(&user.goal) {
            return Ok(spot);
        }
        let empty = Section::new("", SectionKind::PROGBITS, SectionFlags::ALLOC | SectionFlags::WRITE);
        let at =
            joined.append(SLOTS, Section { align: 8, bytes: (&[0; 8]).into(), ..empty }).map_err(Trouble::Other)?;
        self.slots.insert(user.goal, at);
        let kind = Kind::of(relocation::ABS64).expect("the table has it");
        self.add(Fixup { at, kind, addend: 0, ..*user }, joined)?;
        Ok(at)
    }

    /// For each relocation that the loader gets, whether it names no symbol.
    pub fn loader_relocations(&self) -> Vec<bool> {
        self.for_loader.iter().map(|fixup| matches!(fixup.goal, Goal::Spot(_, None))).collect()
    }

    /// Fills in the fields, once the sections have addresses. Returns the loader's relocations.
    pub fn apply(self, object: &mut Object<'_>) -> Result<Vec<(SectionId, Relocation)>, Vec<ObjectError>> {
        let address = |object: &Object<'_>, goal| match goal {
            Goal::Number(value) => value as i64,
            Goal::Spot((section, offset), _) => object[section].address.wrapping_add(offset) as i64,
        };
        let mut faults = Vec::new();
        for Fixup { at, kind, goal, addend, names: (input, symbol) } in self.fixups {
            let from = if kind.measure == Measure::Address { 0 } else { address(object, Goal::Spot(at, None)) };
            let value = address(object, goal).wrapping_add(addend).wrapping_sub(from);
            if let Err(why) = kind.store(value, object[at.0].bytes.to_mut(), at.1) {
                faults.push(fault!("{input}: R_AMDGPU_{} against `{}` {why}", kind.name, shown(symbol)));
            }
        }
        let left = self.for_loader.into_iter().map(|Fixup { at: (section, offset), goal, addend, .. }| {
            let (kind, symbol, addend) = match goal {
                Goal::Spot(_, symbol @ Some(_)) => (relocation::ABS64, symbol, addend),
                _ => (relocation::RELATIVE64, None, address(object, goal).wrapping_add(addend)),
            };
            (section, Relocation { offset, kind, symbol, addend })
        });
        if faults.is_empty() { Ok(left.collect()) } else { Err(faults) }
    }
}

fn goal(joined: &Joined<'_>, input: usize, symbol: Option<&Symbol<'_>>, is_loaded: bool) -> Result<Goal, Trouble> {
    let Some(symbol) = symbol else { return Ok(Goal::Number(0)) };
    let (place, shared) = match symbol.binding {
        Binding::Local => (joined.moved(input, symbol.place), None),
        _ => {
            let id = joined.globals[&*symbol.name];
            (Some(joined.object[id].place), Some((id, &joined.object[id])))
        }
    };
    // ROCm's loader looks a symbol without a type up among its own.
    let is_for_loader = |(_, symbol): &(_, &Symbol<'_>)| {
        symbol.visibility == Visibility::Default && matches!(symbol.kind, SymbolKind::Object | SymbolKind::Function)
    };
    match place {
        Some(Place::Section(section, offset)) => {
            Ok(Goal::Spot((section, offset), shared.filter(is_for_loader).map(|(id, _)| id)))
        }
        Some(Place::Absolute(value)) => Ok(Goal::Number(value)),
        Some(Place::Undefined) if symbol.binding == Binding::Weak => Ok(Goal::Number(0)),
        // Debug information may describe what is dropped, or what has no address.
        None | Some(Place::Shared { .. } | Place::Undefined) if !is_loaded => Ok(Goal::Number(0)),
        None => Err(Trouble::Dropped),
        Some(Place::Shared { .. }) => Err(Trouble::InLds),
        Some(_) => Err(Trouble::Undefined),
    }
}

/// Why a relocation cannot be applied.
enum Trouble {
    Undefined,
    Dropped,
    InLds,
    NeedsLoader(&'static Kind),
    UnknownKind(u32),
    Other(ObjectError),
}

impl Trouble {
    fn message(self, symbol: &str) -> String {
        let symbol = shown(symbol);
        match self {
            Self::Undefined => format!("undefined symbol `{symbol}`"),
            Self::Dropped => format!("`{symbol}` lies in a section that is dropped"),
            Self::InLds => format!("a code object cannot place the LDS symbol `{symbol}`; `.set` it to an offset"),
            Self::NeedsLoader(Kind { name, .. }) => format!(
                "R_AMDGPU_{name} cannot hold the address of `{symbol}`, which only a loader knows; add `@rel32@lo` and \
                 `@rel32@hi` to the program counter"
            ),
            Self::UnknownKind(kind) => format!("unknown relocation {kind} against `{symbol}`"),
            Self::Other(fault) => fault.0,
        }
    }
}
