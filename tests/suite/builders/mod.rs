//! Kernels that are built, written by hand, or edited in Rust.

mod binary;
mod handwritten;
mod jit;

use opsmith::BuildError;

/// Asserts that an error is at this line of the caller's file, and has these words.
#[track_caller]
fn assert_fault<T>(result: Result<T, BuildError>, line: u32, words: &str) {
    let Err(BuildError { location, message }) = result else { panic!("no error, but one with `{words}` was due") };
    assert!(message.contains(words), "{message}");
    assert_eq!((location.file(), location.line()), (std::panic::Location::caller().file(), line), "{message}");
}
