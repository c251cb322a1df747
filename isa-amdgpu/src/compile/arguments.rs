//! Lays out a kernel's arguments and its workgroup memory, and turns their uses into loads and addresses.

use opsmith_codegen::ir::{
    Access, Block, Builder, Detail, Flags, Function, Global, GlobalVariable, Op, Ordering, PrimaryMap, Replacements,
    Scope, Type, Value,
};
use opsmith_core::Diagnostic;

use super::target::{CONSTANT_POINTER, HIDDEN_POINTER, KERNARG_POINTER, space};
use super::unsupported;
use crate::object::{Argument, ArgumentKind};

const MAX_WORKGROUP_BYTES: u64 = 64 << 10;
const MAX_ARGUMENT_BYTES: u32 = 512 << 10;
const HIDDEN_BYTES: u32 = 256;
const HIDDEN_ALIGN: u32 = 8;
/// The reader drops a parameter's `align`, so that sized-at-launch memory gets enough for any access.
const SHARED_MEMORY_ALIGN: u32 = 16;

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
    ("hidden_queue_ptr", 200, 8, Some("amdgpu-no-queue-ptr")),
];
/// This one is there only for a kernel that takes such memory.
const DYNAMIC_MEMORY_SIZE: &str = "hidden_dynamic_lds_size";

/// The block of memory that holds a kernel's arguments.
pub(super) struct Segment {
    pub arguments: Vec<Argument>,
    pub size: u32,
    pub align: u32,
}

/// Replaces the parameters with loads at the start of the kernel.
pub(super) fn load_arguments(function: &mut Function) -> Result<Segment, Diagnostic> {
    let mut segment = Segment { arguments: Vec::new(), size: 0, align: 4 };
    let mut replacements = Replacements::new();
    let mut body = Vec::new();
    function.take_body(Block::ENTRY, &mut body);
    let params = std::mem::take(&mut function.params);
    let mut builder = Builder { place: function.place, function, block: Block::ENTRY };
    let base = builder.detailed(Op::Intrinsic, CONSTANT_POINTER, &[], Flags::NONE, Detail::Intrinsic(KERNARG_POINTER));
    for param in params {
        let ty = builder.function[param.value].ty;
        builder.place = builder.function[param.value].place;
        let kind = argument_kind(ty)
            .filter(|_| param.in_memory.is_none())
            .ok_or_else(|| unsupported(builder.place, format_args!("a parameter of type `{ty}`")))?;
        let (offset, size) = (segment.size.next_multiple_of(ty.align()), ty.align());
        (segment.size, segment.align) = (offset + size, segment.align.max(size));
        if segment.size > MAX_ARGUMENT_BYTES {
            return Err(unsupported(builder.place, format_args!("passing more than {MAX_ARGUMENT_BYTES} bytes")));
        }
        segment.arguments.push(Argument { name: param.name, offset, size, kind });
        replacements[param.value] = load(&mut builder, base, offset, ty).into();
    }

    let hidden_start = segment.size.next_multiple_of(HIDDEN_ALIGN);
    let hidden = builder.offset(base, hidden_start.into(), Flags::NONE);
    body.into_iter().for_each(|value| function.append(Block::ENTRY, value));
    let is_hidden =
        |value: Value| function[value].intrinsic() == Some(HIDDEN_POINTER) && function[value].ty == CONSTANT_POINTER;
    let mut uses_hidden = false;
    for (_, value) in function.instructions().filter(|&(_, value)| is_hidden(value)) {
        replacements[value] = hidden.into();
        uses_hidden = true;
    }
    if uses_hidden {
        add_hidden(&mut segment, hidden_start, function);
    }
    // Small arguments are read as whole words.
    segment.size = segment.size.next_multiple_of(4);
    function.replace_uses(&replacements);
    Ok(segment)
}

fn argument_kind(ty: Type) -> Option<ArgumentKind> {
    match ty.space() {
        _ if ty.is_vector() => (ty.lane_bits() >= 8 && !ty.is_pointer()).then_some(ArgumentKind::Value),
        None => Some(ArgumentKind::Value),
        Some(space::FLAT) => Some(ArgumentKind::Buffer("generic")),
        Some(space::GLOBAL) => Some(ArgumentKind::Buffer("global")),
        Some(space::CONSTANT) => Some(ArgumentKind::Buffer("constant")),
        Some(space::WORKGROUP) => Some(ArgumentKind::SharedMemory(SHARED_MEMORY_ALIGN)),
        Some(_) => None,
    }
}

fn load(builder: &mut Builder, base: Value, offset: u32, ty: Type) -> Value {
    let access = Detail::Access(Access { align: 4, volatile: false, ordering: Ordering::Plain, scope: Scope::System });
    let address = builder.offset(base, (offset & !3).into(), Flags::NONE);
    if ty.align() >= 4 {
        return builder.detailed(Op::Load, ty, &[address], Flags::NONE, access);
    }
    let mut word = builder.detailed(Op::Load, Type::I32, &[address], Flags::NONE, access);
    if offset & 3 != 0 {
        word = builder.with_constant(Op::LShr, word, (8 * (offset & 3)).into());
    }
    let bits = builder.op(Op::Trunc, Type::int(ty.bits() as u8), &[word]);
    builder.bitcast(bits, ty)
}

fn add_hidden(segment: &mut Segment, start: u32, function: &Function) {
    let takes_memory = segment.arguments.iter().any(|argument| matches!(argument.kind, ArgumentKind::SharedMemory(_)));
    for &(name, offset, size, waiver) in HIDDEN {
        let is_waived = waiver.is_some_and(|key| function.attributes.get(key).is_some());
        if !is_waived && (name != DYNAMIC_MEMORY_SIZE || takes_memory) {
            segment.arguments.push(Argument {
                name: None,
                offset: start + offset,
                size,
                kind: ArgumentKind::Hidden(name),
            });
        }
    }
    (segment.size, segment.align) = (start + HIDDEN_BYTES, segment.align.max(HIDDEN_ALIGN));
}

/// Replaces the address of each variable that the kernel uses with a constant. Returns the bytes that they take.
pub(super) fn place_variables(
    function: &mut Function,
    globals: &PrimaryMap<Global, GlobalVariable>,
) -> Result<u32, Diagnostic> {
    let operands =
        function.instructions().flat_map(|(_, user)| function.args(user).iter().map(move |&arg| (arg, user)));
    let mut uses: Vec<_> = operands
        .filter_map(|(arg, user)| match function[arg].detail {
            Detail::Global(global) => Some((global, arg, function[user].place)),
            _ => None,
        })
        .collect();
    uses.sort_by_key(|&(global, ..)| (std::cmp::Reverse(globals[global].align), global));

    let mut replacements = Replacements::new();
    let mut end = 0_u64;
    for uses in uses.chunk_by(|one, other| one.0 == other.0) {
        let (variable, place) = (&globals[uses[0].0], uses[0].2);
        if variable.space != space::WORKGROUP || variable.is_external {
            let what = if variable.is_external { "external variable" } else { "variable outside workgroup memory" };
            return Err(unsupported(place, format_args!("the {what} `@{}`", variable.name.escape_debug())));
        }
        let start = end.next_multiple_of(variable.align.into());
        end = start.saturating_add(variable.size);
        if end > MAX_WORKGROUP_BYTES {
            let message = format!("the kernel needs more than the {MAX_WORKGROUP_BYTES} bytes of workgroup memory");
            return Err(Diagnostic::new(variable.place, message));
        }
        for &(_, address, _) in uses {
            replacements[address] = function.constant(function[address].ty, start).into();
        }
    }
    function.replace_uses(&replacements);
    Ok(end as u32)
}
