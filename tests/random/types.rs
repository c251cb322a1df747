//! Random types and constants.

use opsmith_codegen::ir::{Type, float_code};

use crate::kernel::Generator;

/// How the name of an intrinsic ends for this type.
pub fn suffix(ty: Type) -> String {
    let lane = if ty.lane() == Type::BF16 {
        "bf"
    } else if ty.is_float() {
        "f"
    } else {
        "i"
    };
    let lanes = if ty.is_vector() { format!("v{}", ty.lanes) } else { String::new() };
    format!("{lanes}{lane}{}", ty.lane_bits())
}

/// The constant with this text in each lane.
pub fn splat(ty: Type, lane: impl std::fmt::Display) -> String {
    if ty.is_vector() { format!("splat ({} {lane})", ty.lane()) } else { lane.to_string() }
}

impl Generator<'_> {
    pub fn int_type(&mut self) -> Type {
        let bits = if self.is_exotic && self.chance(12) {
            self.pick(&[3, 24, 33, 48, 65, 96, 128])
        } else {
            self.pick(&[1, 8, 16, 32, 32, 32, 32, 64, 64])
        };
        Type::int_of(bits)
    }

    pub fn float_type(&mut self) -> Type {
        if self.is_exotic && self.chance(6) {
            Type::BF16
        } else {
            self.pick(&[Type::F16, Type::F32, Type::F32, Type::F32, Type::F64])
        }
    }

    pub fn lanes(&mut self) -> u8 {
        if self.chance(6) { self.pick(&[2, 2, 3, 4, 4, 8]) } else { 1 }
    }

    pub fn any_type(&mut self) -> Type {
        let lane = if self.chance(3) { self.float_type() } else { self.int_type() };
        lane.with_lanes(if lane.is_odd_int() { 1 } else { self.lanes() })
    }

    /// A type of up to 16 bytes whose bits fill them.
    pub fn memory_type(&mut self) -> Type {
        loop {
            let ty = self.any_type();
            if ty.lane_bits().is_multiple_of(8) && ty.bytes() <= 16 {
                return ty;
            }
        }
    }

    pub fn constant(&mut self, ty: Type) -> String {
        if ty.is_vector() {
            let lanes: Vec<_> = (0..ty.lanes).map(|_| format!("{} {}", ty.lane(), self.constant(ty.lane()))).collect();
            return format!("<{}>", lanes.join(", "));
        } else if ty.is_float() {
            let number = match self.random.u8(..4) {
                0 => self.pick(&[0.0, -0.0, 0.5, 1.0, -1.0, 2.0, 4.0, f64::INFINITY, 1e-40, 6e-8]),
                1 => f64::from(self.random.i16(..)),
                _ => self.random.f64() * 8.0 - 4.0,
            };
            return match ty {
                Type::F16 => format!("0xH{:04X}", float_code(ty, number)),
                Type::BF16 => format!("0xR{:04X}", float_code(ty, number)),
                Type::F32 => format!("0x{:016X}", f64::from(number as f32).to_bits()),
                _ => format!("0x{:016X}", number.to_bits()),
            };
        }
        let bits = match self.random.u8(..5) {
            0 | 1 => self.random.i128(-17..66) as u128,
            2 => (1_u128 << self.random.u32(..ty.bits())).wrapping_sub(self.random.u128(..2)),
            3 => self.random.u128(..) >> self.random.u32(96..128),
            _ => self.random.u128(..),
        };
        (bits & u128::MAX >> (128 - ty.bits())).to_string()
    }
}
