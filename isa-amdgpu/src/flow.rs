//! Walks machine code, and finds the operands that depend on where the code lies: the targets of branches, and the
//! distances that are added to the program counter. Whatever moves instructions must mend these.

use std::ops::Range;

use opsmith_amdgpu_defs::classes::{ADDS, JUMPS_BY_SOURCE, READS_PC, SUBTRACTS};
use opsmith_codegen::CompactSort;
use opsmith_core::{Decoder, Inst, Operand, Register, Value, View};

/// The bytes of a word. Every instruction is a whole number of them.
pub const WORD: usize = 4;
/// How many instructions after reading the program counter may add to it.
const MAX_DISTANCE: u32 = 64;

/// What an operand holds of a distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// All of it, in words: the target of a branch.
    Words,
    /// All of it.
    Bytes,
    /// Its low 32 bits, less `bias`, which the code adds itself.
    Low {
        /// Zero, unless the instruction adds two constants.
        bias: i64,
    },
    /// Its high 32 bits.
    High,
}

/// An operand that holds the distance between two places. All places are offsets in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// Where the instruction starts.
    pub instruction: usize,
    /// Its size in bytes.
    pub size: usize,
    /// Which of its operands it is.
    pub operand: usize,
    /// Where the distance counts from: the end of the branch, or of the instruction that read the program counter.
    pub base: usize,
    /// The place that is meant. It may lie outside the code.
    pub goal: i64,
    /// What the operand holds of the distance.
    pub share: Share,
    /// Whether the distance is subtracted, and so counts from the goal to the base.
    pub is_backward: bool,
}

/// What [`follow`] finds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct References {
    /// In the order of their instructions.
    pub found: Vec<Reference>,
    /// Where each instruction ends that reads the program counter, if nothing known is added to that.
    pub unexplained: Vec<usize>,
}

/// Which operand of a branch is its target, and how many bytes that lies after the branch's end.
#[inline]
pub fn branch(view: View<'_>) -> Option<(usize, i64)> {
    let index = view.desc.operands.len().checked_sub(1)?;
    view.desc.operands[index].kind.relative.then(|| (index, WORD as i64 * view.operands[index].number()))
}

/// Decodes `code[range]` from its start, and shows `visit` the bytes of each instruction. A word that is no instruction
/// comes without one.
pub fn follow(
    decoder: &mut Decoder,
    code: &[u8],
    range: Range<usize>,
    mut visit: impl FnMut(Range<usize>, Option<&Inst>),
) -> References {
    let (mut follower, mut at) = (Follower::default(), range.start);
    while let Some(rest) = code.get(at..range.end).filter(|rest| !rest.is_empty()) {
        let decoded = decoder.decode(rest).ok();
        let span = at..at + decoded.map_or(rest.len().min(WORD), |(_, size)| size);
        at = span.end;
        if let Some((inst, _)) = decoded {
            follower.see(inst.view(), span.clone());
        }
        visit(span, decoded.map(|(inst, _)| inst));
    }
    let Follower { pending, mut references } = follower;
    pending.into_iter().for_each(|address| address.finish(&mut references));
    references.found.order_by_key(|reference| reference.instruction);
    references
}

#[derive(Default)]
struct Follower {
    pending: Vec<Address>,
    references: References,
}

/// The program counter in a pair of registers, while a distance is being added to it.
struct Address {
    pair: Register,
    base: usize,
    age: u32,
    /// The addition to the low half, once it is seen.
    low: Option<Reference>,
}

/// An addition or a subtraction with a constant.
struct Sum {
    result: Register,
    /// The constant's index and value.
    constant: (usize, i64),
    other: Operand,
    is_backward: bool,
}

fn register(operand: Operand) -> Option<Register> {
    if let Value::Register(register) = operand.value() { Some(register) } else { None }
}

fn constant(operand: Operand) -> Option<i64> {
    if let Value::Integer(number) = operand.value() { Some(number) } else { None }
}

impl Sum {
    fn of(view: View<'_>) -> Option<Self> {
        let (classes, &[result, first, second, ..]) = (view.desc.facts.classes, view.operands) else { return None };
        let (constant, other) = match (constant(first), constant(second)) {
            (Some(number), _) if classes.contains(ADDS) => ((1, number), second),
            (_, Some(number)) if classes.intersects(ADDS | SUBTRACTS) => ((2, number), first),
            _ => return None,
        };
        Some(Self { result: register(result)?, constant, other, is_backward: classes.contains(SUBTRACTS) })
    }
}

impl Follower {
    fn see(&mut self, view: View<'_>, span: Range<usize>) {
        let classes = view.desc.facts.classes;
        let jump = || constant(*view.operands.first()?).filter(|_| classes.contains(JUMPS_BY_SOURCE));
        let words = branch(view).map(|(operand, distance)| (operand, distance, Share::Words));
        if let Some((operand, distance, share)) = words.or_else(|| Some((0, jump()?, Share::Bytes))) {
            let (instruction, base, goal) = (span.start, span.end, distance.wrapping_add(span.end as i64));
            let size = span.len();
            self.references.found.push(Reference { instruction, size, operand, base, goal, share, is_backward: false });
        }
        let references = &mut self.references;
        self.pending.retain_mut(|address| address.see(view, &span, references));
        if classes.contains(READS_PC)
            && let Some(pair) = view.defs().find_map(|(_, def)| register(def))
        {
            self.pending.push(Address { pair, base: span.end, age: 0, low: None });
        }
    }
}

impl Address {
    /// Returns whether more may be added.
    fn see(&mut self, view: View<'_>, span: &Range<usize>, references: &mut References) -> bool {
        let [low, high] = [0, 1].map(|half| Register { index: self.pair.index + half, width: 1, ..self.pair });
        self.age += 1;
        if let Some(Sum { result, constant: (operand, number), other, is_backward }) = Sum::of(view) {
            let base = self.base;
            let reference = |distance: i64, share| {
                let goal = (base as i64).wrapping_add(if is_backward { distance.wrapping_neg() } else { distance });
                Reference { instruction: span.start, size: span.len(), operand, base, goal, share, is_backward }
            };
            let word = i64::from(number as i32);
            match (self.low, register(other), constant(other)) {
                (None, Some(source), _) if source == self.pair && result.width == 2 => {
                    references.found.push(reference(number, Share::Bytes));
                    return false;
                }
                (None, Some(source), _) if source == low => {
                    self.low = Some(reference(word, Share::Low { bias: 0 }));
                    return true;
                }
                (Some(first), Some(source), _) if source == high && first.is_backward == is_backward => {
                    let low_word = first.goal.wrapping_sub(base as i64);
                    let low_word = if is_backward { low_word.wrapping_neg() } else { low_word } as u32;
                    let second = reference(word << 32 | i64::from(low_word), Share::High);
                    references.found.extend([Reference { goal: second.goal, ..first }, second]);
                    return false;
                }
                // Tensile's long branches work the distance out first, from a literal and a small constant.
                (None, _, Some(bias)) if span.start == base && !is_backward => {
                    let bias = i64::from(bias as i32);
                    references.found.push(reference(word + bias, Share::Low { bias }));
                    return false;
                }
                _ => {}
            }
        }
        let overwrites_low = view
            .defs()
            .filter_map(|(_, def)| register(def))
            .any(|def| def.bank == low.bank && (def.index..def.index + u32::from(def.width)).contains(&low.index));
        let goes_on = self.age < MAX_DISTANCE && !overwrites_low;
        if !goes_on {
            self.finish(references);
        }
        goes_on
    }

    fn finish(&self, references: &mut References) {
        match self.low {
            Some(low) => references.found.push(low),
            None => references.unexplained.push(self.base),
        }
    }
}
