//! Sets of registers, and those that an instruction touches.

use std::{fmt, ops};

use opsmith_amdgpu_defs::codes::banks;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_core::{Bank, Inst, Meaning, Operand, Register, Registers, Run, Target, Value, View};

/// The banks before this one have up to 256 registers, and the others up to 16.
const LARGE_BANKS: usize = banks::TTMP.0 as usize;
const BITS: usize = first_bit(Bank(banks::NAMES.len() as u8));

const fn first_bit(bank: Bank) -> usize {
    let bank = bank.0 as usize;
    if bank < LARGE_BANKS { 256 * bank } else { 256 * LARGE_BANKS + 16 * (bank - LARGE_BANKS) }
}

/// The bits that stand for a bank.
fn bits(bank: Bank) -> ops::Range<usize> {
    first_bit(bank).min(BITS)..first_bit(Bank(bank.0.saturating_add(1))).min(BITS)
}

/// A set of single registers of any banks, with the words of VCC and EXEC, M0 and SCC. It has the operators `|`, `&`
/// and `-`, and displays as `v[0:2] s4 vcc_lo`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; BITS.div_ceil(64)]);

/// The registers that an instruction writes and reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Touched {
    /// Those that it writes.
    pub defs: RegisterSet,
    /// Those that it reads, or keeps a part of.
    pub uses: RegisterSet,
}

impl Touched {
    /// Those of an instruction. MODE and the counters are left to [`Inst::effects`].
    pub fn by(inst: &Inst, target: &Target) -> Self {
        let effects = inst.effects(target);
        let [mut defs, mut uses] = [effects.defs, effects.uses].map(|set| RegisterSet::implicit(set, target));
        for view in inst.parts() {
            let sources = (0..view.desc.operands.len()).filter(|&index| !view.desc.operands[index].role.is_def());
            uses = sources.flat_map(|index| view.list(index)).fold(uses, |uses, &own| uses | RegisterSet::of(own));
            for (index, def) in view.defs() {
                defs = defs | RegisterSet::of(def);
                if keeps_part(view, index, def, target) {
                    uses = uses | RegisterSet::of(def);
                }
            }
        }
        Self { defs, uses }
    }
}

/// The codes of a bank, which say how many registers it has and how tuples are aligned.
pub(crate) fn codes_of(bank: Bank, target: &Target) -> Option<&'static Run> {
    let mut runs = [VectorData::<u32>::KIND, Sgpr::<u32>::KIND].into_iter().flat_map(|kind| kind.runs());
    runs.find(|run| {
        matches!(run.meaning, Meaning::Registers { bank: own, .. } if own == bank) && run.predicate.holds(target)
    })
}

impl RegisterSet {
    /// The registers of an operand, such as `v(4).wide(2)` or `S::VCC`.
    pub fn of(operand: impl Into<Operand>) -> Self {
        match operand.into().value() {
            Value::Register(Register { bank: banks::SCC, .. }) => Self::span(banks::SCC, 0, 1),
            Value::Register(Register { bank: banks::VCCZ, .. }) => Self::span(banks::VCC, 0, 2),
            Value::Register(Register { bank: banks::EXECZ, .. }) => Self::span(banks::EXEC, 0, 2),
            Value::Register(Register { bank, index, width }) => Self::span(bank, index, width.into()),
            _ => Self::default(),
        }
    }

    pub(super) fn span(bank: Bank, first: u32, count: u32) -> Self {
        let mut set = Self::default();
        let all = bits(bank);
        let mut bit = all.start.saturating_add(first as usize);
        let end = bit.saturating_add(count as usize).min(all.end);
        while bit < end {
            let taken = (end - bit).min(64 - bit % 64);
            set.0[bit / 64] |= u64::MAX >> (64 - taken) << (bit % 64);
            bit += taken;
        }
        set
    }

    /// Every register that holds a value on `target`.
    pub(super) fn all(target: &Target) -> Self {
        let whole = |bank| Self::span(bank, 0, codes_of(bank, target).map_or(0, |run| run.count));
        let all =
            (0..banks::NAMES.len() as u8).map(Bank).map(whole).fold(Self::span(banks::SCC, 0, 1), ops::BitOr::bitor);
        if target.has::<features::mai_insts>() { all } else { all - Self::span(banks::AGPR, 0, u32::MAX) }
    }

    fn implicit(set: Registers, target: &Target) -> Self {
        let lanes = mask_width(target).into();
        let stored = [
            (registers::VCC, banks::VCC, lanes),
            (registers::EXEC, banks::EXEC, lanes),
            (registers::M0, banks::M0, 1),
            (registers::SCC, banks::SCC, 1),
            (registers::FLAT_SCR, banks::FLAT_SCRATCH, 2),
        ];
        let members = stored.into_iter().filter(|&(register, ..)| set.contains(register));
        members.fold(Self::default(), |all, (_, bank, count)| all | Self::span(bank, 0, count))
    }

    fn has(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }

    /// Whether it has no member.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it has any register of the operand.
    pub fn overlaps(&self, operand: impl Into<Operand>) -> bool {
        !(*self & Self::of(operand)).is_empty()
    }

    /// The numbers of its members in a bank, in order. SCC is register 0 of its bank.
    pub fn numbers(&self, bank: Bank) -> impl DoubleEndedIterator<Item = u32> + use<> {
        let (set, first) = (*self, first_bit(bank));
        bits(bank).filter(move |&bit| set.has(bit)).map(move |bit| (bit - first) as u32)
    }

    /// Whether it has a member in a bank.
    pub fn has_any(&self, bank: Bank) -> bool {
        self.numbers(bank).next().is_some()
    }

    /// The lowest number in a bank from which `count` registers are no members, among the multiples of `count`.
    pub fn first_gap(&self, bank: Bank, count: u8) -> Option<u32> {
        let (count, size) = (u32::from(count.max(1)), bits(bank).len() as u32);
        (0..size / count).map(|step| step * count).find(|&first| (*self & Self::span(bank, first, count)).is_empty())
    }
}

/// Whether a def may leave some bits or some active lanes of a vector register as they were.
fn keeps_part(view: View<'_>, index: usize, def: Operand, target: &Target) -> bool {
    let is_narrow = view.desc.operands[index].kind.types.iter().any(|ty| ty.bits() == 16);
    matches!(def.bank(), Some(banks::VGPR | banks::AGPR))
        && (view.classes(target).intersects(classes::LOWER_HALF | classes::UPPER_HALF | classes::KEEPS_HALF)
            || is_narrow && view.classes(target).contains(classes::VALU)
            || view.gives(purposes::PARTIAL))
}

macro_rules! operators {
    ($($Trait:ident $method:ident $combine:expr;)*) => {$(
        impl ops::$Trait for RegisterSet {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|word| $combine(self.0[word], other.0[word])))
            }
        }
    )*};
}

operators! {
    BitOr bitor |a, b| a | b;
    BitAnd bitand |a, b| a & b;
    Sub sub |a, b: u64| a & !b;
}

impl fmt::Display for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = Vec::new();
        for (bank, name) in (0..).map(Bank).zip(banks::NAMES) {
            let numbers: Vec<_> = self.numbers(bank).collect();
            words.extend(numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match (run[0], run[run.len() - 1]) {
                (first, last) if banks::is_numbered(bank) && first < last => format!("{name}[{first}:{last}]"),
                (only, _) if banks::is_numbered(bank) => format!("{name}{only}"),
                (first, last) if banks::is_pair(bank) && first == last => {
                    format!("{name}_{}", ["lo", "hi"][first as usize % 2])
                }
                _ => name.trim_start_matches("src_").into(),
            }));
        }
        f.pad(&words.join(" "))
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{self}}}")
    }
}
