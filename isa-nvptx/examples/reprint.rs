//! Reads a PTX module and prints it back: `cargo run -p opsmith-nvptx --example reprint FILE.ptx`.

use std::process::ExitCode;

use opsmith_nvptx::Module;

fn main() -> std::io::Result<ExitCode> {
    let path = std::env::args().nth(1).ok_or_else(|| std::io::Error::other("name a PTX file"))?;
    match Module::parse(&std::fs::read(&path)?) {
        Ok(module) => print!("{module}"),
        Err(faults) => {
            faults.iter().for_each(|fault| eprintln!("{path}:{fault}"));
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
