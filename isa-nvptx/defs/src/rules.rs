//! The properties of operands that clauses ask for.

use opsmith_core::dotted::Property;
use opsmith_core::{Flags, Operand, OperandType, Value};

use crate::GroupShape;
use crate::text::slot::{SINGLE, SINK, UNIFIED};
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

fn shape(values: &[Operand]) -> GroupShape {
    GroupShape::from_operand(first(values))
}

fn bits(values: &[Operand]) -> Option<u32> {
    DataType::of(first(values)).map(DataType::bits)
}

/// Whether a list has more than the registers that pairs of halves belong in.
fn is_typed(values: &[Operand]) -> bool {
    values.iter().any(|&value| !matches!(DataType::of(value), Some(DataType::B32 | DataType::F16x2)))
}

properties! {
    sink "`_`" = |values| values.contains(&SINK);
    constant "a constant" = |values| values.iter().any(|value| matches!(value.value(), Value::Integer(_)));
    register "a register" = |values| bits(values).is_some();
    predicate "a predicate" = |values| values.iter().any(|&value| DataType::of(value) == Some(DataType::Pred));
    float "a float" =
        |values| values.iter().any(|&value| DataType::of(value) == Some(DataType::F32) || value.flags == SINGLE);
    typed "a constant or a typed register" = is_typed;
    typed_among_2 "a constant or a typed register among the first two" = |values| is_typed(values.get(..2).unwrap_or(values));
    typed_among_4 "a constant or a typed register among the first four" = |values| is_typed(values.get(..4).unwrap_or(values));
    float_first "a list that starts with a float register" = |values| DataType::of(first(values)) == Some(DataType::F32);
    word "a 32-bit register" = |values| bits(values) == Some(32);
    negated "a negated register" = |values| first(values).flags.contains(Flags::NEG);
    unified "an address with `.unified`" = |values| first(values).flags.contains(UNIFIED);
    selected "a register with a selector" = |values| values.len() > 1;
    zero "zero" = |values| first(values) == Operand::integer(0);
    fraction "above 0 and at most 1" = |values| constants(values, |bits| (1..=1f32.to_bits().into()).contains(&bits));
    even_byte "the byte 0 or 2" = |values| constants(&[first(values)], |byte| byte % 2 == 0);
    first_byte "the byte 0" = |values| constants(&[first(values)], |byte| byte == 0);
    of_two_threads "the thread 0 or 1" = |values| constants(values.get(1..).unwrap_or_default(), |thread| thread < 2);
    k8 "a shape with `k8`" = |values| shape(values).k == 8;
    k16 "a shape with `k16`" = |values| shape(values).k == 16;
    k32 "a shape with `k32`" = |values| shape(values).k == 32;
    k64 "a shape with `k64`" = |values| shape(values).k == 64;
    k256 "a shape with `k256`" = |values| shape(values).k == 256;
    integer_columns "a shape whose `n` is 8, 24 or a multiple of 16" =
        |values| shape(values).n < 32 || shape(values).n.is_multiple_of(16);
    power_of_two "a power of two" = |values| constants(values, |number| number.count_ones() == 1);
    multiple_of_8 "a multiple of 8" = |values| constants(values, |number| number % 8 == 0);
    multiple_of_16 "a multiple of 16" = |values| constants(values, |number| number % 16 == 0);
    multiple_of_32 "a multiple of 32" = |values| constants(values, |number| number % 32 == 0);
}
