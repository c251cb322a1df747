//! Where the inputs of an instruction come from, and what its modifiers do to them.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{
    PRIVATE_WINDOW, SHARED_WINDOW, broadcast, lanes_of, map_elements, map_words, spread_mask,
};
use opsmith_core::{Flags, Operand, Registers, Value};

use super::outstanding::Queues;
use super::plan::{Planner, unsupported};
use super::unit::{Issue, Trouble};
use super::wave::{FloatMode, Span, Wave, scalars};
use crate::codes::banks;
use crate::operands::{Dpp, HardwareBits, Sdwa};
use crate::semantics::{Element, FloatFormat, MAX_LANES, Place, Port, Rounding, Row, Shape, bit, field, ones, places};
use crate::{classes, features, registers};

/// How one input gets into its rows.
pub(super) struct Source {
    origin: Origin,
    /// Its number among the inputs, and its first row.
    input: usize,
    row: usize,
    shape: Shape,
    /// Only lane 0 is read.
    uniform: bool,
    changes: Vec<Change>,
    /// The format whose denormals MODE may flush.
    flushed: Option<FloatFormat>,
}

enum Origin {
    /// Words that it lacks are zero.
    Registers(Span),
    /// The lane's bit of a mask.
    Bit(Span),
    /// Whether a mask is zero.
    NoBit(Span),
    /// The words repeat.
    Constant([u32; 2]),
    Lane,
    Active,
    Part,
    Clock,
}

/// What a modifier does to a source.
enum Change {
    Dpp(Box<LaneMap>),
    /// Takes bits by their first and their count, and may extend their sign.
    Bits(u32, u32, bool),
    /// For each element of a pair: whether it takes the upper one.
    Select([bool; 2]),
    /// For the first two words: the bits to clear, and then those to flip.
    Signs([u32; 2], [u32; 2]),
    Widen(FloatFormat),
}

struct LaneMap {
    control: Dpp,
    sources: [Option<u8>; MAX_LANES],
    enabled: u64,
}

/// Where the implicit register of a port lies.
pub(super) fn implicit(register: Registers) -> Result<usize, Cause> {
    let known = [
        (registers::SCC, scalars::SCC),
        (registers::VCC, scalars::VCC),
        (registers::EXEC, scalars::EXEC),
        (registers::M0, scalars::M0),
        (registers::MODE, scalars::MODE),
    ];
    known
        .iter()
        .find(|known| known.0 == register)
        .map(|known| known.1)
        .ok_or_else(|| unsupported("this implicit register"))
}

impl Planner<'_> {
    /// The scalars at `first` that have a bit for each lane.
    pub fn mask(&self, first: usize) -> Span {
        Span::scalars(first, crate::operands::mask_width(self.target).into())
    }

    /// The scalar that holds the hardware register that `imm` names, and the first and the count of its bits.
    pub fn hardware(&self) -> Result<(usize, u32, u32), Cause> {
        let [id, first, count] = HardwareBits(self.modifier("imm").unwrap_or(0) as u16).parts();
        let is_rdna = self.target.has::<features::gfx10_insts>();
        let scalar = match id {
            1 => scalars::MODE,
            15 if !self.target.has::<features::gfx12_insts>() => scalars::MEMORY_BASES,
            20 | 21 if is_rdna => scalars::FLAT_SCRATCH + usize::from(id - 20),
            // How instructions are scheduled, and which cluster the wave is in.
            26 | 28 if self.target.has::<features::gfx12_insts>() => scalars::IDLE,
            _ => return Err(unsupported(format_args!("the hardware register {id}"))),
        };
        Ok((scalar, first.into(), count.into()))
    }

    /// `size` is that of each part of an access. There is no source for what needs no rows filled.
    pub fn source(
        &self,
        name: &str,
        port: Port,
        (input, row): (usize, usize),
        size: usize,
    ) -> Result<Option<Source>, Cause> {
        let mut changes = Vec::new();
        let origin = match port.place {
            Place::Memory | Place::Context => return Ok(None),
            Place::Implicit(register) => match implicit(register)? {
                first if port.shape.element == Element::Bool && first != scalars::SCC => Origin::Bit(self.mask(first)),
                first => Origin::Registers(Span::scalars(first, port.shape.words())),
            },
            Place::Lane => Origin::Lane,
            Place::Active => Origin::Active,
            Place::Part => Origin::Part,
            Place::Next => constant(self.next),
            Place::Size => constant(size as u64),
            Place::Own(places::CLOCK) => Origin::Clock,
            Place::Own(places::VCCZ) => Origin::NoBit(self.mask(scalars::VCC)),
            Place::Own(places::EXECZ) => Origin::NoBit(self.mask(scalars::EXEC)),
            Place::Own(places::HARDWARE) => {
                let (scalar, first, count) = self.hardware()?;
                changes.push(Change::Bits(first, count, false));
                Origin::Registers(Span::scalars(scalar, 1))
            }
            _ => match self.index(name) {
                Some(index) => self.operand(index, port, &mut changes)?,
                None => constant(0),
            },
        };
        let flushed = port.shape.float().filter(|_| !self.classes.intersects(classes::KEEPS_DENORMALS));
        let flushed = flushed.filter(|_| !changes.iter().any(|change| matches!(change, Change::Widen(_))));
        Ok(Some(Source { origin, input, row, shape: port.shape, uniform: port.uniform, changes, flushed }))
    }

    fn operand(&self, index: usize, port: Port, changes: &mut Vec<Change>) -> Result<Origin, Cause> {
        let (operand, shape) = (self.view.operands[index], port.shape);
        // Modifiers go by the order of the sources. One that is tied to the result has none.
        let slot = self.slot(index);
        let own_bit = |name| self.modifier(name).filter(|_| slot < 3).map(|bits| bit(bits, slot));
        let mixed = match port.place {
            Place::Own(places::MIXED) => Some(FloatFormat::F16),
            Place::Own(places::MIXED_BRAIN) => Some(FloatFormat::BF16),
            _ => None,
        };
        let narrow = mixed.filter(|_| own_bit("op_sel_hi") == Some(true));
        let upper = operand.flags.contains(Flags::HIGH)
            || port.place == Place::Own(places::UPPER)
            || (narrow.is_some() && own_bit("op_sel") == Some(true));
        let part =
            self.modifier("sdwa").filter(|_| slot < 2).and_then(|sdwa| Sdwa(sdwa as u16).source_part(slot.into()));

        if let Some(control) = self.modifier("dpp").filter(|&dpp| dpp != 0 && slot == 0).map(|dpp| Dpp(dpp as u32)) {
            let sources = std::array::from_fn(|lane| control.source(lane as u32, self.target).map(|from| from as u8));
            let enabled = crate::semantics::from_bits(|lane| control.enables(lane));
            changes.push(Change::Dpp(Box::new(LaneMap { control, sources, enabled })));
        }
        let part = part.or(upper.then_some((16, 16)));
        changes.extend(part.map(|(first, count)| Change::Bits(first, count, operand.flags.contains(Flags::SEXT))));
        changes.extend(narrow.map(Change::Widen));
        let selected =
            own_bit("op_sel").zip(own_bit("op_sel_hi")).filter(|&pair| shape.count == 2 && pair != (false, true));
        changes.extend(selected.map(|pair| Change::Select(pair.into())));

        let sign = |element: usize| {
            (element < shape.count).then(|| 1_u64.checked_shl((shape.bits * (element + 1) - 1) as u32)).flatten()
        };
        let signs = |wanted: [bool; 2]| (0..2).filter(|&element| wanted[element]).filter_map(sign).sum::<u64>();
        let packed = ["neg_lo", "neg_hi"].map(|name| own_bit(name) == Some(true) && shape.float().is_some());
        let [clear, flip] = [Flags::ABS, Flags::NEG].map(|flag| signs([operand.flags.contains(flag); 2]));
        if (clear, flip ^ signs(packed)) != (0, 0) {
            changes.push(Change::Signs(words(clear), words(flip ^ signs(packed))));
        }

        let halves =
            match part {
                Some((16.., _)) => 0b10,
                Some(_) => 0b01,
                None if shape.total_bits() <= 16 || narrow.is_some() => 0b01,
                None => selected.map_or(0b11, |(low, high)| {
                    if shape.bits == 16 { 1 << u8::from(low) | 1 << u8::from(high) } else { 0b11 }
                }),
            };
        Ok(match (self.span(index, operand, port.place), operand.value()) {
            (Some(span), _) if shape.element == Element::Bool => Origin::Bit(span),
            (Some(span), _) => Origin::Registers(Span { words: span.words.min(shape.words()), halves, ..span }),
            // Only a mask that the text leaves out is absent and a `bool`.
            (None, Value::Absent) if shape.element == Element::Bool => Origin::Bit(self.mask(scalars::VCC)),
            (None, Value::Register(register)) => match register.bank {
                banks::NULL | banks::FLAT_SCRATCH_BASE_LO => constant(0),
                banks::FLAT_SCRATCH_BASE_HI => constant(PRIVATE_WINDOW >> 32),
                banks::SHARED_BASE => constant(SHARED_WINDOW),
                banks::PRIVATE_BASE => constant(PRIVATE_WINDOW),
                banks::SHARED_LIMIT => constant(SHARED_WINDOW | u64::from(u32::MAX)),
                banks::PRIVATE_LIMIT => constant(PRIVATE_WINDOW | u64::from(u32::MAX)),
                banks::VCCZ => Origin::NoBit(self.mask(scalars::VCC)),
                banks::EXECZ => Origin::NoBit(self.mask(scalars::EXEC)),
                _ => return Err(unsupported("this special register")),
            },
            _ => constant(self.constant(index, operand, shape, mixed.filter(|_| narrow.is_none()))),
        })
    }

    /// The bits of a constant. `inline` is the format that an inline float is held in, if the port has another.
    fn constant(&self, index: usize, operand: Operand, shape: Shape, inline: Option<FloatFormat>) -> u64 {
        let (kind, bits) = (self.view.desc.operands[index].kind, operand.number() as u64);
        let is_literal = kind.needs_literal(operand, self.target);
        match inline {
            Some(format) if !is_literal && (65..0xfff0).contains(&bits) => {
                FloatFormat::F32.encode(format.decode(bits), Rounding::Nearest)
            }
            Some(_) if !is_literal => bits as i16 as u64,
            _ if shape.bits == 64
                && shape.element == Element::Signed
                && is_literal
                && !self.target.has::<features::wide_literals>() =>
            {
                bits as i32 as u64
            }
            // A matrix has the constant in each element.
            _ if shape.words() > 2 && shape.bits < 64 => {
                field(bits, 0, shape.bits as u32) * (u64::MAX / ones::<u64>(shape.bits as u32))
            }
            _ if shape.count == 2 && shape.bits == 32 && !(-16..0).contains(&operand.number()) => {
                bits & u64::from(u32::MAX)
            }
            _ => bits,
        }
    }
}

fn words(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

fn constant(value: u64) -> Origin {
    Origin::Constant(words(value))
}

impl Source {
    /// Fills its rows, or points its entry of `starts` at registers that hold it as it is.
    #[inline]
    pub fn fetch(&self, wave: &mut Wave, issue: &mut Issue, starts: &mut [u32]) -> Result<(), Trouble> {
        let (size, all) = (self.shape.words(), if self.uniform { 1 } else { issue.all });
        let flushed = self.flushed.filter(|&format| issue.mode.flushes_sources(format));
        let fill = |row: &mut Row, word| if all == 1 { row[0] = word } else { broadcast(row, all, word) };
        let first = match &self.origin {
            Origin::Registers(span) | Origin::Bit(span) | Origin::NoBit(span) => {
                let first = wave.place(span)?;
                wave.outstanding.check(first, span, Queues::default())?;
                first
            }
            _ => 0,
        };
        let rows = self.row..self.row + size;
        match &self.origin {
            Origin::Registers(span) if span.is_vector() => {
                if span.words == size && self.changes.is_empty() && flushed.is_none() {
                    starts[self.input] = first as u32;
                    return Ok(());
                }
                wave.rows.copy_within(first..first + span.words, self.row);
                wave.rows[self.row + span.words..rows.end].iter_mut().for_each(|row| fill(row, 0));
            }
            Origin::Registers(span) => {
                for (word, row) in wave.rows[rows.clone()].iter_mut().enumerate() {
                    fill(row, if word < span.words { wave.scalars[first + word] } else { 0 });
                }
            }
            Origin::Bit(_) => {
                let mask = wave.mask(first);
                spread_mask(&mut wave.rows[self.row], all, mask);
            }
            Origin::Lane => wave.rows[self.row] = std::array::from_fn(|lane| lane as u32),
            other => {
                let value = match other {
                    Origin::Constant(value) => *value,
                    Origin::NoBit(_) => words((wave.mask(first) == 0).into()),
                    Origin::Active => words(wave.active),
                    Origin::Clock => words(wave.clock),
                    _ => [issue.part, 0],
                };
                wave.rows[rows.clone()].iter_mut().enumerate().for_each(|(word, row)| fill(row, value[word % 2]));
            }
        }
        if !self.changes.is_empty() || flushed.is_some() {
            self.change(&mut wave.rows[rows], issue, wave.active, flushed);
        }
        Ok(())
    }

    fn change(&self, rows: &mut [Row], issue: &mut Issue, active: u64, flushed: Option<FloatFormat>) {
        let all = issue.all;
        for change in &self.changes {
            match *change {
                Change::Dpp(ref map) => issue.lanes &= map.apply(rows, active, all),
                Change::Bits(first, count, false) => map_words(&mut rows[0], all, |word| field(word, first, count)),
                Change::Bits(first, count, true) => {
                    map_words(&mut rows[0], all, |word| field(word as i32, first, count) as u32)
                }
                Change::Select(upper) if self.shape.bits == 32 => {
                    let chosen = upper.map(|upper| rows[usize::from(upper)]);
                    rows.copy_from_slice(&chosen);
                }
                Change::Select(upper) => {
                    let [low, high] = upper.map(|upper| 16 * u32::from(upper));
                    map_words(&mut rows[0], all, |word| word >> low & 0xffff | word >> high << 16);
                }
                Change::Signs(clear, flip) => {
                    for (row, (clear, flip)) in rows.iter_mut().zip(clear.into_iter().zip(flip)) {
                        map_words(row, all, |word| word & !clear ^ flip);
                    }
                }
                Change::Widen(format) => map_words(&mut rows[0], all, |word| widen(word, format, issue.mode)),
            }
        }
        if let Some(format) = flushed {
            map_elements(rows, all, format.bits(), |code| format.flush(code));
        }
    }
}

fn widen(word: u32, format: FloatFormat, mode: FloatMode) -> u32 {
    let code = u64::from(word & 0xffff);
    let code = if mode.flushes_sources(format) { format.flush(code) } else { code };
    FloatFormat::F32.encode(format.decode(code), Rounding::Nearest) as u32
}

impl LaneMap {
    /// Moves the words between the lanes, and returns those that may write their result.
    fn apply(&self, rows: &mut [Row], active: u64, all: u64) -> u64 {
        let readable = if self.control.fetches_inactive() { all } else { active };
        let sources = self.sources.map(|from| from.filter(|&from| bit(readable, from)));
        for row in rows {
            *row = sources.map(|from| from.map_or(0, |from| row[usize::from(from)]));
        }
        let served = lanes_of(all).filter(|&lane| self.control.reads_zero() || sources[lane].is_some());
        served.fold(0, |mask, lane| mask | 1 << lane) & self.enabled
    }
}
