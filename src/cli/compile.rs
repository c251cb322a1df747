//! The subcommand `compile`: which back end runs, and what it writes.

use std::fmt::Display;
use std::io::{BufWriter, Write, stderr};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap::ValueEnum;
use opsmith::amdgpu::{self, Emit};
use opsmith::driver::{Fault, MAX_SOURCE_BYTES, PASSES, Request};
use opsmith::{Target, nvptx};

use crate::arguments::{TargetOptions, is_ptx};
use crate::failure::Failure;
use crate::files::{Input, announce, is_standard_stream, write_output};

/// The names and aliases are also the extensions that stand for each.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum OutputKind {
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

#[derive(clap::Args)]
#[command(after_help = "Example: opsmith compile --cpu gfx1100 kernel.ll -o kernel.hsaco")]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    /// What to write, if the output's extension does not say it
    #[arg(long, value_name = "KIND")]
    emit: Option<OutputKind>,
    /// Print each kernel to standard error after these passes, or after `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Check the output of each pass
    #[arg(long)]
    verify: bool,
    /// Files of LLVM IR text, which link into one module; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// A .hsaco, .co, .o, .s or .ptx file; without one, text goes to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Options {
    pub fn run(self) -> Result<(), Failure> {
        let target = self.target.resolve(None)?;
        let emit = self.emit_for(&target)?;
        let inputs =
            Failure::gather(self.inputs.iter().map(|path| Input::read_at_most(path, MAX_SOURCE_BYTES as u64)))?;
        let sources: Vec<_> = inputs.iter().map(|input| &input.bytes[..]).collect();
        let passes = Mutex::new(Vec::new());
        let observer = |pass: &str, code: &dyn Display| {
            passes.lock().into_iter().for_each(|mut passes| passes.push(pass.to_owned()));
            if self.print_after.iter().any(|wanted| wanted == pass || wanted == "all") {
                // A closed pipe ends the printing, and nothing else.
                _ = write!(BufWriter::new(stderr().lock()), "; after {pass}\n{code}");
            }
        };
        if self.print_after.is_empty() {
            announce(&self.inputs[0]);
        }
        let mut request = Request::new(&sources);
        request.verify |= self.verify;
        request.observer = (!self.print_after.is_empty()).then_some(&observer);
        let compiled = match emit {
            Some(emit) => amdgpu::compile_request(&request, &target, emit),
            None => nvptx::compile_request(&request, &target).map(String::into_bytes),
        };
        let bytes = compiled.map_err(|faults| in_inputs(inputs, &faults))?;
        self.check_passes(passes.into_inner().unwrap_or_default())?;
        write_output(self.output, |out| out.write_all(&bytes))
    }

    /// It is `None` for PTX.
    fn emit_for(&self, target: &Target) -> Result<Option<Emit>, Failure> {
        let file = self.output.as_deref().filter(|path| !is_standard_stream(path));
        match self.emit.map(Ok).or(file.map(OutputKind::of)).unwrap_or(Ok(OutputKind::Asm))? {
            OutputKind::Asm | OutputKind::Ptx if is_ptx(target) => Ok(None),
            _ if is_ptx(target) => {
                Err(Failure::usage(format_args!("{target} compiles to PTX only; write a .ptx file")))
            }
            OutputKind::Hsaco => Ok(Some(Emit::CodeObject)),
            OutputKind::Obj => Ok(Some(Emit::Object)),
            OutputKind::Asm => Ok(Some(Emit::Assembly)),
            OutputKind::Ptx => {
                Err(Failure::usage(format_args!("{target} has no PTX; write a .hsaco, .co, .o or .s file")))
            }
        }
    }

    /// A name is known if it is that of a shared pass, which may have had nothing to do, or of one that ran.
    fn check_passes(&self, ran: Vec<String>) -> Result<(), Failure> {
        let mut known: Vec<_> = ["all"].iter().chain(PASSES).map(|name| name.to_string()).collect();
        ran.into_iter().for_each(|pass| known.extend((!known.contains(&pass)).then_some(pass)));
        match self.print_after.iter().find(|wanted| !known.contains(wanted)) {
            Some(wanted) => Err(Failure::usage(format_args!("no pass is called `{wanted}`; use {}", known.join(", ")))),
            None => Ok(()),
        }
    }
}

fn in_inputs(inputs: Vec<Input>, faults: &[Fault]) -> Failure {
    let own = |source| faults.iter().filter(move |fault| fault.source == source).map(|it| it.diagnostic.clone());
    Failure::Several(
        inputs.into_iter().enumerate().map(|(at, input)| Failure::Text(input, own(at).collect())).collect(),
    )
}
