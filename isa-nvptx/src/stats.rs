//! What a module needs, and what its functions are made of.

use std::cmp::Reverse;
use std::fmt;

use opsmith_codegen::CompactSort;
use opsmith_codegen::asm::decode_text;
use opsmith_core::{Faults, Place, Target};
use opsmith_nvptx_defs::{NVPTX, Version};
use rustc_hash::FxHashMap;

use crate::read::{Goal, Lines, Outcome, read};
use crate::tree::{Body, Function, FunctionId, Module, StateSpace, Statement};

/// The figures of a module. It displays as the report of `opsmith stats`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// The lowest target on which the module is legal.
    pub target: Need<Target>,
    /// The lowest version that serves on that target.
    pub version: Need<Version>,
    /// The kernels and functions that have a body.
    pub functions: Vec<FunctionStats>,
}

/// The lowest target or version of a module.
#[derive(Clone, Debug)]
pub struct Need<T> {
    /// Which it is.
    pub lowest: T,
    /// The place and the text of the first line that needs it. There is none for the first target of all, or for the
    /// first version that knows the target.
    pub set_by: Option<(Place, String)>,
}

/// The figures of a kernel or a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionStats {
    /// Its name.
    pub name: String,
    /// Whether it is an `.entry`.
    pub is_kernel: bool,
    /// The virtual registers that it has. How many real ones these take is for `ptxas` to decide.
    pub registers: usize,
    /// Its static shared memory, with that of the functions that it calls directly.
    pub shared_bytes: u64,
    /// The bytes of the `.local` variables that it declares.
    pub local_bytes: u64,
    /// How often each instruction occurs, the most frequent first.
    pub mix: Vec<(&'static str, usize)>,
}

/// The figures of a PTX module. A `.target` or a `.version` that is too low is no error here, but any other fault is.
pub fn stats(source: &[u8]) -> Result<Stats, Faults> {
    let text = decode_text(source);
    let Outcome { module, usage, survey } = read(&NVPTX, &text, Goal::Survey)?;
    let (target, version) = survey.map_or(((module.target, None), (module.version, None)), |survey| survey.lowest());
    let total_of = usage.totals();
    let functions = (0..).zip(&module.functions).filter_map(|(id, function)| {
        Some(FunctionStats::new(&module, function, function.body.as_ref()?, total_of(FunctionId(id)).shared))
    });
    Ok(Stats { target: Need::new(target, &text), version: Need::new(version, &text), functions: functions.collect() })
}

impl FunctionStats {
    fn new(module: &Module, function: &Function, body: &Body, shared_bytes: u64) -> Self {
        let mut counts = FxHashMap::<_, usize>::default();
        body.instructions().for_each(|operation| *counts.entry(operation.desc.name.as_str()).or_default() += 1);
        let local_bytes = body.statements.iter().fold(0, |bytes, statement| match *statement {
            Statement::Variable(id) if module[id].space == StateSpace::Local => module[id].end_after(bytes),
            _ => bytes,
        });
        let mut mix = Vec::from_iter(counts);
        mix.order_by_key(|&(name, count)| (Reverse(count), name));
        let (name, is_kernel, registers) = (function.name.clone(), function.is_kernel, body.registers.len());
        Self { name, is_kernel, registers, shared_bytes, local_bytes, mix }
    }

    /// How many instructions it has.
    pub fn instructions(&self) -> usize {
        self.mix.iter().map(|(_, count)| count).sum()
    }
}

impl<T: fmt::Display> Need<T> {
    fn new((lowest, offset): (T, Option<usize>), text: &str) -> Self {
        const SHOWN: usize = 120;
        let cause = |offset| {
            let place = Lines::default().place(text, offset);
            let line = text[offset + 1 - place.column as usize..].lines().next().unwrap_or_default();
            let words = Vec::from_iter(line.split(|it: char| it == ' ' || it.is_control()).filter(|it| !it.is_empty()));
            (place, format!("{:.SHOWN$}", words.join(" ")))
        };
        Self { lowest, set_by: offset.map(cause) }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, title: &str, otherwise: fmt::Arguments<'_>) -> fmt::Result {
        match &self.set_by {
            Some((place, text)) => writeln!(f, "lowest {title}: {}, set by line {}: {text}", self.lowest, place.line),
            None => writeln!(f, "lowest {title}: {}, {otherwise}", self.lowest),
        }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.target.write(f, "target", format_args!("as no line needs a later one"))?;
        self.version.write(f, "version", format_args!("the first that knows {}", self.target.lowest))?;
        self.functions.iter().try_for_each(|function| write!(f, "\n{function}"))
    }
}

impl fmt::Display for FunctionStats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, registers, shared_bytes, local_bytes, .. } = self;
        writeln!(f, "{} {name}", if self.is_kernel { "kernel" } else { "function" })?;
        writeln!(f, "  virtual registers: {registers}")?;
        writeln!(f, "  shared memory: {shared_bytes} bytes\n  local memory: {local_bytes} bytes")?;
        let mix = Vec::from_iter(self.mix.iter().map(|(name, count)| format!("{name} {count}"))).join(", ");
        writeln!(f, "  instructions: {}{}{mix}", self.instructions(), if mix.is_empty() { "" } else { "; " })
    }
}
