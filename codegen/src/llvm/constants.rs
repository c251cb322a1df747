//! Operands: names, literals and constant expressions.

use opsmith_core::Diagnostic;
use smallvec::{SmallVec, smallvec};

use super::lexer::{Kind, Token};
use super::{Reader, Result, unsupported};
use crate::ir::{Detail, Flags, Op, Signature, Spelling, Type, Value};

/// The bits of an integer, the lowest first.
pub(super) type Limbs = SmallVec<[u64; 1]>;

impl<'a> Reader<'a> {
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
        let value = match token.kind {
            Kind::Local if self.depth == 0 => self.local_value(token, ty)?,
            Kind::Number if let Some(bits) = short_integer(token.text, ty) => self.function.constant(ty, bits),
            _ => self.other_operand(token, ty)?,
        };
        self.check_type(token, value, ty)
    }

    #[inline(never)]
    fn other_operand(&mut self, token: Token<'a>, ty: Type) -> Result<Value> {
        Ok(match (token.kind, token.text) {
            (Kind::Global, _) => self.global_address(token)?,
            (Kind::Number, _) if ty.is_float() => self.function.constant(ty.lane(), float_bits(token, ty.lane())?),
            (Kind::Number, _) if ty.is_int() => self.integer(&int_limbs(token, ty.lane())?, ty.lane()),
            (Kind::Word, "true" | "false") => self.function.constant(Type::I1, (token.text == "true").into()),
            (Kind::Word, "null") if ty.is_pointer() || ty.is_vector() => self.filler(token.text, ty),
            (Kind::Word, "zeroinitializer" | "undef" | "poison") => self.filler(token.text, ty),
            (Kind::Mark(b'<'), _) => self.nested(|this| this.vector_literal(token, ty))?,
            (Kind::Word, _) => self.nested(|this| this.expression(token, ty))?,
            _ => return Err(not_a(token, ty)),
        })
    }

    /// What a word such as `zeroinitializer` or `poison` stands for.
    pub(super) fn filler(&mut self, word: &str, ty: Type) -> Value {
        if matches!(word, "undef" | "poison") { self.build().undefined(ty) } else { self.build().constant(ty, 0) }
    }

    fn integer(&mut self, limbs: &[u64], ty: Type) -> Value {
        let [first, rest @ ..] = limbs else { unreachable!("an integer has a limb") };
        let mut builder = self.build();
        let mut value = builder.constant(ty, *first);
        for (index, &limb) in (1..).zip(rest).filter(|(_, limb)| **limb != 0) {
            let low = builder.constant(ty, limb);
            let placed = builder.with_constant(Op::Shl, low, 64 * index);
            value = builder.binary(Op::Or, value, placed);
        }
        value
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
        let predicate = Op::spelled(Spelling::ICmp, self.tokens.word()).inspect(|_| _ = self.tokens.take());
        if !self.tokens.eat(b'(') {
            return Err(not_a(word, ty));
        }
        let value = match (word.text, Op::spelled(Spelling::Opcode, word.text)) {
            ("splat", _) => {
                let lane = self.lane_constant(ty)?;
                self.build().splat(lane, ty.lanes)
            }
            ("getelementptr", _) => self.element_address(flags)?,
            (_, Some(op)) if op.signature() == Signature::Cast => self.cast(op, flags)?,
            (_, Some(op)) if op.signature() == Signature::Int(2) || matches!(op, Op::Select | Op::ExtractElement) => {
                self.applied(op, ty, flags)?
            }
            ("icmp", _) if let Some(op) = predicate => self.applied(op, ty, flags)?,
            _ => return Err(unsupported(word.place, format_args!("the constant expression {word}"))),
        };
        self.tokens.expect(b')').map(|()| value)
    }

    fn applied(&mut self, op: Op, ty: Type, flags: Flags) -> Result<Value> {
        let mut args = vec![self.typed_operand()?];
        while self.tokens.at(b',') {
            args.push(self.next_operand()?);
        }
        Ok(self.build().detailed(op, ty, &args, flags, Detail::None))
    }
}

fn not_a(token: Token, ty: Type) -> Diagnostic {
    Diagnostic::new(token.place, format!("expected a value of the type `{ty}`, found {token}"))
}

/// What nearly all integers are: a word or two, with a value that surely fits.
#[inline]
fn short_integer(text: &str, ty: Type) -> Option<u64> {
    match ty {
        Type::I32 => text.parse::<i32>().ok().map(|number| number as u64),
        Type::I64 => text.parse::<i64>().ok().map(|number| number as u64),
        _ => None,
    }
}

pub(super) fn int_limbs(token: Token, ty: Type) -> Result<Limbs> {
    let (is_negative, digits) = token.text.strip_prefix('-').map_or((false, token.text), |digits| (true, digits));
    let mut limbs: Limbs = smallvec![0; ty.bits().div_ceil(64) as usize];
    let mut fits = !digits.is_empty();
    for byte in digits.bytes() {
        let carry = limbs.iter_mut().fold(u64::from(byte.wrapping_sub(b'0')), |carry, limb| {
            let wide = u128::from(*limb) * 10 + u128::from(carry);
            *limb = wide as u64;
            (wide >> 64) as u64
        });
        fits &= byte.is_ascii_digit() && carry == 0;
        if !fits {
            break;
        }
    }
    let (last, top_mask) = (limbs.len() - 1, u64::MAX >> (ty.bits().wrapping_neg() % 64));
    fits &= limbs[last] <= top_mask;
    if is_negative && limbs.iter().any(|&limb| limb != 0) {
        limbs.iter_mut().fold(true, |carry, limb| {
            *limb = (!*limb).wrapping_add(carry.into());
            carry && *limb == 0
        });
        limbs[last] &= top_mask;
        fits &= limbs[last] > top_mask / 2;
    }
    if fits { Ok(limbs) } else { Err(not_a(token, ty)) }
}

/// A float is written as its own 16 bits, or as a `double` that it equals exactly.
pub(super) fn float_bits(token: Token, ty: Type) -> Result<u64> {
    let hex = |prefix| u64::from_str_radix(token.text.strip_prefix(prefix)?, 16).ok();
    let own_bits = match ty.lane() {
        Type::F16 => hex("0xH"),
        Type::BF16 => hex("0xR"),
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
    let fraction_bits = match ty.lane() {
        Type::F16 => 10,
        Type::BF16 => 7,
        Type::F32 => 23,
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
