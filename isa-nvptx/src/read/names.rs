//! Gives each register, variable and label its number.

use std::mem::take;

use opsmith_core::{Operand, ParseError};
use opsmith_nvptx_defs::text::{Lookup, Named};
use opsmith_nvptx_defs::types::DataType;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::{Found, Meaning, Scopes, What};
use super::usage::Usage;
use crate::tree::{Body, Element, FunctionId, LabelId, Register, StateSpace, Variable, VariableId};

#[derive(Clone, Copy)]
enum Label {
    Awaited,
    Defined,
    /// It was awaited in an inner scope, and has turned out to be this one of an outer scope.
    Same(u32),
}

/// The numbers of those names of a range that have been used, by the range's variable and the number in the name.
type Members = FxHashMap<(u32, u32), u32>;

#[derive(Default)]
pub struct Resolver {
    keeps: bool,
    pub scopes: Scopes,
    pub variables: Vec<Variable>,
    pub usage: Usage,
    /// The labels in the `.metadata_section`.
    pub events: FxHashSet<Vec<u8>>,
    /// How many variables there were where each open scope began.
    marks: Vec<usize>,
    /// The tables of the function that is being read.
    body: Body,
    register_members: Members,
    variable_members: Members,
    /// Without a tree, registers need only differ from each other, and a range has a run of numbers.
    next_register: u32,
    labels: Vec<Label>,
    /// Each use of a label before its definition, with its offset.
    forward_uses: Vec<(u32, u32)>,
}

impl Resolver {
    pub fn new(keeps: bool) -> Self {
        Self { keeps, ..Self::default() }
    }

    pub fn in_body(&self) -> bool {
        self.scopes.depth() > 0
    }

    pub fn open(&mut self) {
        self.marks.push(self.variables.len());
        self.scopes.open();
    }

    /// Ends a scope. The labels that it still awaits may be defined further out.
    pub fn close(&mut self) {
        let (mut awaited, is_nested) = (Vec::new(), self.scopes.depth() > 1);
        self.scopes.close(|name, meaning| {
            if meaning.what == What::Awaited && is_nested {
                awaited.push((name.to_vec(), meaning));
            }
        });
        for (name, meaning) in awaited {
            match self.scopes.single_here(&name) {
                Some(outer) => self.labels[meaning.id as usize] = Label::Same(outer.id),
                None => self.scopes.set(&name, meaning),
            }
        }
        if let Some(mark) = self.marks.pop().filter(|_| !self.keeps) {
            self.variables.truncate(mark);
        }
    }

    pub fn add(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        VariableId(self.variables.len() as u32 - 1)
    }

    /// Declares a variable in the innermost scope, and says whether its names were free. Registers need no `named`.
    pub fn declare(&mut self, variable: Variable, named: Named) -> (VariableId, bool) {
        let declaration = VariableId(self.variables.len() as u32);
        let meaning = match (variable.space, variable.element) {
            (StateSpace::Reg, Element::Data(ty, lanes)) => {
                let id = match variable.count {
                    count if !self.keeps => {
                        let next = self.next_register.wrapping_add(count.unwrap_or(1));
                        std::mem::replace(&mut self.next_register, next)
                    }
                    Some(_) => declaration.0,
                    None => self.add_register(Register { declaration, member: None, ty, lanes }),
                };
                Meaning { what: What::Register(ty, lanes), id }
            }
            _ => Meaning { what: What::Symbol(named), id: declaration.0 },
        };
        if variable.space == StateSpace::Shared {
            self.usage.declare_shared(declaration, &variable);
        }
        let was_free = self.scopes.declare(variable.name.as_bytes(), variable.count, meaning);
        if self.keeps || matches!(meaning.what, What::Symbol(_)) {
            self.variables.push(variable);
        }
        (declaration, was_free)
    }

    fn add_register(&mut self, register: Register) -> u32 {
        self.body.registers.push(register);
        self.body.registers.len() as u32 - 1
    }

    /// The number that a name of a range has in the tree.
    #[inline(never)]
    fn member(&mut self, Meaning { what, id }: Meaning, member: u32) -> u32 {
        let Self { body: Body { registers, .. }, variables, .. } = self;
        if let What::Register(ty, lanes) = what {
            return *self.register_members.entry((id, member)).or_insert_with(|| {
                registers.push(Register { declaration: VariableId(id), member: Some(member), ty, lanes });
                registers.len() as u32 - 1
            });
        }
        *self.variable_members.entry((id, member)).or_insert_with(|| {
            let range = &variables[id as usize];
            variables.push(Variable { name: format!("{}{member}", range.name), count: None, ..range.clone() });
            variables.len() as u32 - 1
        })
    }

    #[inline(always)]
    fn operand(&mut self, Found { meaning, member, .. }: Found) -> Option<Operand> {
        let id = match (member, meaning.what) {
            (Some(member), _) if self.keeps => self.member(meaning, member),
            (Some(member), What::Register(..)) => meaning.id.wrapping_add(member),
            _ => meaning.id,
        };
        match meaning.what {
            What::Register(ty, lanes) => Some(ty.vector_register(id, lanes)),
            What::Symbol(named) => {
                if named == Named::Shared {
                    self.usage.name_shared(VariableId(meaning.id));
                }
                Some(named.symbol(id))
            }
            What::Awaited => None,
        }
    }

    /// The function or kernel that is in scope under `name`, which stands at `offset`.
    pub fn function(&self, name: &str, offset: usize) -> Result<FunctionId, ParseError> {
        match self.scopes.find(name.as_bytes()).map(|found| found.meaning) {
            Some(Meaning { what: What::Symbol(Named::Function | Named::Kernel), id }) => Ok(FunctionId(id)),
            _ => Err(ParseError::new(offset, format_args!("`{name:.128}` is no function that is declared above"))),
        }
    }

    /// What a name is that no scope has. Special registers are for the caller to find.
    #[inline(never)]
    fn unscoped(&mut self, name: &[u8], offset: usize) -> Option<Operand> {
        if name.starts_with(b"%perctamemory") {
            self.usage.block_memory.get_or_insert(offset);
        }
        self.events.contains(name).then(|| Named::Event.symbol(self.add_label(name)))
    }

    fn add_label(&mut self, name: &[u8]) -> u32 {
        self.body.labels.extend(self.keeps.then(|| String::from_utf8_lossy(name).into_owned()));
        self.labels.push(Label::Awaited);
        self.labels.len() as u32 - 1
    }

    /// Defines a label in the innermost scope, and says whether its name was free.
    pub fn define_label(&mut self, name: &[u8], named: Named) -> (LabelId, bool) {
        let id = match self.scopes.single_here(name) {
            Some(Meaning { what: What::Awaited, id }) if named == Named::Label => id,
            Some(Meaning { what: What::Awaited, .. }) | None => self.add_label(name),
            Some(_) => return (LabelId(self.add_label(name)), false),
        };
        self.labels[id as usize] = Label::Defined;
        self.scopes.set(name, Meaning { what: What::Symbol(named), id });
        (LabelId(id), true)
    }

    /// The one number that all uses of this label share.
    pub fn shared_label(&self, mut id: u32) -> u32 {
        while let Some(&Label::Same(outer)) = self.labels.get(id as usize) {
            id = outer;
        }
        id
    }

    /// The offsets of the uses of labels that the function has not defined.
    pub fn missing_labels(&self) -> impl Iterator<Item = usize> {
        let is_missing = |id| matches!(self.labels[self.shared_label(id) as usize], Label::Awaited);
        self.forward_uses.iter().filter(move |(id, _)| is_missing(*id)).map(|(_, offset)| *offset as usize)
    }

    /// The tables of the function that has ended.
    pub fn take_body(&mut self) -> Body {
        self.labels.clear();
        self.forward_uses.clear();
        self.register_members = Members::default();
        take(&mut self.body)
    }
}

impl Lookup for Resolver {
    #[inline]
    fn find(&mut self, name: &[u8], offset: usize) -> Option<Operand> {
        match self.scopes.find(name) {
            Some(found) => self.operand(found),
            None => self.unscoped(name, offset),
        }
    }

    #[inline(always)]
    fn usual_register(&mut self, name: &[u8]) -> Option<(DataType, u32)> {
        let (meaning, member) = self.scopes.member_here(name)?;
        let What::Register(ty, 1) = meaning.what else { return None };
        Some((ty, if self.keeps { self.member(meaning, member) } else { meaning.id.wrapping_add(member) }))
    }

    fn element_size(&self, symbol: Operand) -> Option<u32> {
        let variable = self.variables.get(VariableId::of(symbol)?.0 as usize)?;
        (!variable.dimensions.is_empty()).then(|| variable.element.size())
    }

    /// As in `ptxas`, a name that is in scope already wins over a label that the innermost scope defines later.
    fn label(&mut self, name: &[u8], offset: usize) -> Operand {
        let found = self.scopes.find(name);
        if let Some(operand) = found.and_then(|found| self.operand(found)) {
            return operand;
        }
        let id = found.filter(|found| found.is_here).map(|found| found.meaning.id).unwrap_or_else(|| {
            let id = self.add_label(name);
            self.scopes.set(name, Meaning { what: What::Awaited, id });
            id
        });
        self.forward_uses.push((id, offset as u32));
        Named::Label.symbol(id)
    }
}
