//! Holds each call against the signature of what it calls.

use std::{fmt, slice};

use opsmith_core::{Flags, Instruction, Operand, OperandType, Value};
use opsmith_nvptx_defs::Call;
use opsmith_nvptx_defs::text::Named;
use opsmith_nvptx_defs::types::{DataType, Nature};

use super::{Parser, Result};
use crate::tree::{Element, FunctionId, Setting, StateSpace, Variable};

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
    /// `.noreturn` and the like, in the order of their enum.
    pub settings: Vec<Setting>,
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

    fn takes_constant(self, is_float: bool) -> bool {
        let (Element::Data(ty, _), None) = (self.element, self.length) else { return false };
        match ty.nature() {
            Nature::Bits => true,
            Nature::Signed | Nature::Unsigned => !is_float,
            _ => is_float && !matches!(ty, DataType::Pred | DataType::F16x2),
        }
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
        let end = String::from_iter(self.settings.iter().map(|setting| format!(" {setting}")));
        write!(f, "`({}) _ ({}){end}`", list(&self.results), list(&self.parameters))
    }
}

impl Parser<'_> {
    /// Checks the call that has just been read.
    pub(super) fn check_call(&mut self) -> Result<(), String> {
        let call = Call::load(self.inst.view());
        let (callee, targets) = (FunctionId::of(call.callee.to_operand()), call.targets.to_operand());
        callee.into_iter().for_each(|callee| self.names.usage.call(callee));
        let shapes =
            callee.map_or_else(|| self.functions.listed(targets), |id| slice::from_ref(self.functions.shape(id)));
        if shapes.is_empty() && matches!(Named::of(targets), Some(Named::Global | Named::Const)) {
            return Err("the table of a call must be an array that is initialised with functions".to_owned());
        }
        let [results, arguments] =
            [call.results, call.arguments].map(|list| list.map(|list| list.0).unwrap_or_default());
        shapes.iter().try_for_each(|shape| {
            self.check_passed("result", &results, &shape.results, shape)?;
            self.check_passed("argument", &arguments, &shape.parameters, shape)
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
            let fault = match self.check_operand(operand, slot, what == "result") {
                // With several results, `ptxas` leaves the calling convention aside.
                _ if slot.is_too_narrow() && shape.results.len() < 2 => {
                    format!("is a `{}`, which a call cannot pass; use `.b32`", slot.element)
                }
                Ok(()) => return Ok(()),
                Err(given) => format!("must be like `{slot}`, but is {given}"),
            };
            Err(format!("{what} {number} {fault}"))
        })
    }

    /// The error says what the operand is instead.
    fn check_operand(&self, operand: Operand, slot: Slot, is_result: bool) -> Result<(), String> {
        let given = match (operand.value(), DataType::of(operand), Named::of(operand)) {
            (Value::Virtual(register), Some(ty), _) => {
                let element = Element::Data(ty, register.width);
                Slot { space: StateSpace::Reg, element, length: None, align: element.size() }
            }
            (Value::Symbol(symbol), _, Some(Named::Argument)) => Slot::from(&self.names.variables[symbol.id as usize]),
            (.., Some(named)) => {
                return Err(format!("{}; copy it to a register or a `.param` variable", named.description()));
            }
            (Value::Integer(_), ..) => {
                // In a call's lists, only floats keep the mark of a literal.
                let is_float = operand.flags.contains(Flags::LITERAL);
                let constant = if is_float { "a float" } else { "an integer" };
                return if slot.takes_constant(is_float) { Ok(()) } else { Err(constant.to_owned()) };
            }
            _ => return if is_result { Ok(()) } else { Err("`_`".to_owned()) },
        };
        if slot.takes(given) { Ok(()) } else { Err(format!("`{given}`")) }
    }
}
