//! Branches, calls, the ways to end, and what else steers a thread.

use opsmith_core::{Inst, Kind, Operand, View};

use crate::operands::tools::*;

operands! {
    /// The label of a `.branchtargets`.
    pub struct BranchTargets: PASSIVE = Slot::symbol(&[Named::BranchTargets]);
    /// A function, or a register with the address of one.
    pub struct Callee from U64 =
        Slot::register(DataType::U64).also_holding(Registers::of(DataType::U32)).naming(&[Named::Function]);
    /// The label of a part of the `.metadata_section`.
    pub struct Event = Slot::symbol(&[Named::Event]);
    /// What an indirect call may reach: a prototype, a list of functions, or an array of their addresses.
    pub struct Callees: PASSIVE = Slot::symbol(&[Named::Prototype, Named::CallTargets, Named::Global, Named::Const]);
}

/// The arguments or the results of a call: registers, constants and `.param` variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Passed(pub Vec<Operand>);

written!(Passed);

impl OperandType for Passed {
    const KIND: &'static Kind = &Slot::kind(
        &const {
            let any = Registers::sized(DataType::B8, 8, 128).or(Registers::only(DataType::Pred));
            let parameters = &[Named::Argument, Named::Parameter, Named::Result, Named::KernelParameter];
            let slot = Slot::register(DataType::B64).holding(any).naming(parameters);
            Slot { group: Group::Parentheses, ..slot.taking(Takes::CONSTANT.union(Takes::SINK)) }
        },
        &[],
    );

    fn from_operand(operand: Operand) -> Self {
        Self(vec![operand])
    }

    fn to_operand(&self) -> Operand {
        self.0.first().copied().unwrap_or_default()
    }

    fn store(&self, inst: &mut Inst, index: usize) {
        inst.operands_mut()[index] = inst.list(self.0.iter().copied());
    }

    fn load(view: View<'_>, index: usize) -> Self {
        Self(view.list(index).to_vec())
    }
}

switches! {
    /// the operand `condition` decides.
    pub struct Conditional = "cond";
}

words! {
    /// What a kernel does about those that depend on it, or that it depends on.
    pub enum Dependency { LaunchDependents = "launch_dependents", Wait = "wait" }
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }

    group(encoding = PTX) {
        /// Goes on at a label.
        #[instruction(semantics = Jump(true))]
        pub struct Bra { pub target: Label, ..Guarded, pub uni: Uni }

        /// Goes on at the label with this index in a list.
        #[instruction(name = "brx.idx", predicate = ptx60, semantics = Choose(index))]
        pub struct Brx { pub index: Src<U32>, pub targets: BranchTargets, ..Guarded, pub uni: Uni }

        /// Calls a function. The module checks the lists against its signature.
        #[derive(Clone, Debug, PartialEq)]
        #[instruction(require(callee(register) <=> targets), semantics = CallTo(callee))]
        pub struct Call {
            #[def] pub results: Option<Passed>, pub callee: Callee, pub arguments: Option<Passed>, ..Guarded,
            pub targets: Option<Callees>, pub uni: Uni,
        }

        /// Leaves the function.
        #[instruction(semantics = Return)]
        pub struct Ret { ..Guarded, pub uni: Uni }

        /// Ends the thread.
        #[instruction(select = unreachable(), semantics = End, select = nvvm::exit())]
        pub struct Exit { ..Guarded }

        /// Ends the kernel with an error.
        #[instruction(select = "llvm.trap"(), semantics = Trap)]
        pub struct Trap { ..Guarded }

        /// Stops for a debugger.
        #[instruction(semantics = Trap, select = "llvm.debugtrap"())]
        pub struct Brkpt { ..Guarded }

        /// Sleeps for about this many nanoseconds.
        #[instruction(predicate = all(sm70.., ptx62), form(types(u32)), semantics = (),
            select = nvvm::nanosleep(time))]
        pub struct Nanosleep<T: Scalar> { pub time: Src<T>, ..Guarded }

        /// Counts one of the profiler's events.
        #[instruction(require(event(0..=15)), semantics = ())]
        pub struct Pmevent { pub event: Imm, ..Guarded }

        /// Counts those whose bits are set.
        #[instruction(name = "pmevent.mask", require(events(0..=0xffff)), semantics = ())]
        pub struct PmeventMask { pub events: Imm, ..Guarded }

        group(name = "trace.mark", predicate = all(sm107f, ptx95), require(id(0..=4095), .cond <=> condition, !condition(constant))) {
            shape Marked { pub id: Imm, pub condition: Option<Src<Pred>> }

            /// Records the time for the profiler, if the `condition` holds.
            #[instruction]
            pub struct TraceMark { ..Marked, ..Guarded, pub event: Option<Event>, pub conditional: Conditional }

            /// Records a `payload` with it.
            #[instruction(form(types(b32, b64)))]
            pub struct TraceMarkValue<T: Scalar> {
                ..Marked, pub payload: Src<T>, ..Guarded, pub event: Option<Event>, pub conditional: Conditional,
            }
        }

        for (Name, word, what) in [(Inc, "inc", "Raises"), (Dec, "dec", "Lowers")] {
            /// {what} the number of registers that each thread of the warpgroup has.
            #[instruction(name = "setmaxnreg.{word}", prefix = "sync.aligned", suffix = "u32",
                predicate = all(sm90.., family_specific, ptx80), require(count(24..=256), count(multiple_of_8)),
                semantics = ())]
            pub struct Setmaxnreg $Name { pub count: Imm, ..Guarded }
        }

        /// Lets the kernels that depend on this one start, or waits for those that it depends on.
        #[instruction(predicate = all(sm90.., ptx78), semantics = (),
            select = nvvm::griddepcontrol(),
            select = nvvm::griddepcontrol_launch_dependents().with(action = Dependency::LaunchDependents))]
        pub struct Griddepcontrol { pub action: Dependency, ..Guarded }
    }
}
