//! Runs integer IR, to show that the passes keep its meaning.

use opsmith_codegen::ir::{Block, Function, Op, SecondaryMap, Value};

/// One thread. Memory is a single word, which every address names.
#[derive(Clone, Default)]
pub struct Thread {
    pub id: u64,
    pub memory: u64,
    pub values: SecondaryMap<Value, Vec<u64>>,
    pub result: Option<Vec<u64>>,
    /// The block that runs next.
    pub block: Block,
    pub came_from: Block,
}

impl Thread {
    pub fn new(function: &Function, id: u64, args: &[u64]) -> Self {
        let mut thread = Self { id, ..Self::default() };
        for (param, &arg) in function.params.iter().zip(args) {
            thread.values[param.value] = vec![arg];
        }
        thread
    }

    pub fn finish(&mut self, function: &Function) -> Vec<u64> {
        while self.result.is_none() {
            self.run_block(function);
        }
        self.result.clone().unwrap()
    }

    fn get(&self, function: &Function, value: Value) -> Vec<u64> {
        function.constant_bits(value).map_or_else(|| self.values[value].clone(), |bits| vec![bits])
    }

    pub fn run_block(&mut self, function: &Function) {
        let (block, before) = (self.block, self.clone());
        for &value in function.body(block) {
            let args: Vec<_> = function.args(value).iter().map(|&arg| self.get(function, arg)).collect();
            match function[value].op {
                Op::Phi => {
                    let (_, arg) = function.incoming(value).find(|&(from, _)| from == self.came_from).unwrap();
                    self.values[value] = before.get(function, arg);
                }
                Op::Jump => self.block = function.targets(value)[0],
                Op::Branch => self.block = function.targets(value)[1 - args[0][0] as usize],
                Op::Return => self.result = Some(args.concat()),
                _ => {
                    let mask = u64::MAX >> (64 - function[value].ty.lane_bits());
                    self.values[value] = self.compute(function, value, &args).iter().map(|lane| lane & mask).collect();
                }
            }
        }
        self.came_from = block;
    }

    fn compute(&mut self, function: &Function, value: Value, args: &[Vec<u64>]) -> Vec<u64> {
        let (op, ty) = (function[value].op, function[value].ty);
        let lanes = 0..usize::from(ty.lanes);
        let arg = |index: usize, lane: usize| args[index][lane % args[index].len()];
        let bits = function.args(value).first().map_or(64, |&first| function[first].ty.lane_bits());
        let signed = |index: usize, lane: usize| (arg(index, lane) << (64 - bits)) as i64 >> (64 - bits);
        let lane_result = |at: usize| match op {
            Op::Intrinsic => self.id,
            Op::Load | Op::CmpXchg => self.memory,
            Op::BuildVector => arg(at, 0),
            Op::ExtractElement => arg(0, arg(1, 0) as usize),
            Op::InsertElement => arg(usize::from(arg(2, 0) == at as u64), at),
            Op::Bitcast => {
                let from = function[function.args(value)[0]].ty.lane_bits() as usize;
                let bit = |index: usize| arg(0, index / from) >> (index % from) & 1;
                let to = ty.lane_bits() as usize;
                (0..to).map(|index| bit(at * to + index) << index).sum()
            }
            Op::ZExt | Op::Trunc => arg(0, at),
            Op::Select => arg(2 - arg(0, at) as usize, at),
            Op::Add => arg(0, at).wrapping_add(arg(1, at)),
            Op::Sub => arg(0, at).wrapping_sub(arg(1, at)),
            Op::And => arg(0, at) & arg(1, at),
            Op::Or => arg(0, at) | arg(1, at),
            Op::Xor => arg(0, at) ^ arg(1, at),
            Op::Shl => arg(0, at) << arg(1, at),
            Op::LShr => arg(0, at) >> arg(1, at),
            Op::UMin => arg(0, at).min(arg(1, at)),
            Op::UMax => arg(0, at).max(arg(1, at)),
            Op::SExt => signed(0, at) as u64,
            Op::AShr => (signed(0, at) >> arg(1, at)) as u64,
            Op::Ctlz => (arg(0, at).leading_zeros() + bits - 64).into(),
            Op::BitReverse => arg(0, at).reverse_bits() >> (64 - bits),
            Op::Bswap => arg(0, at).swap_bytes() >> (64 - bits),
            Op::ISlt => (signed(0, at) < signed(1, at)).into(),
            Op::ISgt => (signed(0, at) > signed(1, at)).into(),
            Op::INe => (arg(0, at) != arg(1, at)).into(),
            Op::IEq => (arg(0, at) == arg(1, at)).into(),
            Op::IUlt => (arg(0, at) < arg(1, at)).into(),
            Op::IUge => (arg(0, at) >= arg(1, at)).into(),
            _ => panic!("the interpreter lacks `{op}`"),
        };
        let result = lanes.map(lane_result).collect();
        if op == Op::CmpXchg && self.memory == arg(1, 0) {
            self.memory = arg(2, 0);
        }
        result
    }
}
