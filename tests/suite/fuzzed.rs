//! Replays the inputs on which fuzzing once found a fault.

#[path = "../../fuzz/exercises.rs"]
mod exercises;

use std::fs;
use std::path::Path;

#[test]
fn what_fuzzing_found_stays_mended() {
    let targets: [(&str, fn(&[u8])); 6] = [
        ("machine_code", exercises::machine_code),
        ("assembly", exercises::assembly),
        ("ptx", exercises::ptx),
        ("ir", exercises::ir),
        ("container", exercises::container),
        ("launch", exercises::launch),
    ];
    let mut count = 0;
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/found").read_dir().unwrap() {
        let path = file.unwrap().path();
        let (_, exercise) = targets.iter().find(|(name, _)| path.extension().unwrap() == *name).unwrap();
        println!("{}", path.display());
        exercise(&fs::read(&path).unwrap());
        count += 1;
    }
    assert!(count > 0);
}
