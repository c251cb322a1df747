//! An interpreter for any instruction set that runs one instruction after another on one flat memory.

use std::ops::Range;

use opsmith_core::{Bank, Decoder, Isa, Opaque, Operand, Register, Registers, Target, Value, View};
use opsmith_semantics::{Context, Lanes, MAX_INPUTS, MAX_LANES, Mode, Place, Port, Rounding, Semantics};
use rustc_hash::FxHashMap;

use super::Cause;

/// A processor without lanes, which needs nothing but the declarations of its instructions.
///
/// Each register holds up to 64 bits and starts as zero. One whose width is 0 stays so. Memory is little-endian, starts
/// at address 0, and holds the code too. An access may have any alignment.
pub struct Cpu {
    /// The address of the next instruction.
    pub pc: u64,
    /// The memory.
    pub memory: Vec<u8>,
    registers: FxHashMap<Cell, u64>,
    decoder: Decoder,
    target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Numbered(Bank, u32),
    Implicit(Registers),
}

/// What a [`Cpu`] has run into.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at {address:#x}: {cause}")]
pub struct CpuFault {
    /// The address of the instruction.
    pub address: u64,
    /// What is wrong.
    pub cause: Cause,
}

/// One instruction while it runs.
struct Running<'a> {
    view: View<'a>,
    next: u64,
    target: &'a Target,
    memory: &'a mut [u8],
    registers: &'a mut FxHashMap<Cell, u64>,
}

impl Cpu {
    /// A processor that starts at address 0 of `memory`.
    pub fn new(isa: &'static Isa, target: &Target, memory: Vec<u8>) -> Self {
        Self { pc: 0, memory, registers: FxHashMap::default(), decoder: Decoder::new(isa, target), target: *target }
    }

    /// The register with this number in a bank.
    pub fn register(&mut self, bank: Bank, index: u32) -> &mut u64 {
        self.registers.entry(Cell::Numbered(bank, index)).or_default()
    }

    /// An implicit register.
    pub fn implicit(&mut self, register: Registers) -> &mut u64 {
        self.registers.entry(Cell::Implicit(register)).or_default()
    }

    /// Runs until an instruction gives `End`, but for no more than `limit` instructions. It can then go on from there.
    pub fn run(&mut self, limit: u64) -> Result<(), CpuFault> {
        for _ in 0..limit {
            if self.step()? {
                return Ok(());
            }
        }
        Err(CpuFault { address: self.pc, cause: Cause::Illegal(format!("the program is past {limit} steps")) })
    }

    /// Runs one instruction, and returns whether it has given `End`.
    pub fn step(&mut self) -> Result<bool, CpuFault> {
        let Self { pc, memory, registers, decoder, target } = self;
        let address = *pc;
        let fault = |cause| CpuFault { address, cause };
        let bytes = usize::try_from(address).ok().and_then(|start| memory.get(start..)).unwrap_or_default();
        let (inst, size) = decoder.decode(bytes).map_err(|why| fault(Cause::Illegal(why.to_string())))?;
        let mut running = Running { view: inst.view(), next: address + size as u64, target, memory, registers };
        let has_ended = running.run(address, size).map_err(fault)?;
        *pc = running.next;
        Ok(has_ended)
    }
}

fn unsupported(what: impl std::fmt::Debug) -> Cause {
    Cause::Unsupported(format!("{what:?}"))
}

impl Running<'_> {
    /// Returns whether the instruction, which has `size` bytes at `address`, has given `End`.
    fn run(&mut self, address: u64, size: usize) -> Result<bool, Cause> {
        let results = self.evaluate(self.view.desc.semantics, true)?;
        let is_dropped = results.iter().any(|&(port, value)| port.place == Place::Written && value == 0);
        // The address is worked out before any register that it depends on is written.
        let stored = results.iter().find(|(port, _)| port.place == Place::Memory).filter(|_| !is_dropped);
        if let Some(&(port, value)) = stored {
            let range = self.accessed(port)?;
            self.memory[range.clone()].copy_from_slice(&value.to_le_bytes()[..range.len()]);
        }
        let (mut defs, mut has_ended) = (self.view.declared().filter(|(declared, _)| declared.role.is_def()), false);
        for (port, value) in results.into_iter().filter(|_| !is_dropped) {
            match port.place {
                Place::Operand => {
                    self.registers.extend(defs.next().map_or(Ok(None), |def| cell(def.1))?.zip(Some(value)))
                }
                Place::Implicit(register) => _ = self.registers.insert(Cell::Implicit(register), value),
                Place::Jump if value != 0 => {
                    let label = self.view.declared().find(|(declared, _)| declared.kind.relative);
                    let (declared, steps) = label.ok_or_else(|| Cause::Illegal("this jump has no label".into()))?;
                    self.next = address.wrapping_add_signed(declared.kind.steps.distance(steps.number(), size));
                }
                Place::JumpTo => self.next = value,
                Place::End => has_ended = true,
                Place::Trap => return Err(Cause::Trap),
                Place::Jump | Place::Memory | Place::Written => {}
                other => return Err(unsupported(other)),
            }
        }
        Ok(has_ended)
    }

    /// Each result with its port. Those that give an address may not read memory themselves.
    fn evaluate(&self, carried: Opaque, may_load: bool) -> Result<Vec<(Port, u64)>, Cause> {
        let name = || self.view.desc.mnemonic(self.target).into();
        let semantics = Semantics::of(carried).ok_or_else(|| Cause::NoSemantics(name()))?;
        let mut ports = semantics.inputs().map(|(_, port)| port).chain(semantics.outputs().iter().copied());
        if ports.any(|port| port.words() > 2 || port.optional) {
            return Err(Cause::Unsupported("a value that is optional or has more than 64 bits".into()));
        }
        let (mut rows, mut starts) = (Vec::new(), [0; MAX_INPUTS]);
        for (start, (name, port)) in starts.iter_mut().zip(semantics.inputs()) {
            let value = self.input(name, port, may_load)?;
            *start = rows.len() as u32;
            rows.extend([value as u32, (value >> 32) as u32].map(|word| [word; MAX_LANES]));
        }
        let mode = Mode { rounding: Rounding::Nearest, signalling: false, finite_halves: false };
        let context = Context { target: self.target, mode, wave_size: 1 };
        let mut outputs = vec![[0; MAX_LANES]; 2 * semantics.outputs().len()];
        semantics.run(&Lanes { rows: &rows, starts: &starts, range: 0..1, context }, &mut outputs);
        let mut words = outputs.iter().map(|row| u64::from(row[0]));
        let mut value = |port: Port| (0..port.shape.words()).zip(&mut words).map(|(at, word)| word << (32 * at)).sum();
        Ok(semantics.outputs().iter().map(|&port| (port, value(port))).collect())
    }

    fn input(&self, name: &str, port: Port, may_load: bool) -> Result<u64, Cause> {
        let held = |cell: Option<Cell>| cell.and_then(|cell| self.registers.get(&cell).copied());
        Ok(match port.place {
            Place::Operand => {
                let named = self.view.declared().find(|(declared, _)| declared.name.as_str() == name);
                let operand = named.map_or(Operand::ABSENT, |(_, operand)| operand);
                held(cell(operand)?).unwrap_or(operand.number() as u64)
            }
            Place::Implicit(register) => held(Some(Cell::Implicit(register))).unwrap_or(0),
            Place::Memory if may_load => {
                self.memory[self.accessed(port)?].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
            }
            Place::Next => self.next,
            Place::Lane | Place::Context => 0,
            other => return Err(unsupported(other)),
        })
    }

    /// The bytes of memory that hold a value of this port.
    fn accessed(&self, port: Port) -> Result<Range<usize>, Cause> {
        let of_encoding = self.view.form.and_then(|form| form.layout().facts.address);
        let results = self.evaluate(self.view.desc.facts.address.or(of_encoding), false)?;
        let address = results.first().map_or(0, |&(_, address)| address);
        let (size, room) = (port.shape.total_bits().div_ceil(8), self.memory.len());
        match usize::try_from(address) {
            Ok(start) if start.saturating_add(size) <= room => Ok(start..start + size),
            _ => Err(Cause::Access(format!("{size} bytes at {address:#x} lie outside the {room} bytes of memory"))),
        }
    }
}

/// Where an operand's value is kept, if it is a register that keeps one.
fn cell(operand: Operand) -> Result<Option<Cell>, Cause> {
    match operand.value() {
        Value::Register(Register { bank, index, width: 1 }) => Ok(Some(Cell::Numbered(bank, index))),
        Value::Register(Register { width: 2.., .. }) => Err(Cause::Unsupported("a tuple of registers".into())),
        _ => Ok(None),
    }
}
