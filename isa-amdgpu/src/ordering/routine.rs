//! A kernel or a function, boiled down to what bears on waits and hazards.

use opsmith_amdgpu_defs::codes::banks;
use opsmith_amdgpu_defs::counters::{Counts, Flat, Queues};
use opsmith_amdgpu_defs::operands::{Dependencies, HardwareBits, mask_width};
use opsmith_amdgpu_defs::{classes, features, registers, timings};
use opsmith_core::{Desc, Flags, Issue, Name, Register, Registers, Target, Value, View};
use rustc_hash::FxHashMap;

use super::Purpose;
use super::profile::{Part, Profile};
use super::touch::{File, Kinds, Role, Span, Touch};
use super::traits::{self, Traits};

/// One instruction, or a pair.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub traits: Traits,
    /// Its declaration, unless it is no instruction.
    pub desc: Option<&'static Desc>,
    pub kinds: Kinds,
    /// The union of its touches' footprints.
    pub footprint: u64,
    pub counts: Counts,
    /// The step that it may jump to, if that is known and in the routine. It may be one past the last.
    pub goal: Option<u32>,
    touches: (u32, u32),
    pub queues: Queues,
    /// How many wait states it takes.
    pub states: u8,
    /// A product's passes, a clause's length, or how many vector instructions a parameter load lets be unfinished.
    pub number: u8,
}

impl Step {
    /// An instruction that touches no register.
    pub fn bare(traits: Traits, states: u8) -> Self {
        let (kinds, queues) = Default::default();
        let (traits, counts) = (traits | traits::ANY, Counts::NONE);
        Self { traits, desc: None, kinds, footprint: 0, counts, goal: None, touches: (0, 0), queues, states, number: 0 }
    }

    /// Whether the next instruction can follow it.
    #[inline]
    pub fn goes_on(&self) -> bool {
        !self.traits.is(classes::JUMPS | classes::ENDS)
    }

    /// Whether it may go to code that the routine does not show.
    #[inline]
    pub fn leaves(&self) -> bool {
        self.traits.is(classes::CALLS)
            || (self.goal.is_none() && self.traits.has(Traits::of(classes::JUMPS) | traits::BRANCH))
    }
}

/// The steps of one routine after another, for one target.
pub(crate) struct Routine {
    pub target: Target,
    pub purpose: Purpose,
    flat: Flat,
    /// Whether a store may change what an earlier scalar load reads, and so must not overtake it.
    pub overwrites_loaded: bool,
    pub steps: Vec<Step>,
    touches: Vec<Touch>,
    /// By the addresses of the declaration and the binding.
    profiles: FxHashMap<(usize, usize), Profile>,
    /// What the last `s_set_vgpr_msb` in the order of the code has said.
    vgpr_banks: u8,
}

impl Routine {
    pub fn new(target: &Target, purpose: Purpose, flat: Flat) -> Self {
        let (steps, touches, profiles) = Default::default();
        Self { target: *target, purpose, flat, overwrites_loaded: false, steps, touches, profiles, vgpr_banks: 0 }
    }

    /// Makes room for another routine.
    pub fn clear(&mut self) {
        self.steps.clear();
        self.touches.clear();
        self.vgpr_banks = 0;
    }

    #[inline]
    pub fn touches(&self, step: &Step) -> &[Touch] {
        &self.touches[step.touches.0 as usize..step.touches.1 as usize]
    }

    /// Adds a word that is no instruction, and that nothing runs past.
    pub fn push_data(&mut self) {
        self.steps.push(Step::bare(Traits::of(classes::ENDS), 1));
    }

    /// Adds an instruction. The second of a pair joins the step of the first.
    pub fn push(&mut self, view: View<'_>) {
        let Self { target, touches, .. } = self;
        let is_mending = self.purpose == Purpose::Mend;
        let binding = view.form.map_or(0, |form| std::ptr::from_ref(form.binding).addr());
        let profile = self.profiles.entry((std::ptr::from_ref(view.desc).addr(), binding));
        let profile = &*profile.or_insert_with(|| Profile::new(view, target, !is_mending));
        let first = touches.len();
        let mut step = Step { desc: Some(view.desc), ..Step::bare(profile.traits(view, target), 1) };
        step.traits |= named_touches(view, profile, self.vgpr_banks, touches);
        unnamed_touches(view, profile, target, touches);
        if profile.counts {
            (step.queues, step.counts) = (Queues::joined(view, target, self.flat), Counts::awaited(view, target));
            step.traits |= Traits::awaiting(step.counts) | access_traits(step.traits, &touches[first..], target);
        }
        if step.traits.is(SPECIAL) {
            if step.traits.is(classes::SWITCHES_VGPRS) {
                self.vgpr_banks = view.operands.first().map_or(0, |banks| banks.number() as u8);
            }
            describe_special(view, target, &mut step, touches);
        }
        if is_mending && (step.traits.is_access() || step.traits.is(classes::BARRIER | classes::INDEXED)) {
            possible_touches(step.traits, self.overwrites_loaded, touches);
        }
        for touch in &touches[first..] {
            step.kinds.0 |= touch.kind().0;
            step.footprint |= touch.span.footprint();
            if touch.file == File::Vcc && touch.writes() {
                let is_whole = touch.span == Span::whole(banks::VCC);
                step.traits |= if is_whole { traits::WRITES_ALL_OF_VCC } else { traits::WRITES_HALF_OF_VCC };
            }
        }
        const AGPRS: Kinds = Kinds::of(&[Role::Source, Role::Result], &[File::Agpr]);
        step.traits |= traits::ACCUMULATORS.when(step.kinds.intersects(AGPRS));
        step.touches = (first as u32, touches.len() as u32);
        match self.steps.last_mut() {
            Some(pair) if view.form.is_some_and(|form| form.layout().issue == Issue::Second) => {
                (pair.traits, pair.kinds) = (pair.traits | step.traits, Kinds(pair.kinds.0 | step.kinds.0));
                (pair.footprint, pair.touches.1) = (pair.footprint | step.footprint, step.touches.1);
            }
            _ => self.steps.push(step),
        }
    }
}

/// The classes that [`describe_special`] knows more of.
const SPECIAL: opsmith_core::Classes =
    classes::CONTROL.union(classes::MATRIX).union(classes::HARDWARE).union(classes::LDS_DIRECT);

#[inline]
fn named_touches(view: View<'_>, profile: &Profile, vgpr_banks: u8, touches: &mut Vec<Touch>) -> Traits {
    let mut found = Traits::default();
    for slot in &profile.slots {
        let (index, role) = (usize::from(slot.index), slot.role);
        for operand in view.list(index) {
            let Value::Register(mut register) = operand.value() else { continue };
            if let (Role::Result, Some(written)) = (role, view.desc.operands[index].kind.written) {
                register.width = written(view, index);
            }
            match register.bank {
                banks::VGPR => register.index += 256 * u32::from(vgpr_banks >> slot.bank_shift & 3),
                banks::SGPR if register.index + u32::from(register.width) > 102 && role == Role::Result => {
                    found |= traits::WRITES_SCRATCH_ALIAS.when(register.index < 104);
                }
                banks::LDS_DIRECT => found |= traits::READS_LDS_WORD,
                banks::FLAT_SCRATCH_BASE_LO | banks::FLAT_SCRATCH_BASE_HI => found |= traits::READS_SCRATCH_BASE,
                _ => {}
            }
            let Some((span, file)) = Span::of(register).filter(|_| register.width > 0) else { continue };
            let span = match slot.part {
                Part::Whole => span,
                _ if register.width > 1 || file != File::Vgpr => span,
                part => {
                    span.half(part == Part::Upper || (part == Part::Flagged && operand.flags.contains(Flags::HIGH)))
                }
            };
            touches.push(Touch { span, role, file });
        }
    }
    found
}

#[inline]
fn unnamed_touches(view: View<'_>, profile: &Profile, target: &Target, touches: &mut Vec<Touch>) {
    const STORED: Registers = registers::VCC.union(registers::EXEC).union(registers::M0);
    let effects = profile.unnamed(view, target);
    if !(effects.uses | effects.defs).intersects(STORED) {
        return;
    }
    let lanes = mask_width(target);
    for (implicit, bank, width) in
        [(registers::VCC, banks::VCC, lanes), (registers::EXEC, banks::EXEC, lanes), (registers::M0, banks::M0, 1)]
    {
        let Some((span, file)) = Span::of(Register { bank, index: 0, width }) else { continue };
        let roles = [(effects.uses, Role::Implied), (effects.defs, Role::ImpliedResult)].into_iter();
        touches.extend(roles.filter(|(set, _)| set.contains(implicit)).map(|(_, role)| Touch { span, role, file }));
    }
}

fn access_traits(known: Traits, touches: &[Touch], target: &Target) -> Traits {
    let mut found = Traits::default();
    for touch in touches.iter().filter(|_| known.is_access()) {
        let is_read = || touches.iter().any(|other| !other.writes() && other.span.overlaps(touch.span));
        let copies = || known.is(classes::VMEM) && !target.has::<features::gfx11_insts>();
        found |= match touch.role {
            Role::Result => traits::RETURNS | traits::OVERWRITES_SOURCE.when(is_read()),
            Role::Data => traits::WIDE_DATA.when(touch.span.word_count() > 2),
            Role::Implied => traits::COPIES.when(touch.file == File::M0 && copies()),
            _ => Traits::default(),
        };
    }
    found
}

fn describe_special(view: View<'_>, target: &Target, step: &mut Step, touches: &mut Vec<Touch>) {
    let known = step.traits;
    let number = |name: &Name| view.named(name).map(|operand| operand.number());
    let immediate = number(&const { Name::new("imm") }).unwrap_or(0) as u16;
    if known.is(classes::WAITS_FOR_ALU) {
        step.traits |= Traits::awaiting_alu(Dependencies(immediate));
    } else if known.is(classes::NOP) {
        step.states = 1 + (immediate & if target.has::<features::gfx8_insts>() { 15 } else { 7 }) as u8;
    } else if known.is(classes::CLAUSE) {
        step.number = 1 + (immediate & 63) as u8;
    } else if known.is(classes::LDS_DIRECT) {
        step.number = number(&const { Name::new("wait_vdst") }).unwrap_or(0) as u8;
    } else if known.is(classes::HARDWARE) {
        let role = if view.defs().next().is_some() { Role::Source } else { Role::Result };
        touches.push(Touch { span: Span::hardware(HardwareBits(immediate).parts()[0]), role, file: File::Hardware });
    } else if known.is(classes::MATRIX) {
        step.number = timings::passes(view, target);
    }
}

/// Adds what an instruction may touch, although nothing shows that it does.
fn possible_touches(known: Traits, overwrites_loaded: bool, touches: &mut Vec<Touch>) {
    let mut add = |holds: bool, span, role, file| touches.extend(holds.then_some(Touch { span, role, file }));
    let (is_indexed, is_barrier) = (known.is(classes::INDEXED), known.is(classes::BARRIER));
    let (bank, file) =
        if known.is(classes::READS_M0_EARLY) { (banks::SGPR, File::Sgpr) } else { (banks::VGPR, File::Vgpr) };
    add(is_indexed, Span::whole(bank), Role::Source, file);
    add(is_barrier, Span::LDS, Role::Source, File::Memory);
    add(is_barrier || known.is(classes::LDS), Span::COPIED, Role::Source, File::Memory);
    add(known.is(classes::LDS), Span::LDS, Role::ImpliedResult, File::Memory);
    add(known.has(traits::COPIES), Span::COPIED, Role::ImpliedResult, File::Memory);
    // After a barrier, the store may be another wave's.
    let may_store = is_barrier || (known.is(classes::VMEM) && known.has(traits::STORES));
    add(overwrites_loaded && known.is(classes::SMEM), Span::UNREAD, Role::ImpliedResult, File::Memory);
    add(overwrites_loaded && may_store, Span::UNREAD, Role::Source, File::Memory);
}
