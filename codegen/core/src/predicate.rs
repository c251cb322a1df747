//! Where something exists.
//!
//! The macros turn a predicate into a type, such as `All<vinterp, Not<gfx12>>`. That one type gives three answers: a
//! [`Predicate`] for run-time targets, the set of processors for the checks on declarations, and [`Yes`] or [`No`]
//! for a processor that is named in a type.

use std::marker::PhantomData;

use crate::target::{FeatureSet, ProcessorSet, Target};

/// A test on a target's features.
#[derive(Debug)]
pub struct Predicate {
    processors: u128,
    /// The configurations that exist, so that a negation adds none that do not.
    universe: u128,
    test: Test,
}

#[derive(Debug)]
enum Test {
    Always,
    OneOf(FeatureSet),
    Not(&'static Predicate),
    All(&'static Predicate, &'static Predicate),
    Any(&'static Predicate, &'static Predicate),
}

impl Predicate {
    #[doc(hidden)]
    pub const fn one_of(features: FeatureSet, processors: u128, universe: u128) -> Self {
        Self { processors, universe, test: Test::OneOf(features) }
    }

    /// The stock configurations that pass.
    pub const fn processors(&self) -> ProcessorSet {
        ProcessorSet(self.processors & self.universe)
    }

    /// Whether it is the negation of [`Always`], which no change of features can satisfy.
    pub fn is_never(&self) -> bool {
        matches!(self.test, Test::Not(Self { test: Test::Always, .. }))
    }

    /// Whether `target` passes.
    #[inline]
    pub fn holds(&self, target: &Target) -> bool {
        self.processors & target.stock() != 0 || (target.stock() == 0 && self.evaluate(target.features()))
    }

    #[cold]
    fn evaluate(&self, features: FeatureSet) -> bool {
        match self.test {
            Test::Always => true,
            Test::OneOf(set) => set.intersects(features),
            Test::Not(inner) => !inner.evaluate(features),
            Test::All(left, right) => left.evaluate(features) && right.evaluate(features),
            Test::Any(left, right) => left.evaluate(features) || right.evaluate(features),
        }
    }
}

/// A predicate as a type.
pub trait Condition {
    /// The predicate as a value.
    const PREDICATE: &'static Predicate;
}

/// A feature or a generation.
pub trait Feature: Condition {
    /// The external name.
    const NAME: &'static str;
    /// For a generation, it and all later ones. For any other feature, itself.
    type Onward: Condition;
}

/// A processor as a type, for code whose target is known when it is compiled.
pub trait StaticTarget {
    /// The processor as a value.
    const TARGET: Target;
}

/// Evaluates a [`Condition`] for the [`StaticTarget`] `P`.
pub trait Holds<P> {
    /// [`Yes`] or [`No`].
    type Answer: Bool;
}

/// Truth as a type.
pub trait Bool {
    /// This and `B`.
    type And<B: Bool>: Bool;
    /// This or `B`.
    type Or<B: Bool>: Bool;
    /// The opposite.
    type Not: Bool;
}

/// True.
pub struct Yes;
/// False.
pub struct No;

impl Bool for Yes {
    type And<B: Bool> = B;
    type Or<B: Bool> = Yes;
    type Not = No;
}

impl Bool for No {
    type And<B: Bool> = No;
    type Or<B: Bool> = B;
    type Not = Yes;
}

/// The answer that lets the instruction `I` be built for the processor `P`.
#[diagnostic::on_unimplemented(
    message = "`{I}` does not exist on `{P}`",
    label = "this processor lacks the instruction",
    note = "name a processor that has it, or pass a run-time `Target` to `encode`, which returns an error instead"
)]
pub trait Exists<I, P> {}

#[diagnostic::do_not_recommend]
impl<I, P> Exists<I, P> for Yes {}

/// Holds everywhere.
pub struct Always;
/// Holds where `A` does not.
pub struct Not<A>(PhantomData<A>);
/// Holds where both do.
pub struct All<A, B>(PhantomData<(A, B)>);
/// Holds where either does.
pub struct Any<A, B>(PhantomData<(A, B)>);

impl Condition for Always {
    const PREDICATE: &'static Predicate = &Predicate { processors: !0, universe: !0, test: Test::Always };
}

impl<A: Condition> Condition for Not<A> {
    const PREDICATE: &'static Predicate = &Predicate {
        processors: !A::PREDICATE.processors,
        universe: A::PREDICATE.universe,
        test: Test::Not(A::PREDICATE),
    };
}

impl<P> Holds<P> for Always {
    type Answer = Yes;
}

impl<P, A: Holds<P>> Holds<P> for Not<A> {
    type Answer = <A::Answer as Bool>::Not;
}

macro_rules! connective {
    ($Name:ident, $operator:tt, $Logic:ident) => {
        impl<A: Condition, B: Condition> Condition for $Name<A, B> {
            const PREDICATE: &'static Predicate = &Predicate {
                processors: A::PREDICATE.processors $operator B::PREDICATE.processors,
                universe: A::PREDICATE.universe & B::PREDICATE.universe,
                test: Test::$Name(A::PREDICATE, B::PREDICATE),
            };
        }

        impl<P, A: Holds<P>, B: Holds<P>> Holds<P> for $Name<A, B> {
            type Answer = <A::Answer as Bool>::$Logic<B::Answer>;
        }
    };
}

connective!(All, &, And);
connective!(Any, |, Or);
