//! The back end: from LLVM IR text to a code object.
//!
//! Each kernel goes through these steps:
//! 1. `arguments` turns parameters into loads, the shared passes order the blocks and split vectors, and `legalize`
//!    rewrites what is left into operations on words.
//! 2. `lower` picks the scalar or the vector unit for each value, selects by the patterns on the declarations, expands
//!    the rest, and runs divergent control flow under lane masks.
//! 3. `registers` drops unused results and allocates.
//! 4. `finish` takes the shortest encodings, adds waits, cures hazards and encodes.

mod arguments;
mod attributes;
mod emitter;
mod finish;
mod legalize;
mod lower;
mod output;
mod registers;
mod target;

use std::collections::HashSet;
use std::fmt::Display;

use opsmith_amdgpu_defs::operands::mask_width;
use opsmith_codegen::driver::{Fault, Request};
use opsmith_codegen::ir::{Denormals, Function, Global, GlobalVariable, PrimaryMap};
use opsmith_codegen::passes;
use opsmith_core::{Diagnostic, Place, Target};

use self::finish::Program;
use self::output::Kernel;
use self::target::Amdgpu;
use crate::object::{self, Launch, Setting, Settings, System, spelling};

const START: Place = Place { line: 1, column: 1 };
/// The processors whose ABI, waits and hazards the back end knows.
const PROCESSORS: [&str; 4] = ["gfx1100", "gfx1101", "gfx1102", "gfx1103"];

/// What [`compile`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// A code object that is ready to load.
    CodeObject,
    /// A relocatable object.
    Object,
    /// Assembly text.
    Assembly,
}

/// Compiles the kernels of a module of LLVM IR text. An error gives the first fault of each kernel.
pub fn compile(source: &[u8], target: &Target, emit: Emit) -> Result<Vec<u8>, Vec<Diagnostic>> {
    compile_request(&Request::new(&[source]), target, emit).map_err(Fault::diagnostics)
}

/// The same for several sources, or with other options.
pub fn compile_request(request: &Request, target: &Target, emit: Emit) -> Result<Vec<u8>, Vec<Fault>> {
    compile_sources(request, target, emit).map_err(|faults| request.locate(faults))
}

fn compile_sources(request: &Request, target: &Target, emit: Emit) -> Result<Vec<u8>, Vec<Diagnostic>> {
    if !PROCESSORS.contains(&target.processor().name) {
        let message = format!("compiling for {target} is not supported; use one of {}", PROCESSORS.join(", "));
        return Err(vec![Diagnostic::new(START, message)]);
    }
    if emit == Emit::Assembly {
        return Ok(output::assembly(&compile_module(request, target, Program::text)?, target).into_bytes());
    }
    let file = output::object(&compile_module(request, target, |program, _| program.bytes)?, target);
    let written = match emit {
        Emit::CodeObject => object::link(&[("the module", &file)]),
        _ => file.write().map_err(|fault| vec![fault]),
    };
    written.map_err(|faults| faults.into_iter().map(|fault| Diagnostic::new(START, fault.0)).collect())
}

/// `render` gets each kernel's code and its position in the module.
fn compile_module<'t, Code: Send>(
    request: &Request,
    target: &'t Target,
    render: impl Fn(Program<'t>, usize) -> Code + Sync,
) -> Result<Vec<Kernel<Code>>, Vec<Diagnostic>> {
    let module = request.read(&Amdgpu(target)).map_err(|fault| vec![fault])?;
    if let Some((triple, place)) = module.triples.iter().find(|(triple, _)| !is_own_triple(triple)) {
        let message = format!("the module is for {triple:?}, but {target} needs {:?}", System::Hsa.triple());
        return Err(vec![Diagnostic::new(*place, message)]);
    }
    let mut symbols = HashSet::new();
    let mut kernels = module.functions.iter().filter(|function| function.is_kernel);
    kernels.try_for_each(|kernel| claim_symbols(kernel, &mut symbols)).map_err(|fault| vec![fault])?;
    request.each_kernel(module.functions, |index, function| {
        compile_kernel(function, &module.globals, target, request, |program| render(program, index))
    })
}

/// Older modules leave out the system, and any may add an environment.
fn is_own_triple(triple: &str) -> bool {
    triple.is_empty() || matches!(System::of_triple(triple), Some(System::Unknown | System::Hsa))
}

fn claim_symbols(function: &Function, symbols: &mut HashSet<String>) -> Result<(), Diagnostic> {
    let Function { name, place, .. } = function;
    // Assemblers keep a leading dot for themselves.
    if !spelling::can_spell(name) || name.starts_with('.') {
        return Err(unsupported(*place, format_args!("the kernel name {name:?}")));
    }
    if !(symbols.insert(name.clone()) && symbols.insert(format!("{name}{}", object::DESCRIPTOR_SUFFIX))) {
        return Err(Diagnostic::new(*place, format!("the symbols of `@{name}` clash with those of another kernel")));
    }
    Ok(())
}

fn compile_kernel<'t, Code>(
    mut function: Function,
    globals: &PrimaryMap<Global, GlobalVariable>,
    target: &'t Target,
    request: &Request,
    render: impl FnOnce(Program<'t>) -> Code,
) -> Result<Kernel<Code>, Diagnostic> {
    attributes::apply_features(&mut function, target)?;
    let max_workgroup_size = attributes::max_workgroup_size(&function)?;
    let loops = passes::prepare(&mut function, &Amdgpu(target), globals, request)?;
    let segment = arguments::load_arguments(&mut function)?;
    if function.frame.size > 0 {
        return Err(unsupported(function.place, "private memory"));
    }
    let workgroup_bytes = arguments::place_variables(&mut function, globals)?;
    legalize::legalize(&mut function);
    passes::remove_dead_code(&mut function, &Amdgpu(target));

    let refusal = |message: String| Diagnostic::new(function.place, message);
    let mut chosen = Vec::new();
    let mut code = lower::lower(&function, &loops, target, &mut chosen)?;
    let [vgprs, sgprs] = registers::allocate(&mut code, max_workgroup_size, target).map_err(refusal)?;
    let program = Program::new(&code, target).map_err(refusal)?;

    let lines = program.bytes.len().div_ceil(output::LINE_BYTES) as u32;
    chosen.extend([
        (Setting::GroupSegmentSize, workgroup_bytes),
        (Setting::KernargSize, segment.size),
        (Setting::NextFreeVgpr, vgprs),
        (Setting::NextFreeSgpr, sgprs),
        (Setting::Wave32, (wave_size(target) == 32).into()),
        (Setting::Denormals32, denormal_mode(function.f32_denormals).into()),
        (Setting::Denormals16And64, denormal_mode(function.other_denormals).into()),
        (Setting::PrefetchLines, lines.min(Setting::PrefetchLines.max(target))),
    ]);
    let mut settings = Settings::new(target);
    let set = chosen.into_iter().try_for_each(|(setting, value)| settings.set(setting, value));
    let descriptor = set.and_then(|()| settings.finish()).map_err(|error| refusal(error.to_string()))?;
    let launch = Launch {
        arguments: segment.arguments,
        size: segment.size,
        align: segment.align,
        max_workgroup_size,
        required_workgroup_size: function.required_workgroup_size,
        uniform_workgroups: function.attributes.get("uniform-work-group-size") == Some("true"),
    };
    Ok(Kernel { name: function.name, code: render(program), settings, descriptor, launch })
}

fn wave_size(target: &Target) -> u32 {
    32 * u32::from(mask_width(target))
}

/// The two bits by which MODE says what becomes of denormal inputs and results.
fn denormal_mode(denormals: Denormals) -> u16 {
    if denormals == Denormals::Keep { 3 } else { 0 }
}

fn unsupported(place: Place, what: impl Display) -> Diagnostic {
    Diagnostic::new(place, format!("{what} is not supported"))
}
