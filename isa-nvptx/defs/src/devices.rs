//! What reaches beyond a launch: the memory of several devices at once, and the clusters that have yet to start.

use crate::operands::tools::*;
use crate::operands::{WORD, lanes, results};

words! {
    /// The precision of the sum on its way.
    pub enum Accumulator {
        F32 = "acc::f32" if(ptx82),
        F16 = "acc::f16",
    }

    /// Which coordinate of a block.
    pub enum FirstBlock {
        /// All three, and a fourth word without meaning.
        All = "get_first_ctaid",
        X = "get_first_ctaid::x", Y = "get_first_ctaid::y", Z = "get_first_ctaid::z",
    }
}

switches! {
    /// every block of the cluster gets the answer.
    pub struct ToAllBlocks = "multicast::cluster::all" if(family_specific);
}

/// The registers for a `T` in the memory of several devices. A word of the smallest floats may have any type.
const fn shared_value(slot: Slot) -> Slot {
    match slot.ty {
        DataType::E4m3x4 | DataType::E5m2x4 if slot.takes.contains(Takes::RESULT) => slot.holding(WORD.registers),
        DataType::E4m3x4 | DataType::E5m2x4 => Slot::source(DataType::B32),
        DataType::E4m3x2 | DataType::E5m2x2 => slot.holding(Registers::of(DataType::B16)),
        DataType::E4m3 | DataType::E5m2 => Slot { ty: DataType::B8, ..slot.holding(Registers::of(DataType::B8)) },
        _ => slot,
    }
}

lists! {
    /// A register for each lane that is read from several devices.
    pub struct Gathered<T> [Reg<T>; 8] = lanes(shared_value(results(T::TYPE)));
    /// A value for each lane that is written to them.
    pub struct Spread<T> [Src<T>; 8] = lanes(shared_value(Slot::source(T::TYPE)));
}

operands! {
    /// A constant or a register. An integer may be in a wider one.
    pub struct Sent<T> from T = match T::TYPE.nature() {
        Nature::Float => Slot::source(T::TYPE),
        _ => Slot::source(T::TYPE).also_holding(Registers::sized(DataType::U64, T::TYPE.bits(), 64)),
    };
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Ordered { ..Guarded, pub order: Option<Order>, pub scope: Option<Scope>, pub space: Option<Space> }

    group(encoding = PTX) {
        group(predicate = all(sm90.., ptx81), first(order, scope, space), require(space => .global)) {
            for (bytes, one_byte, two_bytes, word) in [(
                all(any(sm100f, sm110f, all(sm120, arch_specific)), ptx86), { .v4 | .v8 }, { vector }, { !.v8 },
            )] {
                /// Reads an address on each device, and combines the values.
                #[instruction(name = "multimem.ld_reduce",
                    require(order => .weak | .relaxed | .acquire, .relaxed | .acquire <=> scope, accumulator => .add),
                    form(types(b32, b64), require(op => .and | .or | .xor)),
                    form(types(u32, u64, s32), require(op => .add | .min | .max)),
                    form(types(s64), require(op => .min | .max)),
                    form(types(f32), with(vector), require(op => .add, $word)),
                    form(types(f64), require(op => .add)),
                    form(types(f16, bf16), with(accumulator, vector), require(op => .add | .min | .max, !.acc::f16, $two_bytes)),
                    form(types(f16x2, bf16x2), with(accumulator, vector), require(op => .add | .min | .max, !.acc::f16, $word)),
                    form(types(e4m3, e5m2), predicate = $bytes, with(accumulator, vector),
                        require(op => .add | .min | .max, !.acc::f32, $one_byte)),
                    form(types(e4m3x2, e5m2x2), predicate = $bytes, with(accumulator, vector),
                        require(op => .add | .min | .max, !.acc::f32, $two_bytes)),
                    form(types(e4m3x4, e5m2x4), predicate = $bytes, with(accumulator, vector),
                        require(op => .add | .min | .max, !.acc::f32, $word)))]
                pub struct MultimemLdReduce<T: Scalar> {
                    #[def] pub d: Gathered<T>, pub a: Address, pub op: Reduction, ..Ordered,
                    accumulator: Option<Accumulator>, vector: Option<Vector>,
                }

                /// Writes an address on each device.
                #[instruction(name = "multimem.st", require(order => .weak | .relaxed | .release, .relaxed | .release <=> scope),
                    form(types(b32, b64, u32, u64, s32, s64, f64)),
                    form(types(f32, f16x2, bf16x2), with(vector), require($word)),
                    form(types(f16, bf16), with(vector), require($two_bytes)),
                    form(types(e4m3, e5m2), predicate = $bytes, with(vector), require($one_byte)),
                    form(types(e4m3x2, e5m2x2), predicate = $bytes, with(vector), require($two_bytes)),
                    form(types(e4m3x4, e5m2x4), predicate = $bytes, with(vector), require($word)))]
                pub struct MultimemSt<T: Scalar> { pub a: Address, pub b: Spread<T>, ..Ordered, vector: Option<Vector> }

                /// Updates an address on each device.
                #[instruction(name = "multimem.red", require(order => .relaxed | .release, order <=> scope),
                    form(types(b32, b64), require(op => .and | .or | .xor)),
                    form(types(u32, u64, s32), require(op => .add | .min | .max)),
                    form(types(s64), require(op => .min | .max)),
                    form(types(f32), with(vector), require(op => .add, $word)),
                    form(types(f64), require(op => .add)),
                    form(types(f16x2, bf16x2), with(vector), require(op => .add | .min | .max, .min | .max => vector, $word)),
                    form(types(f16, bf16), with(vector), require(op => .add | .min | .max, $two_bytes)))]
                pub struct MultimemRed<T: Scalar> {
                    pub a: Address<pointee::Far>, pub b: Spread<T>, pub op: Reduction, ..Ordered, vector: Option<Vector>,
                }
            }

            group(predicate = all(sm100.., ptx93), require(.release, .gpu | .sys)) {
                /// Starts to write an address on each device.
                #[instruction(name = "multimem.st.async",
                    form(types(b8, b16, b32, b64, u8, u16, u32, u64, s8, s16, s32, s64, f32, f64)))]
                pub struct MultimemStAsync<T: Scalar> { pub a: Address<pointee::Block>, pub b: Sent<T>, ..Ordered }

                /// Starts to add to an address on each device.
                #[instruction(name = "multimem.red.async", suffix = "add", form(types(u32, s32, u64)))]
                pub struct MultimemRedAsync<T: Scalar> { pub a: Address<pointee::Block>, pub b: Src<T>, ..Ordered }
            }
        }

        group(predicate = all(sm100.., ptx86)) {
            /// Asks to take over the work of a cluster that has not started. The barrier counts the bytes of the answer.
            #[instruction(name = "clusterlaunchcontrol.try_cancel.async", prefix = "mbarrier::complete_tx::bytes",
                suffix = "b128", first(space), require(space => .shared::cta))]
            pub struct TryCancel {
                pub answer: Address, pub barrier: Address, ..Guarded, pub space: Option<Space>, pub to_all: ToAllBlocks,
            }

            group(name = "clusterlaunchcontrol.query_cancel") {
                /// Whether that succeeded.
                #[instruction(prefix = "is_canceled", form(types(pred), types(b128)))]
                pub struct IsCanceled<D: Scalar, T: Scalar> { #[def] pub p: Reg<D>, pub answer: Src<T>, ..Guarded }

                /// The first block of the cluster that was taken over.
                #[instruction(form(types(b32), types(b128)), require(.get_first_ctaid <=> vector, vector => .v4))]
                pub struct FirstCanceled<D: Scalar, T: Scalar> {
                    #[def] pub d: Lanes<D>, pub answer: Src<T>, pub which: FirstBlock, ..Guarded, pub vector: Option<Vector>,
                }
            }
        }
    }
}
