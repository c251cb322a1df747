//! A sequence of machine instructions whose operands share one array.

use opsmith_core::{Bank, Desc, Form, Inst, Operand, Role, Value, View, Virtual};

use super::{Item, Label, as_virtual};

/// An item as its [`Code`] holds it. Passes can put these in another order without copying any operand.
#[derive(Clone, Copy)]
pub struct Entry(Stored);

#[derive(Clone, Copy)]
enum Stored {
    Label(Label),
    /// `size` is 0 unless its bytes are known.
    Inst {
        desc: &'static Desc,
        form: Option<Form>,
        start: u32,
        count: u16,
        bytes: u32,
        size: u8,
    },
    Copy {
        start: u32,
    },
    Opaque {
        id: u32,
        start: u32,
        end: u32,
        roles: u32,
    },
}

/// How a virtual register lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    /// From each write to the reads that a lane can reach from there.
    Plain,
    /// The same, but so briefly that spilling it would gain nothing.
    Brief,
    /// From its first mention to its last, and around each loop that this span enters or leaves. It suits what gathers
    /// its bits on several paths, and it may be read before it is written.
    Gathering,
    /// From the start of the code, when the register with this number holds it.
    Input(u32),
    /// Briefly, and in the register with this number.
    Pinned(u32),
}

/// What is known of a virtual register before allocation.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub bank: Bank,
    pub width: u8,
    pub life: Life,
}

impl Shape {
    pub fn pin(self) -> Option<u32> {
        if let Life::Input(index) | Life::Pinned(index) = self.life { Some(index) } else { None }
    }
}

/// A way that a lane can take from the end of one block to the start of another.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The number of the block that it leaves.
    pub from: u32,
    /// The number of the block that it reaches. An edge that goes back closes a loop, and loops nest.
    pub to: u32,
    /// While lanes wait on this edge, the others may run the blocks from this one up to, but without, `to`.
    pub others_from: u32,
}

/// The code of one function.
#[derive(Default)]
pub struct Code {
    entries: Vec<Entry>,
    operands: Vec<Operand>,
    roles: Vec<Role>,
    bytes: Vec<u8>,
    pub(super) shapes: Vec<Shape>,
    label_count: u32,
    /// The blocks start at the labels with the lowest numbers, in their order.
    pub(super) block_count: u32,
    pub(super) edges: Vec<Edge>,
    pub(super) preferences: Vec<(Virtual, Virtual)>,
}

impl Code {
    /// Empty code with room for about `items`. Its first labels start its blocks, and must be pushed in their order.
    pub fn with_blocks(blocks: usize, items: usize) -> Self {
        Self {
            entries: Vec::with_capacity(items),
            operands: Vec::with_capacity(6 * items),
            shapes: Vec::with_capacity(items),
            label_count: blocks as u32,
            block_count: blocks as u32,
            ..Self::default()
        }
    }

    /// Adds an edge between two blocks.
    pub fn connect(&mut self, edge: Edge) {
        self.edges.push(edge);
    }

    /// Notes that the code is shorter if two virtual registers of one bank have the same place.
    pub fn prefer_together(&mut self, one: Operand, other: Operand) {
        self.preferences.extend(as_virtual(one).zip(as_virtual(other)).filter(|(one, other)| one.bank == other.bank));
    }

    /// A new virtual register of `width` parts.
    pub fn register(&mut self, bank: Bank, width: u8) -> Operand {
        self.register_with(bank, width, Life::Plain)
    }

    /// The same, with another life.
    pub fn register_with(&mut self, bank: Bank, width: u8, life: Life) -> Operand {
        self.shapes.push(Shape { bank, width, life });
        Value::Virtual(Virtual { bank, id: self.shapes.len() as u32 - 1, offset: 0, width }).into()
    }

    /// One more than the highest number of a virtual register.
    pub fn register_count(&self) -> usize {
        self.shapes.len()
    }

    /// A new label, which has no place until it is pushed.
    pub fn label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    /// One more than the highest label.
    pub fn label_count(&self) -> usize {
        self.label_count as usize
    }

    /// Adds an item at the end.
    #[inline]
    pub fn push(&mut self, item: Item<'_>) {
        let start = self.operands.len() as u32;
        let entry = match item {
            Item::Label(label) => Stored::Label(label),
            Item::Copy { to, from } => {
                self.operands.extend([to, from]);
                Stored::Copy { start }
            }
            Item::Inst(view) => {
                self.operands.extend_from_slice(view.operands);
                Stored::Inst {
                    desc: view.desc,
                    form: view.form,
                    start,
                    count: view.operands.len() as u16,
                    bytes: 0,
                    size: 0,
                }
            }
            Item::Opaque { id, operands, roles } => {
                self.operands.extend_from_slice(operands);
                self.roles.extend_from_slice(roles);
                let roles = (self.roles.len() - roles.len()) as u32;
                Stored::Opaque { id, start, end: self.operands.len() as u32, roles }
            }
        };
        self.entries.push(Entry(entry));
    }

    /// Removes all items. Their entries stay valid, for [`Code::view`] and [`Code::keep`].
    pub fn take(&mut self) -> Vec<Entry> {
        let room = self.entries.len() + self.entries.len() / 4;
        std::mem::replace(&mut self.entries, Vec::with_capacity(room))
    }

    /// Adds an item that was taken from this code.
    #[inline]
    pub fn keep(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Gives the last item, which is an instruction, its form and the bytes that it has in that, if they are known.
    #[inline]
    pub fn settle_last(&mut self, chosen: Option<Form>, encoded: &[u8]) {
        if let Some(Entry(Stored::Inst { form, bytes, size, .. })) = self.entries.last_mut() {
            (*form, *bytes, *size) = (chosen, self.bytes.len() as u32, encoded.len() as u8);
            self.bytes.extend_from_slice(encoded);
        }
    }

    /// The bytes that the item at this position was given, if any.
    #[inline]
    pub fn bytes(&self, index: usize) -> &[u8] {
        let Stored::Inst { bytes, size, .. } = self.entries[index].0 else { return &[] };
        &self.bytes[bytes as usize..][..size.into()]
    }

    /// Puts each instruction before the item at its position. The positions must not fall.
    pub fn insert(&mut self, additions: impl IntoIterator<Item = (usize, impl std::borrow::Borrow<Inst>)>) {
        let (mut end, mut added) = (self.entries.len(), Vec::new());
        for (index, inst) in additions {
            self.push(Item::Inst(inst.borrow().view()));
            added.push((index, self.entries[end + added.len()]));
        }
        for (before, &(index, entry)) in added.iter().enumerate().rev() {
            self.entries.copy_within(index..end, index + before + 1);
            (self.entries[index + before], end) = (entry, index);
        }
    }

    /// The item at this position.
    #[inline]
    pub fn item(&self, index: usize) -> Item<'_> {
        self.view(&self.entries[index])
    }

    /// The items, in order.
    #[inline]
    pub fn items(&self) -> impl ExactSizeIterator<Item = Item<'_>> + DoubleEndedIterator + Clone {
        self.entries.iter().map(|entry| self.view(entry))
    }

    /// The item that an entry of this code stands for.
    #[inline(always)]
    pub fn view(&self, entry: &Entry) -> Item<'_> {
        match entry.0 {
            Stored::Label(label) => Item::Label(label),
            Stored::Inst { desc, form, start, count, .. } => {
                Item::Inst(View { desc, form, operands: &self.operands[start as usize..][..count.into()] })
            }
            Stored::Copy { start } => {
                Item::Copy { to: self.operands[start as usize], from: self.operands[start as usize + 1] }
            }
            Stored::Opaque { id, start, end, roles } => {
                let operands = &self.operands[start as usize..end as usize];
                Item::Opaque { id, operands, roles: &self.roles[roles as usize..][..operands.len()] }
            }
        }
    }

    /// Empty code with the same labels, edges and registers, for a pass to fill.
    pub fn emptied(&self) -> Self {
        Self {
            entries: Vec::with_capacity(self.entries.len() + self.entries.len() / 4),
            operands: Vec::with_capacity(self.operands.len()),
            roles: Vec::new(),
            bytes: Vec::new(),
            shapes: self.shapes.clone(),
            edges: self.edges.clone(),
            preferences: self.preferences.clone(),
            ..*self
        }
    }

    /// Keeps the items for which `keep` is true.
    pub fn retain(&mut self, keep: &[bool]) {
        let mut keep = keep.iter();
        self.entries.retain(|_| keep.next() == Some(&true));
    }

    /// Makes the branch at `index` another instruction with the same operands, and gives it another goal.
    pub fn redirect(&mut self, index: usize, desc: &'static Desc, form: Option<Form>, goal: Label) {
        if let Stored::Inst { start, count, .. } = self.entries[index].0 {
            self.operands[start as usize + desc.operands.len() - 1] = goal.operand();
            self.entries[index].0 = Stored::Inst { desc, form, start, count, bytes: 0, size: 0 };
        }
    }

    /// Replaces each virtual register for whose number `place` gives a bank and a first register.
    pub(super) fn assign(&mut self, place: impl Fn(u32) -> Option<(Bank, u32)>) {
        for operand in &mut self.operands {
            if let Value::Virtual(Virtual { id, offset, width, .. }) = operand.value()
                && let Some((bank, first)) = place(id)
            {
                *operand = Operand::register(bank, first + u32::from(offset), width).with_flags(operand.flags);
            }
        }
    }
}
