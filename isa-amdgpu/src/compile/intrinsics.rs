//! The intrinsics that the back end builds or handles itself, and what it knows about others beyond their patterns.
//!
//! One that is not listed needs only a `select` pattern. It then counts as having effects and differing by lane.

use opsmith_codegen::ir::Intrinsic;

/// What the result of an intrinsic depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nature {
    /// The whole workgroup is started with it.
    Input,
    /// The lane.
    LaneInput,
    /// The operands in the same lane.
    Arithmetic,
    /// Other lanes or the wave's state, and all lanes get the same.
    Broadcast,
    /// Other lanes, or nothing.
    Exchange,
    /// Nothing moves past it, but it changes no memory.
    Barrier,
    /// It may change memory, or what the wave sees of it.
    Effect,
}

macro_rules! intrinsics {
    ($($nature:ident { $($(#[$doc:meta])* $NAME:ident = $name:literal,)* $(; $($other:literal),+ $(,)?)? })+) => {
        $($($(#[$doc])* pub(super) const $NAME: Intrinsic = Intrinsic::named(concat!("llvm.", $name));)*)+

        pub(super) fn nature(intrinsic: Intrinsic) -> Option<Nature> {
            const OTHERS: &[(Intrinsic, Nature)] =
                &[$($($((Intrinsic::named(concat!("llvm.amdgcn.", $other)), Nature::$nature),)+)?)+];
            match intrinsic {
                $($($NAME => Some(Nature::$nature),)*)+
                _ => OTHERS.iter().find(|(known, _)| *known == intrinsic).map(|&(_, nature)| nature),
            }
        }

        /// The name of one that the back end may build.
        pub(super) fn name(intrinsic: Intrinsic) -> Option<&'static str> {
            [$($(($NAME, concat!("llvm.", $name)),)*)+].into_iter().find(|known| known.0 == intrinsic).map(|known| known.1)
        }
    };
}

intrinsics! {
    Input {
        /// The word of the arguments whose number is the operand.
        ARGUMENT_WORD = "opsmith.argument.word",
        WORKGROUP_X = "amdgcn.workgroup.id.x",
        WORKGROUP_Y = "amdgcn.workgroup.id.y",
        WORKGROUP_Z = "amdgcn.workgroup.id.z",
        KERNARG_POINTER = "amdgcn.kernarg.segment.ptr",
        HIDDEN_POINTER = "amdgcn.implicitarg.ptr",
        DISPATCH_POINTER = "amdgcn.dispatch.ptr",
        QUEUE_POINTER = "amdgcn.queue.ptr",
        DISPATCH_ID = "amdgcn.dispatch.id",
        WAVE_SIZE = "amdgcn.wavefrontsize",
        STATIC_SHARED_SIZE = "amdgcn.groupstaticsize",
        /// The flat address at which the space that the operand names starts.
        APERTURE = "opsmith.aperture",
    }
    LaneInput {
        WORKITEM_X = "amdgcn.workitem.id.x",
        WORKITEM_Y = "amdgcn.workitem.id.y",
        WORKITEM_Z = "amdgcn.workitem.id.z",
        COUNT_LOW_LANES = "amdgcn.mbcnt.lo",
        COUNT_HIGH_LANES = "amdgcn.mbcnt.hi",
    }
    Arithmetic {
        UNSIGNED_FIELD = "amdgcn.ubfe",
        SIGNED_FIELD = "amdgcn.sbfe",
        /// The lower halves of two words, as the lower and the upper half of one.
        PACK = "opsmith.pack",
        /// As `ctlz`, but -1 for zero.
        LEADING_ZEROS = "opsmith.leading.zeros",
        /// As `cttz`, but -1 for zero.
        TRAILING_ZEROS = "opsmith.trailing.zeros",
        SIGNED_MEDIAN = "opsmith.median.i32",
        UNSIGNED_MEDIAN = "opsmith.median.u32",
        PERMUTE_BYTES = "amdgcn.perm",
        RECIPROCAL = "amdgcn.rcp",
        RECIPROCAL_ROOT = "amdgcn.rsq",
        ROOT = "amdgcn.sqrt",
        EXP2 = "amdgcn.exp2",
        LOG2 = "amdgcn.log",
        SIN = "amdgcn.sin",
        COS = "amdgcn.cos",
        FRACTION = "amdgcn.fract",
        MEND_QUOTIENT = "amdgcn.div.fixup",
        CLASS = "amdgcn.class",
        LDEXP = "amdgcn.ldexp",
        MANTISSA = "amdgcn.frexp.mant",
        EXPONENT = "amdgcn.frexp.exp",
        UNSIGNED_PRODUCT_24 = "amdgcn.mul.u24",
        SIGNED_PRODUCT_24 = "amdgcn.mul.i24",
        UNSIGNED_HIGH_24 = "amdgcn.mulhi.u24",
        SIGNED_HIGH_24 = "amdgcn.mulhi.i24",
        SIGNED_DOT_4 = "amdgcn.sudot4",
        SIGNED_DOT_8 = "amdgcn.sudot8",
        IS_SHARED = "amdgcn.is.shared",
        IS_PRIVATE = "amdgcn.is.private",
        MAKE_DESCRIPTOR = "amdgcn.make.buffer.rsrc",
        ; "alignbyte", "fmed3", "fmad.ftz", "fmul.legacy", "fma.legacy", "trig.preop", "tanh", "lerp", "cvt.pkrtz", "fdot2",
        "fdot2.f32.bf16", "sdot2", "udot2", "sdot4", "udot4", "sdot8", "udot8",
    }
    Broadcast {
        READ_FIRST_LANE = "amdgcn.readfirstlane",
        READ_LANE = "amdgcn.readlane",
        BALLOT = "amdgcn.ballot",
        COMPARE_INTEGERS = "amdgcn.icmp",
        COMPARE_FLOATS = "amdgcn.fcmp",
        READ_EXEC = "read_register.exec",
        READ_LOW_EXEC = "read_register.exec_lo",
        READ_HIGH_EXEC = "read_register.exec_hi",
        CYCLES = "readcyclecounter",
        TIME = "readsteadycounter",
        ; "s.getreg", "s.memtime", "s.memrealtime",
    }
    Exchange {
        SCALE_DIVISION = "amdgcn.div.scale",
        FINISH_DIVISION = "amdgcn.div.fmas",
        WRITE_LANE = "amdgcn.writelane",
        INVERSE_BALLOT = "amdgcn.inverse.ballot",
        PERMUTE_ROW = "amdgcn.permlane16",
        PERMUTE_OTHER_ROW = "amdgcn.permlanex16",
        PERMUTE_HALVES = "amdgcn.permlane64",
        UPDATE_DPP = "amdgcn.update.dpp",
        MOVE_DPP = "amdgcn.mov.dpp",
        MOVE_DPP8 = "amdgcn.mov.dpp8",
        /// Puts the operand into M0 for the instruction that follows.
        SET_M0 = "opsmith.set.m0",
        SCHEDULING_BARRIER = "amdgcn.sched.barrier",
        SCHEDULING_GROUP = "amdgcn.sched.group.barrier",
        SCHEDULING_STRATEGY = "amdgcn.iglp.opt",
    }
    Barrier {
        BARRIER = "amdgcn.s.barrier",
        WAVE_BARRIER = "amdgcn.wave.barrier",
    }
    Effect {
        SET_HARDWARE = "amdgcn.s.setreg",
        SEND = "amdgcn.s.sendmsg",
        SEND_AND_HALT = "amdgcn.s.sendmsghalt",
    }
}

pub(super) const WORKITEM_ID: [Intrinsic; 3] = [WORKITEM_X, WORKITEM_Y, WORKITEM_Z];
pub(super) const WORKGROUP_ID: [Intrinsic; 3] = [WORKGROUP_X, WORKGROUP_Y, WORKGROUP_Z];
