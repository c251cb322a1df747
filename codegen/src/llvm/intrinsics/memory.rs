//! Copying and filling memory, and accesses under a mask.

use smallvec::smallvec;

use crate::ir::{Access, Builder, Detail, Flags, Op, Ordering, Scope, Type, Value};
use crate::llvm::Values;
use crate::llvm::calls::Call;

pub(super) fn build(builder: &mut Builder, name: &str, call: &Call) -> Option<Values> {
    if let Some(kind) = name.strip_prefix("masked.") {
        return masked(builder, kind, call);
    }
    let (op, pointers) = match name.strip_suffix(".inline").unwrap_or(name) {
        "memcpy" => (Op::MemCopy, 2),
        "memmove" => (Op::MemMove, 2),
        "memset" => (Op::MemSet, 1),
        _ => return None,
    };
    let [to, from, size, .., volatile] = call.args[..] else { return None };
    let align = call.aligns.iter().take(pointers).map(|align| align.unwrap_or(1)).min()?;
    let access = Access { volatile: builder.function.constant_bits(volatile)? != 0, ..Access::plain(align) };
    builder.detailed(op, Type::VOID, &[to, from, size], Flags::NONE, Detail::Access(access));
    Some(Values::new())
}

/// After the address and the data may come the number of an ordering, that of a scope, and whether it is volatile.
pub(super) fn former_atomic(builder: &mut Builder, op: Op, call: &Call) -> Option<Values> {
    let (&[address, data, ref rest @ ..], [ty]) = (&call.args[..], &call.results[..]) else { return None };
    let number = |at: usize| rest.get(at).and_then(|&arg| builder.function.constant_bits(arg));
    let ordering = match number(0) {
        Some(2) => Ordering::Relaxed,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    };
    let access = Access { ordering, scope: Scope::Device, volatile: number(2) == Some(1), ..Access::plain(ty.align()) };
    matches!(ty.bits(), 16 | 32 | 64)
        .then(|| smallvec![builder.detailed(op, *ty, &[address, data], Flags::NONE, Detail::Access(access))])
}

fn masked(builder: &mut Builder, kind: &str, call: &Call) -> Option<Values> {
    let is_load = matches!(kind, "load" | "gather");
    let mut args = call.args.clone();
    let place = usize::from(!is_load);
    // The alignment was an operand before it became an attribute.
    let align = match args.len() {
        4 => builder.function.constant_bits(args.remove(place + 1)).and_then(|align| u32::try_from(align).ok())?,
        _ => call.aligns.get(place)?.unwrap_or(1),
    };
    let (address, mask, data) = match (kind, &args[..]) {
        ("load" | "gather", &[address, mask, data]) | ("store" | "scatter", &[data, address, mask]) => {
            (address, mask, data)
        }
        _ => return None,
    };
    let (ty, pointer) = (builder.ty(data), builder.ty(address));
    let is_sound = pointer.is_pointer() && [1, ty.lanes].contains(&pointer.lanes) && builder.ty(mask).lanes == ty.lanes;
    if !is_sound || !ty.lane_bits().is_multiple_of(8) || !align.max(1).is_power_of_two() {
        return None;
    }
    let each = (0..ty.lanes).map(|at| -> Value {
        let offset = if pointer.is_vector() { 0 } else { u64::from(at) * u64::from(ty.lane().bytes()) };
        let [address, condition, data] = [address, mask, data].map(|vector| builder.lane(vector, at));
        let args = [condition, builder.offset(address, offset, Flags::NONE), data];
        let (op, result) = if is_load { (Op::LoadIf, ty.lane()) } else { (Op::StoreIf, Type::VOID) };
        builder.detailed(op, result, &args, Flags::NONE, Detail::Access(Access::plain(align.max(1)).at(offset)))
    });
    let lanes: Values = each.collect();
    Some(if is_load { smallvec![builder.vector(&lanes)] } else { Values::new() })
}
