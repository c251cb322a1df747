//! The statements of a function.

use std::mem::take;

use opsmith_core::{Instruction, Operand, ParseError};
use opsmith_nvptx_defs::Call;
use opsmith_nvptx_defs::text::{Lookup, Named};

use super::names::Resolver;
use super::{Parser, Result};
use crate::gates;
use crate::tree::*;

/// How many scopes can be open inside a function's own.
const MAX_DEPTH: u16 = 1000;

impl Parser<'_> {
    /// Reads from `{` through its `}`, and ends the scope that holds the parameters.
    pub(super) fn body(&mut self, name: &str, is_kernel: bool) -> Body {
        self.tokens.advance(1);
        while self.names.in_body() {
            let start = *self.tokens;
            if self.tokens.at_end() || self.at_definition() {
                self.unclosed(name);
            } else if let Err(fault) = self.statement(is_kernel) {
                self.recover(start, fault);
            }
        }
        for offset in self.names.missing_labels().filter(|_| !self.is_cut_off) {
            let mut tokens = self.tokens.at(offset);
            let name = tokens.name().unwrap_or_default();
            let message = match tokens.peek() {
                b'<' => format!("not all labels of `{name:.128}<..>` are defined"),
                _ => format!("there is no label `{name:.128}` in this scope or one around it"),
            };
            self.faults.push(ParseError::new(offset, message));
        }
        let mut statements = take(&mut self.statements);
        statements.iter_mut().for_each(|statement| self.share_labels(statement));
        Body { statements, ..self.names.take_body() }
    }

    /// Whether a kernel starts here, or a function with a body, so that the `}` before it must be missing.
    #[inline]
    fn at_definition(&self) -> bool {
        let mut ahead = self.tokens;
        if !matches!(ahead.rest(), [b'.', b'e' | b'f' | b'v' | b'w', ..]) {
            return false;
        }
        ahead.keyword(Linkage::named);
        let is_function = matches!(ahead.peek_text(), ".func" | ".entry");
        is_function && {
            ahead.advance(1);
            ahead.skip_header();
            ahead.peek() == b'{'
        }
    }

    #[cold]
    fn unclosed(&mut self, name: &str) {
        if !self.is_cut_off {
            self.faults.push(self.tokens.expected(format_args!("the `}}` that ends `{name:.128}`")));
        }
        self.is_cut_off |= self.tokens.at_end();
        while self.names.in_body() {
            self.names.close();
        }
    }

    #[inline]
    fn statement(&mut self, is_kernel: bool) -> Result {
        match self.tokens.peek() {
            b'.' => self.directive(is_kernel),
            b'{' => self.open_scope(),
            b'}' => {
                self.tokens.advance(1);
                self.names.close();
                self.statements.extend((self.keeps && self.names.in_body()).then_some(Statement::Close));
                Ok(())
            }
            b'#' => self.tokens.line_marker(),
            _ if self.at_label() => self.label(),
            _ => self.instruction(),
        }
    }

    #[inline]
    fn instruction(&mut self) -> Result {
        let start = self.tokens.offset();
        match &mut self.survey {
            None => self.reader.read(&mut self.tokens, &mut self.names, &mut self.inst)?,
            Some(survey) => survey.read(&mut self.tokens, &mut self.names, &mut self.inst)?,
        }
        if self.inst.desc() == Call::DESC {
            let checked = self.check_call();
            self.note(start, checked);
        } else if self.has_groups && self.names.usage.mixes_groups(self.inst.view()) {
            self.fault(start, "a kernel must keep to one `.cta_group`, and a line above has the other");
        }
        if self.keeps {
            let place = self.lines.place(self.tokens.text, start);
            self.statements.push(Statement::Instruction(Operation::new(self.inst.view(), Some(place))));
        }
        Ok(())
    }

    fn open_scope(&mut self) -> Result {
        if self.names.scopes.depth() > MAX_DEPTH {
            self.fault(self.tokens.offset(), format_args!("scopes nest at most {MAX_DEPTH} deep"));
            self.give_up();
            return Ok(());
        }
        self.tokens.advance(1);
        self.names.open();
        self.keep(|| Statement::Open);
        Ok(())
    }

    fn directive(&mut self, is_kernel: bool) -> Result {
        let start = self.tokens.offset();
        match self.tokens.peek_text() {
            ".loc" => self.location(),
            ".loc_intermediate" => self.intermediate_location(),
            ".pragma" => {
                self.pragmas(Some(is_kernel), |parser, text| parser.keep(|| Statement::Pragma(text.to_owned())))
            }
            ".alias" => self.alias().map(|id| self.keep(|| Statement::Alias(id))),
            word @ (".branchtargets" | ".calltargets" | ".callprototype") => {
                Err(self.tokens.error(format_args!("`{word}` needs a label before it")))
            }
            word @ (".file" | ".section" | ".metadata_section" | ".nv_intermediate_source_section") => {
                Err(self.tokens.error(format_args!("`{word}` belongs outside the functions")))
            }
            _ => match (self.tokens.keyword(Linkage::named), self.tokens.peek_text()) {
                (linkage, ".func") => self.function(linkage, start),
                (Some(linkage), _) => {
                    Err(ParseError::new(start, format_args!("`{linkage}` belongs outside the functions")))
                }
                (None, _) => self.variables(None, "an instruction, a variable or a directive"),
            },
        }
    }

    #[inline(always)]
    fn at_label(&self) -> bool {
        let mut ahead = *self.tokens;
        ahead.word();
        ahead.peek() == b':'
    }

    fn label(&mut self) -> Result {
        let (start, name) = (self.tokens.offset(), self.tokens.name()?);
        self.tokens.advance(1);
        let named = match self.tokens.peek() {
            b'.' => match self.tokens.peek_text() {
                ".branchtargets" => Named::BranchTargets,
                ".calltargets" => Named::CallTargets,
                ".callprototype" => Named::Prototype,
                _ => Named::Label,
            },
            _ => Named::Label,
        };
        let (label, was_free) = self.names.define_label(name.as_bytes(), named);
        if !was_free {
            self.declared_twice(start);
        }
        match named {
            Named::BranchTargets => self.branch_targets(label),
            Named::CallTargets => self.call_targets(label),
            Named::Prototype => self.prototype(label),
            _ => {
                self.keep(|| Statement::Label(label));
                Ok(())
            }
        }
    }

    fn branch_targets(&mut self, label: LabelId) -> Result {
        self.require(gates::BRANCH_TARGETS, self.tokens.offset());
        let labels = self.targets(|names, name, start| {
            let label = label_id(names.label(name.as_bytes(), start));
            label.ok_or_else(|| ParseError::new(start, format_args!("`{name:.128}` is no label")))
        })?;
        self.keep(|| Statement::BranchTargets(label, labels));
        self.tokens.expect(b';')
    }

    fn call_targets(&mut self, label: LabelId) -> Result {
        let functions = self.targets(|names, name, start| names.function(name, start))?;
        self.functions.list(Named::CallTargets.symbol(label.0), functions.iter().copied());
        self.keep(|| Statement::CallTargets(label, functions));
        self.tokens.expect(b';')
    }

    /// Reads a directive with a list of names, in which `a<2>` stands for `a0, a1`.
    fn targets<T>(&mut self, resolve: impl Fn(&mut Resolver, &str, usize) -> Result<T>) -> Result<Vec<T>> {
        let mut targets = Vec::new();
        self.tokens.word();
        self.tokens.list(|tokens| {
            let (start, name) = (tokens.offset(), tokens.name()?);
            let Some(count) = tokens.count()? else {
                return resolve(&mut self.names, name, start).map(|target| targets.push(target));
            };
            let spare = self.spare_letters.checked_sub((count as usize).saturating_mul(name.len() + 1));
            self.spare_letters = spare.ok_or_else(|| ParseError::new(start, "the ranges name too many targets"))?;
            (0..count).try_for_each(|number| {
                resolve(&mut self.names, &format!("{name}{number}"), start).map(|target| targets.push(target))
            })
        })?;
        Ok(targets)
    }

    /// A label that several scopes awaited has had a number in each.
    fn share_labels(&self, statement: &mut Statement) {
        let shared = |label: LabelId| LabelId(self.names.shared_label(label.0));
        match statement {
            Statement::BranchTargets(_, labels) => labels.iter_mut().for_each(|label| *label = shared(*label)),
            Statement::Instruction(operation) => {
                for operand in &mut operation.operands {
                    *operand = label_id(*operand).map_or(*operand, |label| shared(label).operand());
                }
            }
            _ => {}
        }
    }
}

/// A label that stands for a place in the code.
fn label_id(operand: Operand) -> Option<LabelId> {
    LabelId::of(operand).filter(|_| Named::of(operand) == Some(Named::Label))
}
