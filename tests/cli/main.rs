//! Runs the `opsmith` command.

mod compile;
mod faults;
mod files;
#[cfg(target_os = "linux")]
mod limits;
mod machine_code;
mod ordering;
mod processors;
mod ptx;
mod reference;
mod run;
mod stats;
mod text;

use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;

/// A folder to run in, which starts with the bundled kernels.
struct Folder(TempDir);

#[derive(Debug)]
struct Outcome {
    status: Option<i32>,
    out: String,
    errors: String,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
            .with("stdin", "")
            .with("divide.ll", include_str!("../../examples/divide.ll"))
            .with("divide_ptx.ll", include_str!("../../examples/divide_ptx.ll"))
    }

    /// The file `stdin` is also the standard input.
    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.run_as(Command::new(env!("CARGO_BIN_EXE_opsmith")), arguments)
    }

    fn run_as(&self, mut command: Command, arguments: &str) -> Outcome {
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        let done = command.stdin(File::open(self.0.path().join("stdin")).unwrap()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: done.status.code(), out: text(done.stdout), errors: text(done.stderr) }
    }

    /// The output of a command that must succeed without a complaint.
    #[track_caller]
    fn output(&self, arguments: &str) -> String {
        let Outcome { status, out, errors } = self.run(arguments);
        assert_eq!((status, errors.as_str()), (Some(0), ""), "{arguments}");
        out
    }

    /// The errors of a command that must end with `expected`, and print nothing else.
    #[track_caller]
    fn errors(&self, expected: i32, arguments: &str) -> String {
        let Outcome { status, out, errors } = self.run(arguments);
        assert_eq!((status, out.as_str()), (Some(expected), ""), "{arguments}: {errors}");
        errors
    }
}
