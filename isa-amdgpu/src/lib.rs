//! The AMDGPU target of opsmith: code objects, listings and the back end.

mod listing;

pub use listing::{Listing, ListingError};
pub use opsmith_amdgpu_defs::*;
