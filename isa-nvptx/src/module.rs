//! A whole module: its header, its variables and its names.

use std::fmt::Write;

use opsmith_codegen::ir::{GlobalVariable, Module};
use opsmith_codegen::llvm;
use opsmith_core::{Diagnostic, Place, Target, Text};
use opsmith_nvptx_defs::text::{Named, Names, Numbered};
use opsmith_nvptx_defs::{Space, features};
use rustc_hash::FxHashSet;

use crate::lower::Nvptx;
use crate::output::Output;
use crate::{kernel, memory, unsupported};

const START: Place = Place { line: 1, column: 1 };

/// Names that look valid, but that NVIDIA's assembler has another use for.
const RESERVED: &[&str] = &["_", "A7", "WARP_SZ", "function_name", "inlined_at"];

/// Compiles LLVM IR text to a PTX module. The errors are in the order of the source, and each kernel gives its first.
pub fn compile(source: &[u8], target: &Target) -> Result<String, Vec<Diagnostic>> {
    if !std::ptr::eq(target.family(), &features::FAMILY) {
        return Err(vec![Diagnostic::new(START, format!("{target} is not a PTX target"))]);
    }
    let mut output = Output::new(target).map_err(|message| vec![Diagnostic::new(START, message)])?;
    let Module { triple, globals, functions } =
        llvm::read(source, &Nvptx { target, flushes_f32: false }).map_err(|error| vec![error])?;
    if let Some((triple, place)) = triple.filter(|(triple, _)| triple.split('-').next() != Some("nvptx64")) {
        let message = format!("the module is for `{triple}`, but {target} needs `nvptx64-nvidia-cuda`");
        return Err(vec![Diagnostic::new(place, message)]);
    }

    let (mut text, mut errors, mut names) = (Text::new(), Vec::new(), FxHashSet::default());
    for variable in globals.values() {
        errors.extend(declare(variable, &mut names, &mut output.symbols, &mut text).err());
    }
    for mut function in functions {
        let named = claim(&function.name, function.place, &mut names);
        errors.extend(named.and_then(|()| kernel::write(&mut function, &globals, &mut output, &mut text)).err());
    }
    if !errors.is_empty() {
        errors.sort_by_key(|error| error.place);
        return Err(errors);
    }
    Ok(format!(".version {}\n.target {target}\n.address_size 64\n{text}", output.version))
}

/// Takes a name for the output. Those that start with `$` are kept for the compiler's own.
fn claim(name: &str, place: Place, names: &mut FxHashSet<String>) -> Result<(), Diagnostic> {
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
    let problem = match name {
        _ if !is_valid => "is no PTX name; start it with a letter or `_`, and go on with these, digits and `$`",
        _ if RESERVED.contains(&name) => "is reserved in PTX; rename it",
        _ if !names.insert(name.to_owned()) => "is defined twice",
        _ => return Ok(()),
    };
    Err(Diagnostic::new(place, format!("`{}` {problem}", name.escape_debug())))
}

fn declare(
    variable: &GlobalVariable,
    names: &mut FxHashSet<String>,
    symbols: &mut Vec<String>,
    text: &mut Text,
) -> Result<(), Diagnostic> {
    let GlobalVariable { ref name, space, size, align, is_external, place } = *variable;
    let claimed = claim(name, place, names);
    let mut symbol = Text::new();
    match claimed {
        Ok(()) => symbol.str(name),
        Err(_) => Numbered(&[]).write(Named::Global.symbol(symbols.len() as u32), &mut symbol),
    }
    symbols.push(symbol.to_string());
    let size = size.max(1);
    // The host never looks for shared memory by its name, so that any will do.
    _ = match (memory::space(space), is_external) {
        (Some(Space::Shared), true) => write!(text, "\n.extern .shared .align {align} .b8 {symbol}[];\n"),
        (Some(Space::Shared), false) => write!(text, "\n.shared .align {align} .b8 {symbol}[{size}];\n"),
        (Some(Space::Global), false) => {
            claimed?;
            write!(text, "\n.visible .global .align {align} .b8 {symbol}[{size}];\n")
        }
        (_, true) => return Err(unsupported(place, "an external variable outside shared memory")),
        _ => return Err(unsupported(place, format_args!("a variable in `addrspace({space})`"))),
    };
    Ok(())
}
