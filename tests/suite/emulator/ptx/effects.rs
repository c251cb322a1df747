//! Each instruction reads and writes only what its declaration states.
//!
//! Two warps run it. They agree in the registers that it says it reads and differ in all others. So what it says it writes
//! must then be the same in both, and all else must be as it was.

use std::collections::BTreeSet;

use fastrand::Rng;
use opsmith::declare::Style;
use opsmith::emulator::{Cause, Launch, RunError};
use opsmith::nvptx::emulator::Kernel;
use opsmith::nvptx::semantics::{Place, Semantics, places};
use opsmith::nvptx::text::{Arrangement, Checker, Numbered, arrangement};
use opsmith::nvptx::types::DataType;
use opsmith::nvptx::{self, NVPTX};
use opsmith::{Desc, Inst, Operand, Target, Value};

use super::module;

/// Before the instruction: the address of the buffer, and memory in every space, with a barrier in the shared one.
const SETUP: &str = ".shared .align 32 .b8 s[4096]; .local .align 32 .b8 l[64]; .const .align 32 .b8 c[64];
    ld.param.u64 %rd39, [data]; mbarrier.init.b64 [s], 1000;";
/// After it: registers that it does not name.
const BYSTANDERS: &str = "ret; ld.b32 %r38, [l]; ld.const.b64 %rd38, [c]; mov.pred %p38, 0; mov.b16 %rs38, 0;";

/// A random value for a field, or its elements.
fn draw(desc: &Desc, index: usize, target: &Target, is_first: bool, random: &mut Rng) -> Vec<Operand> {
    let declared = desc.operands[index];
    let is_needed = matches!(declared.kind.style, Style::Positional | Style::Annotation(_));
    if !is_needed && random.u8(..4) > u8::from(!is_first) {
        return vec![declared.kind.default];
    }
    let Some((how, ty)) = arrangement(declared.kind) else {
        let number = random.i64(0..declared.kind.style.keywords().len() as i64);
        let is_there =
            declared.kind.allows_number(number, target) && declared.is_available(Operand::integer(number), target);
        return vec![if is_there { Operand::integer(number) } else { declared.kind.default }];
    };
    let count = if how == Arrangement::Parts {
        2
    } else if how == Arrangement::Each && !is_first {
        1 << random.u8(..4)
    } else {
        1
    };
    let bits = if how == Arrangement::Parts { ty.bits() / 2 } else { ty.bits() };
    let first = random.u32(..24);
    match declared.name.as_str() {
        _ if how == Arrangement::Address => vec![DataType::B64.register(32 + index as u32)],
        "mask" => vec![Operand::integer(-1)],
        _ if !declared.role.is_def() && random.u8(..3) == 0 => {
            vec![Operand::integer([0, 1, 4, 16, 32, 128][random.usize(..6)])]
        }
        _ => (0..count).map(|at| DataType::untyped(bits).register(first + at)).collect(),
    }
}

/// The values of each field, and whether they are in braces.
type Fields = Vec<(Vec<Operand>, bool)>;

/// A legal instance, found by drawing anew whatever the checker objects to. The search may start from the `last` one.
fn instance(
    desc: &'static Desc,
    target: &Target,
    checker: &mut Checker,
    last: &mut Fields,
    random: &mut Rng,
) -> Option<Inst> {
    let count = desc.operands.len();
    let mut fields: Vec<_> = (0..count).map(|index| (draw(desc, index, target, true, random), false)).collect();
    if last.len() == count && random.bool() {
        fields.clone_from(last);
    }
    for _ in 0..100 {
        let mut inst = Inst::new(desc);
        for (index, (values, is_list)) in fields.iter().enumerate() {
            inst.operands_mut()[index] =
                if *is_list || values.len() > 1 { inst.list(values.iter().copied()) } else { values[0] };
        }
        let Err(error) = checker.check(inst.view()) else {
            *last = fields;
            return nvptx::parse(&inst.to_text(target), target).ok();
        };
        let index = error
            .operand_index()
            .filter(|&index| index < count && random.u8(..16) > 0)
            .unwrap_or(random.usize(..count));
        let values = draw(desc, index, target, false, random);
        let is_list = values[0].bank().is_some() && random.u8(..4) == 0;
        fields[index] = (values, is_list);
    }
    None
}

fn names(operands: &[Operand]) -> Vec<String> {
    let named = operands.iter().filter_map(|&operand| match (operand.value(), DataType::of(operand)?) {
        (Value::Virtual(register), ty) => Some((format!("{}{}", Numbered::prefix(ty), register.id), ty)),
        _ => None,
    });
    named
        .flat_map(|(name, ty)| if ty.bits() > 64 { vec![name.clone() + ".lo", name + ".hi"] } else { vec![name] })
        .collect()
}

/// Whether the instruction ran, or else how it breaks its declaration.
fn check(inst: &Inst, target: &Target, random: &mut Rng) -> Result<bool, String> {
    let (view, text, effects) = (inst.view(), inst.to_text(target), inst.effects(target));
    let source = module(target.processor().name, "", &format!("{SETUP}\n{text};\n{BYSTANDERS}"));
    let line = format!("line {} ", source.lines().take_while(|line| !line.starts_with(&text)).count() + 1);
    let kernel = Kernel::new(source.as_bytes(), "k").map_err(|error| error.to_string())?;
    let [reads, writes] = [(false, effects.uses), (true, effects.defs)].map(|(is_def, implicit)| {
        let fields = (0..view.desc.operands.len()).filter(|&index| view.desc.operands[index].role.is_def() == is_def);
        let implicit = implicit.names(nvptx::registers::NAMES).map(String::from);
        BTreeSet::from_iter(fields.flat_map(|index| names(view.list(index))).chain(implicit))
    });
    let others = ["%r38", "%rd38", "%p38", "%rs38"].iter().chain(nvptx::registers::NAMES).map(|name| name.to_string());
    let all: BTreeSet<_> = others.chain(reads.iter().chain(&writes).cloned()).collect();
    let (seed, data): (_, Vec<_>) = (random.u64(..), (0..1024).map(|_| random.u32(..)).collect());
    let mut outcomes = Vec::new();
    for flip in [0, u64::MAX] {
        let (mut data, mut random) = (data.clone(), Rng::with_seed(seed));
        let mut warp = Launch::new([1; 3], [32, 1, 1]).buffer(&mut data).step(&kernel).unwrap();
        let buffer = [(); 2].map(|()| warp.step().unwrap().unwrap())[0].written[0].values[0];
        for name in &all {
            let values = [(); 32].map(|()| random.u64(..) ^ if reads.contains(name) { 0 } else { flip });
            warp.set_register(0, name, |lane| values[lane] >> if name == "SP" { 60 } else { 0 }).unwrap();
        }
        for (index, (declared, _)) in view.declared().enumerate() {
            let is_near = declared.name.as_str() != "src"
                && [".shared", ".local", ".const", ".param"].iter().any(|space| text.contains(space));
            if matches!(arrangement(declared.kind), Some((Arrangement::Address, _))) {
                names(view.list(index))
                    .iter()
                    .for_each(|name| warp.set_register(0, name, |_| if is_near { 0 } else { buffer }).unwrap());
            }
        }
        let state = |warp: &opsmith::emulator::Stepper<'_>| {
            Vec::from_iter(all.iter().map(|name| warp.register(0, name).unwrap()))
        };
        let before = state(&warp);
        let mut steps = Vec::new();
        loop {
            match warp.step() {
                Ok(Some(step)) if step.instruction.starts_with(&line) => steps.push(step),
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(RunError::Fault(fault)) if matches!(&fault.cause, Cause::Unsupported(what) if what.contains("implicit")) =>
                {
                    return Err(fault.to_string());
                }
                Err(_) => return Ok(false),
            }
        }
        let (lanes, mut results) = (steps[0].lanes, Vec::new());
        for ((name, old), new) in all.iter().zip(before).zip(state(&warp)) {
            let is_written = |lane: usize| writes.contains(name) && lanes >> lane & 1 == 1;
            if (0..32).any(|lane| !is_written(lane) && old[lane] != new[lane]) {
                return Err(format!("it writes {name}"));
            }
            results.extend((0..32).filter(|&lane| is_written(lane)).map(|lane| (name, new[lane])));
        }
        outcomes.push((results, steps));
    }
    if outcomes[0] == outcomes[1] { Ok(true) } else { Err("its results depend on more than it reads".to_owned()) }
}

#[test]
fn instructions_touch_only_what_they_declare() {
    // These leave the line, and have tests of their own.
    let own = [places::CHOSEN, places::CALLED, places::RETURN].map(Place::Own);
    let leaves = |place| [Place::Jump, Place::End, Place::Trap].contains(&place) || own.contains(&place);
    let targets =
        ["sm_120a", "sm_100a", "sm_107a", "sm_90a", "sm_80"].map(|name| nvptx::target(name, Some("9.5")).unwrap());
    let (mut checkers, mut random, mut idle) = (targets.each_ref().map(Checker::new), Rng::with_seed(6), Vec::new());
    let mut last = Fields::new();
    for &desc in NVPTX.instructions {
        if Semantics::of(desc.semantics)
            .is_none_or(|semantics| semantics.outputs().iter().any(|port| leaves(port.place)))
        {
            continue;
        }
        let index = targets.iter().position(|target| desc.exists_on(target)).unwrap();
        let (target, mut runs) = (&targets[index], 0);
        for _ in 0..4000 {
            let Some(inst) = instance(desc, target, &mut checkers[index], &mut last, &mut random) else { continue };
            match check(&inst, target, &mut random) {
                Ok(has_run) => runs += u32::from(has_run),
                Err(fault) => panic!("`{}`: {fault}", inst.to_text(target)),
            }
            if runs == 2 {
                break;
            }
        }
        if runs == 0 {
            idle.push(format!("{}{}", desc.name.as_str(), desc.spelled.unwrap().words));
        }
    }
    assert!(idle.is_empty(), "these never ran: {}", idle.join(" "));
}

mod extension {
    use opsmith::emulator::Launch;
    use opsmith::nvptx::emulator::Kernel;
    use opsmith::nvptx::*;
    use opsmith::prelude::*;

    declare! {
        shape Binary { #[def] pub d: Reg<types::U32>, pub a: Src<types::U32>, pub b: Src<types::U32>, #[modifiers] pub guard: Guard }
        group(encoding = PTX, suffix = "u32") {
            /// The average, rounded down.
            #[instruction(semantics = a.midpoint(b))]
            pub struct Average { ..Binary }
            /// Forgets that it reads the carry.
            #[instruction(semantics = |carry_in| with_carry(a, b, carry_in).0)]
            pub struct ReadsCarry { ..Binary }
            /// Forgets that it writes the carry.
            #[instruction(semantics = with_carry(a, b, false))]
            pub struct WritesCarry { ..Binary }
            /// Forgets to read an operand.
            #[instruction(semantics = a)]
            pub struct Ignores { #[def] pub d: Reg<types::U32>, pub a: Src<types::U32>, pub count: Src<types::U32> }
        }
    }

    isa! { static EXTENDED; extends NVPTX; use Average; use ReadsCarry; use WritesCarry; use Ignores; }

    fn run(name: &str) -> Result<u32, String> {
        let code = format!("{name}.u32 %r0, -1, 7; ld.param.u64 %rd0, [data]; st.b32 [%rd0], %r0;");
        let kernel = Kernel::with_isa(&EXTENDED, super::module("sm_80", "", &code).as_bytes(), "k").unwrap();
        let mut result = [0];
        Launch::new([1; 3], [1; 3]).buffer(&mut result).run(&kernel).map_err(|error| error.to_string())?;
        Ok(result[0])
    }

    #[test]
    fn an_own_instruction_runs_if_it_declares_its_implicit_registers() {
        assert_eq!(run("average"), Ok(0x8000_0003));
        assert!(run("reads_carry").unwrap_err().contains("not among the instruction's `uses`"));
        assert!(run("writes_carry").unwrap_err().contains("not among the instruction's `defs`"));
    }

    #[test]
    fn an_operand_that_the_semantics_do_not_read_is_refused() {
        assert!(run("ignores").unwrap_err().contains("`count` on this instruction cannot be emulated"));
    }
}
