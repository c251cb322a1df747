//! Expressions that depend on labels or on later lines, and their values.

use opsmith_core::{Operator, Target, Term};
use smallvec::SmallVec;

use super::dialect::Function;
use super::symbols::{Definition, Id, Location, Symbols};

/// One step of an expression. A [`Term::Late`] is a place among these.
#[derive(Clone, Copy)]
pub(super) enum Node {
    /// A symbol, and the relocation that its operator asks for.
    Symbol(Id, Option<u32>),
    Here(Location),
    Operation(Operator, Term, Term),
    /// A function, and where its arguments start and end in [`Expressions::arguments`].
    Call(&'static Function, usize, usize),
}

/// An address that only a linker knows.
#[derive(Clone, Copy)]
pub(super) struct Base {
    pub symbol: Option<Id>,
    /// Where it lies, if it is in one of this object's sections.
    pub location: Option<Location>,
}

/// `plus - minus + number`.
#[derive(Clone, Copy, Default)]
pub(super) struct Value {
    pub number: i64,
    pub plus: Option<Base>,
    pub minus: Option<Base>,
    /// The relocation that an operator asks for.
    pub operator: Option<u32>,
    /// Labels went into it, even if they have cancelled out.
    pub has_labels: bool,
    /// `plus` stands in a subtraction.
    pub subtracts: bool,
}

impl Value {
    fn number(number: i64) -> Self {
        Self { number, ..Self::default() }
    }

    fn of(symbol: Option<Id>, location: Option<Location>) -> Self {
        Self { plus: Some(Base { symbol, location }), has_labels: true, ..Self::default() }
    }

    pub fn as_number(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none() && self.operator.is_none()).then_some(self.number)
    }

    /// The place that it stands for, if it is one.
    pub fn as_location(&self) -> Option<Location> {
        let location = self.plus?.location.filter(|_| self.minus.is_none() && self.operator.is_none())?;
        Some(Location { offset: location.offset.wrapping_add_signed(self.number), ..location })
    }

    fn apply(self, operator: Operator, other: Self) -> Result<Self, &'static str> {
        let has_labels = self.has_labels || other.has_labels;
        if let (Some(a), Some(b)) = (self.as_number(), other.as_number()) {
            return Ok(Self { has_labels, ..Self::number(operator.apply(a, b).ok_or("division by zero")?) });
        }
        match operator {
            Operator::Add => self.sum(other),
            Operator::Subtract if other.operator.is_none() => {
                let negated =
                    Self { number: other.number.wrapping_neg(), plus: other.minus, minus: other.plus, ..other };
                self.sum(negated)
            }
            _ => Err("an address can only be added and subtracted"),
        }
    }

    fn sum(self, other: Self) -> Result<Self, &'static str> {
        let (mut plus, mut minus) = ([self.plus, other.plus], [self.minus, other.minus]);
        let (mut number, operator) = (self.number.wrapping_add(other.number), self.operator.or(other.operator));
        for (to, from) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let location = |base: Option<Base>| base?.location.filter(|_| operator.is_none());
            if let (Some(end), Some(start)) = (location(plus[to]), location(minus[from]))
                && end.section == start.section
            {
                number = number.wrapping_add(end.offset.wrapping_sub(start.offset) as i64);
                (plus[to], minus[from]) = (None, None);
            }
        }
        let one = |[first, second]: [Option<Base>; 2]| match first.and(second) {
            Some(_) => Err("two addresses cannot be added"),
            None => Ok(first.or(second)),
        };
        let subtracts = [self, other].iter().any(|part| part.subtracts && part.plus.is_some());
        Ok(Self { number, plus: one(plus)?, minus: one(minus)?, operator, has_labels: true, subtracts })
    }
}

/// Why an expression has no value.
#[derive(Clone)]
pub(super) enum Failure {
    /// This symbol has none yet.
    Pending(Id),
    Invalid(String),
}

impl Failure {
    pub fn message(self, symbols: &Symbols) -> String {
        match self {
            Self::Pending(id) => {
                format!("{} must be defined before it is used here{}", symbols.shown(id), symbols.suggestion(id))
            }
            Self::Invalid(message) => message,
        }
    }
}

/// What is known of an alias. Symbols that an expression refers to never change, so no work is done twice.
#[derive(Clone, Default)]
enum Memo {
    #[default]
    Unknown,
    InProgress,
    Failed(Failure),
    Known(Box<Value>),
}

#[derive(Clone, Copy)]
enum Task {
    Visit(Term),
    /// The node's operands are the last values.
    Apply(u32),
    /// The last value is that of this alias.
    Remember(u32),
}

#[derive(Default)]
pub(super) struct Expressions {
    nodes: Vec<Node>,
    arguments: Vec<Term>,
    memos: Vec<Memo>,
    /// The source has ended, so a symbol without a value is another object's.
    pub is_complete: bool,
    // Chains of symbols and of operators can be as long as the source, so evaluation has stacks of its own.
    tasks: Vec<Task>,
    values: Vec<Value>,
}

impl Expressions {
    #[inline]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn add(&mut self, node: Node) -> Term {
        self.nodes.push(node);
        Term::Late(self.nodes.len() as u32 - 1)
    }

    pub fn call(&mut self, function: &'static Function, arguments: &[Term]) -> Term {
        self.arguments.extend(arguments);
        self.add(Node::Call(function, self.arguments.len() - arguments.len(), self.arguments.len()))
    }

    /// The number that `term` stands for.
    pub fn number(&mut self, term: Term, symbols: &Symbols, target: &Target) -> Result<i64, Failure> {
        let value = self.evaluate(term, symbols, target)?;
        value.as_number().ok_or_else(|| {
            let symbol = value.plus.or(value.minus).and_then(|base| base.symbol);
            Failure::Invalid(match symbol {
                Some(id) if symbols[id].definition == Definition::Undefined => symbols.undefined(id),
                Some(id) => format!("a number is needed here, but {} is an address", symbols.shown(id)),
                None => "a number is needed here, not an address".into(),
            })
        })
    }

    pub fn evaluate(&mut self, term: Term, symbols: &Symbols, target: &Target) -> Result<Value, Failure> {
        self.memos.resize(symbols.aliases.len(), Memo::Unknown);
        self.values.clear();
        let mut next = Some(Task::Visit(term));
        while let Some(task) = next {
            if let Err(failure) = self.perform(task, symbols, target) {
                for task in self.tasks.drain(..) {
                    if let Task::Remember(alias) = task {
                        self.memos[alias as usize] = Memo::Failed(failure.clone());
                    }
                }
                return Err(failure);
            }
            next = self.tasks.pop();
        }
        Ok(self.pop())
    }

    fn pop(&mut self) -> Value {
        self.values.pop().unwrap_or_default()
    }

    fn perform(&mut self, task: Task, symbols: &Symbols, target: &Target) -> Result<(), Failure> {
        let value = match task {
            Task::Visit(Term::Number(number)) => Value::number(number),
            Task::Visit(Term::Late(node)) if self.schedule_operands(node, symbols) => return Ok(()),
            Task::Visit(Term::Late(node)) | Task::Apply(node) => self.apply(node, symbols, target)?,
            Task::Remember(alias) => {
                self.memos[alias as usize] = Memo::Known(self.pop().into());
                return Ok(());
            }
        };
        self.values.push(value);
        Ok(())
    }

    /// Returns whether the node needs other values first.
    fn schedule_operands(&mut self, node: u32, symbols: &Symbols) -> bool {
        match self.nodes[node as usize] {
            Node::Operation(_, left, right) => {
                self.tasks.extend([Task::Apply(node), Task::Visit(right), Task::Visit(left)]);
            }
            Node::Call(_, start, end) => {
                self.tasks.push(Task::Apply(node));
                self.tasks.extend(self.arguments[start..end].iter().rev().copied().map(Task::Visit));
            }
            Node::Symbol(id, _) => {
                let Definition::Alias(alias) = symbols[id].definition else { return false };
                match self.memos[alias as usize] {
                    Memo::Unknown => {}
                    Memo::Failed(Failure::Pending(cause)) if !self.is_pending(cause, symbols) => {}
                    _ => return false,
                }
                self.memos[alias as usize] = Memo::InProgress;
                let meaning = Term::Late(symbols.aliases[alias as usize].late);
                self.tasks.extend([Task::Apply(node), Task::Remember(alias), Task::Visit(meaning)]);
            }
            Node::Here(_) => return false,
        }
        true
    }

    fn is_pending(&self, id: Id, symbols: &Symbols) -> bool {
        !self.is_complete && symbols[id].definition == Definition::Undefined
    }

    fn apply(&mut self, node: u32, symbols: &Symbols, target: &Target) -> Result<Value, Failure> {
        let invalid = |why: &str| Failure::Invalid(why.into());
        match self.nodes[node as usize] {
            Node::Here(location) => Ok(Value::of(None, Some(location))),
            Node::Symbol(id, operator) => {
                self.symbol(id, symbols).map(|value| Value { operator: operator.or(value.operator), ..value })
            }
            Node::Operation(operator, ..) => {
                let (right, left) = (self.pop(), self.pop());
                let sum = left.apply(operator, right).map_err(|why| self.blame([left, right], why, symbols))?;
                Ok(Value { subtracts: sum.subtracts || operator == Operator::Subtract, ..sum })
            }
            Node::Call(function, start, end) => {
                let arguments: SmallVec<[Value; 4]> = self.values.drain(self.values.len() - (end - start)..).collect();
                let numbers: Option<SmallVec<[i64; 8]>> = arguments.iter().map(Value::as_number).collect();
                let has_labels = arguments.iter().any(|argument| argument.has_labels);
                let numbers = numbers.ok_or_else(|| self.blame(arguments, "a function takes no address", symbols))?;
                Ok(Value { has_labels, ..Value::number((function.apply)(&numbers, target).map_err(invalid)?) })
            }
        }
    }

    /// What is taken for an address is more often a misspelt number.
    #[cold]
    fn blame(&self, operands: impl IntoIterator<Item = Value>, why: &str, symbols: &Symbols) -> Failure {
        let mut named =
            operands.into_iter().flat_map(|value| [value.plus, value.minus]).filter_map(|base| base?.symbol);
        Failure::Invalid(match named.find(|&id| symbols[id].definition == Definition::Undefined) {
            Some(id) => symbols.undefined(id),
            None => why.into(),
        })
    }

    fn symbol(&self, id: Id, symbols: &Symbols) -> Result<Value, Failure> {
        Ok(match symbols[id].definition {
            _ if self.is_pending(id, symbols) => return Err(Failure::Pending(id)),
            Definition::Undefined | Definition::Reserved(_) => Value::of(Some(id), None),
            Definition::Number(number) => Value::number(number),
            Definition::Counter(bank) => Value::number(symbols.registers.get(bank)),
            Definition::Label(location) => Value::of(Some(id), Some(location)),
            Definition::Alias(alias) => match &self.memos[alias as usize] {
                // A name for a place is a symbol in its own right, whose binding counts.
                Memo::Known(value) => value.as_location().map_or(**value, |at| Value::of(Some(id), Some(at))),
                Memo::Failed(failure) => return Err(failure.clone()),
                _ => return Err(Failure::Invalid(format!("{} is defined by itself", symbols.shown(id)))),
            },
        })
    }
}
