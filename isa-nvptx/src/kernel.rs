//! One kernel: the passes that it goes through, and what stands around its body.

use std::fmt::Write;

use opsmith_codegen::ir::{Denormals, Detail, Function, Global, GlobalVariable, PrimaryMap, Type};
use opsmith_core::{Diagnostic, Text};
use opsmith_nvptx_defs::Space;
use opsmith_nvptx_defs::text::{Named, Names, Numbered};
use opsmith_nvptx_defs::types::DataType;
use rustc_hash::FxHashSet;

use crate::body::Body;
use crate::output::Output;
use crate::{lower, memory, unsupported};

type Globals = PrimaryMap<Global, GlobalVariable>;

/// What every target and version allows.
const MAX_PARAMETER_BYTES: u32 = 4096;
const MAX_SHARED_BYTES: u64 = 48 << 10;

pub fn write(
    function: &mut Function,
    globals: &Globals,
    output: &mut Output,
    text: &mut Text,
) -> Result<(), Diagnostic> {
    if !function.is_kernel {
        return Err(unsupported(
            function.place,
            format_args!("a function that is no kernel, as `{}` is,", function.name),
        ));
    } else if function.result != Type::VOID {
        return Err(Diagnostic::new(function.place, "a kernel must return `void`"));
    }
    if function.attributes.get("nvptx-f32ftz") == Some("true") {
        function.f32_denormals = Denormals::Flush;
    }
    lower::run(function, &output.target)?;
    check_shared_size(function, globals)?;

    _ = write!(text, "\n.visible .entry {}(", function.name);
    parameters(function, text)?;
    text.str(")\n");
    directives(function, text)?;
    let (code, counts) = Body::write(function, output)?;
    text.str("{\n");
    for (ty, count) in DataType::all().zip(counts).filter(|(_, count)| *count > 0) {
        _ = writeln!(text, "\t.reg {ty} {}<{count}>;", Numbered::prefix(ty));
    }
    _ = write!(text, "\n{code}}}\n");
    Ok(())
}

fn parameters(function: &Function, text: &mut Text) -> Result<(), Diagnostic> {
    let mut bytes = 0u32;
    for (index, param) in function.params.iter().enumerate() {
        let (ty, place) = (function[param.value].ty, function[param.value].place);
        bytes = bytes.next_multiple_of(ty.align()) + ty.align();
        if ty.is_vector() && ty.lane() == Type::I1 {
            return Err(unsupported(place, format_args!("a parameter of the type `{ty}`")));
        } else if bytes > MAX_PARAMETER_BYTES {
            let message = format!("the parameters take over {MAX_PARAMETER_BYTES} bytes; pass some through memory");
            return Err(Diagnostic::new(place, message));
        }
        let mut name = Text::new();
        Numbered(&[]).write(Named::KernelParameter.symbol(index as u32), &mut name);
        text.str(if index == 0 { "\n\t.param " } else { ",\n\t.param " });
        _ = match ty.align() {
            size if ty.is_vector() => write!(text, ".align {size} .b8 {name}[{size}]"),
            size => write!(text, ".b{} {name}", 8 * size),
        };
    }
    text.str(if function.params.is_empty() { "" } else { "\n" });
    Ok(())
}

/// Writes the bounds on a launch.
fn directives(function: &Function, text: &mut Text) -> Result<(), Diagnostic> {
    let attribute = |key: &str| function.attributes.get(key);
    let clusters = ["nvvm.cluster_dim", "nvvm.blocksareclusters", "cluster_dim_x", "cluster_dim_y", "cluster_dim_z"];
    if let Some(key) = clusters.into_iter().find(|key| attribute(key).is_some()) {
        return Err(unsupported(function.place, format_args!("the attribute `{key}`")));
    }
    // An older module has annotations instead, with one for each axis.
    let stated = |key: &str, most: usize| {
        let axes = ["x", "y", "z"].map(|axis| attribute(&format!("{key}{axis}")));
        let by_axis = axes.iter().any(Option::is_some).then(|| axes.map(|axis| axis.unwrap_or("1")).join(","));
        let Some(list) = attribute(&format!("nvvm.{key}")).or(attribute(key)).or(by_axis.as_deref()) else {
            return Ok(None);
        };
        let numbers: Option<Vec<u32>> = list.split(',').map(|it| it.trim().parse().ok().filter(|it| *it > 0)).collect();
        let message = || Diagnostic::new(function.place, format!("`{key}` takes up to {most} numbers above zero"));
        numbers.filter(|numbers| numbers.len() <= most).map(Some).ok_or_else(message)
    };
    let required = stated("reqntid", 3)?.or(function.required_workgroup_size.map(Vec::from));
    // PTX does not allow both, and the exact size says more.
    let most = stated("maxntid", 3)?.filter(|_| required.is_none());
    let bounds = [
        ("reqntid", required),
        ("maxntid", most),
        ("minnctapersm", stated("minctasm", 1)?),
        ("maxnreg", stated("maxnreg", 1)?),
    ];
    for (name, numbers) in bounds.into_iter().filter_map(|(name, numbers)| Some((name, numbers?))) {
        _ = write!(text, ".{name} ");
        text.separated(", ", numbers, |text, number| text.decimal(number.into()));
        text.str("\n");
    }
    Ok(())
}

fn check_shared_size(function: &Function, globals: &Globals) -> Result<(), Diagnostic> {
    let operands = function.instructions().flat_map(|(_, value)| function.args(value));
    let global = |&value| if let Detail::Global(global) = function[value].detail { Some(global) } else { None };
    let used: FxHashSet<_> = operands.filter_map(global).collect();
    let shared = used.into_iter().map(|global| &globals[global]);
    let shared =
        shared.filter(|variable| memory::space(variable.space) == Some(Space::Shared) && !variable.is_external);
    match shared.fold(0, |bytes: u64, variable| bytes.saturating_add(variable.size)) {
        ..=MAX_SHARED_BYTES => Ok(()),
        bytes => Err(Diagnostic::new(
            function.place,
            format!("the kernel has {bytes} bytes of shared memory; beyond {MAX_SHARED_BYTES}, size it at launch"),
        )),
    }
}
