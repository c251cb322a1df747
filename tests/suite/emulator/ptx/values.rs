//! What single instructions compute. The answers are worked out from the manual, or else taken from a GPU.

use opsmith::nvptx::{NVPTX, target};

/// Each line has code, and after `=>` what some registers must then hold.
fn check(lines: &str) {
    let mut faults = Vec::new();
    for (code, expected) in lines.lines().filter_map(|line| line.split_once("=>")) {
        let mut warp = super::warp("sm_120a", &format!("{code};"));
        while warp.step().unwrap_or_else(|error| panic!("{error}")).is_some() {}
        for (name, value) in expected.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
            let found = warp.register(0, name).unwrap()[5];
            if found != u64::from_str_radix(value, 16).unwrap() {
                faults.push(format!("{}: {name} is {found:x}, not {value}", code.trim()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn integers() {
    check(
        "add.sat.s32 %r0, 0x7fffffff, 1; sub.sat.s32 %r1, -0x7fffffff, 2 => %r0=7fffffff %r1=80000000
        add.cc.u32 %r0, -1, 2; addc.cc.u32 %r1, -1, 0; addc.u32 %r2, 5, 0 => %r0=1 %r1=0 %r2=6
        add.cc.s32 %r0, 0x7fffffff, 1; add.u32 %r0, -1, 2; addc.s32 %r1, 0, 0 => %r1=0
        sub.cc.s64 %rd0, 0, 1; subc.cc.s64 %rd1, 0, 0; subc.s64 %rd2, 7, 2 => %rd1=ffffffffffffffff %rd2=4
        mad.lo.cc.u32 %r0, -1, -1, -1; madc.hi.u32 %r1, -1, -1, 0 => %r0=0 %r1=ffffffff
        mul.hi.s64 %rd0, -3, 5; mul.hi.u16 %rs0, 0xffff, 0xffff => %rd0=ffffffffffffffff %rs0=fffe
        mul.wide.s16 %r0, -2, 3; mad.wide.u32 %rd0, -1, 2, 3 => %r0=fffffffa %rd0=200000001
        mad.hi.sat.s32 %r0, 0x7fffffff, 0x7fffffff, 0x7fffffff => %r0=7fffffff
        mul24.lo.s32 %r0, 0x1ffffff, 3; mul24.hi.u32 %r1, 0xffffff, 0xffffff => %r0=fffffffd %r1=fffffe00
        mad24.hi.sat.s32 %r0, 0x7fffff, 0x7fffff, 0x7fffffff => %r0=7fffffff
        clmad.lo.u64 %rd0, 7, 5, 1; clmad.hi.u64 %rd1, 0xc000000000000000, 6, 0 => %rd0=1a %rd1=2
        dp4a.s32.u32 %r0, 0xff020304, 0xff010101, 1; dp2a.hi.s32.s32 %r1, 0xffff0002, 0x03040000, 0 => %r0=ffffff0b %r1=5
        sad.s32 %r0, -5, 3, 1; sad.u16 %rs0, 1, 0xffff, 3 => %r0=9 %rs0=1
        div.s32 %r0, -7, 2; rem.s32 %r1, -7, 2; div.s32 %r2, 0x80000000, -1 => %r0=fffffffd %r1=ffffffff %r2=80000000
        div.u32 %r0, 7, 0; rem.u64 %rd0, 7, 0; abs.s16 %rs0, -32768 => %r0=ffffffff %rd0=ffffffffffffffff %rs0=8000
        min.relu.s32 %r0, -3, 4; max.u64 %rd0, -1, 1 => %r0=0 %rd0=ffffffffffffffff
        mov.b32 %r1, 0xffff0001; mov.b32 %r2, 0x0001ffff; add.u16x2 %r0, %r1, %r2; max.s16x2 %r3, %r1, %r2 => %r0=0 %r3=10001",
    );
}

#[test]
fn bits() {
    check(
        "shl.b32 %r0, 1, 32; shr.s16 %rs0, -2, 99; shr.u64 %rd0, -1, 64; shr.b32 %r1, -1, 31 => %r0=0 %rs0=ffff %rd0=0 %r1=1
        shf.l.wrap.b32 %r0, 0x80000000, 1, 33; shf.l.clamp.b32 %r1, 5, 6, 40; shf.r.clamp.b32 %r2, 5, 6, 40 => %r0=3 %r1=5 %r2=6
        shf.l.wrap.b32 %r0, 5, 6, 32; shf.r.wrap.b32 %r1, 4, 1, 1 => %r0=6 %r1=80000002
        prmt.b32 %r0, 0x03020180, 0x07060504, 0x8740; prmt.b32.b4e %r1, 0x03020100, 0x07060504, 1 => %r0=ff070480 %r1=06070001
        prmt.b32.ecl %r0, 0x03020100, 0, 2; prmt.b32.ecr %r1, 0x03020100, 0, 1 => %r0=03020202 %r1=01010100
        prmt.b32.f4e %r0, 0x03020100, 0x07060504, 7; prmt.b32.rc16 %r1, 0x03020100, 0, 3 => %r0=06050403 %r1=03020302
        lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a; lop3.and.b32 _|%p0, 1, 1, 1, 0x80, 1; cnot.b16 %rs0, 0 => %r0=1a %p0=1 %rs0=1
        bfe.s32 %r0, 0x80, 4, 4; bfe.s32 %r1, 0x80000000, 40, 1; bfe.u32 %r2, -1, 28, 0x108 => %r0=fffffff8 %r1=ffffffff %r2=f
        bfe.s64 %rd0, -1, 3, 0; bfi.b32 %r0, 0xff, 1, 28, 8; bfi.b64 %rd1, 1, 2, 64, 1 => %rd0=0 %r0=f0000001 %rd1=2
        bfind.s32 %r0, -1; bfind.s64 %r1, -5; bfind.shiftamt.u32 %r2, 2; clz.b64 %r3, 0 => %r0=ffffffff %r1=2 %r2=1e %r3=40
        fns.b32 %r0, 0xaaaaaaaa, 3, 1; fns.b32 %r1, 0xaaaaaaaa, 2, -1; fns.b32 %r2, 0xaaaaaaaa, 2, 0 => %r0=3 %r1=1 %r2=ffffffff
        fns.b32 %r0, 0xaaaaaaaa, 3, 3; fns.b32 %r1, 0xaaaaaaaa, 3, -3 => %r0=7 %r1=ffffffff
        szext.wrap.s32 %r0, 0x80, 40; szext.clamp.s32 %r1, 0x80, 40; szext.wrap.u32 %r2, -1, 32 => %r0=ffffff80 %r1=80 %r2=0
        bmsk.wrap.b32 %r0, 1, 2; bmsk.clamp.b32 %r1, 4, 40; bmsk.clamp.b32 %r2, 32, 1 => %r0=6 %r1=fffffff0 %r2=0
        mov.b16 %rs1, 0x1234; mov.b32 %r0, {%rs1, 7}; mov.b32 {%rb0, _, %rb2, %rb3}, %r0 => %r0=71234 %rb0=34 %rb2=7 %rb3=0
        mov.b128 %rq0, {1, 2}; mov.b128 {%r0, %r1, %r2, %r3}, %rq0 => %rq0.lo=1 %rq0.hi=2 %r2=2
        mov.b32 %r0, 1; mov.b32 %r1, 2; mov.v2.b32 {%r0, %r1}, {%r1, %r0} => %r0=2 %r1=1
        .reg .v4 .u32 %v; mov.v4.u32 %v, %ntid; add.u32 %v.w, %v.x, %v.y; mov.u32 %r0, %lanemask_le => %v.w=21 %r0=3f",
    );
}

#[test]
fn floats() {
    check(
        "add.rp.f32 %r0, 1.0, 0f00000001; add.rp.ftz.f32 %r1, 1.0, 0f00000001; sub.rm.f32 %r2, 1.0, 1.0 => %r0=3f800001 %r1=3f800000 %r2=80000000
        mul.ftz.f32 %r0, 0f80800000, 0.5; mul.f32 %r1, 0f80800000, 0.5 => %r0=80000000 %r1=80400000
        add.sat.f32 %r0, 0.75, 0.75; mul.sat.f32 %r1, 0f7f800000, 0.0; sub.sat.f32 %r2, 1.0, 2.0 => %r0=3f800000 %r1=0 %r2=0
        fma.rz.f64 %rd0, 0d3ff0000000000001, 0d3ff0000000000001, -1.0; fma.rp.f64 %rd1, 1.0, 1.0, 1e-99 => %rd0=3cc0000000000000 %rd1=3ff0000000000001
        div.rz.f32 %r0, 1.0, 3.0; rcp.rp.f32 %r1, 3.0; sqrt.rp.f32 %r2, 2.0 => %r0=3eaaaaaa %r1=3eaaaaab %r2=3fb504f4
        div.approx.f32 %r0, 0f7f000000, 0f7f000000; div.full.f32 %r1, 0f7f000000, 0f7f000000 => %r0=0 %r1=3f800000
        rcp.approx.ftz.f64 %rd0, 3.0; rsqrt.approx.ftz.f64 %rd1, -1.0 => %rd0=3fd5555500000000 %rd1=7fffffff00000000
        lg2.approx.ftz.f32 %r0, 0f00000001; ex2.approx.f32 %r1, -149.0; ex2.approx.ftz.f32 %r2, -127.0 => %r0=ff800000 %r1=1 %r2=0
        min.f32 %r0, 0f7f800001, 2.0; min.NaN.f32 %r1, 0fffc00000, 2.0; min.f32 %r2, 0.0, 0f80000000 => %r0=40000000 %r1=7fffffff %r2=80000000
        max.xorsign.abs.f32 %r0, -3.0, 2.0; min.abs.f32 %r1, -3.0, 2.0, -1.0 => %r0=c0400000 %r1=3f800000
        mov.b32 %r1, 0xbc003c00; fma.rn.relu.f16x2 %r0, %r1, %r1, %r1; add.sat.f16x2 %r2, %r1, %r1 => %r0=4000 %r2=3c00
        mov.b32 %r1, 0xc0003f80; fma.rn.relu.bf16x2 %r0, %r1, %r1, %r1; neg.bf16x2 %r2, %r1 => %r0=40004000 %r2=4000bf80
        mov.b16 %rs1, 0x8001; abs.ftz.f16 %rs0, %rs1; abs.f16 %rs2, %rs1; copysign.f32 %r0, -1.0, 2.0 => %rs0=0 %rs2=1 %r0=c0000000
        mov.b16 %rs1, 0x3c00; add.f32.f16 %r0, %rs1, 1.0 => %r0=40000000
        testp.normal.f32 %p0, 0.0; testp.subnormal.f64 %p1, 0d0000000000000001; testp.finite.f32 %p2, 0f7fc00000 => %p0=1 %p1=1 %p2=0",
    );
}

#[test]
fn comparisons() {
    check(
        "setp.ne.f32 %p0|%p1, 0f7fc00000, 1.0; setp.neu.f32 %p2, 0f7fc00000, 1.0; setp.lo.u32 %p3, 1, -1 => %p0=0 %p1=1 %p2=1 %p3=1
        mov.pred %p3, 1; setp.lt.and.s32 %p0|%p1, 1, -1, %p3; setp.lt.xor.s32 _|%p2, 1, -1, !%p3 => %p0=0 %p1=1 %p2=1
        setp.gt.ftz.f32 %p0, 0f00000001, 0.0; setp.gt.or.f32 %p1, 0.0, 1.0, 1 => %p0=0 %p1=1
        mov.b32 %r1, 0x3c000000; mov.b32 %r2, 0; setp.gt.f16x2 %p0|%p1, %r1, %r2; set.gt.u32.f16x2 %r0, %r1, %r2 => %p0=0 %p1=1 %r0=ffff0000
        mov.b32 %r1, 0; set.eq.bf16x2.bf16x2 %r0, %r1, %r1; set.lt.f32.s64 %r2, -1, 0; set.ge.f16.u16 %rs0, 1, 0 => %r0=3f803f80 %r2=3f800000 %rs0=3c00
        slct.ftz.f32.f32 %r0, 0f00000001, 2.0, 0f80000001; slct.u16.f32 %rs0, 1, 2, 0f7fc00000; slct.b64.s32 %rd0, 1, -2, -1 => %r0=1 %rs0=2 %rd0=fffffffffffffffe",
    );
}

#[test]
fn conversions() {
    check(
        "cvt.s8.u32 %rd0, 0x180; cvt.u8.s32 %r0, -1; cvt.sat.u8.s32 %r1, -1; cvt.sat.s32.u64 %r2, -1 => %rd0=ffffffffffffff80 %r0=ff %r1=0 %r2=7fffffff
        mov.b32 %r1, 0x1280; cvt.s64.s8 %rd0, %r1; cvt.u32.u8 %r0, %r1 => %rd0=ffffffffffffff80 %r0=80
        cvt.rni.s32.f32 %r0, 2.5; cvt.rmi.s16.f32 %r1, -1e9; cvt.rpi.u64.f64 %rd0, 1e30; cvt.rzi.u8.f32 %r2, -3.0 => %r0=2 %r1=ffff8000 %rd0=ffffffffffffffff %r2=0
        cvt.rzi.s32.f32 %r0, 0f7fc00000; cvt.rzi.u64.f32 %rd0, 0f7fc00000; cvt.rzi.s32.f64 %r1, 0d7ff8000000000000 => %r0=0 %rd0=8000000000000000 %r1=80000000
        cvt.rpi.ftz.s32.f32 %r0, 0f00000001; cvt.rpi.s32.f32 %r1, 0f00000001; cvt.rmi.f32.f32 %r2, -0.5 => %r0=0 %r1=1 %r2=bf800000
        cvt.rn.f32.u64 %r0, 0x8000008000000001; cvt.rz.f64.s64 %rd0, 0x7fffffffffffffff; cvt.rm.f32.s32 %r1, -0x1000001 => %r0=5f000001 %rd0=43dfffffffffffff %r1=cb800001
        cvt.rn.f16.f32 %rs0, 65520.0; cvt.rz.f16.f32 %rs1, 1e9; cvt.rn.satfinite.f16.f32 %rs2, 0fff800000 => %rs0=7c00 %rs1=7bff %rs2=fbff
        cvt.rn.ftz.f16.f32 %rs0, 0f33800000; cvt.ftz.f32.f16 %r0, %rs0; cvt.sat.f32.f32 %r1, 0f7fc00000 => %rs0=1 %r0=33800000 %r1=0
        cvt.rn.relu.bf16x2.f32 %r0, 0fffc00000, -1.0; cvt.rn.f16x2.f32 %r1, 1.0, -2.0 => %r0=7fff0000 %r1=3c00c000
        cvt.rna.tf32.f32 %r0, 0f3f801000; cvt.rn.tf32.f32 %r1, 0f3f801000; cvt.rna.satfinite.tf32.f32 %r2, 0f7f7fffff => %r0=3f802000 %r1=3f800000 %r2=7f7fe000
        cvt.rn.satfinite.e4m3x2.f32 %rs0, 1e9, -1.0; cvt.rn.f16x2.e4m3x2 %r0, %rs0; cvt.rn.satfinite.e5m2x2.f16x2 %rs1, %r0 => %rs0=7eb8 %r0=5f00bc00 %rs1=5fbc
        cvt.rn.satfinite.e2m1x2.f32 %rb0, 0f7fc00000, -1.5; cvt.rn.f16x2.e2m1x2 %r0, %rb0 => %rb0=7b %r0=4600be00
        cvt.pack.sat.s16.s32 %r0, 99999, -2; cvt.pack.sat.u4.s32.b32 %r1, -1, 20, 0xabc => %r0=7ffffffe %r1=abc0f",
    );
}

#[test]
fn what_an_h100_gives_where_the_manual_is_silent_or_says_otherwise() {
    check(
        "sub.cc.u32 %r0, 1, 1; addc.u32 %r1, 0, 0; add.cc.u32 %r0, 0, 0; subc.u32 %r2, 0, 31 => %r1=1 %r2=ffffffe0
        rem.s32 %r0, 0x800000, 0; bfe.u64 %rd0, 1, 0, 0x800000; fns.b32 %r1, 16, 16, 0x80000000 => %r0=ffffffff %rd0=1 %r1=0
        mul.ftz.f32 %r0, 0f3f7fffff, 0f00800000; mul.f32 %r1, 0f3f7fffff, 0f00800000 => %r0=0 %r1=800000
        add.f32 %r0, 0fffc00002, 1.0; neg.f32 %r1, 0f7f800001; neg.f64 %rd0, 0d7ff0000000000001 => %r0=7fffffff %r1=7fffffff %rd0=7ff8000000000001
        rcp.rn.ftz.f64 %rd0, 0d7fefffffffffffff; rcp.approx.ftz.f64 %rd1, 0d7ff0000000000001 => %rd0=4000000000000 %rd1=0
        cvt.rp.ftz.f16.f32 %rs0, 0f00000001; cvt.rna.tf32.f32 %r0, 0f7f800001; cvt.rz.f16.f64 %rs1, 0d7ff0000000000001 => %rs0=1 %r0=7f800000 %rs1=7e00",
    );
}

#[test]
fn video() {
    let start = "mov.b32 %r1, 0x80ff0102; mov.b32 %r2, 0x7f010304; mov.b32 %r3, 0x11223344;";
    let lines = "vadd.s32.s32.u32 %r0, %r1.b3, %r2.h0 => %r0=284
        vadd.u32.u32.u32.sat %r0.b1, %r1.b2, %r2.b0, %r3 => %r0=1122ff44
        vsub.u32.u32.u32.sat.add %r0, %r1.b0, %r2.b0, %r3 => %r0=11223344
        vabsdiff.s32.s32.s32.sat %r0, %r1, %r2 => %r0=7fffffff
        vmin.s32.s32.s32.max %r0, %r1, %r2, -5 => %r0=fffffffb
        vshl.u32.u32.u32.sat.clamp %r0, %r1, %r2.b0 => %r0=ffffffff
        vshr.s32.s32.u32.wrap %r0, %r1.h1, 36 => %r0=fffff80f
        vset.s32.u32.lt.add %r0, %r1, %r2, %r3 => %r0=11223345
        vmad.s32.u32.u32 %r0, -%r1.b0, %r2.b0, %r3 => %r0=1122333c
        vmad.u32.u32.u32.po.shr7 %r0, %r1.h0, %r2.b3, 1 => %r0=100
        vadd4.u32.u32.u32.sat %r0, %r1, %r2, %r3 => %r0=ffff0406
        vavrg4.s32.s32.s32 %r0.b30, %r1, %r2.b4444, %r3 => %r0=c2223303
        vabsdiff4.u32.u32.u32.add %r0, %r1, %r2, %r3 => %r0=11223447
        vsub2.s32.s32.s32.sat %r0, %r1, %r2, %r3 => %r0=8000fdfe
        vmax2.u32.u32.u32 %r0.h1, %r1.h02, %r2.h21, %r3 => %r0=03043344
        vset4.s32.s32.lt %r0, %r1, %r2, %r3 => %r0=01010101";
    check(&lines.lines().map(|line| format!("{start}{line}\n")).collect::<String>());
}

#[test]
fn nine_of_ten_instructions_of_sm_80_have_semantics() {
    const TEXTURES: [&str; 8] = ["tex", "tld4", "txq", "istypep", "suld", "sust", "sured", "suq"];
    let sm_80 = target("sm_80", None).unwrap();
    let present =
        NVPTX.instructions.iter().filter(|desc| desc.exists_on(&sm_80) && !TEXTURES.contains(&desc.name.as_str()));
    let (with, without): (Vec<&opsmith::Desc>, Vec<_>) = present.copied().partition(|desc| desc.semantics.is_some());
    let lacking: Vec<_> =
        without.iter().map(|desc| format!("{}{}", desc.name.as_str(), desc.spelled.unwrap().words)).collect();
    println!("{} of {}; not {}", with.len(), with.len() + lacking.len(), lacking.join(" "));
    assert!(with.len() >= 9 * lacking.len());
}
