//! Checks each instruction against the target before it is written, and learns which version the module needs.

use opsmith_core::{Inst, Target, Text};
use opsmith_nvptx_defs::Version;
use opsmith_nvptx_defs::text::{Checker, Numbered, print};

/// What all kernels of a module are written for.
pub struct Output {
    /// What may be used.
    pub target: Target,
    /// What has been needed so far.
    pub version: Version,
    /// For `target`, held to `version`.
    needed: Checker,
    /// The name of each variable.
    pub symbols: Vec<String>,
}

impl Output {
    pub fn new(target: &Target) -> Result<Self, String> {
        let version = Version::initial(target);
        let needed = Checker::new(&version.restrict(target).map_err(|error| error.0)?);
        Ok(Self { target: *target, version, needed, symbols: Vec::new() })
    }

    pub fn write(&mut self, inst: &Inst, text: &mut Text) -> Result<(), String> {
        if self.needed.check(inst.view()).is_err() {
            Checker::new(&self.target).check(inst.view()).map_err(|error| error.to_string())?;
            let later = Version::all().filter(|version| *version > self.version);
            let mut checkers = later.filter_map(|it| Some((it, Checker::new(&it.restrict(&self.target).ok()?))));
            let serving =
                checkers.find_map(|(it, mut checker)| checker.check(inst.view()).ok().map(|()| (it, checker)));
            (self.version, self.needed) = serving.ok_or("no version of PTX has this instruction")?;
        }
        text.str("\t");
        print(inst.view(), &Numbered(&self.symbols), text);
        text.str(";\n");
        Ok(())
    }
}
