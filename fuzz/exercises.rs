//! What each fuzz target does with an input. The tests replay the inputs in `found` through the same functions.
//!
//! Where a target is needed, the input's first line names it, as in `gfx1100 +wavefrontsize64`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Cursor};
use std::num::NonZero;

use opsmith::amdgpu::binary::{Editor, functions};
use opsmith::amdgpu::check::{self, Checker};
use opsmith::amdgpu::instructions::{SEndpgm, SNop, VMovB32};
use opsmith::amdgpu::object::{ArgumentKind, Header, ObjectFile, link};
use opsmith::amdgpu::prelude::{s, v};
use opsmith::amdgpu::{self, AMDGPU, Dialect, Disassembly, DisassemblyOptions, Emit, KernelBuilder};
use opsmith::asm::{self, Assembler, Shown, Source};
use opsmith::driver::Request;
use opsmith::emulator::{Argument, Kernel, Launch, LaunchFile};
use opsmith::{Decoder, Parser, Target, Text, nvptx};

/// Longer launches only slow the search.
const MAX_WORK_ITEMS: u64 = 512;
const MAX_STEPS: u64 = 2000;
/// How much machine code is run.
const MAX_WORDS: usize = 32;

fn first_line(input: &[u8]) -> Option<(&str, &[u8])> {
    let end = input.iter().position(|&byte| byte == b'\n')?;
    Some((str::from_utf8(&input[..end]).ok()?, &input[end + 1..]))
}

fn amdgpu_target(line: &str) -> Option<Target> {
    let (name, changes) = line.split_once(' ').unwrap_or((line, ""));
    amdgpu::target(name).ok()?.adjusted(changes).ok()
}

fn for_amdgpu(input: &[u8]) -> Option<(Target, &[u8])> {
    first_line(input).and_then(|(line, rest)| Some((amdgpu_target(line)?, rest)))
}

/// Runs a small workgroup. Each parameter of eight bytes gets a buffer, and any other small numbers.
fn run(kernel: &dyn Kernel, parameter_sizes: impl Iterator<Item = u64>) {
    let numbers =
        |size: u64| [3, 0, 0, 0].into_iter().cycle().take(if size == 8 { 1024 } else { size.min(64) as usize });
    let mut values: Vec<Vec<u8>> = parameter_sizes.map(|size| numbers(size).collect()).collect();
    let mut launch = Launch::new([1; 3], [40, 1, 1]);
    for bytes in &mut values {
        launch.arguments.push(if bytes.len() > 64 { Argument::Buffer(bytes) } else { Argument::Value(bytes.clone()) });
    }
    launch.step_limit = MAX_STEPS;
    _ = launch.run(kernel).map_err(|error| error.to_string());
}

/// A code object whose kernel `k` has many registers, and the place of its nops.
type Nops = (Vec<u8>, usize);

fn kernel_of_nops(target: &Target) -> Option<Nops> {
    let (mut k, nop) = (KernelBuilder::new("k", [40, 1, 1], target), SNop::new(7));
    k.reserve(v(0).wide(255));
    k.reserve(s(0).wide(96));
    k.shared(1024);
    (0..MAX_WORDS).for_each(|_| k.push(nop));
    k.push(SEndpgm::new());
    let (object, nops) =
        (k.finish(Emit::CodeObject).ok()?, opsmith::Inst::from(nop).encode(target).ok()?.repeat(MAX_WORDS));
    let start = object.windows(nops.len()).position(|bytes| bytes == nops)?;
    Some((object, start))
}

fn run_machine_code(target: &Target, code: &[u8]) {
    thread_local!(static KERNELS: RefCell<HashMap<String, Option<Nops>>> = RefCell::default());
    let known = KERNELS
        .with_borrow_mut(|known| known.entry(format!("{target:?}")).or_insert_with(|| kernel_of_nops(target)).clone());
    let Some((mut object, start)) = known else { return };
    object[start..][..4 * MAX_WORDS].iter_mut().zip(code).for_each(|(old, new)| *old = *new);
    run(&amdgpu::emulator::Kernel::new(&object, "k").unwrap(), [].into_iter());
}

/// Runs, decodes and prints machine code. A warm decoder must agree with a new one, and the text goes to the parser.
pub fn machine_code(input: &[u8]) {
    let Some((target, mut code)) = for_amdgpu(input) else { return };
    run_machine_code(&target, code);
    let (mut decoder, mut parser) = (Decoder::new(&AMDGPU, &target), Parser::new(&AMDGPU, &target));
    while !code.is_empty() {
        let [first, second] = [(); 2].map(|()| {
            let mut text = Text::new();
            let size = decoder.disassemble(code, &mut text).map(|(_, size)| size).map_err(|error| error.to_string());
            size.map(|size| (size, text.to_string()))
        });
        assert_eq!(first, second);
        if let Ok((_, text)) = &first {
            _ = decoder.decode(code).map(|(inst, _)| (inst.view().effects(&target), inst.view().timing(&target)));
            _ = parser.parse(text);
        }
        code = code.get(first.map_or(4, |(size, _)| size)..).unwrap_or_default();
    }
}

/// Assembles a source, with and without its missing waits, and writes, links and checks the result.
pub fn assembly(input: &[u8]) {
    let Some((target, text)) = for_amdgpu(input) else { return };
    let (source, dialect) = (Source::new("k.s", text), || Dialect::new(Header::new(target)));
    let assembler = Assembler { threads: NonZero::new(1), ..Assembler::new(&AMDGPU, &target) };
    _ = asm::disassemble_hex(&AMDGPU, &target, &asm::decode_text(text), true);
    let mut own = dialect();
    let Ok(assembly) = assembler.assemble(&mut own, &source) else { return };
    if assembly.object.sections.iter().any(|section| section.size() > 1 << 16) {
        return;
    }
    let file = ObjectFile::new(own.header(), assembly.object);
    _ = (file.write(), link(&[("k.o", &file)]));
    _ = Checker::new(check::Options::default()).source(&assembler, &mut dialect(), &source);
    let assembler = Assembler { transcript: Some(Shown::Encodings), ..assembler };
    _ = amdgpu::ordering::assemble_mended(&assembler, &mut dialect(), &source);
}

/// Checks, measures, prints and runs a PTX module. What is printed must be read again.
pub fn ptx(input: &[u8]) {
    let is_legal = nvptx::check(input, None).is_ok();
    _ = nvptx::stats(input).map(|stats| stats.to_string());
    let module = nvptx::Module::parse(input);
    assert_eq!(module.is_ok(), is_legal);
    let Ok(module) = module else { return };
    nvptx::check(module.to_string().as_bytes(), None).expect("a printed module is legal");
    for function in &module.functions {
        if let Ok(kernel) = nvptx::emulator::Kernel::new(input, &function.name) {
            run(&kernel, function.signature.parameters.iter().map(|&parameter| module[parameter].size()));
        }
    }
}

/// Compiles IR text, and verifies the output of each pass. Without inline assembly, the result must pass its checker.
pub fn ir(input: &[u8]) {
    let Some((line, text)) = first_line(input) else { return };
    let (sources, is_all_ours) = ([text], !text.windows(3).any(|word| word == b"asm"));
    let mut request = Request::new(&sources);
    request.verify = true;
    if let Some(target) = amdgpu_target(line) {
        let object = amdgpu::compile_request(&request, &target, Emit::CodeObject).ok().filter(|_| is_all_ours);
        let findings = object.map(|object| Checker::new(check::Options::default()).file(Cursor::new(object)).unwrap());
        assert_eq!(findings.unwrap_or_default().first().map(|finding| &finding.message), None);
    } else if let Ok(target) = nvptx::target(line, None) {
        let module = nvptx::compile_request(&request, &target).ok().filter(|_| is_all_ours);
        module.map_or(Ok(()), |module| nvptx::check(module.as_bytes(), None)).expect("a compiled module is legal");
    }
}

/// Lists, checks, measures, links, runs and edits an object, a bundle or a library.
pub fn container(input: &[u8]) {
    let plain = DisassemblyOptions { threads: NonZero::new(1), ..DisassemblyOptions::default() };
    let whole =
        DisassemblyOptions { descriptors: true, metadata: true, relocations: true, demangle: true, ..plain.clone() };
    for options in
        [whole, DisassemblyOptions { source: true, ..plain.clone() }, DisassemblyOptions { contents: true, ..plain }]
    {
        _ = Disassembly::new("k", Cursor::new(input), &options).map(|mut listing| listing.write(&mut io::sink()));
    }
    _ = Checker::new(check::Options { hints: true, ..Default::default() }).file(Cursor::new(input));
    _ = amdgpu::stats::of_file(Cursor::new(input), None);
    let Ok(file) = ObjectFile::read(input) else { return };
    _ = link(&[("k.o", &file)]);
    let launches = file.launches().unwrap_or_default();
    for name in file.kernels().iter().map(|kernel| kernel.name).take(2) {
        let arguments = launches.get(name).into_iter().flat_map(|launch| &launch.arguments);
        let explicit = arguments.filter(|argument| !matches!(argument.kind, ArgumentKind::Hidden(_)));
        _ = amdgpu::emulator::Kernel::new(input, name).map(|kernel| run(&kernel, explicit.map(|it| it.size.into())));
    }
    let mut editor = Editor::new(&file);
    for function in functions(&file).iter().take(2) {
        _ = (function.liveness(), function.graphviz().to_string());
        editor.insert(function, function.instructions.len() / 2, VMovB32::new(v(100), s(50)));
    }
    _ = editor.write();
}

/// Reads a launch file, and runs a short launch of the example on both targets.
pub fn launch(input: &[u8]) {
    thread_local!(static KERNELS: [Box<dyn Kernel>; 2] = example_kernels());
    let text = asm::decode_text(input);
    // Buffers of gigabytes are allowed, but slow.
    let digits =
        |rest: &str| rest.chars().skip_while(|it| !it.is_ascii_digit()).take_while(char::is_ascii_digit).count();
    if text.split("buffer_len").skip(1).any(|rest| (5..=10).contains(&digits(rest))) {
        return;
    }
    let Ok(mut file) = LaunchFile::parse(input) else { return };
    KERNELS.with(|kernels| {
        for kernel in kernels {
            let mut launch = file.launch();
            let sides = launch.grid.into_iter().chain(launch.block);
            if sides.fold(1, |items: u64, side| items.saturating_mul(side.into())) <= MAX_WORK_ITEMS {
                (launch.step_limit, launch.threads) = (MAX_STEPS, Some(1));
                _ = launch.run(&**kernel);
            }
        }
    });
    file.write_results(&mut io::sink()).unwrap();
}

fn example_kernels() -> [Box<dyn Kernel>; 2] {
    let (gfx1100, sm_80) = (amdgpu_target("gfx1100").unwrap(), nvptx::target("sm_80", None).unwrap());
    let object = amdgpu::compile(include_bytes!("../examples/matmul.ll"), &gfx1100, Emit::CodeObject).unwrap();
    let module = nvptx::compile(include_bytes!("../examples/divide_ptx.ll"), &sm_80).unwrap();
    let on_amdgpu = amdgpu::emulator::Kernel::new(&object, "matmul").unwrap();
    [Box::new(on_amdgpu), Box::new(nvptx::emulator::Kernel::new(module.as_bytes(), "divide").unwrap())]
}
