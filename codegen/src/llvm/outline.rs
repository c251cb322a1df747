//! The first pass: where each part of the module is.

use std::sync::Arc;

use opsmith_core::{Diagnostic, Place};
use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};
use super::metadata::skip_node;
use super::tokens::Tokens;
use super::{Result, unsupported};
use crate::ir::Target;

pub(super) type AttributeGroup = Arc<[(String, String)]>;

/// How a name links, from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Linkage {
    /// Only its own source sees it.
    Local,
    Declared,
    /// It gives way to another definition, and may be dropped if nothing uses it.
    Spare,
    /// It gives way to another definition.
    Weak,
    Strong,
}

#[derive(Clone, Copy)]
pub(super) enum Class<'a> {
    Variable,
    Function,
    /// With the place after `alias`.
    Alias(Tokens<'a>),
}

/// A variable or a function.
pub(super) struct Entity<'a> {
    pub name: Token<'a>,
    pub class: Class<'a>,
    pub linkage: Linkage,
    /// At `define`, or after the `=` of a variable.
    pub start: Tokens<'a>,
    has_kernel_convention: bool,
    /// How many lines the body of a function has.
    pub lines: u32,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub triple: Option<(String, Place)>,
    /// The alignment of the widest integers in the data layout.
    pub int_align: u32,
    pub entities: Vec<Entity<'a>>,
    /// The index of each entity.
    pub names: FxHashMap<&'a str, usize>,
    /// Each after its `type`.
    pub types: FxHashMap<&'a str, Tokens<'a>>,
    pub attribute_groups: FxHashMap<&'a str, AttributeGroup>,
    /// By the name of the function.
    pub annotations: FxHashMap<&'a str, Vec<(String, String)>>,
    /// Each after its `=`.
    pub metadata: FxHashMap<&'a str, Tokens<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(mut tokens: Tokens<'a>, target: &dyn Target) -> Result<Self> {
        let mut outline = Self { int_align: 8, ..Self::default() };
        while tokens.next.kind != Kind::End {
            if !starts_entity(&tokens) {
                return Err(tokens.expected("a function, a variable or another part of an LLVM IR module"));
            }
            outline.entity(&mut tokens, target)?;
        }
        if let Some(&list) = target.annotations().and_then(|name| outline.metadata.get(name)) {
            outline.read_annotations(list)?;
        }
        Ok(outline)
    }

    fn add(&mut self, entity: Entity<'a>) -> Result<()> {
        define_once(entity.name, self.names.insert(entity.name.text, self.entities.len()).is_none())?;
        self.entities.push(entity);
        Ok(())
    }

    pub fn is_kernel(&self, function: &Entity) -> bool {
        let mut annotations = self.annotations.get(function.name.text).into_iter().flatten();
        function.has_kernel_convention || annotations.any(|(key, value)| key == "kernel" && value == "1")
    }

    fn entity(&mut self, tokens: &mut Tokens<'a>, target: &dyn Target) -> Result<()> {
        let start = *tokens;
        let first = tokens.take();
        if first.kind == Kind::Word {
            return self.keyword_entity(start, tokens, target);
        }
        tokens.expect(b'=')?;
        match first.kind {
            Kind::Global => {
                let (start, mut class) = (*tokens, Class::Variable);
                while tokens.next.kind == Kind::Word && !matches!(tokens.word(), "global" | "constant" | "addrspace") {
                    if tokens.take().text == "alias" {
                        class = Class::Alias(*tokens);
                        break;
                    }
                }
                // These only keep other names alive, or carry data for the host's tools.
                let is_ignored =
                    ["llvm.used", "llvm.compiler.used", "llvm.embedded."].iter().any(|it| first.text.starts_with(it));
                let linkage = if is_ignored { Linkage::Local } else { linkage(start.word()) };
                self.add(Entity { name: first, class, linkage, start, has_kernel_convention: false, lines: 0 })?;
            }
            Kind::Local => {
                tokens.expect_word("type")?;
                define_once(first, self.types.insert(first.text, *tokens).is_none())?;
            }
            Kind::Metadata => define_once(first, self.metadata.insert(first.text, *tokens).is_none())?,
            _ => {}
        }
        skip_entity(tokens)
    }

    fn keyword_entity(&mut self, start: Tokens<'a>, tokens: &mut Tokens<'a>, target: &dyn Target) -> Result<()> {
        match start.word() {
            "define" | "declare" => self.function(start, tokens, target),
            "attributes" => {
                let name = tokens.expect_kind(Kind::Hash, "`#` and a number")?;
                tokens.expect(b'=')?;
                tokens.expect(b'{')?;
                let mut group = Vec::new();
                while !tokens.eat(b'}') {
                    group.extend(function_attribute(tokens)?);
                }
                define_once(name, self.attribute_groups.insert(name.text, group.into()).is_none())
            }
            "module" => Err(unsupported(start.next.place, "module-level inline assembly")),
            keyword => {
                let key = if keyword == "target" { tokens.take().text } else { keyword };
                tokens.expect(b'=')?;
                let value = tokens.expect_kind(Kind::String, "a string")?;
                match key {
                    "triple" => self.triple = Some((value.unescaped(), value.place)),
                    "datalayout" => self.int_align = check_layout(value, target)?,
                    "source_filename" => {}
                    _ => return Err(start.error("expected `target triple` or `target datalayout`")),
                }
                Ok(())
            }
        }
    }

    /// Reads from after `define` or `declare`.
    fn function(&mut self, start: Tokens<'a>, tokens: &mut Tokens<'a>, target: &dyn Target) -> Result<()> {
        let linkage = match (start.word(), tokens.word()) {
            ("declare", _) => Linkage::Declared,
            (_, "external") => Linkage::Strong,
            (_, word) => linkage(word),
        };
        let mut has_kernel_convention = false;
        while tokens.next.kind != Kind::Global {
            has_kernel_convention |= target.is_kernel_convention(tokens.word());
            if starts_entity(tokens) {
                return Err(tokens.expected("the name of the function"));
            }
            tokens.skip()?;
        }
        let name = tokens.next;
        if start.word() == "declare" {
            skip_entity(tokens)?
        } else {
            skip_definition(tokens)?
        }
        let lines = tokens.next.place.line - start.next.place.line;
        self.add(Entity { name, class: Class::Function, linkage, start, has_kernel_convention, lines })
    }
}

fn linkage(word: &str) -> Linkage {
    match word {
        "private" | "internal" => Linkage::Local,
        "external" | "extern_weak" => Linkage::Declared,
        "linkonce" | "linkonce_odr" | "available_externally" => Linkage::Spare,
        "weak" | "weak_odr" | "common" => Linkage::Weak,
        _ => Linkage::Strong,
    }
}

pub(super) fn starts_entity(tokens: &Tokens) -> bool {
    match tokens.next.kind {
        Kind::Global | Kind::Local | Kind::Metadata | Kind::Comdat => tokens.byte_after_next() == Some(b'='),
        // `target(...)` is a type.
        Kind::Word if tokens.word() == "target" => tokens.byte_after_next() != Some(b'('),
        _ => matches!(tokens.word(), "define" | "declare" | "attributes" | "source_filename" | "module"),
    }
}

fn skip_entity(tokens: &mut Tokens) -> Result<()> {
    while tokens.next.kind != Kind::End && !starts_entity(tokens) {
        tokens.skip()?;
    }
    Ok(())
}

/// Skips through the body of a function.
fn skip_definition(tokens: &mut Tokens) -> Result<()> {
    while !tokens.at(b'{') {
        if starts_entity(tokens) {
            return Err(tokens.expected("the body of the function"));
        }
        if tokens.next.kind == Kind::Metadata { skip_node(tokens)? } else { tokens.skip()? }
    }
    tokens.skip()
}

/// Takes one attribute of a function, and gives it if it is a string attribute.
pub(super) fn function_attribute(tokens: &mut Tokens) -> Result<Option<(String, String)>> {
    if let Some(key) = tokens.eat_kind(Kind::String) {
        let value = if tokens.eat(b'=') { Some(tokens.expect_kind(Kind::String, "a string")?) } else { None };
        return Ok(Some((key.unescaped(), value.map(|value| value.unescaped()).unwrap_or_default())));
    }
    match tokens.word() {
        "" => return Err(tokens.expected("an attribute")),
        "prefix" | "prologue" | "personality" | "gc" | "naked" | "denormal_fpenv" => {
            return Err(unsupported(tokens.next.place, tokens.next));
        }
        _ => tokens.skip_attribute()?,
    }
    if tokens.eat(b'=') {
        tokens.skip()?;
    }
    Ok(None)
}

/// The target decides the layout. A module that was made for other pointer sizes would be misread.
/// Gives the alignment of the widest integers, which has changed over time.
fn check_layout(layout: Token, target: &dyn Target) -> Result<u32> {
    for entry in layout.text.split('-').filter_map(|entry| entry.strip_prefix('p')) {
        let mut fields = entry.split(':');
        let space = fields.next().and_then(|space| if space.is_empty() { Some(0) } else { space.parse().ok() });
        if let (Some(space), Some(stated)) = (space, fields.next())
            && let Some(bits) = target.pointer_bits(space).filter(|&bits| stated.parse() != Ok(bits))
        {
            let message =
                format!("the data layout differs from the target's, where `addrspace({space})` has {bits} bits");
            return Err(Diagnostic::new(layout.place, message));
        }
    }
    let int_aligns =
        layout.text.split('-').filter_map(|entry| entry.strip_prefix('i')?.split(':').nth(1)?.parse().ok());
    Ok(int_aligns.filter(|bits: &u32| bits.is_power_of_two()).fold(64, u32::max) / 8)
}

pub(super) fn define_once(name: Token, is_new: bool) -> Result<()> {
    if is_new { Ok(()) } else { Err(Diagnostic::new(name.place, format!("{name} is defined twice"))) }
}

pub(super) fn undefined(name: Token) -> Diagnostic {
    Diagnostic::new(name.place, format!("{name} is not defined"))
}
