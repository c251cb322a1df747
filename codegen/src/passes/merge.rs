//! Scalar loads or stores of neighbouring bytes become one access to a vector.
//!
//! The loads of a run move up to its first, and the stores down to its last.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Origins, split_offset};
use crate::ir::{Access, Builder, Detail, Flags, Function, Globals, Op, Replacements, Target, Type, Value};

/// How many groups, and how many accesses in each, are looked at together.
const MAX_GROUPS: usize = 16;
const MAX_MEMBERS: usize = 64;
const MAX_BYTES: u32 = 16;

#[derive(Clone, Copy)]
struct Member {
    offset: i64,
    value: Value,
    /// Its place in the block.
    position: usize,
}

/// Loads, or stores, of one size from one base, that may all change places.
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

impl Planner<'_> {
    fn visit(&mut self, value: Value, position: usize) {
        let (function, origins, inst) = (self.function, self.origins, &self.function[value]);
        let is_constant = |load: Value| function[load].flags.contains(Flags::INVARIANT);
        match inst.detail {
            Detail::Access(access) if access.is_plain() => {}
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
        if ty.is_vector() || ty.is_pointer() || ty == Type::I1 {
            return;
        }
        let (key, member) = ((inst.op, base, ty.bytes()), Member { offset, value, position });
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
        let (align, anchor) = stated.fold((self.own_alignment(base), 0), Ord::max);
        let mut rest = &members[..];
        while let [first, ..] = rest {
            let own = function[first.value].access().map_or(1, |access| access.align);
            let align = own.max(Access::plain(align).at(first.offset.wrapping_sub(anchor) as u64).align);
            let follows =
                |(index, member): &(i64, &Member)| member.offset.wrapping_sub(first.offset) == index * i64::from(bytes);
            let adjacent = (0..).zip(rest).take((MAX_BYTES / bytes) as usize).take_while(follows).count();
            let ty = function.accessed_type(first.value);
            let count = (2..=adjacent)
                .rfind(|&count| self.target.keeps_vector_access(ty.with_lanes(count as u8), space, align));
            let run;
            (run, rest) = rest.split_at(count.unwrap_or(1));
            let ends = run.iter().map(|member| (member.position, member.value));
            if let Some((_, stays)) = if op == Op::Load { ends.min() } else { ends.max() }.filter(|_| run.len() > 1) {
                self.runs.extend(run.iter().map(|member| (member.value, None)));
                self.runs.insert(stays, Some((run.into(), Access::plain(align))));
            }
        }
    }

    fn own_alignment(&self, base: Value) -> u32 {
        match self.function[base].detail {
            Detail::Global(global) => self.globals[global].align,
            Detail::Param(at) => self.function.params[at as usize].align.unwrap_or(1),
            _ if self.function[base].op == Op::Frame => self.function.frame.align,
            _ => 1,
        }
    }
}

fn build(builder: &mut Builder, (members, access): &Run, replacements: &mut Replacements) {
    let (first, function) = (members[0].value, &*builder.function);
    let (inst, lane, lowest) = (function[first], function.accessed_type(first), function.args(first)[0]);
    let (base, offset) = split_offset(function, lowest);
    let address = builder.offset(base, offset as u64, function[lowest].flags);
    if inst.op == Op::Store {
        let stored = members.iter().map(|member| builder.bitcast(builder.function.args(member.value)[1], lane));
        let lanes: SmallVec<[_; 4]> = stored.collect();
        let vector = builder.vector(&lanes);
        builder.detailed(Op::Store, Type::VOID, &[address, vector], inst.flags, Detail::Access(*access));
        return;
    }
    let ty = lane.with_lanes(members.len() as u8);
    let vector = builder.detailed(Op::Load, ty, &[address], inst.flags, Detail::Access(*access));
    for (at, member) in (0..).zip(members) {
        let lane = builder.lane(vector, at);
        replacements[member.value] = builder.bitcast(lane, builder.ty(member.value)).into();
    }
}
