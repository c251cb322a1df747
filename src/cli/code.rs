//! The inputs of the commands that take any kind of GPU code.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use clap::Args;
use opsmith::Target;
use opsmith::amdgpu::object::Header;
use opsmith::amdgpu::{self, Dialect};
use opsmith::asm::{Assembler, Source, decode_text};

use crate::arguments::{SourceOptions, TargetOptions, is_ptx};
use crate::failure::Failure;
use crate::files::{self, Input, Seekable, is_plain_file};

#[derive(Args)]
pub struct Inputs {
    #[command(flatten)]
    pub target: TargetOptions,
    #[command(flatten)]
    source: SourceOptions,
    /// AMDGPU assembly, objects, offload bundles or libraries, or PTX modules; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    pub paths: Vec<PathBuf>,
}

pub enum Code<'a> {
    Binary(Box<dyn Seekable>),
    Assembly(&'a Assembler, &'a mut Dialect, &'a Source<'a>),
    Ptx(Input),
}

/// Every binary format has a zero among so many of its first bytes. An archive's come after two headers of text.
const HEAD: usize = 128;

pub fn is_binary(bytes: &[u8]) -> bool {
    decode_text(&bytes[..bytes.len().min(HEAD)]).contains('\0')
}

impl Inputs {
    /// The processor, if one is named.
    pub fn cpu(&self) -> Result<Option<Target>, Failure> {
        self.target.cpu.as_ref().map(|_| self.target.resolve(None)).transpose()
    }

    /// Tells what a file holds by its start, its name and the options, and lends it to `visit`.
    pub fn with<T>(&self, path: &Path, visit: impl FnOnce(Code<'_>) -> Result<T, Failure>) -> Result<T, Failure> {
        let is_for_ptx = self.cpu()?.is_some_and(|cpu| is_ptx(&cpu));
        let ((name, mut file), mut start) = (files::open(path)?, Vec::new());
        files::announce(path);
        let in_file = |error| Failure::in_file(&name, error);
        file.by_ref().take(HEAD as u64).read_to_end(&mut start).map_err(in_file)?;
        if !is_for_ptx && is_binary(&start) {
            file.rewind().map_err(in_file)?;
            return visit(Code::Binary(file));
        }
        let Input { bytes, .. } = Input::from_start(&name, file).map_err(in_file)?;
        let is_named = |own: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(own));
        let may_state = self.target.cpu.is_none() && !is_named("ptx");
        let stated = may_state.then(|| amdgpu::stated_header(&Source::new(&name, &bytes))).flatten();
        if is_for_ptx || !(self.target.cpu.is_some() || stated.is_some() || is_named("s") || is_named("asm")) {
            return visit(Code::Ptx(Input { name, bytes }));
        }
        if is_named("ptx") {
            return Err(Failure::usage(format_args!("{name} is PTX; name a target such as sm_80")));
        }
        let mut header = Header::new(self.target.for_machine_code(stated.map(|stated| stated.target))?);
        header.system = stated.map_or(header.system, |stated| stated.system);
        // Only a source that is opened by its path finds the files beside it.
        let source =
            if is_plain_file(path) { Source::open(path).map_err(in_file)? } else { Source::new(&name, &bytes) };
        visit(Code::Assembly(&self.source.assembler(&header.target), &mut Dialect::new(header), &source))
    }
}
