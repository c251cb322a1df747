//! Global variables.

use opsmith_core::Diagnostic;

use super::lexer::{Kind, Token};
use super::metadata::skip_node;
use super::outline::{Class, Entity, Linkage, starts_entity};
use super::symbols::{Pending, Symbol};
use super::{Reader, Result, unsupported};
use crate::ir::{Global, GlobalVariable, Op, Value};

impl<'a> Reader<'a> {
    /// The variable, and the space that its source gives it. Its initial value is read later, as it may name itself.
    pub(super) fn variable(&mut self, symbol: Symbol) -> Result<(Global, u8)> {
        if let Some(&known) = self.symbols.variables.get(&symbol) {
            return Ok(known);
        }
        let entity = self.entity(symbol);
        let new = self.detour(symbol.0, entity.start, |this| this.variable_definition(entity))?;
        self.symbols.variables.insert(symbol, new);
        Ok(new)
    }

    fn variable_definition(&mut self, entity: &Entity) -> Result<(Global, u8)> {
        let place = entity.name.place;
        let (mut space, mut is_host_written) = (0, false);
        while !matches!(self.tokens.word(), "global" | "constant") {
            is_host_written |= self.tokens.word() == "externally_initialized";
            match self.tokens.word() {
                "addrspace" => space = self.tokens.address_space()?,
                "appending" => return Err(unsupported(place, entity.name)),
                "ifunc" | "thread_local" => return Err(unsupported(self.tokens.next.place, self.tokens.next)),
                _ if self.at_keyword() => _ = self.tokens.take(),
                _ => return Err(self.tokens.expected("`global` or `constant`")),
            }
        }
        let is_constant = self.tokens.take().text == "constant";
        let space = self.pointer_type(space, place)?.space().ok_or_else(|| unsupported(place, "this address space"))?;
        let ty = self.source_type()?;
        let (layout, is_external) = (self.layout(ty, place)?, entity.linkage == Linkage::Declared);
        let variable = GlobalVariable {
            name: self.variable_name(entity),
            space: if space == 0 { self.target.global_space() } else { space },
            size: layout.size,
            align: layout.align,
            is_external,
            is_constant,
            is_visible: entity.linkage != Linkage::Local || is_host_written,
            bytes: Vec::new(),
            addresses: Vec::new(),
            place,
        };
        let global = self.module.globals.push(variable);
        if is_external {
            self.variable_trailer(global)?;
        } else {
            self.symbols.pending.push_back((self.unit, self.tokens, Pending::Initializer(global, ty)));
        }
        Ok((global, space))
    }

    /// A name that one source keeps to itself changes if another has it too.
    fn variable_name(&mut self, entity: &Entity) -> String {
        let mut name = entity.name.unescaped();
        while entity.linkage == Linkage::Local
            && (self.symbols.is_shared(&name) || !self.symbols.local_names.insert(name.clone()))
        {
            name = format!("{name}_{}", self.module.globals.len());
        }
        name
    }

    /// Reads what follows the initial value.
    pub(super) fn variable_trailer(&mut self, global: Global) -> Result<()> {
        while self.tokens.eat(b',') {
            match self.tokens.word() {
                "align" => {
                    self.tokens.take();
                    self.module.globals[global].align = self.tokens.alignment()?;
                }
                "section" | "partition" | "code_model" => {
                    self.tokens.take();
                    self.tokens.expect_kind(Kind::String, "a string")?;
                }
                word if word == "comdat" || word.contains("sanitize") => self.tokens.skip_attribute()?,
                _ if self.tokens.next.kind == Kind::Metadata && self.tokens.next.text != "absolute_symbol" => {
                    self.tokens.take();
                    skip_node(&mut self.tokens)?;
                }
                _ => {
                    return Err(unsupported(
                        self.tokens.next.place,
                        format_args!("{} on a variable", self.tokens.next),
                    ));
                }
            }
        }
        self.tokens.eat_kind(Kind::Hash);
        if self.tokens.next.kind != Kind::End && !starts_entity(&self.tokens) {
            return Err(self.tokens.expected("the end of the variable"));
        }
        Ok(())
    }

    pub(super) fn global_address(&mut self, name: Token<'a>) -> Result<Value> {
        let symbol = self.resolve(name)?;
        if !matches!(self.entity(symbol).class, Class::Variable) {
            let message = format!("taking the address of the function {name} is not supported; call it directly");
            return Err(Diagnostic::new(name.place, message));
        }
        let (global, stated_space) = self.variable(symbol)?;
        let ty = self.pointer_type(self.module.globals[global].space.into(), name.place)?;
        let (address, stated) =
            (self.function.address(global, ty), self.pointer_type(stated_space.into(), name.place)?);
        Ok(if stated == ty { address } else { self.build().op(Op::AddrSpaceCast, stated, &[address]) })
    }
}
