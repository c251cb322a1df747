//! Finds out which instruction some bytes are.
//!
//! [`Unpacker`] is the definition of decoding, and it is slow, since it searches the declarations for everything. The
//! decoder remembers its answers: a [`Plan`] for each opcode, and the operand for each value of each field. Both
//! memories have a fixed size, and what they hold never changes a result.

use super::DecodeError;
use super::memo::Memo;
use super::plan::Plan;
use super::unpack::Unpacker;
use crate::declare::desc::{Desc, Form};
use crate::declare::layout::Issue;
use crate::inst::Inst;
use crate::isa::Isa;
use crate::name::scatter;
use crate::target::Target;

const WINDOW_BITS: u32 = 9;
const SLOT_BITS: u32 = 12;
const MAX_PLANS: usize = 2048;

/// The sets of identifying bits that words with the same first bits have had, and zeros after them.
type Masks = [u64; 4];

/// Decodes the instructions of one target. It allocates when it is made, and never again.
pub struct Decoder {
    target: Target,
    inst: Inst,
    memory: Memory,
}

struct Memory {
    isa: &'static Isa,
    /// Where the bits are that choose among `masks`.
    window: u32,
    /// For first and for second instructions of a word.
    masks: Box<[[Masks; 2]; 1 << WINDOW_BITS]>,
    /// The plan for a word's identifying bits, by their hash.
    slots: Box<[u16; 1 << SLOT_BITS]>,
    plans: Vec<Plan>,
    operands: Memo,
}

impl Decoder {
    /// A decoder for the instructions of `isa` that `target` has.
    pub fn new(isa: &'static Isa, target: &Target) -> Self {
        let memory = Memory {
            isa,
            window: isa.common_bits().checked_ilog2().unwrap_or(0).saturating_sub(WINDOW_BITS - 1),
            masks: Box::new([[[0; _]; _]; _]),
            slots: Box::new([u16::MAX; _]),
            plans: Vec::with_capacity(MAX_PLANS),
            operands: Memo::new(),
        };
        Self { target: *target, inst: Inst::default(), memory }
    }

    /// The instruction at the start of `bytes`, and its size.
    #[inline(always)]
    pub fn decode(&mut self, bytes: &[u8]) -> Result<(&Inst, usize), DecodeError> {
        let mut unpacker = Unpacker::new(bytes, &self.target);
        let (issue, size) = self.memory.part::<false>(&mut unpacker, &mut self.inst)?;
        if issue == Issue::First {
            self.memory.second(&mut unpacker, &mut self.inst)?;
        }
        Ok((&self.inst, usize::from(size) + unpacker.literal_size))
    }
}

impl Memory {
    #[inline]
    fn masks(&mut self, word: u64, second: bool) -> &mut Masks {
        &mut self.masks[(word >> self.window) as usize % (1 << WINDOW_BITS)][usize::from(second)]
    }

    #[inline]
    fn slot(&mut self, identity: u64, second: bool) -> &mut u16 {
        let hash = scatter(identity + u64::from(second));
        &mut self.slots[(hash >> (64 - SLOT_BITS)) as usize]
    }

    /// Apart, to keep the code for a lone instruction small.
    #[inline(never)]
    fn second(&mut self, unpacker: &mut Unpacker<'_>, inst: &mut Inst) -> Result<(), DecodeError> {
        self.part::<true>(unpacker, inst).map(drop)
    }

    /// Decodes the first or the second instruction of a word into `inst`. Returns its layout's issue and size.
    #[inline(always)]
    fn part<const SECOND: bool>(
        &mut self,
        unpacker: &mut Unpacker<'_>,
        inst: &mut Inst,
    ) -> Result<(Issue, u8), DecodeError> {
        let word = unpacker.bits.0[0];
        for place in 0..size_of::<Masks>() / size_of::<u64>() {
            let mask = self.masks(word, SECOND)[place];
            let index = usize::from(*self.slot(word & mask, SECOND));
            if let Some(plan) = self.plans.get(index)
                && plan.serves(word, SECOND)
                && plan.run::<SECOND>(unpacker, &mut self.operands, inst).is_some()
            {
                return Ok((plan.issue, plan.size));
            }
        }
        self.search(unpacker, inst, SECOND)
    }

    #[cold]
    fn search(
        &mut self,
        unpacker: &mut Unpacker<'_>,
        inst: &mut Inst,
        second: bool,
    ) -> Result<(Issue, u8), DecodeError> {
        let mut error =
            if unpacker.bytes.len() < self.isa.shortest() { DecodeError::Truncated } else { DecodeError::Unknown };
        let (isa, target, word) = (self.isa, unpacker.target, unpacker.bits.0[0]);
        let candidates =
            || isa.identify(word, target).filter(|(_, form)| second == (form.layout().issue == Issue::Second));
        // A word that can be a prefix means what the next one says, so no plan can stand for it.
        let (mut may_be_prefix, mut is_prefix) = (false, false);
        for (_, form) in candidates().filter(|(_, form)| form.binding.further_mask != 0) {
            may_be_prefix = true;
            is_prefix |= unpacker.is(form);
        }
        for (desc, form) in candidates() {
            if may_be_prefix && !(unpacker.is(form) && is_prefix == (form.binding.further_mask != 0)) {
                continue;
            }
            unpacker.begin(inst, desc, form, second, 0, &[]);
            match unpacker.unpack(form, inst) {
                Ok(()) => {
                    if !may_be_prefix {
                        self.remember(word, desc, form, second);
                    }
                    return Ok((form.layout().issue, form.layout().size));
                }
                Err(failure) => error = failure,
            }
        }
        Err(error)
    }

    fn remember(&mut self, word: u64, desc: &'static Desc, form: Form, second: bool) {
        if self.plans.len() == MAX_PLANS || self.operands.is_full() {
            self.plans.clear();
            self.operands.clear();
        }
        let mask = form.binding.identity_mask;
        let masks = self.masks(word, second);
        let place = masks.iter().position(|known| [mask, 0].contains(known)).unwrap_or(masks.len() - 1);
        masks[place] = mask;
        // A narrower mask belongs to the plainer form, which is the commoner.
        masks.sort_unstable_by_key(|known| known.count_ones().wrapping_sub(1));
        *self.slot(word & mask, second) = self.plans.len() as u16;
        self.plans.push(Plan::new(desc, form, &mut self.operands));
    }
}
