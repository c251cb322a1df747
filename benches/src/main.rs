//! Criterion benches of the library, in CPU time. `compare.py` gives them inputs, and runs their peers.

mod compile;
mod emulate;
mod machine_code;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Duration;

use criterion::{Bencher, Criterion};
use rustix::time::{ClockId, clock_gettime};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800))
        .configure_from_args();
    machine_code::bench(&mut criterion);
    compile::bench(&mut criterion);
    emulate::bench(&mut criterion);
    criterion.final_summary();
}

/// Times `pass` by the CPU time of the process, which others on the machine disturb less than the clock's.
fn time<T>(bencher: &mut Bencher<'_>, mut pass: impl FnMut() -> T) {
    let now = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap();
    bencher.iter_custom(|passes| {
        let start = now();
        (0..passes).for_each(|_| _ = black_box(pass()));
        now() - start
    });
}

/// The inputs of a kind, if `OPSMITH_BENCH_INPUTS` names a folder for them: each file or folder in its folder `kind`,
/// with the processor that it is named after.
fn inputs(kind: &str) -> Option<Vec<(String, PathBuf)>> {
    let folder = PathBuf::from(std::env::var_os("OPSMITH_BENCH_INPUTS")?).join(kind);
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    Some(paths.map(|path| (path.file_stem().unwrap().to_string_lossy().into_owned(), path)).collect())
}

/// The text of a file in `examples`.
fn example(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
