//! `.amdhsa_kernel`, which makes a kernel's descriptor.

use opsmith_codegen::asm::{Attributes, Location, Origin, Program, read_name};
use opsmith_codegen::object::{SymbolId, SymbolKind, Visibility};
use opsmith_core::{Cursor, ParseError, Target, Term};

use crate::object::{DESCRIPTOR_SUFFIX, Descriptor, Setting, Settings};

/// A block whose descriptor is not made yet.
struct Kernel {
    name: String,
    origin: Origin,
    settings: Settings,
    /// Where each setting is given, and its value if later lines decide that.
    given: Vec<(Setting, Origin, Option<Term>)>,
    /// A setting was refused, and would only be reported again as missing.
    has_fault: bool,
}

#[derive(Default)]
pub(super) struct Kernels {
    open: Option<Kernel>,
    /// Those that wait for later lines, each with the place of its descriptor.
    waiting: Vec<(Kernel, Location)>,
    /// The name and the settings of each whose descriptor is made.
    pub finished: Vec<(String, Settings)>,
}

const UNCLOSED: &str = "this has no `.end_amdhsa_kernel`";

impl Kernels {
    pub fn open(
        &mut self,
        at: usize,
        cursor: &mut Cursor<'_>,
        target: &Target,
        program: &mut Program,
    ) -> Result<(), ParseError> {
        let (name, origin) = (read_name(cursor)?.into(), program.origin(at));
        let kernel = Kernel { name, origin, settings: Settings::new(target), given: Vec::new(), has_fault: false };
        self.open.replace(kernel).into_iter().for_each(|unclosed| program.report(unclosed.origin, UNCLOSED));
        Ok(())
    }

    pub fn set(
        &mut self,
        at: usize,
        directive: &str,
        cursor: &mut Cursor<'_>,
        program: &mut Program,
    ) -> Result<(), ParseError> {
        let kernel = self.open.as_mut().ok_or_else(|| ParseError::new(at, "this belongs inside `.amdhsa_kernel`"))?;
        let had_fault = std::mem::replace(&mut kernel.has_fault, true);
        let setting = Setting::named(directive).map_err(|why| ParseError::new(at, why))?;
        let late = match program.expression(cursor)? {
            Term::Number(value) => {
                kernel.settings.set(setting, value).map(|()| None).map_err(|why| ParseError::new(at, why))?
            }
            late => Some(late),
        };
        kernel.given.push((setting, program.origin(at), late));
        kernel.has_fault = had_fault;
        Ok(())
    }

    pub fn close(&mut self, at: usize, program: &mut Program) -> Result<(), ParseError> {
        let kernel = self.open.take().ok_or_else(|| ParseError::new(at, "there is no `.amdhsa_kernel` for this"))?;
        let location = kernel.place_descriptor(at, program)?;
        match kernel.given.iter().any(|(.., late)| late.is_some()) {
            true => self.waiting.push((kernel, location)),
            false => self.finished.push(kernel.fill_descriptor(location, program)),
        }
        Ok(())
    }

    pub fn finish(&mut self, program: &mut Program) {
        self.open.take().into_iter().for_each(|unclosed| program.report(unclosed.origin, UNCLOSED));
        self.finished
            .extend(self.waiting.drain(..).map(|(kernel, location)| kernel.fill_descriptor(location, program)));
    }
}

impl Kernel {
    /// Emits room for the descriptor, under a symbol that is seen where the code's is.
    fn place_descriptor(&self, at: usize, program: &mut Program) -> Result<Location, ParseError> {
        let (location, name) = (program.here(), [&self.name, DESCRIPTOR_SUFFIX].concat());
        program.label(&name, at)?;
        program.emit(&[0; Descriptor::SIZE], at)?;
        let binding = Some(program.binding(&self.name));
        // No other module may take the code's name, because the descriptor holds a fixed distance to it.
        let code = program.attributes(&self.name);
        let visibility = code.visibility;
        code.visibility = visibility.max(Visibility::Protected);
        let size = Some(Descriptor::SIZE as u64);
        *program.attributes(&name) = Attributes { binding, visibility, kind: SymbolKind::Object, size };
        let entry = Descriptor::entry_relocation(location.offset, SymbolId(0));
        let (field, len) = (Location { offset: entry.offset, ..location }, Descriptor::ENTRY.len() as u8);
        program.relocate(field, len, entry.kind, &self.name, entry.addend, self.origin);
        Ok(location)
    }

    fn fill_descriptor(mut self, location: Location, program: &mut Program) -> (String, Settings) {
        for &(setting, origin, late) in &self.given {
            let Some(late) = late else { continue };
            match program.number(late, origin).map(|value| self.settings.set(setting, value)) {
                Some(Ok(())) => continue,
                Some(Err(why)) => program.report(origin, why),
                None => {}
            }
            self.has_fault = true;
        }
        match (self.settings.finish(), program.emitted(location, Descriptor::SIZE)) {
            _ if self.has_fault => {}
            (Ok(descriptor), Some(bytes)) => bytes.copy_from_slice(descriptor.bytes()),
            (Ok(_), None) => program.report(self.origin, "this section can hold nothing but zeros"),
            (Err(error), _) => {
                let given = self.given.iter().find(|(setting, ..)| *setting == error.setting);
                program.report(given.map_or(self.origin, |&(_, origin, _)| origin), error);
            }
        }
        (self.name, self.settings)
    }
}
