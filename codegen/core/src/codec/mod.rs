//! Instructions to bytes and back. One implementation reads the declarations of every instruction set.

mod decoder;
pub(crate) mod error;
mod memo;
pub(crate) mod pack;
mod plan;
mod stencil;
mod unpack;

pub use decoder::Decoder;
pub use error::{DecodeError, EncodeError};

use crate::declare::bits::MAX_LAYOUT_BYTES;
use crate::declare::desc::Desc;
use crate::declare::layout::Issue;
use crate::inst::Inst;
use crate::target::Target;

const MAX_BYTES: usize = MAX_LAYOUT_BYTES + 8;

/// The bytes of one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(8))]
pub struct Encoded {
    bytes: [u8; MAX_BYTES],
    len: u8,
}

impl std::ops::Deref for Encoded {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }
}

impl std::fmt::Debug for Encoded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:02x?}", &**self)
    }
}

impl Inst {
    /// Checks the operands, and gives the instruction its form: the one it has, or else the first that holds them.
    /// Returns the size in bytes. Virtual registers and symbols are allowed.
    pub fn choose_form(&mut self, target: &Target) -> Result<usize, EncodeError> {
        self.pack(target).map(|packed| packed.encoded.len())
    }

    /// The bytes, in the form that [`choose_form`](Self::choose_form) gives it.
    pub fn encode(&mut self, target: &Target) -> Result<Encoded, EncodeError> {
        let packed = self.pack(target)?;
        match packed.unresolved {
            Some(index) => Err(EncodeError::operand(self, target, index, error::Misfit::Unresolved)),
            None => Ok(packed.encoded),
        }
    }

    fn pack(&mut self, target: &Target) -> Result<pack::Packed, EncodeError> {
        if let Some(spelled) = self.desc().spelled {
            let encoded = Encoded { bytes: [0; MAX_BYTES], len: 0 };
            return (spelled.syntax.check)(self.view(), target).map(|()| pack::Packed { encoded, unresolved: None });
        }
        self.first.desc = self.first.desc.on(target);
        let given = self.form();
        let forms = self.desc().forms(target).filter(|&form| given.is_none_or(|given| given == form));
        pack::pack(self, target, forms, u16::MAX)
    }
}

/// Decodes `bytes` as one given instruction, which needs no table. Returns it and the size.
pub(crate) fn decode_as(desc: &'static Desc, bytes: &[u8], target: &Target) -> Result<(Inst, usize), DecodeError> {
    let mut inst = Inst::new(desc);
    let mut error = DecodeError::Unknown;
    // Either half of a pair can be read on its own, but the first is meant if both are this instruction.
    let forms = || desc.forms(target);
    let is_second = |form: &crate::Form| form.layout().issue == Issue::Second;
    for form in forms().filter(|form| !is_second(form)).chain(forms().filter(is_second)) {
        let mut unpacker = unpack::Unpacker::new(bytes, target);
        if unpacker.is(form) {
            match unpacker.unpack(desc, form, &mut inst) {
                Ok(()) => return Ok((inst, usize::from(form.layout().size) + unpacker.literal_size)),
                Err(failure) => error = failure,
            }
        }
    }
    Err(error)
}
