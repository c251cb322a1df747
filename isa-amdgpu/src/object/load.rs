//! What a loader needs of a file: its image in memory, and its kernels.

use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{Place, SectionFlags, SectionId, SymbolId};
use opsmith_core::{Feature, Target};
use rustc_hash::FxHashMap;

use super::relocation::{self, Kind, Measure};
use super::spelling::shown;
use super::{DESCRIPTOR_SUFFIX, Descriptor, Launch, MAX_IMAGE_BYTES, Metadata, ObjectError, ObjectFile, fault};
use crate::features;

/// A part of a code object that a loader puts into memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    /// Where it goes, from the start of the image.
    pub address: u64,
    /// Its size in memory. Zeros follow the bytes.
    pub size: u64,
    /// What the file holds of it.
    pub bytes: &'a [u8],
    /// Whether a kernel may write to it.
    pub is_writable: bool,
    /// Whether it holds code.
    pub is_executable: bool,
}

/// A kernel of a file.
#[derive(Clone, Debug)]
pub struct Kernel<'a> {
    /// The symbol of its descriptor, without [`DESCRIPTOR_SUFFIX`].
    pub name: &'a str,
    /// That symbol.
    pub symbol: SymbolId,
    /// The section of its first instruction, and the offset there. There is none if the descriptor points at no code.
    pub entry: Option<(SectionId, u64)>,
    /// What the hardware must know to start it.
    pub descriptor: Descriptor,
    /// The file's target, with this kernel's wave size.
    pub target: Target,
}

impl ObjectFile<'_> {
    /// The kernels, in the order of their descriptors.
    pub fn kernels(&self) -> Vec<Kernel<'_>> {
        let target = self.header.target;
        let wave64 = target.adjusted(features::wavefrontsize64::NAME).unwrap_or(target);
        let wave32 = target.adjusted(features::wavefrontsize32::NAME).unwrap_or(target);
        let code = self.sections_by_address(SectionFlags::EXECUTE);
        let mut kernels: Vec<_> = (self.object.symbols())
            .filter_map(|(symbol, named)| {
                let name = named.name.strip_suffix(DESCRIPTOR_SUFFIX)?;
                let Place::Section(section, offset) = named.place else { return None };
                let bytes = self.object[section].bytes.get(usize::try_from(offset).ok()?..)?.first_chunk()?;
                let descriptor = Descriptor::new(&target, *bytes);
                let entry = match self.is_linked() {
                    true => code.place(self.object.address_of(named)?.wrapping_add_signed(descriptor.entry_distance())),
                    false => self.unlinked_entry(section, offset, &descriptor),
                };
                let entry = entry.filter(|&(section, offset)| offset < self.object[section].bytes.len() as u64);
                let target = if descriptor.wave_size() == 32 { wave32 } else { wave64 };
                Some(((section, offset), Kernel { name, symbol, entry, descriptor, target }))
            })
            .collect();
        kernels.order_by_key(|(place, _)| *place);
        kernels.into_iter().map(|(_, kernel)| kernel).collect()
    }

    /// The target of code that is no kernel. Functions run in the waves of the kernels that call them.
    pub(crate) fn code_target(&self) -> Target {
        self.kernels().first().map_or(self.header.target, |kernel| kernel.target)
    }

    fn unlinked_entry(&self, section: SectionId, offset: u64, descriptor: &Descriptor) -> Option<(SectionId, u64)> {
        let (within, relocations) = (Descriptor::ENTRY.start as u64, &self.object[section].relocations);
        let Ok(index) = relocations.binary_search_by_key(&(offset + within), |relocation| relocation.offset) else {
            let is_code = self.object[section].flags.contains(SectionFlags::EXECUTE);
            return is_code.then(|| (section, offset.wrapping_add_signed(descriptor.entry_distance())));
        };
        let Place::Section(code, start) = self.object[relocations[index].symbol?].place else { return None };
        Some((code, start.wrapping_add_signed(relocations[index].addend).wrapping_sub(within)))
    }

    /// The metadata, if there is any. Several notes are merged.
    pub fn metadata(&self) -> Result<Option<Metadata>, ObjectError> {
        let notes: Result<Vec<_>, _> = self.object.sections.iter().map(Metadata::in_section).collect();
        Ok(Metadata::merged(notes?.into_iter().flat_map(|(found, _)| found)))
    }

    /// What the metadata says of each kernel, by [`Kernel::name`].
    pub fn launches(&self) -> Result<FxHashMap<String, Launch>, ObjectError> {
        let name = |symbol: &str| symbol.strip_suffix(DESCRIPTOR_SUFFIX).unwrap_or(symbol).to_owned();
        let metadata = self.metadata()?;
        let entries = metadata.iter().flat_map(Metadata::launches);
        entries.map(|entry| entry.map(|(symbol, launch)| (name(symbol), launch))).collect()
    }

    /// The memory of a code object that is loaded at `base`, with its relocations applied.
    pub fn image(&self, base: u64) -> Result<Vec<u8>, ObjectError> {
        let end = self.segments.iter().map(|segment| segment.address.saturating_add(segment.size)).max();
        let end = end.ok_or_else(|| fault!("a relocatable object must be linked before it is loaded"))?;
        let size = usize::try_from(end).ok().filter(|_| end <= MAX_IMAGE_BYTES);
        let mut image = vec![0; size.ok_or_else(|| fault!("the segments take more than {MAX_IMAGE_BYTES} bytes"))?];
        for segment in &self.segments {
            image[segment.address as usize..][..segment.bytes.len()].copy_from_slice(segment.bytes);
        }
        for section in self.object.sections.iter().filter(|section| section.flags.contains(SectionFlags::ALLOC)) {
            for wanted in section.relocations.iter().filter(|wanted| wanted.kind != relocation::NONE) {
                let at = section.address.wrapping_add(wanted.offset);
                let kind = Kind::of(wanted.kind).filter(|kind| kind.measure == Measure::Address);
                let kind = kind.ok_or_else(|| fault!("no loader applies relocation {} at {at:#x}", wanted.kind))?;
                let address = match wanted.symbol.map(|symbol| &self.object[symbol]) {
                    None if wanted.kind == relocation::RELATIVE64 => base,
                    None => 0,
                    Some(symbol) => match (symbol.place, self.object.address_of(symbol)) {
                        (Place::Absolute(value), _) => value,
                        (_, Some(address)) => base.wrapping_add(address),
                        (_, None) => return Err(fault!("undefined symbol `{}`", shown(&symbol.name))),
                    },
                };
                let stored = kind.store(address.wrapping_add_signed(wanted.addend) as i64, &mut image, at);
                stored.map_err(|why| fault!("the relocation at {at:#x} {why}"))?;
            }
        }
        Ok(image)
    }

    /// The loaded sections that have these flags, for finding addresses in.
    pub(crate) fn sections_by_address(&self, flags: SectionFlags) -> AddressMap {
        let chosen = self.object.sections().filter(|(_, section)| section.flags.contains(flags | SectionFlags::ALLOC));
        let mut spans: Vec<_> = chosen.map(|(id, section)| (section.address, section.size(), id)).collect();
        spans.sort_unstable();
        AddressMap(spans)
    }
}

/// The address, the size and the id of some sections of a code object, in order.
pub(crate) struct AddressMap(Vec<(u64, u64, SectionId)>);

impl AddressMap {
    /// The section that holds an address or ends at it, and the offset there.
    pub fn place(&self, address: u64) -> Option<(SectionId, u64)> {
        let &(start, size, section) = self.0[..self.0.partition_point(|span| span.0 <= address)].last()?;
        (address - start <= size).then_some((section, address - start))
    }
}
