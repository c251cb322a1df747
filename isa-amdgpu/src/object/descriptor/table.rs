//! Every setting of a kernel descriptor: its directive, its bits, its default and the processors that have it.

use opsmith_amdgpu_defs::prelude::{condition, features};
use opsmith_core::prelude::__opsmith;
use opsmith_core::{Always, Condition, Predicate, Target, suggestion};

// The first bit of each word that holds several settings.
const RSRC3: u16 = 44 * 8;
const RSRC1: u16 = 48 * 8;
const RSRC2: u16 = 52 * 8;
const PROPERTIES: u16 = 56 * 8;
const PRELOAD: u16 = 58 * 8;

/// A setting's place on some processors.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    /// A setting without a place only serves to count the SGPRs.
    pub first: Option<u16>,
    pub width: u8,
    on: &'static Predicate,
}

const fn bits(first: u16, width: u8) -> Bits {
    Bits { first: Some(first), width, on: Always::PREDICATE }
}

const RESERVATION: Bits = Bits { first: None, ..bits(0, 1) };

impl Bits {
    const fn on<C: Condition>(self) -> Self {
        Self { on: C::PREDICATE, ..self }
    }

    pub fn max(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }
}

/// What a setting is if nothing is said.
#[derive(Clone, Copy)]
pub(super) enum Preset {
    Value(u32),
    /// One if this holds, and else zero.
    Whether(fn(&Target) -> bool),
    /// As many as the other settings ask for.
    Counted,
    Required,
}
use Preset::{Counted, Required, Value, Whether};

const OFF: Preset = Value(0);
const ON: Preset = Value(1);

struct Row {
    directive: &'static str,
    preset: Preset,
    places: &'static [Bits],
}

macro_rules! settings {
    ($($(#[$doc:meta])* $Name:ident = $directive:literal, $preset:expr, $($bits:expr),+;)+) => {
        /// A part of a descriptor that an `.amdhsa_` directive sets.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Setting {
            $($(#[$doc])* $Name,)+
        }

        impl Setting {
            /// All of them, whichever processors have them.
            pub const ALL: &[Self] = &[$(Self::$Name),+];
        }

        const ROWS: &[Row] =
            &[$(Row { directive: concat!(".amdhsa_", $directive), preset: $preset, places: &[$($bits),+] }),+];
    };
}

type OwnScratch = condition!(not(architected_flat_scratch));
type Preloads = condition!(any(gfx90a_insts, gfx1250_insts));

settings! {
    /// The bytes of workgroup memory that the kernel's own variables take.
    GroupSegmentSize = "group_segment_fixed_size", OFF, bits(0, 32);
    /// The bytes of scratch memory for each work-item.
    PrivateSegmentSize = "private_segment_fixed_size", OFF, bits(32, 32);
    /// The bytes of all arguments, the hidden ones included.
    KernargSize = "kernarg_size", OFF, bits(64, 32);

    /// How many SGPRs come before the workgroup ids.
    UserSgprCount = "user_sgpr_count", Counted,
        bits(RSRC2 + 1, 6).on::<features::gfx1250_insts>(), bits(RSRC2 + 1, 5);
    /// Four SGPRs describe the scratch memory as a buffer.
    PrivateSegmentBuffer = "user_sgpr_private_segment_buffer", OFF, bits(PROPERTIES, 1).on::<OwnScratch>();
    /// Two SGPRs hold the address of the dispatch packet.
    DispatchPointer = "user_sgpr_dispatch_ptr", OFF, bits(PROPERTIES + 1, 1);
    /// Two SGPRs hold the address of the queue.
    QueuePointer = "user_sgpr_queue_ptr", OFF, bits(PROPERTIES + 2, 1);
    /// Two SGPRs hold the address of the arguments.
    KernargPointer = "user_sgpr_kernarg_segment_ptr", OFF, bits(PROPERTIES + 3, 1);
    /// Two SGPRs hold the number of the dispatch.
    DispatchId = "user_sgpr_dispatch_id", OFF, bits(PROPERTIES + 4, 1);
    /// Two SGPRs hold what `flat_scratch` is made from.
    FlatScratchInit = "user_sgpr_flat_scratch_init", OFF, bits(PROPERTIES + 5, 1).on::<OwnScratch>();
    /// An SGPR holds the bytes of scratch memory for each work-item.
    PrivateSegmentSizeSgpr = "user_sgpr_private_segment_size", OFF, bits(PROPERTIES + 6, 1);
    /// How many words of the arguments come in SGPRs.
    PreloadLength = "user_sgpr_kernarg_preload_length", OFF, bits(PRELOAD, 7).on::<Preloads>();
    /// The first of those words.
    PreloadOffset = "user_sgpr_kernarg_preload_offset", OFF, bits(PRELOAD + 7, 9).on::<Preloads>();

    /// A wave has 32 lanes and not 64.
    Wave32 = "wavefront_size32", Whether(Target::has::<features::wavefrontsize32>),
        bits(PROPERTIES + 10, 1).on::<condition!(gfx10..)>();
    /// The stack may outgrow [`Self::PrivateSegmentSize`].
    DynamicStack = "uses_dynamic_stack", OFF, bits(PROPERTIES + 11, 1);
    /// The hardware sets up scratch memory.
    PrivateSegment = "enable_private_segment", OFF, bits(RSRC2, 1).on::<features::architected_flat_scratch>();
    /// An SGPR holds where the wave's share of the scratch memory starts.
    ScratchWaveOffset = "system_sgpr_private_segment_wavefront_offset", OFF, bits(RSRC2, 1).on::<OwnScratch>();
    /// An SGPR holds the workgroup's x.
    WorkgroupIdX = "system_sgpr_workgroup_id_x", ON, bits(RSRC2 + 7, 1);
    /// An SGPR holds the workgroup's y.
    WorkgroupIdY = "system_sgpr_workgroup_id_y", OFF, bits(RSRC2 + 8, 1);
    /// An SGPR holds the workgroup's z.
    WorkgroupIdZ = "system_sgpr_workgroup_id_z", OFF, bits(RSRC2 + 9, 1);
    /// An SGPR says how many waves the workgroup has, and whether this is the first.
    WorkgroupInfo = "system_sgpr_workgroup_info", OFF, bits(RSRC2 + 10, 1);
    /// The last dimension of the work-item id that is supplied, from 0 for x.
    WorkitemId = "system_vgpr_workitem_id", OFF, bits(RSRC2 + 11, 2);

    /// One more than the highest VGPR that is used. A descriptor rounds it up to whole blocks.
    NextFreeVgpr = "next_free_vgpr", Required, bits(RSRC1, 6);
    /// One more than the highest numbered SGPR that is used. A descriptor rounds it up, and from gfx10 on omits it.
    NextFreeSgpr = "next_free_sgpr", Required, bits(RSRC1 + 6, 4);
    /// The VGPR at which the accumulation registers start.
    AccumOffset = "accum_offset", Required, bits(RSRC3, 6).on::<features::gfx90a_insts>();
    /// How many named barriers a workgroup has, in fours.
    NamedBarriers = "named_barrier_count", OFF, bits(RSRC3 + 14, 3).on::<features::gfx1250_insts>();
    /// SGPRs are set aside for `vcc`.
    ReserveVcc = "reserve_vcc", ON, RESERVATION;
    /// SGPRs are set aside for `flat_scratch`.
    ReserveFlatScratch = "reserve_flat_scratch", ON,
        RESERVATION.on::<condition!(all(gfx7.., not(architected_flat_scratch)))>();
    /// SGPRs are set aside for `xnack_mask`. The target id decides this.
    ReserveXnackMask = "reserve_xnack_mask", Whether(may_replay), RESERVATION.on::<condition!(gfx8..)>();

    /// For `float`: 0 rounds to the nearest, 1 up, 2 down and 3 toward zero.
    Rounding32 = "float_round_mode_32", OFF, bits(RSRC1 + 12, 2);
    /// The same for `half` and `double`.
    Rounding16And64 = "float_round_mode_16_64", OFF, bits(RSRC1 + 14, 2);
    /// For `float`: 0 flushes denormals, 3 keeps them.
    Denormals32 = "float_denorm_mode_32", OFF, bits(RSRC1 + 16, 2);
    /// The same for `half` and `double`.
    Denormals16And64 = "float_denorm_mode_16_64", Value(3), bits(RSRC1 + 18, 2);
    /// `clamp` turns a NaN into zero.
    Dx10Clamp = "dx10_clamp", ON, bits(RSRC1 + 21, 1).on::<condition!(..gfx12)>();
    /// Signalling NaNs are told from quiet ones.
    IeeeMode = "ieee_mode", ON, bits(RSRC1 + 23, 1).on::<condition!(..gfx12)>();
    /// A `half` that overflows becomes the largest finite one.
    Fp16Overflow = "fp16_overflow", OFF, bits(RSRC1 + 26, 1).on::<condition!(gfx9..)>();

    /// The waves of a workgroup may start on different compute units.
    SplitWorkgroup = "tg_split", Whether(Target::has::<features::tgsplit>),
        bits(RSRC3 + 16, 1).on::<features::gfx90a_insts>();
    /// A workgroup may spread over two compute units.
    WorkgroupProcessorMode = "workgroup_processor_mode", Whether(Target::has::<condition!(not(cumode))>),
        bits(RSRC1 + 29, 1).on::<condition!(all(gfx10.., not(gfx1250_insts)))>();
    /// All loads report back in the order of their issue.
    MemoryOrdered = "memory_ordered", ON, bits(RSRC1 + 30, 1).on::<condition!(gfx10..)>();
    /// No wave can starve another.
    ForwardProgress = "forward_progress", ON, bits(RSRC1 + 31, 1).on::<condition!(gfx10..)>();
    /// How many blocks of eight VGPRs the halves of a wave of 64 lanes share.
    SharedVgprBlocks = "shared_vgpr_count", OFF, bits(RSRC3, 4).on::<condition!(gfx10..gfx12)>();
    /// How many cache lines of code are fetched before the start.
    PrefetchLines = "inst_pref_size", OFF,
        bits(RSRC3 + 4, 6).on::<condition!(gfx11)>(), bits(RSRC3 + 4, 8).on::<condition!(gfx12..)>();
    /// Waves take turns, where otherwise the oldest goes first.
    RoundRobin = "round_robin_scheduling", OFF, bits(RSRC1 + 21, 1).on::<condition!(gfx12..)>();

    /// An invalid float operation traps.
    TrapInvalid = "exception_fp_ieee_invalid_op", OFF, bits(RSRC2 + 24, 1);
    /// A denormal input traps.
    TrapDenormal = "exception_fp_denorm_src", OFF, bits(RSRC2 + 25, 1);
    /// Dividing a float by zero traps.
    TrapFloatDivision = "exception_fp_ieee_div_zero", OFF, bits(RSRC2 + 26, 1);
    /// An overflow traps.
    TrapOverflow = "exception_fp_ieee_overflow", OFF, bits(RSRC2 + 27, 1);
    /// An underflow traps.
    TrapUnderflow = "exception_fp_ieee_underflow", OFF, bits(RSRC2 + 28, 1);
    /// A rounded result traps.
    TrapInexact = "exception_fp_ieee_inexact", OFF, bits(RSRC2 + 29, 1);
    /// Dividing an integer by zero traps.
    TrapIntegerDivision = "exception_int_div_zero", OFF, bits(RSRC2 + 30, 1);
}

/// What fills the first SGPRs, in order, with how many SGPRs each unit of the setting takes.
pub(super) const USER_SGPRS: [(Setting, u32); 8] = [
    (Setting::PrivateSegmentBuffer, 4),
    (Setting::DispatchPointer, 2),
    (Setting::QueuePointer, 2),
    (Setting::KernargPointer, 2),
    (Setting::DispatchId, 2),
    (Setting::FlatScratchInit, 2),
    (Setting::PrivateSegmentSizeSgpr, 1),
    (Setting::PreloadLength, 1),
];

/// The same for the SGPRs from [`Setting::UserSgprCount`] on.
pub(super) const SYSTEM_SGPRS: [(Setting, u32); 5] = [
    (Setting::WorkgroupIdX, 1),
    (Setting::WorkgroupIdY, 1),
    (Setting::WorkgroupIdZ, 1),
    (Setting::WorkgroupInfo, 1),
    (Setting::ScratchWaveOffset, 1),
];

fn may_replay(target: &Target) -> bool {
    target.has::<features::xnack_support>() && target.setting("xnack") != Some(false)
}

impl Setting {
    /// The setting of a directive such as `.amdhsa_ieee_mode`. An error suggests a similar one.
    pub(crate) fn named(directive: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|setting| setting.directive() == directive).ok_or_else(|| {
            let hint = suggestion(directive, ROWS.iter().map(|row| row.directive));
            format!("unknown setting `{directive}` in `.amdhsa_kernel`{hint}")
        })
    }

    /// Its directive, such as `.amdhsa_ieee_mode`.
    pub fn directive(self) -> &'static str {
        ROWS[self as usize].directive
    }

    /// Whether the target's descriptors have it.
    pub fn exists_on(self, target: &Target) -> bool {
        self.bits(target).is_some()
    }

    /// The largest number that its bits hold on the target.
    pub(crate) fn max(self, target: &Target) -> u32 {
        self.bits(target).map_or(0, Bits::max)
    }

    pub(super) fn bits(self, target: &Target) -> Option<Bits> {
        ROWS[self as usize].places.iter().copied().find(|bits| bits.on.holds(target))
    }

    pub(super) fn preset(self) -> Preset {
        ROWS[self as usize].preset
    }
}
