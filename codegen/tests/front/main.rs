//! Tests of the target-neutral half of the compiler, through its public API.

mod arithmetic;
mod control_flow;
mod modules;
mod passes;
mod reader;
mod select;

use opsmith_codegen::driver::Request;
use opsmith_codegen::interpreter::{Lanes, Memory, Stop, Thread};
use opsmith_codegen::ir::{Divergence, Function, Intrinsic, Module, Op, Scope, Target, Type, Value};
use opsmith_codegen::{analysis::Loops, llvm, passes as shared};

const LANE_ID: Intrinsic = Intrinsic::named("llvm.toy.lane");

/// A machine with 32-bit addresses in space 3, 16-byte accesses, a packed minimum and one atomic operation.
struct Toy;

impl Target for Toy {
    fn pointer_bits(&self, space: u8) -> Option<u8> {
        [Some(64), Some(64), None, Some(32), Some(64), Some(32)].get(usize::from(space)).copied().flatten()
    }

    fn is_kernel_convention(&self, convention: &str) -> bool {
        convention.ends_with("_kernel")
    }

    fn annotations(&self) -> Option<&str> {
        Some("toy.annotations")
    }

    fn scope(&self, name: &str) -> Option<Scope> {
        match name {
            "workgroup" => Some(Scope::Workgroup),
            "agent" => Some(Scope::Device),
            _ => None,
        }
    }

    fn is_pure(&self, intrinsic: Intrinsic) -> bool {
        intrinsic == LANE_ID
    }

    fn divergence(&self, function: &Function, value: Value) -> Divergence {
        if function[value].intrinsic() == Some(LANE_ID) { Divergence::Always } else { Divergence::WithOperands }
    }

    fn keeps_vector(&self, op: Op, ty: Type) -> bool {
        matches!(op, Op::MinNum | Op::Bitcast) && ty == Type::BF16.with_lanes(2)
    }

    fn keeps_vector_access(&self, ty: Type, _space: u8, align: u32) -> bool {
        ty.lanes.is_power_of_two() && ty.bytes() <= align.min(16)
    }

    fn has_atomic(&self, op: Op, _ty: Type, _space: u8) -> bool {
        op == Op::AtomicAdd
    }
}

fn read(text: &str) -> Module {
    llvm::read(text.as_bytes(), &Toy).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn prepare(function: &mut Function) -> Loops {
    shared::prepare(function, &Toy, &Default::default(), &Request { verify: true, ..Request::new(&[]) }).unwrap()
}

/// The linked module with its first function as a kernel, after the shared passes.
fn link(sources: &[&[u8]]) -> Result<Module, String> {
    let request = Request { verify: true, ..Request::new(sources) };
    let describe =
        |faults| request.locate(faults).iter().map(|it| format!("{}:{}", it.source, it.diagnostic)).collect::<String>();
    let mut module = request.read(&Toy).map_err(|fault| describe(vec![fault]))?;
    module.functions.first_mut().into_iter().for_each(|first| first.is_kernel = true);
    let prepared = |_, mut function| shared::prepare(&mut function, &Toy, &module.globals, &request).map(|_| function);
    let functions = request.each_kernel(module.functions, prepared).map_err(describe)?;
    Ok(Module { functions, ..module })
}

fn compile(source: &[u8]) -> Result<Module, String> {
    link(&[source]).map_err(|message| message[2..].to_owned())
}

fn start<'m>(module: &'m Module, function: &'m Function, args: &[u128], memory: &mut Memory) -> Thread<'m> {
    Thread::new(module, function, &args.iter().map(|&arg| Lanes::from_elem(arg, 1)).collect::<Vec<_>>(), memory)
}

/// Runs to the end of a block, and gives the results if that ends the thread. Every intrinsic gives `id`.
fn run_block(thread: &mut Thread, id: u128, memory: &mut Memory) -> Option<Vec<u128>> {
    loop {
        match thread.run(memory).unwrap_or_else(|error| panic!("{error}\n{}", thread.function())) {
            Stop::Called(call) => thread.set(call, Lanes::from_elem(id, 1)),
            Stop::Jumped => return None,
            Stop::Returned(results) => return Some(results.into_iter().flatten().collect()),
        }
    }
}

/// The results of the first function for the thread `id`.
fn run_as(module: &Module, id: u128, args: &[u128]) -> Vec<u128> {
    let memory = &mut Memory::new(&module.globals);
    let mut thread = start(module, &module.functions[0], args, memory);
    std::iter::repeat_with(|| run_block(&mut thread, id, memory)).flatten().next().unwrap()
}

fn run(module: &Module, args: &[u128]) -> Vec<u128> {
    run_as(module, 0, args)
}

/// A xorshift generator, so that a seed always gives the same case.
struct Random(u64);

impl Random {
    fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as usize % limit
    }
}
