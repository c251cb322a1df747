//! What an instruction set provides for its kernels to run, and what it can use for that.

pub use super::access::{Access, Call, Part};
pub use super::barriers::{BARRIERS, Barriers, Ticket};
pub use super::lanes::*;
pub use super::memory::{JUNK, Memory, PRIVATE_WINDOW, SCRATCH_WINDOW, SHARED_WINDOW, Workgroup};
use super::{Cause, RunError};

/// A kernel that a [`Launch`](super::Launch) can run.
pub trait Kernel {
    /// Its name.
    fn name(&self) -> &str;

    /// Checks the launch against the kernel, and puts into `memory` what it needs beside the buffers.
    fn load(&self, dispatch: &Dispatch, memory: &mut Memory<'_>) -> Result<Box<dyn Unit>, RunError>;
}

/// A launch whose buffers have their addresses.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// How many workgroups there are along x, y and z.
    pub grid: [u32; 3],
    /// How many work-items each has.
    pub block: [u32; 3],
    /// How many dimensions the kernel is told of.
    pub dims: u32,
    /// What is added to the global ids.
    pub global_offset: [u64; 3],
    /// The bytes of workgroup memory, after the kernel's own, for an array without a size.
    pub dynamic_shared: u32,
    /// The arguments.
    pub arguments: Vec<Passed>,
}

/// An argument as the kernel gets it.
#[derive(Clone, Debug)]
pub enum Passed {
    /// These bytes.
    Value(Vec<u8>),
    /// The address of a buffer.
    Address(u64),
    /// The address of so many bytes of workgroup memory, which the kernel places.
    Shared(u32),
    /// The null pointer of the parameter's address space.
    Null,
}

impl Dispatch {
    /// How many work-items a workgroup has.
    pub fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    /// The x, y and z of a work-item, by its number in the workgroup.
    pub fn thread_id(&self, thread: u32) -> [u32; 3] {
        let [x, y, _] = self.block;
        [thread % x, thread / x % y, thread / x / y]
    }

    /// Fails unless there are as many arguments as the kernel has parameters.
    pub fn expect_arguments(&self, parameters: usize) -> Result<(), RunError> {
        let given = self.arguments.len();
        let wrong = || RunError::Launch(format!("the kernel takes {parameters} arguments, and the launch has {given}"));
        if given == parameters { Ok(()) } else { Err(wrong()) }
    }
}

impl Passed {
    /// Fills the bytes of the parameter with this index. `shared` is the workgroup memory that is taken so far.
    pub fn store(&self, index: usize, into: &mut [u8], shared: &mut u64, align: u64) -> Result<(), RunError> {
        let size = into.len();
        let wrong =
            |given| RunError::Launch(format!("argument {index} has {given} bytes, and the kernel takes {size}"));
        let address = match *self {
            Self::Value(ref bytes) if bytes.len() != size => return Err(wrong(bytes.len())),
            Self::Value(ref bytes) => {
                into.copy_from_slice(bytes);
                return Ok(());
            }
            Self::Address(_) if size != 8 => return Err(wrong(8)),
            _ if size != 4 && size != 8 => return Err(wrong(8)),
            Self::Address(address) => address,
            Self::Null => 0,
            Self::Shared(bytes) => {
                let start = shared.next_multiple_of(align.max(1));
                *shared = start + u64::from(bytes);
                start
            }
        };
        into.copy_from_slice(&address.to_le_bytes()[..size]);
        Ok(())
    }
}

/// What each workgroup of a launch takes.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// How many lanes a wave has.
    pub lanes: u32,
    /// The bytes of workgroup memory.
    pub shared: u64,
    /// The most bytes that a lane may use of its own memory.
    pub private: u64,
}

/// Where a wave stands after its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It can go on.
    Ready,
    /// It waits for other waves.
    Blocked,
    /// It is done.
    Ended,
}

/// Why a wave cannot go on, and which lane is to blame, if one is.
#[derive(Debug)]
pub struct Stop(pub Box<(Cause, Option<u32>)>);

impl From<Cause> for Stop {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self(Box::new((cause, None)))
    }
}

/// Holds the waves of one workgroup at a time, and runs them.
pub trait Unit: Send {
    /// What a workgroup takes.
    fn needs(&self) -> Needs;

    /// Another unit for the same launch.
    fn fork(&self) -> Box<dyn Unit>;

    /// Sets up the waves of the workgroup at this place in the grid, and its barriers.
    fn start(&mut self, id: [u32; 3], barriers: &mut Barriers);

    /// Runs a wave until it blocks or ends, or has used up `steps`. Each instruction takes one.
    fn run(&mut self, wave: usize, group: &mut Workgroup<'_>, steps: &mut u64) -> Result<Status, Stop>;

    /// The place and the text of the instruction that a wave began last, and the mask of the lanes that ran it.
    fn position(&self, wave: usize) -> (String, u64);

    /// The names of the registers that this instruction wrote.
    fn written(&self, wave: usize) -> Vec<String>;

    /// A register's value in each lane, or its one value if the wave shares it.
    fn register(&self, wave: usize, name: &str) -> Option<Vec<u64>>;

    /// Sets a register in the same way, once all loads have finished, and returns whether there is one of that name.
    fn set_register(&mut self, wave: usize, name: &str, value_of_lane: &dyn Fn(usize) -> u64) -> bool;
}
