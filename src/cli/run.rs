//! The subcommand `run`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use opsmith::emulator::{DEFAULT_STEP_LIMIT, Kernel, Launch, LaunchFile, RunError};
use opsmith::nvptx::emulator::KernelError;
use opsmith::{amdgpu, nvptx};

use crate::code::is_binary;
use crate::failure::Failure;
use crate::files::{Input, write_output};
use crate::progress::{self, Measure};

#[derive(clap::Args)]
#[command(after_help = "Example: opsmith run kernel.hsaco --launch launch.json")]
pub struct Options {
    /// A code object, an object or a PTX module; `-` is standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// A JSON file that names the kernel, and gives its grid and arguments
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    /// Show each instruction and what it wrote, on standard error
    #[arg(long)]
    trace: bool,
    /// How many instructions the waves of one workgroup may run
    #[arg(long, value_name = "N", default_value_t = DEFAULT_STEP_LIMIT)]
    step_limit: u64,
    /// The most threads to use; the results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Where the results go, if not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<(), Failure> {
    let (input, settings) = (Input::read(&options.input)?, Input::read(&options.launch)?);
    let mut file = LaunchFile::parse(&settings.bytes).map_err(|error| Failure::in_file(&settings.name, error))?;
    let name = input.name.clone();
    let kernel = load(input, file.kernel())?;
    let mut launch = file.launch();
    (launch.step_limit, launch.threads) = (options.step_limit, options.threads);
    launch.progress = Some(&progress::DONE);
    if !options.trace {
        let workgroups = launch.grid.into_iter().fold(1, |count: u64, side| count.saturating_mul(side.into()));
        progress::begin(kernel.name(), Measure::Workgroups(workgroups));
    }
    let done = if options.trace { trace(launch, &*kernel) } else { launch.run(&*kernel) };
    done.map_err(|error| {
        Failure::in_file(if matches!(error, RunError::Fault(_)) { name } else { settings.name }, error)
    })?;
    write_output(options.output, |out| file.write_results(out))
}

fn load(input: Input, name: &str) -> Result<Box<dyn Kernel>, Failure> {
    if !is_binary(&input.bytes) {
        return match nvptx::emulator::Kernel::new(&input.bytes, name) {
            Ok(kernel) => Ok(Box::new(kernel)),
            Err(KernelError::Illegal(faults)) => Err(Failure::Text(input, faults)),
            Err(error) => Err(Failure::in_file(&input.name, error)),
        };
    }
    let kernel = amdgpu::emulator::Kernel::new(&input.bytes, name);
    Ok(Box::new(kernel.map_err(|error| Failure::in_file(&input.name, error))?))
}

fn trace(launch: Launch<'_>, kernel: &dyn Kernel) -> Result<(), RunError> {
    let (mut stepper, mut out) = (launch.step(kernel)?, BufWriter::new(io::stderr().lock()));
    // Once nobody reads the trace, the run goes on without it.
    while stepper.step()?.is_some_and(|step| writeln!(out, "{step}").is_ok()) {}
    stepper.finish()
}
