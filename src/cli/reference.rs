//! The subcommands `explain` and `export`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use opsmith::amdgpu::AMDGPU;
use opsmith::nvptx::NVPTX;
use opsmith::{Isa, Target, reference};

use crate::arguments::{TargetOptions, is_ptx};
use crate::failure::Failure;
use crate::files::write_output;

#[derive(Args)]
#[command(after_help = "Examples:
  opsmith explain v_add_f32
  opsmith explain --cpu gfx942 --json ds_read_b32
  opsmith explain min.f16")]
pub struct Explain {
    #[command(flatten)]
    target: TargetOptions,
    /// Write JSON
    #[arg(long)]
    json: bool,
    /// A mnemonic, an alias or a struct; in PTX, with any of its further words
    name: String,
}

#[derive(Args)]
#[command(after_help = "Example: opsmith export --cpu gfx1100 -o gfx1100.json")]
pub struct Export {
    #[command(flatten)]
    target: TargetOptions,
    /// Write JSON, as it does anyway
    #[arg(long, hide = true)]
    json: bool,
    /// Where the output goes, if not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn isa(target: &Target) -> &'static Isa {
    if is_ptx(target) { &NVPTX } else { &AMDGPU }
}

impl Explain {
    pub fn run(self) -> Result<(), Failure> {
        let found = match self.target.if_any()? {
            Some(target) => reference::explain(isa(&target), &self.name, Some(&target)),
            None => match [&AMDGPU, &NVPTX].map(|isa| reference::explain(isa, &self.name, None)) {
                // Where neither has the name, its look tells whose suggestion is of use.
                [Err(error), Err(_)] if self.name.contains('_') && !self.name.contains('.') => Err(error),
                [first, second] => first.or(second),
            },
        };
        let explanation = found.map_err(|why| Failure::Other(why.to_string()))?;
        write_output(None, |out| match self.json {
            true => write_json(out, |out| serde_json::to_writer_pretty(out, &explanation)),
            false => out.write_all(explanation.to_string().as_bytes()),
        })
    }
}

impl Export {
    pub fn run(self) -> Result<(), Failure> {
        let target = self.target.resolve(None)?;
        let export = reference::export(isa(&target), &target);
        write_output(self.output, |out| write_json(out, |out| serde_json::to_writer(out, &export)))
    }
}

fn write_json(out: &mut dyn Write, write: impl FnOnce(&mut dyn Write) -> serde_json::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write(&mut out)?;
    writeln!(out).and_then(|()| out.flush())
}
