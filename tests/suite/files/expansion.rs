//! Random programs of macros, repetitions and conditions, held against an interpreter; and threads.

use std::num::NonZero;

use fastrand::Rng;
use opsmith::amdgpu::{AMDGPU, DisassemblyOptions};
use opsmith::asm::{Assembler, PlainDialect, Source};

use super::{disassembled, linked, words};
use crate::target;

const SYMBOLS: usize = 3;

/// Symbols go by their numbers. The one past the last is the macro's argument.
enum Statement {
    Add(usize, usize, u32),
    Emit(usize),
    Choose(usize, [Vec<Statement>; 3]),
    Repeat(usize, Vec<Statement>),
    Call(usize, u32),
}

fn block(random: &mut Rng, depth: u32, macros: usize) -> Vec<Statement> {
    let statement = |_| {
        let read = random.usize(..=SYMBOLS);
        match random.u32(..if depth == 0 { 3 } else { 5 }) {
            0 => Statement::Add(random.usize(..SYMBOLS), read, random.u32(..4)),
            1 if macros > 0 => Statement::Call(random.usize(..macros), random.u32(..3)),
            1 | 2 => Statement::Emit(read),
            3 => Statement::Choose(read, [(); 3].map(|()| block(random, depth - 1, macros))),
            _ => Statement::Repeat(read, block(random, depth - 1, macros)),
        }
    };
    (0..3).map(statement).collect()
}

fn text(statements: &[Statement]) -> String {
    let name = |symbol: &usize| if *symbol == SYMBOLS { r"\n".into() } else { format!("x{symbol}") };
    let lines = statements.iter().map(|statement| match statement {
        Statement::Add(to, from, more) => format!("{} = ({} + {more}) % 64\n", name(to), name(from)),
        Statement::Emit(symbol) => format!("s_nop {}\n", name(symbol)),
        Statement::Choose(symbol, branches) => {
            let (symbol, [a, b, c]) = (name(symbol), branches.each_ref().map(|branch| text(branch)));
            format!(".if {symbol} % 3 == 0\n{a}.elseif {symbol} % 3 == 1\n{b}.else\n{c}.endif\n")
        }
        Statement::Repeat(symbol, body) => format!(".rept {} % 4\n{}.endr\n", name(symbol), text(body)),
        Statement::Call(called, argument) => format!("m{called} {argument}\n"),
    });
    lines.collect()
}

fn run(statements: &[Statement], macros: &[Vec<Statement>], values: &mut [u32; SYMBOLS + 1], out: &mut Vec<u32>) {
    for statement in statements {
        match *statement {
            Statement::Add(to, from, more) => values[to] = (values[from] + more) % 64,
            Statement::Emit(symbol) => out.push(0xbf80_0000 + values[symbol]),
            Statement::Choose(symbol, ref branches) => run(&branches[values[symbol] as usize % 3], macros, values, out),
            Statement::Repeat(symbol, ref body) => (0..values[symbol] % 4).for_each(|_| run(body, macros, values, out)),
            Statement::Call(called, argument) => {
                let outer = std::mem::replace(&mut values[SYMBOLS], argument);
                run(&macros[called], macros, values, out);
                values[SYMBOLS] = outer;
            }
        }
    }
}

#[test]
fn random_macros_expand_as_an_interpreter_runs_them() {
    let (mut random, mut total) = (Rng::with_seed(1), 0);
    for _ in 0..100 {
        let macros: Vec<_> = (0..3).map(|earlier| block(&mut random, 2, earlier)).collect();
        let calls = [1, 2, 0, 1].map(|argument| Statement::Call(2, argument));
        let defined = macros.iter().enumerate().map(|(at, body)| format!(".macro m{at} n\n{}.endm\n", text(body)));
        let source = format!("x0 = 0\nx1 = 1\nx2 = 2\n{}{}", defined.collect::<String>(), text(&calls));
        let mut expected = Vec::new();
        run(&calls, &macros, &mut [0, 1, 2, 0], &mut expected);
        assert_eq!(words(&source), expected, "{source}");
        total += expected.len();
    }
    assert!(total > 1000, "{total}");
}

#[test]
fn a_large_source_gives_the_same_bytes_on_any_number_of_threads() {
    let mut random = Rng::with_seed(2);
    let padding = " ".repeat(60);
    let lines = (0..30_000).map(|line| match random.u32(..2000) {
        0 => format!("x = {}\n", line % 100),
        1 => format!("l{line}: s_branch l{line}\n"),
        2 => "/*\ns_nop 1\n*/\n.if x & 1\ns_nop 2\n.endif\n".into(),
        _ => format!("v_mov_b32 v[x], {line} ;{padding}\n"),
    });
    let source: String = ["x = 0\n".into()].into_iter().chain(lines).collect();
    let [one, several] = [1, 3].map(|threads| {
        let assembler = Assembler { threads: NonZero::new(threads), ..Assembler::new(&AMDGPU, &target("gfx1100")) };
        assembler.assemble(&mut PlainDialect, &Source::new("", &source)).unwrap().object
    });
    assert!(source.len() > 2 << 20 && one == several);
}

#[test]
fn long_code_gives_the_same_listing_on_any_number_of_threads() {
    // The literal is an instruction's first word, so a thread may start out of step.
    let file = linked(".rept 70000 | s_mov_b32 s0, 0xbe8000ff | .endr | .long -1 | .fill 9000, 4, 0xbe8000ff");
    let [one, several] = [1, 3].map(|threads| {
        disassembled(&file, DisassemblyOptions { threads: NonZero::new(threads), ..Default::default() }).unwrap()
    });
    assert!(one == several && one.matches("s_mov_b32").count() == 74_500);
}
