//! The subcommand `check`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use clap::Args;
use opsmith::amdgpu::check::{self, Checker, Finding, Level, Line, Site};
use opsmith::asm::decode_text;
use opsmith::{Diagnostic, Place, nvptx};
use serde_json::{Value, json};

use crate::code::{Code, Inputs};
use crate::failure::{Failure, excerpt};
use crate::files::{Input, is_plain_file, name_of, write_output};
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
                        // With standard error gone, the exit status is all that is left to tell.
                        _ = tell(&name, &findings);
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
                checked.map(|()| Vec::new()).map_err(|faults| Failure::Text(input, faults))
            }
        })
    }
}

/// Writes findings to standard error. On a terminal each has its source line, if that can be read again.
fn tell(name: &str, findings: &[Finding]) -> io::Result<()> {
    let (mut errors, with_source) = (BufWriter::new(io::stderr().lock()), io::stderr().is_terminal());
    let lines_of = |path: &Path| {
        let input = is_plain_file(path).then(|| Input::read(path).ok())??;
        Some(Vec::from_iter(decode_text(&input.bytes).lines().map(str::to_owned)))
    };
    let mut sources = BTreeMap::new();
    for finding in findings {
        writeln!(errors, "{}", finding.display(name))?;
        if let Some(Site { line: Some(Line { file, place }), .. }) = finding.site.as_ref().filter(|_| with_source)
            && let Some(lines) = sources.entry(file).or_insert_with(|| lines_of(Path::new(file)))
            && let Some(line) = lines.get((place.line as usize).wrapping_sub(1))
        {
            writeln!(errors, "{}", excerpt(line, *place))?;
        }
    }
    Ok(())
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

/// The faults that keep a file from being read, with the keys of a finding.
fn describe_failure(name: &str, failure: &Failure) -> Vec<Value> {
    let entry = |file: &str, place: Option<Place>, message: &str| {
        json!({
            "file": file, "line": place.map(|place| place.line), "column": place.map(|place| place.column),
            "level": "error", "kind": "input", "message": message, "path": [], "cure": [],
            "address": null, "instruction": null, "object": null, "symbol": null, "register": null, "cause": null,
        })
    };
    let placed = |file: &str, fault: &Diagnostic| entry(file, Some(fault.place), &fault.message);
    match failure {
        Failure::Text(_, faults) => faults.iter().map(|fault| placed(name, fault)).collect(),
        Failure::InAssembly(faults) => faults
            .iter()
            .filter(|fault| !fault.is_warning)
            .map(|fault| placed(&fault.file, &fault.diagnostic))
            .collect(),
        Failure::File(_, message) | Failure::Usage(message) | Failure::Other(message) => {
            vec![entry(name, None, message)]
        }
        Failure::Several(all) => all.iter().flat_map(|failure| describe_failure(name, failure)).collect(),
    }
}
