//! Each instruction reads and writes only what its declaration states.
//!
//! Two waves run it. They agree in the registers that it says it reads and differ in all others, so their results must
//! be the same. Afterwards only what it says it writes is put back, and all must be as it was.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use opsmith::amdgpu::AMDGPU;
use opsmith::amdgpu::codes::banks;
use opsmith::amdgpu::emulator::Kernel;
use opsmith::amdgpu::prelude::*;
use opsmith::amdgpu::semantics::{INDEXING, Place, Semantics, places};
use opsmith::emulator::{Launch, Stepper};
use opsmith::{Decoder, Desc, Inst, Isa, Operand, Registers, Target, Value};

use super::{kernel_with, target};
use crate::round_trip::sparse;

/// The value of M0 in the first wave, where it is an index.
const INDEX: u32 = 3;

fn names(operand: Operand, moved: u32) -> Vec<String> {
    let Value::Register(register) = operand.value() else { return Vec::new() };
    let (bank, numbers) = (banks::NAMES[usize::from(register.bank.0)], 0..u32::from(register.width).max(1));
    let name = |number: u32| match register.bank {
        banks::VGPR | banks::AGPR | banks::SGPR | banks::TTMP => format!("{bank}{}", number + moved),
        banks::M0 | banks::SCC => bank.replace("src_", ""),
        _ => format!("{bank}_{}", if number == 0 { "lo" } else { "hi" }),
    };
    match register.bank {
        banks::VCCZ => implicit(registers::VCC),
        banks::EXECZ => implicit(registers::EXEC),
        _ => numbers.map(|number| name(register.index + number)).collect(),
    }
}

fn implicit(set: Registers) -> Vec<String> {
    let halves = |name: &str| match name {
        "VCC" | "EXEC" => vec![name.to_owned() + "_lo", name.to_owned() + "_hi"],
        _ => vec![name.to_owned()],
    };
    set.names(registers::NAMES).flat_map(halves).map(|name| name.to_lowercase()).collect()
}

fn has_port(desc: &Desc, places: &[Place]) -> bool {
    let semantics = Semantics::of(desc.semantics).unwrap();
    semantics
        .inputs()
        .map(|input| input.1)
        .chain(semantics.outputs().iter().copied())
        .any(|it| places.contains(&it.place))
}

/// The registers that an instruction says it reads, and those that it says it writes.
fn stated(inst: &Inst, target: &Target) -> [BTreeSet<String>; 2] {
    let effects = inst.effects(target);
    let mut sets = [effects.uses, effects.defs].map(|set| BTreeSet::from_iter(implicit(set)));
    for view in inst.parts() {
        let is_indexed = has_port(view.desc, &[places::INDEXED, places::HALF_INDEXED].map(Place::Own));
        let uses = view.declared().filter(|(declared, _)| !declared.role.is_def()).map(|(_, operand)| (0, operand));
        for (set, operand) in uses.chain(view.defs().map(|(_, def)| (1, def))) {
            sets[set].extend([0, INDEX * u32::from(is_indexed)].into_iter().flat_map(|moved| names(operand, moved)));
        }
    }
    sets
}

/// Two waves in the same code, and the value of each register in both between instructions.
struct Twins<'a> {
    waves: [Stepper<'a>; 2],
    state: HashMap<String, [Vec<u64>; 2]>,
    start: u64,
}

impl<'a> Twins<'a> {
    /// For `addresses`, any one register is an offset and any two are an address in a buffer.
    fn new(kernel: &Kernel, buffers: &'a mut [[Vec<u32>; 4]; 2], addresses: bool, random: &mut Rng) -> Self {
        let waves = buffers.each_mut().map(|buffers| {
            buffers
                .iter_mut()
                .fold(Launch::new([1; 3], [32, 1, 1]), |launch, one| launch.buffer(one))
                .step(kernel)
                .unwrap()
        });
        let numbered = [("v", 256), ("a", 256), ("s", 106), ("ttmp", 16)];
        let numbered =
            numbered.into_iter().flat_map(|(bank, count)| (0..count).map(move |number| format!("{bank}{number}")));
        let pairs =
            ["vcc", "exec", "flat_scratch", "xnack_mask"].map(|pair| ["lo", "hi"].map(|half| format!("{pair}_{half}")));
        let mut state = HashMap::new();
        for name in numbered.chain(pairs.concat()).chain(["m0", "scc", "mode"].map(String::from)) {
            let Some(lanes) = waves[0].register(0, &name) else { continue };
            let both = |_| match (name.as_str(), random.u32(..)) {
                ("m0", _) => [if addresses { 2048 } else { INDEX }, 0],
                ("scc", word) => [word % 2, 1 - word % 2],
                ("mode", word) => [word & !INDEXING, !word & !INDEXING],
                (name, word) if addresses && !name.starts_with("exec") => {
                    [word % 4, (word + 1) % 4].map(|it| 16 * it + 16)
                }
                (_, word) => [word, !word],
            };
            let values: Vec<[u32; 2]> = lanes.iter().map(both).collect();
            state.insert(name, [0, 1].map(|wave| values.iter().map(|both| both[wave].into()).collect()));
        }
        let mut twins = Self { start: waves[0].register(0, "pc").unwrap()[0], waves, state };
        twins.state.keys().cloned().collect::<Vec<_>>().iter().for_each(|name| twins.set(name, [0, 1]));
        twins
    }

    /// Gives a register of each wave the value that it has in the state of the wave `from`.
    fn set(&mut self, name: &str, from: [usize; 2]) {
        let Some(values) = self.state.get(name) else { return };
        for (wave, from) in self.waves.iter_mut().zip(from) {
            wave.set_register(0, name, |lane| values[from][lane]).unwrap();
        }
    }

    fn get(&self, name: &str) -> [Vec<u64>; 2] {
        self.waves.each_ref().map(|wave| wave.register(0, name).unwrap_or_default())
    }

    /// Whether the instruction at `offset` ran, or else how it breaks its declaration.
    fn run(&mut self, offset: u64, [reads, writes]: &[BTreeSet<String>; 2]) -> Result<bool, String> {
        reads.iter().for_each(|name| self.set(name, [0, 0]));
        let before: Vec<_> = writes.iter().map(|name| self.get(name)).collect();
        let [first, second] = self.waves.each_mut().map(|wave| {
            wave.set_register(0, "pc", |_| self.start + offset).unwrap();
            let written = wave.step_wave(0).map(|step| step.unwrap().written).map_err(drop);
            (
                written.map(|all| all.into_iter().partition::<Vec<_>, _>(|it| it.name.starts_with('['))),
                wave.register(0, "pc"),
            )
        });
        let stores = |outcome: &Result<(Vec<_>, Vec<_>), ()>| outcome.clone().map(|written| written.0);
        let mut faults = Vec::new();
        if (stores(&first.0), first.1) != (stores(&second.0), second.1) {
            faults.push("where it stores or goes depends on more than it reads".to_owned());
        }
        for (name, [old_first, old_second]) in writes.iter().zip(before) {
            let [new_first, new_second] = self.get(name);
            // Each bit is the same in both waves, or has stayed in both.
            let changed = |lane: usize| new_first[lane] ^ old_first[lane] | new_second[lane] ^ old_second[lane];
            if (0..new_first.len()).any(|lane| (new_first[lane] ^ new_second[lane]) & changed(lane) != 0) {
                faults.push(format!("{name} depends on more than it reads"));
            }
        }
        let unstated = first.0.iter().flat_map(|written| &written.1).filter(|it| !writes.contains(&it.name));
        let unstated: Vec<_> = unstated.map(|written| written.name.clone()).collect();
        faults.extend(unstated.iter().map(|name| format!("it writes {name}")));
        reads.iter().chain(writes).chain(&unstated).for_each(|name| self.set(name, [0, 1]));
        faults.into_iter().next().map_or(Ok(first.0.is_ok()), Err)
    }
}

/// Runs some instances of each form of these instructions. Returns the faults, and adds those that ran to `ran`.
fn check(isa: &'static Isa, descs: &[&'static Desc], target: &Target, ran: &mut BTreeSet<&str>) -> Vec<String> {
    let (mut random, mut decoder) = (Rng::with_seed(target.processor().id.into()), Decoder::new(isa, target));
    let (mut code, mut insts) = (Vec::<u8>::new(), Vec::new());
    for desc in descs.iter().map(|desc| desc.on(target)) {
        let tries = if ran.contains(desc.name.as_str()) { 1 } else { 4 };
        for form in desc.forms(target) {
            let draw = |_| {
                let mut bytes = sparse(form, &mut random);
                bytes.resize(32, 0);
                let mut inst = decoder.decode(&bytes).ok()?.0.clone();
                let is_whole = inst.parts().all(|part| part.desc.semantics.is_some());
                inst.encode(target).ok().filter(|_| is_whole).map(|bytes| (inst, bytes))
            };
            for (inst, bytes) in (0..200 * tries * tries).filter_map(draw).take(tries) {
                insts.push((code.len() as u64, inst));
                code.extend(&*bytes);
            }
        }
    }
    let source: Vec<_> = code.as_chunks().0.iter().map(|word| format!(".long {}", u32::from_le_bytes(*word))).collect();
    let kernel = kernel_with(target, &(source.join("\n") + "\ns_endpgm"), ".amdhsa_private_segment_fixed_size 8192")
        .with_isa(isa);
    let mut faults = Vec::new();
    for addresses in [false, true] {
        let buffers: [Vec<u32>; 4] = [(); 4].map(|()| (0..4096).map(|_| random.u32(..)).collect());
        let mut buffers = [buffers.clone(), buffers];
        let mut twins = Twins::new(&kernel, &mut buffers, addresses, &mut random);
        for (offset, inst) in insts.iter().filter(|(_, inst)| has_port(inst.desc(), &[Place::Memory]) == addresses) {
            match twins.run(*offset, &stated(inst, target)) {
                Ok(has_run) => ran.extend(inst.parts().map(|part| part.desc.name.as_str()).filter(|_| has_run)),
                Err(fault) => faults.push(format!("{target}: `{}`: {fault}", inst.to_text(target))),
            }
        }
        let changed = twins.state.iter().filter(|(name, values)| twins.get(name) != **values);
        faults.extend(changed.map(|(name, _)| format!("{target}: something has changed {name}")));
    }
    faults
}

#[test]
fn instructions_touch_only_what_they_declare() {
    let goes_on = |desc: &&Desc| {
        desc.semantics.is_some() && !has_port(desc, &[Place::End, Place::Trap, Place::Arrive, Place::Await])
    };
    let descs: Vec<_> = AMDGPU.instructions.iter().copied().filter(goes_on).collect();
    let (mut ran, mut faults) = (BTreeSet::new(), Vec::new());
    for name in ["gfx600", "gfx803", "gfx942", "gfx1030:64", "gfx1100", "gfx1201"] {
        faults.extend(check(&AMDGPU, &descs, &target(name), &mut ran));
    }
    // The other processors run what only they have, and what has met nothing but faults so far.
    for target in features::FAMILY.targets() {
        let left: Vec<_> = descs.iter().copied().filter(|desc| !ran.contains(desc.name.as_str())).collect();
        if left.iter().any(|desc| desc.exists_on(&target)) {
            faults.extend(check(&AMDGPU, &left, &target, &mut ran));
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    let idle: Vec<_> = descs.iter().map(|desc| desc.name.as_str()).filter(|name| !ran.contains(name)).collect();
    assert!(idle.is_empty(), "these never ran: {idle:?}");
}

declare! {
    shape Unary { #[def] pub sdst: Sgpr<u32>, pub src0: ScalarSrc<u32> }
    group(encoding = "SOP1", predicate = gfx11) {
        /// Forgets that it reads M0.
        #[instruction(opcode = 0xf0, semantics = |m0| src0 ^ m0)]
        pub struct SReadsM0 { ..Unary }
        /// Forgets that it reads VCC.
        #[instruction(opcode = 0xf1, semantics = |vcc: u32| src0 ^ vcc)]
        pub struct SReadsVcc { ..Unary }
        /// Forgets that it writes SCC.
        #[instruction(opcode = 0xf2, semantics = nonzero(src0))]
        pub struct SWritesScc { ..Unary }
    }
}

isa! { static FORGETFUL; extends AMDGPU; use SReadsM0; use SReadsVcc; use SWritesScc; }

#[test]
fn a_missing_implicit_register_is_found() {
    for name in ["s_reads_m0", "s_reads_vcc", "s_writes_scc"] {
        let descs: Vec<_> = FORGETFUL.named(name).collect();
        let faults = check(&FORGETFUL, &descs, &target("gfx1100"), &mut BTreeSet::new());
        assert!(faults.first().is_some_and(|fault| fault.contains(name)), "{name}: {faults:?}");
    }
}
