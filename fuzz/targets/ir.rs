#![no_main]

mod words;

libfuzzer_sys::fuzz_target!(|input: &[u8]| opsmith_fuzz::ir(input));
