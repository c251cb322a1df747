//! Labels, expressions, macros and data, by the words that they give.

use super::{assembled, section, words};

#[track_caller]
fn assert_words(cases: &[(&str, &[u32])]) {
    cases.iter().for_each(|(source, expected)| assert_eq!(words(source), *expected, "{source}"));
}

#[test]
fn expressions_have_the_precedence_of_the_gnu_assembler() {
    assert_words(&[
        (".long 1 + 2 << 3, 1^3 + 1, 7 % 4, -7 / 2, ~0, !5", &[17, 3, 3, -3i32 as u32, u32::MAX, 0]),
        (".long 1 == 1, 2 < 1, 1 && 2, 0b101, 017, 'a', 0x10ULL", &[u32::MAX, 0, 1, 5, 15, 97, 16]),
        (".long max(1, later, 3), or(1, 2), alignto(5, 4) | later = 7", &[7, 3, 8]),
        (".long .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_stepping", &[11, 0]),
    ]);
}

#[test]
fn symbols_are_set_before_or_after_their_use() {
    assert_words(&[
        ("x = 1 | .long x | .set x, x + 1 | .long x", &[1, 2]),
        (".set a, b + 1 | .long a | .set b, 4 | .long a | .set b, 9 | .long a, b", &[5, 5, 5, 9]),
        (".long (end - start) / 4 | start: .zero 8 | end:", &[2, 0, 0]),
        (".zero end - start | .data | start: .long 1 | end:", &[0]),
        ("s_mov_b32 s0, later | later = 3", &[0xbe80_00ff, 3]),
        ("v_mov_b32 v7, s9 | .long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr", &[0x7e0e_0209, 8, 10]),
    ]);
    let by_symbols = "base = 4 | v = 2 | global_load_b128 v[base+1:base+4], v[v:v+1], off offset:base*4";
    assert_eq!(words(by_symbols), words("global_load_b128 v[5:8], v[2:3], off offset:16"));
}

#[test]
fn branches_reach_named_and_numeric_labels() {
    let labelled = "1: s_branch 1f | s_branch 1b | 1: s_branch 1b | s_branch end | s_nop 0 | end:";
    assert_eq!(words(labelled), words("s_branch 1 | s_branch -2 | s_branch -1 | s_branch 1 | s_nop 0"));
}

#[test]
fn macros_take_arguments_in_every_way() {
    let listed = r".macro m a, b=2, rest:vararg | .long \a, \b | .ifnb \rest | .long \rest | .endif | .endm";
    assert_words(&[
        (&format!("{listed} | m 1 | m 1,,3,4 | m b=7, a=8 | m 1 + 2 5"), &[1, 2, 1, 2, 3, 4, 8, 7, 3, 5]),
        (r".macro m | l\@: .long \@, \+ | .endm | .macro n | .endm | m | n | m", &[0, 0, 2, 1]),
        (r".macro m a | x\a\()y = \a | .endm | m 3 | .long x3y", &[3]),
        (r".macro m n | .if \n | m (\n-1) | .long \n | .endif | .endm | m 3", &[1, 2, 3]),
        (r".macro m n | .if \n > 2 | .exitm | .endif | .long \n | .endm | m 1 | m 3 | m 2", &[1, 2]),
        (r".macro make n | .macro m\n x | .long \n\x | .endm | .endm | make 1 | m1 5 | .purgem m1", &[15]),
        (r".altmacro | .macro m a | x\a = a | .endm | n = 2 | m %n+5 | .long x7", &[7]),
        (r#".altmacro | .macro m a | .ascii "\a" | .endm | m <a,!>b>"#, &[u32::from_le_bytes(*b"a,>b")]),
    ]);
}

#[test]
fn repetitions_and_conditions_nest() {
    assert_words(&[
        (r".rept 3 | .long \+ | .endr | .rept 0 | junk | .endr", &[0, 1, 2]),
        (r".irp a, 1, 2 | .irpc b, 34 | .rept \a | .long \a\b | .endr | .endr | .endr", &[13, 14, 23, 23, 24, 24]),
        (".if 0 | .if junk( | .else | .long 1 | .endif | .elseif 1 | .long 2 | .else | .long 3 | .endif", &[2]),
        (".ifdef x | .long 1 | .endif | x = 0 | .ifdef x | .long 2 | .endif | .ifc a , a | .long 3 | .endif", &[2, 3]),
        // An argument can be what ends a branch or a body.
        (r".macro m end | .if 0 | .long 1 | \end | .long 2 | .endif | .endm | m .else", &[2]),
        (r".macro m end | .rept 2 | .long 1 | \end | .rept 1 | .long 2 | .endr | .endm | m .endr", &[1, 1, 2]),
        (r".macro m value | .rept 2 | .long \value | .endr | .endm | m \+", &[0, 1]),
    ]);
}

#[test]
fn a_line_that_comes_again_follows_what_has_changed_since() {
    let often = |line: &str, change: &str| format!(".macro m | {line} | .endm | .rept 5 | m | .endr | {change} | m");
    let nop = 0xbf80_0001;
    assert_words(&[
        (&often("s_nop 1", r".macro s_nop n | .long \n | .endm"), &[nop, nop, nop, nop, nop, 1]),
        (&format!("x = 1 | {}", often("s_nop x", "x = 2")), &[nop, nop, nop, nop, nop, nop + 1]),
        (&format!("x = 1 | {} | later = 5", often("y = x | .long y", "x = later")), &[1, 1, 1, 1, 1, 5]),
        (&format!(".long x | x = 0 | {}", often("x = x + 1 | .long x", "")), &[0, 1, 2, 3, 4, 5, 6]),
    ]);
}

#[test]
fn an_instruction_that_comes_again_in_a_long_source_follows_them_too() {
    let lines = "s_nop x | s_nop 1 | v_mov_b32 v7, 0 | ";
    let source =
        |changes: &str| format!("x = 0 | {}{changes} | {lines}.long .amdgcn.next_free_vgpr", lines.repeat(600));
    let (nop, mov) = (0xbf80_0000, 0x7e0e_0280);
    assert_eq!(words(&source("x = 2 | .set .amdgcn.next_free_vgpr, 0"))[1800..], [nop + 2, nop + 1, mov, 8]);
    assert_eq!(words(&source(r".macro s_nop n | .long \n | .endm"))[1800..], [0, 1, mov, 8]);
}

#[test]
fn data_is_laid_out_and_code_is_padded_with_nops() {
    let source = r#".data | .byte 255, -128 | .short -2 | .asciz "a\x41\101\t" | .p2align 2, 7 | .float 1.5
        .fill 2, 2, 0x102 | .uleb128 300 | .sleb128 -1 | .org 24"#;
    let expected = b"\xff\x80\xfe\xffaAA\t\0\x07\x07\x07\0\0\xc0\x3f\x02\x01\x02\x01\xac\x02\x7f\0";
    assert_eq!(*section(&assembled("gfx900", source).unwrap(), ".data").bytes, *expected);
    assert_eq!(words("s_nop 1 | .p2align 4"), words("s_nop 1 | s_nop 0 | s_nop 0 | s_nop 0"));
}

#[test]
fn comments_of_every_style_are_skipped() {
    assert_eq!(words("# a | .long 1 ; b | .long /* c | d */ 2 // e | .ascii \";//#\""), [1, 2, 0x232f_2f3b]);
}
