//! Runs one kernel in the interpreter and in the emulators.

use std::panic::{AssertUnwindSafe, catch_unwind};

use opsmith::driver::Request;
use opsmith::emulator::{Kernel, Launch};
use opsmith::{amdgpu, nvptx};
use opsmith_codegen::interpreter::{Lanes, Memory, Stop, Thread};
use opsmith_codegen::ir::{Divergence, Function, Intrinsic, Layout, Op, Scope, Target, Type, Value};

use crate::kernel::{Dialect, INPUT_BYTES, ROW_BYTES};

/// What a launch passes.
pub struct Inputs {
    threads: u32,
    bytes: Vec<u8>,
    number: u32,
}

impl Inputs {
    pub fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(!seed);
        let threads = if random.u8(..8) == 0 { random.u32(33..=70) } else { random.u32(3..=9) };
        let byte = |_| if random.u8(..4) == 0 { [0, 0, 0x3f, 0x80, 0xff][random.usize(..5)] } else { random.u8(..) };
        Self { threads, bytes: (0..INPUT_BYTES).map(byte).collect(), number: random.u32(..) }
    }

    /// Each thread has a row, and all share the one before those.
    fn output_bytes(&self) -> usize {
        (self.threads as usize + 1) * ROW_BYTES
    }
}

/// The verdict on each processor.
pub fn compare(text: &str, cpus: &[&str], inputs: &Inputs) -> Vec<Result<(), String>> {
    let expected = interpret(&Dialect::PTX.spell(text), inputs);
    let verdict = |cpu: &&str| {
        let run = || emulate(&Dialect::of(cpu).spell(text), cpu, inputs);
        let actual = catch_unwind(AssertUnwindSafe(run)).map_err(|_| "panic")??;
        let Some(at) = expected.iter().zip(&actual).position(|(one, other)| one != other) else { return Ok(()) };
        let [actual, expected] = [&actual, &expected].map(|bytes| &bytes[at & !7..][..8]);
        Err(format!(
            "wrong at byte {} of row {}: {actual:02x?} for {expected:02x?}",
            (at % ROW_BYTES) & !7,
            at / ROW_BYTES
        ))
    };
    cpus.iter().map(verdict).collect()
}

/// The launch as JSON, with the interpreter's answers.
pub fn launch_file(text: &str, inputs @ Inputs { threads, bytes, number }: &Inputs) -> String {
    let expected: Vec<_> = interpret(text, inputs).as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
    format!(
        r#"{{"kernel": "k", "grid": [1, 1, 1], "block": [{threads}, 1, 1], "args": [
{{"type": "u64", "buffer_len": {}, "expect": {expected:?}}},
{{"type": "u8", "buffer": {bytes:?}}},
{{"type": "u32", "value": {number}}}, {{"type": "u32", "value": {threads}}}]}}"#,
        expected.len()
    )
}

fn emulate(text: &str, cpu: &str, inputs: &Inputs) -> Result<Vec<u8>, String> {
    let sources = [text.as_bytes()];
    let request = Request { verify: true, ..Request::new(&sources) };
    let refusal = |faults: opsmith::Faults<opsmith::driver::Fault>| faults[0].diagnostic.to_string();
    let kernel: Box<dyn Kernel> = if cpu.starts_with("sm") {
        let ptx = nvptx::compile_request(&request, &nvptx::target(cpu, None).unwrap()).map_err(refusal)?;
        Box::new(nvptx::emulator::Kernel::new(ptx.as_bytes(), "k").map_err(|error| error.to_string())?)
    } else {
        let (name, features) = cpu.strip_suffix("+wave64").map_or((cpu, ""), |name| (name, "+wavefrontsize64"));
        let target = amdgpu::features::FAMILY.target(name).unwrap().adjusted(features).unwrap();
        let object = amdgpu::compile_request(&request, &target, amdgpu::Emit::CodeObject).map_err(refusal)?;
        Box::new(amdgpu::emulator::Kernel::new(&object, "k").map_err(|error| error.to_string())?)
    };
    let mut output = vec![0_u8; inputs.output_bytes()];
    let launch = Launch::new([1; 3], [inputs.threads, 1, 1]).buffer(&mut output).input(&inputs.bytes);
    let mut launch = launch.value(inputs.number).value(inputs.threads);
    (launch.threads, launch.step_limit) = (Some(1), 2_000_000);
    launch.run(&*kernel).map_err(|error| format!("wrong: {error}"))?;
    Ok(output)
}

/// The threads take turns from one barrier to the next.
fn interpret(text: &str, inputs: &Inputs) -> Vec<u8> {
    let module = opsmith_codegen::llvm::read(text.as_bytes(), &Plain).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let memory = &mut Memory::new(&module.globals);
    let [output, input] = [&vec![0; inputs.output_bytes()], &inputs.bytes].map(|bytes| {
        let start = memory.allocate(Layout { size: bytes.len() as u32, align: 256 }) as usize;
        memory.bytes[start..].copy_from_slice(bytes);
        start
    });
    let args = [output as u128, input as u128, inputs.number.into(), inputs.threads.into()]
        .map(|arg| Lanes::from_elem(arg, 1));
    let start = |id| (id, Thread::new(&module, &module.functions[0], &args, memory));
    let mut threads: Vec<_> = (0..inputs.threads).map(start).collect();
    while !threads.is_empty() {
        threads.retain_mut(|(id, thread)| {
            loop {
                match thread.run(memory).unwrap_or_else(|error| panic!("{error}\n{text}")) {
                    Stop::Called(call) if thread.function()[call].ty == Type::VOID => return true,
                    Stop::Called(call) => thread.set(call, Lanes::from_elem((*id).into(), 1)),
                    Stop::Jumped => {}
                    Stop::Returned(_) => return false,
                }
            }
        });
    }
    memory.bytes[output..][..inputs.output_bytes()].to_vec()
}

/// Enough of a target for the reader.
struct Plain;

impl Target for Plain {
    fn pointer_bits(&self, _: u8) -> Option<u8> {
        Some(64)
    }

    fn is_kernel_convention(&self, convention: &str) -> bool {
        convention == "ptx_kernel"
    }

    fn scope(&self, _: &str) -> Option<Scope> {
        Some(Scope::Workgroup)
    }

    fn is_pure(&self, _: Intrinsic) -> bool {
        false
    }

    fn divergence(&self, _: &Function, _: Value) -> Divergence {
        Divergence::Always
    }

    fn keeps_vector(&self, _: Op, _: Type) -> bool {
        true
    }

    fn keeps_vector_access(&self, _: Type, _: u8, _: u32) -> bool {
        true
    }

    fn has_atomic(&self, _: Op, _: Type, _: u8) -> bool {
        true
    }
}
