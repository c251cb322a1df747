//! The barriers of a workgroup.

/// How many barriers a workgroup has.
pub const BARRIERS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Barrier {
    /// How many members make it complete, if not all.
    expected: Option<u32>,
    arrived: u32,
    votes: u32,
    /// How often it has completed.
    round: u64,
    /// The votes and the members of the round that completed last.
    outcome: (u32, u32),
}

/// Counts arrivals. A member is whatever the instruction set says: a wave, or a lane.
#[derive(Clone, Default)]
pub struct Barriers {
    each: [Barrier; BARRIERS],
    members: u32,
}

/// Says which round of which barrier some members have arrived at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(usize, u64);

impl Barriers {
    /// Starts afresh, with so many members.
    pub fn reset(&mut self, members: u32) {
        *self = Self { members, ..Self::default() };
    }

    /// Some members arrive, of which `votes` say yes. The barrier completes with `expected` members, or else with all.
    pub fn arrive(&mut self, number: usize, members: u32, votes: u32, expected: Option<u32>) -> Ticket {
        let barrier = &mut self.each[number];
        (barrier.expected, barrier.arrived, barrier.votes) =
            (expected, barrier.arrived + members, barrier.votes + votes);
        let ticket = Ticket(number, barrier.round);
        barrier.complete(self.members);
        ticket
    }

    /// Some members have ended, and nobody waits for them any more.
    pub fn leave(&mut self, members: u32) {
        self.members -= members;
        self.each.iter_mut().for_each(|barrier| barrier.complete(self.members));
    }

    /// Once the ticket's round is complete: how many members said yes, and how many there were.
    pub fn outcome(&self, Ticket(number, round): Ticket) -> Option<(u32, u32)> {
        (self.each[number].round > round).then_some(self.each[number].outcome)
    }
}

impl Barrier {
    fn complete(&mut self, all: u32) {
        if self.arrived > 0 && self.arrived >= self.expected.unwrap_or(all) {
            *self = Self { round: self.round + 1, outcome: (self.votes, self.arrived), ..Self::default() };
        }
    }
}
