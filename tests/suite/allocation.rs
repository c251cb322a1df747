//! Decoding and encoding leave the heap alone.

use allocation_counter::measure;
use fastrand::Rng;
use opsmith::Decoder;
use opsmith::amdgpu::AMDGPU;
use opsmith::amdgpu::instructions::VAddF32;
use opsmith::amdgpu::prelude::*;

use crate::all_targets;
use crate::samples::{flipped, sets};

#[test]
fn the_counter_sees_an_allocation() {
    assert_eq!(measure(|| drop(std::hint::black_box(Box::new(0)))).count_total, 1);
}

#[test]
fn decoding_and_encoding_allocate_nothing_even_when_they_fail() {
    let mut random = Rng::with_seed(5);
    for set in sets() {
        let code = set.code();
        let damaged: Vec<_> = code.iter().cycle().take(4000).map(|(bytes, _)| flipped(bytes, &mut random)).collect();
        let (mut decoder, mut encoded) = (Decoder::new(&AMDGPU, &set.target), 0);
        let heap = measure(|| {
            for bytes in code.iter().map(|(bytes, _)| bytes).chain(&damaged) {
                encoded +=
                    usize::from(decoder.decode(bytes).is_ok_and(|(inst, _)| inst.clone().encode(&set.target).is_ok()));
            }
        });
        assert!(encoded >= code.len());
        assert_eq!(heap.count_total, 0, "{}", set.target);
    }
}

#[test]
fn a_struct_encodes_and_decodes_without_allocating() {
    for target in all_targets() {
        let heap = measure(|| {
            let add = VAddF32::new(v(0), 1.5, v(2));
            assert_eq!(VAddF32::decode(&add.encode(&target).unwrap(), &target), Ok((add, 8)));
        });
        assert_eq!(heap.count_total, 0, "{target}");
    }
}
