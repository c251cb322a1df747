//! A function and its arenas.

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, Keys, ListPool, PrimaryMap, SecondaryMap, entity_impl};
use opsmith_core::Place;
use rustc_hash::FxHashMap;

use super::{Attributes, Denormals, Detail, Inst, Intrinsic, Op, Param, Type};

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
    /// The type that it returns.
    pub result: Type,
    /// The treatment of `float` denormals.
    pub f32_denormals: Denormals,
    /// The treatment of the denormals of the other types.
    pub other_denormals: Denormals,
    /// The only workgroup size that it may be launched with, if it has one.
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Its string attributes.
    pub attributes: Attributes,
    insts: PrimaryMap<Value, Inst>,
    blocks: PrimaryMap<Block, EntityList<Value>>,
    value_lists: ListPool<Value>,
    block_lists: ListPool<Block>,
    constants: FxHashMap<(Type, u64), Value>,
    intrinsic_names: FxHashMap<Intrinsic, String>,
}

impl Function {
    /// A function with no parameters, no result and no blocks.
    pub fn new(name: String, place: Place) -> Self {
        Self {
            name,
            place,
            is_kernel: false,
            params: Vec::new(),
            result: Type::VOID,
            f32_denormals: Denormals::Keep,
            other_denormals: Denormals::Keep,
            required_workgroup_size: None,
            attributes: Attributes::default(),
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            value_lists: ListPool::new(),
            block_lists: ListPool::new(),
            constants: FxHashMap::default(),
            intrinsic_names: FxHashMap::default(),
        }
    }

    /// One more than the highest index of a value. Values that were removed keep their indices.
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks, by index.
    pub fn blocks(&self) -> Keys<Block> {
        self.blocks.keys()
    }

    /// The instructions of a block.
    pub fn body(&self, block: Block) -> &[Value] {
        self.blocks[block].as_slice(&self.value_lists)
    }

    /// Every instruction that stands in a block, with that block.
    pub fn instructions(&self) -> impl Iterator<Item = (Block, Value)> {
        self.blocks().flat_map(|block| self.body(block).iter().map(move |&value| (block, value)))
    }

    /// The phis at the start of a block.
    pub fn phis(&self, block: Block) -> &[Value] {
        let body = self.body(block);
        &body[..body.iter().take_while(|&&value| self[value].op == Op::Phi).count()]
    }

    /// The instruction that ends a block. Only a block that is still being built has none.
    pub fn terminator(&self, block: Block) -> Option<Value> {
        self.body(block).last().copied().filter(|&last| self[last].op.is_terminator())
    }

    /// The blocks that a block goes to.
    pub fn successors(&self, block: Block) -> &[Block] {
        self.terminator(block).map_or(&[], |last| self.targets(last))
    }

    /// The operands of an instruction.
    pub fn args(&self, value: Value) -> &[Value] {
        self[value].args.as_slice(&self.value_lists)
    }

    /// The blocks that a terminator goes to, or that a phi's operands come from.
    pub fn targets(&self, value: Value) -> &[Block] {
        self[value].blocks.as_slice(&self.block_lists)
    }

    /// A phi's operands, each with the block that it comes from.
    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        self.targets(phi).iter().copied().zip(self.args(phi).iter().copied())
    }

    /// The bits of a value that is a constant, zero-extended.
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        if let Detail::Bits(bits) = self[value].detail { Some(bits) } else { None }
    }

    /// The bits of a value that is a constant, sign-extended.
    pub fn constant_signed(&self, value: Value) -> Option<i64> {
        let spare = 64 - self[value].ty.lane_bits();
        self.constant_bits(value).map(|bits| (bits << spare) as i64 >> spare)
    }

    /// What a message calls an instruction: the name of its intrinsic, or else its operation.
    pub fn op_name(&self, value: Value) -> String {
        let name = self[value].intrinsic().and_then(|intrinsic| self.intrinsic_names.get(&intrinsic));
        name.cloned().unwrap_or_else(|| self[value].op.to_string())
    }

    /// Adds an empty block.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(EntityList::new())
    }

    /// The scalar constant with the low bits of `bits`. Equal constants are one value.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & u64::MAX >> (64 - ty.lane_bits());
        let inst = Inst::new(Op::Const, ty, Detail::Bits(bits), self.place);
        *self.constants.entry((ty, bits)).or_insert_with(|| self.insts.push(inst))
    }

    /// The intrinsic of this name, which the function remembers for messages.
    pub fn intrinsic(&mut self, name: &str) -> Intrinsic {
        let intrinsic = Intrinsic::named(name);
        self.intrinsic_names.entry(intrinsic).or_insert_with(|| name.to_owned());
        intrinsic
    }

    /// Adds a copy of `inst` with these operands, in no block yet.
    pub(crate) fn create(&mut self, inst: Inst, args: &[Value]) -> Value {
        let args = EntityList::from_slice(args, &mut self.value_lists);
        self.insts.push(Inst { args, blocks: EntityList::new(), ..inst })
    }

    /// Puts an instruction at the end of a block, but before its terminator.
    pub fn append(&mut self, block: Block, value: Value) {
        let terminator = self.terminator(block);
        let body = &mut self.blocks[block];
        let at = body.push(value, &mut self.value_lists);
        if terminator.is_some() {
            body.as_mut_slice(&mut self.value_lists).swap(at - 1, at);
        }
    }

    /// Empties a block into `body`, so that a pass can fill it anew.
    pub fn take_body(&mut self, block: Block, body: &mut Vec<Value>) {
        body.clear();
        body.extend_from_slice(self.body(block));
        self.blocks[block].clear(&mut self.value_lists);
    }

    /// Removes the instructions that `keep` refuses from their blocks.
    pub fn retain(&mut self, mut keep: impl FnMut(Value) -> bool) {
        for list in self.blocks.values_mut() {
            let body = list.as_mut_slice(&mut self.value_lists);
            let mut kept = 0;
            for at in 0..body.len() {
                body[kept] = body[at];
                kept += usize::from(keep(body[at]));
            }
            list.truncate(kept, &mut self.value_lists);
        }
    }

    /// Gives an instruction other operands.
    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        let list = &mut self.insts[value].args;
        list.clear(&mut self.value_lists);
        list.extend(args.iter().copied(), &mut self.value_lists);
    }

    /// Gives a terminator or a phi other blocks.
    pub fn set_targets(&mut self, value: Value, targets: &[Block]) {
        let list = &mut self.insts[value].blocks;
        list.clear(&mut self.block_lists);
        list.extend(targets.iter().copied(), &mut self.block_lists);
    }

    /// Changes each block that a terminator or a phi names.
    pub fn map_targets(&mut self, value: Value, map: impl Fn(Block) -> Block) {
        for target in self.insts[value].blocks.as_mut_slice(&mut self.block_lists) {
            *target = map(*target);
        }
    }

    /// Gives a phi one more operand.
    pub fn add_incoming(&mut self, phi: Value, from: Block, value: Value) {
        self.insts[phi].args.push(value, &mut self.value_lists);
        self.insts[phi].blocks.push(from, &mut self.block_lists);
    }

    /// Changes every use of a replaced value, in one sweep. A replacement is not itself replaced.
    pub fn replace_uses(&mut self, replacements: &Replacements) {
        if replacements.is_empty() {
            return;
        }
        for inst in self.insts.values_mut() {
            for arg in inst.args.as_mut_slice(&mut self.value_lists) {
                *arg = replacements[*arg].expand().unwrap_or(*arg);
            }
        }
    }

    /// Keeps only the blocks in `order`, and numbers them by their positions there.
    pub(crate) fn renumber_blocks(&mut self, order: &[Block]) {
        let mut renamed = SecondaryMap::with_capacity(self.blocks.len());
        let mut blocks = PrimaryMap::with_capacity(order.len());
        for &block in order {
            renamed[block] = blocks.push(self.blocks[block]);
        }
        self.blocks = blocks;
        for value in self.insts.keys() {
            self.map_targets(value, |target| renamed[target]);
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}
