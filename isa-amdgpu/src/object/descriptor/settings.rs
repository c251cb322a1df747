//! Making a descriptor from settings, with the checks of `.amdhsa_kernel`.

use std::fmt::{self, Display};

use opsmith_amdgpu_defs::prelude::{condition, features};
use opsmith_core::Target;
use opsmith_core::prelude::__opsmith;

use super::table::{Preset, USER_SGPRS};
use super::{ACCUM_GRANULE, Descriptor, SGPR_GRANULE, Setting, vgpr_granule};
use crate::object::spelling;

/// A descriptor in the making.
#[derive(Clone, Debug)]
pub struct Settings {
    target: Target,
    given: [Option<u32>; Setting::ALL.len()],
}

/// A setting that cannot be as it is. It displays as a whole sentence.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` {complaint}", setting.directive())]
pub struct DescriptorError {
    /// The setting to blame.
    pub setting: Setting,
    complaint: String,
}

fn ensure(holds: bool, setting: Setting, complaint: impl FnOnce() -> String) -> Result<(), DescriptorError> {
    if holds { Ok(()) } else { Err(DescriptorError { setting, complaint: complaint() }) }
}

impl Settings {
    /// With every setting at its default.
    pub fn new(target: &Target) -> Self {
        Self { target: *target, given: [None; _] }
    }

    /// Gives a setting its value. Each can be set once, and only if the target has it.
    pub fn set(&mut self, setting: Setting, value: impl Into<i64>) -> Result<(), DescriptorError> {
        let (target, value) = (&self.target, value.into());
        ensure(setting.exists_on(target), setting, || format!("does not exist on {}", target.processor().name))?;
        ensure(self.given[setting as usize].is_none(), setting, || "is set twice".into())?;
        let max = match setting {
            // `finish` holds these against the other settings.
            Setting::NextFreeVgpr | Setting::NextFreeSgpr | Setting::AccumOffset => u32::MAX,
            Setting::PreloadLength if target.has::<features::gfx1250_insts>() => 32,
            Setting::PreloadLength => 16,
            _ => setting.max(target),
        };
        ensure((0..=max.into()).contains(&value), setting, || format!("must be from 0 to {max}, not {value}"))?;
        self.given[setting as usize] = Some(value as u32);
        Ok(())
    }

    /// A setting's value or its default. It is zero if the target lacks it.
    pub fn get(&self, setting: Setting) -> u32 {
        let preset = || if setting.exists_on(&self.target) { self.preset(setting) } else { 0 };
        self.given[setting as usize].unwrap_or_else(preset)
    }

    fn preset(&self, setting: Setting) -> u32 {
        match setting.preset() {
            Preset::Value(value) => value,
            Preset::Whether(holds) => holds(&self.target).into(),
            Preset::Counted => USER_SGPRS.iter().map(|&(setting, sgprs)| self.get(setting) * sgprs).sum(),
            Preset::Required => 0,
        }
    }

    /// The `.amdhsa_kernel` block that gives these settings to the kernel `name`.
    pub(crate) fn block(&self, name: &str) -> impl Display {
        fmt::from_fn(move |out| {
            writeln!(out, "\t.amdhsa_kernel {}", spelling::symbol(name))?;
            for (setting, value) in Setting::ALL.iter().zip(self.given) {
                value.map_or(Ok(()), |value| writeln!(out, "\t\t{} {value}", setting.directive()))?;
            }
            writeln!(out, "\t.end_amdhsa_kernel")
        })
    }

    /// The descriptor, if the settings are complete and agree. Its distance to the code is left to a relocation.
    pub fn finish(&self) -> Result<Descriptor, DescriptorError> {
        let mut descriptor = Descriptor::new(&self.target, [0; _]);
        for &setting in Setting::ALL.iter().filter(|setting| setting.exists_on(&self.target)) {
            let is_missing = matches!(setting.preset(), Preset::Required) && self.given[setting as usize].is_none();
            ensure(!is_missing, setting, || "is missing".into())?;
            descriptor.store(setting, self.stored(setting)?);
        }
        Ok(descriptor)
    }

    /// What goes into a setting's bits.
    pub(super) fn stored(&self, setting: Setting) -> Result<u32, DescriptorError> {
        let value = self.get(setting);
        let check = |holds: bool, complaint: &dyn Fn() -> String| ensure(holds, setting, complaint);
        match setting {
            Setting::NextFreeVgpr => return self.vgpr_blocks(),
            Setting::NextFreeSgpr => return self.sgpr_blocks(),
            Setting::AccumOffset => {
                let is_sound = value.is_multiple_of(ACCUM_GRANULE) && (ACCUM_GRANULE..=256).contains(&value);
                check(is_sound, &|| format!("must be a multiple of 4 from 4 to 256, not {value}"))?;
                let vgprs = self.get(Setting::NextFreeVgpr).max(1).next_multiple_of(ACCUM_GRANULE);
                check(value <= vgprs, &|| format!("is {value}, which is past the kernel's {vgprs} VGPRs"))?;
                return Ok(value / ACCUM_GRANULE - 1);
            }
            Setting::UserSgprCount => {
                let (needed, max) = (self.preset(setting), setting.max(&self.target));
                check(value >= needed, &|| format!("is {value}, but the enabled user SGPRs are {needed}"))?;
                check(value <= max, &|| format!("can be {max} at most, but the enabled user SGPRs are {needed}"))?;
            }
            Setting::PreloadLength if value > 0 => {
                let (end, size) = (4 * (self.get(Setting::PreloadOffset) + value), self.get(Setting::KernargSize));
                check(size == 0 || end <= size, &|| format!("reaches byte {end} of arguments that have {size}"))?;
            }
            Setting::SharedVgprBlocks if value > 0 => {
                check(self.given[Setting::Wave32 as usize] != Some(1), &|| "needs waves of 64 lanes".into())?;
                let fits = 2 * value + self.vgpr_blocks()? <= Setting::NextFreeVgpr.max(&self.target);
                check(fits, &|| "brings the VGPRs to more than 256".into())?;
            }
            Setting::ReserveXnackMask => {
                let wanted = self.preset(setting);
                check(value == wanted, &|| format!("must be {wanted} on {}", self.target))?;
            }
            _ => {}
        }
        Ok(value)
    }

    fn vgpr_blocks(&self) -> Result<u32, DescriptorError> {
        let setting = Setting::NextFreeVgpr;
        let (count, granule) = (self.get(setting), vgpr_granule(&self.target, self.get(Setting::Wave32) == 1));
        let max = (setting.max(&self.target) + 1) * granule;
        ensure(count <= max, setting, || format!("can be {max} at most, not {count}"))?;
        Ok(count.max(1).div_ceil(granule) - 1)
    }

    fn sgpr_blocks(&self) -> Result<u32, DescriptorError> {
        if self.target.has::<condition!(gfx10..)>() {
            return Ok(0);
        }
        let (count, max) = (self.get(Setting::NextFreeSgpr), self.max_sgprs());
        ensure(count <= max, Setting::NextFreeSgpr, || format!("can be {max} at most, not {count}"))?;
        let all = if self.target.has::<features::sgpr_init_bug>() { max } else { count } + self.reserved_sgprs();
        Ok(all.max(1).div_ceil(SGPR_GRANULE) - 1)
    }

    /// How many numbered SGPRs a kernel can use.
    pub(crate) fn max_sgprs(&self) -> u32 {
        match () {
            _ if self.target.has::<condition!(gfx10..)>() => 106,
            _ if self.target.has::<features::sgpr_init_bug>() => 96 - self.reserved_sgprs(),
            _ if self.target.has::<condition!(gfx8..)>() => 102,
            _ => 104 - self.reserved_sgprs(),
        }
    }

    /// The SGPRs that special registers take. They lie in a row, so keeping one keeps those before it too.
    pub fn reserved_sgprs(&self) -> u32 {
        let flat_scratch = self.given[Setting::ReserveFlatScratch as usize] != Some(0);
        match () {
            _ if self.target.has::<condition!(gfx10..)>() => 2 * self.get(Setting::ReserveVcc),
            _ if flat_scratch && self.target.has::<condition!(gfx8..)>() => 6,
            _ if flat_scratch || self.get(Setting::ReserveXnackMask) == 1 => 4,
            _ => 2 * self.get(Setting::ReserveVcc),
        }
    }
}
