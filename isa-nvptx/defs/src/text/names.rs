//! What the names in an instruction stand for. The module around the instruction knows that.

use opsmith_core::{Operand, Symbol, Text, Value};

use crate::types::DataType;

/// What a symbol stands for. It is the `relocation` of a [`Symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    /// A variable in `.global`.
    Global,
    /// A variable in `.const`.
    Const,
    /// A variable in `.shared`.
    Shared,
    /// A variable in `.local`.
    Local,
    /// A parameter of a kernel.
    KernelParameter,
    /// An input of a function, in `.param`.
    Parameter,
    /// A result of a function, in `.param`.
    Result,
    /// A `.param` variable in a body, which is passed to a call or takes its result.
    Argument,
    /// A `.texref`.
    Texture,
    /// A `.samplerref`.
    Sampler,
    /// A `.surfref`.
    Surface,
    /// A `.func`.
    Function,
    /// An `.entry`.
    Kernel,
    /// A place in the code.
    Label,
    /// The label of a `.branchtargets`.
    BranchTargets,
    /// The label of a `.calltargets`.
    CallTargets,
    /// The label of a `.callprototype`.
    Prototype,
    /// A `.metadata_label`.
    Event,
}

/// Each kind in the order of the enum, with its description.
const KINDS: [(Named, &str); 18] = [
    (Named::Global, "a `.global` variable"),
    (Named::Const, "a `.const` variable"),
    (Named::Shared, "a `.shared` variable"),
    (Named::Local, "a `.local` variable"),
    (Named::KernelParameter, "a kernel's parameter"),
    (Named::Parameter, "a function's parameter"),
    (Named::Result, "a function's result"),
    (Named::Argument, "a `.param` variable"),
    (Named::Texture, "a texture"),
    (Named::Sampler, "a sampler"),
    (Named::Surface, "a surface"),
    (Named::Function, "a function"),
    (Named::Kernel, "a kernel"),
    (Named::Label, "a label"),
    (Named::BranchTargets, "a list of branch targets"),
    (Named::CallTargets, "a list of call targets"),
    (Named::Prototype, "a call's prototype"),
    (Named::Event, "a `.metadata_label`"),
];

impl Named {
    /// The symbol with this number.
    #[inline]
    pub const fn symbol(self, id: u32) -> Operand {
        Operand::new(Value::Symbol(Symbol { id, relocation: self as u8, addend: 0 }))
    }

    /// What `operand` stands for, if it is a symbol.
    #[inline]
    pub fn of(operand: Operand) -> Option<Self> {
        let Value::Symbol(symbol) = operand.value() else { return None };
        KINDS.get(usize::from(symbol.relocation)).map(|kind| kind.0)
    }

    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        KINDS.iter().map(|kind| kind.0)
    }

    /// It in a sentence: "a kernel's parameter".
    pub const fn description(self) -> &'static str {
        KINDS[self as usize].1
    }
}

/// The names that are in scope where an instruction is read.
pub trait Lookup {
    /// What `name` is declared as: a [register](DataType::register) or a [symbol](Named::symbol), with a number of the
    /// caller's choice. Special registers need no declaration. `offset` is where the name stands in the source.
    fn find(&mut self, name: &[u8], offset: usize) -> Option<Operand>;

    /// The type and the number that [`find`](Self::find) would give for a register that is no vector, if they are quick
    /// to find. Most operands are such registers.
    fn usual_register(&mut self, _name: &[u8]) -> Option<(DataType, u32)> {
        None
    }

    /// The label `name`, which a branch goes to, and which may be defined further down.
    fn label(&mut self, name: &[u8], offset: usize) -> Operand;

    /// The bytes of one element, if the symbol is an array. With that, `array[4]` is an address.
    fn element_size(&self, _symbol: Operand) -> Option<u32> {
        None
    }
}

/// The names behind the numbers of registers and symbols.
pub trait Names {
    /// Writes the name of a register or a symbol: no sign, no part such as `.x`, and no addend.
    fn write(&self, operand: Operand, text: &mut Text);
}

/// The names of code that was not read from text: `%r1`, `%rd1`, `$block1`, `$param1`. Variables and functions have
/// theirs in the slice, by their numbers.
#[derive(Clone, Copy, Debug)]
pub struct Numbered<'a>(pub &'a [String]);

const REGISTER_PREFIXES: [(&str, DataType); 6] = [
    ("%p", DataType::Pred),
    ("%rs", DataType::B16),
    ("%r", DataType::B32),
    ("%rd", DataType::B64),
    ("%rb", DataType::B8),
    ("%rq", DataType::B128),
];
const SYMBOL_PREFIXES: [(&str, Named); 3] =
    [("$variable", Named::Global), ("$block", Named::Label), ("$param", Named::KernelParameter)];

impl Numbered<'_> {
    /// What stands before the number of a register of this type.
    pub fn prefix(ty: DataType) -> &'static str {
        REGISTER_PREFIXES.iter().find(|(_, own)| own.bits() == ty.bits()).map_or("%", |(prefix, _)| prefix)
    }
}

impl Names for Numbered<'_> {
    #[inline]
    fn write(&self, operand: Operand, text: &mut Text) {
        let (prefix, id) = match operand.value() {
            Value::Virtual(register) => (DataType::of(operand).map_or("%", Self::prefix), register.id),
            Value::Symbol(Symbol { id, .. }) => {
                let own = SYMBOL_PREFIXES[1..].iter().find(|(_, named)| Named::of(operand) == Some(*named));
                match (own, self.0.get(id as usize)) {
                    (None, Some(name)) => return text.str(name),
                    _ => (own.unwrap_or(&SYMBOL_PREFIXES[0]).0, id),
                }
            }
            _ => return,
        };
        text.str(prefix);
        text.decimal(id.into());
    }
}

impl Lookup for Numbered<'_> {
    fn find(&mut self, name: &[u8], _: usize) -> Option<Operand> {
        let number = |prefix: &str| str::from_utf8(name).ok()?.strip_prefix(prefix)?.parse().ok();
        let register = REGISTER_PREFIXES.iter().find_map(|(prefix, ty)| Some(ty.register(number(prefix)?)));
        let symbol = || SYMBOL_PREFIXES.iter().find_map(|(prefix, named)| Some(named.symbol(number(prefix)?)));
        let listed = || self.0.iter().position(|known| known.as_bytes() == name);
        register.or_else(symbol).or_else(|| Some(Named::Global.symbol(listed()? as u32)))
    }

    fn label(&mut self, name: &[u8], offset: usize) -> Operand {
        self.find(name, offset).unwrap_or_default()
    }
}
