//! Machine code before it is encoded, and the allocation of its registers.
//!
//! The code is one sequence of blocks, in the order of [`order_blocks`](crate::passes::order_blocks). Its
//! [edges](Edge) are those that a single lane follows, whatever branches the wave takes. A write to a bank with a copy
//! for each lane leaves waiting lanes alone, so such a register lives along the edges only. One of a
//! [shared](RegisterFile::is_shared) bank must also outlast what other lanes run in the meantime.
//!
//! A register may be written more than once, but each read must follow a write on every path. [`allocate`] finds the
//! life of each word, joins the two sides of copies, places the groups, and spills until they fit.

mod allocate;
mod check;
mod coalesce;
mod code;
mod favoured;
mod item;
mod liveness;
mod occupancy;
mod regions;
mod spill;
mod unused;

pub use allocate::{Exhausted, RegisterFile, allocate};
pub use check::check_allocation;
pub use code::{Code, Edge, Entry, Life};
pub use favoured::favour_register;
pub use item::{Item, Label, as_virtual};
pub use spill::Spiller;
pub use unused::remove_unused;
