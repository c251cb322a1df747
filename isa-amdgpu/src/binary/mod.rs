//! Reads machine code for tools: its instructions, what they read and write, its blocks and its live registers. An
//! [`Editor`] puts instructions in and takes them out.

mod blocks;
mod edit;
mod graph;
mod lines;
mod liveness;
mod registers;
mod room;

use opsmith_amdgpu_defs::classes;
use opsmith_codegen::object::SectionId;
use opsmith_core::{Inst, Target};

pub use self::blocks::Block;
pub use self::edit::Editor;
pub(crate) use self::lines::{check_standing_alone, label_in, line_of};
pub use self::liveness::Liveness;
pub(crate) use self::registers::codes_of;
pub use self::registers::{RegisterSet, Touched};
use crate::object::{Descriptor, ObjectFile};
use crate::ordering::Purpose;
use crate::ordering::units::{Reader, Unit, units};

/// A kernel or a function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its symbol. Code before the first has none.
    pub name: Option<String>,
    /// Its descriptor, if it is a kernel.
    pub descriptor: Option<Descriptor>,
    /// What it is decoded for, with its own wave size.
    pub target: Target,
    /// Its instructions in order, without the padding after them. Words that are no instruction are left out.
    pub instructions: Vec<Located>,
    /// Its basic blocks in order. The first is the entry.
    pub blocks: Vec<Block>,
}

/// An instruction at its place.
#[derive(Clone, Debug)]
pub struct Located {
    /// The instruction.
    pub inst: Inst,
    /// Its address, as a listing shows it.
    pub address: u64,
    /// Its size in bytes.
    pub size: usize,
    /// The registers that it writes, named or not.
    pub defs: RegisterSet,
    /// Those that it reads. One of which it keeps a part is among them.
    pub uses: RegisterSet,
    /// Its section, and its offset there.
    place: (SectionId, usize),
    /// The place of the `s_clause` that covers it, if one does.
    clause: Option<(SectionId, usize)>,
}

/// Calls `visit` with each kernel and function of a file, in the order of their places. Only one is decoded at a time.
pub fn each_function<E>(file: &ObjectFile<'_>, mut visit: impl FnMut(Function) -> Result<(), E>) -> Result<(), E> {
    let (kernels, mut readers) = (file.kernels(), Vec::new());
    units(file, &kernels, &file.code_target()).iter().try_for_each(|unit| {
        visit(Function::read(file, unit, Reader::for_target(&mut readers, &unit.target, Purpose::Report)))
    })
}

/// All of them.
pub fn functions(file: &ObjectFile<'_>) -> Vec<Function> {
    let mut all = Vec::new();
    let Ok(()) = each_function::<std::convert::Infallible>(file, |function| {
        all.push(function);
        Ok(())
    });
    all
}

impl Function {
    fn read(file: &ObjectFile<'_>, unit: &Unit<'_>, reader: &mut Reader) -> Self {
        reader.read(file, unit);
        let (section, steps) = (&file.object[unit.section], &reader.analysis.routine.steps);
        // Linkers pad with zeros, which some processors decode.
        let is_padding = |at: usize| {
            steps[at].desc.is_none_or(|desc| desc.facts.classes.contains(classes::FILLER))
                || section.bytes[reader.offsets[at]..reader.offsets[at + 1]].iter().all(|&byte| byte == 0)
        };
        let count = (0..steps.len()).rposition(|at| !is_padding(at)).map_or(0, |last| last + 1);
        // For each step, its place among the instructions. The steps of a clause end before `covered`.
        let (mut instructions, mut numbers, mut clause, mut covered) =
            (Vec::with_capacity(count), vec![None; count], None, 0);
        for (at, step) in steps[..count].iter().enumerate().filter(|(_, step)| step.desc.is_some()) {
            let offset = reader.offsets[at];
            let Ok((inst, size)) = reader.decoder.decode(&section.bytes[offset..unit.range.end]) else { continue };
            let (Touched { defs, uses }, place) = (Touched::by(inst, &unit.target), (unit.section, offset));
            let address = section.address.wrapping_add(offset as u64);
            numbers[at] = Some(instructions.len());
            instructions.push(Located {
                inst: inst.clone(),
                address,
                size,
                defs,
                uses,
                place,
                clause: clause.filter(|_| at < covered),
            });
            if step.traits.is(classes::CLAUSE) {
                (clause, covered) = (Some(place), at + 1 + usize::from(step.number));
            }
        }

        let blocks = blocks::of(&steps[..count], &numbers);
        let (name, descriptor) = (unit.name.map(str::to_owned), unit.kernel.map(|kernel| kernel.descriptor));
        Self { name, descriptor, target: unit.target, instructions, blocks }
    }
}
