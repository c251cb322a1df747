//! The hardware registers of a wave, and the messages that it can send.

use opsmith_core::{Cursor, Kind, Operand, ParseError, Reading, Site, Target, Text, operand_type};

use super::control::BITS16;
use super::names::{Names, names};
use crate::prelude::*;

const REGISTERS: Names = names! {
    gfx12.. => {
        HW_REG_WAVE_MODE = 1, HW_REG_WAVE_STATUS = 2, HW_REG_WAVE_STATE_PRIV = 4, HW_REG_WAVE_GPR_ALLOC = 5,
        HW_REG_WAVE_LDS_ALLOC = 6, HW_REG_PERF_SNAPSHOT_DATA = 10, HW_REG_PERF_SNAPSHOT_PC_LO = 11,
        HW_REG_PERF_SNAPSHOT_PC_HI = 12, HW_REG_PERF_SNAPSHOT_DATA1 = 15, HW_REG_PERF_SNAPSHOT_DATA2 = 16,
        HW_REG_WAVE_EXCP_FLAG_PRIV = 17, HW_REG_WAVE_EXCP_FLAG_USER = 18, HW_REG_WAVE_TRAP_CTRL = 19,
        HW_REG_WAVE_SCRATCH_BASE_LO = 20, HW_REG_WAVE_SCRATCH_BASE_HI = 21, HW_REG_WAVE_HW_ID1 = 23,
        HW_REG_WAVE_HW_ID2 = 24, HW_REG_WAVE_SCHED_MODE = 26, HW_REG_SHADER_CYCLES_LO = 29,
        HW_REG_SHADER_CYCLES_HI = 30, HW_REG_WAVE_DVGPR_ALLOC_LO = 31, HW_REG_WAVE_DVGPR_ALLOC_HI = 32,
    }
    gfx6.. => { HW_REG_MODE = 1, HW_REG_STATUS = 2, HW_REG_GPR_ALLOC = 5, HW_REG_LDS_ALLOC = 6, HW_REG_IB_STS = 7 }
    ..gfx12 => { HW_REG_TRAPSTS = 3 }
    ..gfx10 => { HW_REG_HW_ID = 4 }
    gfx9..gfx12 => { HW_REG_SH_MEM_BASES = 15 }
    gfx9..gfx11 => { HW_REG_TBA_LO = 16, HW_REG_TBA_HI = 17, HW_REG_TMA_LO = 18, HW_REG_TMA_HI = 19 }
    gfx940_insts => {
        HW_REG_XCC_ID = 20, HW_REG_SQ_PERF_SNAPSHOT_DATA = 21, HW_REG_SQ_PERF_SNAPSHOT_DATA1 = 22,
        HW_REG_SQ_PERF_SNAPSHOT_PC_LO = 23, HW_REG_SQ_PERF_SNAPSHOT_PC_HI = 24,
    }
    gfx10.. => { HW_REG_HW_ID1 = 23, HW_REG_HW_ID2 = 24 }
    gfx10..gfx12 => { HW_REG_FLAT_SCR_LO = 20, HW_REG_FLAT_SCR_HI = 21 }
    gfx10 => { HW_REG_HW_ID = 23, HW_REG_POPS_PACKER = 25 }
    all(gfx10, not(gfx10_3_insts)) => { HW_REG_XNACK_MASK = 22 }
    all(gfx10_3_insts, ..gfx12) => { HW_REG_SHADER_CYCLES = 29 }
    gfx11 => { HW_REG_PERF_SNAPSHOT_PC_LO = 18, HW_REG_PERF_SNAPSHOT_PC_HI = 19, HW_REG_PERF_SNAPSHOT_DATA = 27 }
    gfx12.. => {
        HW_REG_STATE_PRIV = 4, HW_REG_EXCP_FLAG_PRIV = 17, HW_REG_EXCP_FLAG_USER = 18, HW_REG_TRAP_CTRL = 19,
        HW_REG_SCRATCH_BASE_LO = 20, HW_REG_SCRATCH_BASE_HI = 21, HW_REG_DVGPR_ALLOC_LO = 31, HW_REG_DVGPR_ALLOC_HI = 32,
    }
    gfx1250_insts => { HW_REG_IB_STS2 = 28, HW_REG_XNACK_STATE_PRIV = 33, HW_REG_XNACK_MASK = 34 }
};

const MESSAGES: Names = names! {
    gfx6.. => { MSG_INTERRUPT = 1 }
    ..gfx11 => { MSG_GS = 2, MSG_GS_DONE = 3, MSG_SYSMSG = 15 }
    gfx8..gfx11 => { MSG_SAVEWAVE = 4 }
    gfx9.. => { MSG_GS_ALLOC_REQ = 9 }
    gfx9..gfx12 => { MSG_STALL_WAVE_GEN = 5, MSG_HALT_WAVES = 6 }
    gfx9..gfx11 => { MSG_ORDERED_PS_DONE = 7, MSG_EARLY_PRIM_DEALLOC = 8, MSG_GET_DOORBELL = 10 }
    gfx10 => { MSG_GET_DDID = 11 }
    gfx11.. => {
        MSG_HS_TESSFACTOR = 2, MSG_DEALLOC_VGPRS = 3, MSG_RTN_GET_DOORBELL = 128, MSG_RTN_GET_DDID = 129,
        MSG_RTN_GET_TMA = 130, MSG_RTN_GET_REALTIME = 131, MSG_RTN_SAVE_WAVE = 132, MSG_RTN_GET_TBA = 133,
        MSG_RTN_GET_TBA_TO_PC = 134,
    }
    gfx12.. => { MSG_RTN_GET_SE_AID_ID = 135 }
    gfx1250_insts => { MSG_SAVEWAVE_HAS_TDM = 10, MSG_RTN_GET_CLUSTER_BARRIER_STATE = 136 }
};

const GEOMETRY_OPERATIONS: Names = names! {
    ..gfx11 => { GS_OP_NOP = 0, GS_OP_CUT = 1, GS_OP_EMIT = 2, GS_OP_EMIT_CUT = 3 }
};
const SYSTEM_OPERATIONS: Names = names! {
    ..gfx11 => { SYSMSG_OP_ECC_ERR_INTERRUPT = 1, SYSMSG_OP_REG_RD = 2, SYSMSG_OP_TTRACE_PC = 4 }
    ..gfx9 => { SYSMSG_OP_HOST_TRAP_ACK = 3 }
};

operand_type! {
    /// Some bits of a hardware register.
    pub struct HardwareBits(u16) = Kind { print: print_hardware_bits, parse: parse_hardware_bits, ..BITS16 };
    /// A message to the hardware around the wave. Up to gfx10, some have an operation and a stream.
    pub struct Message(u16) = Kind { print: print_message, parse: parse_message, ..Kind::NUMBER };
}

impl Message {
    /// Gives the wave's VGPRs back before its stores have finished, from gfx11 on.
    pub const DEALLOC_VGPRS: Self = Self(3);
}

impl HardwareBits {
    /// The number of MODE.
    pub const MODE: u16 = 1;
    /// The number of TRAPSTS, before gfx12.
    pub const TRAP_STATUS: u16 = 3;
    /// The numbers of the registers of gfx12 that hold status and exception flags.
    pub const STATUSES: [u16; 4] = [2, 4, 17, 18];

    /// `width` bits of the register `id`, from the bit `offset` on. Each number wraps around in its own field.
    pub const fn new(id: u16, offset: u16, width: u16) -> Self {
        Self(id & 0x3f | (offset & 0x1f) << 6 | width.wrapping_sub(1) << 11)
    }

    /// What `target` calls the register, if it has one with this number.
    pub fn name(self, target: &Target) -> Option<&'static str> {
        REGISTERS.name(self.parts()[0].into(), target)
    }

    /// The register, the first bit and the number of bits.
    pub const fn parts(self) -> [u16; 3] {
        [self.0 & 0x3f, self.0 >> 6 & 0x1f, (self.0 >> 11) + 1]
    }
}

fn print_hardware_bits(text: &mut Text, site: Site<'_>) {
    let [id, range @ ..] = HardwareBits(site.operand().number() as u16).parts().map(i64::from);
    text.str("hwreg(");
    REGISTERS.print(text, id, site.target);
    for number in range.into_iter().filter(|_| range != [0, 32]) {
        text.str(", ");
        text.decimal(number);
    }
    text.str(")");
}

fn parse_hardware_bits(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    if cursor.eat("{") {
        return parse_hardware_fields(cursor);
    }
    if !cursor.eat_call("hwreg") {
        return cursor.integer().map(Operand::integer);
    }
    let id = REGISTERS.parse(cursor, "a hardware register", 0x3f, reading.target)?;
    let (mut offset, mut width) = (0, 32);
    if cursor.eat(",") {
        offset = cursor.integer_in("the first bit", 0, 31)?;
        cursor.expect(",")?;
        width = cursor.integer_in("the number of bits", 1, 32)?;
    }
    cursor.expect(")")?;
    Ok(Operand::integer(HardwareBits::new(id as u16, offset as u16, width as u16).0.into()))
}

/// Reads the rest of `{id: 1, offset: 2, size: 3}`. The fields may come in any order, and only `id` is needed.
fn parse_hardware_fields(cursor: &mut Cursor<'_>) -> Result<Operand, ParseError> {
    const RANGES: [(i64, i64); 3] = [(0, 0x3f), (0, 31), (1, 32)];
    const FIELDS: [&str; 3] = ["id", "offset", "size"];
    let mut given = [None; 3];
    loop {
        let start = *cursor;
        let field = cursor.one_of("`id`, `offset` or `size`", &FIELDS)?;
        cursor.expect(":")?;
        let value = cursor.integer_in(FIELDS[field], RANGES[field].0, RANGES[field].1)?;
        if given[field].replace(value as u16).is_some() {
            return Err(start.error("this field is given twice"));
        }
        if !cursor.eat(",") {
            break;
        }
    }
    let [Some(id), offset, size] = given else { return Err(cursor.expected("the field `id`")) };
    cursor.expect("}")?;
    Ok(Operand::integer(HardwareBits::new(id, offset.unwrap_or(0), size.unwrap_or(32)).0.into()))
}

/// The parts of a message.
#[derive(Clone, Copy)]
struct Parts {
    id: i64,
    operation: i64,
    stream: i64,
}

impl Parts {
    const GS: i64 = 2;
    const GS_DONE: i64 = 3;
    const SYSMSG: i64 = 15;

    /// From gfx11 on, the number of a message also takes the bits of the operation.
    fn highest_id(target: &Target) -> i64 {
        if target.has::<condition!(gfx11..)>() { 0xff } else { 0xf }
    }

    fn of(bits: i64, target: &Target) -> Self {
        match Self::highest_id(target) {
            0xf => Self { id: bits & 0xf, operation: bits >> 4 & 7, stream: bits >> 8 & 3 },
            highest => Self { id: bits & highest, operation: 0, stream: 0 },
        }
    }

    fn bits(self) -> i64 {
        self.id | self.operation << 4 | self.stream << 8
    }

    /// The operations of the message, if it needs one.
    fn operations(self, target: &Target) -> Option<Names> {
        match self.id {
            _ if target.has::<condition!(gfx11..)>() => None,
            Self::GS | Self::GS_DONE => Some(GEOMETRY_OPERATIONS),
            Self::SYSMSG => Some(SYSTEM_OPERATIONS),
            _ => None,
        }
    }

    fn has_stream(self) -> bool {
        matches!(self.id, Self::GS | Self::GS_DONE) && self.operation != 0
    }

    /// Whether the message exists, with this operation and this stream.
    fn is_known(self, target: &Target) -> bool {
        let operation = self.operations(target).map_or(self.operation == 0, |operations| {
            operations.name(self.operation, target).is_some() && (self.id, self.operation) != (Self::GS, 0)
        });
        MESSAGES.name(self.id, target).is_some() && operation && (self.stream == 0 || self.has_stream())
    }
}

fn print_message(text: &mut Text, site: Site<'_>) {
    let (bits, target) = (site.operand().number(), site.target);
    let parts = Parts::of(bits, target);
    if parts.bits() != bits {
        return text.decimal(bits);
    }
    text.str("sendmsg(");
    if parts.is_known(target) {
        MESSAGES.print(text, parts.id, target);
        if let Some(operations) = parts.operations(target) {
            text.str(", ");
            operations.print(text, parts.operation, target);
        }
        if parts.has_stream() {
            text.str(", ");
            text.decimal(parts.stream);
        }
    } else {
        text.separated(", ", [parts.id, parts.operation, parts.stream], Text::decimal);
    }
    text.str(")");
}

/// A message that is given by name must be a known one. One that is given by number only has to fit.
fn parse_message(cursor: &mut Cursor<'_>, reading: &mut Reading<'_>) -> Result<Operand, ParseError> {
    if !cursor.eat_call("sendmsg") {
        return cursor.integer().map(Operand::integer);
    }
    let (start, target) = (*cursor, reading.target);
    let named = MESSAGES.number(cursor.peek_word(), target).is_some();
    let id = MESSAGES.parse(cursor, "a message", Parts::highest_id(target), target)?;
    let mut parts = Parts { id, operation: 0, stream: 0 };
    let operations = parts.operations(target);
    if named && operations.is_some() != (cursor.peek() == b',') {
        let rule = if operations.is_some() { "needs an operation" } else { "takes no operation" };
        return Err(cursor.error(format_args!("this message {rule}")));
    }
    if cursor.eat(",") {
        parts.operation = operations.unwrap_or(Names(&[])).parse(cursor, "an operation", 7, target)?;
        if (!named || parts.has_stream()) && cursor.eat(",") {
            parts.stream = cursor.integer_in("the stream", 0, 3)?;
        }
    }
    if named && !parts.is_known(target) {
        return Err(start.error("this message has no such operation"));
    }
    cursor.expect(")").map(|()| Operand::integer(parts.bits()))
}
