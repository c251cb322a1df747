//! Finds the code objects in a file.
//!
//! Libraries, programs and archives of any format hold their bundles and code objects verbatim, so one search for the
//! magic numbers serves them all. It skips what it finds, and keeps little of the file in memory.

mod bundle;

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use memchr::memmem;
use object::elf::{self, ELFMAG, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, ReadCache, pod};
use opsmith_core::Target;

use self::bundle::{COMPRESSED_MAGIC, PLAIN_MAGIC, Table};
pub use self::bundle::{MAX_BUNDLE_BYTES, MAX_UNPACKED_BYTES};
use super::{Extent, Header, ObjectError, ObjectFile, fault};

/// How much is searched at a time.
const WINDOW: usize = 1 << 16;
/// How many bytes tell what starts at a place.
const HEAD: usize = size_of::<FileHeader64<LE>>();

/// A code object in a [`Container`].
#[derive(Clone, Debug)]
pub struct Member {
    /// Its target id, such as `gfx90a:xnack-`.
    pub target: String,
    /// Where it starts in the file, or else its compressed bundle does.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
    storage: Storage,
}

#[derive(Clone, Debug)]
enum Storage {
    InFile,
    Unpacked(Vec<u8>),
    NotKept,
}

/// A file that holds code objects: an offload bundle, plain or compressed, a library or a program that embeds some,
/// or just one object.
pub struct Container<R> {
    reader: R,
    size: u64,
    members: Vec<Member>,
    unpacked_bytes: u64,
}

impl<R: Read + Seek> Container<R> {
    /// Finds the code objects. Of those in compressed bundles, only the ones whose target id `keep` accepts can be
    /// read later.
    pub fn open(mut reader: R, mut keep: impl FnMut(&str) -> bool) -> Result<Self, ObjectError> {
        let size = reader.seek(SeekFrom::End(0)).map_err(|error| fault!("{error}"))?;
        let mut this = Self { reader, size, members: Vec::new(), unpacked_bytes: 0 };
        let head = this.bytes(0..HEAD as u64)?;
        let header = pod::from_bytes::<FileHeader64<LE>>(&head).ok().map(|(header, _)| *header);
        let header = header.filter(|header| header.is_supported() && header.is_little_endian());
        if let Some(header) = &header {
            let end =
                header.e_shoff(LE).saturating_add(u64::from(header.e_shnum(LE)) * u64::from(header.e_shentsize(LE)));
            if header.e_machine(LE) == elf::EM_AMDGPU {
                this.members.push(Member { target: target_of(header), offset: 0, size, storage: Storage::InFile });
                return Ok(this);
            } else if end > size {
                return Err(fault!("the file is cut short: its section headers end at {end:#x}, but it at {size:#x}"));
            }
        }
        this.search(&mut keep)?;
        match header {
            _ if !this.members.is_empty() => Ok(this),
            Some(header) => Err(fault!(
                "this ELF file is not for AMDGPU (its `e_machine` is {}), and embeds no code object",
                header.e_machine(LE).0
            )),
            None if head.starts_with(&ELFMAG) => Err(fault!("not a sound 64-bit ELF file: its header is cut or wrong")),
            None if head.starts_with(PLAIN_MAGIC) || head.starts_with(COMPRESSED_MAGIC) => {
                Err(fault!("the bundle holds no AMDGPU code object"))
            }
            None => Err(fault!("this is no ELF file and no offload bundle, and it embeds no AMDGPU code object")),
        }
    }

    /// The code objects, in the order of the file.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Whether the file is one AMDGPU object and nothing else.
    pub fn is_bare(&self) -> bool {
        matches!(&self.members[..], [Member { offset: 0, storage: Storage::InFile, .. }])
    }

    /// The bytes of the member with this index.
    pub fn read(&mut self, index: usize) -> Result<Vec<u8>, ObjectError> {
        match self.members.get(index) {
            Some(&Member { offset, size, storage: Storage::InFile, .. }) => self.bytes(offset..offset + size),
            Some(Member { storage: Storage::Unpacked(bytes), .. }) => Ok(bytes.clone()),
            _ => Err(fault!("code object {index} does not exist, or was not kept")),
        }
    }

    /// Lends a member to `visit`, and reads no more of it than `extent` needs.
    pub(crate) fn visit<T>(
        &mut self,
        index: usize,
        extent: Extent,
        visit: impl FnOnce(ObjectFile<'_>) -> T,
    ) -> Result<T, ObjectError> {
        match &self.members[index] {
            &Member { offset, size, storage: Storage::InFile, .. } if extent != Extent::Whole => {
                ObjectFile::read_from(ReadCache::new(&mut self.reader).range(offset, size), extent).map(visit)
            }
            Member { storage: Storage::Unpacked(bytes), .. } => ObjectFile::read_from(&**bytes, extent).map(visit),
            _ => ObjectFile::read(&self.read(index)?).map(visit),
        }
    }

    /// As much of this range as the file has.
    fn bytes(&mut self, range: Range<u64>) -> Result<Vec<u8>, ObjectError> {
        let mut bytes = vec![0; range.end.min(self.size).saturating_sub(range.start) as usize];
        let read = self.reader.seek(SeekFrom::Start(range.start)).and_then(|_| self.reader.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|error| fault!("{error}"))
    }

    fn search(&mut self, keep: &mut impl FnMut(&str) -> bool) -> Result<(), ObjectError> {
        let finders = [PLAIN_MAGIC, COMPRESSED_MAGIC, &ELFMAG].map(memmem::Finder::new);
        let mut free = 0;
        while free < self.size {
            let (start, window) = (free, self.bytes(free..free + (WINDOW + HEAD) as u64)?);
            let mut found: Vec<_> = finders.iter().flat_map(|finder| finder.find_iter(&window)).collect();
            found.sort_unstable();
            for at in found.into_iter().take_while(|&at| at < WINDOW) {
                let offset = start + at as u64;
                if offset >= free {
                    free = offset.saturating_add(self.take_in(offset, &window[at..], keep)?);
                }
            }
            free = free.max(start + WINDOW as u64);
        }
        Ok(())
    }

    /// Adds the code objects of whatever starts at `offset` with the bytes `head`. Returns how many bytes to skip.
    fn take_in(&mut self, offset: u64, head: &[u8], keep: &mut impl FnMut(&str) -> bool) -> Result<u64, ObjectError> {
        // At the start of the file a magic number is no accident, so what follows it must be sound.
        let starts_file = |magic| offset == 0 && head.starts_with(magic);
        let (what, size) = if starts_file(PLAIN_MAGIC) || bundle::is_plain(head) {
            ("offload bundle", self.plain_bundle(offset))
        } else if starts_file(COMPRESSED_MAGIC) || bundle::is_compressed(head) {
            ("compressed bundle", self.compressed_bundle(offset, keep))
        } else if let Ok((header, _)) = pod::from_bytes::<FileHeader64<LE>>(head)
            && header.is_supported()
            && (header.e_machine(LE), header.e_ehsize(LE)) == (elf::EM_AMDGPU, HEAD as u16)
        {
            ("code object", self.lone_object(offset, header))
        } else {
            return Ok(0);
        };
        size.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => fault!("the {what} at {offset:#x} is cut short"),
            _ => fault!("the {what} at {offset:#x} cannot be read: {error}"),
        })
    }

    fn plain_bundle(&mut self, start: u64) -> io::Result<u64> {
        self.reader.seek(SeekFrom::Start(start))?;
        let table = Table::read(&mut BufReader::with_capacity(1024, &mut self.reader))?;
        if table.end > self.size - start {
            let (end, size) = (start.saturating_add(table.end), self.size);
            return Err(io::Error::other(format!("its entries end at {end:#x}, but the file at {size:#x}")));
        }
        for entry in table.entries {
            let (offset, size) = (start + entry.range.start, entry.range.end - entry.range.start);
            // Other entries hold bitcode.
            if self.bytes(offset..offset + size.min(ELFMAG.len() as u64)).map_err(io::Error::other)? == ELFMAG {
                self.members.push(Member { target: entry.target, offset, size, storage: Storage::InFile });
            }
        }
        Ok(table.end)
    }

    fn compressed_bundle(&mut self, offset: u64, keep: &mut impl FnMut(&str) -> bool) -> io::Result<u64> {
        self.reader.seek(SeekFrom::Start(offset))?;
        let packed = bundle::unpack(BufReader::new(&mut self.reader), self.size - offset, |entry, contents| {
            let (mut storage, size) = (Storage::NotKept, entry.range.end - entry.range.start);
            if keep(&entry.target) {
                self.unpacked_bytes += size;
                if self.unpacked_bytes > MAX_UNPACKED_BYTES {
                    return Err(io::Error::other(format!(
                        "the code objects unpack to over {MAX_UNPACKED_BYTES} bytes"
                    )));
                }
                let mut bytes = Vec::new();
                contents.read_to_end(&mut bytes)?;
                storage = Storage::Unpacked(bytes);
            }
            self.members.push(Member { target: entry.target, offset, size, storage });
            Ok(())
        })?;
        Ok(packed.unwrap_or(0))
    }

    fn lone_object(&mut self, offset: u64, header: &FileHeader64<LE>) -> io::Result<u64> {
        let (cache, available) = (ReadCache::new(&mut self.reader), self.size - offset);
        let sections = header.section_headers(LE, cache.range(offset, available)).map_err(io::Error::other)?;
        let ranges = sections.iter().filter_map(|section| section.file_range(LE));
        let table = (header.e_shoff(LE), size_of_val(sections) as u64);
        let size = ranges.chain([table]).map(|(start, size)| start.saturating_add(size)).fold(HEAD as u64, u64::max);
        if size > available {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.members.push(Member { target: target_of(header), offset, size, storage: Storage::InFile });
        Ok(size)
    }
}

pub(crate) fn processor(id: &str) -> &str {
    id.split(':').next().unwrap_or(id)
}

/// Whether code for the target id `id` runs on `cpu`.
pub(crate) fn runs_on(id: &str, cpu: &Target) -> bool {
    let clashes = |setting: &str| match (setting.strip_suffix('+'), setting.strip_suffix('-')) {
        (Some(name), _) => cpu.setting(name) == Some(false),
        (_, name) => name.and_then(|name| cpu.setting(name)) == Some(true),
    };
    processor(id) == cpu.processor().name && !id.split(':').skip(1).any(clashes)
}

/// Lends each code object of a file to `visit`, or only those that run on `cpu`. Unless it is the whole file, it comes
/// with its number and target id.
pub(crate) fn visit_objects(
    file: impl Read + Seek,
    cpu: Option<&Target>,
    mut visit: impl FnMut(&ObjectFile<'_>, Option<&str>) -> Result<(), ObjectError>,
) -> Result<(), ObjectError> {
    let is_meant = |id: &str| cpu.is_none_or(|cpu| runs_on(id, cpu));
    let mut container = Container::open(file, is_meant)?;
    let members = container.members().iter().map(|member| member.target.clone()).enumerate();
    let members: Vec<_> = members.filter(|(_, id)| is_meant(id)).collect();
    if let Some(cpu) = cpu.filter(|_| members.is_empty()) {
        return Err(fault!("it holds no code for {cpu}"));
    }
    members.into_iter().try_for_each(|(index, id)| {
        let member = (!container.is_bare()).then(|| format!("{index}.{id}"));
        let visited = container.visit(index, Extent::Notes, |file| visit(&file, member.as_deref())).flatten();
        visited.map_err(|why| if member.is_some() { fault!("code object {index}: {why}") } else { why })
    })
}

fn target_of(header: &FileHeader64<LE>) -> String {
    let header = Header::from_elf(&object::write::elf::FileHeader::from_raw(LE, header));
    header.map_or_else(|_| "unknown".into(), |header| header.target.to_string())
}
