//! The block order and uniformity, judged by running functions under lane masks.

use std::fmt::Write;

use opsmith_codegen::analysis::{Cfg, Dominators, Loops, Uniformity, Uses};
use opsmith_codegen::interpreter::Memory;
use opsmith_codegen::ir::{Block, Function, Module, Op};

use crate::{Random, Toy, prepare, read, run_as, run_block, start};

const LANES: usize = 6;

/// Blocks with random edges that pass along two variables and a count of steps, which ends every loop.
fn random_function(random: &mut Random) -> String {
    let count = 3 + random.below(9);
    let forward = |random: &mut Random, from: usize| from + 1 + random.below((count - from - 1).min(4));
    let mut edges = Vec::new();
    for from in 0..count - 1 {
        let first = if from > 0 && random.below(3) == 0 { from - random.below(from.min(4)) } else { from + 1 };
        edges.push([first, forward(random, from)]);
    }
    let mut text = "define i32 @f(i32 %n) {\n".to_owned();
    for at in 0..count {
        let from: Vec<_> = (0..count - 1).filter(|&from| edges[from].contains(&at)).collect();
        writeln!(text, "b{at}:").unwrap();
        for name in ["x", "y", "steps"] {
            let incoming: Vec<_> = from.iter().map(|from| format!("[%{name}{from}.out, %b{from}]")).collect();
            let source =
                if from.is_empty() { "add i32 %n, 1".into() } else { format!("phi i32 {}", incoming.join(",")) };
            writeln!(text, "%{name}{at} = {source}").unwrap();
        }
        let choices = ["%n", "%n", &format!("%x{at}"), &format!("%y{at}"), &format!("%steps{at}"), &format!("%id{at}")];
        let [tested, copied] = [(); 2].map(|()| choices[random.below(choices.len())]);
        let (step, limit) = (random.below(7), if edges.get(at).is_some_and(|it| it[0] <= at) { 30 } else { 1000 });
        writeln!(
            text,
            "%id{at} = call i32 @llvm.toy.lane()
             %x{at}.out = add i32 %x{at}, {step}
             %y{at}.out = xor i32 {copied}, {step}
             %steps{at}.out = add i32 %steps{at}, 1
             %mix{at} = add i32 {tested}, %x{at}.out
             %bits{at} = and i32 %mix{at}, 3
             %wants{at} = icmp ult i32 %bits{at}, 2
             %may{at} = icmp ult i32 %steps{at}, {limit}
             %go{at} = and i1 %wants{at}, %may{at}"
        )
        .unwrap();
        match edges.get(at) {
            Some([first, second]) => writeln!(text, "br i1 %go{at}, label %b{first}, label %b{second}").unwrap(),
            None => writeln!(text, "%sum = add i32 %x{at}, %y{at}\nret i32 %sum\n}}").unwrap(),
        }
    }
    text
}

/// Runs the lanes together as `order_blocks` describes. A uniform value has one register, which all lanes share.
fn run_together(function: &Function, loops: &Loops, uniformity: &Uniformity, arg: u128) -> Vec<Vec<u128>> {
    let (module, memory) = (Module::default(), &mut Memory::new(&Default::default()));
    let mut lanes = vec![start(&module, function, &[arg], memory); LANES];
    let (mut results, mut came_from) = (vec![None; LANES], [Block::ENTRY; LANES]);
    let mut next = 0;
    while next < function.block_count() as u32 {
        let block = Block::from_u32(next);
        next += 1;
        let active: Vec<_> = (0..LANES).filter(|&it| lanes[it].block() == block && results[it].is_none()).collect();
        let Some(&first) = active.first() else { continue };
        let share = |lanes: &mut [opsmith_codegen::interpreter::Thread], values: &[_]| {
            for &value in values.iter().filter(|&&value| !uniformity.is_divergent(value)) {
                let shared = lanes[first].get(value).clone();
                assert!(active.iter().all(|&lane| *lanes[lane].get(value) == shared), "{value} diverges in {function}");
                lanes.iter_mut().for_each(|lane| lane.set(value, shared.clone()));
            }
        };
        let (phis, others) = function.body(block).split_at(function.phis(block).len());
        share(&mut lanes, phis);
        for &lane in &active {
            (results[lane], came_from[lane]) = (run_block(&mut lanes[lane], lane as u128, memory), block);
        }
        share(&mut lanes, others);
        if let Some(id) = loops.innermost(block).filter(|&id| loops[id].latch == block) {
            next = loops[id].header.as_u32();
            let has_left = |from: &Block| (loops[id].header..block).contains(from);
            assert!(uniformity.is_divergent_loop(id) || !came_from.iter().any(has_left), "{id} diverges in {function}");
        }
    }
    results.into_iter().map(|result| result.expect("a lane was left behind")).collect()
}

#[test]
fn lanes_under_masks_get_what_each_gets_alone() {
    let (mut with_loops, mut irreducible) = (0, 0);
    for seed in 0..600 {
        let before = read(&random_function(&mut Random::new(seed)));
        let mut after = before.functions[0].clone();
        let loops = prepare(&mut after);
        irreducible += usize::from(after.may_have(Op::Switch));
        with_loops += usize::from(loops.iter().next().is_some());
        for (_, phi) in after.instructions().filter(|&(_, value)| after[value].op == Op::Phi) {
            assert!(
                after.targets(phi).len() > 1 && after.targets(phi).iter().all(|&it| after.successors(it).len() == 1)
            );
        }
        let uniformity = Uniformity::new(&after, &loops, &Uses::new(&after), &Toy);
        let alone: Vec<_> = (0..LANES).map(|id| run_as(&before, id as u128, &[(seed % 4).into()])).collect();
        assert_eq!(run_together(&after, &loops, &uniformity, (seed % 4).into()), alone, "seed {seed}: {after}");
    }
    assert!(with_loops > 100 && irreducible > 30, "too few loops: {with_loops}, {irreducible} with several entries");
}

#[test]
fn a_counted_loop_stays_uniform_around_a_divergent_branch() {
    let mut module = read(
        "define i32 @f(i32 %n) {
           %id = call i32 @llvm.toy.lane()
           br label %loop
         loop:
           %i = phi i32 [ 0, %0 ], [ %next, %join ]
           %mine = icmp eq i32 %i, %id
           br i1 %mine, label %then, label %join
         then:
           br label %join
         join:
           %flag = phi i32 [ 1, %then ], [ 0, %loop ]
           store i32 %flag, ptr null
           %next = add i32 %i, 1
           %more = icmp ult i32 %next, %n
           br i1 %more, label %loop, label %done
         done:
           ret i32 %next
         }",
    );
    let function = &mut module.functions[0];
    let loops = prepare(function);
    let uniformity = Uniformity::new(function, &loops, &Uses::new(function), &Toy);
    let divergent = function.instructions().filter(|&(_, value)| uniformity.is_divergent(value));
    assert_eq!(divergent.map(|(_, value)| function[value].place.line).collect::<Vec<_>>(), [2, 6, 7, 11, 12]);
    assert!(loops.iter().all(|(id, _)| !uniformity.is_divergent_loop(id)));
}

#[test]
fn a_dominator_is_a_block_that_no_path_avoids() {
    for seed in 0..300 {
        let function = read(&random_function(&mut Random::new(seed))).functions.remove(0);
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&cfg);
        for avoided in function.blocks() {
            let (mut reached, mut work) = (Vec::new(), vec![Block::ENTRY]);
            while let Some(block) = work.pop() {
                if block != avoided && !reached.contains(&block) {
                    reached.push(block);
                    work.extend(function.successors(block));
                }
            }
            for &block in cfg.reverse_postorder() {
                assert_eq!(dominators.dominates(avoided, block), !reached.contains(&block), "seed {seed}");
            }
        }
    }
}
