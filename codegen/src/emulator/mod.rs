//! Runs kernels on the CPU. This is the part that knows no instruction set: launches, memory, and taking turns.
//!
//! A launch gives the results of running its workgroups one after another, however many threads it uses.

mod access;
mod barriers;
mod cpu;
mod error;
mod file;
mod grid;
mod lanes;
mod launch;
pub mod machine;
mod memory;
mod runner;
mod stepper;

pub use cpu::{Cpu, CpuFault};
pub use error::{Cause, Fault, RunError};
pub use file::{LaunchFile, LaunchFileError};
pub use launch::{Argument, DEFAULT_STEP_LIMIT, Launch};
pub use machine::Kernel;
pub use stepper::{Step, Stepper, Written};
