//! Checks an allocation by following what each physical register holds. It shares no reasoning with the allocator.

use opsmith_core::{Role, Virtual};

use super::{Code, Item, RegisterFile};

#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// This part of this virtual register.
    Part(u32, u8),
    /// Nothing that can be relied on.
    Unknown,
}

/// Checks that `code` keeps its meaning if each virtual register starts at `places[id]`: tuples are aligned and in
/// range, inputs stay where they are, and nothing is overwritten before it is read, in any round of any loop.
pub fn check_allocation(code: &Code, files: &[RegisterFile], places: &[u32]) -> Result<(), String> {
    let mut checker = Checker { files, places, contents: Vec::new(), written: vec![false; places.len()] };
    let mut at_labels: Vec<Option<Vec<Content>>> = vec![None; code.label_count()];
    // What comes back along a loop's last branch is known only after a walk, so walk until that brings no news.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        checker.contents = vec![Content::Unknown; files.iter().map(|file| file.count as usize).sum()];
        checker.written.fill(false);
        for (id, shape) in code.shapes.iter().enumerate().filter(|(_, shape)| shape.input.is_some()) {
            if shape.input != Some(places[id]) {
                return Err(format!("input {id} has moved"));
            }
            checker.write(Virtual { bank: shape.bank, id: id as u32, offset: 0, width: shape.width })?;
        }
        let mut passed = vec![false; code.label_count()];
        for (index, item) in code.items().enumerate() {
            checker.step(item).map_err(|fault| format!("item {index}, {item:?}: {fault}"))?;
            if let Some(label) = item.target().filter(|label| passed[label.0 as usize]) {
                let returning = at_labels[label.0 as usize].get_or_insert_with(|| {
                    changed = true;
                    checker.contents.clone()
                });
                changed |= meet(returning, &checker.contents);
            } else if let Item::Label(label) = item {
                passed[label.0 as usize] = true;
                at_labels[label.0 as usize].iter().for_each(|returning| _ = meet(&mut checker.contents, returning));
            }
        }
    }
    Ok(())
}

/// Forgets what the two disagree on. Says whether there was any such thing.
fn meet(contents: &mut [Content], other: &[Content]) -> bool {
    let differing = contents.iter_mut().zip(other).filter(|(own, other)| **own != Content::Unknown && *own != *other);
    differing.map(|(own, _)| *own = Content::Unknown).count() > 0
}

struct Checker<'a> {
    files: &'a [RegisterFile],
    places: &'a [u32],
    /// The registers of all files, one file after another.
    contents: Vec<Content>,
    /// A register may be read before its first write, as when some of its bits are merged with new ones.
    written: Vec<bool>,
}

impl Checker<'_> {
    fn step(&mut self, item: Item<'_>) -> Result<(), String> {
        let mut operands = Vec::new();
        item.each_virtual(|register, role| operands.push((register, role)));
        let with_role = |wanted: fn(Role) -> bool| operands.iter().filter(move |(_, role)| wanted(*role));
        with_role(|role| role == Role::EarlyClobber).try_for_each(|&(register, _)| self.write(register))?;
        with_role(|role| !role.is_def()).try_for_each(|&(register, _)| self.expect(register))?;
        with_role(|role| role == Role::Def).try_for_each(|&(register, _)| self.write(register))?;
        with_role(Role::is_def).try_for_each(|&(register, _)| self.expect(register))
    }

    /// Each part of `register`, with its index in `contents`.
    fn parts(&self, register: Virtual) -> Result<impl Iterator<Item = (usize, Content)> + use<>, String> {
        let Virtual { bank, id, offset, width } = register;
        let before = self.files.iter().take_while(|file| file.bank != bank);
        let (file, base) = (&self.files[before.clone().count()], before.map(|file| file.count).sum::<u32>());
        let first = self.places[id as usize].saturating_add(offset.into());
        if !first.is_multiple_of(file.alignment(width)) || first.saturating_add(width.into()) > file.count {
            return Err(format!("register {id} is misaligned or out of range"));
        }
        Ok((0..width).map(move |part| ((base + first) as usize + usize::from(part), Content::Part(id, offset + part))))
    }

    fn write(&mut self, register: Virtual) -> Result<(), String> {
        self.written[register.id as usize] = true;
        self.parts(register)?.for_each(|(index, content)| self.contents[index] = content);
        Ok(())
    }

    fn expect(&self, register: Virtual) -> Result<(), String> {
        let intact = self.parts(register)?.all(|(index, content)| self.contents[index] == content);
        if intact || !self.written[register.id as usize] {
            return Ok(());
        }
        Err(format!("register {} has been overwritten", register.id))
    }
}
