//! The subcommand `check`.

use std::path::PathBuf;

use opsmith::nvptx;

use crate::arguments::{TargetOptions, is_ptx};
use crate::failure::Failure;
use crate::files::convert;

pub fn run(options: &TargetOptions, inputs: &[PathBuf]) -> Result<(), Failure> {
    let target = options.if_any()?;
    if let Some(other) = target.filter(|target| !is_ptx(target)) {
        return Err(Failure::usage(format_args!("`check` reads PTX; name a target such as sm_80, not {other}")));
    }
    convert(inputs, None, |source| nvptx::check(source, target.as_ref()), |()| &[])
}
