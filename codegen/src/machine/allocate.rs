//! Gives each virtual register the lowest aligned run of physical ones that is free over its span.

use opsmith_core::{Bank, Operand, Role, Value, Virtual};

use super::liveness::{Span, mentions, widen_over_loops};
use super::{Code, Item, check_allocation};

const UNPLACED: u32 = u32::MAX;

/// The registers of one bank that the allocator may hand out.
#[derive(Clone, Copy, Debug)]
pub struct RegisterFile {
    /// The bank.
    pub bank: Bank,
    /// How many registers, from the first on.
    pub count: u32,
    /// A tuple is aligned to its size rounded up to a power of two, but to no more than this.
    pub max_alignment: u32,
}

impl RegisterFile {
    pub(super) fn alignment(&self, width: u8) -> u32 {
        u32::from(width).next_power_of_two().min(self.max_alignment)
    }
}

/// More values were live at once than a register file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exhausted {
    /// The bank that ran out.
    pub bank: Bank,
}

/// Replaces every virtual register of `code` with physical ones. Returns how many of each file are used.
///
/// `files` must hold the bank of every virtual register. Copies stay, even those that now move nothing.
pub fn allocate<const N: usize>(code: &mut Code, files: &[RegisterFile; N]) -> Result<[u32; N], Exhausted> {
    let file_of = |bank| files.iter().position(|file| file.bank == bank).expect("each bank has a register file");
    let mut spans = mentions(code);
    let merges = merge_copies(code, &mut spans, |register| files[file_of(register.bank)].alignment(register.width));
    widen_over_loops(code, &mut spans);

    let mut copied_from = vec![None; spans.len()];
    for (to, from) in
        code.items().rev().filter_map(virtual_copy).filter(|(_, from)| !spans[from.id as usize].is_empty())
    {
        copied_from[to.id as usize] = Some((from, to.offset));
    }
    let mut order: Vec<_> = (0..spans.len()).filter(|&id| !spans[id].is_empty()).collect();
    order.sort_by_key(|&id| spans[id].first);

    let mut free_from = files.map(|file| vec![0; file.count as usize]);
    let mut used = [0; N];
    let mut places = vec![UNPLACED; spans.len()];
    for id in order {
        let (shape, span) = (code.shapes[id], spans[id]);
        let file = file_of(shape.bank);
        let (width, alignment) = (usize::from(shape.width), files[file].alignment(shape.width));
        let is_free = |first: &u32| {
            let run = free_from[file].get(*first as usize..).and_then(|rest| rest.get(..width));
            first.is_multiple_of(alignment) && run.is_some_and(|run| run.iter().all(|&from| from <= span.first))
        };
        let hint = copied_from[id].and_then(|(from, offset): (Virtual, u8)| {
            places[from.id as usize].checked_add(from.offset.into())?.checked_sub(offset.into())
        });
        let lowest = || (0..files[file].count).step_by(alignment as usize).find(is_free);
        let first = shape.input.or(hint.filter(is_free)).or_else(lowest).ok_or(Exhausted { bank: shape.bank })?;
        free_from[file][first as usize..][..width].fill(span.last + 1);
        used[file] = used[file].max(first + width as u32);
        places[id] = first;
    }
    for (guest, host) in merges.into_iter().rev() {
        places[guest as usize] = places[host.id as usize] + u32::from(host.offset);
    }
    debug_assert_eq!(check_allocation(code, files, &places), Ok(()));
    let shapes = std::mem::take(&mut code.shapes);
    code.assign(|id| (places[id as usize] != UNPLACED).then(|| (shapes[id as usize].bank, places[id as usize])));
    Ok(used)
}

fn virtual_copy(item: Item<'_>) -> Option<(Virtual, Virtual)> {
    let as_virtual =
        |operand: Operand| if let Value::Virtual(register) = operand.value() { Some(register) } else { None };
    let Item::Copy { to, from } = item else { return None };
    as_virtual(to).zip(as_virtual(from))
}

/// Lets a value that is made only to be copied be made in the copy's destination. Returns each such guest with its
/// host, whose span takes over the guest's.
///
/// The guest must not live across a label or a branch, so that it is written in just the lanes of the copy.
fn merge_copies(code: &Code, spans: &mut [Span], alignment: impl Fn(Virtual) -> u32) -> Vec<(u32, Virtual)> {
    let mut part_count = 0;
    let mut first_parts = Vec::with_capacity(code.shapes.len());
    for shape in &code.shapes {
        first_parts.push(part_count);
        part_count += usize::from(shape.width);
    }
    let mut last_mentions = vec![0; part_count];
    let parts = |register: Virtual| {
        let first = first_parts[register.id as usize] + usize::from(register.offset);
        first..first + usize::from(register.width)
    };
    let mut merges = Vec::new();
    let mut last_boundary = 0;
    for (index, item) in code.items().enumerate() {
        let now = Span::of(index, Role::Use).first;
        if matches!(item, Item::Label(_)) || item.target().is_some() {
            last_boundary = now;
        }
        if let Some((to, from)) = virtual_copy(item) {
            let guest = spans[from.id as usize];
            let is_whole = from.width == code.shapes[from.id as usize].width;
            if is_whole
                && (guest.first > last_boundary && guest.last == now && from.id != to.id)
                && u32::from(to.offset).is_multiple_of(alignment(from))
                && last_mentions[parts(to)].iter().all(|&last| last < guest.first)
            {
                spans[to.id as usize].cover(guest);
                spans[from.id as usize] = Span::EMPTY;
                merges.push((from.id, to));
            }
        }
        item.each_virtual(|register, role| {
            let last = Span::of(index, role).last;
            last_mentions[parts(register)].iter_mut().for_each(|mention| *mention = last.max(*mention));
        });
    }
    merges
}
