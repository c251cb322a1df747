//! Disassembles an ELF object or code object, in the layout of `llvm-objdump -d`.

use std::io;

use object::elf::{EM_AMDGPU, FileHeader64};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use opsmith_amdgpu_defs::{AMDGPU, features};
use opsmith_core::{Decoder, Inst, Target, Text};

/// The part of `e_flags` that names the processor.
const MACHINE_MASK: u32 = 0xff;
const WORD: usize = 4;
/// Where the comment with the address starts, after the tab.
const COMMENT_COLUMN: usize = 59;
/// Output is written in pieces of about this size, so that it stays in the cache.
const CHUNK: usize = 1 << 16;

/// A file that is no AMDGPU object.
#[derive(Debug, thiserror::Error)]
pub enum ListingError {
    /// It is not 64-bit ELF, or it contradicts itself.
    #[error("not a sound 64-bit ELF file: {0}")]
    Elf(#[from] object::Error),
    /// It is for another kind of machine.
    #[error("this ELF file is not for AMDGPU: its `e_machine` is {0}")]
    Machine(u16),
    /// Its processor is not in the table.
    #[error("`e_flags` names the unknown processor {0:#x}")]
    Processor(u32),
}

struct Symbol<'a> {
    address: u64,
    name: &'a [u8],
    /// A plain label, as opposed to a function or an object.
    is_label: bool,
}

struct Section<'a> {
    name: &'a [u8],
    address: u64,
    code: &'a [u8],
    /// By address, one for each.
    symbols: Vec<Symbol<'a>>,
}

/// The code in an object, ready to be written out.
pub struct Listing<'a> {
    machine: u32,
    sections: Vec<Section<'a>>,
}

impl<'a> Listing<'a> {
    /// Reads the structure of an object. After this, nothing in the file can make the listing fail.
    pub fn new(file: &'a [u8]) -> Result<Self, ListingError> {
        let header = FileHeader64::<LittleEndian>::parse(file)?;
        if header.e_machine(LittleEndian) != EM_AMDGPU {
            return Err(ListingError::Machine(header.e_machine(LittleEndian).0));
        }
        let elf = ElfFile64::<LittleEndian>::parse(file)?;
        let mut sections = Vec::new();
        let mut places = vec![None; elf.elf_section_table().len()];
        for section in elf.sections().filter(|section| section.kind() == SectionKind::Text && section.size() > 0) {
            places[section.index().0] = Some(sections.len());
            let (name, code) = (section.name_bytes()?, section.data()?);
            sections.push(Section { name, address: section.address(), code, symbols: Vec::new() });
        }
        let symbols = if elf.symbols().next().is_some() { elf.symbols() } else { elf.dynamic_symbols() };
        for symbol in symbols.filter(|symbol| symbol.kind() != SymbolKind::Section) {
            if let Some(place) = symbol.section_index().and_then(|index| *places.get(index.0)?) {
                let is_label = symbol.elf_symbol().st_type() == object::elf::STT_NOTYPE;
                sections[place].symbols.push(Symbol {
                    address: symbol.address(),
                    name: symbol.name_bytes()?,
                    is_label,
                });
            }
        }
        sections.iter_mut().for_each(Section::order_symbols);
        Ok(Self { machine: header.e_flags(LittleEndian).0 & MACHINE_MASK, sections })
    }

    /// The default target of the processor that the file names.
    pub fn target(&self) -> Result<Target, ListingError> {
        let named = |target: &Target| target.processor().id == self.machine;
        features::FAMILY.targets().find(named).ok_or(ListingError::Processor(self.machine))
    }

    /// Writes the listing, with `title` as the file's name. A word that is no instruction is shown as data.
    pub fn write(&self, title: &str, target: &Target, output: &mut dyn io::Write) -> io::Result<()> {
        let mut writer = Writer { decoder: Decoder::new(&AMDGPU, target), text: Text::new(), output };
        writer.text.str(&format!("\n{title}:\tfile format elf64-amdgpu\n"));
        self.sections.iter().try_for_each(|section| writer.section(section))?;
        writer.output.write_all(writer.text.as_bytes())
    }
}

impl Section<'_> {
    fn order_symbols(&mut self) {
        let (start, size) = (self.address, self.code.len() as u64);
        self.symbols.retain(|symbol| !symbol.name.is_empty() && symbol.address.wrapping_sub(start) < size);
        self.symbols.sort_by_key(|symbol| (symbol.address.wrapping_sub(start), std::cmp::Reverse(symbol.name)));
        self.symbols.dedup_by(|later, kept| {
            later.address == kept.address && {
                kept.is_label &= later.is_label;
                true
            }
        });
        if self.symbols.first().is_none_or(|first| first.address != start) {
            self.symbols.insert(0, Symbol { address: start, name: self.name, is_label: false });
        }
    }

    /// The last symbol at or before `address`.
    fn symbol_for(&self, address: u64) -> Option<&Symbol<'_>> {
        self.symbols[..self.symbols.partition_point(|symbol| symbol.address <= address)].last()
    }
}

struct Writer<'a> {
    decoder: Decoder,
    text: Text,
    output: &'a mut dyn io::Write,
}

impl Writer<'_> {
    fn section(&mut self, section: &Section<'_>) -> io::Result<()> {
        self.text.str("\nDisassembly of section ");
        write_name(&mut self.text, section.name);
        self.text.str(":\n");
        let offset = |symbol: &Symbol<'_>| symbol.address.wrapping_sub(section.address) as usize;
        for (index, symbol) in section.symbols.iter().enumerate() {
            self.text.str("\n");
            self.text.lower_digits(symbol.address, 16);
            self.text.str(" <");
            write_name(&mut self.text, symbol.name);
            self.text.str(">:\n");
            let (mut at, end) = (offset(symbol), section.symbols.get(index + 1).map_or(section.code.len(), offset));
            while at < end {
                at += self.line(section, at, &section.code[at..end]);
                if self.text.len() >= CHUNK {
                    self.output.write_all(self.text.as_bytes())?;
                    self.text.truncate(0);
                }
            }
        }
        Ok(())
    }

    /// Writes one line for the start of `code`, and returns how many bytes that covers.
    #[inline]
    fn line(&mut self, section: &Section<'_>, offset: usize, code: &[u8]) -> usize {
        let (text, address) = (&mut self.text, section.address.wrapping_add(offset as u64));
        if code.starts_with(&[0; 2 * WORD]) {
            text.str("\t\t...\n");
            return code.iter().take_while(|&&byte| byte == 0).count() / WORD * WORD;
        }
        text.str("\t");
        let start = text.len();
        let (size, goal) = match self.decoder.disassemble(code, text) {
            Ok((inst, size)) => {
                (size, branch(inst).map(|words| address.wrapping_add_signed(size as i64 + WORD as i64 * words)))
            }
            Err(_) => (write_data(text, code), None),
        };
        let goal = goal.and_then(|goal| Some((section.symbol_for(goal)?, goal)));
        if let Some((label, _)) = goal.filter(|(symbol, goal)| symbol.is_label && symbol.address == *goal) {
            // The target is a branch's last operand.
            let operand = text.as_bytes().iter().rposition(|&byte| byte == b' ').map_or(start, |space| space + 1);
            text.truncate(operand);
            write_name(text, label.name);
        }
        text.pad_to(start + COMMENT_COLUMN);
        text.str("// ");
        text.upper_digits(address, if address >> 48 == 0 { 12 } else { 16 });
        text.str(":");
        for word in code[..size].chunks(WORD) {
            text.str(" ");
            text.upper_digits(word.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)), 2 * word.len());
        }
        if let Some((symbol, goal)) = goal.filter(|(symbol, goal)| !symbol.is_label || symbol.address != *goal) {
            text.str(" <");
            write_name(text, symbol.name);
            if goal != symbol.address {
                text.str("+");
                text.hex(goal - symbol.address);
            }
            text.str(">");
        }
        text.str("\n");
        size
    }
}

/// How many words an instruction jumps, if it has a label.
#[inline]
fn branch(inst: &Inst) -> Option<i64> {
    let (declared, operand) = inst.view().declared().last()?;
    declared.kind.relative.then(|| operand.number())
}

fn write_data(text: &mut Text, code: &[u8]) -> usize {
    match code.first_chunk() {
        Some(word) => {
            text.str(".long 0x");
            text.lower_digits(u32::from_le_bytes(*word).into(), 2 * WORD);
            WORD
        }
        None => {
            text.str(".byte ");
            text.separated(", ", code, |text, &byte| text.hex(byte.into()));
            code.len()
        }
    }
}

/// A name from the file must not be able to start a line or to steer a terminal.
fn write_name(text: &mut Text, name: &[u8]) {
    match str::from_utf8(name) {
        Ok(name) if !name.contains(char::is_control) => text.str(name),
        _ => text.str(&name.escape_ascii().to_string()),
    }
}
