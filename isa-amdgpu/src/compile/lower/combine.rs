//! Accesses that one instruction can do together: scalar loads of words in a row, and any two in workgroup memory.

use opsmith_amdgpu_defs::codes::banks::{SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Access, Op, Type, Value};
use opsmith_core::{Desc, Inst, Operand};
use smallvec::SmallVec;

use super::Lowering;
use super::memory::{scalar_load, set};
use crate::compile::emitter::{ZERO, words};
use crate::compile::target::space;

/// How many instructions may lie between accesses that are done together.
const WINDOW: usize = 24;

/// By whether it stores, whether its elements have two words, and whether its offsets count 64 of them.
const PAIRS: [[[&Desc; 2]; 2]; 2] = [
    [[DsLoad2addrB32::DESC, DsLoad2addrStride64B32::DESC], [DsLoad2addrB64::DESC, DsLoad2addrStride64B64::DESC]],
    [[DsStore2addrB32::DESC, DsStore2addrStride64B32::DESC], [DsStore2addrB64::DESC, DsStore2addrStride64B64::DESC]],
];

/// A plain access.
#[derive(Clone, Copy)]
struct Part {
    value: Value,
    base: Option<Value>,
    offset: i64,
    bytes: u32,
}

impl Lowering<'_> {
    fn part_of(&self, value: Value) -> Option<Part> {
        self.function[value]
            .access()
            .filter(|access| access.is_plain() && matches!(self.function[value].op, Op::Load | Op::Store))?;
        let (base, offset) = self.base_and_offset(self.function.args(value)[0]);
        Some(Part { value, base, offset, bytes: self.function.accessed_type(value).bytes() })
            .filter(|_| !self.is_done[value])
    }

    /// Lowers the access `value` together with some that are `ahead`, if it can. A store waits for its partner.
    pub(super) fn combined(&mut self, value: Value, ahead: &[Value]) -> bool {
        if let Some(first) =
            self.waiting_store.filter(|&(_, second)| second == value).and_then(|(first, _)| self.part_of(first))
        {
            self.waiting_store = None;
            return self.part_of(value).is_some_and(|second| self.pair(first, second));
        }
        let (function, op) = (self.function, self.function[value].op);
        let is_shared = |value| self.ty(function.args(value)[0]).space() == Some(space::WORKGROUP);
        let Some(own) = self.part_of(value).filter(|_| self.is_scalar(value) || is_shared(value)) else { return false };
        // Loads pass one another, and nothing else passes anything.
        let is_tied = |&other: &Value| match function[other].op {
            Op::InlineAsm => function.assembly(other).has_effects,
            Op::Intrinsic => function[other].ty == Type::VOID,
            _ => function[other].access().is_some(),
        };
        let near = ahead.iter().take(WINDOW).copied().filter(is_tied);
        let near = near
            .take_while(|&other| function[other].op == op && function[other].access().is_some_and(Access::is_plain));
        let mut others: SmallVec<[_; 8]> =
            near.take(if op == Op::Load { WINDOW } else { 1 }).filter_map(|other| self.part_of(other)).collect();
        let space = |part: &Part| self.ty(function.args(part.value)[0]).space();
        others.retain(|other| {
            other.base == own.base && space(other) == space(&own) && self.units[other.value] == self.units[value]
        });
        if self.is_scalar(value) {
            return self.row(own, &others);
        }
        match others.iter().find(|&&other| self.pairing(own, other).is_some()) {
            Some(&other) if op == Op::Load => self.pair(own, other),
            Some(other) => self.waiting_store.replace((value, other.value)).is_none(),
            None => false,
        }
    }

    /// The instruction for two accesses of workgroup memory, what must be added to their base, and its two offsets.
    fn pairing(&self, one: Part, other: Part) -> Option<(&'static Desc, i64, [i64; 2])> {
        let is_possible = one.bytes == other.bytes && matches!(one.bytes, 4 | 8) && one.offset != other.offset;
        (is_possible && !self.out.target.has::<features::gfx6>()).then_some(())?;
        let (descs, lowest) = (
            PAIRS[usize::from(self.function[one.value].op == Op::Store)][usize::from(one.bytes == 8)],
            one.offset.min(other.offset),
        );
        // A base that is a multiple of the reach serves the neighbours too.
        [0, lowest & !(256 * i64::from(one.bytes) - 1)].into_iter().flat_map(|start| [(start, 0), (start, 1)]).find_map(
            |(start, far)| {
                let unit = i64::from(one.bytes) << (6 * far);
                let offsets = [one, other].map(|part| part.offset - start);
                offsets
                    .iter()
                    .all(|&offset| offset % unit == 0 && (0..256).contains(&(offset / unit)))
                    .then(|| (descs[far], start, offsets.map(|offset| offset / unit)))
            },
        )
    }

    fn pair(&mut self, one: Part, other: Part) -> bool {
        let Some((desc, start, offsets)) = self.pairing(one, other) else { return false };
        let (mut inst, width) = (Inst::new(desc), (one.bytes / 4) as u8);
        let base = self.displaced(one.base.map_or(ZERO, |base| self.operand(base)), start);
        set(&mut inst, "addr", base);
        set(&mut inst, "offset0", Operand::integer(offsets[0]));
        set(&mut inst, "offset1", Operand::integer(offsets[1]));
        let loaded = self.out.code.register(VGPR, 2 * width);
        set(&mut inst, "vdst", loaded);
        for (at, (part, name)) in (0..).zip([(one, "data0"), (other, "data1")]) {
            if let Some(&data) = self.function.args(part.value).get(1) {
                set(&mut inst, name, self.operand(data));
            }
            (self.homes[part.value], self.is_done[part.value]) = (words(loaded, at * width, width), true);
        }
        self.out.add(&mut inst);
        true
    }

    /// The widest scalar load that starts with `own` and goes on with `others`.
    fn row(&mut self, own: Part, others: &[Part]) -> bool {
        let next =
            |last: &Part| others.iter().copied().find(|other| other.offset == last.offset + i64::from(last.bytes));
        let mut row: SmallVec<[_; 8]> = std::iter::successors(Some(own), next).take(16).collect();
        let bytes = |row: &[Part]| row.iter().map(|part| part.bytes).sum::<u32>();
        while !(bytes(&row).is_power_of_two() && bytes(&row) <= 64) && row.len() > 1 {
            row.pop();
        }
        if row.len() == 1 {
            return false;
        }
        let loaded = self.out.code.register(SGPR, (bytes(&row) / 4) as u8);
        let (mut inst, address) = (scalar_load(loaded, ZERO), self.function.args(own.value)[0]);
        self.set_address(&mut inst, address, space::CONSTANT);
        self.out.add(&mut inst);
        for part in row {
            let first = ((part.offset - own.offset) / 4) as u8;
            (self.homes[part.value], self.is_done[part.value]) = (words(loaded, first, (part.bytes / 4) as u8), true);
        }
        true
    }
}
