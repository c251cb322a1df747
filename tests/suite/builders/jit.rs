//! The builder of kernels for any target.

use opsmith::amdgpu::{self, Emit};
use opsmith::emulator::{self, Launch};
use opsmith::jit::{Builder, Kernel, Type, Value};
use opsmith::nvptx;

use super::assert_fault;
use crate::target;

const LANES: u32 = 64;

/// Asserts what `body` stores for each work-item, on an AMD processor of each wave size and on an NVIDIA one.
#[track_caller]
fn assert_results(body: impl for<'k> FnOnce(&'k Builder, Value<'k>) -> Value<'k>, expected: impl Fn(u32) -> i64) {
    let kernel = Kernel::build("k", [LANES, 1, 1], |k| {
        let (results, id) = (k.buffer("results", Type::I64), k.local_id(0));
        results.store(id, body(k, id).cast(Type::I64));
    });
    let kernel = kernel.unwrap();
    let for_amd = |cpu| {
        let code = amdgpu::compile_kernels(&[&kernel], &target(cpu), Emit::CodeObject).unwrap();
        Box::new(amdgpu::emulator::Kernel::new(&code, "k").unwrap()) as Box<dyn emulator::Kernel>
    };
    let ptx = nvptx::compile_kernels(&[&kernel], &nvptx::target("sm_80", None).unwrap()).unwrap();
    let for_nvidia = Box::new(nvptx::emulator::Kernel::new(ptx.as_bytes(), "k").unwrap());
    for runnable in [for_amd("gfx1201"), for_amd("gfx900"), for_nvidia] {
        let mut results = vec![0_i64; LANES as usize];
        Launch::new([1; 3], kernel.workgroup()).buffer(&mut results).run(&*runnable).unwrap();
        assert_eq!(results, (0..LANES).map(&expected).collect::<Vec<_>>());
    }
}

#[test]
fn the_sign_of_a_type_picks_the_operation() {
    fn signed(id: Value<'_>) -> Value<'_> {
        id.cast(Type::I32) - 32
    }
    let own = |id: u32| id as i32 - 32;
    assert_results(|_, id| signed(id) / 5 + (signed(id) >> 1) % 7, |id| (own(id) / 5 + (own(id) >> 1) % 7).into());
    assert_results(|_, id| (id - 32) / 5 + ((id - 32) >> 1), |id| (own(id) as u32 / 5 + (own(id) as u32 >> 1)).into());
    assert_results(|_, id| (-signed(id)).max(3) * !signed(id).abs(), |id| ((-own(id)).max(3) * !own(id).abs()).into());
    assert_results(|_, id| signed(id).lt(0) ^ !(id - 32).lt(9), |id| ((own(id) < 0) ^ (own(id) as u32 >= 9)).into());
    assert_results(|_, id| (id * 9).cast(Type::I8), |id| ((id * 9) as i8).into());
    assert_results(|_, id| (id * 9).cast(Type::U8), |id| ((id * 9) as u8).into());
}

#[test]
fn floats_convert_and_round() {
    fn real(id: Value<'_>) -> Value<'_> {
        id.cast(Type::F32) * 0.75 - 20
    }
    let own = |id: u32| id as f32 * 0.75 - 20.0;
    assert_results(|_, id| (2.0 * real(id).floor()).mul_add(3, 0.5), |id| (6.0 * own(id).floor() + 0.5) as i64);
    assert_results(
        |_, id| real(id).cast(Type::F16).cast(Type::F64).bitcast(Type::I64),
        |id| f64::from(own(id)).to_bits() as i64,
    );
    assert_results(
        |_, id| real(id).cast(Type::BOOL).select(real(id).round_ties_even(), 9),
        |id| own(id).round_ties_even() as i64,
    );
    assert_results(|_, id| id.cast(Type::F16).cast(Type::BF16).cast(Type::F32), i64::from);
}

#[test]
fn variables_leave_branches_and_loops() {
    let steps =
        |id: u32| std::iter::successors(Some(id + 1), |&n| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 }));
    assert_results(
        |k, id| {
            let (n, count, has_met) =
                (k.variable(Type::U32, id + 1), k.variable(Type::U32, 1), k.variable(Type::BOOL, false));
            k.while_loop(
                || n.get().gt(1),
                || {
                    k.if_else((n.get() % 2).eq(0), || n.set(n.get() / 2), || n.set(3 * n.get() + 1));
                    has_met.set(has_met.get() | n.get().eq(40));
                    count.set(count.get() + 1);
                },
            );
            has_met.get().select(count.get() + 1000, count.get())
        },
        |id| steps(id).count() as i64 + 1000 * i64::from(steps(id).skip(1).any(|n| n == 40)),
    );
    assert_results(
        |k, id| {
            k.when(id.ge(10), || k.exit());
            id + 1
        },
        |id| if id < 10 { i64::from(id) + 1 } else { 0 },
    );
}

#[test]
fn a_loop_ends_although_its_counter_would_wrap() {
    assert_results(
        |k, id| {
            let sum = k.variable(Type::U32, 0);
            k.for_steps(id.cast(Type::U8) + 190, 250, 7, |i| {
                k.for_range(0, 2, |j| sum.set(sum.get() + i.cast(Type::U32) + j))
            });
            sum.get()
        },
        |id| (id + 190..250).step_by(7).map(|i| 2 * i64::from(i) + 1).sum(),
    );
}

#[test]
fn arrays_vectors_and_atomics() {
    assert_results(
        |k, id| {
            let (pairs, own, highest) =
                (k.shared(Type::U32.vector(2), LANES), k.private(Type::U32, 4), k.shared(Type::I32, 1));
            pairs.store(id, k.vector(&[id, id * id]) + id.splat(2));
            highest.store(0, -100);
            k.barrier();
            highest.atomic_max(0, -id.cast(Type::I32) - 1);
            k.barrier();
            (0..4).for_each(|at| own.store(at, pairs.load(63 - id).lane(1) + at));
            own.load(id % 4).cast(Type::I32) + highest.load(0)
        },
        |id| i64::from((63 - id) * (64 - id) + id % 4) - 1,
    );
}

#[test]
fn a_wrong_use_is_an_error_at_its_call() {
    let build = |body: &dyn Fn(&Builder)| Kernel::build("k", [1; 3], body);
    assert_fault(build(&|k| _ = k.local_id(0) + k.constant(Type::F32, 1)), line!(), "expected `u32`, found `f32`");
    assert_fault(build(&|k| _ = k.local_id(0) * 1.5), line!(), "`u32` cannot hold 1.5");
    assert_fault(build(&|k| _ = k.local_id(0) + -1), line!(), "`u32` cannot hold -1");
    assert_fault(build(&|k| _ = k.parameter("x", Type::F16) * 70_000), line!(), "`f16` cannot hold 70000");
    assert_fault(build(&|k| _ = k.local_id(0).sqrt()), line!(), "`sqrt` does not exist for `u32`");
    assert_fault(build(&|k| _ = !k.constant(Type::F32, 1)), line!(), "`!` does not exist for `f32`");
    assert_fault(build(&|k| _ = k.global_id(3)), line!(), "not 3");
    assert_fault(build(&|k| k.when(k.local_id(0), || ())), line!(), "a condition is a `bool`");
    assert_fault(build(&|k| k.input("x", Type::U32).store(0, 1)), line!(), "cannot be written");
    assert_fault(build(&|k| _ = k.shared(Type::F64, u32::MAX)), line!(), "1 GiB");
    assert_fault(build(&|k| _ = k.local_id(0).lane(1)), line!(), "no lane 1");
    assert_fault(build(&|k| _ = k.local_id(0).splat(0)), line!(), "not 0");
    assert_fault(build(&|k| _ = k.constant(Type::U32.vector(0), 1)), line!(), "not 0");
    assert_fault(build(&|k| _ = k.local_id(0).bitcast(Type::F64)), line!(), "cannot be taken as `f64`");
    assert_fault(build(&|k| k.for_steps(0, 9, 0, |_| ())), line!(), "above zero");
    assert_fault(Kernel::build("k", [1 << 16, 1 << 16, 1], |_| ()), line!(), "1 to 1024 work-items");
    let escaping = |k: &Builder| {
        let mut inside = k.local_id(0);
        k.for_range(0, 9, |i| inside = i);
        _ = inside + 1;
    };
    assert_fault(build(&escaping), line!() - 2, "after the branch or loop");
    let mixing =
        |outer: &Builder| assert_fault(build(&|k| k.call("f", &[outer.local_id(0)])), line!(), "another kernel");
    build(&mixing).unwrap();
}

#[test]
fn a_fault_of_the_back_end_is_traced_to_its_call() {
    let (kernel, line) = (Kernel::build("k", [1; 3], |k| k.call("llvm.amdgcn.nothing", &[])).unwrap(), line!());
    let first = |faults: opsmith::Faults<opsmith::BuildError>| faults[0].clone();
    assert_fault(amdgpu::compile_kernels(&[&kernel], &target("gfx1100"), Emit::Object).map_err(first), line, "nothing");
    assert_fault(
        nvptx::compile_kernels(&[&kernel], &nvptx::target("sm_80", None).unwrap()).map_err(first),
        line,
        "nothing",
    );
}
