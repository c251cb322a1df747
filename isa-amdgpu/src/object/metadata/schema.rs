//! The keys that a runtime knows in the metadata, and what each must hold. Other keys may hold anything.

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Any,
    Integer,
    Boolean,
    Text,
    OneOf(&'static [&'static str]),
    /// So many integers.
    Integers(usize),
    List(&'static Shape),
    Map(&'static [Key]),
}
use Shape::{Boolean, Integer, Integers, List, Map, OneOf, Text};

pub(super) struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
}

const fn required(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, is_required: true }
}

const fn optional(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, is_required: false }
}

pub(super) const KERNELS: &str = "amdhsa.kernels";

pub(super) const DOCUMENT: Shape = Map(&[
    required(KERNELS, List(&KERNEL)),
    optional("amdhsa.printf", List(&Text)),
    required("amdhsa.version", Integers(2)),
]);

const KERNEL: Shape = Map(&[
    optional(".args", List(&ARGUMENT)),
    optional(".cluster_dims", Integers(3)),
    optional(".device_enqueue_symbol", Text),
    required(".group_segment_fixed_size", Integer),
    required(".kernarg_segment_align", Integer),
    required(".kernarg_segment_size", Integer),
    optional(".language", OneOf(&["OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"])),
    optional(".language_version", Integers(2)),
    required(".max_flat_workgroup_size", Integer),
    required(".name", Text),
    required(".private_segment_fixed_size", Integer),
    optional(".reqd_workgroup_size", Integers(3)),
    required(".sgpr_count", Integer),
    optional(".sgpr_spill_count", Integer),
    required(".symbol", Text),
    optional(".uniform_work_group_size", Integer),
    optional(".uses_dynamic_stack", Boolean),
    optional(".vec_type_hint", Text),
    required(".vgpr_count", Integer),
    optional(".vgpr_spill_count", Integer),
    required(".wavefront_size", Integer),
    optional(".workgroup_processor_mode", Integer),
    optional(".workgroup_size_hint", Integers(3)),
]);

const ARGUMENT: Shape = Map(&[
    required(".offset", Integer),
    required(".size", Integer),
    required(".value_kind", OneOf(VALUE_KINDS)),
    optional(".address_space", OneOf(ADDRESS_SPACES)),
    optional(".name", Text),
    optional(".type_name", Text),
    optional(".access", ACCESS),
    optional(".actual_access", ACCESS),
    optional(".is_const", Boolean),
    optional(".is_pipe", Boolean),
    optional(".is_restrict", Boolean),
    optional(".is_volatile", Boolean),
    optional(".pointee_align", Integer),
]);

const ACCESS: Shape = OneOf(&["read_only", "write_only", "read_write"]);

pub(super) const ADDRESS_SPACES: &[&str] = &["global", "constant", "local", "generic", "private", "region"];

pub(super) const VALUE_KINDS: &[&str] = &[
    "by_value",
    "global_buffer",
    "dynamic_shared_pointer",
    "sampler",
    "image",
    "pipe",
    "queue",
    "hidden_block_count_x",
    "hidden_block_count_y",
    "hidden_block_count_z",
    "hidden_group_size_x",
    "hidden_group_size_y",
    "hidden_group_size_z",
    "hidden_remainder_x",
    "hidden_remainder_y",
    "hidden_remainder_z",
    "hidden_global_offset_x",
    "hidden_global_offset_y",
    "hidden_global_offset_z",
    "hidden_grid_dims",
    "hidden_none",
    "hidden_printf_buffer",
    "hidden_hostcall_buffer",
    "hidden_heap_v1",
    "hidden_default_queue",
    "hidden_completion_action",
    "hidden_multigrid_sync_arg",
    "hidden_dynamic_lds_size",
    "hidden_private_base",
    "hidden_shared_base",
    "hidden_queue_ptr",
];
