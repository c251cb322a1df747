//! Runs an instruction's semantics, with the loads before and the stores after them.

use std::ops::Range;

use opsmith_semantics::{Context, Lanes, MAX_INPUTS, MAX_LANES, Place, Row, Semantics, Space, join, with_wide_vectors};

use super::Cause;
use super::lanes::{broadcast, first_lanes, lanes_of, lanes_that, lanes_where, merge};
use super::machine::Stop;
use super::memory::{Memory, PRIVATE_WINDOW, SCRATCH_WINDOW, SHARED_WINDOW, Workgroup, junk};
use super::stepper::Written;

/// Some bytes of each lane's value, and where they lie.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Part {
    /// The lower and the upper word of the address, and a spare row. Only global and generic ones have an upper word.
    pub address: [Row; 3],
    /// The lanes that reach memory. The other active ones load zeros.
    pub lanes: u64,
    /// It is the rest of an access that has begun, so a load may lie wholly past the end.
    pub continues: bool,
}

impl Default for Part {
    fn default() -> Self {
        Self { address: [[0; MAX_LANES]; 3], lanes: 0, continues: false }
    }
}

/// Where an instruction reads or writes memory.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// What the addresses count from.
    pub space: Space,
    /// The bytes of each part: whole words, unless there is only one.
    pub size: usize,
    /// The parts of the value, in order.
    pub parts: &'a [Part],
}

/// Semantics, and where their values lie.
#[derive(Clone, Copy)]
pub struct Call {
    /// The semantics.
    pub semantics: &'static Semantics,
    /// The first row of each input. Whoever makes the call fills them all, apart from the one for memory.
    pub starts: [u32; MAX_INPUTS],
    loaded: Option<usize>,
    stored: Option<usize>,
    bytes: usize,
}

impl Call {
    /// A call whose inputs have no rows yet.
    pub fn new(semantics: &'static Semantics) -> Self {
        let (mut inputs, outputs) = (semantics.inputs().map(|(_, port)| port), semantics.outputs());
        let loaded = inputs.clone().position(|port| port.place == Place::Memory);
        let stored = outputs.iter().position(|port| port.place == Place::Memory);
        let moved = inputs.find(|port| port.place == Place::Memory).or(stored.map(|index| outputs[index]));
        let stored = stored.map(|index| outputs[..index].iter().map(|port| port.shape.words()).sum());
        let bytes = moved.map_or(0, |port| port.shape.total_bits() / 8);
        Self { semantics, starts: [0; MAX_INPUTS], loaded, stored, bytes }
    }

    /// How many bytes of memory each lane reads or writes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Computes the results of at least `lanes`, for semantics that do not touch memory.
    #[inline(always)]
    pub fn run(&self, rows: &[Row], outputs: &mut [Row], lanes: u64, context: Context<'_>) {
        let range =
            if lanes == 0 { 0..1 } else { lanes.trailing_zeros() as usize..64 - lanes.leading_zeros() as usize };
        self.semantics.run(&Lanes { rows, starts: &self.starts, range, context }, outputs);
    }
}

/// The bytes of one memory that some lanes touch.
struct Reach<'a> {
    offsets: &'a Row,
    lanes: u64,
    size: usize,
    /// All of them, if the lanes agree in their offset, or each follows the one before it.
    stretch: Option<Range<usize>>,
}

impl<'a> Reach<'a> {
    #[inline(always)]
    fn new(offsets: &'a Row, lanes: u64, size: usize) -> Self {
        let (first, last) = (lanes.trailing_zeros() as usize % MAX_LANES, (lanes | 1).ilog2() as usize);
        let (start, span) = (offsets[first], offsets[last].wrapping_sub(offsets[first]));
        let follow = span as usize == size * (last - first) && lanes >> first == first_lanes((last - first) as u32 + 1);
        let step = if follow { size as u32 } else { 0 };
        let origin = start.wrapping_sub(step * first as u32);
        let is_regular = (follow || span == 0)
            && lanes
                == lanes_that(
                    lanes,
                    #[inline(always)]
                    |lane| offsets[lane] == origin.wrapping_add(step * lane as u32),
                );
        let end = offsets[last].checked_add(size as u32).filter(|&end| is_regular && end > start);
        Self { offsets, lanes, size, stretch: end.map(|end| start as usize..end as usize) }
    }
}

enum Transfer<'a> {
    Load(&'a mut [Row]),
    Store(&'a [Row]),
}

impl Transfer<'_> {
    /// Moves exactly these bytes from or to a lane.
    #[inline(always)]
    fn lane(&mut self, bytes: &mut [u8], lane: usize) {
        match self {
            Self::Load(rows) => rows.iter_mut().zip(bytes.chunks(4)).for_each(|(row, bytes)| {
                let mut word = [0; 4];
                word[..bytes.len()].copy_from_slice(bytes);
                row[lane] = u32::from_le_bytes(word);
            }),
            Self::Store(rows) => rows.iter().zip(bytes.chunks_mut(4)).for_each(|(row, bytes)| {
                bytes.copy_from_slice(&row[lane].to_le_bytes()[..bytes.len()]);
            }),
        }
    }

    /// Serves the lanes whose `size` bytes lie wholly in `window`, and returns the others.
    #[inline(always)]
    fn within(&mut self, window: &mut [u8], offsets: &Row, lanes: u64, size: usize) -> u64 {
        let mut missed = 0;
        for lane in lanes_of(lanes) {
            match window.get_mut(offsets[lane] as usize..offsets[lane] as usize + size) {
                Some(bytes) => self.lane(bytes, lane),
                None => missed |= 1 << lane,
            }
        }
        missed
    }

    /// The same, with a loop of its own for each direction and common size.
    #[inline(always)]
    fn gather(&mut self, window: &mut [u8], Reach { offsets, lanes, size, stretch }: Reach<'_>) -> u64 {
        let first = lanes.trailing_zeros() as usize % MAX_LANES;
        match (&mut *self, stretch.and_then(|stretch| window.get(stretch)).map(<[u8]>::as_chunks::<4>)) {
            (Self::Load(rows), Some((words, []))) if 4 * words.len() == size => {
                for (row, word) in rows.iter_mut().zip(words) {
                    match lanes >> first {
                        1 => row[first] = u32::from_le_bytes(*word),
                        _ => merge(row, &[u32::from_le_bytes(*word); MAX_LANES], lanes, u32::MAX),
                    }
                }
                return 0;
            }
            (Self::Load([row, ..]), Some((words, _))) if size == 4 => {
                row[first..].iter_mut().zip(words).for_each(|(into, word)| *into = u32::from_le_bytes(*word));
                return 0;
            }
            _ => {}
        }
        if let (Self::Load([row, ..]), 4) = (&mut *self, size)
            && gather_words(row, window, offsets, lanes)
        {
            return 0;
        }
        macro_rules! by_size {
            ($($size:literal),*) => {
                match (&mut *self, size) {
                    $((Self::Load(rows), $size) => {
                        Transfer::Load(&mut rows[..usize::div_ceil($size, 4)]).within(window, offsets, lanes, $size)
                    }
                    (Self::Store(rows), $size) => {
                        Transfer::Store(&rows[..usize::div_ceil($size, 4)]).within(window, offsets, lanes, $size)
                    })*
                    _ => self.within(window, offsets, lanes, size),
                }
            };
        }
        by_size!(1, 2, 4, 8, 16)
    }
}

/// Loads a word into each lane of a whole wave, if all of them lie in `window`, without a branch for each.
#[inline(always)]
fn gather_words(row: &mut Row, window: &[u8], offsets: &Row, lanes: u64) -> bool {
    let blocks = usize::from(lanes == u64::from(u32::MAX)) + 2 * usize::from(lanes == u64::MAX);
    let (offsets, words) = (&offsets.as_chunks::<32>().0[..blocks], window.as_chunks::<4>().0);
    let Some(last) = words.len().checked_sub(1) else { return false };
    for (row, offsets) in row.as_chunks_mut::<32>().0.iter_mut().zip(offsets) {
        // An offset that is not aligned turns into an index that is too great.
        let greatest = offsets.iter().fold(0, |greatest, offset| offset.rotate_right(2).max(greatest));
        if greatest as usize > last.min(u32::MAX as usize / 4) {
            return false;
        }
        for lane in 0..32 {
            row[lane] = u32::from_le_bytes(words[(offsets[lane] as usize / 4).min(last)]);
        }
    }
    blocks > 0
}

impl Workgroup<'_> {
    /// Runs semantics that read or write memory. If they do both, the lanes take turns, from the lowest.
    #[inline(always)]
    pub fn perform(
        &mut self,
        call: &Call,
        access: Access<'_>,
        (rows, outputs): (&mut [Row], &mut [Row]),
        lanes: u64,
        context: Context<'_>,
    ) -> Result<(), Stop> {
        match (call.loaded, call.stored, access.parts) {
            (Some(input), None, [part]) if part.lanes == lanes => {
                self.load(access, &mut rows[call.starts[input] as usize..][..access.size.div_ceil(4)])?;
                call.run(rows, outputs, lanes, context);
                Ok(())
            }
            _ => self.perform_in_parts(call, access, (rows, outputs), lanes, context),
        }
    }

    fn perform_in_parts(
        &mut self,
        call: &Call,
        access: Access<'_>,
        (rows, outputs): (&mut [Row], &mut [Row]),
        lanes: u64,
        context: Context<'_>,
    ) -> Result<(), Stop> {
        let words = access.size.div_ceil(4);
        let mut step = |lanes: u64| {
            if let Some(input) = call.loaded {
                for (part, rows) in access.parts.iter().zip(rows[call.starts[input] as usize..].chunks_mut(words)) {
                    if lanes & !part.lanes != 0 {
                        rows.iter_mut().for_each(|row| broadcast(row, lanes, 0));
                    }
                    self.transfer(Transfer::Load(rows), access, part, lanes & part.lanes)?;
                }
            }
            call.run(rows, outputs, lanes, context);
            for (part, rows) in access.parts.iter().zip(outputs[call.stored.unwrap_or(outputs.len())..].chunks(words)) {
                self.transfer(Transfer::Store(rows), access, part, lanes & part.lanes)?;
            }
            Ok(())
        };
        match (call.loaded, call.stored) {
            (Some(_), Some(_)) => lanes_of(lanes).try_for_each(|lane| step(1 << lane)),
            _ => step(lanes),
        }
    }

    /// Loads an access of one part into `rows`, without semantics.
    #[inline]
    pub fn load(&mut self, access: Access<'_>, rows: &mut [Row]) -> Result<(), Stop> {
        self.transfer(Transfer::Load(rows), access, &access.parts[0], access.parts[0].lanes)
    }

    /// Stores `rows` in the same way.
    pub fn store(&mut self, access: Access<'_>, rows: &[Row]) -> Result<(), Stop> {
        self.transfer(Transfer::Store(rows), access, &access.parts[0], access.parts[0].lanes)
    }

    fn transfer(
        &mut self,
        mut transfer: Transfer<'_>,
        access: Access<'_>,
        part: &Part,
        lanes: u64,
    ) -> Result<(), Stop> {
        with_wide_vectors(
            #[inline(always)]
            || self.transfer_lanes(&mut transfer, access, part, lanes),
        )
    }

    #[inline(always)]
    fn transfer_lanes(
        &mut self,
        transfer: &mut Transfer<'_>,
        access: Access<'_>,
        part: &Part,
        lanes: u64,
    ) -> Result<(), Stop> {
        let (Access { space, size, .. }, [low, high, _]) = (access, &part.address);
        let mut left = lanes;
        while let Some(first) = lanes_of(left).next() {
            // Lanes that agree in the upper word of their address are in the same memory.
            let (base, together) = match space {
                Space::Shared => (SHARED_WINDOW, left),
                Space::Private => (PRIVATE_WINDOW, left),
                Space::Global | Space::Generic => {
                    (join(high[first], 0), lanes_where(high, left, |word| word == high[first]))
                }
            };
            left &= !together;
            let reach = Reach::new(low, together, size);
            let missed = match self.window(base, space, matches!(transfer, Transfer::Store(_)), &reach) {
                Some(window) => transfer.gather(window, reach),
                None => together,
            };
            for lane in lanes_of(missed) {
                let done = self.transfer_lane(transfer, space, base | u64::from(low[lane]), size, lane, part.continues);
                done.map_err(|message| Stop(Box::new((Cause::Access(message), Some(lane as u32)))))?;
            }
            if let (Some(stores), Transfer::Store(rows)) = (&mut self.stores, &*transfer) {
                let value = |lane: usize| rows.iter().map(|row| row[lane].into()).collect();
                let stored =
                    |lane| Written { name: format!("[{:#x}]", base | u64::from(low[lane])), values: value(lane) };
                stores.extend(lanes_of(together).map(stored));
            }
        }
        Ok(())
    }

    /// The bytes from `base` on, if all lanes see the same there and may use all of them.
    #[inline]
    fn window(&mut self, base: u64, space: Space, writes: bool, reach: &Reach<'_>) -> Option<&mut [u8]> {
        if base == SHARED_WINDOW && space != Space::Global {
            return Some(&mut self.shared);
        }
        let (index, start) = Memory::locate(base);
        let (region, start) = (self.global.regions.get_mut(index)?, usize::try_from(start).ok()?);
        if let Some(draft) = &mut region.draft {
            let mut touch = |offset: usize, size| draft.touch(&mut region.bytes, start + offset, size);
            match &reach.stretch {
                Some(stretch) => touch(stretch.start, stretch.len()),
                None => lanes_of(reach.lanes).for_each(|lane| touch(reach.offsets[lane] as usize, reach.size)),
            }
        }
        region.bytes.get_mut(start..).filter(|_| !writes || region.writable_from <= start)
    }

    fn transfer_lane(
        &mut self,
        transfer: &mut Transfer<'_>,
        space: Space,
        address: u64,
        size: usize,
        lane: usize,
        continues: bool,
    ) -> Result<(), String> {
        let (lanes, low) = (self.needs.lanes as usize, address as u32 as usize);
        let (name, bytes, offset, writable_from) = match address & !u64::from(u32::MAX) {
            SHARED_WINDOW if space != Space::Global => ("the workgroup's memory", &mut self.shared[..], low as i64, 0),
            PRIVATE_WINDOW if space != Space::Global => self.private(lane, low, size),
            SCRATCH_WINDOW => self.private(low / 4 % lanes, low / 4 / lanes * 4 + low % 4, size),
            _ => {
                let (index, offset) = Memory::locate(address);
                let region = self.global.regions.get_mut(index);
                let region = region.ok_or_else(|| format!("the address {address:#x} is outside every buffer"))?;
                (region.name.as_str(), &mut region.bytes[..], offset, region.writable_from)
            }
        };
        let (length, start) = (bytes.len(), usize::try_from(offset).unwrap_or(usize::MAX));
        let outside = |verb| format!("it {verb} {size} bytes at offset {offset} of {name}, which has {length} bytes");
        match (&transfer, bytes.get_mut(start..).unwrap_or_default()) {
            (Transfer::Load(_), []) if !continues => return Err(outside("loads")),
            (Transfer::Store(_), rest) if rest.len() < size => return Err(outside("stores")),
            (Transfer::Store(_), _) if start < writable_from => {
                return Err(format!("it stores to {name}, which is read only"));
            }
            (_, rest) if rest.len() >= size => transfer.lane(&mut rest[..size], lane),
            // Compilers widen loads, and drop what lies past the end.
            (_, rest) => transfer.lane(&mut rest.iter().copied().chain(junk()).take(size).collect::<Vec<_>>(), lane),
        }
        Ok(())
    }

    fn private(&mut self, lane: usize, offset: usize, size: usize) -> (&str, &mut [u8], i64, usize) {
        let bytes = &mut self.private[self.wave * self.needs.lanes as usize + lane];
        let wanted = (offset + size).next_multiple_of(64).min(self.needs.private as usize);
        bytes.extend(junk().take(wanted.saturating_sub(bytes.len())));
        ("the work-item's own memory", bytes, offset as i64, 0)
    }
}
