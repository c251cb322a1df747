//! The rules that tie the modifiers of an instruction together.

use opsmith_core::{Inst, OperandType, Target, Violation};

use crate::types::U32;
use crate::{Order, Scope, Space, Src};

type Verdict = Result<(), Violation>;

/// The index of the field with this name.
pub fn field(inst: &Inst, name: &str) -> Option<usize> {
    inst.desc().operands.iter().position(|declared| declared.name.as_str() == name)
}

fn require<T: OperandType>(inst: &Inst, name: &str, test: impl Fn(T) -> bool, rule: &'static str) -> Verdict {
    let broken = field(inst, name).filter(|&index| !test(T::from_operand(inst.operands()[index])));
    broken.map_or(Ok(()), |operand| Err(Violation { operand, rule }))
}

fn order(inst: &Inst) -> Order {
    field(inst, "order").map_or(Order::Unstated, |index| Order::from_operand(inst.operands()[index]))
}

fn shared_between_threads(inst: &Inst) -> Verdict {
    let rule = "only global, shared and generic addresses can be accessed atomically or as volatile";
    require(inst, "space", |space| matches!(space, Space::Generic | Space::Global | Space::Shared), rule)
}

/// A load or a store, of which `ordered` is the strongest kind.
fn access(inst: &Inst, ordered: Order, rule: &'static str) -> Verdict {
    let is_plain = matches!(order(inst), Order::Unstated | Order::Volatile);
    require(inst, "order", |order: Order| is_plain || order == Order::Relaxed || order == ordered, rule)?;
    let rule = "an atomic load or store needs both an ordering and a scope";
    require(inst, "scope", |scope: Scope| (scope == Scope::Unstated) == is_plain, rule)?;
    if order(inst) == Order::Unstated { Ok(()) } else { shared_between_threads(inst) }
}

/// What a load can be.
pub fn load(inst: &Inst, _: &Target) -> Verdict {
    access(inst, Order::Acquire, "a load can acquire, but not release")
}

/// What a store can be.
pub fn store(inst: &Inst, _: &Target) -> Verdict {
    let rule = "constant memory and a kernel's parameters cannot be written";
    require(inst, "space", |space| !matches!(space, Space::Const | Space::Param), rule)?;
    access(inst, Order::Release, "a store can release, but not acquire")
}

/// What an atomic update can be.
pub fn update(inst: &Inst, _: &Target) -> Verdict {
    require(inst, "order", |order: Order| order != Order::Volatile, "an atomic update cannot be `.volatile`")?;
    shared_between_threads(inst)
}

/// A fence has no default scope.
pub fn scoped(inst: &Inst, _: &Target) -> Verdict {
    require(inst, "scope", |scope: Scope| scope != Scope::Unstated, "a fence needs a scope")
}

/// An address is converted to or from a space that has a window among the generic ones.
pub fn windowed(inst: &Inst, _: &Target) -> Verdict {
    let rule = "name the space: `.global`, `.shared`, `.const` or `.local`";
    require(inst, "space", |space| !matches!(space, Space::Generic | Space::Param), rule)
}

/// Arithmetic on 16-bit floats has one rounding mode.
pub fn nearest(inst: &Inst, _: &Target) -> Verdict {
    let Some(operand) = field(inst, "round") else { return Ok(()) };
    match inst.desc().operands[operand].kind.style.keywords().get(inst.operands()[operand].number() as usize) {
        Some(&("" | "rn")) => Ok(()),
        _ => Err(Violation { operand, rule: "16-bit floats can only be rounded with `.rn`" }),
    }
}

/// A block has 16 barriers.
pub fn barrier(inst: &Inst, _: &Target) -> Verdict {
    let exists = |number: Src<U32>| (0..16).contains(&number.to_operand().number());
    require(inst, "a", exists, "the number of a barrier must be from 0 to 15")
}
