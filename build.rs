//! Links the command at a fixed address on Linux.
//!
//! The declarations are constants full of pointers. In a position-independent executable the loader patches each of
//! them, which takes longer than a small job itself.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|set| set == value);
    let links_statically = std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|set| set.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !links_statically {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
