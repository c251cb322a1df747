//! Register allocation, on a toy instruction set.

use opsmith_codegen::machine::{Code, Exhausted, Item, RegisterFile, allocate, check_allocation};
use opsmith_core::{Bank, Inst, Instruction, Operand, Register, Value};

mod toy {
    use opsmith_core::prelude::*;
    use opsmith_core::{Kind, operand_type};

    processors! {
        /// The only generation.
        generation first { only(0) }
    }

    operand_type! {
        pub struct Any = Kind::NUMBER;
    }

    pub mod encodings {
        use super::*;

        /// The only encoding.
        #[encoding]
        pub struct WORD {
            #[bits(0..=7)]
            d: u32,
            #[bits(8..=15)]
            a: u32,
            #[bits(24..=31)]
            opcode: u32,
        }
    }

    declare! {
        group(encoding = WORD) {
            /// Writes a register.
            #[instruction(opcode = 0)]
            pub struct Make { #[def] pub d: Any }
            /// Reads a register, or branches to a label.
            #[instruction(opcode = 1)]
            pub struct Take { pub a: Any }
            /// Reads one register and writes another.
            #[instruction(opcode = 2)]
            pub struct Map { #[def] pub d: Any, pub a: Any }
            /// Writes before it reads.
            #[instruction(opcode = 3)]
            pub struct Hasty { #[def(early_clobber)] pub d: Any, pub a: Any }
            /// Changes a register in place.
            #[instruction(opcode = 4)]
            pub struct Bump { #[def] pub d: Any, #[tied(d)] pub old: Any }
        }
    }
}

use toy::{Bump, Hasty, Make, Map, Take};

const BANK: Bank = Bank(0);
const FILES: [RegisterFile; 1] = [RegisterFile { bank: BANK, count: 8, max_alignment: 4 }];

fn push<I: Instruction>(code: &mut Code, operands: &[Operand]) {
    let mut inst = Inst::new(I::DESC);
    inst.operands_mut().copy_from_slice(operands);
    code.push(Item::Inst(inst.view()));
}

fn make(code: &mut Code, width: u8) -> Operand {
    let register = code.register(BANK, width);
    push::<Make>(code, &[register]);
    register
}

/// The first register of each operand, item by item.
fn allocated(mut code: Code) -> Vec<Vec<u32>> {
    allocate(&mut code, &FILES).unwrap();
    let first = |operand: &Operand| if let Value::Register(it) = operand.value() { Some(it.index) } else { None };
    let registers = |item| match item {
        Item::Inst(view) => view.operands.iter().filter_map(first).collect(),
        Item::Copy { to, from } => [to, from].iter().filter_map(first).collect(),
        Item::Label(_) => Vec::new(),
    };
    code.items().map(registers).filter(|registers: &Vec<_>| !registers.is_empty()).collect()
}

#[test]
fn tuples_take_the_lowest_aligned_run_around_the_inputs() {
    let mut code = Code::default();
    let input = code.input(Register { bank: BANK, index: 1, width: 1 });
    let registers = [2, 3, 1].map(|width| make(&mut code, width));
    registers.iter().chain([&input]).for_each(|&register| push::<Take>(&mut code, &[register]));
    assert_eq!(allocated(code)[3..], [[2], [4], [0], [1]]);
}

#[test]
fn a_result_reuses_its_source_unless_it_is_written_early() {
    let mut code = Code::default();
    let (first, second, third) = (make(&mut code, 1), code.register(BANK, 1), code.register(BANK, 1));
    push::<Map>(&mut code, &[second, first]);
    push::<Hasty>(&mut code, &[third, second]);
    assert_eq!(allocated(code)[1..], [[0, 0], [1, 0]]);
}

#[test]
fn a_tied_source_moves_only_if_it_is_needed_later() {
    for (is_needed, copy) in [(false, [0, 0]), (true, [1, 0])] {
        let mut code = Code::default();
        let (old, new) = (make(&mut code, 1), code.register(BANK, 1));
        push::<Bump>(&mut code, &[new, old]);
        push::<Take>(&mut code, &[if is_needed { old } else { new }]);
        assert_eq!(allocated(code)[1..3], [copy, [copy[0]; 2]]);
    }
}

/// Makes a value before a loop, reads it in the loop, and makes another after that.
fn looping() -> Code {
    let mut code = Code::default();
    let (outer, start) = (make(&mut code, 1), code.label());
    code.push(Item::Label(start));
    push::<Take>(&mut code, &[outer]);
    make(&mut code, 1);
    push::<Take>(&mut code, &[start.operand()]);
    code
}

#[test]
fn a_value_from_outside_survives_the_whole_loop() {
    assert_eq!(allocated(looping()), [[0], [0], [1]]);
}

#[test]
fn the_checker_sees_what_the_next_round_would_lose() {
    assert_eq!(check_allocation(&looping(), &FILES, &[0, 1]), Ok(()));
    assert!(check_allocation(&looping(), &FILES, &[0, 0]).unwrap_err().contains("overwritten"));
    assert!(check_allocation(&looping(), &FILES, &[0, 8]).unwrap_err().contains("out of range"));
}

#[test]
fn two_values_can_change_places() {
    let mut code = Code::default();
    let (left, right, start) = (make(&mut code, 1), make(&mut code, 1), code.label());
    code.push(Item::Label(start));
    let spare = [(); 2].map(|()| code.register(BANK, 1));
    for (to, from) in [(spare[0], right), (spare[1], left), (left, spare[0]), (right, spare[1])] {
        code.push(Item::Copy { to, from });
    }
    push::<Take>(&mut code, &[start.operand()]);
    assert_eq!(allocated(code)[2..], [[2, 1], [1, 0], [0, 2], [1, 1]]);
}

#[test]
fn too_many_live_values_are_an_error() {
    let mut code = Code::default();
    let registers = [4, 4, 1].map(|width| make(&mut code, width));
    registers.iter().for_each(|&register| push::<Take>(&mut code, &[register]));
    assert_eq!(allocate(&mut code, &FILES), Err(Exhausted { bank: BANK }));
}
