//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory, Parser};
use opsmith::amdgpu::{AMDGPU, features};
use opsmith::asm::Assembler;
use opsmith::declare::Cursor;
use opsmith::{Target, nvptx};

use crate::asm;
use crate::failure::Failure;

/// An assembler, a disassembler, checkers, an emulator and a compiler for AMDGPU and PTX.
#[derive(Parser)]
// Only the options of the subcommand in use are set up.
#[command(
    name = "opsmith",
    version,
    defer = true,
    after_help = "Examples:
  opsmith compile --cpu gfx1100 kernel.ll -o kernel.hsaco
  opsmith disasm kernel.hsaco
  opsmith help compile"
)]
pub enum Command {
    /// Assembles sources, and links them and objects into a code object
    Asm(asm::Options),
    /// Disassembles objects, offload bundles and libraries, or lines of bytes
    Disasm(crate::disasm::Options),
    /// Compiles LLVM IR text to a code object, an object, assembly or PTX
    Compile(crate::compile::Options),
    /// Finds missing waits, hazards and descriptor faults in AMDGPU code, and illegal lines in PTX
    Check(crate::check::Options),
    /// Prints the registers, memory, occupancy, instructions and estimated cycles of each kernel
    Stats(crate::stats::Options),
    /// Runs a kernel on the CPU, and prints its buffers as JSON
    Run(crate::run::Options),
    /// Describes an instruction: its operands, its bits, its implicit registers and where it exists
    Explain(crate::reference::Explain),
    /// Writes a processor's instruction set as JSON
    Export(crate::reference::Export),
    /// Prints a processor's features, as clang spells them
    #[command(after_help = "Example: opsmith features gfx1100 --wave64")]
    Features {
        /// The processor
        cpu: String,
        #[command(flatten)]
        adjustments: Adjustments,
    },
    /// Lists the known processors, each with its older names
    #[command(after_help = "Example: opsmith cpus | grep gfx11")]
    Cpus,
    /// Writes a script with which a shell completes commands, options and processors
    #[command(after_help = "Example: opsmith completions bash > ~/.local/share/bash-completion/completions/opsmith")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct TargetOptions {
    /// The processor, such as gfx1100, gfx90a:xnack- or sm_80; `opsmith cpus` lists them
    #[arg(long, alias = "mcpu")]
    pub cpu: Option<String>,
    #[command(flatten)]
    pub adjustments: Adjustments,
}

#[derive(Args)]
pub struct Adjustments {
    /// Use waves of 64 lanes
    #[arg(long)]
    wave64: bool,
    /// Switch features on or off, as in +a,-b
    #[arg(long, alias = "mattr", allow_hyphen_values = true, value_name = "CHANGES")]
    features: Vec<String>,
    /// The version of PTX, such as 8.0; by default the lowest that serves
    #[arg(long, value_name = "VERSION")]
    ptx: Option<String>,
}

#[derive(Args)]
pub struct SourceOptions {
    /// A further folder for `.include` to look in
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Give a symbol a value before the first line
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition)]
    defsym: Vec<(String, i64)>,
}

impl SourceOptions {
    pub fn assembler(&self, target: &Target) -> Assembler {
        let (include_folders, definitions) = (Some(self.include.clone()), self.defsym.clone());
        Assembler { include_folders, definitions, ..Assembler::new(&AMDGPU, target) }
    }
}

fn definition(text: &str) -> Result<(String, i64), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    let mut cursor = Cursor::new(value);
    let value = cursor.integer().ok().filter(|_| cursor.at_end()).ok_or("the value must be an integer")?;
    Ok((name.into(), value))
}

pub fn parse() -> Command {
    // LLVM writes its long options with one dash.
    let is_long = |name: &str| ["mcpu", "mattr"].iter().chain(asm::LLVM_OPTIONS).any(|long| *long == name);
    let with_two_dashes = |word: OsString| match word.to_str() {
        Some(text) if text.strip_prefix('-').and_then(|rest| rest.split('=').next()).is_some_and(is_long) => {
            format!("-{text}").into()
        }
        _ => word,
    };
    Command::parse_from(std::env::args_os().map(with_two_dashes))
}

pub fn processors() -> impl Iterator<Item = &'static opsmith::declare::Processor> {
    features::FAMILY.processors.iter().chain(nvptx::features::FAMILY.processors)
}

/// The command line, with the processors as the values of `--cpu`. It takes target ids too, so this is only for hints.
pub fn with_processors() -> clap::Command {
    let names = PossibleValuesParser::new(processors().map(|processor| processor.name));
    let mut command = Command::command();
    command.build();
    command.mut_subcommands(|one| {
        one.mut_args(|it| if it.get_id() == "cpu" { it.value_parser(names.clone()) } else { it })
    })
}

impl TargetOptions {
    /// The target that the options name, or else `fallback`, with their adjustments.
    pub fn resolve(&self, fallback: Option<Target>) -> Result<Target, Failure> {
        let stock = match &self.cpu {
            Some(name) if name.to_lowercase().starts_with("sm") => return self.adjustments.ptx_target(name),
            Some(name) => features::FAMILY.target(name).map_err(Failure::usage)?,
            None => fallback.ok_or_else(|| Failure::usage("name the processor with `--cpu`, as in `--cpu gfx1100`"))?,
        };
        stock.adjusted(&self.adjustments.amdgpu_changes(stock)?).map_err(Failure::usage)
    }

    /// The target that the options name, if any of them is given.
    pub fn if_any(&self) -> Result<Option<Target>, Failure> {
        let Adjustments { wave64, features, ptx } = &self.adjustments;
        (self.cpu.is_some() || *wave64 || !features.is_empty() || ptx.is_some()).then(|| self.resolve(None)).transpose()
    }

    /// The target for a command that works on machine code.
    pub fn for_machine_code(&self, fallback: Option<Target>) -> Result<Target, Failure> {
        let target = self.resolve(fallback)?;
        if is_ptx(&target) {
            return Err(Failure::usage(format_args!("{target} has no machine code here; name an AMDGPU processor")));
        }
        Ok(target)
    }
}

impl Adjustments {
    /// The changes to the features of `target`, as a list.
    pub fn amdgpu_changes(&self, target: impl std::fmt::Display) -> Result<String, Failure> {
        if self.ptx.is_some() {
            return Err(Failure::usage(format_args!("`--ptx` is for targets such as sm_80, not for {target}")));
        }
        let wave = self.wave64.then_some(<features::wavefrontsize64 as opsmith::declare::Feature>::NAME);
        Ok(self.features.iter().map(String::as_str).chain(wave).collect::<Vec<_>>().join(","))
    }

    fn ptx_target(&self, name: &str) -> Result<Target, Failure> {
        if self.wave64 {
            return Err(Failure::usage(format_args!("`--wave64` is for AMDGPU processors, not for {name}")));
        }
        // LLVM asks for a version as a feature, and clang lists the processor among them.
        let (mut version, mut changes) = (None, Vec::new());
        for change in self.features.iter().flat_map(|list| list.split(',')).map(str::trim) {
            let wanted = change.strip_prefix('+').unwrap_or(change);
            match nvptx::Version::from_feature(wanted) {
                Some(asked) => version = Some(asked.to_string()),
                None if wanted.eq_ignore_ascii_case(name) => {}
                None => changes.push(change),
            }
        }
        let target = nvptx::target(name, self.ptx.as_deref().or(version.as_deref()));
        target.and_then(|target| target.adjusted(&changes.join(","))).map_err(Failure::usage)
    }
}

pub fn is_ptx(target: &Target) -> bool {
    std::ptr::eq(target.family(), &nvptx::features::FAMILY)
}
