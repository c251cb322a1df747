//! Disassembles objects, bundles and libraries: to a listing, or to source that assembles again.

mod colour;
mod lines;
mod listing;
mod names;
mod regions;
mod source;
mod stream;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Read, Seek, Write};
use std::num::NonZero;

use opsmith_core::{Target, shown, suggestion};

pub use self::listing::Listing;
use self::names::Query;
use self::regions::presented;
pub(crate) use self::source::{Change, edited_source};
use self::stream::Printers;
use crate::object::{Container, Extent, Member, ObjectError, ObjectFile, fault, processor, runs_on};

/// What a [`Disassembly`] shows. The default is the listing of all code.
#[derive(Clone, Debug, Default)]
pub struct DisassemblyOptions {
    /// Picks among the targets of a bundle or a library. For a lone object, it overrides what that names.
    pub cpu: Option<Target>,
    /// Changes to each object's features, as [`Target::adjusted`] takes them.
    pub features: String,
    /// Picks one code object by its number in the file, from 0.
    pub object: Option<usize>,
    /// Picks the functions of this plain or demangled name. Source is always that of their whole object.
    pub kernel: Option<String>,
    /// Write the code objects and their kernels, and no code.
    pub contents: bool,
    /// Write assembly that makes an equivalent object, and no listing.
    pub source: bool,
    /// Write the control-flow graph of each function for Graphviz, and no listing.
    pub graph: bool,
    /// Show the kernel descriptors after the code.
    pub descriptors: bool,
    /// Show the metadata after the code.
    pub metadata: bool,
    /// Show each relocation under its instruction.
    pub relocations: bool,
    /// Show C++ names demangled.
    pub demangle: bool,
    /// Colour the listing for a terminal.
    pub colour: bool,
    /// How many threads may work; by default one for each core. The output does not depend on it.
    pub threads: Option<NonZero<usize>>,
}

/// Why a [`Disassembly`] was not written.
#[derive(Debug, thiserror::Error)]
pub enum DisassemblyError {
    /// The file is at fault, or does not have what is asked for.
    #[error(transparent)]
    Input(#[from] ObjectError),
    /// Writing failed.
    #[error(transparent)]
    Output(#[from] io::Error),
}

/// The disassembly of an object, an offload bundle, or a library that embeds some.
///
/// If the file is for several processors and the options pick none, this is a list of them.
pub struct Disassembly<'o, R> {
    name: &'o str,
    container: Container<R>,
    options: &'o DisassemblyOptions,
    /// The members to show. If there are none, the targets are listed.
    chosen: Vec<usize>,
}

impl<'o, R: Read + Seek> Disassembly<'o, R> {
    /// Finds the code objects that `options` pick in the file of this name.
    pub fn new(name: &'o str, file: R, options: &'o DisassemblyOptions) -> Result<Self, ObjectError> {
        let (mut first, picks_more) = (None, options.contents || options.object.is_some());
        let container = Container::open(file, |id| match &options.cpu {
            Some(cpu) => runs_on(id, cpu),
            None => picks_more || first.get_or_insert_with(|| processor(id).to_owned()) == processor(id),
        })?;
        let mut this = Self { name, container, options, chosen: Vec::new() };
        let members = this.container.members();
        if options.cpu.is_none()
            && !picks_more
            && members.iter().any(|member| processor(&member.target) != processor(&members[0].target))
        {
            return match options.source || options.kernel.is_some() {
                true => Err(fault!("it holds code for {}; pick one with `--cpu`", this.target_names())),
                false => Ok(this),
            };
        }
        let suits = |member: &Member| options.cpu.is_none_or(|cpu| runs_on(&member.target, &cpu));
        this.chosen = (0..members.len()).filter(|&index| this.container.is_bare() || suits(&members[index])).collect();
        if let Some(cpu) = options.cpu.filter(|_| this.chosen.is_empty()) {
            return Err(fault!("it holds no code for {cpu}, only for {}", this.target_names()));
        }
        if let Some(index) = options.object {
            this.chosen.retain(|&chosen| chosen == index);
            match members.get(index) {
                None => return Err(fault!("there is no code object {index}: the last is {}", members.len() - 1)),
                Some(member) if this.chosen.is_empty() => {
                    return Err(fault!("code object {index} is for {}", presented(&member.target, false)));
                }
                Some(_) => {}
            }
        }
        if let Some(name) = &options.kernel {
            this.keep_those_with(name)?;
        }
        match this.chosen.len() {
            count @ 2.. if options.source => Err(fault!(
                "source is written for one code object, but {count} match; pick one with `--object`, as `--list` \
                 numbers them, or with `--kernel`"
            )),
            _ => Ok(this),
        }
    }

    /// How many code objects each target has.
    fn targets(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for member in self.container.members() {
            *counts.entry(presented(&member.target, false).into_owned()).or_default() += 1;
        }
        counts
    }

    fn target_names(&self) -> String {
        self.targets().into_keys().collect::<Vec<_>>().join(", ")
    }

    fn keep_those_with(&mut self, name: &str) -> Result<(), ObjectError> {
        let (query, mut hint) = (Query::new(name), String::new());
        for index in std::mem::take(&mut self.chosen) {
            let is_there = self.visit(index, Extent::Code, |file| {
                let symbols = regions::symbols_by_section(&file.object);
                let sections = regions::code_sections(&file.object);
                let names: Vec<_> =
                    sections.flat_map(|id| &symbols[id.0 as usize]).map(|(_, one)| &*one.name).collect();
                if hint.is_empty() {
                    hint = suggestion(name, names.iter().copied());
                }
                Ok::<_, ObjectError>(names.iter().any(|name| query.matches(name)))
            })?;
            self.chosen.extend(is_there.then_some(index));
        }
        match self.chosen.is_empty() {
            true if hint.is_empty() => Err(fault!("no kernel is called `{name}`; `--list` shows them all")),
            true => Err(fault!("no kernel is called `{name}`{}", presented(&hint, false))),
            false => Ok(()),
        }
    }

    /// Lends out a member. A fault in it names its place in the file.
    fn visit<T, E: From<ObjectError>>(
        &mut self,
        index: usize,
        extent: Extent,
        visit: impl FnOnce(ObjectFile<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let is_bare = self.container.is_bare();
        let Member { target, offset, .. } = &self.container.members()[index];
        let place = format!("code object {index} for {}, at {offset:#x}", presented(target, false));
        let placed = |fault| if is_bare { fault } else { fault!("{place}: {fault}") };
        let has_notes = extent == Extent::Notes;
        let checked = self.container.visit(index, extent, |file| {
            has_notes.then(|| file.metadata()).transpose()?;
            Ok(visit(file))
        });
        checked.flatten().map_err(placed)?
    }

    /// Lends out a member as the options ask for it, with the target to decode it for.
    fn prepare<T, E: From<ObjectError>>(
        &mut self,
        index: usize,
        visit: impl FnOnce(ObjectFile<'_>, Target) -> Result<T, E>,
    ) -> Result<T, E> {
        let (options, is_bare) = (self.options, self.container.is_bare());
        let extent = match options {
            DisassemblyOptions { source: true, .. } => Extent::Whole,
            DisassemblyOptions { metadata: true, .. } => Extent::Notes,
            _ => Extent::Code,
        };
        self.visit(index, extent, |file| {
            let target = options.cpu.filter(|_| is_bare).unwrap_or(file.header.target);
            let target = target.adjusted(&options.features).map_err(|error| ObjectError(error.0))?;
            visit(file, target)
        })
    }

    /// Finds any fault that [`write`](Self::write) would find, for a caller that writes something else first.
    pub fn check(&mut self) -> Result<(), ObjectError> {
        self.check_from(0)
    }

    fn check_from(&mut self, first: usize) -> Result<(), ObjectError> {
        let is_source = self.options.source;
        (first..self.chosen.len()).try_for_each(|at| {
            self.prepare(self.chosen[at], |file, _| if is_source { source::check(&file) } else { Ok(()) })
        })
    }

    /// Writes as it goes. A fault in the input is found before the first byte.
    pub fn write(&mut self, output: &mut dyn Write) -> Result<(), DisassemblyError> {
        if self.chosen.is_empty() {
            let mut text = format!("{} holds code for several processors; pick one with --cpu:\n", shown(self.name));
            for (target, count) in self.targets() {
                _ = writeln!(text, "  {target:<24}{count:>4} code object{}", if count == 1 { "" } else { "s" });
            }
            return Ok(output.write_all(text.as_bytes())?);
        }
        self.check_from(1)?;
        let (options, mut printers) = (self.options, Printers::default());
        printers.threads = options.threads.map(NonZero::get);
        for index in self.chosen.clone() {
            let Member { target, size, .. } = &self.container.members()[index];
            let (id, size) = (presented(target, false).into_owned(), *size);
            let title =
                if self.container.is_bare() { self.name.into() } else { format!("{}({index}.{id})", self.name) };
            self.prepare(index, |file, target| match options {
                DisassemblyOptions { contents: true, .. } => {
                    let mut text = format!("{index}\t{id}\t{size} bytes\n");
                    for kernel in file.kernels() {
                        _ = writeln!(text, "\t{}", presented(kernel.name, options.demangle));
                    }
                    Ok::<_, DisassemblyError>(output.write_all(text.as_bytes())?)
                }
                DisassemblyOptions { source: true, .. } => source::write(&file, &target, output),
                DisassemblyOptions { graph: true, .. } => Ok(write_graphs(file, target, options, output)?),
                _ => Ok(Listing(file).write_with(&title, &target, options, &mut printers, output)?),
            })?;
        }
        Ok(())
    }
}

fn write_graphs(
    mut file: ObjectFile<'_>,
    target: Target,
    options: &DisassemblyOptions,
    output: &mut dyn Write,
) -> io::Result<()> {
    let query = options.kernel.as_deref().map(Query::new);
    file.header.target = target;
    crate::binary::each_function(&file, |mut function| {
        let name = function.name.take().unwrap_or_default();
        function.name = Some(presented(&name, options.demangle).into_owned());
        let is_wanted = !function.blocks.is_empty() && query.as_ref().is_none_or(|query| query.matches(&name));
        if is_wanted { output.write_all(function.graphviz().to_string().as_bytes()) } else { Ok(()) }
    })
}
