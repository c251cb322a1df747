//! The `opsmith` command. Each subcommand is a thin layer over a library call.

mod arguments;
mod failure;
mod files;

use std::path::PathBuf;
use std::process::ExitCode;

use opsmith::amdgpu::{self, AMDGPU, Listing};
use opsmith::{Diagnostic, Text, asm};

use self::arguments::{Command, TargetOptions};
use self::failure::Failure;
use self::files::{Input, write_output};

fn main() -> ExitCode {
    run(arguments::parse()).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Asm { target, hex: _, inputs, output } => {
            let target = target.with_declarations(None)?;
            convert(&inputs, output, |source| asm::assemble_to_hex(&AMDGPU, &target, source))
        }
        Command::Disasm { target, hex: true, effects, inputs, output } => {
            let target = target.with_declarations(None)?;
            convert(&inputs, output, |source| asm::disassemble_hex(&AMDGPU, &target, source, effects))
        }
        Command::Disasm { target, inputs, output, .. } => list_objects(&target, &inputs, output),
        Command::Features { cpu, adjustments } => {
            let features = TargetOptions { cpu: Some(cpu), adjustments }.resolve(None)?.listed_features();
            write_output(None, |out| writeln!(out, "+{}", features.join(",+")))
        }
        Command::Cpus => write_output(None, |out| {
            amdgpu::features::FAMILY.processors.iter().try_for_each(|processor| {
                writeln!(out, "{}", [&[processor.name], processor.aliases].concat().join(" "))
            })
        }),
    }
}

/// Turns each text into another. Nothing is written unless all are sound.
fn convert(
    paths: &[PathBuf],
    output: Option<PathBuf>,
    convert: impl Fn(&str) -> Result<Text, Vec<Diagnostic>>,
) -> Result<(), Failure> {
    let texts = Failure::gather(paths.iter().map(|path| {
        let input = Input::read(path)?;
        let converted = convert(&asm::decode_text(&input.bytes));
        converted.map_err(|faults| Failure::in_text(input, faults))
    }))?;
    write_output(output, |out| texts.iter().try_for_each(|text| out.write_all(text.as_bytes())))
}

fn list_objects(options: &TargetOptions, paths: &[PathBuf], output: Option<PathBuf>) -> Result<(), Failure> {
    let inputs = Failure::gather(paths.iter().map(|path| Input::read(path)))?;
    let listings = Failure::gather(inputs.iter().map(|input| {
        let listing = Listing::new(&input.bytes).map_err(|error| Failure::in_file(&input.name, error))?;
        let named = listing.target().map_err(|error| Failure::in_file(&input.name, error));
        let target = match options.cpu {
            Some(_) => options.with_declarations(None)?,
            None => options.with_declarations(Some(named?)).map_err(|failure| failure.blamed_on(&input.name))?,
        };
        Ok((&input.name, listing, target))
    }))?;
    write_output(output, |out| listings.iter().try_for_each(|(name, listing, target)| listing.write(name, target, out)))
}
