//! What stands before a function's body.

use opsmith_core::Diagnostic;

use super::lexer::Kind;
use super::locals::Locals;
use super::metadata::skip_node;
use super::outline::{function_attribute, undefined};
use super::types::SourceType;
use super::{Reader, Result, Values, unsupported};
use crate::ir::{Access, Denormals, Detail, Flags, Function, Inst, Layout, Op, Param, Type, Value};

/// What the attributes of a parameter or an argument say.
#[derive(Default)]
pub(super) struct Passing<'a> {
    /// The type that `byval` or `byref` names, and whether the function gets a copy of its own.
    pointee: Option<(SourceType<'a>, bool)>,
    pub align: Option<u32>,
    is_noalias: bool,
    is_readonly: bool,
}

impl<'a> Reader<'a> {
    /// Starts a new function, and reads from `define` through the opening brace.
    pub(super) fn header(&mut self, is_kernel: bool) -> Result<()> {
        let place = self.tokens.take().place;
        while self.at_keyword() {
            if self.tokens.word().starts_with("cc") && self.tokens.word() != "ccc" {
                return Err(unsupported(self.tokens.next.place, "a numbered calling convention"));
            }
            self.tokens.skip_attribute()?;
        }
        let result = self.source_type()?;
        let name = self.tokens.expect_kind(Kind::Global, "the name of the function")?;
        self.function = Function::new(name.unescaped(), place);
        self.function.is_kernel = is_kernel;
        self.function.results = self.leaves(result, place)?.into_iter().map(|(_, ty)| ty).collect();
        if is_kernel && !self.function.results.is_empty() {
            return Err(Diagnostic::new(place, "a kernel must return `void`"));
        }
        self.function.add_block();
        self.locals = Locals::default();

        self.tokens.expect(b'(')?;
        let mut is_first = true;
        while self.tokens.list_continues(std::mem::take(&mut is_first), b')')? {
            self.parameter()?;
        }
        if let Some(annotations) = self.outline().annotations.get(name.text) {
            self.function.attributes.add(annotations.as_slice().into());
        }
        self.function_attributes()?;
        self.function.other_denormals = self.denormals("denormal-fp-math", Denormals::Keep)?;
        self.function.f32_denormals = self.denormals("denormal-fp-math-f32", self.function.other_denormals)?;
        Ok(())
    }

    fn parameter(&mut self) -> Result<()> {
        self.place = self.tokens.next.place;
        if self.tokens.word() == "..." {
            return Err(unsupported(self.place, "a variable number of arguments"));
        }
        let (ty, passing) = (self.source_type()?, self.parameter_attributes()?);
        self.layout(ty, self.place)?;
        let token = self.tokens.eat_kind(Kind::Local);
        let name = token.filter(|name| name.is_quoted || name.text.parse::<u32>().is_err()).map(|it| it.unescaped());
        let is_plain = |ty: Type| !(ty.is_odd_int() || ty.is_vector() && (ty.lane() == Type::I1 || ty.is_pointer()));
        let mut values = match (ty, passing.pointee) {
            (SourceType::Value(pointer), Some((pointee, is_copied)))
                if pointer.is_pointer() && !pointer.is_vector() =>
            {
                let layout = self.object_layout(pointee, 1, passing.align)?;
                let given = match self.function.is_kernel {
                    true => self.argument_in_memory(name, layout)?,
                    false => self.add_parameter(name, pointer, &passing),
                };
                let address = if is_copied { self.private_copy(given, layout)? } else { given };
                Values::from_elem(self.in_space_of(address, pointer)?, 1)
            }
            _ if self.function.is_kernel && !matches!(ty, SourceType::Value(ty) if is_plain(ty)) => {
                let layout = self.object_layout(ty, 1, None)?;
                let address = self.argument_in_memory(name, layout)?;
                self.load_members(ty, address, Access::plain(layout.align))?
            }
            _ => {
                let leaves = self.leaves(ty, self.place)?;
                leaves.into_iter().map(|(_, ty)| self.add_parameter(name.clone(), ty, &passing)).collect()
            }
        };
        self.define(token, &mut values)
    }

    fn add_parameter(&mut self, name: Option<String>, ty: Type, passing: &Passing) -> Value {
        let Passing { align, is_noalias, is_readonly, .. } = *passing;
        let position = Detail::Param(self.function.params.len() as u32);
        let value = self.function.create(Inst::new(Op::Param, ty, position, self.place), &[]);
        self.function.params.push(Param { name, value, in_memory: None, align, is_noalias, is_readonly });
        value
    }

    fn argument_in_memory(&mut self, name: Option<String>, layout: Layout) -> Result<Value> {
        let ty = self.pointer_type(self.target.parameter_space().into(), self.place)?;
        let passing = Passing { pointee: None, align: Some(layout.align), is_noalias: true, is_readonly: true };
        let address = self.add_parameter(name, ty, &passing);
        self.function.params.last_mut().into_iter().for_each(|param| param.in_memory = Some(layout));
        Ok(address)
    }

    fn private_copy(&mut self, from: Value, layout: Layout) -> Result<Value> {
        let (slot, size) = (self.slot(layout)?, self.function.constant(Type::I32, layout.size.into()));
        let access = Detail::Access(Access::plain(layout.align));
        self.build().detailed(Op::MemCopy, Type::VOID, &[slot, from, size], Flags::NONE, access);
        Ok(slot)
    }

    pub(super) fn parameter_attributes(&mut self) -> Result<Passing<'a>> {
        let mut passing = Passing::default();
        loop {
            let word = self.tokens.word();
            passing.is_noalias |= word == "noalias";
            passing.is_readonly |= matches!(word, "readonly" | "readnone");
            match word {
                "align" => {
                    self.tokens.take();
                    let is_bracketed = self.tokens.eat(b'(');
                    passing.align = Some(self.tokens.alignment()?);
                    if is_bracketed {
                        self.tokens.expect(b')')?;
                    }
                }
                "byval" | "byref" => {
                    self.tokens.take();
                    self.tokens.expect(b'(')?;
                    passing.pointee = Some((self.source_type()?, word == "byval"));
                    self.tokens.expect(b')')?;
                }
                "inalloca" | "preallocated" => {
                    return Err(unsupported(self.tokens.next.place, format_args!("a {} parameter", self.tokens.next)));
                }
                "noundef"
                | "readonly"
                | "writeonly"
                | "readnone"
                | "noalias"
                | "nocapture"
                | "nonnull"
                | "nofree"
                | "zeroext"
                | "signext"
                | "noext"
                | "immarg"
                | "inreg"
                | "returned"
                | "writable"
                | "dead_on_unwind"
                | "dead_on_return"
                | "captures"
                | "dereferenceable"
                | "dereferenceable_or_null"
                | "initializes"
                | "nofpclass"
                | "range"
                | "elementtype"
                | "sret"
                | "alignstack"
                | "allocalign"
                | "allocptr"
                | "nest" => {
                    self.tokens.take();
                    if self.tokens.at(b'(') {
                        self.tokens.skip()?;
                    }
                }
                _ if self.tokens.next.kind == Kind::String => _ = function_attribute(&mut self.tokens)?,
                _ => return Ok(passing),
            }
        }
    }

    fn function_attributes(&mut self) -> Result<()> {
        let mut inline = Vec::new();
        while !self.tokens.eat(b'{') {
            if let Some(name) = self.tokens.eat_kind(Kind::Hash) {
                let group = self.outline().attribute_groups.get(name.text).ok_or_else(|| undefined(name))?;
                self.function.attributes.add(group.clone());
            } else if let Some(name) = self.tokens.eat_kind(Kind::Metadata) {
                match name.text {
                    "reqd_work_group_size" => self.function.required_workgroup_size = Some(self.workgroup_size()?),
                    _ => skip_node(&mut self.tokens)?,
                }
            } else {
                inline.extend(function_attribute(&mut self.tokens)?);
            }
        }
        self.function.attributes.add(inline.into());
        Ok(())
    }

    fn workgroup_size(&mut self) -> Result<[u32; 3]> {
        let mut node = self.outline().node_elements(&mut self.tokens)?;
        let mut size = [0; 3];
        for (extent, end) in size.iter_mut().zip(*b",,}") {
            node.expect_kind(Kind::Word, "an integer type")?;
            *extent = node.number::<std::num::NonZeroU32>("a workgroup's size")?.get();
            node.expect(end)?;
        }
        Ok(size)
    }

    fn denormals(&self, key: &str, default: Denormals) -> Result<Denormals> {
        let Some(mode) = self.function.attributes.get(key) else { return Ok(default) };
        match mode.split_once(',').unwrap_or((mode, mode)) {
            ("preserve-sign", "preserve-sign") => Ok(Denormals::Flush),
            // Flushing results is allowed but never required, and a dynamic mode is ours to choose.
            ("ieee" | "dynamic" | "preserve-sign" | "positive-zero", "ieee" | "dynamic") => Ok(Denormals::Keep),
            _ => Err(unsupported(self.function.place, format_args!("the mode {key:?}={mode:?}"))),
        }
    }
}
