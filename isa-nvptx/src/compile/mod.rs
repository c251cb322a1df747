//! Compiles LLVM IR to the tree of a module, and prints that.

mod body;
mod kernel;
mod lower;
mod memory;
mod output;

use opsmith_codegen::driver::{Fault, Request};
use opsmith_codegen::ir::{GlobalVariable, Module};
use opsmith_core::{Diagnostic, Operand, Place, Target, Text};
use opsmith_nvptx_defs::text::{Named, Names, Numbered};
use opsmith_nvptx_defs::types::DataType;
use opsmith_nvptx_defs::{Space, features};
use rustc_hash::FxHashSet;

use self::lower::Nvptx;
use self::output::Output;
use crate::read::is_reserved;
use crate::tree::{Item, Linkage, StateSpace, Variable};

const START: Place = Place { line: 1, column: 1 };

/// Compiles LLVM IR text to a PTX module. The errors are in the order of the source, and each kernel gives its first.
pub fn compile(source: &[u8], target: &Target) -> Result<String, Vec<Diagnostic>> {
    compile_request(&Request::new(&[source]), target).map_err(Fault::diagnostics)
}

/// The same for several sources, or with other options.
pub fn compile_request(request: &Request, target: &Target) -> Result<String, Vec<Fault>> {
    compile_sources(request, target).map_err(|faults| request.locate(faults))
}

fn compile_sources(request: &Request, target: &Target) -> Result<String, Vec<Diagnostic>> {
    if !std::ptr::eq(target.family(), &features::FAMILY) {
        return Err(vec![Diagnostic::new(START, format!("{target} is not a PTX target"))]);
    }
    let mut output = Output::new(target).map_err(|message| vec![Diagnostic::new(START, message)])?;
    let Module { triples, globals, functions } =
        request.read(&Nvptx { target, flushes_f32: false }).map_err(|error| vec![error])?;
    if let Some((triple, place)) = triples.into_iter().find(|(triple, _)| triple.split('-').next() != Some("nvptx64")) {
        let message = format!("the module is for `{triple}`, but {target} needs `nvptx64-nvidia-cuda`");
        return Err(vec![Diagnostic::new(place, message)]);
    }

    let (mut errors, mut names) = (Vec::new(), FxHashSet::default());
    for variable in globals.values() {
        errors.extend(declare(variable, &mut names, &mut output).err());
    }
    let functions = request.each_kernel(functions, |_, mut function| {
        lower::run(&mut function, target, &globals, request).map(|()| function)
    })?;
    for mut function in functions {
        let named = claim(&function.name, function.place, &mut names);
        errors.extend(named.and_then(|()| kernel::add(&mut function, &globals, &mut output)).err());
    }
    if !errors.is_empty() {
        errors.sort_by_key(|error| error.place);
        return Err(errors);
    }
    Ok(output.module.to_string())
}

/// Takes a name for the output. Those that start with `$` are kept for the compiler's own.
fn claim(name: &str, place: Place, names: &mut FxHashSet<String>) -> Result<(), Diagnostic> {
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
    let problem = match name {
        _ if !is_valid => "is no PTX name; start it with a letter or `_`, and go on with these, digits and `$`",
        _ if is_reserved(name) => "is reserved in PTX; rename it",
        _ if !names.insert(name.to_owned()) => "is defined twice",
        _ => return Ok(()),
    };
    Err(Diagnostic::new(place, format!("`{}` {problem}", name.escape_debug())))
}

/// The variables come first in the module's table, so that they keep the numbers that they have in the IR.
fn declare(global: &GlobalVariable, names: &mut FxHashSet<String>, output: &mut Output) -> Result<(), Diagnostic> {
    let GlobalVariable { ref name, space, size, align, is_external, place, .. } = *global;
    let (claimed, number) = (claim(name, place, names), output.module.variables.len() as u32);
    // The host never looks for shared memory by its name, so that any will do.
    let name = if claimed.is_ok() { name.clone() } else { numbered(Named::Global.symbol(number)) };
    let (align, dimensions) = (Some(align), vec![if is_external { 0 } else { size.max(1) }]);
    let mut variable = Variable { align, dimensions, ..Variable::new(name, StateSpace::Shared, DataType::B8) };
    let supported = match (memory::space(space), is_external) {
        _ if !global.bytes.is_empty() || !global.addresses.is_empty() => Err(unsupported(place, "an initial value")),
        (Some(Space::Shared), _) => {
            variable.linkage = is_external.then_some(Linkage::Extern);
            Ok(())
        }
        (Some(Space::Global), false) => {
            (variable.linkage, variable.space) = (Some(Linkage::Visible), StateSpace::Global);
            claimed
        }
        (_, true) => Err(unsupported(place, "an external variable outside shared memory")),
        _ => Err(unsupported(place, format_args!("a variable in `addrspace({space})`"))),
    };
    let id = output.variable(variable).map_err(|message| Diagnostic::new(place, message))?;
    output.module.items.push(if is_external { Item::Extern(id) } else { Item::Variable(id) });
    supported
}

/// The compiler's own name for a symbol.
fn numbered(symbol: Operand) -> String {
    let mut name = Text::new();
    Numbered(&[]).write(symbol, &mut name);
    name.to_string()
}

fn unsupported(place: Place, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(place, format!("{what} is not supported yet"))
}
