//! Loads or stores of neighbouring bytes become one access to a vector.
//!
//! The loads of a run move up to its first, and the stores down to its last.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Origins, split_offset};
use crate::ir::{Access, Builder, Detail, Flags, Function, Globals, Op, Ordering, Replacements, Target, Type, Value};

/// How many groups, and how many accesses in each, are looked at together.
const MAX_GROUPS: usize = 16;
const MAX_MEMBERS: usize = 64;
const MAX_BYTES: u32 = 16;
/// How many operations deep the alignment of an address is traced.
const ALIGNMENT_DEPTH: u32 = 6;

#[derive(Clone, Copy)]
struct Member {
    offset: i64,
    value: Value,
    /// Its place in the block.
    position: usize,
}

/// Loads, or stores, of one size of lane from one base, that may all change places.
struct Group {
    key: (Op, Value, u32),
    members: SmallVec<[Member; 4]>,
}

/// Accesses by rising address, and how all of them together touch memory.
type Run = (SmallVec<[Member; 4]>, Access);

struct Planner<'a> {
    function: &'a Function,
    target: &'a dyn Target,
    globals: &'a Globals,
    origins: &'a Origins,
    open: Vec<Group>,
    /// The run that takes the place of an access, or nothing for the other accesses of a run.
    runs: FxHashMap<Value, Option<Run>>,
}

/// Leaves dead code behind. Says whether it merged any.
pub(super) fn merge_accesses(
    function: &mut Function,
    target: &dyn Target,
    globals: &Globals,
    origins: &Origins,
) -> bool {
    let mut planner = Planner { function, target, globals, origins, open: Vec::new(), runs: FxHashMap::default() };
    for block in function.blocks() {
        function.body(block).iter().enumerate().for_each(|(position, &value)| planner.visit(value, position));
        planner.close(|_| true);
    }
    let (runs, mut replacements, mut body) = (planner.runs, Replacements::new(), Vec::new());
    for block in function.blocks().filter(|_| !runs.is_empty()) {
        function.take_body(block, &mut body);
        for &value in &body {
            match function[value].access().and_then(|_| runs.get(&value)) {
                Some(Some(run)) => {
                    build(&mut Builder { place: function[value].place, function, block }, run, &mut replacements)
                }
                Some(None) => {}
                None => function.body_mut(block).push(value),
            }
        }
    }
    function.replace_uses(&replacements);
    !runs.is_empty()
}

/// Takes lanes straight from where they come from, where a vector that was loaded is now put together.
pub(super) fn pick_lanes(function: &mut Function) {
    let mut replacements = Replacements::new();
    for (_, value) in function.instructions() {
        if let (Op::ExtractElement, &[vector, index]) = (function[value].op, function.args(value))
            && let (Op::BuildVector, Some(index)) = (function[vector].op, function.constant_bits(index))
        {
            replacements[value] = function.args(vector).get(index as usize).copied().into();
        }
    }
    function.replace_chains(replacements);
}

impl Planner<'_> {
    fn visit(&mut self, value: Value, position: usize) {
        let (function, origins, inst) = (self.function, self.origins, &self.function[value]);
        let is_constant = |load: Value| function[load].flags.contains(Flags::INVARIANT);
        match inst.detail {
            Detail::Access(access) if access.ordering == Ordering::Plain && matches!(inst.op, Op::Load | Op::Store) => {
            }
            Detail::Intrinsic(intrinsic) if self.target.is_pure(intrinsic) => return,
            Detail::Access(_) | Detail::Intrinsic(_) | Detail::Index(_) => return self.close(|_| true),
            _ => return,
        }
        let conflicts =
            |other: Value| !is_constant(value) && !is_constant(other) && origins.may_alias(function, value, other);
        let (ty, (base, offset)) = (function.accessed_type(value), split_offset(function, function.args(value)[0]));
        self.close(|group| match group.key {
            // A later member would move up past this store, wherever that member may be.
            (Op::Load, other, _) => {
                inst.op == Op::Store && !is_constant(group.members[0].value) && origins.may_share(function, base, other)
            }
            _ => group.members.iter().any(|member| conflicts(member.value)),
        });
        if ty.bytes() >= MAX_BYTES
            || ty.is_pointer()
            || ty.lane_bits() < 8
            || inst.access().is_some_and(|it| it.volatile)
        {
            return;
        }
        let (key, member) = ((inst.op, base, ty.lane().bytes()), Member { offset, value, position });
        self.close(|group| {
            group.key == key
                && (group.members.len() == MAX_MEMBERS || function[group.members[0].value].flags != inst.flags)
        });
        match self.open.iter_mut().find(|group| group.key == key) {
            Some(group) => group.members.push(member),
            None => self.open.push(Group { key, members: SmallVec::from_elem(member, 1) }),
        }
        if self.open.len() > MAX_GROUPS {
            let oldest = self.open.remove(0);
            self.plan(oldest);
        }
    }

    fn close(&mut self, mut ends: impl FnMut(&Group) -> bool) {
        while let Some(at) = self.open.iter().position(&mut ends) {
            let group = self.open.remove(at);
            self.plan(group);
        }
    }

    fn plan(&mut self, Group { key: (op, base, bytes), mut members }: Group) {
        if members.len() < 2 {
            return;
        }
        let (function, space) = (self.function, self.function[base].ty.space().unwrap_or_default());
        members.sort_unstable_by_key(|member| (member.offset, member.position));
        // The best alignment that is known anywhere tells that of every offset.
        let stated = members.iter().filter_map(|member| Some((function[member.value].access()?.align, member.offset)));
        let (align, anchor) =
            stated.fold((1 << self.zero_bits(base, ALIGNMENT_DEPTH).min(MAX_BYTES.ilog2()), 0), Ord::max);
        let mut rest = &members[..];
        while let [first, ..] = rest {
            let own = function[first.value].access().map_or(1, |access| access.align);
            let align = own.max(Access::plain(align).at(first.offset.wrapping_sub(anchor) as u64).align);
            let lane = function.accessed_type(first.value).lane();
            let mut ends = SmallVec::<[u32; 16]>::new();
            for member in rest {
                let (start, size) = (ends.last().copied().unwrap_or(0), function.accessed_type(member.value).bytes());
                if member.offset.wrapping_sub(first.offset) != i64::from(start) || start + size > MAX_BYTES {
                    break;
                }
                ends.push(start + size);
            }
            let is_kept =
                |end: u32| self.target.keeps_vector_access(lane.with_lanes((end / bytes) as u8), space, align);
            let count = (2..=ends.len()).rfind(|&count| is_kept(ends[count - 1]));
            let run;
            (run, rest) = rest.split_at(count.unwrap_or(1));
            let ends = run.iter().map(|member| (member.position, member.value));
            if let Some((_, stays)) = if op == Op::Load { ends.min() } else { ends.max() }.filter(|_| run.len() > 1) {
                self.runs.extend(run.iter().map(|member| (member.value, None)));
                self.runs.insert(stays, Some((run.into(), Access::plain(align))));
            }
        }
    }

    /// How many of the lowest bits of an address or an integer are known to be zero.
    fn zero_bits(&self, value: Value, depth: u32) -> u32 {
        let (function, inst) = (self.function, &self.function[value]);
        let of = |at: usize| depth.checked_sub(1).map_or(0, |depth| self.zero_bits(function.args(value)[at], depth));
        match (inst.op, inst.detail) {
            (_, Detail::Bits(bits)) => bits.trailing_zeros(),
            (_, Detail::Global(global)) => self.globals[global].align.ilog2(),
            (_, Detail::Param(at)) => function.params[at as usize].align.map_or(0, u32::ilog2),
            (Op::Frame, _) => function.frame.align.ilog2(),
            (Op::ZExt | Op::SExt | Op::Trunc | Op::AddrSpaceCast, _) => of(0),
            (Op::PtrAdd | Op::Add | Op::Sub | Op::Or, _) => {
                Some(of(0)).filter(|&bits| bits > 0).map_or(0, |bits| bits.min(of(1)))
            }
            (Op::And, _) => of(0).max(of(1)),
            (Op::Mul, _) => of(0) + of(1),
            (Op::Shl, _) => of(0) + function.constant_bits(function.args(value)[1]).map_or(0, |by| by.min(64) as u32),
            _ => 0,
        }
    }
}

fn build(builder: &mut Builder, (members, access): &Run, replacements: &mut Replacements) {
    let (first, function) = (members[0].value, &*builder.function);
    let (inst, lane, lowest) = (function[first], function.accessed_type(first).lane(), function.args(first)[0]);
    let (base, offset) = split_offset(function, lowest);
    let address = builder.offset(base, offset as u64, function[lowest].flags);
    if inst.op == Op::Store {
        let mut lanes = SmallVec::<[_; 16]>::new();
        for member in members {
            let stored = builder.function.args(member.value)[1];
            for at in 0..builder.ty(stored).lanes {
                let own = builder.lane(stored, at);
                lanes.push(builder.bitcast(own, lane));
            }
        }
        let vector = builder.vector(&lanes);
        builder.detailed(Op::Store, Type::VOID, &[address, vector], inst.flags, Detail::Access(*access));
        return;
    }
    let ty = lane.with_lanes(members.iter().map(|member| builder.ty(member.value).lanes).sum());
    let (vector, mut places) = (builder.detailed(Op::Load, ty, &[address], inst.flags, Detail::Access(*access)), 0..);
    for member in members {
        let own = builder.ty(member.value);
        let lanes = places.by_ref().take(own.lanes.into()).map(|at| {
            let lane = builder.lane(vector, at);
            builder.bitcast(lane, own.lane())
        });
        let lanes: SmallVec<[_; 16]> = lanes.collect();
        replacements[member.value] = builder.vector(&lanes).into();
    }
}
