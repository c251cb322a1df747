//! A small `switch` whose cases only compute a little, and then join, becomes all of those computations and a choice.

use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::ir::{Block, Builder, Function, Op, Signature, Type, Value};

/// The most instructions, the choices included, that may take the place of the branches to one case.
const BUDGET_OF_A_CASE: usize = 3;
const MAX_CASES: usize = 5;

/// The constant that leads to a case, unless it is the default, and the block from which it reaches the join.
type Way = (Option<Value>, Block);

/// Leaves unreachable blocks behind.
pub(super) fn choose_instead_of_switching(function: &mut Function) {
    let (cfg, mut body) = (Cfg::new(function), Vec::new());
    for &block in cfg.reverse_postorder() {
        let Some(switch) = function.terminator(block).filter(|&last| function[last].op == Op::Switch) else { continue };
        let Some((join, ways)) = ways_to_join(function, &cfg, block, switch) else { continue };
        for &(_, arm) in ways.iter().filter(|&&(_, arm)| arm != block) {
            function.take_body(arm, &mut body);
            function.body_mut(arm).extend(body.pop());
            body.iter().for_each(|&value| function.append(block, value));
        }
        let (number, phis) = (function.args(switch)[0], SmallVec::<[_; 4]>::from_slice(function.phis(join)));
        let mut builder = Builder { place: function[switch].place, function, block };
        for phi in phis {
            let mut incoming: SmallVec<[_; 8]> = builder.function.incoming(phi).collect();
            let given = |by: Block| incoming.iter().find(|&&(from, _)| from == by).expect("each way has a value").1;
            let chosen = ways[1..].iter().fold(given(ways[0].1), |other, &(case, from)| {
                let is_case = builder.compare(Op::IEq, number, case.expect("only the first way is the default"));
                builder.select(is_case, given(from), other)
            });
            incoming.retain(|&mut (from, _)| from != block && ways.iter().all(|way| way.1 != from));
            incoming.push((block, chosen));
            builder.function.set_incoming(phi, &incoming);
        }
        for &(_, arm) in ways.iter().filter(|&&(_, arm)| arm != block) {
            function.body_mut(arm).clear();
            Builder { place: function[switch].place, function, block: arm }.op(Op::Unreachable, Type::VOID, &[]);
        }
        function.make_jump(switch, join);
    }
}

fn ways_to_join(function: &Function, cfg: &Cfg, block: Block, switch: Value) -> Option<(Block, SmallVec<[Way; 8]>)> {
    let (targets, mut join, mut ways, mut cost) = (function.targets(switch), None, SmallVec::new(), 0);
    if targets.len() > MAX_CASES + 1 {
        return None;
    }
    let cases = [None].into_iter().chain(function.args(switch)[1..].iter().copied().map(Some));
    for (case, &to) in cases.zip(targets) {
        let (&last, work) = function.body(to).split_last()?;
        let is_own = cfg.predecessors(to).iter().all(|&from| from == block);
        let (from, next) = match function[last].op {
            Op::Unreachable if work.is_empty() => continue,
            Op::Jump if is_own && work.iter().all(|&value| is_cheap(function[value].op)) => {
                cost += work.len();
                (to, function.targets(last)[0])
            }
            _ => (block, to),
        };
        if *join.get_or_insert(next) != next {
            return None;
        }
        ways.push((case, from));
    }
    let join = join?;
    let lanes: usize = function.phis(join).iter().map(|&phi| usize::from(function[phi].ty.lanes)).sum();
    (cost + lanes * (ways.len() - 1) <= BUDGET_OF_A_CASE * ways.len()).then_some((join, ways))
}

/// Whether it is about one instruction, and harmless whatever its operands are.
fn is_cheap(op: Op) -> bool {
    match op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => false,
        Op::Select | Op::Trunc | Op::ZExt | Op::SExt | Op::Bitcast | Op::FAdd | Op::FSub | Op::FMul => true,
        _ => matches!(op.signature(), Signature::Int(_) | Signature::IntCompare),
    }
}
