use opsmith::declare::{Kind, operand_type};
use opsmith::prelude::*;

processors! {
    generation first { only(0) }
}

operand_type! {
    /// One bit.
    pub struct Bit(u8) = Kind::NUMBER;
}

mod purposes {
    use opsmith::declare::{Purposes, members};

    members! { Purposes: A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q }
}

mod encodings {
    use super::*;

    declare! {
        /// Has a bit for each operand.
        #[encoding(fixed(31 = 1))]
        pub struct WIDE {
            #[bits(0)] a: u32, #[bits(1)] b: u32, #[bits(2)] c: u32, #[bits(3)] d: u32, #[bits(4)] e: u32,
            #[bits(5)] f: u32, #[bits(6)] g: u32, #[bits(7)] h: u32, #[bits(8)] i: u32, #[bits(9)] j: u32,
            #[bits(10)] k: u32, #[bits(11)] l: u32, #[bits(12)] m: u32, #[bits(13)] n: u32, #[bits(14)] o: u32,
            #[bits(15)] p: u32, #[bits(16)] q: u32,
        }
    }
}

declare! {
    /// Has as many fields as an instruction can.
    #[instruction(encoding = "WIDE")]
    pub struct Crowded { a: Bit, b: Bit, c: Bit, d: Bit, e: Bit, f: Bit, g: Bit, h: Bit,
        i: Bit, j: Bit, k: Bit, l: Bit, m: Bit, n: Bit, o: Bit, p: Bit, q: Bit }
}

fn main() {
    assert_eq!((Crowded::DESC.operands.len(), purposes::NAMES.len()), (17, 17));
}
