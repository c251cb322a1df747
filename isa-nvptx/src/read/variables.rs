//! Declarations of variables, registers and parameters.

use opsmith_core::{MAX_NESTING, ParseError};
use opsmith_nvptx_defs::text::Named;
use opsmith_nvptx_defs::types::{DataType, Nature};

use super::scopes::What;
use super::tokens::is_reserved;
use super::{Parser, Result};
use crate::gates;
use crate::tree::*;

const MAX_VECTOR_BYTES: u32 = 16;
const MAX_ARGUMENT_ALIGNMENT: u32 = 128;
const MAX_CONSTANT_BYTES: u64 = 64 << 10;

/// Where a variable is declared.
#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    Module,
    Body,
    KernelParameter,
    Parameter,
    Result,
}

impl Site {
    /// What the variable is to an instruction.
    pub fn named(self, variable: &Variable) -> Named {
        match (variable.element, variable.space, self) {
            (Element::Opaque(Opaque::Texture), ..) => Named::Texture,
            (Element::Opaque(Opaque::Sampler), ..) => Named::Sampler,
            (Element::Opaque(Opaque::Surface), ..) => Named::Surface,
            (_, StateSpace::Global, _) => Named::Global,
            (_, StateSpace::Const, _) => Named::Const,
            (_, StateSpace::Shared, _) => Named::Shared,
            (_, StateSpace::Local, _) => Named::Local,
            (.., Self::KernelParameter) => Named::KernelParameter,
            (.., Self::Parameter) => Named::Parameter,
            (.., Self::Result) => Named::Result,
            _ => Named::Argument,
        }
    }

    /// The first rule that `variable` breaks here.
    fn refusal(self, variable: &Variable) -> Option<&'static str> {
        use StateSpace::{Const, Global, Local, Param, Reg, Shared};
        let Variable { space, element, linkage, .. } = *variable;
        let (is_extern, is_opaque) = (linkage == Some(Linkage::Extern), matches!(element, Element::Opaque(_)));
        let is_vector = matches!(element, Element::Data(_, 2..));
        let is_predicate = matches!(element, Element::Data(DataType::Pred, _));
        let has_attribute = variable.is_managed || variable.unified.is_some();
        let may_be_unsized = is_extern || matches!(self, Self::Parameter);
        Some(match (self, space) {
            (Self::Module, Reg | Local | Param) => "`.reg`, `.local` and `.param` belong inside a function",
            (Self::KernelParameter, _) if space != Param => "a kernel's parameter must be in `.param`",
            (Self::Parameter | Self::Result, Global | Const | Shared | Local) => {
                "a function's parameter must be in `.param` or `.reg`"
            }
            _ if is_opaque && !matches!((self, space), (Self::Module, Global) | (Self::KernelParameter, _)) => {
                "a texture, a sampler or a surface is either `.global` outside the functions, or a kernel's parameter"
            }
            _ if is_predicate && (space != Reg || is_vector) => "a `.pred` must be a single register",
            _ if element.size() > MAX_VECTOR_BYTES => "a vector has at most 128 bits; use an array",
            (_, Param) if is_vector => "`.param` takes no vector; use an array of `.b8` with `.align`",
            (_, Reg) if !variable.dimensions.is_empty() => "registers cannot be an array; number them, as in `%r<4>`",
            (Self::Body | Self::Parameter | Self::Result, Param) if variable.alignment() > MAX_ARGUMENT_ALIGNMENT => {
                "what a call passes is aligned to at most 128 bytes"
            }
            _ if variable.pointer.is_some() && self != Self::KernelParameter => "`.ptr` is for a kernel's parameters",
            _ if has_attribute && space != Global => "`.attribute` is for variables in `.global`",
            _ if linkage == Some(Linkage::Common) && space != Global => "`.common` is for variables in `.global`",
            _ if variable.initializer.is_some() && is_extern => "an `.extern` variable has no initial value",
            _ if variable.initializer.is_some() && !space.takes_initial_value() => {
                "only a variable in `.global` or `.const` can have an initial value"
            }
            _ if variable.is_unsized() && !may_be_unsized => {
                "this array needs a length; only an `.extern` one or a function's last parameter can do without"
            }
            _ => return None,
        })
    }
}

impl Parser<'_> {
    /// Reads a declaration of one or more variables. `expected` names all that could have stood here.
    pub(super) fn variables(&mut self, linkage: Option<Linkage>, expected: &str) -> Result {
        let site = if self.names.in_body() { Site::Body } else { Site::Module };
        let shared = Variable { linkage, ..self.specifiers(expected)? };
        loop {
            let start = self.tokens.offset();
            let mut variable = Variable { name: self.tokens.name()?.to_owned(), ..shared.clone() };
            let suffix = self.suffix(&mut variable);
            // Its own initialiser may name it.
            let id = self.declare(variable.clone(), site, start);
            suffix?;
            if variable.count.is_none() && self.tokens.eat(b'=') {
                variable.initializer = Some(Box::new(self.initializer(&mut variable, id)?));
            }
            self.check_variable(&variable, site, start);
            let is_definition = linkage != Some(Linkage::Extern);
            if variable.space == StateSpace::Const && is_definition {
                self.count_constant(&variable, start);
            }
            match site {
                Site::Body => self.keep(|| Statement::Variable(id)),
                _ => self.keep_item(|| if is_definition { Item::Variable(id) } else { Item::Extern(id) }),
            }
            if let Some(known) = self.names.variables.get_mut(id.0 as usize).filter(|_| is_definition) {
                *known = Variable { initializer: variable.initializer.filter(|_| self.keeps), ..variable };
            }
            if !self.tokens.eat(b',') {
                return self.tokens.expect(b';');
            }
        }
    }

    /// Reads one parameter, and gives the offset of its name. That may be `_`.
    pub(super) fn parameter(&mut self, site: Site) -> Result<(Variable, usize)> {
        let mut variable = self.specifiers("a parameter, such as `.param .u64 name`")?;
        let is_pointer = self.tokens.eat_word(".ptr");
        let in_memory = |word| StateSpace::named(word).filter(|it| !matches!(it, StateSpace::Reg | StateSpace::Param));
        let pointee = |word| in_memory(word).map(Pointee::Memory).or(Opaque::named(word).map(Pointee::Opaque));
        let pointee = if is_pointer { self.tokens.keyword(pointee) } else { None };
        let align = if self.tokens.eat_word(".align") { Some(self.alignment()?) } else { None };
        variable.pointer = (is_pointer || align.is_some()).then_some(Pointer { pointee, align });
        let start = self.tokens.offset();
        variable.name = if self.tokens.eat_word("_") { "_" } else { self.tokens.name()? }.to_owned();
        variable.dimensions.extend(self.dimension()?);
        self.check_variable(&variable, site, start);
        Ok((variable, start))
    }

    /// Reads what stands before the names.
    fn specifiers(&mut self, expected: &str) -> Result<Variable> {
        let (start, mut space) = (self.tokens.offset(), None);
        let mut variable = Variable::new("", StateSpace::Reg, DataType::B8);
        loop {
            if self.tokens.eat_word(".align") {
                variable.align = Some(self.alignment()?);
            } else if self.tokens.peek_text() == ".attribute" {
                let (is_managed, unified) = self.attributes()?;
                (variable.is_managed, variable.unified) =
                    (variable.is_managed | is_managed, unified.or(variable.unified));
            } else if space.is_none() {
                let expected =
                    if self.tokens.offset() == start { expected } else { "a state space, such as `.global`" };
                space = Some(self.tokens.keyword(StateSpace::named).ok_or_else(|| self.tokens.expected(expected))?);
            } else {
                return Ok(Variable { space: space.unwrap_or(variable.space), element: self.element()?, ..variable });
            }
        }
    }

    fn alignment(&mut self) -> Result<u32> {
        let (start, bytes) = (self.tokens.offset(), self.tokens.number::<u32>()?);
        if !bytes.is_power_of_two() {
            self.fault(start, "an alignment must be a power of two");
        }
        Ok(bytes.max(1))
    }

    /// Reads `.attribute(..)`: whether it has `.managed`, and the identifier of `.unified`.
    pub(super) fn attributes(&mut self) -> Result<(bool, Option<Box<[u64; 2]>>)> {
        let (mut is_managed, mut unified) = (false, None);
        self.tokens.word();
        self.tokens.expect(b'(')?;
        self.tokens.list(|tokens| {
            if tokens.eat_word(".managed") {
                is_managed = true;
                return Ok(());
            } else if !tokens.eat_word(".unified") {
                return Err(tokens.expected("`.managed` or `.unified`"));
            }
            let high = tokens.expect(b'(').and_then(|()| tokens.number())?;
            unified = Some(Box::new([high, tokens.expect(b',').and_then(|()| tokens.number())?]));
            tokens.expect(b')')
        })?;
        self.tokens.expect(b')').map(|()| (is_managed, unified))
    }

    fn element(&mut self) -> Result<Element> {
        if let Some(opaque) = self.tokens.keyword(Opaque::named) {
            return Ok(Element::Opaque(opaque));
        }
        let lanes = [(".v2", 2), (".v4", 4)].into_iter().find(|(word, _)| self.tokens.eat_word(word));
        let start = self.tokens.offset();
        let mut ty = self.data_type().ok_or_else(|| self.tokens.expected("a type, such as `.b32`"))?;
        if ty.nature() == Nature::Format {
            let bits = DataType::untyped(ty.bits());
            self.fault(start, format_args!("`{ty}` is only for instructions; declare this as `{bits}`"));
            ty = bits;
        }
        Ok(Element::Data(ty, lanes.map_or(1, |(_, lanes)| lanes)))
    }

    pub(super) fn data_type(&mut self) -> Option<DataType> {
        self.tokens.keyword(|word| DataType::named(word.strip_prefix('.')?.as_bytes()))
    }

    /// Reads the count or the dimensions after a name.
    fn suffix(&mut self, variable: &mut Variable) -> Result {
        variable.count = self.tokens.count()?;
        if variable.count.is_some() {
            return Ok(());
        }
        loop {
            let start = self.tokens.offset();
            match (self.dimension()?, variable.dimensions.len() as u32) {
                (None, _) => return Ok(()),
                (Some(0), 1..) => return Err(ParseError::new(start, "only an array's first length can be left out")),
                (_, MAX_NESTING..) => {
                    return Err(ParseError::new(start, format_args!("an array has at most {MAX_NESTING} dimensions")));
                }
                (Some(length), _) => variable.dimensions.push(length),
            }
        }
    }

    fn dimension(&mut self) -> Result<Option<u64>> {
        if !self.tokens.eat(b'[') {
            return Ok(None);
        }
        let length = if self.tokens.peek() == b']' { 0 } else { self.tokens.number()? };
        self.tokens.expect(b']').map(|()| Some(length))
    }

    fn check_variable(&mut self, variable: &Variable, site: Site, start: usize) {
        let lacks_samplers = !self.has_option(TargetOption::IndependentTextures);
        if let Some(refusal) = site.refusal(variable) {
            self.fault(start, refusal);
        } else if variable.element == Element::Opaque(Opaque::Sampler) && lacks_samplers {
            self.fault(start, "a sampler needs `texmode_independent` in the `.target`");
        }
        gates::of_variable(variable).for_each(|gate| self.require(gate, start));
    }

    fn count_constant(&mut self, variable: &Variable, start: usize) {
        let (before, bytes) = (self.constant_bytes, variable.end_after(self.constant_bytes));
        self.constant_bytes = bytes;
        if before <= MAX_CONSTANT_BYTES && bytes > MAX_CONSTANT_BYTES {
            let message = format_args!("`.const` now has {bytes} bytes, and holds {MAX_CONSTANT_BYTES}; use `.global`");
            self.fault(start, message);
        }
    }

    /// Brings a variable into scope. An `.extern` declaration and a definition of one name are one variable.
    pub(super) fn declare(&mut self, variable: Variable, site: Site, start: usize) -> VariableId {
        let earlier = self.names.scopes.single_here(variable.name.as_bytes()).filter(|_| variable.count.is_none());
        let is_variable = |what| !matches!(what, What::Symbol(Named::Function | Named::Kernel) | What::Register(..));
        if let Some(earlier) = earlier.filter(|earlier| site == Site::Module && is_variable(earlier.what)) {
            self.note(start, redeclaration(&self.names.variables[earlier.id as usize], &variable));
            return VariableId(earlier.id);
        }
        let named = site.named(&variable);
        let (id, was_free) = self.names.declare(variable, named);
        if !was_free {
            self.declared_twice(start);
        } else if site == Site::Module {
            self.check_module_name(start);
        }
        id
    }

    /// The name at `start` is taken.
    #[cold]
    pub(super) fn declared_twice(&mut self, start: usize) {
        let mut tokens = self.tokens.at(start);
        let name = tokens.name().unwrap_or("_");
        let subject =
            if tokens.peek() == b'<' { format!("a name of `{name:.128}<..>`") } else { format!("`{name:.128}`") };
        self.fault(start, format_args!("{subject} is already declared in this scope; rename one of the two"));
    }

    /// Outside the functions, the names that `ptxas` declares itself are taken.
    pub(super) fn check_module_name(&mut self, start: usize) {
        let name = self.tokens.at(start).peek_text();
        if is_reserved(name) {
            self.fault(start, format_args!("`{name}` is reserved in PTX; rename it"));
        }
    }
}

fn redeclaration(earlier: &Variable, later: &Variable) -> Result<(), String> {
    let (name, is_extern) = (&later.name, |variable: &Variable| variable.linkage == Some(Linkage::Extern));
    let skipped = usize::from(earlier.is_unsized() || later.is_unsized());
    if !is_extern(earlier) && !is_extern(later) {
        Err(format!("`{name:.128}` is already defined; rename one of the two"))
    } else if earlier.element != later.element || earlier.dimensions.get(skipped..) != later.dimensions.get(skipped..) {
        Err(format!("`{name:.128}` was declared with another type or length"))
    } else if later.linkage.is_none() {
        Err(format!("`{name:.128}` was declared `.extern`, so that its definition must be `.visible`"))
    } else {
        Ok(())
    }
}
