//! What the driver does for a launch: it checks the block's size, and fills the parameters and the variables.

use std::sync::Arc;

use opsmith_codegen::emulator::machine::{Dispatch, Memory, Needs, PRIVATE_WINDOW, SHARED_WINDOW};

use super::program::{MAX_ROWS, Program};
use super::warp::LANES;
use crate::semantics::Windows;
use crate::tree::{Attribute, Element, Initializer, Linkage, StateSpace, Symbol, Variable, VariableId};

/// The most bytes of a thread's stack, as in CUDA.
pub(super) const STACK_BYTES: u64 = 512 << 10;
const MAX_VARIABLE_BYTES: u64 = 1 << 30;
/// Up to so many `.global` variables each lie apart, so that an access that misses one hits no other.
const MAX_APART: usize = 1000;

/// A launch, with the address of every variable.
pub(super) struct Loaded {
    pub program: Arc<Program>,
    pub dispatch: Dispatch,
    /// For each variable: its address in its own space, or in its frame.
    pub addresses: Vec<u64>,
    pub windows: Windows,
    pub needs: Needs,
    /// How many rows each warp may hold.
    pub row_limit: usize,
}

/// Places variables one after another, and returns where the last ends.
fn lay_out(program: &Program, ids: &[VariableId], addresses: &mut [u64]) -> u64 {
    ids.iter().fold(0, |start, &id| {
        let (variable, end) = (&program.module[id], program.module[id].end_after(start));
        addresses[id.0 as usize] = end - variable.size().min(end);
        end
    })
}

impl Loaded {
    pub fn new(program: Arc<Program>, dispatch: &Dispatch, memory: &mut Memory<'_>) -> Result<Self, String> {
        check(&program, dispatch)?;
        let (module, mut addresses) = (&program.module, program.offsets.clone());
        let in_space = |space, is_unsized| -> Vec<_> {
            let wanted = |variable: &Variable| variable.space == space && variable.is_unsized() == is_unsized;
            program.statics.iter().copied().filter(|&id| wanted(&module[id])).collect()
        };

        let static_shared = lay_out(&program, &in_space(StateSpace::Shared, false), &mut addresses);
        let dynamic = in_space(StateSpace::Shared, true);
        let start = dynamic.iter().fold(static_shared, |start, &id| module[id].end_after(start));
        dynamic.iter().for_each(|id| addresses[id.0 as usize] = start);
        let mut shared = start.saturating_add(dispatch.dynamic_shared.into()).min(u32::MAX.into());

        let parameters = &program.function(program.kernel()).signature.parameters;
        let mut bytes = vec![0; lay_out(&program, parameters, &mut addresses) as usize];
        dispatch.expect_arguments(parameters.len()).map_err(|error| error.to_string())?;
        for (index, (&id, argument)) in parameters.iter().zip(&dispatch.arguments).enumerate() {
            let into = &mut bytes[addresses[id.0 as usize] as usize..][..module[id].size() as usize];
            let align = module[id].pointer.and_then(|pointer| pointer.align).unwrap_or(0).max(16);
            argument.store(index, into, &mut shared, align.into()).map_err(|error| error.to_string())?;
        }
        let mut add = |name: String, bytes, from| memory.add(name, bytes, from).map_err(|error| error.to_string());
        let parameters = add("the kernel's parameters".to_owned(), bytes, usize::MAX)?;

        let mut total = 0_u64;
        let mut zeros = |ids: &[VariableId], addresses: &mut [u64]| {
            let size = lay_out(&program, ids, addresses);
            total = total.saturating_add(size);
            let refusal = || format!("the kernel's variables take more than {MAX_VARIABLE_BYTES} bytes");
            if total <= MAX_VARIABLE_BYTES { Ok(vec![0; size as usize]) } else { Err(refusal()) }
        };
        let bank = zeros(&in_space(StateSpace::Const, false), &mut addresses)?;
        let constant = add("the constant memory".to_owned(), bank, usize::MAX)?;
        let globals = in_space(StateSpace::Global, false);
        for together in globals.chunks(globals.len().div_ceil(MAX_APART).max(1)) {
            let name = format!("`{}`{}", module[together[0]].name, if together.len() > 1 { " and others" } else { "" });
            let start = add(name, zeros(together, &mut addresses)?, 0)?;
            together.iter().for_each(|id| addresses[id.0 as usize] += start);
        }

        let frame = program.kernel().bytes;
        let needs =
            Needs { lanes: LANES, shared, private: if program.has_stack { frame.max(STACK_BYTES) } else { frame } };
        let row_limit = MAX_ROWS / dispatch.threads().div_ceil(LANES) as usize;
        if program.kernel().rows as usize > row_limit {
            return Err(format!("in a block of this size, a kernel can use {row_limit} words of registers"));
        }
        let windows = Windows { shared: SHARED_WINDOW, local: PRIVATE_WINDOW, constant, parameters };
        let loaded = Self { program, dispatch: dispatch.clone(), addresses, windows, needs, row_limit };
        loaded.program.statics.iter().for_each(|&id| loaded.initialise(id, memory));
        Ok(loaded)
    }

    /// The generic address at which the space of a variable starts. A parameter in a frame is local.
    pub fn window_of(&self, variable: VariableId) -> u64 {
        match self.program.module[variable].space {
            StateSpace::Global | StateSpace::Reg => 0,
            StateSpace::Const => self.windows.constant,
            StateSpace::Shared => self.windows.shared,
            StateSpace::Local | StateSpace::Param => self.windows.local,
        }
    }

    fn initialise(&self, id: VariableId, memory: &mut Memory<'_>) {
        let variable = &self.program.module[id];
        let (Some(Initializer::Data { bytes, addresses }), Element::Data(ty, _)) =
            (variable.initializer.as_deref(), variable.element)
        else {
            return;
        };
        let start = self.window_of(id) + self.addresses[id.0 as usize];
        memory.patch(start, bytes);
        for address in addresses {
            let value = match address.symbol {
                Symbol::Function(function) => self.program.address_of(function),
                Symbol::Variable(id) if address.is_generic => {
                    self.window_of(id).wrapping_add(self.addresses[id.0 as usize])
                }
                Symbol::Variable(id) => self.addresses[id.0 as usize],
            };
            let value = value.wrapping_add_signed(address.addend).to_le_bytes();
            let part =
                address.byte.map_or(0..(ty.bits() as usize / 8).min(8), |byte| byte.into()..usize::from(byte) + 1);
            memory.patch(start + address.offset, &value[part]);
        }
    }
}

fn check(program: &Program, dispatch: &Dispatch) -> Result<(), String> {
    let (module, signature) = (&program.module, &program.function(program.kernel()).signature);
    let stated = |attribute| {
        let numbers = signature.setting(attribute)?;
        Some([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1)))
    };
    let count = |sizes: [u32; 3]| sizes.into_iter().map(u128::from).product::<u128>();
    let is_missing = |variable: &&Variable| {
        let is_dynamic = variable.space == StateSpace::Shared && variable.is_unsized();
        variable.linkage == Some(Linkage::Extern) && !is_dynamic && matches!(variable.element, Element::Data(..))
    };
    Err(if module.address_size == Some(32) {
        "a module with 32-bit addresses cannot be emulated".to_owned()
    } else if stated(Attribute::RequiredCluster).is_some_and(|sizes| count(sizes) > 1) {
        "a cluster of several blocks cannot be emulated".to_owned()
    } else if let Some(required) = stated(Attribute::RequiredThreads).filter(|&required| required != dispatch.block) {
        format!("the kernel needs a block of {required:?}, and the launch has {:?}", dispatch.block)
    } else if let Some(most) = stated(Attribute::MaxThreads).map(count).filter(|&most| most < count(dispatch.block)) {
        format!("the kernel takes at most {most} threads in a block, and the launch has {}", dispatch.threads())
    } else if let Some(missing) = program.statics.iter().map(|&id| &module[id]).find(is_missing) {
        format!("the kernel uses `{}`, which is `.extern` and defined nowhere in the module", missing.name)
    } else {
        return Ok(());
    })
}
