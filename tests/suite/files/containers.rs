//! Listings of code objects, and of the bundles and libraries that hold them.

use fastrand::Rng;
use opsmith::amdgpu::DisassemblyOptions;

use super::{assembled, disassembled, kernels, linked};
use crate::samples::flipped;
use crate::target;

const PROCESSORS: [&str; 2] = ["gfx900", "gfx1100"];

/// An object for each processor, whose code is `s_nop` with its place in the list.
fn bundle() -> Vec<u8> {
    let (mut table, mut contents) = ([&b"__CLANG_OFFLOAD_BUNDLE__"[..], &2u64.to_le_bytes()].concat(), Vec::new());
    for (index, cpu) in PROCESSORS.iter().enumerate() {
        let object = assembled(cpu, &format!("s_nop {index}")).unwrap().write().unwrap();
        let id = format!("hipv4-amdgcn-amd-amdhsa--{cpu}");
        table.extend([256 + contents.len(), object.len(), id.len()].map(|size| (size as u64).to_le_bytes()).concat());
        table.extend(id.bytes());
        contents.extend(object);
    }
    table.resize(256, 0);
    [table, contents].concat()
}

/// A compressed bundle of version 2 that claims `size` bytes. Both formats can hold their data as it is.
fn compressed(data: &[u8], size: u32, is_zstd: bool) -> Vec<u8> {
    let len = data.len() as u16;
    let (a, b) =
        data.iter().fold((1, 0), |(a, b), &byte| ((a + u32::from(byte)) % 65521, (a + b + u32::from(byte)) % 65521));
    let packed = match is_zstd {
        true => [&b"\x28\xb5\x2f\xfd\0\x38"[..], &(u32::from(len) << 3 | 1).to_le_bytes()[..3], data].concat(),
        false => [&b"\x78\x01\x01"[..], &len.to_le_bytes(), &(!len).to_le_bytes(), data, &(b << 16 | a).to_be_bytes()]
            .concat(),
    };
    let sizes = [24 + packed.len() as u32, size, 0, 0].map(u32::to_le_bytes).concat();
    [&b"CCOB\x02\0"[..], &[is_zstd.into(), 0], &sizes, &packed].concat()
}

fn containers() -> [Vec<u8>; 4] {
    let [zlib, zstd] = [false, true].map(|is_zstd| compressed(&bundle(), bundle().len() as u32, is_zstd));
    let library = [&b"a host's code"[..], &zstd, b"and its data"].concat();
    [bundle(), zlib, zstd, library]
}

fn on(cpu: &str) -> DisassemblyOptions {
    DisassemblyOptions { cpu: Some(target(cpu)), ..Default::default() }
}

#[test]
fn a_listing_has_symbols_and_branch_targets_and_goes_on_after_data() {
    let listing =
        disassembled(&linked(".type f, @function | f: s_branch 1f | .long -1 | 1: s_endpgm"), on("gfx1100")).unwrap();
    let lines = listing.lines().skip_while(|line| !line.ends_with(" <f>:")).skip(1);
    let parts = |line: &str| {
        let (text, comment) = line.split_once("// ").unwrap();
        format!("{} {}", text.trim(), &comment[12..])
    };
    let expected = ["s_branch 1 : BFA00001 <f+0x8>", ".long 0xffffffff : FFFFFFFF", "s_endpgm : BFB00000"];
    assert_eq!(lines.map(parts).collect::<Vec<_>>(), expected);
}

#[test]
fn a_kernel_is_picked_by_its_plain_or_demangled_name() {
    let file = linked(&kernels());
    let show = |name: &str| {
        let options = DisassemblyOptions { descriptors: true, metadata: true, demangle: true, ..Default::default() };
        disassembled(&file, DisassemblyOptions { kernel: Some(name.into()), ..options })
    };
    for name in ["_ZN4demo5countILi3EEEvPi", "count", "demo::count<3>", "void demo::count<3>(int*)"] {
        let listing = show(name).unwrap();
        assert!(listing.contains("<void demo::count<3>(int*)>:") && !listing.contains("fill"), "{listing}");
    }
    let listing = show("fill").unwrap();
    assert!(listing.contains(".amdhsa_next_free_vgpr 8") && listing.contains("global_buffer"), "{listing}");
    assert!(show("fil").unwrap_err().contains("did you mean `fill`?"));
}

#[test]
fn colours_change_no_text() {
    let file = linked(&kernels());
    let coloured = disassembled(&file, DisassemblyOptions { colour: true, ..Default::default() }).unwrap();
    let plain: String = format!("m{coloured}").split('\x1b').map(|part| part.split_once('m').unwrap().1).collect();
    assert!(plain.len() < coloured.len());
    assert_eq!(plain, disassembled(&file, Default::default()).unwrap());
}

#[test]
fn the_processors_of_a_container_are_listed_and_one_is_picked() {
    for file in containers() {
        let listed = disassembled(&file, Default::default()).unwrap();
        for (index, cpu) in PROCESSORS.iter().enumerate() {
            let listing = disassembled(&file, on(cpu)).unwrap();
            assert!(listed.contains(cpu) && listing.contains(&format!("s_nop {index}")), "{listed}{listing}");
            assert_eq!(listing.matches("s_nop").count(), 1);
        }
        assert!(disassembled(&file, on("gfx942")).unwrap_err().contains("only for gfx1100, gfx900"));
    }
}

#[test]
fn a_cut_or_inconsistent_container_is_refused_with_its_place() {
    for file in &containers()[..3] {
        for len in (32..file.len()).step_by(7) {
            let fault = disassembled(&file[..len], on("gfx900")).unwrap_err();
            assert!(fault.contains("bundle at 0x0"), "{len}: {fault}");
        }
    }
    let fault = disassembled(&compressed(&bundle(), u32::MAX, true), on("gfx900")).unwrap_err();
    assert!(fault.contains("its header says 4294967295 bytes"), "{fault}");
    let huge = [&b"CCOB\x03\0\x01\0"[..], &[32, 1 << 40, 0].map(u64::to_le_bytes).concat()].concat();
    assert!(disassembled(&huge, on("gfx900")).unwrap_err().contains("the limit is"));
}

#[test]
fn a_damaged_file_is_shown_or_refused() {
    let mut random = Rng::with_seed(1);
    for file in containers().into_iter().chain([linked(&kernels())]) {
        let shown = (0..200).filter(|round| {
            let options =
                DisassemblyOptions { source: round % 2 == 0, metadata: true, descriptors: true, ..on("gfx1100") };
            disassembled(&flipped(&file, &mut random), options).is_ok()
        });
        assert!(shown.count() < 200);
    }
}
