//! Random expressions. None is poison, and the bits of no NaN show.

use opsmith_codegen::ir::Type;

use crate::kernel::Generator;
use crate::types::{splat, suffix};

impl Generator<'_> {
    pub fn value(&mut self, ty: Type, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.random.u8(..16) {
            0 => self.leaf(ty),
            1 => {
                let test = Type::I1.with_lanes(self.pick(&[1, ty.lanes]));
                let (condition, a, b) = (self.value(test, below), self.value(ty, below), self.value(ty, below));
                self.emit(format_args!("select {test} {condition}, {ty} {a}, {ty} {b}"))
            }
            2 if !ty.is_odd_int() => self.lane_work(ty, below),
            3 if ty.lane_bits() > 1 => self.reinterpreted(ty, below),
            _ if ty.is_float() => self.float(ty, below),
            4..13 if ty.lane() == Type::I1 => self.comparison(ty, below),
            _ => self.integer(ty, below),
        }
    }

    fn leaf(&mut self, ty: Type) -> String {
        let allowed: Vec<_> = self.variables.iter().filter(|it| it.is_uniform || !self.is_uniform).cloned().collect();
        let own: Vec<_> = allowed.iter().filter(|it| it.ty == ty).cloned().collect();
        let scalars: Vec<_> = allowed.into_iter().filter(|it| !it.ty.is_vector() && it.ty.is_int()).collect();
        let (from, value) = match self.random.u8(..10) {
            0 | 1 => return self.constant(ty),
            2..8 if !own.is_empty() => {
                let variable = self.pick(&own);
                return self.emit(format_args!("load {ty}, ptr addrspace(5) {}", variable.address));
            }
            2..9 if ty.lane_bits().is_multiple_of(8) && ty.bytes() <= 16 && self.chance(2) => {
                return self.read_input(ty);
            }
            2..6 if !scalars.is_empty() => {
                let variable = self.pick(&scalars);
                (variable.ty, self.emit(format_args!("load {}, ptr addrspace(5) {}", variable.ty, variable.address)))
            }
            _ => (Type::I32, self.word()),
        };
        let lane = if ty.is_float() {
            self.emit(format_args!("sitofp {from} {value} to {}", ty.lane()))
        } else {
            self.resize("sext", from, &value, ty.lane())
        };
        if !ty.is_vector() {
            return lane;
        }
        let (others, at) = (self.constant(ty), self.random.u8(..ty.lanes));
        self.emit(format_args!("insertelement {ty} {others}, {} {lane}, i32 {at}", ty.lane()))
    }

    /// A number that depends on the launch, or on the thread too.
    pub fn word(&mut self) -> String {
        let (source, factor) = (
            if self.is_uniform || self.chance(4) { "%n" } else { "%id" },
            self.random.u32(..) >> self.pick(&[0, 28]) | 1,
        );
        let product = self.emit(format_args!("mul i32 {source}, {factor}"));
        let shift = self.random.u8(..4);
        self.emit(format_args!("lshr i32 {product}, {shift}"))
    }

    pub fn resize(&mut self, extend: &str, from: Type, value: &str, to: Type) -> String {
        match from.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value.to_owned(),
            order => self.emit(format_args!("{} {from} {value} to {to}", if order.is_lt() { extend } else { "trunc" })),
        }
    }

    pub fn without_nan(&mut self, ty: Type, value: &str) -> String {
        if !ty.is_float() {
            return value.to_owned();
        }
        let is_nan = self.emit(format_args!("fcmp uno {ty} {value}, zeroinitializer"));
        self.emit(format_args!(
            "select {} {is_nan}, {ty} {}, {ty} {value}",
            Type::I1.with_lanes(ty.lanes),
            splat(ty, "3.0")
        ))
    }

    fn call(&mut self, name: &str, result: Type, args: &[(Type, String)]) -> String {
        let list: Vec<_> = args.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        self.emit(format_args!("call {result} @llvm.{name}.{}({})", suffix(args[0].0), list.join(", ")))
    }

    fn call_on(&mut self, names: &[&str], ty: Type, count: usize, depth: u32) -> String {
        let (name, args) = (self.pick(names), (0..count).map(|_| (ty, self.value(ty, depth))).collect::<Vec<_>>());
        self.call(name, ty, &args)
    }

    fn lane_work(&mut self, ty: Type, depth: u32) -> String {
        if ty.is_vector() && self.chance(2) {
            return self.insertion(ty, depth);
        }
        let other = ty.with_lanes(self.pick(&[2, 3, 4, 8]));
        let vector = self.value(other, depth);
        if ty.is_vector() {
            let second = self.value(other, depth);
            let mask: Vec<_> = (0..ty.lanes).map(|_| format!("i32 {}", self.random.u8(..2 * other.lanes))).collect();
            self.emit(format_args!(
                "shufflevector {other} {vector}, {other} {second}, <{} x i32> <{}>",
                ty.lanes,
                mask.join(", ")
            ))
        } else if ty.is_int() && self.chance(3) {
            let name = self.pick(&["add", "xor", "umax", "smin", "and"]);
            self.call(&format!("vector.reduce.{name}"), ty, &[(other, vector)])
        } else {
            let index = self.below(other.lanes.into(), depth);
            self.emit(format_args!("extractelement {other} {vector}, i32 {index}"))
        }
    }

    fn insertion(&mut self, ty: Type, depth: u32) -> String {
        let (vector, lane, index) =
            (self.value(ty, depth), self.value(ty.lane(), depth), self.below(ty.lanes.into(), depth));
        self.emit(format_args!("insertelement {ty} {vector}, {} {lane}, i32 {index}", ty.lane()))
    }

    /// An `i32` from zero up to `limit`.
    pub fn below(&mut self, limit: u32, depth: u32) -> String {
        let value = if self.chance(3) { self.word() } else { self.value(Type::I32, depth) };
        match limit.is_power_of_two() {
            true => self.emit(format_args!("and i32 {value}, {}", limit - 1)),
            false => self.emit(format_args!("urem i32 {value}, {limit}")),
        }
    }

    fn reinterpreted(&mut self, ty: Type, depth: u32) -> String {
        let lanes = [Type::I1, Type::I8, Type::I16, Type::F16, Type::I32, Type::F32, Type::I64, Type::F64];
        let fits = |lane: &Type| ty.bits().is_multiple_of(lane.bits()) && ty.bits() / lane.bits() <= 8;
        let choices: Vec<_> =
            lanes.into_iter().filter(fits).map(|lane| lane.with_lanes((ty.bits() / lane.bits()) as u8)).collect();
        let from = if choices.is_empty() { ty } else { self.pick(&choices) };
        let value = self.value(from, depth);
        let value = self.without_nan(from, &value);
        let value = self.emit(format_args!("bitcast {from} {value} to {ty}"));
        self.without_nan(ty, &value)
    }

    fn comparison(&mut self, ty: Type, depth: u32) -> String {
        let from = if self.chance(3) { self.float_type() } else { self.int_type() }.with_lanes(ty.lanes);
        let (a, b) = (self.value(from, depth), self.value(from, depth));
        if from.is_int() {
            let test = self.pick(&["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]);
            self.emit(format_args!("icmp {test} {from} {a}, {b}"))
        } else if self.chance(6) {
            // A NaN may have become quiet on the way.
            let classes = self.random.u32(..256) << 2 | self.pick(&[0, 3]);
            self.call("is.fpclass", ty, &[(from, a), (Type::I32, classes.to_string())])
        } else {
            let test = self.pick(&[
                "oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge", "uno",
            ]);
            self.emit(format_args!("fcmp {test} {from} {a}, {b}"))
        }
    }

    fn integer(&mut self, ty: Type, depth: u32) -> String {
        let bits = ty.lane_bits();
        match self.random.u8(..24) {
            0..3 => {
                let (from, extend) = (self.int_type().with_lanes(ty.lanes), self.pick(&["zext", "sext"]));
                let value = self.value(from, depth);
                self.resize(extend, from, &value, ty)
            }
            3 => {
                let (from, name) = (self.float_type().with_lanes(ty.lanes), self.pick(&["fptosi.sat", "fptoui.sat"]));
                let value = self.value(from, depth);
                self.call(&format!("{name}.{}", suffix(ty)), ty, &[(from, value)])
            }
            4..7 => {
                let (op, value, amount) =
                    (self.pick(&["shl", "lshr", "ashr"]), self.value(ty, depth), self.value(ty, depth.min(1)));
                let amount = match self.chance(2) {
                    true => splat(ty, self.random.u32(..bits)),
                    false => self.emit(format_args!("and {ty} {amount}, {}", splat(ty, (1 << bits.ilog2()) - 1))),
                };
                self.emit(format_args!("{op} {ty} {value}, {amount}"))
            }
            7 if bits > 2 => self.division(ty, depth),
            8 => self.call_on(&["smin", "smax", "umin", "umax"], ty, 2, depth),
            9 => self.call_on(&["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"], ty, 2, depth),
            10 => self.call_on(&["fshl", "fshr"], ty, 3, depth),
            11 => self.call_on(
                &["ctpop", "bitreverse", if bits.is_multiple_of(16) { "bswap" } else { "ctpop" }],
                ty,
                1,
                depth,
            ),
            12 => {
                let (name, value) = (self.pick(&["abs", "ctlz", "cttz"]), self.value(ty, depth));
                self.call(name, ty, &[(ty, value), (Type::I1, "false".to_owned())])
            }
            13 if (2..=64).contains(&bits) && !ty.is_odd_int() => self.overflow(ty, depth),
            _ => {
                let (op, a, b) = (
                    self.pick(&["add", "add", "sub", "mul", "and", "or", "xor"]),
                    self.value(ty, depth),
                    self.value(ty, depth),
                );
                self.emit(format_args!("{op} {ty} {a}, {b}"))
            }
        }
    }

    /// Two bits of the divisor are fixed, so that it is neither zero nor minus one.
    fn division(&mut self, ty: Type, depth: u32) -> String {
        let (op, dividend) = (self.pick(&["udiv", "urem", "sdiv", "srem"]), self.value(ty, depth));
        let divisor = if self.chance(2) { self.constant(ty) } else { self.value(ty, depth) };
        let (set, cleared) = self.pick(&[(1, 2), (2, 1), (4, 3)]);
        let divisor = self.emit(format_args!("or {ty} {divisor}, {}", splat(ty, set)));
        let divisor = self.emit(format_args!("and {ty} {divisor}, {}", splat(ty, !cleared)));
        self.emit(format_args!("{op} {ty} {dividend}, {divisor}"))
    }

    fn overflow(&mut self, ty: Type, depth: u32) -> String {
        let (name, a, b) = (
            self.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]),
            self.value(ty, depth),
            self.value(ty, depth),
        );
        let flags = Type::I1.with_lanes(ty.lanes);
        let pair = self
            .emit(format_args!("call {{{ty}, {flags}}} @llvm.{name}.with.overflow.{}({ty} {a}, {ty} {b})", suffix(ty)));
        let [result, wrapped] = [0, 1].map(|at| self.emit(format_args!("extractvalue {{{ty}, {flags}}} {pair}, {at}")));
        let order = self.call(&format!("{}cmp.{}", &name[..1], suffix(ty)), ty, &[(ty, a), (ty, b)]);
        self.emit(format_args!("select {flags} {wrapped}, {ty} {order}, {ty} {result}"))
    }

    fn float(&mut self, ty: Type, depth: u32) -> String {
        match self.random.u8(..18) {
            0 | 1 => {
                let (from, op) = (self.int_type().with_lanes(ty.lanes), self.pick(&["sitofp", "uitofp"]));
                let value = self.value(from, depth);
                self.emit(format_args!("{op} {from} {value} to {ty}"))
            }
            2 | 3 => {
                let from =
                    Some(self.float_type().with_lanes(ty.lanes)).filter(|from| from.bits() != ty.bits()).unwrap_or(ty);
                let (value, op) = (self.value(from, depth), if from.bits() < ty.bits() { "fpext" } else { "fptrunc" });
                if from == ty {
                    self.emit(format_args!("fneg {ty} {value}"))
                } else {
                    self.emit(format_args!("{op} {from} {value} to {ty}"))
                }
            }
            4 | 5 => self.call_on(&["fabs", "fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"], ty, 1, depth),
            6 => self.call_on(&["fma"], ty, 3, depth),
            7 => self.call_on(&["minimum", "maximum", "minimumnum", "maximumnum"], ty, 2, depth),
            8 => {
                // Adding zero leaves no minus zero, whose order is open.
                let (name, values) = (self.pick(&["minnum", "maxnum"]), [(); 2].map(|()| self.value(ty, depth)));
                let args = values.map(|value| (ty, self.emit(format_args!("fadd {ty} {value}, zeroinitializer"))));
                self.call(name, ty, &args)
            }
            9 => {
                let (size, sign) = (self.value(ty, depth), self.value(ty, depth));
                let sign = self.without_nan(ty, &sign);
                self.call("copysign", ty, &[(ty, size), (ty, sign)])
            }
            10 if self.is_exotic => {
                let powers = Type::I16.with_lanes(ty.lanes);
                let (value, power, shift) = (self.value(ty, depth), self.value(powers, depth), self.pick(&[3, 7, 11]));
                let power = self.emit(format_args!("ashr {powers} {power}, {}", splat(powers, shift)));
                self.call("ldexp", ty, &[(ty, value), (powers, power)])
            }
            _ => {
                let op = if self.is_exotic && self.chance(12) {
                    "frem"
                } else {
                    self.pick(&["fadd", "fadd", "fsub", "fmul", "fmul", "fdiv"])
                };
                let (a, b) = (self.value(ty, depth), self.value(ty, depth));
                self.emit(format_args!("{op} {ty} {a}, {b}"))
            }
        }
    }
}
