//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser};
use opsmith::Target;
use opsmith::amdgpu::{self, features};

use crate::failure::Failure;

/// An assembler, a disassembler and a compiler for AMDGPU and PTX.
#[derive(Parser)]
#[command(name = "opsmith", version)]
pub enum Command {
    /// Assembles instructions
    #[command(after_help = "Example: echo 'v_add_f32 v0, 1.0, v1' | opsmith asm --cpu gfx1100 --hex -")]
    Asm {
        #[command(flatten)]
        target: TargetOptions,
        /// Write one line of bytes for each instruction
        #[arg(long, required = true)]
        hex: bool,
        /// Assembly files; `-` is standard input
        #[arg(required = true, value_name = "FILE")]
        inputs: Vec<PathBuf>,
        /// Where the output goes, if not to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Disassembles ELF objects, or lines of bytes
    #[command(after_help = "Example: opsmith disasm kernel.hsaco")]
    Disasm {
        #[command(flatten)]
        target: TargetOptions,
        /// Read one instruction's bytes from each line
        #[arg(long)]
        hex: bool,
        /// Add each instruction's implicit defs and uses
        #[arg(long, requires = "hex")]
        effects: bool,
        /// The files; `-` is standard input
        #[arg(required = true, value_name = "FILE")]
        inputs: Vec<PathBuf>,
        /// Where the output goes, if not to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Prints a processor's features, as clang spells them
    Features {
        /// The processor
        cpu: String,
        #[command(flatten)]
        adjustments: Adjustments,
    },
    /// Lists the known processors, each with its older names
    Cpus,
}

#[derive(Args)]
pub struct TargetOptions {
    /// The processor, such as gfx1100; `opsmith cpus` lists them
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
}

pub fn parse() -> Command {
    // LLVM writes its long options with one dash.
    let with_two_dashes = |word: OsString| match word.to_str() {
        Some(text) if text.starts_with("-mcpu=") || text.starts_with("-mattr=") => format!("-{text}").into(),
        _ => word,
    };
    Command::parse_from(std::env::args_os().map(with_two_dashes))
}

impl TargetOptions {
    /// The target that the options name, or else `fallback`, with their adjustments.
    pub fn resolve(&self, fallback: Option<Target>) -> Result<Target, Failure> {
        let stock = match &self.cpu {
            Some(name) => features::FAMILY.target(name).map_err(Failure::usage)?,
            None => fallback.ok_or_else(|| Failure::usage("name the processor with `--cpu`, as in `--cpu gfx1100`"))?,
        };
        let wave = self.adjustments.wave64.then_some(<features::wavefrontsize64 as opsmith::Feature>::NAME);
        let changes: Vec<_> = self.adjustments.features.iter().map(String::as_str).chain(wave).collect();
        stock.adjusted(&changes.join(",")).map_err(Failure::usage)
    }

    /// The same, for a command that needs all of the target's instructions.
    pub fn with_declarations(&self, fallback: Option<Target>) -> Result<Target, Failure> {
        let target = self.resolve(fallback)?;
        amdgpu::require_declared(&target).map(|()| target).map_err(Failure::usage)
    }
}
