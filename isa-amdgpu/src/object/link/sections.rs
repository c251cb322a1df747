//! Joins the inputs' sections, symbols and metadata into one object.

use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{
    Binding, Object, Place, Section, SectionFlags, SectionId, SectionKind, Symbol, SymbolId, SymbolKind, Visibility,
};
use rustc_hash::FxHashMap;

use super::Input;
use super::symbols::Resolution;
use crate::object::spelling::shown;
use crate::object::{Header, MAX_IMAGE_BYTES, Metadata, ObjectError, fault};

/// A section whose name is one of these, a dot and more goes into the section of the shorter name.
const FAMILIES: [&str; 7] = [".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".init_array", ".fini_array"];

/// A section of the output, and an offset in it.
pub(super) type Spot = (SectionId, u64);

pub(super) struct Joined<'i> {
    pub object: Object<'i>,
    /// Where each section of each input went, if it is kept.
    pub spots: Vec<Vec<Option<Spot>>>,
    /// The output's symbol for each name that the objects share.
    pub globals: FxHashMap<&'i str, SymbolId>,
    by_name: FxHashMap<&'i str, SectionId>,
    /// The bytes of all sections so far.
    size: u64,
}

fn family(name: &str) -> &str {
    let is_member =
        |family: &&str| name.strip_prefix(family).is_some_and(|rest| matches!(rest.bytes().next(), None | Some(b'.')));
    FAMILIES.into_iter().find(is_member).unwrap_or(name)
}

/// Constructors and destructors run in the order of the numbers in their sections' names.
fn priority(section: &Section<'_>) -> u32 {
    let is_array = matches!(section.kind, SectionKind::INIT_ARRAY | SectionKind::FINI_ARRAY);
    section.name.rsplit('.').next().filter(|_| is_array).and_then(|number| number.parse().ok()).unwrap_or(u32::MAX)
}

impl<'i> Joined<'i> {
    pub fn new(inputs: &[Input<'i>], resolution: &Resolution<'i>, header: &Header) -> Result<Self, ObjectError> {
        let spots = inputs.iter().map(|(_, file)| vec![None; file.object.sections.len()]).collect();
        let (globals, by_name) = Default::default();
        let mut this = Self { object: Object::default(), spots, globals, by_name, size: 0 };
        let all = inputs
            .iter()
            .enumerate()
            .flat_map(|(input, (_, file))| file.object.sections().map(move |one| (input, one)));
        let mut kept: Vec<_> = all.filter(|&(input, (id, _))| resolution.keeps(input, id)).collect();
        kept.order_by_key(|(_, (_, section))| priority(section));

        // A runtime may read only one note, so the metadata of several becomes one.
        let mut documents = Vec::new();
        let is_retargeted = inputs.iter().any(|(_, file)| file.header.target_id() != header.target_id());
        let is_merging =
            is_retargeted || kept.iter().filter(|(_, (_, section))| section.kind == SectionKind::NOTE).count() > 1;
        for (input, (id, section)) in kept {
            let in_input = |fault| fault!("{}: {fault}", inputs[input].0);
            if is_merging
                && let (found, false) = Metadata::in_section(section).map_err(in_input)?
                && !found.is_empty()
            {
                let is_own =
                    |name: &str| resolution.by_name.get(name).is_none_or(|&at| resolution.globals[at].input == input);
                documents.extend(found.into_iter().map(|mut document| {
                    document.retain_kernels(is_own);
                    document
                }));
                continue;
            }
            let &Section { kind, flags, align, entry_size, zeros, .. } = section;
            let piece =
                Section { align, entry_size, zeros, bytes: (&*section.bytes).into(), ..Section::new("", kind, flags) };
            this.spots[input][id.0 as usize] = Some(this.append(family(&section.name), piece).map_err(in_input)?);
        }
        if let Some(mut metadata) = Metadata::merged(documents) {
            if is_retargeted {
                metadata.retarget(header);
            }
            this.append(".note", metadata.to_section())?;
        }
        this.add_symbols(inputs, resolution)?;
        Ok(this)
    }

    /// Appends a piece to the output's section of this name, which it starts if need be.
    pub fn append(&mut self, name: &'i str, piece: Section<'i>) -> Result<Spot, ObjectError> {
        if piece.flags.intersects(SectionFlags::COMPRESSED | SectionFlags::TLS) {
            return Err(fault!("section `{}` is compressed or thread-local, which cannot be linked", shown(name)));
        }
        let flags = piece.flags - SectionFlags::LINK_ORDER;
        let id = *self.by_name.entry(name).or_insert_with(|| {
            self.object.add_section(Section { entry_size: piece.entry_size, ..Section::new(name, piece.kind, flags) })
        });
        let section = &mut self.object[id];
        let start = section.size().checked_next_multiple_of(piece.align.max(1)).unwrap_or(u64::MAX);
        let end = start.saturating_add(piece.size());
        self.size = self.size.saturating_add(end - section.size());
        if self.size.max(piece.align) > MAX_IMAGE_BYTES {
            return Err(fault!("with section `{}` the output takes more than {MAX_IMAGE_BYTES} bytes", shown(name)));
        }

        let merging = SectionFlags::MERGE | SectionFlags::STRINGS;
        let stays_mergeable = section.entry_size == piece.entry_size && section.flags & merging == flags & merging;
        section.flags |= flags;
        if !stays_mergeable {
            (section.flags, section.entry_size) = (section.flags - merging, 0);
        }
        section.align = section.align.max(piece.align);
        if section.kind == SectionKind::NOBITS && piece.kind == SectionKind::NOBITS {
            section.zeros = end;
            return Ok((id, start));
        } else if section.kind == SectionKind::NOBITS {
            (section.kind, section.zeros) = (piece.kind, 0);
        }
        // Most sections have one piece, which then need not be copied.
        if piece.bytes.len() as u64 == end {
            section.bytes = piece.bytes;
            return Ok((id, start));
        }
        let bytes = section.bytes.to_mut();
        bytes.resize(start as usize, 0);
        bytes.extend_from_slice(&piece.bytes);
        bytes.resize(end as usize, 0);
        Ok((id, start))
    }

    /// Where a place of an input is in the output. There is none if its section was dropped.
    pub fn moved(&self, input: usize, place: Place) -> Option<Place> {
        let Place::Section(section, offset) = place else { return Some(place) };
        let (section, start) = self.spots[input][section.0 as usize]?;
        Some(Place::Section(section, start.wrapping_add(offset)))
    }

    fn add_symbols(&mut self, inputs: &[Input<'i>], resolution: &Resolution<'i>) -> Result<(), ObjectError> {
        for (input, (_, file)) in inputs.iter().enumerate() {
            let is_listed =
                |symbol: &&Symbol<'_>| symbol.binding == Binding::Local && symbol.kind != SymbolKind::Section;
            for symbol in file.object.symbols.iter().filter(is_listed) {
                if let Some(place @ (Place::Section(..) | Place::Absolute(_))) = self.moved(input, symbol.place) {
                    self.object.add_symbol(Symbol { name: (*symbol.name).into(), place, ..*symbol });
                }
            }
        }
        let mut ids = Vec::with_capacity(resolution.globals.len());
        for global in &resolution.globals {
            let mut symbol = global.symbol.clone();
            symbol.place = match symbol.place {
                Place::Common { align } => {
                    let room = Section::new("", SectionKind::NOBITS, SectionFlags::ALLOC | SectionFlags::WRITE);
                    let align = align.checked_next_power_of_two().unwrap_or(u64::MAX);
                    let (section, offset) = self.append(".bss", Section { align, zeros: symbol.size, ..room })?;
                    Place::Section(section, offset)
                }
                Place::Undefined => match self.boundary(&symbol.name) {
                    Some(place) => {
                        symbol.visibility = Visibility::Hidden;
                        place
                    }
                    None => Place::Undefined,
                },
                place => self.moved(global.input, place).unwrap_or_default(),
            };
            if symbol.visibility >= Visibility::Hidden && symbol.place != Place::Undefined {
                symbol.binding = Binding::Local;
            }
            ids.push(self.object.add_symbol(symbol));
        }
        self.globals = resolution.by_name.iter().map(|(&name, &at)| (name, ids[at])).collect();
        Ok(())
    }

    /// The linker defines the symbols by which code finds the start and the end of a section.
    fn boundary(&self, name: &str) -> Option<Place> {
        let (section, is_end) = match name {
            "__init_array_start" | "__init_array_end" => (".init_array", name.ends_with("end")),
            "__fini_array_start" | "__fini_array_end" => (".fini_array", name.ends_with("end")),
            _ => (name.strip_prefix("__start_").or(name.strip_prefix("__stop_"))?, name.starts_with("__stop_")),
        };
        match self.by_name.get(section) {
            Some(&id) => Some(Place::Section(id, if is_end { self.object[id].size() } else { 0 })),
            // An array that nothing fills is empty, wherever it is.
            None => self.by_name.get(".text").filter(|_| section.starts_with('.')).map(|&id| Place::Section(id, 0)),
        }
    }
}
