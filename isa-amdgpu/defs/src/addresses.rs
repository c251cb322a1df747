//! How the operands of a memory instruction give its address. An operand that the instruction lacks reads as zero.

use opsmith_core::Opaque;

use crate::semantics;

/// An address in global memory.
pub const GLOBAL: Opaque =
    semantics::describe!(|vaddr: u64,
                          saddr: Uniform<u64>,
                          offset: Uniform<i64>,
                          scale_offset: Uniform<bool>,
                          size: inputs::Size,
                          processor: inputs::Processor| {
        Global(flat_address(vaddr, saddr, offset, scale_offset.then_some(size), processor))
    });

/// The scalar base, and four bytes for each lane below this one.
pub const GLOBAL_BY_LANE: Opaque = semantics::describe!(|saddr: u64, offset: i64, lane: inputs::Lane| {
    Global(saddr.wrapping_add_signed(offset + 4 * i64::from(lane)))
});

/// An address in any space. On gfx1250, one in scratch memory has the lane's number in five of its upper bits.
pub const FLAT: Opaque =
    semantics::describe!(|vaddr: u64,
                          saddr: Uniform<u64>,
                          offset: Uniform<i64>,
                          scale_offset: Uniform<bool>,
                          size: inputs::Size,
                          processor: inputs::Processor| {
        let lane_bits = if processor.has::<crate::features::gfx1250_insts>() { 0x1f << 52 } else { 0 };
        Generic(flat_address(vaddr, saddr, offset, scale_offset.then_some(size), processor) & !lane_bits)
    });

/// An address in the lane's scratch memory.
pub const SCRATCH: Opaque =
    semantics::describe!(|vaddr: u32,
                          saddr: Uniform<u32>,
                          offset: Uniform<u32>,
                          scale_offset: Uniform<bool>,
                          size: inputs::Size| {
        Private(fma(vaddr, if scale_offset { size } else { 1 }, add(saddr, offset)))
    });

/// A word of a buffer. With `addr64` there is no range to check, and the sum wraps around at the base's 48 bits.
pub const BUFFER: Opaque =
    semantics::describe!(|srsrc: Uniform<[u32; 4]>,
                          vaddr: [u32; 2],
                          soffset: Uniform<u32>,
                          offset: Uniform<u32>,
                          idxen: Uniform<bool>,
                          offen: Uniform<bool>,
                          addr64: Uniform<bool>,
                          lane: inputs::Lane,
                          part: inputs::Part,
                          size: inputs::Size,
                          processor: inputs::Processor| {
        let (index, own) = (idxen.then_some(vaddr[0]), if offen { vaddr[usize::from(idxen)] } else { 0 });
        let access = BufferAccess { index, offset: add(own, offset + 4 * part), scalar_offset: soffset, size, lane };
        let (address, in_range) = Buffer::new(srsrc, processor).locate(access, processor);
        let moved = field(add(address.0, join(vaddr[1], vaddr[0])), 0, 48);
        if addr64 { (GlobalWord(moved), InRange(true)) } else { (address, in_range) }
    });

/// An address for the whole wave, whose lowest bits do not count.
pub const SCALAR: Opaque =
    semantics::describe!(|sbase: u64,
                          soffset: u32,
                          offset: i64,
                          scale_offset: bool,
                          size: inputs::Size,
                          processor: inputs::Processor| {
        let offset = scalar_offset(mul(soffset, if scale_offset { size } else { 1 }), offset, processor);
        Global(sbase.wrapping_add_signed(offset) & !u64::from(size.min(4) - 1))
    });

/// A word of a buffer for the whole wave. Only gfx8 counts the size in bytes whatever the stride.
pub const SCALAR_BUFFER: Opaque =
    semantics::describe!(|sbase: [u32; 4],
                          soffset: u32,
                          offset: i64,
                          part: inputs::Part,
                          size: inputs::Size,
                          processor: inputs::Processor| {
        let (buffer, size) = (Buffer::new(sbase, processor), u64::from(size));
        let offset = (scalar_offset(soffset, offset, processor) as u64 & !(size - 1)) + 4 * u64::from(part);
        let unit = if processor.has::<crate::features::gfx8>() { 1 } else { buffer.stride.max(1) };
        (GlobalWord(buffer.base + offset), InRange(offset + size <= buffer.records * unit))
    });

/// An address in LDS.
pub const LDS: Opaque =
    semantics::describe!(|addr: u32, offset: Uniform<u32>, m0: inputs::M0, processor: inputs::Processor| {
        (Shared(add(addr, offset)), below_m0(add(addr, offset), m0, processor))
    });

macro_rules! lds_pair {
    ($elements:literal) => {
        semantics::describe!(|addr: u32,
                              offset0: Uniform<u32>,
                              offset1: Uniform<u32>,
                              part: inputs::Part,
                              size: inputs::Size,
                              m0: inputs::M0,
                              processor: inputs::Processor| {
            let address = add(addr, $elements * size * if part == 0 { offset0 } else { offset1 });
            (SharedHalf(address), below_m0(address, m0, processor))
        })
    };
}

/// Two addresses in LDS, whose offsets count elements.
pub const LDS_PAIR: Opaque = lds_pair!(1);

/// The same, with offsets that count 64 elements.
pub const LDS_FAR_PAIR: Opaque = lds_pair!(64);

/// The address of a source in LDS, and then that of the value that it changes. The words between them are counted by
/// the offset's lower 15 bits or, if its top bit is set, by the address's upper 15.
pub const LDS_SOURCE_PAIR: Opaque =
    semantics::describe!(|addr: u32, offset: u32, part: inputs::Part, m0: inputs::M0, processor: inputs::Processor| {
        let (own, words) = if bit(offset, 15) { (field(addr, 0, 17), addr >> 17) } else { (addr, offset) };
        let address = own.wrapping_add_signed(if part == 0 { 4 * field(words as i32, 0, 15) } else { 0 });
        (SharedHalf(address), below_m0(address, m0, processor))
    });

/// The address in the lower half of M0.
pub const LDS_AT_M0: Opaque = semantics::describe!(|offset: u32, m0: inputs::M0| Shared(field(m0, 0, 16) + offset));

/// The same, and four bytes for each lane below this one.
pub const LDS_BY_LANE: Opaque = semantics::describe!(|offset: u32, m0: inputs::M0, lane: inputs::Lane| {
    Shared(field(m0, 0, 16) + offset + 4 * lane)
});
