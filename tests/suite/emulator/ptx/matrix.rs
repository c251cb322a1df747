//! Matrices in the registers of a warp. The layouts here are written out as the manual has them, shape by shape.

use opsmith::nvptx::semantics::{FloatFormat, Rounding};

use super::{each, run, run_on, warp};

/// The row and the column of a lane's element.
type Layout = fn(u32, u32) -> (u32, u32);

fn size(ty: &str) -> u32 {
    ty.trim_start_matches(char::is_alphabetic).parse().unwrap()
}

fn code(ty: &str, value: i32) -> u64 {
    let float = |format: FloatFormat| format.encode(value.into(), Rounding::Nearest);
    match ty {
        "f16" => float(FloatFormat::F16),
        "bf16" => float(FloatFormat::BF16),
        "f32" | "tf32" => float(FloatFormat::F32),
        "f64" => float(FloatFormat::F64),
        _ => value as u64 & u64::MAX >> (64 - size(ty)),
    }
}

/// Small numbers that every type holds, and that differ with the place and the `salt`.
fn element(ty: &str, salt: u32, (row, column): (u32, u32)) -> i32 {
    let noise = (row * 131 + column * 71 + salt).wrapping_mul(0x9e37_79b9) >> 29;
    if ty == "b1" { noise as i32 % 2 } else { noise as i32 - if ty.starts_with('u') { 0 } else { 3 } }
}

/// The registers from `first` on for `count` elements, and the value of each in each lane.
fn registers(ty: &str, first: u32, count: u32, value: impl Fn(u32, u32) -> i32) -> Vec<(String, Vec<u64>)> {
    let together = (32 / size(ty)).max(1);
    let word =
        |lane, index| (0..together).map(|at| code(ty, value(lane, index * together + at)) << (at * size(ty))).sum();
    let name = |index| format!("%r{}{}", if ty == "f64" { "d" } else { "" }, first + index);
    (0..count / together).map(|index| (name(index), (0..32).map(|lane| word(lane, index)).collect())).collect()
}

/// Runs an `mma` whose operands are d, a, b and c, and then `more` with `%r39` set by `metadata`.
fn check(mnemonic: &str, [d, a, b, c]: [Vec<(String, Vec<u64>)>; 4], more: &str, metadata: impl Fn(usize) -> u64) {
    let list = |all: &[(String, _)]| format!("{{{}}}", Vec::from_iter(all.iter().map(|it| it.0.as_str())).join(", "));
    let line = format!("{mnemonic} {}, {}, {}, {}{more}; mov.b32 %r39, 0;", list(&d), list(&a), list(&b), list(&c));
    let mut warp = warp("sm_90", &line);
    warp.set_register(0, "%r39", metadata).unwrap();
    a.iter().chain(&b).chain(&c).for_each(|(name, values)| warp.set_register(0, name, |lane| values[lane]).unwrap());
    warp.step().unwrap();
    d.iter().for_each(|(name, values)| assert_eq!(warp.register(0, name).as_ref(), Some(values), "{name} of {line}"));
}

const SUM: Layout = |lane, i| (lane / 4 + 8 * (i / 2), lane % 4 * 2 + i % 2);

#[test]
fn dense_products() {
    #[rustfmt::skip]
    let cases: [(&str, [&str; 3], Layout, Layout); 11] = [
        ("8 4", ["f64", "f64", "f64"], |l, _| (l / 4, l % 4), |l, _| (l % 4, l / 4)),
        ("8 16", ["s32", "s8", "u8"], |l, i| (l / 4, l % 4 * 4 + i), |l, i| (l % 4 * 4 + i, l / 4)),
        ("8 128", ["s32", "b1", "b1"], |l, i| (l / 4, l % 4 * 32 + i), |l, i| (l % 4 * 32 + i, l / 4)),
        ("16 4", ["f32", "tf32", "tf32"], |l, i| (l / 4 + 8 * i, l % 4), |l, _| (l % 4, l / 4)),
        ("16 8", ["f32", "tf32", "tf32"], |l, i| (l / 4 + 8 * (i % 2), l % 4 + 4 * (i / 2)), |l, i| (l % 4 + 4 * i, l / 4)),
        ("16 8", ["f16", "f16", "f16"], |l, i| (l / 4 + 8 * (i / 2), l % 4 * 2 + i % 2), |l, i| (l % 4 * 2 + i, l / 4)),
        ("16 16", ["f32", "bf16", "bf16"], |l, i| (l / 4 + 4 * (i & 2), l % 4 * 2 + i % 2 + 2 * (i & 4)),
            |l, i| (l % 4 * 2 + i % 2 + 4 * (i & 2), l / 4)),
        ("16 16", ["f64", "f64", "f64"], |l, i| (l / 4 + 8 * (i % 2), l % 4 + 2 * (i & 6)), |l, i| (l % 4 + 4 * i, l / 4)),
        ("16 32", ["s32", "u8", "s8"], |l, i| (l / 4 + 2 * (i & 4), l % 4 * 4 + i % 4 + 2 * (i & 8)),
            |l, i| (l % 4 * 4 + i % 4 + 4 * (i & 4), l / 4)),
        ("16 64", ["s32", "s4", "u4"], |l, i| (l / 4 + (i & 8), l % 4 * 8 + i % 8 + 2 * (i & 16)),
            |l, i| (l % 4 * 8 + i % 8 + 4 * (i & 8), l / 4)),
        ("16 256", ["s32", "b1", "b1"], |l, i| (l / 4 + (i & 32) / 4, l % 4 * 32 + i % 32 + 2 * (i & 64)),
            |l, i| (l % 4 * 32 + i % 32 + 4 * (i & 32), l / 4)),
    ];
    for (sizes, [sum, left, right], of_a, of_b) in cases {
        let [m, k] = [0, 1].map(|index| sizes.split(' ').nth(index).unwrap().parse::<u32>().unwrap());
        let times = |a, b| if left == "b1" { a ^ b } else { a * b };
        let result = |(row, column)| {
            let products = (0..k).map(|step| times(element(left, 1, (row, step)), element(right, 2, (step, column))));
            products.sum::<i32>() + element(sum, 3, (row, column))
        };
        let operands = [
            registers(sum, 0, m / 4, |lane, i| result(SUM(lane, i))),
            registers(left, 8, m * k / 32, |lane, i| element(left, 1, of_a(lane, i))),
            registers(right, 16, k / 4, |lane, i| element(right, 2, of_b(lane, i))),
            registers(sum, 24, m / 4, |lane, i| element(sum, 3, SUM(lane, i))),
        ];
        let step = if left == "b1" { ".xor.popc" } else { "" };
        check(&format!("mma.sync.aligned.m{m}n8k{k}.row.col.{sum}.{left}.{right}.{sum}{step}"), operands, "", |_| 0);
    }
}

#[test]
fn four_products_of_halves() {
    let line: Layout = |lane, i| (lane % 4 + lane / 16 * 4, i);
    let across: Layout = |lane, i| (i + lane / 16 * 4, lane % 4);
    let single: Layout = |lane, i| ((lane & 1) + (i & 2) + lane / 16 * 4, (i & 4) + (lane & 2) + (i & 1));
    let cases = [
        ("row.col", line, line, "f16", "f16"),
        ("col.row", across, across, "f32", "f16"),
        ("row.row", line, across, "f32", "f32"),
    ];
    for (majors, of_a, of_b, d, c) in cases {
        let at = |salt, lane: u32, place| element("f16", salt + 7 * (lane % 16 / 4), place);
        let of = |ty| if ty == "f16" { line } else { single };
        let result = |lane, (row, column)| {
            (0..4).map(|step| at(1, lane, (row, step)) * at(2, lane, (column, step))).sum::<i32>()
                + at(3, lane, (row, column))
        };
        let operands = [
            registers(d, 0, 8, |lane, i| result(lane, of(d)(lane, i))),
            registers("f16", 8, 4, |lane, i| at(1, lane, of_a(lane, i))),
            registers("f16", 16, 4, |lane, i| at(2, lane, of_b(lane, i))),
            registers(c, 24, 8, |lane, i| at(3, lane, of(c)(lane, i))),
        ];
        check(&format!("mma.sync.aligned.m8n8k4.{majors}.{d}.f16.f16.{c}"), operands, "", |_| 0);
    }
}

#[test]
fn sparse_products() {
    // The first layout is that of the stored half of `a`, and the last has the row and the chunk of each nibble.
    #[rustfmt::skip]
    let cases: [(u32, &str, &str, u32, Layout, Layout, Layout); 4] = [
        (32, "f32", "f16", 1, |l, i| (l / 4 + 4 * (i & 2), l % 4 * 2 + i % 2 + 2 * (i & 4)),
            |l, i| (l % 4 * 2 + i % 2 + 4 * (i & 6), l / 4), |l, i| (l / 4 + 2 * (i & 4), l % 2 * 4 + i % 4)),
        (8, "f32", "tf32", 2, |l, i| (l / 4 + 8 * i, l % 4), |l, i| (l % 4 + 4 * i, l / 4), |l, i| (l / 4 + 2 * (i & 4), i % 4)),
        (64, "s32", "s8", 0, |l, i| (l / 4 + 2 * (i & 4), l % 4 * 4 + i % 4 + 2 * (i & 8)),
            |l, i| (l % 4 * 4 + i % 4 + 4 * (i & 12), l / 4), |l, i| (l / 4 + l % 2 * 8, (l & 2) * 4 + i)),
        (64, "s32", "s4", 1, |l, i| (l / 4 + (i & 8), l % 4 * 8 + i % 8),
            |l, i| (l % 4 * 8 + i % 8 + 4 * (i & 8), l / 4), |l, i| (l / 4 + l % 2 * 8, i)),
    ];
    for (k, sum, ty, selector, of_a, of_b, of_nibble) in cases {
        let choices: &[u32] = if ty == "tf32" { &[4, 14] } else { &[4, 8, 9, 12, 13, 14] };
        let nibble = |place| choices[element("u8", 4, place) as usize % choices.len()];
        let column = |row, stored: u32| match ty {
            "tf32" => 2 * stored + nibble((row, stored)) / 14,
            "s4" => stored / 4 * 8 + (nibble((row, stored / 4)) >> (stored & 2) & 3) * 2 + stored % 2,
            _ => stored / 2 * 4 + (nibble((row, stored / 2)) >> (stored % 2 * 2) & 3),
        };
        let result =
            |(row, n)| (0..k / 2).map(|at| element(ty, 1, (row, at)) * element(ty, 2, (column(row, at), n))).sum();
        let operands = [
            registers(sum, 0, 4, |lane, i| result(SUM(lane, i))),
            registers(ty, 8, k / 4, |lane, i| element(ty, 1, of_a(lane, i))),
            registers(ty, 16, k / 4, |lane, i| element(ty, 2, of_b(lane, i))),
            registers(sum, 24, 4, |_, _| 0),
        ];
        let holders = match ty {
            "tf32" => 1,
            "s8" => 4,
            _ => 2,
        };
        let word = |lane: u32| (0..8).map(|i| u64::from(nibble(of_nibble(lane, i))) << (4 * i)).sum();
        let metadata = |lane: usize| if lane as u32 % 4 / holders == selector { word(lane as u32) } else { 0 };
        let mnemonic = format!("mma.sp.sync.aligned.m16n8k{k}.row.col.{sum}.{ty}.{ty}.{sum}");
        check(&mnemonic, operands, &format!(", %r39, {selector}"), metadata);
    }
}

#[test]
fn rows_are_loaded_stored_and_transposed() {
    // Each half holds its own index, and lane `t` names the row `15 - t`. The other lanes name no memory.
    let fill = ".shared .align 16 .b16 x[128]; mov.u32 %r1, x; mad.lo.u32 %r2, %t, 8, %r1; mad.lo.u32 %r3, %t, 0x40004, 0x10000;
        add.u32 %r4, %r3, 0x20002; st.shared.v2.b32 [%r2], {%r3, %r4}; mad.lo.s32 %r1, %t, -16, %r1; add.u32 %r1, %r1, 240;";
    let run = |code: &str| run(32, "", &format!("{fill}{}", code.replace('#', ".sync.aligned.m8n8")));
    let pair = |half: fn(u32, u32) -> u32| each(32, |t| half(t / 4, t % 4 * 2) | half(t / 4, t % 4 * 2 + 1) << 16);
    let (plain, turned) = (pair(|row, column| 8 * (7 - row) + column), pair(|row, column| 8 * (7 - column) + row));
    assert_eq!(run("ldmatrix#.x2.shared.b16 {%r5, %r0}, [%r1];"), plain);
    assert_eq!(run("ldmatrix#.x2.trans.shared.b16 {%r5, %r0}, [%r1];"), turned);
    assert_eq!(run("ldmatrix#.x2.shared.b16 {%r5, %r0}, [%r1]; movmatrix#.trans.b16 %r0, %r0;"), turned);
    let swapped = "ldmatrix#.x2.shared.b16 {%r5, %r6}, [%r1]; stmatrix#.x2.trans.shared.b16 [%r1], {%r6, %r5};";
    assert_eq!(run(&format!("{swapped} ldmatrix#.x1.shared.b16 {{%r0}}, [%r1];")), turned);
}

#[test]
fn tiles_are_loaded_multiplied_and_stored() {
    const STRIDE: u32 = 128;
    let cases = [
        ([16, 16, 16], "f16", "f32", [8, 8, 8], ["row", "row", "col", "row"]),
        ([32, 8, 16], "f16", "f16", [8, 8, 4], ["col", "row", "row", "col"]),
        ([8, 32, 16], "bf16", "f32", [2, 8, 8], ["col", "col", "col", "col"]),
        ([8, 32, 16], "s8", "s32", [1, 4, 8], ["col", "row", "row", "row"]),
        ([16, 16, 8], "tf32", "f32", [4, 4, 8], ["row", "col", "row", "col"]),
        ([8, 8, 4], "f64", "f64", [1, 1, 2], ["col", "row", "col", "row"]),
        ([8, 8, 32], "u4", "s32", [1, 1, 2], ["row", "col", "col", "row"]),
    ];
    for ([m, n, k], ty, sum, counts, majors) in cases {
        let mut data = vec![0_u32; 4 << 12];
        let bit = |index: usize, ty, (row, column)| {
            let at = if majors[index] == "row" { row * STRIDE + column } else { column * STRIDE + row };
            (index << 17) + (at * size(ty)) as usize
        };
        let places = |rows, columns| (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)));
        let put = |data: &mut [u32], index, ty, place, value| {
            let (at, shifted) = (bit(index, ty, place) / 32, code(ty, value) << (bit(index, ty, place) % 32));
            (data[at], data[at + 1]) = (data[at] | shifted as u32, data[at + 1] | (shifted >> 32) as u32);
        };
        for (index, ty, rows, columns) in [(0, ty, m, k), (1, ty, k, n), (2, sum, m, n)] {
            places(rows, columns).for_each(|place| put(&mut data, index, ty, place, element(ty, index as u32, place)));
        }
        let mut expected = data.clone();
        for (row, column) in places(m, n) {
            let products = (0..k).map(|step| element(ty, 0, (row, step)) * element(ty, 1, (step, column)));
            put(&mut expected, 3, sum, (row, column), products.sum::<i32>() + element(sum, 2, (row, column)));
        }
        let name = |number| format!("%r{}{number}", if ty == "f64" { "d" } else { "" });
        let [a, b, c] = [0, 1, 2].map(|index| {
            format!("{{{}}}", Vec::from_iter((0..counts[index]).map(|at| name(8 * index + at))).join(", "))
        });
        let (words, [major_a, major_b, major_c, major_d]) = (format!("sync.aligned.m{m}n{n}k{k}"), majors);
        let types = if ty == "f16" { format!("{sum}.{sum}") } else { format!("{sum}.{ty}.{ty}.{sum}") };
        let code = format!(
            "wmma.load.a.{words}.{major_a}.{ty} {a}, [%data], {STRIDE}; wmma.load.b.{words}.{major_b}.{ty} {b}, [%data+16384], {STRIDE};
            wmma.load.c.{words}.{major_c}.global.{sum} {c}, [%data+32768], {STRIDE};
            wmma.mma.{words}.{major_a}.{major_b}.{types} {c}, {a}, {b}, {c};
            wmma.store.d.{words}.{major_d}.{sum} [%data+49152], {c}, {STRIDE};"
        );
        run_on(&mut data, 32, "", &code).unwrap();
        assert!(data == expected, "{code}");
    }
}
