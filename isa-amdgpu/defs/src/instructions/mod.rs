//! Every instruction, in files by topic.

use crate::prelude::*;

isa! {
    /// The AMDGPU instruction set.
    pub static AMDGPU;

    mod scalar_arithmetic;
    mod scalar_bits;
    mod scalar_float;
    mod scalar_memory;
    mod control;
    mod waits;

    mod float;
    mod multiply_add;
    mod extremes;
    mod integer;
    mod bits;
    mod convert;
    mod narrow_float;
    mod compare;
    mod moves;
    mod packed;
    mod dual;
    mod matrix_unit;
    mod wave_matrix;

    mod data_share;
    mod vector_memory;
    mod vector_cache;
    mod lds_copy;
    mod image;
    mod graphics;
}
