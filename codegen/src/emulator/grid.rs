//! Spreads the workgroups over threads, with the results of running them in order.
//!
//! Each thread runs a stretch of workgroups on a draft of memory. The drafts are then accepted in order. One that has
//! touched what an earlier one changed, as atomics on one counter do, or that met a fault, is run again on the result.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Fault;
use super::runner::{Plan, Runner};

/// About so many steps take as long as starting a thread.
const STEPS_PER_THREAD: u64 = 20_000;

pub(super) fn run(runner: &mut Runner<'_>, threads: Option<usize>, ended: &AtomicU64) -> Result<(), Box<Fault>> {
    let complete =
        |runner: &mut Runner<'_>, number| runner.complete(number).inspect(|()| _ = ended.fetch_add(1, Relaxed));
    complete(runner, 0)?;
    let (rest, steps) = (runner.plan.workgroups() - 1, runner.steps);
    let useful = rest.min(rest.saturating_mul(steps) / STEPS_PER_THREAD);
    // Asking for the cores takes as long as a small launch.
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if useful < 2 { 1 } else { useful.min(threads.unwrap_or_else(cores) as u64) };
    if threads < 2 {
        return (1..=rest).try_for_each(|number| complete(runner, number));
    }
    let stretches = (0..threads).map(|thread| 1 + rest * thread / threads..1 + rest * (thread + 1) / threads);
    // A workgroup that waits for an earlier one would spin on a draft until the limit.
    let step_limit = runner.plan.step_limit.min(steps.saturating_mul(64).max(1 << 20));
    let (plan, memory) = (&Plan { step_limit, ..runner.plan.clone() }, &runner.group.global);
    let drafts: Vec<_> = std::thread::scope(|scope| {
        let start = |mut stretch: Range<u64>| {
            let unit = runner.unit.fork();
            let work = move || {
                let mut own = Runner::new(plan.clone(), unit, memory.draft());
                stretch.try_for_each(|number| complete(&mut own, number)).ok().map(|()| own.group.global.changes())
            };
            std::thread::Builder::new().spawn_scoped(scope, work).ok()
        };
        let started: Vec<_> = stretches.clone().map(start).collect();
        started.into_iter().map(|thread| thread?.join().ok()?).collect()
    });
    for (mut stretch, changes) in stretches.zip(drafts) {
        if !changes.is_some_and(|changes| runner.group.global.accept(&changes)) {
            ended.store(stretch.start, Relaxed);
            stretch.try_for_each(|number| complete(runner, number))?;
        }
    }
    ended.store(1 + rest, Relaxed);
    Ok(())
}
