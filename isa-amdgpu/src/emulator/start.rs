//! What the runtime and the hardware do before a kernel's first instruction.

use opsmith_codegen::emulator::RunError;
use opsmith_codegen::emulator::machine::{
    Dispatch, Memory, Needs, PRIVATE_WINDOW, Passed, SCRATCH_WINDOW, SHARED_WINDOW, first_lanes,
};
use opsmith_core::{Isa, Target};

use super::Kernel;
use super::wave::{Files, Wave, scalars};
use crate::features;
use crate::object::{Argument, ArgumentKind, Descriptor, Launch, ObjectError, ObjectFile, Setting};
use crate::semantics::Buffer;
use crate::start::{PRELOAD_PROLOGUE, packs_workitem_id};

/// What each work-item gets on top, if the size of the stack is not known.
const DYNAMIC_STACK: u64 = 1 << 16;
const MAX_ARGUMENT_BYTES: u32 = 1 << 20;

/// A kernel in memory, with its arguments.
pub(super) struct Loaded {
    pub isa: &'static Isa,
    pub target: Target,
    pub files: Files,
    pub needs: Needs,
    pub dispatch: Dispatch,
    /// Where the image lies.
    pub base: u64,
    /// The address of the code, and its bytes.
    pub code: (u64, Vec<u8>),
    descriptor: Descriptor,
    entry: u64,
    /// The SGPRs that are the same for all waves, each with its number.
    user_sgprs: Vec<(u32, u32)>,
}

fn words(value: u64) -> Vec<u32> {
    vec![value as u32, (value >> 32) as u32]
}

impl Loaded {
    pub fn new(kernel: &Kernel, dispatch: &Dispatch, memory: &mut Memory<'_>) -> Result<Self, RunError> {
        let (&Kernel { descriptor, target, isa, .. }, base) = (kernel, memory.next_address());
        let unloadable = |error: ObjectError| RunError::Launch(error.0);
        let file = ObjectFile::read(&kernel.file).map_err(unloadable)?;
        let image = file.image(base).map_err(unloadable)?;
        let code = (base + kernel.code.start, image[kernel.code.start as usize..kernel.code.end as usize].to_vec());
        let writable =
            file.segments.iter().filter(|segment| segment.is_writable).map(|segment| segment.address as usize);
        memory.add("the code object", image, writable.min().unwrap_or(usize::MAX))?;

        // The runtime's queue has the upper words of the apertures at 0x40.
        let apertures =
            [SHARED_WINDOW, PRIVATE_WINDOW].into_iter().flat_map(|window| ((window >> 32) as u32).to_le_bytes());
        let queue = memory.add("the queue", [0; 0x40].into_iter().chain(apertures).chain([0; 0xb8]).collect(), 0)?;
        let mut shared = u64::from(descriptor.get(Setting::GroupSegmentSize)) + u64::from(dispatch.dynamic_shared);
        let arguments = arguments(kernel, dispatch, queue, &mut shared)?;
        let stack = DYNAMIC_STACK * u64::from(descriptor.get(Setting::DynamicStack));
        let private = u64::from(descriptor.get(Setting::PrivateSegmentSize)) + stack;
        let needs = Needs { lanes: descriptor.wave_size(), shared, private };
        let preloaded = arguments.chunks(4).skip(descriptor.get(Setting::PreloadOffset) as usize);
        let preloaded: Vec<_> =
            preloaded.map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))).collect();
        let arguments = memory.add("the kernel's arguments", arguments, usize::MAX)?;
        let packet = memory.add("the dispatch packet", packet(dispatch, needs, arguments)?, usize::MAX)?;

        let user_sgprs = descriptor.initial_sgprs().flat_map(|initial| {
            initial.sgprs.zip(match initial.setting {
                Setting::PrivateSegmentBuffer => Buffer::for_scratch(SCRATCH_WINDOW, needs.lanes, &target).to_vec(),
                Setting::DispatchPointer => words(packet),
                Setting::QueuePointer => words(queue),
                Setting::KernargPointer => words(arguments),
                Setting::PrivateSegmentSizeSgpr => words(private),
                Setting::PreloadLength => preloaded.clone(),
                _ => words(0),
            })
        });
        let entry = base + kernel.entry + PRELOAD_PROLOGUE * u64::from(descriptor.get(Setting::PreloadLength) != 0);
        let (files, dispatch, user_sgprs) = (Files::new(&descriptor, &target), dispatch.clone(), user_sgprs.collect());
        Ok(Self { isa, target, files, needs, dispatch, base, code, descriptor, entry, user_sgprs })
    }

    /// Gives the wave with this number in the workgroup `id` its first state.
    pub fn start(&self, wave: &mut Wave, number: u32, id: [u32; 3]) {
        let (setting, lanes) = (|setting| self.descriptor.get(setting), self.needs.lanes);
        let threads = number * lanes..self.dispatch.threads().min((number + 1) * lanes);
        wave.reset(self.entry);
        wave.set_mask(scalars::EXEC, first_lanes(threads.len() as u32));
        wave.scalars[scalars::MODE] = MODE_BITS.iter().map(|&(part, first)| setting(part) << first).sum();
        let own_sgprs = self.descriptor.initial_sgprs().filter_map(|initial| {
            let value = match initial.setting {
                Setting::WorkgroupIdX => id[0],
                Setting::WorkgroupIdY => id[1],
                Setting::WorkgroupIdZ => id[2],
                Setting::WorkgroupInfo if self.target.has::<features::gfx10_3_insts>() => {
                    u32::from(number == 0) << 31 | number << 20 | self.dispatch.threads().div_ceil(lanes)
                }
                Setting::WorkgroupInfo => u32::from(number == 0) << 31 | self.dispatch.threads().div_ceil(lanes),
                _ => return None,
            };
            Some((initial.sgprs.start, value))
        });
        for (sgpr, value) in self.user_sgprs.iter().copied().chain(own_sgprs) {
            wave.scalars[(sgpr as usize).min(scalars::VCC - 1)] = value;
        }
        if self.target.has::<features::gfx12_insts>() {
            // The first of these would place the workgroup in a cluster.
            wave.scalars[scalars::TTMP + 6..][..4].copy_from_slice(&[0, id[1] | id[2] << 16, number << 25, id[0]]);
        }
        let packed = packs_workitem_id(setting(Setting::WorkitemId), &self.target);
        for (lane, thread) in threads.enumerate() {
            let ids = self.dispatch.thread_id(thread);
            let ids = ids.iter().take(1 + setting(Setting::WorkitemId) as usize);
            match packed {
                true => wave.rows[Files::FIRST][lane] = ids.rfold(0, |packed, id| packed << 10 | id),
                false => wave.rows[Files::FIRST..].iter_mut().zip(ids).for_each(|(row, id)| row[lane] = *id),
            }
        }
    }
}

/// Where each setting of the descriptor goes in MODE.
const MODE_BITS: [(Setting, u32); 7] = [
    (Setting::Rounding32, 0),
    (Setting::Rounding16And64, 2),
    (Setting::Denormals32, 4),
    (Setting::Denormals16And64, 6),
    (Setting::Dx10Clamp, super::wave::DX10_CLAMP),
    (Setting::IeeeMode, super::wave::IEEE),
    (Setting::Fp16Overflow, super::wave::FP16_OVERFLOW),
];

/// The bytes of the arguments, the hidden ones included.
fn arguments(kernel: &Kernel, dispatch: &Dispatch, queue: u64, shared: &mut u64) -> Result<Vec<u8>, RunError> {
    let unstated = || in_order(&dispatch.arguments, kernel.descriptor.get(Setting::KernargSize));
    let layout = kernel.metadata.clone().unwrap_or_else(unstated);
    let Launch { max_workgroup_size: most, required_workgroup_size: required, size, .. } = layout;
    if dispatch.threads() > most || required.is_some_and(|required| required != dispatch.block) {
        let allowed = required.map_or(format!("at most {most} work-items"), |size| format!("the size {size:?}"));
        return Err(RunError::Launch(format!(
            "the kernel's workgroups have {allowed}, and the launch's {:?}",
            dispatch.block
        )));
    }
    let is_inside = |argument: &Argument| argument.offset.checked_add(argument.size).is_some_and(|end| end <= size);
    if size > MAX_ARGUMENT_BYTES || !layout.arguments.iter().all(is_inside) {
        return Err(RunError::Launch(format!(
            "the arguments must lie within their {size} bytes, of at most {MAX_ARGUMENT_BYTES}"
        )));
    }
    let explicit = layout.arguments.iter().filter(|argument| !matches!(argument.kind, ArgumentKind::Hidden(_)));
    dispatch.expect_arguments(explicit.clone().count())?;
    let (mut bytes, fixed) = (vec![0; size as usize], u64::from(kernel.descriptor.get(Setting::GroupSegmentSize)));
    for (index, (argument, passed)) in explicit.zip(&dispatch.arguments).enumerate() {
        let into = &mut bytes[argument.offset as usize..][..argument.size as usize];
        match (argument.kind, passed) {
            (ArgumentKind::SharedMemory(_), Passed::Null) => into.fill(0xff),
            (ArgumentKind::SharedMemory(align), _) => passed.store(index, into, shared, align.into())?,
            (_, Passed::Shared(_)) => {
                return Err(RunError::Launch(format!("argument {index} is no pointer to workgroup memory")));
            }
            _ => passed.store(index, into, shared, 1)?,
        }
    }
    for argument in &layout.arguments {
        let ArgumentKind::Hidden(name) = argument.kind else { continue };
        let axis = usize::from(name.ends_with("_y")) + 2 * usize::from(name.ends_with("_z"));
        let value = match name.strip_suffix(["_x", "_y", "_z"][axis]).unwrap_or(name) {
            "hidden_block_count" => dispatch.grid[axis].into(),
            "hidden_group_size" => dispatch.block[axis].into(),
            "hidden_global_offset" => dispatch.global_offset[axis],
            "hidden_grid_dims" => dispatch.dims.into(),
            "hidden_dynamic_lds_size" => *shared - fixed,
            "hidden_private_base" => PRIVATE_WINDOW >> 32,
            "hidden_shared_base" => SHARED_WINDOW >> 32,
            "hidden_queue_ptr" => queue,
            _ => 0,
        };
        let into = bytes[argument.offset as usize..][..argument.size as usize].iter_mut();
        into.zip(value.to_le_bytes()).for_each(|(byte, value)| *byte = value);
    }
    Ok(bytes)
}

/// For a kernel without metadata: the arguments one after another, each aligned to its size.
fn in_order(passed: &[Passed], declared_size: u32) -> Launch {
    let mut end = 0_u32;
    let arguments = passed.iter().map(|passed| {
        let (size, kind) = match passed {
            Passed::Value(bytes) => (bytes.len().min(2 * MAX_ARGUMENT_BYTES as usize) as u32, ArgumentKind::Value),
            Passed::Shared(_) => (4, ArgumentKind::SharedMemory(16)),
            Passed::Address(_) | Passed::Null => (8, ArgumentKind::Buffer("global")),
        };
        let offset = end.min(2 * MAX_ARGUMENT_BYTES).next_multiple_of(1 << size.trailing_zeros().min(4));
        end = offset + size;
        Argument { name: None, offset, size, kind }
    });
    let (arguments, size) = (arguments.collect(), end.max(declared_size));
    Launch {
        arguments,
        size,
        align: 16,
        max_workgroup_size: u32::MAX,
        required_workgroup_size: None,
        uniform_workgroups: true,
        accumulation_registers: None,
    }
}

/// The 64 bytes by which HSA asks for a launch.
fn packet(dispatch: &Dispatch, needs: Needs, arguments: u64) -> Result<Vec<u8>, RunError> {
    const KERNEL_DISPATCH: u32 = 2;
    let [x, y, z] = dispatch.block;
    let mut packet = vec![KERNEL_DISPATCH | dispatch.dims << 16, x | y << 16, z];
    for (groups, size) in dispatch.grid.into_iter().zip(dispatch.block) {
        let too_wide = || RunError::Launch("a grid has fewer than 2^32 work-items along each axis".into());
        packet.push(groups.checked_mul(size).ok_or_else(too_wide)?);
    }
    packet.extend([needs.private as u32, needs.shared as u32, 0, 0].into_iter().chain(words(arguments)).chain([0; 4]));
    Ok(packet.into_iter().flat_map(u32::to_le_bytes).collect())
}
