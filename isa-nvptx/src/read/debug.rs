//! `.file`, `.loc` and `.section`.

use opsmith_core::ParseError;
use opsmith_nvptx_defs::types::DataType;
use rustc_hash::FxHashSet;

use super::{Parser, Result};
use crate::gates;
use crate::tree::*;

/// What the debug directives so far have defined and asked for.
#[derive(Default)]
pub struct Known<'a> {
    files: FxHashSet<u32>,
    positions: FxHashSet<Position>,
    /// The labels in sections.
    labels: FxHashSet<&'a str>,
    /// The offset of each label after `function_name`.
    function_names: Vec<u32>,
    has_sections: bool,
    pub has_metadata: bool,
    /// The numbers that a `.file` must have, each with its offset.
    pub needed_files: Vec<(u32, usize)>,
}

impl<'a> Parser<'a> {
    pub(super) fn file(&mut self) -> Result {
        self.tokens.word();
        let (start, index, path) = (self.tokens.offset(), self.tokens.number()?, self.tokens.string()?);
        let mut details = Vec::new();
        while details.len() < 2 && self.tokens.eat(b',') {
            details.push(self.tokens.number()?);
        }
        if !self.debug.files.insert(index) {
            self.fault(start, format_args!("another `.file` already has the number {index}"));
        }
        self.keep_item(|| Item::File(File { index, path: path.to_owned(), details }));
        Ok(())
    }

    pub(super) fn location(&mut self) -> Result {
        self.tokens.word();
        let (position, mut inlined) = (self.position()?, None);
        if self.tokens.eat(b',') {
            self.tokens.expect_word("function_name")?;
            let (name_start, name) = (self.tokens.offset(), self.name_or_section()?);
            let addend = self.addend()?;
            self.tokens.expect(b',')?;
            self.require(gates::INLINED_AT, self.tokens.offset());
            self.tokens.expect_word("inlined_at")?;
            let (start, at) = (self.tokens.offset(), self.position()?);
            if !self.debug.positions.contains(&at) {
                self.fault(start, format_args!("`inlined_at` needs a `.loc {at}` above it"));
            }
            self.debug.function_names.extend((!name.starts_with('.')).then_some(name_start as u32));
            inlined = self.keeps.then(|| Box::new(Inlined { function_name: name.to_owned(), addend, at }));
        }
        self.debug.positions.insert(position);
        self.keep(|| Statement::Location(Location { position, inlined, is_intermediate: false }));
        Ok(())
    }

    pub(super) fn intermediate_location(&mut self) -> Result {
        self.require(gates::INTERMEDIATE_LOCATION, self.tokens.offset());
        self.tokens.word();
        let position = self.position()?;
        self.keep(|| Statement::Location(Location { position, inlined: None, is_intermediate: true }));
        Ok(())
    }

    fn position(&mut self) -> Result<Position> {
        Ok(Position { file: self.tokens.number()?, line: self.tokens.number()?, column: self.tokens.number()? })
    }

    fn section_name(&mut self) -> Option<&'a str> {
        self.tokens.keyword(|word| (word.len() > 1 && word.starts_with('.')).then_some(word))
    }

    fn name_or_section(&mut self) -> Result<&'a str> {
        self.section_name().map_or_else(|| self.tokens.name(), Ok)
    }

    fn addend(&mut self) -> Result<u64> {
        if self.tokens.eat(b'+') { self.tokens.number() } else { Ok(0) }
    }

    pub(super) fn section(&mut self) -> Result {
        self.tokens.word();
        let name = self.section_name().ok_or_else(|| self.tokens.expected("a name such as `.debug_info`"))?;
        self.tokens.expect(b'{')?;
        self.debug.has_sections = true;
        let mut data = Vec::new();
        while !self.tokens.eat(b'}') && !self.is_cut_off {
            let start = self.tokens.offset();
            if let Err(fault) = self.datum(&mut data) {
                self.tokens = self.tokens.at(start);
                self.tokens.skip_line();
                self.skipped(fault);
            }
        }
        self.keep_item(|| Item::Section(Section { name: name.to_owned(), data }));
        Ok(())
    }

    fn datum(&mut self, data: &mut Vec<Datum>) -> Result {
        let start = self.tokens.offset();
        if self.tokens.at_name() {
            let name = self.tokens.name()?;
            self.tokens.expect(b':')?;
            self.require(gates::SECTION_LABEL, start);
            if !self.debug.labels.insert(name) {
                self.declared_twice(start);
            }
            data.extend(self.keeps.then(|| Datum::Label(name.to_owned())));
            return Ok(());
        }
        let widths = [(".b8", DataType::B8), (".b16", DataType::B16), (".b32", DataType::B32), (".b64", DataType::B64)];
        let ty = self.tokens.keyword(|word| widths.into_iter().find(|width| width.0 == word).map(|width| width.1));
        let ty = ty.ok_or_else(|| self.tokens.expected("`.b8`, `.b16`, `.b32`, `.b64`, a label or `}`"))?;
        if !self.tokens.at_name() && self.tokens.peek() != b'.' {
            return self.section_numbers(ty, data);
        } else if ty.bits() < 32 {
            self.fault(start, "an address takes `.b32` or `.b64`");
        }
        let name = self.name_or_section()?;
        if self.tokens.eat(b'-') {
            let other = self.tokens.name()?;
            self.require(gates::SECTION_DIFFERENCE, start);
            data.extend(self.keeps.then(|| Datum::Difference(ty, name.to_owned(), other.to_owned())));
        } else {
            let addend = self.addend()?;
            data.extend(self.keeps.then(|| Datum::Address(ty, name.to_owned(), addend)));
        }
        Ok(())
    }

    fn section_numbers(&mut self, ty: DataType, data: &mut Vec<Datum>) -> Result {
        loop {
            let (start, is_negative) = (self.tokens.offset(), self.tokens.eat(b'-'));
            let number = i128::from(self.tokens.number::<u64>()?) * if is_negative { -1 } else { 1 };
            if ty.bits() < 32 && !(-1 << (ty.bits() - 1)..1 << ty.bits()).contains(&number) {
                self.fault(start, format_args!("{number} does not fit `{ty}`"));
            } else if is_negative {
                self.require(gates::SECTION_NEGATIVE, start);
            }
            match data.last_mut() {
                Some(Datum::Numbers(last, numbers)) if *last == ty => numbers.push(number),
                _ => data.extend(self.keeps.then(|| Datum::Numbers(ty, vec![number]))),
            }
            if !self.tokens.eat(b',') {
                return Ok(());
            }
        }
    }

    /// What can be told only at the end of the module.
    pub(super) fn check_debug_data(&mut self) {
        for &start in &self.debug.function_names {
            let name = self.tokens.at(start as usize).peek_text();
            if !self.debug.labels.contains(name) {
                let message = format_args!("no section has the label `{name:.128}`; define it in `.debug_str`");
                self.faults.push(ParseError::new(start as usize, message));
            }
        }
        for (file, start) in self.debug.needed_files.iter().filter(|(file, _)| !self.debug.files.contains(file)) {
            self.faults.push(ParseError::new(*start, format_args!("there is no `.file {file}`")));
        }
        let debug = self.header.options.iter().find(|(option, _)| *option == TargetOption::Debug);
        if let Some(&(_, start)) = debug.filter(|_| !self.debug.has_sections) {
            self.fault(start, "`debug` needs DWARF sections; add them, or remove the option");
        }
    }
}
