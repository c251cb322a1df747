//! Instruction selection from the `select` patterns on the declarations. [`opsmith_core::pattern`] has their syntax.
//!
//! [`Selection::new`] gives each instruction of a function a [`Choice`]. A back end then walks the function: it builds
//! an instruction from each [`Match`], skips what a user has absorbed, and expands the rest by hand or refuses it.
//!
//! - A pattern counts only where its instruction exists. The largest that matches wins, and then the first declared.
//! - The back end's filter sees each match and can turn it down, say because [`Match::classes`] names the wrong unit.
//! - A nested operation must stand in the block of its user and have no other user, unless it is a `ptradd`. Memory
//!   accesses never nest.
//! - `fneg` and `fabs` from the same block become the flags of an operand whose kind has them.
//! - A switch whose kind [`follows`](opsmith_core::Kind::follows) a condition is on where that holds.
//!
//! Two things are left to the back end. A constant may reach any register operand, which may have to load it first.
//! And a pattern does not look at an [`Access`](crate::ir::Access): ordering, volatility and alignment.

mod matcher;

use opsmith_core::pattern::{Node, Root, Term, Typing};
use opsmith_core::{Classes, Desc, Flags, Isa, Target, View};

pub use self::matcher::plain;
use self::matcher::{Matcher, is_legal};
use crate::ir::{Function, Op, SecondaryMap, Type, Value};

/// What selection gives one field of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Input {
    /// Nothing: a modifier keeps its default, and a further def or source is the back end's to fill.
    #[default]
    Unset,
    /// The field takes the result, or the next of several.
    Result,
    /// A value of the IR, perhaps a constant, with these modifiers.
    Value(Value, Flags),
    /// A number that the field is known to hold.
    Number(i64),
}

/// An instruction that computes a value.
#[derive(Clone, Copy, Debug)]
pub struct Match<'a> {
    /// The instruction.
    pub desc: &'static Desc,
    /// One for each of [`Desc::operands`].
    pub inputs: &'a [Input],
}

impl Match<'_> {
    /// The classes of the instruction and of its encoding on `target`.
    pub fn classes(self, target: &Target) -> Classes {
        View { desc: self.desc, form: None, operands: &[] }.classes(target)
    }

    /// The values of the IR that it reads.
    pub fn values(self) -> impl Iterator<Item = Value> {
        self.inputs.iter().filter_map(|input| if let Input::Value(value, _) = *input { Some(value) } else { None })
    }
}

/// What becomes of one instruction of the IR.
#[derive(Clone, Copy, Debug)]
pub enum Choice<'a> {
    /// One instruction computes it.
    Matched(Match<'a>),
    /// Its users compute it as a part of themselves, so that it needs no code.
    Absorbed,
    /// No pattern matches. Each of its operands is computed.
    Unmatched,
}

#[derive(Clone, Copy, Default)]
enum Slot {
    /// With the place of its first input.
    Matched(&'static Desc, u32),
    Absorbed,
    #[default]
    Unmatched,
}

/// The [`Choice`] for each instruction of a function.
pub struct Selection {
    slots: SecondaryMap<Value, Slot>,
    inputs: Vec<Input>,
}

impl Selection {
    /// Selects among the instructions of `isa` that `target` has and that `filter` lets through for a value.
    pub fn new(
        isa: &Isa,
        target: &Target,
        function: &Function,
        mut filter: impl FnMut(Value, Match<'_>) -> bool,
    ) -> Self {
        Self::among(isa, target, function, &|_| Classes::NONE, &mut filter)
    }

    /// The same, but an instruction must have one of the classes that are `wanted` for its value, if any are. Only
    /// values that want the same classes nest.
    pub fn among(
        isa: &Isa,
        target: &Target,
        function: &Function,
        wanted: &dyn Fn(Value) -> Classes,
        filter: &mut dyn FnMut(Value, Match<'_>) -> bool,
    ) -> Self {
        let count = function.value_count();
        let mut selection = Self { slots: SecondaryMap::with_capacity(count), inputs: Vec::with_capacity(6 * count) };
        let mut matcher = Matcher::new(isa, target, function, wanted);
        for block in function.blocks() {
            // Users come first, so that it is known by a value's turn whether one of them still needs it.
            for &value in function.body(block).iter().rev() {
                if matcher.is_absorbed(value) {
                    selection.slots[value] = Slot::Absorbed;
                    matcher.replace_reads(value, []);
                } else if let start = selection.inputs.len()
                    && let Some(desc) = matcher.find(value, &mut selection.inputs, filter)
                {
                    selection.slots[value] = Slot::Matched(desc, start as u32);
                    matcher.replace_reads(value, Match { desc, inputs: &selection.inputs[start..] }.values());
                }
            }
        }
        selection
    }

    /// What becomes of `value`.
    #[inline]
    pub fn get(&self, value: Value) -> Choice<'_> {
        match self.slots[value] {
            Slot::Matched(desc, start) => {
                Choice::Matched(Match { desc, inputs: &self.inputs[start as usize..][..desc.operands.len()] })
            }
            Slot::Absorbed => Choice::Absorbed,
            Slot::Unmatched => Choice::Unmatched,
        }
    }
}

/// Whether a pattern of `target` takes `op` with these types, whatever its operands and flags are. A back end asks
/// this to learn what it must split or expand, instead of keeping a list.
pub fn covers(isa: &Isa, target: &Target, op: Op, result: Type, operands: &[Type]) -> bool {
    isa.patterns(Root::Op(op)).any(|(desc, pattern)| {
        let holds = |node: &Node, index: u8, ty: Type| {
            matches!(node.typing, Typing::Implied) && desc.operands[usize::from(index)].kind.types.contains(&plain(ty))
        };
        let takes = |(node, &ty): (&Node, &Type)| matches!(node.term, Term::Field(index, _) if holds(node, index, ty));
        pattern.result.map_or(result == Type::VOID, |def| holds(&pattern.node, def, result))
            && matches!(pattern.node.term, Term::Operation(_, nodes, []) if nodes.iter().zip(operands).all(takes))
            && is_legal(desc, pattern, target)
    })
}
