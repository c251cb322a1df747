//! Inlining of all calls. A kernel is then the only function that runs.

use opsmith_core::Diagnostic;

use super::rewrite::{Tails, follow_tails};
use crate::ir::{Block, Builder, Detail, EntityRef, Function, Inst, Op, Replacements, SecondaryMap, Type, Value};

/// How deeply calls may nest.
pub const MAX_CALL_DEPTH: usize = 256;
/// How many instructions and constants inlining may add to a kernel.
pub const MAX_INLINED_VALUES: usize = 1 << 22;

/// The functions that can be called, by their indices in the module.
pub(crate) struct Inliner(Vec<Option<Function>>);

impl Inliner {
    /// Also gives the kernels.
    pub fn new(functions: Vec<Function>) -> Result<(Self, Vec<Function>), Diagnostic> {
        if let Some(first) = functions.first().filter(|_| !functions.iter().any(|function| function.is_kernel)) {
            let message = "the module has no kernel; other functions are compiled only into the kernels that call them";
            return Err(Diagnostic::new(first.place, message));
        }
        let mut is_called = vec![false; functions.len()];
        for function in functions.iter().filter(|function| function.may_have(Op::Call)) {
            function.values().filter_map(|value| callee(&function[value])).for_each(|index| is_called[index] = true);
        }
        let mut kernels = Vec::new();
        let callees = functions.into_iter().zip(is_called).map(|(function, is_called)| {
            if !function.is_kernel {
                return Some(function);
            }
            let copy = is_called.then(|| function.clone());
            kernels.push(function);
            copy
        });
        Ok((Self(callees.collect()), kernels))
    }

    pub fn inline(&self, function: &mut Function) -> Result<(), Diagnostic> {
        if !function.may_have(Op::Call) {
            return Ok(());
        }
        let limit = function.value_count() + MAX_INLINED_VALUES;
        let (mut replacements, mut tails, mut body) = (Replacements::new(), Tails::new(), Vec::new());
        // The inlined call that each block belongs to, and the function of each such call.
        let (mut scopes, mut callees) = (SecondaryMap::<Block, u32>::new(), Vec::new());
        let (mut next, mut sizes) = (0, vec![None; self.0.len()]);
        while next < function.block_count() {
            let (block, mut results) = (Block::new(next), Vec::new());
            next += 1;
            function.take_body(block, &mut body);
            let mut builder = Builder { place: function.place, function, block };
            for &value in &body {
                let (inst, function) = (builder.function[value], &mut *builder.function);
                match (callee(&inst), inst.detail) {
                    (Some(index), _) => {
                        let callee = self.0[index].as_ref().expect("a function that is called is kept");
                        let outer = |&scope: &u32| Some(function.callers[scope.checked_sub(1)? as usize]);
                        let chain = std::iter::successors(Some(scopes[block]), outer).filter(|&scope| scope != 0);
                        let active: Vec<usize> = chain.map(|scope| callees[scope as usize - 1]).collect();
                        let fits = function.value_count().saturating_add(self.size(index, &mut sizes, 0)) <= limit;
                        check_call(function, value, callee, active.contains(&index), active.len(), fits)?;
                        function.callers.push(scopes[block]);
                        callees.push(index);
                        let first_new = function.block_count();
                        builder.place = inst.place;
                        results = copy_in(&mut builder, value, callee, callees.len() as u32);
                        let copied = first_new..builder.block.index();
                        copied.for_each(|copy| scopes[Block::new(copy)] = callees.len() as u32);
                        if inst.ty != Type::VOID {
                            replacements[value] = result(builder.function, value, &results, 0)?.into();
                        }
                    }
                    (_, Detail::Index(index))
                        if inst.op == Op::Member && function[function.args(value)[0]].op == Op::Call =>
                    {
                        replacements[value] = result(function, value, &results, index)?.into();
                    }
                    _ => function.body_mut(builder.block).push(value),
                }
            }
            tails[block] = Some(builder.block);
        }
        follow_tails(function, function.blocks(), &tails);
        function.replace_uses(&replacements);
        Ok(())
    }

    /// How many values a function brings with all that it calls. Calls that recur or lie too deep are refused later.
    fn size(&self, index: usize, sizes: &mut [Option<usize>], depth: usize) -> usize {
        if let (None, Some(function), ..MAX_CALL_DEPTH) = (sizes[index], &self.0[index], depth) {
            sizes[index] = Some(0);
            let called = function.values().filter_map(|value| callee(&function[value]));
            let size =
                called.fold(function.value_count(), |sum, one| sum.saturating_add(self.size(one, sizes, depth + 1)));
            sizes[index] = Some(size);
        }
        sizes[index].unwrap_or(0)
    }
}

fn callee(inst: &Inst) -> Option<usize> {
    if let (Op::Call, Detail::Index(index)) = (inst.op, inst.detail) { Some(index as usize) } else { None }
}

fn check_call(
    function: &Function,
    call: Value,
    callee: &Function,
    is_active: bool,
    depth: usize,
    fits: bool,
) -> Result<(), Diagnostic> {
    let given = function.args(call).iter().map(|&arg| function[arg].ty);
    let problem = if is_active {
        "is recursive, which is not supported; write the recursion as a loop".to_owned()
    } else if depth >= MAX_CALL_DEPTH {
        format!("nests more than {MAX_CALL_DEPTH} calls deep")
    } else if !fits {
        format!("makes the kernel longer than the {MAX_INLINED_VALUES} instructions that inlining may add")
    } else if !given.eq(callee.params.iter().map(|param| callee[param.value].ty)) {
        "has arguments of other types than the function takes".to_owned()
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(function[call].place, format!("the call of `@{}` {problem}", callee.name.escape_debug())))
}

fn result(function: &Function, user: Value, results: &[Value], index: u32) -> Result<Value, Diagnostic> {
    let result = results.get(index as usize).copied().filter(|&result| function[result].ty == function[user].ty);
    result
        .ok_or_else(|| Diagnostic::new(function[user].place, "the function returns another type than its call states"))
}

/// Jumps to a copy of `callee`, and leaves the builder in the last new block, where the phis of its results are.
fn copy_in(builder: &mut Builder, call: Value, callee: &Function, scope: u32) -> Vec<Value> {
    let function = &mut *builder.function;
    let (first_block, first_assembly) = (function.block_count(), function.assemblies.len() as u32);
    let moved = |block: Block| Block::new(first_block + block.index());
    function.reserve(callee.value_count());
    function.rolled_loops.extend(&callee.rolled_loops);
    function.assemblies.extend(callee.assemblies.iter().cloned());
    function.intrinsic_names.extend(callee.intrinsic_names.iter().map(|(&key, name)| (key, name.clone())));
    let copy = |value: Value| {
        let inst = callee[value];
        let detail = match inst.detail {
            Detail::Bits(_) if callee.is_undefined(value) => return function.undefined(inst.ty),
            Detail::Bits(bits) => return function.constant(inst.ty, bits),
            Detail::Param(position) => return function.args(call)[position as usize],
            Detail::Global(global) => return function.address(global, inst.ty),
            Detail::Slot(layout, _) => Detail::Slot(layout, scope),
            Detail::Index(index) if inst.op == Op::InlineAsm => Detail::Index(first_assembly + index),
            detail => detail,
        };
        function.create(inst.with_detail(detail), callee.args(value))
    };
    let copies: Vec<_> = callee.values().map(copy).collect();
    callee.blocks().for_each(|_| _ = function.add_block());
    let after = function.add_block();
    builder.jump(moved(Block::ENTRY));
    builder.block = after;
    let results: Vec<_> = callee.results.iter().map(|&ty| builder.op(Op::Phi, ty, &[])).collect();

    let function = &mut *builder.function;
    for (block, value) in callee.instructions() {
        let copy = copies[value.index()];
        function.body_mut(moved(block)).push(copy);
        if callee[value].op == Op::Return {
            for (&phi, arg) in results.iter().zip(callee.args(value)) {
                function.add_incoming(phi, moved(block), copies[arg.index()]);
            }
            function.make_jump(copy, after);
        } else {
            function.args_mut(copy).iter_mut().for_each(|arg| *arg = copies[arg.index()]);
            function.set_targets(copy, callee.targets(value));
            function.map_targets(copy, moved);
        }
    }
    results
}
