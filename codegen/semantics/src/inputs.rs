//! What semantics can ask for beside their fields. The parameter `lane` is a [`Lane`], and `memory: u8` a `Memory<u8>`.

use crate::float::Mode;
use crate::function::Context;
use crate::port::{Place, Port, Row, Shape};
use crate::value::{Input, Uniform};

crate::inputs! {
    /// What lies at the instruction's address.
    Memory: u32 = Place::Memory;
    /// The lane's number in its wave.
    Lane: u32 = Place::Lane;
    /// The mask of the lanes that run the instruction.
    Active: Uniform<u64> = Place::Active;
    /// The address of the next instruction.
    Next: Uniform<u64> = Place::Next;
    /// For an address: the number of the part of the access.
    Part: Uniform<u32> = Place::Part;
    /// For an address: the size of each part, in bytes.
    Size: Uniform<u32> = Place::Size;
}

macro_rules! from_context {
    ($($(#[$doc:meta])* $Name:ident: $Seen:ty = $field:ident;)*) => {$(
        $(#[$doc])*
        pub struct $Name;

        impl Input for $Name {
            const PORT: Port = Port::operand(Shape::NONE).at(Place::Context);
            type Seen<'a> = $Seen;

            #[inline(always)]
            fn get<'a>(_: &'a [Row], _: usize, _: usize, context: Context<'a>) -> Self::Seen<'a> {
                context.$field
            }
        }
    )*};
}

from_context! {
    /// How floats round, for a float that is made from an integer. One that is made from floats knows.
    Floats: Mode = mode;
    /// The processor and its features.
    Processor: &'a opsmith_core::Target = target;
}
