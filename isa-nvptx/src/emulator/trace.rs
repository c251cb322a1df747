//! Instructions and registers by their names, for messages and for stepping.

use opsmith_core::{Operand, Text, Value};

use super::plan::Scope;
use super::program::{Program, Routine};
use super::sources::{bits_of, elements};
use super::start::Loaded;
use super::warp::{FIRST_IMPLICIT, Warp};
use crate::registers;
use crate::semantics::{field, join};
use crate::text::{Arrangement, Names, arrangement, print};
use crate::types::DataType;

/// At most 64 bits of a register: `%r1`, `%v.x`, or `%q.hi` of one with 128.
pub(super) struct Piece {
    pub name: String,
    row: u32,
    ty: DataType,
}

impl Program {
    fn names<'a>(&'a self, routine: &'a Routine) -> impl Names + 'a {
        self.module.names(self.body(routine))
    }

    /// The line and the text of an instruction.
    pub fn describe(&self, pc: u32) -> String {
        let (operation, routine, mut text) = (self.operation(pc), self.routine_at(pc), Text::new());
        print(operation.view(), &self.names(routine), &mut text);
        match operation.place {
            Some(place) => format!("line {} `{text}`", place.line),
            None => format!("the end of `{}`", self.function(routine).name),
        }
    }
}

impl Scope<'_> {
    fn pieces(self, operand: Operand) -> impl Iterator<Item = Piece> {
        elements(&[operand]).into_iter().flat_map(move |element| {
            let (Value::Virtual(register), Some((row, ty))) = (element.value(), self.register(element)) else {
                return Vec::new();
            };
            let mut text = Text::new();
            self.loaded.program.names(self.routine).write(element, &mut text);
            let name = format!("{text}{}", ["", ".x", ".y", ".z", ".w"][usize::from(register.offset).min(4)]);
            let half = |(row, half)| Piece { name: format!("{name}.{half}"), row, ty: DataType::B64 };
            if ty.bits() > 64 { [(row, "lo"), (row + 2, "hi")].map(half).into() } else { vec![Piece { name, row, ty }] }
        })
    }
}

fn implicit(name: &str) -> Option<Piece> {
    let index = registers::NAMES.iter().position(|known| *known == name)? as u32;
    let ty = if registers::CC.0 == 1 << index { DataType::Pred } else { DataType::B32 };
    Some(Piece { name: name.to_owned(), row: FIRST_IMPLICIT + index, ty })
}

impl Warp {
    fn scope<'a>(&self, loaded: &'a Loaded) -> Scope<'a> {
        Scope { loaded, routine: loaded.program.routine_at(self.last.pc) }
    }

    /// The registers that the last instruction wrote. The results of a call or a barrier come later.
    pub fn written(&self, loaded: &Loaded) -> Vec<Piece> {
        let (view, scope) = (loaded.program.operation(self.last.pc).view(), self.scope(loaded));
        let is_passed =
            |index: usize| matches!(arrangement(view.desc.operands[index].kind), Some((Arrangement::Passed, _)));
        let defs = view.defs().filter(|&(index, _)| !is_passed(index)).flat_map(|(index, _)| view.list(index));
        let implied = view.effects(&loaded.program.module.target).defs.names(registers::NAMES).filter_map(implicit);
        let all = defs.flat_map(|&def| scope.pieces(def)).chain(implied);
        all.filter(|_| self.last.lanes != 0 && self.ticket.is_none()).collect()
    }

    /// A register of the function that ran last. Of several with one name, that of the last instruction wins.
    pub fn piece(&self, name: &str, loaded: &Loaded) -> Option<Piece> {
        let (program, scope) = (&loaded.program, self.scope(loaded));
        let declared = (0..).zip(&program.body(scope.routine).registers);
        let declared = declared.filter(|(_, register)| name.starts_with(&program.module[register.declaration].name));
        let declared = declared.map(|(id, register)| register.ty.vector_register(id, register.lanes));
        let all = program.operation(self.last.pc).operands.iter().copied().chain(declared);
        all.flat_map(|operand| scope.pieces(operand)).find(|piece| piece.name == name).or_else(|| implicit(name))
    }

    pub fn read(&self, piece: &Piece, lane: usize) -> u64 {
        let word = |index| self.rows[self.last.row(piece.row + index)][lane];
        match bits_of(piece.ty) {
            _ if piece.ty == DataType::Pred => (word(0) != 0).into(),
            64 => join(word(1), word(0)),
            bits => field(word(0), 0, bits).into(),
        }
    }

    pub fn write(&mut self, piece: &Piece, lane: usize, value: u64) {
        for index in 0..piece.ty.bits().div_ceil(32) {
            self.rows[self.last.row(piece.row + index)][lane] =
                field(value, 32 * index, piece.ty.bits().min(32)) as u32;
        }
    }
}
