//! Holds each call against the signature of what it calls.

use std::fmt;

use opsmith_core::{Name, Operand, Value, View};
use opsmith_nvptx_defs::text::Named;
use opsmith_nvptx_defs::types::{DataType, Nature};

use super::{Parser, Result};
use crate::tree::{Element, StateSpace, Variable};

/// A parameter without its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    space: StateSpace,
    element: Element,
    /// The elements of an array, or 0 for any number of them.
    length: Option<u64>,
    align: u32,
}

/// A signature without its names.
#[derive(PartialEq, Eq, Hash)]
pub struct Shape {
    pub results: Vec<Slot>,
    pub parameters: Vec<Slot>,
    pub returns: bool,
}

impl From<&Variable> for Slot {
    fn from(variable: &Variable) -> Self {
        let length = variable.dimensions.iter().copied().reduce(u64::saturating_mul);
        Self { space: variable.space, element: variable.element, length, align: variable.alignment() }
    }
}

impl Slot {
    fn size(self) -> u64 {
        self.length.unwrap_or(1).saturating_mul(self.element.size().into())
    }

    /// Whether a register or a variable like `given` can stand for this parameter.
    fn takes(self, given: Self) -> bool {
        let (Element::Data(own, _), Element::Data(other, _)) = (self.element, given.element) else { return false };
        let is_untyped = |ty: DataType| ty.nature() == Nature::Bits || ty == DataType::F16x2;
        let is_integer = |ty: DataType| matches!(ty.nature(), Nature::Signed | Nature::Unsigned);
        let has_size = self.length.is_some() == given.length.is_some() && [0, given.size()].contains(&self.size());
        let has_type = own == other || is_untyped(own) || is_untyped(other) || is_integer(own) && is_integer(other);
        has_size && has_type && self.align == given.align && (own == DataType::Pred) == (other == DataType::Pred)
    }

    /// The calling convention has no room for these.
    fn is_too_narrow(self) -> bool {
        let is_narrow = |ty: DataType| ty.bits() < 32 && !matches!(ty.nature(), Nature::Bits | Nature::Float);
        self.length.is_none() && matches!(self.element, Element::Data(ty, 1) if is_narrow(ty))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.space)?;
        if self.length.is_some() || self.align != self.element.size() {
            write!(f, " .align {}", self.align)?;
        }
        match self.length {
            None => write!(f, " {}", self.element),
            Some(0) => write!(f, " {}[]", self.element),
            Some(length) => write!(f, " {}[{length}]", self.element),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        let list = |slots: &[Slot]| {
            let shown = slots.iter().take(SHOWN).map(Slot::to_string);
            Vec::from_iter(shown.chain((slots.len() > SHOWN).then(|| "..".to_owned()))).join(", ")
        };
        let end = if self.returns { "" } else { " .noreturn" };
        write!(f, "`({}) _ ({}){end}`", list(&self.results), list(&self.parameters))
    }
}

/// The elements of a field that is a list, and may be left out.
fn list<'a>(call: View<'a>, name: &Name) -> &'a [Operand] {
    call.find(name).filter(|(_, operand)| !operand.is_absent()).map_or(&[], |(index, _)| call.list(index))
}

impl Parser<'_> {
    pub(super) fn check_call(&self, call: View<'_>) -> Result<(), String> {
        let field = |name| call.named(&Name::new(name)).unwrap_or_default();
        let (callee, targets) = (field("callee"), field("targets"));
        let shapes = match callee.value() {
            Value::Symbol(function) => self.functions.shape(function.id).map(std::slice::from_ref).unwrap_or_default(),
            _ => self.functions.listed(targets),
        };
        if shapes.is_empty() && matches!(Named::of(targets), Some(Named::Global | Named::Const)) {
            return Err("the table of a call must be an array that is initialised with functions".to_owned());
        }
        let (results, arguments) = (list(call, &Name::new("results")), list(call, &Name::new("arguments")));
        shapes.iter().try_for_each(|shape| {
            self.check_passed("result", results, &shape.results, shape)?;
            self.check_passed("argument", arguments, &shape.parameters, shape)
        })
    }

    fn check_passed(&self, what: &str, given: &[Operand], slots: &[Slot], shape: &Shape) -> Result<(), String> {
        let is_open = slots.last().is_some_and(|last| last.length == Some(0));
        if given.len() != slots.len() && !(is_open && given.len() + 1 == slots.len()) {
            let (count, plural) = (slots.len(), if slots.len() == 1 { "" } else { "s" });
            return Err(format!(
                "the call needs {count} {what}{plural}, not {}; the signature is {shape}",
                given.len()
            ));
        }
        (1..).zip(given).zip(slots).try_for_each(|((number, &operand), &slot)| {
            let given = match (operand.value(), DataType::of(operand)) {
                // With several results, `ptxas` leaves the calling convention aside.
                _ if slot.is_too_narrow() && shape.results.len() < 2 => {
                    return Err(format!(
                        "{what} {number} is a `{}`, which a call cannot pass; use `.b32`",
                        slot.element
                    ));
                }
                (Value::Virtual(register), Some(ty)) => {
                    let element = Element::Data(ty, register.width);
                    Slot { space: StateSpace::Reg, element, length: None, align: element.size() }
                }
                (Value::Symbol(symbol), _) if Named::of(operand) == Some(Named::Argument) => {
                    Slot::from(&self.names.variables[symbol.id as usize])
                }
                _ if slot.length.is_none() => return Ok(()),
                _ => return Err(format!("{what} {number} must be a `.param` array like `{slot}`")),
            };
            if slot.takes(given) {
                Ok(())
            } else {
                Err(format!("{what} {number} must be like `{slot}`, but is `{given}`"))
            }
        })
    }
}
