//! The sizes of image operands, on every generation.

use opsmith::amdgpu::AMDGPU;
use opsmith::{Decoder, Parser};

use crate::samples::bytes;
use crate::target;

#[test]
fn opcodes_and_data_sizes_follow_the_processor() {
    for (processor, text, hex) in [
        ("gfx900", "image_gather4h v[8:11], v4, s[16:23], s[4:7] dmask:0x2", "00 02 08 f1 04 08 24 00"),
        ("gfx900", "image_atomic_cmpswap v[10:12], v3, s[8:15] dmask:0x3 tfe", "00 03 45 f0 03 0a 02 00"),
        ("gfx803", "image_load v[0:3], v0, s[0:7] dmask:0xf d16", "00 0f 00 f0 00 00 00 80"),
        ("gfx810", "image_load v[0:1], v0, s[0:7] dmask:0xf d16", "00 0f 00 f0 00 00 00 80"),
        ("gfx1200", "image_load v0, v1, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D", "00 00 40 d0 00 00 00 00 01 00 00 00"),
    ] {
        let target = target(processor);
        assert_eq!(*Parser::new(&AMDGPU, &target).parse(text).unwrap().1, bytes(hex), "{text}");
        assert_eq!(Decoder::new(&AMDGPU, &target).decode(&bytes(hex)).unwrap().0.to_text(&target), text);
    }
}

#[test]
fn an_address_takes_the_shortest_layout_that_holds_it_or_is_refused_with_its_size() {
    for (processor, address, dim, expected) in [
        ("gfx900", "v[0:1]", "", Ok(8)),
        ("gfx900", "v[0:8]", "", Ok(8)),
        ("gfx900", "v[0:9]", "", Err("`vaddr`")),
        ("gfx900", "[v0, v2]", "", Err("not a list")),
        ("gfx1030", "v[0:5]", "dim:2D", Ok(8)),
        ("gfx1030", "v[0:7]", "dim:2D", Ok(8)),
        ("gfx1030", "v[0:4]", "dim:2D", Err("6")),
        ("gfx1030", "[v0, v2, v4]", "dim:1D", Ok(12)),
        ("gfx1030", "[v0, v2, v4, v6, v8, v10]", "dim:2D", Ok(16)),
        ("gfx1030", "[v0, v2, v4, v6, v[8:9]]", "dim:2D", Err("a list of 6")),
        ("gfx1100", "[v0, v2, v4, v6, v[8:9]]", "dim:2D", Ok(12)),
        ("gfx1200", "[v0, v2, v4, v[6:8]]", "dim:2D", Ok(12)),
        ("gfx1200", "v[0:5]", "dim:2D", Err("a list of 4")),
    ] {
        let text = format!("image_sample_d v0, {address}, s[0:7], s[0:3] dmask:1 {dim}");
        let size = Parser::new(&AMDGPU, &target(processor)).parse(&text).map(|(_, encoded)| encoded.len());
        match expected {
            Ok(expected) => assert_eq!(size, Ok(expected), "{processor}: {text}"),
            Err(reason) => {
                assert!(size.as_ref().is_err_and(|error| error.message().contains(reason)), "{text}: {size:?}")
            }
        }
    }
}
