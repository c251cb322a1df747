//! Register allocation, on a toy instruction set.

use opsmith_codegen::machine::{
    Code, Edge, Exhausted, Item, Label, Life, RegisterFile, Spiller, allocate, check_allocation,
};
use opsmith_core::{Bank, Inst, Instruction, Operand, Value};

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

use toy::*;

const BANK: Bank = Bank(0);
const FILE: RegisterFile = RegisterFile { bank: BANK, count: 8, max_alignment: 4, is_shared: false, reserved: (0, 0) };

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

/// Has room for this many words, and counts the stores and the loads.
#[derive(Default)]
struct Shelf(u32, [u32; 2]);

impl Spiller for Shelf {
    fn reserve(&mut self, _: &mut Code, _: Bank, count: u32) -> Option<u32> {
        self.0 = self.0.checked_sub(count)?;
        Some(self.0)
    }

    fn transfer(&mut self, code: &mut Code, register: Operand, _: u32, is_load: bool) {
        self.1[usize::from(is_load)] += 1;
        if is_load { push::<Make>(code, &[register]) } else { push::<Take>(code, &[register]) }
    }
}

/// The first register of each operand of each item but the labels.
fn allocated(mut code: Code, file: RegisterFile) -> Vec<Vec<u32>> {
    allocate(&mut code, &[file], &mut Shelf::default(), true).unwrap();
    let index = |operand: &Operand| if let Value::Register(register) = operand.value() { register.index } else { 99 };
    let places = code.items().filter_map(|item| match item {
        Item::Inst(view) => Some(view.operands.iter().map(index).collect()),
        Item::Copy { to, from } => Some([to, from].iter().map(index).collect()),
        _ => None,
    });
    places.collect()
}

#[test]
fn tuples_take_the_lowest_aligned_run_around_the_inputs() {
    let mut code = Code::default();
    let input = code.register_with(BANK, 1, Life::Input(1));
    let registers = [make(&mut code, 2), make(&mut code, 1), make(&mut code, 4), input];
    registers.iter().for_each(|&register| push::<Take>(&mut code, &[register]));
    assert_eq!(allocated(code, FILE)[3..], [[2], [0], [4], [1]]);
}

#[test]
fn a_result_reuses_its_source_unless_it_is_written_early() {
    let mut code = Code::default();
    let [first, second, third] = [make(&mut code, 1), code.register(BANK, 1), code.register(BANK, 1)];
    push::<Map>(&mut code, &[second, first]);
    push::<Hasty>(&mut code, &[third, second]);
    assert_eq!(allocated(code, FILE)[1..], [[0, 0], [1, 0]]);
}

#[test]
fn a_copy_moves_only_if_its_sides_come_to_differ() {
    for (is_changed, is_needed) in [(false, true), (true, false), (true, true)] {
        let mut code = Code::default();
        let (from, to) = (make(&mut code, 1), code.register(BANK, 1));
        code.push(Item::Copy { to, from });
        is_changed.then(|| push::<Bump>(&mut code, &[to, to]));
        is_needed.then(|| push::<Take>(&mut code, &[from]));
        push::<Take>(&mut code, &[to]);
        let copy = &allocated(code, FILE)[1];
        assert_eq!(copy[0] != copy[1], is_changed && is_needed);
    }
}

/// Three blocks. The first makes register 0, the second makes and reads register 1, and `reader` first reads 0.
fn blocks(edges: &[[u32; 3]], reader: u32) -> Code {
    let mut code = Code::with_blocks(3, 0);
    let [outer, inner] = [(); 2].map(|()| code.register(BANK, 1));
    for block in 0..3 {
        code.push(Item::Label(Label(block)));
        (block == reader).then(|| push::<Take>(&mut code, &[outer]));
        (block < 2).then(|| push::<Make>(&mut code, &[[outer, inner][block as usize]]));
        (block == 1).then(|| push::<Take>(&mut code, &[inner]));
    }
    edges.iter().for_each(|&[from, to, others_from]| code.connect(Edge { from, to, others_from }));
    code
}

#[test]
fn a_value_from_outside_survives_the_whole_loop() {
    let looping = || blocks(&[[0, 1, 1], [1, 1, 1], [1, 2, 2]], 1);
    assert_eq!(allocated(looping(), FILE), [[0], [0], [1], [1]]);
    assert!(check_allocation(&looping(), &[FILE], &[0, 0]).unwrap_err().contains("register 0 has been overwritten"));
}

#[test]
fn only_a_shared_register_must_outlast_what_other_lanes_run() {
    let (parting, shared) = (|| blocks(&[[0, 1, 1], [0, 2, 1]], 2), RegisterFile { is_shared: true, ..FILE });
    assert_eq!(allocated(parting(), FILE), [[0], [0], [0], [0]]);
    assert_eq!(allocated(parting(), shared), [[0], [1], [1], [0]]);
    assert!(check_allocation(&parting(), &[shared], &[0, 0]).is_err());
}

#[test]
fn too_many_live_values_are_spilled_while_there_is_room() {
    let crowded = || {
        let mut code = Code::default();
        let registers = [(); 12].map(|()| make(&mut code, 1));
        registers.iter().for_each(|&register| push::<Take>(&mut code, &[register]));
        code
    };
    let mut shelf = Shelf(12, [0; 2]);
    assert!(allocate(&mut crowded(), &[FILE], &mut shelf, true).is_ok());
    assert!((4..12).contains(&shelf.1[0]) && shelf.1[0] == shelf.1[1]);
    assert_eq!(allocate(&mut crowded(), &[FILE], &mut Shelf::default(), true), Err(Exhausted { bank: BANK }));
}
