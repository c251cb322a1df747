//! The variables of a module: their names, their spaces and their declarations.

use opsmith_codegen::ir::{EntityRef, Function, Global, GlobalVariable, Globals, SecondaryMap};
use opsmith_core::{Diagnostic, Operand};
use opsmith_nvptx_defs::Space;
use opsmith_nvptx_defs::text::Named;
use opsmith_nvptx_defs::types::DataType;
use rustc_hash::FxHashSet;

use super::output::Output;
use super::target::space;
use super::{claim, unsupported};
use crate::gates;
use crate::tree::{Address, Initializer, Item, Linkage, Module, StateSpace, Symbol, Variable, VariableId};

const CONSTANT_BANK_BYTES: u64 = 64 << 10;
const FRAME_NAME: &str = "$frame";

pub struct Variables<'a> {
    pub globals: &'a Globals,
    /// That of each variable, and then that of a kernel's frame.
    pub names: Vec<String>,
    /// Where `addrspace(4)` lies.
    constant_space: Space,
    /// Whether OpenCL's driver loads the module, and not CUDA's.
    pub is_opencl: bool,
}

impl<'a> Variables<'a> {
    pub fn new(
        globals: &'a Globals,
        functions: &[Function],
        taken: &mut FxHashSet<String>,
    ) -> Result<Self, Diagnostic> {
        let mut names = vec![String::new(); globals.len()];
        // The host never looks for shared memory by its name, so that any will do.
        let is_named = |variable: &GlobalVariable| variable.is_visible && variable.space != space::SHARED;
        for wanted in [true, false] {
            for (global, variable) in globals.iter().filter(|(_, variable)| is_named(variable) == wanted) {
                names[global.index()] = match claim(&variable.name, variable.place, taken) {
                    Ok(()) => variable.name.clone(),
                    Err(error) if wanted => return Err(error),
                    Err(_) => format!("$variable{}", global.index()),
                };
            }
        }
        names.push(FRAME_NAME.to_owned());
        // A launch passes buffers in global memory, and the constant bank is small.
        let takes_buffer =
            |kernel: &Function| kernel.params.iter().any(|it| kernel[it.value].ty.space() == Some(space::CONSTANT));
        let constants = globals.values().filter(|variable| variable.space == space::CONSTANT);
        let bytes = constants.fold(0_u64, |sum, it| sum.saturating_add(it.size).saturating_add(it.align.into()));
        let is_global = bytes > CONSTANT_BANK_BYTES || functions.iter().any(|it| it.is_kernel && takes_buffer(it));
        let constant_space = if is_global { Space::Global } else { Space::Const };
        Ok(Self { globals, names, constant_space, is_opencl: false })
    }

    /// The space that LLVM gives this number. The generic one has none.
    pub fn space(&self, number: u8) -> Option<Space> {
        match number {
            space::GLOBAL => Some(Space::Global),
            space::SHARED => Some(Space::Shared),
            space::CONSTANT => Some(self.constant_space),
            space::LOCAL => Some(Space::Local),
            space::PARAMETER => Some(Space::Param),
            _ => None,
        }
    }

    pub fn symbol(&self, global: Global) -> Operand {
        let named = match self.space(self.globals[global].space) {
            Some(Space::Shared) => Named::Shared,
            Some(Space::Const) => Named::Const,
            _ => Named::Global,
        };
        named.symbol(global.as_u32())
    }

    pub fn frame(&self) -> (&'static str, Operand) {
        (FRAME_NAME, Named::Local.symbol(self.globals.len() as u32))
    }

    /// Declares those that are used or visible, each after those whose addresses it holds. They are the first of the
    /// module's table, so that they keep their numbers.
    pub fn declare(
        &self,
        used: impl Iterator<Item = Global>,
        module: &mut Module,
        output: &mut Output,
    ) -> Result<(), Diagnostic> {
        module.variables.extend(self.globals.keys().map(|global| self.variable(global)));
        let is_kept =
            |variable: &GlobalVariable| variable.is_visible && !variable.is_external && variable.space != space::SHARED;
        let mut roots: Vec<_> =
            used.chain(self.globals.keys().filter(|&global| is_kept(&self.globals[global]))).collect();
        roots.sort_unstable_by(|one, other| other.cmp(one));
        let mut work: Vec<_> = roots.into_iter().map(|global| (global, false)).collect();
        // Whether each that has been reached is declared yet.
        let mut states = SecondaryMap::<Global, Option<bool>>::new();
        while let Some((global, is_ready)) = work.pop() {
            let (variable, id) = (&self.globals[global], VariableId(global.as_u32()));
            match states[global] {
                _ if is_ready => {
                    self.check(global, output)?;
                    module.items.push(if variable.is_external { Item::Extern(id) } else { Item::Variable(id) });
                }
                None => {
                    states[global] = Some(false);
                    work.push((global, true));
                    work.extend(variable.addresses.iter().map(|address| (address.global, false)));
                    continue;
                }
                // In a cycle, one must be announced before it is defined.
                Some(false) => {
                    module[id].linkage = Some(Linkage::Visible);
                    module.items.push(Item::Extern(id));
                }
                Some(true) => {}
            }
            states[global] = Some(true);
        }
        Ok(())
    }

    fn check(&self, global: Global, output: &mut Output) -> Result<(), Diagnostic> {
        let GlobalVariable { ref name, space, is_external, place, ref addresses, .. } = self.globals[global];
        if is_external && space != space::SHARED {
            let message =
                format!("`@{}` is not defined; add the file that defines it to the inputs", name.escape_debug());
            return Err(Diagnostic::new(place, message));
        } else if ![space::GLOBAL, space::SHARED, space::CONSTANT].contains(&space) {
            return Err(unsupported(place, format_args!("a variable in `addrspace({space})`")));
        } else if addresses.iter().any(|address| self.globals[address.global].space == space::SHARED) {
            return Err(unsupported(place, "the address of shared memory in an initial value"));
        }
        let needs_masks = !addresses.is_empty() && !has_words(&self.globals[global]);
        output.pass(needs_masks.then_some(gates::MASK)).map_err(|message| Diagnostic::new(place, message))
    }

    fn variable(&self, global: Global) -> Variable {
        let source = &self.globals[global];
        let (space, linkage) = match self.space(source.space) {
            Some(Space::Shared) => (StateSpace::Shared, source.is_external.then_some(Linkage::Extern)),
            Some(Space::Const) => (StateSpace::Const, source.is_visible.then_some(Linkage::Visible)),
            _ => (StateSpace::Global, source.is_visible.then_some(Linkage::Visible)),
        };
        let (element, unit) = if has_words(source) { (DataType::U64, 8) } else { (DataType::B8, 1) };
        let addresses = source.addresses.iter().flat_map(|address| {
            (0..8 / unit).map(move |byte| Address {
                offset: address.offset + byte,
                symbol: Symbol::Variable(VariableId(address.global.as_u32())),
                addend: address.addend,
                is_generic: address.ty.space() == Some(space::GENERIC),
                byte: (unit == 1).then_some(byte as u8),
            })
        });
        let (mut bytes, addresses) = (source.bytes.clone(), addresses.collect::<Vec<_>>());
        let end = addresses.last().map_or(0, |last| last.offset + unit).max(bytes.len() as u64);
        bytes.resize(end.next_multiple_of(unit) as usize, 0);
        Variable {
            linkage,
            align: Some(source.align),
            dimensions: vec![if source.is_external { 0 } else { source.size.max(1) / unit }],
            initializer: (end > 0).then(|| Box::new(Initializer::Data { bytes, addresses })),
            ..Variable::new(&self.names[global.index()], space, element)
        }
    }
}

/// Whether its addresses can be elements of an array of words. Otherwise each of their bytes is picked by a mask.
fn has_words(variable: &GlobalVariable) -> bool {
    let mut offsets =
        variable.addresses.iter().map(|address| address.offset).chain([variable.size, variable.align.into()]);
    !variable.addresses.is_empty() && offsets.all(|offset| offset.is_multiple_of(8))
}
