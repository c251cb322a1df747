//! What two instructions must observe to be issued together.

use opsmith_core::{Inst, Role, Target, Value, View, Violation};

use super::sources;
use crate::codes::banks;

/// The halves of a pair read and write their VGPRs in the same cycle, so they must use different banks.
pub fn dual_banks(inst: &Inst, _: &Target) -> Result<(), Violation> {
    const SOURCES: [(u32, &str); 3] = [
        (4, "the first sources of a pair must lie in different VGPR banks: their numbers must differ modulo 4"),
        (4, "the second sources of a pair must lie in different VGPR banks: their numbers must differ modulo 4"),
        (2, "of the third sources of a pair, one must be an even VGPR and the other an odd one"),
    ];
    const RESULTS: (u32, &str) = (2, "of the results of a pair, one must be an even VGPR and the other an odd one");

    let (first, Some(second)) = (inst.view(), inst.second()) else { return Ok(()) };
    let result = |view: View<'_>| view.declared().position(|(declared, _)| declared.role == Role::Def);
    let results = result(first).zip(result(second)).map(|indices| (indices, RESULTS));
    let sources = sources(first).zip(sources(second)).map(|(x, y)| (x.0, y.0)).zip(SOURCES);
    for ((x, y), (count, rule)) in results.into_iter().chain(sources) {
        if let (Value::Register(x_register), Value::Register(y_register)) =
            (first.operands[x].value(), second.operands[y].value())
            && [x_register.bank, y_register.bank] == [banks::VGPR; 2]
            && x_register.index % count == y_register.index % count
        {
            return Err(Violation { operand: first.operands.len() + y, rule });
        }
    }
    Ok(())
}
