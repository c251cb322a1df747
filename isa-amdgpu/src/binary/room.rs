//! Raises the counts of registers in descriptors and metadata, to hold what an edit has brought in.

use std::collections::BTreeMap;

use opsmith_amdgpu_defs::codes::banks::{AGPR, FLAT_SCRATCH, SGPR, VCC, VGPR};
use opsmith_amdgpu_defs::features;
use opsmith_codegen::object::Place;

use super::RegisterSet;
use crate::object::{Descriptor, Kernel, Launch, Metadata, ObjectError, ObjectFile, Setting, Settings, fault};
use crate::resources::Resources;
use crate::start;

/// A copy of `file` whose kernels have room for the registers under their names, and for those under no name.
pub(super) fn made_for<'a>(
    file: &ObjectFile<'a>,
    touched: &BTreeMap<Option<String>, RegisterSet>,
) -> Result<ObjectFile<'a>, ObjectError> {
    let (mut edited, launches, mut counts) = (file.clone(), file.launches()?, BTreeMap::new());
    for kernel in file.kernels() {
        let [shared, own] =
            [None, Some(kernel.name.to_owned())].map(|key| touched.get(&key).copied().unwrap_or_default());
        let Place::Section(section, offset) = file.object[kernel.symbol].place else { continue };
        if !(shared | own).is_empty() {
            let raised = raise(&kernel, launches.get(kernel.name), shared | own);
            let (descriptor, listed) =
                raised.map_err(|why| fault!("kernel `{}`: {why}", kernel.name.escape_debug()))?;
            edited.object[section].bytes.to_mut()[offset as usize..][..Descriptor::SIZE]
                .copy_from_slice(descriptor.bytes());
            counts.insert(&*file.object[kernel.symbol].name, listed);
        }
    }
    for section in &mut edited.object.sections {
        let (mut notes, has_others) = Metadata::in_section(section)?;
        let count = |symbol: &str| counts.get(symbol).map_or(&[][..], |listed: &Listed| listed);
        if notes.iter_mut().map(|note| note.raise(count)).filter(|&is_raised| is_raised).count() > 0 {
            if has_others {
                return Err(fault!("the counts of registers cannot be raised: the metadata shares its section"));
            }
            section.bytes = notes.iter().flat_map(|note| note.to_section().bytes.into_owned()).collect();
        }
    }
    Ok(edited)
}

/// The least value for each count in the metadata.
type Listed = [(&'static str, u32); 3];

fn raise(kernel: &Kernel<'_>, launch: Option<&Launch>, set: RegisterSet) -> Result<(Descriptor, Listed), String> {
    let (Kernel { descriptor, target, .. }, count) =
        (kernel, |bank| set.numbers(bank).next_back().map_or(0, |last| last + 1));
    let (all, split) = (descriptor.get(Setting::NextFreeVgpr), descriptor.get(Setting::AccumOffset));
    let old_agprs = launch.and_then(|launch| launch.accumulation_registers);
    let old_agprs =
        old_agprs.unwrap_or(if Setting::AccumOffset.exists_on(target) { all.saturating_sub(split) } else { 0 });
    // Where AGPRs follow the VGPRs, they keep their distance from the start unless new VGPRs need that room.
    let (agprs, sgprs) = (count(AGPR).max(old_agprs), count(SGPR));
    let vgprs = if agprs > 0 { count(VGPR).max(split) } else { count(VGPR) };
    let vectors @ [(_, needed), _] = start::vector_registers(vgprs, agprs, target);

    let room = Resources::of(target).vgprs_for_workgroup(launch.map_or(1, |launch| launch.max_workgroup_size)).max(all);
    if needed > room {
        return Err(format!("it would need {needed} VGPRs, but its workgroup size allows {room}"));
    }
    // Before gfx10, special registers lie at the end of the wave's SGPRs, where the kernel may have had numbered ones.
    let is_short = (set.has_any(VCC) || set.has_any(FLAT_SCRATCH)) && !target.has::<features::gfx10_insts>();
    let own_sgprs = if is_short { descriptor.sgprs_with_reserved().min(Settings::new(target).max_sgprs()) } else { 0 };
    let wanted = vectors.into_iter().chain([(Setting::NextFreeSgpr, sgprs.max(own_sgprs))]);
    let higher: Vec<_> =
        wanted.filter(|&(setting, value)| setting.exists_on(target) && value > descriptor.get(setting)).collect();
    let listed_sgprs = if sgprs > 0 { sgprs + Settings::new(target).reserved_sgprs() } else { 0 };
    let listed = [(".vgpr_count", needed), (".agpr_count", agprs), (".sgpr_count", listed_sgprs)];
    Ok((descriptor.with(&higher).map_err(|why| why.to_string())?, listed))
}
