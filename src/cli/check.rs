//! The subcommand `check`.

use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use opsmith::amdgpu::check::{self, Checker, Finding, Level, Site};
use opsmith::amdgpu::object::Header;
use opsmith::amdgpu::{self, AMDGPU, Dialect};
use opsmith::asm::{Assembler, Source};
use opsmith::{Diagnostic, nvptx};
use serde_json::{Value, json};

use crate::arguments::{TargetOptions, is_ptx};
use crate::asm::definition;
use crate::failure::Failure;
use crate::files::{Input, is_standard_stream, write_output};

#[derive(Args)]
#[command(after_help = "Examples:
  opsmith check --cpu gfx942 kernel.s
  opsmith check --json librocrand.so
  opsmith check --cpu sm_75 kernel.ptx")]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    /// Also list the waits that are stricter than the registers need
    #[arg(long)]
    hints: bool,
    /// Write the findings to standard output, as a JSON array
    #[arg(long)]
    json: bool,
    /// A further folder for `.include` to look in
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Give a symbol a value before the first line
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition)]
    defsym: Vec<(String, i64)>,
    /// AMDGPU assembly, objects, offload bundles or libraries, or PTX modules; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
}

/// How objects, offload bundles and compressed bundles start.
const MAGICS: [&[u8]; 3] = [b"\x7fELF", b"__CLANG_OFFLOAD", b"CCOB"];

fn is_binary(start: &[u8]) -> bool {
    MAGICS.iter().any(|magic| start.starts_with(magic))
}

impl Options {
    pub fn run(self) -> Result<(), Failure> {
        let cpu = self.target.cpu.as_ref().map(|_| self.target.resolve(None)).transpose()?;
        let features = self.target.adjustments.amdgpu_changes("AMDGPU").unwrap_or_default();
        let mut checker = Checker::new(check::Options { cpu, features, hints: self.hints });
        let (mut entries, mut failures, mut has_error) = (Vec::new(), Vec::new(), false);
        for path in &self.inputs {
            let name = if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
            match self.check(path, &name, cpu.is_some_and(|cpu| is_ptx(&cpu)), &mut checker) {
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
                    entries.extend(describe_failure(&name, &failure));
                    failures.push(failure);
                }
            }
        }
        if self.json {
            write_output(None, |out| writeln!(out, "{:#}", Value::Array(entries)))?;
        }
        if has_error || !failures.is_empty() { Err(Failure::Several(failures)) } else { Ok(()) }
    }

    fn check(&self, path: &Path, name: &str, is_for_ptx: bool, checker: &mut Checker) -> Result<Vec<Finding>, Failure> {
        let in_file = |error: &dyn std::fmt::Display| Failure::in_file(name, error);
        let is_plain = !is_standard_stream(path) && path.is_file();
        // A library may be huge, and is read in parts.
        if is_plain && !is_for_ptx {
            let (mut file, mut start) = (File::open(path).map_err(|error| in_file(&error))?, Vec::new());
            Read::by_ref(&mut file).take(16).read_to_end(&mut start).map_err(|error| in_file(&error))?;
            if is_binary(&start) {
                return checker.file(file).map_err(|error| in_file(&error));
            }
        }
        let input = Input::read(path)?;
        if is_binary(&input.bytes) && !is_for_ptx {
            return checker.file(Cursor::new(&input.bytes)).map_err(|error| in_file(&error));
        }
        let is_named_ptx = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ptx"));
        let may_state = self.target.cpu.is_none() && !is_named_ptx;
        let stated = may_state.then(|| amdgpu::stated_header(&Source::new(name, &input.bytes))).flatten();
        let is_named_assembly =
            path.extension().is_some_and(|it| ["s", "asm"].iter().any(|own| it.eq_ignore_ascii_case(own)));
        if is_for_ptx || !(self.target.cpu.is_some() || stated.is_some() || is_named_assembly) {
            let checked = nvptx::check(&input.bytes, self.target.if_any()?.as_ref());
            return checked.map(|()| Vec::new()).map_err(|faults| Failure::in_text(input, faults));
        }
        if is_named_ptx {
            return Err(Failure::usage(format_args!("{name} is PTX; name a target such as sm_80")));
        }
        let mut header = Header::new(self.target.for_machine_code(stated.map(|stated| stated.target))?);
        header.system = stated.map_or(header.system, |stated| stated.system);
        let assembler = Assembler {
            include_folders: Some(self.include.clone()),
            definitions: self.defsym.clone(),
            ..Assembler::new(&AMDGPU, &header.target)
        };
        // Only a source that is opened by its path finds the files beside it.
        let source = if is_plain {
            Source::open(path).map_err(|error| in_file(&error))?
        } else {
            Source::new(name, &input.bytes)
        };
        checker.source(&assembler, &mut Dialect::new(header), &source).map_err(Failure::InAssembly)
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
