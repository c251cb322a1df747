//! Tests of opsmith through its public API.
