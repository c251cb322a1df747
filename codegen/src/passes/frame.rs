//! The places of the `alloca`s that stay in memory.

use std::cmp::Reverse;

use opsmith_core::Diagnostic;

use crate::ir::{Block, Builder, Detail, Function, Inst, Layout, Op, Replacements, WITHIN_OBJECT};

/// The bytes that a frame may have on any target.
const MAX_FRAME_BYTES: u64 = 1 << 30;

/// Turns each into an offset from [`Op::Frame`]. As on a stack, inlined calls that follow each other share memory.
pub(super) fn place_slots(function: &mut Function) -> Result<(), Diagnostic> {
    let operands = function.instructions().flat_map(|(_, user)| function.args(user));
    let mut slots: Vec<_> = operands
        .filter_map(|&arg| match function[arg].detail {
            Detail::Slot(layout, scope) => Some((scope as usize, Reverse(layout.align), layout.size, arg)),
            _ => None,
        })
        .collect();
    slots.sort_unstable();
    slots.dedup();
    let Some(&(.., first)) = slots.first() else { return Ok(()) };
    let frame = function.create(Inst::new(Op::Frame, function[first].ty, Detail::None, function.place), &[]);

    let (mut body, mut replacements) = (Vec::new(), Replacements::new());
    function.take_body(Block::ENTRY, &mut body);
    // Where the slots of each call so far end. A call comes after its caller.
    let mut ends = vec![0_u64];
    for (scope, Reverse(align), size, slot) in slots {
        while ends.len() <= scope {
            ends.push(ends[function.callers[ends.len() - 1] as usize]);
        }
        let start = ends[scope].next_multiple_of(align.into());
        ends[scope] = start + u64::from(size);
        let place = function[slot].place;
        if ends[scope] > MAX_FRAME_BYTES {
            return Err(Diagnostic::new(place, format!("a thread needs more than {} GiB", MAX_FRAME_BYTES >> 30)));
        }
        let Layout { size, align: most } = function.frame;
        function.frame = Layout { size: size.max(ends[scope] as u32), align: most.max(align) };
        let mut builder = Builder { function, block: Block::ENTRY, place };
        replacements[slot] = builder.offset(frame, start, WITHIN_OBJECT).into();
    }
    function.body_mut(Block::ENTRY).append(&mut body);
    function.replace_uses(&replacements);
    Ok(())
}
