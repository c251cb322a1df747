//! The sections, and which one is current.

use rustc_hash::FxHashMap;

use super::limits::MAX_BYTES;
use super::symbols::{Id, Location};
use crate::object::{Object, Section, SectionFlags, SectionId, SectionKind};

/// What tells sections apart.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub name: String,
    /// The signature of its group, and whether a linker keeps only one such group.
    pub group: Option<(String, bool)>,
    pub unique: Option<i64>,
}

impl Key {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// The kind and the flags that a section has by its name.
pub(super) fn usual(name: &str) -> (SectionKind, SectionFlags) {
    use SectionFlags as Flags;
    const DATA: Flags = Flags::ALLOC.union(Flags::WRITE);
    let family = name.get(1..).and_then(|rest| rest.find('.')).map_or(name, |dot| &name[..dot + 1]);
    match family {
        ".text" | ".init" | ".fini" => (SectionKind::PROGBITS, Flags::ALLOC | Flags::EXECUTE),
        ".rodata" | ".rodata1" => (SectionKind::PROGBITS, Flags::ALLOC),
        ".data" | ".data1" => (SectionKind::PROGBITS, DATA),
        ".tdata" => (SectionKind::PROGBITS, DATA | Flags::TLS),
        ".bss" => (SectionKind::NOBITS, DATA),
        ".tbss" => (SectionKind::NOBITS, DATA | Flags::TLS),
        ".init_array" => (SectionKind::INIT_ARRAY, DATA),
        ".fini_array" => (SectionKind::FINI_ARRAY, DATA),
        ".preinit_array" => (SectionKind::PREINIT_ARRAY, DATA),
        _ if family.starts_with(".note") => (SectionKind::NOTE, Flags::empty()),
        _ => (SectionKind::PROGBITS, Flags::empty()),
    }
}

pub(super) struct Sections {
    pub object: Object<'static>,
    pub by_key: FxHashMap<Key, SectionId>,
    pub current: SectionId,
    /// The one before it, for `.previous`.
    pub previous: Option<SectionId>,
    /// Both of those, at each `.pushsection`.
    pub stack: Vec<(SectionId, Option<SectionId>)>,
    /// Sections that keep the order of a symbol's section.
    pub links: Vec<(SectionId, Id)>,
    /// How many bytes were made without being spelt out in the source.
    filled: u64,
}

impl Sections {
    pub const TEXT: SectionId = SectionId(0);

    pub fn new(code_alignment: u64) -> Self {
        let (object, by_key, stack, links) = Default::default();
        let mut sections = Self { object, by_key, current: Self::TEXT, previous: None, stack, links, filled: 0 };
        sections.named(".text");
        sections.object[Self::TEXT].align = code_alignment;
        sections
    }

    /// The section of `key`, which `make` makes if it is new.
    pub fn find(&mut self, key: Key, make: impl FnOnce(String) -> Section<'static>) -> SectionId {
        *self.by_key.entry(key).or_insert_with_key(|key| self.object.add_section(make(key.name.clone())))
    }

    pub fn named(&mut self, name: &str) -> SectionId {
        let (kind, flags) = usual(name);
        self.find(Key::named(name), |name| Section::new(name, kind, flags))
    }

    pub fn switch(&mut self, section: SectionId) {
        self.previous = Some(std::mem::replace(&mut self.current, section));
    }

    #[inline]
    pub fn current(&mut self) -> &mut Section<'static> {
        &mut self.object[self.current]
    }

    #[inline]
    pub fn here(&self) -> Location {
        Location { section: self.current, offset: self.object[self.current].size() }
    }

    #[inline]
    pub fn emit(&mut self, bytes: &[u8]) -> Result<(), String> {
        if self.current().kind == SectionKind::NOBITS {
            return self.fill(bytes, 1);
        }
        self.current().bytes.to_mut().extend_from_slice(bytes);
        Ok(())
    }

    /// Appends `pattern` as often as `count` says.
    pub fn fill(&mut self, pattern: &[u8], count: u64) -> Result<(), String> {
        let len = count.saturating_mul(pattern.len() as u64);
        let section = self.current();
        if section.kind == SectionKind::NOBITS {
            if len > 0 && pattern.iter().any(|&byte| byte != 0) {
                return Err(format!("section `{:.64}` can hold nothing but zeros", section.name));
            }
            let size = section.zeros.checked_add(len).filter(|&size| size <= i64::MAX as u64);
            section.zeros = size.ok_or("this makes the section larger than any address")?;
            return Ok(());
        }
        self.allow(len)?;
        let bytes = self.current().bytes.to_mut();
        let (start, end) = (bytes.len(), bytes.len() + len as usize);
        bytes.reserve(len as usize);
        bytes.extend_from_slice(&pattern[..pattern.len().min(len as usize)]);
        while bytes.len() < end {
            bytes.extend_from_within(start..start + (bytes.len() - start).min(end - bytes.len()));
        }
        Ok(())
    }

    /// Counts `len` bytes against [`MAX_BYTES`].
    pub fn allow(&mut self, len: u64) -> Result<(), String> {
        let filled = self.filled.checked_add(len).filter(|&filled| filled <= MAX_BYTES);
        self.filled = filled.ok_or_else(|| format!("this makes the object larger than {} GiB", MAX_BYTES >> 30))?;
        Ok(())
    }

    /// Raises the current section's alignment, and returns how many bytes are missing to a multiple of `align`.
    pub fn align(&mut self, align: u64) -> u64 {
        let section = self.current();
        section.align = section.align.max(align);
        section.size().wrapping_neg() % align
    }

    /// Runs `work` with another section as the current one.
    pub fn within<T>(&mut self, section: SectionId, work: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.current, section);
        let result = work(self);
        self.current = current;
        result
    }

    pub fn append(&mut self, mut section: Section<'static>) -> Result<Location, String> {
        let (bytes, align) = (std::mem::take(&mut section.bytes), section.align);
        let section = self.find(Key::named(&section.name), |_| section);
        self.within(section, |sections| {
            let padding = sections.align(align);
            sections.fill(&[0], padding)?;
            let start = sections.here();
            match sections.current() {
                empty if start.offset == 0 && empty.kind != SectionKind::NOBITS => empty.bytes = bytes,
                _ => sections.emit(&bytes)?,
            }
            Ok(start)
        })
    }
}
