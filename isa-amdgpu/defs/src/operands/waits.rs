//! The immediates that say what to wait for.

use opsmith_core::{Cursor, Kind, Operand, ParseError, Reading, Site, Target, Text, operand_type};

use super::control::{BITS16, bits16};
use crate::prelude::*;

/// A count within a 16-bit immediate. At its highest value it waits for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    name: &'static str,
    shift: u8,
    width: u8,
    /// How many further bits lie at the top of the immediate.
    upper: u8,
}

impl Counter {
    const fn new(name: &'static str, shift: u8, width: u8) -> Self {
        Self { name, shift, width, upper: 0 }
    }

    /// The highest count.
    pub const fn limit(self) -> u16 {
        (1 << (self.width + self.upper)) - 1
    }

    const fn get(self, bits: u16) -> u16 {
        let upper = (bits as u32 >> (16 - self.upper)) as u16;
        bits >> self.shift & ((1 << self.width) - 1) | upper << self.width
    }

    /// The bits that stand for `count`.
    const fn spread(self, count: u16) -> u16 {
        let upper = (count as u32 >> self.width) << (16 - self.upper);
        (count & ((1 << self.width) - 1)) << self.shift | upper as u16
    }

    const fn set(self, bits: u16, count: u16) -> u16 {
        bits & !self.spread(self.limit()) | self.spread(if count < self.limit() { count } else { self.limit() })
    }
}

/// What to do with set bits that belong to no counter.
#[derive(PartialEq)]
enum Stray {
    Ignore,
    PrintAsNumber,
}

operand_type! {
    /// How many memory operations of each kind may still be outstanding. The bits differ between generations.
    pub struct Waits(u16) = Kind {
        print: |text, site| print_counters(text, site, Self::counters(site.target), Stray::Ignore),
        parse: |cursor, reading| parse_counters(cursor, Self::counters(reading.target)),
        ..BITS16
    };
    /// How many register reads and writes of each kind may still be outstanding.
    pub struct Dependencies(u16) = Kind {
        print: |text, site| print_counters(text, site, Self::counters(site.target), Stray::PrintAsNumber),
        parse: |cursor, reading| parse_counters(cursor, Self::counters(reading.target)),
        ..BITS16
    };
}

/// The kinds of memory operation that [`Waits`] has a count for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outstanding {
    /// Vector loads, atomics that return, and before gfx10 vector stores.
    Vm,
    /// Exports and parameter loads.
    Exp,
    /// LDS, GDS, scalar loads and messages.
    Lgkm,
}

impl Outstanding {
    /// Its counter on `target`.
    pub fn counter(self, target: &Target) -> Counter {
        Waits::counters(target)[self as usize]
    }
}

impl Waits {
    /// Waits for nothing on `target`.
    pub fn nothing(target: &Target) -> Self {
        Self(no_wait(Self::counters(target)))
    }

    /// Also waits until at most `count` of `kind` are outstanding.
    pub fn until(self, kind: Outstanding, count: u16, target: &Target) -> Self {
        Self(kind.counter(target).set(self.0, count))
    }

    /// How many of `kind` it lets be outstanding.
    pub fn count(self, kind: Outstanding, target: &Target) -> u16 {
        kind.counter(target).get(self.0)
    }

    /// The counters as `target` lays them out, in the order of [`Outstanding`].
    fn counters(target: &Target) -> &'static [Counter] {
        const VM: Counter = Counter::new("vmcnt", 0, 4);
        const SPLIT_VM: Counter = Counter { upper: 2, ..VM };
        const EXP: Counter = Counter::new("expcnt", 4, 3);
        const LGKM: Counter = Counter::new("lgkmcnt", 8, 4);
        const WIDE_LGKM: Counter = Counter { width: 6, ..LGKM };
        if target.has::<condition!(gfx11..)>() {
            &[Counter { shift: 10, width: 6, ..VM }, Counter { shift: 0, ..EXP }, Counter { shift: 4, ..WIDE_LGKM }]
        } else if target.has::<features::gfx10>() {
            &[SPLIT_VM, EXP, WIDE_LGKM]
        } else if target.has::<features::gfx9>() {
            &[SPLIT_VM, EXP, LGKM]
        } else {
            &[VM, EXP, LGKM]
        }
    }
}

impl Dependencies {
    /// Instructions that the sequencer holds.
    pub const HOLD: Counter = Counter::new("depctr_hold_cnt", 7, 1);
    /// SGPR writes of the scalar ALU.
    pub const SA_SDST: Counter = Counter::new("depctr_sa_sdst", 0, 1);
    /// VGPR writes of the vector ALU.
    pub const VA_VDST: Counter = Counter::new("depctr_va_vdst", 12, 4);
    /// SGPR writes of the vector ALU.
    pub const VA_SDST: Counter = Counter::new("depctr_va_sdst", 9, 3);
    /// SGPR reads of the vector ALU.
    pub const VA_SSRC: Counter = Counter::new("depctr_va_ssrc", 8, 1);
    /// VCC writes of the vector ALU.
    pub const VA_VCC: Counter = Counter::new("depctr_va_vcc", 1, 1);
    /// VGPR reads of memory instructions.
    pub const VM_VSRC: Counter = Counter::new("depctr_vm_vsrc", 2, 3);
    const COUNTERS: &[Counter] =
        &[Self::HOLD, Self::SA_SDST, Self::VA_VDST, Self::VA_SDST, Self::VA_SSRC, Self::VA_VCC, Self::VM_VSRC];
    /// Waits for nothing.
    pub const NOTHING: Self = Self(no_wait(Self::COUNTERS));

    /// Also waits until `counter` is at most `count`.
    pub const fn until(self, counter: Counter, count: u16) -> Self {
        Self(counter.set(self.0, count))
    }

    /// The count that it waits for on `counter`.
    pub const fn count(self, counter: Counter) -> u16 {
        counter.get(self.0)
    }

    /// The counters that `target` has. RDNA 1 lacks the first.
    fn counters(target: &Target) -> &'static [Counter] {
        &Self::COUNTERS[usize::from(!target.has::<features::gfx10_3_insts>())..]
    }
}

const fn no_wait(counters: &[Counter]) -> u16 {
    match counters {
        [first, rest @ ..] => first.set(no_wait(rest), u16::MAX),
        [] => 0,
    }
}

#[inline]
fn print_counters(text: &mut Text, site: Site<'_>, counters: &[Counter], stray: Stray) {
    let (bits, idle) = (site.operand().number() as u16, no_wait(counters));
    if stray == Stray::PrintAsNumber && bits & !idle != 0 {
        return text.hex(bits.into());
    }
    let shown = counters.iter().filter(|counter| counter.get(bits) != counter.limit() || bits & idle == idle);
    text.separated(" ", shown, |text, counter| {
        text.str(counter.name);
        text.str("(");
        text.decimal(counter.get(bits).into());
        text.str(")");
    });
}

/// Takes a number, or counts such as `vmcnt(0)`. With `_sat` after its name, a count may be too high.
fn parse_counters(cursor: &mut Cursor<'_>, counters: &[Counter]) -> Result<Operand, ParseError> {
    if !cursor.at_keyword() {
        return bits16(cursor);
    }
    let mut bits = no_wait(counters);
    loop {
        let word = cursor.peek_word();
        let name = word.strip_suffix("_sat").unwrap_or(word);
        let Some(counter) = counters.iter().find(|counter| counter.name == name) else {
            return Err(cursor.expected(format_args!("a counter, such as `{}(0)`", counters[0].name)));
        };
        cursor.advance(word.len());
        cursor.expect("(")?;
        let count = cursor.integer_in(name, 0, if name == word { counter.limit().into() } else { i64::MAX })?;
        bits = counter.set(bits, count.try_into().unwrap_or(u16::MAX));
        cursor.expect(")")?;
        if !(cursor.eat("&") || cursor.eat(",")) && cursor.at_end() {
            return Ok(Operand::integer(bits.into()));
        }
    }
}

const DELAYS: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: &[&str] = &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// Each part of a delay, and the names of its values.
const DELAY_PARTS: [(Counter, &[&str]); 3] = [
    (Counter::new("instid0", 0, 4), DELAYS),
    (Counter::new("instskip", 4, 3), SKIPS),
    (Counter::new("instid1", 7, 4), DELAYS),
];

operand_type! {
    /// Which earlier results the next instruction, and one a little later, depend on.
    pub struct Delay(u16) = Kind { print: print_delay, parse: parse_delay, ..BITS16 };
}

fn print_delay(text: &mut Text, site: Site<'_>) {
    let bits = site.operand().number() as u16;
    let names = DELAY_PARTS.map(|(part, names)| names.get(usize::from(part.get(bits))));
    if bits == 0 {
        return text.str("0");
    }
    if bits >> 11 != 0 || names.contains(&None) {
        return text.hex(bits.into());
    }
    let given = DELAY_PARTS.iter().zip(names.into_iter().flatten()).filter(|((part, _), _)| part.get(bits) != 0);
    text.separated(" | ", given, |text, ((part, _), name)| {
        text.str(part.name);
        text.str("(");
        text.str(name);
        text.str(")");
    });
}

fn parse_delay(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    if !cursor.at_keyword() {
        return bits16(cursor);
    }
    let mut bits = 0;
    loop {
        let part = DELAY_PARTS.iter().find(|(part, _)| cursor.eat_call(part.name));
        let (part, names) = part.ok_or_else(|| cursor.expected("`instid0(..)`, `instskip(..)` or `instid1(..)`"))?;
        bits = part.set(bits, cursor.one_of("a name such as `VALU_DEP_1` or `NEXT`", names)? as u16);
        cursor.expect(")")?;
        if !cursor.eat("|") {
            return Ok(Operand::integer(bits.into()));
        }
    }
}
