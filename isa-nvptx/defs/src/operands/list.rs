//! The operands that are several values in braces.

use opsmith_core::{Inst, Operand, Value, View};

use super::tools::*;

/// One value, or a list of up to `N`.
#[derive(Clone, Copy)]
pub(crate) struct Items<const N: usize> {
    values: [Operand; N],
    len: usize,
    is_list: bool,
}

impl<const N: usize> Items<N> {
    pub fn single(value: Operand) -> Self {
        Self { values: [value; N], len: 1, is_list: false }
    }

    pub fn list<const LEN: usize>(values: [Operand; LEN]) -> Self {
        const { assert!(LEN <= N, "no form of the instruction takes a list this long") };
        Self::from_slice(&values, true)
    }

    fn from_slice(values: &[Operand], is_list: bool) -> Self {
        let value = |place| values.get(place).copied().unwrap_or_default();
        Self { values: std::array::from_fn(value), len: values.len().min(N), is_list }
    }

    pub fn as_slice(&self) -> &[Operand] {
        &self.values[..self.len]
    }

    pub fn store(&self, inst: &mut Inst, index: usize) {
        let operand = if self.is_list { inst.list(self.as_slice().iter().copied()) } else { self.values[0] };
        inst.operands_mut()[index] = operand;
    }

    pub fn load(view: View<'_>, index: usize) -> Self {
        Self::from_slice(view.list(index), matches!(view.operands[index].value(), Value::List { .. }))
    }
}

/// As many values as the modifier `vector` says; without it, one.
pub(crate) const fn lanes(slot: Slot) -> Slot {
    slot.braced(1).taking(Takes::BARE).refined_by(count_lanes)
}

fn count_lanes(slot: &mut Slot, words: &Spelling) {
    let [count] = words.numbers("vector");
    slot.set_count(count.max(1));
    if count > 1 {
        *slot = in_list(*slot);
        slot.takes.remove(Takes::BARE);
        slot.takes.set(Takes::LEADING_REGISTER, !slot.takes.intersects(Takes::CONSTANT) && slot.ty != DataType::F16);
    }
}

/// The same, but one value never stands in braces.
const fn bare_lanes(slot: Slot) -> Slot {
    lanes(slot).refined_by(|slot, words| {
        count_lanes(slot, words);
        if slot.count.0 == 1 {
            slot.group = Group::Single;
        }
    })
}

/// In a list, integer registers can stand for floats, and a source may be a special register.
pub(crate) const fn in_list(slot: Slot) -> Slot {
    let integers = match slot.ty {
        DataType::F32 => Registers::of(DataType::U32),
        DataType::F64 => Registers::of(DataType::U64),
        _ => Registers::NONE,
    };
    let specials = if slot.takes.contains(Takes::RESULT) { Takes::empty() } else { Takes::SPECIAL };
    slot.also_holding(integers).taking(specials)
}

/// A destination, of whose lanes some may be `_`.
pub(crate) const fn results(ty: DataType) -> Slot {
    Slot::register(ty).taking(Takes::GAPS)
}

/// The types of the IR that one access moves: those of `T`, and vectors of them up to 128 bits.
struct Accessed<T>(T);

impl<T: Scalar> Accessed<T> {
    /// With repeats to fill the array.
    const IR: [Type; 12] = {
        let mut types = [Type::VOID; 12];
        let mut at = 0;
        while at < types.len() && !T::IR.is_empty() {
            let (lane, count) = (T::IR[at / 3 % T::IR.len()], 1 << (at % 3));
            // Two 16-bit floats share one register instead.
            let is_packed = lane.is_float() && lane.bits() * count == 32;
            let is_vector = count > 1 && !lane.is_vector() && !is_packed && lane.bits() * count <= 128;
            types[at] = if is_vector { lane.with_lanes(count as u8) } else { lane };
            at += 1;
        }
        types
    };
}

lists! {
    /// What a load fills: a register for each lane, which may be wider than `T`.
    pub struct Loaded<T> [Reg<T>; 8] = lanes(results(T::TYPE).or_wider()), as &Accessed::<T>::IR;
    /// What a store takes: a constant or such a register for each lane.
    pub struct Stored<T> [Src<T>; 8] = lanes(Slot::source(T::TYPE).or_wider()), as &Accessed::<T>::IR;
    /// A register for each lane.
    pub struct Lanes<T> [Reg<T>; 8] = lanes(results(T::TYPE)), as T::IR;
    /// The same, or `_` for a result that is no vector.
    pub struct DstLanes<T> [Reg<T>; 8] = bare_lanes(results(T::TYPE).taking(Takes::SINK)), as T::IR;
    /// A register or a constant for each lane.
    pub struct SrcLanes<T> [Src<T>; 8] = bare_lanes(Slot::source(T::TYPE)), as T::IR;
}

macro_rules! from_one {
    ($($Name:ident),*) => {$(
        impl<T: Scalar> From<Reg<T>> for $Name<T> {
            fn from(register: Reg<T>) -> Self {
                Self::from_operand(register.to_operand())
            }
        }
    )*};
}

from_one!(Loaded, Stored, Lanes, DstLanes, SrcLanes);
