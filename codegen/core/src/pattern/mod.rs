//! Selection patterns: the pieces of IR that an instruction computes, stated by `select = ..` on its struct.
//!
//! | syntax | meaning |
//! |---|---|
//! | `fadd(a, b)`, `ieq(a, b)`, `atomic_add(a, b)` | a variant of [`Op`] in lower case; underscores do not count |
//! | `amdgcn::interp_p1(a)` | the intrinsic `llvm.amdgcn.interp.p1` |
//! | `"llvm.odd_name.f32"(a)` | an intrinsic by its full name |
//! | `src0` | a field, which takes any value of its [`Kind::types`](crate::Kind::types); twice, the same value |
//! | `offset` | a field of a kind that holds only numbers takes a constant that fits |
//! | `-src1` | the field takes the value, negated by [`Flags::NEG`] |
//! | `-1`, `1.0` | that constant |
//! | `add(mul(a, b), c)` | nested operations; those that commute match in either order |
//! | `a as i16`, `a as [f16; 2]`, `a as ptr<3>` | this type or address space, whatever the kind says |
//! | `a as _` | any type |
//! | `ieq(a, b) as i1` | the result's type, which is otherwise that of the first `#[def]` |
//! | `high(src0, src2)` | a constant condition, which sets [`Flags::HIGH`] on these fields |
//! | `fdiv(a, b).when(afn, !flushes_f32)` | the operation must pass each [`Guard`] |
//! | `fadd(a, b).on(gfx11..)` | the target must pass a predicate |
//! | `fptosi(a).with(round = 3)` | numbers for fields that the pattern does not name |
//!
//! An instruction without a `#[def]` matches where the result is void or unused, unless `as` gives its type.

mod index;

#[doc(hidden)]
pub use index::Index;
pub(crate) use index::Rows;

use crate::compile_time::{each, fail};
use crate::declare::desc::OperandDesc;
use crate::ir::{self, Intrinsic, Op, Signature, Type};
use crate::operand::Flags;
use crate::predicate::Predicate;

/// What an operation of a pattern does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// An operation of the IR.
    Op(Op),
    /// A call of this intrinsic.
    Intrinsic(Intrinsic),
}

impl Root {
    #[doc(hidden)]
    #[track_caller]
    pub const fn operation(name: &str, arguments: usize) -> Self {
        each!(index, variant in Op::VARIANTS => {
            if variant.len() == name.len() && variant.eq_ignore_ascii_case(name) {
                let expected = match Op::ALL[index].signature() {
                    Signature::Int(count) | Signature::Float(count) => count as usize,
                    Signature::Cast => 1,
                    Signature::Special => arguments,
                    _ => 2,
                };
                if expected != arguments {
                    fail!("`", name, "` takes ", { expected }, " operand(s), not ", { arguments });
                }
                return Self::Op(Op::ALL[index]);
            }
        });
        fail!(
            "`",
            name,
            "` is no operation; write a variant of `ir::Op` in lower case, or `target::name` for an intrinsic"
        )
    }
}

/// A condition on an operation and its function.
#[derive(Clone, Copy, Debug)]
pub enum Guard {
    /// `afn`, `contract`, `nuw` and so on: the operation has this flag.
    Flags(ir::Flags),
    /// `ulps(2.5)`: the operation allows an error of at least this size.
    Ulps(f32),
    /// `flushes_f32`: the function flushes `float` denormals.
    FlushesF32,
    /// `flushes_others`: the function flushes the denormals of the other types.
    FlushesOthers,
    /// The target passes a predicate.
    On(&'static Predicate),
    /// `!guard`.
    Not(&'static Guard),
}

/// The types that a part of a pattern matches.
#[derive(Clone, Copy, Debug)]
pub enum Typing {
    /// Those of its field. A nested operation or a constant may have any.
    Implied,
    /// This one. An address counts as the integer of its width.
    Exactly(Type),
    /// An address in this space.
    Pointer(u8),
    /// Any at all. The back end holds its size against the field's.
    Any,
}

/// What a part of a pattern matches, beside its type.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    /// An operation, with its operands and the conditions on it.
    Operation(Root, &'static [Node], &'static [Guard]),
    /// Any value, which goes to the field with this index, with these modifiers.
    Field(u8, Flags),
    /// An integer constant.
    Integer(i64),
    /// A floating-point constant.
    Float(f64),
    /// A constant condition, which picks the upper halves of the fields with these indices.
    High(&'static [u8]),
}

/// A part of a pattern.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// What it matches.
    pub term: Term,
    /// Which types.
    pub typing: Typing,
}

impl Node {
    /// How much it asks for. Fails if a field has no type.
    #[track_caller]
    const fn weigh(&self, operands: &[OperandDesc]) -> usize {
        match self.term {
            Term::Operation(_, arguments, guards) => {
                let mut weight = 1 + guards.len();
                each!(argument in arguments => {
                    weight += argument.weigh(operands);
                });
                weight
            }
            Term::Field(index, _) if operands[index as usize].kind.is_immediate() => 1,
            Term::Field(index, _) => {
                self.check_typed(&operands[index as usize]);
                0
            }
            _ => 1,
        }
    }

    #[track_caller]
    const fn check_typed(&self, operand: &OperandDesc) {
        if matches!(self.typing, Typing::Implied) && operand.kind.types.is_empty() {
            fail!("`", operand.name.as_str(), "` has no type in the IR; give its kind `types`, or add `as` and a type");
        }
    }
}

/// One `select` key.
#[derive(Debug)]
pub struct Pattern {
    /// The outermost operation.
    pub node: Node,
    /// The index of the field that takes the result.
    pub result: Option<u8>,
    /// Numbers for other fields, by their indices.
    pub settings: &'static [(u8, i64)],
    pub(crate) root: Root,
    /// Of two patterns that match, the heavier wins.
    weight: usize,
}

impl Pattern {
    #[doc(hidden)]
    #[track_caller]
    pub const fn new(node: Node, settings: &'static [(u8, i64)], operands: &[OperandDesc]) -> Self {
        let Term::Operation(root, ..) = node.term else { fail!("a pattern starts with an operation: `add(a, b)`") };
        let mut result = None;
        each!(index, operand in operands => {
            if result.is_none() && operand.role.is_def() {
                node.check_typed(operand);
                result = Some(index as u8);
            }
        });
        Self { node, result, settings, root, weight: node.weigh(operands) + result.is_none() as usize }
    }
}
