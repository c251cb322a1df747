//! The instructions that neither touch memory nor call.

use opsmith_core::Diagnostic;
use smallvec::{SmallVec, smallvec};

use super::lexer::Token;
use super::{Reader, Result, Values, unsupported};
use crate::ir::{Detail, Flags, Op, Signature, Spelling, Type, Value};

/// The words that start an instruction and are not the name of an [`Op`].
const OTHER_OPCODES: &[&str] = &[
    "getelementptr",
    "icmp",
    "fcmp",
    "call",
    "tail",
    "musttail",
    "notail",
    "atomicrmw",
    "shufflevector",
    "extractvalue",
    "insertvalue",
    "indirectbr",
    "invoke",
    "callbr",
    "resume",
    "va_arg",
    "landingpad",
    "catchswitch",
    "catchpad",
    "catchret",
    "cleanuppad",
    "cleanupret",
    "ptrtoaddr",
];

pub(super) fn is_opcode(word: &str) -> bool {
    Op::spelled(Spelling::Opcode, word).is_some() || OTHER_OPCODES.contains(&word)
}

impl Reader<'_> {
    /// Reads what follows `opcode`, up to any metadata. Gives the result, if there is one.
    pub(super) fn instruction(&mut self, opcode: Token) -> Result<Option<Values>> {
        let flags = self.flags();
        let value = match (Op::spelled(Spelling::Opcode, opcode.text), opcode.text) {
            (Some(Op::Branch), _) => return self.branch().map(|()| None),
            (Some(Op::Switch), _) => return self.switch().map(|()| None),
            (Some(Op::Return), _) => return self.return_values().map(|()| None),
            (Some(Op::Store), _) => return self.store().map(|()| None),
            (Some(Op::Fence), _) => return self.fence().map(|()| None),
            (Some(Op::Unreachable), _) => {
                self.build().op(Op::Unreachable, Type::VOID, &[]);
                return Ok(None);
            }
            (Some(Op::Load), _) => return self.load().map(Some),
            (Some(Op::CmpXchg), _) => return self.compare_and_swap().map(Some),
            (Some(Op::Phi), _) => return self.phi(flags).map(Some),
            (Some(op @ (Op::Select | Op::Freeze)), _) => return self.each_member(op, flags).map(Some),
            (Some(Op::Alloca), _) => self.alloca(),
            (Some(op), _) => self.operation(op, flags),
            (_, "getelementptr") => self.element_address(flags),
            (_, "icmp") => self.comparison(Spelling::ICmp, flags),
            (_, "fcmp") => self.comparison(Spelling::FCmp, flags),
            (_, "call") => return self.call(flags),
            (_, "tail" | "musttail" | "notail") => {
                self.tokens.expect_word("call")?;
                let flags = self.flags();
                return self.call(flags);
            }
            (_, "atomicrmw") => self.atomic_update(),
            (_, "shufflevector") => self.shuffle(),
            (_, "ptrtoaddr") => self.cast(Op::PtrToInt, flags),
            (_, "extractvalue") => return self.extract_value().map(Some),
            (_, "insertvalue") => return self.insert_value().map(Some),
            (_, word) if is_opcode(word) => Err(unsupported(opcode.place, format_args!("the instruction {opcode}"))),
            _ => Err(Diagnostic::new(opcode.place, format!("{opcode} is not an instruction"))),
        };
        value.map(|value| Some(smallvec![value]))
    }

    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while let Some(flag) = Flags::named(self.tokens.word()) {
            self.tokens.take();
            flags = flags | flag;
        }
        flags
    }

    fn operation(&mut self, op: Op, flags: Flags) -> Result<Value> {
        let (ty, args): (Type, &[Value]) = match (op, op.signature()) {
            (_, Signature::Int(2) | Signature::Float(2)) => {
                let (ty, args) = self.two_operands()?;
                (ty, &{ args })
            }
            (_, Signature::Cast) => return self.cast(op, flags),
            _ => {
                let first = self.typed_operand()?;
                let ty = self.function[first].ty;
                match op {
                    Op::ExtractElement => (ty.lane(), &[first, self.next_operand()?]),
                    Op::InsertElement => (ty, &[first, self.next_operand()?, self.next_operand()?]),
                    _ => (ty, &[first]),
                }
            }
        };
        Ok(self.build().detailed(op, ty, args, flags, Detail::None))
    }

    fn two_operands(&mut self) -> Result<(Type, [Value; 2])> {
        let ty = self.value_type()?;
        let left = self.operand(ty)?;
        self.tokens.expect(b',')?;
        Ok((ty, [left, self.operand(ty)?]))
    }

    pub(super) fn cast(&mut self, op: Op, flags: Flags) -> Result<Value> {
        let from = self.typed_operand()?;
        self.tokens.expect_word("to")?;
        let ty = self.value_type()?;
        let mut builder = self.build();
        Ok(if op == Op::Bitcast {
            builder.bitcast(from, ty)
        } else {
            builder.detailed(op, ty, &[from], flags, Detail::None)
        })
    }

    fn comparison(&mut self, spelling: Spelling, flags: Flags) -> Result<Value> {
        let word = self.tokens.word();
        let op = Op::spelled(spelling, word);
        if op.is_none() && !(spelling == Spelling::FCmp && matches!(word, "true" | "false")) {
            return Err(self.tokens.expected("a comparison's predicate"));
        }
        self.tokens.take();
        let (ty, args) = self.two_operands()?;
        let ty = Type::I1.with_lanes(ty.lanes);
        Ok(match op {
            Some(op) => self.build().detailed(op, ty, &args, flags, Detail::None),
            None => self.build().constant(ty, (word == "true").into()),
        })
    }

    /// A `select` or a `freeze`, which aggregates have too.
    fn each_member(&mut self, op: Op, flags: Flags) -> Result<Values> {
        let condition = if op == Op::Select { Some(self.typed_operand()?) } else { None };
        let mut next = |is_first: bool| {
            if !is_first {
                self.tokens.expect(b',')?;
            }
            self.any_typed_operand().map(|(_, values)| values)
        };
        let first = next(condition.is_none())?;
        let second = if condition.is_some() { next(false)? } else { first.clone() };
        if first.len() != second.len() {
            return Err(self.fault("`select` takes two values of one type"));
        }
        let each = first.into_iter().zip(second).map(|(first, second)| {
            let (ty, args) = (self.ty(first), [condition.unwrap_or(first), first, second]);
            self.build().detailed(op, ty, &args[..if condition.is_some() { 3 } else { 1 }], flags, Detail::None)
        });
        Ok(each.collect())
    }

    fn shuffle(&mut self) -> Result<Value> {
        let (sources, mask) = ([self.typed_operand()?, self.next_operand()?], self.next_operand()?);
        let (ty, mask_type) = (self.function[sources[0]].ty, self.function[mask].ty);
        let mut builder = self.build();
        let mut lanes = SmallVec::<[_; 16]>::new();
        for at in 0..mask_type.lanes {
            let index = builder.lane(mask, at);
            let index = builder.function.constant_bits(index).filter(|&index| index < 2 * u64::from(ty.lanes));
            let Some(index) = index.filter(|_| mask_type.is_int() && builder.function[sources[1]].ty == ty) else {
                let message = "`shufflevector` takes two vectors of one type and constant indices of their lanes";
                return Err(Diagnostic::new(builder.place, message));
            };
            lanes.push(builder.lane(sources[usize::from(index as u8 / ty.lanes)], index as u8 % ty.lanes));
        }
        Ok(builder.vector(&lanes))
    }
}
