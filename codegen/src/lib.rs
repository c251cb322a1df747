//! The target-neutral assembler driver and compiler of opsmith.
