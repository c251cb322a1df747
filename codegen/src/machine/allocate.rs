//! Gives each group of virtual registers the lowest aligned run of physical ones that is free while it lives.

use opsmith_core::Bank;

use super::coalesce::Groups;
use super::liveness::Liveness;
use super::occupancy::{MAX_REGISTERS, Occupancy, Set};
use super::spill::{Spiller, spill};
use super::{Code, check_allocation};

const UNPLACED: u32 = u32::MAX;

/// The registers of one bank that the allocator may hand out.
#[derive(Clone, Copy, Debug)]
pub struct RegisterFile {
    /// The bank.
    pub bank: Bank,
    /// How many registers, from the first on. Only 256 are used.
    pub count: u32,
    /// A tuple is aligned to its size rounded up to a power of two, but to no more than this.
    pub max_alignment: u32,
    /// Whether all lanes share each register.
    pub is_shared: bool,
    /// The first of some registers that the code uses by their numbers, and how many they are.
    pub reserved: (u32, u32),
}

impl RegisterFile {
    /// What the first of `width` registers must be a multiple of.
    pub fn alignment(&self, width: u8) -> u32 {
        u32::from(width).next_power_of_two().min(self.max_alignment)
    }

    pub(super) fn of(files: &[Self], bank: Bank) -> &Self {
        files.iter().find(|file| file.bank == bank).expect("each bank has a register file")
    }
}

/// One instruction needs more registers than a file holds, or the spiller has no room left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exhausted {
    /// The bank that ran out.
    pub bank: Bank,
}

/// Replaces every virtual register of `code` with physical ones. Returns how many of each file are used.
///
/// `files` must hold the bank of every virtual register, each before those that it spills to. Copies stay, even those
/// that now move nothing. With `verify`, a result that [`check_allocation`] finds wrong is a panic.
pub fn allocate(
    code: &mut Code,
    files: &[RegisterFile],
    spiller: &mut dyn Spiller,
    verify: bool,
) -> Result<Vec<u32>, Exhausted> {
    let mut rounds = vec![0; files.len()];
    loop {
        let mut placer = Placer::new(code, files);
        let used: Result<Vec<_>, _> =
            (0..files.len()).map(|file| placer.place_file(&files[file]).ok_or(file)).collect();
        match used {
            Ok(used) => {
                let places = placer.places();
                if verify {
                    assert_eq!(check_allocation(code, files, &places), Ok(()));
                }
                let shapes = std::mem::take(&mut code.shapes);
                code.assign(|id| {
                    (places[id as usize] != UNPLACED).then(|| (shapes[id as usize].bank, places[id as usize]))
                });
                return Ok(used);
            }
            Err(file) => spill(code, files, &files[file], &mut rounds[file], spiller)?,
        }
    }
}

struct Group {
    leader: u32,
    start: u32,
    width: u8,
    pin: Option<u32>,
}

/// A group would like to start `shift` registers after the place of `other`, which makes a copy needless.
#[derive(Clone, Copy)]
struct Hint {
    other: u32,
    shift: i32,
    next: u32,
}

struct Placer<'a> {
    code: &'a Code,
    liveness: Liveness,
    groups: Groups,
    first_hints: Vec<u32>,
    hints: Vec<Hint>,
    occupancy: Occupancy,
    places: Vec<u32>,
}

impl<'a> Placer<'a> {
    fn new(code: &'a Code, files: &[RegisterFile]) -> Self {
        let mut liveness = Liveness::new(code, files);
        let mut groups = Groups::new(code, files, &mut liveness, |_| true);
        let (mut first_hints, mut hints) = (vec![u32::MAX; code.shapes.len()], Vec::new());
        // What is added last is tried first.
        let copies = liveness.moves.iter().rev().map(|copy| (copy.to, copy.from));
        for (to, from) in code.preferences.iter().copied().chain(copies) {
            let (to, from) = (groups.find(to), groups.find(from));
            for (own, other) in [(to, from), (from, to)] {
                let next = std::mem::replace(&mut first_hints[own.0 as usize], hints.len() as u32);
                hints.push(Hint { other: other.0, shift: i32::from(other.1) - i32::from(own.1), next });
            }
        }
        let places = vec![UNPLACED; code.shapes.len()];
        Self { code, liveness, groups, first_hints, hints, occupancy: Occupancy::default(), places }
    }

    /// Returns how many registers of the file that takes, unless it has too few.
    fn place_file(&mut self, file: &RegisterFile) -> Option<u32> {
        let own = (0..).zip(&self.code.shapes).filter(|(_, shape)| shape.bank == file.bank);
        let mut groups: Vec<_> = own
            .filter_map(|(leader, shape)| {
                Some(Group { leader, start: self.liveness.hull(leader)?.0, width: shape.width, pin: shape.pin() })
            })
            .collect();
        if groups.is_empty() {
            return Some(0);
        }
        // Single words in the order of their starts fill the gaps that the tuples leave.
        groups.sort_by_key(|group| {
            u64::from(group.pin.is_none()) << 40 | u64::from(!group.width) << 32 | u64::from(group.start)
        });
        self.place_in_order(&groups, file)
    }

    fn place_in_order(&mut self, groups: &[Group], file: &RegisterFile) -> Option<u32> {
        self.occupancy.reset(self.liveness.moments + 1);
        let mut used = 0;
        for register in file.reserved.0..file.reserved.0 + file.reserved.1 {
            self.occupancy.take(register, 0, self.liveness.moments + 1);
        }
        for &Group { leader, width, pin, .. } in groups {
            let (words, mut blocked) = (self.liveness.of(leader), Set::default());
            for (word, segments) in (0..).zip(words) {
                segments.iter().for_each(|it| blocked.add_lowered(&self.occupancy.taken(it.start, it.end), word));
            }
            let (alignment, width) = (file.alignment(width), u32::from(width));
            let hints = std::iter::successors(self.hints.get(self.first_hints[leader as usize] as usize), |hint| {
                self.hints.get(hint.next as usize)
            });
            let mut hinted = hints.filter_map(|hint| self.places[hint.other as usize].checked_add_signed(hint.shift));
            let suits =
                |first: &u32| first.is_multiple_of(alignment) && !blocked.contains(*first) && first + width <= used;
            let first = pin.or_else(|| hinted.find(suits)).or_else(|| blocked.lowest_other(alignment))?;
            if first + width > file.count.min(MAX_REGISTERS) || blocked.contains(first) {
                return None;
            }
            for (register, segments) in (first..).zip(words) {
                segments.iter().for_each(|segment| self.occupancy.take(register, segment.start, segment.end));
            }
            (self.places[leader as usize], used) = (first, used.max(first + width));
        }
        Some(used)
    }

    fn places(mut self) -> Vec<u32> {
        let place = |id| {
            let (leader, offset) = self.groups.leader(id);
            self.places[leader as usize].saturating_add(offset.into())
        };
        (0..self.code.shapes.len() as u32).map(place).collect()
    }
}
