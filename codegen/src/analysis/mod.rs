//! Facts about a function. Each holds until the function changes.

mod cfg;
mod dominators;
mod groups;
mod loops;
mod outgoing;
mod pointers;
mod uniformity;
mod uses;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops, MAX_LOOP_DEPTH};
pub use outgoing::Outgoing;
pub use pointers::{Origins, Source, split_offset, trace_pointers};
pub use uniformity::Uniformity;
pub use uses::Uses;
