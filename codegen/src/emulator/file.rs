//! Launches as JSON. `docs/emulator.md` has the format.

use std::io::{self, Write};

use opsmith_semantics::{Element, FloatFormat, Rounding, field};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Argument, Launch};
use crate::asm::decode_text;

const MAX_BYTES: u64 = 1 << 32;

/// What is wrong with a launch file, with its line and column or its argument.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LaunchFileError(String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    kernel: String,
    grid: [u32; 3],
    block: [u32; 3],
    dims: Option<u32>,
    #[serde(default)]
    global_offset: [u64; 3],
    #[serde(default)]
    dynamic_shared: u32,
    #[serde(default)]
    args: Vec<WrittenArgument>,
    #[serde(default, rename = "name")]
    _label: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenArgument {
    #[serde(rename = "type")]
    element: Option<Type>,
    value: Option<Value>,
    buffer: Option<Vec<Value>>,
    buffer_len: Option<u64>,
    local_bytes: Option<u32>,
    null: bool,
    // These are for whoever judges the results.
    #[serde(rename = "expect")]
    _expect: IgnoredAny,
    #[serde(rename = "ulp")]
    _ulp: IgnoredAny,
    #[serde(rename = "abs")]
    _abs: IgnoredAny,
    #[serde(rename = "rel")]
    _rel: IgnoredAny,
    #[serde(rename = "signed_zero")]
    _signed_zero: IgnoredAny,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

impl Type {
    fn element(self) -> Element {
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Element::Signed,
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Element::Unsigned,
            Self::F16 => Element::Float(FloatFormat::F16),
            Self::Bf16 => Element::Float(FloatFormat::BF16),
            Self::F32 => Element::Float(FloatFormat::F32),
            Self::F64 => Element::Float(FloatFormat::F64),
        }
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// An integer may be written with or without a sign, as long as it fits.
    fn code(self, written: &Value) -> Option<u64> {
        let bits = 8 * self.size();
        let Element::Float(format) = self.element() else {
            let integer = written.as_number()?.as_i128()?;
            return (-1 << (bits - 1)..1 << bits).contains(&integer).then_some(integer as u64);
        };
        let named = || NAMED.iter().find(|(name, _)| written == name).map(|(_, value)| *value);
        Some(format.encode(written.as_f64().or_else(named)?, Rounding::Nearest))
    }

    fn bytes(self, values: &[Value]) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::with_capacity(values.len() * self.size());
        for value in values {
            let code =
                self.code(value).ok_or_else(|| format!("{value} is no {}", format!("{self:?}").to_lowercase()))?;
            bytes.extend(&code.to_le_bytes()[..self.size()]);
        }
        Ok(bytes)
    }

    fn value(self, bytes: &[u8]) -> Value {
        let code = bytes.iter().rfold(0, |code, &byte| code << 8 | u64::from(byte));
        let value = match self.element() {
            Element::Float(format) => format.decode(code),
            Element::Signed => return field(code as i64, 0, 8 * self.size() as u32).into(),
            Element::Unsigned | Element::Bool => return code.into(),
        };
        let is_it = |other: f64| {
            other == value || (other.is_nan() && value.is_nan() && other.is_sign_negative() == value.is_sign_negative())
        };
        NAMED.iter().find(|(_, other)| is_it(*other)).map_or(value.into(), |(name, _)| (*name).into())
    }
}

const NAN: f64 = f64::from_bits(0x7ff8 << 48);
const NAMED: [(&str, f64); 4] = [("inf", f64::INFINITY), ("-inf", f64::NEG_INFINITY), ("nan", NAN), ("-nan", -NAN)];

enum Held {
    Value(Vec<u8>),
    Buffer(Type, Vec<u8>),
    Shared(u32),
    Null,
}

impl WrittenArgument {
    /// `room` is how many bytes the buffers may still take.
    fn read(self, room: &mut u64) -> Result<Held, String> {
        let Self { element, value, buffer, buffer_len, local_bytes, null, .. } = self;
        let is_buffer = buffer.is_some() || buffer_len.is_some();
        if [value.is_some(), is_buffer, local_bytes.is_some(), null].into_iter().filter(|&given| given).count() != 1 {
            return Err("give exactly one of `value`, `buffer` or `buffer_len`, `local_bytes`, and `null`".into());
        }
        if value.is_none() && !is_buffer {
            return Ok(local_bytes.map_or(Held::Null, Held::Shared));
        }
        let element = element.ok_or("it needs a `type`")?;
        if let Some(value) = value {
            let mut bytes = element.bytes(value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice))?;
            if bytes.len() == 3 * element.size() {
                bytes.resize(4 * element.size(), 0);
            }
            return Ok(Held::Value(bytes));
        }
        let given = element.bytes(&buffer.unwrap_or_default())?;
        let size = buffer_len.map_or(given.len() as u64, |count| count.saturating_mul(element.size() as u64));
        *room = room.checked_sub(size).ok_or_else(|| format!("the buffers take more than {MAX_BYTES} bytes"))?;
        Ok(Held::Buffer(
            element,
            match given.len() as u64 {
                0 => vec![0; size as usize],
                longer if longer > size => return Err("`buffer` has more elements than `buffer_len`".into()),
                _ => given.into_iter().cycle().take(size as usize).collect(),
            },
        ))
    }
}

/// A launch that was read from JSON. It owns its buffers.
pub struct LaunchFile {
    settings: Written,
    arguments: Vec<Held>,
}

impl LaunchFile {
    /// Reads the bytes of a file.
    pub fn parse(file: &[u8]) -> Result<Self, LaunchFileError> {
        let settings = serde_json::from_str(&decode_text(file));
        let mut settings: Written = settings.map_err(|error| LaunchFileError(error.to_string()))?;
        let mut room = MAX_BYTES;
        let arguments = std::mem::take(&mut settings.args).into_iter().enumerate().map(|(index, written)| {
            written.read(&mut room).map_err(|message| LaunchFileError(format!("argument {index}: {message}")))
        });
        Ok(Self { arguments: arguments.collect::<Result<_, _>>()?, settings })
    }

    /// The name of the kernel to run.
    pub fn kernel(&self) -> &str {
        &self.settings.kernel
    }

    /// The launch, which writes to this file's buffers.
    pub fn launch(&mut self) -> Launch<'_> {
        let Written { grid, block, dims, global_offset, dynamic_shared, .. } = self.settings;
        let arguments = self.arguments.iter_mut().map(|held| match held {
            Held::Value(bytes) => Argument::Value(bytes.clone()),
            Held::Buffer(_, bytes) => Argument::Buffer(bytes),
            Held::Shared(bytes) => Argument::Shared(*bytes),
            Held::Null => Argument::Null,
        });
        let usual = Launch::new(grid, block);
        Launch {
            arguments: arguments.collect(),
            dims: dims.unwrap_or(usual.dims),
            global_offset,
            dynamic_shared,
            ..usual
        }
    }

    /// Writes `{"args": [..]}`, with the values of each buffer and `null` for any other argument.
    pub fn write_results(&self, out: impl Write) -> io::Result<()> {
        struct Values<'a>(Type, &'a [u8]);
        impl serde::Serialize for Values<'_> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.1.chunks(self.0.size()).map(|bytes| self.0.value(bytes)))
            }
        }
        #[derive(serde::Serialize)]
        struct Results<'a> {
            args: Vec<Option<Values<'a>>>,
        }
        let buffers = self.arguments.iter().map(|held| match held {
            Held::Buffer(element, bytes) => Some(Values(*element, bytes)),
            _ => None,
        });
        let mut out = io::BufWriter::new(out);
        serde_json::to_writer(&mut out, &Results { args: buffers.collect() })?;
        writeln!(out).and_then(|()| out.flush())
    }
}
