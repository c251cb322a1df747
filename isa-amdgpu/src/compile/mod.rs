//! The back end: from LLVM IR text to a code object.
//!
//! After the shared passes, each kernel goes through these steps:
//! 1. `legalize` rebuilds it from the operations that the processor has.
//! 2. `lower` picks the scalar or the vector unit for each value, selects by the patterns on the declarations, expands
//!    the rest, and runs divergent control flow under lane masks.
//! 3. `registers` drops unused results, allocates and spills.
//! 4. `finish` takes the shortest encodings, pairs instructions, adds waits, cures hazards and encodes.

mod arguments;
mod attributes;
mod branches;
mod emitter;
mod equivalents;
mod finish;
mod hints;
mod intrinsics;
mod legalize;
mod lower;
mod output;
mod pairs;
mod policy;
mod registers;
mod saved;
mod shorten;
mod spills;
mod target;
mod variables;

use std::collections::HashSet;
use std::fmt::Display;

use opsmith_amdgpu_defs::counters::Flat;
use opsmith_amdgpu_defs::prelude::{__opsmith, condition, features, mask_width};
use opsmith_codegen::driver::{Fault, Request};
use opsmith_codegen::ir::{Denormals, Function, Globals};
use opsmith_codegen::passes;
use opsmith_core::{Diagnostic, Faults, Place, Target};

use self::arguments::Layout;
use self::finish::{Program, listing};
use self::lower::{Lowered, Start};
pub(crate) use self::output::lone_kernel;
use self::output::{Contents, Kernel};
use self::registers::{Shortage, Usage};
use self::spills::MAX_SCRATCH_BYTES;
use self::target::{Amdgpu, space};
pub(crate) use self::variables::is_spellable;
use crate::object::{self, Setting, Settings, System};
use crate::start;

const START: Place = Place { line: 1, column: 1 };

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
pub fn compile(source: &[u8], target: &Target, emit: Emit) -> Result<Vec<u8>, Faults> {
    compile_request(&Request::new(&[source]), target, emit).map_err(Fault::diagnostics)
}

/// The same for several sources, or with other options.
pub fn compile_request(request: &Request, target: &Target, emit: Emit) -> Result<Vec<u8>, Faults<Fault>> {
    compile_sources(request, target, emit).map_err(|faults| request.locate(faults))
}

fn compile_sources(request: &Request, target: &Target, emit: Emit) -> Result<Vec<u8>, Vec<Diagnostic>> {
    crate::AMDGPU.serves(target).map_err(|foreign| vec![Diagnostic::new(START, foreign.0)])?;
    if emit == Emit::Assembly {
        return Ok(compile_module(request, target, Program::text)?.assembly(target).into_bytes());
    }
    let file = compile_module(request, target, |program, _, _| program.machine)?.object(target);
    let written = match emit {
        Emit::CodeObject => object::link(&[("the module", &file)]),
        _ => file.write().map_err(|fault| vec![fault].into()),
    };
    written.map_err(|faults| faults.into_iter().map(|fault| Diagnostic::new(START, fault.0)).collect())
}

/// `render` gets each kernel's code and its position in the module.
fn compile_module<'t, Code: Send>(
    request: &Request,
    target: &'t Target,
    render: impl Fn(Program<'t>, usize, &Globals) -> Code + Sync,
) -> Result<Contents<Code>, Vec<Diagnostic>> {
    let mut module = request.read(&Amdgpu(target)).map_err(|fault| vec![fault])?;
    if let Some((triple, place)) = module.triples.iter().find(|(triple, _)| !is_own_triple(triple)) {
        let message = format!("the module is for {triple:?}, but {target} needs {:?}", System::Hsa.triple());
        return Err(vec![Diagnostic::new(*place, message)]);
    }
    let mut symbols = HashSet::new();
    let mut kernels = module.functions.iter().filter(|function| function.is_kernel);
    kernels.try_for_each(|kernel| claim_symbols(kernel, &mut symbols)).map_err(|fault| vec![fault])?;
    variables::name(&mut module.globals, &mut symbols).map_err(|fault| vec![fault])?;
    module.globals.values_mut().for_each(arguments::align_for_wide_accesses);
    module.functions.iter_mut().for_each(|function| saved::save_clobbered(function, target));
    let globals = module.globals;
    let kernels = request.each_kernel(module.functions, |index, function| {
        let Kernel { name, code, settings, descriptor, launch, variables } =
            compile_kernel(function, &globals, target, request)?;
        Ok(Kernel { name, code: render(code, index, &globals), settings, descriptor, launch, variables })
    })?;
    let used = kernels.iter().flat_map(|kernel| kernel.variables.iter().copied());
    Ok(Contents { variables: variables::needed(&globals, used).map_err(|fault| vec![fault])?, kernels, globals })
}

/// Older modules leave out the system, and any may add an environment.
fn is_own_triple(triple: &str) -> bool {
    triple.is_empty() || matches!(System::of_triple(triple), Some(System::Unknown | System::Hsa))
}

fn claim_symbols(function: &Function, symbols: &mut HashSet<String>) -> Result<(), Diagnostic> {
    let Function { name, place, .. } = function;
    if !variables::is_spellable(name) {
        return Err(unsupported(*place, format_args!("the kernel name {name:?}")));
    }
    if !(symbols.insert(name.clone()) && symbols.insert(format!("{name}{}", object::DESCRIPTOR_SUFFIX))) {
        return Err(Diagnostic::new(*place, format!("the symbols of `@{name}` clash with those of another kernel")));
    }
    Ok(())
}

fn compile_kernel<'t>(
    mut function: Function,
    globals: &Globals,
    target: &'t Target,
    request: &Request,
) -> Result<Kernel<Program<'t>>, Diagnostic> {
    attributes::apply_features(&mut function, target)?;
    let loops = passes::prepare(&mut function, &Amdgpu(target), globals, request)?;
    let (place, mut layout) = (function.place, Layout::new(&function, globals, target)?);
    if function.frame.size > MAX_SCRATCH_BYTES {
        return Err(unsupported(place, format_args!("more than {MAX_SCRATCH_BYTES} bytes of private memory")));
    }
    passes::sink_waits(&mut function, &loops);
    legalize::legalize(&mut function, &loops, &mut layout, target);
    passes::remove_dead_code(&mut function, &Amdgpu(target));
    request.after("legalize", &function);

    let accesses = function.instructions().filter(|&(_, value)| function[value].access().is_some());
    let spaces = accesses.filter_map(|(_, value)| function[*function.args(value).first()?].ty.space());
    let spaces = spaces.fold(0_u32, |all, space| all | 1 << space);
    let reaches = |space: u8| spaces >> space & 1 == 1;
    let mut start = Start {
        has_scratch: function.frame.size > 0 || reaches(space::PRIVATE),
        has_flat_scratch: layout.has_flat_scratch,
        argument_bytes: layout.argument_bytes(),
        workgroup_size: layout.max_workgroup_size(),
    };
    let (mut lowered, usage) = loop {
        let mut lowered = lower::lower(&function, &loops, start, target)?;
        registers::remove_unused(&mut lowered.code, target);
        request.after("select", &listing(&lowered.code, target));
        let scratch = (lowered.scratch, function.frame.size);
        match registers::allocate(&mut lowered.code, layout.max_workgroup_size(), scratch, target, request.verify) {
            Ok(usage) => break (lowered, usage),
            Err(Shortage::NeedsScratch) => start.has_scratch = true,
            Err(Shortage::Fatal(message)) => return Err(Diagnostic::new(place, message)),
        }
    };
    request.after("allocate", &listing(&lowered.code, target));
    let is_anywhere = target.has::<condition!(gfx9..)>() || !lowered.late.is_empty() || reaches(space::FLAT);
    let flat = if is_anywhere { Flat::Anywhere } else { Flat::Global };
    let program = Program::new(&mut lowered, flat, target, request, place)?;

    let (mut settings, agprs) = (Settings::new(target), usage.agprs);
    let chosen = chosen_settings(&function, &layout, lowered, usage, program.machine.bytes.len(), target);
    let set = chosen
        .into_iter()
        .filter(|(setting, _)| setting.exists_on(target))
        .try_for_each(|(setting, value)| settings.set(setting, value));
    let descriptor = set.and_then(|()| settings.finish()).map_err(|error| Diagnostic::new(place, error.to_string()))?;
    let variables = program.machine.references.iter().map(|reference| reference.global).collect();
    Ok(Kernel {
        launch: layout.into_launch(&function, agprs, target),
        name: function.name,
        code: program,
        settings,
        descriptor,
        variables,
    })
}

fn chosen_settings(
    function: &Function,
    layout: &Layout,
    lowered: Lowered,
    usage: Usage,
    code_bytes: usize,
    target: &Target,
) -> Vec<(Setting, u32)> {
    let mut chosen = lowered.settings;
    let initial_vgprs = match chosen.iter().find(|(setting, _)| *setting == Setting::WorkitemId) {
        Some((_, last_axis)) if !start::packs_workitem_id(*last_axis, target) => last_axis + 1,
        _ => 1,
    };
    chosen.extend(start::vector_registers(usage.vgprs.max(initial_vgprs), usage.agprs, target));
    chosen.extend([
        (Setting::GroupSegmentSize, layout.shared_bytes),
        (Setting::PrivateSegmentSize, usage.scratch_bytes),
        (Setting::PrivateSegment, (usage.scratch_bytes > 0).into()),
        (Setting::KernargSize, layout.argument_bytes()),
        (Setting::NextFreeSgpr, usage.sgprs.max(lowered.initial_sgprs)),
        (Setting::Wave32, (wave_size(target) == 32).into()),
        (Setting::Denormals32, denormal_mode(function.f32_denormals).into()),
        (Setting::Denormals16And64, denormal_mode(function.other_denormals).into()),
        (
            Setting::PrefetchLines,
            (code_bytes.div_ceil(output::LINE_BYTES) as u32).min(Setting::PrefetchLines.max(target)),
        ),
    ]);
    chosen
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
