//! The operands that follow the mnemonic, and the guard before it.

use opsmith_core::ir::Type;
use opsmith_core::{Flags, Inst, Kind, Name, Operand, OperandType, Style, Value, Values, View, operand_type};

use crate::Class;
use crate::syntax::{Named, parse, print};
use crate::types::{Constants, Pred, Scalar, U64};

/// One value of the type `T`. Other kinds start from this one.
const fn register<T: Scalar>() -> Kind {
    Kind {
        expected: match T::CLASS {
            Class::Predicate => "a predicate register",
            Class::Bits16 => "a 16-bit register",
            Class::Bits32 => "a 32-bit register",
            Class::Bits64 => "a 64-bit register",
        },
        values: Values::Tested(|one| matches!(*one, [operand] if T::CLASS.has(operand))),
        default: Operand::ABSENT,
        types: T::IR,
        print: |text, site| print::<T>(text, site.operand(), site.symbols),
        parse: |cursor, _| parse::<T>(cursor),
        ..Kind::NUMBER
    }
}

fn is_constant(operand: Operand) -> bool {
    matches!(operand.value(), Value::Integer(_))
}

fn is_symbol(operand: Operand, named: Named) -> bool {
    matches!(operand.value(), Value::Symbol(symbol) if symbol.relocation == named as u8 && symbol.addend == 0)
}

fn is_address(operand: Operand) -> bool {
    Class::Bits64.has(operand) || is_symbol(operand, Named::Variable) || is_symbol(operand, Named::Parameter)
}

operand_type! {
    /// A register that holds a `T`.
    pub struct Reg[T: Scalar] = register::<T>();

    /// A register, or a constant if `T` has any.
    pub struct Src[T: Scalar] = match T::CONSTANTS {
        Constants::None => register::<T>(),
        _ => Kind {
            expected: "a constant, or a register of the instruction's width",
            values: Values::Tested(|one| matches!(*one, [operand] if T::CLASS.has(operand) || is_constant(operand))),
            ..register::<T>()
        },
    };

    /// What can be copied into a register: another, a constant, or the address of a variable.
    pub struct Copied[T: Scalar] = Kind {
        expected: "a constant, a variable, or a register of the instruction's width",
        values: Values::Tested(|one| {
            let holds_address = T::CLASS == Class::Bits64 && T::CONSTANTS != Constants::Float;
            matches!(*one, [it] if T::CLASS.has(it) || is_constant(it) || holds_address && is_address(it))
        }),
        ..register::<T>()
    };

    /// A register or a symbol in brackets, to which the field `offset` is added.
    pub struct Address = Kind {
        expected: "an address in a 64-bit register, or a variable",
        values: Values::Tested(|one| matches!(*one, [operand] if is_address(operand))),
        related: &[Name::new("offset")],
        print: |text, site| {
            text.str("[");
            print::<U64>(text, site.operand(), site.symbols);
            let offset = site.related()[0].number();
            if offset != 0 {
                text.str("+");
                text.decimal(offset);
            }
            text.str("]");
        },
        parse: |cursor, reading| {
            let base = cursor.expect("[").and_then(|()| parse::<U64>(cursor))?;
            if cursor.eat("+") {
                let start = cursor.offset();
                reading.set_related(0, Operand::integer(cursor.integer()?), start);
            }
            cursor.expect("]").map(|()| base)
        },
        ..register::<U64>()
    };

    /// The bytes that are added to an [`Address`], which writes them.
    pub struct Offset(i32) = Kind {
        values: Values::Range(i32::MIN as i64, i32::MAX as i64),
        style: Style::Modifier(&[]),
        ..Kind::NUMBER
    };

    /// The block that a branch goes to.
    pub struct Label = Kind {
        expected: "a label",
        values: Values::Tested(|one| matches!(*one, [operand] if is_symbol(operand, Named::Block))),
        ..register::<U64>()
    };

    /// The predicate that must be true for the instruction to run, or false with [`Flags::NEG`]. It may be absent.
    pub struct Guard = Kind {
        values: Values::Tested(|one| matches!(*one, [operand] if operand.is_absent() || Class::Predicate.has(operand))),
        flags: Flags::NEG,
        style: Style::Leading,
        print: |text, site| {
            text.str(if site.operand().flags.contains(Flags::NEG) { "!" } else { "" });
            print::<Pred>(text, site.operand(), &[]);
        },
        parse: |cursor, _| {
            let flags = if cursor.eat("!") { Flags::NEG } else { Flags::empty() };
            parse::<Pred>(cursor).map(|operand| operand.with_flags(flags))
        },
        ..register::<Pred>()
    };
}

impl<T: Scalar> Reg<T> {
    /// The register with this number, in the class that holds a `T`.
    pub fn new(id: u32) -> Self {
        Self::from_operand(T::CLASS.register(id))
    }
}

/// A register converts to whatever can be one.
macro_rules! from_register {
    ($($Name:ident$(<$T:ident>)?: $Type:ty),*) => {$(
        impl<$($T: Scalar)?> From<Reg<$Type>> for $Name<$($T)?> {
            fn from(register: Reg<$Type>) -> Self {
                Self::from_operand(register.to_operand())
            }
        }
    )*};
}

from_register!(Src<T>: T, Copied<T>: T, Address: U64, Guard: Pred);

/// `N` registers in braces, the lowest lane first.
pub struct Vector<T, const N: usize>(pub [Reg<T>; N]);

impl<T: Scalar, const N: usize> Vector<T, N> {
    /// The vectors of the IR whose lanes are a `T`, with repeats to fill the array.
    const TYPES: [Type; 3] = {
        let mut types = [T::IR[0].with_lanes(N as u8); 3];
        let mut at = 1;
        while at < T::IR.len() && at < types.len() {
            // Two 16-bit floats share one register instead.
            if !T::IR[at].is_vector() && T::IR[at].bits() * N as u32 != 32 {
                types[at] = T::IR[at].with_lanes(N as u8);
            }
            at += 1;
        }
        types
    };
}

impl<T: Scalar, const N: usize> OperandType for Vector<T, N> {
    const KIND: &'static Kind = &Kind {
        expected: "as many registers of the instruction's width as it has lanes, in braces",
        values: Values::Tested(|lanes| lanes.len() == N && lanes.iter().all(|&lane| T::CLASS.has(lane))),
        types: &Self::TYPES,
        print: |text, site| {
            text.str("{");
            text.separated(", ", site.view.list(site.index), |text, &lane| print::<T>(text, lane, &[]));
            text.str("}");
        },
        parse: |cursor, reading| {
            let mut lanes = vec![cursor.expect("{").and_then(|()| parse::<T>(cursor))?];
            while cursor.eat(",") {
                lanes.push(parse::<T>(cursor)?);
            }
            cursor.expect("}").map(|()| reading.list(lanes))
        },
        ..register::<T>()
    };

    fn from_operand(operand: Operand) -> Self {
        Self([operand.into(); N])
    }

    fn to_operand(&self) -> Operand {
        self.0[0].to_operand()
    }

    fn store(&self, inst: &mut Inst, index: usize) {
        inst.operands_mut()[index] = inst.list(self.0.iter().map(Reg::to_operand));
    }

    fn load(view: View<'_>, index: usize) -> Self {
        Self(std::array::from_fn(|lane| view.list(index).get(lane).copied().unwrap_or_default().into()))
    }
}

impl<T: Scalar, Lane: Into<Reg<T>>, const N: usize> From<[Lane; N]> for Vector<T, N> {
    fn from(lanes: [Lane; N]) -> Self {
        Self(lanes.map(Into::into))
    }
}

impl<T, const N: usize> Clone for Vector<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for Vector<T, N> {}
