//! One kernel: the passes that it goes through, and what stands around its body.

use opsmith_codegen::ir::{Detail, Function, Global, GlobalVariable, PrimaryMap, Type};
use opsmith_core::Diagnostic;
use opsmith_nvptx_defs::Space;
use opsmith_nvptx_defs::text::Named;
use opsmith_nvptx_defs::types::DataType;
use rustc_hash::FxHashSet;

use super::body::Body;
use super::output::Output;
use super::{memory, numbered, unsupported};
use crate::gates;
use crate::tree::{self, Attribute, Linkage, Setting, Signature, StateSpace, Variable, VariableId};

type Globals = PrimaryMap<Global, GlobalVariable>;

pub fn add(function: &mut Function, globals: &Globals, output: &mut Output) -> Result<(), Diagnostic> {
    if function.frame.size > 0 || function.params.iter().any(|param| param.in_memory.is_some()) {
        return Err(unsupported(function.place, "private memory"));
    }
    let (parameters, settings) = (parameters(function, output)?, settings(function)?);
    let sizes = [
        gates::of_shared_bytes(shared_bytes(function, globals)),
        gates::of_parameters(parameters.iter().map(|&id| &output.module[id])),
    ];
    let mut needs = sizes.into_iter().chain(settings.iter().map(|setting| Ok(gates::of_attribute(setting.attribute))));
    needs.try_for_each(|gate| output.pass(gate?)).map_err(|message| Diagnostic::new(function.place, message))?;

    let body = Some(Box::new(Body::select(function, &parameters, output)?));
    let (name, linkage) = (function.name.clone(), Some(Linkage::Visible));
    let signature = Signature { results: Vec::new(), parameters, settings };
    output.module.add_function(tree::Function {
        name,
        is_kernel: true,
        linkage,
        signature,
        body,
        ..Default::default()
    });
    Ok(())
}

fn parameters(function: &Function, output: &mut Output) -> Result<Vec<VariableId>, Diagnostic> {
    let each = (0..).zip(&function.params).map(|(index, param)| {
        let (ty, place) = (function[param.value].ty, function[param.value].place);
        let (name, size) = (numbered(Named::KernelParameter.symbol(index)), ty.align());
        let variable = if !ty.is_vector() {
            Variable::new(name, StateSpace::Param, DataType::untyped(8 * size))
        } else if ty.lane() == Type::I1 {
            return Err(unsupported(place, format_args!("a parameter of the type `{ty}`")));
        } else {
            let (align, dimensions) = (Some(size), vec![size.into()]);
            Variable { align, dimensions, ..Variable::new(name, StateSpace::Param, DataType::B8) }
        };
        output.variable(variable).map_err(|message| Diagnostic::new(place, message))
    });
    each.collect()
}

/// The bounds on a launch.
fn settings(function: &Function) -> Result<Vec<Setting>, Diagnostic> {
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
        (Attribute::RequiredThreads, required),
        (Attribute::MaxThreads, most),
        (Attribute::MinBlocks, stated("minctasm", 1)?),
        (Attribute::MaxRegisters, stated("maxnreg", 1)?),
    ];
    Ok(bounds.into_iter().filter_map(|(attribute, numbers)| Some(Setting { attribute, numbers: numbers? })).collect())
}

fn shared_bytes(function: &Function, globals: &Globals) -> u64 {
    let operands = function.instructions().flat_map(|(_, value)| function.args(value));
    let global = |&value| if let Detail::Global(global) = function[value].detail { Some(global) } else { None };
    let used: FxHashSet<_> = operands.filter_map(global).collect();
    let shared = used.into_iter().map(|global| &globals[global]);
    let shared =
        shared.filter(|variable| memory::space(variable.space) == Some(Space::Shared) && !variable.is_external);
    shared.fold(0, |bytes, variable| bytes.saturating_add(variable.size))
}
