//! The AMDGPU target of opsmith: code objects, listings and the back end.

pub use opsmith_amdgpu_defs::*;
