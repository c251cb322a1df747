//! Why bytes are no instruction, and why an instruction has no bytes.

use std::fmt;

use crate::declare::desc::{Desc, OperandDesc};
use crate::declare::kind::{Values, Width};
use crate::declare::layout::Issue;
use crate::declare::run::Meaning;
use crate::inst::Inst;
use crate::operand::{Flags, Operand, Value};
use crate::target::Target;

/// Bytes that are no instruction of the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// They end too early.
    #[error("the bytes end in the middle of an instruction")]
    Truncated,
    /// No instruction has this opcode.
    #[error("no instruction has this opcode")]
    Unknown,
    /// An operand's field holds a code that the operand cannot have.
    #[error("`{operand}` of `{mnemonic}` holds an invalid value")]
    Operand {
        /// The instruction that the opcode stands for.
        mnemonic: &'static str,
        /// The operand.
        operand: &'static str,
    },
    /// The bit of a modifier is set that the instruction does not have.
    #[error("a modifier is set that `{mnemonic}` does not have")]
    Modifier {
        /// The instruction that the opcode stands for.
        mnemonic: &'static str,
    },
}

/// How an operand fails to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Misfit {
    /// Its kind does not allow the value, with registers of this width.
    Kind {
        width: u8,
    },
    /// Its kind allows the value, but the form's field does not.
    Field,
    Range((i64, i64)),
    NoField,
    Unavailable,
    Flags(Flags),
    Unwanted,
    Count(usize),
    Untied,
    SecondLiteral,
    NotSecond,
    Unresolved,
    Rule(&'static str),
}

#[derive(Clone, Debug)]
enum Cause {
    Stated(Box<(Option<usize>, String)>),
    Missing,
    NoSuchForm,
    NeedsPartner,
    NotFirst,
    Operand { index: u32, field: u32, value: Operand, misfit: Misfit },
}

/// An instruction that the target lacks, or whose operands no form of it can hold.
#[derive(Clone)]
pub struct EncodeError {
    desc: &'static Desc,
    target: Target,
    cause: Cause,
}

impl EncodeError {
    /// The error for an instruction that `target` does not have.
    pub fn missing(desc: &'static Desc, target: &Target) -> Self {
        Self { desc, target: *target, cause: Cause::Missing }
    }

    /// The error that a [`Syntax`](crate::dotted::Syntax) finds, perhaps in the operand with this index.
    pub fn stated(desc: &'static Desc, target: &Target, operand: Option<usize>, message: String) -> Self {
        Self { desc, target: *target, cause: Cause::Stated(Box::new((operand, message))) }
    }

    pub(crate) fn no_form(inst: &Inst, target: &Target) -> Self {
        let desc = inst.desc();
        let has = |issue| desc.forms(target).any(|form| form.layout().issue == issue);
        let cause = match inst.second {
            _ if !desc.exists_on(target) => Cause::Missing,
            None if !has(Issue::Alone) => Cause::NeedsPartner,
            Some(_) if !has(Issue::First) => Cause::NotFirst,
            _ => Cause::NoSuchForm,
        };
        Self { desc, target: *target, cause }
    }

    pub(crate) fn operand(inst: &Inst, target: &Target, index: usize, misfit: Misfit) -> Self {
        let part = inst.second.filter(|second| second.start <= index).unwrap_or(inst.first);
        let value = inst.operands.get(index).copied().unwrap_or_default();
        let (index, field) = (index as u32, (index - part.start) as u32);
        Self { desc: part.desc, target: *target, cause: Cause::Operand { index, field, value, misfit } }
    }

    /// The operand at fault, as an index into [`Inst::operands`].
    pub fn operand_index(&self) -> Option<usize> {
        match &self.cause {
            Cause::Operand { index, .. } => Some(*index as usize),
            Cause::Stated(stated) => stated.0,
            _ => None,
        }
    }

    fn write_missing(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.desc.spelled.map_or(&crate::dotted::Words::NONE, |spelled| spelled.words);
        write!(f, "`{}{words}` does not exist on {}", self.desc.mnemonic(&self.target), self.target)?;
        let having = self.target.family().targets().filter(|other| self.desc.on(other).exists_on(other));
        let names: Vec<_> = having.map(|other| other.processor().name).collect();
        match names[..] {
            [] => Ok(()),
            _ if names.contains(&self.target.processor().name) => f.write_str(" with these features"),
            [first, second, .., last] if names.len() > 4 => {
                write!(f, "; it exists on {} processors: {first}, {second}, ..., {last}", names.len())
            }
            _ => write!(f, "; it exists on {}", names.join(", ")),
        }
    }

    fn write_kind(&self, f: &mut fmt::Formatter<'_>, declared: &OperandDesc, value: Operand, width: u8) -> fmt::Result {
        let kind = declared.kind;
        if let Value::Register(register) = value.value() {
            let of_bank =
                |run: &&crate::Run| matches!(run.meaning, Meaning::Registers { bank, .. } if bank == register.bank);
            match kind.runs().filter(of_bank).find(|run| run.predicate.holds(&self.target)) {
                Some(_) if register.width != width => {
                    let why = if matches!(kind.width, Width::Fixed(_)) {
                        ""
                    } else {
                        " with this target and these modifiers"
                    };
                    return write!(f, "must be {width} register(s) wide{why}, not {}", register.width);
                }
                Some(run) if register.index % run.alignment(width) != 0 => {
                    return write!(f, "must start at a multiple of {}", run.alignment(width));
                }
                Some(run) => return write!(f, "is out of range: there are {} such registers", run.count),
                None => {}
            }
        }
        let fits = |literal| kind.code(value, width, literal, &self.target).is_some();
        match kind.values {
            Values::Coded(_) if fits(8) && !fits(4) => {
                f.write_str("needs a literal of 64 bits, for which this form has no room")
            }
            Values::Range(low, high) if kind.accepts.is_none() => write!(f, "must be from {low} to {high}"),
            _ => write!(f, "must be {}", kind.expected),
        }
    }
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mnemonic, target) = (self.desc.mnemonic(&self.target), &self.target);
        let (declared, value, misfit) = match self.cause {
            Cause::Stated(ref stated) => return f.write_str(&stated.1),
            Cause::Missing => return self.write_missing(f),
            Cause::NoSuchForm => return write!(f, "`{mnemonic}` has no such form on {target}"),
            Cause::NeedsPartner => return write!(f, "`{mnemonic}` is one half of a pair; join two with `::`"),
            Cause::NotFirst => return write!(f, "`{mnemonic}` cannot be the first of a pair"),
            Cause::Operand { misfit: Misfit::NotSecond, .. } => {
                return write!(f, "`{mnemonic}` cannot be the second of a pair");
            }
            Cause::Operand { misfit: Misfit::Rule(rule), .. } => return f.write_str(rule),
            Cause::Operand { field, value, misfit, .. } => match self.desc.operands.get(field as usize) {
                Some(declared) => (declared, value, misfit),
                None => return write!(f, "`{mnemonic}` has an invalid operand"),
            },
        };
        write!(f, "`{}` of `{mnemonic}` ", declared.name.as_str())?;
        match misfit {
            Misfit::Kind { width } => self.write_kind(f, declared, value, width),
            Misfit::Field => f.write_str("cannot have this value in this form"),
            Misfit::Range((low, high)) => write!(f, "must be from {low} to {high}"),
            Misfit::NoField => write!(f, "is not available in this form on {target}"),
            Misfit::Unavailable => write!(f, "is not available on {target}"),
            Misfit::Flags(flags) => {
                let names: Vec<_> = flags.iter_names().map(|(name, _)| name.to_lowercase()).collect();
                write!(f, "cannot take the modifier `{}` here", names.join("`, `"))
            }
            Misfit::Unwanted => f.write_str("must be left out, or `off`, with these modifiers"),
            Misfit::Count(0 | 1) => f.write_str("must be one register or tuple here, not a list"),
            Misfit::Count(count) => write!(f, "must be a list of {count} with these modifiers"),
            Misfit::Untied => f.write_str("must be the same register as the result"),
            Misfit::SecondLiteral => f.write_str("is a second literal, but an instruction has room for only one"),
            Misfit::Unresolved => f.write_str("is a virtual register or a symbol, which has no bits yet"),
            Misfit::NotSecond | Misfit::Rule(_) => Ok(()),
        }
    }
}

impl fmt::Debug for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EncodeError({self})")
    }
}

impl std::error::Error for EncodeError {}
