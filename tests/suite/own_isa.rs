//! An instruction set with its own processors, encodings and registers.

use opsmith::declare::{Kind, Values, operand_type};
use opsmith::prelude::*;
use opsmith::{Desc, Registers, Target, asm};

processors! {
    /// What the encoding needs.
    pub feature words = all();
    /// What the group needs.
    pub feature math = all();
    /// What one instruction needs.
    pub feature fast_divide = second..;
    /// The first chips.
    generation first { ant(1, emmet) }
    /// The later ones.
    generation second { bee(2), wasp(3): bee - math }
}

mod registers {
    opsmith::declare::members! { opsmith::Registers:
        /// The accumulator.
        ACC,
        /// Where an address is counted from.
        BASE,
    }
}

operand_type! {
    /// A byte.
    pub struct Byte(u8) = Kind { values: Values::Range(0, 255), ..Kind::NUMBER };
    /// Counts the address from `BASE`.
    pub struct Based(bool) = Kind::switch(&["based", "nobased"]);
}

mod encodings {
    use super::*;

    /// Two bytes.
    #[encoding(predicate = words, size = 2, fixed(13..=15 = 0b101), uses(BASE = any(first, operand(based))))]
    pub struct WORD {
        #[bits(0..=7)]
        value: u32,
        #[bits(8)]
        based: bool,
        #[bits(9..=12)]
        opcode: u32,
    }
}

declare! {
    shape Operands { pub value: Byte, #[modifiers] pub based: Based }

    group(encoding = "WORD", predicate = math, uses(ACC), defs(ACC)) {
        /// Adds to the accumulator.
        #[instruction(opcode(first = 1, second = 2), formerly("plus" = first))]
        pub struct Add { ..Operands }
        /// Divides the accumulator.
        #[instruction(predicate = fast_divide, opcode = 1)]
        pub struct Divide { ..Operands }
        /// Keeps the accumulator's lower half.
        #[instruction(opcode = 3, fixed(value = 0x0f))]
        pub struct Halve;
    }
}

isa! { static INSECTS; use Add; use Divide; }

fn target(name: &str, changes: &str) -> Target {
    features::FAMILY.target(name).unwrap().adjusted(changes).unwrap()
}

#[test]
fn names_derive_from_the_items() {
    assert_eq!(target("emmet", "").to_string(), "ant");
    assert_eq!(target("bee", "").listed_features(), ["fast-divide", "math", "words"]);
}

#[test]
fn opcode_and_name_follow_the_generation() {
    for (name, hex, text) in [("ant", "07 a3\n", "plus 7 based\n"), ("bee", "07 a5\n", "add 7 based\n")] {
        let target = target(name, "");
        assert_eq!(asm::assemble_to_hex(&INSECTS, &target, "plus 7 based").unwrap().to_string(), hex);
        assert_eq!(asm::disassemble_hex(&INSECTS, &target, hex, false).unwrap().to_string(), text);
    }
    assert_eq!(asm::disassemble_hex(&INSECTS, &target("bee", ""), "07 a2", false).unwrap().to_string(), "divide 7\n");
}

#[test]
fn the_predicates_of_instruction_group_and_encoding_all_hold() {
    let exists = |desc: &'static Desc, name, changes| desc.exists_on(&target(name, changes));
    assert!(exists(Divide::DESC, "bee", ""));
    for change in ["-fast-divide", "-math", "-words"] {
        assert!(!exists(Divide::DESC, "bee", change), "{change}");
        assert!(asm::assemble(&INSECTS, &target("bee", change), "divide 2").is_err(), "{change}");
        assert!(asm::disassemble_hex(&INSECTS, &target("bee", change), "02 a2", false).is_err(), "{change}");
    }
    assert!(exists(Add::DESC, "bee", "-fast-divide"));
    assert!(!exists(Divide::DESC, "wasp", "") && exists(Divide::DESC, "wasp", "+math"));
}

#[test]
fn an_implicit_register_depends_on_the_processor_and_on_an_operand() {
    let uses = |name, based| Add { based: Based(based), ..Add::new(1) }.to_inst().effects(&target(name, "")).uses;
    let both: Registers = registers::ACC | registers::BASE;
    assert_eq!([uses("ant", false), uses("bee", true), uses("bee", false)], [both, both, registers::ACC]);
    assert_eq!(Add::USES, registers::ACC);
}

#[test]
fn a_fixed_field_decodes_only_with_its_value() {
    let bee = target("bee", "");
    let taken = (0..=255).filter(|&value| Halve::decode(&[value, 0b1010_0110], &bee).is_ok());
    assert_eq!(Vec::from_iter(taken), [0x0f]);
}
