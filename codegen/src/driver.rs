//! A request to compile, for any target: its sources, an observer of the passes, and its faults.

use std::fmt::Display;
use std::sync::Mutex;

use opsmith_core::{Diagnostic, Faults};

use crate::ir::{Function, Module, Target};
use crate::llvm;
pub use crate::llvm::MAX_SOURCE_BYTES;
use crate::passes::Inliner;
pub use crate::passes::NAMES as PASSES;

/// A module with fewer instructions than this is done before another thread has started.
const PARALLEL_VALUES: usize = 2000;

/// Takes the name of a pass, and a function as that pass left it.
pub type Observer<'a> = &'a (dyn Fn(&str, &dyn Display) + Sync);

type Maker<'a> = &'a (dyn Fn(&dyn Target) -> Result<Module, Diagnostic> + Sync);

/// What to compile, and how.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The texts of LLVM IR that link into one module.
    pub sources: &'a [&'a [u8]],
    /// Sees each kernel after each pass. The kernels then compile one after the other.
    pub observer: Option<Observer<'a>>,
    /// Whether the output of each pass is checked, which panics for a fault of the compiler.
    pub verify: bool,
    /// Makes the module, in place of the sources.
    #[doc(hidden)]
    pub built: Option<Maker<'a>>,
}

/// A fault in one of the sources of a [`Request`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The index of the source.
    pub source: usize,
    /// The place in that source, and what is wrong.
    pub diagnostic: Diagnostic,
}

impl Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "source {}:{}", self.source, self.diagnostic)
    }
}

impl std::error::Error for Fault {}

impl Fault {
    /// The faults of a request that has one source.
    #[doc(hidden)]
    pub fn diagnostics(faults: Faults<Self>) -> Faults {
        faults.into_iter().map(|fault| fault.diagnostic).collect()
    }
}

impl<'a> Request<'a> {
    /// Compiles `sources` without an observer. Only a debug build verifies.
    pub fn new(sources: &'a [&'a [u8]]) -> Self {
        Self { sources, observer: None, verify: cfg!(debug_assertions), built: None }
    }
}

/// For back ends.
#[doc(hidden)]
impl Request<'_> {
    /// The linked module. Its lines count on from one source to the next, until [`Request::locate`] parts them.
    pub fn read(&self, target: &dyn Target) -> Result<Module, Diagnostic> {
        self.built.map_or_else(|| llvm::link(self.sources, target), |make| make(target))
    }

    /// Shows the observer what `pass` made.
    pub fn after(&self, pass: &str, code: &dyn Display) {
        self.observer.into_iter().for_each(|observer| observer(pass, code));
    }

    /// The faults in order, each with its source and its line there.
    pub fn locate(&self, mut diagnostics: Vec<Diagnostic>) -> Faults<Fault> {
        diagnostics.sort_by_key(|diagnostic| diagnostic.place);
        diagnostics.dedup();
        let texts: Vec<_> = self.sources.iter().map(|source| crate::asm::decode_text(source)).collect();
        let first_lines = llvm::first_lines(&texts);
        let located = diagnostics.into_iter().map(|mut diagnostic| {
            let source = first_lines.partition_point(|&first| first <= diagnostic.place.line).saturating_sub(1);
            diagnostic.place.line -= first_lines.get(source).map_or(0, |first| first - 1);
            Fault { source, diagnostic }
        });
        located.collect()
    }

    /// Gives `compile` each kernel with its index, and with all calls inlined. The results, or else the faults, are in order.
    pub fn each_kernel<T: Send>(
        &self,
        functions: Vec<Function>,
        compile: impl Fn(usize, Function) -> Result<T, Diagnostic> + Sync,
    ) -> Result<Vec<T>, Vec<Diagnostic>> {
        let size: usize = functions.iter().map(Function::value_count).sum();
        let (inliner, kernels) = Inliner::new(functions).map_err(|fault| vec![fault])?;
        let is_parallel = kernels.len() > 1 && size >= PARALLEL_VALUES && self.observer.is_none();
        let threads = if is_parallel { std::thread::available_parallelism().map_or(1, usize::from) } else { 1 };
        let helpers = threads.min(kernels.len()).saturating_sub(1);
        let (queue, done) = (Mutex::new(kernels.into_iter().enumerate()), Mutex::new(Vec::new()));
        let work = || {
            while let Some((index, mut kernel)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                self.after("read", &kernel);
                let result = inliner.inline(&mut kernel).and_then(|()| compile(index, kernel));
                done.lock().into_iter().zip([result]).for_each(|(mut done, result)| done.push((index, result)));
            }
        };
        std::thread::scope(|scope| {
            // Where no thread can be had, this one does all the work.
            (0..helpers).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, work));
            work();
        });
        let mut done = done.into_inner().unwrap_or_default();
        done.sort_unstable_by_key(|&(index, _)| index);
        let mut faults = Vec::new();
        let results = done.into_iter().filter_map(|(_, result)| result.map_err(|it| faults.push(it)).ok()).collect();
        if faults.is_empty() { Ok(results) } else { Err(faults) }
    }
}
