//! A function, its arenas, and what can be asked of them.

mod census;
mod edit;

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{Keys, PrimaryMap, SecondaryMap, entity_impl};
use opsmith_core::Place;
use rustc_hash::FxHashMap;

use self::census::Census;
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
    census: Census,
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
            census: Census::default(),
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

    /// The block in which each instruction stands. Any other value gets the entry.
    pub fn homes(&self) -> SecondaryMap<Value, Block> {
        let mut homes = SecondaryMap::with_capacity(self.value_count());
        self.instructions().for_each(|(block, value)| homes[value] = block);
        homes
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

    /// Whether `value` came from [`Function::undefined`].
    pub fn is_undefined(&self, value: Value) -> bool {
        self[value].detail == Detail::Bits(0) && self.constants.get(&(self[value].ty.with_lanes(0), 0)) == Some(&value)
    }

    /// Whether `value` is a `noalias` parameter.
    pub fn is_noalias(&self, value: Value) -> bool {
        matches!(self[value].detail, Detail::Param(at) if self.params.get(at as usize).is_some_and(|it| it.is_noalias))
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
