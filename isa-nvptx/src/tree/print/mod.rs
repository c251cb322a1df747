//! Writes a module as PTX.

mod debug;
mod variable;

use std::fmt::{self, Write};

use opsmith_core::{Operand, Text, Value};
use opsmith_nvptx_defs::text::{self, Names};

use super::*;

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { module: self, text: Text::new(), bodies: Vec::new() };
        printer.module()?;
        let (text, mut start) = (str::from_utf8(printer.text.as_bytes()).map_err(|_| fmt::Error)?, 0);
        for (end, body) in printer.bodies {
            f.write_str(&text[std::mem::replace(&mut start, end)..end])?;
            f.write_str(body)?;
        }
        f.write_str(&text[start..])
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separators = [" "].into_iter().chain(std::iter::repeat(", "));
        self.attribute.fmt(f)?;
        self.numbers.iter().zip(separators).try_for_each(|(number, separator)| write!(f, "{separator}{number}"))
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
        if let Value::Virtual(register) = operand.value() {
            let Register { declaration, member, .. } = self.body.registers[register.id as usize];
            text.str(&self.module[declaration].name);
            member.into_iter().for_each(|member| text.decimal(member.into()));
        } else if let Some(id) = LabelId::of(operand) {
            text.str(&self.body.labels[id.0 as usize]);
        } else if let Some(id) = VariableId::of(operand) {
            text.str(&self.module[id].name);
        } else if let Some(id) = FunctionId::of(operand) {
            text.str(&self.module[id].name);
        }
    }
}

struct Printer<'a> {
    module: &'a Module,
    text: Text,
    /// The code that is text already, and where it goes. It is long, and so is copied only once.
    bodies: Vec<(usize, &'a str)>,
}

/// Writes `before`, the value and `after`, if there is a value.
fn optional(text: &mut Text, before: &str, value: Option<impl fmt::Display>, after: &str) -> fmt::Result {
    value.map_or(Ok(()), |value| write!(text, "{before}{value}{after}"))
}

impl<'a> Printer<'a> {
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
                Item::Sources(ref sources) => self.sources(sources)?,
                Item::Metadata(ref metadata) => self.metadata(metadata)?,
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
        signature.settings.iter().try_for_each(|setting| write!(self.text, "{separator}{setting}"))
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
        // The other directives belong to the definition.
        for setting in function.signature.settings.iter().filter(|setting| setting.attribute.is_in_signature()) {
            write!(self.text, " {setting}")?;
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
        self.bodies.push((self.text.len(), &body.text));
        self.text.write_char('}')
    }

    fn targets<'n>(&mut self, directive: &str, names: impl ExactSizeIterator<Item = &'n str>) {
        self.text.str(directive);
        // Only an empty range can spell an empty list.
        self.text.str(if names.len() == 0 { "none<0>" } else { "" });
        self.text.separated(", ", names, |text, name| text.str(name));
    }

    fn statement(&mut self, statement: &Statement, body: &Body) -> fmt::Result {
        let (module, label) = (self.module, |id: LabelId| &body.labels[id.0 as usize]);
        optional(&mut self.text, "", statement.label().map(label), ":")?;
        match statement {
            Statement::Instruction(operation) => text::print(operation.view(), &module.names(body), &mut self.text),
            Statement::BranchTargets(_, labels) => {
                self.targets(" .branchtargets ", labels.iter().map(|&id| label(id).as_str()));
            }
            Statement::CallTargets(_, functions) => {
                self.targets(" .calltargets ", functions.iter().map(|&id| module[id].name.as_str()));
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
}
