//! The addresses, data and modifiers of image instructions.

use opsmith_core::prelude::*;
use opsmith_core::{
    Cursor, Inst, Kind, Name, Operand, OperandType, ParseError, Reading, Related, Room, Site, Target, Text, Values,
    View, Width, Widths, operand_type,
};
use tinyvec::ArrayVec;

use super::build::V;
use super::memory::{returns, varying_vgprs};
use super::parse::{parse_plain, register};
use super::print::print_register;
use super::register::registers;
use crate::codes::{AGPRS, VGPRS};
use crate::{features, purposes};

/// What an image address is made of: a sum of these is the parameter of [`ImageAddress`].
pub mod address {
    /// The coordinates that `dim` asks for.
    pub const XYZ: u16 = 1;
    /// A mip level, a level of detail, or a clamp on it.
    pub const LEVEL: u16 = 1 << 1;
    /// An offset in texels.
    pub const OFFSET: u16 = 1 << 2;
    /// A bias on the level of detail.
    pub const BIAS: u16 = 1 << 3;
    /// A depth to compare with.
    pub const DEPTH: u16 = 1 << 4;
    /// The derivatives of the coordinates, as f32.
    pub const SLOPES: u16 = 1 << 5;
    /// The same as f16.
    pub const SLOPES16: u16 = 1 << 6;
    /// A ray, and a 32-bit pointer to the node that it is tested against.
    pub const RAY: u16 = 1 << 7;
    /// That pointer has 64 bits.
    pub const FAR: u16 = 1 << 8;
    /// The base of a hierarchy, a ray with a mask of instances, and the offset of a node.
    pub const ONE_NODE: u16 = 1 << 9;
    /// The same with the offsets of two nodes.
    pub const TWO_NODES: u16 = 1 << 10;
}

/// Each kind of image: its name, its coordinates, and how many of those have derivatives.
const DIMENSIONS: [(&str, u8, u8); 8] = [
    ("1D", 1, 1),
    ("2D", 2, 2),
    ("3D", 3, 3),
    ("CUBE", 3, 2),
    ("1D_ARRAY", 2, 1),
    ("2D_ARRAY", 3, 2),
    ("2D_MSAA", 3, 2),
    ("2D_MSAA_ARRAY", 4, 2),
];
const DIMENSION_PREFIX: &str = "SQ_RSRC_IMG_";

const DATA_MODIFIERS: &[Name] = &[Name::new("dmask"), Name::new("d16"), Name::new("tfe")];
const ADDRESS_MODIFIERS: &[Name] = &[Name::new("dim"), Name::new("a16")];

fn data_width(channels: u32, [_, short, status, _]: &Related, target: &Target) -> u8 {
    let packed = short.number() != 0 && !target.has::<features::unpacked_d16>();
    channels.div_ceil(if packed { 2 } else { 1 }) as u8 + u8::from(status.number() != 0)
}

fn masked_width(related: &Related, target: &Target) -> u8 {
    data_width(related[0].number().count_ones().max(1), related, target)
}

/// How many registers an atomic writes of an operand that holds so many `values`. With a status word after them, all do
/// count.
fn overwritten(view: View<'_>, index: usize, values: u8) -> u8 {
    let ([_, _, status, _], width) = (view.related(index), view.operands[index].width());
    if status.number() == 0 { u8::from(returns(view)) * width / values } else { width }
}

fn gathers_samples(target: &Target) -> bool {
    target.has::<features::gfx11_insts>()
}

const fn channels(expected: &'static str, accepts: fn(i64, &Target) -> bool) -> Kind {
    Kind { expected, accepts: Some(accepts), ..*Channels::KIND }
}

operand_type! {
    /// One register for each channel of `dmask`, or for two with `d16`, and one more with `tfe`.
    pub struct ImageData = Kind { values: Values::Coded(&[VGPRS, AGPRS]), ..varying_vgprs(DATA_MODIFIERS, masked_width) };
    /// The data of an atomic, which the old value replaces if the cache policy asks for it.
    pub struct ExchangedTexel = Kind { written: Some(|view, index| overwritten(view, index, 1)), ..*ImageData::KIND };
    /// The same for the two values of a compare-and-swap, of which the first is replaced.
    pub struct ComparedTexel = Kind { written: Some(|view, index| overwritten(view, index, 2)), ..*ImageData::KIND };
    /// One channel of four texels, in registers as for [`ImageData`].
    pub struct GatheredData = varying_vgprs(DATA_MODIFIERS, |related, target| data_width(4, related, target));
    /// The registers for what [`Samples`] asks for.
    pub struct SamplesData = varying_vgprs(DATA_MODIFIERS, |related, target| {
        if gathers_samples(target) { data_width(4, related, target) } else { masked_width(related, target) }
    });

    /// Which of the red, green, blue and alpha channels are moved.
    pub struct Channels(u8) = Kind {
        print: |text, site| {
            text.str("dmask:");
            text.hex(site.operand().number() as u64);
        },
        parse: |cursor, reading| {
            let (start, mask) = (*cursor, cursor.setting().and_then(|_| cursor.integer())?);
            // LLVM's listings for gfx6 and gfx7, which ours must read, can have further bits that it never encodes.
            if mask & !0xf != 0 && reading.target.has::<condition!(..gfx8)>() {
                start.warn("only the lower 4 bits of this mask are encoded")?;
                return Ok(Operand::integer(mask & 0xf));
            }
            Ok(Operand::integer(mask))
        },
        ..Kind::setting(&["dmask"])
    };
    /// The one channel that is gathered.
    pub struct OneChannel(u8) = channels("one channel: 0x1, 0x2, 0x4 or 0x8", |mask, _| mask.count_ones() == 1);
    /// What a load of several samples reads: up to gfx10 a mask of samples, and later one channel of four of them.
    pub struct Samples(u8) =
        channels(OneChannel::KIND.expected, |mask, target| mask.count_ones() == 1 || !gathers_samples(target));
    /// The size of an atomic's operand, as a mask of words.
    pub struct AtomicWords(u8) = channels("0x1 or 0x3, for 32 or 64 bits", |mask, _| matches!(mask, 1 | 3));
    /// The size of both operands of a compare-and-swap, as a mask of words.
    pub struct SwapWords(u8) = channels("0x3 or 0xf, for two values of 32 or 64 bits", |mask, _| matches!(mask, 3 | 15));

    /// The kind of image, from 0 for 1D to 7 for an array of multisampled ones. From gfx10 on it must be given.
    pub struct Dim(i16) = Kind {
        expected: "given, such as `dim:SQ_RSRC_IMG_2D`",
        accepts: Some(|dim, _| dim >= 0),
        default: Operand::integer(-1),
        print: |text, site| {
            text.str("dim:");
            text.str(DIMENSION_PREFIX);
            text.str(dimension(site.operand()).0);
        },
        parse: parse_dim,
        ..Kind::setting(&["dim"])
    };
    /// The kind of a multisampled image.
    pub struct MultisampledDim(i16) = Kind {
        expected: "`SQ_RSRC_IMG_2D_MSAA` or `SQ_RSRC_IMG_2D_MSAA_ARRAY`",
        accepts: Some(|dim, _| dimension(Operand::integer(dim)).0.contains("MSAA")),
        ..*Dim::KIND
    };
    /// The image is an array or a cube. From gfx10 on, `dim` says that.
    pub struct Da(bool) = Kind::switch(&["da", "noda"]);
    /// The coordinates count texels instead of running from 0 to 1.
    pub struct Unorm(bool) = Kind::switch(&["unorm", "nounorm"]);
    /// The descriptor has 128 bits instead of 256.
    pub struct R128(bool) = Kind::switch(&["r128", "nor128"]);
    /// The coordinates have 16 bits.
    pub struct A16(bool) = Kind::switch(&["a16", "noa16"]);
    /// The channels have 16 bits.
    pub struct D16(bool) = Kind { purposes: purposes::PARTIAL, ..Kind::switch(&["d16", "nod16"]) };
    /// The status also tells whether the level of detail was clamped.
    pub struct Lwe(bool) = Kind::switch(&["lwe", "nolwe"]);
}

fn dimension(dim: Operand) -> (&'static str, u8, u8) {
    DIMENSIONS.get(dim.number() as usize).copied().unwrap_or(DIMENSIONS[0])
}

fn parse_dim(cursor: &mut Cursor<'_>, _: &mut Reading<'_>) -> Result<Operand, ParseError> {
    cursor.setting()?;
    cursor.eat(DIMENSION_PREFIX);
    let dim = cursor.one_of("a kind of image, such as `SQ_RSRC_IMG_2D`", &DIMENSIONS.map(|(name, ..)| name))?;
    Ok(Operand::integer(dim as i64))
}

const MAX_REGISTERS: usize = 13;
type Registers = ArrayVec<[Operand; MAX_REGISTERS]>;

/// The parts of an image address, in one tuple of VGPRs or in separate ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageAddress<const PARTS: u16>(Registers);

impl<const PARTS: u16> OperandType for ImageAddress<PARTS> {
    const KIND: &'static Kind = &Kind {
        related: ADDRESS_MODIFIERS,
        print: print_address,
        parse: parse_address,
        values: Values::Coded(&[VGPRS]),
        ..registers("VGPRs", Width::Scattered(|related, target, room| widths(PARTS, related, target, room)), &[])
    };

    fn from_operand(operand: Operand) -> Self {
        Self([operand].into_iter().collect())
    }

    fn to_operand(&self) -> Operand {
        self.0.first().copied().unwrap_or_default()
    }

    fn store(&self, inst: &mut Inst, index: usize) {
        inst.operands_mut()[index] = if self.0.len() > 1 { inst.list(self.0) } else { self.to_operand() };
    }

    fn load(view: View<'_>, index: usize) -> Self {
        Self(view.list(index).iter().copied().take(MAX_REGISTERS).collect())
    }
}

impl<const PARTS: u16> From<V> for ImageAddress<PARTS> {
    fn from(tuple: V) -> Self {
        Self::from_operand(tuple.into())
    }
}

impl<const PARTS: u16, const N: usize> From<[V; N]> for ImageAddress<PARTS> {
    fn from(registers: [V; N]) -> Self {
        const { assert!(N <= MAX_REGISTERS, "an image address has at most 13 registers") };
        Self(registers.into_iter().map(Operand::from).collect())
    }
}

/// The values of an address, each with its width.
fn values(parts: u16, (coordinates, sloped): (u8, u8), short: bool) -> Widths {
    let has = |part: u16| u8::from(parts & part != 0);
    if has(address::RAY) == 1 {
        // The node, the ray's extent, its origin, its direction and the inverse of that; the last two pack into one.
        return [1 + has(address::FAR), 1, 3, 3].into_iter().chain((!short).then_some(3)).collect();
    }
    if has(address::ONE_NODE | address::TWO_NODES) == 1 {
        // The base, the ray's extent and mask, its origin, its direction, and the nodes.
        return [2, 2, 3, 3, 1 + has(address::TWO_NODES)].into_iter().collect();
    }
    let leading = has(address::OFFSET) + has(address::BIAS) + has(address::DEPTH);
    let slopes = 2 * (has(address::SLOPES) * sloped + has(address::SLOPES16) * sloped.div_ceil(2));
    let place = has(address::XYZ) * coordinates + has(address::LEVEL);
    singles(leading + slopes + if short { place.div_ceil(2) } else { place })
}

fn singles(count: u8) -> Widths {
    (0..count).map(|_| 1).collect()
}

/// The width of an address in one tuple, which needs from `least` to `most` registers. No bits record it, so the text
/// has its way, and may round it up to eight as it had to before there were tuples of five to seven.
fn tuple(least: u8, most: u8, written: u8) -> Widths {
    let fits = (least..=most).contains(&written) || (written == 8 && (5..8).contains(&most));
    [if fits { written } else { least }].into_iter().collect()
}

/// The width of each register of an address.
fn widths(parts: u16, [dim, short, ..]: &Related, target: &Target, room: Room) -> Widths {
    let total = |values: &Widths| values.iter().sum::<u8>();
    if target.has::<condition!(..gfx10)>() {
        // Only the descriptor knows the kind of image. The shortest address has one word for all of the derivatives,
        // and one for the coordinates and the level.
        let least = (parts & !(address::XYZ | address::LEVEL)).count_ones() as u8 + 1;
        let most = total(&values(parts, (3, 3), false));
        return tuple(least, most.max(4), room.written);
    }
    let (_, coordinates, sloped) = dimension(*dim);
    let mut widths = values(parts, (coordinates, sloped), short.number() != 0);
    match total(&widths) {
        all if room.capacity == 1 => return tuple(all, all, room.written),
        // While there is a layout for one tuple, it is the only one for one register.
        1 if target.has::<condition!(..gfx12)>() => widths.clear(),
        all if target.has::<features::gfx10>() => widths = singles(all),
        // From gfx11 on, the last place takes what is left.
        _ if widths.len() > room.capacity => {
            let rest = widths.drain(room.capacity - 1..).sum();
            widths.push(rest);
        }
        _ => {}
    }
    widths
}

fn print_address(text: &mut Text, site: Site<'_>) {
    match site.view.list(site.index) {
        [tuple] => print_register(text, *tuple),
        registers => {
            text.str("[");
            text.separated(", ", registers, |text, register| print_register(text, *register));
            text.str("]");
        }
    }
}

fn parse_address(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    if cursor.peek() != b'[' {
        return parse_plain(cursor, reading);
    }
    let mut registers = Registers::new();
    cursor.list(|cursor| {
        let next = register(cursor)?.ok_or_else(|| cursor.expected("a VGPR"))?;
        registers.try_push(next).map_or(Ok(()), |_| Err(cursor.error("no image address has this many registers")))
    })?;
    Ok(if let [only] = registers[..] { only } else { reading.list(registers) })
}
