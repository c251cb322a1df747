//! A sequence of machine instructions whose operands share one array.

use opsmith_core::{Bank, Desc, Form, Operand, Register, Role, Symbol, Value, View, Virtual};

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
}

impl Item<'_> {
    /// The label that it may branch to.
    pub fn target(self) -> Option<Label> {
        let Self::Inst(view) = self else { return None };
        view.operands.iter().find_map(|operand| match operand.value() {
            Value::Symbol(symbol) => Some(Label(symbol.id)),
            _ => None,
        })
    }

    /// Visits each virtual register that it names.
    pub(super) fn each_virtual(self, mut visit: impl FnMut(Virtual, Role)) {
        let mut operand = |operand: &Operand, role| {
            if let Value::Virtual(register) = operand.value() {
                visit(register, role);
            }
        };
        match self {
            Self::Label(_) => {}
            Self::Inst(view) => {
                for (index, declared) in view.desc.operands.iter().enumerate() {
                    view.list(index).iter().for_each(|element| operand(element, declared.role));
                }
            }
            Self::Copy { to, from } => {
                operand(&from, Role::Use);
                operand(&to, Role::Def);
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Entry {
    Label(Label),
    Inst { desc: &'static Desc, form: Option<Form>, start: u32, end: u32 },
    Copy { start: u32 },
}

/// What is known of a virtual register before allocation.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub bank: Bank,
    pub width: u8,
    /// Where its value lies when the code starts.
    pub input: Option<u32>,
}

/// The code of one function.
#[derive(Default)]
pub struct Code {
    entries: Vec<Entry>,
    operands: Vec<Operand>,
    pub(super) shapes: Vec<Shape>,
    label_count: u32,
}

impl Code {
    /// A new virtual register of `width` parts.
    pub fn register(&mut self, bank: Bank, width: u8) -> Operand {
        self.add_register(Shape { bank, width, input: None })
    }

    /// A virtual register for the value that `register` holds when the code starts.
    pub fn input(&mut self, register: Register) -> Operand {
        self.add_register(Shape { bank: register.bank, width: register.width, input: Some(register.index) })
    }

    fn add_register(&mut self, shape: Shape) -> Operand {
        self.shapes.push(shape);
        Value::Virtual(Virtual { bank: shape.bank, id: self.shapes.len() as u32 - 1, offset: 0, width: shape.width })
            .into()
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

    /// Adds an item at the end. A tied operand that differs from its def is first copied there.
    pub fn push(&mut self, item: Item<'_>) {
        let entry = match item {
            Item::Label(label) => Entry::Label(label),
            Item::Copy { to, from } => {
                self.operands.extend([to, from]);
                Entry::Copy { start: self.operands.len() as u32 - 2 }
            }
            Item::Inst(view) => {
                let ties = view.desc.operands.iter().enumerate().filter_map(|(index, declared)| match declared.role {
                    Role::Tied(def) => Some((index, view.operands[usize::from(def)])),
                    _ => None,
                });
                for (index, to) in ties.clone() {
                    let from = view.operands[index];
                    if from.bank().is_some() && from.value() != to.value() {
                        self.push(Item::Copy { to, from });
                    }
                }
                let start = self.operands.len();
                self.operands.extend_from_slice(view.operands);
                ties.for_each(|(index, def)| self.operands[start + index] = def);
                Entry::Inst { desc: view.desc, form: view.form, start: start as u32, end: self.operands.len() as u32 }
            }
        };
        self.entries.push(entry);
    }

    /// The items, in order.
    pub fn items(&self) -> impl ExactSizeIterator<Item = Item<'_>> + DoubleEndedIterator + Clone {
        self.entries.iter().map(|entry| match *entry {
            Entry::Label(label) => Item::Label(label),
            Entry::Inst { desc, form, start, end } => {
                Item::Inst(View { desc, form, operands: &self.operands[start as usize..end as usize] })
            }
            Entry::Copy { start } => {
                Item::Copy { to: self.operands[start as usize], from: self.operands[start as usize + 1] }
            }
        })
    }

    /// Empty code with the same labels and registers, for a pass to fill.
    pub fn emptied(&self) -> Self {
        Self {
            entries: Vec::with_capacity(self.entries.len()),
            operands: Vec::with_capacity(self.operands.len()),
            shapes: self.shapes.clone(),
            label_count: self.label_count,
        }
    }

    /// Keeps the items for which `keep` is true.
    pub(super) fn retain(&mut self, keep: &[bool]) {
        let mut keep = keep.iter();
        self.entries.retain(|_| keep.next() == Some(&true));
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
