//! Checks an allocation by following what each physical register holds. It shares no reasoning with the allocator.

use opsmith_core::{Role, Virtual};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Code, Item, Life, RegisterFile, as_virtual};

/// One word of one virtual register.
type Word = (u32, u8);
/// For the physical registers of all files, one file after another: the words whose present value each holds.
type Contents = Vec<SmallVec<[Word; 2]>>;

/// Checks that `code` keeps its meaning if each virtual register starts at `places[id]`: tuples are aligned and in
/// range, pins are obeyed, and nothing is overwritten before it is read, on any path and by any lane.
pub fn check_allocation(code: &Code, files: &[RegisterFile], places: &[u32]) -> Result<(), String> {
    let mut starts: Vec<_> = (0..code.items().len())
        .filter(|&index| matches!(code.item(index), Item::Label(label) if (1..code.block_count).contains(&label.0)))
        .collect();
    starts.insert(0, 0);
    starts.push(code.items().len());
    let checker = Checker { code, files, places, starts };
    let writes = checker.writes()?;
    checker.check_gathering(&writes)?;

    let mut at_blocks: Vec<Option<Contents>> = vec![None; checker.starts.len()];
    let entry = at_blocks[0].insert(vec![SmallVec::new(); writes.len()]);
    for (id, shape) in (0..).zip(&code.shapes).filter(|&(id, _)| places[id as usize] != u32::MAX) {
        if shape.pin().is_some_and(|pin| pin != places[id as usize]) {
            return Err(format!("register {id} has left its pin"));
        } else if matches!(shape.life, Life::Input(_)) {
            let whole = Virtual { bank: shape.bank, id, offset: 0, width: shape.width };
            checker.words(whole).for_each(|(place, word)| entry[place].push(word));
        }
    }
    let mut edges = code.edges.clone();
    edges.sort_by_key(|edge| edge.from);
    let mut work = std::collections::BTreeSet::from([0]);
    while let Some(block) = work.pop_first() {
        let mut contents = at_blocks[block].clone().unwrap_or_default();
        for index in checker.starts[block]..checker.starts[block + 1] {
            let item = code.item(index);
            checker.step(item, &mut contents).map_err(|fault| format!("item {index}, {item:?}: {fault}"))?;
        }
        let leaving = &edges[edges.partition_point(|edge| (edge.from as usize) < block)..];
        for edge in leaving.iter().take_while(|edge| edge.from as usize == block) {
            let (to, mut arriving) = (edge.to as usize, contents.clone());
            let meanwhile = checker.starts[edge.others_from.min(edge.to) as usize]..checker.starts[to];
            for (place, held) in arriving.iter_mut().enumerate().filter(|(place, _)| checker.is_shared(*place)) {
                held.retain(|word| within(&writes[place], &meanwhile).all(|other| other == *word));
            }
            let is_news = match &mut at_blocks[to] {
                Some(known) => known.iter_mut().zip(arriving).fold(false, |is_news, (known, arriving)| {
                    let before = known.len();
                    known.retain(|word| arriving.contains(word));
                    is_news || known.len() < before
                }),
                unknown => !unknown.insert(arriving).is_empty(),
            };
            work.extend(is_news.then_some(to));
        }
    }
    Ok(())
}

/// The words that the items of `span` write, given all the writes to one place.
fn within(writes: &[(usize, Word)], span: &std::ops::Range<usize>) -> impl Iterator<Item = Word> {
    let from = &writes[writes.partition_point(|&(index, _)| index < span.start)..];
    from.iter().take_while(|&&(index, _)| index < span.end).map(|&(_, word)| word)
}

struct Checker<'a> {
    code: &'a Code,
    files: &'a [RegisterFile],
    places: &'a [u32],
    /// The first item of each block, and then the number of items.
    starts: Vec<usize>,
}

impl Checker<'_> {
    fn is_shared(&self, mut place: usize) -> bool {
        let own =
            self.files.iter().find(|file| place.checked_sub(file.count as usize).map(|rest| place = rest).is_none());
        own.is_some_and(|file| file.is_shared)
    }

    /// Each word of `register`, with its index in the contents.
    fn words(&self, register: Virtual) -> impl Iterator<Item = (usize, Word)> + use<> {
        let Virtual { bank, id, offset, width } = register;
        let base: u32 = self.files.iter().take_while(|file| file.bank != bank).map(|file| file.count).sum();
        let first = (base + self.places[id as usize]) as usize;
        (offset..offset + width).map(move |word| (first + usize::from(word), (id, word)))
    }

    /// For each physical register, the items that write to it and as which word. Fails if an operand is out of place.
    fn writes(&self) -> Result<Vec<Vec<(usize, Word)>>, String> {
        let mut writes = vec![Vec::new(); self.files.iter().map(|file| file.count as usize).sum()];
        for (index, item) in self.code.items().enumerate() {
            for (register, role) in operands(item) {
                let file = RegisterFile::of(self.files, register.bank);
                let first = self.places[register.id as usize].saturating_add(register.offset.into());
                let is_aligned =
                    matches!(item, Item::Copy { .. }) || first.is_multiple_of(file.alignment(register.width));
                if !is_aligned || first.saturating_add(register.width.into()) > file.count {
                    return Err(format!("register {} is misaligned or out of range", register.id));
                } else if role.is_def() {
                    self.words(register).for_each(|(place, word)| writes[place].push((index, word)));
                }
            }
        }
        Ok(writes)
    }

    /// Nothing else is written to the place of a gathering register between its mentions, in any round of a loop.
    fn check_gathering(&self, writes: &[Vec<(usize, Word)>]) -> Result<(), String> {
        let mut spans = FxHashMap::default();
        for (index, item) in self.code.items().enumerate() {
            for (register, _) in operands(item).into_iter().filter(|(register, _)| self.gathers(register.id)) {
                self.words(register).for_each(|word| spans.entry(word).or_insert(index..index).end = index);
            }
        }
        let loops = self.code.edges.iter().filter(|edge| edge.to <= edge.from);
        let loops: Vec<_> =
            loops.map(|edge| self.starts[edge.to as usize]..self.starts[edge.from as usize + 1]).collect();
        for ((place, word), span) in spans {
            let crossed = loops.iter().filter(|body| body.contains(&span.start) != body.contains(&span.end));
            if crossed.chain([&span]).any(|span| within(&writes[place], span).any(|other| other != word)) {
                return Err(format!("register {} has been overwritten", word.0));
            }
        }
        Ok(())
    }

    fn gathers(&self, id: u32) -> bool {
        self.code.shapes[id as usize].life == Life::Gathering
    }

    fn step(&self, item: Item<'_>, contents: &mut Contents) -> Result<(), String> {
        let operands = operands(item);
        let with_role =
            |wanted: fn(Role) -> bool| operands.iter().filter(move |(_, role)| wanted(*role)).map(|it| it.0);
        let expect = |register: Virtual, contents: &Contents| match self.gathers(register.id)
            || self.words(register).all(|(place, word)| contents[place].contains(&word))
        {
            true => Ok(()),
            false => Err(format!("register {} has been overwritten", register.id)),
        };
        with_role(|role| !role.is_def()).try_for_each(|register| expect(register, contents))?;
        let copied = match item {
            Item::Copy { from, .. } => as_virtual(from).filter(|from| !self.gathers(from.id)),
            _ => None,
        };
        let sources: Vec<_> =
            copied.into_iter().flat_map(|from| self.words(from)).map(|(at, _)| contents[at].clone()).collect();
        let write = |register: Virtual, contents: &mut Contents| {
            let is_stale = |word: &Word| word.0 == register.id && word.1.wrapping_sub(register.offset) < register.width;
            contents.iter_mut().filter(|held| !held.is_empty()).for_each(|held| held.retain(|word| !is_stale(word)));
            for (at, (place, word)) in self.words(register).enumerate() {
                contents[place] = smallvec![word];
                contents[place].extend(sources.get(at).into_iter().flatten().copied().filter(|word| !is_stale(word)));
            }
            // Whatever holds the source of a copy holds its destination too.
            for ((_, source), (_, word)) in
                copied.into_iter().flat_map(|from| self.words(from)).zip(self.words(register))
            {
                contents
                    .iter_mut()
                    .filter(|held| held.contains(&source) && !held.contains(&word))
                    .for_each(|held| held.push(word));
            }
        };
        with_role(|role| role == Role::EarlyClobber).for_each(|register| write(register, contents));
        with_role(|role| role == Role::Use)
            .filter(|_| copied.is_none())
            .try_for_each(|register| expect(register, contents))?;
        with_role(|role| role == Role::Def).for_each(|register| write(register, contents));
        with_role(Role::is_def).try_for_each(|register| expect(register, contents))
    }
}

fn operands(item: Item<'_>) -> SmallVec<[(Virtual, Role); 8]> {
    let mut operands = SmallVec::new();
    item.each_virtual(|register, role| operands.push((register, role)));
    operands
}
