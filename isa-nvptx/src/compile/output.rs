//! The module that is being built. All that goes into it is held against the target, and may raise its version.

use opsmith_core::{Inst, Target};
use opsmith_nvptx_defs::Version;
use opsmith_nvptx_defs::text::Checker;

use crate::gates::{self, Gate};
use crate::tree::{Module, Operation, Variable, VariableId};

pub struct Output {
    /// Its target says what may be used, and its version what has been needed so far.
    pub module: Module,
    /// For that target, held to that version.
    checker: Checker,
}

impl Output {
    pub fn new(target: &Target) -> Result<Self, String> {
        let module = Module::new(target);
        let checker = Checker::new(&module.version.restrict(target).map_err(|error| error.0)?);
        Ok(Self { module, checker })
    }

    pub fn target(&self) -> &Target {
        &self.module.target
    }

    pub fn operation(&mut self, inst: &Inst) -> Result<Operation, String> {
        if self.checker.check(inst.view()).is_err() {
            self.raise(|target| Checker::new(target).check(inst.view()).map_err(|error| error.to_string()))?;
        }
        Ok(Operation::new(inst.view(), None))
    }

    pub fn variable(&mut self, variable: Variable) -> Result<VariableId, String> {
        self.pass(gates::of_variable(&variable)).map(|()| self.module.add_variable(variable))
    }

    pub fn pass(&mut self, gates: impl IntoIterator<Item = Gate>) -> Result<(), String> {
        gates.into_iter().try_for_each(|gate| self.raise(|target| gate.check(target)))
    }

    /// Goes on to the first version that passes `check`, if the target allows one.
    fn raise(&mut self, check: impl Fn(&Target) -> Result<(), String>) -> Result<(), String> {
        let target = *self.target();
        check(&target)?;
        let later = Version::all().filter(|version| *version >= self.module.version);
        let mut held = later.filter_map(|version| Some((version, version.restrict(&target).ok()?)));
        let (version, held) = held.find(|(_, held)| check(held).is_ok()).ok_or("no version of PTX has this")?;
        (self.module.version, self.checker) = (version, Checker::new(&held));
        Ok(())
    }
}
