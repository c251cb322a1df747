//! How Rust values are taken from rows and put into them.

use std::marker::PhantomData;

use opsmith_core::Target;

use crate::function::Context;
use crate::port::{Element, MAX_LANES, Port, Row, Shape};

/// A type that a parameter of semantics can have. An operand type delegates to the type that it holds.
#[diagnostic::on_unimplemented(
    message = "semantics cannot read a `{Self}`",
    note = "give the parameter a type, as in `|src0: u32| ..`, or implement `Input` for the operand type"
)]
pub trait Input {
    /// Where it comes from.
    const PORT: Port;
    /// What the semantics get.
    type Seen<'a>: Copy;

    /// The value that starts at bit `at` of a lane.
    fn get<'a>(rows: &'a [Row], lane: usize, at: usize, context: Context<'a>) -> Self::Seen<'a>;
}

/// A type that semantics can give.
#[diagnostic::on_unimplemented(message = "semantics cannot give a `{Self}`")]
pub trait Output: Copy {
    /// Where it goes.
    const PORT: Port;

    /// Writes it from bit `at` of a lane on, and clears the rest of its last word.
    fn put(self, rows: &mut [Row], lane: usize, at: usize);
}

/// Everything that semantics give: nothing, one [`Output`], or a tuple of them. Each starts in a new row.
pub trait Outputs {
    /// Where each goes.
    const PORTS: &'static [Port];
    /// How many rows all take.
    const WORDS: usize;

    /// Writes them for one lane.
    fn put_all(self, rows: &mut [Row], lane: usize);
}

impl<T: Output> Outputs for T {
    const PORTS: &'static [Port] = &[T::PORT];
    const WORDS: usize = T::PORT.shape.words();

    #[inline(always)]
    fn put_all(self, rows: &mut [Row], lane: usize) {
        self.put(rows, lane, 0);
    }
}

macro_rules! tuples {
    ($(($($T:ident $value:ident),*))*) => {$(
        impl<$($T: Output),*> Outputs for ($($T,)*) {
            const PORTS: &'static [Port] = &[$($T::PORT),*];
            const WORDS: usize = 0 $(+ $T::PORT.shape.words())*;

            #[inline(always)]
            fn put_all(self, _rows: &mut [Row], _lane: usize) {
                let (($($value,)*), mut _at) = (self, 0);
                $($value.put(_rows, _lane, _at); _at += 32 * const { $T::PORT.shape.words() };)*
            }
        }
    )*};
}

tuples!(() (A a, B b) (A a, B b, C c) (A a, B b, C c, D d));

macro_rules! integers {
    ($($Integer:ty: $Element:ident),*) => {$(
        impl Input for $Integer {
            const PORT: Port = Port::operand(Shape { element: Element::$Element, bits: Self::BITS as usize, count: 1 });
            type Seen<'a> = Self;

            #[inline(always)]
            fn get(rows: &[Row], lane: usize, at: usize, _: Context<'_>) -> Self {
                let low = rows[at / 32][lane] >> (at % 32);
                if Self::BITS > 32 { (low as u64 | (rows[at / 32 + 1][lane] as u64) << 32) as Self } else { low as Self }
            }
        }

        impl Output for $Integer {
            const PORT: Port = <Self as Input>::PORT;

            #[inline(always)]
            fn put(self, rows: &mut [Row], lane: usize, at: usize) {
                let bits = self as u64 & u64::MAX >> (64 - Self::BITS);
                let earlier = if at % 32 == 0 { 0 } else { rows[at / 32][lane] };
                rows[at / 32][lane] = earlier | (bits as u32) << (at % 32);
                if Self::BITS > 32 {
                    rows[at / 32 + 1][lane] = (bits >> 32) as u32;
                }
            }
        }
    )*};
}

integers!(u8: Unsigned, u16: Unsigned, u32: Unsigned, u64: Unsigned, i8: Signed, i16: Signed, i32: Signed, i64: Signed);

impl Input for bool {
    const PORT: Port = Port::operand(Shape { element: Element::Bool, bits: 32, count: 1 });
    type Seen<'a> = Self;

    #[inline(always)]
    fn get(rows: &[Row], lane: usize, at: usize, _: Context<'_>) -> Self {
        rows[at / 32][lane] != 0
    }
}

impl Output for bool {
    const PORT: Port = <Self as Input>::PORT;

    #[inline(always)]
    fn put(self, rows: &mut [Row], lane: usize, at: usize) {
        rows[at / 32][lane] = self.into();
    }
}

impl<T: Input, const N: usize> Input for [T; N] {
    const PORT: Port = T::PORT.times(N);
    type Seen<'a> = [T::Seen<'a>; N];

    #[inline(always)]
    fn get<'a>(rows: &'a [Row], lane: usize, at: usize, context: Context<'a>) -> Self::Seen<'a> {
        std::array::from_fn(|index| T::get(rows, lane, at + index * const { T::PORT.shape.total_bits() }, context))
    }
}

impl<T: Output, const N: usize> Output for [T; N] {
    const PORT: Port = T::PORT.times(N);

    #[inline(always)]
    fn put(self, rows: &mut [Row], lane: usize, at: usize) {
        for (index, element) in self.iter().enumerate() {
            element.put(rows, lane, at + index * const { T::PORT.shape.total_bits() });
        }
    }
}

impl<T: Input> Input for Option<T> {
    const PORT: Port = Port { optional: true, ..T::PORT };
    type Seen<'a> = Option<T::Seen<'a>>;

    #[inline(always)]
    fn get<'a>(rows: &'a [Row], lane: usize, at: usize, context: Context<'a>) -> Self::Seen<'a> {
        (rows[const { T::PORT.shape.words() }][0] != 0).then_some(T::get(rows, lane, at, context))
    }
}

/// A `T` that is the same in every lane, such as a modifier. What depends on it alone leaves the loop over the lanes.
pub struct Uniform<T>(PhantomData<T>);

impl<T: Input> Input for Uniform<T> {
    const PORT: Port = Port { uniform: true, ..T::PORT };
    type Seen<'a> = T::Seen<'a>;

    #[inline(always)]
    fn get<'a>(rows: &'a [Row], _: usize, at: usize, context: Context<'a>) -> Self::Seen<'a> {
        T::get(rows, 0, at, context)
    }
}

/// The `T` of every lane, active or not, for an instruction that moves values between lanes.
pub struct Across<'a, T> {
    rows: &'a [Row],
    at: usize,
    context: Context<'a>,
    held: PhantomData<T>,
}

impl<T> Clone for Across<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Across<'_, T> {}

impl<'a, T: Input> Across<'a, T> {
    /// The value in a lane, whose number wraps around at the size of the wave.
    #[inline]
    pub fn at(self, lane: u32) -> T::Seen<'a> {
        self.element::<T>(lane, 0)
    }

    /// One of the `E` that the value in a lane consists of.
    #[inline]
    pub fn element<E: Input>(self, lane: u32, index: usize) -> E::Seen<'a> {
        let lane = (lane & (self.lanes() - 1)) as usize % MAX_LANES;
        E::get(self.rows, lane, self.at + index * const { E::PORT.shape.total_bits() }, self.context)
    }

    /// The size of the wave.
    #[inline]
    pub fn lanes(self) -> u32 {
        self.context.wave_size.into()
    }

    /// The processor and its features.
    #[inline]
    pub fn target(self) -> &'a Target {
        self.context.target
    }

    /// The same values, with the first word of each in their place. [`element`](Self::element) reaches the others.
    #[inline]
    pub fn words(self) -> Across<'a, u32> {
        Across { rows: self.rows, at: self.at, context: self.context, held: PhantomData }
    }
}

impl<T: Input> Input for Across<'_, T> {
    const PORT: Port = Port { uniform: false, ..T::PORT };
    type Seen<'a> = Across<'a, T>;

    #[inline(always)]
    fn get<'a>(rows: &'a [Row], _: usize, at: usize, context: Context<'a>) -> Across<'a, T> {
        Across { rows, at, context, held: PhantomData }
    }
}

/// Lets semantics read a type as another [`Input`]: `input! { [T: Input] Vgpr<T> => T; [] Clamp => Uniform<bool>; }`.
///
/// `at` and a [`Place`](crate::Place) after it say where the value comes from, if that is not an operand.
#[macro_export]
macro_rules! input {
    ($([$($generics:tt)*] $Type:ty => $Held:ty $(, at $place:expr)?;)*) => {$(
        impl<$($generics)*> $crate::Input for $Type {
            const PORT: $crate::Port = <$Held as $crate::Input>::PORT$(.at($place))?;
            type Seen<'a> = <$Held as $crate::Input>::Seen<'a>;

            #[inline(always)]
            fn get<'a>(rows: &'a [$crate::Row], lane: usize, at: usize, context: $crate::Context<'a>) -> Self::Seen<'a> {
                <$Held as $crate::Input>::get(rows, lane, at, context)
            }
        }
    )*};
}

/// Declares members of a module `inputs`, each with its usual type and its place: `Scc: bool = place;`.
#[macro_export]
macro_rules! inputs {
    ($($(#[$doc:meta])* $Name:ident: $Usual:ty = $place:expr;)*) => {$(
        $(#[$doc])*
        pub struct $Name<T = $Usual>(::core::marker::PhantomData<T>);
        $crate::input!([T: $crate::Input] $Name<T> => T, at $place;);
    )*};
}

/// Declares wrappers that send a result to a place other than the next operand: `Scc = place;`.
#[macro_export]
macro_rules! outputs {
    ($($(#[$doc:meta])* $Name:ident = $place:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $Name<T>(pub T);

        impl<T: $crate::Output> $crate::Output for $Name<T> {
            const PORT: $crate::Port = T::PORT.at($place);

            #[inline(always)]
            fn put(self, rows: &mut [$crate::Row], lane: usize, at: usize) {
                self.0.put(rows, lane, at);
            }
        }
    )*};
}

/// Declares results that have no value: `End = place;`.
#[macro_export]
macro_rules! events {
    ($($(#[$doc:meta])* $Name:ident = $place:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $Name;

        impl $crate::Output for $Name {
            const PORT: $crate::Port = $crate::Port::operand($crate::Shape::NONE).at($place);

            fn put(self, _: &mut [$crate::Row], _: usize, _: usize) {}
        }
    )*};
}
