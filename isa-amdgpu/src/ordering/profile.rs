//! What the analysis needs of a declaration in one form, worked out once.

use opsmith_amdgpu_defs::codes::banks;
use opsmith_amdgpu_defs::operands::{HardwareBits, Message, Sdwa, operand_slot};
use opsmith_amdgpu_defs::{classes, features, purposes, registers};
use opsmith_core::ir::Type;
use opsmith_core::{Classes, Effects, Flags, Implicit, Registers, Target, View};
use smallvec::SmallVec;

use super::touch::Role;
use super::traits::{self, Traits};

/// How much of its first register an operand is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Whole,
    Lower,
    Upper,
    /// The half that its flags say.
    Flagged,
}

/// An operand that may hold registers.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub index: u8,
    pub role: Role,
    pub part: Part,
    /// Where `s_set_vgpr_msb` has its two bits.
    pub bank_shift: u8,
}

/// A modifier that bears on hazards.
#[derive(Clone, Copy)]
enum Modifier {
    Dpp,
    Sdwa,
    /// `op_sel`, with the bits that move the result.
    Selects(u8),
    Gds,
    BufferOffset,
    ScalarOffset,
    ScalarBase,
    Message,
    Hardware,
    AwaitsReads,
}

pub(super) struct Profile {
    pub traits: Traits,
    pub slots: SmallVec<[Slot; 6]>,
    modifiers: SmallVec<[(u8, Modifier); 4]>,
    /// Its implicit registers, unless they depend on operands.
    effects: Option<Effects>,
    /// Whether it can raise or await a counter.
    pub counts: bool,
}

impl Profile {
    /// With `has_halves`, an operand of 16 bits is only that part of its register.
    pub fn new(view: View<'_>, target: &Target, has_halves: bool) -> Self {
        let (desc, classes) = (view.desc, view.classes(target));
        let is = |class| classes.intersects(class);
        let has = |name| desc.operand(name).is_some();
        let serves = |purpose| desc.serving(purpose).is_some();
        let is_access = Traits::of(classes).is_access();
        let data_part = match () {
            () if has_halves && is(classes::LOWER_HALF) => Part::Lower,
            () if has_halves && is(classes::UPPER_HALF) => Part::Upper,
            () => Part::Whole,
        };
        let (mut slots, mut modifiers) = (SmallVec::new(), SmallVec::new());
        let mut traits = Traits::of(classes) | traits::ANY;
        for (index, declared) in (0u8..).zip(desc.operands) {
            let (name, types) = (declared.name.as_str(), declared.kind.types);
            modifiers.extend(Modifier::named(name, classes, serves(purposes::REST)).map(|modifier| (index, modifier)));
            traits |= traits::BRANCH.when(declared.kind.relative);
            let role = match () {
                () if declared.role.is_def() => Role::Result,
                () if declared.serves(purposes::DATA) => Role::Data,
                // A load into a part of a register does not read the rest.
                () if is_access && declared.serves(purposes::REST) => continue,
                () if types == [Type::I1] => Role::Mask,
                () if declared.serves(purposes::LANE) => Role::Lane,
                () if declared.serves(purposes::SUM) => Role::Sum,
                () => Role::Source,
            };
            if !declared.kind.style.is_positional() {
                continue;
            }
            let is_half = !types.is_empty() && types.iter().all(|ty| ty.bits() == 16);
            let part = match role {
                Role::Result | Role::Data if is_access => data_part,
                _ if has_halves && is_half && target.has::<features::true16>() && !has("op_sel_hi") => Part::Flagged,
                _ => Part::Whole,
            };
            slots.push(Slot { index, role, part, bank_shift: 2 * operand_slot(desc, index.into()) });
            traits |= traits::STORES.when(role == Role::Data)
                | traits::FLOAT_DATA.when(role == Role::Data && types.iter().any(|ty| ty.is_float()))
                | traits::MERGED_RESULT.when(declared.serves(purposes::REST));
        }
        let writes_scalar = || desc.operands.first().is_some_and(|result| result.kind.holds_bank(banks::SGPR));
        let is_slow = is(classes::DOUBLE) || (is(classes::SINGLE) && target.has::<SlowSingles>());
        traits |= traits::SYSTOLIC.when(is(classes::MATRIX) && !is_slow)
            | traits::READS_LANE.when(is(classes::ONE_LANE | classes::FIRST_LANE) && writes_scalar())
            | traits::SPARSE.when(serves(purposes::SPARSITY))
            | traits::ASYNC.when(desc.facts.defs.always.contains(registers::ASYNCCNT) && is_access)
            | traits::LONG_ADDRESS.when(is(classes::IMAGE) && view.form.is_some_and(|form| form.layout().size >= 16));
        let is_fixed = |implicit: &Implicit| implicit.conditional.is_empty();
        let mut facts = [Some(desc.facts), view.form.map(|form| &form.layout().facts)].into_iter();
        let effects = facts.all(|facts| facts.is_some_and(|facts| is_fixed(&facts.uses) && is_fixed(&facts.defs)));
        let counts = is_access || is(classes::WAITS | classes::KMCNT | classes::EXPCNT) || has("wait_exp");
        Self { traits, slots, modifiers, effects: effects.then(|| unnamed(view, target)), counts }
    }

    /// The registers that it touches although no operand stands for them.
    #[inline]
    pub fn unnamed(&self, view: View<'_>, target: &Target) -> Effects {
        self.effects.unwrap_or_else(|| unnamed(view, target))
    }

    /// Its traits with those that its modifiers give.
    #[inline]
    pub fn traits(&self, view: View<'_>, target: &Target) -> Traits {
        let of = |&(index, modifier): &(u8, Modifier)| modifier.traits(view, index.into(), target);
        self.modifiers.iter().map(of).fold(self.traits, |all, one| all | one)
    }
}

/// Where products of f32 have a unit of their own.
type SlowSingles = opsmith_core::Any<features::gfx940_insts, features::gfx1250_insts>;

/// The `vcc` of a short form is an operand. Only memory instructions hold on to EXEC in a way that matters.
fn unnamed(view: View<'_>, target: &Target) -> Effects {
    let (all, own) = (view.effects(target), view.desc.facts);
    let without_vcc = |all: Registers, own: Implicit| all.without(registers::VCC.without(own.always));
    let ignored = if view.classes(target).contains(classes::VALU) { registers::EXEC } else { Registers::NONE };
    Effects { defs: without_vcc(all.defs, own.defs), uses: without_vcc(all.uses, own.uses).without(ignored) }
}

impl Modifier {
    fn named(name: &str, classes: Classes, keeps_result: bool) -> Option<Self> {
        const RESULT: u8 = 0b1000;
        const RESULT_BYTE: u8 = 0b1100;
        let is = |class| classes.intersects(class);
        Some(match name {
            "dpp" => Self::Dpp,
            "sdwa" => Self::Sdwa,
            "op_sel" | "byte_op_sel" => Self::Selects(if keeps_result { RESULT_BYTE } else { RESULT }),
            "gds" => Self::Gds,
            "offset" if is(classes::BUFFER) => Self::BufferOffset,
            "soffset" if is(classes::BUFFER) => Self::ScalarOffset,
            "sbase" => Self::ScalarBase,
            "imm" if is(classes::MESSAGE) => Self::Message,
            "imm" if is(classes::HARDWARE) => Self::Hardware,
            "wait_vm_vsrc" => Self::AwaitsReads,
            _ => return None,
        })
    }

    #[inline]
    fn traits(self, view: View<'_>, index: usize, target: &Target) -> Traits {
        let (operand, declared) = (view.operands[index], &view.desc.operands[index]);
        let number = operand.number();
        match self {
            Self::Dpp => traits::DPP.when(operand != declared.kind.default),
            Self::Sdwa => traits::SHIFTED_RESULT.when(number != 0 && Sdwa(number as u16).result_part().is_some()),
            Self::Selects(bits) => {
                let is_packed = || view.desc.operand("op_sel_hi").is_some();
                let is_moved = number as u8 & bits != 0 && !is_packed();
                traits::SHIFTED_RESULT.when(is_moved || view.operands[0].flags.contains(Flags::HIGH))
            }
            Self::Gds => traits::GDS.when(number != 0),
            Self::BufferOffset => traits::UNEVEN_OFFSET.when(number & 6 != 0),
            Self::ScalarOffset => traits::SCALAR_OFFSET.when(operand.width() != 0),
            Self::ScalarBase => traits::SCALAR_BUFFER.when(operand.width() == 4),
            Self::Message => traits::DEALLOCATES.when(Message(number as u16) == Message::DEALLOC_VGPRS),
            Self::Hardware => match HardwareBits(number as u16).parts()[0] {
                HardwareBits::MODE => traits::NAMES_MODE,
                HardwareBits::TRAP_STATUS => traits::NAMES_TRAP_STATUS,
                id => traits::NAMES_STATUS.when(HardwareBits::STATUSES.contains(&id)),
            },
            Self::AwaitsReads => traits::AWAITS_VM_VSRC.when(number == 0 && target.has::<features::gfx12_insts>()),
        }
    }
}
