//! Plans where each input of an instruction's semantics comes from.

use opsmith_codegen::emulator::Cause;
use opsmith_codegen::emulator::machine::Call;
use opsmith_core::{Flags, Operand, Value};

use super::plan::{Planner, undeclared, unsupported};
use super::sources::{Fill, SPARE, Source, Sources, bits_of};
use crate::semantics::{Marked, Place, Port, Semantics, places};
use crate::text::{Arrangement, arrangement};
use crate::types::DataType;

impl Planner<'_> {
    /// A call of `semantics` whose inputs have rows from `free` on, the steps that fill them, and the first row after.
    pub fn inputs(
        &self,
        semantics: &'static Semantics,
        element: Option<usize>,
        mut free: u32,
    ) -> Result<(Call, Vec<Source>, u32), Cause> {
        let (mut call, mut sources) = (Call::new(semantics), Sources::new(self.scope));
        for (input, (name, port)) in semantics.inputs().enumerate() {
            if free + port.words() as u32 > SPARE {
                return Err(unsupported("an instruction with so many inputs"));
            }
            let known = sources.steps.len();
            call.starts[input] = self.input(&mut sources, name, port, element, free)?;
            if sources.steps.len() > known
                && let Some(row) = self.constants.borrow_mut().find(&sources.steps[known..], free, port.words())
            {
                call.starts[input] = row;
                sources.steps.truncate(known);
            }
            free += port.words() as u32;
        }
        Ok((call, sources.steps, free))
    }

    /// Where an input lies: in a register, or from `row` on.
    fn input(
        &self,
        sources: &mut Sources<'_>,
        name: &str,
        port: Port,
        element: Option<usize>,
        row: u32,
    ) -> Result<u32, Cause> {
        let count = port.shape.words() as u32;
        let is_given = self.index(name).is_some_and(|index| !self.view.operands[index].is_absent());
        if port.optional {
            sources.push(row + count, Fill::Uniform(is_given.into()));
        }
        match port.place {
            Place::Operand | Place::Own(places::MARKED) if !is_given && port.optional => {}
            Place::Own(places::MEMBERS) if !is_given => sources.push(row, Fill::Active),
            Place::Operand | Place::Own(places::MARKED | places::MEMBERS) => {
                let index = self.index(name).ok_or_else(|| unsupported(format_args!("an access without `{name}`")))?;
                return self.operand(sources, index, port, element, row);
            }
            Place::Implicit(register) => return self.implicit(register, false).ok_or_else(|| undeclared("uses")),
            Place::Memory | Place::Context | Place::Part => {}
            Place::Lane | Place::Own(places::WARP_LANE) => sources.push(row, Fill::Lane),
            Place::Active => {
                sources.push(row, Fill::Active);
                sources.constant(row + 1, count - 1, 0, true);
            }
            Place::Own(places::TALLY) => sources.push(row, Fill::Tally),
            Place::Own(places::WINDOWS) => {
                let starts = (row..).step_by(2).zip(self.scope.loaded.windows.all());
                starts.for_each(|(row, start)| sources.constant(row, 2, start, true));
            }
            Place::Own(places::LAST_TYPE) => {
                let last = self.view.desc.spelled.and_then(|spelled| spelled.words.types.rsplit('.').next());
                let last = last.and_then(|word| DataType::named(word.as_bytes())).unwrap_or(DataType::B32);
                sources.push(row, Fill::Uniform(last as u32));
            }
            _ => return Err(unsupported(format_args!("the input `{name}`"))),
        }
        Ok(row)
    }

    fn operand(
        &self,
        sources: &mut Sources<'_>,
        index: usize,
        port: Port,
        element: Option<usize>,
        row: u32,
    ) -> Result<u32, Cause> {
        let (declared, list, count) =
            (self.view.desc.operands[index], self.view.list(index), port.shape.words() as u32);
        let Some((how, ty)) = arrangement(declared.kind) else {
            sources.constant(row, count, list[0].number() as u64, port.uniform);
            return Ok(row);
        };
        let (values, ty) = self.values(index, how, ty, element);
        let (flushed, first) = (self.changes("ftz", port), values[0]);
        match (self.scope.register(first), port.place) {
            _ if how == Arrangement::Address => self.address(sources, index, row, count)?,
            (register, Place::Own(places::MARKED)) => {
                let read = if declared.role.is_def() { Operand::integer(0) } else { first };
                let is_predicate = matches!(register, Some((_, DataType::Pred)));
                let marks = [(first.flags.contains(Flags::NEG), Marked::NEGATED), (is_predicate, Marked::PREDICATE)];
                sources.value(row, 1, read, ty)?;
                sources.constant(row + 1, 2, list.get(1).map_or(0, |selector| selector.number() as u64), true);
                sources.push(row + 3, Fill::Uniform(marks.iter().map(|&(has, mark)| u32::from(has) * mark).sum()));
            }
            _ if values.len() > 1 => sources.list(row, count, &values, ty)?,
            (Some((first_row, own)), Place::Operand)
                if bits_of(own) as usize >= port.shape.total_bits()
                    && !(port.optional || flushed.is_some() || first.flags.contains(Flags::NEG)) =>
            {
                return Ok(first_row);
            }
            _ if port.uniform && matches!(first.value(), Value::Integer(_)) => {
                sources.constant(row, count, first.number() as u64, true);
            }
            _ => sources.value(row, count, first, ty)?,
        }
        sources.steps.extend(flushed.map(|format| Source { row, fill: Fill::Flush(format, count) }));
        if port.place == Place::Own(places::MEMBERS) {
            sources.push(row, Fill::Live);
        }
        Ok(row)
    }
}
