//! Where the results of an instruction go, and what its modifiers do to them.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{
    Barriers, Stop, flush, lanes_of, lanes_where, map_elements, map_words, merge,
};
use opsmith_core::Flags;

use super::plan::{Planner, unsupported};
use super::sources::implicit;
use super::wave::{DX10_CLAMP, IEEE, Span, Wave, scalars};
use crate::codes::banks;
use crate::operands::{Sdwa, Unused};
use crate::semantics::{
    Element, FloatFormat, Place, Port, Rounding, Row, WORKGROUP, field, join, ones, places, with_field,
};
use crate::{classes, features};

/// What becomes of one result.
pub(super) struct Sink {
    /// Its first row among the outputs.
    row: usize,
    destination: Destination,
}

/// Where a whole result goes.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// Each of its words goes to one of these.
    Registers(Span),
    One(Destination),
}

#[derive(Clone, Copy)]
pub(super) enum Destination {
    /// It stays, for another sink.
    Finish(Finish),
    Written,
    Vector(usize),
    /// It takes the value of the first active lane.
    Scalar(usize),
    /// Some bits of a VGPR, by their first and their count.
    Part(Span, (u32, u32), Unused),
    /// The same in a scalar, whose other bits stay.
    Bits(Span, u32, u32),
    /// A bit for each lane.
    Mask(Span),
    Jump(u64),
    JumpTo,
    Arrive,
    Await,
    End,
    Trap,
    Unmodelled,
}

/// The last steps for a float.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    format: FloatFormat,
    words: usize,
    /// The output modifier's factor, and how the product rounds.
    factor: Option<(f32, Rounding)>,
    flushes: bool,
    /// If it is clamped: whether a NaN becomes zero.
    clamp: Option<bool>,
}

impl Planner<'_> {
    /// What is done to a result before it goes to its destination, if anything.
    pub fn finish(&self, port: Port, row: usize) -> Option<Sink> {
        let (format, mode) = (port.shape.float()?, self.mode);
        let flushes = mode.flushes_results(format);
        let factor = [None, Some(2.0), Some(4.0), Some(0.5)][self.modifier("omod").unwrap_or(0) as usize % 4];
        // The output modifier works only where results need not follow IEEE 754.
        let factor = factor.filter(|_| port.shape.count == 1 && flushes && !mode.has(IEEE));
        let clamps_nans = self.target.has::<features::gfx12_insts>() || mode.has(DX10_CLAMP);
        let clamp = (self.modifier("clamp") == Some(1)).then_some(clamps_nans);
        let factor = factor.map(|factor| (factor, mode.rounding(format)));
        let destination = Destination::Finish(Finish { format, words: port.shape.words(), factor, flushes, clamp });
        (flushes || clamp.is_some()).then_some(Sink { row, destination })
    }

    /// There is none for a result that is dropped, or that the access takes.
    pub fn goal(&self, port: Port, defs: &mut impl Iterator<Item = usize>) -> Result<Option<Goal>, Cause> {
        let words = port.shape.words();
        let bits = |(scalar, first, count)| Destination::Bits(Span::scalars(scalar, 1), first, count);
        Ok(Some(Goal::One(match port.place {
            Place::Memory => return Ok(None),
            Place::Implicit(register) => match implicit(register)? {
                first if port.shape.element == Element::Bool && first != scalars::SCC => {
                    Destination::Mask(self.mask(first))
                }
                first => return Ok(Some(Goal::Registers(Span::scalars(first, words)))),
            },
            Place::Written => Destination::Written,
            Place::Jump => {
                let label = self.view.declared().find(|(declared, _)| declared.kind.relative);
                let (_, words) = label.ok_or_else(|| unsupported("a jump without a label"))?;
                Destination::Jump(self.next.wrapping_add_signed(4 * words.number()))
            }
            Place::JumpTo => Destination::JumpTo,
            Place::End => Destination::End,
            Place::Trap => Destination::Trap,
            Place::Arrive => Destination::Arrive,
            Place::Await => Destination::Await,
            Place::Own(places::UNMODELLED) => Destination::Unmodelled,
            Place::Own(places::HARDWARE) => bits(self.hardware()?),
            Place::Own(places::INDEXED_OPERANDS) => bits((scalars::M0, 12, 4)),
            Place::Own(places::VGPR_BANKS) => bits((scalars::VGPR_BANKS, 0, 8)),
            _ => return self.def(defs.next().ok_or_else(|| unsupported("a result without a `#[def]`"))?, port),
        })))
    }

    fn def(&self, index: usize, port: Port) -> Result<Option<Goal>, Cause> {
        let written = self.view.defs().find(|&(def, operand)| def == index && operand.bank() != Some(banks::NULL));
        let Some((_, operand)) = written else { return Ok(None) };
        let span =
            self.span(index, operand, port.place)?.ok_or_else(|| unsupported("writing this special register"))?;
        let has_spare_words = port.place == Place::Own(places::EVERY_LANE) && span.words < port.shape.words();
        if span.words != port.shape.words() && port.shape.element != Element::Bool && !has_spare_words {
            return Err(unsupported(format_args!("a result of {} registers for this instruction", span.words)));
        }
        let keeps_half = self.target.has::<features::gfx10_insts>()
            || self.encodes("op_sel")
            || (self.target.has::<features::gfx9>() && self.classes.intersects(classes::KEEPS_HALF));
        // Memory that corrects errors is written a whole register at a time.
        let loads_whole = self.target.has::<features::gfx90a_insts>() && !self.classes.intersects(classes::VALU);
        let half = |first, keeps| Some(((first, 16), if keeps { Unused::Preserve } else { Unused::Pad }));
        let part = match port.place {
            _ if port.shape.element == Element::Bool => return Ok(Some(Goal::One(Destination::Mask(span)))),
            _ if !span.is_vector() => None,
            _ if self.encodes("sdwa") => self.modifier("sdwa").and_then(|sdwa| Sdwa(sdwa as u16).result_part()),
            _ if operand.flags.contains(Flags::HIGH) => half(16, true),
            Place::Own(places::UPPER) => half(16, !loads_whole),
            Place::Own(places::LOWER) => half(0, !loads_whole),
            _ if port.shape.total_bits() == 16 => half(0, keeps_half),
            _ => None,
        };
        let Some((bits, rest)) = part else { return Ok(Some(Goal::Registers(span))) };
        let halves = if rest == Unused::Preserve { 1 << (bits.0 / 16) } else { span.halves };
        Ok(Some(Goal::One(Destination::Part(Span { halves, ..span }, bits, rest))))
    }
}

impl Goal {
    /// The registers that it writes.
    pub fn span(self) -> Option<Span> {
        use Destination::{Bits, Mask, Part};
        if let Self::Registers(span) | Self::One(Part(span, ..) | Bits(span, ..) | Mask(span)) = self {
            Some(span)
        } else {
            None
        }
    }

    /// The sinks for a result that starts at `row`.
    pub fn sinks(self, row: usize) -> Vec<Sink> {
        match self {
            Self::One(destination) => vec![Sink { row, destination }],
            Self::Registers(span) => {
                let each = if span.is_vector() { Destination::Vector } else { Destination::Scalar };
                (row..).zip(span.registers()).map(|(row, register)| Sink { row, destination: each(register) }).collect()
            }
        }
    }
}

impl Sink {
    /// Whether it runs, and which lanes write, is settled first.
    pub fn order(&self) -> bool {
        !matches!(self.destination, Destination::Written | Destination::Unmodelled)
    }

    /// Returns whether the wave goes on.
    #[inline(always)]
    pub fn commit(
        &self,
        outputs: &mut [Row],
        wave: &mut Wave,
        writing: &mut u64,
        barriers: &mut Barriers,
    ) -> Result<bool, Stop> {
        let (rows, lanes) = (&mut outputs[self.row..], *writing);
        let lane = lanes_of(lanes).next().unwrap_or(0);
        match self.destination {
            Destination::Finish(ref finish) => finish.apply(&mut rows[..finish.words], lanes | 1),
            Destination::Written => *writing = lanes_where(&rows[0], lanes, |word| word != 0),
            Destination::Vector(register) => merge(&mut wave.rows[register], &rows[0], lanes, u32::MAX),
            Destination::Scalar(register) => wave.scalars[register] = rows[0][lane],
            Destination::Part(Span { first, .. }, (at, count), rest) => {
                let extend = |word| {
                    if rest == Unused::Sext { field(word as i32, 0, count) as u32 } else { field(word, 0, count) }
                };
                map_words(&mut rows[0], lanes, |word| extend(word) << at);
                let bits = if rest == Unused::Preserve { ones::<u32>(count) << at } else { u32::MAX };
                merge(&mut wave.rows[first], &rows[0], lanes, bits);
            }
            Destination::Bits(Span { first, .. }, at, count) => {
                wave.scalars[first] = with_field(wave.scalars[first], at, count, rows[0][lane])
            }
            Destination::Mask(span) => wave.set_mask(span.first, lanes_where(&rows[0], lanes, |word| word != 0)),
            Destination::Jump(target) => wave.pc = if rows[0][lane] == 0 { wave.pc } else { target },
            Destination::JumpTo => wave.pc = join(rows[1][lane], rows[0][lane]),
            Destination::Arrive | Destination::Await if rows[0][lane] != WORKGROUP => {
                return Err(unsupported("a barrier other than the workgroup's").into());
            }
            Destination::Arrive => wave.arrival = Some(barriers.arrive(0, 1, 0, None)),
            Destination::Await => wave.is_waiting = true,
            Destination::Unmodelled if rows[0][lane] != 0 => {
                return Err(unsupported("this use of the instruction").into());
            }
            Destination::Unmodelled => {}
            Destination::End => return Ok(false),
            Destination::Trap => return Err(Cause::Trap.into()),
        }
        Ok(true)
    }
}

impl Finish {
    #[inline(always)]
    fn apply(&self, rows: &mut [Row], lanes: u64) {
        let (format, size) = (self.format, self.format.bits());
        if let Some((factor, rounding)) = self.factor {
            let scaled = |code| format.flush(format.encode(format.decode(code) * f64::from(factor), rounding));
            map_elements(rows, lanes, size, |code| {
                Some(scaled(code)).filter(|&code| code != format.sign()).unwrap_or(0)
            });
        }
        if self.flushes {
            flush(rows, lanes, format);
        }
        if let Some(clamps_nans) = self.clamp {
            let one = (format.bias() as u64) << format.fraction;
            map_elements(rows, lanes, size, |code| match code & !format.sign() > format.infinity() {
                true if !clamps_nans => code,
                is_nan if is_nan || code >= format.sign() => 0,
                _ => code.min(one),
            });
        }
    }
}
