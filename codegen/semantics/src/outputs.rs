//! The results that go elsewhere than to an operand.

use crate::port::{Place, Space, Split};

crate::outputs! {
    /// Writes the value at the instruction's address.
    Store = Place::Memory;
    /// If the value is false, the lane's other results are dropped.
    Written = Place::Written;
    /// Goes to the instruction's label if the value is true.
    Jump = Place::Jump;
    /// Goes to an address.
    JumpTo = Place::JumpTo;
    /// Tells the barrier with this number that the lanes have arrived.
    Arrive = Place::Arrive;
    /// Waits until all members of the barrier with this number have arrived.
    Await = Place::Await;

    /// An address in the memory of the device.
    Global = Place::Address(Space::Global, Split::Whole);
    /// The same for one word of an access.
    GlobalWord = Place::Address(Space::Global, Split::Words);
    /// An address in the workgroup's memory.
    Shared = Place::Address(Space::Shared, Split::Whole);
    /// The same for one half of an access.
    SharedHalf = Place::Address(Space::Shared, Split::Halves);
    /// An address in the lane's own memory.
    Private = Place::Address(Space::Private, Split::Whole);
    /// An address that may lie in any of these.
    Generic = Place::Address(Space::Generic, Split::Whole);
    /// Beside an address: whether it is in range. If not, a load gives zero and a store is dropped.
    InRange = Place::InRange;
}

crate::events! {
    /// The lanes are done.
    End = Place::End;
    /// The program reports a fault, which ends the run.
    Trap = Place::Trap;
}

/// An atomic update: stores `new`, and gives the value that was there.
#[inline]
pub fn exchange<T>(old: T, new: T) -> (T, Store<T>) {
    (old, Store(new))
}
