//! Links the command so that it is small and starts quickly, on Linux.
//!
//! `OPSMITH_PLAIN_LINK=1` leaves linking as it is, for a profiler or a distribution's policy.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=OPSMITH_PLAIN_LINK");
    let is_wanted = setting("OPSMITH_PLAIN_LINK").is_empty() && !setting("CARGO_FEATURE_CLI").is_empty();
    if !is_wanted || setting("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let mut wishes = Vec::new();
    if setting("CARGO_CFG_TARGET_ENV") == "gnu" && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        // The declarations are constants full of pointers. In a position-independent executable the loader patches
        // each of them, which takes longer than a small job itself.
        wishes.push("-no-pie".to_owned());
        // Loading the unwinder as a shared library takes a tenth of such a job.
        wishes.push("-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state".to_owned());
    }
    if setting("PROFILE") == "release" && setting("DEBUG") == "false" {
        // Many declarations have equal constants and equal semantics.
        wishes.push("-Wl,--icf=all,--ignore-data-address-equality".to_owned());
        // A panic aborts, and without symbols a backtrace would say nothing.
        let script = written("no_frames.ld", "SECTIONS { /DISCARD/ : { *(.eh_frame) } } INSERT AFTER .text;");
        wishes.push(format!("-Wl,--no-eh-frame-hdr,-T,{}", script.display()));
    }
    let mut granted = Vec::new();
    for wish in wishes {
        granted.push(wish);
        granted.truncate(granted.len() - usize::from(!links_with(&granted)));
    }
    granted.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn written(name: &str, text: &str) -> PathBuf {
    let path = PathBuf::from(setting("OUT_DIR")).join(name);
    fs::write(&path, text).expect("a build script can write to its folder");
    path
}

/// Whether the linker takes these arguments. Not all linkers know all of them.
fn links_with(arguments: &[String]) -> bool {
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.arg(written("probe.rs", "fn main() {}")).args([
        "--target",
        &setting("TARGET"),
        "--out-dir",
        &setting("OUT_DIR"),
    ]);
    rustc.args(setting("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    rustc.stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}
