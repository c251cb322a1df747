//! What the waves on a compute unit share, and how many of them fit.

use std::fmt;

use opsmith_amdgpu_defs::prelude::*;
use opsmith_core::Target;

/// The most work-items that a workgroup can have.
pub const MAX_WORKGROUP_SIZE: u32 = 1024;
/// On gfx8 and gfx9, the most SGPRs that leave room for ten waves, for nine, and so on.
pub(crate) const SGPR_STEPS: &[u32] = &[80, 88, 100];
/// The same before gfx8.
pub(crate) const OLD_SGPR_STEPS: &[u32] = &[48, 56, 64, 72, 80];

/// The registers, LDS and wave slots of a target, for waves of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// How many waves a SIMD runs at most.
    pub max_waves: u32,
    /// How many vector registers its waves share. Where the AGPRs are a file of their own, that has as many.
    pub vgprs: u32,
    /// In which steps a wave takes them.
    pub vgpr_granule: u32,
    /// How many bytes of LDS one workgroup can have.
    pub workgroup_lds_bytes: u32,
    /// How many SIMDs the waves of a workgroup can be spread over.
    pub simds: u32,
    /// How many bytes of LDS the workgroups on those SIMDs share.
    lds_bytes: u32,
    /// In which steps a workgroup takes them.
    lds_granule: u32,
    /// How many workgroups of more than one wave those SIMDs can hold.
    barriers: u32,
    wave_size: u32,
    /// As in [`SGPR_STEPS`]. From gfx10 on there are none, since each wave has its own SGPRs.
    sgpr_steps: &'static [u32],
}

/// What a kernel takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    /// The vector registers of a wave, with the AGPRs where these share the file.
    pub vgprs: u32,
    /// Its scalar registers, with those that special registers take.
    pub sgprs: u32,
    /// The LDS of a workgroup.
    pub lds_bytes: u32,
    /// The most work-items that a workgroup may have.
    pub workgroup_size: u32,
    /// Whether it always has as many.
    pub is_size_fixed: bool,
}

/// Something that waves share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// Bytes of LDS.
    Lds,
    /// Room for whole workgroups.
    WorkgroupSize,
}

/// How many waves of a kernel a SIMD can hold at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// That number.
    pub waves: u32,
    /// The most that it holds of any kernel.
    pub max_waves: u32,
    /// Each resource that leaves no room for one more, with how much less of it would. For a workgroup's size there is
    /// no such amount.
    pub limits: Vec<(Resource, Option<u32>)>,
}

impl Resources {
    /// Those of `target`.
    pub fn of(target: &Target) -> Self {
        let words = u32::from(mask_width(target));
        let (max_waves, vgprs, granule) = match () {
            () if target.has::<features::gfx90a_insts>() => (8, 1024, 16),
            () if target.has::<condition!(..gfx10)>() => (10, 512, 8),
            () if target.has::<features::large_vgpr_file>() => (16, 1536, 24),
            () if target.has::<features::gfx10_3_insts>() => (16, 1024, 16),
            () => (20, 1024, 8),
        };
        let (workgroup_lds_bytes, lds_granule) = match () {
            () if target.has::<features::gfx1250_insts>() => (320 << 10, 2048),
            () if target.has::<features::gfx950_insts>() => (160 << 10, 1280),
            () if target.has::<features::gfx6>() => (32 << 10, 256),
            () => (64 << 10, 512),
        };
        let has_pairs = target.has::<condition!(all(gfx10.., not(gfx1250_insts)))>();
        let compute_units = 1 + u32::from(has_pairs && !target.has::<features::cumode>());
        Self {
            max_waves,
            vgprs: vgprs / words,
            vgpr_granule: granule / words,
            workgroup_lds_bytes,
            simds: if has_pairs { 2 * compute_units } else { 4 },
            lds_bytes: compute_units * workgroup_lds_bytes,
            lds_granule,
            barriers: 16 * compute_units,
            wave_size: 32 * words,
            sgpr_steps: match () {
                () if target.has::<condition!(gfx10..)>() => &[],
                () if target.has::<condition!(gfx8..)>() => SGPR_STEPS,
                () => OLD_SGPR_STEPS,
            },
        }
    }

    /// How many waves fit a SIMD if each takes this many vector registers.
    #[inline]
    pub fn waves_with_vgprs(&self, vgprs: u32) -> u32 {
        (self.vgprs / self.vgpr_granule / vgprs.max(1).div_ceil(self.vgpr_granule)).clamp(1, self.max_waves)
    }

    /// The most vector registers that leave room for this many waves. A wave may be unable to name them all.
    #[inline]
    pub fn vgprs_for_waves(&self, waves: u32) -> u32 {
        self.vgprs / waves.max(1) / self.vgpr_granule * self.vgpr_granule
    }

    /// The most vector registers that a wave may take if a whole workgroup of this size is to fit at once.
    pub fn vgprs_for_workgroup(&self, size: u32) -> u32 {
        self.vgprs_for_waves(self.waves_in_workgroup(size).div_ceil(self.simds))
    }

    /// How many waves fit a SIMD if each takes this many scalar registers.
    pub fn waves_with_sgprs(&self, sgprs: u32) -> u32 {
        match self.sgpr_steps {
            [] => self.max_waves,
            steps => self.max_waves.min(10 - steps.partition_point(|&step| step < sgprs) as u32),
        }
    }

    /// How many waves a workgroup of this size has.
    pub fn waves_in_workgroup(&self, size: u32) -> u32 {
        size.max(1).div_ceil(self.wave_size)
    }

    /// How many waves of a kernel fit a SIMD, and why no more do.
    pub fn occupancy(&self, demand: &Demand) -> Occupancy {
        let own = self.waves_in_workgroup(demand.workgroup_size);
        let on_one_simd =
            |workgroups: u32| workgroups.saturating_mul(own).div_ceil(self.simds).clamp(1, self.max_waves);
        let granules = self.lds_bytes / self.lds_granule;
        let by_lds = granules.checked_div(demand.lds_bytes.div_ceil(self.lds_granule)).unwrap_or(u32::MAX);
        let by_size = match demand.is_size_fixed && own > 1 {
            true => self.barriers.min(self.max_waves * self.simds / own),
            false => u32::MAX,
        };
        let bounds = [
            (Resource::Vgprs, self.waves_with_vgprs(demand.vgprs)),
            (Resource::Sgprs, self.waves_with_sgprs(demand.sgprs)),
            (Resource::Lds, on_one_simd(by_lds)),
            (Resource::WorkgroupSize, on_one_simd(by_size)),
        ];
        let waves = bounds.iter().fold(self.max_waves, |waves, bound| waves.min(bound.1));
        let excess = |resource| match resource {
            Resource::Vgprs => Some(demand.vgprs - self.vgprs_for_waves(waves + 1)),
            Resource::Sgprs => Some(demand.sgprs - self.sgpr_steps[9 - waves as usize]),
            Resource::Lds => Some(demand.lds_bytes - granules / (waves * self.simds / own + 1) * self.lds_granule),
            Resource::WorkgroupSize => None,
        };
        let binding = bounds.into_iter().filter(|&(_, bound)| bound == waves && waves < self.max_waves);
        let limits = binding.map(|(resource, _)| (resource, excess(resource))).collect();
        Occupancy { waves, max_waves: self.max_waves, limits }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(["VGPRs", "SGPRs", "LDS", "workgroup size"][*self as usize])
    }
}

impl fmt::Display for Occupancy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} of {} waves per SIMD", self.waves, self.max_waves)?;
        for (index, (resource, excess)) in self.limits.iter().enumerate() {
            write!(out, "{} by {resource}", if index == 0 { ", limited" } else { " and" })?;
            let unit = if *resource == Resource::Lds { " bytes" } else { "" };
            excess.iter().try_for_each(|excess| write!(out, " ({excess}{unit} fewer would raise it)"))?;
        }
        Ok(())
    }
}
