//! Global variables.

use super::lexer::{Kind, Token};
use super::outline::{skip_node, starts_entity, undefined};
use super::tokens::Tokens;
use super::{Reader, Result, unsupported};
use crate::ir::{Detail, Global, GlobalVariable, Inst, Op, Value};

impl<'a> Reader<'a> {
    /// Reads the variable whose name is at `start`.
    pub(super) fn global_variable(&mut self, start: Tokens<'a>) -> Result<()> {
        self.tokens = start;
        let name = self.tokens.take();
        self.tokens.expect(b'=')?;
        if matches!(name.text, "llvm.used" | "llvm.compiler.used") {
            return Ok(());
        }
        let may_be_dropped =
            matches!(self.tokens.word(), "private" | "internal" | "linkonce" | "linkonce_odr" | "weak_odr");
        let global = self.variable_definition(name).map(|variable| self.module.globals.push(variable));
        self.globals.insert(name.text, if may_be_dropped { global } else { Ok(global?) });
        Ok(())
    }

    fn variable_definition(&mut self, name: Token) -> Result<GlobalVariable> {
        let is_external = matches!(self.tokens.word(), "external" | "extern_weak");
        let mut space = 0;
        while !self.tokens.eat_word("global") && !self.tokens.eat_word("constant") {
            match self.tokens.word() {
                "addrspace" => space = self.tokens.address_space()?,
                "alias" | "ifunc" | "thread_local" => {
                    return Err(unsupported(self.tokens.next.place, self.tokens.next));
                }
                _ if self.at_keyword() => _ = self.tokens.take(),
                _ => return Err(self.tokens.expected("`global` or `constant`")),
            }
        }
        self.pointer_type(space, name.place)?;
        let ty = self.source_type()?;
        let layout = self.types.layout(ty, name.place)?;
        if !is_external && !self.tokens.eat_word("undef") && !self.tokens.eat_word("poison") {
            return Err(unsupported(self.tokens.next.place, format_args!("the initial value of {name}")));
        }
        let mut align = layout.align;
        while self.tokens.eat(b',') {
            if self.tokens.eat_word("align") {
                align = self.tokens.alignment()?;
            } else if self.tokens.word() == "comdat" {
                self.tokens.skip_attribute()?;
            } else if self.tokens.next.kind == Kind::Metadata && self.tokens.next.text != "absolute_symbol" {
                self.tokens.take();
                skip_node(&mut self.tokens)?;
            } else {
                return Err(unsupported(self.tokens.next.place, format_args!("{} on a variable", self.tokens.next)));
            }
        }
        self.tokens.eat_kind(Kind::Hash);
        if self.tokens.next.kind != Kind::End && !starts_entity(&self.tokens) {
            return Err(self.tokens.expected("the end of the variable"));
        }
        let (space, size, place) = (space as u8, layout.size, name.place);
        Ok(GlobalVariable { name: name.unescaped(), space, size, align, is_external, place })
    }

    pub(super) fn global_address(&mut self, name: Token) -> Result<Value> {
        let global: Global = match self.globals.get(name.text) {
            Some(global) => global.clone()?,
            None if self.outline.symbols.contains(name.text) => {
                return Err(unsupported(name.place, format_args!("the address of {name}")));
            }
            None => return Err(undefined(name)),
        };
        let ty = self.pointer_type(self.module.globals[global].space.into(), name.place)?;
        let inst = Inst::new(Op::GlobalAddress, ty, Detail::Global(global), name.place);
        Ok(*self.locals.addresses.entry(global).or_insert_with(|| self.function.create(inst, &[])))
    }
}
