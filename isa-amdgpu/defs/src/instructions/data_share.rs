//! The workgroup's local data share, LDS, and the global one, GDS.

use crate::prelude::*;

declare! {
    shape Offset { #[modifiers] pub offset: Offset, pub gds: Gds }
    shape Offsets { #[modifiers] pub offset0: Offset0, pub offset1: Offset1, pub gds: Gds }
    shape OnlyGds { #[modifiers] pub offset: Offset, pub gds: AlwaysGds }

    shape Load<T> { #[def] pub vdst: Vgpr<T>, pub addr: Vgpr<u32> }
    shape Store<T> { pub addr: Vgpr<u32>, pub data0: Vgpr<T> }
    shape Store2<T> { ..Store<T>, pub data1: Vgpr<T> }

    group(encoding = "DS") {
        for (Type, what, T, old, opcode, ir) in [
            (U8, "a byte and zero-extends it", u32, "u8", 58, i8), (I8, "a byte and sign-extends it", i32, "i8", 57, i8),
            (U16, "16 bits and zero-extends them", u32, "u16", 60, i16),
            (I16, "16 bits and sign-extends them", i32, "i16", 59, i16),
            (B32, "a word", u32, "b32", 54, i32), (B64, "two words", u64, "b64", 118, i64),
            (B96, "three words", [u32; 3], "b96", 254, [i32; 3]), (B128, "four words", [u32; 4], "b128", 255, [i32; 4]),
        ] {
            /// Loads {what}.
            #[instruction(opcode = $opcode, aliases("ds_read_{old}"), select = load(addr as ptr<3>) as $ir)]
            pub struct DsLoad $Type { ..Load<$T>, ..Offset }
        }

        for (Type, what, old, opcode) in [(U8, "an unsigned byte", "u8", 162), (I8, "a signed byte", "i8", 164), (U16, "16 bits", "u16", 166)] {
            for (Hi, half, hi, step) in [({}, "lower", "", 0), (Hi, "upper", "_hi", 1)] {
                /// Loads {what} into the {half} half of a register.
                #[instruction(opcode = $opcode + $step, aliases("ds_read_{old}_d16{hi}"))]
                pub struct DsLoad $Type D16 $Hi { ..Load<u32>, #[tied(vdst)] pub old: Vgpr<u32>, ..Offset }
            }
        }

        for (Type, what, T, old, opcode, stored) in [
            (B8, "a byte", u32, "b8", 30, data0 as i8), (B16, "16 bits", u32, "b16", 31, data0 as i16),
            (B8D16Hi, "a byte from the upper half", u32, "b8_d16_hi", 160, trunc(lshr(data0, 16)) as i8),
            (B16D16Hi, "the upper half", u32, "b16_d16_hi", 161, trunc(lshr(data0, 16)) as i16),
            (B32, "a word", u32, "b32", 13, data0), (B64, "two words", u64, "b64", 77, data0),
            (B96, "three words", [u32; 3], "b96", 222, data0), (B128, "four words", [u32; 4], "b128", 223, data0),
        ] {
            /// Stores {what}.
            #[instruction(opcode = $opcode, aliases("ds_write_{old}"), select = store(addr as ptr<3>, $stored))]
            pub struct DsStore $Type { ..Store<$T>, ..Offset }
        }

        // The 64-bit form of each of these is 64 opcodes on, and the form that returns the old value 32.
        for (bits, U, I, F, Both, wide) in [(32, u32, i32, f32, u64, 0), (64, u64, i64, f64, [u32; 4], 64)] {
            for (Stride, stride, st, unit, step) in [({}, "", "", "elements", 0), (Stride64, "_stride64", "st64", "64 elements", 1)] {
                /// Loads two values, at offsets that count {unit}.
                #[instruction(opcode = 55 + $step + $wide, name = "ds_load_2addr{stride}_b{bits}", aliases("ds_read2{st}_b{bits}"))]
                pub struct DsLoad2addr $Stride B $bits { ..Load<$Both>, ..Offsets }
                /// Stores two values, at offsets that count {unit}.
                #[instruction(opcode = 14 + $step + $wide, name = "ds_store_2addr{stride}_b{bits}", aliases("ds_write2{st}_b{bits}"))]
                pub struct DsStore2addr $Stride B $bits { ..Store2<$U>, ..Offsets }
                /// Exchanges two values with memory, at offsets that count {unit}.
                #[instruction(opcode = 46 + $step + $wide, name = "ds_storexchg_2addr{stride}_rtn_b{bits}",
                    aliases("ds_wrxchg2{st}_rtn_b{bits}"))]
                pub struct DsStorexchg2addr $Stride RtnB $bits { ..Load<$Both>, ..Store2<$U>, ..Offsets }
            }

            /// Exchanges a value with memory.
            #[instruction(opcode = 45 + $wide, aliases("ds_wrxchg_rtn_b{bits}"), select = atomic_xchg(addr as ptr<3>, data0))]
            pub struct DsStorexchgRtnB $bits { ..Load<$U>, ..Store<$U>, ..Offset }

            for (Op, Type, formula, Data, T, opcode, select) in [
                (Add, U, "old + data0", Store, $U, 0, select = atomic_add(addr as ptr<3>, data0)),
                (Sub, U, "old - data0", Store, $U, 1, select = atomic_sub(addr as ptr<3>, data0)),
                (Rsub, U, "data0 - old", Store, $U, 2, {}),
                (Inc, U, "if old >= data0 { 0 } else { old + 1 }", Store, $U, 3, select = atomic_uinc_wrap(addr as ptr<3>, data0)),
                (Dec, U, "if old == 0 || old > data0 { data0 } else { old - 1 }", Store, $U, 4, select = atomic_udec_wrap(addr as ptr<3>, data0)),
                (Min, I, "min(old, data0)", Store, $I, 5, select = atomic_smin(addr as ptr<3>, data0)),
                (Max, I, "max(old, data0)", Store, $I, 6, select = atomic_smax(addr as ptr<3>, data0)),
                (Min, U, "min(old, data0)", Store, $U, 7, select = atomic_umin(addr as ptr<3>, data0)),
                (Max, U, "max(old, data0)", Store, $U, 8, select = atomic_umax(addr as ptr<3>, data0)),
                (And, B, "old & data0", Store, $U, 9, select = atomic_and(addr as ptr<3>, data0)),
                (Or, B, "old | data0", Store, $U, 10, select = atomic_or(addr as ptr<3>, data0)),
                (Xor, B, "old ^ data0", Store, $U, 11, select = atomic_xor(addr as ptr<3>, data0)),
                (Mskor, B, "old & !data0 | data1", Store2, $U, 12, {}),
                (Cmpstore, B, "if old == data1 { data0 } else { old }", Store2, $U, 16, select = cmp_xchg(addr as ptr<3>, data1, data0)),
                (Cmpstore, F, "if old == data1 { data0 } else { old }", Store2, $F, 17, {}),
                (Min, F, "min(old, data0)", Store, $F, 18, {}),
                (Max, F, "max(old, data0)", Store, $F, 19, {}),
            ] {
                /// Atomically sets memory to `{formula}`.
                #[instruction(opcode = $opcode + $wide, $select)]
                pub struct Ds $Op $Type $bits { ..$Data<$T>, ..Offset }
                /// Atomically sets memory to `{formula}`, and returns `old`.
                #[instruction(opcode = $opcode + $wide + 32, $select)]
                pub struct Ds $Op Rtn $Type $bits { ..Load<$T>, ..$Data<$T>, ..Offset }
            }
        }

        /// Atomically adds a float to memory.
        #[instruction(opcode = 21)]
        pub struct DsAddF32 { ..Store<f32>, ..Offset }
        /// Atomically adds a float to memory, and returns the old value.
        #[instruction(opcode = 121)]
        pub struct DsAddRtnF32 { ..Load<f32>, ..Store<f32>, ..Offset }
        /// Atomically sets memory to `if old >= data0 { old - data0 } else { old + data1 }`, and returns `old`.
        #[instruction(opcode = 52)]
        pub struct DsWrapRtnB32 { ..Load<u32>, ..Store2<u32>, ..Offset }
        /// Returns two words, and replaces each one whose new value has its top bit set.
        #[instruction(opcode = 126)]
        pub struct DsCondxchg32RtnB64 { ..Load<u64>, ..Store<u64>, ..Offset }

        // These use the crossbar of LDS to move values between lanes, and touch no memory.
        /// Each lane reads the lane that a fixed pattern gives.
        #[instruction(opcode = 53)]
        pub struct DsSwizzleB32 { ..Load<u32>, ..Offset, #[modifiers] pub offset: Swizzle }
        /// Each lane sends its value to the lane whose number is a quarter of `addr`.
        #[instruction(opcode = 178)]
        pub struct DsPermuteB32 { ..Load<u32>, ..Store<u32>, #[modifiers] pub offset: Offset }
        /// Each lane reads the value of the lane whose number is a quarter of `addr`.
        #[instruction(opcode = 179)]
        pub struct DsBpermuteB32 { ..Load<u32>, ..Store<u32>, #[modifiers] pub offset: Offset }

        /// Does nothing, in the order of the other LDS instructions.
        #[instruction(opcode = 20)]
        pub struct DsNop;
        /// Pushes a ray's next nodes onto its stack in LDS, and pops the one to visit.
        #[instruction(opcode = 173)]
        pub struct DsBvhStackRtnB32 {
            #[def] pub vdst: Vgpr<u32>, #[def] pub addr: Vgpr<u32>, #[tied(addr)] pub old_addr: Vgpr<u32>,
            pub data0: Vgpr<u32>, pub data1: Vgpr<[u32; 4]>, #[modifiers] pub offset: Offset,
        }

        // These take an address or a count from M0.
        group(uses(M0)) {
            /// Stores a word at M0 plus four times the lane's number.
            #[instruction(opcode = 176, aliases("ds_write_addtid_b32"))]
            pub struct DsStoreAddtidB32 { pub data0: Vgpr<u32>, ..Offset }
            /// Loads a word from M0 plus four times the lane's number.
            #[instruction(opcode = 177, aliases("ds_read_addtid_b32"))]
            pub struct DsLoadAddtidB32 { #[def] pub vdst: Vgpr<u32>, ..Offset }
            /// Subtracts the number of active lanes from a counter, and returns its old value.
            #[instruction(opcode = 61)]
            pub struct DsConsume { #[def] pub vdst: Vgpr<u32>, ..Offset }
            /// Adds the number of active lanes to a counter, and returns its old value.
            #[instruction(opcode = 62)]
            pub struct DsAppend { #[def] pub vdst: Vgpr<u32>, ..Offset }
            /// Updates a counter in the order in which the waves were launched.
            #[instruction(opcode = 63)]
            pub struct DsOrderedCount { ..Load<u32>, ..OnlyGds }

            for (Op, verb, opcode) in [(Add, "Adds to", 122), (Sub, "Subtracts from", 123)] {
                /// {verb} a stream-out counter, and returns its old value.
                #[instruction(opcode = $opcode)]
                pub struct Ds $Op GsRegRtn { #[def] pub vdst: Vgpr<u64>, pub data0: Vgpr<u32>, ..OnlyGds }
            }

            for (Op, what, count, opcode) in [
                (SemaReleaseAll, "Releases every wave that waits for a global semaphore", {}, 24),
                (Init, "Sets the count of a global barrier or semaphore", {pub addr: Vgpr<u32>}, 25),
                (SemaV, "Raises a global semaphore", {}, 26),
                (SemaBr, "Raises a global semaphore by a count", {pub addr: Vgpr<u32>}, 27),
                (SemaP, "Waits for a global semaphore, and lowers it", {}, 28),
                (Barrier, "Waits at a global barrier", {pub addr: Vgpr<u32>}, 29),
            ] {
                /// {what}.
                #[instruction(opcode = $opcode)]
                pub struct DsGws $Op { $count, ..OnlyGds }
            }
        }
    }
}
