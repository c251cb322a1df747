//! The shapes of code that `ptxas` makes the most of.

use crate::{compile, kernel, mnemonics};

fn selected(parameters: &str, body: &str) -> String {
    mnemonics("sm_80", &kernel(&format!("ptr addrspace(1) %g, {parameters}"), "", body)).join(" ")
}

#[test]
fn a_moving_address_is_stepped_unless_its_index_may_wrap() {
    let sum = |flag: &str| {
        let body = format!(
            "start:; br label %round; round:; %i = phi i32 [%n, %start], [%next, %round]; %row = mul {flag} i32 %i, %n
            %wide = sext i32 %row to i64; %at = getelementptr float, ptr addrspace(1) %g, i64 %wide
            store i32 0, ptr addrspace(1) %at; %next = add nsw i32 %i, 2; %more = icmp slt i32 %next, %m
            br i1 %more, label %round, label %end; end:"
        );
        let ptx = compile("sm_80", &kernel("ptr addrspace(1) %g, i32 %n, i32 %m", "", &body)).unwrap();
        ptx.split_once("$block1:").unwrap().1.contains("mul")
    };
    assert_eq!([sum("nsw"), sum("")], [false, true]);
}

#[test]
fn a_long_division_is_short_where_its_operands_are() {
    let store = "%q = udiv i64 %x, %b; store i64 %q, ptr addrspace(1) %g";
    let either = selected("i64 %x, i64 %b", store);
    assert!(either.contains("div.u32") && either.contains("div.u64"), "{either}");
    let short = selected("i32 %a, i64 %b", &format!("%x = zext i32 %a to i64; {store}"));
    assert!(short.contains("div.u32") && !short.contains("div.u64") && !short.contains("bra"), "{short}");
}

#[test]
fn narrow_values_take_few_steps() {
    let copy =
        "%v = load <8 x half>, ptr addrspace(1) %g, align 16; store <8 x half> %v, ptr addrspace(1) %h, align 16";
    let copy = selected("ptr addrspace(1) %h", copy);
    assert!(copy.starts_with("ld.global.v4.b32 mov") && copy.ends_with("mov.b32 st.global.v4.b32"), "{copy}");
    let signed = "%b = load i8, ptr addrspace(1) %g; %w = sext i8 %b to i32; store i32 %w, ptr addrspace(1) %g";
    assert_eq!(selected("i8 %a", signed), "ld.global.s8 cvt.s32.s8 st.global.b32");
    assert_eq!(selected("i8 %a", "%b = mul i8 %a, 7; store i8 %b, ptr addrspace(1) %g"), "mul.lo.s16 st.global.b8");
    let byte = "%s = lshr i32 %a, 16; %b = and i32 %s, 255; store i32 %b, ptr addrspace(1) %g";
    assert_eq!(selected("i32 %a", byte), "prmt.b32 st.global.b32");
}

#[test]
fn a_small_switch_of_cheap_cases_does_not_branch() {
    let body = |operation: &str| {
        format!(
            "start:; switch i32 %a, label %end [i32 1, label %one i32 2, label %two]
            one:; %x = {operation} i32 %b, %a; br label %end; two:; %y = shl i32 %b, 16; br label %end
            end:; %r = phi i32 [%b, %start], [%x, %one], [%y, %two]; store i32 %r, ptr addrspace(1) %g"
        )
    };
    assert!(!selected("i32 %a, i32 %b", &body("xor")).contains("bra"));
    assert!(selected("i32 %a, i32 %b", &body("udiv")).contains("bra"));
}
