//! What AMDGPU adds to the assembler: its directives, symbols, functions and relocations.

mod functions;
mod kernels;

use std::io::Read;
use std::sync::LazyLock;

use opsmith_amdgpu_defs::codes::banks;
use opsmith_amdgpu_defs::features;
use opsmith_amdgpu_defs::instructions::SNop;
use opsmith_amdgpu_defs::processors::Gfx600;
use opsmith_codegen::asm::{
    self, Assembler, Assembly, Conventions, Directive, Fault, Origin, Program, Reference, Source, read_name,
    read_string,
};
use opsmith_codegen::object::Place;
use opsmith_core::{Cursor, Encoded, Faults, Instruction, ParseError, Target};

use self::kernels::Kernels;
use crate::object::relocation::{self, Kind, Measure, Part};
use crate::object::{Header, Metadata, ObjectFile, Settings, System};
use crate::ordering::pad_branches;
use crate::resources::Resources;

/// Assembles `source` into a relocatable object. For includes, definitions and transcripts, give a [`Dialect`] to
/// an [`Assembler`].
pub fn assemble(target: &Target, source: &str) -> Result<ObjectFile<'static>, Faults<Fault>> {
    let mut dialect = Dialect::new(Header::new(*target));
    let assembly =
        Assembler::new(crate::isa(target), target).assemble(&mut dialect, &Source::new("<source>", source))?;
    Ok(ObjectFile::new(dialect.header(), assembly.object))
}

const TARGET_DIRECTIVE: &str = ".amdgcn_target";

/// The header that an `.amdgcn_target` near the start of `source` asks for.
pub fn stated_header(source: &Source<'_>) -> Option<Header> {
    const NEAR: u64 = 1 << 16;
    let mut start = Vec::new();
    source.bytes().ok()?.take(NEAR).read_to_end(&mut start).ok()?;
    asm::decode_text(&start).lines().find_map(|line| {
        let mut cursor = Cursor::new(line);
        cursor.eat_word(TARGET_DIRECTIVE).then(|| read_target(&mut cursor).ok())?
    })
}

/// Reads a string such as `"amdgcn-amd-amdhsa--gfx90a:xnack-"`.
fn read_target(cursor: &mut Cursor<'_>) -> Result<Header, ParseError> {
    let (start, id) = (*cursor, read_string(cursor)?);
    let parts = System::of_triple(&id).zip(id.splitn(5, '-').nth(4));
    let (system, processor) =
        parts.ok_or_else(|| start.error("expected an id such as \"amdgcn-amd-amdhsa--gfx1100\""))?;
    Ok(Header { system, ..Header::new(features::FAMILY.target(processor).map_err(|why| start.error(why))?) })
}

/// AMDGPU's directives and conventions, for an [`Assembler`].
pub struct Dialect {
    asked: Header,
    header: Header,
    kernels: Kernels,
}

impl Dialect {
    /// The dialect for objects with this header.
    pub fn new(header: Header) -> Self {
        Self { asked: header, header, kernels: Kernels::default() }
    }

    /// The header of the object that was assembled last. A source may choose the version, and settings that the target
    /// leaves open.
    pub fn header(&self) -> Header {
        self.header
    }

    /// What the source that was assembled last says of each kernel.
    pub(crate) fn settings(&self) -> &[(String, Settings)] {
        &self.kernels.finished
    }

    fn state_target(&mut self, cursor: &mut Cursor<'_>) -> Result<(), ParseError> {
        let (start, stated, mut header) = (*cursor, read_target(cursor)?, self.header);
        for name in ["sramecc", "xnack"] {
            if let (None, Some(on)) = (header.target.setting(name), stated.target.setting(name)) {
                let change = format!("{}{name}", if on { '+' } else { '-' });
                header.target = header.target.adjusted(&change).unwrap_or(header.target);
            }
        }
        if header.target_id() != stated.target_id() {
            let (stated, asked) = (stated.target_id(), self.header.target_id());
            return Err(start.error(format_args!("the source is for {stated}, but is assembled for {asked}")));
        }
        self.header = header;
        Ok(())
    }

    fn state_version(&mut self, cursor: &mut Cursor<'_>, program: &mut Program) -> Result<(), ParseError> {
        let (start, version) = (*cursor, program.integer(cursor)?);
        let version = u8::try_from(version).ok().filter(|version| Header::VERSIONS.contains(version));
        self.header.version = version.ok_or_else(|| start.error("the code object version must be 4, 5 or 6"))?;
        Ok(())
    }
}

/// `.amdgpu_lds NAME, SIZE, ALIGNMENT`
fn reserve_shared(cursor: &mut Cursor<'_>, program: &mut Program) -> Result<(), ParseError> {
    let (start, name) = (*cursor, read_name(cursor)?);
    cursor.expect(",")?;
    let size = program.unsigned(cursor, "the size", Resources::of(program.target()).workgroup_lds_bytes.into())?;
    let (is_aligned, at) = (cursor.eat(","), *cursor);
    let align = if is_aligned { program.unsigned(cursor, "the alignment", 1 << 30)? } else { 4 };
    if !align.is_power_of_two() {
        return Err(at.error("the alignment must be a power of two"));
    }
    program.reserve(name, Place::Shared { align }, size, start.offset())
}

fn choose_relocation(Reference { operator, size, is_distance }: Reference) -> Option<u32> {
    let (part, measure) = match size {
        _ if operator.is_some() => {
            return operator.filter(|&kind| Kind::of(kind).is_some_and(|kind| kind.size() <= size.unwrap_or(0).into()));
        }
        None => (Part::Branch, Measure::Distance),
        Some(4) => (Part::Word, if is_distance { Measure::Distance } else { Measure::Address }),
        Some(8) => (Part::Whole, if is_distance { Measure::Distance } else { Measure::Address }),
        Some(_) => return None,
    };
    relocation::KINDS.iter().find(|kind| (kind.part, kind.measure) == (part, measure)).map(|kind| kind.number)
}

impl asm::Dialect for Dialect {
    fn conventions(&self) -> Conventions {
        static NOP: LazyLock<Encoded> =
            LazyLock::new(|| SNop::new(0).encode_for::<Gfx600>().expect("every processor has it, with the same bytes"));
        Conventions {
            nop: &NOP,
            functions: functions::ALL,
            register_counters: &[(".amdgcn.next_free_vgpr", banks::VGPR), (".amdgcn.next_free_sgpr", banks::SGPR)],
            operator: |operator| {
                relocation::KINDS
                    .iter()
                    .find(|kind| kind.operator.eq_ignore_ascii_case(operator))
                    .map(|kind| kind.number)
            },
            relocation: choose_relocation,
            literals_are_distances: true,
            return_address: 16,
            ..Conventions::PLAIN
        }
    }

    fn start(&mut self, program: &mut Program) {
        *self = Self::new(self.asked);
        let names = match self.header.system {
            System::Hsa => {
                [".amdgcn.gfx_generation_number", ".amdgcn.gfx_generation_minor", ".amdgcn.gfx_generation_stepping"]
            }
            _ => [".option.machine_version_major", ".option.machine_version_minor", ".option.machine_version_stepping"],
        };
        names
            .into_iter()
            .zip(functions::version(program.target()))
            .for_each(|(name, value)| program.predefine(name, value));
    }

    fn directive(
        &mut self,
        name: &str,
        cursor: &mut Cursor<'_>,
        program: &mut Program,
    ) -> Result<Directive, ParseError> {
        let at = cursor.since(0).trim_ascii_end().len().saturating_sub(name.len());
        match name {
            TARGET_DIRECTIVE => self.state_target(cursor)?,
            ".amdhsa_code_object_version" => self.state_version(cursor, program)?,
            ".amdgpu_lds" => reserve_shared(cursor, program)?,
            ".amdgpu_metadata" => return Ok(Directive::Block(".end_amdgpu_metadata")),
            ".end_amdgpu_metadata" => return Err(ParseError::new(at, "there is no `.amdgpu_metadata` for this")),
            ".amdhsa_kernel" => self.kernels.open(at, cursor, &self.header.target, program)?,
            ".end_amdhsa_kernel" => self.kernels.close(at, program)?,
            _ if name.starts_with(".amdhsa_") => self.kernels.set(at, name, cursor, program)?,
            ".hsa_code_object_version" | ".hsa_code_object_isa" | ".amdgpu_hsa_kernel" | ".amd_kernel_code_t" => {
                return Err(ParseError::new(at, "this is for code objects of version 2; write `.amdhsa_kernel`"));
            }
            _ => return Ok(Directive::Unknown),
        }
        Ok(Directive::Done)
    }

    fn block(&mut self, yaml: &str, opening: Origin, program: &mut Program) {
        match Metadata::section_from_yaml(yaml) {
            Ok(note) => _ = program.append(note, opening),
            Err(fault) => program.report(opening.below(fault.place), fault.message),
        }
    }

    fn finish(&mut self, program: &mut Program) {
        self.kernels.finish(program);
    }

    fn review(&mut self, assembly: Assembly, by: &Assembler, source: &Source<'_>) -> Result<Assembly, Faults<Fault>> {
        pad_branches(assembly, by, self, source)
    }
}
