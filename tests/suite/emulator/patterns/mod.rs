//! Each `select` pattern gives what its IR does, on edge and random values.
//!
//! This part knows no instruction set. One that wants its patterns checked says how to run an instruction on values.

mod amdgpu;
mod meaning;
mod nvptx;
mod typing;

use fastrand::Rng;
use opsmith::declare::ir::{self, Op, Type};
use opsmith::declare::pattern::{Guard, Pattern, Root, Term, Typing};
use opsmith::{Desc, Flags, Isa, Operand, Target};
use opsmith_codegen::ir::{float_code, float_format};

use self::meaning::{Meaning, lane, low, vector};
use self::typing::{Typed, all_typings, has_meaning};

/// What memory holds at first, in every word.
pub const BLANK: u32 = opsmith::emulator::machine::JUNK;
/// How many places in memory are used, and how far apart they are.
pub const PLACES: u64 = 16;
pub const SPACING: u64 = 64;

/// What a pattern gives a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Given {
    Nothing,
    Result(Type),
    Value(Type, Flags),
    Number(i64),
    /// An address in this space, if the pattern names one.
    Address(Option<u8>),
}

/// An instruction as selection leaves it.
pub struct Selected<'a> {
    pub desc: &'static Desc,
    pub fields: Vec<Given>,
    pub target: &'a Target,
    /// Whether the function flushes the denormals of f32, and of the other types.
    pub flushes: [bool; 2],
}

/// Runs the instruction on a value for each field and at an offset into memory. Gives its result and what it stored.
pub type Run = Box<dyn FnMut(&[u128], u64) -> (Option<u128>, Option<u128>)>;

/// Builds the instruction, unless the target cannot hold these numbers or types.
pub type Build = fn(&Selected<'_>) -> Option<Run>;

fn parts(typed: &Typed) -> Vec<&Typed> {
    std::iter::once(typed).chain(typed.args.iter().flat_map(parts)).collect()
}

fn guards(typed: &Typed) -> Vec<Guard> {
    let own = |part: &Typed| if let Term::Operation(_, _, guards) = part.node.term { guards } else { &[] };
    parts(typed).into_iter().flat_map(own).copied().collect()
}

/// Whether a guard holds, if that depends on the function and the target alone.
fn holds(guard: &Guard, target: &Target, flushes: [bool; 2]) -> Option<bool> {
    match guard {
        Guard::FlushesF32 => Some(flushes[0]),
        Guard::FlushesOthers => Some(flushes[1]),
        Guard::On(predicate) => Some(predicate.holds(target)),
        Guard::Not(inner) => holds(inner, target, flushes).map(|holds| !holds),
        Guard::Flags(_) | Guard::Ulps(_) => None,
    }
}

/// An edge, a small or a random value. NaNs are quiet, since the IR may treat the others so.
fn draw(ty: Type, random: &mut Rng) -> u128 {
    let (bits, noise) = (ty.lane_bits(), random.u128(..) >> random.u32(..64));
    let value = if ty.is_float() {
        let (format, sign) = (float_format(ty), float_format(ty).sign() * random.u64(..2));
        let edges = [0, 1, format.least_normal(), format.greatest(), format.infinity(), float_code(ty, f64::NAN)];
        let near = [1.0, 0.5, 2.5, 2_f64.powi(random.i32(6..66)), random.f64() * 300.0][random.usize(..5)];
        let code = [edges[random.usize(..6)], float_code(ty, near), low(noise, bits) as u64][random.usize(..3)];
        u128::from(sign ^ code | if format.decode(code).is_nan() { format.quiet() } else { 0 })
    } else {
        let (power, small) = (1_u128 << random.u32(..bits), random.u128(0..bits.into()));
        let sizes = [0, power, power - 1, 1 << (bits - 1), small, small, low(noise, 23), noise];
        sizes[random.usize(..8)] ^ if random.u8(..3) == 0 { u128::MAX } else { 0 }
    };
    low(value, bits)
}

fn is_literal(kind: &opsmith::declare::Kind) -> bool {
    kind.runs().next().is_some() && kind.runs().all(|run| matches!(run.meaning, opsmith::declare::Meaning::Literal(_)))
}

fn select<'a>(
    (desc, pattern, typed): (&'static Desc, &Pattern, &Typed),
    target: &'a Target,
    flushes: [bool; 2],
    random: &mut Rng,
) -> Selected<'a> {
    let follows = |guard: Guard| holds(&guard, target, flushes) == Some(true);
    let is_on = |declared: &opsmith::declare::OperandDesc| {
        declared.kind.follows.is_some_and(follows) && declared.is_available(Operand::integer(1), target)
    };
    let mut fields =
        Vec::from_iter(desc.operands.iter().map(|it| if is_on(it) { Given::Number(1) } else { Given::Nothing }));
    for Typed { node, ty, .. } in parts(typed) {
        let Term::Field(index, flags) = node.term else { continue };
        fields[usize::from(index)] = match node.typing {
            Typing::Pointer(space) if *ty == Type::VOID => Given::Address(Some(space)),
            _ if *ty == Type::VOID => Given::Address(None),
            _ if desc.operands[usize::from(index)].kind.is_immediate() => Given::Number(random.i64(-300..1000)),
            _ if is_literal(desc.operands[usize::from(index)].kind) => Given::Number(draw(*ty, random) as i64),
            _ => Given::Value(*ty, flags),
        };
    }
    pattern.result.into_iter().for_each(|def| fields[usize::from(def)] = Given::Result(typed.ty));
    pattern.settings.iter().for_each(|&(index, number)| fields[usize::from(index)] = Given::Number(number));
    Selected { desc, fields, target, flushes }
}

/// Whether two values agree. Floats may differ in their NaNs, by `slack`, and if `any_zero` in the sign of a zero.
fn agree(ty: Type, got: u128, wanted: u128, slack: f64, any_zero: bool) -> bool {
    (0..ty.lanes).map(|number| [got, wanted].map(|bits| lane(bits, ty, number))).all(|[got, wanted]| {
        let value = |bits: u128| float_format(ty).decode(bits as u64);
        let (is_near, is_exact) = ((value(got) - value(wanted)).abs() <= slack, slack == 0.0 && !any_zero);
        got == wanted || ty.is_float() && (value(got).is_nan() && value(wanted).is_nan() || is_near && !is_exact)
    })
}

/// Returns how many values were compared.
fn compare(typed: &Typed, selected: &Selected<'_>, mut run: Run, random: &mut Rng) -> Result<usize, String> {
    let has = |ops: &[Op]| {
        parts(typed).iter().any(|it| matches!(it.node.term, Term::Operation(Root::Op(op), ..) if ops.contains(&op)))
    };
    let loosening = |guard: &Guard| match *guard {
        Guard::Flags(flags) => {
            [ir::Flags::AFN, ir::Flags::CONTRACT, ir::Flags::ARCP].iter().any(|&it| flags.contains(it))
        }
        _ => matches!(guard, Guard::Ulps(_)),
    };
    let is_loose = guards(typed).iter().any(loosening) || has(&[Op::FMulAdd]);
    let any_zero = has(&[Op::MinNum, Op::MaxNum, Op::AtomicFMin, Op::AtomicFMax]);
    let flushes = |ty: Type| selected.flushes[usize::from(ty.lane() != Type::F32)];
    let accessed = typed.args.last().map_or(typed.ty, |last| if typed.ty == Type::VOID { last.ty } else { typed.ty });
    let (mut compared, mut memory) = (0, 0);
    for trial in 0..4 * PLACES {
        memory = if trial % 4 == 0 { u128::from(BLANK) * (u128::MAX / u128::from(u32::MAX)) } else { memory };
        let mut value = |given: &Given| match *given {
            Given::Value(ty, _) if ty == accessed && has(&[Op::CmpXchg]) && random.bool() => low(memory, ty.bits()),
            Given::Value(ty, _) if ty.bits() == 2 * accessed.bits() && has(&[Op::CmpXchg]) && random.bool() => {
                low(memory, accessed.bits()) << accessed.bits() | draw(accessed, random)
            }
            Given::Value(ty, _) => {
                let lanes = Vec::from_iter((0..ty.lanes).map(|_| draw(ty, random)));
                vector(ty, |number| Some(lanes[usize::from(number)])).unwrap()
            }
            Given::Number(number) => number as u128,
            _ => 0,
        };
        let fields = Vec::from_iter(selected.fields.iter().map(&mut value));
        // A function that flushes denormals may still keep one, and an approximation may lose one.
        let ways: [&dyn Fn(Type) -> bool; 3] = [&flushes, &|_| false, &|ty| is_loose || flushes(ty)];
        let wanted = ways.map(|flushes| {
            let mut meaning = Meaning { fields: &fields, memory, flushes, greatest: 0.0 };
            meaning.of(typed).map(|result| (result, meaning.memory, meaning.greatest))
        });
        if wanted.iter().any(|way| way.is_none_or(|(.., greatest)| is_loose && greatest.is_infinite())) {
            continue;
        }
        let (result, stored) = run(&fields, trial / 4 * SPACING);
        memory = stored.unwrap_or(memory);
        let is_right = |&(wanted, new, greatest): &(u128, u128, f64)| {
            let steps = if is_loose { 3.0 * greatest / float_format(typed.ty).least_normal() as f64 } else { 0.0 };
            // A fused product is not flushed on its own.
            let least = || if flushes(typed.ty) { 2 * float_format(typed.ty).least_normal() } else { 3 };
            let slack = if is_loose { steps.max(float_format(typed.ty).decode(least())) } else { 0.0 };
            result.is_none_or(|got| agree(typed.ty, got, wanted, slack, any_zero))
                && agree(accessed, memory, new, 0.0, any_zero)
        };
        if (result, stored) == (None, None) || !wanted.iter().flatten().any(is_right) {
            return Err(format!(
                "{fields:x?} gives {result:x?} and stores {stored:x?}, not {:x?}",
                wanted[0].map(|it| (it.0, it.1))
            ));
        }
        compared += 1;
    }
    Ok(compared)
}

/// The faults of all patterns of these instructions. Each runs on the first two targets that have it.
pub fn check(descs: &[&'static Desc], targets: &[Target], build: Build) -> Vec<String> {
    let (mut random, mut faults) = (Rng::with_seed(8), Vec::new());
    for &desc in descs {
        // Forms share their patterns, and one that sets a modifier which its form lacks is never selected.
        let can_set = |&(index, number): &(u8, i64)| {
            targets
                .iter()
                .any(|target| desc.operands[usize::from(index)].is_available(Operand::integer(number), target))
        };
        let counts = |pattern: &Pattern| has_meaning(&pattern.node) && pattern.settings.iter().all(can_set);
        for (number, pattern) in desc.patterns.iter().enumerate().filter(|(_, pattern)| counts(pattern)) {
            let (typings, mut compared, mut users) = (all_typings(desc, pattern), 0, 0);
            let name = format!(
                "pattern {number} of {}{}",
                desc.name.as_str(),
                desc.spelled.map(|it| it.words.to_string()).unwrap_or_default()
            );
            for target in targets.iter().filter(|target| desc.exists_on(target)) {
                let before = compared;
                for (typed, flushes) in
                    typings.iter().flat_map(|typed| [[false; 2], [true, false], [true; 2]].map(|it| (typed, it)))
                {
                    let is_ruled_out = guards(typed).iter().any(|guard| holds(guard, target, flushes) == Some(false));
                    if is_ruled_out || flushes[0] && !parts(typed).iter().any(|part| part.ty.is_float()) {
                        continue;
                    }
                    let mut attempts = (0..8).map(|_| select((desc, pattern, typed), target, flushes, &mut random));
                    let Some((run, selected)) = attempts.find_map(|selected| Some((build(&selected)?, selected)))
                    else {
                        continue;
                    };
                    match compare(typed, &selected, run, &mut random) {
                        Ok(count) => compared += count,
                        Err(fault) => {
                            faults.push(format!("{target}: {name}, flushing {flushes:?}, as {}: {fault}", typed.ty))
                        }
                    }
                }
                users += usize::from(compared > before);
                if users == 2 {
                    break;
                }
            }
            let serves = |target: &Target| {
                let is_on = |guard: &Guard| !matches!(guard, Guard::On(predicate) if !predicate.holds(target));
                desc.exists_on(target) && typings.first().is_none_or(|typed| guards(typed).iter().all(is_on))
            };
            if compared < 4 && targets.iter().any(serves) && !faults.last().is_some_and(|fault| fault.contains(&name)) {
                faults.push(format!("{name} was compared on {compared} values"));
            }
        }
    }
    faults
}

/// Fails unless all patterns of an instruction set are right.
pub fn expect_right(isa: &Isa, targets: &[Target], build: Build) {
    let faults = check(isa.instructions, targets, build);
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
