//! Writes a module as PTX.

use std::fmt::{self, Write};

use opsmith_core::{Operand, Text, Value};
use opsmith_nvptx_defs::text::{self, Named, Names};
use opsmith_nvptx_defs::types::DataType;

use super::*;

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { module: self, text: Text::new() };
        printer.module()?;
        printer.text.fmt(f)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Data(ty, 1) => ty.fmt(f),
            Self::Data(ty, lanes) => write!(f, ".v{lanes} {ty}"),
            Self::Opaque(opaque) => opaque.fmt(f),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.file, self.line, self.column)
    }
}

impl Module {
    /// The names that the operands in `body` have, to [print](text::print) one of its instructions.
    pub fn names<'a>(&'a self, body: &'a Body) -> impl Names + 'a {
        BodyNames { module: self, body }
    }
}

struct BodyNames<'a> {
    module: &'a Module,
    body: &'a Body,
}

impl Names for BodyNames<'_> {
    fn write(&self, operand: Operand, text: &mut Text) {
        match (operand.value(), Named::of(operand)) {
            (Value::Virtual(register), _) => {
                let Register { declaration, member, .. } = self.body.registers[register.id as usize];
                text.str(&self.module[declaration].name);
                member.into_iter().for_each(|member| text.decimal(member.into()));
            }
            (Value::Symbol(symbol), Some(named)) => text.str(match named {
                Named::Function | Named::Kernel => &self.module[FunctionId(symbol.id)].name,
                Named::Label | Named::BranchTargets | Named::CallTargets | Named::Prototype => {
                    &self.body.labels[symbol.id as usize]
                }
                _ => &self.module[VariableId(symbol.id)].name,
            }),
            _ => {}
        }
    }
}

struct Printer<'a> {
    module: &'a Module,
    text: Text,
}

/// Writes `before`, the value and `after`, if there is a value.
fn optional(text: &mut Text, before: &str, value: Option<impl fmt::Display>, after: &str) -> fmt::Result {
    value.map_or(Ok(()), |value| write!(text, "{before}{value}{after}"))
}

impl Printer<'_> {
    fn module(&mut self) -> fmt::Result {
        let Module { version, target, options, address_size, items, .. } = self.module;
        write!(self.text, ".version {version}\n.target {}", target.processor().name)?;
        options.iter().try_for_each(|option| write!(self.text, ", {option}"))?;
        optional(&mut self.text, "\n.address_size ", *address_size, "")?;
        self.text.str("\n");
        for item in items {
            self.text.str("\n");
            match *item {
                Item::Variable(id) => self.variable(&self.module[id])?,
                Item::Extern(id) => {
                    let linkage = Some(Linkage::Extern);
                    self.variable(&Variable { linkage, initializer: None, ..self.module[id].clone() })?
                }
                Item::Declaration(id) => self.declaration(id)?,
                Item::Function(id) => self.function(id)?,
                Item::Alias(id) => self.alias(id)?,
                Item::Pragma(ref pragma) => self.pragma(pragma)?,
                Item::File(ref file) => self.file(file)?,
                Item::Section(ref section) => self.section(section)?,
            }
            self.text.str("\n");
        }
        Ok(())
    }

    /// A string of PTX has no escapes, so that a quote or a line break would end it. These get the digits of C.
    fn string(&mut self, string: &str) -> fmt::Result {
        self.text.str("\"");
        string.bytes().try_for_each(|byte| match byte {
            b'"' | b'\0' | b'\n' | b'\r' | 0x80.. => write!(self.text, "\\{byte:03o}"),
            _ => self.text.write_char(byte.into()),
        })?;
        self.text.write_char('"')
    }

    fn pragma(&mut self, pragma: &str) -> fmt::Result {
        self.text.str(".pragma ");
        self.string(pragma)?;
        self.text.write_char(';')
    }

    fn unified(&mut self, identifier: Option<&[u64; 2]>) -> fmt::Result {
        identifier.map_or(Ok(()), |[high, low]| write!(self.text, " .attribute(.unified({high:#x}, {low:#x}))"))
    }

    /// A variable up to its dimensions.
    fn declarator(&mut self, variable: &Variable) -> fmt::Result {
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

    fn variable(&mut self, variable: &Variable) -> fmt::Result {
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

    /// `indent` stands before each parameter, if they are to have lines of their own.
    fn parameters(&mut self, parameters: &[VariableId], indent: Option<&str>) -> fmt::Result {
        self.text.str("(");
        for (index, &id) in parameters.iter().enumerate() {
            self.text.str(if index == 0 { "" } else { "," });
            self.text.str(indent.unwrap_or(if index == 0 { "" } else { " " }));
            self.declarator(&self.module[id])?;
        }
        self.text.write_str(if indent.is_some() && !parameters.is_empty() { "\n)" } else { ")" })
    }

    fn signature(&mut self, name: &str, signature: &Signature, indent: Option<&str>) -> fmt::Result {
        if !signature.results.is_empty() {
            self.text.str(" ");
            self.parameters(&signature.results, None)?;
        }
        write!(self.text, " {name}")?;
        self.parameters(&signature.parameters, indent)
    }

    fn settings(&mut self, signature: &Signature, separator: &str) -> fmt::Result {
        for Setting { attribute, numbers } in &signature.settings {
            write!(self.text, "{separator}{attribute}{}", if numbers.is_empty() { "" } else { " " })?;
            self.text.separated(", ", numbers, |text, &number| text.decimal(number.into()));
        }
        Ok(())
    }

    fn header(&mut self, function: &Function, indent: Option<&str>) -> fmt::Result {
        optional(&mut self.text, "", function.linkage, " ")?;
        self.text.str(if function.is_kernel { ".entry" } else { ".func" });
        self.unified(function.unified.as_deref())?;
        self.signature(&function.name, &function.signature, indent)
    }

    fn declaration(&mut self, id: FunctionId) -> fmt::Result {
        let function = &self.module[id];
        self.header(function, None)?;
        // The bounds on a launch belong to the definition.
        if !function.is_kernel {
            self.settings(&function.signature, " ")?;
        }
        self.text.write_char(';')
    }

    fn alias(&mut self, id: FunctionId) -> fmt::Result {
        let Function { name, alias_of, .. } = &self.module[id];
        alias_of.map_or(Ok(()), |other| write!(self.text, ".alias {name}, {};", self.module[other].name))
    }

    fn function(&mut self, id: FunctionId) -> fmt::Result {
        let function = &self.module[id];
        let Some(body) = &function.body else { return self.declaration(id) };
        self.header(function, Some("\n\t"))?;
        self.settings(&function.signature, "\n")?;
        for pragma in &function.pragmas {
            self.text.str("\n");
            self.pragma(pragma)?;
        }
        self.text.str("\n{\n");
        let mut depth = 1usize;
        for statement in &body.statements {
            depth = depth.saturating_sub(matches!(statement, Statement::Close).into());
            if !matches!(statement, Statement::Label(_)) {
                (0..depth).for_each(|_| self.text.str("\t"));
            }
            depth += usize::from(matches!(statement, Statement::Open));
            self.statement(statement, body)?;
            self.text.str("\n");
        }
        self.text.write_char('}')
    }

    fn statement(&mut self, statement: &Statement, body: &Body) -> fmt::Result {
        let (module, label) = (self.module, |id: LabelId| &body.labels[id.0 as usize]);
        optional(&mut self.text, "", statement.label().map(label), ":")?;
        match statement {
            Statement::Instruction(operation) => text::print(operation.view(), &module.names(body), &mut self.text),
            Statement::BranchTargets(_, labels) => {
                self.text.str(" .branchtargets ");
                self.text.separated(", ", labels, |text, &id| text.str(label(id)));
            }
            Statement::CallTargets(_, functions) => {
                self.text.str(" .calltargets ");
                self.text.separated(", ", functions, |text, &id| text.str(&module[id].name));
            }
            Statement::Prototype(_, signature) => {
                self.text.str(" .callprototype");
                self.signature("_ ", signature, None)?;
                self.settings(signature, " ")?;
            }
            Statement::Label(_) => return Ok(()),
            Statement::Variable(id) => return self.variable(&module[*id]),
            Statement::Open => return self.text.write_char('{'),
            Statement::Close => return self.text.write_char('}'),
            Statement::Location(location) => return self.location(location),
            Statement::Pragma(pragma) => return self.pragma(pragma),
            Statement::Declaration(id) => return self.declaration(*id),
            Statement::Alias(id) => return self.alias(*id),
        }
        self.text.write_char(';')
    }

    fn location(&mut self, location: &Location) -> fmt::Result {
        write!(self.text, ".loc {}", location.position)?;
        let Some(Inlined { function_name, addend, at }) = location.inlined.as_deref() else { return Ok(()) };
        write!(self.text, ", function_name {function_name}")?;
        optional(&mut self.text, "+", Some(addend).filter(|addend| **addend != 0), "")?;
        write!(self.text, ", inlined_at {at}")
    }

    fn file(&mut self, file: &File) -> fmt::Result {
        write!(self.text, ".file {} ", file.index)?;
        self.string(&file.path)?;
        file.details.iter().try_for_each(|number| write!(self.text, ", {number}"))
    }

    fn section(&mut self, section: &Section) -> fmt::Result {
        const NUMBERS_IN_LINE: usize = 16;
        writeln!(self.text, ".section {}\n{{", section.name)?;
        for datum in &section.data {
            match datum {
                Datum::Label(name) => writeln!(self.text, "{name}:")?,
                Datum::Address(ty, name, 0) => writeln!(self.text, "\t{ty} {name}")?,
                Datum::Address(ty, name, addend) => writeln!(self.text, "\t{ty} {name}+{addend}")?,
                Datum::Difference(ty, end, start) => writeln!(self.text, "\t{ty} {end}-{start}")?,
                Datum::Numbers(ty, numbers) => {
                    for line in numbers.chunks(NUMBERS_IN_LINE) {
                        write!(self.text, "\t{ty} ")?;
                        self.text.separated(", ", line, |text, number| _ = write!(text, "{number}"));
                        self.text.str("\n");
                    }
                }
            }
        }
        self.text.write_char('}')
    }
}

/// What is left to write of an initialiser.
struct Values<'a> {
    ty: DataType,
    bytes: &'a [u8],
    addresses: &'a [Address],
    offset: usize,
}
