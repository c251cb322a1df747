//! The `disasm` command.

use std::io;
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ColorChoice};
use opsmith::amdgpu::{AMDGPU, Disassembly, DisassemblyError, DisassemblyOptions};
use opsmith::{Text, asm};

use crate::arguments::TargetOptions;
use crate::failure::Failure;
use crate::files::{announce, convert, is_standard_stream, open, wants_colour, write_output};

const FOR_LISTINGS: [&str; 3] = ["descriptors", "metadata", "relocations"];

#[derive(Args)]
#[command(after_help = "Examples:
  opsmith disasm kernel.hsaco
  opsmith disasm --cpu gfx942 --kernel gemm --descriptors librocblas.so
  opsmith disasm --source kernel.hsaco -o kernel.s")]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    /// Write assembly that `asm` turns back into an equivalent object
    #[arg(long, conflicts_with_all = FOR_LISTINGS, conflicts_with_all = ["list", "demangle"])]
    source: bool,
    /// Write each function's control-flow graph, for Graphviz's `dot`
    #[arg(long, conflicts_with_all = FOR_LISTINGS, conflicts_with_all = ["source", "list", "hex"])]
    graph: bool,
    /// List the code objects and their kernels
    #[arg(long, conflicts_with_all = FOR_LISTINGS)]
    list: bool,
    /// Show only the kernels or functions of this plain or demangled name
    #[arg(short, long, value_name = "NAME", alias = "disassemble-symbols")]
    kernel: Option<String>,
    /// Show only the code object that has this number in `--list`
    #[arg(long, value_name = "NUMBER")]
    object: Option<usize>,
    /// Show the kernel descriptors
    #[arg(long)]
    descriptors: bool,
    /// Show the metadata, as YAML
    #[arg(long)]
    metadata: bool,
    /// Show each relocation under its instruction
    #[arg(short, long, alias = "reloc")]
    relocations: bool,
    /// Show C++ names demangled
    #[arg(short = 'C', long)]
    demangle: bool,
    /// When to colour the listing; `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, alias = "colour", value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// How many threads long code may take [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// llvm-objdump needs this
    #[arg(short, long, hide = true)]
    disassemble: bool,
    /// Read one instruction's bytes from each line
    #[arg(long, conflicts_with_all = FOR_LISTINGS, conflicts_with_all = ["source", "list", "kernel", "object"])]
    hex: bool,
    /// Add each instruction's implicit defs and uses
    #[arg(long, requires = "hex")]
    effects: bool,
    /// Objects, code objects, offload bundles or libraries; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Where the output goes, if not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Options {
    pub fn run(self) -> Result<(), Failure> {
        if self.hex {
            let target = self.target.for_machine_code(None)?;
            let each = |bytes: &[u8]| asm::disassemble_hex(&AMDGPU, &target, &asm::decode_text(bytes), self.effects);
            return convert(&self.inputs, self.output, each, Text::as_bytes);
        }
        if self.source && self.inputs.len() > 1 {
            return Err(Failure::usage("`--source` takes one file, since each object needs a source of its own"));
        }
        let options = self.options()?;
        let read = |path: &PathBuf, use_it: &mut dyn FnMut(Disassembly<'_, _>) -> Result<(), DisassemblyError>| {
            let (name, file) = open(path)?;
            if self.writes_file() {
                announce(path);
            }
            match Disassembly::new(&name, file, &options).map_err(Into::into).and_then(use_it) {
                Err(DisassemblyError::Input(fault)) => Err(Failure::in_file(name, fault)),
                Err(DisassemblyError::Output(error)) => Ok(Err(error)),
                Ok(()) => Ok(Ok(())),
            }
        };
        // The listing streams, so a fault in any file must be found first. Only a plain file can be read twice.
        if self.inputs.len() > 1 {
            let files =
                self.inputs.iter().filter(|path| !is_standard_stream(path) && (path.is_file() || !path.exists()));
            Failure::gather(files.map(|path| read(path, &mut |mut one| Ok(one.check()?))))?;
        }
        let mut failure = None;
        let written = write_output(self.output.clone(), |out| {
            self.inputs.iter().try_for_each(|path| {
                read(path, &mut |mut one| one.write(out)).unwrap_or_else(|fault| {
                    failure = Some(fault);
                    Err(io::ErrorKind::InvalidInput.into())
                })
            })
        });
        failure.map_or(written, Err)
    }

    fn writes_file(&self) -> bool {
        !self.output.as_deref().is_none_or(is_standard_stream)
    }

    fn options(&self) -> Result<DisassemblyOptions, Failure> {
        let colour = match self.color {
            ColorChoice::Auto => !self.writes_file() && wants_colour(&io::stdout()),
            choice => choice == ColorChoice::Always,
        };
        let &Self { source, list, object, descriptors, metadata, relocations, demangle, .. } = self;
        Ok(DisassemblyOptions {
            cpu: self.target.cpu.as_ref().map(|_| self.target.for_machine_code(None)).transpose()?,
            features: self.target.adjustments.amdgpu_changes("AMDGPU")?,
            kernel: self.kernel.clone(),
            contents: list,
            graph: self.graph,
            threads: self.threads,
            object,
            source,
            descriptors,
            metadata,
            relocations,
            demangle,
            colour,
        })
    }
}
