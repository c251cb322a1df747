//! clang's offload bundles, plain and compressed.

use std::io::{self, Read};
use std::ops::Range;

use flate2::read::ZlibDecoder;
use object::elf::ELFMAG;
use opsmith_codegen::CompactSort;
use ruzstd::decoding::StreamingDecoder;

pub(super) const PLAIN_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// The most bytes that one compressed bundle may unpack to.
pub const MAX_BUNDLE_BYTES: u64 = 4 << 30;
/// The most bytes that the chosen code objects of a file's compressed bundles may take together.
pub const MAX_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_ENTRIES: u64 = 4096;
const MAX_ID_BYTES: u64 = 1024;
/// A bundle may be padded by so much after its last entry.
const MAX_PADDING: u64 = 1 << 16;

/// What a bundle holds for one AMDGPU target.
pub(super) struct Entry {
    /// Such as `gfx90a:xnack-`.
    pub target: String,
    /// From the start of the bundle.
    pub range: Range<u64>,
}

/// The table at the start of a plain bundle.
pub(super) struct Table {
    pub entries: Vec<Entry>,
    /// The size of the table itself.
    size: u64,
    /// Where the last entry ends, whatever it is for.
    pub end: u64,
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

fn bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn number(input: &mut impl Read, is_wide: bool) -> io::Result<u64> {
    if is_wide { bytes(input).map(u64::from_le_bytes) } else { bytes(input).map(u32::from_le_bytes).map(u64::from) }
}

/// Whether a bundle starts here. The magic also occurs as a plain string.
pub(super) fn is_plain(start: &[u8]) -> bool {
    let count = start.strip_prefix(PLAIN_MAGIC).and_then(|mut rest| number(&mut rest, true).ok());
    count.is_some_and(|count| (1..=MAX_ENTRIES).contains(&count))
}

pub(super) fn is_compressed(start: &[u8]) -> bool {
    matches!(start.strip_prefix(COMPRESSED_MAGIC), Some([1..=3, 0, 0 | 1, 0, ..]))
}

impl Table {
    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        if bytes::<{ PLAIN_MAGIC.len() }>(input)? != PLAIN_MAGIC {
            return Err(invalid("it does not start as a bundle does"));
        }
        let count = number(input, true)?;
        if count > MAX_ENTRIES {
            return Err(invalid(format!("it claims {count} entries, but the limit is {MAX_ENTRIES}")));
        }
        let mut table = Self { entries: Vec::new(), size: PLAIN_MAGIC.len() as u64 + 8, end: 0 };
        for index in 0..count {
            let (start, size, id_size) = (number(input, true)?, number(input, true)?, number(input, true)?);
            if id_size > MAX_ID_BYTES {
                return Err(invalid(format!(
                    "the name of entry {index} claims {id_size} bytes, but the limit is {MAX_ID_BYTES}"
                )));
            }
            let mut id = vec![0; id_size as usize];
            input.read_exact(&mut id)?;
            let range = start..start.saturating_add(size);
            (table.size, table.end) = (table.size + 3 * 8 + id_size, table.end.max(range.end));
            let id = String::from_utf8_lossy(&id);
            if let Some(at) = id.find("-gfx").filter(|_| size > 0 && id.contains("-amdgcn-")) {
                table.entries.push(Entry { target: id[at + 1..].to_owned(), range });
            }
        }
        table.end = table.end.max(table.size);
        table.entries.order_by_key(|entry| entry.range.start);
        let mut free = table.size;
        for Entry { target, range } in &table.entries {
            if range.start < std::mem::replace(&mut free, range.end) {
                return Err(invalid(format!("its entry for {} overlaps what comes before", target.escape_debug())));
            }
        }
        Ok(table)
    }
}

/// Unpacks the compressed bundle that `input` starts with, which has `available` bytes. `take` gets each code object's
/// entry and its bytes, and need not read them. Returns the bundle's packed size, if its header tells.
pub(super) fn unpack(
    mut input: impl Read,
    available: u64,
    take: impl FnMut(Entry, &mut dyn Read) -> io::Result<()>,
) -> io::Result<Option<u64>> {
    let [.., version, 0, method, 0] = bytes::<8>(&mut input)? else { return Err(invalid("its version is unknown")) };
    if !(1..=3).contains(&version) {
        return Err(invalid(format!("its version is {version}, but only 1 to 3 are known")));
    }
    let packed = (version > 1).then(|| number(&mut input, version > 2)).transpose()?;
    let (size, _hash) = (number(&mut input, version > 2)?, number(&mut input, true)?);
    if size > MAX_BUNDLE_BYTES {
        return Err(invalid(format!("it unpacks to {size} bytes, but the limit is {MAX_BUNDLE_BYTES}")));
    }
    if let Some(packed) = packed.filter(|&packed| packed > available) {
        return Err(invalid(format!("it claims {packed} bytes, but the file has only {available} more")));
    }
    let header_size = [20, 24, 32][usize::from(version) - 1];
    let input = input.take(packed.unwrap_or(available).saturating_sub(header_size));
    match method {
        0 => read_entries(ZlibDecoder::new(input), size, take)?,
        1 => {
            // No window need be larger than what it unpacks to, but compressors round up.
            let window = size.next_power_of_two().max(ruzstd::decoding::DEFAULT_MAX_WINDOW_SIZE);
            read_entries(
                StreamingDecoder::new_with_max_window_size(input, window).map_err(io::Error::other)?,
                size,
                take,
            )?;
        }
        _ => return Err(invalid(format!("its compression method {method} is unknown"))),
    }
    Ok(packed)
}

fn read_entries(
    mut unpacked: impl Read,
    size: u64,
    mut take: impl FnMut(Entry, &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let table = Table::read(&mut unpacked)?;
    if !(table.end..table.end.saturating_add(MAX_PADDING)).contains(&size) {
        return Err(invalid(format!("its header says {size} bytes, but its entries end at {}", table.end)));
    }
    // One byte more shows whether too many come.
    let mut rest = unpacked.take(size - table.size + 1);
    for entry in table.entries {
        let gap = entry.range.start - (size + 1 - rest.limit()).min(entry.range.start);
        io::copy(&mut rest.by_ref().take(gap), &mut io::sink())?;
        let mut contents = rest.by_ref().take(entry.range.end - entry.range.start);
        if contents.limit() >= ELFMAG.len() as u64 && bytes(&mut contents)? == ELFMAG {
            take(entry, &mut ELFMAG.chain(contents))?;
        }
    }
    io::copy(&mut rest, &mut io::sink())?;
    match rest.limit() {
        1 => Ok(()),
        _ => Err(invalid(format!("it does not unpack to the {size} bytes that its header says"))),
    }
}
