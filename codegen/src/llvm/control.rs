//! Phis and the instructions that end a block.

use smallvec::smallvec;

use super::types::SourceType;
use super::{Reader, Result, Values};
use crate::ir::{Block, Detail, Flags, Op, Type};

impl Reader<'_> {
    pub(super) fn phi(&mut self, flags: Flags) -> Result<Values> {
        let (place, ty) = (self.tokens.next.place, self.source_type()?);
        let leaves = self.leaves(ty, place)?;
        let phis: Values =
            leaves.iter().map(|&(_, ty)| self.build().detailed(Op::Phi, ty, &[], flags, Detail::None)).collect();
        // Instructions that compute a constant operand must come before the edge, and the entry is before all edges.
        let block = std::mem::replace(&mut self.block, Block::ENTRY);
        loop {
            self.tokens.expect(b'[')?;
            let built = self.function.body(Block::ENTRY).len();
            let values = self.any_operand(ty)?;
            let is_built = self.function.body(Block::ENTRY).len() > built;
            self.tokens.expect(b',')?;
            let from = self.block_name()?;
            self.tokens.expect(b']')?;
            for (&phi, value) in phis.iter().zip(values) {
                // A block that comes by several edges is listed for each, and a constant would be built each time.
                if !(is_built && self.function.targets(phi).contains(&from)) {
                    self.function.add_incoming(phi, from, value);
                }
            }
            if !self.tokens.eat_operand_comma() {
                self.block = block;
                return Ok(phis);
            }
        }
    }

    fn label(&mut self) -> Result<Block> {
        self.tokens.expect(b',')?;
        self.tokens.expect_word("label")?;
        self.block_name()
    }

    pub(super) fn branch(&mut self) -> Result<()> {
        if self.tokens.eat_word("label") {
            return self.block_name().map(|target| self.build().jump(target));
        }
        let (condition, if_true, if_false) = (self.typed_operand()?, self.label()?, self.label()?);
        self.build().branch(condition, if_true, if_false);
        Ok(())
    }

    pub(super) fn switch(&mut self) -> Result<()> {
        let (mut args, mut targets) = (vec![self.typed_operand()?], vec![self.label()?]);
        self.tokens.expect(b'[')?;
        while !self.tokens.eat(b']') {
            // As at any depth, only a constant can stand here.
            args.push(self.nested(Self::typed_operand)?);
            targets.push(self.label()?);
        }
        let mut cases = args[1..].to_vec();
        cases.sort_unstable();
        if cases.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(self.fault("`switch` has a case twice"));
        }
        let switch = self.build().op(Op::Switch, Type::VOID, &args);
        self.function.set_targets(switch, &targets);
        Ok(())
    }

    pub(super) fn return_values(&mut self) -> Result<()> {
        let values = match self.source_type()? {
            SourceType::Value(Type::VOID) => smallvec![],
            ty => self.any_operand(ty)?,
        };
        self.build().op(Op::Return, Type::VOID, &values);
        Ok(())
    }
}
