//! Pairs of instructions that the hardware does not keep apart by itself.
//!
//! The table has the hazards of gfx1100 to gfx1103 that compiled code can reach. Its distances and cures are what
//! `llc -x mir -run-pass=post-RA-hazard-rec` (LLVM 22) makes of each pair. A row may be stricter, but never looser.

use opsmith_amdgpu_defs::classes::{SALU, TRANS, VALU};
use opsmith_amdgpu_defs::codes::banks::{EXEC, SGPR, VCC, VGPR};
use opsmith_amdgpu_defs::features::{gfx11, wavefrontsize64};
use opsmith_amdgpu_defs::instructions::SWaitcntDepctr;
use opsmith_amdgpu_defs::operands::{Counter, Dependencies};
use opsmith_codegen::machine::{Code, Event, Item, rewrite_along_paths};
use opsmith_core::{All, Bank, Classes, Condition, Predicate, Register, Target};

use super::Touch::{self, Reads, ReadsMask, Writes};
use super::{push, touches};

/// An instruction of this class does this with a register of one of these banks.
struct Action(Classes, Touch, &'static [Bank]);

/// A wait until this counter is zero.
#[derive(Clone, Copy, PartialEq)]
enum Cure {
    /// Before the consumer.
    Before(Counter),
    /// After the consumer, whose result would otherwise be read too early.
    After(Counter),
}

struct Hazard {
    on: &'static Predicate,
    producer: Action,
    consumer: Action,
    /// Whether the two must touch the same register.
    same_register: bool,
    /// How many vector instructions in between make it safe, if any number does.
    distance: Option<u8>,
    cure: Cure,
}

const GFX11: &Predicate = gfx11::PREDICATE;
const GFX11_WAVE64: &Predicate = <All<gfx11, wavefrontsize64>>::PREDICATE;

const HAZARDS: &[Hazard] = &[
    // The result of the transcendental unit is not forwarded in time.
    Hazard {
        on: GFX11,
        producer: Action(TRANS, Writes, &[VGPR]),
        consumer: Action(VALU, Reads, &[VGPR]),
        same_register: true,
        distance: Some(6),
        cure: Cure::Before(Dependencies::VA_VDST),
    },
    // Results from before and after a change of EXEC are forwarded wrongly to an instruction that reads both.
    Hazard {
        on: GFX11_WAVE64,
        producer: Action(VALU, Writes, &[VGPR]),
        consumer: Action(SALU, Writes, &[EXEC]),
        same_register: false,
        distance: Some(3),
        cure: Cure::Before(Dependencies::VA_VDST),
    },
    // Once a register has served as a lane mask, a new value in it is not interlocked with its readers.
    mask_write(SALU, &[SGPR, VCC], Dependencies::SA_SDST),
    mask_write(VALU, &[SGPR], Dependencies::VA_SDST),
    mask_write(VALU, &[VCC], Dependencies::VA_VCC),
];

const fn mask_write(writer: Classes, banks: &'static [Bank], counter: Counter) -> Hazard {
    Hazard {
        on: GFX11_WAVE64,
        producer: Action(VALU, ReadsMask, banks),
        consumer: Action(writer, Writes, banks),
        same_register: true,
        distance: None,
        cure: Cure::After(counter),
    }
}

/// Adds the cure of each hazard that any path can meet.
pub(crate) fn cure_hazards(code: &Code, target: &Target) -> Code {
    let hazard_of = |event: &Event| &HAZARDS[usize::from(event.kind)];
    rewrite_along_paths(code, |view, events, output| {
        let (classes, touches) = (view.classes(target), touches(view, target));
        let doing = |&Action(class, touch, banks): &Action| {
            let is_meant = move |&&(own, Register { bank, .. }): &&(Touch, Register)| {
                classes.intersects(class) && own == touch && banks.contains(&bank)
            };
            touches.iter().filter(is_meant).map(|&(_, register)| register)
        };

        let [mut before, mut after] = [Dependencies::NOTHING; 2];
        for event in events.iter() {
            let hazard = hazard_of(event);
            if doing(&hazard.consumer).any(|register| !hazard.same_register || event.touches(register)) {
                match hazard.cure {
                    Cure::Before(counter) => before = before.until(counter, 0),
                    Cure::After(counter) => after = after.until(counter, 0),
                }
            }
        }
        events.retain_mut(|event| {
            let hazard = hazard_of(event);
            event.age += u8::from(hazard.distance.is_some() && classes.intersects(VALU));
            let is_over = match hazard.cure {
                Cure::Before(counter) => before.count(counter) == 0,
                Cure::After(_) => doing(&hazard.consumer).any(|register| register == event.register),
            };
            !is_over && hazard.distance.is_none_or(|distance| event.age < distance)
        });
        for (kind, hazard) in (0..).zip(HAZARDS).filter(|(_, hazard)| hazard.on.holds(target)) {
            doing(&hazard.producer).for_each(|register| _ = Event { kind, register, age: 0 }.join(events));
        }

        if before != Dependencies::NOTHING {
            push(output, SWaitcntDepctr::new(before), target);
        }
        output.push(Item::Inst(view));
        if after != Dependencies::NOTHING {
            push(output, SWaitcntDepctr::new(after), target);
        }
    })
}
