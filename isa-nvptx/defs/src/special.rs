//! The registers that the hardware fills.

use opsmith_core::ir::Intrinsic;
use opsmith_core::prelude::*;
use opsmith_core::{Bank, Condition, Operand, Predicate, Target, Text, Value};

use crate::features;
use crate::types::DataType;

/// How many registers go by one name.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    One,
    /// `.x`, `.y`, `.z` and `.w`.
    Vector,
    /// This many, with their number in place of the `#` in the name.
    Numbered(u8),
}

struct Facts {
    special: Special,
    name: &'static str,
    /// Its type, and then those that older versions gave it.
    types: &'static [DataType],
    extent: Extent,
    predicate: &'static Predicate,
}

macro_rules! specials {
    ($($(#[$doc:meta])* $Name:ident $name:literal: $($ty:ident)|+, $extent:expr, $only:expr;)*) => {
        /// A register that the hardware fills. `mov` and `cvt` read it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Special {
            $($(#[$doc])* $Name,)*
        }

        static FACTS: &[Facts] = {
            use Extent::*;
            &[$(Facts {
                special: Special::$Name,
                name: $name,
                types: &[$(DataType::$ty),+],
                extent: $extent,
                predicate: $only,
            }),*]
        };
    };
}

const ALWAYS: &Predicate = <condition!(all())>::PREDICATE;
const CLUSTERS: &Predicate = <condition!(all(sm90.., ptx78))>::PREDICATE;
const RESERVED_SHARED: &Predicate = <condition!(all(sm80.., ptx76))>::PREDICATE;

specials! {
    /// The thread's place in its block.
    Tid "tid": U32 | U16, Vector, ALWAYS;
    /// The size of the block.
    Ntid "ntid": U32 | U16, Vector, ALWAYS;
    /// The block's place in the grid.
    Ctaid "ctaid": U32 | U16, Vector, ALWAYS;
    /// The size of the grid, in blocks.
    Nctaid "nctaid": U32 | U16, Vector, ALWAYS;
    /// The thread's place in its warp.
    Laneid "laneid": U32, One, ALWAYS;
    /// The warp's place on its multiprocessor.
    Warpid "warpid": U32, One, ALWAYS;
    /// The most warps of a multiprocessor.
    Nwarpid "nwarpid": U32, One, ALWAYS;
    /// The multiprocessor.
    Smid "smid": U32, One, ALWAYS;
    /// The bound on the numbers of multiprocessors.
    Nsmid "nsmid": U32, One, ALWAYS;
    /// The number of the launch.
    Gridid "gridid": U64 | U32 | U16, One, ALWAYS;
    /// The bit of this lane.
    LanemaskEq "lanemask_eq": U32, One, ALWAYS;
    /// The bits of this lane and the lower ones.
    LanemaskLe "lanemask_le": U32, One, ALWAYS;
    /// The bits of the lower lanes.
    LanemaskLt "lanemask_lt": U32, One, ALWAYS;
    /// The bits of this lane and the higher ones.
    LanemaskGe "lanemask_ge": U32, One, ALWAYS;
    /// The bits of the higher lanes.
    LanemaskGt "lanemask_gt": U32, One, ALWAYS;
    /// The lower half of the cycle counter.
    Clock "clock": U32, One, ALWAYS;
    /// Its upper half.
    ClockHi "clock_hi": U32, One, <condition!(ptx50)>::PREDICATE;
    /// All of it.
    Clock64 "clock64": U64, One, ALWAYS;
    /// The time in nanoseconds.
    Globaltimer "globaltimer": U64, One, ALWAYS;
    /// Its lower half.
    GlobaltimerLo "globaltimer_lo": U32, One, ALWAYS;
    /// Its upper half.
    GlobaltimerHi "globaltimer_hi": U32, One, ALWAYS;
    /// The lower halves of the performance counters.
    Pm "pm#": U32, Numbered(8), ALWAYS;
    /// The whole counters.
    Pm64 "pm#_64": U64, Numbered(8), ALWAYS;
    /// Words that the driver sets.
    Envreg "envreg#": B32, Numbered(32), ALWAYS;
    /// The bytes of shared memory that the block has.
    TotalSmemSize "total_smem_size": U32, One, <condition!(ptx41)>::PREDICATE;
    /// Those of them that the launch asked for.
    DynamicSmemSize "dynamic_smem_size": U32, One, <condition!(ptx41)>::PREDICATE;
    /// All of them, with those that the system keeps.
    AggrSmemSize "aggr_smem_size": U32, One, <condition!(all(sm90.., ptx81))>::PREDICATE;
    /// Where the system's shared memory starts.
    ReservedSmemOffsetBegin "reserved_smem_offset_begin": B32, One, RESERVED_SHARED;
    /// Where it ends.
    ReservedSmemOffsetEnd "reserved_smem_offset_end": B32, One, RESERVED_SHARED;
    /// Its size.
    ReservedSmemOffsetCap "reserved_smem_offset_cap": B32, One, RESERVED_SHARED;
    /// Places in it.
    ReservedSmemOffset "reserved_smem_offset_#": B32, Numbered(2), RESERVED_SHARED;
    /// The graph that the kernel is a part of.
    CurrentGraphExec "current_graph_exec": U64, One, <condition!(ptx80)>::PREDICATE;
    /// Whether the launch asked for clusters.
    IsExplicitCluster "is_explicit_cluster": Pred, One, CLUSTERS;
    /// The cluster's place in the grid.
    Clusterid "clusterid": U32, Vector, CLUSTERS;
    /// The size of the grid, in clusters.
    Nclusterid "nclusterid": U32, Vector, CLUSTERS;
    /// The block's place in its cluster.
    ClusterCtaid "cluster_ctaid": U32, Vector, CLUSTERS;
    /// The size of the cluster.
    ClusterNctaid "cluster_nctaid": U32, Vector, CLUSTERS;
    /// The block's number in its cluster.
    ClusterCtarank "cluster_ctarank": U32, One, CLUSTERS;
    /// How many blocks the cluster has.
    ClusterNctarank "cluster_nctarank": U32, One, CLUSTERS;
    /// The part of the device that the multiprocessor belongs to.
    LocalityDomainId "locality_domain_id": U32, One, <condition!(all(sm100.., ptx95))>::PREDICATE;
    /// 1 if it is not among those that this part is sure to have.
    LocalityDomainSupplementalSm "locality_domain_supplemental_sm": U32, One, <condition!(all(sm100.., ptx95))>::PREDICATE;
    /// Where the block's own global memory starts.
    Perctamemoryoffset "perctamemoryoffset": U64, One, <condition!(all(sm80.., ptx94))>::PREDICATE;
    /// Its size.
    Perctamemorysize "perctamemorysize": U32, One, <condition!(all(sm80.., ptx94))>::PREDICATE;
}

impl Special {
    fn facts(self) -> &'static Facts {
        &FACTS[self as usize]
    }

    /// Its name, without the `%`. Numbered registers have a `#` for their number.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// Whether `target` has it.
    pub fn exists_on(self, target: &Target) -> bool {
        self.facts().predicate.holds(target)
    }

    /// Whether a thread reads the same from it each time. Counters go on, and a warp may move.
    pub fn is_steady(self) -> bool {
        use Special::*;
        !matches!(
            self,
            Warpid | Smid | Clock | ClockHi | Clock64 | Globaltimer | GlobaltimerLo | GlobaltimerHi | Pm | Pm64
        )
    }

    /// The types that it can be read as.
    pub(crate) fn types(self) -> impl Iterator<Item = DataType> {
        self.facts().types.iter().copied()
    }

    /// The operand for one lane of a vector, or for one of several numbered registers. Any other has only the part 0.
    pub fn part(self, part: u8) -> Operand {
        Operand::register(Bank(self.facts().types[0] as u8), (self as u32) << 8 | u32::from(part), 1)
    }

    /// The special register that `operand` is, and which part. A whole vector has a width of 4.
    #[inline]
    pub fn of(operand: Operand) -> Option<(Self, u8)> {
        let Value::Register(register) = operand.value() else { return None };
        let facts = FACTS.get(register.index as usize >> 8).filter(|_| register.width != 0)?;
        Some((facts.special, register.index as u8))
    }

    /// The operand with this name, which has its `%`.
    pub fn named(name: &[u8]) -> Option<Operand> {
        let name = str::from_utf8(name.strip_prefix(b"%")?).ok()?;
        FACTS.iter().find_map(|facts| match facts.extent {
            Extent::Numbered(count) => {
                let (before, after) = facts.name.split_once('#')?;
                let digits = name.strip_prefix(before)?.strip_suffix(after)?;
                let number = digits.parse().ok()?;
                (number < count && (digits == "0" || !digits.starts_with('0'))).then(|| facts.special.part(number))
            }
            _ if facts.name != name => None,
            Extent::One => Some(facts.special.part(0)),
            Extent::Vector => Some(facts.special.part(0).with_width(4)),
        })
    }

    /// Each part that LLVM reads with an intrinsic, which it names after the register.
    pub fn intrinsics() -> impl Iterator<Item = (Intrinsic, Operand)> {
        FACTS.iter().flat_map(|facts| {
            let count = match facts.extent {
                Extent::One => 1,
                Extent::Vector => 4,
                Extent::Numbered(count) => count,
            };
            (0..count).map(|part| {
                let (operand, mut text) = (facts.special.part(part), Text::new());
                Self::write(operand, &mut text);
                let name = text.to_string()[1..].replace('_', ".");
                (Intrinsic::named(&format!("llvm.nvvm.read.ptx.sreg.{name}")), operand)
            })
        })
    }

    pub(crate) fn write(operand: Operand, text: &mut Text) {
        let Some((special, part)) = Self::of(operand) else { return };
        text.str("%");
        match special.name().split_once('#') {
            Some((before, after)) => {
                text.str(before);
                text.decimal(part.into());
                text.str(after);
            }
            None => text.str(special.name()),
        }
        if special.facts().extent == Extent::Vector && operand.width() == 1 {
            crate::text::print::component(part, text);
        }
    }
}
