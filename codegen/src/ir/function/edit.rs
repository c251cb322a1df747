//! Making values, and changing instructions and blocks.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Block, Function, Replacements, Value};
use crate::ir::list::List;
use crate::ir::{Detail, Global, Inst, Intrinsic, Op, Type, evaluate};

impl Function {
    /// Makes room for so many more values.
    pub(crate) fn reserve(&mut self, values: usize) {
        self.insts.reserve(values);
    }

    /// Adds an empty block.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(Vec::new())
    }

    /// The scalar constant of up to 64 bits with the low bits of `bits`. Equal constants are one value.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & u64::MAX >> (64 - ty.lane_bits());
        self.constant_for((ty, bits), ty)
    }

    #[inline]
    fn constant_for(&mut self, key: (Type, u64), ty: Type) -> Value {
        let next = self.insts.next_key();
        let known = *self.constants.entry(key).or_insert(next);
        if known == next { self.create(Inst::new(Op::Const, ty, Detail::Bits(key.1), self.place), &[]) } else { known }
    }

    /// A zero of up to 64 bits for which any other value would do.
    pub fn undefined(&mut self, ty: Type) -> Value {
        self.constant_for((ty.with_lanes(0), 0), ty)
    }

    /// The result of an operation on scalars of up to 64 bits that gives the type of `left`, if constants settle it.
    pub fn folded(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let ty = self[left].ty;
        match (self.constant_bits(left), self.constant_bits(right)) {
            (Some(one), Some(other)) => {
                let bits = evaluate(op, ty, ty, &[one.into(), other.into()], &|ty| self.flushes(ty))?;
                Some(self.constant(ty, bits as u64))
            }
            (_, Some(bits)) => self.folded_with(op, left, bits),
            (Some(bits), _) if op.commutes() => self.folded_with(op, right, bits),
            _ => None,
        }
    }

    /// The same where only the second operand is a constant: it may change nothing, or decide everything.
    #[inline]
    pub(crate) fn folded_with(&mut self, op: Op, left: Value, bits: u64) -> Option<Value> {
        use Op::*;
        let ty = self[left].ty;
        let ones = u64::MAX >> (64 - ty.bits());
        Some(match (op, bits) {
            (Add | Sub | PtrAdd | Or | Xor | Shl | LShr | AShr | UMax | UAddSat | USubSat, 0) | (Mul, 1) => left,
            (Mul | And | UMin | UMulHigh | SMulHigh, 0) => self.constant(ty, 0),
            (Shl | LShr | AShr, _) if bits >= ty.bits().into() => self.constant(ty, 0),
            (And | UMin, _) if bits == ones => left,
            (Or, _) if bits == ones => self.constant(ty, ones),
            _ => return None,
        })
    }

    /// The address of a variable, which has the type `ty`.
    pub fn address(&mut self, global: Global, ty: Type) -> Value {
        if let Some(&known) = self.addresses.get(&global) {
            return known;
        }
        let new = self.create(Inst::new(Op::GlobalAddress, ty, Detail::Global(global), self.place), &[]);
        self.addresses.insert(global, new);
        new
    }

    /// The intrinsic of this name, which the function remembers for messages.
    pub fn intrinsic(&mut self, name: &str) -> Intrinsic {
        let intrinsic = Intrinsic::named(name);
        self.intrinsic_names.entry(intrinsic).or_insert_with(|| name.into());
        intrinsic
    }

    /// Adds a copy of `inst` with these operands, in no block yet.
    #[inline]
    pub fn create(&mut self, inst: Inst, args: &[Value]) -> Value {
        self.census.count(&inst);
        let args = List::new(args, &mut self.value_lists);
        self.insts.push(Inst { args, blocks: List::empty(), ..inst })
    }

    /// Puts an instruction at the end of a block, but before its terminator.
    #[inline]
    pub fn append(&mut self, block: Block, value: Value) {
        let body = &mut self.blocks[block];
        let last = match body.last_mut() {
            Some(last) if self.insts[*last].op.is_terminator() => std::mem::replace(last, value),
            _ => value,
        };
        body.push(last);
    }

    /// Empties a block into `body`, so that a pass can fill it anew.
    pub fn take_body(&mut self, block: Block, body: &mut Vec<Value>) {
        body.clear();
        body.append(&mut self.blocks[block]);
    }

    /// The instructions of a block, to be put in another order.
    #[inline]
    pub fn body_mut(&mut self, block: Block) -> &mut Vec<Value> {
        &mut self.blocks[block]
    }

    /// Removes the instructions that `keep` refuses from their blocks.
    pub fn retain(&mut self, mut keep: impl FnMut(Value) -> bool) {
        self.blocks.values_mut().for_each(|body| body.retain(|&value| keep(value)));
    }

    /// The operands of an instruction, to be changed.
    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        self.insts[value].args.get_mut(&mut self.value_lists)
    }

    /// Gives an instruction other operands.
    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        self.insts[value].args = List::new(args, &mut self.value_lists);
    }

    /// Gives a terminator or a phi other blocks.
    pub fn set_targets(&mut self, value: Value, targets: &[Block]) {
        self.insts[value].blocks = List::new(targets, &mut self.block_lists);
    }

    /// The blocks that a terminator or a phi names, to be changed.
    pub fn targets_mut(&mut self, value: Value) -> &mut [Block] {
        self.insts[value].blocks.get_mut(&mut self.block_lists)
    }

    /// Turns a terminator into a jump.
    pub fn make_jump(&mut self, terminator: Value, target: Block) {
        self[terminator].op = Op::Jump;
        self.set_args(terminator, &[]);
        self.set_targets(terminator, &[target]);
    }

    /// Changes each block that a terminator or a phi names.
    pub fn map_targets(&mut self, value: Value, map: impl Fn(Block) -> Block) {
        for target in self.targets_mut(value) {
            *target = map(*target);
        }
    }

    /// Gives a phi one more operand.
    pub fn add_incoming(&mut self, phi: Value, from: Block, value: Value) {
        self.insts[phi].args.push(value, &mut self.value_lists);
        self.insts[phi].blocks.push(from, &mut self.block_lists);
    }

    /// Gives a phi other operands.
    pub fn set_incoming(&mut self, phi: Value, incoming: &[(Block, Value)]) {
        let inst = &mut self.insts[phi];
        inst.args.assign(incoming.iter().map(|&(_, value)| value), &mut self.value_lists);
        inst.blocks.assign(incoming.iter().map(|&(from, _)| from), &mut self.block_lists);
    }

    /// Changes every use of a replaced value in the blocks, in one sweep. A replacement is not itself replaced.
    pub fn replace_uses(&mut self, replacements: &Replacements) {
        if replacements.is_empty() {
            return;
        }
        for &value in self.blocks.values().flatten() {
            for arg in self.insts[value].args.get_mut(&mut self.value_lists) {
                *arg = replacements[*arg].expand().unwrap_or(*arg);
            }
        }
    }

    /// The same where a replacement may be replaced in turn.
    pub fn replace_chains(&mut self, mut replacements: Replacements) {
        for start in replacements.keys() {
            if replacements[start].expand().is_none_or(|next| replacements[next].is_none()) {
                continue;
            }
            let last =
                std::iter::successors(Some(start), |&value| replacements[value].expand()).last().unwrap_or(start);
            let mut value = start;
            while let Some(next) = replacements[value].expand() {
                (replacements[value], value) = (last.into(), next);
            }
        }
        self.replace_uses(&replacements);
    }

    /// Keeps only the blocks in `order`, and numbers them by their positions there.
    pub(crate) fn renumber_blocks(&mut self, order: &[Block]) {
        let mut renamed = SecondaryMap::with_capacity(self.blocks.len());
        let mut blocks = PrimaryMap::with_capacity(order.len());
        for &block in order {
            renamed[block] = blocks.push(std::mem::take(&mut self.blocks[block]));
        }
        self.blocks = blocks;
        for &value in self.blocks.values().flatten() {
            let targets = self.insts[value].blocks.get_mut(&mut self.block_lists);
            targets.iter_mut().for_each(|target| *target = renamed[*target]);
        }
    }
}
