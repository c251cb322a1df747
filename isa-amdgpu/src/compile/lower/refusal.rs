//! The error for a value that no pattern and no expansion computes.

use opsmith_amdgpu_defs::prelude::features;
use opsmith_codegen::ir::{self, Value};
use opsmith_core::Diagnostic;
use opsmith_core::pattern::Root;

use super::{Lowering, is_torn};
use crate::compile::target::Amdgpu;
use crate::compile::{intrinsics, unsupported};

impl Lowering<'_> {
    pub(super) fn refusal(&self, value: Value) -> Diagnostic {
        let (inst, target) = (self.function[value], self.out.target);
        let name =
            inst.intrinsic().and_then(intrinsics::name).map_or_else(|| self.function.op_name(value), str::to_owned);
        let what = match (self.function.args(value), inst.intrinsic()) {
            (_, Some(intrinsic)) => {
                let descs = || crate::isa(self.out.target).patterns(Root::Intrinsic(intrinsic)).map(|(desc, _)| desc);
                let elsewhere = features::FAMILY.targets().find(|other| descs().any(|desc| desc.exists_on(other)));
                match elsewhere.filter(|_| !descs().any(|desc| desc.exists_on(target))) {
                    Some(other) => {
                        return Diagnostic::new(
                            inst.place,
                            format!("{target} has no instruction for `{name}`; {other} has"),
                        );
                    }
                    None if ir::Target::knows(&Amdgpu(target), intrinsic) => {
                        format!("`{name}` with these operands and this result")
                    }
                    None => format!("the intrinsic `{name}`"),
                }
            }
            ([address, data @ ..], _) if inst.access().is_some() => {
                let how = if is_torn(self.function, value) { "atomic, at this size and alignment, " } else { "" };
                format!(
                    "`{name}` of `{}` {how}through a `{}`",
                    self.ty(*data.first().unwrap_or(&value)),
                    self.ty(*address)
                )
            }
            ([first, ..], _) if self.ty(*first) != inst.ty => {
                format!("`{name}` from `{}` to `{}`", self.ty(*first), inst.ty)
            }
            _ => format!("`{name}` on `{}`", inst.ty),
        };
        unsupported(inst.place, what)
    }
}
