//! The subcommand `compile`: which back end runs, and what it writes.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use opsmith::amdgpu::{self, Emit};
use opsmith::nvptx;

use crate::arguments::{TargetOptions, is_ptx};
use crate::failure::Failure;
use crate::files::{convert, is_standard_stream};

/// The names and aliases are also the extensions that stand for each.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum OutputKind {
    /// A code object that is ready to load
    #[value(alias = "co")]
    Hsaco,
    /// A relocatable object
    #[value(alias = "o")]
    Obj,
    /// Assembly text, which for sm_* is PTX
    #[value(alias = "s")]
    Asm,
    /// PTX
    Ptx,
}

impl OutputKind {
    fn of(path: &Path) -> Result<Self, Failure> {
        Self::from_str(&path.extension().unwrap_or_default().to_string_lossy(), true).map_err(|_| {
            let name = path.display();
            Failure::usage(format_args!("end `{name}` in .hsaco, .co, .o, .s or .ptx, or give its kind with `--emit`"))
        })
    }
}

pub fn run(
    options: &TargetOptions,
    kind: Option<OutputKind>,
    inputs: &[PathBuf],
    output: Option<PathBuf>,
) -> Result<(), Failure> {
    let target = options.resolve(None)?;
    let file = output.as_deref().filter(|path| !is_standard_stream(path));
    let kind = kind.map(Ok).or(file.map(OutputKind::of)).unwrap_or(Ok(OutputKind::Asm))?;
    let is_text = matches!(kind, OutputKind::Asm | OutputKind::Ptx);
    if inputs.len() > 1 && (file.is_some() || !is_text) {
        return Err(Failure::usage("an output holds one module; compile each input on its own"));
    }
    if is_ptx(&target) {
        if !is_text {
            return Err(Failure::usage(format_args!("{target} compiles to PTX only; write a .ptx file")));
        }
        return convert(inputs, output, |source| nvptx::compile(source, &target), String::as_bytes);
    }
    let emit = match kind {
        OutputKind::Hsaco => Emit::CodeObject,
        OutputKind::Obj => Emit::Object,
        OutputKind::Asm => Emit::Assembly,
        OutputKind::Ptx => {
            return Err(Failure::usage(format_args!("{target} has no PTX; write a .hsaco, .co, .o or .s file")));
        }
    };
    convert(inputs, output, |source| amdgpu::compile(source, &target, emit), Vec::as_slice)
}
