//! An expression over symbols that are numbers, kept so that it can be worked out again without its text.

use std::cell::RefCell;

use opsmith_core::{Cursor, Operator, ParseError, Scope, Term};

use crate::asm::symbols::{Id, Symbols};

const MAX_STEPS: usize = 16;

/// A late term here is the result of an earlier step.
#[derive(Clone, Copy)]
enum Step {
    Symbol(Id),
    Operation(Operator, Term, Term),
}

pub(super) struct Formula {
    steps: Vec<Step>,
    result: Term,
}

struct Recorder<'a> {
    symbols: &'a Symbols,
    steps: RefCell<Vec<Step>>,
}

impl Recorder<'_> {
    fn add(&self, step: Step) -> Term {
        let mut steps = self.steps.borrow_mut();
        steps.push(step);
        Term::Late(steps.len() as u32 - 1)
    }
}

impl Scope for Recorder<'_> {
    fn read(&self, cursor: &mut Cursor<'_>, _: u32) -> Result<Term, ParseError> {
        self.symbols.read_number(cursor).map(|(id, _)| self.add(Step::Symbol(id))).ok_or_else(|| cursor.error(""))
    }

    fn defines(&self, _: &str) -> bool {
        true
    }

    fn combine(&self, operator: Operator, left: Term, right: Term) -> Term {
        self.add(Step::Operation(operator, left, right))
    }
}

impl Formula {
    /// The rest of a line, if it is such an expression and not too long.
    pub fn read(cursor: Cursor<'_>, symbols: &Symbols) -> Option<Self> {
        let recorder = Recorder { symbols, steps: RefCell::default() };
        let mut cursor = cursor.within(&recorder);
        let result = cursor.expression().ok().filter(|_| cursor.at_end())?;
        Some(Self { steps: recorder.steps.into_inner(), result }).filter(|formula| formula.steps.len() <= MAX_STEPS)
    }

    /// Its value, unless a symbol is no number any more or it divides by zero.
    #[inline]
    pub fn value(&self, symbols: &Symbols) -> Option<i64> {
        let mut results = [0; MAX_STEPS];
        let value = |term, results: &[i64; MAX_STEPS]| match term {
            Term::Number(number) => number,
            Term::Late(step) => results[step as usize % MAX_STEPS],
        };
        for (index, &step) in self.steps.iter().enumerate() {
            results[index % MAX_STEPS] = match step {
                Step::Symbol(id) => symbols.number(id)?,
                Step::Operation(operator, left, right) => {
                    operator.apply(value(left, &results), value(right, &results))?
                }
            };
        }
        Some(value(self.result, &results))
    }
}
