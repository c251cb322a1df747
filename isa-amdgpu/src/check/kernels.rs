//! Holds a kernel's descriptor and metadata against its code, and against each other.

use opsmith_amdgpu_defs::codes::banks;
use opsmith_amdgpu_defs::operands::mask_width;
use opsmith_amdgpu_defs::{classes, features};
use opsmith_core::{Bank, Target};
use rmpv::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::{Finding, Scene};
use crate::object::spelling::shown;
use crate::object::{Descriptor, ENTRY_ALIGN, Kernel, Metadata, ObjectError, Setting, Settings};
use crate::ordering::{File, Role, Span, Step};

/// What the metadata and a source's directives say of each kernel, by its name.
pub(super) struct Stated<'a> {
    metadata: Option<FxHashMap<&'a str, &'a Value>>,
    directives: FxHashMap<&'a str, &'a Settings>,
}

impl<'a> Stated<'a> {
    pub fn new(metadata: Option<&'a Metadata>, directives: &'a [(String, Settings)]) -> Self {
        let metadata = metadata.map(Metadata::entries_by_name);
        Self { metadata, directives: directives.iter().map(|(name, settings)| (&**name, settings)).collect() }
    }

    /// The findings that belong to no code.
    pub fn loose_ends(&self, kernels: &[Kernel<'_>], broken: Option<&ObjectError>) -> Vec<Finding> {
        let names: FxHashSet<_> = kernels.iter().map(|kernel| kernel.name).collect();
        let mut absent: Vec<_> =
            self.metadata.iter().flat_map(|all| all.keys()).filter(|it| !names.contains(*it)).collect();
        absent.sort_unstable();
        let absent = absent.into_iter().map(|name| {
            Finding::new(
                "metadata",
                format!("the metadata lists the kernel `{}`, which has no descriptor", shown(name)),
            )
        });
        let lost = kernels.iter().filter(|kernel| kernel.entry.is_none()).map(|kernel| {
            Finding::new("entry", format!("the descriptor of `{}` points at no code in this file", shown(kernel.name)))
        });
        broken.map(|why| Finding::new("metadata", why.to_string())).into_iter().chain(absent).chain(lost).collect()
    }
}

/// How many registers of a bank the code reaches, and the first step that does.
#[derive(Clone, Copy, Default)]
struct Reach {
    count: u32,
    step: usize,
}

impl Scene<'_> {
    pub fn check_kernel(&mut self, stated: &Stated<'_>) {
        let Some(kernel @ Kernel { descriptor, .. }) = self.unit.kernel else { return };
        let entry = stated.metadata.as_ref().map(|all| all.get(kernel.name).copied());
        let mut faults = descriptor_faults(descriptor);
        let section = &self.file.object[self.unit.section];
        if !section.address.wrapping_add(self.unit.range.start as u64).is_multiple_of(ENTRY_ALIGN) {
            faults
                .push(("entry", format!("a kernel must start at a multiple of {ENTRY_ALIGN} bytes; add `.p2align 8`")));
        }
        let (own, assembled) = (descriptor.wave_size(), wave_size(&self.file.header.target));
        if own != assembled && !self.written.files.is_empty() {
            let message =
                format!("the descriptor asks for waves of {own} lanes, but the code is assembled for {assembled}");
            faults.push(("wave-size", message));
        }
        match entry {
            Some(Some(entry)) => faults.extend(metadata_faults(descriptor, entry)),
            Some(None) => faults.push(("metadata", "the metadata does not list this kernel".into())),
            None => {}
        }
        faults.into_iter().for_each(|(kind, message)| self.report(0, Finding::new(kind, message)));
        self.check_registers(descriptor, stated.directives.get(kernel.name).copied(), entry.flatten());
        self.check_masks();
        self.check_start(descriptor);
    }

    fn reaches(&self) -> [Reach; 3] {
        let (routine, mut reaches) = (&self.reader.analysis.routine, [(0, 0); 3]);
        let banks = [banks::VGPR, banks::AGPR, banks::SGPR].map(Span::whole);
        for (index, step) in self.steps() {
            for touch in routine.touches(step) {
                let (file, end) = (touch.file as usize, touch.span.end_word());
                if file < reaches.len() && end > reaches[file].0 && banks[file].overlaps(touch.span) {
                    reaches[file] = (end, index);
                }
            }
        }
        [0, 1, 2].map(|file| Reach {
            count: reaches[file].0.saturating_sub(banks[file].first_word()).into(),
            step: reaches[file].1,
        })
    }

    fn names(&self, bank: Bank) -> bool {
        let (routine, span) = (&self.reader.analysis.routine, Span::whole(bank));
        let steps = self.steps().map(|(_, step)| step).filter(|step| step.footprint & span.footprint() != 0);
        steps.flat_map(|step| routine.touches(step)).any(|touch| touch.span.overlaps(span))
    }

    /// A descriptor counts whole blocks of registers. The directives and the metadata count single ones.
    fn check_registers(&mut self, descriptor: &Descriptor, directives: Option<&Settings>, entry: Option<&Value>) {
        let (target, [vgprs, agprs, sgprs]) = (&self.unit.target, self.reaches());
        let declared = |setting| directives.map_or(descriptor.get(setting), |settings| settings.get(setting));
        let listed = |key: &'static str| {
            entry.and_then(|entry| entry[key].as_u64()).map(|count| (key, count.min(1 << 16) as u32))
        };
        let by = |setting: Setting, count| Some((setting.directive(), count));
        let all_vectors = declared(Setting::NextFreeVgpr) + 8 * descriptor.get(Setting::SharedVgprBlocks);
        let split = Setting::AccumOffset.exists_on(target).then(|| descriptor.get(Setting::AccumOffset));
        // The special registers lie at the end of the scalars.
        let special = match () {
            () if self.names(banks::FLAT_SCRATCH) => Settings::new(target).reserved_sgprs(),
            () => 2 * u32::from(self.names(banks::VCC)),
        };
        let scalars = match directives {
            None if target.has::<features::gfx10_insts>() => None,
            None => by(Setting::NextFreeSgpr, descriptor.sgprs_with_reserved().saturating_sub(special)),
            Some(settings) => by(Setting::NextFreeSgpr, settings.get(Setting::NextFreeSgpr)),
        };
        let limits = [
            (
                "v",
                vgprs,
                [
                    split.and_then(|split| by(Setting::AccumOffset, split)),
                    by(Setting::NextFreeVgpr, all_vectors),
                    listed(".vgpr_count"),
                ],
            ),
            (
                "a",
                agprs,
                [
                    by(Setting::NextFreeVgpr, all_vectors.saturating_sub(split.unwrap_or(0))),
                    listed(".agpr_count"),
                    None,
                ],
            ),
            ("s", sgprs, [scalars, listed(".sgpr_count"), None]),
        ];
        for (bank, Reach { count, step }, limits) in limits {
            if let Some((name, limit)) = limits.into_iter().flatten().find(|&(_, limit)| count > limit) {
                let register = format!("{bank}{}", count - 1);
                let message = format!(
                    "{register} is used here, but `{name}` leaves room for only {limit}; raise it by {}",
                    count - limit
                );
                self.report(step, Finding { register: Some(register), ..Finding::new("register-count", message) });
            }
        }
        if self.unit.target.has::<features::gfx90a_insts>() && !self.unit.target.has::<features::gfx940_insts>() {
            self.check_shifts(descriptor.get(Setting::NextFreeVgpr));
        }
    }

    /// On gfx90a a shift of 64 bits reads the register after its amount too, and goes wrong if the wave has none.
    fn check_shifts(&mut self, vgprs: u32) {
        let routine = &self.reader.analysis.routine;
        let is_last = |span: Span| {
            span.register().is_some_and(|it| it.bank == banks::VGPR && it.width == 1 && it.index + 1 == vgprs)
        };
        let shifts = self.steps().filter(|(_, step)| step.traits.is(classes::WIDE_SHIFT));
        let faulty: Vec<_> =
            shifts.filter(|(_, step)| routine.touches(step).iter().any(|it| is_last(it.span))).map(|it| it.0).collect();
        for step in faulty {
            let register = format!("v{}", vgprs - 1);
            let message = format!(
                "on gfx90a a shift of 64 bits misreads its amount from the wave's last VGPR, {register}; use another"
            );
            self.report(step, Finding { register: Some(register), ..Finding::new("shift-by-last-vgpr", message) });
        }
    }

    /// An instruction that saves EXEC shows which wave size the code is for.
    fn check_masks(&mut self) {
        let (routine, own) = (&self.reader.analysis.routine, wave_size(&self.unit.target));
        let other = self.steps().find_map(|(index, step)| {
            let touches =
                Some(routine.touches(step)).filter(|_| step.traits.is(classes::SALU) && step.goal.is_none())?;
            touches.iter().find(|touch| (touch.role, touch.file) == (Role::ImpliedResult, File::Exec))?;
            let lanes = 32 * u32::from(touches.iter().find(|touch| touch.role == Role::Result)?.span.word_count());
            (lanes != own).then_some((index, lanes))
        });
        if let Some((step, lanes)) = other {
            let message = format!("this saves a mask of {lanes} lanes, but the descriptor asks for waves of {own}");
            self.report(step, Finding::new("wave-size", message));
        }
    }

    /// Up to the first branch, an address must come from the SGPRs that the descriptor fills, or from the code.
    fn check_start(&mut self, descriptor: &Descriptor) {
        let routine = &self.reader.analysis.routine;
        let mut filled = descriptor
            .initial_sgprs()
            .flat_map(|initial| initial.sgprs)
            .fold(0u128, |set, sgpr| set | 1 << sgpr.min(127));
        let general = Span::whole(banks::SGPR).scalars();
        let is_straight =
            |step: &&Step| step.goal.is_none() && step.goes_on() && !step.leaves() && !step.traits.is(classes::INDEXED);
        for (index, step) in routine.steps.iter().take_while(is_straight).enumerate() {
            let touches = routine.touches(step);
            let base = touches.iter().find(|touch| step.traits.is(classes::SMEM) && touch.role == Role::Source);
            if let Some(span) = base
                .map(|base| base.span)
                .filter(|span| span.word_count() == 2 && span.scalars() & general & !filled != 0)
            {
                let kernarg = descriptor.initial_sgprs().find(|initial| initial.setting == Setting::KernargPointer);
                let hint = kernarg.map_or_else(
                    || format!("the arguments need `{} 1`", Setting::KernargPointer.directive()),
                    |kernarg| {
                        format!(
                            "the address of the arguments is in s[{}:{}]",
                            kernarg.sgprs.start,
                            kernarg.sgprs.end - 1
                        )
                    },
                );
                let message = format!("{span} is used as an address here, but the descriptor does not fill it; {hint}");
                return self.report(
                    index,
                    Finding { register: Some(span.to_string()), ..Finding::new("user-sgprs", message) },
                );
            }
            filled |= touches.iter().filter(|touch| touch.writes()).fold(0, |set, touch| set | touch.span.scalars());
        }
    }
}

fn wave_size(target: &Target) -> u32 {
    32 * u32::from(mask_width(target))
}

fn descriptor_faults(descriptor: &Descriptor) -> Vec<(&'static str, String)> {
    let (count, enabled) = (descriptor.get(Setting::UserSgprCount), descriptor.enabled_user_sgprs());
    let message = || format!("the descriptor counts {count} user SGPRs, but enables {enabled}");
    (count < enabled).then(|| ("user-sgprs", message())).into_iter().collect()
}

fn metadata_faults(descriptor: &Descriptor, entry: &Value) -> Vec<(&'static str, String)> {
    let pairs = [
        ("wave-size", ".wavefront_size", descriptor.wave_size()),
        ("metadata", ".group_segment_fixed_size", descriptor.get(Setting::GroupSegmentSize)),
        ("metadata", ".private_segment_fixed_size", descriptor.get(Setting::PrivateSegmentSize)),
    ];
    // A descriptor may leave the size of the arguments open.
    let arguments = Some(descriptor.get(Setting::KernargSize)).filter(|&size| size != 0);
    let pairs = pairs.into_iter().chain(arguments.map(|size| ("metadata", ".kernarg_segment_size", size)));
    let differences = pairs.filter_map(|(kind, key, own)| {
        let listed = entry[key].as_u64().filter(|&listed| listed != u64::from(own))?;
        Some((kind, format!("the metadata's `{key}` is {listed}, but the descriptor's is {own}")))
    });
    let size = entry[".kernarg_segment_size"].as_u64().unwrap_or(u64::MAX);
    let overruns = entry[".args"].as_array().into_iter().flatten().enumerate().filter_map(|(index, argument)| {
        let end = argument[".offset"].as_u64()?.saturating_add(argument[".size"].as_u64()?);
        (end > size).then(|| {
            ("metadata", format!("argument {index} ends at byte {end}, but `.kernarg_segment_size` is {size}"))
        })
    });
    differences.chain(overruns.take(1)).collect()
}
