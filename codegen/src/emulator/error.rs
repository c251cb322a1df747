//! Why a run ends early.

use std::fmt;

/// A launch that cannot start, or a kernel that went wrong. The caller's buffers are as they were.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// The launch does not suit the kernel, or is past a limit.
    #[error("{0}")]
    Launch(String),
    /// The kernel did something that it must not.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

/// What a kernel did wrong, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    /// The kernel's name.
    pub kernel: String,
    /// The workgroup's place in the grid.
    pub workgroup: [u32; 3],
    /// The wave's number in the workgroup.
    pub wave: usize,
    /// The lane at fault, or else the wave's first active one.
    pub lane: u32,
    /// The instruction's place and text.
    pub instruction: String,
    /// What is wrong.
    pub cause: Cause,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, workgroup: [x, y, z], wave, lane, instruction, cause } = self;
        let kernel = kernel.escape_debug();
        write!(f, "kernel `{kernel}`, workgroup ({x}, {y}, {z}), wave {wave}, lane {lane}, at {instruction}: {cause}")
    }
}

/// The kinds of [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// An access starts outside all memory, or a store ends there or goes to memory that is read only.
    #[error("{0}")]
    Access(String),
    /// A register is used although a load into it may not have finished.
    #[error("{register} is used while the load at {load} may be outstanding; add {cure}")]
    MissingWait {
        /// The register's name.
        register: String,
        /// The load's place and text.
        load: String,
        /// The wait that would do.
        cure: String,
    },
    /// Every wave that is left waits for another.
    #[error("this barrier cannot complete: every wave that has not ended is waiting")]
    Deadlock,
    /// A workgroup ran more instructions than the launch allows.
    #[error("the workgroup is past the limit of {0} steps; if it does not loop forever, raise the step limit")]
    StepLimit(u64),
    /// The kernel reported a fault itself.
    #[error("the kernel trapped")]
    Trap,
    /// The instruction's declaration does not say what it computes.
    #[error("`{0}` has no semantics, so it cannot be emulated")]
    NoSemantics(String),
    /// The instruction asks for something that the emulator does not model.
    #[error("{0} cannot be emulated")]
    Unsupported(String),
    /// The kernel breaks a rule of its machine.
    #[error("{0}")]
    Illegal(String),
}
