//! The workgroup's local data share, LDS, and the global one, GDS.

use crate::prelude::*;

declare! {
    shape Either { #[only(global_data_share)] pub gds: Gds }
    shape Offset { #[modifiers] pub offset: Offset, ..Either }
    shape Offsets { #[modifiers] pub offset0: Offset0, pub offset1: Offset1, ..Either }
    shape OnlyGds { #[modifiers] pub offset: Offset, pub gds: AlwaysGds }

    shape Load<T> { #[def] pub vdst: VectorData<T>, pub addr: Vgpr<u32> }
    shape Store<T> { pub addr: Vgpr<u32>, #[purpose(DATA)] pub data0: VectorData<T> }
    shape Store2<T> { ..Store<T>, #[purpose(DATA)] pub data1: VectorData<T> }
    shape Count { #[purpose(DATA)] pub count: VectorData<u32> }

    group(encoding = "DS") {
        for (Type, what, T, Stored, old, since, opcode, ir, sign) in [
            (U8, "a byte and zero-extends it", u32, u8, "u8", gfx6, 58, i8, !sext),
            (I8, "a byte and sign-extends it", i32, i8, "i8", gfx6, 57, i8, sext),
            (U16, "16 bits and zero-extends them", u32, u16, "u16", gfx6, 60, i16, !sext),
            (I16, "16 bits and sign-extends them", i32, i16, "i16", gfx6, 59, i16, sext),
            (B32, "a word", u32, $T, "b32", gfx6, 54, i32, !sext),
            (B64, "two words", u64, $T, "b64", gfx6, 118, i64, !sext),
            (B96, "three words", [u32; 3], $T, "b96", gfx7, 254, [i32; 3], !sext),
            (B128, "four words", [u32; 4], $T, "b128", gfx7, 255, [i32; 4], !sext),
        ] {
            /// Loads {what}.
            #[instruction(opcode($since = $opcode), formerly("ds_read_{old}" = ..gfx11),
                select = load(addr as ptr<3>).when($sign) as $ir, semantics = |memory: $Stored| widen::<$T>(memory))]
            pub struct DsLoad $Type { ..Load<$T>, ..Offset }
        }

        for (Type, what, Stored, T, pair) in [
            (U8, "an unsigned byte", u8, u16, 0), (I8, "a signed byte", i8, i16, 2), (U16, "16 bits", u16, u16, 4),
        ] {
            for (Hi, half, Half, HALF, hi, step) in [
                ({}, "lower", Lower, LOWER_HALF, "", 0), (Hi, "upper", Upper, UPPER_HALF, "_hi", 1),
            ] {
                /// Loads {what} into the {half} half of a register.
                #[instruction(opcode(gfx9 = 86 + $pair + $step, gfx10 = 162 + $pair + $step),
                    formerly("ds_read_{Stored}_d16{hi}" = ..gfx11), classes($HALF),
                    semantics = |memory: $Stored| $Half(widen::<$T>(memory)))]
                pub struct DsLoad $Type D16 $Hi {
                    ..Load<u32>, #[tied(vdst)] #[purpose(REST)] pub old: VectorData<u32>, ..Offset,
                }
            }
        }

        for (Type, what, T, Part, HALF, old, opcodes, stored) in [
            (B8, "a byte", u32, u8, LOWER_HALF, "b8", gfx6 = 30, data0 as i8),
            (B16, "16 bits", u32, u16, LOWER_HALF, "b16", gfx6 = 31, data0 as i16),
            (B8D16Hi, "a byte from the upper half", u32, Upper<u8>, UPPER_HALF, "b8_d16_hi", {gfx9 = 84, gfx10 = 160},
                trunc(lshr(data0, 16)) as i8),
            (B16D16Hi, "the upper half", u32, Upper<u16>, UPPER_HALF, "b16_d16_hi", {gfx9 = 85, gfx10 = 161},
                trunc(lshr(data0, 16)) as i16),
            (B32, "a word", u32, $T, {}, "b32", gfx6 = 13, data0),
            (B64, "two words", u64, $T, {}, "b64", gfx6 = 77, data0),
            (B96, "three words", [u32; 3], $T, {}, "b96", gfx7 = 222, data0),
            (B128, "four words", [u32; 4], $T, {}, "b128", gfx7 = 223, data0),
        ] {
            /// Stores {what}.
            #[instruction(opcode($opcodes), formerly("ds_write_{old}" = ..gfx11), classes($HALF),
                select = store(addr as ptr<3>, $stored), semantics = |data0: $Part| Store(data0))]
            pub struct DsStore $Type { ..Store<$T>, ..Offset }
        }

        for (size, bits, Result, opcode) in [
            (4, 64, VectorData<u64>, 224), (6, 96, UnalignedData<[u32; 3]>, 225),
            (8, 64, VectorData<u64>, 226), (16, 64, VectorData<u64>, 227),
        ] {
            /// Loads a matrix of {size}-bit elements, and transposes it across a wave of 64.
            #[instruction(opcode(gfx950_insts = $opcode))]
            pub struct DsReadB $bits TrB $size { #[def] pub vdst: $Result, pub addr: Vgpr<u32>, ..Offset }
        }

        for (size, bits, Result, opcode, short) in [
            (4, 64, Vgpr<u64>, 250, {}), (6, 96, UnalignedData<[u32; 3]>, 251, {}),
            (8, 64, Vgpr<u64>, 253, "ds_load_tr_b64"), (16, 128, Vgpr<[u32; 4]>, 252, "ds_load_tr_b128"),
        ] {
            /// Loads a matrix of {size}-bit elements, and transposes it across a wave of 32.
            #[instruction(opcode(gfx1250_insts = $opcode), aliases("ds_load_b{bits}_tr_b{size}", $short))]
            pub struct DsLoadTr $size B $bits { #[def] pub vdst: $Result, pub addr: Vgpr<u32>, ..Offset }
        }

        // The 64-bit form of each of these is 64 opcodes on. The form that returns the old value is 32 on, and the one
        // whose operand lies in memory 128.
        for (bits, U, I, F, Both, wide) in [(32, u32, i32, f32, u64, 0), (64, u64, i64, f64, [u32; 4], 64)] {
            for (Stride, stride, st, unit, step, PAIR) in [
                ({}, "", "", "elements", 0, LDS_PAIR), (Stride64, "_stride64", "st64", "64 elements", 1, LDS_FAR_PAIR),
            ] {
                /// Loads two values, at offsets that count {unit}.
                #[instruction(opcode = 55 + $step + $wide, name = "ds_load_2addr{stride}_b{bits}",
                    formerly("ds_read2{st}_b{bits}" = ..gfx11), address = $PAIR, semantics = |memory: $Both| memory)]
                pub struct DsLoad2addr $Stride B $bits { ..Load<$Both>, ..Offsets }
                /// Stores two values, at offsets that count {unit}.
                #[instruction(opcode = 14 + $step + $wide, name = "ds_store_2addr{stride}_b{bits}",
                    formerly("ds_write2{st}_b{bits}" = ..gfx11), address = $PAIR, semantics = Store([data0, data1]))]
                pub struct DsStore2addr $Stride B $bits { ..Store2<$U>, ..Offsets }
                /// Exchanges two values with memory, at offsets that count {unit}.
                #[instruction(opcode = 46 + $step + $wide, name = "ds_storexchg_2addr{stride}_rtn_b{bits}",
                    formerly("ds_wrxchg2{st}_rtn_b{bits}" = ..gfx11),
                    address = $PAIR,
                    semantics = |memory: [$U; 2]| exchange(memory, [data0, data1]))]
                pub struct DsStorexchg2addr $Stride RtnB $bits { ..Load<$Both>, ..Store2<$U>, ..Offsets }
            }

            /// Exchanges a value with memory.
            #[instruction(opcode = 45 + $wide, formerly("ds_wrxchg_rtn_b{bits}" = ..gfx11),
                select = atomic_xchg(addr as ptr<3>, data0), semantics = |memory: $U| exchange(memory, data0))]
            pub struct DsStorexchgRtnB $bits { ..Load<$U>, ..Store<$U>, ..Offset }
            /// Copies a value from a second place in memory, which the offset gives.
            #[instruction(opcode = 141 + $wide, predicate = ds_src2_insts, address = LDS_SOURCE_PAIR,
                semantics = |memory: [$U; 2]| from_second_place(memory, |_, data| data))]
            pub struct DsWriteSrc2B $bits { pub addr: Vgpr<u32>, ..Offset }

            for (Rtn, rtn, returning, Result, step, effect) in [
                ({}, "", "", {}, 0, Store($formula)),
                (Rtn, "_rtn", ", and returns the old value", ..Load<$T>, 32, exchange(memory, $formula)),
            ] {
                for (Op, Type, formula, Data, T, opcode, keys) in [
                    (Add, U, add(memory, data0), Store, $U, 0, select = atomic_add(addr as ptr<3>, data0)),
                    (Sub, U, sub(memory, data0), Store, $U, 1, select = atomic_sub(addr as ptr<3>, data0)),
                    (Rsub, U, sub(data0, memory), Store, $U, 2, aliases("ds_subrev{rtn}_u{bits}" = gfx12..)),
                    (Inc, U, count_up(memory, data0), Store, $U, 3,
                        select = atomic_uinc_wrap(addr as ptr<3>, data0)),
                    (Dec, U, count_down(memory, data0), Store, $U, 4,
                        select = atomic_udec_wrap(addr as ptr<3>, data0)),
                    (Min, I, min(memory, data0), Store, $I, 5, select = atomic_smin(addr as ptr<3>, data0)),
                    (Max, I, max(memory, data0), Store, $I, 6, select = atomic_smax(addr as ptr<3>, data0)),
                    (Min, U, min(memory, data0), Store, $U, 7, select = atomic_umin(addr as ptr<3>, data0)),
                    (Max, U, max(memory, data0), Store, $U, 8, select = atomic_umax(addr as ptr<3>, data0)),
                    (And, B, memory & data0, Store, $U, 9, select = atomic_and(addr as ptr<3>, data0)),
                    (Or, B, memory | data0, Store, $U, 10, select = atomic_or(addr as ptr<3>, data0)),
                    (Xor, B, memory ^ data0, Store, $U, 11, select = atomic_xor(addr as ptr<3>, data0)),
                    (Mskor, B, memory & !data0 | data1, Store2, $U, 12, {}),
                    // With the new name, the two values changed places.
                    (Cmpst, B, if memory == data0 { data1 } else { memory }, Store2, $U, 16,
                        {predicate = ..gfx11, select = cmp_xchg(addr as ptr<3>, data0, data1)}),
                    (Cmpstore, B, if memory == data1 { data0 } else { memory }, Store2, $U, 16,
                        {predicate = gfx11.., select = cmp_xchg(addr as ptr<3>, data1, data0)}),
                    (Cmpst, F, if memory == data0 { data1 } else { memory }, Store2, $F, 17, predicate = ..gfx11),
                    (Cmpstore, F, if memory == data1 { data0 } else { memory }, Store2, $F, 17, predicate = gfx11),
                    (Min, F, min(memory, data0), Store, $F, 18,
                        {name = "ds_min_num{rtn}_f{bits}", formerly("ds_min{rtn}_f{bits}" = ..gfx12)}),
                    (Max, F, max(memory, data0), Store, $F, 19,
                        {name = "ds_max_num{rtn}_f{bits}", formerly("ds_max{rtn}_f{bits}" = ..gfx12)}),
                ] {
                    /// Atomically sets memory to `{formula}`{returning}.
                    #[instruction(opcode = $opcode + $wide + $step, semantics = |memory: $T| $effect, $keys)]
                    pub struct Ds $Op $Rtn $Type $bits { $Result, ..$Data<$T>, ..Offset }
                }
            }

            for (Op, Type, T, function, opcode) in [
                (Add, U, $U, add, 0), (Sub, U, $U, sub, 1), (Rsub, U, $U, {|a, b| sub(b, a)}, 2),
                (Inc, U, $U, count_up, 3), (Dec, U, $U, count_down, 4), (Min, I, $I, min, 5), (Max, I, $I, max, 6),
                (Min, U, $U, min, 7), (Max, U, $U, max, 8), (And, B, $U, {|a, b| a & b}, 9),
                (Or, B, $U, {|a, b| a | b}, 10), (Xor, B, $U, {|a, b| a ^ b}, 11), (Min, F, $F, min, 18),
                (Max, F, $F, max, 19),
            ] {
                /// [`Ds{Op}{Type}{bits}`] with `data0` from a second place in memory, which the offset gives.
                #[instruction(opcode = $opcode + $wide + 128, predicate = ds_src2_insts, address = LDS_SOURCE_PAIR,
                    semantics = |memory: [$T; 2]| from_second_place(memory, $function))]
                pub struct Ds $Op Src2 $Type $bits { pub addr: Vgpr<u32>, ..Offset }
            }
        }

        for (Op, Type, formula, T, op, plain, returning) in [
            (Add, F32, add(memory, data0), f32, atomic_fadd, gfx8 = 21, {gfx8 = 53, gfx10 = 85, gfx11 = 121}),
            (Add, F64, add(memory, data0), f64, atomic_fadd,
                {gfx90a_insts = 92, gfx1250_insts = 84}, {gfx90a_insts = 124, gfx1250_insts = 116}),
            (PkAdd, F16, add(memory, data0), [f16; 2], atomic_fadd, {gfx940_insts = 23, gfx12 = 154}, {gfx940_insts = 183, gfx12 = 170}),
            (PkAdd, Bf16, add(memory, data0), [bf16; 2], atomic_fadd, {gfx940_insts = 24, gfx12 = 155}, {gfx940_insts = 184, gfx12 = 171}),
            (CondSub, U32, sub_or(memory, data0, memory), u32, atomic_usub_cond, gfx12 = 152, gfx12 = 168),
            (SubClamp, U32, sub_or(memory, data0, 0), u32, atomic_usub_sat, gfx12 = 153, gfx12 = 169),
        ] {
            /// Atomically sets memory to `{formula}`.
            #[instruction(opcode($plain), semantics = |memory: $T| Store($formula),
                select = $op(addr as ptr<3>, data0))]
            pub struct Ds $Op $Type { ..Store<$T>, ..Offset }
            /// Atomically sets memory to `{formula}`, and returns the old value.
            #[instruction(opcode($returning), semantics = |memory: $T| exchange(memory, $formula),
                select = $op(addr as ptr<3>, data0))]
            pub struct Ds $Op Rtn $Type { ..Load<$T>, ..Store<$T>, ..Offset }
        }

        /// [`DsAddF32`] with `data0` from a second place in memory, which the offset gives.
        #[instruction(opcode(gfx8 = 149), predicate = ds_src2_insts, address = LDS_SOURCE_PAIR,
            semantics = |memory: [f32; 2]| from_second_place(memory, add))]
        pub struct DsAddSrc2F32 { pub addr: Vgpr<u32>, ..Offset }
        /// Atomically sets memory to `if old >= data0 { old - data0 } else { old + data1 }`, and returns `old`.
        #[instruction(opcode(gfx7 = 52, gfx12 = none),
            semantics = |memory| exchange(memory, sub_or(memory, data0, add(memory, data1))))]
        pub struct DsWrapRtnB32 { ..Load<u32>, ..Store2<u32>, ..Offset }
        /// Returns two words, and replaces each one whose new value has its top bit set.
        #[instruction(opcode(gfx7 = 126),
            semantics = |memory: [u32; 2], data0: [u32; 2]|
                exchange(memory, each(|old, new| if bit(new, 31) { field(new, 0, 31) } else { old }, memory, data0)))]
        pub struct DsCondxchg32RtnB64 { ..Load<u64>, ..Store<u64>, ..Offset }

        /// Counts arrivals at a barrier that lies in LDS, and returns its old state.
        #[instruction(opcode(gfx1250_insts = 117))]
        pub struct DsAtomicBarrierArriveRtnB64 { ..Load<u64>, ..Store<u64>, ..Offset }
        /// Arrives at a barrier that lies in LDS, once the asynchronous loads before it are done.
        #[instruction(opcode(gfx1250_insts = 86), uses(ASYNCCNT), defs(ASYNCCNT))]
        pub struct DsAtomicAsyncBarrierArriveB64 { pub addr: Vgpr<u32>, ..Offset }

        // These use the crossbar of LDS to move values between lanes, and touch no memory.
        /// Each lane reads the lane that a fixed pattern gives.
        #[instruction(opcode(gfx6 = 53, gfx8 = 61, gfx10 = 53), ignores(M0),
            semantics = |addr: Across<u32>, lane, active, processor|
                if_active(addr, Swizzle(offset).source(lane, processor), active),
            select = amdgcn::ds_swizzle(addr, offset))]
        pub struct DsSwizzleB32 { ..Load<u32>, ..Offset, #[modifiers] pub offset: Swizzle }
        /// Each lane sends its value to the lane whose number is a quarter of `addr`.
        #[instruction(opcode(gfx8 = 62, gfx10 = 178), ignores(M0),
            semantics = |addr: Across<u32>, data0: Across<u32>, lane, active, processor|
                sent_to(lane, data0, active, |from| addressed_lane(addr.at(from), offset, from, processor)),
            select = amdgcn::ds_permute(addr, data0))]
        pub struct DsPermuteB32 { ..Load<u32>, ..Store<u32>, #[modifiers] pub offset: Offset }
        /// Each lane reads the value of the lane whose number is a quarter of `addr`.
        #[instruction(opcode(gfx8 = 63, gfx10 = 179), ignores(M0),
            semantics = |data0: Across<u32>, lane, active, processor|
                if_active(data0, addressed_lane(addr, offset, lane, processor), active),
            select = amdgcn::ds_bpermute(addr, data0))]
        pub struct DsBpermuteB32 { ..Load<u32>, ..Store<u32>, #[modifiers] pub offset: Offset }
        /// The same, but an inactive lane gives its value instead of zero.
        #[instruction(opcode(gfx12 = 205),
            semantics = |data0: Across<u32>, lane, processor| data0.at(addressed_lane(addr, offset, lane, processor)))]
        pub struct DsBpermuteFiB32 { ..Load<u32>, ..Store<u32>, #[modifiers] pub offset: Offset }

        /// Does nothing, in the order of the other LDS instructions.
        #[instruction(opcode(gfx7 = 20), semantics = ())]
        pub struct DsNop;

        for (Name, pushed, popped, Popped, keys) in [
            (RtnB32, 4, "the one", u32, {opcode(gfx11 = 173, gfx12 = 224),
                name = "ds_bvh_stack_push4_pop1_rtn_b32", formerly("ds_bvh_stack_rtn_b32" = gfx11)}),
            (Push8Pop1RtnB32, 8, "the one", u32, opcode(gfx12 = 225)),
            (Push8Pop2RtnB64, 8, "the two", u64, opcode(gfx12 = 226)),
        ] {
            /// Pushes up to {pushed} nodes onto a ray's stack in LDS, and pops {popped} to visit next.
            #[instruction(predicate = bvh_insts, $keys)]
            pub struct DsBvhStack $Name {
                #[def] pub vdst: Vgpr<$Popped>, #[def] pub addr: Vgpr<u32>, #[tied(addr)] pub old_addr: Vgpr<u32>,
                #[purpose(DATA)] pub data0: Vgpr<u32>, #[purpose(DATA)] pub data1: Vgpr<[u32; $pushed]>,
                #[modifiers] pub offset: Offset,
            }
        }

        // These take an address or a count from M0.
        group(uses(M0)) {
            /// Stores a word at M0 plus four times the lane's number.
            #[instruction(opcode(gfx9 = 29, gfx10 = 176), formerly("ds_write_addtid_b32" = ..gfx11),
                classes(READS_M0_EARLY), address = LDS_BY_LANE, semantics = Store(data0))]
            pub struct DsStoreAddtidB32 { #[purpose(DATA)] pub data0: VectorData<u32>, ..Offset }
            /// Loads a word from M0 plus four times the lane's number.
            #[instruction(opcode(gfx9 = 182, gfx10 = 177), formerly("ds_read_addtid_b32" = ..gfx11),
                classes(READS_M0_EARLY), address = LDS_BY_LANE, semantics = |memory| memory)]
            pub struct DsLoadAddtidB32 { #[def] pub vdst: VectorData<u32>, ..Offset }
            /// Subtracts the number of active lanes from a counter, and returns its old value.
            #[instruction(opcode(gfx6 = 61, gfx8 = 189, gfx10 = 61),
                address = LDS_AT_M0,
                semantics = |memory, lane, active| (add(memory, rank(active, lane)), Store(sub(memory, 1))))]
            pub struct DsConsume { #[def] pub vdst: VectorData<u32>, ..Offset }
            /// Adds the number of active lanes to a counter, and returns its old value.
            #[instruction(opcode(gfx6 = 62, gfx8 = 190, gfx10 = 62),
                address = LDS_AT_M0,
                semantics = |memory, lane, active| (sub(memory, rank(active, lane)), Store(add(memory, 1))))]
            pub struct DsAppend { #[def] pub vdst: VectorData<u32>, ..Offset }
            /// Updates a counter in the order in which the waves were launched.
            #[instruction(opcode(gfx6 = 63, gfx8 = 191, gfx10 = 63), predicate = global_data_share)]
            pub struct DsOrderedCount { ..Load<u32>, ..OnlyGds }

            for (Op, verb, opcode) in [(Add, "Adds to", 122), (Sub, "Subtracts from", 123)] {
                /// {verb} a stream-out counter, and returns its old value.
                #[instruction(opcode = $opcode, predicate = gfx11)]
                pub struct Ds $Op GsRegRtn { #[def] pub vdst: Vgpr<u64>, #[purpose(DATA)] pub data0: Vgpr<u32>, ..OnlyGds }
            }

            for (Op, what, count, since, opcode) in [
                (SemaReleaseAll, "Releases every wave that waits for a global semaphore", {}, gfx7, 24),
                (Init, "Sets the count of a global barrier or semaphore", ..Count, gfx6, 25),
                (SemaV, "Raises a global semaphore", {}, gfx6, 26),
                (SemaBr, "Raises a global semaphore by a count", ..Count, gfx6, 27),
                (SemaP, "Waits for a global semaphore, and lowers it", {}, gfx6, 28),
                (Barrier, "Waits at a global barrier", ..Count, gfx6, 29),
            ] {
                /// {what}.
                #[instruction(opcode($since = $opcode, gfx8 = $opcode + 128, gfx10 = $opcode, gfx12 = none))]
                pub struct DsGws $Op { $count, ..OnlyGds }
            }
        }
    }
}
