//! Operands: names, literals and constant expressions.

use opsmith_core::Diagnostic;
use smallvec::{SmallVec, smallvec};

use super::lexer::{Kind, Token};
use super::{Reader, Result, unsupported};
use crate::ir::{Op, Scalar, Signature, Spelling, Type, Value};

impl Reader<'_> {
    pub(super) fn typed_operand(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.operand(ty)
    }

    /// A comma, a type and an operand.
    pub(super) fn next_operand(&mut self) -> Result<Value> {
        self.tokens.expect(b',')?;
        self.typed_operand()
    }

    pub(super) fn operand(&mut self, ty: Type) -> Result<Value> {
        let token = self.tokens.take();
        let value = match (token.kind, token.text) {
            (Kind::Local, _) if self.depth == 0 => self.local_value(token, ty)?,
            (Kind::Global, _) => self.global_address(token)?,
            (Kind::Number, _) if ty.is_float() => self.function.constant(ty.lane(), float_bits(token, ty.lane())?),
            (Kind::Number, _) if ty.is_int() => self.function.constant(ty.lane(), int_bits(token, ty.lane())?),
            (Kind::Word, "true" | "false") => self.function.constant(Type::I1, (token.text == "true").into()),
            (Kind::Word, "null") if ty.is_pointer() => self.splat_bits(ty, 0),
            (Kind::Word, "zeroinitializer" | "undef" | "poison") => self.splat_bits(ty, 0),
            (Kind::Mark(b'<'), _) => self.nested(|this| this.vector_literal(token, ty))?,
            (Kind::Word, _) => self.nested(|this| this.expression(token, ty))?,
            _ => return Err(not_a(token, ty)),
        };
        self.check_type(token, value, ty)
    }

    pub(super) fn splat_bits(&mut self, ty: Type, bits: u64) -> Value {
        let lane = self.function.constant(ty.lane(), bits);
        self.splat(lane, ty)
    }

    fn splat(&mut self, lane: Value, ty: Type) -> Value {
        let lanes: SmallVec<[_; 16]> = smallvec![lane; ty.lanes.into()];
        self.build().vector(&lanes)
    }

    fn lane_constant(&mut self, vector: Type) -> Result<Value> {
        let start = self.tokens.next;
        let lane = self.typed_operand()?;
        if self.function[lane].ty == vector.lane() { Ok(lane) } else { Err(not_a(start, vector.lane())) }
    }

    fn vector_literal(&mut self, open: Token, ty: Type) -> Result<Value> {
        let mut lanes = SmallVec::<[_; 16]>::new();
        while self.tokens.list_continues(lanes.is_empty(), b'>')? {
            lanes.push(self.lane_constant(ty)?);
        }
        if lanes.len() != usize::from(ty.lanes) {
            return Err(Diagnostic::new(open.place, format!("`{ty}` cannot have {} lanes", lanes.len())));
        }
        Ok(self.build().vector(&lanes))
    }

    /// A constant expression becomes instructions where it is used.
    fn expression(&mut self, word: Token, ty: Type) -> Result<Value> {
        let flags = self.flags();
        if word.text == "getelementptr" && self.tokens.word() == "inrange" {
            self.tokens.skip_attribute()?;
        }
        if !self.tokens.eat(b'(') {
            return Err(not_a(word, ty));
        }
        let value = match (word.text, Op::spelled(Spelling::Opcode, word.text)) {
            ("splat", _) => {
                let lane = self.lane_constant(ty)?;
                self.splat(lane, ty)
            }
            ("getelementptr", _) => self.element_address(flags)?,
            (_, Some(op)) if op.signature() == Signature::Cast => self.cast(op, flags)?,
            _ => return Err(unsupported(word.place, format_args!("the constant expression {word}"))),
        };
        self.tokens.expect(b')').map(|()| value)
    }
}

fn not_a(token: Token, ty: Type) -> Diagnostic {
    Diagnostic::new(token.place, format!("expected a value of the type `{ty}`, found {token}"))
}

fn int_bits(token: Token, ty: Type) -> Result<u64> {
    let range = -(1_i128 << (ty.bits() - 1))..1 << ty.bits();
    let number = token.text.parse().ok().filter(|number| range.contains(number));
    number.map(|number: i128| number as u64).ok_or_else(|| not_a(token, ty))
}

/// A float is written as its own 16 bits, or as a `double` that it equals exactly.
pub(super) fn float_bits(token: Token, ty: Type) -> Result<u64> {
    let hex = |prefix| u64::from_str_radix(token.text.strip_prefix(prefix)?, 16).ok();
    let own_bits = match ty.scalar {
        Scalar::F16 => hex("0xH"),
        Scalar::BF16 => hex("0xR"),
        _ => None,
    };
    let decimal = || token.text.parse().ok().filter(|_| token.text.contains('.')).map(f64::to_bits);
    let narrowed = || narrow(hex("0x").or_else(decimal)?, ty);
    own_bits
        .filter(|&bits| bits <= 0xffff)
        .or_else(narrowed)
        .ok_or_else(|| Diagnostic::new(token.place, format!("{token} is not a number that `{ty}` can hold exactly")))
}

/// Works on bits, because a conversion by the host may change a NaN.
fn narrow(double: u64, ty: Type) -> Option<u64> {
    let fraction_bits = match ty.scalar {
        Scalar::F16 => 10,
        Scalar::BF16 => 7,
        Scalar::F32 => 23,
        _ => return Some(double),
    };
    let top_exponent = (1_i64 << (ty.bits() - 1 - fraction_bits)) - 1;
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i64, double & ((1 << 52) - 1));
    let (exponent, significand, extra_shift) = match exponent - 1023 + top_exponent / 2 {
        _ if exponent == 0x7ff => (top_exponent, fraction, 0),
        _ if exponent == 0 && fraction == 0 => (0, 0, 0),
        biased if biased >= top_exponent => return None,
        biased if biased > 0 => (biased, fraction, 0),
        biased => (0, fraction | 1 << 52, (1 - biased) as u32),
    };
    let shift = 52 - fraction_bits + extra_shift;
    (significand.trailing_zeros() >= shift)
        .then(|| double >> 63 << (ty.bits() - 1) | (exponent as u64) << fraction_bits | significand >> shift)
}
