//! One kernel: the passes that it goes through, and what stands around its body.

use opsmith_codegen::driver::Request;
use opsmith_codegen::ir::{Denormals, Function, Global, Layout, Param, Type};
use opsmith_codegen::passes::{prepare, remove_dead_code};
use opsmith_core::{Diagnostic, Target};
use opsmith_nvptx_defs::types::DataType;
use opsmith_nvptx_defs::{Space, Version};

use super::body::{Body, Code};
use super::output::Output;
use super::target::{Nvptx, space};
use super::variables::Variables;
use super::{division, early, lower, strides, unsupported};
use crate::gates;
use crate::tree::{
    self, Attribute, Linkage, Module, Pointee, Pointer, Setting, Signature, StateSpace, Statement, Variable,
};

/// The local memory that a thread can have.
const MAX_FRAME_BYTES: u32 = 512 << 10;

pub struct Kernel {
    name: String,
    parameters: Vec<Variable>,
    settings: Vec<Setting>,
    pub code: Code,
    /// The variables that it uses.
    pub globals: Vec<Global>,
    /// The lowest that serves.
    pub version: Version,
}

impl Kernel {
    pub fn new(
        mut function: Function,
        variables: &Variables,
        target: &Target,
        request: &Request,
    ) -> Result<Self, Diagnostic> {
        if function.attributes.get("nvptx-f32ftz") == Some("true") {
            function.f32_denormals = Denormals::Flush;
        }
        early::run(&mut function, variables.globals, target);
        division::run(&mut function);
        let loops = prepare(&mut function, &Nvptx(target), variables.globals, request)?;
        let (old_count, rolled) = (function.value_count(), strides::run(&mut function, &loops));
        let mut notes = lower::run(&mut function, target);
        notes.rolled = rolled;
        if function.value_count() > old_count {
            remove_dead_code(&mut function, &Nvptx(target));
        }
        request.after("lower", &function);

        let at_kernel = |message| Diagnostic::new(function.place, message);
        if function.frame.size > MAX_FRAME_BYTES {
            return Err(at_kernel(format!(
                "a thread needs more than the {} KiB of local memory",
                MAX_FRAME_BYTES >> 10
            )));
        }
        let parameters: Vec<_> =
            (0..).zip(&function.params).map(|(at, it)| parameter(&function, at, it, variables)).collect();
        let (settings, globals) =
            (settings(&function)?, function.globals().into_iter().map(|it| it.0).collect::<Vec<_>>());
        let shared = globals
            .iter()
            .map(|&global| &variables.globals[global])
            .filter(|it| it.space == space::SHARED && !it.is_external);
        let shared_bytes = shared.fold(0_u64, |end, it| end.saturating_add(it.size));
        let sizes = [gates::of_shared_bytes(shared_bytes), gates::of_parameters(parameters.iter())];
        let mut output = Output::new(target).map_err(at_kernel)?;
        let mut needs =
            sizes.into_iter().chain(settings.iter().map(|setting| Ok(gates::of_attribute(setting.attribute))));
        needs.try_for_each(|gate| output.pass(gate?)).map_err(at_kernel)?;

        let code = Body::select(&function, &loops, &notes, variables, &mut output)?;
        request.after("select", &code.text);
        Ok(Self { name: function.name, parameters, settings, code, globals, version: output.version })
    }

    pub fn add_to(self, module: &mut Module) {
        let Self { name, parameters, settings, code, .. } = self;
        let parameters = parameters.into_iter().map(|parameter| module.add_variable(parameter)).collect();
        let statements =
            code.declarations.into_iter().map(|variable| Statement::Variable(module.add_variable(variable))).collect();
        let body = Some(Box::new(tree::Body { statements, text: code.text, ..Default::default() }));
        let (signature, linkage) = (Signature { results: Vec::new(), parameters, settings }, Some(Linkage::Visible));
        module.add_function(tree::Function { name, is_kernel: true, linkage, signature, body, ..Default::default() });
    }
}

/// An array of bytes.
pub fn bytes(name: impl Into<String>, space: StateSpace, Layout { size, align }: Layout) -> Variable {
    Variable { align: Some(align), dimensions: vec![size.max(1).into()], ..Variable::new(name, space, DataType::B8) }
}

fn parameter(function: &Function, index: u32, param: &Param, variables: &Variables) -> Variable {
    let (name, ty): (_, Type) = (format!("$param{index}"), function[param.value].ty);
    if let Some(layout) = param.in_memory.or(ty.is_vector().then(|| Layout { size: ty.align(), align: ty.align() })) {
        return bytes(name, StateSpace::Param, layout);
    }
    // OpenCL's driver learns from this which arguments are sizes of shared memory. CUDA's refuses a module with any.
    let pointee = match ty.space().and_then(|space| variables.space(space)) {
        Some(Space::Global) => StateSpace::Global,
        Some(Space::Shared) if variables.is_opencl => StateSpace::Shared,
        _ => return Variable::new(name, StateSpace::Param, DataType::untyped(8 * ty.align())),
    };
    let pointer = Some(Pointer { pointee: Some(Pointee::Memory(pointee)), align: Some(param.align.unwrap_or(1)) });
    Variable { pointer, ..Variable::new(name, StateSpace::Param, DataType::U64) }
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
