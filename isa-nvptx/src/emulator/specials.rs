//! The values of the special registers. The emulated device has one multiprocessor, and each block is a cluster.

use super::start::Loaded;
use super::warp::LANES;
use crate::Special;
use crate::semantics::ones;

/// A warp that reads one.
pub(super) struct Reader<'a> {
    pub loaded: &'a Loaded,
    pub warp: u32,
    pub block: [u32; 3],
    /// How many instructions it has run, which stands for the time.
    pub clock: u64,
}

impl Reader<'_> {
    /// There is no value for a register that only a driver knows.
    #[inline]
    pub fn read(&self, special: Special, part: u8, lane: u32) -> Option<u64> {
        use Special::*;
        let Loaded { dispatch, needs, .. } = self.loaded;
        let axis = |sizes: [u32; 3]| sizes.get(usize::from(part)).copied().unwrap_or(0);
        let word = match special {
            Tid => axis(dispatch.thread_id(self.warp * LANES + lane)),
            Ntid => axis(dispatch.block),
            Ctaid | Clusterid => axis(self.block),
            Nctaid | Nclusterid => axis(dispatch.grid),
            Laneid => lane,
            Warpid => self.warp,
            Nwarpid => dispatch.threads().div_ceil(LANES),
            Smid | Pm | Pm64 | Envreg | CurrentGraphExec | IsExplicitCluster | ClusterCtaid | ClusterCtarank => 0,
            Nsmid | Gridid | ClusterNctarank => 1,
            ClusterNctaid => axis([1; 3]),
            LanemaskEq => 1 << lane,
            LanemaskLe => ones(lane + 1),
            LanemaskLt => ones(lane),
            LanemaskGe => !ones::<u32>(lane),
            LanemaskGt => !ones::<u32>(lane + 1),
            Clock | GlobaltimerLo => self.clock as u32,
            ClockHi | GlobaltimerHi => (self.clock >> 32) as u32,
            Clock64 | Globaltimer => return Some(self.clock),
            TotalSmemSize | AggrSmemSize => needs.shared as u32,
            DynamicSmemSize => dispatch.dynamic_shared,
            _ => return None,
        };
        Some(word.into())
    }
}
