//! Writes a section's instructions and data, with the labels and expressions of the plan.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;

use opsmith_amdgpu_defs::classes::FILLER;
use opsmith_codegen::object::{Section, SectionFlags, SectionId, SectionKind, Visibility};
use opsmith_core::{Decoder, Symbol, Target, Text, Value};

use super::directives;
use super::names::Names;
use super::plan::{Mark, Plan, SectionPlan};
use super::reassembler::Reassembler;
use crate::flow::WORD;
use crate::object::ObjectFile;

/// Output is written in pieces of about this size.
const CHUNK: usize = 1 << 16;
/// How many bytes a line of data has.
const ROW: usize = 8 * WORD;
/// So many bytes of padding or zeros are written as one line.
const LONG_RUN: usize = 8 * WORD;

pub(super) struct Writer<'a> {
    pub text: Text,
    output: &'a mut dyn Write,
    file: &'a ObjectFile<'a>,
    names: &'a Names<'a>,
    plan: &'a Plan,
    target: &'a Target,
    decoder: Decoder,
    reassembler: Reassembler,
}

impl<'a> Writer<'a> {
    pub fn new(
        file: &'a ObjectFile<'a>,
        names: &'a Names<'a>,
        plan: &'a Plan,
        target: &'a Target,
        output: &'a mut dyn Write,
    ) -> Self {
        let (decoder, reassembler) = (Decoder::new(crate::isa(target), target), Reassembler::new(target));
        Self { text: Text::new(), output, file, names, plan, target, decoder, reassembler }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(self.text.as_bytes())?;
        self.text.truncate(0);
        Ok(())
    }

    pub fn section(&mut self, id: SectionId) -> io::Result<()> {
        let (size, mut marks) =
            (self.file.object[id].size(), self.plan.sections[id.0 as usize].marks.iter().peekable());
        let mut at = 0;
        loop {
            while let Some((&offset, mark)) = marks.next_if(|&(&offset, _)| offset <= at || at >= size) {
                self.mark(id, offset, mark, offset.wrapping_sub(at) as i64);
            }
            at = match marks.peek() {
                _ if at >= size => return Ok(()),
                Some(&(&offset, mark)) if offset < size => self.stretch(id, at..offset, mark.align as usize)?,
                _ => self.stretch(id, at..size, 0)?,
            };
        }
    }

    /// Writes the bytes between two marks, of which the second must keep the alignment `align` unless that is zero.
    /// Returns where it stops: an instruction or a field is never cut.
    fn stretch(&mut self, id: SectionId, range: Range<u64>, align: usize) -> io::Result<u64> {
        let (section, plan) = (&self.file.object[id], &self.plan.sections[id.0 as usize]);
        if section.kind == SectionKind::NOBITS {
            _ = writeln!(self.text, "\t.zero {}", range.end - range.start);
            return Ok(range.end);
        }
        let (mut at, end, mut is_aligned) = (range.start as usize, range.end as usize, false);
        // The instruction that is being written as data ends here.
        let mut data_end = 0;
        let mut fields = plan.fields.range(at..).peekable();
        while at < end {
            while fields.next_if(|&(&start, _)| start < at).is_some() {}
            let field = fields.peek().copied();
            let next_field = field.map_or(usize::MAX, |(&start, _)| start);
            let code = plan.code.get(plan.code.partition_point(|code| code.end <= at));
            at += match (field, code) {
                (Some((_, field)), _) if next_field == at => {
                    self.text.str(&field.lines);
                    field.size
                }
                _ if at < data_end => self.data(section, at..data_end.min(end).min(next_field)),
                (_, Some(code)) if code.start <= at => {
                    let run = at..code.end.min(end).min(next_field);
                    match self.padding(&section.bytes[run.clone()], if run.end == end { align } else { 0 }) {
                        Some((size, aligns)) => {
                            is_aligned = aligns;
                            size
                        }
                        None => {
                            self.instruction(plan, &section.bytes[..code.end], at, next_field).unwrap_or_else(|size| {
                                data_end = at + size;
                                0
                            })
                        }
                    }
                }
                _ => self.data(section, at..code.map_or(end, |code| code.start.min(end)).min(next_field)),
            };
            if self.text.len() >= CHUNK {
                self.flush()?;
            }
        }
        if align > 0 && at == end && !is_aligned {
            _ = writeln!(self.text, "\t.p2align {}", align.ilog2());
        }
        Ok(at as u64)
    }

    /// Writes what stands `distance` bytes from here. That is not zero inside an instruction or past the end.
    fn mark(&mut self, section: SectionId, offset: u64, mark: &Mark, distance: i64) {
        let (text, object) = (&mut self.text, &self.file.object);
        let define = |text: &mut Text, name: &str| match distance {
            0 => _ = writeln!(text, "{name}:"),
            _ => _ = writeln!(text, "\t.set {name}, .{distance:+}"),
        };
        for &id in &mark.ends {
            let (name, end) = (self.names.symbol(id), self.names.end(id));
            define(text, &end);
            _ = writeln!(text, "\t.size {name}, {end}-{name}");
        }
        for &id in &mark.symbols {
            let (symbol, name) = (&object[id], self.names.symbol(id));
            let is_left_to_block = self.plan.in_blocks.contains(&id) && symbol.visibility == Visibility::Protected;
            text.str(if symbol.size > 0 { "\n" } else { "" });
            directives::attributes(
                text,
                symbol,
                name,
                if is_left_to_block { Visibility::Default } else { symbol.visibility },
            );
            if symbol.size > 0 && !object[section].flags.contains(SectionFlags::EXECUTE) {
                _ = writeln!(text, "\t.size {name}, {}", symbol.size);
            }
            define(text, name);
        }
        if mark.has_label {
            define(text, &self.names.label(section, offset));
        }
        text.str(mark.remark);
        text.str(&mark.inserted);
    }

    /// Writes the padding that `run` starts with, and returns its size. If that reaches the run's end, and what follows
    /// must be aligned to `align`, it is written so as to adapt to an edit, and the second result is true.
    fn padding(&mut self, run: &[u8], align: usize) -> Option<(usize, bool)> {
        let (words, _) = run.as_chunks::<WORD>();
        let first = words.first()?;
        let size = WORD * words.iter().take(LONG_RUN / WORD).take_while(|word| *word == first).count();
        if size < LONG_RUN && !(size == run.len() && align > 0) {
            return None;
        }
        let word = u32::from_le_bytes(*first);
        let name = match self.decoder.decode(first) {
            _ if word == 0 => String::new(),
            Ok((inst, _)) if inst.desc().facts.classes.contains(FILLER) => format!(" ; {}", inst.to_text(self.target)),
            _ => return None,
        };
        let size = WORD * words.iter().take_while(|word| *word == first).count();
        let adapting = if size == run.len() && align > 0 { size % align } else { 0 };
        if size > adapting {
            _ = writeln!(self.text, "\t.fill {}, 4, {word:#x}{name}", (size - adapting) / WORD);
        }
        if adapting > 0 {
            _ = writeln!(self.text, "\t.p2alignl {}, {word:#x}{name}", align.ilog2());
        }
        Some((size, adapting > 0))
    }

    /// Writes the instruction at `at`, and returns its size. An error is the size of what must be data instead: bytes
    /// that no text assembles to, or that reach into the field at `next_field`.
    fn instruction(&mut self, plan: &SectionPlan, code: &[u8], at: usize, next_field: usize) -> Result<usize, usize> {
        let (line, text, rest) = (self.text.len(), &mut self.text, &code[at..]);
        text.str("\t");
        let Ok((inst, size)) = self.decoder.disassemble(rest, text) else {
            text.truncate(line);
            return Err(rest.len().min(WORD));
        };
        let printed = &text.as_bytes()[line + 1..];
        let (directives, symbolic) = (self.reassembler.directives(printed, &rest[..size]), plan.operands.get(&at));
        let is_data = symbolic.is_none() && (directives.is_none() || at + size > next_field);
        let directives = directives.unwrap_or_default();
        if let Some((operand, expression)) = symbolic {
            let mut inst = inst.clone();
            inst.operands_mut()[*operand] = Value::Symbol(Symbol { id: 0, relocation: 0, addend: 0 }).into();
            text.truncate(line);
            _ = write!(text, "{directives}\t");
            inst.print(self.target, std::slice::from_ref(expression), text);
        } else if is_data || !directives.is_empty() {
            let printed = String::from_utf8_lossy(printed);
            let lines = format!("{directives}\t{}{printed}", if is_data { "; " } else { "" });
            text.truncate(line);
            text.str(&lines);
        }
        text.str("\n");
        if is_data { Err(size) } else { Ok(size) }
    }

    /// Writes one line for the start of `range`, and returns how many bytes that covers.
    fn data(&mut self, section: &Section<'_>, range: Range<usize>) -> usize {
        let (text, bytes) = (&mut self.text, &section.bytes[range]);
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        let size = if zeros >= LONG_RUN {
            let size = if zeros == bytes.len() { zeros } else { zeros / WORD * WORD };
            _ = write!(text, "\t.zero {size}");
            size
        } else if section.flags.contains(SectionFlags::STRINGS) {
            let end = memchr::memchr(0, bytes);
            text.str(if end.is_some() { "\t.asciz " } else { "\t.ascii " });
            directives::string(text, &bytes[..end.unwrap_or(bytes.len())]);
            end.map_or(bytes.len(), |end| end + 1)
        } else if let (words @ [_, ..], _) = bytes[..bytes.len().min(ROW)].as_chunks::<WORD>() {
            text.str("\t.long ");
            text.separated(", ", words, |text, word| {
                text.str("0x");
                text.lower_digits(u32::from_le_bytes(*word).into(), 2 * WORD);
            });
            WORD * words.len()
        } else {
            text.str("\t");
            crate::disassembly::lines::write_data(text, bytes)
        };
        text.str("\n");
        size
    }
}
