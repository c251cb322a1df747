//! `stats` on AMDGPU code, and its JSON.

use serde_json::Value;

use crate::Folder;

#[test]
fn source_objects_and_code_objects_give_one_report() {
    let folder = Folder::new();
    let reports = ["k.s", "k.o", "k.hsaco"].map(|file| {
        folder.output(&format!("compile --cpu gfx1100 divide.ll -o {file}"));
        folder.output(&format!("stats {file}"))
    });
    assert!(reports[0].starts_with("kernel divide\n") && reports[0].contains("occupancy: 16 of 16"), "{}", reports[0]);
    assert!(reports.iter().all(|report| *report == reports[0]));
}

#[test]
fn json_has_an_entry_for_each_kernel_of_either_target() {
    let folder = Folder::new();
    folder.output("compile --cpu gfx942 divide.ll -o k.hsaco");
    folder.output("compile --cpu sm_80 divide_ptx.ll -o k.ptx");
    let entries: Vec<Value> = serde_json::from_str(&folder.output("stats --json k.hsaco k.ptx")).unwrap();
    let [amd, ptx] = &entries[..] else { panic!("{entries:?}") };
    assert_eq!((&amd["occupancy"], &amd["mix"]["s_endpgm"]), (&8.into(), &1.into()));
    assert_eq!((&ptx["file"], &ptx["mix"]["ret"]), (&"k.ptx".into(), &1.into()));
}
