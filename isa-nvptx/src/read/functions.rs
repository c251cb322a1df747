//! The headers of functions and kernels, and `.alias`.

use std::ops::RangeInclusive;
use std::rc::Rc;

use opsmith_core::{Operand, ParseError};
use opsmith_nvptx_defs::text::Named;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Shape;
use super::scopes::{Meaning, What};
use super::variables::Site;
use super::{Parser, Result};
use crate::gates;
use crate::tree::*;

const MAX_SMALL_PARAMETER_BYTES: u64 = 4352;
const MAX_PARAMETER_BYTES: u64 = 32764;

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
    pub fn shape(&self, id: u32) -> Option<&Rc<Shape>> {
        self.known.get(id as usize).map(|known| &known.shape)
    }

    pub fn listed(&self, symbol: Operand) -> &[Rc<Shape>] {
        self.listed.get(&symbol).map_or(&[], Vec::as_slice)
    }

    /// Notes what a call can reach if it names `symbol`.
    pub fn list(&mut self, symbol: Operand, functions: impl Iterator<Item = FunctionId>) {
        let mut seen = FxHashSet::default();
        let shapes = functions.map(|id| &self.known[id.0 as usize].shape).filter(|it| seen.insert(Rc::as_ptr(it)));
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

/// A signature as it was read: each parameter with the offset of its name.
#[derive(Default)]
struct Written {
    results: Vec<(Variable, usize)>,
    parameters: Vec<(Variable, usize)>,
    settings: Vec<Setting>,
    pragmas: Vec<String>,
}

impl Written {
    fn has(&self, attribute: Attribute) -> bool {
        self.settings.iter().any(|setting| setting.attribute == attribute)
    }

    fn shape(&self) -> Shape {
        let slots = |list: &[(Variable, usize)]| list.iter().map(|(variable, _)| variable.into()).collect();
        let returns = !self.has(Attribute::NoReturn);
        Shape { results: slots(&self.results), parameters: slots(&self.parameters), returns }
    }
}

impl Attribute {
    fn is_for_kernels(self) -> bool {
        !matches!(self, Self::NoReturn | Self::AbiPreserve | Self::AbiPreserveControl)
    }

    /// How many numbers it takes, and the least that each can be.
    fn numbers(self) -> (RangeInclusive<usize>, u32) {
        match self {
            Self::MaxThreads | Self::RequiredThreads => (1..=3, 1),
            Self::RequiredCluster => (1..=3, 0),
            Self::MinBlocks | Self::MaxRegisters => (1..=1, 1),
            Self::MaxClusterRank | Self::AbiPreserve | Self::AbiPreserveControl => (1..=1, 0),
            Self::ExplicitCluster | Self::BlocksAreClusters | Self::NoReturn => (0..=0, 0),
        }
    }
}

/// Pairs of which a kernel has at most one.
const RIVALS: [[Attribute; 2]; 2] =
    [[Attribute::MaxThreads, Attribute::RequiredThreads], [Attribute::RequiredCluster, Attribute::MaxClusterRank]];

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
            (signature, Some(self.body(name, is_kernel)))
        } else {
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
        let shape = self.functions.shared(written.shape());
        self.functions.listed.insert(Named::Prototype.symbol(label.0), vec![shape]);
        let signature = self.signature(written, None);
        self.keep(|| Statement::Prototype(label, Box::new(signature)));
        self.tokens.expect(b';')
    }

    /// Numbers the parameters. Those of a definition, which has a `site`, come into scope too.
    fn signature(&mut self, written: Written, site: Option<Site>) -> Signature {
        let mut number = |list: Vec<(Variable, usize)>, site: Option<Site>| {
            let number = |(variable, start)| match site {
                Some(site) => Some(self.declare(variable, site, start)),
                None => self.keeps.then(|| self.names.add(variable)),
            };
            list.into_iter().filter_map(number).collect()
        };
        let results = number(written.results, site.and(Some(Site::Result)));
        Signature { results, parameters: number(written.parameters, site), settings: written.settings }
    }

    /// Reads a list in parentheses.
    fn parameters(&mut self, site: Site) -> Vec<(Variable, usize)> {
        const ENDS: &[u8] = b",){;";
        let mut parameters = Vec::new();
        self.tokens.advance(1);
        let mut goes_on = self.tokens.peek() != b')';
        while goes_on {
            let parameter = self.parameter(site);
            parameters.extend(self.or_skip_to(parameter, ENDS));
            goes_on = self.tokens.eat(b',');
            if !goes_on && !ENDS.contains(&self.tokens.peek()) && !self.is_cut_off {
                self.faults.push(self.tokens.expected("`,` or `)`"));
                goes_on = self.tokens.peek() == b'.';
            }
        }
        if !self.is_cut_off {
            let closed = self.tokens.expect(b')');
            self.or_skip_to(closed, b"{;");
        }
        parameters
    }

    /// Reads what follows the name at `start`, and checks the whole.
    fn rest_of_signature(&mut self, written: &mut Written, is_kernel: bool, start: usize) {
        if self.tokens.peek() == b'(' {
            written.parameters = self.parameters(if is_kernel { Site::KernelParameter } else { Site::Parameter });
        }
        let settings = self.settings(written, is_kernel);
        self.or_skip_to(settings, b"{;");

        if let [_, (_, second), ..] = written.results[..]
            && written.results.iter().any(|(result, _)| result.space != StateSpace::Reg)
        {
            self.fault(second, "several results must all be in `.reg`; or return one array in `.param`");
        }
        for (_, start) in written.parameters.iter().rev().skip(1).filter(|(it, _)| it.is_unsized() && !is_kernel) {
            self.fault(*start, "only the last parameter can do without a length");
        }
        let shapes = [Attribute::RequiredThreads, Attribute::RequiredCluster];
        if written.has(Attribute::BlocksAreClusters) && !shapes.iter().all(|&shape| written.has(shape)) {
            self.fault(start, "`.blocksareclusters` needs both `.reqntid` and `.reqnctapercluster`");
        }
        let end = |end: u64, (parameter, _): &(Variable, usize)| {
            end.checked_next_multiple_of(parameter.alignment().into()).unwrap_or(end).saturating_add(parameter.size())
        };
        match written.parameters.iter().filter(|_| is_kernel).fold(0, end) {
            ..=MAX_SMALL_PARAMETER_BYTES => {}
            bytes if bytes <= MAX_PARAMETER_BYTES => self.require(gates::LARGE_PARAMETERS, start),
            bytes => self.fault(
                start,
                format_args!("the parameters take {bytes} bytes; beyond {MAX_PARAMETER_BYTES}, pass a pointer"),
            ),
        }
    }

    fn settings(&mut self, written: &mut Written, is_kernel: bool) -> Result {
        loop {
            let start = self.tokens.offset();
            let Some(attribute) = self.tokens.keyword(Attribute::named) else {
                match self.tokens.peek_text() {
                    ".pragma" if is_kernel => self.pragmas(None, |_, text| written.pragmas.push(text.to_owned()))?,
                    ".maxnctapersm" => return Err(self.tokens.error("`.maxnctapersm` is gone; use `.minnctapersm`")),
                    word if word.starts_with('.') && !starts_item(word) => {
                        return Err(self.tokens.expected("`{`, `;` or a directive such as `.maxntid`"));
                    }
                    _ => return Ok(()),
                }
                continue;
            };
            let (counts, least) = attribute.numbers();
            let numbers = if counts.contains(&0) { Vec::new() } else { self.tokens.list(|it| it.number::<u32>())? };
            let rival = RIVALS.iter().filter(|pair| pair.contains(&attribute)).flatten();
            let refusal = match rival.copied().find(|&other| other != attribute && written.has(other)) {
                _ if attribute.is_for_kernels() && !is_kernel => "is for kernels".to_owned(),
                _ if !attribute.is_for_kernels() && is_kernel => "is for functions, not kernels".to_owned(),
                _ if !counts.contains(&numbers.len()) => format!("takes at most {} numbers", counts.end()),
                _ if numbers.iter().any(|&number| number < least) => "takes numbers above zero".to_owned(),
                _ if !is_kernel && written.has(attribute) => "is there twice".to_owned(),
                _ if attribute == Attribute::NoReturn && !written.results.is_empty() => {
                    "is for a function without results".to_owned()
                }
                _ if attribute == Attribute::NoReturn && !written.settings.is_empty() => "comes first".to_owned(),
                Some(other) => format!("does not go with `{other}`; keep one"),
                None => String::new(),
            };
            match gates::of_attribute(attribute) {
                _ if !refusal.is_empty() => self.fault(start, format_args!("`{attribute}` {refusal}")),
                gate => gate.into_iter().for_each(|gate| self.require(gate, start)),
            }
            // The last one counts.
            written.settings.retain(|setting| setting.attribute != attribute);
            written.settings.push(Setting { attribute, numbers });
        }
    }

    fn declare_function(&mut self, name: &'a str, new: Known) -> FunctionId {
        let Functions { known, ids, .. } = &mut self.functions;
        let (start, named) = (new.start, if new.is_kernel { Named::Kernel } else { Named::Function });
        let id = *ids.entry(name).or_insert(FunctionId(known.len() as u32));
        match known.get_mut(id.0 as usize) {
            Some(earlier) => {
                let agrees = redeclaration(earlier, &new).map_err(|reason| format!("`{name:.128}` {reason}"));
                (earlier.is_defined, earlier.shape) = (earlier.is_defined | new.is_defined, new.shape);
                self.note(start, agrees);
            }
            None => known.push(new),
        }
        if self.functions.known[id.0 as usize].is_defined
            && self.functions.known[id.0 as usize].linkage == Some(Linkage::Extern)
        {
            self.fault(
                start,
                format_args!("`{name:.128}` is `.extern`, so that it has no body here; make it `.visible`"),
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

    /// Reads the name of a function or a kernel that is in scope.
    pub(super) fn function_name(&mut self) -> Result<FunctionId> {
        let (start, name) = (self.tokens.offset(), self.tokens.name()?);
        match self.names.scopes.find(name.as_bytes()).map(|found| found.meaning) {
            Some(Meaning { what: What::Symbol(Named::Function | Named::Kernel), id }) => Ok(FunctionId(id)),
            _ => Err(ParseError::new(start, format_args!("`{name:.128}` is no function that is declared above"))),
        }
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

/// Whether a declaration that lacks its `;` may end before this word.
fn starts_item(word: &str) -> bool {
    let directives = [".func", ".entry", ".pragma", ".file", ".section", ".alias", ".align", ".attribute"];
    Linkage::named(word).is_some() || StateSpace::named(word).is_some() || directives.contains(&word)
}

fn redeclaration(earlier: &Known, later: &Known) -> Result<(), String> {
    let may_differ = later.linkage.is_none() && earlier.linkage != Some(Linkage::Extern);
    Err(match earlier.linkage {
        _ if earlier.is_defined => "is already defined".to_owned(),
        _ if earlier.is_kernel != later.is_kernel => "is declared as both a kernel and a function".to_owned(),
        _ if earlier.shape != later.shape => format!("was declared with another signature: {}", earlier.shape),
        linkage if linkage == later.linkage || may_differ => return Ok(()),
        Some(linkage) => format!("was declared `{linkage}`; say the same here"),
        None => "was declared without a linkage; say the same here".to_owned(),
    })
}
