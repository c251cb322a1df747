//! What two instructions must observe to be issued together. They read and write their VGPRs in the same cycle, so
//! they must use different banks.

use opsmith_core::{Inst, Operand, Register, Target, Value, View, Violation};

use super::sources;
use crate::codes::banks;
use crate::prelude::*;

/// How many banks there are at one place of the operand list, and the rule in words.
type Port = (u32, &'static str);

const FIRST: Port =
    (4, "the first sources of a pair must lie in different VGPR banks: their numbers must differ modulo 4");
const SECOND: Port =
    (4, "the second sources of a pair must lie in different VGPR banks: their numbers must differ modulo 4");

/// The banks of a short pair.
pub fn dual_banks(inst: &Inst, target: &Target) -> Result<(), Violation> {
    const THIRD: Port = (2, "of the third sources of a pair, one must be an even VGPR and the other an odd one");
    let rule = "of the results of a pair, one must be an even VGPR and the other an odd one";
    check(inst, target, (2, rule), [FIRST, SECOND, THIRD])
}

/// The banks of a long pair, whose results only have to be different registers.
pub fn long_dual_banks(inst: &Inst, target: &Target) -> Result<(), Violation> {
    const THIRD: Port =
        (4, "the third sources of a pair must lie in different VGPR banks: their numbers must differ modulo 4");
    check(inst, target, (u32::MAX, "the results of a pair must not share a register"), [FIRST, SECOND, THIRD])
}

fn check(inst: &Inst, target: &Target, results: Port, ports: [Port; 3]) -> Result<(), Violation> {
    let (first, Some(second)) = (inst.view(), inst.second()) else { return Ok(()) };
    let apart = |x: usize, y: usize, (count, rule): Port| match share_bank(first.operands[x], second.operands[y], count)
    {
        true => Err(Violation { operand: first.operands.len() + y, rule }),
        false => Ok(()),
    };
    let result = |view: View<'_>| view.declared().position(|(declared, _)| declared.role.is_def());
    result(first).zip(result(second)).map_or(Ok(()), |(x, y)| apart(x, y, results))?;

    // From gfx12 on, one read can serve both halves, and two lone sources go through different ports.
    let flexible = target.has::<condition!(gfx12..)>();
    if flexible && inst.parts().all(|view| sources(view).count() == 1) {
        return Ok(());
    }
    let pairs = sources(first).zip(sources(second)).zip(ports);
    pairs
        .filter(|((x, y), _)| !flexible || x.1.value() != y.1.value())
        .try_for_each(|((x, y), port)| apart(x.0, y.0, port))
}

/// Whether both are VGPRs, and touch the same one of `count` banks.
fn share_bank(x: Operand, y: Operand, count: u32) -> bool {
    let touched = |operand: Operand| {
        let numbers = match operand.value() {
            Value::Register(Register { bank: banks::VGPR, index, width }) => index..index + u32::from(width),
            _ => 0..0,
        };
        numbers.map(move |number| number % count)
    };
    touched(x).any(|bank| touched(y).any(|other| other == bank))
}
