//! Runs AMDGPU's selected instructions in one lane.

use opsmith::amdgpu::codes::banks;
use opsmith::amdgpu::prelude::*;
use opsmith::amdgpu::{AMDGPU, features::FAMILY};
use opsmith::declare::ir::Type;
use opsmith::declare::{Role, Width};
use opsmith::emulator::{Argument, Launch, Stepper};
use opsmith::{Desc, Flags, Inst, Isa, Operand, Value};

use super::super::{kernel_with, target};
use super::{BLANK, Given, PLACES, Run, SPACING, Selected, check};

/// The IR's spaces of LDS and of scratch memory.
const NEAR_SPACES: [u8; 2] = [3, 5];

fn is_update(selected: &Selected<'_>) -> bool {
    let has = |wanted: fn(&Given) -> bool| selected.fields.iter().any(wanted);
    has(|given| matches!(given, Given::Result(_))) && has(|given| matches!(given, Given::Value(..)))
}

/// What a field could hold, the best first.
fn choices(selected: &Selected<'_>, index: usize) -> Vec<Operand> {
    let (declared, given) = (selected.desc.operands[index], selected.fields[index]);
    let (ty, flags) = match given {
        Given::Number(number) => return vec![Operand::integer(number), Operand::integer(number & 0xffff_ffff)],
        // The lowest bit of the cache policy makes an atomic return its old value.
        _ if declared.name.as_str() == "cache" && is_update(selected) => return vec![Operand::integer(1)],
        _ if !declared.kind.style.is_positional() => return vec![declared.kind.default],
        Given::Value(ty, flags) => (ty, flags),
        Given::Result(ty) => (ty, Flags::empty()),
        Given::Address(Some(space)) if NEAR_SPACES.contains(&space) => (Type::I32, Flags::empty()),
        Given::Address(_) => (Type::I64, Flags::empty()),
        Given::Nothing => (Type::I1, Flags::empty()),
    };
    let width = match declared.kind.width {
        Width::Fixed(width) => width,
        _ if ty == Type::I1 => 1 + u8::from(selected.target.has::<features::wavefrontsize64>()),
        _ => ty.bits().div_ceil(32) as u8,
    };
    // Scalars are few, so a wide one is the first field.
    let first = if width > 4 { 48 } else { 8 + 4 * index as u32 };
    let registers = [banks::VGPR, banks::SGPR]
        .into_iter()
        .filter(|&bank| declared.kind.holds_bank(bank))
        .map(|bank| Operand::register(bank, first, width).with_flags(flags));
    let others = [declared.kind.default, Operand::integer(0), Operand::register(banks::NULL, 0, 0)];
    others.into_iter().filter(|_| given == Given::Nothing).chain(registers).collect()
}

/// Takes the next choice for whichever field the encoder objects to, until it has none.
fn instruction(selected: &Selected<'_>) -> Option<Inst> {
    let mut left = Vec::from_iter((0..selected.fields.len()).map(|index| choices(selected, index)));
    let tied = |index: usize| if let Role::Tied(def) = selected.desc.operands[index].role { def.into() } else { index };
    loop {
        let mut inst = Inst::new(selected.desc);
        for index in 0..left.len() {
            inst.operands_mut()[index] = *left[tied(index)].first()?;
        }
        match inst.encode(selected.target) {
            Ok(_) => return Some(inst),
            Err(error) => left[tied(error.operand_index()?)].remove(0),
        };
    }
}

fn names(operand: Operand) -> Vec<String> {
    let Value::Register(register) = operand.value() else { return Vec::new() };
    let numbers = register.index..register.index + u32::from(register.width);
    numbers.map(|number| format!("{}{number}", banks::NAMES[usize::from(register.bank.0)])).collect()
}

/// Words past the fourth are zero.
fn set(wave: &mut Stepper<'_>, operand: Operand, bits: u128) {
    for (word, name) in (0..).zip(names(operand)) {
        wave.set_register(0, &name, |_| bits.unbounded_shr(32 * word) as u32 as u64).unwrap();
    }
}

fn joined(words: impl Iterator<Item = u64>) -> u128 {
    words.zip(0..4).map(|(word, place)| u128::from(word) << (32 * place)).sum()
}

fn build_in(isa: &'static Isa, selected: &Selected<'_>) -> Option<Run> {
    let (mut inst, target, fields) = (instruction(selected)?, selected.target, selected.fields.clone());
    let bytes = Vec::from_iter(inst.encode(target).unwrap().iter().map(u8::to_string));
    let [single, others] = selected.flushes.map(|flushes| if flushes { 0 } else { 3 });
    let settings = format!(
        ".amdhsa_private_segment_fixed_size 4096\n.amdhsa_float_denorm_mode_32 {single}\n.amdhsa_float_denorm_mode_16_64 {others}"
    );
    let kernel =
        kernel_with(target, &format!("s_load_dwordx2 s[2:3], s[0:1], 0\n.byte {}", bytes.join(", ")), &settings);
    let memory = BLANK.to_le_bytes().repeat((PLACES * SPACING / 4) as usize).leak();
    let mut wave = Launch::new([1; 3], [1; 3]).argument(Argument::Buffer(memory)).step(&kernel.with_isa(isa)).unwrap();
    let buffer = joined(wave.step().unwrap()?.written.iter().map(|word| word.values[0]));
    let (start, sets_scc) = (wave.register(0, "pc")?[0], inst.effects(target).defs.contains(registers::SCC));
    Some(Box::new(move |values, offset| {
        for (name, value) in [("pc", start), ("m0", u32::MAX.into())] {
            wave.set_register(0, name, |_| value).unwrap();
        }
        let mut result = None;
        for (index, (given, &value)) in fields.iter().zip(values).enumerate() {
            let operand = inst.operands()[index];
            match *given {
                Given::Value(ty, _) => set(&mut wave, operand, value | u128::from(BLANK).unbounded_shl(ty.bits())),
                Given::Address(Some(space)) if NEAR_SPACES.contains(&space) => set(&mut wave, operand, offset.into()),
                Given::Address(_) => set(&mut wave, operand, buffer + u128::from(offset)),
                Given::Result(_) => result = Some(names(operand)).filter(|names| !names.is_empty()),
                Given::Nothing if !inst.desc().operands[index].role.is_def() => set(&mut wave, operand, 0),
                _ => {}
            }
        }
        let written = wave.step_wave(0).unwrap_or_else(|error| panic!("{error}")).unwrap().written;
        let result = result.or(sets_scc.then(|| vec!["scc".to_owned()]));
        let stored = written.into_iter().find(|written| written.name.starts_with('['));
        let result = result.map(|names| joined(names.iter().map(|name| wave.register(0, name).unwrap()[0])));
        (result, stored.map(|stored| joined(stored.values.into_iter())))
    }))
}

#[test]
fn each_pattern_computes_its_operation() {
    let first = ["gfx1100", "gfx803", "gfx942", "gfx1201"].map(target);
    let targets = Vec::from_iter(first.into_iter().chain(FAMILY.targets().filter(|other| !first.contains(other))));
    // The back end adds a descriptor to an access of a buffer. Whole kernels test those, for gfx600 and gfx803.
    let is_whole = |desc: &&Desc| desc.operands.iter().all(|declared| declared.name.as_str() != "srsrc");
    let descs = Vec::from_iter(AMDGPU.instructions.iter().copied().filter(is_whole));
    let faults = check(&descs, &targets, |selected| build_in(&AMDGPU, selected));
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

declare! {
    shape Binary { #[def] pub sdst: Sgpr<u32>, pub src0: ScalarSrc<u32>, pub src1: ScalarSrc<u32> }
    group(encoding = "SOP2", predicate = gfx11, semantics = src0.saturating_add(src1)) {
        /// Has the right pattern.
        #[instruction(opcode = 0x5e, select = uadd_sat(src0, src1))]
        pub struct SRight { ..Binary }
        /// Has one that is wrong at the edges.
        #[instruction(opcode = 0x5f, select = add(src0, src1))]
        pub struct SWrong { ..Binary }
    }
}

isa! { static EXTENDED; extends AMDGPU; use SRight; use SWrong; }

#[test]
fn a_wrong_pattern_is_found() {
    let descs = Vec::from_iter(["s_right", "s_wrong"].into_iter().flat_map(|name| EXTENDED.named(name)));
    let faults = check(&descs, &[target("gfx1100")], |selected| build_in(&EXTENDED, selected));
    assert!(!faults.is_empty() && faults.iter().all(|fault| fault.contains("s_wrong")), "{faults:?}");
}
