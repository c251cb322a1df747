//! Machine code before it is encoded, and the allocation of its registers.
//!
//! The code is one sequence, in the order of [`order_blocks`](crate::passes::order_blocks): a branch goes forward, or
//! from the end of a loop back to its start, and loops nest. A register counts as live along that whole sequence, from
//! its first mention to its last and around each loop that this span enters or leaves. So it also survives the blocks
//! that only other lanes run. The set of running lanes may change only where no copy stands between the change and
//! the next label or branch.

mod allocate;
mod check;
mod code;
mod favoured;
mod liveness;
mod unused;

pub use allocate::{Exhausted, RegisterFile, allocate};
pub use check::check_allocation;
pub use code::{Code, Item, Label};
pub use favoured::favour_register;
pub use unused::remove_unused;
