//! Splitting vector operations into scalars, or into the pieces that the target takes whole.

use smallvec::SmallVec;

use crate::ir::{
    Access, Block, Builder, Detail, Function, Inst, Op, Ordering, Replacements, SecondaryMap, Signature, Target, Type,
    Value, WITHIN_OBJECT,
};

type Lanes = SmallVec<[Value; 16]>;

/// Splits the vector operations of a function whose blocks are in reverse postorder. It leaves dead code behind.
pub(super) fn split_vectors(function: &mut Function, target: &dyn Target) {
    let mut splitter = Splitter {
        builder: Builder { place: function.place, function, block: Block::ENTRY },
        target,
        starts: SecondaryMap::new(),
        lanes: Vec::new(),
        replacements: Replacements::new(),
        phis: Vec::new(),
        members: Vec::new(),
    };
    let mut body = Vec::new();
    for block in splitter.builder.function.blocks() {
        splitter.builder.block = block;
        splitter.builder.function.take_body(block, &mut body);
        if block == Block::ENTRY {
            for at in 0..splitter.builder.function.params.len() {
                splitter.record_whole(splitter.builder.function.params[at].value);
            }
        }
        body.iter().for_each(|&value| splitter.visit(value));
    }
    splitter.complete_phis();
    splitter.builder.function.replace_uses(&splitter.replacements);
}

struct Splitter<'a> {
    builder: Builder<'a>,
    target: &'a dyn Target,
    /// Where the scalars of each visited vector start in `lanes`.
    starts: SecondaryMap<Value, u32>,
    lanes: Vec<Value>,
    /// For the scalar results of instructions that went away.
    replacements: Replacements,
    /// The vector phis, whose lanes get their operands last.
    phis: Vec<Value>,
    members: Vec<Value>,
}

impl Splitter<'_> {
    fn ty(&self, value: Value) -> Type {
        self.builder.function[value].ty
    }

    /// One lane of a visited value. A scalar serves for every lane, as the condition of a `select` does.
    fn lane(&self, value: Value, index: u8) -> Value {
        if self.ty(value).is_vector() {
            self.lanes[self.starts[value] as usize + usize::from(index)]
        } else {
            self.replacements[value].expand().unwrap_or(value)
        }
    }

    fn all_lanes(&self, value: Value) -> Lanes {
        (0..self.ty(value).lanes).map(|index| self.lane(value, index)).collect()
    }

    fn record(&mut self, value: Value, lanes: &[Value]) {
        if self.ty(value).is_vector() {
            self.starts[value] = self.lanes.len() as u32;
            self.lanes.extend(lanes);
        } else if let [scalar] = *lanes {
            self.replacements[value] = scalar.into();
        }
    }

    fn record_whole(&mut self, value: Value) {
        if self.ty(value).is_vector() {
            let lanes = self.take_apart(value);
            self.record(value, &lanes);
        }
    }

    fn take_apart(&mut self, piece: Value) -> Lanes {
        let ty = self.ty(piece);
        (0..ty.lanes).filter(|_| ty != Type::VOID).map(|index| self.builder.lane(piece, index)).collect()
    }

    /// `count` lanes of `value` from `first` on, as one value.
    fn piece(&mut self, value: Value, first: u8, count: u8) -> Value {
        if count == 1 || !self.ty(value).is_vector() {
            return self.lane(value, first);
        }
        let lanes: Lanes = (first..first + count).map(|index| self.lane(value, index)).collect();
        self.source_of(&lanes).unwrap_or_else(|| self.builder.vector(&lanes))
    }

    /// The vector that was taken apart into exactly these lanes.
    fn source_of(&self, lanes: &[Value]) -> Option<Value> {
        let function = &*self.builder.function;
        let source = *function.args(lanes[0]).first()?;
        let is_lane = |(index, &lane): (usize, &Value)| {
            function[lane].op == Op::ExtractElement
                && function.args(lane)[0] == source
                && function.constant_bits(function.args(lane)[1]) == Some(index as u64)
        };
        (lanes.iter().enumerate().all(is_lane) && usize::from(self.ty(source).lanes) == lanes.len()).then_some(source)
    }

    fn visit(&mut self, value: Value) {
        while self.builder.function[value].op != Op::Member
            && let Some(member) = self.members.pop()
        {
            self.record_whole(member);
        }
        let function = &*self.builder.function;
        let inst = function[value];
        let has_vectors = inst.ty.is_vector() || function.args(value).iter().any(|&arg| self.ty(arg).is_vector());
        if !has_vectors && !matches!(inst.op, Op::ExtractElement | Op::InsertElement) {
            return self.builder.function.append(self.builder.block, value);
        }
        let args = Lanes::from_slice(function.args(value));
        self.builder.place = inst.place;
        let lanes = match (inst.op, inst.access()) {
            (Op::Phi, _) => {
                self.phis.push(value);
                (0..inst.ty.lanes).map(|_| self.builder.op(Op::Phi, inst.ty.lane(), &[])).collect()
            }
            (Op::BuildVector, _) => args.iter().map(|&arg| self.lane(arg, 0)).collect(),
            (Op::ExtractElement, _) => Lanes::from_slice(&[self.extract(args[0], self.lane(args[1], 0))]),
            (Op::InsertElement, _) => self.insert(args[0], self.lane(args[1], 0), self.lane(args[2], 0)),
            (Op::Bitcast, _) if self.ty(args[0]).lanes != inst.ty.lanes => self.regroup(inst, args[0]),
            (Op::Load | Op::Store, Some(access)) if access.ordering == Ordering::Plain => {
                self.split_access(inst, access, &args)
            }
            (Op::Select | Op::Freeze | Op::PtrAdd | Op::Ldexp | Op::FrexpExponent | Op::IsFpClass, _) => {
                self.split_lanewise(inst, &args)
            }
            (op, None) if op.signature() != Signature::Special => self.split_lanewise(inst, &args),
            (Op::Member, _) => return self.late_members(value),
            _ if inst.ty == Type::VOID => {
                // Members name their call, so that it must stay the same value.
                let args: Lanes = args.iter().map(|&arg| self.piece(arg, 0, self.ty(arg).lanes)).collect();
                self.builder.function.set_args(value, &args);
                return self.builder.function.append(self.builder.block, value);
            }
            _ => self.keep(inst, &args),
        };
        self.record(value, &lanes);
    }

    /// Nothing may come between a call and its members, so that they are taken apart after the last.
    fn late_members(&mut self, member: Value) {
        self.builder.function.append(self.builder.block, member);
        self.members.push(member);
    }

    fn keep(&mut self, inst: Inst, args: &[Value]) -> Lanes {
        let args: Lanes = args.iter().map(|&arg| self.piece(arg, 0, self.ty(arg).lanes)).collect();
        let whole = self.builder.detailed(inst.op, inst.ty, &args, inst.flags, inst.detail);
        self.take_apart(whole)
    }

    fn split_lanewise(&mut self, inst: Inst, args: &[Value]) -> Lanes {
        let operand = self.ty(args[usize::from(inst.op == Op::Select)]);
        let mut lanes = Lanes::new();
        while let first = lanes.len() as u8
            && first < operand.lanes
        {
            let keeps = |count| {
                inst.op != Op::Bitcast
                    && is_regular(operand)
                    && is_regular(inst.ty)
                    && self.target.keeps_vector(inst.op, operand.with_lanes(count))
            };
            let count = widest(operand.lanes - first, keeps);
            let args: Lanes = args.iter().map(|&arg| self.piece(arg, first, count)).collect();
            let piece = self.builder.detailed(inst.op, inst.ty.with_lanes(count), &args, inst.flags, inst.detail);
            lanes.extend(self.take_apart(piece));
        }
        lanes
    }

    fn split_access(&mut self, inst: Inst, access: Access, args: &[Value]) -> Lanes {
        let (base, stored) = (self.lane(args[0], 0), args.get(1));
        let ty = stored.map_or(inst.ty, |&data| self.ty(data));
        let space = self.ty(base).space().expect("a verified access has an address");
        let mut lanes = Lanes::new();
        let mut first = 0;
        while first < ty.lanes {
            let offset = u64::from(first) * u64::from(ty.lane().bytes());
            let access = access.at(offset);
            let count = widest(ty.lanes - first, |count| {
                is_regular(ty) && self.target.keeps_vector_access(ty.with_lanes(count), space, access.align)
            });
            let detail = Detail::Access(access);
            let address = self.builder.offset(base, offset, WITHIN_OBJECT);
            if let Some(&data) = stored {
                let data = self.piece(data, first, count);
                self.builder.detailed(Op::Store, Type::VOID, &[address, data], inst.flags, detail);
            } else {
                let piece = self.builder.detailed(Op::Load, ty.with_lanes(count), &[address], inst.flags, detail);
                lanes.extend(self.take_apart(piece));
            }
            first += count;
        }
        lanes
    }

    /// `if_equal` when `index` is `lane`, else `otherwise`.
    fn choose(&mut self, index: Value, lane: usize, if_equal: Value, otherwise: Value) -> Value {
        let (ty, lane) = (self.ty(index), lane as u64);
        match self.builder.function.constant_bits(index) {
            Some(known) if known == lane => if_equal,
            // An `i1` index cannot name the third lane.
            None if lane >> (ty.bits() - 1).min(63) <= 1 => {
                let equal = self.builder.compare_with(Op::IEq, index, lane);
                self.builder.select(equal, if_equal, otherwise)
            }
            _ => otherwise,
        }
    }

    fn extract(&mut self, vector: Value, index: Value) -> Value {
        let lanes = self.all_lanes(vector);
        if let Some(&lane) = self.builder.function.constant_bits(index).and_then(|at| lanes.get(at as usize)) {
            return lane;
        }
        let ty = self.ty(vector);
        let group = ty.with_lanes(ty.lanes.min((64 / ty.lane_bits().min(64)) as u8));
        let is_packed = matches!(ty.lane_bits(), 8 | 16) && ty.lanes > 2 && ty.lanes.is_power_of_two();
        if !is_packed || !self.target.keeps_vector(Op::Bitcast, group) {
            return self.pick(&lanes, index);
        }
        // Narrow lanes are shifted out of the words that hold them.
        let (word, index) = (Type::int_of(group.bits()), self.builder.resize(Op::ZExt, index, Type::I32));
        let words = (0..ty.lanes).step_by(group.lanes.into()).map(|first| {
            let piece = self.piece(vector, first, group.lanes);
            self.builder.bitcast(piece, word)
        });
        let words: Lanes = words.collect();
        let which = self.builder.with_constant(Op::LShr, index, group.lanes.ilog2().into());
        let (chosen, start) =
            (self.pick(&words, which), self.builder.with_constant(Op::Mul, index, ty.lane_bits().into()));
        let start = self.builder.resize(Op::ZExt, start, word);
        let start = self.builder.with_constant(Op::And, start, (word.bits() - 1).into());
        let shifted = self.builder.binary(Op::LShr, chosen, start);
        let bits = self.builder.op(Op::Trunc, ty.lane_as_int(), &[shifted]);
        self.builder.bitcast(bits, ty.lane())
    }

    fn pick(&mut self, among: &[Value], index: Value) -> Value {
        (1..among.len()).fold(among[0], |chosen, at| self.choose(index, at, among[at], chosen))
    }

    fn insert(&mut self, vector: Value, new: Value, index: Value) -> Lanes {
        self.all_lanes(vector).into_iter().enumerate().map(|(at, old)| self.choose(index, at, new, old)).collect()
    }

    /// A bit cast that changes the number of lanes. The first lane holds the lowest bits.
    fn regroup(&mut self, inst: Inst, source: Value) -> Lanes {
        let (from, to) = (self.ty(source), inst.ty);
        let (wide, narrow) = if from.lanes < to.lanes { (from.lane(), to.lane()) } else { (to.lane(), from.lane()) };
        if !wide.bits().is_multiple_of(narrow.bits()) {
            let (whole, mut lanes) = (self.pack(source, 0, Type::int_of(from.bits())), Lanes::new());
            self.unpack(whole, to, &mut lanes);
            return lanes;
        }
        let group = narrow.with_lanes((wide.bits() / narrow.bits()) as u8);
        let is_kept = is_regular(wide) && is_regular(narrow) && self.target.keeps_vector(Op::Bitcast, group);
        let mut lanes = Lanes::new();
        for at in 0..from.lanes.min(to.lanes) {
            match (from.lanes < to.lanes, is_kept) {
                (true, true) => lanes.extend(self.keep_cast(self.lane(source, at), group)),
                (true, false) => self.unpack(self.lane(source, at), group, &mut lanes),
                (false, true) => {
                    let piece = self.piece(source, at * group.lanes, group.lanes);
                    lanes.extend(self.keep_cast(piece, wide));
                }
                (false, false) => lanes.push(self.pack(source, at * group.lanes, wide)),
            }
        }
        lanes
    }

    fn keep_cast(&mut self, value: Value, ty: Type) -> Lanes {
        let cast = self.builder.bitcast(value, ty);
        self.take_apart(cast)
    }

    fn unpack(&mut self, scalar: Value, group: Type, lanes: &mut Lanes) {
        let word = self.builder.bitcast(scalar, self.ty(scalar).lane_as_int());
        for shift in (0..u64::from(group.bits())).step_by(group.lane_bits() as usize) {
            let low = if shift == 0 { word } else { self.builder.with_constant(Op::LShr, word, shift) };
            let bits = self.builder.op(Op::Trunc, group.lane_as_int(), &[low]);
            lanes.push(self.builder.bitcast(bits, group.lane()));
        }
    }

    /// The scalar of the type `wide` that the lanes of `vector` from `first` on fill.
    fn pack(&mut self, vector: Value, first: u8, wide: Type) -> Value {
        let narrow = self.ty(vector).lane_as_int();
        let widened = |this: &mut Self, at: u8| {
            let bits = this.builder.bitcast(this.lane(vector, first + at), narrow);
            this.builder.op(Op::ZExt, wide.lane_as_int(), &[bits])
        };
        let mut word = widened(self, 0);
        for at in 1..(wide.bits() / narrow.bits()) as u8 {
            let low = widened(self, at);
            let high = self.builder.with_constant(Op::Shl, low, u64::from(at) * u64::from(narrow.bits()));
            word = self.builder.binary(Op::Or, word, high);
        }
        self.builder.bitcast(word, wide)
    }

    fn complete_phis(&mut self) {
        for phi in std::mem::take(&mut self.phis) {
            let incoming: SmallVec<[_; 4]> = self.builder.function.incoming(phi).collect();
            for (from, value) in incoming {
                for (lane_phi, lane) in self.all_lanes(phi).into_iter().zip(self.all_lanes(value)) {
                    self.builder.function.add_incoming(lane_phi, from, lane);
                }
            }
        }
    }
}

/// Whether a target can have a vector of such lanes.
fn is_regular(ty: Type) -> bool {
    !ty.is_odd_int() && !ty.is_pointer()
}

/// How many of the `left` lanes the next piece takes: all, or else the largest power of two that `keeps` accepts.
fn widest(left: u8, keeps: impl Fn(u8) -> bool) -> u8 {
    let powers = (1..=left.ilog2()).rev().map(|log| 1 << log);
    std::iter::once(left).chain(powers).find(|&count| count > 1 && keeps(count)).unwrap_or(1)
}
