//! The `opsmith` command. Each subcommand is a thin layer over a library call.

mod arguments;
mod asm;
mod check;
mod code;
mod compile;
mod disasm;
mod failure;
mod files;
mod progress;
mod reference;
mod run;
mod stats;

use std::process::ExitCode;

use opsmith::nvptx;

use self::arguments::{Command, TargetOptions, is_ptx};
use self::failure::Failure;
use self::files::write_output;

fn main() -> ExitCode {
    let outcome = run(arguments::parse());
    progress::end();
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Asm(options) => asm::run(&options),
        Command::Disasm(options) => options.run(),
        Command::Compile(options) => options.run(),
        Command::Check(options) => options.run(),
        Command::Stats(options) => options.run(),
        Command::Run(options) => run::run(options),
        Command::Explain(options) => options.run(),
        Command::Export(options) => options.run(),
        Command::Features { cpu, adjustments } => {
            let target = TargetOptions { cpu: Some(cpu), adjustments }.resolve(None)?;
            let features = match is_ptx(&target) {
                true => nvptx::listed_features(&target).join(",+"),
                false => target.listed_features().join(",+"),
            };
            write_output(None, |out| writeln!(out, "+{features}"))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut arguments::with_processors(), "opsmith", &mut script);
            write_output(None, |out| out.write_all(&script))
        }
        Command::Cpus => write_output(None, |out| {
            arguments::processors()
                .try_for_each(|one| writeln!(out, "{}", [&[one.name], one.aliases].concat().join(" ")))
        }),
    }
}
