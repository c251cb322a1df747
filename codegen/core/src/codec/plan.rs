//! The quick way to decode an instruction: take one that was like it, and replace its registers and its number.
//!
//! Instructions follow each other in no order that a processor can predict, so every plan starts with the same steps,
//! whether or not it needs them all.

use super::memo::{Entry, INDEX_BITS, Meanings, Memo};
use super::stencil::Stencil;
use super::unpack::{Decoded, Unpacker};
use crate::declare::bits::{Bits, Field, Piece};
use crate::declare::desc::{Desc, Form, MAX_OPERANDS, OperandDesc, Role, members};
use crate::declare::kind::{Values, Width};
use crate::declare::layout::Issue;
use crate::declare::run::Meaning;
use crate::inst::Inst;
use crate::operand::{Flags, Operand};

/// A field of up to this many bits takes few values in a program, and each gets a plan of its own.
const SWITCH_BITS: u8 = 4;
/// How many operands, from the first on, can be looked up; and how many always are.
const MAX_LOOKUPS: usize = 8;
pub(super) const USUAL_LOOKUPS: usize = 4;

/// Some of the first 128 bits of an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Key([u64; 2]);

impl Key {
    pub const NONE: Self = Self([0; 2]);

    fn new(bits: Bits) -> Option<Self> {
        (bits.0[2] == 0).then_some(Self([bits.0[0], bits.0[1]]))
    }

    pub fn with(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    /// The values that these have in `bits`.
    #[inline(always)]
    pub fn of(self, bits: &Bits) -> Self {
        Self([self.0[0] & bits.0[0], self.0[1] & bits.0[1]])
    }

    #[inline(always)]
    pub fn hash(self) -> u64 {
        self.0[0].wrapping_add(self.0[1])
    }
}

/// How a plan gets an operand.
#[derive(Clone, Copy)]
enum Source {
    /// It is the same in all words that the plan serves.
    Fixed,
    /// These bits index a table. The field's other bits are fixed.
    Table(Piece),
    /// These bits are its value.
    Number(Piece),
    /// It is unpacked each time.
    Unpacked,
}

/// The source of each operand of `desc`.
fn sources(desc: &'static Desc, form: Form) -> impl Iterator<Item = Source> {
    let sized = desc.operands.iter().filter(|declared| declared.is_sized_by_others());
    let sizing = sized.flat_map(|declared| declared.related).filter(|&index| usize::from(index) < MAX_OPERANDS);
    let sizing = sizing.fold(0, |set, index| set | 1 << index);
    let mut has_number = false;
    desc.operands.iter().enumerate().map(move |(index, declared)| {
        let Some(field) = form.binding.field(index) else { return Source::Fixed };
        match *field.pieces {
            _ if matches!(declared.kind.width, Width::Scattered(_)) => Source::Unpacked,
            [first @ Piece { mirrored: false, .. }, ..] if first.width > SWITCH_BITS && sizing >> index & 1 == 0 => {
                if first.low >= 128 || index >= MAX_LOOKUPS {
                    Source::Unpacked
                } else if !has_number && is_plain_number(declared, field, form) {
                    has_number = true;
                    Source::Number(first)
                } else if first.width <= INDEX_BITS {
                    Source::Table(first)
                } else {
                    Source::Unpacked
                }
            }
            // A literal is not among the bits that choose the plan.
            _ if declared.kind.runs().any(|run| matches!(run.meaning, Meaning::Literal(_))) => {
                let none = Piece { low: 0, width: 0, mirrored: false };
                if index < MAX_LOOKUPS { Source::Table(none) } else { Source::Unpacked }
            }
            _ => Source::Fixed,
        }
    })
}

/// Whether every value of the field is allowed, and stands for itself.
fn is_plain_number(declared: &OperandDesc, field: &Field, form: Form) -> bool {
    let (lowest, highest) = field.range();
    let whole = match declared.kind.values {
        Values::Field => true,
        Values::Range(low, high) => low <= lowest && highest <= high,
        _ => false,
    };
    let mut bits = Bits::ZERO;
    field.write(&mut bits, !0);
    let window = field.window;
    let straight = field.pieces.len() == 1 && field.width <= 32 && !bits.intersects(form.binding.claimed);
    let unchanged = (window.base, window.scale, window.flip, window.lowest) == (0, 0, 0, i64::MIN);
    whole && straight && unchanged && declared.kind.accepts.is_none() && declared.only.is_none()
}

impl Source {
    /// The pieces of `field` in which all words of a plan agree.
    fn fixed_pieces(self, field: &Field) -> &[Piece] {
        match self {
            Self::Fixed | Self::Table(Piece { width: 0, .. }) => field.pieces,
            Self::Table(_) => &field.pieces[1..],
            Self::Number(_) | Self::Unpacked => &[],
        }
    }
}

/// Some consecutive bits of an instruction.
#[derive(Clone, Copy, Default)]
struct Cut {
    mask: u32,
    in_second_word: bool,
    shift: u8,
}

/// An operand's bits, and where the memo has the table that they index. A fixed operand has none, and one entry.
#[derive(Clone, Copy, Default)]
pub(super) struct Lookup {
    pub table: u32,
    cut: Cut,
}

impl Cut {
    fn new(Piece { low, width, .. }: Piece, claimed: Bits) -> Self {
        let mask = ((1 << width) - 1) & !(claimed.0[usize::from(low / 64)] >> (low % 64));
        Self { mask: mask as u32, in_second_word: low >= 64, shift: low % 64 }
    }

    #[inline(always)]
    fn read(self, bits: &Bits) -> u32 {
        (bits.0[usize::from(self.in_second_word)] >> (self.shift % 64)) as u32 & self.mask
    }
}

impl Lookup {
    /// How many entries its table has.
    pub fn len(self) -> usize {
        self.cut.mask as usize + 1
    }

    pub fn in_table(self, table: u32) -> Self {
        Self { table, ..self }
    }

    #[inline(always)]
    pub fn entry(self, bits: &Bits) -> u32 {
        self.table + self.cut.read(bits)
    }
}

/// The one operand whose bits are its value. Without one, this writes past the operands.
#[derive(Clone, Copy)]
struct Number {
    cut: Cut,
    /// Its sign bit, or 0.
    sign: u32,
    operand: u8,
}

/// Decodes the words that have one opcode, and the same modifiers.
#[repr(C)]
pub(super) struct Plan {
    /// The bits in which those words agree, and their values.
    fixed: Key,
    values: Key,
    /// The layout's size, and whether it is the second in its word.
    place: (u8, bool),
    /// Whether [`start`](Self::start) leaves something undone, whatever the bits.
    unusual: bool,
    number: Number,
    lookups: [Lookup; MAX_LOOKUPS],
    /// The flags that lie beside the fields of the operands with a table.
    flags: [Flags; MAX_LOOKUPS],
    /// Those operands, and the ones that are unpacked each time, as sets of indices.
    tabled: u16,
    unpacked: u16,
    /// Made when it is first printed.
    pub stencil: Option<Stencil>,
    /// The last instruction that it decoded.
    inst: Inst,
}

impl Plan {
    /// The plan for the words that are like the one in `unpacker`, which is `inst`; and the bits that tell it from other
    /// plans. There is none if such bits lie too far out.
    pub fn new(inst: &Inst, form: Form, unpacker: &Unpacker<'_>, memo: &mut Memo) -> Option<(Self, Key)> {
        let (view, claimed) = (inst.view(), form.binding.claimed);
        let mut choosing = claimed.with(Bits([form.binding.identity_mask, 0, 0]));
        let (mut lookups, mut flags) = ([Lookup::default(); MAX_LOOKUPS], [Flags::empty(); MAX_LOOKUPS]);
        let mut number = Number { cut: Cut::default(), sign: 0, operand: MAX_OPERANDS as u8 };
        let (mut tabled, mut unpacked) = (0u16, 0);
        for (index, source) in sources(view.desc, form).enumerate() {
            let (declared, field) = (&view.desc.operands[index], form.binding.field(index));
            for piece in field.map_or(&[][..], |field| source.fixed_pieces(field)) {
                choosing.0[usize::from(piece.low / 64)] |= piece.mask() << (piece.low % 64);
            }
            match (source, declared.role, field) {
                (_, Role::Tied(def), _) if index < MAX_LOOKUPS && tabled >> def & 1 == 1 => {
                    (lookups[index], flags[index]) = (lookups[usize::from(def)], flags[usize::from(def)]);
                    tabled |= 1 << index;
                }
                (Source::Table(piece), _, Some(field)) => {
                    let cut = Cut::new(piece, claimed);
                    let width = match declared.kind.width {
                        Width::Computed(width) => Some(width(&view.related(index), unpacker.target)),
                        _ => None,
                    };
                    let others = field.read(&unpacker.bits.without(claimed)) & !u128::from(cut.mask);
                    flags[index] = unpacker.flags(form, view.desc, index);
                    let table = memo.table(Meanings::new(declared, field, cut.mask, others, width, flags[index]));
                    lookups[index] = Lookup { table, cut };
                    tabled |= 1 << index;
                }
                (Source::Number(piece), _, Some(field)) => {
                    let sign = u32::from(field.window.signed) << (piece.width - 1);
                    number = Number { cut: Cut::new(piece, claimed), sign, operand: index as u8 };
                }
                (Source::Unpacked, ..) | (_, Role::Tied(_), _) => unpacked |= 1 << index,
                _ => {}
            }
        }
        for index in members(!tabled % (1 << USUAL_LOOKUPS)) {
            let is_fixed = index < view.desc.operands.len() && unpacked >> index & 1 == 0;
            lookups[index].table = memo.constant(if is_fixed { view.operands[index] } else { Operand::ABSENT });
        }
        let (fixed, layout) = (Key::new(choosing.with(form.binding.forbidden))?, form.layout());
        let (values, place) = (fixed.of(&unpacker.bits), (layout.size, layout.issue == Issue::Second));
        let unusual = layout.issue != Issue::Alone || tabled >> USUAL_LOOKUPS != 0 || unpacked != 0;
        let (stencil, inst) = (None, inst.clone());
        let plan = Self { fixed, values, place, unusual, number, lookups, flags, tabled, unpacked, stencil, inst };
        Some((plan, Key::new(choosing)?))
    }

    #[inline(always)]
    pub fn serves(&self, bits: &Bits, size: u8, second: bool) -> bool {
        self.fixed.of(bits) == self.values && self.place == (size, second)
    }

    #[inline(always)]
    pub fn inst(&self) -> &Inst {
        &self.inst
    }

    /// Whether operand `index` is the same in all its words.
    pub fn is_fixed(&self, index: usize) -> bool {
        (self.tabled | self.unpacked) >> index & 1 == 0 && usize::from(self.number.operand) != index
    }

    /// Where [`start`](Self::start) finds operand `index`, if it does.
    pub fn lookup(&self, index: usize) -> Option<Lookup> {
        (index < USUAL_LOOKUPS && (self.is_fixed(index) || self.tabled >> index & 1 == 1)).then(|| self.lookups[index])
    }

    /// Takes the usual steps. Returns whether they have decoded the whole word.
    #[inline(always)]
    pub fn start(&mut self, bits: &Bits, memo: &Memo) -> bool {
        let Self { inst, lookups, number, unusual, .. } = self;
        inst.with_room(
            #[inline(always)]
            |operands| {
                let entries = lookups.iter().map(|lookup| lookup.entry(bits));
                let are_operands = memo.copy(entries, &mut operands[..USUAL_LOOKUPS]);
                let value = i64::from(number.cut.read(bits) ^ number.sign) - i64::from(number.sign);
                operands[usize::from(number.operand)].set_number(value);
                are_operands & !*unusual
            },
        ) == Some(true)
    }

    /// Does what [`start`](Self::start) has left: literals, new bits, and further operands. Together they do what
    /// [`Unpacker::unpack`] does, but do not say why they fail.
    #[inline(always)]
    pub fn finish(&mut self, unpacker: &mut Unpacker<'_>, memo: &mut Memo) -> Option<Form> {
        let inst = &mut self.inst;
        let (desc, form) = (inst.desc(), inst.form()?);
        let is_known = |operands: &[Operand], index: usize| u16::from(!Memo::is_mark(operands[index])) << index;
        let known =
            inst.with_room(|operands| (0..USUAL_LOOKUPS).fold(0, |set, index| set | is_known(operands, index)))?;
        unpacker.literal_size = 0;
        for index in members(self.tabled & !known) {
            let (at, flags) = (self.lookups[index].entry(&unpacker.bits), self.flags[index]);
            let entry = memo.entry(at, desc.operands[index].kind, || match unpacker.decode(form, inst, index) {
                Ok(Decoded::Operand(operand)) => Entry::Operand(operand.with_flags(operand.flags | flags)),
                Ok(Decoded::Literal(literal)) => Entry::Literal(literal),
                Err(_) => Entry::Invalid,
            });
            inst.operands[index] = match entry {
                Entry::Operand(operand) => operand,
                Entry::Literal(literal) => {
                    let constant =
                        unpacker.literal(literal, form, desc, index, |bits| memo.may_have_code(bits)).ok()?;
                    constant.with_flags(constant.flags | flags)
                }
                Entry::Invalid => return None,
            };
        }
        if self.unpacked != 0 {
            inst.operands.truncate(desc.operands.len());
            members(self.unpacked).try_for_each(|index| unpacker.operand(form, inst, index)).ok()?;
            inst.tie();
        }
        Some(form)
    }
}
