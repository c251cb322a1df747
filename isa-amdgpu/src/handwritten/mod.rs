//! Kernels that are written by hand, from the instruction structs.

mod allocate;
mod finish;
mod prologue;

use std::fmt::Display;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering};

use opsmith_amdgpu_defs::codes::banks::{AGPR, SGPR, VGPR};
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::BuildError;
use opsmith_core::{Bank, Exists, Holds, Inst, Operand, StaticTarget, Symbol, Target, Value};
use rustc_hash::FxHashMap;

use self::prologue::Inputs;
use crate::Emit;
use crate::object::{ArgumentKind, Setting, Settings};

type Caller = &'static Location<'static>;

/// Says that the target of a [`KernelBuilder`] is chosen at run time.
pub struct RunTime;

/// Writes one kernel from instruction structs, with labels, and with physical or virtual registers.
///
/// [`finish`](Self::finish) places the virtual registers clear of the physical ones, adds the waits and the nops, and
/// writes the descriptor and the metadata. It changes no instruction, and never spills. It also reports the first wrong
/// use, with the place of the call.
///
/// With a processor as `P`, an instruction that this lacks does not compile.
pub struct KernelBuilder<P = RunTime> {
    draft: Draft,
    processor: PhantomData<P>,
}

/// A kernel so far.
struct Draft {
    name: String,
    workgroup: [u32; 3],
    target: Target,
    caller: Caller,
    lines: Vec<Line>,
    /// The bank and the width of each virtual register.
    registers: FxHashMap<u32, (Bank, u8)>,
    /// For each label, the line that it stands before, once it is placed.
    labels: FxHashMap<u32, Option<usize>>,
    /// Physical registers that the code uses without naming them.
    reserved: Vec<Operand>,
    inputs: Inputs,
    settings: Settings,
    shared_bytes: u32,
    error: Option<BuildError>,
}

struct Line {
    inst: Inst,
    caller: Caller,
}

/// No two builders share a number, so that each can tell the registers and labels of another.
fn new_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1 << 31);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl KernelBuilder {
    /// An empty kernel for `target`, which must be launched with `workgroup` work-items along x, y and z.
    #[track_caller]
    pub fn new(name: &str, workgroup: [u32; 3], target: &Target) -> Self {
        Self::with_target(name, workgroup, *target)
    }

    /// Adds an instruction.
    #[track_caller]
    pub fn push(&mut self, instruction: impl Into<Inst>) {
        self.push_inst(instruction.into());
    }
}

impl<P: StaticTarget> KernelBuilder<P> {
    /// An empty kernel for the processor `P`, which must be launched with `workgroup` work-items along x, y and z.
    #[track_caller]
    pub fn for_processor(name: &str, workgroup: [u32; 3]) -> Self {
        Self::with_target(name, workgroup, P::TARGET)
    }

    /// Adds an instruction that `P` has.
    #[track_caller]
    pub fn push<I: Instruction>(&mut self, instruction: I)
    where
        I::Requires: Holds<P>,
        <I::Requires as Holds<P>>::Answer: Exists<I, P>,
    {
        self.push_inst(instruction.into());
    }
}

impl<P> KernelBuilder<P> {
    #[track_caller]
    fn with_target(name: &str, workgroup: [u32; 3], target: Target) -> Self {
        let (name, caller, settings) = (name.into(), Location::caller(), Settings::new(&target));
        let (lines, registers, labels, reserved, inputs, shared_bytes, error) = Default::default();
        let draft = Draft {
            name,
            workgroup,
            target,
            caller,
            lines,
            registers,
            labels,
            reserved,
            inputs,
            settings,
            shared_bytes,
            error,
        };
        Self { draft, processor: PhantomData }
    }

    /// The target.
    pub fn target(&self) -> &Target {
        &self.draft.target
    }

    /// Adds an instruction without a type, such as a pair.
    #[track_caller]
    pub fn push_inst(&mut self, inst: Inst) {
        if let Err(why) = self.draft.check(&inst) {
            self.draft.fail(why);
        }
        self.draft.lines.push(Line { inst, caller: Location::caller() });
    }

    /// A new virtual VGPR.
    pub fn vgpr(&mut self) -> V {
        self.vgprs(1)
    }

    /// A new tuple of virtual VGPRs, which is aligned as the target needs. [`V::at`] gives one of them.
    pub fn vgprs(&mut self, width: u8) -> V {
        V::unplaced(self.draft.register(VGPR, width), 0).wide(width)
    }

    /// A new virtual SGPR.
    pub fn sgpr(&mut self) -> S {
        self.sgprs(1)
    }

    /// A new tuple of virtual SGPRs.
    pub fn sgprs(&mut self, width: u8) -> S {
        S::unplaced(self.draft.register(SGPR, width), 0).wide(width)
    }

    /// New virtual SGPRs with a bit for each lane.
    pub fn mask(&mut self) -> S {
        self.sgprs(mask_width(&self.draft.target))
    }

    /// A new tuple of virtual accumulation registers.
    pub fn agprs(&mut self, width: u8) -> A {
        A::unplaced(self.draft.register(AGPR, width), 0).wide(width)
    }

    /// Sets aside physical registers that the code reaches only by an index, as in `v(8).wide(16)`.
    pub fn reserve(&mut self, registers: impl Into<Operand>) {
        self.draft.reserved.push(registers.into());
    }

    /// A new label, which a branch takes as its operand.
    pub fn label(&mut self) -> Symbol {
        let id = new_number();
        self.draft.labels.insert(id, None);
        Symbol { id, relocation: 0, addend: 0 }
    }

    /// Puts a label before the next instruction.
    #[track_caller]
    pub fn place(&mut self, label: Symbol) {
        match self.draft.labels.get_mut(&label.id) {
            Some(place @ None) => *place = Some(self.draft.lines.len()),
            Some(_) => self.draft.fail("this label has its place already"),
            None => self.draft.fail("this is no label of this kernel"),
        }
    }

    /// A new label that stands before the next instruction.
    pub fn here(&mut self) -> Symbol {
        let label = self.label();
        self.place(label);
        label
    }

    /// The next argument, which is the address of a buffer. Like all inputs, it is in its registers from the start.
    pub fn buffer(&mut self, name: &str) -> S {
        let pair = self.sgprs(2);
        self.draft.inputs.add_argument(name, ArgumentKind::Buffer("global"), pair);
        pair
    }

    /// The next argument, which is passed by value and has 4, 8 or 16 bytes.
    #[track_caller]
    pub fn value(&mut self, name: &str, bytes: u8) -> S {
        if !matches!(bytes, 4 | 8 | 16) {
            self.draft.fail(format_args!("an argument has 4, 8 or 16 bytes, not {bytes}"));
        }
        let registers = self.sgprs(bytes.div_ceil(4).max(1));
        self.draft.inputs.add_argument(name, ArgumentKind::Value, registers);
        registers
    }

    /// A register of its own that starts as the work-item's place in its workgroup, along an axis from 0 to 2.
    #[track_caller]
    pub fn local_id(&mut self, axis: u32) -> V {
        let (register, axis) = (self.vgpr(), self.draft.axis(axis));
        self.draft.inputs.local_ids.push((register, axis));
        register
    }

    /// The same for the workgroup's place in the grid.
    #[track_caller]
    pub fn group_id(&mut self, axis: u32) -> S {
        let (register, axis) = (self.sgpr(), self.draft.axis(axis));
        self.draft.inputs.group_ids.push((register, axis));
        register
    }

    /// Sets aside so many bytes of LDS, and gives their address, which is a multiple of 16.
    pub fn shared(&mut self, bytes: u32) -> u32 {
        let start = self.draft.shared_bytes.checked_next_multiple_of(16).unwrap_or(u32::MAX);
        self.draft.shared_bytes = start.saturating_add(bytes);
        start
    }

    /// Chooses a setting of the descriptor that the builder does not work out, such as a float mode. Denormals are kept
    /// unless this says otherwise.
    #[track_caller]
    pub fn set(&mut self, setting: Setting, value: u32) {
        if let Err(error) = self.draft.settings.set(setting, value) {
            self.draft.fail(error);
        }
    }

    /// The kernel as a code object, an object or assembly. It has passed the [checker](crate::check).
    pub fn finish(mut self, emit: Emit) -> Result<Vec<u8>, BuildError> {
        self.draft.error.take().map_or_else(|| self.draft.finish(emit), Err)
    }
}

impl Draft {
    /// Keeps the first fault.
    #[track_caller]
    fn fail(&mut self, message: impl Display) {
        let caller = Location::caller();
        self.error.get_or_insert_with(|| BuildError::new(caller, message));
    }

    #[track_caller]
    fn axis(&mut self, axis: u32) -> u32 {
        if axis > 2 {
            self.fail(format_args!("the axes are 0, 1 and 2, not {axis}"));
        }
        axis
    }

    fn register(&mut self, bank: Bank, width: u8) -> u32 {
        let id = new_number();
        self.registers.insert(id, (bank, width));
        id
    }

    /// For each line, and for the end, whether a label stands before it.
    fn labelled(&self) -> Vec<bool> {
        let mut has_label = vec![false; self.lines.len() + 1];
        self.labels.values().flatten().for_each(|&line| has_label[line] = true);
        has_label
    }

    /// Finds what is wrong with an instruction, wherever its registers will be.
    fn check(&self, inst: &Inst) -> Result<(), String> {
        for operand in inst.operands() {
            let Value::Virtual(part) = operand.value() else { continue };
            let end = u32::from(part.offset) + u32::from(part.width);
            match self.registers.get(&part.id).filter(|(bank, _)| *bank == part.bank) {
                None => return Err("this uses a virtual register that is not of this kernel".into()),
                Some(&(_, width)) if end > width.into() || part.width == 0 => {
                    return Err(format!("this uses {end} register(s) of a tuple that has {width}"));
                }
                Some(_) => {}
            }
        }
        crate::binary::check_standing_alone(inst, &self.target, |label| self.labels.contains_key(&label))
    }
}
