//! What the program, and not the hardware, must keep in order: waits for memory, and hazards between instructions.
//!
//! There is one model. [`counters`](crate::counters) says what raises and awaits each counter, and [`HAZARDS`] lists the
//! hazards. The compiler and `asm --insert-waits` put in what the analysis finds missing, and `check` reports it.

mod cure;
mod hazards;
mod insert;
mod need;
mod paths;
mod profile;
mod routine;
mod touch;
mod traits;
pub(crate) mod units;
mod waits;

pub(crate) use opsmith_amdgpu_defs::counters::Flat;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::Target;

pub(crate) use self::cure::Cure;
pub use self::hazards::{HAZARDS, Hazard};
pub use self::insert::assemble_mended;
pub(crate) use self::insert::pad_branches;
pub(crate) use self::need::{Need, Reason};
pub(crate) use self::paths::Analysis;
pub(crate) use self::routine::Step;
pub(crate) use self::touch::{File, Role, Span, Touch};

/// Which way to lean where the code does not show what happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To find only what is surely missing.
    Report,
    /// To find all that may be.
    Mend,
}

/// How a routine is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    /// By a new wave.
    Kernel,
    /// By a call.
    Function,
}

/// Adds the waits and the cures of hazards that a kernel lacks. Its registers must be allocated.
pub(crate) fn mend(code: &mut Code, target: &Target, flat: Flat, overwrites_loaded: bool) {
    let mut analysis = Analysis::new(target, Purpose::Mend, flat);
    analysis.routine.overwrites_loaded = overwrites_loaded;
    let (routine, mut places, mut branches) = (&mut analysis.routine, vec![None; code.label_count()], Vec::new());
    routine.steps.reserve(code.items().len());
    // The position of each step's first item.
    let mut positions = Vec::with_capacity(code.items().len());
    for (position, item) in code.items().enumerate() {
        if let Item::Label(label) = item {
            places[label.0 as usize] = Some(routine.steps.len() as u32);
        } else if let Item::Inst(view) = item {
            routine.push(view);
            positions.resize(routine.steps.len(), position as u32);
            let branch =
                routine.steps.last().filter(|step| step.traits.has(traits::BRANCH)).and_then(|_| item.target());
            branches.extend(branch.map(|label| (routine.steps.len() - 1, label)));
        }
    }
    for (step, label) in branches {
        routine.steps[step].goal = places.get(label.0 as usize).copied().flatten();
    }

    let cures = analysis.needs(Entry::Kernel).into_iter().flat_map(|need| {
        let position = positions[need.step as usize] as usize;
        need.cure.instructions(target).into_iter().map(move |inst| (position, inst))
    });
    code.insert(cures);
}
