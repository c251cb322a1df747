//! The bits of an instruction in one layout, and their picture.

use std::fmt;

use opsmith_core::{Desc, Target};

use super::entry::is_present;

const WORD: usize = 32;

/// An instruction in one layout. It displays as a row of boxes for each word.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Form {
    /// The name of the layout.
    pub layout: &'static str,
    /// What asks for it after the mnemonic.
    pub suffix: &'static str,
    /// Its size in bytes, without a literal.
    pub size: u8,
    /// How many bytes a literal after it may have.
    pub literal: u8,
    /// The opcode.
    pub opcode: u32,
    /// All its bits from the lowest on, in runs that stay within a word of 32.
    pub bits: Vec<Bits>,
}

/// Neighbouring bits with one purpose.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Bits {
    /// A field, a field with a modifier such as `neg src0`, `opcode`, `fixed` or `unused`.
    pub name: String,
    /// The lowest bit.
    pub low: u8,
    /// How many bits.
    pub width: u8,
    /// Which bit of a field or of the opcode the lowest is.
    pub shift: u8,
    /// What they hold, unless an operand decides.
    pub value: Option<u32>,
}

impl Form {
    pub(super) fn new(desc: &'static Desc, form: opsmith_core::Form, target: &Target) -> Self {
        let layout = form.layout();
        let blank = |bit: u8| {
            let name = if layout.fixed_mask.unbounded_shr(bit.into()) & 1 == 1 { "fixed" } else { "unused" };
            Bits { name: name.into(), low: bit, width: 1, shift: bit, value: Some(form.preset_bit(bit).into()) }
        };
        let mut each: Vec<_> = (0..8 * layout.size).map(blank).collect();
        let mut claim = |bit: u8, name: String, shift: u8, is_operand: bool| {
            if let Some(own) = each.get_mut(usize::from(bit)) {
                *own = Bits { name, shift, value: own.value.filter(|_| !is_operand), ..*own };
            }
        };
        let present = (0..).zip(desc.operands).filter(|&(index, _)| is_present(desc, index, target));
        let operands = || present.clone().filter_map(|(index, declared)| Some((declared, form.binding.field(index)?)));
        for (field, is_operand) in operands().map(|(_, field)| (field, true)).chain([(&layout.opcode, false)]) {
            let bits = field
                .pieces
                .iter()
                .flat_map(|piece| (piece.low..piece.low + piece.width).map(|bit| (bit, piece.mirrored)));
            let owned = (0..).zip(bits).filter(|(_, (_, is_mirrored))| !is_mirrored);
            owned.for_each(|(shift, (bit, _))| claim(bit, field.name.as_str().into(), shift, is_operand));
        }
        for (declared, field) in operands() {
            for &(flag, bit) in field.flags.iter().filter(|(flag, _)| declared.kind.flags.contains(*flag)) {
                let flag: String = flag.iter_names().map(|(name, _)| name.to_lowercase()).collect();
                claim(bit, format!("{flag} {}", field.name.as_str()), 0, true);
            }
        }
        let runs = each.chunks(WORD).flat_map(|word| word.chunk_by(|a, b| a.name == b.name && a.shift + 1 == b.shift));
        let bits = runs.map(|run| {
            let value = run.iter().rev().try_fold(0, |value, bit| Some(value << 1 | bit.value?));
            let shift = if matches!(&*run[0].name, "fixed" | "unused") { 0 } else { run[0].shift };
            Bits { width: run.len() as u8, value, shift, ..run[0].clone() }
        });
        let (size, literal, bits) = (layout.size, layout.literal, bits.collect());
        Self { layout: layout.name, suffix: layout.suffix, size, literal, opcode: form.opcode, bits }
    }

    /// The three lines in the box of some bits: their numbers, and two that say what they hold.
    fn lines(&self, Bits { name, low, width, shift, value }: &Bits) -> [String; 3] {
        let range = |low: u8| if *width == 1 { low.to_string() } else { format!("{}:{low}", low + width - 1) };
        let digits = value.map_or(String::new(), |value| format!("{value:0width$b}", width = usize::from(*width)));
        let is_split = self.bits.iter().filter(|other| other.name == *name).count() > 1;
        match (&**name, name.split_once(' ')) {
            ("fixed", _) => [range(*low), String::new(), digits],
            ("unused", _) => [range(*low), "-".into(), digits],
            (_, Some((flag, field))) => [range(*low), flag.into(), field.into()],
            _ if is_split && value.is_none() => [range(*low), name.clone(), format!("[{}]", range(*shift))],
            _ => [range(*low), name.clone(), digits],
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for word in self.bits.chunk_by(|a, b| usize::from(a.low) / WORD == usize::from(b.low) / WORD) {
            let boxed = |bits: &Bits| {
                let lines = self.lines(bits);
                (lines.iter().map(String::len).fold(2 * usize::from(bits.width) - 1, usize::max), lines)
            };
            let boxes: Vec<_> = word.iter().rev().map(boxed).collect();
            let row = |edge: char, cell: &dyn Fn(usize, &[String; 3]) -> String| {
                let cells: String =
                    boxes.iter().map(|(width, lines)| format!("{edge}{}", cell(*width, lines))).collect();
                format!("  {cells}{edge}")
            };
            let (rule, text) = (row('+', &|width, _| "-".repeat(width)), |edge, at: usize| {
                row(edge, &|width, lines| format!("{:^width$}", lines[at]))
            });
            writeln!(f, "{}\n{rule}\n{}\n{}\n{rule}", text(' ', 0).trim_end(), text('|', 1), text('|', 2))?;
        }
        Ok(())
    }
}
