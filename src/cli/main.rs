//! The `opsmith` command. Each subcommand is a thin layer over a library call.

mod arguments;
mod asm;
mod check;
mod compile;
mod failure;
mod files;

use std::path::PathBuf;
use std::process::ExitCode;

use opsmith::amdgpu::{self, AMDGPU, Listing};
use opsmith::{Diagnostic, Text, nvptx};

use self::arguments::{Command, TargetOptions, is_ptx};
use self::failure::Failure;
use self::files::{Input, convert, write_output};

fn main() -> ExitCode {
    run(arguments::parse()).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Asm(options) => asm::run(&options),
        Command::Disasm { target, hex: true, effects, inputs, output } => {
            let target = target.for_machine_code(None)?;
            convert_texts(&inputs, output, |source| opsmith::asm::disassemble_hex(&AMDGPU, &target, source, effects))
        }
        Command::Disasm { target, inputs, output, .. } => list_objects(&target, &inputs, output),
        Command::Compile { target, emit, inputs, output } => compile::run(&target, emit, &inputs, output),
        Command::Check { target, inputs } => check::run(&target, &inputs),
        Command::Features { cpu, adjustments } => {
            let target = TargetOptions { cpu: Some(cpu), adjustments }.resolve(None)?;
            let features = match is_ptx(&target) {
                true => nvptx::listed_features(&target).join(",+"),
                false => target.listed_features().join(",+"),
            };
            write_output(None, |out| writeln!(out, "+{features}"))
        }
        Command::Cpus => write_output(None, |out| {
            let mut processors = amdgpu::features::FAMILY.processors.iter().chain(nvptx::features::FAMILY.processors);
            processors.try_for_each(|one| writeln!(out, "{}", [&[one.name], one.aliases].concat().join(" ")))
        }),
    }
}

fn convert_texts(
    paths: &[PathBuf],
    output: Option<PathBuf>,
    each: impl Fn(&str) -> Result<Text, Vec<Diagnostic>>,
) -> Result<(), Failure> {
    convert(paths, output, |bytes| each(&opsmith::asm::decode_text(bytes)), Text::as_bytes)
}

fn list_objects(options: &TargetOptions, paths: &[PathBuf], output: Option<PathBuf>) -> Result<(), Failure> {
    let inputs = Failure::gather(paths.iter().map(|path| Input::read(path)))?;
    let listings = Failure::gather(inputs.iter().map(|input| {
        let listing = Listing::new(&input.bytes).map_err(|error| Failure::in_file(&input.name, error))?;
        let named = listing.target().map_err(|error| Failure::in_file(&input.name, error));
        let target = match options.cpu {
            Some(_) => options.for_machine_code(None)?,
            None => options.for_machine_code(Some(named?)).map_err(|failure| failure.blamed_on(&input.name))?,
        };
        Ok((&input.name, listing, target))
    }))?;
    write_output(output, |out| listings.iter().try_for_each(|(name, listing, target)| listing.write(name, target, out)))
}
