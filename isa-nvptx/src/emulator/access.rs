//! Finds the addresses of an access, and checks them.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::{Access, Call, PRIVATE_WINDOW, Part, SHARED_WINDOW, Stop, lanes_where};
use opsmith_core::Operand;

use super::plan::{Op, Planner, last_of, unsupported};
use super::sources::{Fill, Source, Sources, add_wide, is_in_frame};
use super::unit::Running;
use super::warp::{ALL, FRAME_ADDRESS, Path, words, words_mut};
use crate::semantics::{Place, Semantics, Space, Split, join};
use crate::text::{Arrangement, Named, arrangement};
use crate::tree::VariableId;
use crate::types::DataType;

pub(super) struct Locator {
    space: Space,
    sources: Vec<Source>,
    way: Way,
    /// The bytes of each part, and what the first address must be a multiple of.
    size: usize,
    align: u32,
}

enum Way {
    /// The rows of the base, which may lack the upper word, and an offset.
    Offset { low: u32, high: Option<u32>, offset: u64 },
    /// The instruction's `address` gives each of so many parts. It reads the part's number from a row, and another says
    /// which lanes are in range.
    Stated { call: Call, parts: usize, number: Option<u32>, in_range: Option<usize> },
}

/// The fault of one lane, if there are any.
pub(super) fn blame(lanes: u64, cause: impl FnOnce(usize) -> Cause) -> Result<(), Stop> {
    let lane = lanes.trailing_zeros();
    if lanes == 0 { Ok(()) } else { Err(Stop(Box::new((cause(lane as usize), Some(lane))))) }
}

/// Hardware faults on an access that is not aligned.
#[inline(always)]
pub(super) fn check_alignment(part: &Part, space: Space, align: u32) -> Result<(), Stop> {
    let ([low, high, _], spare) = (&part.address, align.wrapping_sub(1));
    if words(low).iter().fold(0, |all, word| all | word) & spare == 0 {
        return Ok(());
    }
    blame(lanes_where(low, part.lanes & ALL, |word| word & spare != 0), |lane| {
        let address = join(if matches!(space, Space::Global | Space::Generic) { high[lane] } else { 0 }, low[lane]);
        Cause::Access(format!("the address {address:#x} is not a multiple of {align}"))
    })
}

impl Planner<'_> {
    /// The space that the instruction accesses. A copy states the one that it reads last.
    fn space(&self) -> Option<crate::Space> {
        last_of(self.modifiers())
    }

    /// The base of an address operand and what is added to it. A variable gives its generic address if no space is stated.
    fn base_and_offset(&self, index: usize) -> (Operand, u64) {
        let (list, loaded) = (self.view.list(index), self.scope.loaded);
        let window = VariableId::of(list[0]).filter(|_| self.space().is_none()).map_or(0, |id| loaded.window_of(id));
        (list[0], window.wrapping_add_signed(list.get(1).map_or(0, |offset| offset.number())))
    }

    /// Fills `count` rows with the value of an address operand.
    pub fn address(&self, sources: &mut Sources<'_>, index: usize, row: u32, count: u32) -> Result<(), Cause> {
        let (base, offset) = self.base_and_offset(index);
        if count != 2 {
            return Err(unsupported("an address that is not read as 64 bits"));
        }
        sources.value(row, 2, base, DataType::U64)?;
        sources.steps.extend((offset != 0).then_some(Source { row, fill: Fill::Add(offset) }));
        Ok(())
    }

    /// For an access of `count` times so many bytes. The rows from `free` on are not in use.
    pub fn locator(&self, bytes: usize, count: usize, free: u32) -> Result<Locator, Cause> {
        use crate::Space::*;
        let is_address = |kind| matches!(arrangement(kind), Some((Arrangement::Address, _)));
        let index = self.view.desc.operands.iter().position(|declared| is_address(declared.kind));
        let (base, mut offset) =
            self.base_and_offset(index.ok_or_else(|| unsupported("an access without an address"))?);
        let (loaded, stated) = (self.scope.loaded, self.space());
        let is_in_kernel = loaded.program.function(self.scope.routine).is_kernel;
        let space = match stated {
            None => Space::Generic,
            Some(Global | Const) => Space::Global,
            Some(Shared | SharedBlock | SharedCluster) => Space::Shared,
            Some(Local | FunctionParam) => Space::Private,
            Some(Param) if is_in_frame(base) || !is_in_kernel && Named::of(base).is_none() => Space::Private,
            Some(Param | KernelParam) => {
                offset = offset.wrapping_add(loaded.windows.parameters);
                Space::Global
            }
        };
        if let Some(semantics) = Semantics::of(self.view.desc.facts.address) {
            return self.stated_locator(semantics, space, bytes, free);
        }
        let (mut sources, is_small) = (Sources::new(self.scope), matches!(space, Space::Shared | Space::Private));
        let (low, high) = match (self.scope.register(base), VariableId::of(base), base.value()) {
            (Some((row, ty)), ..) if ty.bits() == 64 && stated != Some(Const) => (row, Some(row + 1)),
            (Some((row, ty)), ..) if ty.bits() == 32 && is_small => (row, None),
            (_, Some(id), opsmith_core::Value::Symbol(symbol)) if is_in_frame(base) && is_small => {
                offset = offset.wrapping_add(loaded.addresses[id.0 as usize]).wrapping_add_signed(symbol.addend);
                (FRAME_ADDRESS, None)
            }
            _ if free + 2 > super::sources::SPARE => return Err(unsupported("an instruction with so many inputs")),
            _ => {
                sources.value(free, 2, base, DataType::U64)?;
                sources.steps.extend((stated == Some(Const)).then_some(Source { row: free, fill: Fill::Generic }));
                (free, Some(free + 1))
            }
        };
        let (way, align) = (Way::Offset { low, high, offset }, (bytes * count).next_power_of_two() as u32);
        Ok(Locator { space, sources: sources.steps, way, size: bytes, align })
    }

    fn stated_locator(
        &self,
        semantics: &'static Semantics,
        space: Space,
        bytes: usize,
        free: u32,
    ) -> Result<Locator, Cause> {
        let parts = match semantics.outputs().first().map(|port| (port.place, port.shape.words())) {
            Some((Place::Address(_, Split::Whole), 2)) => 1,
            Some((Place::Address(_, Split::Words), 2)) => bytes.div_ceil(4),
            _ => return Err(unsupported("an `address` that is not 64 bits for the whole or for each word")),
        };
        let (call, sources, _) = self.inputs(semantics, None, free)?;
        let number = semantics.inputs().position(|(_, port)| port.place == Place::Part).map(|input| call.starts[input]);
        let in_range = semantics.outputs().iter().any(|port| port.place == Place::InRange).then_some(2);
        let size = bytes / parts;
        Ok(Locator { space, sources, way: Way::Stated { call, parts, number, in_range }, size, align: size as u32 })
    }
}

impl Running<'_, '_> {
    /// Runs the semantics of an instruction that touches memory, whose first inputs are fetched.
    #[inline(always)]
    pub fn access(&mut self, op: &Op, locator: &Locator, path: Path) -> Result<(), Stop> {
        let parts = self.locate(op, locator, path)?;
        let (&Locator { space, size, .. }, context) = (locator, self.context(op));
        for (index, run) in op.runs.iter().enumerate() {
            if index > 0 {
                self.fetch(&run.sources, path);
                add_wide(&mut self.work.parts[0].address, size as u64);
                self.work.parts[0].continues = true;
            }
            let access = Access { space, size, parts: &self.work.parts[..parts] };
            if self.copies.are_in_use() {
                self.copies.check(access, &self.loaded.program)?;
            }
            let rows = (&mut self.warp.rows[..], &mut self.work.outputs[run.output..]);
            match path.base {
                0 => self.group.perform(&run.call, access, rows, path.lanes, context)?,
                _ => self.group.perform(&path.moved(run.call), access, rows, path.lanes, context)?,
            }
        }
        Ok(())
    }

    /// Fills the parts, and returns how many there are.
    #[inline(always)]
    fn locate(&mut self, op: &Op, locator: &Locator, path: Path) -> Result<usize, Stop> {
        self.fetch(&locator.sources, path);
        let (context, rows) = (self.context(op), &mut self.warp.rows);
        let parts = match locator.way {
            Way::Offset { low, high, offset } => {
                let part = &mut self.work.parts[0];
                *words_mut(&mut part.address[0]) = *words(&rows[path.row(low)]);
                high.into_iter().for_each(|high| *words_mut(&mut part.address[1]) = *words(&rows[path.row(high)]));
                if offset != 0 {
                    add_wide(&mut part.address, offset);
                }
                if high.is_some() && matches!(locator.space, Space::Shared | Space::Private) {
                    let window = join(part.address[1][path.lanes.trailing_zeros() as usize % 32], 0);
                    let is_generic = window == SHARED_WINDOW || window == PRIVATE_WINDOW;
                    let message = "its address is a generic one; convert that with `cvta.to`";
                    blame(if is_generic { path.lanes } else { 0 }, |_| Cause::Access(message.to_owned()))?;
                }
                (part.lanes, part.continues) = (path.lanes, false);
                1
            }
            Way::Stated { call, parts, number, in_range } => {
                self.work.parts.resize_with(parts.max(self.work.parts.len()), Part::default);
                for (index, part) in (0..).zip(&mut self.work.parts[..parts]) {
                    number.into_iter().for_each(|row| rows[row as usize][0] = index);
                    path.moved(call).run(rows, &mut part.address, path.lanes, context);
                    part.lanes = in_range
                        .map_or(path.lanes, |row| lanes_where(&part.address[row], path.lanes, |word| word != 0));
                    part.continues = false;
                }
                parts
            }
        };
        check_alignment(&self.work.parts[0], locator.space, locator.align)?;
        Ok(parts)
    }
}
