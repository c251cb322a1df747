//! Finds out which instruction some bytes are.
//!
//! [`Unpacker`] is the definition of decoding, and it is slow, since it searches the declarations for everything. The
//! decoder remembers its answers: a word's first bits give its [`Shape`], and the shape says which bits choose its
//! [`Plan`]. This memory has a fixed size, and what it holds never changes a result.

use super::DecodeError;
use super::memo::Memo;
use super::plan::{Key, Plan};
use super::stencil::{Stencil, Texts};
use super::unpack::Unpacker;
use crate::declare::bits::Bits;
use crate::declare::desc::Form;
use crate::declare::layout::Issue;
use crate::inst::{Inst, View};
use crate::isa::Isa;
use crate::syntax::Text;
use crate::table::Table;
use crate::target::Target;

const WINDOW_BITS: u32 = 9;

/// Decodes the instructions of one target. It allocates when it is made, and never again.
pub struct Decoder {
    target: Target,
    memory: Memory,
}

/// What some layouts say before the opcode is looked at.
#[derive(Clone, Copy)]
struct Shape {
    identity_mask: u64,
    /// The bits that tell their plans apart.
    choosing: Key,
    /// With the size known this early, the processor can start on the next instruction.
    size: u8,
}

/// The shapes that words with the same first bits have had, the plainest first, and then some of size 0.
type Shapes = [Shape; 4];

const NO_SHAPE: Shape = Shape { identity_mask: 0, choosing: Key::NONE, size: 0 };

/// Where a decoded instruction is.
#[derive(Clone, Copy)]
enum Kept {
    InPlan(usize),
    Searched,
    Paired,
}

struct Memory {
    isa: &'static Isa,
    /// Where the first bits are.
    window: u32,
    /// For each value of those, the plainest shape of a word's first instruction.
    plainest: Box<[Shape; 1 << WINDOW_BITS]>,
    /// For each value, where the shapes of first and of second instructions are. Few values occur, and memory that is
    /// never written costs nothing. The first place has none.
    places: Box<[[u16; 2]; 1 << WINDOW_BITS]>,
    shapes: Vec<Shapes>,
    plans: Table<Plan, 16384>,
    operands: Memo,
    texts: Texts,
    /// The last instruction that had no plan, and the last pair.
    searched: Inst,
    pair: Inst,
}

impl Decoder {
    /// A decoder for the instructions of `isa` that `target` has.
    pub fn new(isa: &'static Isa, target: &Target) -> Self {
        let mut shapes = Vec::with_capacity(1 + (2 << WINDOW_BITS));
        shapes.push([NO_SHAPE; _]);
        let memory = Memory {
            isa,
            window: isa.common_bits().checked_ilog2().unwrap_or(0).saturating_sub(WINDOW_BITS - 1),
            plainest: Box::new([NO_SHAPE; _]),
            places: Box::new([[0; _]; _]),
            shapes,
            plans: Table::new(),
            operands: Memo::new(),
            texts: Texts::new(),
            searched: Inst::default(),
            pair: Inst::default(),
        };
        Self { target: *target, memory }
    }

    /// The instruction at the start of `bytes`, and its size.
    #[inline(always)]
    pub fn decode(&mut self, bytes: &[u8]) -> Result<(&Inst, usize), DecodeError> {
        let (kept, size) = self.read(bytes, &Bits::load(bytes))?;
        Ok((self.memory.inst(kept), size))
    }

    /// The same, and appends what [`Inst::print`] would, in much less time.
    #[inline(always)]
    pub fn disassemble(&mut self, bytes: &[u8], text: &mut Text) -> Result<(&Inst, usize), DecodeError> {
        let bits = Bits::load(bytes);
        let (kept, size) = self.read(bytes, &bits)?;
        let Memory { plans, operands, texts, .. } = &mut self.memory;
        match kept {
            Kept::InPlan(place) => match &plans[place].stencil {
                Some(stencil) => stencil.print(&plans[place], &bits, &self.target, operands, texts, text),
                None => plans[place].stencil = Stencil::new(&plans[place], &self.target, texts, text),
            },
            _ => self.memory.inst(kept).print(&self.target, &[], text),
        }
        Ok((self.memory.inst(kept), size))
    }

    #[inline(always)]
    fn read(&mut self, bytes: &[u8], bits: &Bits) -> Result<(Kept, usize), DecodeError> {
        let memory = &mut self.memory;
        let shape = memory.plainest[memory.first_bits(bits)];
        let started = memory.plan(shape, bits, false).filter(|_| usize::from(shape.size) <= bytes.len());
        match started {
            Some(place) if memory.plans[place].start(bits, &memory.operands) => {
                Ok((Kept::InPlan(place), shape.size.into()))
            }
            _ => self.read_unusual(bytes, started),
        }
    }

    /// Decodes any word. A plan may have been `started` on it.
    #[inline(never)]
    fn read_unusual(&mut self, bytes: &[u8], started: Option<usize>) -> Result<(Kept, usize), DecodeError> {
        let (memory, mut unpacker) = (&mut self.memory, Unpacker::new(bytes, &self.target));
        let (first, form) = match started.and_then(|place| memory.finish(place, &mut unpacker)) {
            Some(finished) => finished,
            None => memory.part(&mut unpacker, false)?,
        };
        let (size, literal_size) = (usize::from(form.layout().size), unpacker.literal_size);
        if form.layout().issue == Issue::Alone {
            return Ok((first, size + literal_size));
        }
        memory.pair_up(first, Inst::set);
        let (second, _) = memory.part(&mut unpacker, true)?;
        memory.pair_up(second, Inst::set_second);
        Ok((Kept::Paired, size + literal_size.max(unpacker.literal_size)))
    }
}

impl Memory {
    #[inline(always)]
    fn first_bits(&self, bits: &Bits) -> usize {
        (bits.0[0] >> self.window) as usize % (1 << WINDOW_BITS)
    }

    /// The place of the plan for `bits`, if they have this shape and there is one.
    #[inline(always)]
    fn plan(&self, shape: Shape, bits: &Bits, second: bool) -> Option<usize> {
        self.plans.find(shape.choosing.of(bits).hash(), |plan| plan.serves(bits, shape.size, second))
    }

    #[inline(always)]
    fn inst(&self, kept: Kept) -> &Inst {
        match kept {
            Kept::InPlan(place) => self.plans[place].inst(),
            Kept::Searched => &self.searched,
            Kept::Paired => &self.pair,
        }
    }

    #[inline(always)]
    fn pair_up(&mut self, part: Kept, set: fn(&mut Inst, View<'_>)) {
        let inst = if let Kept::InPlan(place) = part { self.plans[place].inst() } else { &self.searched };
        set(&mut self.pair, inst.view());
    }

    #[inline(always)]
    fn finish(&mut self, place: usize, unpacker: &mut Unpacker<'_>) -> Option<(Kept, Form)> {
        self.plans[place].finish(unpacker, &mut self.operands).map(|form| (Kept::InPlan(place), form))
    }

    /// Decodes the first or the second instruction of a word.
    #[inline(never)]
    fn part(&mut self, unpacker: &mut Unpacker<'_>, second: bool) -> Result<(Kept, Form), DecodeError> {
        let place = usize::from(self.places[self.first_bits(&unpacker.bits)][usize::from(second)]);
        for index in 0..size_of::<Shapes>() / size_of::<Shape>() {
            let shape = self.shapes[place][index];
            if (1..=unpacker.bytes.len()).contains(&shape.size.into())
                && let Some(place) = self.plan(shape, &unpacker.bits, second)
            {
                self.plans[place].start(&unpacker.bits, &self.operands);
                if let Some(finished) = self.finish(place, unpacker) {
                    return Ok(finished);
                }
            }
        }
        self.search(unpacker, second).map(|form| (Kept::Searched, form))
    }

    #[cold]
    fn search(&mut self, unpacker: &mut Unpacker<'_>, second: bool) -> Result<Form, DecodeError> {
        let candidates = self.isa.identify(unpacker.bits.0[0], unpacker.target);
        let mut error = None;
        // A word that can be a prefix means what the next one says, so no plan can stand for it. Such forms come first.
        let (mut may_be_prefix, mut is_prefix) = (false, false);
        for (desc, form) in candidates.filter(|(_, form)| second == (form.layout().issue == Issue::Second)) {
            let has_prefix = form.binding.further_mask != 0;
            may_be_prefix |= has_prefix;
            if !unpacker.is(form) || (is_prefix && !has_prefix) {
                continue;
            }
            is_prefix = has_prefix;
            match unpacker.unpack(desc, form, &mut self.searched) {
                Ok(()) if may_be_prefix => return Ok(form),
                Ok(()) => {
                    self.remember(unpacker, form, second);
                    return Ok(form);
                }
                Err(failure) => error = Some(failure),
            }
        }
        let is_short = || unpacker.bytes.len() < self.isa.shortest();
        Err(error.unwrap_or_else(|| if is_short() { DecodeError::Truncated } else { DecodeError::Unknown }))
    }

    /// Makes a plan of the instruction that has just been searched for.
    fn remember(&mut self, unpacker: &Unpacker<'_>, form: Form, second: bool) {
        if self.plans.room() == 0 || self.operands.is_full() {
            self.plans.clear();
            self.operands.clear();
            self.texts.clear();
        }
        let Some((plan, choosing)) = Plan::new(&self.searched, form, unpacker, &mut self.operands) else { return };
        let mut shape = Shape { identity_mask: form.binding.identity_mask, choosing, size: form.layout().size };
        let first_bits = self.first_bits(&unpacker.bits);
        let place = &mut self.places[first_bits][usize::from(second)];
        if *place == 0 {
            *place = self.shapes.len() as u16;
            self.shapes.push([NO_SHAPE; _]);
        }
        let shapes = &mut self.shapes[usize::from(*place)];
        match shapes.iter_mut().find(|known| (known.identity_mask, known.size) == (shape.identity_mask, shape.size)) {
            // If more bits choose now, the earlier plans are no longer found, and are made again.
            Some(known) => {
                known.choosing = known.choosing.with(choosing);
                shape = *known;
            }
            None => {
                shapes[shapes.len() - 1] = shape;
                shapes.sort_unstable_by_key(|known| known.identity_mask.count_ones().wrapping_sub(1));
            }
        }
        if !second {
            self.plainest[first_bits] = shapes[0];
        }
        if self.plan(shape, &unpacker.bits, second).is_none() {
            self.plans.insert(shape.choosing.of(&unpacker.bits).hash(), plan);
        }
    }
}
