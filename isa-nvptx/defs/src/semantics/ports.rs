//! The state of a thread that semantics can read and write, beside its operands.

use opsmith_semantics::{Place, events, input, outputs};

use crate::registers;

/// The numbers of the places that only PTX has.
pub mod places {
    /// An operand with a bit for each lane that must come before the instruction runs.
    pub const MEMBERS: u8 = 0;
    /// The lane's number, once all 32 lanes have come.
    pub const WARP_LANE: u8 = 1;
    /// An operand's word, the two words of its selector, and its marks.
    pub const MARKED: u8 = 2;
    /// Where the state spaces lie among the generic addresses.
    pub const WINDOWS: u8 = 3;
    /// The last of the instruction's types.
    pub const LAST_TYPE: u8 = 4;
    /// How many threads a barrier waits for, or 0 for all.
    pub const EXPECTED: u8 = 5;
    /// What the thread tells a barrier.
    pub const BALLOT: u8 = 6;
    /// How many threads said yes at the barrier, and how many said no.
    pub const TALLY: u8 = 7;
    /// The index of the next label in the instruction's list.
    pub const CHOSEN: u8 = 8;
    /// The address of a function that is called.
    pub const CALLED: u8 = 9;
    /// The function is done.
    pub const RETURN: u8 = 10;
    /// A shared address, a size and four words: an asynchronous copy.
    pub const COPY: u8 = 11;
    /// The copies since the last group become one.
    pub const COMMIT: u8 = 12;
    /// How many groups of copies may stay outstanding.
    pub const AWAIT_GROUPS: u8 = 13;
    /// All copies of the thread are done.
    pub const AWAIT_COPIES: u8 = 14;
    /// One more than the number of a [`Misuse`](super::Misuse), or 0.
    pub const MISUSE: u8 = 15;
}

/// What semantics can ask for beside their fields. The parameter `carry_in` is a `CarryIn`.
pub mod inputs {
    pub use opsmith_semantics::inputs::*;
    use opsmith_semantics::{Place, Uniform};

    use super::{places, registers};
    use crate::types::DataType;

    opsmith_semantics::inputs! {
        /// The carry or the borrow of an earlier instruction.
        CarryIn: bool = Place::Implicit(registers::CC);
        /// The first free byte of the thread's stack, which grows upwards.
        Stack: u32 = Place::Implicit(registers::SP);
        /// The lane's number. The instruction waits for all lanes, and none may have ended.
        WarpLane: u32 = Place::Own(places::WARP_LANE);
        /// Where the state spaces lie among the generic addresses.
        Windows: crate::semantics::Windows = Place::Own(places::WINDOWS);
        /// For an address: the last of the instruction's types.
        LastType: DataType = Place::Own(places::LAST_TYPE);
        /// How many threads said yes at the barrier, and how many said no. The results are written once it completes.
        Tallied: Uniform<[u32; 2]> = Place::Own(places::TALLY);
    }
}

outputs! {
    /// Sets the carry, if the instruction's `defs` have it.
    CarryOut = Place::Implicit(registers::CC);
    /// Sets the stack pointer.
    Stack = Place::Implicit(registers::SP);
    /// Beside `Arrive`: how many threads the barrier waits for, or 0 for all.
    Expect = Place::Own(places::EXPECTED);
    /// Beside `Arrive`: the thread's yes or no.
    Ballot = Place::Own(places::BALLOT);
    /// Goes to the label with this index in the instruction's list.
    Choose = Place::Own(places::CHOSEN);
    /// Calls the function at this address, with the instruction's lists in parentheses.
    CallTo = Place::Own(places::CALLED);
    /// Starts a copy: a shared address, a size, and four words of data.
    StartCopy = Place::Own(places::COPY);
    /// Waits until at most so many groups of copies are outstanding.
    AwaitGroups = Place::Own(places::AWAIT_GROUPS);
    /// The result of [`require`].
    Misused = Place::Own(places::MISUSE);
}

events! {
    /// Leaves the function.
    Return = Place::Own(places::RETURN);
    /// Makes a group of the copies since the last.
    Commit = Place::Own(places::COMMIT);
    /// Waits for all copies of the thread.
    AwaitCopies = Place::Own(places::AWAIT_COPIES);
}

/// A mask of lanes that wait for each other at the instruction. Semantics see those that have not ended, or, if the
/// operand is left out, the active ones.
pub struct Members;

input!([] Members => u32, at Place::Own(places::MEMBERS););

macro_rules! misuses {
    ($($Name:ident $message:literal,)*) => {
        /// What the manual leaves undefined, and the emulator reports.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Misuse {
            $(#[doc = concat!("\"", $message, "\"")] $Name,)*
        }

        impl Misuse {
            /// The message of each, in order.
            pub const MESSAGES: &[&str] = &[$($message),*];
        }
    };
}

misuses! {
    NoBarrier "no `mbarrier.init` has made a barrier at this address",
    BarrierCount "a count of the barrier leaves its range",
    BarrierCompletes "the arrival completes the phase, despite `.noComplete`",
    CopySize "the copy reads more bytes than it writes",
    CopyAlignment "the source of the copy is not aligned to its size",
    Rounding "a GPU computes nonsense for `.bf16` with any rounding but `.rn`",
    Selector "the selector names lanes that this shape does not have",
    Matrices "it moves at most four matrices, and only in shared memory",
    StackOverflow "the stack has no room for so many bytes",
}

/// Stops the run unless the condition holds.
#[inline]
pub fn require(holds: bool, misuse: Misuse) -> Misused<u8> {
    Misused(if holds { 0 } else { misuse as u8 + 1 })
}

impl Misused<u8> {
    /// The same, and then another condition.
    #[inline]
    pub fn and(self, holds: bool, misuse: Misuse) -> Self {
        if self.0 == 0 { require(holds, misuse) } else { self }
    }
}
