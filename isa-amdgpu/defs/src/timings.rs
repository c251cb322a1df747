//! How long instructions take. Each encoding names one of these with `timing`, and so do a few slow instructions.
//!
//! The latencies are those that LLVM's scheduling models assume. Those of memory stand for a typical access.

use opsmith_core::ir::Type;
use opsmith_core::{Target, Timing, View};

use crate::prelude::*;

/// The cycles that a result spends in the vector pipeline after its issue, from gfx10 on.
const PIPELINE: u16 = 4;

/// Before gfx10 a wave has its turn every fourth cycle, and a result is ready when its issue ends.
fn takes_turns(target: &Target) -> bool {
    !target.has::<features::gfx10_insts>()
}

/// The cycles in which the lanes of a wave pass through the vector ALU once.
fn beat(target: &Target) -> u16 {
    if takes_turns(target) { 4 } else { mask_width(target).into() }
}

/// An instruction that keeps the vector ALU for this many beats.
fn beats(count: u16, target: &Target) -> Timing {
    let issue = count * beat(target);
    Timing { issue, interval: issue, latency: issue + if takes_turns(target) { 0 } else { PIPELINE } }
}

/// An instruction that is issued in one turn.
fn turn(latency: u16, target: &Target) -> Timing {
    let issue = if takes_turns(target) { 4 } else { 1 };
    Timing { issue, interval: issue, latency: latency.max(issue) }
}

/// Integer arithmetic in the scalar unit.
pub fn scalar(_: View<'_>, target: &Target) -> Timing {
    turn(2, target)
}

/// Floats in the scalar unit.
pub fn scalar_float(_: View<'_>, target: &Target) -> Timing {
    turn(4, target)
}

/// What the sequencer does itself. A branch costs the mean of being taken and falling through.
pub fn control(view: View<'_>, target: &Target) -> Timing {
    const BRANCH: u16 = 8;
    match view.desc.operands.last().is_some_and(|operand| operand.kind.relative) {
        true => Timing { issue: BRANCH, interval: BRANCH, latency: BRANCH },
        false => turn(0, target),
    }
}

/// A hint that the sequencer takes together with the next instruction.
pub fn hint(_: View<'_>, _: &Target) -> Timing {
    Timing::default()
}

/// The vector ALU. It is slower on 64 bits, and on transcendental functions.
pub fn vector(view: View<'_>, target: &Target) -> Timing {
    let has = |ty| view.desc.operands.iter().any(|operand| operand.kind.types.first() == Some(&ty));
    let is_transcendental = view.desc.facts.classes.contains(classes::TRANS);
    match () {
        () if has(Type::F64) => beats(double_beats(target).max(if is_transcendental { 4 } else { 0 }), target),
        () if is_transcendental && takes_turns(target) => beats(4, target),
        // These have a unit of their own, beside which other instructions go on.
        () if is_transcendental => {
            let Timing { interval, latency, .. } = beats(4, target);
            Timing { issue: beat(target), interval, latency: latency + 2 }
        }
        () if has(Type::I64) && !target.has::<features::gfx90a_insts>() => beats(2, target),
        () => beats(1, target),
    }
}

fn double_beats(target: &Target) -> u16 {
    match () {
        () if target.has::<condition!(any(gfx90a_insts, dpp_64bit))>() => 1,
        () if target.has::<condition!(all(gfx9, dl_insts))>() => 2,
        () if target.has::<features::gfx11_insts>() => 32,
        () => 16,
    }
}

/// Products of whole words, which pass through the multiplier four times except on CDNA 2 and later.
pub fn quarter_rate(_: View<'_>, target: &Target) -> Timing {
    beats(if target.has::<features::gfx90a_insts>() { 1 } else { 4 }, target)
}

/// The encodings of matrix products. On CDNA these have a unit of their own, and the same encoding has moves.
pub fn product(view: View<'_>, target: &Target) -> Timing {
    match () {
        () if !view.desc.facts.classes.contains(classes::MATRIX) => vector(view, target),
        () if target.has::<condition!(any(..gfx10, gfx1250_insts))>() => {
            let interval = beat(target) * u16::from(passes(view, target));
            Timing { issue: beat(target), interval, latency: interval + 3 * beat(target) }
        }
        // Both wave sizes do the same work.
        () => {
            let issue = if target.has::<features::gfx12_insts>() { 16 } else { 32 };
            Timing { issue, interval: issue, latency: issue + PIPELINE }
        }
    }
}

/// How many passes a product of matrices takes.
pub fn passes(view: View<'_>, target: &Target) -> u8 {
    /// The formats below this one have 8 bits.
    const SIX_BITS: i64 = 2;
    let is = |class| view.desc.facts.classes.contains(class);
    let paces = [(classes::PASSES_16, 16), (classes::PASSES_8, 8), (classes::PASSES_4, 4)];
    let declared = paces.into_iter().find(|&(class, _)| is(class)).map_or(2, |(_, passes)| passes);
    // A factor that has a format is sized by it.
    let formats = view.desc.operands.iter().filter(|it| !it.kind.is_immediate()).filter_map(|factor| factor.related(0));
    let narrow_factors = formats.filter(|&at| view.operands.get(at).is_some_and(|it| it.number() >= SIX_BITS)).count();
    let is_halved = is(classes::HALVED_ON_CDNA3) && target.has::<features::gfx940_insts>();
    declared >> u8::from(is_halved || narrow_factors == 2)
}

/// An access whose first word arrives after `latency`, and each further one a beat later.
fn access(latency: u16, view: View<'_>, target: &Target) -> Timing {
    let data = view.declared().filter(|(declared, _)| declared.role.is_def() || declared.serves(purposes::DATA));
    let words = data.map(|(_, operand)| u16::from(operand.width())).max().unwrap_or(0).max(1);
    Timing { interval: words * beat(target), ..turn(latency + (words - 1) * beat(target), target) }
}

/// A load through the scalar cache.
pub fn scalar_memory(_: View<'_>, target: &Target) -> Timing {
    turn(20, target)
}

/// An access of the data share.
pub fn local_memory(view: View<'_>, target: &Target) -> Timing {
    access(20, view, target)
}

/// An access through the vector caches.
pub fn vector_memory(view: View<'_>, target: &Target) -> Timing {
    access(320, view, target)
}

/// An export to the graphics pipeline.
pub fn export(_: View<'_>, target: &Target) -> Timing {
    turn(16, target)
}
