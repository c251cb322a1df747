//! Selection, on a toy instruction set.

use opsmith_codegen::ir::EntityRef;
use opsmith_codegen::select::{Choice, Input, Selection};

mod toy {
    #![allow(dead_code)]

    use opsmith_core::ir::Type;
    use opsmith_core::pattern::Guard;
    use opsmith_core::prelude::*;
    use opsmith_core::{Bank, Flags, Kind, Meaning, Run, Values, Width, operand_type};

    processors! {
        /// Multiplies and adds in one step.
        feature fused;
        /// The only generation.
        generation first { old(0), new(1): old + fused }
    }

    pub mod registers {
        pub const NAMES: &[&str] = &[];
    }

    const REGISTER: Kind = Kind {
        values: Values::Coded(&[&[Run::new(0, 16, Meaning::Registers { bank: Bank(0), max_alignment: 1 })]]),
        width: Width::Fixed(1),
        ..Kind::NUMBER
    };

    operand_type! {
        pub struct Int = Kind { types: &[Type::I32], ..REGISTER };
        pub struct Float = Kind { types: &[Type::F32], flags: Flags::NEG.union(Flags::ABS), ..REGISTER };
        pub struct Half = Kind { types: &[Type::F16], flags: Flags::NEG.union(Flags::HIGH), ..REGISTER };
        pub struct Offset(u8) = Kind::NUMBER;
        pub struct Flush(bool) = Kind { follows: Some(Guard::FlushesF32), ..Kind::switch(&["flush", "noflush"]) };
    }

    pub mod encodings {
        use super::*;

        /// The only encoding.
        #[encoding]
        pub struct WORD {
            #[bits(0..=3)]
            d: u32,
            #[bits(4..=7)]
            a: u32,
            #[bits(8..=11)]
            b: u32,
            #[bits(12..=15)]
            c: u32,
            #[bits(16)]
            flush: u32,
            #[bits(24..=31)]
            opcode: u32,
        }
    }

    declare! {
        group(encoding = WORD) {
            /// Adds.
            #[instruction(opcode = 0, commutes, select = add(a, b), select = or(a, b).when(disjoint))]
            pub struct Add { #[def] pub d: Int, pub a: Int, pub b: Int }
            /// Multiplies.
            #[instruction(opcode = 1, select = mul(a, b))]
            pub struct Mul { #[def] pub d: Int, pub a: Int, pub b: Int }
            /// Multiplies and adds.
            #[instruction(opcode = 2, predicate = fused, select = add(mul(a, b), c))]
            pub struct Mad { #[def] pub d: Int, pub a: Int, pub b: Int, pub c: Int }
            /// Adds floats.
            #[instruction(opcode = 3, select = fadd(a, b), select = fsub(a, -b))]
            pub struct Fadd { #[def] pub d: Float, pub a: Float, pub b: Float, pub flush: Flush }
            /// Takes a rough reciprocal.
            #[instruction(opcode = 4, select = fdiv(1.0, a).when(afn).on(fused).with(c = 7))]
            pub struct Rcp { #[def] pub d: Float, pub a: Float, pub c: Offset }
            /// Loads from space 3.
            #[instruction(opcode = 5, select = load(a as ptr<3>), select = load(ptr_add(a as ptr<3>, c)))]
            pub struct Load { #[def] pub d: Int, pub a: Int, pub c: Offset }
            /// Widens one half of a word.
            #[instruction(opcode = 6, select = toy::widen_half(a as f32, high(a)))]
            pub struct Widen { #[def] pub d: Float, pub a: Half }
        }
    }

    isa! { pub static TOY; use Add; use Mul; use Mad; use Fadd; use Rcp; use Load; use Widen; }
}

/// What becomes of each instruction of `body`. A value is `vN`, counted from the first parameter.
fn select(processor: &str, attributes: &str, body: &str) -> Vec<String> {
    let head = "define void @f(i32 %i, i32 %j, float %x, ptr addrspace(3) %p)";
    let module = crate::read(&format!("{head} {attributes} {{\n{}\nret void\n}}", body.replace("; ", "\n")));
    let (function, target) = (&module.functions[0], toy::features::FAMILY.target(processor).unwrap());
    let selection = Selection::new(&toy::TOY, &target, function, |_, _| true);
    let input = |input: &Input| match *input {
        Input::Value(value, flags) => {
            let flags: String = flags.iter_names().map(|(name, _)| format!(":{name}")).collect();
            format!(" v{}{flags}", value.index() - function.params[0].value.index())
        }
        Input::Number(number) => format!(" {number}"),
        Input::Result | Input::Unset => String::new(),
    };
    let describe = |(_, value)| match selection.get(value) {
        Choice::Matched(found) => {
            found.desc.name.as_str().to_owned() + &found.inputs.iter().map(input).collect::<String>()
        }
        Choice::Absorbed => "absorbed".to_owned(),
        Choice::Unmatched => "unmatched".to_owned(),
    };
    function.instructions().filter(|&(_, value)| !function[value].op.is_terminator()).map(describe).collect()
}

#[test]
fn the_largest_pattern_that_exists_wins() {
    let body = "%m = mul i32 %i, %j; %s = add i32 %j, %m";
    assert_eq!(select("new", "", body), ["absorbed", "mad v0 v1 v1"]);
    assert_eq!(select("old", "", body), ["mul v0 v1", "add v1 v4"]);
    assert_eq!(select("new", "", "%m = mul i32 %i, %j; %s = add i32 %m, %m"), ["mul v0 v1", "add v4 v4"]);
    assert_eq!(<toy::Add as opsmith_core::Instruction>::DESC.commutes, Some([1, 2]));
}

#[test]
fn conditions_and_constants_must_hold() {
    assert_eq!(select("new", "", "%a = or disjoint i32 %i, %j; %b = or i32 %i, %j"), ["add v0 v1", "unmatched"]);
    let body = "%a = fdiv afn float 1.0, %x; %b = fdiv afn float 2.0, %x; %c = fdiv float 1.0, %x";
    assert_eq!(select("new", "", body), ["rcp v2 7", "unmatched", "unmatched"]);
    assert_eq!(select("old", "", body)[0], "unmatched");
}

#[test]
fn signs_fold_and_switches_follow_the_function() {
    let body = "%a = call float @llvm.fabs.f32(float %x); %n = fneg float %a; %s = fsub float %n, %n";
    assert_eq!(select("new", "", body), ["absorbed", "absorbed", "fadd v2:NEG:ABS v2:ABS"]);
    let flushing = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;
    assert_eq!(select("new", flushing, "%s = fadd float %x, %x"), ["fadd v2 v2 1"]);
}

#[test]
fn an_offset_folds_if_its_field_holds_it() {
    let load = |offset| {
        let body =
            format!("%q = getelementptr i8, ptr addrspace(3) %p, i32 {offset}; %v = load i32, ptr addrspace(3) %q");
        select("new", "", &body)
    };
    assert_eq!(load(12), ["absorbed", "load v3 12"]);
    assert_eq!(load(16)[0], "unmatched");
}

#[test]
fn the_sign_of_a_word_folds_into_its_upper_half_only() {
    let widen = |high| {
        select("new", "", &format!("%n = fneg float %x; %w = call float @llvm.toy.widen.half(float %n, i1 {high})"))
    };
    assert_eq!(widen(true), ["absorbed", "widen v2:NEG:HIGH"]);
    assert_eq!(widen(false), ["unmatched", "widen v4"]);
}
