//! The properties of operands that clauses ask for.

use opsmith_core::dotted::Property;
use opsmith_core::{Flags, Operand, Value};

use crate::text::{Named, SINK};
use crate::types::DataType;

macro_rules! properties {
    ($($name:ident $description:literal = $test:expr;)*) => {$(
        #[doc = concat!("The operand is ", $description, ".")]
        #[allow(non_upper_case_globals)]
        pub const $name: Property = Property { description: $description, test: $test };
    )*};
}

/// Whether each constant passes.
fn constants(values: &[Operand], test: fn(i64) -> bool) -> bool {
    values.iter().all(|value| !matches!(value.value(), Value::Integer(number) if !test(number)))
}

fn first(values: &[Operand]) -> Operand {
    values.first().copied().unwrap_or_default()
}

fn bits(values: &[Operand]) -> Option<u32> {
    DataType::of(first(values)).map(DataType::bits)
}

properties! {
    sink "`_`" = |values| values.contains(&SINK);
    constant "a constant" = |values| matches!(first(values).value(), Value::Integer(_));
    register "a register" = |values| bits(values).is_some();
    predicate "a predicate" = |values| bits(values) == Some(1);
    word "a 32-bit register" = |values| bits(values) == Some(32);
    negated "a negated register" = |values| first(values).flags.contains(Flags::NEG);
    unified "an address with `.unified`" = |values| first(values).flags.contains(crate::text::slot::UNIFIED);
    selected "a register with a selector" = |values| values.len() > 1;
    function "a function" = |values| Named::of(first(values)) == Some(Named::Function);
    power_of_two "a power of two" = |values| constants(values, |number| number.count_ones() == 1);
    multiple_of_8 "a multiple of 8" = |values| constants(values, |number| number % 8 == 0);
    multiple_of_16 "a multiple of 16" = |values| constants(values, |number| number % 16 == 0);
    multiple_of_32 "a multiple of 32" = |values| constants(values, |number| number % 32 == 0);
}
