//! Runs the examples of the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/declaring.md")]
struct Declaring;

#[cfg(doctest)]
#[doc = include_str!("../../docs/emulator.md")]
struct Emulator;

#[cfg(doctest)]
#[doc = include_str!("../../docs/ptx.md")]
struct Ptx;

#[cfg(doctest)]
#[doc = include_str!("../../docs/checking.md")]
struct Checking;

#[cfg(doctest)]
#[doc = include_str!("../../docs/objects.md")]
struct Objects;

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Library;
