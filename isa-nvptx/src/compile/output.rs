//! All that goes into the module is held against the target, and may raise its version.

use opsmith_core::{Inst, Target};
use opsmith_nvptx_defs::Version;
use opsmith_nvptx_defs::text::Checker;

use crate::gates::Gate;

pub struct Output {
    /// It says what may be used.
    pub target: Target,
    /// What has been needed so far.
    pub version: Version,
    /// For the target, held to that version.
    checker: Checker,
}

impl Output {
    pub fn new(target: &Target) -> Result<Self, String> {
        let version = Version::initial(target);
        let checker = Checker::new(&version.restrict(target).map_err(|error| error.0)?);
        Ok(Self { target: *target, version, checker })
    }

    pub fn check(&mut self, inst: &Inst) -> Result<(), String> {
        if self.checker.check(inst.view()).is_ok() {
            return Ok(());
        }
        self.raise(|target| Checker::new(target).check(inst.view()).map_err(|error| error.to_string()))
    }

    pub fn pass(&mut self, gates: impl IntoIterator<Item = Gate>) -> Result<(), String> {
        gates.into_iter().try_for_each(|gate| self.raise(|target| gate.check(target)))
    }

    /// Goes on to the first version that passes `check`, if the target allows one.
    fn raise(&mut self, check: impl Fn(&Target) -> Result<(), String>) -> Result<(), String> {
        let target = self.target;
        check(&target)?;
        let later = Version::all().filter(|version| *version >= self.version);
        let mut held = later.filter_map(|version| Some((version, version.restrict(&target).ok()?)));
        let (version, held) = held.find(|(_, held)| check(held).is_ok()).ok_or("no version of PTX has this")?;
        (self.version, self.checker) = (version, Checker::new(&held));
        Ok(())
    }
}
