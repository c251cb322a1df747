//! Runs the warps of a block.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{Barriers, Needs, Part, Status, Stop, Unit, Workgroup, lanes_where};

use super::calls::Passing;
use super::constants::Constants;
use super::copies::Copies;
use super::meetings::Meeting;
use super::plan::{Gait, OUTPUT_ROWS, Op, Scope};
use super::sources::Source;
use super::start::Loaded;
use super::warp::{ALL, LANES, Path, Warp};
use crate::semantics::{Context, MAX_LANES, Row, with_wide_vectors};

/// The plans of the instructions and the functions that have run so far.
pub(super) struct Code {
    ops: Vec<OnceCell<Box<Op>>>,
    signatures: Vec<OnceCell<Result<Passing, Cause>>>,
    constants: RefCell<Constants>,
}

impl Code {
    #[inline]
    pub fn op(&self, loaded: &Loaded, pc: u32) -> &Op {
        self.ops[pc as usize].get_or_init(|| Box::new(Op::new(loaded, pc, &self.constants)))
    }

    pub fn signature(&self, loaded: &Loaded, routine: usize) -> Result<&Passing, Cause> {
        let plan = || Scope { loaded, routine: &loaded.program.routines[routine] }.signature();
        self.signatures[routine].get_or_init(plan).as_ref().map_err(Cause::clone)
    }
}

/// Room for what lies between computing and writing.
pub(super) struct Work {
    pub outputs: [Row; OUTPUT_ROWS],
    pub parts: Vec<Part>,
}

pub(super) struct Multiprocessor {
    loaded: Arc<Loaded>,
    code: Code,
    work: Box<Work>,
    copies: Copies,
    warps: Vec<Warp>,
}

/// A warp during its turn, and all that it can touch.
pub(super) struct Running<'a, 'g> {
    pub loaded: &'a Loaded,
    pub warp: &'a mut Warp,
    pub work: &'a mut Work,
    pub copies: &'a mut Copies,
    pub group: &'a mut Workgroup<'g>,
}

impl Multiprocessor {
    pub fn new(loaded: Arc<Loaded>) -> Self {
        let ops = loaded.program.sites.iter().map(|_| OnceCell::new()).collect();
        let signatures = loaded.program.routines.iter().map(|_| OnceCell::new()).collect();
        let code = Code { ops, signatures, constants: RefCell::default() };
        let work = Box::new(Work { outputs: [[0; MAX_LANES]; _], parts: vec![Part::default()] });
        let warps = (0..loaded.dispatch.threads().div_ceil(LANES)).map(|_| Warp::default()).collect();
        Self { loaded, code, work, copies: Copies::default(), warps }
    }
}

impl<'a> Running<'a, '_> {
    #[inline(always)]
    fn run(&mut self, code: &Code, steps: &mut u64) -> Result<Status, Stop> {
        while self.warp.live != 0 {
            if *steps == 0 {
                return Ok(Status::Ready);
            }
            let has_stepped = if let Some(ticket) = self.warp.ticket {
                let Some((votes, _)) = self.group.barriers.outcome(ticket) else { return Ok(Status::Blocked) };
                self.depart(votes, code)?
            } else if self.warp.may_meet {
                self.meet(code)?
            } else if self.warp.choose(&self.loaded.program.sites) {
                if self.warp.path.lanes == ALL && *steps > 1 {
                    *steps -= self.sprint(code, *steps - 1)?;
                }
                self.step(code)?
            } else {
                self.warp.last = self.warp.waiting.first().copied().unwrap_or(self.warp.last);
                return Ok(Status::Blocked);
            };
            *steps -= u64::from(has_stepped);
        }
        Ok(Status::Ended)
    }

    /// Runs up to `most` instructions for as long as the whole warp stays together, and returns how many.
    #[inline(always)]
    fn sprint(&mut self, code: &Code, most: u64) -> Result<u64, Stop> {
        let (mut path, mut left, constants) = (Path { lanes: ALL, ..self.warp.path }, most, self.warp.constants);
        while let Some(op) = code.ops[path.pc as usize].get().filter(|op| left > 0 && op.constants <= constants) {
            path.pc = match op.gait {
                Gait::Straight => {
                    self.fetch(&op.runs[0].sources, path);
                    self.compute(op, path).inspect_err(|_| self.warp.last = path)?;
                    for sink in &op.sinks {
                        sink.commit(&self.work.outputs, &mut self.warp.rows, path);
                    }
                    path.pc + 1
                }
                Gait::Jump(target) => match self.guarded(op, path) {
                    ALL => target,
                    0 => path.pc + 1,
                    _ => break,
                },
                Gait::Careful => break,
            };
            left -= 1;
        }
        (self.warp.path.pc, self.warp.clock) = (path.pc, self.warp.clock + most - left);
        Ok(most - left)
    }

    /// The lanes of a path that an instruction's guard lets run it.
    #[inline(always)]
    fn guarded(&self, op: &Op, path: Path) -> u64 {
        let Some((row, is_negated)) = op.guard else { return path.lanes };
        let unset = lanes_where(&self.warp.rows[(row + path.base) as usize], path.lanes & ALL, |word| word == 0);
        if is_negated { unset } else { path.lanes & !unset }
    }

    /// Begins the next instruction of the running path. Returns whether it ran, and does not wait for other lanes.
    #[inline(always)]
    fn step(&mut self, code: &Code) -> Result<bool, Stop> {
        let op = code.op(self.loaded, self.warp.path.pc);
        let path = Path { lanes: self.guarded(op, self.warp.path), ..self.warp.path };
        let warp = &mut *self.warp;
        if op.constants > warp.constants {
            code.constants.borrow().give(warp);
        }
        (warp.last, warp.path.pc, warp.clock) = (path, path.pc + 1, warp.clock + 1);
        if path.lanes == 0 {
            return Ok(true);
        }
        if let Some(run) = op.runs.first() {
            self.fetch(&run.sources, path);
            match op.meeting {
                None => {}
                Some(meeting) if self.come(op, meeting)? => return Ok(false),
                Some(Meeting::Barrier { .. }) => {
                    let path = self.warp.leave();
                    return self.arrive(&[path], code).map(|()| true);
                }
                Some(_) => {}
            }
            self.compute(op, path)?;
        }
        self.finish(op, path, code)?;
        Ok(true)
    }

    #[inline(always)]
    pub fn context(&self, op: &Op) -> Context<'a> {
        Context { target: &self.loaded.program.module.target, mode: op.mode, wave_size: LANES as u8 }
    }

    #[inline(always)]
    pub fn fetch(&mut self, sources: &[Source], path: Path) {
        for source in sources {
            source.fetch(self.warp, path, self.loaded);
        }
    }

    /// Runs the semantics, whose first inputs are fetched.
    #[inline(always)]
    pub fn compute(&mut self, op: &Op, path: Path) -> Result<(), Stop> {
        if let Some(locator) = &op.locator {
            if op.polls {
                self.warp.poll();
            }
            return self.access(op, locator, path);
        }
        for (index, run) in op.runs.iter().enumerate() {
            if index > 0 {
                self.fetch(&run.sources, path);
            }
            let (context, outputs) = (self.context(op), &mut self.work.outputs[run.output..]);
            match path.base {
                0 => run.call.run(&self.warp.rows, outputs, path.lanes, context),
                _ => path.moved(run.call).run(&self.warp.rows, outputs, path.lanes, context),
            }
        }
        Ok(())
    }

    /// Sends the results where they go.
    #[inline(always)]
    pub fn finish(&mut self, op: &Op, path: Path, code: &Code) -> Result<(), Stop> {
        for finish in &op.finishes {
            finish.apply(&mut self.work.outputs);
        }
        for sink in &op.sinks {
            sink.commit(&self.work.outputs, &mut self.warp.rows, path);
        }
        for effect in &op.effects {
            self.cause(effect, code)?;
        }
        Ok(())
    }
}

impl Unit for Multiprocessor {
    fn needs(&self) -> Needs {
        self.loaded.needs
    }

    fn fork(&self) -> Box<dyn Unit> {
        Box::new(Self::new(self.loaded.clone()))
    }

    fn start(&mut self, id: [u32; 3], barriers: &mut Barriers) {
        barriers.reset(self.warps.len() as u32);
        self.copies.clear();
        for (number, warp) in (0..).zip(&mut self.warps) {
            warp.start(number, id, self.loaded.dispatch.threads() - number * LANES, self.loaded.program.kernel());
        }
    }

    fn run(&mut self, wave: usize, group: &mut Workgroup<'_>, steps: &mut u64) -> Result<Status, Stop> {
        let Self { loaded, code, work, copies, warps } = self;
        let mut running = Running { loaded, warp: &mut warps[wave], work, copies, group };
        with_wide_vectors(
            #[inline(always)]
            || running.run(code, steps),
        )
    }

    fn position(&self, wave: usize) -> (String, u64) {
        (self.loaded.program.describe(self.warps[wave].last.pc), self.warps[wave].last.lanes)
    }

    fn written(&self, wave: usize) -> Vec<String> {
        self.warps[wave].written(&self.loaded).into_iter().map(|piece| piece.name).collect()
    }

    fn register(&self, wave: usize, name: &str) -> Option<Vec<u64>> {
        let (warp, piece) = (&self.warps[wave], self.warps[wave].piece(name, &self.loaded)?);
        Some((0..LANES as usize).map(|lane| warp.read(&piece, lane)).collect())
    }

    fn set_register(&mut self, wave: usize, name: &str, value: &dyn Fn(usize) -> u64) -> bool {
        let warp = &mut self.warps[wave];
        let piece = warp.piece(name, &self.loaded);
        piece.map(|piece| (0..LANES as usize).for_each(|lane| warp.write(&piece, lane, value(lane)))).is_some()
    }
}
