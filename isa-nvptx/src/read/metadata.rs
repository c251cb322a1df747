//! `.metadata_section` and `.nv_intermediate_source_section`, which only tools read.

use rustc_hash::FxHashSet;

use super::{Parser, Result};
use crate::gates;
use crate::tree::*;

impl Parser<'_> {
    pub(super) fn metadata(&mut self) -> Result {
        if std::mem::replace(&mut self.debug.has_metadata, true) {
            self.fault(self.tokens.offset(), "a module has one `.metadata_section`; join this with the first");
        }
        self.tokens.word();
        self.tokens.expect(b'{')?;
        let (mut metadata, mut defined) = (Metadata::default(), FxHashSet::default());
        let start = self.tokens.offset();
        if self.tokens.eat_word(".metadata_domain") {
            self.require(gates::METADATA_DOMAIN, start);
            metadata.domain = Some(self.tokens.number()?);
            if metadata.domain != Some(1) {
                self.fault(start, "the only `.metadata_domain` is 1");
            }
        }
        while !self.tokens.eat(b'}') {
            self.tokens.expect_word(".metadata")?;
            let (start, index) = (self.tokens.offset(), self.tokens.number()?);
            self.tokens.expect(b'{')?;
            let mut values = vec![Metadatum::Text(self.tokens.string()?.to_owned())];
            self.tokens.expect(b',')?;
            loop {
                let value = self.metadatum(&defined)?;
                values.extend(self.keeps.then_some(value));
                if !self.tokens.eat(b',') {
                    break;
                }
            }
            self.tokens.expect(b'}')?;
            if !defined.insert(index) {
                self.fault(start, format_args!("another `.metadata` already has the number {index}"));
            }
            metadata.nodes.extend(self.keeps.then_some((index, values)));
        }
        self.keep_item(|| Item::Metadata(metadata));
        Ok(())
    }

    fn metadatum(&mut self, defined: &FxHashSet<u32>) -> Result<Metadatum> {
        let start = self.tokens.offset();
        Ok(if self.tokens.eat_word(".b32") {
            Metadatum::Number(self.tokens.number()?)
        } else if self.tokens.eat_word(".metadata_index") {
            let index = self.tokens.number()?;
            if !defined.contains(&index) {
                self.fault(start, format_args!("there is no `.metadata {index}` above"));
            }
            Metadatum::Node(index)
        } else if self.tokens.eat_word(".metadata_label") {
            let name = self.tokens.string()?;
            if !self.names.events.insert(name.into()) {
                self.fault(start, format_args!("another `.metadata_label` is already `{name:.128}`"));
            }
            Metadatum::Label(name.to_owned())
        } else {
            Metadatum::Text(self.tokens.string()?.to_owned())
        })
    }

    pub(super) fn sources(&mut self) -> Result {
        self.require(gates::INTERMEDIATE_SOURCE, self.tokens.offset());
        self.tokens.word();
        self.tokens.expect(b'{')?;
        let mut sources = Vec::new();
        while !self.tokens.eat(b'}') {
            self.tokens.expect_word(".code_block")?;
            self.tokens.expect(b'{')?;
            let language = self.field(".ir_name").and_then(|()| self.tokens.string())?;
            self.field(".sourceFileName")?;
            let (offset, file) = (self.tokens.offset(), self.tokens.number()?);
            self.debug.needed_files.push((file, offset));
            let (start, text) = (self.tokens.offset() + ".source_begin".len(), self.tokens.text);
            self.tokens.at(self.tokens.offset()).expect_word(".source_begin")?;
            let starts_line = |at: &usize| text[start..][..*at].trim_end_matches([' ', '\t']).ends_with('\n');
            let Some(len) = text[start..].match_indices(".source_end").map(|found| found.0).find(starts_line) else {
                self.fault(self.tokens.offset(), "this source needs a `.source_end` on a line of its own");
                self.give_up();
                return Ok(());
            };
            self.tokens = self.tokens.at(start + len + ".source_end".len());
            self.tokens.expect(b'}')?;
            let source = || Source { language: language.to_owned(), file, text: text[start..][..len].to_owned() };
            sources.extend(self.keeps.then(source));
        }
        self.keep_item(|| Item::Sources(sources));
        Ok(())
    }

    fn field(&mut self, name: &str) -> Result {
        self.tokens.expect_word(name)?;
        self.tokens.expect(b':')
    }
}
