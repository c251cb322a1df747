//! The subcommand `check`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::Args;
use opsmith::amdgpu::check::{self, Checker, Finding, Level, Site};
use opsmith::{Diagnostic, nvptx};
use serde_json::{Value, json};

use crate::code::{Code, Inputs};
use crate::failure::Failure;
use crate::files::{name_of, write_output};
use crate::progress;

#[derive(Args)]
#[command(after_help = "Examples:
  opsmith check --cpu gfx942 kernel.s
  opsmith check --json librocrand.so
  opsmith check --cpu sm_75 kernel.ptx")]
pub struct Options {
    #[command(flatten)]
    inputs: Inputs,
    /// Also list the waits that are stricter than the registers need
    #[arg(long)]
    hints: bool,
    /// Write the findings to standard output, as a JSON array
    #[arg(long)]
    json: bool,
}

impl Options {
    pub fn run(self) -> Result<(), Failure> {
        let features = self.inputs.target.adjustments.amdgpu_changes("AMDGPU").unwrap_or_default();
        let mut checker = Checker::new(check::Options { cpu: self.inputs.cpu()?, features, hints: self.hints });
        let (mut entries, mut failures, mut has_error) = (Vec::new(), Vec::new(), false);
        for path in &self.inputs.paths {
            let name = name_of(path);
            let checked = self.check(path, &mut checker);
            progress::end();
            match checked {
                Ok(findings) => {
                    has_error |= findings.iter().any(|finding| finding.level == Level::Error);
                    if self.json {
                        entries.extend(findings.iter().map(|finding| describe(&name, finding)));
                    } else {
                        let mut errors = BufWriter::new(io::stderr().lock());
                        // With standard error gone, the exit status is all that is left to tell.
                        _ = findings.iter().try_for_each(|finding| writeln!(errors, "{}", finding.display(&name)));
                    }
                }
                Err(failure) => {
                    if self.json {
                        entries.extend(describe_failure(&name, &failure));
                    }
                    failures.push(failure);
                }
            }
        }
        if self.json {
            write_output(None, |out| writeln!(out, "{:#}", Value::Array(entries)))?;
        }
        if has_error || !failures.is_empty() { Err(Failure::Several(failures)) } else { Ok(()) }
    }

    fn check(&self, path: &Path, checker: &mut Checker) -> Result<Vec<Finding>, Failure> {
        self.inputs.with(path, |code| match code {
            Code::Binary(file) => checker.file(file).map_err(|error| Failure::in_file(name_of(path), error)),
            Code::Assembly(assembler, dialect, source) => {
                checker.source(assembler, dialect, source).map_err(Failure::InAssembly)
            }
            Code::Ptx(input) => {
                let checked = nvptx::check(&input.bytes, self.inputs.target.if_any()?.as_ref());
                checked.map(|()| Vec::new()).map_err(|faults| Failure::in_text(input, faults))
            }
        })
    }
}

fn describe(name: &str, finding: &Finding) -> Value {
    let site = |site: Option<&Site>| {
        let line = site.and_then(|site| site.line.as_ref());
        json!({
            "file": line.map_or(name, |line| &line.file),
            "line": line.map(|line| line.place.line),
            "column": line.map(|line| line.place.column),
            "address": site.map(|site| site.address),
            "instruction": site.map(|site| &site.text),
        })
    };
    let mut entry = site(finding.site.as_ref());
    for (key, value) in [
        ("level", json!(finding.level.to_string())),
        ("kind", json!(finding.kind)),
        ("message", json!(finding.message)),
        ("object", json!(finding.member)),
        ("symbol", json!(finding.symbol)),
        ("register", json!(finding.register)),
        ("cause", json!(finding.cause.as_ref().map(|cause| site(Some(cause))))),
        ("path", finding.path.iter().map(|branch| site(Some(branch))).collect()),
        ("cure", json!(finding.cure)),
    ] {
        entry[key] = value;
    }
    entry
}

/// The faults that keep a file from being read.
fn describe_failure(name: &str, failure: &Failure) -> Vec<Value> {
    let entry = |file: &str, fault: &Diagnostic| {
        let Diagnostic { place, message } = fault;
        json!({ "file": file, "line": place.line, "column": place.column, "level": "error", "kind": "input", "message": message })
    };
    match failure {
        Failure::Text(_, faults) => faults.iter().map(|fault| entry(name, fault)).collect(),
        Failure::InAssembly(faults) => {
            faults.iter().filter(|fault| !fault.is_warning).map(|fault| entry(&fault.file, &fault.diagnostic)).collect()
        }
        Failure::File(message) => vec![json!({ "file": name, "level": "error", "kind": "input", "message": message })],
        _ => Vec::new(),
    }
}
