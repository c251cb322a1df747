//! A sequence of machine instructions whose operands share one array.

use opsmith_core::{Bank, Desc, Form, Operand, Role, Symbol, Value, View, Virtual};

/// A place in the code that a branch can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

impl Label {
    /// The operand that names it.
    pub fn operand(self) -> Operand {
        Value::Symbol(Symbol { id: self.0, relocation: 0, addend: 0 }).into()
    }
}

/// One element of [`Code`].
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    /// The place of a label.
    Label(Label),
    /// An instruction.
    Inst(View<'a>),
    /// A move between registers of one bank and width, which the allocator tries to make needless.
    Copy {
        /// The registers that are written.
        to: Operand,
        /// The registers that are read.
        from: Operand,
    },
    /// Code that is only written out once its operands have their places, such as inline assembly.
    Opaque {
        /// What the back end knows it by.
        id: u32,
        /// The operands.
        operands: &'a [Operand],
        /// What it does with each.
        roles: &'a [Role],
    },
}

impl Item<'_> {
    /// The label that it may branch to.
    #[inline]
    pub fn target(self) -> Option<Label> {
        let Self::Inst(view) = self else { return None };
        let (declared, last) = (view.desc.operands.last()?, view.operands[view.desc.operands.len() - 1]);
        match last.value() {
            Value::Symbol(symbol) if declared.kind.relative => Some(Label(symbol.id)),
            _ => None,
        }
    }

    /// Visits each virtual register that it names.
    #[inline]
    pub fn each_virtual(self, mut visit: impl FnMut(Virtual, Role)) {
        let mut operand = |operand: &Operand, role| {
            if let Value::Virtual(register) = operand.value() {
                visit(register, role);
            }
        };
        match self {
            Self::Label(_) => {}
            Self::Inst(view) => {
                view.desc.operands.iter().zip(view.operands).for_each(|(declared, own)| operand(own, declared.role));
            }
            Self::Copy { to, from } => {
                operand(&from, Role::Use);
                operand(&to, Role::Def);
            }
            Self::Opaque { operands, roles, .. } => {
                operands.iter().zip(roles).for_each(|(own, &role)| operand(own, role));
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Entry {
    Label(Label),
    Inst { desc: &'static Desc, form: Option<Form>, start: u32, end: u32 },
    Copy { start: u32 },
    Opaque { id: u32, start: u32, end: u32, roles: u32 },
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
    pub(super) shapes: Vec<Shape>,
    label_count: u32,
    /// The blocks start at the labels with the lowest numbers, in their order.
    pub(super) block_count: u32,
    pub(super) edges: Vec<Edge>,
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
            Item::Label(label) => Entry::Label(label),
            Item::Copy { to, from } => {
                self.operands.extend([to, from]);
                Entry::Copy { start }
            }
            Item::Inst(view) => {
                self.operands.extend_from_slice(view.operands);
                Entry::Inst { desc: view.desc, form: view.form, start, end: self.operands.len() as u32 }
            }
            Item::Opaque { id, operands, roles } => {
                self.operands.extend_from_slice(operands);
                self.roles.extend_from_slice(roles);
                let roles = (self.roles.len() - roles.len()) as u32;
                Entry::Opaque { id, start, end: self.operands.len() as u32, roles }
            }
        };
        self.entries.push(entry);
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

    #[inline]
    fn view(&self, entry: &Entry) -> Item<'_> {
        match *entry {
            Entry::Label(label) => Item::Label(label),
            Entry::Inst { desc, form, start, end } => {
                Item::Inst(View { desc, form, operands: &self.operands[start as usize..end as usize] })
            }
            Entry::Copy { start } => {
                Item::Copy { to: self.operands[start as usize], from: self.operands[start as usize + 1] }
            }
            Entry::Opaque { id, start, end, roles } => {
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
            shapes: self.shapes.clone(),
            edges: self.edges.clone(),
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
        if let Entry::Inst { start, end, .. } = self.entries[index] {
            self.operands[start as usize + desc.operands.len() - 1] = goal.operand();
            self.entries[index] = Entry::Inst { desc, form, start, end };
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

/// The virtual register that an operand names, if any.
#[inline]
pub fn as_virtual(operand: Operand) -> Option<Virtual> {
    if let Value::Virtual(register) = operand.value() { Some(register) } else { None }
}
