//! A function and its arenas.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{Keys, PrimaryMap, SecondaryMap, entity_impl};
use opsmith_core::Place;
use rustc_hash::FxHashMap;

use super::list::List;
use super::{Attributes, Denormals, Detail, Global, InlineAsm, Inst, Intrinsic, Layout, Op, Param, Type};

/// An instruction, and the value that it makes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block: phis, then other instructions, then one terminator.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    /// The block that runs first. Nothing branches to it.
    pub const ENTRY: Self = Self(0);
}

/// For each value that goes away, the value that takes its place.
pub type Replacements = SecondaryMap<Value, PackedOption<Value>>;

/// A function in SSA form. Indexing it with a [`Value`] gives the [`Inst`].
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name, which may hold any character.
    pub name: String,
    /// Where the source defines it.
    pub place: Place,
    /// Whether the host launches it.
    pub is_kernel: bool,
    /// Its parameters.
    pub params: Vec<Param>,
    /// The types that it returns, with any aggregate taken apart.
    pub results: Vec<Type>,
    /// The private memory at [`Op::Frame`].
    pub frame: Layout,
    /// The treatment of `float` denormals.
    pub f32_denormals: Denormals,
    /// The treatment of the denormals of the other types.
    pub other_denormals: Denormals,
    /// The only workgroup size that it may be launched with, if it has one.
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Its string attributes.
    pub attributes: Attributes,
    /// The places of the branches that close a loop which is not to be unrolled.
    pub rolled_loops: BTreeSet<Place>,
    /// For each call that was inlined, from 1 on, the one that made it.
    pub(crate) callers: Vec<u32>,
    pub(crate) assemblies: Vec<Arc<InlineAsm>>,
    /// A bit for each operation that was ever made, and then one for each kind of type that few functions have.
    made: [u64; (Op::COUNT + 4).div_ceil(64)],
    insts: PrimaryMap<Value, Inst>,
    blocks: PrimaryMap<Block, Vec<Value>>,
    value_lists: Vec<Value>,
    block_lists: Vec<Block>,
    constants: FxHashMap<(Type, u64), Value>,
    addresses: FxHashMap<Global, Value>,
    pub(crate) intrinsic_names: FxHashMap<Intrinsic, Arc<str>>,
}

impl Function {
    /// A function with no parameters, no result and no blocks.
    pub fn new(name: String, place: Place) -> Self {
        Self {
            name,
            place,
            is_kernel: false,
            params: Vec::new(),
            results: Vec::new(),
            frame: Layout { size: 0, align: 1 },
            f32_denormals: Denormals::Keep,
            other_denormals: Denormals::Keep,
            required_workgroup_size: None,
            attributes: Attributes::default(),
            rolled_loops: BTreeSet::new(),
            callers: Vec::new(),
            assemblies: Vec::new(),
            made: Default::default(),
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            value_lists: Vec::new(),
            block_lists: Vec::new(),
            constants: FxHashMap::default(),
            addresses: FxHashMap::default(),
            intrinsic_names: FxHashMap::default(),
        }
    }

    /// One more than the highest index of a value. Values that were removed keep their indices.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// False only if the function has no such operation. It lets a pass skip a function at once.
    #[inline]
    pub fn may_have(&self, op: Op) -> bool {
        self.has_made(op.index())
    }

    /// The same for results that are vectors.
    pub fn may_have_vectors(&self) -> bool {
        self.has_made(Op::COUNT)
    }

    /// The same for results that are [odd integers](Type::is_odd_int).
    pub fn may_have_odd_ints(&self) -> bool {
        self.has_made(Op::COUNT + 1)
    }

    /// The same for addresses in the generic space.
    pub fn may_have_generic_pointers(&self) -> bool {
        self.has_made(Op::COUNT + 2)
    }

    /// The same for floats of 16 bits.
    pub fn may_have_short_floats(&self) -> bool {
        self.has_made(Op::COUNT + 3)
    }

    #[inline]
    fn has_made(&self, bit: usize) -> bool {
        self.made[bit / 64] >> (bit % 64) & 1 == 1
    }

    /// Every value, even those that were removed.
    pub fn values(&self) -> Keys<Value> {
        self.insts.keys()
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks, by index.
    #[inline]
    pub fn blocks(&self) -> Keys<Block> {
        self.blocks.keys()
    }

    /// The instructions of a block.
    #[inline]
    pub fn body(&self, block: Block) -> &[Value] {
        &self.blocks[block]
    }

    /// Every instruction that stands in a block, with that block.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = (Block, Value)> + Clone {
        (0..)
            .map(Block::from_u32)
            .zip(self.blocks.values().as_slice())
            .flat_map(|(block, body)| body.iter().map(move |&value| (block, value)))
    }

    /// The phis at the start of a block.
    #[inline]
    pub fn phis(&self, block: Block) -> &[Value] {
        let body = self.body(block);
        &body[..body.iter().take_while(|&&value| self[value].op == Op::Phi).count()]
    }

    /// The instruction that ends a block. Only a block that is still being built has none.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Value> {
        self.body(block).last().copied().filter(|&last| self[last].op.is_terminator())
    }

    /// The blocks that a block goes to.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.terminator(block).map_or(&[], |last| self.targets(last))
    }

    /// The operands of an instruction.
    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        self[value].args.get(&self.value_lists)
    }

    /// The blocks that a terminator goes to, or that a phi's operands come from.
    #[inline]
    pub fn targets(&self, value: Value) -> &[Block] {
        self[value].blocks.get(&self.block_lists)
    }

    /// A phi's operands, each with the block that it comes from.
    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> + Clone {
        self.targets(phi).iter().copied().zip(self.args(phi).iter().copied())
    }

    /// The bits of a value that is a constant, zero-extended.
    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        if let Detail::Bits(bits) = self[value].detail { Some(bits) } else { None }
    }

    /// The bits of a value that is a constant, sign-extended.
    #[inline]
    pub fn constant_signed(&self, value: Value) -> Option<i64> {
        let spare = 64_u32.saturating_sub(self[value].ty.lane_bits()) % 64;
        self.constant_bits(value).map(|bits| (bits << spare) as i64 >> spare)
    }

    /// What a message calls an instruction: the name of its intrinsic, or else its operation.
    pub fn op_name(&self, value: Value) -> String {
        let name = self[value].intrinsic().and_then(|intrinsic| self.intrinsic_names.get(&intrinsic));
        name.map_or_else(|| self[value].op.to_string(), |name| name.to_string())
    }

    /// The text and the constraints of an [`Op::InlineAsm`].
    pub fn assembly(&self, value: Value) -> &InlineAsm {
        let Detail::Index(index) = self[value].detail else { panic!("{value} is no inline assembly") };
        &self.assemblies[index as usize]
    }

    /// The results of a call in `block` that has several. For any other instruction it is empty.
    pub fn members(&self, block: Block, call: Value) -> &[Value] {
        let body = self.body(block);
        // Most passes keep the values of a block in order, which spares a search from its start.
        let at = body.binary_search(&call).ok().or_else(|| body.iter().position(|&value| value == call));
        let rest = at.map_or(&[][..], |at| &body[at + 1..]);
        &rest[..rest.iter().take_while(|&&value| self[value].op == Op::Member).count()]
    }

    /// The variables that instructions use, each with the leaf for its address, by index.
    pub fn globals(&self) -> Vec<(Global, Value)> {
        if self.addresses.is_empty() {
            return Vec::new();
        }
        let operands = self.instructions().flat_map(|(_, value)| self.args(value));
        let global =
            |&arg: &Value| if let Detail::Global(global) = self[arg].detail { Some((global, arg)) } else { None };
        let mut used: Vec<_> = operands.filter_map(global).collect();
        used.sort_unstable();
        used.dedup();
        used
    }

    /// The type that a load, a store or an atomic update moves.
    pub fn accessed_type(&self, access: Value) -> Type {
        self[self.args(access).get(1).copied().unwrap_or(access)].ty
    }

    /// Whether floats of this type lose their denormals.
    pub fn flushes(&self, ty: Type) -> bool {
        Denormals::Flush == if ty.lane() == Type::F32 { self.f32_denormals } else { self.other_denormals }
    }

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

    /// Whether `value` came from [`Function::undefined`].
    pub fn is_undefined(&self, value: Value) -> bool {
        self[value].detail == Detail::Bits(0) && self.constants.get(&(self[value].ty.with_lanes(0), 0)) == Some(&value)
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
        self.made[inst.op.index() / 64] |= 1 << (inst.op.index() % 64);
        let ty = inst.ty;
        let kinds = [ty.is_vector(), ty.is_odd_int(), ty.space() == Some(0), ty.is_float() && ty.lane_bits() == 16];
        for (bit, is_one) in (Op::COUNT..).zip(kinds) {
            self.made[bit / 64] |= u64::from(is_one) << (bit % 64);
        }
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

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}
