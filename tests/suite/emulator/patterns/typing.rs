//! The types that each part of a pattern can have.

use opsmith::Desc;
use opsmith::declare::ir::{Intrinsic, Op, Signature, Type};
use opsmith::declare::pattern::{Node, Pattern, Root, Term, Typing};

/// A part of a pattern, with one choice of types. An address that is accessed has none.
#[derive(Clone)]
pub struct Typed {
    pub node: &'static Node,
    pub ty: Type,
    pub args: Vec<Typed>,
}

type Meaning = fn(&[u32]) -> u32;

/// The intrinsics on words that a back end makes for itself. Any other is defined as what its instruction does.
const HELPERS: [(&str, Meaning); 5] = [
    ("llvm.opsmith.pack", |args| args[0] & 0xffff | args[1] << 16),
    ("llvm.opsmith.leading.zeros", |args| first_set(args.iter().rev().map(|word| word.leading_zeros()))),
    ("llvm.opsmith.trailing.zeros", |args| first_set(args.iter().map(|word| word.trailing_zeros()))),
    ("llvm.amdgcn.ubfe", |args| args[0] >> (args[1] % 32) & !(!0 << (args[2] % 32))),
    ("llvm.amdgcn.sbfe", |args| {
        let (shifted, count) = (args[0] as i32 >> (args[1] % 32), args[2] % 32);
        shifted.checked_shl(32 - count).map_or(0, |top| top >> (32 - count)) as u32
    }),
];

/// The place of the first set bit, given the zeros before that of each word, or else -1.
fn first_set(zeros: impl Iterator<Item = u32>) -> u32 {
    zeros.zip(0..).find(|&(zeros, _)| zeros < 32).map_or(u32::MAX, |(zeros, word)| 32 * word + zeros)
}

pub fn helper(intrinsic: Intrinsic) -> Option<Meaning> {
    HELPERS.iter().find(|(name, _)| Intrinsic::named(name) == intrinsic).map(|helper| helper.1)
}

/// Whether the IR says what it computes or stores.
pub fn has_meaning(node: &Node) -> bool {
    let Term::Operation(root, args, _) = node.term else { return true };
    args.iter().all(has_meaning)
        && match root {
            Root::Op(op) => !op.is_terminator() && op != Op::Fence && op != Op::AddrSpaceCast,
            Root::Intrinsic(intrinsic) => helper(intrinsic).is_some(),
        }
}

fn all_types() -> Vec<Type> {
    let scalars = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::BF16, Type::F32, Type::F64];
    let pairs = [Type::I16, Type::I32, Type::F16, Type::BF16, Type::F32].map(|lane| lane.with_lanes(2));
    [&scalars[..], &pairs, &[3, 4, 8, 16].map(|lanes| Type::I32.with_lanes(lanes)), &[Type::VOID]].concat()
}

/// The operand types with which an operation gives `ty`, given the type `other` of one that is free to differ.
fn operands(op: Op, ty: Type, other: Type, count: usize) -> Option<Vec<Type>> {
    if (op, ty, other) == (Op::Mul, Type::I64, Type::I32) {
        // The whole product of two words.
        return Some(vec![other; 2]);
    }
    let (from, to, is_same) = (other.lane_bits(), ty.lane_bits(), other == ty);
    let (is_condition, has_lanes) = (ty.lane() == Type::I1, other.lanes == ty.lanes);
    let (is_valid, types) = match (op.signature(), op) {
        // A back end may give amounts and counts 32 bits, whatever the type.
        (_, Op::Shl | Op::LShr | Op::AShr) if !is_same => {
            (other == Type::I32 && ty.is_int() && !ty.is_vector(), vec![ty, other])
        }
        (_, Op::Ctpop | Op::Ctlz) if !is_same => (ty == Type::I32 && other == Type::I64, vec![other]),
        (Signature::Int(_), _) | (_, Op::PtrAdd) => (is_same && ty.is_int(), vec![ty; count]),
        (Signature::Float(_), _) => (is_same && ty.is_float(), vec![ty; count]),
        (Signature::IntCompare, _) => (is_condition && has_lanes && other.is_int(), vec![other; 2]),
        (Signature::FloatCompare, _) => (is_condition && has_lanes && other.is_float(), vec![other; 2]),
        (_, Op::Bitcast) => (other.bits() == ty.bits(), vec![other]),
        (Signature::Cast, _) => {
            let kinds = [other.is_int(), other.is_float(), ty.is_int(), ty.is_float()];
            let is_valid = match (op, kinds) {
                (Op::Trunc, [true, _, true, _]) | (Op::FpTrunc, [_, true, _, true]) => from > to,
                (Op::ZExt | Op::SExt, [true, _, true, _]) | (Op::FpExt, [_, true, _, true]) => from < to,
                (Op::FpToSi | Op::FpToUi, [_, true, true, _]) | (Op::SiToFp | Op::UiToFp, [true, _, _, true]) => true,
                _ => false,
            };
            (is_valid && has_lanes, vec![other])
        }
        (_, Op::Select) => (is_same, vec![Type::I1, ty, ty]),
        (_, Op::Ldexp) => (is_same && ty.is_float(), vec![ty, Type::I32]),
        (_, Op::IsFpClass) => (ty == Type::I1 && other.is_float() && has_lanes, vec![other, Type::I32]),
        (_, Op::FrexpExponent) => (matches!(ty, Type::I16 | Type::I32) && other.is_float() && has_lanes, vec![other]),
        (_, Op::BuildVector) => (is_same && usize::from(ty.lanes) == count, vec![ty.lane(); count]),
        (_, Op::ExtractElement) => (other.is_vector() && other.lane() == ty, vec![other, Type::I32]),
        (_, Op::Store) => (ty == Type::VOID && other != ty, vec![Type::VOID, other]),
        (Signature::IntAtomic, _) | (_, Op::CmpXchg) if !ty.is_int() => return None,
        (Signature::FloatAtomic, _) if !ty.is_float() => return None,
        // The new value and the expected one may be one operand.
        (_, Op::CmpXchg) if count == 2 => (other.bits() == 2 * ty.bits(), vec![Type::VOID, other]),
        _ if op == Op::Load || op.is_atomic_update() => {
            (is_same && ty != Type::VOID, [Type::VOID, ty, ty][..count].to_vec())
        }
        _ => return None,
    };
    is_valid.then_some(types)
}

fn typings(node: &'static Node, ty: Type, desc: &Desc) -> Vec<Typed> {
    let is_allowed = match (node.typing, node.term) {
        (_, Term::Field(..)) if ty == Type::VOID => true,
        (Typing::Exactly(only), _) => only == ty,
        (Typing::Implied, Term::Field(index, _)) => {
            let kind = desc.operands[usize::from(index)].kind;
            kind.is_immediate() || kind.types.contains(&ty)
        }
        (_, Term::Integer(_)) => ty.is_int(),
        (_, Term::Float(_)) => ty.is_float(),
        _ => true,
    };
    let alone = Typed { node, ty, args: Vec::new() };
    let choices = match node.term {
        _ if !is_allowed => Vec::new(),
        Term::Operation(Root::Op(op), args, _) => {
            all_types().into_iter().filter_map(|other| operands(op, ty, other, args.len())).collect()
        }
        Term::Operation(_, [_], _) if ty == Type::I32 => vec![vec![ty], vec![Type::I64]],
        Term::Operation(_, args, _) => Vec::from_iter((ty == Type::I32).then(|| vec![ty; args.len()])),
        _ => return vec![alone],
    };
    let extend = |heads: Vec<Typed>, (arg, ty): (&'static Node, Type)| {
        let tails = typings(arg, ty, desc);
        let with =
            |head: &Typed, tail: &Typed| Typed { args: [&head.args[..], std::slice::from_ref(tail)].concat(), ..*head };
        heads.iter().flat_map(|head| tails.iter().map(move |tail| with(head, tail))).collect()
    };
    let args = if let Term::Operation(_, args, _) = node.term { args } else { &[] };
    choices.into_iter().flat_map(|types| args.iter().zip(types).fold(vec![alone.clone()], extend)).collect()
}

/// Each way to give a pattern types.
pub fn all_typings(desc: &Desc, pattern: &'static Pattern) -> Vec<Typed> {
    let results = match (pattern.node.typing, pattern.result) {
        (Typing::Implied, Some(def)) => desc.operands[usize::from(def)].kind.types.to_vec(),
        _ => all_types(),
    };
    results.into_iter().flat_map(|ty| typings(&pattern.node, ty, desc)).collect()
}
