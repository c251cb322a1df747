//! Kernels that are compiled and run, on every generation and in both wave sizes.

use std::fmt::Write;

use opsmith_amdgpu::emulator::Kernel;
use opsmith_amdgpu::features::FAMILY;
use opsmith_amdgpu::{Emit, compile};
use opsmith_codegen::emulator::Launch;
use opsmith_core::Target;

use crate::{assembly, gfx1100, kernel, wave64};

const LANES: u32 = 96;
/// What a kernel gets as `%n`.
const N: u32 = 5;

fn target(name: &str) -> Target {
    FAMILY.target(name).unwrap()
}

/// From gfx6 on.
fn generations() -> Vec<Target> {
    let names = ["gfx600", "gfx700", "gfx803", "gfx908", "gfx942", "gfx1010", "gfx1100", "gfx1201", "gfx1250"];
    names.into_iter().map(target).chain([wave64()]).collect()
}

fn input(lane: u32) -> u32 {
    lane.wrapping_mul(0x9e37_79b9) >> (lane % 29)
}

/// A kernel in which each lane has an `i32 %x`, and stores the `i32 %r` that `body` makes.
fn source(globals: &str, body: &str) -> String {
    let lines = format!(
        "%at = getelementptr i32, ptr addrspace(1) %p, i32 %id; %x = load i32, ptr addrspace(1) %at; {body}; store i32 %r, ptr addrspace(1) %at"
    );
    format!("{globals}\n{}", kernel("", &lines))
}

/// Holds each lane's result against what `expected` makes of the lane's number and input.
#[track_caller]
fn check(targets: &[Target], source: &str, expected: impl Fn(u32, u32) -> u32) {
    for target in targets {
        let object = compile(source.as_bytes(), target, Emit::CodeObject)
            .unwrap_or_else(|faults| panic!("{target}: {faults:?}"));
        let mut data: Vec<_> = (0..LANES).map(input).collect();
        let launch = Launch::new([1; 3], [LANES, 1, 1]).buffer(&mut data).value(N);
        launch.run(&Kernel::new(&object, "k").unwrap()).unwrap_or_else(|error| panic!("{target}: {error}"));
        assert_eq!(data, (0..LANES).map(|lane| expected(lane, input(lane))).collect::<Vec<_>>(), "{target:?}");
    }
}

#[test]
fn integers_of_each_width_are_divided() {
    let body = "%d = add i32 %id, %n; %q = sdiv i32 %x, %d; %w = zext i32 %x to i64; %square = mul i64 %w, %w; \
        %e = zext i32 %d to i64; %far = shl i64 %e, 29; %left = urem i64 %square, %far; %top = lshr i64 %left, 5; \
        %t = trunc i64 %top to i32; %h = trunc i32 %x to i16; %g = trunc i32 %d to i16; %s = srem i16 %h, %g; \
        %u = sext i16 %s to i32; %v = xor i32 %q, %t; %r = add i32 %v, %u";
    check(&generations(), &source("", body), |lane, x| {
        let d = lane + N;
        let (quotient, left) = (x as i32 / d as i32, u64::from(x).pow(2) % (u64::from(d) << 29));
        (quotient as u32 ^ (left >> 5) as u32).wrapping_add((x as i16 % d as i16) as u32)
    });
}

#[test]
fn quotients_and_roots_are_rounded_correctly() {
    let body = "%d = add i32 %id, %n; %a = uitofp i32 %x to double; %b = uitofp i32 %d to double; %q = fdiv double %a, %b; \
        %s = call double @llvm.sqrt(double %q); %w = bitcast double %s to i64; %t = trunc i64 %w to i32; \
        %c = sitofp i64 %w to float; %e = uitofp i32 %d to float; %f = fdiv float %c, %e; \
        %g = call float @llvm.sqrt(float %f); %u = bitcast float %g to i32; %r = xor i32 %t, %u";
    check(&generations(), &source("", body), |lane, x| {
        let bits = (f64::from(x) / f64::from(lane + N)).sqrt().to_bits();
        bits as u32 ^ (bits as f32 / (lane + N) as f32).sqrt().to_bits()
    });
}

#[test]
fn lanes_leave_nested_loops_by_several_exits() {
    let body = "br label %outer; outer:; %i = phi i32 [0, %entry], [%i1, %next]; %s = phi i32 [%x, %entry], [%t1, %next]; \
        br label %inner; inner:; %t = phi i32 [%s, %outer], [%t1, %odd]; %t1 = mul i32 %t, 77; %k = lshr i32 %t1, 28; \
        %stop = icmp eq i32 %k, %i; br i1 %stop, label %out, label %odd; odd:; %again = icmp ugt i32 %k, 9; \
        br i1 %again, label %inner, label %next; next:; %i1 = add i32 %i, 1; %more = icmp ult i32 %i1, %n; \
        br i1 %more, label %outer, label %out; out:; %why = phi i32 [%i, %inner], [99, %next]; %r = add i32 %why, %t1";
    check(&generations(), &source("", body), |_, mut t| {
        for i in 0..N {
            loop {
                t = t.wrapping_mul(77);
                match t >> 28 {
                    k if k == i => return t.wrapping_add(i),
                    ..=9 => break,
                    _ => {}
                }
            }
        }
        t.wrapping_add(99)
    });
}

/// A body that keeps `count` values live around a loop. They start from `seed`, and are folded into `%r`.
fn crowd(seed: &str, count: u32) -> String {
    let mut body = String::from("br label %loop; loop:; %i = phi i32 [0, %entry], [%next, %loop]; ");
    (0..count).for_each(|at| _ = write!(body, "%a{at} = phi i32 [{at}, %entry], [%b{at}, %loop]; "));
    (0..count).for_each(|at| {
        _ = write!(body, "%m{at} = mul i32 %a{}, {seed}; %b{at} = xor i32 %m{at}, %a{at}; ", (at + 1) % count)
    });
    body += "%next = add i32 %i, 1; %more = icmp ult i32 %next, %n; br i1 %more, label %loop, label %out; out:; %s0 = add i32 %x, 0; ";
    (0..count).for_each(|at| _ = write!(body, "%s{} = sub i32 %b{at}, %s{at}; ", at + 1));
    source("", &format!("{body}%r = add i32 %s{count}, 0"))
}

fn crowd_result(seed: u32, count: u32, x: u32) -> u32 {
    let round =
        |old: Vec<u32>, _| (0..old.len()).map(|at| old[(at + 1) % old.len()].wrapping_mul(seed) ^ old[at]).collect();
    (0..N).fold((0..count).collect(), round).into_iter().fold(x, |sum, value: u32| value.wrapping_sub(sum))
}

#[test]
fn scalar_registers_spill_to_lanes() {
    let source = crowd("%n", 130);
    assert!(assembly(&source, &gfx1100()).contains("v_writelane_b32"));
    check(&["gfx803", "gfx1100"].map(target), &source, |_, x| crowd_result(N, 130, x));
}

#[test]
fn vector_registers_spill_to_scratch_memory_or_to_accumulation_registers() {
    let source = crowd("%x", 200);
    check(&["gfx803", "gfx942", "gfx1201"].map(target), &source, |_, x| crowd_result(x, 200, x));
    let (source, cdna) = (crowd("%x", 70), target("gfx908"));
    let text = assembly(&source, &cdna);
    assert!(text.contains("v_accvgpr_write_b32") && text.contains("private_segment_fixed_size 0"));
    check(&[cdna], &source, |_, x| crowd_result(x, 70, x));
}

#[test]
fn a_flat_address_reaches_each_space() {
    let globals = "@table = addrspace(4) constant [2 x i32] [i32 7, i32 9]\n@cells = addrspace(3) global [96 x i32] poison\n\
        @link = addrspace(1) global ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 4)";
    let body = "%own = alloca [4 x i32], addrspace(5); %k = and i32 %id, 3; %slot = getelementptr i32, ptr addrspace(5) %own, i32 %k; \
        %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %id; store i32 %x, ptr addrspace(5) %slot; \
        store i32 %n, ptr addrspace(3) %cell; %far = load volatile ptr addrspace(4), ptr addrspace(1) @link; \
        %a = addrspacecast ptr addrspace(5) %slot to ptr; %b = addrspacecast ptr addrspace(3) %cell to ptr; \
        %c = addrspacecast ptr addrspace(4) %far to ptr; %low = icmp ult i32 %id, 20; %high = icmp ugt i32 %id, 50; \
        %one = select i1 %low, ptr %a, ptr %b; %any = select i1 %high, ptr %c, ptr %one; %r = load i32, ptr %any";
    check(&generations()[1..], &source(globals, body), |lane, x| {
        if lane < 20 {
            x
        } else if lane > 50 {
            9
        } else {
            N
        }
    });
}

#[test]
fn values_move_between_lanes() {
    let body = "%a = call i32 @llvm.amdgcn.update.dpp.i32(i32 %n, i32 %x, i32 273, i32 15, i32 15, i1 false); \
        %b = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 1055); %r = xor i32 %a, %b";
    check(&generations()[2..], &source("", body), |lane, _| {
        input(lane ^ 1) ^ if lane % 16 == 0 { N } else { input(lane - 1) }
    });
}

#[test]
fn inline_assembly_gets_its_registers_and_keeps_its_branches() {
    let body =
        r#"%a = call i32 asm "s_branch 1f\0Av_mov_b32 $0, 0\0A1: v_xor_b32 $0, $2, $0", "=v,0,s"(i32 %x, i32 %n); "#
            .to_owned()
            + r#"%r = call i32 asm "v_mov_b32 v0, $2\0Av_or_b32 $0, v0, v7", "=v,{v7},i,~{v0}"(i32 %a, i32 16)"#;
    check(&generations(), &source("", &body), |_, x| x ^ N | 16);
}

#[test]
fn an_output_that_may_lie_in_either_bank_differs_by_lane() {
    let body = r#"%r = call i32 asm "v_not_b32 $0, $1", "=sv,v"(i32 %x)"#;
    check(&[gfx1100()], &source("", body), |_, x| !x);
}

#[test]
fn no_store_joins_another_past_assembly_with_effects() {
    let body =
        r#"%cell = getelementptr [4 x i32], ptr addrspace(3) @cells, i32 %id; store i32 %x, ptr addrspace(3) %cell; "#
            .to_owned()
            + r#"%r = call i32 asm sideeffect "ds_read_b32 $0, $1", "=v,v,~{memory}"(ptr addrspace(3) %cell); "#
            + "%later = getelementptr i32, ptr addrspace(3) %cell, i32 2; store i32 %n, ptr addrspace(3) %later";
    check(&[target("gfx900")], &source("@cells = addrspace(3) global [384 x i32] poison", &body), |_, x| x);
}

#[test]
fn a_branch_reaches_past_any_amount_of_code() {
    let body = r#"br label %loop; loop:; %i = phi i32 [3, %entry], [%r, %loop]; "#.to_owned()
        + r#"call void asm sideeffect ".rept 17000\0Av_mov_b32 v1, 0x1234\0A.endr", "~{v1}"(); "#
        + "%r = add i32 %i, 1; %more = icmp ult i32 %r, %n; br i1 %more, label %loop, label %out; out:";
    check(&[target("gfx900")], &source("", &body), |_, _| N);
}

#[test]
fn a_comparison_of_the_wave_gives_its_mask() {
    let body = "%f = uitofp i32 %id to float; %a = call i32 @llvm.amdgcn.icmp.i32.i32(i32 %id, i32 %n, i32 36); \
        %b = call i32 @llvm.amdgcn.fcmp.i32.f32(float %f, float 2.0, i32 3); %r = xor i32 %a, %b";
    check(&[gfx1100()], &source("", body), |lane, _| if lane < 32 { 0b11111 ^ !0b11 } else { !0 });
}

#[test]
fn no_branch_goes_over_63_words_on_rdna1() {
    for count in 60..64 {
        let body = format!(
            "%c = icmp eq i32 %n, {N}; br i1 %c, label %out, label %long; long:; \
             call void asm sideeffect \".rept {count}\\0As_nop 1\\0A.endr\", \"\"(); br label %out; out:; %r = add i32 %x, 1"
        );
        check(&[target("gfx1010")], &source("", &body), |_, x| x.wrapping_add(1));
        let object = compile(source("", &body).as_bytes(), &target("gfx1010"), Emit::Object).unwrap();
        let is_faulty = |word: &[u8]| word[..2] == [0x3f, 0] && matches!(word[2..], [0x82..=0x89, 0xbf]);
        assert!(!object.chunks_exact(4).any(is_faulty));
    }
}

#[test]
fn each_lane_may_have_a_buffer_of_its_own() {
    let body = "%k = and i32 %id, 3; %base = getelementptr i32, ptr addrspace(1) %p, i32 %k; %rest = sub i32 %id, %k; \
        %b = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %base, i16 0, i64 4096, i32 822243328); \
        %bytes = shl i32 %rest, 2; %near = and i32 %bytes, 63; %far = and i32 %bytes, -64; \
        %v = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %b, i32 %near, i32 %far, i32 0); \
        %w = add i32 %v, %n; \
        call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %w, ptr addrspace(8) %b, i32 %bytes, i32 0, i32 0); \
        %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 1, ptr addrspace(8) %b, i32 %bytes, i32 0, i32 0); \
        %r = add i32 %old, %v";
    let targets = [target("gfx803"), target("gfx942"), gfx1100(), wave64(), target("gfx1201")];
    check(&targets, &source("", body), |_, x| x.wrapping_mul(2).wrapping_add(N));
}

#[test]
fn wide_integers_that_fit_a_word_are_divided_as_words() {
    let body = "%d = add i32 %id, %n; %a = zext i32 %x to i64; %b = zext i32 %d to i64; %q = udiv i64 %a, %b; \
        %r = trunc i64 %q to i32";
    assert!(assembly(&source("", body), &gfx1100()).lines().filter(|line| line.contains("\tv_")).count() < 30);
    check(&generations(), &source("", body), |lane, x| x / (lane + N));
}

#[test]
fn a_frozen_value_agrees_with_its_comparisons() {
    let body = "%c = icmp ult i32 %id, %n; %s = select i1 %c, i32 undef, i32 0; %f = freeze i32 %s; \
        %z = icmp eq i32 %f, 0; %r = select i1 %z, i32 7, i32 %f";
    check(&[gfx1100()], &source("", body), |_, _| 7);
}

#[test]
fn a_clamp_is_a_median() {
    let body = "%a = call i32 @llvm.smax.i32(i32 %x, i32 -9); %b = call i32 @llvm.smin.i32(i32 %a, i32 4000); \
        %c = call i32 @llvm.umin.i32(i32 %x, i32 60); %d = call i32 @llvm.umax.i32(i32 %c, i32 7); \
        %e = call i32 @llvm.umin.i32(i32 %x, i32 7); %f = call i32 @llvm.umax.i32(i32 %e, i32 60); \
        %g = add i32 %b, %d; %r = add i32 %g, %f";
    assert_eq!(assembly(&source("", body), &target("gfx942")).matches("v_med3_").count(), 2);
    check(&generations(), &source("", body), |_, x| ((x as i32).clamp(-9, 4000) + x.clamp(7, 60) as i32 + 60) as u32);
}

#[test]
fn parts_of_words_are_read_where_they_lie() {
    let body = "%a = lshr i32 %x, 8; %b = and i32 %a, 255; %c = ashr i32 %x, 16; %d = sub i32 %c, %b; \
        %v = bitcast i32 %x to <4 x i8>; %k = and i32 %id, 3; %e = extractelement <4 x i8> %v, i32 %k; \
        %f = sext i8 %e to i32; %r = xor i32 %d, %f";
    assert!(assembly(&source("", body), &target("gfx942")).contains("src1_sel:BYTE_1"));
    check(&generations(), &source("", body), |lane, x| {
        let (bytes, upper) = (x.to_le_bytes(), x as i32 >> 16);
        ((upper - i32::from(bytes[1])) ^ i32::from(bytes[lane as usize % 4] as i8)) as u32
    });
}

#[test]
fn halves_are_widened_inside_a_product() {
    let body = "%m = and i32 %x, 66978814; %n2 = or i32 %m, 1006649344; %v = bitcast i32 %n2 to <2 x half>; \
        %a = extractelement <2 x half> %v, i32 0; %b = extractelement <2 x half> %v, i32 1; \
        %c = fpext half %a to float; %d = fpext half %b to float; %e = uitofp i32 %id to float; \
        %f = call float @llvm.fma.f32(float %c, float %d, float %e); %r = bitcast float %f to i32";
    assert!(assembly(&source("", body), &gfx1100()).contains("v_fma_mix_f32"));
    let fraction = |bits: u32| 1.0 + (bits & 0x3fe) as f32 / 1024.0;
    check(&generations()[2..], &source("", body), |lane, x| {
        (2.0 * fraction(x)).mul_add(fraction(x >> 16), lane as f32).to_bits()
    });
}

#[test]
fn what_older_device_libraries_call_is_understood() {
    let body = "%cell = getelementptr i32, ptr addrspace(3) @cells, i32 %id; store i32 %id, ptr addrspace(3) %cell; \
        %old = call i32 @llvm.amdgcn.atomic.inc.i32.p3(ptr addrspace(3) %cell, i32 %n, i32 0, i32 0, i1 false); \
        %new = load i32, ptr addrspace(3) %cell; %lanes = call i32 @llvm.read_register.i32(metadata !1); \
        %sum = add i32 %old, %new; %r = xor i32 %sum, %lanes";
    let globals = "@cells = addrspace(3) global [96 x i32] poison\n!1 = !{!\"exec_lo\"}";
    check(&generations(), &source(globals, body), |lane, _| !(lane + if lane < N { lane + 1 } else { 0 }));
}

#[test]
fn three_uniform_words_come_through_the_scalar_cache() {
    let globals =
        "@table = addrspace(4) constant [9 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 80, i32 900]";
    let body = "%row = getelementptr i32, ptr addrspace(4) @table, i32 %n; %from = getelementptr i32, ptr addrspace(4) %row, i32 1; \
        %v = load <3 x i32>, ptr addrspace(4) %from, align 4; %s = call i32 @llvm.vector.reduce.add(<3 x i32> %v); %r = xor i32 %x, %s";
    assert_eq!(assembly(&source(globals, body), &gfx1100()).matches("global_load").count(), 1);
    check(&generations(), &source(globals, body), |_, x| x ^ 987);
}

#[test]
fn loads_under_conditions_are_waited_for_together() {
    let mut body = String::from("%s0 = add i32 %n, 1; br label %b0; b0:; ");
    for (at, next) in (0..4).zip(1..) {
        _ = write!(
            body,
            "%c{at} = icmp ugt i32 %id, {next}0; br i1 %c{at}, label %t{at}, label %b{next}; t{at}:; \
             %v{at} = load i32, ptr addrspace(1) %at; br label %b{next}; b{next}:; \
             %w{at} = phi i32 [1, %b{at}], [%v{at}, %t{at}]; %s{next} = mul i32 %s{at}, %w{at}; "
        );
    }
    let source = source("", &format!("{body}%r = add i32 %s4, 0"));
    let text = assembly(&source, &gfx1100());
    assert!(text.rfind("global_load") < text.find("vmcnt"), "{text}");
    check(&generations(), &source, |lane, x| x.wrapping_pow((lane.saturating_sub(1) / 10).min(4)).wrapping_mul(N + 1));
}

#[test]
fn a_callee_restores_what_its_assembly_clobbers() {
    let callee = r#"define void @spoil() {
        call void asm sideeffect "v_mov_b32 v41, 0\0As_mov_b32 s34, 0", "~{v[40:41]},~{s34}"()
        ret void
    }"#;
    let body = r#"call void asm sideeffect "v_mov_b32 v41, $0\0As_mov_b32 s34, 7", "v,~{v41},~{s34}"(i32 %x); "#
        .to_owned()
        + r#"call void @spoil(); %r = call i32 asm sideeffect "v_xor_b32 $0, s34, v41", "=v,~{v41},~{s34}"()"#;
    check(&generations(), &source(callee, &body), |_, x| x ^ 7);
}
