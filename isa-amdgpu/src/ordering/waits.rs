//! Waits for the results of memory instructions.

use opsmith_amdgpu_defs::classes::{LDS, SMEM, VMEM};
use opsmith_amdgpu_defs::instructions::SWaitcnt;
use opsmith_amdgpu_defs::operands::{Outstanding, Waits};
use opsmith_codegen::machine::{Code, Event, Item, rewrite_along_paths};
use opsmith_core::{Classes, Instruction, Target};

use super::{Touch, push, touches};

/// A way by which results arrive. An event's age counts the later instructions that went the same way.
struct Queue {
    class: Classes,
    counter: Outstanding,
    /// Whether results arrive in the order of issue. If not, only a count of zero says that one is there.
    in_order: bool,
    /// Whether an instruction without a result raises the counter too.
    counts_stores: bool,
}

const QUEUES: [Queue; 3] = [
    Queue { class: VMEM, counter: Outstanding::Vm, in_order: true, counts_stores: false },
    Queue { class: LDS, counter: Outstanding::Lgkm, in_order: true, counts_stores: true },
    Queue { class: SMEM, counter: Outstanding::Lgkm, in_order: false, counts_stores: true },
];

/// Adds the loosest wait before each instruction that touches a register whose load may be outstanding.
///
/// A write waits too: a late result would overwrite it, even if it is for other lanes.
pub(crate) fn insert_waits(code: &Code, target: &Target) -> Code {
    let queue_of = |event: &Event| &QUEUES[usize::from(event.kind)];
    rewrite_along_paths(code, |view, events, output| {
        let touches = touches(view, target);
        let mut waits = Waits::nothing(target);
        for event in events.iter().filter(|event| touches.iter().any(|&(_, register)| event.touches(register))) {
            let counter = queue_of(event).counter;
            // A scalar load shares its counter and may overtake, so that a count above zero is left to lone queues.
            let is_shared = events.iter().any(|other| other.kind != event.kind && queue_of(other).counter == counter);
            let count = if is_shared { 0 } else { event.age.into() };
            waits = waits.until(counter, waits.count(counter, target).min(count), target);
        }
        if waits != Waits::nothing(target) {
            push(output, SWaitcnt::new(waits), target);
        }
        output.push(Item::Inst(view));
        let waits = SWaitcnt::from_view(view).map_or(waits, |wait| wait.imm);
        events.retain(|event| u16::from(event.age) < waits.count(queue_of(event).counter, target));

        let classes = view.classes(target);
        let mut results = touches.iter().filter(|(touch, _)| *touch == Touch::Writes).peekable();
        let Some((kind, queue)) = (0..).zip(&QUEUES).find(|(_, queue)| classes.intersects(queue.class)) else { return };
        if queue.in_order && (queue.counts_stores || results.peek().is_some()) {
            // The counter's limit stands for no wait at all.
            let oldest = queue.counter.counter(target).limit() as u8 - 1;
            events
                .iter_mut()
                .filter(|event| event.kind == kind)
                .for_each(|event| event.age = oldest.min(event.age + 1));
        }
        results.for_each(|&(_, register)| _ = Event { kind, register, age: 0 }.join(events));
    })
}
