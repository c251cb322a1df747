//! The subcommand `stats`.

use std::path::{Path, PathBuf};

use clap::Args;
use opsmith::amdgpu::object::ObjectFile;
use opsmith::amdgpu::stats::{self, Cycles, KernelStats};
use opsmith::{nvptx, shown};
use serde_json::{Value, json};

use crate::code::{Code, Inputs};
use crate::failure::Failure;
use crate::files::{name_of, write_output};

#[derive(Args)]
#[command(after_help = "Examples:
  opsmith stats kernel.hsaco
  opsmith stats --cpu gfx942 --json librocrand.so
  opsmith stats kernel.ptx")]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,
    /// Write a JSON array, with an entry for each kernel
    #[arg(long)]
    json: bool,
    /// Where the output goes, if not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

enum Report {
    Amdgpu(Vec<KernelStats>),
    Ptx(Box<nvptx::Stats>),
}

impl Options {
    pub fn run(self) -> Result<(), Failure> {
        let (paths, cpu) = (&self.inputs.paths, self.inputs.cpu()?);
        let reports = Failure::gather(paths.iter().map(|path| self.report(path, cpu.as_ref())))?;
        let reports = paths.iter().map(|path| name_of(path)).zip(reports);
        let text = if self.json {
            format!("{:#}\n", Value::from_iter(reports.flat_map(|(name, report)| report.entries(&name))))
        } else {
            let title = |name: &str| if paths.len() > 1 { format!("{}:\n", shown(name)) } else { String::new() };
            Vec::from_iter(reports.map(|(name, report)| title(&name) + &report.text())).join("\n")
        };
        write_output(self.output.clone(), |out| out.write_all(text.as_bytes()))
    }

    fn report(&self, path: &Path, cpu: Option<&opsmith::Target>) -> Result<Report, Failure> {
        self.inputs.with(path, |code| {
            let kernels = match code {
                Code::Binary(file) => stats::of_file(file, cpu),
                Code::Assembly(assembler, dialect, source) => {
                    let assembly = assembler.assemble(dialect, source).map_err(Failure::InAssembly)?;
                    stats::of_object(&ObjectFile::new(dialect.header(), assembly.object))
                }
                Code::Ptx(input) => {
                    let stats = nvptx::stats(&input.bytes).map_err(|faults| Failure::Text(input, faults))?;
                    return Ok(Report::Ptx(stats.into()));
                }
            };
            kernels.map(Report::Amdgpu).map_err(|error| Failure::in_file(name_of(path), error))
        })
    }
}

impl Report {
    fn text(&self) -> String {
        match self {
            Self::Amdgpu(kernels) if kernels.is_empty() => "no kernels\n".into(),
            Self::Amdgpu(kernels) => Vec::from_iter(kernels.iter().map(KernelStats::to_string)).join("\n"),
            Self::Ptx(stats) => stats.to_string(),
        }
    }

    fn entries(&self, file: &str) -> Vec<Value> {
        match self {
            Self::Amdgpu(kernels) => kernels.iter().map(|kernel| describe_kernel(file, kernel)).collect(),
            Self::Ptx(stats) => stats.functions.iter().map(|one| describe_function(file, stats, one)).collect(),
        }
    }
}

fn counts(counts: &[(&str, usize)]) -> Value {
    counts.iter().copied().collect()
}

fn describe_kernel(file: &str, kernel: &KernelStats) -> Value {
    let cycles = |cycles: &Cycles| {
        let Cycles { issue, dependencies, waits } = cycles;
        json!({ "total": cycles.total(), "issue": issue, "dependencies": dependencies, "waits": waits })
    };
    let limits = kernel.occupancy.limits.iter();
    let limits = limits.map(|(resource, excess)| json!({ "resource": resource.to_string(), "excess": excess }));
    json!({
        "file": file,
        "object": kernel.member,
        "name": kernel.name,
        "target": kernel.target.to_string(),
        "vgprs": kernel.vgprs,
        "agprs": kernel.agprs,
        "sgprs": kernel.sgprs,
        "lds_bytes": kernel.lds_bytes,
        "scratch_bytes": kernel.scratch_bytes,
        "workgroup_size": kernel.workgroup_size,
        "occupancy": kernel.occupancy.waves,
        "max_occupancy": kernel.occupancy.max_waves,
        "limits": Value::from_iter(limits),
        "instructions": kernel.instructions(),
        "code_bytes": kernel.code_bytes,
        "kinds": counts(&kernel.kinds),
        "mix": counts(&kernel.mix),
        "cycles": cycles(&kernel.cycles),
        "looped_cycles": cycles(&kernel.looped_cycles),
    })
}

fn describe_function(file: &str, module: &nvptx::Stats, function: &nvptx::FunctionStats) -> Value {
    json!({
        "file": file,
        "name": function.name,
        "is_kernel": function.is_kernel,
        "lowest_target": module.target.lowest.to_string(),
        "lowest_version": module.version.lowest.to_string(),
        "registers": function.registers,
        "shared_bytes": function.shared_bytes,
        "local_bytes": function.local_bytes,
        "instructions": function.instructions(),
        "mix": counts(&function.mix),
    })
}
