//! The operands of instructions that are issued in pairs.

use opsmith_core::{Kind, Meaning, Run, Style, Values, Width, Window, field_type, operand_type};

use super::data::Data;
use super::register::MaskIn;
use super::source::Src;
use crate::codes::{EXEC, M0, NULL, READ_ONLY, Runs, SGPRS};
use crate::registers;

/// Stands for a mask that the text leaves out. No field with bits reaches this code.
const UNWRITTEN: Runs = &[Run::new(1 << 10, 1, Meaning::Absent)];

field_type! {
    /// No bits: the operand is absent, and `vcc` takes its place.
    pub struct UnwrittenVcc = Window { implies: registers::VCC, ..Window::codes(UNWRITTEN[0].first as i64) };
}

operand_type! {
    /// A source whose negation is never folded into a constant, and so takes the long layout.
    pub struct Unfolded[T: Data] = Kind { fold: None, ..*Src::<T>::KIND };
    /// The lane mask of a long pair. A short one has none, and reads `vcc`.
    pub struct DualMask = Kind {
        values: Values::Coded(&[UNWRITTEN, SGPRS, EXEC, NULL, M0, READ_ONLY]),
        width: Width::Fixed(1),
        style: Style::Trailing,
        ..*MaskIn::KIND
    };
}
