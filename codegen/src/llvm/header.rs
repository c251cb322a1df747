//! What stands before a function's body.

use super::body::Locals;
use super::lexer::Kind;
use super::outline::{function_attribute, skip_node, undefined};
use super::{Reader, Result, unsupported};
use crate::ir::{Denormals, Detail, Function, Inst, Op, Param};

impl Reader<'_> {
    /// Starts a new function, and reads from `define` through the opening brace.
    pub(super) fn header(&mut self) -> Result<()> {
        let place = self.tokens.take().place;
        let mut is_kernel = false;
        while self.at_keyword() {
            is_kernel |= self.target.is_kernel_convention(self.tokens.word());
            if self.tokens.word().starts_with("cc") && self.tokens.word() != "ccc" {
                return Err(unsupported(self.tokens.next.place, "a numbered calling convention"));
            }
            self.tokens.skip_attribute()?;
        }
        let result = self.result_type()?;
        let name = self.tokens.expect_kind(Kind::Global, "the name of the function")?;
        self.function = Function::new(name.unescaped(), place);
        self.function.result = result;
        self.locals = Locals::default();

        self.tokens.expect(b'(')?;
        while self.tokens.list_continues(self.function.params.is_empty(), b')')? {
            self.parameter()?;
        }
        if let Some(annotations) = self.outline.annotations.get(name.text) {
            is_kernel |= annotations.iter().any(|(key, value)| key == "kernel" && value == "1");
            self.function.attributes.add(annotations.as_slice().into());
        }
        self.function.is_kernel = is_kernel;
        self.function_attributes()?;
        self.function.other_denormals = self.denormals("denormal-fp-math", Denormals::Keep)?;
        self.function.f32_denormals = self.denormals("denormal-fp-math-f32", self.function.other_denormals)?;
        Ok(())
    }

    fn parameter(&mut self) -> Result<()> {
        let place = self.tokens.next.place;
        if self.tokens.word() == "..." {
            return Err(unsupported(place, "a variable number of arguments"));
        }
        let ty = self.value_type()?;
        self.parameter_attributes()?;
        let position = Detail::Param(self.function.params.len() as u32);
        let value = self.function.create(Inst::new(Op::Param, ty, position, place), &[]);
        let token = self.tokens.eat_kind(Kind::Local);
        let name = token.filter(|name| name.is_quoted || name.text.parse::<u32>().is_err());
        self.function.params.push(Param { name: name.map(|name| name.unescaped()), value });
        self.define(token, value)
    }

    /// Skips the attributes of a parameter or an argument that only make promises, and refuses the others.
    pub(super) fn parameter_attributes(&mut self) -> Result<()> {
        loop {
            match self.tokens.word() {
                "align"
                | "captures"
                | "dereferenceable"
                | "dereferenceable_or_null"
                | "initializes"
                | "nofpclass"
                | "range"
                | "elementtype" => self.tokens.skip_attribute()?,
                "noundef" | "readonly" | "writeonly" | "readnone" | "noalias" | "nocapture" | "nonnull" | "nofree"
                | "zeroext" | "signext" | "immarg" | "inreg" | "returned" | "writable" | "dead_on_unwind"
                | "dead_on_return" => _ = self.tokens.take(),
                "byval" | "byref" | "sret" | "inalloca" | "preallocated" => {
                    return Err(unsupported(self.tokens.next.place, format_args!("a {} parameter", self.tokens.next)));
                }
                _ if self.tokens.next.kind == Kind::String => _ = function_attribute(&mut self.tokens)?,
                _ => return Ok(()),
            }
        }
    }

    fn function_attributes(&mut self) -> Result<()> {
        let mut inline = Vec::new();
        while !self.tokens.eat(b'{') {
            if let Some(name) = self.tokens.eat_kind(Kind::Hash) {
                let group = self.outline.attribute_groups.get(name.text).ok_or_else(|| undefined(name))?;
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
        let mut node = self.outline.node_elements(&mut self.tokens)?;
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
