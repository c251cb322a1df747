//! What compilers call in expressions to add up a kernel's resources, and the numbers of a processor's name.

use opsmith_amdgpu_defs::features;
use opsmith_codegen::asm::Function;
use opsmith_core::Target;

use crate::object::{Setting, Settings};
use crate::resources::{OLD_SGPR_STEPS, SGPR_STEPS};

pub(super) const ALL: &[Function] = &[
    Function { name: "max", apply: |all, _| Ok(all.iter().copied().max().unwrap_or(0)) },
    Function { name: "or", apply: |all, _| Ok(all.iter().fold(0, |bits, one| bits | one)) },
    Function { name: "alignto", apply: |arguments, _| align_to(arguments) },
    Function { name: "extrasgprs", apply: extra_sgprs },
    Function { name: "totalnumvgprs", apply: total_vgprs },
    Function { name: "occupancy", apply: |arguments, _| occupancy(arguments) },
];

fn align_to(arguments: &[i64]) -> Result<i64, &'static str> {
    let &[value, align] = arguments else { return Err("`alignto` takes a value and an alignment") };
    let aligned = (value as u64).checked_next_multiple_of(align as u64);
    aligned.map(|aligned| aligned as i64).ok_or("this value cannot be aligned so")
}

/// The SGPRs that special registers take.
fn extra_sgprs(arguments: &[i64], target: &Target) -> Result<i64, &'static str> {
    let &[vcc, flat_scratch, xnack] = arguments else {
        return Err("`extrasgprs` takes whether `vcc`, `flat_scratch` and `xnack_mask` are used");
    };
    let mut settings = Settings::new(target);
    let uses =
        [(Setting::ReserveVcc, vcc), (Setting::ReserveFlatScratch, flat_scratch), (Setting::ReserveXnackMask, xnack)];
    for (setting, is_used) in uses {
        // A processor without the setting leaves no choice.
        _ = settings.set(setting, is_used != 0);
    }
    Ok(settings.reserved_sgprs().into())
}

/// From gfx90a on, the AGPRs follow the VGPRs in one file.
fn total_vgprs(arguments: &[i64], target: &Target) -> Result<i64, &'static str> {
    let &[agprs, vgprs] = arguments else { return Err("`totalnumvgprs` takes the numbers of AGPRs and of VGPRs") };
    match agprs != 0 && target.has::<features::gfx90a_insts>() {
        true => align_to(&[vgprs, 4]).map(|vgprs| vgprs.wrapping_add(agprs)),
        false => Ok(agprs.max(vgprs)),
    }
}

/// How many waves a SIMD can hold.
fn occupancy(arguments: &[i64]) -> Result<i64, &'static str> {
    // LLVM's numbers for the generations.
    const GFX8: i64 = 7;
    const GFX10: i64 = 9;
    let &[most_waves, granule @ (1..), all_vgprs, generation, waves, sgprs, vgprs @ (0..)] = arguments else {
        return Err("`occupancy` takes seven counts, of which the second is not zero");
    };
    let steps = if generation >= GFX8 { SGPR_STEPS } else { OLD_SGPR_STEPS };
    let by_sgprs = if generation >= GFX10 {
        most_waves
    } else {
        10 - steps.partition_point(|&step| i64::from(step) < sgprs) as i64
    };
    let by_vgprs = all_vgprs.checked_div(align_to(&[vgprs, granule])?).map(|waves| waves.max(1).min(most_waves));
    Ok([(sgprs != 0).then_some(by_sgprs), by_vgprs].into_iter().flatten().fold(waves, i64::min))
}

/// The generation, the minor number and the stepping: 9, 0 and 10 for gfx90a.
pub(super) fn version(target: &Target) -> [i64; 3] {
    let name = target.processor().name.trim_start_matches("gfx");
    let parts: Vec<&str> = match name.strip_suffix("-generic") {
        // It stands for gfx1103, which has the family's every erratum.
        Some("11") => vec!["11", "0", "3"],
        Some(family) => family.split('-').collect(),
        None => vec![&name[..name.len() - 2], &name[name.len() - 2..name.len() - 1], &name[name.len() - 1..]],
    };
    let number = |index: usize, radix| parts.get(index).and_then(|part| i64::from_str_radix(part, radix).ok());
    [number(0, 10), number(1, 16), number(2, 16)].map(|number| number.unwrap_or(0))
}
