//! What each scalar operation gives. Constant folding, the interpreter and the tests of patterns share this.

use std::cmp::Ordering::{Greater, Less};

use half::{bf16, f16};
use opsmith_semantics::{Float, FloatFormat, Mode, Real, Rounding};

use super::{Op, Signature, Type};

/// The bits of the second operand of [`Op::IsFpClass`].
pub mod classes {
    /// A signalling NaN.
    pub const SIGNALLING: u64 = 1;
    /// A quiet NaN.
    pub const QUIET: u64 = 2;
    /// An infinity, a normal number, a denormal and a zero: each with the sign set, and then without.
    pub const NUMBERS: [[u64; 2]; 4] = [[4, 512], [8, 256], [16, 128], [32, 64]];
}

/// The format of a float's lanes.
pub fn float_format(ty: Type) -> FloatFormat {
    match ty.lane() {
        Type::F16 => FloatFormat::F16,
        Type::BF16 => FloatFormat::BF16,
        Type::F32 => FloatFormat::F32,
        _ => FloatFormat::F64,
    }
}

/// The bits of the float that is nearest to `number`.
pub fn float_code(ty: Type, number: f64) -> u64 {
    float_format(ty).encode(number, Rounding::Nearest)
}

/// The result, of the type `to`, of a well-typed operation on the zero-extended bits `args`, the first of which has
/// the type `from`. `flushes` says which types lose their denormals.
///
/// It is `None` where the IR promises nothing, as for a shift by the width, a division by zero or a float that no
/// integer holds; and for what is no function of scalars of up to 128 bits. Flags are not looked at. `fmuladd` is
/// fused, minus zero is less than zero, and functions such as `exp2` are computed in double precision.
pub fn evaluate(op: Op, from: Type, to: Type, args: &[u128], flushes: &dyn Fn(Type) -> bool) -> Option<u128> {
    if [from, to].iter().any(|ty| ty.is_vector() || !(1..=128).contains(&ty.bits())) {
        return None;
    }
    let result = match op {
        Op::Freeze | Op::Bitcast | Op::Trunc | Op::ZExt | Op::PtrToInt | Op::IntToPtr => args[0],
        Op::SExt => signed(args[0], from.bits()) as u128,
        Op::Select => args[if args[0] == 1 { 1 } else { 2 }],
        Op::PtrAdd => args[0].wrapping_add(args[1]),
        _ if matches!(op.signature(), Signature::Int(_) | Signature::IntCompare) => integer(op, from.bits(), args)?,
        _ => match if matches!(op, Op::UiToFp | Op::SiToFp) { to } else { from }.lane() {
            Type::F16 => float::<f16>(op, from, to, args, flushes)?,
            Type::BF16 => float::<bf16>(op, from, to, args, flushes)?,
            Type::F32 => float::<f32>(op, from, to, args, flushes)?,
            Type::F64 => float::<f64>(op, from, to, args, flushes)?,
            _ => return None,
        },
    };
    Some(result & mask(to.bits()))
}

/// What an `atomicrmw` leaves in memory, before that is cut to its width.
pub fn updated(op: Op, ty: Type, old: u128, operand: u128, flushes: &dyn Fn(Type) -> bool) -> Option<u128> {
    Some(match op {
        Op::AtomicXchg => operand,
        Op::AtomicNand => !(old & operand),
        Op::AtomicUIncWrap if old >= operand => 0,
        Op::AtomicUIncWrap => old + 1,
        Op::AtomicUDecWrap if old == 0 || old > operand => operand,
        Op::AtomicUDecWrap => old - 1,
        Op::AtomicUSubCond => old.checked_sub(operand).unwrap_or(old),
        Op::AtomicUSubSat => old.saturating_sub(operand),
        _ => evaluate(op.without_atomicity()?, ty, ty, &[old, operand], flushes)?,
    })
}

fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

fn integer(op: Op, bits: u32, args: &[u128]) -> Option<u128> {
    let (a, b) = (args[0], args.get(1).copied().unwrap_or(0));
    let (signed_a, signed_b, spare) = (signed(a, bits), signed(b, bits), 128 - bits);
    let (least, most) = (i128::MIN >> spare, i128::MAX >> spare);
    let amount = (b < bits.into()).then_some(b as u32);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::SDiv | Op::SRem if signed_a == least && signed_b == -1 => return None,
        Op::SDiv => signed_a.checked_div(signed_b)? as u128,
        Op::SRem => signed_a.checked_rem(signed_b)? as u128,
        Op::UMulHigh if bits <= 64 => (a * b) >> bits,
        Op::SMulHigh if bits <= 64 => ((signed_a * signed_b) >> bits) as u128,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << amount?,
        Op::LShr => a >> amount?,
        Op::AShr => (signed_a >> amount?) as u128,
        Op::Abs => signed_a.unsigned_abs(),
        Op::Ctlz => (a.leading_zeros() - spare).into(),
        Op::Cttz => a.trailing_zeros().min(bits).into(),
        Op::Ctpop => a.count_ones().into(),
        Op::Bswap => a.swap_bytes() >> spare,
        Op::BitReverse => a.reverse_bits() >> spare,
        Op::SMin => signed_a.min(signed_b) as u128,
        Op::SMax => signed_a.max(signed_b) as u128,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::UAddSat => a.saturating_add(b).min(mask(bits)),
        Op::USubSat => a.saturating_sub(b),
        Op::SAddSat => signed_a.saturating_add(signed_b).clamp(least, most) as u128,
        Op::SSubSat => signed_a.saturating_sub(signed_b).clamp(least, most) as u128,
        Op::Fshl | Op::Fshr => match ((args[2] % u128::from(bits)) as u32, op) {
            (0, Op::Fshl) => a,
            (0, _) => b,
            (amount, Op::Fshl) => a << amount | b >> (bits - amount),
            (amount, _) => a << (bits - amount) | b >> amount,
        },
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::IUgt => (a > b).into(),
        Op::IUge => (a >= b).into(),
        Op::IUlt => (a < b).into(),
        Op::IUle => (a <= b).into(),
        Op::ISgt => (signed_a > signed_b).into(),
        Op::ISge => (signed_a >= signed_b).into(),
        Op::ISlt => (signed_a < signed_b).into(),
        Op::ISle => (signed_a <= signed_b).into(),
        _ => return None,
    })
}

fn float<T: Real>(op: Op, from: Type, to: Type, args: &[u128], flushes: &dyn Fn(Type) -> bool) -> Option<u128> {
    let (mode, sign) = (Mode::default(), u128::from(T::FORMAT.sign()));
    let flush = |ty: Type, code: u64| if flushes(ty) { float_format(ty).flush(code) } else { code };
    let input = |at: usize| mode.coded::<T>(flush(from, args.get(at).map_or(0, |&bits| bits as u64)));
    let (a, b) = (input(0), input(1));
    let result = match op {
        Op::FNeg => return Some(args[0] ^ sign),
        Op::FAbs => return Some(args[0] & !sign),
        Op::CopySign => return Some(args[0] & !sign | args[1] & sign),
        Op::IsFpClass => return Some((class(mode.coded::<T>(args[0] as u64)) & args[1] as u64 != 0).into()),
        Op::FrexpExponent => return a.wide().is_finite().then(|| a.frexp().1 as u128),
        Op::FpToUi | Op::FpToSi => return whole(a.wide().trunc(), op == Op::FpToSi, to.bits()),
        Op::FpExt | Op::FpTrunc => return Some(flush(to, float_code(to, a.wide())).into()),
        _ if op.signature() == Signature::FloatCompare => return Some(compare(op, a.wide(), b.wide()).into()),
        Op::SiToFp => mode.convert::<T, i128>(signed(args[0], from.bits())),
        // The lowest bit is too far down to do more than break a tie.
        Op::UiToFp if args[0] >> 127 == 1 => mode.convert::<T, u128>(args[0] >> 1 | args[0] & 1).ldexp(1),
        Op::UiToFp => mode.convert::<T, u128>(args[0]),
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FRem => a.with_value(libm::fmod(a.wide(), b.wide())).or_nan_of([a, b]),
        Op::Pow => a.with_value(libm::pow(a.wide(), b.wide())).or_nan_of([a, b]),
        Op::Fma | Op::FMulAdd => a.fma(b, input(2)),
        Op::Sqrt => a.sqrt(),
        Op::Floor => a.whole(Rounding::Down),
        Op::Ceil => a.whole(Rounding::Up),
        Op::FTrunc => a.whole(Rounding::Zero),
        Op::Rint => a.whole(Rounding::Nearest),
        Op::Round => a.whole(Rounding::NearestAway),
        Op::Canonicalize => a.or_nan_of([a]),
        Op::Ldexp => a.ldexp(args[1] as i32),
        Op::FrexpMantissa => a.frexp().0,
        Op::MinNum | Op::MinimumNum => a.extreme_number(b, Less),
        Op::MaxNum | Op::MaximumNum => a.extreme_number(b, Greater),
        Op::Minimum => a.extreme(b, Less),
        Op::Maximum => a.extreme(b, Greater),
        Op::Exp2 => a.map(libm::exp2),
        Op::Exp => a.map(libm::exp),
        Op::Exp10 => a.map(libm::exp10),
        Op::Log2 => a.map(libm::log2),
        Op::Log => a.map(libm::log),
        Op::Log10 => a.map(libm::log10),
        Op::Sin => a.map(libm::sin),
        Op::Cos => a.map(libm::cos),
        _ => return None,
    };
    Some(flush(to, result.code()).into())
}

fn whole(value: f64, is_signed: bool, bits: u32) -> Option<u128> {
    let limit = libm::scalbn(1.0, bits as i32 - i32::from(is_signed));
    let fits = value < limit && value >= if is_signed { -limit } else { 0.0 };
    fits.then_some(if is_signed { value as i128 as u128 } else { value as u128 })
}

fn class<T: Real>(value: Float<T>) -> u64 {
    if value.is_nan() {
        return if value.is_signalling() { classes::SIGNALLING } else { classes::QUIET };
    }
    let size = match value.wide() {
        wide if wide.is_infinite() => 0,
        0.0 => 3,
        _ => 1 + usize::from(value.is_denormal()),
    };
    classes::NUMBERS[size][usize::from(!value.is_negative())]
}

fn compare(op: Op, a: f64, b: f64) -> bool {
    use Op::*;
    match a.partial_cmp(&b) {
        None => matches!(op, FUeq | FUne | FUgt | FUge | FUlt | FUle | FUno),
        Some(Less) => matches!(op, FOne | FOlt | FOle | FOrd | FUne | FUlt | FUle),
        Some(Greater) => matches!(op, FOne | FOgt | FOge | FOrd | FUne | FUgt | FUge),
        Some(_) => matches!(op, FOeq | FOge | FOle | FOrd | FUeq | FUge | FUle),
    }
}
