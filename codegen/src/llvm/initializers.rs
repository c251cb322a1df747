//! The initial values of variables, as bytes and addresses.

use super::constants::{float_bits, int_limbs};
use super::lexer::Kind;
use super::types::SourceType;
use super::{MAX_NESTING, MAX_SOURCE_BYTES, Reader, Result, unsupported};
use crate::ir::{Detail, Function, Global, Op, Relocation, Type, Value, evaluate};

impl<'a> Reader<'a> {
    /// Reads from the initial value to the end of the variable.
    pub(super) fn initializer(&mut self, global: Global, ty: SourceType<'a>) -> Result<()> {
        self.place = self.module.globals[global].place;
        let is_undefined = matches!(self.tokens.word(), "undef" | "poison");
        if self.module.globals[global].space == self.target.workgroup_space() && !is_undefined {
            return Err(self.fault("workgroup memory cannot have an initial value; give it `poison`"));
        }
        // Constant expressions become instructions, which need a function to stand in.
        self.function = Function::new(String::new(), self.place);
        self.function.add_block();
        self.data(global, 0, ty)?;
        self.variable_trailer(global)
    }

    fn data(&mut self, global: Global, offset: u64, ty: SourceType<'a>) -> Result<()> {
        if ["zeroinitializer", "undef", "poison"].iter().any(|word| self.tokens.eat_word(word)) {
            return Ok(());
        }
        match ty {
            SourceType::Value(ty) => self.scalar_data(global, offset, ty),
            _ => match self.string_literal(ty)? {
                Some(bytes) => self.put(global, offset, &bytes),
                None => self.aggregate_literal(ty, |this, at, member| this.data(global, offset + at, member)),
            },
        }
    }

    fn scalar_data(&mut self, global: Global, offset: u64, ty: Type) -> Result<()> {
        if self.tokens.next.kind == Kind::Number && !ty.is_vector() && !ty.is_pointer() {
            let token = self.tokens.take();
            let limbs = if ty.is_float() { [float_bits(token, ty)?].into() } else { int_limbs(token, ty)? };
            let starts = (offset..offset + u64::from(ty.bytes())).step_by(8);
            return starts.zip(limbs).try_for_each(|(at, limb)| self.put_number(global, at, limb.into()));
        }
        let value = self.operand(ty)?;
        let is_vector = self.function[value].op == Op::BuildVector;
        let lanes = if is_vector { self.function.args(value).to_vec() } else { vec![value] };
        for (index, lane) in (0..).zip(lanes) {
            let bit = index * u64::from(ty.lane_bits());
            match self.meaning(lane, 0) {
                Some((None, bits)) if bit % 8 == 0 || ty.lane_bits() <= 64 => {
                    self.put_number(global, offset + bit / 8, bits << (bit % 8))?
                }
                Some((Some(named), addend)) if matches!(ty.lane_bits(), 32 | 64) => {
                    let ty = self.address_type(lane);
                    let relocation = Relocation { offset: offset + bit / 8, ty, global: named, addend: addend as i64 };
                    self.module.globals[global].addresses.push(relocation);
                }
                _ => return Err(unsupported(self.place, "this constant expression in an initial value")),
            }
        }
        Ok(())
    }

    /// The type of the address that an integer was made from.
    fn address_type(&self, mut value: Value) -> Type {
        while !self.ty(value).is_pointer() {
            value = self.function.args(value)[0];
        }
        self.ty(value)
    }

    /// A constant as a number, which may be an offset into a variable.
    fn meaning(&self, value: Value, depth: u32) -> Option<(Option<Global>, u128)> {
        let (inst, args) = (&self.function[value], self.function.args(value));
        match inst.detail {
            Detail::Bits(bits) => return Some((None, bits.into())),
            Detail::Global(global) => return Some((Some(global), 0)),
            _ if depth > 4 * MAX_NESTING || !crate::ir::is_well_typed(&self.function, value) => return None,
            _ => {}
        }
        let (base, first) = self.meaning(*args.first()?, depth + 1)?;
        let rest = args[1..].iter().map(|&arg| self.meaning(arg, depth + 1).filter(|it| it.0.is_none()).map(|it| it.1));
        let numbers: Vec<_> = [Some(first)].into_iter().chain(rest).collect::<Option<_>>()?;
        let from = self.ty(args[0]);
        match (base, inst.op) {
            (Some(_), Op::AddrSpaceCast) => Some((base, first)),
            (Some(_), Op::PtrToInt) if from.bits() == inst.ty.bits() => Some((base, first)),
            (None, _) | (_, Op::PtrAdd | Op::Add | Op::Sub) => {
                Some((base, evaluate(inst.op, from, inst.ty, &numbers, &|_| false)?))
            }
            _ => None,
        }
    }

    fn put_number(&mut self, global: Global, offset: u64, bits: u128) -> Result<()> {
        self.put(global, offset, &bits.to_le_bytes())
    }

    /// Sets these bits of the initial value.
    fn put(&mut self, global: Global, offset: u64, bytes: &[u8]) -> Result<()> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        let data = &mut self.module.globals[global].bytes;
        let end = usize::try_from(offset).unwrap_or(usize::MAX).saturating_add(last + 1);
        self.symbols.initial_bytes = self.symbols.initial_bytes.saturating_add(end.saturating_sub(data.len()));
        if self.symbols.initial_bytes > MAX_SOURCE_BYTES {
            return Err(self.fault(format!("the initial values take more than {} MiB", MAX_SOURCE_BYTES >> 20)));
        }
        data.resize(end.max(data.len()), 0);
        data[offset as usize..].iter_mut().zip(bytes).for_each(|(old, new)| *old |= new);
        Ok(())
    }
}
