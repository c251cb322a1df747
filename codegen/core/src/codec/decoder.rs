//! Finds out which instruction some bytes are.

use super::DecodeError;
use super::unpack::Unpacker;
use crate::declare::layout::Issue;
use crate::inst::Inst;
use crate::isa::Isa;
use crate::target::Target;

/// Decodes the instructions of one target.
pub struct Decoder {
    isa: &'static Isa,
    target: Target,
    inst: Inst,
}

impl Decoder {
    /// A decoder for the instructions of `isa` that `target` has.
    pub fn new(isa: &'static Isa, target: &Target) -> Self {
        Self { isa, target: *target, inst: Inst::default() }
    }

    /// The instruction at the start of `bytes`, and its size.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<(&Inst, usize), DecodeError> {
        let size = self.search(&mut Unpacker::new(bytes, &self.target.clone()), false)?;
        Ok((&self.inst, size))
    }

    fn search(&mut self, unpacker: &mut Unpacker<'_>, second: bool) -> Result<usize, DecodeError> {
        let mut error = DecodeError::Unknown;
        for (desc, form) in self.isa.identify(unpacker.bits.0[0], unpacker.target) {
            let issue = form.layout().issue;
            if second != (issue == Issue::Second) {
                continue;
            }
            if second {
                self.inst.add_second(desc, Some(form));
            } else {
                self.inst.restart(desc, Some(form));
                unpacker.literal_size = 0;
            }
            match unpacker.unpack(form, &mut self.inst) {
                Ok(_) if issue == Issue::First => return self.search(unpacker, true),
                Ok(size) => return Ok(size),
                Err(failure) => error = failure,
            }
        }
        Err(error)
    }
}
