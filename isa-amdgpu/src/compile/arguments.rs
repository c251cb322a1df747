//! Lays out a kernel's arguments and its workgroup memory.

use std::cmp::Reverse;

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Function, Global, GlobalVariable, Globals, Op, Param, Type};
use opsmith_core::{Diagnostic, Target};

use super::target::space;
use super::{attributes, unsupported};
use crate::object::{Argument, ArgumentKind, Launch};

const MAX_ARGUMENT_BYTES: u32 = 512 << 10;
const HIDDEN_BYTES: u32 = 256;
const HIDDEN_ALIGN: u32 = 8;
/// What memory that is sized at launch gets if its parameter states nothing. It suits any access.
const SHARED_MEMORY_ALIGN: u32 = 16;
/// The hidden arguments with the upper words of two apertures, for the processors that have no registers for them.
pub(super) const PRIVATE_BASE: u32 = 192;
pub(super) const SHARED_BASE: u32 = 196;

/// Each hidden argument's name, offset and size, and the attribute with which a kernel does without it.
const HIDDEN: &[(&str, u32, u32, Option<&str>)] = &[
    ("hidden_block_count_x", 0, 4, None),
    ("hidden_block_count_y", 4, 4, None),
    ("hidden_block_count_z", 8, 4, None),
    ("hidden_group_size_x", 12, 2, None),
    ("hidden_group_size_y", 14, 2, None),
    ("hidden_group_size_z", 16, 2, None),
    ("hidden_remainder_x", 18, 2, None),
    ("hidden_remainder_y", 20, 2, None),
    ("hidden_remainder_z", 22, 2, None),
    ("hidden_global_offset_x", 40, 8, None),
    ("hidden_global_offset_y", 48, 8, None),
    ("hidden_global_offset_z", 56, 8, None),
    ("hidden_grid_dims", 64, 2, None),
    ("hidden_hostcall_buffer", 80, 8, Some("amdgpu-no-hostcall-ptr")),
    ("hidden_multigrid_sync_arg", 88, 8, Some("amdgpu-no-multigrid-sync-arg")),
    ("hidden_heap_v1", 96, 8, Some("amdgpu-no-heap-ptr")),
    ("hidden_default_queue", 104, 8, Some("amdgpu-no-default-queue")),
    ("hidden_completion_action", 112, 8, Some("amdgpu-no-completion-action")),
    (DYNAMIC_MEMORY_SIZE, 120, 4, None),
    ("hidden_private_base", PRIVATE_BASE, 4, None),
    ("hidden_shared_base", SHARED_BASE, 4, None),
    ("hidden_queue_ptr", 200, 8, Some("amdgpu-no-queue-ptr")),
];
/// This one is there only for a kernel that takes such memory.
const DYNAMIC_MEMORY_SIZE: &str = "hidden_dynamic_lds_size";

/// Aligns a variable in workgroup memory as well as its size allows without leaving a gap.
pub(super) fn align_for_wide_accesses(variable: &mut GlobalVariable) {
    if variable.space == space::WORKGROUP {
        variable.align = variable.align.max(1 << (variable.size | u64::from(SHARED_MEMORY_ALIGN)).trailing_zeros());
    }
}

/// Where a kernel finds its arguments and its variables.
pub(super) struct Layout {
    launch: Launch,
    has_hidden: bool,
    variables: Vec<(Global, u32)>,
    has_dynamic_memory: bool,
    /// The bytes of workgroup memory that the variables take.
    pub shared_bytes: u32,
    /// The most work-items along each axis of a workgroup.
    pub workgroup: [u32; 3],
    /// Whether a flat address may lead to scratch memory.
    pub has_flat_scratch: bool,
}

impl Layout {
    pub fn new(function: &Function, globals: &Globals, target: &Target) -> Result<Self, Diagnostic> {
        let mut launch = Launch {
            arguments: Vec::with_capacity(function.params.len()),
            size: 0,
            align: 4,
            max_workgroup_size: attributes::max_workgroup_size(function)?,
            required_workgroup_size: function.required_workgroup_size,
            accumulation_registers: None,
            uniform_workgroups: function.attributes.get("uniform-work-group-size") == Some("true"),
        };
        for param in &function.params {
            let (ty, place) = (function[param.value].ty, function[param.value].place);
            let kind = argument_kind(param, ty)
                .ok_or_else(|| unsupported(place, format_args!("a parameter of type `{ty}`")))?;
            let (size, align) = param.in_memory.map_or((ty.align(), ty.align()), |layout| (layout.size, layout.align));
            let offset = launch.size.checked_next_multiple_of(align).unwrap_or(u32::MAX);
            (launch.size, launch.align) = (offset.saturating_add(size), launch.align.max(align));
            if launch.size > MAX_ARGUMENT_BYTES {
                return Err(unsupported(place, format_args!("passing more than {MAX_ARGUMENT_BYTES} bytes")));
            }
            launch.arguments.push(Argument { name: param.name.clone(), offset, size, kind });
        }
        let mut layout = Self {
            workgroup: launch.required_workgroup_size.unwrap_or([launch.max_workgroup_size; 3]),
            has_dynamic_memory: launch.arguments.iter().any(|it| matches!(it.kind, ArgumentKind::SharedMemory(_))),
            launch,
            has_hidden: false,
            variables: Vec::new(),
            shared_bytes: 0,
            has_flat_scratch: has_flat_scratch(function),
        };
        layout.place_variables(function, globals, target)?;
        Ok(layout)
    }

    /// Those that are sized at launch all start after the others.
    fn place_variables(&mut self, function: &Function, globals: &Globals, target: &Target) -> Result<(), Diagnostic> {
        let limit = u64::from(crate::resources::Resources::of(target).workgroup_lds_bytes);
        let mut used: Vec<_> = function.globals().into_iter().map(|(global, _)| global).collect();
        used.retain(|&global| globals[global].space == space::WORKGROUP);
        let is_dynamic = |global: Global| globals[global].is_external && globals[global].size == 0;
        used.sort_by_key(|&global| (is_dynamic(global), Reverse(globals[global].align), global));
        for global in used {
            let variable = &globals[global];
            let start = u64::from(self.shared_bytes).next_multiple_of(variable.align.into());
            if start.saturating_add(variable.size) > limit {
                let message = format!("the kernel needs more than the {limit} bytes of workgroup memory");
                return Err(Diagnostic::new(variable.place, message));
            }
            self.shared_bytes = (start + variable.size) as u32;
            self.has_dynamic_memory |= is_dynamic(global);
            self.variables.push((global, start as u32));
        }
        self.variables.sort_unstable();
        Ok(())
    }

    pub fn shared_address(&self, global: Global) -> Option<u32> {
        self.variables.binary_search_by_key(&global, |&(own, _)| own).ok().map(|at| self.variables[at].1)
    }

    pub fn offsets(&self) -> Vec<u32> {
        self.launch.arguments.iter().map(|argument| argument.offset).collect()
    }

    pub fn max_workgroup_size(&self) -> u32 {
        self.launch.max_workgroup_size
    }

    /// Asks for the hidden arguments, and gives their offset.
    pub fn hidden_start(&mut self) -> u32 {
        self.has_hidden = true;
        self.launch.size.next_multiple_of(HIDDEN_ALIGN)
    }

    /// The bytes of all arguments. Small ones are read as whole words.
    pub fn argument_bytes(&self) -> u32 {
        let size = self.launch.size;
        if self.has_hidden { size.next_multiple_of(HIDDEN_ALIGN) + HIDDEN_BYTES } else { size.next_multiple_of(4) }
    }

    pub fn into_launch(mut self, function: &Function, agprs: u32, target: &Target) -> Launch {
        let (start, size) = (self.launch.size.next_multiple_of(HIDDEN_ALIGN), self.argument_bytes());
        for &(name, offset, size, waiver) in HIDDEN.iter().filter(|_| self.has_hidden) {
            let is_needed = match offset {
                PRIVATE_BASE | SHARED_BASE => !target.has::<condition!(gfx9..)>(),
                _ if name == DYNAMIC_MEMORY_SIZE => self.has_dynamic_memory,
                _ => waiver.is_none_or(|key| function.attributes.get(key).is_none()),
            };
            let kind = ArgumentKind::Hidden(name);
            self.launch.arguments.extend(is_needed.then_some(Argument {
                name: None,
                offset: start + offset,
                size,
                kind,
            }));
            self.launch.align = self.launch.align.max(HIDDEN_ALIGN);
        }
        Launch { size, accumulation_registers: target.has::<features::mai_insts>().then_some(agprs), ..self.launch }
    }
}

fn has_flat_scratch(function: &Function) -> bool {
    let is_private = |value| function[function.args(value)[0]].ty.space() == Some(space::PRIVATE);
    function.may_have(Op::AddrSpaceCast)
        && function.instructions().any(|(_, value)| function[value].op == Op::AddrSpaceCast && is_private(value))
}

fn argument_kind(param: &Param, ty: Type) -> Option<ArgumentKind> {
    match ty.space() {
        _ if param.in_memory.is_some() => Some(ArgumentKind::Value),
        _ if ty.is_vector() => (ty.lane_bits() >= 8 && !ty.is_pointer()).then_some(ArgumentKind::Value),
        None => Some(ArgumentKind::Value),
        Some(space::FLAT) => Some(ArgumentKind::Buffer("generic")),
        Some(space::GLOBAL) => Some(ArgumentKind::Buffer("global")),
        Some(space::CONSTANT) => Some(ArgumentKind::Buffer("constant")),
        Some(space::WORKGROUP) => Some(ArgumentKind::SharedMemory(param.align.unwrap_or(SHARED_MEMORY_ALIGN))),
        Some(_) => None,
    }
}
