//! Writes a variable and its initial value.

use std::fmt::{self, Write};

use opsmith_nvptx_defs::types::DataType;

use super::{Printer, optional};
use crate::tree::*;

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Data(ty, 1) => ty.fmt(f),
            Self::Data(ty, lanes) => write!(f, ".v{lanes} {ty}"),
            Self::Opaque(opaque) => opaque.fmt(f),
        }
    }
}

/// What is left to write of an initialiser.
struct Values<'a> {
    ty: DataType,
    bytes: &'a [u8],
    addresses: &'a [Address],
    offset: usize,
}

impl Printer<'_> {
    /// A variable up to its dimensions.
    pub(super) fn declarator(&mut self, variable: &Variable) -> fmt::Result {
        optional(&mut self.text, "", variable.linkage, " ")?;
        self.text.str(variable.space.word());
        self.text.str(if variable.is_managed { " .attribute(.managed)" } else { "" });
        self.unified(variable.unified.as_deref())?;
        optional(&mut self.text, " .align ", variable.align, "")?;
        write!(self.text, " {}", variable.element)?;
        if let Some(Pointer { pointee, align }) = variable.pointer {
            let word = |pointee| match pointee {
                Pointee::Memory(space) => space.word(),
                Pointee::Opaque(opaque) => opaque.word(),
            };
            self.text.str(" .ptr");
            optional(&mut self.text, " ", pointee.map(word), "")?;
            optional(&mut self.text, " .align ", align, "")?;
        }
        write!(self.text, " {}", variable.name)?;
        optional(&mut self.text, "<", variable.count, ">")?;
        variable.dimensions.iter().try_for_each(|length| match length {
            0 => self.text.write_str("[]"),
            _ => write!(self.text, "[{length}]"),
        })
    }

    pub(super) fn variable(&mut self, variable: &Variable) -> fmt::Result {
        self.declarator(variable)?;
        match (variable.initializer.as_deref(), variable.element) {
            (Some(Initializer::Data { bytes, addresses }), Element::Data(ty, lanes)) => {
                let mut lengths = variable.dimensions.clone();
                lengths.extend((lanes > 1).then_some(u64::from(lanes)));
                self.text.str(" = ");
                self.values(&lengths, &mut Values { ty, bytes, addresses, offset: 0 })?;
            }
            (Some(Initializer::Fields(fields)), _) => {
                self.text.str(" = {");
                self.text.separated(", ", fields, |text, (name, value)| {
                    _ = match value {
                        FieldValue::Number(number) => write!(text, "{name} = {number}"),
                        FieldValue::Word(word) => write!(text, "{name} = {word}"),
                    }
                });
                self.text.str("}");
            }
            _ => {}
        }
        self.text.write_char(';')
    }

    /// Writes as many of the values as an array with these lengths holds.
    fn values(&mut self, lengths: &[u64], values: &mut Values<'_>) -> fmt::Result {
        let Some((&length, inner)) = lengths.split_first() else { return self.value(values) };
        self.text.str("{");
        for index in 0..length {
            if values.offset >= values.bytes.len() {
                break;
            }
            self.text.str(if index == 0 { "" } else { ", " });
            self.values(inner, values)?;
        }
        self.text.write_char('}')
    }

    fn value(&mut self, values: &mut Values<'_>) -> fmt::Result {
        let (offset, size) = (values.offset, Element::from(values.ty).size() as usize);
        values.offset += size;
        if let Some((address, later)) = values.addresses.split_first().filter(|(it, _)| it.offset == offset as u64) {
            values.addresses = later;
            return self.address(address);
        }
        let bytes = values.bytes.iter().skip(offset).take(size.min(8));
        let bits = bytes.rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match values.ty {
            DataType::F32 => write!(self.text, "0f{bits:08X}")?,
            DataType::F64 => write!(self.text, "0d{bits:016X}")?,
            _ => self.text.decimal(bits as i64),
        }
        Ok(())
    }

    fn address(&mut self, &Address { symbol, addend, is_generic, byte, .. }: &Address) -> fmt::Result {
        let name = match symbol {
            Symbol::Variable(id) => &self.module[id].name,
            Symbol::Function(id) => &self.module[id].name,
        };
        byte.map_or(Ok(()), |byte| write!(self.text, "0xff{}(", "00".repeat(byte.into())))?;
        if is_generic { write!(self.text, "generic({name})") } else { self.text.write_str(name) }?;
        optional(&mut self.text, "+", Some(addend).filter(|addend| *addend != 0), "")?;
        self.text.write_str(if byte.is_some() { ")" } else { "" })
    }
}
