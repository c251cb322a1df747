//! The linker: relocatable objects to a code object, laid out as `ld.lld -shared` would.
//!
//! 1. `symbols` decides which sections stay, and which definition each name has.
//! 2. `sections` joins the sections by name, and the metadata.
//! 3. `relocate` finds what the loader must fill in, and `dynamic` sizes the tables that tell it.
//! 4. `layout` gives out addresses. Then the relocations are applied and the tables are filled.

mod dynamic;
mod layout;
mod relocate;
mod sections;
mod symbols;

use opsmith_core::{Faults, Target};

use self::dynamic::Tables;
use self::relocate::Relocator;
use self::sections::Joined;
use self::symbols::Resolution;
use super::{Header, ObjectError, ObjectFile, System, elf, fault};

/// An object, and what errors call it.
type Input<'i> = (&'i str, &'i ObjectFile<'i>);

/// Links relocatable objects, each given with a name for errors, into the bytes of a code object. An error names every
/// symbol that is defined twice, or else every one that is used and not defined.
pub fn link(inputs: &[(&str, &ObjectFile<'_>)]) -> Result<Vec<u8>, Faults<ObjectError>> {
    let alone = |fault| Faults::from(vec![fault]);
    let header = common_header(inputs).map_err(alone)?;
    let resolution = Resolution::new(inputs)?;
    let mut joined = Joined::new(inputs, &resolution, &header).map_err(alone)?;
    let relocator = Relocator::new(inputs, &mut joined)?;
    let mut object = joined.object;
    let tables = Tables::reserve(&mut object, relocator.loader_relocations()).map_err(alone)?;
    let order = layout::order(&object);
    let loading = layout::place(&mut object, &order).map_err(alone)?;
    let mut left = relocator.apply(&mut object)?;
    tables.fill_addresses(&mut object, &mut left);
    layout::reorder(&mut object, &order);
    tables.fill_symbols(&mut object);
    elf::write::write(&header, &object, &loading).map_err(alone)
}

/// The header that suits all inputs. One that leaves a setting of the target id open goes with either choice.
fn common_header(inputs: &[Input<'_>]) -> Result<Header, ObjectError> {
    let &(first, ObjectFile { header, .. }) = inputs.first().ok_or_else(|| fault!("there is nothing to link"))?;
    let mut header = *header;
    for &(name, file) in inputs {
        let own = file.header;
        if file.is_linked() {
            return Err(fault!("{name} is a code object, but only relocatable objects can be linked"));
        }
        let target = joint_target(header.target, own.target).filter(|_| own.system == header.system);
        header.target = target.ok_or_else(|| {
            fault!("{name} is for {}, but what comes before it is for {}", own.target_id(), header.target_id())
        })?;
        if own.system == System::Hsa && own.version != header.version {
            return Err(fault!("{name} has code object version {}, but {first} has {}", own.version, header.version));
        }
    }
    match header.version {
        _ if header.system != System::Hsa => Ok(header),
        version if !Header::VERSIONS.contains(&version) => {
            Err(fault!("{first} has code object version {version}, but only 4, 5 and 6 can be linked"))
        }
        ..6 if header.is_generic() => Err(fault!("{} needs code object version 6", header.target)),
        _ => Ok(header),
    }
}

fn joint_target(one: Target, other: Target) -> Option<Target> {
    let ids = [one, other].map(|target| target.to_string());
    let mut settings: Vec<_> = ids.iter().flat_map(|id| id.split(':').skip(1)).collect();
    settings.sort_unstable();
    settings.dedup();
    settings.insert(0, one.processor().name);
    // An id that has a setting both on and off is refused.
    one.family().target(&settings.join(":")).ok().filter(|_| one.processor().id == other.processor().id)
}
