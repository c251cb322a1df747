//! The kernel descriptor. One table gives each setting's directive and its bits.

use super::LINE_BYTES;

pub(super) const SIZE: usize = 64;
/// Where the distance from the descriptor to the code is stored.
pub(super) const ENTRY_OFFSET: usize = 16;

// The first bit of each word that holds several settings.
const RSRC3: usize = 44 * 8;
const RSRC1: usize = 48 * 8;
const RSRC2: usize = 52 * 8;
const PROPERTIES: usize = 56 * 8;

macro_rules! settings {
    ($($(#[$doc:meta])* $Name:ident = $directive:literal, $first:expr, $width:literal;)+) => {
        /// A part of a descriptor that an `.amdhsa_` directive sets.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Setting {
            $($(#[$doc])* $Name,)+
        }

        /// Each setting's directive, first bit and width.
        const SETTINGS: &[(&str, usize, u32)] = &[$(($directive, $first, $width),)+];
    };
}

settings! {
    /// The bytes of workgroup memory that the kernel's own variables take.
    GroupSegmentSize = "group_segment_fixed_size", 0, 32;
    /// The bytes of scratch memory for each work-item.
    PrivateSegmentSize = "private_segment_fixed_size", 32, 32;
    /// The bytes of all arguments, the hidden ones included.
    KernargSize = "kernarg_size", 64, 32;
    /// How many SGPRs come before the workgroup ids.
    UserSgprCount = "user_sgpr_count", RSRC2 + 1, 5;
    /// Two SGPRs hold the address of the dispatch packet.
    DispatchPointer = "user_sgpr_dispatch_ptr", PROPERTIES + 1, 1;
    /// Two SGPRs hold the address of the arguments.
    KernargPointer = "user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1;
    /// A wave has 32 lanes and not 64.
    Wave32 = "wavefront_size32", PROPERTIES + 10, 1;
    /// An SGPR holds the workgroup's x.
    WorkgroupIdX = "system_sgpr_workgroup_id_x", RSRC2 + 7, 1;
    /// An SGPR holds the workgroup's y.
    WorkgroupIdY = "system_sgpr_workgroup_id_y", RSRC2 + 8, 1;
    /// An SGPR holds the workgroup's z.
    WorkgroupIdZ = "system_sgpr_workgroup_id_z", RSRC2 + 9, 1;
    /// The last dimension of the work-item id that is supplied, from 0 for x.
    WorkitemId = "system_vgpr_workitem_id", RSRC2 + 11, 2;
    /// For `float`: 0 flushes denormals, 3 keeps them.
    Denormals32 = "float_denorm_mode_32", RSRC1 + 16, 2;
    /// The same for `half` and `double`.
    Denormals16And64 = "float_denorm_mode_16_64", RSRC1 + 18, 2;
    /// `clamp` turns a NaN into zero.
    Dx10Clamp = "dx10_clamp", RSRC1 + 21, 1;
    /// Signalling NaNs are told from quiet ones.
    IeeeMode = "ieee_mode", RSRC1 + 23, 1;
    /// A workgroup may spread over two compute units.
    WorkgroupProcessorMode = "workgroup_processor_mode", RSRC1 + 29, 1;
    /// All loads report back in the order of their issue.
    MemoryOrdered = "memory_ordered", RSRC1 + 30, 1;
    /// No wave can starve another.
    ForwardProgress = "forward_progress", RSRC1 + 31, 1;
    /// How many cache lines of code are fetched before the start.
    PrefetchLines = "inst_pref_size", RSRC3 + 4, 6;
}

/// What the hardware must know to start a kernel. Every setting starts at zero.
#[derive(Clone, Debug, Default)]
pub struct Descriptor {
    settings: [u32; SETTINGS.len()],
    /// One more than the highest VGPR that is used.
    pub next_free_vgpr: u32,
    /// One more than the highest numbered SGPR that is used.
    pub next_free_sgpr: u32,
}

impl Descriptor {
    /// The value of a setting.
    pub fn get(&self, setting: Setting) -> u32 {
        self.settings[setting as usize]
    }

    /// Changes a setting. A value that is too large for it becomes the largest that fits.
    pub fn set(&mut self, setting: Setting, value: impl Into<u32>) {
        let (_, _, width) = SETTINGS[setting as usize];
        self.settings[setting as usize] = value.into().min(u32::MAX >> (32 - width));
    }

    /// Asks for as much of `code_bytes` to be fetched before the start as can be.
    pub fn prefetch(&mut self, code_bytes: u32) {
        self.set(Setting::PrefetchLines, code_bytes.div_ceil(LINE_BYTES as u32));
    }

    pub(super) fn wave_size(&self) -> u32 {
        64 >> self.get(Setting::Wave32)
    }

    /// The bytes, for code that starts `entry` bytes after them.
    pub(super) fn bytes(&self, entry: i64) -> [u8; SIZE] {
        let vgpr_granule = 256 / self.wave_size();
        let vgpr_blocks = self.next_free_vgpr.max(1).div_ceil(vgpr_granule) - 1;
        let settings = SETTINGS.iter().zip(self.settings).map(|(&(_, first, _), value)| (first, value));
        let mut words = [0; SIZE / 4];
        for (first, value) in settings.chain([(RSRC1, vgpr_blocks)]) {
            words[first / 32] |= value << (first % 32);
        }
        let mut bytes = [0; SIZE];
        bytes.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
        bytes[ENTRY_OFFSET..][..8].copy_from_slice(&entry.to_le_bytes());
        bytes
    }

    /// Each directive, without its `.amdhsa_`, and its value.
    pub(super) fn directives(&self) -> impl Iterator<Item = (&'static str, u32)> {
        let counts = [("next_free_vgpr", self.next_free_vgpr), ("next_free_sgpr", self.next_free_sgpr)];
        SETTINGS.iter().map(|&(directive, ..)| directive).zip(self.settings).chain(counts)
    }
}
