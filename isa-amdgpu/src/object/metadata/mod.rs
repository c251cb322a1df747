//! The metadata that tells a runtime how to launch each kernel: YAML in assembly, and MessagePack in an ELF note.

mod from_yaml;
mod launch;
mod plain_yaml;
mod schema;
mod to_yaml;

use std::fmt;

use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::NoteIterator;
use opsmith_codegen::CompactSort;
use opsmith_codegen::object::{Section, SectionFlags, SectionKind};
use opsmith_core::Diagnostic;
use rmpv::Value;

pub use self::launch::{Argument, ArgumentKind, Launch};
use self::schema::KERNELS;
use super::spelling::shown;
use super::{Header, ObjectError, Settings, fault};

const NOTE_OWNER: &str = "AMDGPU";
const NOTE_TYPE: u32 = 32;
const NOTE_ALIGN: usize = 4;
/// How deep lists and maps may nest. Real metadata reaches 5.
const MAX_DEPTH: usize = 64;

/// The metadata of an object. It displays as the YAML that [`Metadata::from_yaml`] reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Metadata(Value);

impl Metadata {
    /// Reads and checks the lines between `.amdgpu_metadata` and its end, once assembly's comments are taken out.
    /// A fault's place counts from the first of them.
    pub fn from_yaml(text: &str) -> Result<Self, Diagnostic> {
        let packed = from_yaml::pack(text)?;
        Ok(Self(rmpv::decode::read_value(&mut &packed[..]).expect("this was just written")))
    }

    /// What [`from_yaml`](Self::from_yaml) and then [`to_section`](Self::to_section) give, in less time.
    pub(crate) fn section_from_yaml(text: &str) -> Result<Section<'static>, Diagnostic> {
        from_yaml::pack(text).map(Self::note)
    }

    /// The metadata of kernels, each with its name.
    pub fn of_kernels<'k>(header: &Header, kernels: impl Iterator<Item = (&'k str, &'k Settings, &'k Launch)>) -> Self {
        Self(launch::map([
            (KERNELS, Some(kernels.map(|(name, settings, launch)| launch.to_value(name, settings)).collect())),
            ("amdhsa.target", Some(header.target_id().into())),
            ("amdhsa.version", Some([1, if header.version < 5 { 1 } else { 2 }].into_iter().collect())),
        ]))
    }

    /// The section `.note`, holding this. To join a section that exists, append the bytes at a multiple of four.
    pub fn to_section(&self) -> Section<'static> {
        let mut packed = Vec::new();
        rmpv::encode::write_value(&mut packed, &self.0).expect("a vector takes any bytes");
        Self::note(packed)
    }

    fn note(mut note: Vec<u8>) -> Section<'static> {
        let mut head = [NOTE_OWNER.len() as u32 + 1, note.len() as u32, NOTE_TYPE].map(u32::to_le_bytes).concat();
        head.extend(NOTE_OWNER.bytes());
        head.resize((head.len() + 1).next_multiple_of(NOTE_ALIGN), 0);
        note.splice(..0, head);
        note.resize(note.len().next_multiple_of(NOTE_ALIGN), 0);
        let section = Section::new(".note", SectionKind::NOTE, SectionFlags::ALLOC);
        Section { align: NOTE_ALIGN as u64, bytes: note.into(), ..section }
    }

    /// The lines of assembly that make that section.
    pub(crate) fn block(&self) -> String {
        Self::block_of(&self.to_yaml())
    }

    /// The same for its YAML.
    pub(crate) fn block_of(yaml: &str) -> String {
        ["\t.amdgpu_metadata\n", yaml, "\t.end_amdgpu_metadata\n"].concat()
    }

    /// What it displays as.
    pub(crate) fn to_yaml(&self) -> String {
        let mut yaml = String::from("---");
        _ = to_yaml::write(&mut yaml, &self.0, 0, false);
        yaml + "\n...\n"
    }

    /// The metadata in a section of any kind, and whether that holds other notes too.
    pub(crate) fn in_section(section: &Section<'_>) -> Result<(Vec<Self>, bool), ObjectError> {
        let (mut found, mut has_others) = (Vec::new(), false);
        if section.kind != SectionKind::NOTE {
            return Ok((found, has_others));
        }
        let broken =
            |error: &dyn fmt::Display| fault!("a note in section `{}` is broken: {error}", shown(&section.name));
        let notes = NoteIterator::<FileHeader64<LittleEndian>>::new(LittleEndian, NOTE_ALIGN as u64, &section.bytes);
        for note in notes.map_err(|error| broken(&error))? {
            let note = note.map_err(|error| broken(&error))?;
            if note.name() == NOTE_OWNER.as_bytes() && note.n_type(LittleEndian).0 == NOTE_TYPE {
                // The decoder counts two steps for each level.
                let value = rmpv::decode::read_value_with_max_depth(&mut note.desc(), 2 * MAX_DEPTH + 8);
                found.push(Self(value.map_err(|error| broken(&error))?));
            } else {
                has_others = true;
            }
        }
        Ok((found, has_others))
    }

    fn value_mut(&mut self, key: &str) -> Option<&mut Value> {
        let Value::Map(entries) = &mut self.0 else { return None };
        entries.iter_mut().find(|entry| entry.0.as_str() == Some(key)).map(|entry| &mut entry.1)
    }

    /// Keeps the kernels whose descriptors have a symbol that `keep` accepts.
    pub(crate) fn retain_kernels(&mut self, mut keep: impl FnMut(&str) -> bool) {
        if let Some(Value::Array(kernels)) = self.value_mut(KERNELS) {
            kernels.retain(|kernel| kernel[".symbol"].as_str().is_none_or(&mut keep));
        }
    }

    /// Raises numbers of the kernels to the `least` values for the symbols of their descriptors. Returns whether any rose.
    pub(crate) fn raise<'a>(&mut self, least: impl Fn(&str) -> &'a [(&'a str, u32)]) -> bool {
        let Some(Value::Array(kernels)) = self.value_mut(KERNELS) else { return false };
        let mut has_risen = false;
        for kernel in kernels {
            let (least, Value::Map(entries)) = (kernel[".symbol"].as_str().map_or(&[][..], &least), kernel) else {
                continue;
            };
            for (key, value) in entries {
                let is_higher = |new: &&(&str, u32)| key.as_str() == Some(new.0) && value.as_u64() < Some(new.1.into());
                if let Some(&(_, new)) = least.iter().find(is_higher) {
                    (*value, has_risen) = (new.into(), true);
                }
            }
        }
        has_risen
    }

    /// One document for several: their kernels and format strings follow each other, and of any other key the first
    /// value holds.
    pub(crate) fn merged(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut all = all.into_iter().peekable();
        let first = all.next()?;
        if all.peek().is_none() {
            return Some(first);
        }
        let maps = [first].into_iter().chain(all).filter_map(|one| Vec::<(Value, Value)>::try_from(one.0).ok());
        let mut entries: Vec<_> = maps.flatten().collect();
        entries.order_by(|a, b| from_yaml::key_order(&a.0, &b.0));
        entries.dedup_by(|(key, later), (kept_key, kept)| {
            let joins = key == kept_key && matches!(key.as_str(), Some(KERNELS | "amdhsa.printf"));
            if let (true, Value::Array(kept), Value::Array(later)) = (joins, kept, later) {
                kept.append(later);
            }
            key == kept_key
        });
        Some(Self(Value::Map(entries)))
    }

    /// Restates the target id, if one is stated.
    pub(crate) fn retarget(&mut self, header: &Header) {
        if let Some(id) = self.value_mut("amdhsa.target") {
            *id = header.target_id().into();
        }
    }

    /// What it says of each kernel.
    pub(crate) fn kernel_entries(&self) -> impl Iterator<Item = &Value> {
        self.0[KERNELS].as_array().into_iter().flatten()
    }

    /// The entry of each kernel, by [`Kernel::name`](super::Kernel::name).
    pub(crate) fn entries_by_name(&self) -> rustc_hash::FxHashMap<&str, &Value> {
        let named = self.kernel_entries().filter_map(|entry| Some((entry[".symbol"].as_str()?, entry)));
        named.map(|(symbol, entry)| (symbol.strip_suffix(super::DESCRIPTOR_SUFFIX).unwrap_or(symbol), entry)).collect()
    }

    /// The symbol of each kernel's descriptor, and how to launch it.
    pub(super) fn launches(&self) -> impl Iterator<Item = Result<(&str, Launch), ObjectError>> {
        self.kernel_entries().enumerate().map(|(index, kernel)| {
            let symbol = kernel[".symbol"].as_str().ok_or(".symbol");
            let entry = symbol.and_then(|symbol| Ok((symbol, Launch::from_value(kernel)?)));
            entry.map_err(|key| fault!("entry {index} of the metadata's `{KERNELS}` lacks a sound `{key}`"))
        })
    }
}

impl fmt::Display for Metadata {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.to_yaml())
    }
}
