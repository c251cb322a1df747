//! Writes a tiled matrix multiply from the instruction structs, and runs it on the CPU.
//!
//! The builder places the registers, adds the waits and the nops, and writes the descriptor and the metadata.

use opsmith::amdgpu::{self, Emit, KernelBuilder, instructions::*, prelude::*, processors::Gfx1100};
use opsmith::emulator::Launch;

/// A workgroup computes a square of the result with so many elements along each side.
const TILE: u32 = 16;
const TILE_ROW_BYTES: u32 = 4 * TILE;

/// `c = a * b` for square matrices of `n` by `n` floats, where `n` is a multiple of `TILE`.
fn matmul() -> KernelBuilder<Gfx1100> {
    let mut k = KernelBuilder::<Gfx1100>::for_processor("matmul", [TILE, TILE, 1]);
    let ([c, a, b], n) = (["c", "a", "b"].map(|name| k.buffer(name)), k.value("n", 4));
    let ([x, y], [tile_x, tile_y]) = ([0, 1].map(|axis| k.local_id(axis)), [0, 1].map(|axis| k.group_id(axis)));
    let [a_tile, b_tile] = [(); 2].map(|()| Offset(k.shared(TILE * TILE_ROW_BYTES) as i32));

    // Each of these is the byte offset of the element in row `row` and column `column`.
    let (row, column) = (k.vgpr(), k.vgpr());
    k.push(VMadU32U24::new(row, tile_y, TILE, y));
    k.push(VMadU32U24::new(column, tile_x, TILE, x));
    let [in_a, in_b, in_c] = [(row, x), (y, column), (row, column)].map(|(row, column)| {
        let offset = k.vgpr();
        k.push(VMadU32U24::new(offset, row, n, column));
        k.push(VLshlrevB32::new(offset, 2, offset));
        offset
    });
    let [tile_row, tile_column, in_tile] = [(); 3].map(|()| k.vgpr());
    k.push(VMulU32U24::new(tile_row, TILE_ROW_BYTES, y));
    k.push(VLshlrevB32::new(tile_column, 2, x));
    k.push(VOrB32::new(in_tile, tile_row, tile_column));

    // Physical registers mix freely with virtual ones.
    let (sum, done, b_step) = (v(1), s(20), k.sgpr());
    k.push(VMovB32::new(sum, 0));
    k.push(SMovB32::new(done, 0));
    k.push(SMulI32::new(b_step, n, TILE_ROW_BYTES as i32));

    let next_tile = k.here();
    let loaded = [k.vgpr(), k.vgpr()];
    k.push(GlobalLoadB32::new(loaded[0], in_a, a));
    k.push(GlobalLoadB32::new(loaded[1], in_b, b));
    k.push(DsStoreB32 { offset: a_tile, ..DsStoreB32::new(in_tile, loaded[0]) });
    k.push(DsStoreB32 { offset: b_tile, ..DsStoreB32::new(in_tile, loaded[1]) });
    k.push(SBarrier::new());
    for first in (0..TILE as i32).step_by(4) {
        let (of_a, of_b) = (k.vgprs(4), k.vgprs(4));
        k.push(DsLoadB128 { offset: Offset(a_tile.0 + 4 * first), ..DsLoadB128::new(of_a, tile_row) });
        for i in 0..4 {
            let offset = Offset(b_tile.0 + (first + i32::from(i)) * TILE_ROW_BYTES as i32);
            k.push(DsLoadB32 { offset, ..DsLoadB32::new(of_b.at(i), tile_column) });
        }
        (0..4).for_each(|i| k.push(VFmacF32::new(sum, of_a.at(i), of_b.at(i))));
    }
    k.push(SBarrier::new());
    k.push(VAddNcU32::new(in_a, TILE_ROW_BYTES, in_a));
    k.push(VAddNcU32::new(in_b, b_step, in_b));
    k.push(SAddU32::new(done, done, TILE));
    k.push(SCmpLtU32::new(done, n));
    k.push(SCbranchScc1::new(next_tile));

    k.push(GlobalStoreB32::new(in_c, sum, c));
    k.push(SEndpgm::new());
    k
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const N: usize = 32;
    let [a, b] = [7, 5].map(|period| (0..N * N).map(|at| (at % period) as f32).collect::<Vec<_>>());
    let mut c = vec![0.0_f32; N * N];

    let kernel = amdgpu::emulator::Kernel::new(&matmul().finish(Emit::CodeObject)?, "matmul")?;
    let tiles = N as u32 / TILE;
    Launch::new([tiles, tiles, 1], [TILE, TILE, 1]).buffer(&mut c).input(&a).input(&b).value(N as u32).run(&kernel)?;
    for (at, &element) in c.iter().enumerate() {
        assert_eq!(element, (0..N).map(|i| a[at / N * N + i] * b[i * N + at % N]).sum::<f32>());
    }

    let assembly = String::from_utf8(matmul().finish(Emit::Assembly)?)?;
    let waits = assembly.lines().filter(|line| line.contains("s_waitcnt")).count();
    println!("the product is right; the builder has added {waits} waits");
    Ok(())
}
