//! Which slots can become values, and how their bytes are cut.

use std::ops::Range;

use crate::ir::{Detail, Function, Op, SecondaryMap, Type, Value};

/// A byte of a slot is named by the slot's index in the upper half of a number, and its offset in the lower.
pub(super) struct Pieces {
    /// The slot and the offset of each address that is known.
    addresses: SecondaryMap<Value, Option<(Value, i64)>>,
    stays: SecondaryMap<Value, bool>,
    /// The first byte of each piece, in order. The gaps between accesses count as pieces.
    pub starts: Vec<u64>,
    pub types: Vec<Type>,
}

impl Pieces {
    pub fn new(function: &Function) -> Self {
        let addresses = SecondaryMap::with_capacity(function.value_count());
        let mut this = Self { addresses, stays: SecondaryMap::new(), starts: Vec::new(), types: Vec::new() };
        for slot in function.values().filter(|&value| function[value].op == Op::Alloca) {
            this.addresses[slot] = Some((slot, 0));
        }
        for (_, value) in function.instructions() {
            this.addresses[value] = match (function[value].op, function.args(value)) {
                (Op::AddrSpaceCast, &[from]) => this.addresses[from],
                (Op::PtrAdd, &[from, bytes]) if let Some((slot, offset)) = this.addresses[from] => {
                    function.constant_signed(bytes).and_then(|bytes| Some((slot, offset.checked_add(bytes)?)))
                }
                _ => continue,
            };
        }
        function.instructions().for_each(|(_, user)| this.note_uses(function, user));

        let mut lanes = Vec::new();
        for (_, value) in function.instructions() {
            if let Some(start) = this.accessed(function, value) {
                let ty = function.accessed_type(value);
                lanes.extend(
                    (start..).step_by(ty.lane().bytes() as usize).take(ty.lanes.into()).map(|at| (at, ty.lane())),
                );
            }
        }
        this.starts = lanes.iter().flat_map(|&(start, ty)| [start, start + u64::from(ty.bytes())]).collect();
        this.starts.sort_unstable();
        this.starts.dedup();
        this.types = this.starts.windows(2).map(|pair| Type::int_of(8 * (pair[1] - pair[0]).min(8) as u32)).collect();
        for (start, ty) in lanes {
            let pieces = this.within(start, ty.bytes());
            // A copy moves integers, whatever the memory is for.
            if pieces.len() == 1 && !ty.is_int() {
                this.types[pieces.start] = ty;
            }
        }
        this
    }

    fn note_uses(&mut self, function: &Function, user: Value) {
        for (place, &arg) in function.args(user).iter().enumerate() {
            let Some((slot, offset)) = self.addresses[arg] else { continue };
            let Detail::Slot(layout, _) = function[slot].detail else { continue };
            let is_known = match (function[user].op, function[user].access()) {
                (Op::Load | Op::Store, Some(access)) => {
                    let ty = function.accessed_type(user);
                    let is_inside = (0..=i64::from(layout.size) - i64::from(ty.bytes())).contains(&offset);
                    place == 0 && is_inside && !access.volatile && ty.lane_bits() <= 64
                }
                _ => self.addresses[user].is_some(),
            };
            if !is_known {
                self.stays[slot] = true;
            }
        }
    }

    pub fn some_stay(&self) -> bool {
        !self.stays.is_empty()
    }

    /// The first byte, if `value` reads or writes a slot that goes away.
    pub fn accessed(&self, function: &Function, value: Value) -> Option<u64> {
        let address = matches!(function[value].op, Op::Load | Op::Store).then(|| function.args(value)[0])?;
        let (slot, offset) = self.addresses[address].filter(|&(slot, _)| !self.stays[slot])?;
        Some(u64::from(slot.as_u32()) << 32 | offset as u64)
    }

    /// The pieces that make up an access, or one of its lanes.
    pub fn within(&self, start: u64, bytes: u32) -> Range<usize> {
        let first = self.starts.partition_point(|&at| at < start);
        first..first + self.starts[first..].iter().take_while(|&&at| at < start + u64::from(bytes)).count()
    }
}
