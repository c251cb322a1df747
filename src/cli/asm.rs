//! `opsmith asm`, which also takes the flags of `llvm-mc`.

use std::io::{self, Read, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;

use clap::{Args, ValueEnum};
use opsmith::amdgpu::object::{Header, ObjectFile, System, link};
use opsmith::amdgpu::{self, Dialect};
use opsmith::asm::{Assembler, Assembly, Shown, Source};

use crate::arguments::{SourceOptions, TargetOptions};
use crate::failure::Failure;
use crate::files::{MAX_BYTES, announce, is_standard_stream, read_whole, write_output};
use crate::progress;

/// The long options that `llvm-mc` takes with one dash.
pub const LLVM_OPTIONS: &[&str] =
    &["triple", "arch", "filetype", "show-encoding", "defsym", "amdhsa-code-object-version"];

#[derive(Args)]
#[command(after_help = "Examples:
  opsmith asm --cpu gfx1100 kernel.s -o kernel.hsaco
  echo 'v_add_f32 v0, 1.0, v1' | opsmith asm --cpu gfx1100 --hex -")]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    /// Assembly files, and objects to link with them; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// A .hsaco, .co, .o or .s file; without one, the expanded source goes to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write, if the output's extension does not say it
    #[arg(long, alias = "filetype", value_name = "KIND")]
    emit: Option<Kind>,
    /// Write one line of bytes for each instruction
    #[arg(long, conflicts_with_all = ["emit", "show_encoding"])]
    hex: bool,
    /// Add each instruction's bytes to the expanded source
    #[arg(long)]
    show_encoding: bool,
    /// Put in the waits and nops that the code lacks
    #[arg(long)]
    insert_waits: bool,
    #[command(flatten)]
    source: SourceOptions,
    /// The runtime, if not amdgcn-amd-amdhsa
    #[arg(long, value_parser = system)]
    triple: Option<System>,
    #[arg(long, hide = true, value_parser = ["amdgcn"])]
    arch: Option<String>,
    /// The code object version, if the source states none [default: 6]
    #[arg(long, alias = "amdhsa-code-object-version", value_name = "N", value_parser = clap::value_parser!(u8).range(4..=6))]
    code_object_version: Option<u8>,
    /// How many threads a large source may take [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// A code object that is ready to load
    Hsaco,
    /// A relocatable object
    Obj,
    /// The source, with its macros expanded
    Asm,
    /// Nothing but the faults
    Null,
    #[value(skip)]
    Hex,
}

fn system(triple: &str) -> Result<System, &'static str> {
    System::of_triple(triple).ok_or("only triples that start with `amdgcn` are supported")
}

/// What an input comes to.
enum Part {
    Assembled(Header, Box<Assembly>),
    Object(Vec<u8>),
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let kind = options.kind()?;
    let mut parts = Failure::gather(options.read_all(kind).into_iter())?;
    progress::end();
    let mut texts = Vec::new();
    for (_, part) in &mut parts {
        if let Part::Assembled(_, assembly) = part {
            // With standard error gone, the output is still wanted.
            _ = assembly
                .printed
                .replace('\t', " ")
                .lines()
                .try_for_each(|line| writeln!(io::stderr(), "{}", opsmith::shown(line)));
            Failure::InAssembly(std::mem::take(&mut assembly.warnings).into()).report();
            texts.extend_from_slice(assembly.transcript.as_bytes());
            texts.extend_from_slice(assembly.hex().as_bytes());
        }
    }
    let bytes = match kind {
        Kind::Null => return Ok(()),
        Kind::Asm | Kind::Hex => texts,
        Kind::Obj | Kind::Hsaco => write_object(&mut parts, kind)?,
    };
    write_output(options.output.clone(), |out| out.write_all(&bytes))
}

fn write_object(parts: &mut [(String, Part)], kind: Kind) -> Result<Vec<u8>, Failure> {
    let objects = Failure::gather(parts.iter_mut().map(|(name, part)| match part {
        Part::Assembled(header, assembly) => {
            Ok((&**name, ObjectFile::new(*header, std::mem::take(&mut assembly.object))))
        }
        Part::Object(bytes) => Ok((&**name, ObjectFile::read(bytes).map_err(|error| Failure::in_file(&*name, error))?)),
    }))?;
    match &objects[..] {
        [(name, only)] if kind == Kind::Obj => only.write().map_err(|error| Failure::in_file(name, error)),
        _ => link(&objects.iter().map(|(name, object)| (*name, object)).collect::<Vec<_>>())
            .map_err(|errors| Failure::Several(errors.iter().map(|error| Failure::Other(error.to_string())).collect())),
    }
}

impl Options {
    fn kind(&self) -> Result<Kind, Failure> {
        let output = self.output.as_deref().filter(|path| !is_standard_stream(path));
        let extension = output.map(|path| path.extension().unwrap_or_default().to_ascii_lowercase());
        let kind = match (self.emit, extension.as_ref().map(|extension| extension.to_str())) {
            _ if self.hex => Kind::Hex,
            (Some(kind), _) => kind,
            (None, Some(Some("hsaco" | "co"))) => Kind::Hsaco,
            (None, Some(Some("o"))) => Kind::Obj,
            (None, None | Some(Some("s"))) => Kind::Asm,
            _ if self.show_encoding => Kind::Asm,
            _ => {
                return Err(Failure::usage(
                    "the output must end in .hsaco, .co, .o or .s, unless `--emit` says what it is",
                ));
            }
        };
        if kind == Kind::Obj && self.inputs.len() > 1 {
            return Err(Failure::usage("a relocatable object holds one source; write a .hsaco to link several"));
        }
        Ok(kind)
    }

    /// Reads the inputs, several at a time.
    fn read_all(&self, kind: Kind) -> Vec<Result<(String, Part), Failure>> {
        let read = |paths: &[PathBuf]| paths.iter().map(|path| self.read(path, kind)).collect::<Vec<_>>();
        if self.inputs.len() == 1 {
            return read(&self.inputs);
        }
        let threads = self.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
        thread::scope(|scope| {
            let shares = self.inputs.chunks(self.inputs.len().div_ceil(threads));
            let workers: Vec<_> = shares.map(|share| scope.spawn(move || read(share))).collect();
            workers.into_iter().flat_map(|worker| worker.join().expect("reading does not panic")).collect()
        })
    }

    fn read(&self, path: &Path, kind: Kind) -> Result<(String, Part), Failure> {
        let source = if is_standard_stream(path) { Source::read("<stdin>", io::stdin()) } else { Source::open(path) };
        let source = source.map_err(|error| Failure::in_file(path.display(), error))?;
        announce(path);
        let in_file = |error| Failure::in_file(source.name(), error);
        let part = match is_object(&source).map_err(in_file)? {
            true if kind == Kind::Hsaco => {
                let size = path.metadata().map_or(0, |known| known.len());
                Part::Object(source.bytes().and_then(|bytes| read_whole(bytes, size, MAX_BYTES)).map_err(in_file)?)
            }
            true => return Err(Failure::in_file(source.name(), "this is an object, which can only go into a .hsaco")),
            false => self.assemble(&source, kind)?,
        };
        Ok((source.name().into(), part))
    }

    fn assemble(&self, source: &Source<'_>, kind: Kind) -> Result<Part, Failure> {
        let stated = self.target.cpu.is_none().then(|| amdgpu::stated_header(source)).flatten();
        let mut header = Header::new(self.target.for_machine_code(stated.map(|stated| stated.target))?);
        let by_arch = self.arch.as_ref().map(|_| System::Unknown);
        header.system = self.triple.or(by_arch).or(stated.map(|stated| stated.system)).unwrap_or(header.system);
        header.version = self.code_object_version.unwrap_or(header.version);
        let shown = if self.show_encoding { Shown::Encodings } else { Shown::Statements };
        let assembler = Assembler {
            threads: self.threads,
            places_instructions: kind == Kind::Hex,
            relocates: kind != Kind::Hex,
            transcript: (kind == Kind::Asm).then_some(shown),
            ..self.source.assembler(&header.target)
        };
        let mut dialect = Dialect::new(header);
        let assembly = match self.insert_waits {
            true => amdgpu::ordering::assemble_mended(&assembler, &mut dialect, source),
            false => assembler.assemble(&mut dialect, source),
        };
        let assembly = assembly.map_err(Failure::InAssembly)?;
        Ok(Part::Assembled(dialect.header(), assembly.into()))
    }
}

fn is_object(source: &Source<'_>) -> io::Result<bool> {
    const MAGIC: &[u8] = b"\x7fELF";
    let mut start = Vec::new();
    source.bytes()?.take(MAGIC.len() as u64).read_to_end(&mut start).map(|_| start == MAGIC)
}
