//! A generic pointer that always points into one space gets a twin in that space, which accesses use instead.

use crate::analysis::{Source, trace_pointers};
use crate::ir::{Block, Builder, Function, Op, Replacements, Signature, Target, Type, Value};

const GENERIC: Option<u8> = Some(0);

/// Works on blocks in reverse postorder, and leaves dead code behind.
pub(super) fn infer_spaces(function: &mut Function, target: &dyn Target) {
    add_twins(function, target);
    // Pointers in an argument are found in the first round, and what they point to in the second.
    if function.params.iter().any(|param| param.in_memory.is_some()) {
        add_twins(function, target);
    }
}

fn source(function: &Function, target: &dyn Target, value: Value) -> Source<u8> {
    let operand_space = || function[function.args(value)[0]].ty.space();
    match function[value].op {
        _ if function[value].ty.space() != GENERIC || function[value].ty.is_vector() => Source::Unknown,
        Op::AddrSpaceCast => operand_space().map_or(Source::Unknown, Source::Known),
        // The host has no other memory to point to.
        Op::Param if function.is_kernel => Source::Known(target.global_space()),
        Op::Load if operand_space() == Some(target.parameter_space()) => Source::Known(target.global_space()),
        Op::PtrAdd | Op::Phi | Op::Select | Op::Freeze => Source::Operands,
        _ => Source::Unknown,
    }
}

fn add_twins(function: &mut Function, target: &dyn Target) {
    let spaces = trace_pointers(function, |value| source(function, target, value));
    let twin_type =
        |value: Value| spaces[value].and_then(|space| Some(Type::pointer(space, target.pointer_bits(space)?)));
    let (mut twins, mut replacements) = (Replacements::new(), Replacements::new());
    let (mut body, mut phis) = (Vec::new(), Vec::new());
    for block in function.blocks() {
        function.take_body(block, &mut body);
        let mut builder = Builder { place: function.place, function, block };
        for at in (0..builder.function.params.len()).filter(|_| block == Block::ENTRY) {
            let param = builder.function.params[at].value;
            twins[param] = twin_type(param).map(|ty| builder.op(Op::AddrSpaceCast, ty, &[param])).into();
        }
        for &value in &body {
            builder.place = builder.function[value].place;
            if let Some(twin) = use_twins(builder.function, target, value, &twins) {
                replacements[value] = twin.into();
            }
            builder.function.body_mut(block).push(value);
            let Some(ty) = twin_type(value) else { continue };
            let twin = match builder.function[value].op {
                Op::AddrSpaceCast => builder.function.args(value)[0],
                Op::Load => builder.op(Op::AddrSpaceCast, ty, &[value]),
                Op::Phi => phis.push_mut((value, builder.op(Op::Phi, ty, &[]))).1,
                _ => copy_in_space(&mut builder, value, ty, &twins),
            };
            twins[value] = twin.into();
        }
    }
    for (phi, twin) in phis {
        for (from, arg) in function.incoming(phi).collect::<Vec<_>>() {
            let arg = twins[arg].expand().unwrap_or_else(|| function.undefined(function[twin].ty));
            function.add_incoming(twin, from, arg);
        }
    }
    function.replace_chains(replacements);
}

fn copy_in_space(builder: &mut Builder, value: Value, ty: Type, twins: &Replacements) -> Value {
    let (inst, mut args) = (builder.function[value], builder.function.args(value).to_vec());
    for arg in &mut args {
        *arg = match builder.ty(*arg) {
            Type::I1 => *arg,
            given if given.is_pointer() => twins[*arg].expand().unwrap_or_else(|| builder.function.undefined(ty)),
            _ => builder.resize(Op::SExt, *arg, ty.lane_as_int()),
        };
    }
    builder.detailed(inst.op, ty, &args, inst.flags, inst.detail)
}

/// Makes an access or a comparison use twins. Gives the twin that takes the place of a cast.
fn use_twins(function: &mut Function, target: &dyn Target, user: Value, twins: &Replacements) -> Option<Value> {
    let (inst, twin) = (function[user], twins[*function.args(user).first()?].expand()?);
    let is_read_only =
        [target.constant_space(), target.parameter_space()].map(Some).contains(&function[twin].ty.space());
    if inst.access().is_some() && (inst.op == Op::Load || !is_read_only) {
        function.args_mut(user)[0] = twin;
    } else if inst.op.signature() == Signature::IntCompare {
        let other = twins[function.args(user)[1]].expand().filter(|&other| function[other].ty == function[twin].ty)?;
        function.set_args(user, &[twin, other]);
    }
    (inst.op == Op::AddrSpaceCast && inst.ty == function[twin].ty).then_some(twin)
}
