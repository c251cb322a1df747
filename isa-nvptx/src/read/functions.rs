//! Declarations and definitions of functions and kernels, `.callprototype` and `.alias`.

use std::rc::Rc;

use opsmith_core::{Operand, ParseError};
use opsmith_nvptx_defs::text::Named;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Shape;
use super::scopes::{Meaning, What};
use super::signatures::Written;
use super::variables::Site;
use super::{Parser, Result};
use crate::gates;
use crate::tree::*;

/// What is known of a function, whether or not there is a tree.
struct Known {
    shape: Rc<Shape>,
    linkage: Option<Linkage>,
    is_kernel: bool,
    is_defined: bool,
    is_alias: bool,
    /// Where its name first stands.
    start: usize,
}

#[derive(Default)]
pub struct Functions<'a> {
    known: Vec<Known>,
    ids: FxHashMap<&'a str, FunctionId>,
    /// Equal shapes are kept once.
    shapes: FxHashSet<Rc<Shape>>,
    /// The distinct shapes behind each prototype, list of targets, and table of functions.
    listed: FxHashMap<Operand, Vec<Rc<Shape>>>,
}

impl Functions<'_> {
    pub fn shape(&self, id: FunctionId) -> &Rc<Shape> {
        &self.known[id.0 as usize].shape
    }

    pub fn listed(&self, symbol: Operand) -> &[Rc<Shape>] {
        self.listed.get(&symbol).map_or(&[], Vec::as_slice)
    }

    /// Notes what a call can reach if it names `symbol`.
    pub fn list(&mut self, symbol: Operand, functions: impl Iterator<Item = FunctionId>) {
        let mut seen = FxHashSet::default();
        let shapes = functions.map(|id| self.shape(id)).filter(|it| seen.insert(Rc::as_ptr(it)));
        match Vec::from_iter(shapes.cloned()) {
            shapes if shapes.is_empty() => self.listed.remove(&symbol),
            shapes => self.listed.insert(symbol, shapes),
        };
    }

    fn shared(&mut self, shape: Shape) -> Rc<Shape> {
        self.shapes.get(&shape).cloned().unwrap_or_else(|| {
            let shape = Rc::new(shape);
            self.shapes.insert(shape.clone());
            shape
        })
    }
}

impl<'a> Parser<'a> {
    /// Reads from `.func` or `.entry` on. Inside a body, that can only be a declaration.
    pub(super) fn function(&mut self, linkage: Option<Linkage>, item_start: usize) -> Result {
        let is_kernel = self.tokens.word() == b".entry";
        let (mut written, mut unified) = (Written::default(), None);
        if linkage == Some(Linkage::Common) {
            self.fault(item_start, "`.common` is for variables; a function can be `.weak`");
        }
        if !is_kernel && self.tokens.peek_text() == ".attribute" {
            let (start, attributes) = (self.tokens.offset(), self.attributes()?);
            unified = attributes.1;
            match attributes.0 {
                true => self.fault(start, "`.managed` is for variables"),
                false => self.require(gates::UNIFIED, start),
            }
        }
        if self.tokens.peek() == b'(' {
            if is_kernel {
                self.fault(self.tokens.offset(), "a kernel has no results; store them through a pointer");
            }
            written.results = self.parameters(Site::Result);
        }
        let (start, name) = (self.tokens.offset(), self.tokens.name()?);
        self.rest_of_signature(&mut written, is_kernel, start);
        let mut all = written.results.iter().chain(&written.parameters);
        if let Some((_, start)) = all.find(|(variable, _)| variable.name == "_" && !is_kernel) {
            self.fault(*start, "a parameter needs a name; `_` is for `.callprototype`");
        }

        let is_defined = self.tokens.peek() == b'{';
        if is_defined && self.names.in_body() {
            return Err(self.tokens.error("a function cannot be defined inside another; is a `}` missing above?"));
        }
        let shape = self.functions.shared(written.shape());
        let id = self.declare_function(name, Known { shape, linkage, is_kernel, is_defined, is_alias: false, start });
        let linkage = self.functions.known[id.0 as usize].linkage;
        let pragmas = std::mem::take(&mut written.pragmas);
        let (signature, body) = if is_defined {
            self.names.open();
            let site = if is_kernel { Site::KernelParameter } else { Site::Parameter };
            let signature = self.signature(written, Some(site));
            self.names.usage.in_kernel = is_kernel;
            let body = self.body(name, is_kernel);
            let lacks_memory = is_kernel && signature.setting(Attribute::MinBlockMemory).is_none();
            if let Some(offset) = self.names.usage.block_memory.take().filter(|_| lacks_memory) {
                self.fault(offset, "this register needs `.minperctamemory` on the kernel");
            }
            self.names.usage.finish(id, start);
            (signature, Some(body))
        } else {
            self.only_with_body(&written, start);
            // `ptxas` does without the `;`.
            if !self.tokens.eat(b';') && self.tokens.peek() != b'.' && !self.is_cut_off {
                return Err(self.tokens.expected("`{` or `;`"));
            }
            (self.signature(written, None), None)
        };
        if self.keeps {
            let (name, body, functions) = (name.to_owned(), body.map(Box::new), &mut self.module.functions);
            functions.resize_with(self.functions.known.len(), Function::default);
            let function = &mut functions[id.0 as usize];
            *function = Function { name, is_kernel, linkage, unified, signature, pragmas, body, ..*function };
        }
        match (is_defined, self.names.in_body()) {
            (true, _) => self.keep_item(|| Item::Function(id)),
            (false, false) => self.keep_item(|| Item::Declaration(id)),
            (false, true) => self.keep(|| Statement::Declaration(id)),
        }
        Ok(())
    }

    /// Reads from `.callprototype` on.
    pub(super) fn prototype(&mut self, label: LabelId) -> Result {
        let (start, mut written) = (self.tokens.offset(), Written::default());
        self.tokens.word();
        if self.tokens.peek() == b'(' {
            written.results = self.parameters(Site::Result);
        }
        self.tokens.expect_word("_")?;
        self.rest_of_signature(&mut written, false, start);
        self.only_with_body(&written, start);
        let shape = self.functions.shared(written.shape());
        self.functions.listed.insert(Named::Prototype.symbol(label.0), vec![shape]);
        let signature = self.signature(written, None);
        self.keep(|| Statement::Prototype(label, Box::new(signature)));
        self.tokens.expect(b';')
    }

    fn declare_function(&mut self, name: &'a str, new: Known) -> FunctionId {
        let Functions { known, ids, .. } = &mut self.functions;
        let (start, named) = (new.start, if new.is_kernel { Named::Kernel } else { Named::Function });
        let is_extern_body = new.is_defined && new.linkage == Some(Linkage::Extern);
        let id = *ids.entry(name).or_insert(FunctionId(known.len() as u32));
        match known.get_mut(id.0 as usize) {
            Some(earlier) => {
                let agrees = redeclaration(earlier, &new).map_err(|reason| format!("`{name:.128}` {reason}"));
                (earlier.is_defined, earlier.shape) = (earlier.is_defined | new.is_defined, new.shape);
                self.note(start, agrees);
            }
            None => known.push(new),
        }
        if is_extern_body {
            self.fault(
                start,
                format_args!("`{name:.128}` has a body, so that it is not `.extern`; make it `.visible`"),
            );
        }
        let meaning = Meaning { what: What::Symbol(named), id: id.0 };
        let earlier = self.names.scopes.single_here(name.as_bytes());
        let is_known = matches!(earlier, Some(Meaning { what: What::Symbol(Named::Function | Named::Kernel), .. }));
        if !is_known && !self.names.scopes.declare(name.as_bytes(), None, meaning) {
            self.declared_twice(start);
        }
        self.check_module_name(start);
        id
    }

    fn function_name(&mut self) -> Result<FunctionId> {
        let start = self.tokens.offset();
        self.names.function(self.tokens.name()?, start)
    }

    /// Reads `.alias`, and gives the function that it defines.
    pub(super) fn alias(&mut self) -> Result<FunctionId> {
        let start = self.tokens.offset();
        self.tokens.word();
        let alias = self.function_name()?;
        let real = self.tokens.expect(b',').and_then(|()| self.function_name())?;
        self.tokens.expect(b';')?;
        let [own, other] = [alias, real].map(|id| &self.functions.known[id.0 as usize]);
        let refusal = match other.linkage {
            _ if own.is_kernel || other.is_kernel => Some("`.alias` is for functions, not kernels"),
            _ if alias == real => Some("a function cannot be its own alias"),
            _ if own.is_defined || own.is_alias => Some("the first name of `.alias` is already defined"),
            Some(Linkage::Weak | Linkage::Extern) => Some("a `.weak` or `.extern` function can have no alias"),
            _ if own.shape != other.shape => Some("an alias must have the signature of its function"),
            _ => None,
        };
        match refusal {
            Some(refusal) => self.fault(start, refusal),
            None => self.require(gates::ALIAS, start),
        }
        self.functions.known[alias.0 as usize].is_alias = true;
        if let Some(function) = self.module.functions.get_mut(alias.0 as usize) {
            function.alias_of = Some(real);
        }
        Ok(alias)
    }

    pub(super) fn check_definitions(&mut self) {
        let is_missing = |it: &&Known| !it.is_defined && !it.is_alias && it.linkage != Some(Linkage::Extern);
        for Known { start, .. } in self.functions.known.iter().filter(is_missing) {
            let name = self.tokens.at(*start).peek_text();
            let message = format_args!("`{name:.128}` is never defined; give it a body, or declare it `.extern`");
            self.faults.push(ParseError::new(*start, message));
        }
    }
}

fn redeclaration(earlier: &Known, later: &Known) -> Result<(), String> {
    let may_differ = later.linkage.is_none() && earlier.linkage != Some(Linkage::Extern);
    Err(match earlier.linkage {
        _ if earlier.is_defined => "is already defined".to_owned(),
        _ if earlier.is_kernel != later.is_kernel => "is declared as both a kernel and a function".to_owned(),
        _ if earlier.shape != later.shape => format!("was declared with another signature: {}", earlier.shape),
        Some(Linkage::Extern) if later.is_defined => "was declared `.extern`, so that it has no body here".to_owned(),
        linkage if linkage == later.linkage || may_differ => return Ok(()),
        Some(linkage) => format!("was declared `{linkage}`; say the same here"),
        None => "was declared without a linkage; say the same here".to_owned(),
    })
}
