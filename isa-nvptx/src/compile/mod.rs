//! Compiles LLVM IR to a PTX module.
//!
//! Each kernel goes through the shared passes, is brought to what the patterns cover by `lower`, and is selected and
//! printed by `body`. What stands around the bodies is built as a tree.

mod body;
mod division;
mod early;
mod intrinsics;
mod kernel;
mod lower;
mod memory;
mod narrow;
mod output;
mod strides;
mod system;
mod target;
mod variables;

use opsmith_codegen::driver::{Fault, Request};
use opsmith_codegen::ir::Module;
use opsmith_core::{Diagnostic, Faults, Place, Target};
use opsmith_nvptx_defs::{NVPTX, Version, features};
use rustc_hash::FxHashSet;

use self::body::ASSEMBLY_MARK;
use self::kernel::Kernel;
use self::output::Output;
use self::target::Nvptx;
use self::variables::Variables;
use crate::read::is_reserved;
use crate::tree;

const START: Place = Place { line: 1, column: 1 };

/// Compiles LLVM IR text to a PTX module. The errors are in the order of the source, and each kernel gives its first.
pub fn compile(source: &[u8], target: &Target) -> Result<String, Faults> {
    compile_request(&Request::new(&[source]), target).map_err(Fault::diagnostics)
}

/// The same for several sources, or with other options.
pub fn compile_request(request: &Request, target: &Target) -> Result<String, Faults<Fault>> {
    compile_sources(request, target).map_err(|faults| request.locate(faults))
}

fn compile_sources(request: &Request, target: &Target) -> Result<String, Vec<Diagnostic>> {
    let fault = |place, message| vec![Diagnostic::new(place, message)];
    NVPTX.serves(target).map_err(|foreign| fault(START, foreign.0))?;
    let mut output = Output::new(target).map_err(|message| fault(START, message))?;
    let Module { triples, globals, functions } = request.read(&Nvptx(target)).map_err(|error| vec![error])?;
    if let Some((triple, place)) = triples.iter().find(|(triple, _)| triple.split('-').next() != Some("nvptx64")) {
        return Err(fault(*place, format!("the module is for `{triple}`, but {target} needs `nvptx64-nvidia-cuda`")));
    }

    let mut names = FxHashSet::default();
    let kernels = functions.iter().filter(|function| function.is_kernel);
    let errors: Vec<_> = kernels.filter_map(|kernel| claim(&kernel.name, kernel.place, &mut names).err()).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut variables = Variables::new(&globals, &functions, &mut names).map_err(|error| vec![error])?;
    variables.is_opencl = triples.iter().any(|(triple, _)| triple.ends_with("-nvcl"));
    let kernels = request.each_kernel(functions, |_, function| Kernel::new(function, &variables, target, request))?;

    let mut module = tree::Module::new(target);
    let used = kernels.iter().flat_map(|kernel| kernel.globals.iter().copied());
    variables.declare(used, &mut module, &mut output).map_err(|error| vec![error])?;
    system::declare(kernels.iter().flat_map(|kernel| kernel.code.calls.iter().copied()), &mut module);
    module.version = kernels.iter().map(|kernel| kernel.version).fold(output.version, Ord::max);
    let assemblies: Vec<_> = kernels.iter().flat_map(|kernel| kernel.code.assemblies.iter().copied()).collect();
    kernels.into_iter().for_each(|kernel| kernel.add_to(&mut module));
    if assemblies.is_empty() { Ok(module.to_string()) } else { checked(module, &assemblies) }
}

/// The text at the first version in which its inline assembly is legal. `assemblies` says where the source has each.
fn checked(mut module: tree::Module, assemblies: &[Place]) -> Result<String, Vec<Diagnostic>> {
    let (first, is_open) = (module.version, module.target.has::<features::any_version>());
    let versions: Vec<_> = Version::all().filter(|&version| version == first || is_open && version > first).collect();
    let mut at_version = |version: Version| {
        module.version = version;
        let text = module.to_string();
        (crate::check(text.as_bytes(), None), text)
    };
    if let (Ok(()), text) = at_version(first) {
        return Ok(text);
    }
    let lacking = versions.partition_point(|&version| at_version(version).0.is_err());
    let (faults, text) = match at_version(versions[lacking.min(versions.len() - 1)]) {
        (Ok(()), text) => return Ok(text),
        (Err(faults), text) => (faults, text),
    };
    let marks: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| line.trim_start() == ASSEMBLY_MARK).collect();
    let in_source = |fault: Diagnostic| {
        let index = marks.partition_point(|&(line, _)| line <= fault.place.line).saturating_sub(1);
        Diagnostic::new(assemblies[index.min(assemblies.len() - 1)], format!("in inline assembly: {}", fault.message))
    };
    Err(faults.into_iter().map(in_source).collect())
}

/// Takes a name for the output. Those that start with `$` are kept for the compiler's own.
fn claim(name: &str, place: Place, names: &mut FxHashSet<String>) -> Result<(), Diagnostic> {
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
    let problem = match name {
        _ if !is_valid => "is no PTX name; start it with a letter or `_`, and go on with these, digits and `$`",
        _ if is_reserved(name) || name == "_" => "is reserved in PTX; rename it",
        _ if !names.insert(name.to_owned()) => "is defined twice",
        _ => return Ok(()),
    };
    Err(Diagnostic::new(place, format!("`{}` {problem}", name.escape_debug())))
}

fn unsupported(place: Place, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(place, format!("{what} is not supported"))
}
