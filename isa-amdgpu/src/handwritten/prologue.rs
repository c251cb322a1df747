//! What runs first, to bring a kernel's inputs into their registers.

use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_core::{Inst, Operand, Target};

use crate::object::{Argument, ArgumentKind, DescriptorError, Setting, Settings};
use crate::start;

/// Each input with the virtual register that takes it.
#[derive(Default)]
pub(super) struct Inputs {
    pub arguments: Vec<(Argument, S)>,
    /// With their axes.
    pub local_ids: Vec<(V, u32)>,
    pub group_ids: Vec<(S, u32)>,
}

pub(super) struct Prologue {
    pub code: Vec<Inst>,
    /// How many VGPRs and SGPRs the hardware fills.
    pub vgprs: u32,
    pub sgprs: u32,
}

impl Inputs {
    pub fn add_argument(&mut self, name: &str, kind: ArgumentKind, registers: S) {
        let size = 4 * u32::from(Operand::from(registers).width());
        let offset = self.argument_bytes().next_multiple_of(size);
        self.arguments.push((Argument { name: Some(name.into()), offset, size, kind }, registers));
    }

    pub fn argument_bytes(&self) -> u32 {
        self.arguments.last().map_or(0, |(last, _)| last.offset + last.size)
    }

    /// Asks the hardware for the inputs, and moves them from where it puts them.
    pub fn prologue(&self, settings: &mut Settings, target: &Target) -> Result<Prologue, DescriptorError> {
        let last_axis = self.local_ids.iter().map(|&(_, axis)| axis).max().unwrap_or(0);
        let wanted = [0, 1, 2].map(|axis| u32::from(self.group_ids.iter().any(|id| id.1 == axis)));
        settings.set(Setting::KernargPointer, !self.arguments.is_empty())?;
        settings.set(Setting::KernargSize, self.argument_bytes())?;
        settings.set(Setting::WorkitemId, last_axis)?;
        start::WORKGROUP_IDS.into_iter().zip(wanted).try_for_each(|(id, is_wanted)| settings.set(id, is_wanted))?;
        let least = start::least_user_sgprs(wanted.iter().sum(), target);
        settings.set(Setting::UserSgprCount, settings.get(Setting::UserSgprCount).max(least))?;

        // The counts of registers have no bearing on where the inputs are.
        let mut provisional = settings.clone();
        let counts = start::vector_registers(1, 0, target).into_iter().chain([(Setting::NextFreeSgpr, 0)]);
        counts
            .filter(|count| count.0.exists_on(target))
            .try_for_each(|(count, value)| provisional.set(count, value))?;
        let given: Vec<_> = provisional.finish()?.initial_sgprs().collect();
        let place = |setting| s(given.iter().find(|one| one.setting == setting).map_or(0, |one| one.sgprs.start));

        let (mut code, is_packed) =
            (Vec::from_iter(start::first_instruction(target)), start::packs_workitem_id(last_axis, target));
        code.extend(
            self.arguments.iter().map(|(argument, to)| load(argument, *to, place(Setting::KernargPointer), target)),
        );
        code.extend(self.group_ids.iter().map(|&(to, axis)| {
            let plain = || SMovB32::new(to, place(start::WORKGROUP_IDS[axis as usize])).into();
            start::unpack_workgroup_id(to.into(), axis, target).unwrap_or_else(plain)
        }));
        code.extend(self.local_ids.iter().map(|&(to, axis)| match is_packed {
            true => start::unpack_workitem_id(to.into(), v(0).into(), axis),
            false => VMovB32::new(to, v(axis)).into(),
        }));
        let sgprs = given.iter().map(|one| one.sgprs.end).fold(settings.get(Setting::UserSgprCount), u32::max);
        Ok(Prologue { code, vgprs: if is_packed { 1 } else { last_axis + 1 }, sgprs })
    }
}

fn load(argument: &Argument, to: S, base: S, target: &Target) -> Inst {
    let counts_words = target.has::<condition!(..gfx8)>();
    let offset = ScalarImmediate((argument.offset / if counts_words { 4 } else { 1 }).into());
    match argument.size {
        4 => SLoadB32 { offset, ..SLoadB32::new(to, base) }.into(),
        8 => SLoadB64 { offset, ..SLoadB64::new(to, base) }.into(),
        _ => SLoadB128 { offset, ..SLoadB128::new(to, base) }.into(),
    }
}
