//! The emulator of PTX.

mod effects;
mod faults;
mod flow;
mod hardware;
mod matrix;
mod memory;
mod values;
mod warps;

use opsmith::emulator::{Fault, Launch, RunError, Stepper};
use opsmith::nvptx::emulator::Kernel;

const REGISTERS: &str = ".reg .pred %p<40>; .reg .b8 %rb<40>; .reg .b16 %rs<40>; .reg .b32 %r<40>; .reg .b64 %rd<40>;
    .reg .b128 %rq<40>;";

/// A module whose kernel `k` has the parameter `data`, some registers of each size, and this code.
fn module(target: &str, outside: &str, code: &str) -> String {
    format!(
        ".version 9.5 .target {target} .address_size 64\n{outside}\n.entry k(.param .u64 data) {{\n{REGISTERS}\n{code}\n}}"
    )
}

pub fn kernel(target: &str, outside: &str, code: &str) -> Kernel {
    Kernel::new(module(target, outside, code).as_bytes(), "k").unwrap_or_else(|error| panic!("{error}\n{code}"))
}

/// Runs a block on the words of `data`. Each thread starts with its number in `%t`, the address of `data` in `%data`, and
/// that of its own word in `%own`.
fn run_on(data: &mut [u32], threads: u32, outside: &str, code: &str) -> Result<(), Box<Fault>> {
    let start = ".reg .b32 %t; .reg .b64 %data, %own; mov.u32 %t, %tid.x; ld.param.u64 %data, [data];
        mad.wide.u32 %own, %t, 4, %data;";
    let mut launch = Launch::new([1; 3], [threads, 1, 1]).buffer(data);
    launch.step_limit = 200_000;
    let result = launch.run(&kernel("sm_90", outside, &format!("{start}\n{code}")));
    result.map_err(|error| if let RunError::Fault(fault) = error { fault } else { panic!("{error}") })
}

/// The `%r0` with which each thread ends.
fn run(threads: u32, outside: &str, code: &str) -> Vec<u32> {
    let mut data = vec![0; threads as usize];
    let result = run_on(&mut data, threads, outside, &format!("{code}\nst.global.b32 [%own], %r0;"));
    result.unwrap_or_else(|fault| panic!("{fault}"));
    data
}

fn each(threads: u32, value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..threads).map(value).collect()
}

/// A warp that is about to run `code`, with no buffer.
fn warp(target: &str, code: &str) -> Stepper<'static> {
    Launch::new([1; 3], [32, 1, 1]).value(0_u64).step(&kernel(target, "", code)).unwrap()
}
