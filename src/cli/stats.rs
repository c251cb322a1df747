//! The subcommand `stats`.

use std::path::PathBuf;

use opsmith::nvptx;

use crate::failure::Failure;
use crate::files::{Input, write_output};

pub fn run(paths: &[PathBuf], output: Option<PathBuf>) -> Result<(), Failure> {
    let reports = Failure::gather(paths.iter().map(|path| {
        let input = Input::read(path)?;
        let title = if paths.len() > 1 { format!("{}:\n", input.name) } else { String::new() };
        let stats = nvptx::stats(&input.bytes).map_err(|faults| Failure::in_text(input, faults))?;
        Ok(format!("{title}{stats}"))
    }))?;
    write_output(output, |out| out.write_all(reports.join("\n").as_bytes()))
}
