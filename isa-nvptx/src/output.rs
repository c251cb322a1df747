//! Checks each instruction against the target before it is written, and learns which version the module needs.

use opsmith_core::{Inst, Target, Text, dotted};
use opsmith_nvptx_defs::Version;

/// What all kernels of a module are written for.
pub struct Output {
    /// What may be used.
    pub target: Target,
    /// What has been needed so far.
    pub version: Version,
    /// `target`, held to `version`.
    needed: Target,
    /// The name of each variable.
    pub symbols: Vec<String>,
}

impl Output {
    pub fn new(target: &Target) -> Result<Self, String> {
        let version = Version::initial(target);
        let needed = version.restrict(target).map_err(|error| error.0)?;
        Ok(Self { target: *target, version, needed, symbols: Vec::new() })
    }

    pub fn write(&mut self, inst: &Inst, text: &mut Text) -> Result<(), String> {
        if dotted::check(inst, &self.needed).is_err() {
            dotted::check(inst, &self.target).map_err(|error| error.to_string())?;
            let later = Version::all().filter(|version| *version > self.version);
            let mut targets = later.filter_map(|version| Some((version, version.restrict(&self.target).ok()?)));
            let serving = targets.find(|(_, target)| dotted::check(inst, target).is_ok());
            (self.version, self.needed) = serving.ok_or("no version of PTX has this instruction")?;
        }
        text.str("\t");
        inst.print(&self.target, &self.symbols, text);
        text.str(";\n");
        Ok(())
    }
}
