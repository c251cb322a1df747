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
mod registers;
mod target;

use std::collections::HashSet;
use std::fmt::Display;

use opsmith_amdgpu_defs::operands::mask_width;
use opsmith_codegen::ir::{Denormals, Function, Global, GlobalVariable, PrimaryMap};
use opsmith_codegen::{llvm, passes};
use opsmith_core::{Diagnostic, Place, Target};

use self::finish::Program;
use self::target::Amdgpu;
use crate::object::{self, Descriptor, Kernel, Launch, Linkage, Setting};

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

/// Compiles the kernels of a module of LLVM IR text. An error gives the first fault of each function.
pub fn compile(source: &[u8], target: &Target, emit: Emit) -> Result<Vec<u8>, Vec<Diagnostic>> {
    if !PROCESSORS.contains(&target.processor().name) {
        let message = format!("compiling for {target} is not supported; use one of {}", PROCESSORS.join(", "));
        return Err(vec![Diagnostic::new(START, message)]);
    }
    let linkage = match emit {
        Emit::CodeObject => Linkage::Loadable,
        Emit::Object => Linkage::Relocatable,
        Emit::Assembly => {
            let kernels = compile_module(source, target, Program::text)?;
            return Ok(object::write_assembly(&kernels, target).into_bytes());
        }
    };
    let kernels = compile_module(source, target, |program, _| program.bytes)?;
    object::write_elf(&kernels, target, linkage).map_err(|error| vec![Diagnostic::new(START, error.to_string())])
}

/// `render` gets each kernel's code and its position in the module.
fn compile_module<'t, Code>(
    source: &[u8],
    target: &'t Target,
    render: impl Fn(Program<'t>, usize) -> Code,
) -> Result<Vec<Kernel<Code>>, Vec<Diagnostic>> {
    let module = llvm::read(source, &Amdgpu(target)).map_err(|fault| vec![fault])?;
    if let Some((triple, place)) = module.triple.filter(|(triple, _)| !is_own_triple(triple)) {
        let message = format!("the module is for {triple:?}, but {target} needs {:?}", object::TRIPLE);
        return Err(vec![Diagnostic::new(place, message)]);
    }
    let (mut kernels, mut faults, mut symbols) = (Vec::new(), Vec::new(), HashSet::new());
    for (index, function) in module.functions.into_iter().enumerate() {
        let kernel = claim_symbols(&function, &mut symbols)
            .and_then(|()| compile_kernel(function, &module.globals, target, |program| render(program, index)));
        match kernel {
            Ok(kernel) => kernels.push(kernel),
            Err(fault) => faults.push(fault),
        }
    }
    if faults.is_empty() { Ok(kernels) } else { Err(faults) }
}

/// Older modules leave out the system, and any may add an environment.
fn is_own_triple(triple: &str) -> bool {
    let mut parts = triple.split('-');
    triple.is_empty()
        || (parts.next() == Some("amdgcn") && matches!(parts.nth(1), None | Some("" | "unknown" | "amdhsa")))
}

fn claim_symbols(function: &Function, symbols: &mut HashSet<String>) -> Result<(), Diagnostic> {
    let Function { name, place, .. } = function;
    if !function.is_kernel {
        return Err(unsupported(*place, format_args!("a function that is not a kernel, `@{}`,", name.escape_debug())));
    }
    if !object::is_symbol_name(name) {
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
    render: impl FnOnce(Program<'t>) -> Code,
) -> Result<Kernel<Code>, Diagnostic> {
    attributes::apply_features(&mut function, target)?;
    let max_workgroup_size = attributes::max_workgroup_size(&function)?;
    let segment = arguments::load_arguments(&mut function)?;
    let loops = passes::prepare(&mut function, &Amdgpu(target))?;
    let workgroup_bytes = arguments::place_variables(&mut function, globals)?;
    legalize::legalize(&mut function);
    passes::remove_dead_code(&mut function, &Amdgpu(target));

    let refusal = |message: String| Diagnostic::new(function.place, message);
    let mut descriptor = Descriptor::default();
    let mut code = lower::lower(&function, &loops, target, &mut descriptor)?;
    [descriptor.next_free_vgpr, descriptor.next_free_sgpr] =
        registers::allocate(&mut code, max_workgroup_size, target).map_err(refusal)?;
    let program = Program::new(&code, target).map_err(refusal)?;

    descriptor.prefetch(program.bytes.len() as u32);
    for (setting, value) in [
        (Setting::GroupSegmentSize, workgroup_bytes),
        (Setting::KernargSize, segment.size),
        (Setting::Wave32, (wave_size(target) == 32).into()),
        (Setting::Denormals32, denormal_mode(function.f32_denormals).into()),
        (Setting::Denormals16And64, denormal_mode(function.other_denormals).into()),
        (Setting::Dx10Clamp, 1),
        (Setting::IeeeMode, 1),
        (Setting::WorkgroupProcessorMode, 1),
        (Setting::MemoryOrdered, 1),
        (Setting::ForwardProgress, 1),
    ] {
        descriptor.set(setting, value);
    }
    let launch = Launch {
        arguments: segment.arguments,
        align: segment.align,
        max_workgroup_size,
        required_workgroup_size: function.required_workgroup_size,
        uniform_workgroups: function.attributes.get("uniform-work-group-size") == Some("true"),
    };
    Ok(Kernel { name: function.name, code: render(program), descriptor, launch })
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
