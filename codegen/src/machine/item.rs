//! The elements of machine code, as passes see them.

use opsmith_core::{Operand, Role, Symbol, Value, View, Virtual};

/// A place in the code that a branch can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

impl Label {
    /// The operand that names it.
    pub fn operand(self) -> Operand {
        Value::Symbol(Symbol { id: self.0, relocation: 0, addend: 0 }).into()
    }
}

/// One element of [`Code`](super::Code).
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
    #[inline(always)]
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

/// The virtual register that an operand names, if any.
#[inline]
pub fn as_virtual(operand: Operand) -> Option<Virtual> {
    if let Value::Virtual(register) = operand.value() { Some(register) } else { None }
}
