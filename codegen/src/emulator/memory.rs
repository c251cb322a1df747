//! The memory of a device, and the part of it that belongs to one workgroup.
//!
//! Each buffer has 64 GiB of addresses to itself, so that an access that misses it hits no other.

use super::RunError;
use super::barriers::Barriers;
use super::lanes::{first_lanes, lanes_of};
use super::machine::Needs;
use super::stepper::Written;

/// What memory holds before it is written. It is a large number as an integer, an address and a float of any size.
pub const JUNK: u32 = 0xdeadbeef;

/// Where the workgroup's memory lies among the generic addresses.
pub const SHARED_WINDOW: u64 = 1 << 60;
/// Where each lane finds its own memory among them.
pub const PRIVATE_WINDOW: u64 = 2 << 60;
/// The global address of the own memory of all lanes of the running wave, interleaved by words.
pub const SCRATCH_WINDOW: u64 = ((MAX_REGIONS + 2) as u64) << REGION_BITS;

const REGION_BITS: u32 = 36;
/// With these, every address has fewer than 48 bits.
const MAX_REGIONS: usize = 2000;
const MAX_SHARED_BYTES: u64 = 1 << 20;
const MAX_PRIVATE_BYTES: u64 = 1 << 19;

pub(super) fn junk() -> impl Iterator<Item = u8> {
    JUNK.to_le_bytes().into_iter().cycle()
}

/// A buffer, or something else that has a global address.
pub(super) struct Region<'a> {
    pub name: String,
    pub bytes: Vec<u8>,
    /// The bytes before this one cannot be written.
    pub writable_from: usize,
    pub draft: Option<Draft<'a>>,
}

/// For a region that stands in for another: which words have been touched. Blocks without any are blank.
pub(super) struct Draft<'a> {
    original: &'a [u8],
    /// A bit for each word, and an element for each block.
    touched: Vec<u64>,
    copied: Vec<usize>,
}

const BLOCK_WORDS: usize = u64::BITS as usize;

fn word(index: usize, size: usize) -> std::ops::Range<usize> {
    4 * index..size.min(4 * index + 4)
}

impl Draft<'_> {
    /// Notes the words that an access touches, and copies their blocks unless it has them.
    #[inline]
    pub fn touch(&mut self, bytes: &mut [u8], start: usize, size: usize) {
        let (mut first, end) = (start / 4, (start + size).min(self.original.len()).div_ceil(4));
        while first < end {
            let (block, count) = (first / BLOCK_WORDS, (end - first).min(BLOCK_WORDS - first % BLOCK_WORDS));
            if self.touched[block] == 0 {
                let range = 4 * BLOCK_WORDS * block..self.original.len().min(4 * BLOCK_WORDS * (block + 1));
                bytes[range.clone()].copy_from_slice(&self.original[range]);
                self.copied.push(block);
            }
            self.touched[block] |= first_lanes(count as u32) << (first % BLOCK_WORDS);
            first += count;
        }
    }
}

/// All that has a global address.
#[derive(Default)]
pub struct Memory<'a> {
    pub(super) regions: Vec<Region<'a>>,
}

/// A word that a draft has touched: its index, what it was, and what it became.
type Touched = (usize, [u8; 4], [u8; 4]);

/// Those of each region.
pub(super) struct Changes(Vec<Vec<Touched>>);

impl Memory<'_> {
    /// The address that the next [`add`](Self::add) gives.
    pub fn next_address(&self) -> u64 {
        (self.regions.len() as u64 + 1) << REGION_BITS
    }

    /// Gives some bytes an address. Messages call them `name`, and those before `writable_from` cannot be written.
    pub fn add(&mut self, name: impl Into<String>, bytes: Vec<u8>, writable_from: usize) -> Result<u64, RunError> {
        if self.regions.len() == MAX_REGIONS || bytes.len() as u64 >= 1 << (REGION_BITS - 1) {
            return Err(RunError::Launch(format!("a launch can have {MAX_REGIONS} buffers of less than 32 GiB")));
        }
        let address = self.next_address();
        self.regions.push(Region { name: name.into(), bytes, writable_from, draft: None });
        Ok(address)
    }

    /// Replaces bytes that were added, as far as they reach, for values that depend on later addresses.
    pub fn patch(&mut self, address: u64, bytes: &[u8]) {
        let (index, offset) = Self::locate(address);
        let rest = self.regions.get_mut(index).and_then(|region| region.bytes.get_mut(offset as usize..));
        rest.into_iter().flatten().zip(bytes).for_each(|(old, new)| *old = *new);
    }

    /// The number of the region that an address is nearest to, and how far into it the address is.
    #[inline]
    pub(super) fn locate(address: u64) -> (usize, i64) {
        let nearest = address.wrapping_add(1 << (REGION_BITS - 1)) >> REGION_BITS;
        ((nearest as usize).wrapping_sub(1), address.wrapping_sub(nearest << REGION_BITS) as i64)
    }

    /// A copy to work on while others do. Only the pages that it touches cost anything.
    pub(super) fn draft(&self) -> Memory<'_> {
        let regions = self.regions.iter().map(|region| {
            let (size, original) = (region.bytes.len(), &region.bytes[..]);
            let draft = Some(Draft { original, touched: vec![0; size.div_ceil(4 * BLOCK_WORDS)], copied: Vec::new() });
            Region { name: region.name.clone(), bytes: vec![0; size], writable_from: region.writable_from, draft }
        });
        Memory { regions: regions.collect() }
    }

    /// What a draft has seen and done.
    pub(super) fn changes(self) -> Changes {
        let of_region = |Region { bytes, draft, .. }: Region<'_>| {
            let Some(Draft { original, touched, copied }) = draft else { return Vec::new() };
            let words = copied
                .into_iter()
                .flat_map(|block| lanes_of(touched[block]).map(move |word| BLOCK_WORDS * block + word));
            words.map(|index| (index, padded(original, index), padded(&bytes, index))).collect()
        };
        Changes(self.regions.into_iter().map(of_region).collect())
    }

    /// Makes a draft's changes, if all that it touched is still what it saw.
    pub(super) fn accept(&mut self, Changes(changes): &Changes) -> bool {
        let mut regions = self.regions.iter().zip(changes);
        if !regions.all(|(region, words)| words.iter().all(|&(index, seen, _)| padded(&region.bytes, index) == seen)) {
            return false;
        }
        for (Region { bytes, .. }, words) in self.regions.iter_mut().zip(changes) {
            for (index, _, new) in words {
                let range = word(*index, bytes.len());
                bytes[range.clone()].copy_from_slice(&new[..range.len()]);
            }
        }
        true
    }
}

fn padded(bytes: &[u8], index: usize) -> [u8; 4] {
    std::array::from_fn(|byte| bytes.get(4 * index + byte).copied().unwrap_or(0))
}

/// What the waves of a workgroup share.
pub struct Workgroup<'a> {
    /// Its barriers.
    pub barriers: Barriers,
    pub(super) global: Memory<'a>,
    pub(super) shared: Vec<u8>,
    /// Each work-item's memory, as far as it has been touched.
    pub(super) private: Vec<Vec<u8>>,
    pub(super) needs: Needs,
    /// The running wave.
    pub(super) wave: usize,
    /// While a run is stepped: the stores so far.
    pub(super) stores: Option<Vec<Written>>,
}

impl<'a> Workgroup<'a> {
    pub(super) fn new(global: Memory<'a>, needs: Needs, waves: usize) -> Self {
        let private = vec![Vec::new(); waves * needs.lanes as usize];
        Self { barriers: Barriers::default(), global, shared: Vec::new(), private, needs, wave: 0, stores: None }
    }

    pub(super) fn check(needs: Needs) -> Result<(), RunError> {
        let limits = [("workgroup", needs.shared, MAX_SHARED_BYTES), ("work-item", needs.private, MAX_PRIVATE_BYTES)];
        limits.into_iter().find(|(_, bytes, limit)| bytes > limit).map_or(Ok(()), |(each, bytes, limit)| {
            Err(RunError::Launch(format!("each {each} needs {bytes} bytes of memory, and the limit is {limit}")))
        })
    }

    /// Forgets what the last workgroup left.
    pub(super) fn clear(&mut self) {
        self.shared.resize(self.needs.shared as usize, 0);
        let (words, rest) = self.shared.as_chunks_mut();
        words.fill(JUNK.to_le_bytes());
        rest.fill(JUNK as u8);
        self.private.iter_mut().for_each(Vec::clear);
    }
}
