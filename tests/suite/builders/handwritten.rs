//! Kernels from instruction structs.

use opsmith::amdgpu::object::{ObjectFile, Setting};
use opsmith::amdgpu::{self, Emit, KernelBuilder, instructions::*, prelude::*};
use opsmith::emulator::Launch;

use super::assert_fault;
use crate::{all_targets, target};

/// Stores `value` at byte `offset` of `buffer`, as every generation can.
fn store(k: &mut KernelBuilder, buffer: S, offset: V, value: V) {
    let descriptor = k.sgprs(4);
    k.push(SMovB64::new(descriptor.at(0), buffer));
    k.push(SMovB32::new(descriptor.at(2), u32::MAX));
    k.push(SMovB32::new(descriptor.at(3), 0x3001_f000));
    match k.target().has::<condition!(gfx9..)>() {
        true => k.push(GlobalStoreB32::new(offset, value, buffer)),
        false => k.push(BufferStoreB32 { offen: true.into(), ..BufferStoreB32::new(value, offset, descriptor, 0) }),
    }
}

fn run(k: KernelBuilder, grid: [u32; 3], block: [u32; 3], len: usize) -> Vec<u32> {
    let (code, mut results) = (k.finish(Emit::CodeObject).unwrap(), vec![0; len]);
    let kernel = amdgpu::emulator::Kernel::new(&code, "k").unwrap();
    Launch::new(grid, block).value(5_u32).buffer(&mut results).run(&kernel).unwrap();
    results
}

#[test]
fn the_inputs_arrive_on_every_processor() {
    for target in all_targets().into_iter().step_by(3) {
        let mut k = KernelBuilder::new("k", [2, 2, 2], &target);
        let (factor, results, index) = (k.value("factor", 4), k.buffer("results"), k.vgpr());
        k.push(VMovB32::new(index, 0));
        for axis in [2, 1, 0] {
            let id = k.group_id(axis);
            k.push(VMadU32U24::new(index, index, 2, id));
        }
        for axis in [2, 1, 0] {
            let id = k.local_id(axis);
            k.push(VMadU32U24::new(index, index, 2, id));
        }
        k.push(VMulU32U24::new(v(0), factor, index));
        k.push(VLshlrevB32::new(index, 2, index));
        store(&mut k, results, index, v(0));
        k.push(SEndpgm::new());
        assert_eq!(run(k, [2; 3], [2; 3], 64), (0..64).map(|index| 5 * index).collect::<Vec<_>>(), "{target:?}");
    }
}

#[test]
fn a_write_to_some_lanes_keeps_the_others_around_a_loop() {
    let mut k = KernelBuilder::new("k", [32, 1, 1], &target("gfx1100"));
    let (rounds, results, id) = (k.value("rounds", 4), k.buffer("results"), k.local_id(0));
    let (kept, sum, mask) = (k.vgpr(), k.vgpr(), k.mask());
    k.push(VMovB32::new(sum, 0));
    k.push(SMovB32::new(mask, u32::MAX));
    let again = k.here();
    // Only the first round writes all lanes of `kept`, and `other` must not take its place in between.
    k.push(SMovB32::new(S::EXEC, mask));
    k.push(VMovB32::new(kept, rounds));
    k.push(SMovB32::new(S::EXEC, u32::MAX));
    k.push(VAddNcU32::new(sum, sum, kept));
    let other = k.vgpr();
    k.push(VMovB32::new(other, 100));
    k.push(VAddNcU32::new(sum, sum, other));
    k.push(SMovB32::new(mask, 1));
    k.push(SSubU32::new(rounds, rounds, 1));
    k.push(SCmpLgU32::new(rounds, 0));
    k.push(SCbranchScc1::new(again));
    k.push(VLshlrevB32::new(id, 2, id));
    store(&mut k, results, id, sum);
    k.push(SEndpgm::new());
    assert_eq!(run(k, [1; 3], [32, 1, 1], 32)[..3], [515, 525, 525]);
}

#[test]
fn registers_are_reused_and_tuples_aligned() {
    let mut k = KernelBuilder::new("k", [64, 1, 1], &target("gfx90a"));
    let odd = k.vgpr();
    k.push(VMovB32::new(v(0), 0));
    for _ in 0..300 {
        let pair = k.vgprs(2);
        k.push(VCvtF64F32::new(pair, -v(0).abs()));
        k.push(VCvtF32F64::new(odd, pair));
    }
    k.push(SEndpgm::new());
    let object = k.finish(Emit::Object).unwrap();
    assert_eq!(ObjectFile::read(&object).unwrap().kernels()[0].descriptor.get(Setting::AccumOffset), 4);
}

#[test]
fn a_wrong_use_is_an_error_at_its_call() {
    let build = |body: &dyn Fn(&mut KernelBuilder)| {
        let mut k = KernelBuilder::new("k", [64, 1, 1], &target("gfx900"));
        body(&mut k);
        k.push(SEndpgm::new());
        k.finish(Emit::CodeObject)
    };
    let mut other = KernelBuilder::new("other", [1; 3], &target("gfx900"));
    let (register, label) = (other.vgpr(), other.label());
    assert_fault(build(&|k| k.push(SCodeEnd::new())), line!(), "does not exist on gfx900");
    assert_fault(build(&|k| k.push(VAddF32::new(v(0), s(0), s(1)))), line!(), "scalar");
    assert_fault(build(&|k| k.push(VMovB32::new(register, 0))), line!(), "not of this kernel");
    assert_fault(build(&|k| k.push(SBranch::new(label))), line!(), "must go to a label");
    assert_fault(build(&|k| k.push(SBranch::new(3))), line!(), "must go to a label");
    assert_fault(build(&|k| _ = k.value("x", 3)), line!(), "not 3");
    let with = |make: &dyn Fn(&mut KernelBuilder) -> opsmith::Inst, words| {
        let (push, line) = (|k: &mut KernelBuilder, inst| k.push_inst(inst), line!());
        let body = |k: &mut KernelBuilder| {
            let inst = make(k);
            push(k, inst);
        };
        assert_fault(build(&body), line, words);
    };
    with(&|k| VCvtF64F32::new(k.vgpr(), 1.0).into(), "2 register(s) of a tuple that has 1");
    with(&|k| VMovB32::new(v(0), k.vgpr()).into(), "nothing writes");
    with(&|k| SBranch::new(k.label()).into(), "never placed");
    with(&|k| SMovB64::new(k.sgprs(4).at(1), 0).into(), "multiple of 2");
    with(&|k| SMovB32::new(k.sgprs(200).at(0), 0).into(), "no room");

    let mut endless = KernelBuilder::new("k", [1; 3], &target("gfx1100"));
    endless.push(VMovB32::new(v(0), 0));
    endless.push(VMovB32::new(v(1), 0));
    assert_fault(endless.finish(Emit::Object), line!() - 1, "add `s_endpgm`");
    let (result, line) = (KernelBuilder::new("a\"\n", [1; 3], &target("gfx900")).finish(Emit::Object), line!());
    assert_fault(result, line, "cannot be called");
}
