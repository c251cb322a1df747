//! The functions that a module may declare and leave undefined.

use opsmith_codegen::ir::Intrinsic;
use opsmith_nvptx_defs::types::DataType;

use crate::tree::{self, Linkage, Module, Signature, StateSpace, Variable};

/// A function that the driver links in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct SystemCall {
    pub name: &'static str,
    /// The bits of its result, or 0.
    pub result: u32,
    /// The bits of each parameter.
    pub parameters: &'static [u32],
}

static CALLS: [SystemCall; 4] = [
    SystemCall { name: "vprintf", result: 32, parameters: &[64, 64] },
    SystemCall { name: "malloc", result: 64, parameters: &[64] },
    SystemCall { name: "free", result: 0, parameters: &[64] },
    SystemCall { name: "__assertfail", result: 0, parameters: &[64, 64, 32, 64, 64] },
];

pub fn call(intrinsic: Intrinsic) -> Option<&'static SystemCall> {
    CALLS.iter().find(|call| Intrinsic::named(call.name) == intrinsic)
}

pub fn declare(calls: impl Iterator<Item = &'static SystemCall>, module: &mut Module) {
    let mut calls: Vec<_> = calls.collect();
    calls.sort_unstable();
    calls.dedup();
    for call in calls {
        let mut parameter =
            |name: String, bits| module.add_variable(Variable::new(name, StateSpace::Param, DataType::untyped(bits)));
        let results = (call.result != 0).then(|| parameter("result".to_owned(), call.result)).into_iter().collect();
        let parameters =
            (0..).zip(call.parameters).map(|(at, &bits)| parameter(format!("argument{at}"), bits)).collect();
        let (signature, linkage) = (Signature { results, parameters, settings: Vec::new() }, Some(Linkage::Extern));
        module.add_function(tree::Function { name: call.name.to_owned(), linkage, signature, ..Default::default() });
    }
}
