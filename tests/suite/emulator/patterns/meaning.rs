//! What the IR says that a pattern computes.

use opsmith::declare::ir::{Flags, Op, Type};
use opsmith::declare::pattern::{Guard, Root, Term};
use opsmith_codegen::ir::{evaluate, float_code, float_format, updated};

use super::typing::{Typed, helper};

pub fn low(bits: u128, count: u32) -> u128 {
    bits & !u128::MAX.unbounded_shl(count)
}

pub fn lane(bits: u128, ty: Type, number: u8) -> u128 {
    low(bits.unbounded_shr(u32::from(number) * ty.lane_bits()), ty.lane_bits())
}

/// A vector of these lanes, as far as 128 bits hold it.
pub fn vector(ty: Type, lanes: impl Fn(u8) -> Option<u128>) -> Option<u128> {
    (0..ty.lanes.max(1)).map(|number| Some(lanes(number)?.unbounded_shl(u32::from(number) * ty.lane_bits()))).sum()
}

/// One run of a pattern.
pub struct Meaning<'a> {
    pub fields: &'a [u128],
    /// What lies at the address that it accesses.
    pub memory: u128,
    pub flushes: &'a dyn Fn(Type) -> bool,
    /// The size of the greatest float on the way.
    pub greatest: f64,
}

impl Meaning<'_> {
    /// There is none if the values break a promise of the pattern, or the IR leaves the result open.
    pub fn of(&mut self, typed: &Typed) -> Option<u128> {
        let (ty, args) = (typed.ty, typed.args.iter().map(|arg| self.of(arg)).collect::<Option<Vec<_>>>()?);
        let (op, guards) = match typed.node.term {
            Term::Field(index, _) => return Some(low(self.fields[usize::from(index)], ty.bits())),
            Term::Integer(number) => return vector(ty, |_| Some(low(number as u128, ty.lane_bits()))),
            Term::Float(number) => return vector(ty, |_| Some(float_code(ty, number).into())),
            Term::High(_) => return Some(0),
            Term::Operation(Root::Intrinsic(intrinsic), ..) => {
                let words = |(&arg, typed): (&u128, &Typed)| {
                    (0..typed.ty.bits().div_ceil(32)).map(move |word| (arg >> (32 * word)) as u32)
                };
                return Some(helper(intrinsic)?(&Vec::from_iter(args.iter().zip(&typed.args).flat_map(words))).into());
            }
            Term::Operation(Root::Op(op), _, guards) => (op, guards),
        };
        let result = match op {
            Op::Bitcast => args[0],
            Op::Select => args[if args[0] == 0 { 2 } else { 1 }],
            Op::BuildVector => vector(ty, |number| Some(args[usize::from(number)]))?,
            Op::ExtractElement => lane(args[0], typed.args[0].ty, args[1] as u8),
            Op::Mul if typed.args[0].ty != ty => {
                let is_signed = guards.iter().any(|guard| matches!(guard, Guard::Flags(Flags::SEXT)));
                let wide = |arg: u128| if is_signed { i128::from(arg as i32) } else { arg as i128 };
                low((wide(args[0]) * wide(args[1])) as u128, ty.bits())
            }
            Op::CmpXchg if args.len() == 2 => {
                return self.access(op, ty, ty, &[args[1] >> ty.bits(), low(args[1], ty.bits())]);
            }
            _ if typed.args[0].ty == Type::VOID => return self.access(op, typed.args.last()?.ty, ty, &args[1..]),
            _ => self.lanewise(op, typed.args[0].ty, ty, &args)?,
        };
        let flags = guards.iter().filter_map(|guard| if let Guard::Flags(flags) = guard { Some(*flags) } else { None });
        keeps(flags.fold(Flags::NONE, |all, one| all | one), op, typed.args[0].ty, &args, result).then_some(())?;
        for number in (0..ty.lanes).filter(|_| ty.is_float()) {
            let size = float_format(ty).decode(lane(result, ty, number) as u64).abs();
            self.greatest = self.greatest.max(size);
        }
        Some(result)
    }

    fn lanewise(&self, op: Op, from: Type, to: Type, args: &[u128]) -> Option<u128> {
        let of_lane =
            |number| Vec::from_iter(args.iter().map(|&arg| if to.is_vector() { lane(arg, from, number) } else { arg }));
        vector(to, |number| evaluate(op, from.lane(), to.lane(), &of_lane(number), self.flushes))
    }

    fn access(&mut self, op: Op, stored: Type, ty: Type, args: &[u128]) -> Option<u128> {
        let (old, operand) = (low(self.memory, ty.bits()), args.first().copied().unwrap_or(0));
        let new = match op {
            Op::Load => return Some(old),
            Op::Store => operand,
            Op::CmpXchg if old == operand => args[1],
            Op::CmpXchg => old,
            _ => vector(ty, |number| {
                let new = updated(op, ty.lane(), lane(old, ty, number), lane(operand, ty, number), self.flushes)?;
                Some(low(new, ty.lane_bits()))
            })?,
        };
        self.memory = low(new, stored.bits());
        Some(old)
    }
}

/// Whether an operation keeps the promises that `flags` make.
fn keeps(flags: Flags, op: Op, ty: Type, args: &[u128], result: u128) -> bool {
    let spare = 128 - ty.bits().min(128);
    let signed = |bits: u128| (bits << spare) as i128 >> spare;
    let exact = |args: Vec<u128>| evaluate(op, Type::int(128), Type::int(128), &args, &|_| false);
    let floats = || args.iter().chain([&result]).map(|&bits| float_format(ty).decode(bits as u64));
    let least_normal = || float_format(ty).decode(float_format(ty).least_normal());
    let promises: [(Flags, &dyn Fn() -> bool); 10] = [
        (Flags::NUW, &|| exact(args.to_vec()) == Some(result)),
        (Flags::NSW, &|| exact(args.iter().map(|&arg| signed(arg) as u128).collect()) == Some(signed(result) as u128)),
        (Flags::DISJOINT, &|| args[0] & args[1] == 0),
        (Flags::NNEG, &|| signed(args[0]) >= 0),
        (Flags::U24, &|| args.iter().all(|&arg| arg < 1 << 24)),
        (Flags::I24, &|| args.iter().all(|&arg| (-1 << 23..1 << 23).contains(&signed(arg)))),
        (Flags::NNAN, &|| !floats().any(f64::is_nan)),
        (Flags::NINF, &|| !floats().any(f64::is_infinite)),
        (Flags::NSZ, &|| floats().all(|value| value != 0.0)),
        // As in LLVM, such a division may go through a reciprocal, which is lost if it is a denormal.
        (Flags::AFN, &|| op != Op::FDiv || float_format(ty).decode(args[1] as u64).abs() * least_normal() <= 1.0),
    ];
    promises.iter().all(|(flag, holds)| !flags.contains(*flag) || holds())
}
