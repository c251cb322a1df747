//! The metadata that tells a runtime how to launch each kernel.

use opsmith_core::Target;
use rmpv::Value;

use super::{Kernel, Setting, target_id};

/// VCC counts among a kernel's SGPRs.
const VCC_SGPRS: u32 = 2;

/// What the runtime puts into an [`Argument`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// The caller's bytes.
    Value,
    /// The address of a buffer in the address space of this name.
    Buffer(&'static str),
    /// The address of workgroup memory that is sized at launch, with this alignment.
    SharedMemory(u32),
    /// What the runtime knows by this name.
    Hidden(&'static str),
}

/// One argument of a kernel.
#[derive(Clone, Debug)]
pub struct Argument {
    /// Its name in the source.
    pub name: Option<String>,
    /// Where it starts among the arguments' bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What it holds.
    pub kind: ArgumentKind,
}

/// The part of a kernel's metadata that its descriptor does not hold.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The arguments, the hidden ones last.
    pub arguments: Vec<Argument>,
    /// The alignment of the arguments as a whole.
    pub align: u32,
    /// The most work-items that a workgroup may have.
    pub max_workgroup_size: u32,
    /// The only size that a workgroup may have.
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Whether the grid must be a whole number of workgroups.
    pub uniform_workgroups: bool,
}

pub(super) fn document<Code>(kernels: &[Kernel<Code>], target: &Target) -> Value {
    map([
        ("amdhsa.kernels", Some(kernels.iter().map(kernel).collect())),
        ("amdhsa.target", Some(target_id(target).into())),
        ("amdhsa.version", Some([1, 2].into_iter().collect())),
    ])
}

fn kernel<Code>(kernel: &Kernel<Code>) -> Value {
    let Kernel { descriptor, launch, .. } = kernel;
    let setting = |setting| Some(descriptor.get(setting).into());
    map([
        (".args", Some(launch.arguments.iter().map(argument).collect())),
        (".group_segment_fixed_size", setting(Setting::GroupSegmentSize)),
        (".kernarg_segment_align", Some(launch.align.into())),
        (".kernarg_segment_size", setting(Setting::KernargSize)),
        (".max_flat_workgroup_size", Some(launch.max_workgroup_size.into())),
        (".name", Some(kernel.name.as_str().into())),
        (".private_segment_fixed_size", setting(Setting::PrivateSegmentSize)),
        (".reqd_workgroup_size", launch.required_workgroup_size.map(Value::from_iter)),
        (".sgpr_count", Some((descriptor.next_free_sgpr + VCC_SGPRS).into())),
        (".symbol", Some(kernel.descriptor_symbol().into())),
        (".uniform_work_group_size", launch.uniform_workgroups.then(|| 1.into())),
        (".uses_dynamic_stack", Some(false.into())),
        (".vgpr_count", Some(descriptor.next_free_vgpr.into())),
        (".wavefront_size", Some(descriptor.wave_size().into())),
        (".workgroup_processor_mode", setting(Setting::WorkgroupProcessorMode)),
    ])
}

fn argument(argument: &Argument) -> Value {
    let (kind, space, pointee_align) = match argument.kind {
        ArgumentKind::Value => ("by_value", None, None),
        ArgumentKind::Buffer(space) => ("global_buffer", Some(space), None),
        ArgumentKind::SharedMemory(align) => ("dynamic_shared_pointer", Some("local"), Some(align)),
        ArgumentKind::Hidden(name) => (name, None, None),
    };
    map([
        (".address_space", space.map(Value::from)),
        (".name", argument.name.as_deref().map(Value::from)),
        (".offset", Some(argument.offset.into())),
        (".pointee_align", pointee_align.map(Value::from)),
        (".size", Some(argument.size.into())),
        (".value_kind", Some(kind.into())),
    ])
}

/// The entries that have a value. Their keys are sorted, as an assembler would leave them.
fn map<const N: usize>(entries: [(&str, Option<Value>); N]) -> Value {
    debug_assert!(entries.is_sorted_by_key(|(key, _)| *key));
    Value::Map(entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect())
}
