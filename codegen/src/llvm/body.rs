//! A function's body: its blocks and statements.

use opsmith_core::Diagnostic;

use super::lexer::Kind;
use super::metadata::skip_node;
use super::{Reader, Result};
use crate::analysis::Cfg;
use crate::ir::{Block, Detail, Flags, Op, Type};

impl Reader<'_> {
    /// Reads through the closing brace.
    pub(super) fn body(&mut self) -> Result<()> {
        let mut entry = Some(Block::ENTRY);
        while entry.is_some() || !self.tokens.eat(b'}') {
            let label = self.tokens.eat_kind(Kind::Label);
            self.define_block(label, entry.take())?;
            while self.function.terminator(self.block).is_none() {
                self.statement()?;
            }
        }
        self.close_names()?;
        self.check_late_allocas()
    }

    fn statement(&mut self) -> Result<()> {
        self.place = self.tokens.next.place;
        match self.tokens.next.kind {
            Kind::Hash if self.tokens.next.text.starts_with("dbg_") => return self.tokens.skip_attribute(),
            Kind::Mark(b'}') | Kind::Label => {
                return Err(self.tokens.expected("`br`, `ret` or `unreachable` at the end of the block"));
            }
            _ => {}
        }
        let name = self.tokens.eat_kind(Kind::Local);
        if name.is_some() {
            self.tokens.expect(b'=')?;
        }
        let opcode = self.tokens.expect_kind(Kind::Word, "an instruction")?;
        let first_new = self.function.body(self.block).len();
        let values = self.instruction(opcode)?;
        self.attachments(first_new)?;
        match (name, values) {
            (_, Some(mut values)) => self.define(name, &mut values),
            (Some(name), None) => Err(Diagnostic::new(name.place, format!("{opcode} gives no value to name here"))),
            (None, None) => Ok(()),
        }
    }

    /// Reads the metadata of the instructions that stand in the block from `first` on.
    fn attachments(&mut self, first: usize) -> Result<()> {
        while self.tokens.eat(b',') {
            let name = self.tokens.expect_kind(Kind::Metadata, "metadata")?;
            let flags = match name.text {
                "invariant.load" => Flags::INVARIANT,
                "nontemporal" => Flags::NONTEMPORAL,
                "llvm.loop" => {
                    if self.outline().forbids_unrolling(self.tokens) {
                        self.function.rolled_loops.insert(self.place);
                    }
                    Flags::NONE
                }
                "mmra" => {
                    self.limit_fence(first)?;
                    Flags::NONE
                }
                "fpmath" => {
                    self.allowed_error(first)?;
                    continue;
                }
                _ => Flags::NONE,
            };
            skip_node(&mut self.tokens)?;
            for at in (first..self.function.body(self.block).len()).filter(|_| flags != Flags::NONE) {
                let value = self.function.body(self.block)[at];
                if matches!(self.function[value].op, Op::Load | Op::Store) {
                    self.function[value].flags = self.function[value].flags | flags;
                }
            }
        }
        Ok(())
    }

    fn limit_fence(&mut self, first: usize) -> Result<()> {
        if let [fence] = self.function.body(self.block)[first..]
            && let (Op::Fence, Detail::Access(access)) = (self.function[fence].op, &mut self.function[fence].detail)
        {
            let tags = self.outlines[self.unit].tags(self.tokens)?.into_iter();
            let mut spaces = tags.filter_map(|[key, value]| self.target.fenced_space(key, value)).peekable();
            access.is_local = spaces.peek().is_some() && spaces.all(|space| space == self.target.workgroup_space());
        }
        Ok(())
    }

    fn allowed_error(&mut self, first: usize) -> Result<()> {
        let mut node = self.outline().node_elements(&mut self.tokens)?;
        node.expect_word("float")?;
        let ulps = f32::from_bits(super::constants::float_bits(node.next, Type::F32)? as u32);
        if let Some(&last) = self.function.body(self.block)[first..].last()
            && self.function[last].detail == Detail::None
        {
            self.function[last].detail = Detail::Ulps(ulps);
        }
        Ok(())
    }

    /// An `alloca` is one object for the whole call, which is right only if it runs at most once.
    fn check_late_allocas(&self) -> Result<()> {
        if self.locals.late_allocas.is_empty() {
            return Ok(());
        }
        let cfg = Cfg::new(&self.function);
        let (mut in_cycle, mut reach) = (Vec::new(), None);
        for &block in cfg.reverse_postorder() {
            reach = reach.max(cfg.predecessors(block).last().map(|&from| cfg.position(from)));
            in_cycle.push(reach >= Some(cfg.position(block)));
        }
        match self
            .locals
            .late_allocas
            .iter()
            .find(|(block, _)| in_cycle.get(cfg.position(*block) as usize) == Some(&true))
        {
            Some(&(_, slot)) => Err(Diagnostic::new(
                self.function[slot].place,
                "`alloca` in a loop is not supported; move it to the entry block",
            )),
            None => Ok(()),
        }
    }
}
