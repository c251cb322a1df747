//! The first target and version of each directive. Those of the instructions are on their declarations.

use opsmith_core::{Condition, Predicate, Target, condition, prelude::__opsmith};
use opsmith_nvptx_defs::features;
use opsmith_nvptx_defs::text::refusal;
use opsmith_nvptx_defs::types::DataType;

use crate::tree::{Attribute, Element, Linkage, Pointee, StateSpace, Variable};

/// Something that not every module may use.
#[derive(Clone, Copy)]
pub struct Gate {
    /// How a message names it.
    pub what: &'static str,
    pub exists: &'static Predicate,
}

impl Gate {
    /// Whether `target` passes, or else what it would take.
    #[inline]
    pub fn check(self, target: &Target) -> Result<(), String> {
        let has = |target: &Target| self.exists.holds(target);
        if has(target) { Ok(()) } else { Err(refusal(self.what, target, has).unwrap_or_default()) }
    }
}

macro_rules! gate {
    ($what:expr, $($predicate:tt)*) => {
        Gate { what: $what, exists: <condition!($($predicate)*) as Condition>::PREDICATE }
    };
}

pub const ALIAS: Gate = gate!("`.alias`", ptx63);
pub const BRANCH_TARGETS: Gate = gate!("`.branchtargets`", ptx60);
pub const UNIFIED: Gate = gate!("`.unified`", all(sm90.., ptx80));
pub const NARROW_ADDRESSES: Gate = gate!("`.address_size 32`", ..sm75);
pub const MASK: Gate = gate!("a mask in an initialiser", ptx71);
pub const MASKED_NUMBER: Gate = gate!("a mask on a number", ptx72);
pub const INLINED_AT: Gate = gate!("`inlined_at`", ptx70);
pub const INTERMEDIATE_LOCATION: Gate = gate!("`.loc_intermediate`", ptx94);
pub const INTERMEDIATE_SOURCE: Gate = gate!("`.nv_intermediate_source_section`", ptx94);
pub const METADATA_DOMAIN: Gate = gate!("`.metadata_domain`", all(sm107f, ptx95));
pub const SECTION_LABEL: Gate = gate!("a label in a section", ptx70);
pub const SECTION_NEGATIVE: Gate = gate!("a negative number in a section", ptx75);
pub const SECTION_DIFFERENCE: Gate = gate!("a difference of labels", ptx75);

/// Those that a variable or a parameter must pass, apart from its initialiser.
pub fn of_variable(variable: &Variable) -> impl Iterator<Item = Gate> + use<> {
    let has_type = |wanted| matches!(variable.element, Element::Data(ty, _) if ty == wanted);
    let pointee = variable.pointer.and_then(|pointer| pointer.pointee);
    let gates = [
        (has_type(DataType::F16x2), gate!("`.f16x2`", all(sm53.., ptx42))),
        (has_type(DataType::B128), gate!("`.b128`", all(sm70.., ptx83))),
        (variable.linkage == Some(Linkage::Common), gate!("`.common`", ptx50)),
        (variable.unified.is_some(), UNIFIED),
        (variable.space == StateSpace::Param && variable.is_unsized(), gate!("a parameter with no length", ptx60)),
        (matches!(pointee, Some(Pointee::Opaque(_))), gate!("a pointer to an opaque type", ptx43)),
    ];
    gates.into_iter().filter_map(|(applies, gate)| applies.then_some(gate))
}

pub fn of_attribute(attribute: Attribute) -> Option<Gate> {
    Some(match attribute {
        Attribute::MaxThreads | Attribute::RequiredThreads | Attribute::MinBlocks | Attribute::MaxRegisters => {
            return None;
        }
        Attribute::ExplicitCluster => gate!("`.explicitcluster`", all(sm90.., ptx78)),
        Attribute::RequiredCluster => gate!("`.reqnctapercluster`", all(sm90.., ptx78)),
        Attribute::MaxClusterRank => gate!("`.maxclusterrank`", all(sm90.., ptx78)),
        Attribute::BlocksAreClusters => gate!("`.blocksareclusters`", all(sm90.., ptx90)),
        Attribute::Language => gate!("`.language`", ptx92),
        Attribute::LocalMaxRegisters => gate!("`.local_maxnreg`", ptx88),
        Attribute::MinBlockMemory => gate!("`.minperctamemory`", all(sm80.., ptx94)),
        Attribute::NoReturn => gate!("`.noreturn`", ptx64),
        Attribute::AbiPreserve => gate!("`.abi_preserve`", all(sm80.., ptx90)),
        Attribute::AbiPreserveControl => gate!("`.abi_preserve_control`", all(sm80.., ptx90)),
    })
}

/// A pragma that `ptxas` has rules for. All of these belong in a body.
pub struct Pragma {
    pub gate: Gate,
    pub is_for_kernels: bool,
}

pub fn of_pragma(text: &str) -> Option<Pragma> {
    let (gate, is_for_kernels) = match text.split_ascii_whitespace().next()? {
        "used_bytes_mask" => (gate!("the pragma `used_bytes_mask`", ptx83), false),
        "enable_smem_spilling" => (gate!("the pragma `enable_smem_spilling`", ptx87), true),
        "mma_throughput" => (gate!("the pragma `mma_throughput`", ptx93), false),
        "frequency" => (gate!("the pragma `frequency`", ptx90), false),
        _ => return None,
    };
    Some(Pragma { gate, is_for_kernels })
}

/// That of a kernel with these parameters.
pub fn of_parameters<'a>(parameters: impl Iterator<Item = &'a Variable>) -> Result<Option<Gate>, String> {
    match parameters.fold(0, |end, parameter| parameter.end_after(end)) {
        0..=4352 => Ok(None),
        4353..=32764 => Ok(Some(gate!("a kernel with over 4352 bytes of parameters", all(sm70.., ptx81)))),
        bytes => Err(format!("the parameters take {bytes} bytes; beyond 32764, pass some through memory")),
    }
}

/// The static shared memory that a kernel can have on every target.
const USUAL_SHARED_BYTES: u64 = 48 << 10;

/// That of a kernel with so much static shared memory.
pub fn of_shared_bytes(bytes: u64) -> Result<Option<Gate>, String> {
    match bytes.div_ceil(1 << 10) {
        _ if bytes <= USUAL_SHARED_BYTES => Ok(None),
        ..100 => Ok(Some(gate!("a kernel with over 48 KiB of static shared memory", arch_specific))),
        100..=227 => Ok(Some(gate!("a kernel with over 99 KiB of static shared memory", all(arch_specific, ..sm120)))),
        _ => Err(format!("the kernel has {bytes} bytes of static shared memory, which is too much for any target")),
    }
}
