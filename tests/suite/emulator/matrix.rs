//! Matrix products, with each element put where AMD's manuals say it lies.

use opsmith::amdgpu::prelude::f16;

use super::{finally, wave};

/// The lanes that hold the element at a row and a column, and its place among the elements of each.
type Placing = fn(usize, usize) -> (Vec<usize>, usize);

/// Multiplies f16 of small integers from v32 and v48, and adds f32 from v16 into v0. The first factor's placing serves
/// the second one transposed.
fn multiplies(processor: &str, code: &str, [side, depth]: [usize; 2], factors: Placing, sums: Placing) {
    let mut random = fastrand::Rng::with_seed(4);
    let mut draw =
        |columns| Vec::from_iter((0..side).map(|_| Vec::from_iter((0..columns).map(|_| f32::from(random.i8(-9..9))))));
    let (a, b, c) = (draw(depth), draw(depth), draw(side));
    let mut rows = [[0_u64; 64]; 64];
    for (first, matrix, placing, bits) in [(32, &a, factors, 16), (48, &b, factors, 16), (16, &c, sums, 32)] {
        for (row, column) in (0..side).flat_map(|row| (0..matrix[0].len()).map(move |column| (row, column))) {
            let ((lanes, place), value) = (placing(row, column), matrix[row][column]);
            let code = if bits == 16 { f16::from_f32(value).to_bits().into() } else { u64::from(value.to_bits()) };
            lanes.into_iter().for_each(|lane| rows[first + place * bits / 32][lane] |= code << (place * bits % 32));
        }
    }
    let mut wave = wave(processor, code);
    rows.iter()
        .enumerate()
        .for_each(|(number, row)| wave.set_register(0, &format!("v{number}"), |lane| row[lane]).unwrap());
    for (row, column) in (0..side).flat_map(|row| (0..side).map(move |column| (row, column))) {
        let (lanes, place) = sums(row, column);
        let expected = c[row][column] + a[row].iter().zip(&b[column]).map(|(a, b)| a * b).sum::<f32>();
        let sum = f32::from_bits(finally(&mut wave, &format!("v{place}"))[lanes[0]] as u32);
        assert_eq!(sum, expected, "{processor}: ({row}, {column})");
    }
}

#[test]
fn the_matrix_unit_multiplies() {
    multiplies(
        "gfx942",
        "v_mfma_f32_32x32x8_f16 v[0:15], v[32:33], v[48:49], v[16:31]",
        [32, 8],
        |row, k| (vec![k / 4 * 32 + row], k % 4),
        |row, column| (vec![row / 4 % 2 * 32 + column], row / 8 * 4 + row % 4),
    );
}

#[test]
fn waves_multiply() {
    multiplies(
        "gfx1100",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[32:39], v[48:55], v[16:23]",
        [16, 16],
        |row, k| (vec![row, row + 16], k),
        |row, column| (vec![row % 2 * 16 + column], row / 2),
    );
    multiplies(
        "gfx1201:64",
        "v_wmma_f32_16x16x16_f16 v[0:3], v[32:33], v[48:49], v[16:19]",
        [16, 16],
        |row, k| (vec![k / 4 * 16 + row], k % 4),
        |row, column| (vec![row / 4 % 2 * 32 + row / 8 * 16 + column], row % 4),
    );
}

#[test]
fn indices_pick_the_partners_of_a_sparse_factor() {
    let mut wave =
        wave("gfx1201", "v_swmmac_i32_16x16x32_iu8 v[0:7], v[8:9], v[10:13], v14 index_key:1 neg_lo:[1,0,0]");
    // Each lane keeps -1 and 2 of its first four elements, at the places 1 and 3.
    let words = [("v8", 0x2ff), ("v9", 0), ("v10", 0x8007_0503), ("v14", 0b1101 << 16), ("v3", 1000)];
    words.into_iter().for_each(|(name, word)| wave.set_register(0, name, |_| word).unwrap());
    assert_eq!(finally(&mut wave, "v3"), [1000 + 2 * (2 * 0x80 - 5); 32]);
}
