//! Instances of the declarations that compute something, with each legal choice of words or a sample of them.

use fastrand::Rng;
use opsmith::declare::{OperandDesc, Style};
use opsmith::nvptx::semantics::{Place, Semantics, places};
use opsmith::nvptx::text::{Arrangement, Checker, arrangement};
use opsmith::nvptx::types::DataType;
use opsmith::nvptx::{NVPTX, registers};
use opsmith::{Desc, Flags, Inst, Operand, Target};

const MOST_OF_ONE_DECLARATION: usize = 32;
/// These change no value, or take operands that only the hardware can make.
const LEFT_OUT: [&str; 12] = [
    "guard",
    "policy",
    "hint",
    "mmio",
    "non_coherent",
    "read_only",
    "cache",
    "evict_l1",
    "evict_l2",
    "fetch",
    "order",
    "scope",
];
const SPACES: [&str; 3] = ["global", "shared", "local"];
/// Their bits or layouts are the hardware's secret, or they need an address that the lanes share.
const UNFIT: [&str; 4] = ["wmma", "mbarrier", "createpolicy", "ldu"];

fn is_probed(desc: &Desc) -> bool {
    let Some(semantics) = Semantics::of(desc.semantics) else { return false };
    let all = semantics.outputs().iter().map(|port| port.place);
    let results: Vec<_> = all.filter(|&place| place != Place::Own(places::MISUSE)).collect();
    let reads = |place| semantics.inputs().any(|(_, port)| port.place == place);
    !results.is_empty()
        && results.iter().all(|place| [Place::Operand, Place::Memory, Place::Implicit(registers::CC)].contains(place))
        && (reads(Place::Memory) || results.contains(&Place::Memory) || !reads(Place::Own(places::WINDOWS)))
        && !reads(Place::Implicit(registers::SP))
        && !UNFIT.iter().any(|name| desc.name.as_str().starts_with(name))
}

/// The words that a field can have. For an operand that is `None`, and its default if it may be left out.
fn choices(declared: &OperandDesc, target: &Target) -> Vec<Option<Operand>> {
    let (name, kind) = (declared.name.as_str(), declared.kind);
    let words = (0..).zip(kind.style.keywords()).filter(|&(number, word)| {
        let is_there = kind.allows_number(number, target) && declared.is_available(Operand::integer(number), target);
        is_there && !word.is_empty() && (name != "space" || SPACES.contains(word))
    });
    match kind.style {
        _ if LEFT_OUT.contains(&name) => vec![Some(kind.default)],
        Style::Positional => vec![None],
        Style::Omittable => vec![Some(kind.default), None],
        _ => words.map(|(number, _)| Operand::integer(number)).chain([kind.default]).map(Some).collect(),
    }
}

fn selector(random: &mut Rng) -> Operand {
    let (mut letters, count) = ([0; 8], random.usize(1..=4));
    letters[0] = if random.bool() { b'b' } else { b'h' };
    let limit = [2, 4, 8][random.usize(..3)];
    letters[1..=count].fill_with(|| b'0' + random.u8(..limit));
    Operand::integer(i64::from_le_bytes(letters))
}

/// Gives a field a value that it may well take. Its registers are those from 16 times its index on.
fn draw(inst: &mut Inst, index: usize, random: &mut Rng) {
    let declared = inst.desc().operands[index];
    let Some((how, ty)) = arrangement(declared.kind) else { return };
    let register = |bits: u32, at: u32| DataType::untyped(bits).register(16 * index as u32 + at);
    let (own, count) = (register(ty.bits(), 0), 1 << random.u8(..4));
    inst.operands_mut()[index] = match (how, declared.name.as_str(), random.u8(..8)) {
        (_, "mask", _) => Operand::integer(-1),
        (_, "table", _) => Operand::integer(random.i64(0..256)),
        (_, "selector", _) => Operand::integer(random.i64(0..4)),
        (Arrangement::Address, ..) => own,
        (Arrangement::Parts, ..) => inst.list((0..count).map(|at| register(ty.bits() / count, at))),
        (Arrangement::Selected, _, 0) | (Arrangement::Each, _, 0) => own.with_flags(Flags::NEG),
        (Arrangement::Selected, _, 2..) => inst.list([own, selector(random)]),
        (Arrangement::Each, _, 1) if ty.bits() <= 32 && ty != DataType::F32 => register(2 * ty.bits(), 0),
        (Arrangement::Each, _, 2..5) => inst.list((0..count).map(|at| register(ty.bits(), at))),
        _ => own,
    };
}

/// Fills in the operands of a spelling, by drawing anew whichever the checker objects to.
fn instance(desc: &'static Desc, words: &[Option<Operand>], checker: &mut Checker, random: &mut Rng) -> Option<Inst> {
    let (mut inst, mut tries) = (Inst::new(desc), vec![0; words.len()]);
    for (index, word) in words.iter().enumerate() {
        match *word {
            Some(word) => inst.operands_mut()[index] = word,
            None => draw(&mut inst, index, random),
        }
    }
    while let Err(error) = checker.check(inst.view()) {
        let index = error.operand_index().filter(|&index| words.get(index) == Some(&None) && tries[index] < 48)?;
        tries[index] += 1;
        draw(&mut inst, index, random);
    }
    Some(inst)
}

/// False for what the manual lacks and `ptxas` takes, only to crash on it or to make nonsense of it.
pub fn is_sound(line: &str) -> bool {
    let (name, operands) = line.split_once(' ').unwrap_or((line, ""));
    match name.split('.').next().unwrap() {
        "ld" | "st" => !(name.contains(".v8") || name.contains(".b128") && operands.contains('{')),
        "mov" => !name.contains(".v") || operands.ends_with('}'),
        "atom" => name.contains(".cas") || operands.contains('{') || operands.matches(',').count() == 2,
        _ => true,
    }
}

pub fn lines(target: &Target) -> Vec<String> {
    let (mut checker, mut lines) = (Checker::new(target), Vec::new());
    for &desc in NVPTX.instructions.iter().filter(|desc| desc.exists_on(target) && is_probed(desc)) {
        let mut spellings = desc.operands.iter().fold(vec![Vec::new()], |starts, declared| {
            let ends = choices(declared, target);
            starts.iter().flat_map(|start| ends.iter().map(|&end| [&start[..], &[end]].concat())).collect()
        });
        let (mut random, first) = (Rng::with_seed(lines.len() as u64), lines.len());
        random.shuffle(&mut spellings);
        // Each further round finds other selectors, signs and widths for the spellings that are legal.
        for _ in 0..3 {
            spellings.retain(|words| {
                let is_wanted = lines.len() - first < MOST_OF_ONE_DECLARATION;
                let found = is_wanted.then(|| instance(desc, words, &mut checker, &mut random)).flatten();
                let line = found.as_ref().map(|inst| inst.to_text(target));
                lines.extend(line.filter(|line| is_sound(line) && !lines[first..].contains(line)));
                found.is_some()
            });
        }
    }
    lines
}
