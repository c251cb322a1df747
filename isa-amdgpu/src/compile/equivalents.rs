//! Other ways to write a vector instruction: with its sources exchanged, or as one that is declared with the same
//! pattern. `v_fmaak_f32` and `v_fmac_f32` are such for `v_fma_f32`, and `v_cmp_gt_f32` is for `v_cmp_lt_f32`.

use opsmith_amdgpu_defs::classes::VALU;
use opsmith_amdgpu_defs::codes::VGPRS;
use opsmith_amdgpu_defs::codes::banks::VGPR;
use opsmith_core::pattern::{Root, Term, Typing};
use opsmith_core::{Desc, Flags, Inst, Meaning, Operand, Role, Target, View};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The fields of a result, and of the operands of the operation that gives it.
type Fields = SmallVec<[u8; 4]>;

/// What an instruction is, if its first pattern is one operation on its fields.
fn meaning(desc: &Desc) -> Option<(Root, Fields)> {
    let pattern = desc.patterns.first().filter(|pattern| pattern.settings.is_empty())?;
    let Term::Operation(root, nodes, []) = pattern.node.term else { return None };
    let fields = nodes.iter().map(|node| match (node.term, node.typing) {
        (Term::Field(index, flags), Typing::Implied) if flags.is_empty() => Some(index),
        _ => None,
    });
    Some((root, [pattern.result].into_iter().chain(fields).collect::<Option<_>>()?))
}

/// Whether the first two sources of an instruction can change places.
pub(super) fn commutes(desc: &Desc) -> bool {
    let by_pattern = |(root, fields): (Root, Fields)| {
        matches!(root, Root::Op(op) if op.commutes()) && fields.starts_with(&[0, 1, 2]) && !is_literal(desc, 2)
    };
    desc.commutes.is_some() || meaning(desc).is_some_and(by_pattern)
}

fn is_literal(desc: &Desc, index: u8) -> bool {
    desc.operands[usize::from(index)].kind.runs().all(|run| matches!(run.meaning, Meaning::Literal(_)))
}

/// What an operand must be for an equivalent to have a short form.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    Vgpr,
    Constant,
    /// The register of the result.
    Result,
}

pub(super) struct Equivalent {
    desc: &'static Desc,
    /// For each operand: where it comes from, where it goes, and what it must be.
    moves: SmallVec<[(u8, u8, Need); 4]>,
}

impl Equivalent {
    /// The operand that would have to be the register of the result.
    pub fn tied(&self) -> Option<usize> {
        self.moves.iter().find(|(.., need)| *need == Need::Result).map(|&(from, ..)| from.into())
    }

    /// Makes `inst` the equivalent of `view`, unless that surely has no short form.
    pub fn rewrite(&self, view: View<'_>, inst: &mut Inst) -> bool {
        let suits = |&(from, _, need): &(u8, u8, Need)| {
            let operand: Operand = view.operands[usize::from(from)];
            (operand.flags - Flags::HIGH).is_empty()
                && match need {
                    Need::Nothing => true,
                    Need::Vgpr => operand.bank() == Some(VGPR),
                    Need::Constant => operand.bank().is_none(),
                    Need::Result => operand == view.operands[0],
                }
        };
        let mut modifiers = view.declared().skip(self.moves.len());
        if !self.moves.iter().all(suits) || modifiers.any(|(declared, operand)| operand != declared.kind.default) {
            return false;
        }
        inst.reset(self.desc);
        self.moves
            .iter()
            .for_each(|&(from, to, _)| inst.operands_mut()[usize::from(to)] = view.operands[usize::from(from)]);
        true
    }
}

/// Those of each instruction, worked out when it is first met.
#[derive(Default)]
pub(super) struct Equivalents(FxHashMap<usize, Vec<Equivalent>>);

impl Equivalents {
    pub fn of(&mut self, desc: &'static Desc, target: &Target) -> &[Equivalent] {
        self.0.entry(std::ptr::from_ref(desc).addr()).or_insert_with(|| find(desc, target))
    }
}

fn find(desc: &'static Desc, target: &Target) -> Vec<Equivalent> {
    let short_form = |desc: &'static Desc| {
        desc.forms(target).next().filter(|form| form.layout().facts.classes.contains(VALU) && form.layout().size == 4)
    };
    let is_vector = View { desc, form: None, operands: &[] }.classes(target).contains(VALU);
    let Some((root, fields)) = meaning(desc).filter(|_| is_vector) else { return Vec::new() };
    let mirrored = if let Root::Op(op) = root { op.swapped().map(Root::Op) } else { None };
    let mut found = Vec::new();
    for (root, is_mirrored) in [(root, false)].into_iter().chain(mirrored.map(|root| (root, true))) {
        let mut fields = fields.clone();
        if is_mirrored {
            fields.swap(1, 2);
        }
        for (other, _) in
            crate::isa(target).patterns(root).filter(|(other, pattern)| std::ptr::eq(*pattern, &other.patterns[0]))
        {
            let Some((_, places)) = meaning(other).filter(|_| is_mirrored || other != desc) else { continue };
            let Some(short) = short_form(other) else { continue };
            let is_for_vgprs =
                |to: u8| short.binding.field(to.into()).is_some_and(|it| it.range().0 >= VGPRS[0].first.into());
            let types = |desc: &Desc, index: u8| desc.operands[usize::from(index)].kind.types;
            let need = |to: u8| match other.operands[usize::from(to)] {
                declared if matches!(declared.role, Role::Tied(_)) => Need::Result,
                _ if is_literal(other, to) => Need::Constant,
                declared if declared.role == Role::Use && is_for_vgprs(to) => Need::Vgpr,
                _ => Need::Nothing,
            };
            let pairs = || fields.iter().copied().zip(places.iter().copied());
            if pairs().all(|(from, to)| types(desc, from) == types(other, to)) {
                found.push(Equivalent { desc: other, moves: pairs().map(|(from, to)| (from, to, need(to))).collect() });
            }
        }
    }
    found
}
