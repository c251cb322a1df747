//! Declares RISC-V's RV32IM, and gets an assembler, a disassembler and an interpreter.
//!
//! With `--assemble` or `--disassemble` it turns standard input into lines of bytes, or back.

use opsmith::asm::{self, Assembler, Conventions, Source};
use opsmith::declare::{Cursor, Kind, Meaning, Run, Steps, Style, Values, Width, Window};
use opsmith::declare::{field_type, operand_type};
use opsmith::emulator::Cpu;
use opsmith::prelude::*;
use opsmith::{Bank, Decoder, Operand, ParseError, Text, Value, semantics};

processors! {
    /// Multiplication and division.
    pub feature m;
    /// The processors with words of 32 bits.
    generation rv32 { rv32i(0), rv32im(1): rv32i + m }
}

/// No instruction touches a register without naming it.
mod registers {
    pub const NAMES: &[&str] = &[];
}

// Operands: what each may hold, how it is written, and how semantics see it.

const X: Bank = Bank(0);
const ZERO: Bank = Bank(1);
const NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s2",
    "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
];
/// What a fence orders, from the highest bit down.
const ACCESSES: [(char, i64); 4] = [('i', 8), ('o', 4), ('r', 2), ('w', 1)];

fn print_register(text: &mut Text, operand: Operand) {
    text.str(if let Value::Register(register) = operand.value() { NAMES[register.index as usize] } else { "?" });
}

fn parse_register(cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
    let (start, word) = (*cursor, cursor.word());
    let named = NAMES.iter().position(|name| *name == if word == "fp" { "s0" } else { word });
    match named.or_else(|| word.strip_prefix('x')?.parse().ok()) {
        Some(0) => Ok(Operand::register(ZERO, 0, 0)),
        Some(index @ 1..32) => Ok(Operand::register(X, index as u32, 1)),
        _ => Err(start.expected("a register")),
    }
}

const REGISTER: Kind = Kind {
    expected: "a register",
    values: Values::Coded(&[&[
        Run::new(0, 1, Meaning::Named(ZERO)),
        Run::new(0, 32, Meaning::Registers { bank: X, max_alignment: 1 }),
    ]]),
    width: Width::Fixed(1),
    print: |text, site| print_register(text, site.operand()),
    parse: |cursor, _| parse_register(cursor),
    ..Kind::NUMBER
};

operand_type! {
    /// A register.
    pub struct Reg = REGISTER;
    /// A register that an address counts from: the `(sp)` of `8(sp)`.
    pub struct Base = Kind {
        style: Style::Attached,
        print: |text, site| {
            text.str("(");
            print_register(text, site.operand());
            text.str(")");
        },
        parse: |cursor, _| {
            let base = cursor.expect("(").and_then(|()| parse_register(cursor))?;
            cursor.expect(")").map(|()| base)
        },
        ..REGISTER
    };
    /// Any number that its field holds.
    pub struct Imm(i32) = Kind::NUMBER;
    /// A label, or a number of bytes from this instruction.
    pub struct Label = Kind {
        expected: "a label",
        relative: true,
        steps: Steps { bytes: 1, from_end: false },
        parse: |cursor, _| cursor.expression().map(Operand::from),
        ..Kind::NUMBER
    };
    /// Some of the letters `iorw` in this order, or `0`.
    pub struct Accesses(u8) = Kind {
        print: |text, site| match site.operand().number() {
            0 => text.str("0"),
            set => text.str(&ACCESSES.iter().filter(|one| set & one.1 != 0).map(|one| one.0).collect::<String>()),
        },
        parse: |cursor, _| {
            let (start, word) = (*cursor, cursor.word());
            let (letters, bits): (String, Vec<_>) = ACCESSES.into_iter().filter(|one| word.contains(one.0)).unzip();
            let is_sound = word == "0" || !word.is_empty() && word == letters;
            if is_sound { Ok(Operand::integer(bits.iter().sum())) } else { Err(start.expected("letters of `iorw`")) }
        },
        ..Kind::NUMBER
    };
}

semantics::input! { [] Reg => u32; [] Base => u32; [] Imm => u32; }

mod addresses {
    use super::semantics;

    pub const BASED: opsmith::declare::Opaque =
        semantics::describe!(|rs1: u32, imm: u32| Global(rs1.wrapping_add(imm)));
}

// Encodings: an operand goes into the field of its name. `opcode` is `funct3`, with any `funct7` above it.

field_type! {
    /// A register's number.
    pub struct Number = Window::codes(0);
    /// An even number with a sign, without its lowest bit.
    pub struct Even = Window { scale: 1, ..Window::SIGNED };
}

mod encodings {
    use super::*;

    declare! {
        shape Result { #[bits(7..=11)] rd: Number }
        shape First { #[bits(12..=14)] opcode: u32, #[bits(15..=19)] rs1: Number }
        shape Both { ..First, #[bits(20..=24)] rs2: Number }
        shape Long { #[bits(12..=14, 25..=31)] opcode: u32 }

        /// Two registers give a third.
        #[encoding(fixed(0..=6 = 0x33))]
        pub struct OP { ..Result, ..Both, ..Long }
        /// A shift by a constant.
        #[encoding(fixed(0..=6 = 0x13))]
        pub struct SHIFT { ..Result, ..First, ..Long, #[bits(20..=24)] imm: u32 }
        for (NAME, major) in [(OP_IMM, 0x13), (LOAD, 0x03), (JALR, 0x67)] {
            /// A register and a constant give a register.
            #[encoding(fixed(0..=6 = $major), address = BASED)]
            pub struct $NAME { ..Result, ..First, #[bits(20..=31)] imm: i32 }
        }
        /// A store.
        #[encoding(fixed(0..=6 = 0x23), address = BASED)]
        pub struct STORE { ..Both, #[bits(7..=11, 25..=31)] imm: i32 }
        /// A conditional branch.
        #[encoding(fixed(0..=6 = 0x63))]
        pub struct BRANCH { ..Both, #[bits(8..=11, 25..=30, 7, 31)] target: Even }
        /// A jump.
        #[encoding(fixed(0..=6 = 0x6f))]
        pub struct JAL { ..Result, #[bits(21..=30, 20, 12..=19, 31)] target: Even }
        /// The upper 20 bits of a word.
        #[encoding(fixed(0..=4 = 0x17, 6 = 0))]
        pub struct UPPER { ..Result, #[bits(5)] opcode: u32, #[bits(12..=31)] imm: u32 }
        /// A fence.
        #[encoding(fixed(0..=19 = 0x0f))]
        pub struct FENCE { #[bits(20..=23)] later: u32, #[bits(24..=27)] earlier: u32, #[bits(28..=31)] opcode: u32 }
        /// A request to the environment.
        #[encoding(fixed(0..=19 = 0x73))]
        pub struct SYSTEM { #[bits(20..=31)] opcode: u32 }
    }
}

// Instructions.

declare! {
    shape Registers { #[def] pub rd: Reg, pub rs1: Reg, pub rs2: Reg }
    shape Immediate { #[def] pub rd: Reg, pub rs1: Reg, pub imm: Imm }
    shape Addressed { #[def] pub rd: Reg, pub imm: Imm, pub rs1: Base }

    for (Name, WithConstant, encoding, opcode, what, T, function) in [
        (Add, Addi, "OP_IMM", 0, "Adds", u32, u32::wrapping_add),
        (Sll, Slli, "SHIFT", 1, "Shifts left", u32, u32::wrapping_shl),
        (Slt, Slti, "OP_IMM", 2, "Compares with a sign", i32, is_less),
        (Sltu, Sltiu, "OP_IMM", 3, "Compares without a sign", u32, is_less),
        (Xor, Xori, "OP_IMM", 4, "Flips bits", u32, std::ops::BitXor::bitxor),
        (Srl, Srli, "SHIFT", 5, "Shifts right", u32, u32::wrapping_shr),
        (Sra, Srai, "SHIFT", 0x105, "Shifts right, and keeps the sign", i32, shift_with_sign),
        (Or, Ori, "OP_IMM", 6, "Sets bits", u32, std::ops::BitOr::bitor),
        (And, Andi, "OP_IMM", 7, "Keeps bits", u32, std::ops::BitAnd::bitand),
    ] {
        /// {what}.
        #[instruction(encoding = "OP", opcode = $opcode, semantics = |rs1: $T, rs2: $T| $function(rs1, rs2))]
        pub struct $Name { ..Registers }
        /// {what}, with a constant.
        #[instruction(encoding = $encoding, opcode = $opcode, semantics = |rs1: $T, imm: $T| $function(rs1, imm))]
        pub struct $WithConstant { ..Immediate }
    }
    /// Subtracts.
    #[instruction(encoding = "OP", opcode = 0x100, semantics = rs1.wrapping_sub(rs2))]
    pub struct Sub { ..Registers }

    for (Name, place, what, T, U, result) in [
        (Mul, 0, "lower word of the product", u32, u32, rs1.wrapping_mul(rs2)),
        (Mulh, 1, "upper word of the product, with signs", i32, i32, upper_product(rs1, rs2)),
        (Mulhsu, 2, "upper word of the product, where only `rs1` has a sign", i32, u32, upper_product(rs1, rs2)),
        (Mulhu, 3, "upper word of the product, without signs", u32, u32, upper_product(rs1, rs2)),
        (Div, 4, "quotient, with signs", i32, i32, { if rs2 == 0 { -1 } else { rs1.wrapping_div(rs2) } }),
        (Divu, 5, "quotient, without signs", u32, u32, rs1.checked_div(rs2).unwrap_or(u32::MAX)),
        (Rem, 6, "remainder, with signs", i32, i32, { if rs2 == 0 { rs1 } else { rs1.wrapping_rem(rs2) } }),
        (Remu, 7, "remainder, without signs", u32, u32, rs1.checked_rem(rs2).unwrap_or(rs1)),
    ] {
        /// The {what}.
        #[instruction(encoding = "OP", predicate = m, opcode = 8 + $place, semantics = |rs1: $T, rs2: $U| $result)]
        pub struct $Name { ..Registers }
    }

    for (Name, opcode, T) in [(Lb, 0, i8), (Lh, 1, i16), (Lw, 2, i32), (Lbu, 4, u8), (Lhu, 5, u16)] {
        /// Loads a value of the type `{T}`.
        #[instruction(encoding = "LOAD", opcode = $opcode, semantics = |memory: $T| i64::from(memory) as u32)]
        pub struct $Name { ..Addressed }
    }
    for (Name, opcode, T) in [(Sb, 0, u8), (Sh, 1, u16), (Sw, 2, u32)] {
        /// Stores a value of the type `{T}`.
        #[instruction(encoding = "STORE", opcode = $opcode, semantics = |rs2: $T| Store(rs2))]
        pub struct $Name { pub rs2: Reg, pub imm: Imm, pub rs1: Base }
    }

    for (Name, opcode, T, is) in [
        (Beq, 0, u32, ==), (Bne, 1, u32, !=), (Blt, 4, i32, { < }), (Bge, 5, i32, >=), (Bltu, 6, u32, { < }), (Bgeu, 7, u32, >=),
    ] {
        /// Jumps if `rs1 {is} rs2` as `{T}`.
        #[instruction(encoding = "BRANCH", opcode = $opcode, semantics = |rs1: $T, rs2: $T| Jump(rs1 $is rs2))]
        pub struct $Name { pub rs1: Reg, pub rs2: Reg, pub target: Label }
    }
    /// Jumps, and keeps the address of the next instruction.
    #[instruction(encoding = "JAL", semantics = |next| (next as u32, Jump(true)))]
    pub struct Jal { #[def] pub rd: Reg, pub target: Label }
    /// The same, to an address.
    #[instruction(encoding = "JALR", opcode = 0, semantics = |next| (next as u32, JumpTo(rs1.wrapping_add(imm) & !1)))]
    pub struct Jalr { ..Addressed }

    /// Sets the upper 20 bits.
    #[instruction(encoding = "UPPER", opcode = 1, semantics = imm * 0x1000)]
    pub struct Lui { #[def] pub rd: Reg, pub imm: Imm }
    /// Adds them to its own address.
    #[instruction(encoding = "UPPER", opcode = 0, semantics = |next| (next as u32 - 4).wrapping_add(imm << 12))]
    pub struct Auipc { #[def] pub rd: Reg, pub imm: Imm }

    /// Keeps earlier accesses before later ones.
    #[instruction(encoding = "FENCE", opcode = 0, semantics = ())]
    pub struct Fence { pub earlier: Accesses, pub later: Accesses }
    /// The same for all of memory, except that a load may overtake a store.
    #[instruction(encoding = "FENCE", name = "fence.tso", opcode = 8, fixed(earlier = 3, later = 3), semantics = ())]
    pub struct FenceTso;
    /// Calls the environment, which here ends the run.
    #[instruction(encoding = "SYSTEM", opcode = 0, semantics = End)]
    pub struct Ecall;
    /// Stops for a debugger.
    #[instruction(encoding = "SYSTEM", opcode = 1, semantics = Trap)]
    pub struct Ebreak;
}

fn is_less<T: Ord>(left: T, right: T) -> bool {
    left < right
}

fn shift_with_sign(value: i32, amount: i32) -> i32 {
    value.wrapping_shr(amount as u32)
}

fn upper_product(left: impl Into<i128>, right: impl Into<i128>) -> u32 {
    ((left.into() * right.into()) >> 32) as u32
}

isa! { static RV32; use self; }

// The tools.

struct Gnu;

impl asm::Dialect for Gnu {
    fn conventions(&self) -> Conventions {
        Conventions { comment: b'#', nop: &[0x13, 0, 0, 0], ..Conventions::PLAIN }
    }
}

const PROGRAM: &str = r"
.macro li rd, value
    lui   \rd, (\value + 0x800) >> 12 & 0xfffff
    addi  \rd, \rd, ((\value & 0xfff) ^ 0x800) - 0x800
.endm
    li    sp, 4096
    li    a0, 10
    jal   ra, factorial
    ecall

factorial:                  # of a0, into a0
    addi  t0, zero, 1
    bgeu  t0, a0, 1f
    addi  sp, sp, -8
    sw    ra, 0(sp)
    sw    a0, 4(sp)
    addi  a0, a0, -1
    jal   ra, factorial
    lw    t0, 4(sp)
    lw    ra, 0(sp)
    addi  sp, sp, 8
    mul   a0, a0, t0
1:  jalr  zero, 0(ra)
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = RV32.target("rv32im")?;
    let assembler = Assembler { places_instructions: true, ..Assembler::new(&RV32, &target) };
    let input = || std::io::read_to_string(std::io::stdin());
    match std::env::args().nth(1).as_deref() {
        Some("--assemble") => print!("{}", assembler.assemble(&mut Gnu, &Source::new("<stdin>", &input()?))?.hex()),
        Some("--disassemble") => print!("{}", asm::disassemble_hex(&RV32, &target, &input()?, false)?),
        _ => {
            let mut memory =
                assembler.assemble(&mut Gnu, &Source::new("factorial.s", PROGRAM))?.object.sections[0].bytes.to_vec();
            let mut decoder = Decoder::new(&RV32, &target);
            for word in memory.chunks(4) {
                println!("{word:02x?}  {}", decoder.decode(word)?.0.to_text(&target));
            }
            assert_eq!(memory[32..40], [0x13, 0x01, 0x81, 0xff, 0x23, 0x20, 0x11, 0x00]);

            memory.resize(4096, 0);
            let mut cpu = Cpu::new(&RV32, &target, memory);
            cpu.run(1000)?;
            assert_eq!(*cpu.register(X, 10), 3_628_800);
            println!("10! = {}", cpu.register(X, 10));
        }
    }
    Ok(())
}
