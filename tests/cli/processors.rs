//! `features` and `cpus`.

use crate::Folder;

#[test]
fn features_are_on_one_line_as_clang_spells_them() {
    let folder = Folder::new();
    let reference = include_str!("../reference/features.tsv");
    for name in ["gfx1100", "fiji", "gfx11-generic"] {
        let line = format!("\n{name}\t{}", folder.output(&format!("features {name}")));
        assert!(format!("\n{reference}").contains(&line), "{line}");
    }
    assert!(folder.output("features gfx1100 --wave64").ends_with("+wavefrontsize64\n"));
    assert_eq!(folder.output("features gfx90a:sramecc+:xnack-"), folder.output("features gfx90a --features -xnack"));
    assert_eq!(folder.output("features sm_80"), "+ptx70,+sm_80\n");
    assert_eq!(folder.output("features sm_90a --ptx 8.7"), "+ptx87,+sm_90a\n");
}

#[test]
fn cpus_lists_both_families_with_older_names() {
    let listed = Folder::new().output("cpus");
    for line in ["gfx1100", "gfx803 fiji polaris10 polaris11", "sm_80"] {
        assert!(listed.lines().any(|listed| listed == line), "{line}");
    }
}
