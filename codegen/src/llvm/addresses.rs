//! `getelementptr`.

use smallvec::SmallVec;

use super::types::{Members, SourceType};
use super::{Reader, Result};
use crate::ir::{Detail, Flags, Op, Value};

impl<'a> Reader<'a> {
    /// One addition for each variable index, and then one for all constant indices together, which selection can fold
    /// into an access.
    pub(super) fn element_address(&mut self, flags: Flags) -> Result<Value> {
        let mut ty = self.source_type()?;
        let base = self.next_operand()?;
        let mut pointer = self.ty(base);
        if !pointer.is_pointer() {
            return Err(self.fault(format!("`getelementptr` takes a pointer, not `{pointer}`")));
        }
        let (mut constant, mut variable) = (0_u64, SmallVec::<[_; 4]>::new());
        let mut is_first = true;
        while self.tokens.eat_operand_comma() {
            self.tokens.eat_word("inrange");
            let index = self.typed_operand()?;
            let (index_type, known) = (self.ty(index), self.known_index(index));
            if !index_type.is_int() || index_type.is_vector() && ![1, index_type.lanes].contains(&pointer.lanes) {
                return Err(self.fault(format!("an index cannot have the type `{index_type}` here")));
            }
            pointer.lanes = pointer.lanes.max(index_type.lanes);
            if !std::mem::take(&mut is_first) {
                let field_offset;
                (ty, field_offset) = self.indexed(ty, known)?;
                if let Some(offset) = field_offset {
                    constant = constant.wrapping_add(offset);
                    continue;
                }
            }
            let stride = self.layout(ty, self.place)?.size;
            match known {
                Some(index) => constant = constant.wrapping_add(stride.wrapping_mul(index as u64)),
                None => variable.push((index, stride)),
            }
        }

        // With the steps in another order, an address between two of them may lie outside the object.
        let is_one_step = variable.len() + usize::from(constant != 0) == 1;
        let flags = flags & if is_one_step { Flags::NUW | Flags::INBOUNDS } else { Flags::NUW };
        let word = pointer.lane_as_int().with_lanes(pointer.lanes);
        let mut builder = self.build();
        let mut address = builder.splat(base, pointer.lanes / builder.ty(base).lanes);
        for (index, stride) in variable {
            let index = builder.splat(index, pointer.lanes / builder.ty(index).lanes);
            let index = builder.resize(Op::SExt, index, word);
            let bytes = match stride {
                1 => index,
                _ if stride.is_power_of_two() && stride.ilog2() < word.lane_bits() => {
                    builder.with_constant(Op::Shl, index, stride.ilog2().into())
                }
                _ => builder.with_constant(Op::Mul, index, stride),
            };
            address = builder.detailed(Op::PtrAdd, pointer, &[address, bytes], flags, Detail::None);
        }
        Ok(builder.offset(address, constant, flags))
    }

    /// A constant, or the one that all lanes of a vector have.
    fn known_index(&self, index: Value) -> Option<i64> {
        match (self.function[index].op, self.function.args(index)) {
            (Op::BuildVector, [first, rest @ ..]) if rest.iter().all(|lane| lane == first) => self.known_index(*first),
            _ => self.function.constant_signed(index),
        }
    }

    /// The type that an index into `ty` reaches, and its offset if it is a field.
    fn indexed(&self, ty: SourceType<'a>, index: Option<i64>) -> Result<(SourceType<'a>, Option<u64>)> {
        let member = match ty {
            SourceType::Value(vector) if vector.is_vector() || index == Some(0) => {
                Some((SourceType::Value(vector.lane()), None))
            }
            SourceType::Aggregate(it) if let Members::Repeated { element, .. } = self.types.aggregates[it].members => {
                Some((element, None))
            }
            _ => index.and_then(|index| self.member(ty, index as u64)).map(|(offset, ty)| (ty, Some(offset))),
        };
        member.ok_or_else(|| self.fault("an index of `getelementptr` names no member of its type"))
    }
}
