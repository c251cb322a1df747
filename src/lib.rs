//! opsmith.
