//! Where the inputs of an instruction come from, and what its modifiers do to them.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{PRIVATE_WINDOW, SHARED_WINDOW};
use opsmith_core::{Flags, Operand, Registers, Value};

use super::fetch::{Change, Fetch, LaneMap, Step, Word};
use super::outstanding::Touched;
use super::plan::{Planner, unsupported};
use super::wave::{Files, Span, scalars};
use crate::codes::banks;
use crate::operands::{Dpp, HardwareBits, Sdwa, operand_slot};
use crate::semantics::{Element, FloatFormat, Place, Port, Rounding, Shape, bit, field, ones, places};
use crate::{classes, features, registers};

/// Where one input comes from.
pub(super) struct Source {
    origin: Origin,
    port: Port,
    changes: Vec<Change>,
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
    /// Someone else fills its rows, or it has none.
    Elsewhere,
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
        let bits = HardwareBits(self.modifier("imm").unwrap_or(0) as u16);
        let [id, first, count] = bits.parts();
        let scalar = match bits.name(self.target).unwrap_or_default() {
            _ if id == HardwareBits::MODE => scalars::MODE,
            "HW_REG_SH_MEM_BASES" => scalars::MEMORY_BASES,
            "HW_REG_FLAT_SCR_LO" | "HW_REG_WAVE_SCRATCH_BASE_LO" => scalars::FLAT_SCRATCH,
            "HW_REG_FLAT_SCR_HI" | "HW_REG_WAVE_SCRATCH_BASE_HI" => scalars::FLAT_SCRATCH + 1,
            // How instructions are scheduled, and which cluster the wave is in.
            "HW_REG_WAVE_SCHED_MODE" | "HW_REG_IB_STS2" => scalars::IDLE,
            _ => return Err(unsupported(format_args!("the hardware register {id}"))),
        };
        Ok((scalar, first.into(), count.into()))
    }

    /// `size` is that of each part of an access.
    pub fn source(&self, name: &str, port: Port, size: usize) -> Result<Source, Cause> {
        let mut changes = Vec::new();
        let origin = match port.place {
            Place::Memory | Place::Context => return Ok(Source { origin: Origin::Elsewhere, port, changes }),
            Place::Implicit(register) => match implicit(register)? {
                first if port.shape.element == Element::Bool && first != scalars::SCC => Origin::Bit(self.mask(first)),
                first => Origin::Registers(Span::scalars(first, port.shape.words())),
            },
            Place::Lane => Origin::Lane,
            Place::Active => Origin::Registers(self.mask(scalars::EXEC)),
            Place::Part => Origin::Registers(Span::scalars(scalars::PART, 1)),
            Place::Next => constant(self.next),
            Place::Size => constant(size as u64),
            Place::Own(places::CLOCK) => Origin::Registers(Span::scalars(scalars::CLOCK, 1)),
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
        let flushed = flushed.filter(|_| !changes.iter().any(|change| matches!(change, Change::Widen(..))));
        changes.extend(flushed.filter(|&format| self.mode.flushes_sources(format)).map(Change::Flush));
        Ok(Source { origin, port, changes })
    }

    fn operand(&self, index: usize, port: Port, changes: &mut Vec<Change>) -> Result<Origin, Cause> {
        let (operand, shape) = (self.view.operands[index], port.shape);
        // Modifiers go by the order of the sources. One that is tied to the result has none.
        let slot = operand_slot(self.view.desc, index);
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
        changes.extend(narrow.map(|format| Change::Widen(format, self.mode.flushes_sources(format))));
        let selected =
            own_bit("op_sel").zip(own_bit("op_sel_hi")).filter(|&pair| shape.count == 2 && pair != (false, true));
        changes.extend(selected.map(|pair| Change::Select(pair.into(), shape.bits)));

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
        Ok(match (self.span(index, operand, port.place)?, operand.value()) {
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
    /// Adds the steps that fill its rows from `row` on, unless registers hold it as it is. Returns where it then lies.
    pub fn plan(self, row: usize, fetch: &mut Fetch, touched: &mut Touched) -> usize {
        let (size, Self { origin, port, changes }) = (self.port.shape.words(), self);
        if let Origin::Registers(span) | Origin::Bit(span) | Origin::NoBit(span) = origin {
            touched.read(span);
        }
        let words = if port.uniform { &mut fetch.uniform } else { &mut fetch.spread };
        let zero = |word| Word { row: (row + word) as u8, scalar: scalars::ZERO as u8, constant: 0 };
        match origin {
            Origin::Elsewhere => {}
            Origin::Lane => return Files::LANES,
            Origin::Registers(span) if span.is_vector() && span.words == size && changes.is_empty() => {
                return span.first;
            }
            Origin::Registers(span) if span.is_vector() => {
                words.extend((span.words..size).map(zero));
                fetch.steps.extend((row..).zip(span.registers()).map(|(row, from)| (row, Step::Copy(from))));
            }
            Origin::Registers(span) => {
                let scalars = span.registers().chain(std::iter::repeat(scalars::ZERO));
                words.extend((0..size).zip(scalars).map(|(word, scalar)| Word { scalar: scalar as u8, ..zero(word) }));
            }
            Origin::Constant(value) => {
                words.extend((0..size).map(|word| Word { constant: value[word % 2], ..zero(word) }))
            }
            Origin::Bit(span) => fetch.steps.push((row, Step::Bit(span.first))),
            Origin::NoBit(span) => {
                words.extend((1..size).map(zero));
                fetch.steps.push((row, Step::NoBit(span.first)));
            }
        }
        fetch.steps.extend(changes.into_iter().map(|change| (row, Step::Change(size, change))));
        row
    }
}
