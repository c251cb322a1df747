//! What a kernel can reach of its module, with a number for each instruction and a place for each function's values.

use opsmith_core::{Operand, Style, View};
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::{Edges, ranks};
use super::warp::FIRST_REGISTER;
use crate::semantics::{Place, Semantics, places};
use crate::tree::{
    Body, Function, FunctionId, Initializer, LabelId, Module, Operation, StateSpace, Statement, Symbol, VariableId,
};
use crate::types::DataType;
use crate::{Ret, registers};

/// The most rows that the warps of a block hold together. That is 1 GiB.
pub(super) const MAX_ROWS: usize = 1 << 22;

/// Where the functions lie among the addresses, which fit in 32 bits.
const FIRST_FUNCTION: u64 = 0x7000_0000;

pub(super) struct Program {
    pub module: Module,
    /// The kernel, and then the functions that it may call.
    pub routines: Vec<Routine>,
    numbers: FxHashMap<FunctionId, usize>,
    /// The instructions of all routines. Each routine ends in a `ret` of its own.
    pub sites: Vec<Site>,
    /// For each variable in a frame: how far into it.
    pub offsets: Vec<u64>,
    /// The variables outside the frames, in the order of their declarations.
    pub statics: Vec<VariableId>,
    /// Whether a thread may need more memory than the kernel's frame.
    pub has_stack: bool,
    end: Operation,
}

pub(super) struct Routine {
    pub function: FunctionId,
    pub entry: u32,
    /// The instruction that follows each label.
    pub labels: Vec<u32>,
    /// The labels of each `.branchtargets`.
    pub lists: FxHashMap<LabelId, Vec<LabelId>>,
    /// The first row of each register, and the row after the last.
    pub registers: Vec<u32>,
    pub rows: u32,
    /// The size and the alignment of its frame in local memory.
    pub bytes: u64,
    pub align: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub routine: u32,
    statement: u32,
    /// Of the paths in one function, that with the lowest runs first.
    pub rank: u32,
}

/// How many rows a register of this type takes.
pub(super) fn words_of(ty: DataType) -> u32 {
    ty.bits().div_ceil(32)
}

pub(super) fn guard_of(view: View<'_>) -> Option<Operand> {
    let mut guards = view.declared().filter(|(declared, _)| matches!(declared.kind.style, Style::Leading));
    guards.next().map(|(_, guard)| guard).filter(|guard| !guard.is_absent())
}

pub(super) fn label_of(view: View<'_>) -> Option<LabelId> {
    view.operands.iter().copied().find_map(LabelId::of)
}

fn results(operation: &Operation) -> impl Iterator<Item = Place> + Clone {
    Semantics::of(operation.desc.semantics).map_or(&[][..], Semantics::outputs).iter().map(|port| port.place)
}

impl Program {
    pub fn new(module: Module, kernel: FunctionId) -> Result<Self, String> {
        let (functions, statics) = reach(&module, kernel);
        let (offsets, (routines, numbers, sites)) = (vec![0; module.variables.len()], Default::default());
        let end = Ret::new().into();
        let mut program = Self { module, routines, numbers, sites, offsets, statics, has_stack: false, end };
        functions.into_iter().try_for_each(|function| program.add(function))?;
        Ok(program)
    }

    pub fn kernel(&self) -> &Routine {
        &self.routines[0]
    }

    pub fn function(&self, routine: &Routine) -> &Function {
        &self.module[routine.function]
    }

    pub fn body(&self, routine: &Routine) -> &Body {
        self.function(routine).body.as_deref().expect("only functions with bodies become routines")
    }

    pub fn routine_at(&self, pc: u32) -> &Routine {
        &self.routines[self.sites[pc as usize].routine as usize]
    }

    pub fn operation(&self, pc: u32) -> &Operation {
        match self.body(self.routine_at(pc)).statements.get(self.sites[pc as usize].statement as usize) {
            Some(Statement::Instruction(operation)) => operation,
            _ => &self.end,
        }
    }

    pub fn address_of(&self, function: FunctionId) -> u64 {
        FIRST_FUNCTION + 16 * u64::from(self.module[function].alias_of.unwrap_or(function).0)
    }

    /// The function at an address, and the number of its routine if it has one.
    pub fn function_at(&self, address: u64) -> Option<(&Function, Option<usize>)> {
        let index = u32::try_from(address.wrapping_sub(FIRST_FUNCTION).rotate_right(4)).ok()?;
        Some((self.module.functions.get(index as usize)?, self.numbers.get(&FunctionId(index)).copied()))
    }

    fn add(&mut self, id: FunctionId) -> Result<(), String> {
        let function = &self.module[id];
        let Some(body) = &function.body else { return Ok(()) };
        let (number, entry) = (self.routines.len(), self.sites.len() as u32);
        let site = |statement: usize| Site { routine: number as u32, statement: statement as u32, rank: 0 };
        let (mut labels, mut lists) = (vec![entry; body.labels.len()], FxHashMap::default());
        for (index, statement) in body.statements.iter().enumerate() {
            match statement {
                Statement::Label(label) => labels[label.0 as usize] = self.sites.len() as u32,
                Statement::BranchTargets(label, targets) => drop(lists.insert(*label, targets.clone())),
                Statement::Instruction(operation) => {
                    let grows = [Place::Own(places::CALLED), Place::Implicit(registers::SP)];
                    self.has_stack |= results(operation).any(|place| grows.contains(&place));
                    self.sites.push(site(index));
                }
                _ => {}
            }
        }
        self.sites.push(site(body.statements.len()));

        let mut rows = FIRST_REGISTER as usize;
        let registers = body.registers.iter().map(|register| {
            let size = words_of(register.ty) as usize * usize::from(register.lanes);
            rows += size;
            (rows - size) as u32
        });
        let registers = registers.collect();
        if rows > MAX_ROWS {
            return Err(format!("`{}` uses more than {MAX_ROWS} words of registers", function.name));
        }
        let (bytes, align) = lay_out_frame(&self.module, function, body, &mut self.offsets);
        self.numbers.insert(id, number);
        self.routines.push(Routine { function: id, entry, labels, lists, registers, rows: rows as u32, bytes, align });
        self.rank(entry);
        Ok(())
    }

    /// Where a thread can go from an instruction, in the order of the text and counted from the function's start.
    fn successors(&self, pc: u32) -> Edges {
        let (operation, routine) = (self.operation(pc), self.routine_at(pc));
        let label = label_of(operation.view());
        let (mut next, mut goes_on) = (Vec::new(), true);
        for place in results(operation) {
            match place {
                Place::Jump => next.extend(label),
                Place::Own(places::CHOSEN) => {
                    next.extend(label.and_then(|list| routine.lists.get(&list)).into_iter().flatten())
                }
                Place::End | Place::Trap | Place::Own(places::RETURN) => {}
                _ => continue,
            }
            goes_on = guard_of(operation.view()).is_some();
        }
        let mut next: Edges = next.iter().map(|label| routine.labels[label.0 as usize] - routine.entry).collect();
        next.extend(goes_on.then_some(pc + 1 - routine.entry));
        next.sort_unstable();
        next
    }

    fn rank(&mut self, entry: u32) {
        let successors: Vec<_> = (entry..self.sites.len() as u32).map(|pc| self.successors(pc)).collect();
        self.sites[entry as usize..].iter_mut().zip(ranks(&successors)).for_each(|(site, rank)| site.rank = rank);
    }
}

fn mentioned(body: &Body) -> impl Iterator<Item = Operand> {
    body.instructions().flat_map(|operation| operation.operands.iter().copied())
}

/// The functions that a kernel reaches, itself first, and the variables outside the frames.
fn reach(module: &Module, kernel: FunctionId) -> (Vec<FunctionId>, Vec<VariableId>) {
    let (mut functions, mut statics, mut left) = (Vec::new(), Vec::new(), vec![Symbol::Function(kernel)]);
    let mut is_seen = [module.functions.len(), module.variables.len()].map(|count| vec![false; count]);
    while let Some(symbol) = left.pop() {
        let (table, index) = match symbol {
            Symbol::Function(id) => (0, id.0),
            Symbol::Variable(id) => (1, id.0),
        };
        match symbol {
            _ if std::mem::replace(&mut is_seen[table][index as usize], true) => {}
            // Another kernel only lends its address.
            Symbol::Function(id) if module[id].is_kernel && id != kernel => {}
            Symbol::Function(id) => {
                functions.push(id);
                left.extend(module[id].alias_of.map(Symbol::Function));
                left.extend(module[id].body.as_deref().into_iter().flat_map(mentioned).filter_map(|operand| {
                    FunctionId::of(operand).map(Symbol::Function).or(VariableId::of(operand).map(Symbol::Variable))
                }));
            }
            Symbol::Variable(id) => {
                if matches!(module[id].space, StateSpace::Global | StateSpace::Const | StateSpace::Shared) {
                    statics.push(id);
                }
                if let Some(Initializer::Data { addresses, .. }) = module[id].initializer.as_deref() {
                    left.extend(addresses.iter().map(|address| address.symbol));
                }
            }
        }
    }
    statics.sort_unstable_by_key(|id| id.0);
    (functions, statics)
}

/// Places a function's parameters and local variables. The arguments of calls in different scopes share their bytes.
fn lay_out_frame(module: &Module, function: &Function, body: &Body, offsets: &mut [u64]) -> (u64, u32) {
    let is_argument = |id: VariableId| module[id].space == StateSpace::Param && module[id].count.is_none();
    let signature = || function.signature.parameters.iter().chain(&function.signature.results).copied();
    let scoped = body.statements.iter().filter_map(|statement| match *statement {
        Statement::Variable(id) if is_argument(id) => Some(id),
        _ => None,
    });
    let mut placed: FxHashSet<_> = scoped.chain(signature().filter(|_| function.is_kernel)).collect();
    let (mut end, mut align) = (0, 1);
    let mut place = |id: VariableId, start: u64| {
        let end = module[id].end_after(start);
        (offsets[id.0 as usize], align) = (end - module[id].size().min(end), module[id].alignment().max(align));
        end
    };
    for id in signature().chain(mentioned(body).filter_map(VariableId::of)) {
        if matches!(module[id].space, StateSpace::Local | StateSpace::Param) && placed.insert(id) {
            end = place(id, end);
        }
    }
    let (mut outer, mut bytes) = (Vec::new(), end);
    for statement in &body.statements {
        match *statement {
            Statement::Open => outer.push(end),
            Statement::Close => end = outer.pop().unwrap_or(end),
            Statement::Variable(id) if is_argument(id) => end = place(id, end),
            _ => {}
        }
        bytes = bytes.max(end);
    }
    (bytes, align)
}
