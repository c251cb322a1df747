//! The span of the code over which each virtual register must keep its place.

use opsmith_core::Role;

use super::{Code, Item};

/// The moments from the first to the last, both included. Item `n` reads at `2n + 2` and writes at `2n + 3`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub const EMPTY: Self = Self { first: u32::MAX, last: 0 };

    /// When item `index` needs an operand's registers.
    pub fn of(index: usize, role: Role) -> Self {
        let read = 2 * index as u32 + 2;
        match role {
            Role::Use | Role::Tied(_) => Self { first: read, last: read },
            Role::Def => Self { first: read + 1, last: read + 1 },
            Role::EarlyClobber => Self { first: read, last: read + 1 },
        }
    }

    pub fn is_empty(self) -> bool {
        self.first > self.last
    }

    pub fn cover(&mut self, other: Self) {
        *self = Self { first: self.first.min(other.first), last: self.last.max(other.last) };
    }

    fn holds(self, moment: u32) -> bool {
        (self.first..=self.last).contains(&moment)
    }
}

/// For each virtual register, the span from its first mention to its last. An input starts before the code.
pub(super) fn mentions(code: &Code) -> Vec<Span> {
    let start = |input: Option<u32>| input.map_or(Span::EMPTY, |_| Span { first: 0, last: 0 });
    let mut spans: Vec<_> = code.shapes.iter().map(|shape| start(shape.input)).collect();
    for (index, item) in code.items().enumerate() {
        item.each_virtual(|register, role| spans[register.id as usize].cover(Span::of(index, role)));
    }
    spans
}

/// Widens each span over the loops that it enters or leaves: the next round needs what came from outside, and lanes
/// that have left hold on to what they take with them.
pub(super) fn widen_over_loops(code: &Code, spans: &mut [Span]) {
    let mut label_places = vec![None; code.label_count()];
    let mut loop_ends = vec![None; code.items().len()];
    for (index, item) in code.items().enumerate() {
        if let Item::Label(label) = item {
            label_places[label.0 as usize] = Some(index);
        } else if let Some(start) = item.target().and_then(|label| label_places[label.0 as usize]) {
            loop_ends[start] = Some(index);
        }
    }

    // Each loop with the one around it, and the innermost loop at each item.
    let mut loops: Vec<(Span, Option<usize>)> = Vec::new();
    let mut innermost = Vec::with_capacity(loop_ends.len());
    let mut current = None;
    for (index, end) in loop_ends.into_iter().enumerate() {
        let first = Span::of(index, Role::Use).first;
        while let Some((_, outer)) = current.map(|id: usize| loops[id]).filter(|(span, _)| span.last < first) {
            current = outer;
        }
        if let Some(end) = end {
            loops.push((Span { first, last: Span::of(end, Role::Def).last }, current));
            current = Some(loops.len() - 1);
        }
        innermost.push(current);
    }

    for span in spans.iter_mut().filter(|span| !span.is_empty()) {
        let Span { first, last } = *span;
        for (here, there) in [(first, last), (last, first)] {
            let mut around = (here / 2).checked_sub(1).and_then(|index| innermost[index as usize]);
            while let Some((body, outer)) = around.map(|id| loops[id]).filter(|(body, _)| !body.holds(there)) {
                span.cover(body);
                around = outer;
            }
        }
    }
}
