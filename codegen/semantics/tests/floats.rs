//! Holds the vocabulary's floats to an independent implementation of IEEE 754, in every rounding mode.

use half::{bf16, f16};
use opsmith_semantics::{Float, FloatFormat, Mode, Real, Rounding, Specials, max, min, minimum};
use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Half, Single};
use rustc_apfloat::{Float as Soft, FloatConvert, Round};

const ROUNDINGS: [(Rounding, Round); 4] = [
    (Rounding::Nearest, Round::NearestTiesToEven),
    (Rounding::Up, Round::TowardPositive),
    (Rounding::Down, Round::TowardNegative),
    (Rounding::Zero, Round::TowardZero),
];

/// A code that is often at an edge: few bits set, or an exponent at either end or near that of 1.
fn code(random: &mut fastrand::Rng, format: FloatFormat) -> u64 {
    let top = (1 << format.exponent) - 1;
    let exponent = [0, 1, top - 1, top, top / 2, top / 2 + random.u64(..4), random.u64(..=top)][random.usize(..7)];
    let fraction = [0, !0, 1 << random.u8(..format.fraction), random.u64(..), random.u64(..)][random.usize(..5)];
    (random.u64(..2) * format.sign()) | (exponent << format.fraction) | (fraction % format.least_normal())
}

fn agrees<T: Real, S: Soft>()
where
    Double: FloatConvert<S>,
{
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..5000 {
        for (rounding, round) in ROUNDINGS {
            let mode = Mode { rounding, ..Mode::default() };
            let codes = [(); 3].map(|()| code(&mut random, T::FORMAT));
            let (double, integer) = (code(&mut random, FloatFormat::F64), random.i64(..) >> random.u8(..64));
            let exponent = random.i32(-60..60) << random.u8(..6);
            let ([a, b, c], [x, y, z]) =
                (codes.map(|code| mode.coded::<T>(code)), codes.map(|code| S::from_bits(code.into())));
            let cases = [
                ("add", a + b, x.add_r(y, round).value),
                ("sub", a - b, x.sub_r(y, round).value),
                ("mul", a * b, x.mul_r(y, round).value),
                ("div", a / b, x.div_r(y, round).value),
                ("fma", a.fma(b, c), x.mul_add_r(y, z, round).value),
                ("scaled fma", a.scaled_fma(b, c, 0), x.mul_add_r(y, z, round).value),
                ("ldexp", a.ldexp(exponent), x.scalbn_r(exponent, round)),
                (
                    "narrow",
                    mode.coded::<f64>(double).to(),
                    Double::from_bits(double.into()).convert_r(round, &mut false).value,
                ),
                ("convert", mode.convert(integer), S::from_i128_r(integer.into(), round).value),
            ];
            for (name, ours, theirs) in cases {
                let same = u128::from(ours.code()) == theirs.to_bits() || (ours.is_nan() && theirs.is_nan());
                assert!(
                    same,
                    "{name} {rounding:?} {codes:x?} {double:x} {integer} {exponent}: {:x}, not {:x}",
                    ours.code(),
                    theirs.to_bits()
                );
            }
        }
    }
}

#[test]
fn arithmetic_rounds_once() {
    agrees::<f16, Half>();
    agrees::<bf16, BFloat>();
    agrees::<f32, Single>();
    agrees::<f64, Double>();
}

#[test]
fn a_directed_root_brackets_the_true_one() {
    let root = |rounding, value: f64| Mode { rounding, ..Mode::default() }.round::<f64>(value).sqrt().wide();
    for value in [2.0, 3.0, 1e-320, 1e300] {
        assert_eq!(root(Rounding::Down, value).next_up(), root(Rounding::Up, value));
    }
    assert_eq!([root(Rounding::Down, 9.0), root(Rounding::Up, 9.0)], [3.0, 3.0]);
}

#[test]
fn a_format_without_infinity_has_every_other_code_for_numbers() {
    let format = FloatFormat::new(4, 3, Specials::TopNan);
    for code in 0..=0xff_u64 {
        let theirs: Double = Float8E4M3FN::from_bits(code.into()).convert(&mut false).value;
        let value = format.decode(code);
        assert!(u128::from(value.to_bits()) == theirs.to_bits() || (value.is_nan() && theirs.is_nan()), "{code:x}");
        assert_eq!(format.encode(value, Rounding::Nearest), code);
    }
    assert_eq!(FloatFormat::new(4, 3, Specials::ZeroNan).decode(0x7f), 240.0);
    assert_eq!(FloatFormat::new(2, 1, Specials::None).encode(100.0, Rounding::Nearest), 0x7);
}

#[test]
fn nans_follow_the_operands() {
    let float = |signalling, code| -> Float<f32> { Mode { signalling, ..Mode::default() }.coded(code) };
    let [one, infinity, signals, quiet] =
        [0x3f80_0000, 0x7f80_0000, 0x7f80_0001, 0x7fc0_0002].map(|code| float(false, code));
    assert_eq!((one + signals).code(), 0x7fc0_0001);
    assert_eq!((quiet * signals).code(), 0x7fc0_0002);
    assert_eq!((infinity - infinity).code(), 0xffc0_0000);
    assert_eq!(min(signals, one).code(), one.code());
    assert_eq!(min(float(true, signals.code()), one).code(), 0x7fc0_0001);
    assert_eq!(minimum(one, quiet).code(), quiet.code());
    let [zero, minus_zero] = [0, 0x8000_0000].map(|code| float(false, code));
    assert_eq!([min(zero, minus_zero).code(), max(minus_zero, zero).code()], [0x8000_0000, 0]);
}
