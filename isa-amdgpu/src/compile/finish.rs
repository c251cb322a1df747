//! The steps after register allocation, and then bytes or text.

use std::fmt::{self, Write};

use opsmith_amdgpu_defs::classes::READS_PC;
use opsmith_amdgpu_defs::counters::Flat;
use opsmith_codegen::driver::Request;
use opsmith_codegen::ir::{EntityRef, Global, Globals};
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::{Diagnostic, EncodeError, Inst, Operand, Place, Symbol, Target, Text, Value};

use super::lower::Lowered;
use super::output::Machine;
use super::{branches, hints, pairs, shorten};
use crate::object::{relocation, spelling};
use crate::ordering;

/// The final code of one kernel.
pub(super) struct Program<'a> {
    target: &'a Target,
    code: Code,
    pub machine: Machine,
}

impl<'a> Program<'a> {
    /// Takes the code, whose registers are allocated, and finishes it. A fault without a place is blamed on `place`.
    pub fn new(
        lowered: &mut Lowered,
        flat: Flat,
        target: &'a Target,
        request: &Request,
        place: Place,
    ) -> Result<Self, Diagnostic> {
        let show = |pass, code: &Code| request.after(pass, &listing(code, target));
        shorten::shorten(lowered, target, place)?;
        let mut code = std::mem::take(&mut lowered.code);
        branches::straighten(&mut code, target);
        show("shorten", &code);
        pairs::pair(&mut code, target);
        ordering::mend(&mut code, target, flat, lowered.overwrites_loaded);
        let mut has_islands = false;
        loop {
            let hints = hints::Hints::add(&mut code, target);
            let obstacle = match encode(&code, target) {
                Ok(machine) => {
                    show("waits", &code);
                    return Ok(Self { target, code, machine });
                }
                Err(obstacle) => obstacle,
            };
            hints.remove(&mut code);
            match obstacle {
                Obstacle::Illegal(error) => return Err(Diagnostic::new(place, error.to_string())),
                Obstacle::Misread(branches) => branches::lengthen(&mut code, &branches, target),
                Obstacle::OutOfReach if has_islands => {
                    return Err(Diagnostic::new(place, "a branch in this kernel cannot reach its goal"));
                }
                Obstacle::OutOfReach => {
                    (code, has_islands) = (branches::add_islands(&code, target), true);
                    ordering::mend(&mut code, target, flat, lowered.overwrites_loaded);
                }
            }
        }
    }

    /// The assembly text. `kernel` keeps its labels apart from those of other kernels.
    pub fn text(self, kernel: usize, globals: &Globals) -> String {
        let (mut text, mut references) = (String::new(), self.machine.references.iter());
        for (index, item) in words(&self.code) {
            let mut inst = match item {
                Item::Label(label) => {
                    _ = writeln!(text, ".L{kernel}_{}:", label.0);
                    continue;
                }
                _ => word(&self.code, index),
            };
            let (is_branch, mut name) = (Item::Inst(inst.view()).target().is_some(), [String::new()]);
            for operand in inst.operands_mut() {
                let Value::Symbol(symbol) = operand.value() else { continue };
                let reference = if is_branch { None } else { references.next() };
                name[0] = match reference.and_then(|it| relocation::Kind::of(it.kind)) {
                    Some(kind) => {
                        format!("{}{}", spelling::symbol(&globals[Global::new(symbol.id as usize)].name), kind.operator)
                    }
                    None => format!(".L{kernel}_{}", symbol.id),
                };
                *operand =
                    Value::Symbol(Symbol { id: 0, relocation: 0, addend: reference.map_or(0, |it| it.addend) }).into();
            }
            let mut line = Text::new();
            inst.print(self.target, &name, &mut line);
            _ = writeln!(text, "\t{}", String::from_utf8_lossy(line.as_bytes()));
        }
        text
    }
}

/// Machine code at any stage, for people.
pub(super) fn listing<'a>(code: &'a Code, target: &'a Target) -> impl fmt::Display + 'a {
    let operand = |operand: &Operand| {
        let names = opsmith_amdgpu_defs::codes::banks::NAMES;
        let text = match operand.value() {
            Value::Virtual(it) => format!("%{}{}[{}+{}]", names[usize::from(it.bank.0)], it.id, it.offset, it.width),
            Value::Register(it) => format!("{}[{}+{}]", names[usize::from(it.bank.0)], it.index, it.width),
            Value::Integer(number) => number.to_string(),
            Value::Symbol(symbol) => format!("{}{}", if symbol.relocation == 0 { "L" } else { "@" }, symbol.id),
            _ => "off".into(),
        };
        operand.flags.iter_names().fold(text, |text, (flag, _)| format!("{}({text})", flag.to_lowercase()))
    };
    fmt::from_fn(move |out| {
        code.items().try_for_each(|item| match item {
            Item::Label(label) => writeln!(out, "L{}:", label.0),
            Item::Copy { to, from } => writeln!(out, "  copy {}, {}", operand(&to), operand(&from)),
            Item::Opaque { id, operands, .. } => {
                writeln!(out, "  opaque{id} {}", operands.iter().map(operand).collect::<Vec<_>>().join(", "))
            }
            Item::Inst(view) => {
                let given = view.declared().filter(|(declared, own)| *own != declared.kind.default);
                let given: Vec<_> =
                    given.map(|(declared, own)| format!("{}={}", declared.name.as_str(), operand(&own))).collect();
                writeln!(out, "  {} {}", view.desc.mnemonic(target), given.join(" "))
            }
        })
    })
}

/// The items with their positions, but for the second of each pair.
fn words(code: &Code) -> impl Iterator<Item = (usize, Item<'_>)> {
    code.items().enumerate().filter(|&(_, item)| !pairs::is_second(item))
}

/// The instruction at this position, with its partner if it has one.
fn word(code: &Code, index: usize) -> Inst {
    let Item::Inst(view) = code.item(index) else { unreachable!("only instructions and labels are left") };
    match (index + 1 < code.items().len()).then(|| code.item(index + 1)) {
        Some(item @ Item::Inst(second)) if pairs::is_second(item) => Inst::from(view).paired_with(second),
        _ => view.into(),
    }
}

/// Why code has no bytes.
enum Obstacle {
    Illegal(EncodeError),
    OutOfReach,
    /// The processor would take the branches with these numbers wrongly.
    Misread(Vec<usize>),
}

fn encode(code: &Code, target: &Target) -> Result<Machine, Obstacle> {
    let mut machine = Machine { bytes: Vec::with_capacity(8 * code.items().len()), references: Vec::new() };
    let (mut places, mut branches, mut counter) = (vec![0; code.label_count()], Vec::new(), 0);
    for (index, item) in words(code) {
        match item {
            Item::Label(label) => {
                places[label.0 as usize] = machine.bytes.len();
                continue;
            }
            Item::Inst(view) if !code.bytes(index).is_empty() && !view.desc.facts.classes.contains(READS_PC) => {
                machine.bytes.extend_from_slice(code.bytes(index));
                continue;
            }
            _ => {}
        }
        let mut inst = word(code, index);
        let (start, mut symbol) = (machine.bytes.len(), None);
        for operand in inst.operands_mut() {
            if let Value::Symbol(own) = operand.value() {
                let flags =
                    if own.relocation == 0 { opsmith_core::Flags::empty() } else { opsmith_core::Flags::LITERAL };
                (symbol, *operand) = (Some(own), Operand::integer(0).with_flags(flags));
            }
        }
        machine.bytes.extend_from_slice(&inst.encode(target).map_err(Obstacle::Illegal)?);
        let end = machine.bytes.len();
        match (item.target(), symbol) {
            (Some(label), _) => branches.push((index, label, start..end)),
            (_, Some(Symbol { id, relocation: kind, .. })) => {
                // The literal comes last, and must hold the distance from where the program counter was read.
                let (offset, global) = (end as u64 - 4, Global::new(id as usize));
                machine.references.push(super::output::Reference {
                    offset,
                    kind: kind.into(),
                    global,
                    addend: offset as i64 - counter,
                });
            }
            _ if inst.desc().facts.classes.contains(READS_PC) => counter = end as i64,
            _ => {}
        }
    }
    let mut misread = Vec::new();
    for (number, (index, label, span)) in branches.into_iter().enumerate() {
        let bytes = places[label.0 as usize] as i64 - span.end as i64;
        let words = i16::try_from(bytes / 4).map_err(|_| Obstacle::OutOfReach)?;
        misread.extend(ordering::units::is_faulty_distance(bytes, target).then_some(number));
        let mut inst = word(code, index);
        let last = inst.desc().operands.len() - 1;
        inst.operands_mut()[last] = Operand::integer(words.into());
        machine.bytes[span].copy_from_slice(&inst.encode(target).map_err(Obstacle::Illegal)?);
    }
    if misread.is_empty() { Ok(machine) } else { Err(Obstacle::Misread(misread)) }
}
