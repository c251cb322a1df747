//! Moves registers out of a file that is too full: each write is followed by a store, and reads by way of loads.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use opsmith_core::{Bank, Operand, Role, Value, View, Virtual};
use smallvec::SmallVec;

use super::coalesce::Groups;
use super::liveness::Liveness;
use super::{Code, Exhausted, Item, Life, RegisterFile, as_virtual};

/// How many items later a loaded value is still used instead of a new load, while there seems to be room for that.
const REUSE_DISTANCE: usize = 12;

/// Keeps words for the allocator. What it adds to the code must change no implicit register.
pub trait Spiller {
    /// Makes room for `count` more words of `bank`, and gives the number of the first.
    fn reserve(&mut self, code: &mut Code, bank: Bank, count: u32) -> Option<u32>;

    /// Adds code that moves `register` to the words from `slot` on, or with `is_load` from them.
    fn transfer(&mut self, code: &mut Code, register: Operand, slot: u32, is_load: bool);
}

/// Spills some more of `file`. With each `round`, it leaves more room for the gaps between tuples.
pub(super) fn spill(
    code: &mut Code,
    files: &[RegisterFile],
    file: &RegisterFile,
    round: &mut u32,
    spiller: &mut dyn Spiller,
) -> Result<(), Exhausted> {
    let (mut liveness, exhausted) = (Liveness::new(code, files), Exhausted { bank: file.bank });
    // Registers that would share a place share a slot, so that no copy goes from memory to memory.
    let mut groups = Groups::new(code, files, &mut liveness, |life| life == Life::Plain);
    let mut chosen = Vec::new();
    while chosen.is_empty() {
        let room = 2_u32 << *round;
        if room > 2 * file.count.max(2) {
            return Err(exhausted);
        }
        chosen = choose(code, &liveness, file, file.count.saturating_sub(room + file.reserved.1));
        *round += 1;
    }
    let (slots, count) = lay_out(code, &liveness, chosen);
    let first = spiller.reserve(code, file.bank, count).ok_or(exhausted)?;
    let slot = |(leader, offset): (u32, u8)| Some(first + slots[leader as usize]? + u32::from(offset));
    let slots = (0..code.shapes.len()).map(|id| slots.get(id).and_then(|_| slot(groups.leader(id as u32)))).collect();
    let reach = if *round <= 2 && file.count >= 64 { REUSE_DISTANCE } else { 0 };
    let mut rewriter = Rewriter { output: code.emptied(), slots, spiller, recent: Vec::new() };
    // Inputs are stored before anything else happens.
    for (id, shape) in (0..).zip(&code.shapes).filter(|(_, shape)| matches!(shape.life, Life::Input(_))) {
        rewriter.store_input(Virtual { bank: shape.bank, id, offset: 0, width: shape.width });
    }
    for (index, item) in code.items().enumerate() {
        rewriter.recent.retain(|&(.., since)| index - since <= reach && !matches!(item, Item::Label(_)));
        rewriter.item(index, item);
    }
    *code = rewriter.output;
    Ok(())
}

/// The registers without which at most `limit` words are live at once, as far as that can be had.
fn choose(code: &Code, liveness: &Liveness, file: &RegisterFile, limit: u32) -> Vec<u32> {
    let mut changes = vec![0_i32; liveness.moments as usize + 2];
    let mut candidates = Vec::new();
    for (id, shape) in (0..).zip(&code.shapes).filter(|(_, shape)| shape.bank == file.bank) {
        let mut length = 0;
        for segment in liveness.of(id).iter().flatten() {
            changes[segment.start as usize] += 1;
            changes[segment.end as usize] -= 1;
            length += u64::from(segment.end - segment.start);
        }
        // What gathers in a bank with lanes may use those that do not run, and so cannot be stored.
        let is_fixed =
            matches!(shape.life, Life::Brief | Life::Pinned(_)) || (shape.life == Life::Gathering && !file.is_shared);
        let is_short = length <= 2 * u64::from(shape.width);
        if let Some((start, end)) = liveness.hull(id).filter(|_| !is_fixed && !is_short) {
            candidates.push((start, ((length << 16) / u64::from(liveness.weights[id as usize]), id, end)));
        }
    }
    candidates.sort_unstable_by_key(|&(start, _)| Reverse(start));
    let (mut chosen, mut started, mut resting) = (Vec::new(), BinaryHeap::new(), BinaryHeap::new());
    let mut pressure = 0;
    for now in 0..liveness.moments {
        pressure += changes[now as usize];
        started.extend(std::iter::from_fn(|| candidates.pop_if(|(start, _)| *start <= now)).map(|(_, it)| it));
        while let Some(&(Reverse(_), candidate)) = resting.peek().filter(|(Reverse(until), _)| *until <= now) {
            started.push(candidate);
            resting.pop();
        }
        while pressure > limit as i32
            && let Some(candidate @ (_, id, end)) = started.pop()
        {
            let ahead = || liveness.of(id).iter().flatten().filter(|segment| segment.end > now);
            match ahead().map(|segment| segment.start).min().filter(|_| end > now) {
                Some(start) if start > now => resting.push((Reverse(start), candidate)),
                Some(_) => {
                    for segment in ahead() {
                        *(if segment.start <= now { &mut pressure } else { &mut changes[segment.start as usize] }) -= 1;
                        changes[segment.end as usize] += 1;
                    }
                    chosen.push(id);
                }
                None => {}
            }
        }
    }
    chosen
}

/// Gives each chosen register its first slot, which it shares with those that live at other times.
fn lay_out(code: &Code, liveness: &Liveness, mut chosen: Vec<u32>) -> (Vec<Option<u32>>, u32) {
    let (mut slots, mut count) = (vec![None; code.shapes.len()], 0);
    let mut taken = vec![BinaryHeap::<Reverse<(u32, u32)>>::new(); usize::from(u8::MAX) + 1];
    chosen.sort_by_key(|&id| liveness.hull(id));
    for id in chosen {
        let ((start, end), width) = (liveness.hull(id).unwrap_or_default(), code.shapes[id as usize].width);
        let taken = &mut taken[usize::from(width)];
        let slot = match taken.peek() {
            Some(&Reverse((until, slot))) if until < start => {
                taken.pop();
                slot
            }
            _ => {
                count += u32::from(width);
                count - u32::from(width)
            }
        };
        taken.push(Reverse((end, slot)));
        slots[id as usize] = Some(slot);
    }
    (slots, count)
}

struct Rewriter<'a> {
    output: Code,
    slots: Vec<Option<u32>>,
    spiller: &'a mut dyn Spiller,
    /// Spilled words, the register that still holds them, and the item that it was made for.
    recent: Vec<(Virtual, Operand, usize)>,
}

impl Rewriter<'_> {
    fn slot(&self, operand: Operand) -> Option<u32> {
        let register = as_virtual(operand)?;
        Some(self.slots[register.id as usize]? + u32::from(register.offset))
    }

    fn store_input(&mut self, input: Virtual) {
        let operand = Value::Virtual(input).into();
        if let Some(slot) = self.slot(operand) {
            self.spiller.transfer(&mut self.output, operand, slot, false);
        }
    }

    fn item(&mut self, index: usize, item: Item<'_>) {
        let (mut operands, roles): (SmallVec<[_; 16]>, SmallVec<[_; 16]>) = match item {
            Item::Label(_) => return self.output.push(item),
            Item::Inst(view) => (view.operands.into(), view.desc.operands.iter().map(|it| it.role).collect()),
            Item::Opaque { operands, roles, .. } => (operands.into(), roles.into()),
            Item::Copy { to, from } => match (self.slot(to), self.slot(from)) {
                (Some(slot), Some(other)) if slot == other => return self.forget(to),
                (Some(slot), None) if as_virtual(from).is_some() => {
                    self.forget(to);
                    return self.spiller.transfer(&mut self.output, from, slot, false);
                }
                (None, Some(slot)) if as_virtual(to).is_some() => {
                    return self.spiller.transfer(&mut self.output, to, slot, true);
                }
                _ => ([to, from][..].into(), [Role::Def, Role::Use][..].into()),
            },
        };
        let original = operands.clone();
        let mut stores = SmallVec::<[_; 2]>::new();
        for at in
            (0..roles.len()).filter(|&at| roles[at].is_def()).chain((0..roles.len()).filter(|&at| !roles[at].is_def()))
        {
            let (Some(slot), Some(register)) = (self.slot(original[at]), as_virtual(original[at])) else { continue };
            let known = self.recent.iter().find(|known| known.0 == register && roles[at] == Role::Use).map(|it| it.1);
            let stand_in = match (roles[at], known) {
                (Role::Tied(def), _) => operands[usize::from(def)],
                (_, Some(known)) => known,
                _ => self.output.register_with(register.bank, register.width, Life::Brief),
            };
            if roles[at].is_def() {
                stores.push((original[at], register, stand_in, slot));
            } else if known.is_none() {
                self.spiller.transfer(&mut self.output, stand_in, slot, true);
                self.recent.extend((roles[at] == Role::Use).then_some((register, stand_in, index)));
            }
            operands[at] = stand_in.with_flags(original[at].flags);
        }
        self.output.push(match item {
            Item::Inst(view) => Item::Inst(View { operands: &operands, ..view }),
            Item::Opaque { id, roles, .. } => Item::Opaque { id, operands: &operands, roles },
            _ => Item::Copy { to: operands[0], from: operands[1] },
        });
        for (spilled, register, stand_in, slot) in stores {
            self.forget(spilled);
            self.spiller.transfer(&mut self.output, stand_in, slot, false);
            self.recent.push((register, stand_in, index));
        }
        self.recent.retain(|(register, ..)| register.width <= 2);
    }

    fn forget(&mut self, written: Operand) {
        self.recent.retain(|(register, ..)| as_virtual(written).is_none_or(|written| written.id != register.id));
    }
}
