//! Buffer descriptors, and the other steps of addressing.

use opsmith_core::Target;
use opsmith_semantics::{GlobalWord, InRange, Store, bit, field, join};

use crate::prelude::*;

/// What the four words of a buffer's descriptor say about addresses.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    /// Where it starts.
    pub base: u64,
    /// The bytes from one record to the next.
    pub stride: u64,
    /// Its size, in records or in bytes.
    pub records: u64,
    /// The bytes of a record that stay together, and the records that are interleaved. Both are 0 if none are.
    pub swizzle: (u64, u64),
    /// Whether the lane's number is added to the index.
    pub adds_lane: bool,
    /// From gfx10 on: what is checked against the size.
    check: u32,
}

impl Buffer {
    /// Reads a descriptor.
    pub fn new([low, high, records, last]: [u32; 4], target: &Target) -> Self {
        if target.has::<features::gfx1250_insts>() {
            let (first, second) = (join(high, low), join(last, records));
            let records = first >> 57 | field(second, 0, 38) << 7;
            let (base, stride) = (field(first, 0, 57), field(second, 44, 14));
            return Self {
                base,
                stride,
                records,
                swizzle: (0, 0),
                adds_lane: false,
                check: u32::from(stride == 0) * 3,
            };
        }
        let element = match field(high, 30, 2) {
            size @ 1.. if target.has::<features::gfx11_insts>() => 2 << size,
            0 | 1 => 0,
            _ if target.has::<features::gfx9_insts>() => 4,
            _ => 2 << field(last, 19, 2),
        };
        Self {
            base: join(field(high, 0, 16), low),
            stride: field(high, 16, 14).into(),
            records: records.into(),
            swizzle: (element, if element == 0 { 0 } else { 8 << field(last, 21, 2) }),
            adds_lane: bit(last, 23),
            check: field(last, 28, 2),
        }
    }

    /// The descriptor of a wave's scratch memory at `base`, in which the words of `lanes` lanes are interleaved.
    pub fn for_scratch(base: u64, lanes: u32, target: &Target) -> [u32; 4] {
        let swizzled = if target.has::<features::gfx11_insts>() { 1 << 30 } else { 1 << 31 };
        let element = if target.has::<features::gfx9_insts>() { 0 } else { 1 << 19 };
        let unchecked = if target.has::<features::gfx10_insts>() { 2 << 28 } else { 0 };
        [
            base as u32,
            (base >> 32) as u32 | swizzled,
            u32::MAX,
            element | (lanes / 8).ilog2() << 21 | 1 << 23 | unchecked,
        ]
    }

    /// Where `size` bytes lie that are `offset` into a record, if there is an index, and else into the buffer.
    pub fn locate(self, access: BufferAccess, target: &Target) -> (GlobalWord<u64>, InRange<bool>) {
        let BufferAccess { index: given, offset, scalar_offset, size, lane } = access;
        let index = u64::from(given.unwrap_or(0).wrapping_add(if self.adds_lane { lane } else { 0 }));
        let (offset, scalar_offset) = (u64::from(offset), u64::from(scalar_offset));
        let within = match self.swizzle {
            (0, _) | (_, 0) => index * self.stride + offset,
            (element, together) => {
                let start = index / together * self.stride + offset / element * element;
                start * together + index % together * element + offset % element
            }
        };
        let (swizzled, end) = (self.swizzle.0 != 0, offset + u64::from(size));
        let (has_record, has_bytes) = (index < self.records, |end| end <= self.records);
        let in_range = match self.check {
            _ if !target.has::<features::gfx10_insts>() => match self.stride {
                _ if swizzled && self.adds_lane => true,
                1.. if target.has::<features::gfx8>() && !swizzled => {
                    has_bytes(within + u64::from(size) + scalar_offset)
                }
                1.. if given.is_some() => has_record,
                _ if target.has::<features::gfx8_insts>() => has_bytes(end + scalar_offset),
                _ => has_bytes(end),
            },
            1 => has_record,
            2 => self.records != 0,
            3 if !swizzled || self.stride == 0 => has_bytes(end + scalar_offset),
            _ => has_record && end <= self.stride,
        };
        (GlobalWord(self.base.wrapping_add(scalar_offset).wrapping_add(within)), InRange(in_range))
    }
}

/// What an instruction says about one word of an access to a buffer.
#[derive(Clone, Copy, Debug)]
pub struct BufferAccess {
    /// The record.
    pub index: Option<u32>,
    /// The bytes into it.
    pub offset: u32,
    /// Bytes that are added to the base.
    pub scalar_offset: u32,
    /// The bytes that are moved.
    pub size: u32,
    /// The lane's number.
    pub lane: u32,
}

/// A scalar access's offset in bytes. Before gfx8, its constant counts words.
#[inline]
pub fn scalar_offset(register: u32, constant: i64, target: &Target) -> i64 {
    i64::from(register) + if target.has::<features::gfx8_insts>() { constant } else { 4 * constant }
}

/// A flat or global address. On gfx1250, what a VGPR adds to a base has a sign, and may count elements of `scale` bytes.
#[inline]
pub fn flat_address(vector: u64, base: u64, offset: i64, scale: Option<u32>, target: &Target) -> u64 {
    let signed = base != 0 && target.has::<features::gfx1250_insts>();
    let added = if signed { (i64::from(vector as i32) * i64::from(scale.unwrap_or(1))) as u64 } else { vector };
    base.wrapping_add_signed(offset).wrapping_add(added)
}

/// Changes a value in memory by a `source` there. That is stored back first, in case both are the same.
#[inline]
pub fn from_second_place<T: Copy>([source, old]: [T; 2], function: impl Fn(T, T) -> T) -> Store<[T; 2]> {
    Store([source, function(old, source)])
}

/// Whether an address in LDS is below M0, on the processors that check.
#[inline]
pub fn below_m0(address: u32, m0: u32, target: &Target) -> InRange<bool> {
    InRange(address < m0 || !target.has::<features::lds_needs_m0>())
}
