//! What each kernel of a file takes, how many of its waves fit, what it is made of, and how long it may run.
//!
//! ```
//! use opsmith_amdgpu::{Emit, compile, features, object::ObjectFile, stats};
//!
//! let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n store i32 1, ptr addrspace(1) %p\n ret void\n}";
//! let bytes = compile(ir.as_bytes(), &features::FAMILY.target("gfx1100")?, Emit::CodeObject).unwrap();
//! let kernels = stats::of_object(&ObjectFile::read(&bytes)?)?;
//! assert_eq!((&*kernels[0].name, kernels[0].occupancy.waves), ("k", 16));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cycles;
mod loops;

use std::cmp::Reverse;
use std::fmt;
use std::io::{Read, Seek};

use opsmith_amdgpu_defs::{classes, features};
use opsmith_codegen::CompactSort;
use opsmith_core::{Classes, Feature, Target, Timing};
use rmpv::Value;
use rustc_hash::FxHashMap;

use self::cycles::Clock;
pub use self::cycles::{Cycles, LOOP_TRIPS};
use crate::object::spelling::shown;
use crate::object::{Kernel, ObjectError, ObjectFile, Setting, visit_objects};
use crate::ordering::Purpose;
use crate::ordering::units::{Reader, Unit, units};
use crate::resources::{Demand, MAX_WORKGROUP_SIZE, Occupancy, Resources};

/// An instruction is of the first kind whose classes it has any of, or else of the last.
const KINDS: [(&str, Classes); 9] = [
    ("matrix", classes::MATRIX),
    ("vector", classes::VALU),
    ("wait", classes::WAITS.union(classes::NOP)),
    ("scalar", classes::SALU),
    ("vector memory", classes::VMEM),
    ("scalar memory", classes::SMEM),
    ("LDS", classes::LDS.union(classes::LDS_DIRECT)),
    ("export", classes::EXPORT),
    ("control", classes::CONTROL),
];

/// The figures of a kernel. It displays as in the report of `opsmith stats`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelStats {
    /// Its name.
    pub name: String,
    /// The file's target, with its wave size.
    pub target: Target,
    /// In a bundle or a library, the number and the target id of its code object.
    pub member: Option<String>,
    /// Its vector registers, with the AGPRs where these share the file. Without metadata, whole blocks count.
    pub vgprs: u32,
    /// Its accumulation registers, if the metadata gives them.
    pub agprs: u32,
    /// Its scalar registers, with those that special registers take.
    pub sgprs: u32,
    /// The LDS that a workgroup has, without what is sized at launch.
    pub lds_bytes: u32,
    /// The scratch memory of a work-item.
    pub scratch_bytes: u32,
    /// The most work-items that a workgroup may have.
    pub workgroup_size: u32,
    /// How many of its waves fit a SIMD.
    pub occupancy: Occupancy,
    /// The size of its instructions. Here and below, padding and the functions that it calls do not count.
    pub code_bytes: usize,
    /// How many instructions there are of each kind, such as `vector memory`. A pair counts as one.
    pub kinds: Vec<(&'static str, usize)>,
    /// How often each mnemonic occurs, the most frequent first.
    pub mix: Vec<(&'static str, usize)>,
    /// The cycles of a lone wave that runs each instruction once.
    pub cycles: Cycles,
    /// The same if each loop runs [`LOOP_TRIPS`] times.
    pub looped_cycles: Cycles,
}

/// The figures of each kernel of an object or a code object, in the order of its code.
pub fn of_object(file: &ObjectFile<'_>) -> Result<Vec<KernelStats>, ObjectError> {
    survey(file, &mut Vec::new())
}

/// The same for an object, an offload bundle or a library. With a `cpu`, only the code that runs on it counts.
pub fn of_file(file: impl Read + Seek, cpu: Option<&Target>) -> Result<Vec<KernelStats>, ObjectError> {
    let (mut all, mut readers) = (Vec::new(), Vec::new());
    visit_objects(file, cpu, |file, member| {
        let kernels = survey(file, &mut readers)?.into_iter();
        all.extend(kernels.map(|kernel| KernelStats { member: member.map(str::to_owned), ..kernel }));
        Ok(())
    })?;
    Ok(all)
}

fn survey(file: &ObjectFile<'_>, readers: &mut Vec<Reader>) -> Result<Vec<KernelStats>, ObjectError> {
    let (kernels, metadata) = (file.kernels(), file.metadata()?);
    let entries = metadata.as_ref().map(|metadata| metadata.entries_by_name()).unwrap_or_default();
    let measure = |unit: &Unit<'_>| {
        let kernel = unit.kernel?;
        let mut stats = KernelStats::stated(kernel, entries.get(kernel.name).copied().unwrap_or(&Value::Nil));
        stats.measure(file, unit, Reader::for_target(readers, &unit.target, Purpose::Report));
        Some(stats)
    };
    Ok(units(file, &kernels, &file.header.target).iter().filter_map(measure).collect())
}

impl KernelStats {
    /// How many instructions it has.
    pub fn instructions(&self) -> usize {
        self.kinds.iter().map(|(_, count)| count).sum()
    }

    /// What the descriptor and the metadata's `entry` say.
    fn stated(kernel: &Kernel<'_>, entry: &Value) -> Self {
        let Kernel { descriptor, target, .. } = kernel;
        let number = |value: &Value| value.as_u64().and_then(|number| u32::try_from(number).ok());
        let is_paired = descriptor.get(Setting::WorkgroupProcessorMode) == 1;
        let mode = format!("{}{}", if is_paired { '-' } else { '+' }, features::cumode::NAME);
        let resources = Resources::of(&target.adjusted(&mode).unwrap_or(*target));

        let given_vgprs = descriptor.get(Setting::NextFreeVgpr);
        let given_sgprs = match target.has::<features::gfx10_insts>() {
            true => descriptor.get(Setting::NextFreeSgpr),
            false => descriptor.sgprs_with_reserved(),
        };
        let vgprs = number(&entry[".vgpr_count"]).unwrap_or(given_vgprs);
        let sgprs = number(&entry[".sgpr_count"]).unwrap_or(given_sgprs);
        let fixed_size = entry[".reqd_workgroup_size"].as_array().and_then(|sides| {
            sides.iter().try_fold(1, |size: u32, side| size.checked_mul(number(side)?)).filter(|&size| size > 0)
        });
        let demand = Demand {
            // The hardware goes by the descriptor, which may ask for more than the code uses.
            vgprs: if vgprs <= given_vgprs && given_vgprs - vgprs < resources.vgpr_granule {
                vgprs
            } else {
                given_vgprs
            },
            sgprs,
            lds_bytes: descriptor.get(Setting::GroupSegmentSize),
            workgroup_size: fixed_size.or(number(&entry[".max_flat_workgroup_size"])).unwrap_or(MAX_WORKGROUP_SIZE),
            is_size_fixed: fixed_size.is_some(),
        };
        let (code_bytes, kinds, mix, cycles, looped_cycles) = Default::default();
        Self {
            name: kernel.name.to_owned(),
            target: *target,
            member: None,
            vgprs,
            agprs: number(&entry[".agpr_count"]).unwrap_or(0),
            sgprs,
            lds_bytes: demand.lds_bytes,
            scratch_bytes: descriptor.get(Setting::PrivateSegmentSize),
            workgroup_size: demand.workgroup_size,
            occupancy: resources.occupancy(&demand),
            code_bytes,
            kinds,
            mix,
            cycles,
            looped_cycles,
        }
    }

    /// Adds what the code shows.
    fn measure(&mut self, file: &ObjectFile<'_>, unit: &Unit<'_>, reader: &mut Reader) {
        reader.read(file, unit);
        let (routine, code, target) = (&reader.analysis.routine, &file.object[unit.section].bytes, &unit.target);
        let (mut clock, mut kinds, mut counts) = (Clock::new(target), [0; KINDS.len()], FxHashMap::default());
        let mut walk = loops::walk(&routine.steps);
        // A jump that is computed may lead to what no branch does.
        if routine.steps.iter().any(|step| step.leaves() && !step.goes_on()) {
            let mut is_left = Vec::from_iter(routine.steps.iter().map(|step| !step.traits.is(classes::FILLER)));
            walk.iter().for_each(|&(at, _)| is_left[at] = false);
            walk.extend((0..is_left.len()).filter(|&at| is_left[at]).map(|at| (at, 0)));
        }
        for (at, depth) in walk.into_iter().filter(|&(at, _)| routine.steps[at].desc.is_some()) {
            let (step, bytes) = (&routine.steps[at], &code[reader.offsets[at]..reader.offsets[at + 1]]);
            let Ok((inst, size)) = reader.decoder.decode(bytes) else { continue };
            self.code_bytes += size;
            kinds[KINDS.iter().position(|&(_, classes)| step.traits.is(classes)).unwrap_or(KINDS.len() - 1)] += 1;
            for view in inst.parts() {
                counts.entry(std::ptr::from_ref(view.desc)).or_insert((view.desc, 0)).1 += 1;
            }
            let timing = inst.view().timing(target).unwrap_or(Timing { issue: 1, interval: 1, latency: 1 });
            clock.run(step, routine.touches(step), timing, depth);
        }
        self.kinds = KINDS.iter().map(|kind| kind.0).zip(kinds).filter(|&(_, count)| count > 0).collect();
        self.mix = counts.into_values().map(|(desc, count)| (desc.mnemonic(target), count)).collect();
        self.mix.order_by_key(|&(name, count)| (Reverse(count), name));
        (self.cycles, self.looped_cycles) = (clock.once, clock.looped);
    }
}

impl fmt::Display for KernelStats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// The report shows this many mnemonics.
        const MOST_USED: usize = 6;
        let listed = |counts: &[(&str, usize)]| {
            Vec::from_iter(counts.iter().map(|(name, count)| format!("{name} {count}"))).join(", ")
        };
        let Self { vgprs, agprs, sgprs, lds_bytes, scratch_bytes, workgroup_size, cycles, looped_cycles, .. } = self;
        write!(out, "kernel {}", shown(&self.name))?;
        self.member.iter().try_for_each(|member| write!(out, " in {}", shown(member)))?;
        let lanes = 32 * crate::operands::mask_width(&self.target);
        writeln!(out, "\n  target: {}, waves of {lanes}, workgroups of up to {workgroup_size}", self.target)?;
        let accumulators = if *agprs > 0 { format!(" with {agprs} AGPRs") } else { String::new() };
        writeln!(out, "  registers: {vgprs} VGPRs{accumulators}, {sgprs} SGPRs")?;
        writeln!(out, "  LDS: {lds_bytes} bytes\n  scratch: {scratch_bytes} bytes\n  occupancy: {}", self.occupancy)?;
        writeln!(out, "  instructions: {} in {} bytes; {}", self.instructions(), self.code_bytes, listed(&self.kinds))?;
        writeln!(out, "  most used: {}", listed(&self.mix[..self.mix.len().min(MOST_USED)]))?;
        writeln!(out, "  cycles: {cycles}")?;
        if looped_cycles != cycles {
            writeln!(out, "  cycles if each loop runs {LOOP_TRIPS} times: {looped_cycles}")?;
        }
        Ok(())
    }
}
