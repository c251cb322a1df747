//! The code of a function.

use std::fmt;

use opsmith_core::{Desc, Inst, Operand, Place, View};
use opsmith_nvptx_defs::text::Named;
use opsmith_nvptx_defs::types::DataType;

use super::{FunctionId, LabelId, Location, Signature, VariableId};

impl LabelId {
    /// The operand of a branch to it.
    pub const fn operand(self) -> Operand {
        Named::Label.symbol(self.0)
    }
}

/// What stands between the braces of a function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    /// The statements in one row. A nested scope runs from an [`Open`](Statement::Open) to its `Close`.
    pub statements: Vec<Statement>,
    /// The registers of all scopes, and the parameters in `.reg`. Of a range such as `%r<8>`, only those that are used.
    pub registers: Vec<Register>,
    /// The name of each label.
    pub labels: Vec<String>,
    /// Whole lines that are printed after the statements as they are. Reading gives none.
    pub text: String,
}

impl Body {
    /// The instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = &Operation> {
        self.statements.iter().filter_map(|it| if let Statement::Instruction(it) = it { Some(it) } else { None })
    }

    /// For each label, the index of the statement that defines it.
    pub fn label_positions(&self) -> Vec<Option<usize>> {
        let mut positions = vec![None; self.labels.len()];
        for (index, statement) in self.statements.iter().enumerate() {
            if let Some(position) = statement.label().and_then(|label| positions.get_mut(label.0 as usize)) {
                *position = Some(index);
            }
        }
        positions
    }

    /// Puts a label into the table, for a statement to define.
    pub fn add_label(&mut self, name: impl Into<String>) -> LabelId {
        self.labels.push(name.into());
        LabelId(self.labels.len() as u32 - 1)
    }

    /// Puts a register into the table, and gives the operand that stands for it.
    pub fn add_register(&mut self, register: Register) -> Operand {
        self.registers.push(register);
        register.ty.vector_register(self.registers.len() as u32 - 1, register.lanes)
    }
}

/// One register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// The variable in `.reg` that declares and names it.
    pub declaration: VariableId,
    /// Its number in that range: the 3 of `%r3`.
    pub member: Option<u32>,
    /// The type of each lane.
    pub ty: DataType,
    /// 1, or 2 with `.v2`, or 4 with `.v4`.
    pub lanes: u8,
}

/// What can stand in a function.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// An instruction.
    Instruction(Operation),
    /// A place to branch to.
    Label(LabelId),
    /// A variable, or registers.
    Variable(VariableId),
    /// `{`.
    Open,
    /// `}`.
    Close,
    /// `.loc`.
    Location(Location),
    /// `.pragma`, with the text between the quotes.
    Pragma(String),
    /// `.branchtargets` with its label: where a `brx.idx` can go.
    BranchTargets(LabelId, Vec<LabelId>),
    /// `.calltargets` with its label: what a call through a register can reach.
    CallTargets(LabelId, Vec<FunctionId>),
    /// `.callprototype` with its label: what such a call passes.
    Prototype(LabelId, Box<Signature>),
    /// The header of a function.
    Declaration(FunctionId),
    /// The `.alias` directive of a function.
    Alias(FunctionId),
}

impl Statement {
    /// The label that it defines.
    pub fn label(&self) -> Option<LabelId> {
        match *self {
            Self::Label(id) | Self::BranchTargets(id, _) | Self::CallTargets(id, _) | Self::Prototype(id, _) => {
                Some(id)
            }
            _ => None,
        }
    }
}

/// An instruction, in a fraction of the room that an [`Inst`] takes. Any instruction struct converts to it.
#[derive(Clone, PartialEq)]
pub struct Operation {
    /// Which instruction it is.
    pub desc: &'static Desc,
    /// Its operands, as in [`View::operands`].
    pub operands: Box<[Operand]>,
    /// Where it was read.
    pub place: Option<Place>,
}

impl Operation {
    /// A copy of `view`.
    pub fn new(view: View<'_>, place: Option<Place>) -> Self {
        Self { desc: view.desc, operands: view.operands.into(), place }
    }

    /// It as the core's tools take it.
    pub fn view(&self) -> View<'_> {
        View { desc: self.desc, form: None, operands: &self.operands }
    }
}

impl<I: Into<Inst>> From<I> for Operation {
    fn from(instruction: I) -> Self {
        Self::new(instruction.into().view(), None)
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
