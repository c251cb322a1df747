//! Blocks, live registers and edits of machine code.

use opsmith::amdgpu::binary::{Editor, Function, RegisterSet, functions};
use opsmith::amdgpu::check::Checker;
use opsmith::amdgpu::codes::banks::{SGPR, VGPR};
use opsmith::amdgpu::object::{ObjectFile, Setting};
use opsmith::amdgpu::{self, Emit, instructions::*, prelude::*};
use opsmith::emulator::Launch;

use super::assert_fault;
use crate::target;

fn only_function(source: &str) -> Function {
    functions(&amdgpu::assemble(&target("gfx1100"), &source.replace(" | ", "\n")).unwrap()).remove(0)
}

/// Lanes part and meet again, and read a table that lies at a distance from the code.
const DIVERGENT: &str = "
@table = private addrspace(4) constant [4 x i32] [i32 3, i32 1, i32 4, i32 1]
define amdgpu_kernel void @k(ptr addrspace(1) %results) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %cube = mul i32 %id, 77
  br label %loop
loop:
  %n = phi i32 [ %id, %entry ], [ %less, %join ]
  %sum = phi i32 [ 0, %entry ], [ %more, %join ]
  %bit = and i32 %n, 4
  %is.clear = icmp eq i32 %bit, 0
  br i1 %is.clear, label %join, label %look
look:
  %index = and i32 %n, 3
  %at = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %found = load volatile i32, ptr addrspace(4) %at
  br label %join
join:
  %term = phi i32 [ %cube, %loop ], [ %found, %look ]
  %more = add i32 %sum, %term
  %less = sub i32 %n, 7
  %goes.on = icmp sgt i32 %less, 0
  br i1 %goes.on, label %loop, label %done
done:
  %own = getelementptr i32, ptr addrspace(1) %results, i32 %id
  store i32 %more, ptr addrspace(1) %own
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()";

fn results(code: &[u8]) -> Vec<u32> {
    let mut results = vec![0; 64];
    Launch::new([1; 3], [64, 1, 1])
        .buffer(&mut results)
        .run(&amdgpu::emulator::Kernel::new(code, "k").unwrap())
        .unwrap();
    results
}

#[test]
fn blocks_follow_the_branches() {
    let function = only_function("s_nop 0 | 1: s_cbranch_scc0 2f | s_branch 1b | 2: s_setpc_b64 s[0:1] | s_code_end");
    let blocks = function.blocks.iter().map(|block| (block.instructions.clone(), &block.successors[..], block.leaves));
    assert_eq!(
        Vec::from_iter(blocks),
        [(0..1, &[1][..], false), (1..2, &[2, 3], false), (2..3, &[1], false), (3..4, &[], true)]
    );
    assert_eq!(function.blocks[1].predecessors, [0, 2]);
    let padded = amdgpu::assemble(&target("gfx90a"), ".long 0\ns_endpgm\n.long 0, 0\ns_nop 0").unwrap();
    assert_eq!(functions(&padded)[0].instructions.len(), 2);
}

#[test]
fn defs_and_uses_include_implicit_and_kept_registers() {
    for (line, defs, uses) in [
        ("s_addc_u32 s0, s1, vcc_hi", "s0 scc", "s1 vcc_hi scc"),
        ("v_add_co_ci_u32 v0, vcc_lo, v1, v2, vcc_lo", "v0 vcc_lo", "v[1:2] vcc_lo exec_lo"),
        ("v_mov_b32 v0, v1 row_shl:1", "v0", "v[0:1] exec_lo"),
        ("global_load_d16_hi_b16 v0, v[2:3], off", "v0", "v0 v[2:3] exec_lo"),
    ] {
        let at = &only_function(line).instructions[0];
        assert_eq!((at.defs.to_string(), at.uses.to_string()), (defs.into(), uses.into()), "{line}");
    }
}

#[test]
fn a_write_under_another_exec_ends_no_value() {
    let live = |middle| {
        let source = format!("s_nop 0 | {middle} | v_mov_b32 v1, 0 | {middle} | ds_store_b32 v0, v1 | s_endpgm");
        only_function(&source).liveness().before(0)
    };
    assert!(!live("s_nop 0").overlaps(v(1)) && live("s_nop 0").overlaps(v(0)));
    assert!(live("s_not_b32 exec_lo, exec_lo").overlaps(v(1)));
}

#[test]
fn junk_in_every_dead_register_changes_no_result() {
    for (cpu, emit) in [("gfx803", Emit::CodeObject), ("gfx942", Emit::Object), ("gfx1100", Emit::CodeObject)] {
        let original = amdgpu::compile(DIVERGENT.as_bytes(), &target(cpu), emit).unwrap();
        let file = ObjectFile::read(&original).unwrap();
        let (function, mut editor, mut count) = (functions(&file).remove(0), Editor::new(&file), 0);
        let (live, used) =
            (function.liveness(), function.instructions.iter().fold(RegisterSet::default(), |all, at| all | at.defs));
        for index in 0..function.instructions.len() {
            let dead = used - live.before(index);
            dead.numbers(VGPR).for_each(|number| editor.insert(&function, index, VMovB32::new(v(number), 0xbad)));
            dead.numbers(SGPR).for_each(|number| editor.insert(&function, index, SMovB32::new(s(number), 0xbad)));
            count += dead.numbers(VGPR).count();
        }
        assert!(count > function.instructions.len() / 2, "{cpu}");
        assert_eq!(results(&editor.write().unwrap()), results(&original), "{cpu}");
    }
}

#[test]
fn an_edit_raises_the_counts_and_can_branch() {
    for cpu in ["gfx803", "gfx90a", "gfx1201"] {
        let original = amdgpu::compile(DIVERGENT.as_bytes(), &target(cpu), Emit::CodeObject).unwrap();
        let file = ObjectFile::read(&original).unwrap();
        assert_eq!(Editor::new(&file).write_unmended().unwrap().len(), original.len());

        let (function, mut editor) = (functions(&file).remove(0), Editor::new(&file));
        let past = editor.label(&function, 0);
        editor.insert(&function, 0, VMovB32::new(v(50), s(70)));
        editor.insert(&function, 0, SBranch::new(past));
        editor.insert(&function, 0, SEndpgm::new());
        let edited = editor.write().unwrap();
        let file = ObjectFile::read(&edited).unwrap();
        assert!(file.kernels()[0].descriptor.get(Setting::NextFreeVgpr) > 50);
        assert_eq!(Checker::new(Default::default()).object(&file).unwrap(), [], "{cpu}");
        assert_eq!(results(&edited), results(&original), "{cpu}");
    }
}

#[test]
fn a_change_dissolves_its_clause() {
    let source = "s_clause 1\ns_load_b32 s2, s[0:1]\ns_load_b32 s3, s[0:1]\ns_endpgm";
    let file = amdgpu::assemble(&target("gfx1100"), source).unwrap();
    let after = |index| {
        let mut editor = Editor::new(&file);
        editor.insert(&functions(&file)[0], index, VNop::new());
        let edited = editor.write().unwrap();
        functions(&ObjectFile::read(&edited).unwrap())[0].instructions[0].inst.desc().name.as_str()
    };
    assert_eq!([after(2), after(3)], ["s_load_b32", "s_clause"]);
}

#[test]
fn a_wrong_edit_is_an_error_at_its_call() {
    let file = amdgpu::assemble(&target("gfx900"), "s_getpc_b64 s[0:1]\ns_mul_i32 s0, s0, s0\ns_endpgm").unwrap();
    let edit = |change: &dyn Fn(&mut Editor, &Function)| {
        let mut editor = Editor::new(&file);
        change(&mut editor, &functions(&file)[0]);
        (editor.write(), line!())
    };
    assert_fault(edit(&|editor, function| editor.remove(function, 3)).0, line!(), "only 3 instructions");
    assert_fault(edit(&|editor, function| editor.insert(function, 0, SCodeEnd::new())).0, line!(), "does not exist");
    let (result, line) = (edit(&|editor, function| editor.insert(function, 0, SBranch::new(1))).0, line!());
    assert_fault(result, line, "must go to a label");
    let (result, line) = edit(&|editor, function| editor.insert(function, 0, VNop::new()));
    assert_fault(result, line, "at 0x4 counts from the program counter");
}

#[test]
fn an_edit_that_leaves_no_room_is_refused() {
    let file = amdgpu::assemble(&target("gfx900"), "s_branch 1f\n.fill 32767, 4, 0x7e000000\n1: s_endpgm").unwrap();
    let mut editor = Editor::new(&file);
    editor.insert(&functions(&file)[0], 1, VNop::new());
    assert_fault(editor.write_unmended(), line!(), "reach");

    let code = amdgpu::compile(DIVERGENT.as_bytes(), &target("gfx900"), Emit::CodeObject).unwrap();
    let file = ObjectFile::read(&code).unwrap();
    let mut editor = Editor::new(&file);
    editor.insert(&functions(&file)[0], 0, VMovB32::new(v(200), 0));
    assert_fault(editor.write(), line!(), "its workgroup size allows 64");
}
