//! The instructions that neither touch memory nor call.

use opsmith_core::Diagnostic;
use smallvec::SmallVec;

use super::lexer::Token;
use super::{Reader, Result, unsupported};
use crate::ir::{Block, Detail, Flags, Op, Signature, Spelling, Type, Value};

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
    "alloca",
    "switch",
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
    /// Reads what follows `opcode`, up to any metadata. Gives the result, or the instruction, if one stays.
    pub(super) fn instruction(&mut self, opcode: Token) -> Result<Option<Value>> {
        if matches!(opcode.text, "tail" | "musttail" | "notail") {
            self.tokens.expect_word("call")?;
            return self.call();
        }
        if opcode.text == "call" {
            return self.call();
        }
        let flags = self.flags();
        let value = match (opcode.text, Op::spelled(Spelling::Opcode, opcode.text)) {
            (_, Some(Op::Branch)) => return self.branch().map(|()| None),
            (_, Some(op)) => self.operation(op, flags),
            ("getelementptr", _) => self.element_address(flags),
            ("icmp", _) => self.comparison(Spelling::ICmp, flags),
            ("fcmp", _) => self.comparison(Spelling::FCmp, flags),
            ("atomicrmw", _) => self.atomic_update(),
            ("shufflevector", _) => self.shuffle(),
            ("extractvalue", _) => self.pair_member(),
            (word, _) if is_opcode(word) => Err(unsupported(opcode.place, format_args!("the instruction {opcode}"))),
            _ => Err(Diagnostic::new(opcode.place, format!("{opcode} is not an instruction"))),
        };
        value.map(Some)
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
            (Op::Phi, _) => return self.phi(flags),
            (Op::Load | Op::Store | Op::Fence | Op::CmpXchg, _) => return self.access(op),
            (Op::Unreachable, _) => (Type::VOID, &[]),
            (Op::Return, _) => match self.result_type()? {
                Type::VOID => (Type::VOID, &[]),
                ty => (Type::VOID, &[self.operand(ty)?]),
            },
            _ => {
                let first = self.typed_operand()?;
                let ty = self.function[first].ty;
                match op {
                    Op::ExtractElement => (ty.lane(), &[first, self.next_operand()?]),
                    Op::InsertElement => (ty, &[first, self.next_operand()?, self.next_operand()?]),
                    Op::Select => {
                        let if_true = self.next_operand()?;
                        (self.function[if_true].ty, &[first, if_true, self.next_operand()?])
                    }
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
            None => self.splat_bits(ty, (word == "true").into()),
        })
    }

    fn phi(&mut self, flags: Flags) -> Result<Value> {
        let ty = self.value_type()?;
        let phi = self.build().detailed(Op::Phi, ty, &[], flags, Detail::None);
        // Instructions that compute a constant operand must come before the edge, and the entry is before all edges.
        let block = std::mem::replace(&mut self.block, Block::ENTRY);
        loop {
            self.tokens.expect(b'[')?;
            let value = self.operand(ty)?;
            self.tokens.expect(b',')?;
            let from = self.block_name()?;
            self.tokens.expect(b']')?;
            self.function.add_incoming(phi, from, value);
            if !self.tokens.eat_operand_comma() {
                self.block = block;
                return Ok(phi);
            }
        }
    }

    fn branch(&mut self) -> Result<()> {
        if self.tokens.eat_word("label") {
            return self.block_name().map(|target| self.build().jump(target));
        }
        let condition = self.typed_operand()?;
        let mut next_target = || {
            self.tokens.expect(b',')?;
            self.tokens.expect_word("label")?;
            self.block_name()
        };
        let (if_true, if_false) = (next_target()?, next_target()?);
        self.build().branch(condition, if_true, if_false);
        Ok(())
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
