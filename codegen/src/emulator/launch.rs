//! A launch: the size of the grid, and the arguments.

use std::sync::atomic::AtomicU64;

use bytemuck::{NoUninit, Pod};

use super::machine::{Dispatch, Kernel, Passed, Workgroup};
use super::memory::Memory;
use super::runner::{Plan, Runner};
use super::{RunError, Stepper, grid};

/// How many instructions the waves of one workgroup may run together, unless the launch says otherwise.
pub const DEFAULT_STEP_LIMIT: u64 = 100_000_000;

const MAX_THREADS: u128 = 1024;
const MAX_WORKGROUPS: u128 = 1 << 32;

/// One explicit argument of a kernel.
#[derive(Debug)]
pub enum Argument<'a> {
    /// Bytes that are passed by value.
    Value(Vec<u8>),
    /// A buffer that the kernel may write.
    Buffer(&'a mut [u8]),
    /// A buffer that it may only read.
    Input(&'a [u8]),
    /// A pointer to so many bytes of workgroup memory, which lie after the kernel's own.
    Shared(u32),
    /// A null pointer.
    Null,
}

/// A launch of a kernel on the CPU. The methods that add an argument are called in the order of the parameters.
#[derive(Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// How many workgroups there are along x, y and z.
    pub grid: [u32; 3],
    /// How many work-items each has.
    pub block: [u32; 3],
    /// The arguments.
    pub arguments: Vec<Argument<'a>>,
    /// How many dimensions the kernel is told of.
    pub dims: u32,
    /// What an AMDGPU kernel is told to add to its global ids.
    pub global_offset: [u64; 3],
    /// The bytes of workgroup memory, after the kernel's own, for an array without a size.
    pub dynamic_shared: u32,
    /// How many instructions the waves of one workgroup may run together.
    pub step_limit: u64,
    /// The most threads to use, if not one for each core. The results do not depend on it.
    pub threads: Option<usize>,
    /// Counts the workgroups that have ended, for another thread to watch.
    pub progress: Option<&'a AtomicU64>,
}

impl<'a> Launch<'a> {
    /// A launch of `grid` workgroups with `block` work-items each, and no arguments yet.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        let (arguments, step_limit) = (Vec::new(), DEFAULT_STEP_LIMIT);
        Self {
            grid,
            block,
            arguments,
            dims: 3,
            global_offset: [0; 3],
            dynamic_shared: 0,
            step_limit,
            threads: None,
            progress: None,
        }
    }

    /// Adds an argument of any kind.
    pub fn argument(mut self, argument: Argument<'a>) -> Self {
        self.arguments.push(argument);
        self
    }

    /// Adds a number, an array or a struct that is passed by value.
    pub fn value(self, value: impl NoUninit) -> Self {
        self.argument(Argument::Value(bytemuck::bytes_of(&value).to_vec()))
    }

    /// Adds a buffer that the kernel may write.
    pub fn buffer<T: Pod>(self, elements: &'a mut [T]) -> Self {
        self.argument(Argument::Buffer(bytemuck::cast_slice_mut(elements)))
    }

    /// Adds a buffer that the kernel may only read.
    pub fn input<T: NoUninit>(self, elements: &'a [T]) -> Self {
        self.argument(Argument::Input(bytemuck::cast_slice(elements)))
    }

    /// Runs the kernel to its end. The buffers change only if all goes well.
    pub fn run(self, kernel: &dyn Kernel) -> Result<(), RunError> {
        let mut runner = self.prepare(kernel)?;
        grid::run(&mut runner, self.threads, self.progress.unwrap_or(&AtomicU64::new(0)))?;
        self.finish(&runner.group.global);
        Ok(())
    }

    /// Starts the kernel, to run it one instruction at a time.
    pub fn step(self, kernel: &dyn Kernel) -> Result<Stepper<'a>, RunError> {
        Ok(Stepper::new(self.prepare(kernel)?, self))
    }

    fn prepare(&self, kernel: &dyn Kernel) -> Result<Runner<'static>, RunError> {
        let Self { grid, block, dims, global_offset, dynamic_shared, step_limit, .. } = *self;
        for (sizes, what, limit) in
            [(grid, "workgroups", MAX_WORKGROUPS), (block, "work-items in a workgroup", MAX_THREADS)]
        {
            let count: u128 = sizes.into_iter().map(u128::from).product();
            if !(1..=limit).contains(&count) {
                return Err(RunError::Launch(format!("a launch has from 1 to {limit} {what}, not {count}")));
            }
        }
        if !(1..=3).contains(&dims) {
            return Err(RunError::Launch(format!("a launch has from 1 to 3 dimensions, not {dims}")));
        }
        let mut memory = Memory::default();
        let arguments = self.arguments.iter().enumerate().map(|(index, argument)| {
            let mut add = |bytes: &[u8], from| memory.add(format!("argument {index}"), bytes.to_vec(), from);
            Ok(match argument {
                Argument::Value(bytes) => Passed::Value(bytes.clone()),
                Argument::Buffer(bytes) => Passed::Address(add(bytes, 0)?),
                Argument::Input(bytes) => Passed::Address(add(bytes, usize::MAX)?),
                Argument::Shared(bytes) => Passed::Shared(*bytes),
                Argument::Null => Passed::Null,
            })
        });
        let arguments = arguments.collect::<Result<_, RunError>>()?;
        let dispatch = Dispatch { grid, block, dims, global_offset, dynamic_shared, arguments };
        let unit = kernel.load(&dispatch, &mut memory)?;
        Workgroup::check(unit.needs())?;
        let waves = dispatch.threads().div_ceil(unit.needs().lanes) as usize;
        Ok(Runner::new(Plan { kernel: kernel.name().to_owned(), grid, waves, step_limit }, unit, memory))
    }

    /// Copies the results back. The buffers were the first regions to be added.
    pub(super) fn finish(self, memory: &Memory<'_>) {
        let buffers = self.arguments.into_iter().filter(|one| matches!(one, Argument::Buffer(_) | Argument::Input(_)));
        for (argument, region) in buffers.zip(&memory.regions) {
            if let Argument::Buffer(bytes) = argument {
                bytes.copy_from_slice(&region.bytes);
            }
        }
    }
}
