//! Calls and returns: frames, and the passing of values between them.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{Access, Stop, fill_with_junk, lanes_of};
use opsmith_core::{Flags, Operand, Value};

use super::access::blame;
use super::effects::{Effect, alike};
use super::plan::{Planner, Scope, unsupported};
use super::program::Routine;
use super::sinks::Sink;
use super::sources::{Source, Sources, bits_of, elements};
use super::start::STACK_BYTES;
use super::unit::{Code, Running};
use super::warp::{FRAME_ADDRESS, MAX_DEPTH, Path, STACK_POINTER, words, words_mut};
use crate::semantics::{MAX_LANES, Space, join};
use crate::text::{Arrangement, arrangement};
use crate::tree::{StateSpace, VariableId};
use crate::types::DataType;

/// Values move in pieces of so many rows, which is what the widest register has.
const PIECE: u32 = 4;

/// The arguments and the results of a call, or the parameters and the results of a function.
#[derive(Default)]
pub(super) struct Passing {
    arguments: Vec<Home>,
    results: Vec<Home>,
}

/// Where one side of a call has a value.
enum Home {
    /// In its frame.
    Memory {
        offset: u32,
        size: u64,
    },
    /// In a register, with the steps between that and the first rows.
    Register {
        sources: Vec<Source>,
        sinks: Vec<Sink>,
        size: u64,
    },
    /// Nowhere, since nothing uses it.
    Unused,
    Constant(Operand),
}

impl Home {
    fn size(&self) -> Option<u64> {
        if let Self::Memory { size, .. } | Self::Register { size, .. } = *self { Some(size) } else { None }
    }
}

impl Scope<'_> {
    fn home(self, operand: Operand) -> Result<Home, Cause> {
        Ok(match (operand.value(), DataType::of(operand), VariableId::of(operand)) {
            (Value::Virtual(_), Some(ty), _) => {
                let (values, mut sources) = (elements(&[operand]), Sources::new(self));
                let count = (bits_of(ty) * values.len() as u32).div_ceil(32).min(PIECE);
                sources.list(0, count, &values, ty)?;
                let size = u64::from(ty.bits().div_ceil(8)) * values.len() as u64;
                Home::Register { sources: sources.steps, sinks: self.sinks(0, count, &values, ty), size }
            }
            (.., Some(id)) => self.home_of(id)?,
            (Value::Integer(_), ..) => Home::Constant(operand),
            _ => Home::Unused,
        })
    }

    fn home_of(self, id: VariableId) -> Result<Home, Cause> {
        let (program, variable) = (&self.loaded.program, &self.loaded.program.module[id]);
        if variable.is_unsized() {
            return Err(unsupported("a call with a parameter that has no size"));
        } else if variable.space != StateSpace::Reg {
            return Ok(Home::Memory { offset: self.loaded.addresses[id.0 as usize] as u32, size: variable.size() });
        }
        let register =
            (0..).zip(&program.body(self.routine).registers).find(|(_, register)| register.declaration == id);
        register.map_or(Ok(Home::Unused), |(index, own)| self.home(own.ty.vector_register(index, own.lanes)))
    }

    /// Where the function has its own parameters and results.
    pub fn signature(self) -> Result<Passing, Cause> {
        let signature = &self.loaded.program.function(self.routine).signature;
        let homes = |ids: &[VariableId]| ids.iter().map(|&id| self.home_of(id)).collect::<Result<_, _>>();
        Ok(Passing { arguments: homes(&signature.parameters)?, results: homes(&signature.results)? })
    }
}

impl Planner<'_> {
    pub fn passing(&self) -> Result<Passing, Cause> {
        let mut passing = Passing::default();
        for (index, (declared, operand)) in self.view.declared().enumerate() {
            if matches!(arrangement(declared.kind), Some((Arrangement::Passed, _))) && !operand.is_absent() {
                let homes = self.view.list(index).iter().map(|&value| self.scope.home(value));
                *if declared.role.is_def() { &mut passing.results } else { &mut passing.arguments } =
                    homes.collect::<Result<_, _>>()?;
            }
        }
        Ok(passing)
    }
}

fn agree(left: &[Home], right: &[Home]) -> bool {
    let fits = |(left, right): (&Home, &Home)| left.size().zip(right.size()).is_none_or(|(left, right)| left == right);
    left.len() == right.len() && left.iter().zip(right).all(fits)
}

impl Running<'_, '_> {
    /// Calls the functions whose addresses are in a row of the results.
    pub fn call(&mut self, row: usize, passing: &Passing, code: &Code) -> Result<(), Stop> {
        let (path, program) = (self.warp.leave(), &self.loaded.program);
        let [low, high] = [row, row + 1].map(|row| *words(&self.work.outputs[row]));
        let address = |lane: usize| join(high[lane], low[lane]);
        for (lane, lanes) in alike(path.lanes, address) {
            let illegal = |message: String| blame(lanes, |_| Cause::Illegal(message));
            let (function, number) = match program.function_at(address(lane)) {
                Some((function, Some(number))) if !function.is_kernel => (function, number),
                Some((function, _)) if function.body.is_none() => {
                    let what = format!("a call of `{}`, which the module does not define,", function.name);
                    return blame(lanes, |_| Cause::Unsupported(what));
                }
                _ => return illegal(format!("it calls the address {:#x}, where there is no function", address(lane))),
            };
            let (caller, own) = (Path { lanes, ..path }, code.signature(self.loaded, number)?);
            if !(agree(&passing.arguments, &own.arguments) && agree(&passing.results, &own.results)) {
                return illegal(format!("it calls `{}`, which has another signature", function.name));
            }
            let callee = self.enter(caller, &program.routines[number])?;
            self.pass((&passing.arguments, caller), (&own.arguments, callee))?;
            self.warp.resume(callee);
        }
        Ok(())
    }

    /// Makes a frame.
    fn enter(&mut self, caller: Path, routine: &Routine) -> Result<Path, Stop> {
        let warp = &mut *self.warp;
        let base = caller.base + self.loaded.program.routine_at(caller.pc).rows - FRAME_ADDRESS;
        let end = (base + routine.rows) as usize;
        if caller.depth == MAX_DEPTH || end > self.loaded.row_limit {
            let message =
                format!("the calls nest more than {} deep, which is all that there is room for", caller.depth);
            return Err(Cause::Illegal(message).into());
        }
        warp.rows.resize(end.max(warp.rows.len()), [0; MAX_LANES]);
        let frame = warp.free.pop().unwrap_or(warp.callers.len() as u32);
        warp.callers.resize(warp.callers.len().max(frame as usize + 1), caller);
        warp.callers[frame as usize] = caller;
        let callee = Path { pc: routine.entry, frame, base, depth: caller.depth + 1, ..caller };
        fill_with_junk(&mut warp.rows[callee.row(FRAME_ADDRESS)..end], caller.lanes);
        for lane in lanes_of(caller.lanes) {
            let start = u64::from(warp.rows[caller.row(STACK_POINTER)][lane]).next_multiple_of(routine.align.into());
            let end = start.saturating_add(routine.bytes);
            let overflow = |_| Cause::Illegal(format!("the stack overflows its {STACK_BYTES} bytes"));
            blame(u64::from(end > STACK_BYTES) << lane, overflow)?;
            warp.rows[callee.row(FRAME_ADDRESS)][lane] = start as u32;
            warp.rows[callee.row(STACK_POINTER)][lane] = end as u32;
        }
        Ok(callee)
    }

    pub fn return_to_caller(&mut self, code: &Code) -> Result<(), Stop> {
        let callee = self.warp.leave();
        let record = &mut self.warp.callers[callee.frame as usize];
        let caller = Path { lanes: callee.lanes, round: callee.round, ..*record };
        record.lanes &= !callee.lanes;
        self.warp.free.extend((record.lanes == 0).then_some(callee.frame));
        let own = code.signature(self.loaded, self.loaded.program.sites[callee.pc as usize].routine as usize)?;
        for effect in &code.op(self.loaded, caller.pc).effects {
            if let Effect::Call(_, passing) = effect {
                self.pass((&own.results, callee), (&passing.results, caller))?;
            }
        }
        self.warp.resume(caller.at(caller.pc + 1));
        Ok(())
    }

    fn pass(&mut self, (sources, giver): (&[Home], Path), (sinks, taker): (&[Home], Path)) -> Result<(), Stop> {
        let piece = 4 * u64::from(PIECE);
        for (source, sink) in sources.iter().zip(sinks) {
            let total = sink.size().unwrap_or(0);
            for start in (0..total).step_by(piece as usize) {
                let size = (total - start).min(piece) as usize;
                self.read(source, giver, start as u32, size)?;
                match sink {
                    Home::Memory { offset, .. } => {
                        self.point(taker, offset + start as u32);
                        let access = Access { space: Space::Private, size, parts: &self.work.parts[..1] };
                        self.group.store(access, &self.warp.rows[..size.div_ceil(4)])?;
                    }
                    Home::Register { sinks, .. } => {
                        let (piece, _) = self.work.outputs.split_at_mut(PIECE as usize);
                        piece.copy_from_slice(&self.warp.rows[..PIECE as usize]);
                        sinks.iter().for_each(|sink| sink.commit(piece, &mut self.warp.rows, taker));
                    }
                    Home::Unused | Home::Constant(_) => {}
                }
            }
        }
        Ok(())
    }

    /// Brings `size` bytes of a value, from `start` on, into the first rows.
    fn read(&mut self, home: &Home, path: Path, start: u32, size: usize) -> Result<(), Stop> {
        match *home {
            Home::Memory { offset, .. } => {
                self.point(path, offset + start);
                let access = Access { space: Space::Private, size, parts: &self.work.parts[..1] };
                self.group.load(access, &mut self.warp.rows[..size.div_ceil(4)])?;
            }
            Home::Register { ref sources, .. } => self.fetch(sources, path),
            Home::Unused => fill_with_junk(&mut self.warp.rows[..PIECE as usize], path.lanes),
            Home::Constant(constant) => {
                let bits = match constant.number() as u64 {
                    double if constant.flags.contains(Flags::WIDE) && size == 4 => {
                        (f64::from_bits(double) as f32).to_bits().into()
                    }
                    bits => bits,
                };
                let rows = self.warp.rows.iter_mut().zip([bits as u32, (bits >> 32) as u32, 0, 0]);
                rows.for_each(|(row, word)| words_mut(row).fill(word));
            }
        }
        Ok(())
    }

    /// Points the first part of an access into the frame of a path.
    fn point(&mut self, path: Path, offset: u32) {
        let part = &mut self.work.parts[0];
        *words_mut(&mut part.address[0]) =
            words(&self.warp.rows[path.row(FRAME_ADDRESS)]).map(|start| start.wrapping_add(offset));
        (part.lanes, part.continues) = (path.lanes, false);
    }
}
