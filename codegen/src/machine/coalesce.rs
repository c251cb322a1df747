//! Joins the two sides of copies into groups that take one place.

use std::cmp::Reverse;

use opsmith_core::Virtual;

use super::liveness::{Liveness, Segment, Segments, UNKNOWN, weight};
use super::{Code, Life, RegisterFile};

/// For each register, the one whose place it takes, and the word of that at which it starts.
pub(super) struct Groups(Vec<(u32, u8)>);

impl Groups {
    /// Afterwards the words of a group's leader hold the segments of all its members, and its weight is theirs. Only
    /// registers with a life that `may_join` do.
    pub fn new(code: &Code, files: &[RegisterFile], liveness: &mut Liveness, may_join: impl Fn(Life) -> bool) -> Self {
        let mut groups = Self((0..code.shapes.len() as u32).map(|id| (id, 0)).collect());
        // An input that lives longer could get in the way of a register that is pinned to the same place.
        let has_pins = code.shapes.iter().any(|shape| matches!(shape.life, Life::Pinned(_)));
        let mut moves = std::mem::take(&mut liveness.moves);
        moves.sort_by_key(|copy| Reverse(copy.depth));
        moves.retain(|copy| {
            let (mut host, mut guest) = (groups.find(copy.to), groups.find(copy.from));
            let rank = |(id, _): (u32, u8)| (code.shapes[id as usize].width, code.shapes[id as usize].pin().is_some());
            if rank(host) < rank(guest) {
                (host, guest) = (guest, host);
            }
            let (outer, inner) = (code.shapes[host.0 as usize], code.shapes[guest.0 as usize]);
            let Some(offset) = host.1.checked_sub(guest.1).filter(|_| host.0 != guest.0) else { return host != guest };
            let fits = offset + inner.width <= outer.width
                && u32::from(offset).is_multiple_of(RegisterFile::of(files, inner.bank).alignment(inner.width))
                && may_join(inner.life)
                && may_join(outer.life)
                && inner.pin().is_none()
                && (outer.pin().is_none() || !has_pins);
            let words = (0..u32::from(inner.width)).map(|word| {
                let first = |id: u32| liveness.first_words[id as usize] + word;
                [(first(host.0) + u32::from(offset)) as usize, first(guest.0) as usize]
            });
            if !fits || words.clone().any(|[host, guest]| clash(&liveness.words[host], &liveness.words[guest])) {
                return true;
            }
            for [host, guest] in words {
                let guest = std::mem::take(&mut liveness.words[guest]);
                merge(&mut liveness.words[host], guest);
            }
            groups.0[guest.0 as usize] = (host.0, offset);
            // The copy itself is gone.
            let [own, added] = [host.0, guest.0].map(|id| liveness.weights[id as usize]);
            liveness.weights[host.0 as usize] = own.saturating_add(added).saturating_sub(2 * weight(copy.depth)).max(1);
            false
        });
        liveness.moves = moves;
        groups
    }

    /// The leader of a register's group, and the word of the leader at which `register` starts.
    pub fn find(&mut self, register: Virtual) -> (u32, u8) {
        let (leader, offset) = self.leader(register.id);
        (leader, offset + register.offset)
    }

    pub fn leader(&mut self, mut id: u32) -> (u32, u8) {
        let mut offset = 0;
        while let (parent, own) = self.0[id as usize]
            && parent != id
        {
            let (above, further) = self.0[parent as usize];
            self.0[id as usize] = (above, own + further);
            (id, offset) = (above, offset + own + further);
        }
        (id, offset)
    }
}

/// The positions of the segments that overlap `segment`.
fn overlapping(segments: &[Segment], segment: Segment) -> std::ops::Range<usize> {
    let first = segments.partition_point(|other| other.end <= segment.start);
    first..first + segments[first..].iter().take_while(|other| other.start < segment.end).count()
}

fn clash(one: &[Segment], other: &[Segment]) -> bool {
    let (few, many) = if one.len() < other.len() { (one, other) } else { (other, one) };
    few.iter().any(|&own| {
        many[overlapping(many, own)].iter().any(|other| other.content != own.content || own.content == UNKNOWN)
    })
}

fn merge(into: &mut Segments, mut from: Segments) {
    if into.len() < from.len() {
        std::mem::swap(into, &mut from);
    }
    for mut segment in from {
        let mut joined = overlapping(into, segment);
        // The source of a copy runs into its destination, whose segment can then grow where it is.
        joined.end += usize::from(
            into.get(joined.end).is_some_and(|next| (next.start, next.content) == (segment.end, segment.content)),
        );
        for other in &into[joined.clone()] {
            (segment.start, segment.end) = (segment.start.min(other.start), segment.end.max(other.end));
        }
        if joined.is_empty() {
            into.insert(joined.start, segment);
        } else {
            into[joined.start] = segment;
            into.drain(joined.start + 1..joined.end);
        }
    }
}
