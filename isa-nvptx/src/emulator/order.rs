//! The order in which the paths of a warp run, so that they meet again where their branches do.

use smallvec::SmallVec;

pub(super) type Edges = SmallVec<[u32; 2]>;

/// The rank of each instruction of a function, which starts at the first. Apart from the jumps that close loops, an
/// instruction ranks after all that lead to it, and a loop ranks wholly before what follows it.
pub(super) fn ranks(successors: &[Edges]) -> Vec<u32> {
    let order = reverse_postorder(successors);
    let mut ranks = vec![u32::MAX; successors.len()];
    (0..).zip(&order).for_each(|(rank, &node)| ranks[node as usize] = rank);
    // From here on, an instruction goes by that first rank.
    let mut predecessors = vec![Edges::new(); order.len()];
    for (rank, &node) in (0..).zip(&order) {
        successors[node as usize].iter().for_each(|&next| predecessors[ranks[next as usize] as usize].push(rank));
    }
    let (members, outermost) = loops(&predecessors);
    let mut left: Vec<_> = (0..order.len() as u32).rev().filter(|&node| outermost[node as usize] == node).collect();
    for rank in 0.. {
        let Some(node) = left.pop() else { break };
        ranks[order[node as usize] as usize] = rank;
        left.extend(members[node as usize].iter().rev());
    }
    ranks
}

/// Visiting the last successor first keeps the result close to the order of the text.
fn reverse_postorder(successors: &[Edges]) -> Vec<u32> {
    let (mut is_seen, mut order) = (vec![false; successors.len()], Vec::new());
    let mut stack = vec![(0, successors[0].iter())];
    is_seen[0] = true;
    while let Some((node, left)) = stack.last_mut() {
        match left.next_back() {
            Some(&next) if std::mem::replace(&mut is_seen[next as usize], true) => {}
            Some(&next) => stack.push((next, successors[next as usize].iter())),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// For nodes in reverse postorder: what each loop's header contains, in order and with an inner loop as its header; and
/// for each node a loop around it, or else itself.
fn loops(predecessors: &[Edges]) -> (Vec<Edges>, Vec<u32>) {
    let mut around: Vec<_> = (0..predecessors.len() as u32).collect();
    let mut members = vec![Edges::new(); predecessors.len()];
    for header in (0..predecessors.len()).rev() {
        let mut left = predecessors[header].to_vec();
        while let Some(mut node) = left.pop() {
            while around[node as usize] != node {
                around[node as usize] = around[around[node as usize] as usize];
                node = around[node as usize];
            }
            if node > header as u32 {
                around[node as usize] = header as u32;
                members[header].push(node);
                left.extend(&predecessors[node as usize]);
            }
        }
        members[header].sort_unstable();
    }
    (members, around)
}
