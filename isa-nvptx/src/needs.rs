//! The lowest target and version that have something.

use opsmith_core::{Predicate, Target};
use opsmith_nvptx_defs::{Version, features};

/// Why `target` lacks what `exists` stands for.
pub fn explain(exists: &Predicate, target: &Target) -> String {
    let own = features::FAMILY.targets().find(|it| it.processor().name == target.processor().name).unwrap_or(*target);
    let serves = |version: &Version| version.restrict(&own).is_ok_and(|it| exists.holds(&it));
    match (Version::all().find(serves), features::FAMILY.targets().find(|it| exists.holds(it))) {
        (Some(version), _) => format!("needs PTX {version}; this module has `.version {}`", Version::of(target)),
        (_, other) => format!("needs {}; this module targets {own}", other.unwrap_or(own)),
    }
}
