//! Inline assembly and calls of the driver's functions, which are written as text. The whole module is checked later.

use std::fmt::Write;

use opsmith_codegen::ir::{Block, Constraint, Piece, Type, Value};
use opsmith_core::{Operand, Text};
use opsmith_nvptx_defs::text::{Names, Numbered};
use opsmith_nvptx_defs::types::B32;
use opsmith_nvptx_defs::{MovPack, MovUnpack};

use super::homes::class;
use super::{Body, Result};
use crate::compile::system::SystemCall;

/// The line before each piece of inline assembly.
pub const ASSEMBLY_MARK: &str = "// inline assembly";

/// The registers that a constraint asks for.
fn register_type(constraint: &Constraint) -> Result<Type> {
    Ok(match constraint.code.as_str() {
        "b" => Type::I1,
        "c" | "h" => Type::I16,
        "r" | "f" => Type::I32,
        "l" | "d" | "N" => Type::I64,
        code => {
            return Err(format!(
                "the constraint `{}` is not supported; use b, c, h, r, f, l, d or n",
                code.escape_debug()
            ));
        }
    })
}

impl Body<'_> {
    pub(super) fn assembly(&mut self, block: Block, value: Value) -> Result {
        let (function, assembly) = (self.function, self.function.assembly(value));
        let outputs = if assembly.outputs.len() == 1 { &[value] } else { function.members(block, value) };
        let mut operands = Vec::new();
        for (constraint, &output) in assembly.outputs.iter().zip(outputs) {
            let ty = self.checked_type(constraint, output)?;
            operands.push(self.fresh(ty));
        }
        for (constraint, &input) in assembly.inputs.iter().zip(function.args(value)) {
            if matches!(constraint.code.as_str(), "n" | "i") {
                let number = function.constant_signed(input).ok_or("the constraint `n` takes a constant")?;
                operands.push(Operand::integer(if function[input].ty == Type::I1 { -number } else { number }));
                continue;
            }
            let ty = self.checked_type(constraint, input)?;
            let mut register = if self.lanes_of(self.home(input)).is_some() {
                let (halves, word) = (self.fit_words(input)?, self.fresh(ty));
                self.emit(MovPack::<B32>::new(word, [halves[0], halves[1]])).map(|()| word)?
            } else {
                self.register_of(input)?
            };
            if let Some(output) = constraint.tied {
                self.copy(operands[output], std::mem::replace(&mut register, operands[output]), ty)?;
            }
            operands.push(register);
        }

        self.code.assemblies.push(function[value].place);
        _ = write!(self.text, "\t{ASSEMBLY_MARK}\n\t");
        for piece in &assembly.template {
            match *piece {
                Piece::Text(ref text) => self.text.str(text),
                Piece::Unique => self.text.decimal(self.code.assemblies.len() as i64),
                Piece::Operand(index, _) if operands[index].bank().is_none() => {
                    self.text.decimal(operands[index].number())
                }
                Piece::Operand(index, _) => Numbered(&[]).write(operands[index], &mut self.text),
            }
        }
        self.text.str("\n");
        for (&output, register) in outputs.iter().zip(operands) {
            let home = self.define(output);
            match self.lanes_of(home) {
                Some(halves) => self.emit(MovUnpack::<B32>::new([halves[0], halves[1]], register))?,
                None => self.homes[output] = register,
            }
        }
        Ok(())
    }

    fn checked_type(&self, constraint: &Constraint, value: Value) -> Result<Type> {
        let (wanted, ty) = (register_type(constraint)?, self.function[value].ty);
        if class(ty) != class(wanted) || ty.is_vector() && (ty.lanes, ty.bits()) != (2, 32) {
            return Err(format!("the constraint `{}` cannot hold `{ty}`", constraint.code));
        }
        Ok(wanted)
    }

    pub(super) fn system_call(&mut self, value: Value, call: &'static SystemCall) -> Result {
        let (function, name) = (self.function, call.name);
        let bits = |value: &Value| if function[*value].ty.is_vector() { u32::MAX } else { function[*value].ty.bits() };
        if bits(&value) != call.result || !function.args(value).iter().map(bits).eq(call.parameters.iter().copied()) {
            return Err(format!("the driver's function `{name}` has other types than this call states"));
        }
        let named = |register: Operand| {
            let mut text = Text::new();
            Numbered(&[]).write(register, &mut text);
            text
        };
        let (mut lines, mut passed) = (Vec::new(), Vec::new());
        for (at, (&arg, bits)) in function.args(value).iter().zip(call.parameters).enumerate() {
            passed.push(format!("$argument{at}"));
            lines.push(format!(".param .b{bits} $argument{at}"));
            lines.push(format!("st.param.b{bits} [$argument{at}], {}", named(self.register_of(arg)?)));
        }
        match (call.result, passed.join(", ")) {
            (0, passed) => lines.push(format!("call {name}, ({passed})")),
            (bits, passed) => lines.extend([
                format!(".param .b{bits} $result"),
                format!("call ($result), {name}, ({passed})"),
                format!("ld.param.b{bits} {}, [$result]", named(self.define(value))),
            ]),
        }
        self.code.calls.push(call);
        _ = write!(self.text, "\t{{\n\t\t{};\n\t}}\n", lines.join(";\n\t\t"));
        Ok(())
    }
}
