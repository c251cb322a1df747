//! What the users of each value want of it.

use opsmith_codegen::analysis::split_offset;
use opsmith_codegen::ir::{Function, Op, SecondaryMap, Type, Value};
use opsmith_core::{Desc, Instruction};
use opsmith_nvptx_defs::Ld;
use opsmith_nvptx_defs::types::{S8, S16};

const AS_ADDRESS: u8 = 1;
const IN_REGISTER: u8 = 2;
const WITH_SIGN: u8 = 4;

pub struct Uses(SecondaryMap<Value, u8>);

impl Uses {
    pub fn new(function: &Function) -> Self {
        let mut uses = SecondaryMap::with_capacity(function.value_count());
        for (_, user) in function.instructions() {
            let mut kind = match function[user].op {
                Op::SExt => IN_REGISTER | WITH_SIGN,
                _ if function[user].access().is_some() => AS_ADDRESS,
                _ => IN_REGISTER,
            };
            function.args(user).iter().for_each(|&arg| uses[arg] |= std::mem::replace(&mut kind, IN_REGISTER));
        }
        Self(uses)
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.0[value] != 0
    }

    /// A constant that is added to a pointer becomes the offset of an address, which costs nothing.
    pub fn is_offset(&self, function: &Function, value: Value) -> bool {
        function[value].op == Op::PtrAdd && self.0[value] & IN_REGISTER == 0 && split(function, value).0 != value
    }

    /// The load that extends the sign, if `value` is a narrow one whose sign is wanted. `ptxas` then drops the `cvt`.
    pub fn signed_load(&self, function: &Function, value: Value) -> Option<&'static Desc> {
        match function[value].ty {
            _ if function[value].op != Op::Load || self.0[value] & WITH_SIGN == 0 => None,
            Type::I8 => Some(Ld::<S8>::DESC),
            Type::I16 => Some(Ld::<S16>::DESC),
            _ => None,
        }
    }
}

/// The base and the offset of an address.
pub fn split(function: &Function, address: Value) -> (Value, i64) {
    let (base, offset) = split_offset(function, address);
    if i32::try_from(offset).is_ok() { (base, offset) } else { (address, 0) }
}
