//! Runs PTX's selected instructions in one thread.

use opsmith::declare::OperandType;
use opsmith::emulator::{Argument, Launch, Stepper};
use opsmith::nvptx::text::{Numbered, admits, arrangement};
use opsmith::nvptx::types::DataType;
use opsmith::nvptx::{self, NVPTX, Vector};
use opsmith::{Flags, Inst, Operand, Value};

use super::super::ptx::kernel;
use super::meaning::low;
use super::{BLANK, Given, PLACES, Run, SPACING, Selected, expect_right};

const ADDRESS: Operand = DataType::B64.register(39);

/// The registers of one field, and how many bits of the value each holds.
#[derive(Clone, Default)]
struct Registers(Vec<Operand>, u32);

impl Registers {
    fn names(&self) -> impl Iterator<Item = (String, u32)> {
        let name = |register: &Operand| match (register.value(), DataType::of(*register)) {
            (Value::Virtual(register), Some(ty)) => format!("{}{}", Numbered::prefix(ty), register.id),
            _ => unreachable!(),
        };
        self.0.iter().map(name).zip((0..).step_by(self.1.max(1) as usize))
    }

    /// What a register has beyond its part of the value is junk.
    fn set(&self, thread: &mut Stepper<'_>, value: u128) {
        for (name, first) in self.names() {
            let bits = low(value >> first, self.1) | u128::from(BLANK) << self.1;
            thread.set_register(0, &name, |_| bits as u64).unwrap();
        }
    }

    fn get(&self, thread: &Stepper<'_>) -> u128 {
        self.names().map(|(name, first)| low(thread.register(0, &name).unwrap()[0].into(), self.1) << first).sum()
    }
}

/// The instruction as the back end completes it: with registers for the numbers that it takes in none other, bytes in
/// registers of 16 bits, and a list for a vector that no one register holds.
fn instruction(selected: &Selected<'_>) -> Option<(Inst, Vec<Registers>)> {
    let (mut inst, mut all) = (Inst::new(selected.desc), vec![Registers::default(); selected.fields.len()]);
    for (index, (&given, declared)) in selected.fields.iter().zip(selected.desc.operands).enumerate() {
        let bits = arrangement(declared.kind).map_or(0, |(_, ty)| ty.bits());
        let register = |at| DataType::untyped(if bits == 8 { 16 } else { bits }).register(4 * index as u32 + at);
        let count = match given {
            Given::Nothing => continue,
            Given::Value(_, flags) if flags != Flags::empty() => return None,
            Given::Value(ty, _) | Given::Result(ty) => ty.bits().div_ceil(bits),
            Given::Number(_) if admits(declared.kind, register(0)) => 1,
            Given::Number(number) => {
                inst.operands_mut()[index] = Operand::integer(number);
                continue;
            }
            Given::Address(_) => {
                inst.operands_mut()[index] = ADDRESS;
                continue;
            }
        };
        all[index] = Registers((0..count).map(register).collect(), bits);
        inst.operands_mut()[index] = if count == 1 { register(0) } else { inst.list(all[index].0.iter().copied()) };
        if count > 1 {
            let vector = selected.desc.operands.iter().position(|declared| declared.name.as_str() == "vector")?;
            inst.operands_mut()[vector] = if count == 2 { Vector::V2 } else { Vector::V4 }.to_operand();
        }
    }
    Some((inst, all))
}

fn build(selected: &Selected<'_>) -> Option<Run> {
    let ((inst, registers), fields) = (instruction(selected)?, selected.fields.clone());
    let text = inst.to_text(selected.target);
    nvptx::parse(&text, selected.target).ok()?;
    let code = format!("ld.param.u64 %rd39, [data]; again: {text}; ld.v2.b64 {{%rd37, %rd38}}, [%rd39]; bra again;");
    let memory = BLANK.to_le_bytes().repeat((PLACES * SPACING / 4) as usize).leak();
    let launch = Launch::new([1; 3], [1; 3]).argument(Argument::Buffer(memory));
    let mut thread = launch.step(&kernel(selected.target.processor().name, "", &code)).unwrap();
    let buffer = thread.step().unwrap()?.written[0].values[0];
    let reloaded = Registers([37, 38].map(|id| DataType::B64.register(id)).into(), 64);
    Some(Box::new(move |values, offset| {
        thread.set_register(0, "%rd39", |_| buffer + offset).unwrap();
        registers.iter().zip(values).for_each(|(registers, &value)| registers.set(&mut thread, value));
        let [step, ..] = [(); 3].map(|()| thread.step().unwrap_or_else(|error| panic!("{error}")).unwrap());
        let result = fields.iter().position(|given| matches!(given, Given::Result(_)));
        let stores = step.written.iter().any(|written| written.name.starts_with('['));
        (result.map(|index| registers[index].get(&thread)), stores.then(|| reloaded.get(&thread)))
    }))
}

#[test]
fn each_pattern_computes_its_operation() {
    let targets = ["sm_80", "sm_120a", "sm_100a", "sm_107a"].map(|name| nvptx::target(name, Some("9.5")).unwrap());
    expect_right(&NVPTX, &targets, build);
}
