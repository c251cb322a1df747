//! The kernel descriptor: the 64 bytes that tell the hardware how to start a kernel.

mod settings;
mod table;

use std::fmt::Write;
use std::ops::Range;

use opsmith_amdgpu_defs::prelude::{condition, features};
use opsmith_codegen::object::{Relocation, SymbolId};
use opsmith_core::Target;
use opsmith_core::prelude::__opsmith;

pub use self::settings::{DescriptorError, Settings};
pub use self::table::Setting;
use self::table::{Bits, SYSTEM_SGPRS, USER_SGPRS};
use super::relocation;

const SGPR_GRANULE: u32 = 8;
const ACCUM_GRANULE: u32 = 4;

/// How many VGPRs make a block.
fn vgpr_granule(target: &Target, is_wave32: bool) -> u32 {
    match () {
        _ if target.has::<features::gfx90a_insts>() => 8,
        _ if target.has::<features::_1024_vgprs>() => 8 << u32::from(is_wave32),
        _ => 4 << u32::from(is_wave32),
    }
}

/// What the hardware must know to start a kernel. [`Settings`] makes one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descriptor {
    target: Target,
    bytes: [u8; Self::SIZE],
}

/// SGPRs that hold something when a wave starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InitialSgprs {
    /// The setting that asks for them.
    pub setting: Setting,
    /// Their numbers.
    pub sgprs: Range<u32>,
}

impl Descriptor {
    /// Its size in bytes, which is also its alignment.
    pub const SIZE: usize = 64;
    /// The bytes that hold the distance from the descriptor to the code.
    pub const ENTRY: Range<usize> = 16..24;

    /// Takes these bytes as a descriptor, whatever they hold.
    pub fn new(target: &Target, bytes: [u8; Self::SIZE]) -> Self {
        Self { target: *target, bytes }
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8; Self::SIZE] {
        &self.bytes
    }

    /// The relocation that points the descriptor at `offset` in its section to the kernel's `code`.
    pub fn entry_relocation(offset: u64, code: SymbolId) -> Relocation {
        // The distance counts from the start of the descriptor, and a relocation from its own place.
        let within = Self::ENTRY.start as u64;
        Relocation { offset: offset + within, kind: relocation::REL64, symbol: Some(code), addend: within as i64 }
    }

    /// The distance from the descriptor to the kernel's code, once it is linked.
    pub fn entry_distance(&self) -> i64 {
        i64::from_le_bytes(self.bytes.as_chunks().0[Self::ENTRY.start / 8])
    }

    /// The value of a setting, or zero if the target lacks it. Counts of registers are what the hardware provides.
    pub fn get(&self, setting: Setting) -> u32 {
        let defaults = || Settings::new(&self.target);
        let Some(stored) = self.stored(setting) else {
            return if setting.exists_on(&self.target) { defaults().get(setting) } else { 0 };
        };
        match setting {
            Setting::NextFreeVgpr => (stored + 1) * vgpr_granule(&self.target, self.wave_size() == 32),
            Setting::NextFreeSgpr if self.target.has::<condition!(gfx10..)>() => defaults().max_sgprs(),
            Setting::NextFreeSgpr => {
                (self.sgprs_with_reserved() - defaults().reserved_sgprs()).min(defaults().max_sgprs())
            }
            Setting::AccumOffset => (stored + 1) * ACCUM_GRANULE,
            _ => stored,
        }
    }

    /// What a setting's bits hold, if it has any.
    fn stored(&self, setting: Setting) -> Option<u32> {
        let bits = setting.bits(&self.target)?;
        let first = usize::from(bits.first?);
        Some(u32::from_le_bytes(self.bytes.as_chunks().0[first / 32]) >> (first % 32) & bits.max())
    }

    fn store(&mut self, setting: Setting, value: u32) {
        if let Some(first) = setting.bits(&self.target).and_then(|bits| bits.first).map(usize::from) {
            let others = !(setting.max(&self.target) << (first % 32));
            let word = &mut self.bytes.as_chunks_mut().0[first / 32];
            *word = (u32::from_le_bytes(*word) & others | value << (first % 32)).to_le_bytes();
        }
    }

    /// The same with other values for some settings. Every other bit stays, even one that no directive sets.
    pub(crate) fn with(mut self, changes: &[(Setting, u32)]) -> Result<Self, DescriptorError> {
        let mut settings = Settings::new(&self.target);
        for (setting, old) in self.values() {
            settings.set(setting, changes.iter().find(|change| change.0 == setting).map_or(old, |change| change.1))?;
        }
        for &(setting, _) in changes {
            self.store(setting, settings.stored(setting)?);
        }
        Ok(self)
    }

    /// Each setting that it stores, with its value.
    pub fn values(&self) -> impl Iterator<Item = (Setting, u32)> {
        let is_stored = |setting: &Setting| setting.bits(&self.target).is_some_and(|bits| bits.first.is_some());
        Setting::ALL.iter().copied().filter(is_stored).map(|setting| (setting, self.get(setting)))
    }

    /// Settings that make these very bytes, apart from the distance to the code. An error says why there are none.
    /// Older compilers set bits that no directive does.
    pub(crate) fn settings(&self) -> Result<Settings, String> {
        let mut settings = Settings::new(&self.target);
        let set = self.values().try_for_each(|(setting, value)| settings.set(setting, value));
        let mut made = set.and_then(|()| settings.finish()).map_err(|error| error.to_string())?.bytes;
        made[Self::ENTRY].copy_from_slice(&self.bytes[Self::ENTRY]);
        match made.iter().zip(self.bytes).position(|(&made, own)| made != own) {
            Some(at) => Err(format!("no directive sets the bits {:#04x} of its byte {at}", made[at] ^ self.bytes[at])),
            None => Ok(settings),
        }
    }

    /// Lines of data that make it, for the code at the symbol `entry`. Comments say where each setting is.
    pub(crate) fn as_data(&self, entry: &str) -> String {
        let mut lines = String::new();
        for (index, word) in self.bytes.as_chunks::<4>().0.iter().enumerate() {
            if 4 * index == Self::ENTRY.start {
                _ = writeln!(lines, "\t.quad {entry}@rel64+{}", Self::ENTRY.start);
            } else if !Self::ENTRY.contains(&(4 * index)) {
                _ = writeln!(lines, "\t.long {:#010x}", u32::from_le_bytes(*word));
            }
            for (setting, value) in self.values().filter(|&(_, value)| value != 0) {
                let Some(Bits { first: Some(first), width, .. }) = setting.bits(&self.target) else { continue };
                if usize::from(first / 32) == index {
                    let (low, name) = (first % 32, setting.directive());
                    _ = writeln!(lines, "\t\t; bits {low} to {}: {name} {value}", low + u16::from(width) - 1);
                }
            }
        }
        lines
    }

    /// Before gfx10: how many SGPRs a wave gets, with those that special registers take.
    pub(crate) fn sgprs_with_reserved(&self) -> u32 {
        (self.stored(Setting::NextFreeSgpr).unwrap_or(0) + 1) * SGPR_GRANULE
    }

    /// How many user SGPRs the settings ask for, whatever their stated count.
    pub(crate) fn enabled_user_sgprs(&self) -> u32 {
        USER_SGPRS.iter().map(|&(setting, sgprs)| self.get(setting) * sgprs).sum()
    }

    /// How many lanes a wave has.
    pub fn wave_size(&self) -> u32 {
        64 >> self.get(Setting::Wave32)
    }

    /// The SGPRs that are filled at the start, in order: the user SGPRs, and then the workgroup ids and what follows.
    pub fn initial_sgprs(&self) -> impl Iterator<Item = InitialSgprs> {
        let packed = |list: &'static [(Setting, u32)], first| {
            list.iter().scan(first, |next, &(setting, width)| {
                let start = *next;
                *next += self.get(setting) * width;
                Some(InitialSgprs { setting, sgprs: start..*next })
            })
        };
        let all = packed(&USER_SGPRS, 0).chain(packed(&SYSTEM_SGPRS, self.get(Setting::UserSgprCount)));
        all.filter(|initial| !initial.sgprs.is_empty())
    }
}
