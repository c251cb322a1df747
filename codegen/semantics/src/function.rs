//! Turns a function for one lane into a loop over the lanes, which the compiler can vectorise.

use std::marker::PhantomData;
use std::ops::Range;

use opsmith_core::{Opaque, Target};

use crate::float::Mode;
use crate::port::{MAX_LANES, Port, Row};
use crate::value::{Input, Outputs};
use crate::vectors::WideVectors;

/// The most parameters that semantics can have.
pub const MAX_INPUTS: usize = 12;

/// A vectorised loop computes so many lanes, whichever of them are wanted. Up to `FEW` are quicker one by one.
const BLOCK: usize = 32;
const FEW: usize = 2;

/// What is the same for every value of one instruction.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The processor and its features.
    pub target: &'a Target,
    /// How floats behave.
    pub mode: Mode,
    /// How many lanes a wave has: a power of two.
    pub wave_size: u8,
}

/// The inputs of one run of an instruction.
pub struct Lanes<'a> {
    /// Holds all the inputs.
    pub rows: &'a [Row],
    /// The first row of each.
    pub starts: &'a [u32; MAX_INPUTS],
    /// The lanes to compute. If they are more than two, others may be computed too, whose inputs may be anything.
    pub range: Range<usize>,
    /// What holds for all.
    pub context: Context<'a>,
}

impl<'a> Lanes<'a> {
    #[inline]
    fn input(&self, index: usize, words: usize) -> &'a [Row] {
        let start = self.starts[index] as usize;
        self.rows.get(start..start + words).unwrap_or_else(|| lacking_rows())
    }
}

/// With one way out for all its bounds checks, each of the thousands of loops is smaller.
#[cold]
#[inline(never)]
fn lacking_rows() -> ! {
    panic!("the inputs and the outputs of semantics must lie within their rows")
}

#[doc(hidden)]
pub trait Run: Sync + Send {
    fn one(&self, lanes: &Lanes<'_>, lane: usize, outputs: &mut [Row]);
    /// Returns whether there is a loop for this block.
    fn block(&self, _: WideVectors, lanes: &Lanes<'_>, is_upper: bool, outputs: &mut [Row]) -> bool;
}

/// Whether a loop would repay its code: some input differs between the lanes, and none is a whole matrix.
const fn is_worth_a_loop(inputs: &[Port], output_words: usize) -> bool {
    let (mut index, mut words) = (0, 0);
    while index < inputs.len() {
        words += if inputs[index].uniform { 0 } else { inputs[index].shape.words() };
        index += 1;
    }
    words > 0 && words <= 8 && output_words <= 4
}

/// What one instruction computes.
pub struct Semantics {
    names: &'static [&'static str],
    inputs: &'static [Port],
    outputs: &'static [Port],
    function: &'static dyn Run,
}

impl Semantics {
    #[doc(hidden)]
    pub const fn new<F, I>(names: &'static [&'static str], function: &'static Function<F, I>) -> Self
    where
        Function<F, I>: Run,
    {
        Self { names, inputs: function.inputs, outputs: function.outputs, function }
    }

    /// The semantics that a declaration carries, if it has any.
    pub fn of(carried: Opaque) -> Option<&'static Self> {
        carried?.downcast_ref()
    }

    /// Each parameter's name and port.
    pub fn inputs(&self) -> impl Iterator<Item = (&'static str, Port)> + Clone + use<> {
        self.names.iter().copied().zip(self.inputs.iter().copied())
    }

    /// The ports of the results.
    pub fn outputs(&self) -> &'static [Port] {
        self.outputs
    }

    /// Computes the results into consecutive rows of `outputs`.
    #[inline(always)]
    pub fn run(&self, lanes: &Lanes<'_>, outputs: &mut [Row]) {
        let Range { start, end } = lanes.range;
        let block = |is_upper, outputs: &mut [Row]| {
            WideVectors::of_host().is_some_and(|vectors| self.function.block(vectors, lanes, is_upper, outputs))
        };
        if end <= start + FEW || !((start >= BLOCK || block(false, outputs)) && (end <= BLOCK || block(true, outputs)))
        {
            (start..end).for_each(|lane| self.function.one(lanes, lane, outputs));
        }
    }
}

/// The types `I` of a function's parameters, as a tuple.
#[doc(hidden)]
pub struct Signature<I>(PhantomData<I>);

pub struct Function<F, I> {
    inputs: &'static [Port],
    outputs: &'static [Port],
    lane: F,
    signature: PhantomData<fn(I)>,
}

#[inline(always)]
fn each_lane<const COUNT: usize>(outputs: &mut [Row], first: usize, compute: impl Fn(&mut [Row], usize)) {
    let mut done = 0;
    while done < COUNT {
        compute(outputs, first + done);
        done += 1;
    }
}

macro_rules! arity {
    (@compute $self:ident, $lanes:ident, $outputs:ident, $first:expr, $count:tt, $($T:ident $index:tt)*) => {
        // With every length known here, the loop has no bounds checks.
        let _inputs = ($($lanes.input($index, const { $T::PORT.words() }),)*);
        let (first, _context) = ($first, $lanes.context);
        let Some(outputs) = $outputs.get_mut(..R::WORDS) else { lacking_rows() };
        each_lane::<$count>(outputs, first, #[inline(always)] |outputs, lane| {
            ($self.lane)($($T::get(_inputs.$index, lane, 0, _context)),*).put_all(outputs, lane);
        });
    };
    ($($T:ident $index:tt)*) => {
        impl<$($T: Input),*> Signature<($($T,)*)> {
            pub const fn with<R: Outputs, F>(lane: F) -> Function<F, ($($T,)*)>
            where
                F: for<'a> Fn($($T::Seen<'a>),*) -> R,
            {
                Function { inputs: const { &[$($T::PORT),*] }, outputs: R::PORTS, lane, signature: PhantomData }
            }
        }

        impl<$($T: Input,)* R: Outputs, F> Run for Function<F, ($($T,)*)>
        where
            F: for<'a> Fn($($T::Seen<'a>),*) -> R + Sync + Send,
        {
            fn one(&self, lanes: &Lanes<'_>, lane: usize, outputs: &mut [Row]) {
                arity!(@compute self, lanes, outputs, lane % MAX_LANES, 1, $($T $index)*);
            }

            fn block(&self, vectors: WideVectors, lanes: &Lanes<'_>, is_upper: bool, outputs: &mut [Row]) -> bool {
                if const { is_worth_a_loop(&[$($T::PORT),*], R::WORDS) } {
                    vectors.run(outputs, #[inline(always)] move |outputs| {
                        arity!(@compute self, lanes, outputs, BLOCK * usize::from(is_upper), BLOCK, $($T $index)*);
                    });
                    true
                } else {
                    false
                }
            }
        }
    };
}

macro_rules! arities {
    ([$($done:tt)*]) => { arity!($($done)*); };
    ([$($done:tt)*] $T:ident $index:tt $($rest:tt)*) => {
        arity!($($done)*);
        arities!([$($done)* $T $index] $($rest)*);
    };
}

arities!([] A 0 B 1 C 2 D 3 E 4 G 5 H 6 I 7 J 8 K 9 L 10 M 11);

/// Makes semantics of a closure whose parameters all have an [`Input`] for their type. The key `semantics` expands to it.
///
/// `semantics = none` takes them away again, for one form of a struct.
#[macro_export]
macro_rules! describe {
    (| | none) => {
        None
    };
    (| $($name:ident: $Input:ty),* $(,)? | $body:expr) => {{
        #[allow(unused_imports)]
        use semantics::*;
        static DESCRIBED: $crate::Semantics = $crate::Semantics::new(
            &[$(stringify!($name)),*],
            &const { $crate::Signature::<($($Input,)*)>::with(#[inline(always)] |$($name),*| $body) },
        );
        Some(&DESCRIBED)
    }};
}
