//! A kernel's entry in the metadata, as Rust values.

use rmpv::Value;

use super::schema::{ADDRESS_SPACES, VALUE_KINDS};
use crate::object::{DESCRIPTOR_SUFFIX, Setting, Settings};

/// What the runtime puts into an [`Argument`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// The caller's bytes.
    Value,
    /// The address of a buffer in the address space of this name.
    Buffer(&'static str),
    /// The address of workgroup memory that is sized at launch, with this alignment.
    SharedMemory(u32),
    /// The address of an `image`, a `sampler`, a `pipe` or a `queue`.
    Handle(&'static str),
    /// What the runtime knows by this name, such as `hidden_block_count_x`.
    Hidden(&'static str),
}

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its name in the source.
    pub name: Option<String>,
    /// Where it starts among the arguments' bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What it holds.
    pub kind: ArgumentKind,
}

/// The part of a kernel's metadata that its descriptor does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The arguments, the hidden ones last.
    pub arguments: Vec<Argument>,
    /// The bytes of all of them. A descriptor may leave this out.
    pub size: u32,
    /// The alignment of the arguments as a whole.
    pub align: u32,
    /// The most work-items that a workgroup may have.
    pub max_workgroup_size: u32,
    /// The only size that a workgroup may have.
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Whether the grid must be a whole number of workgroups.
    pub uniform_workgroups: bool,
    /// How many AGPRs the kernel takes, on a processor that has them.
    pub accumulation_registers: Option<u32>,
}

impl Launch {
    pub(super) fn to_value(&self, name: &str, settings: &Settings) -> Value {
        let setting = |setting| Some(settings.get(setting).into());
        map([
            (".agpr_count", self.accumulation_registers.map(Value::from)),
            (".args", Some(self.arguments.iter().map(Argument::to_value).collect())),
            (".group_segment_fixed_size", setting(Setting::GroupSegmentSize)),
            (".kernarg_segment_align", Some(self.align.into())),
            (".kernarg_segment_size", Some(self.size.into())),
            (".max_flat_workgroup_size", Some(self.max_workgroup_size.into())),
            (".name", Some(name.into())),
            (".private_segment_fixed_size", setting(Setting::PrivateSegmentSize)),
            (".reqd_workgroup_size", self.required_workgroup_size.map(Value::from_iter)),
            (".sgpr_count", Some((settings.get(Setting::NextFreeSgpr) + settings.reserved_sgprs()).into())),
            (".symbol", Some(format!("{name}{DESCRIPTOR_SUFFIX}").into())),
            (".uniform_work_group_size", self.uniform_workgroups.then(|| 1.into())),
            (".uses_dynamic_stack", Some((settings.get(Setting::DynamicStack) == 1).into())),
            (".vgpr_count", setting(Setting::NextFreeVgpr)),
            (".wavefront_size", Some((64 >> settings.get(Setting::Wave32)).into())),
            (".workgroup_processor_mode", setting(Setting::WorkgroupProcessorMode)),
        ])
    }

    /// An error is the key whose value is missing or wrong.
    pub(super) fn from_value(kernel: &Value) -> Result<Self, &'static str> {
        let required_size = match &kernel[".reqd_workgroup_size"] {
            Value::Nil => None,
            size => match [0, 1, 2].map(|axis| number(&size[axis])) {
                [Some(x), Some(y), Some(z)] => Some([x, y, z]).filter(|size| *size != [0; 3]),
                _ => return Err(".reqd_workgroup_size"),
            },
        };
        let arguments = kernel[".args"].as_array().into_iter().flatten();
        Ok(Self {
            arguments: arguments.map(Argument::from_value).collect::<Result<_, _>>()?,
            size: field(kernel, ".kernarg_segment_size")?,
            align: field(kernel, ".kernarg_segment_align")?,
            max_workgroup_size: field(kernel, ".max_flat_workgroup_size")?,
            required_workgroup_size: required_size,
            uniform_workgroups: field(kernel, ".uniform_work_group_size") == Ok(1),
            accumulation_registers: field(kernel, ".agpr_count").ok(),
        })
    }
}

impl Argument {
    fn to_value(&self) -> Value {
        let (kind, space, pointee_align) = match self.kind {
            ArgumentKind::Value => ("by_value", None, None),
            ArgumentKind::Buffer(space) => ("global_buffer", Some(space), None),
            ArgumentKind::SharedMemory(align) => ("dynamic_shared_pointer", Some("local"), Some(align)),
            ArgumentKind::Handle(name) | ArgumentKind::Hidden(name) => (name, None, None),
        };
        map([
            (".address_space", space.map(Value::from)),
            (".name", self.name.as_deref().map(Value::from)),
            (".offset", Some(self.offset.into())),
            (".pointee_align", pointee_align.map(Value::from)),
            (".size", Some(self.size.into())),
            (".value_kind", Some(kind.into())),
        ])
    }

    fn from_value(argument: &Value) -> Result<Self, &'static str> {
        let word = |key: &str, words: &[&'static str]| {
            words.iter().copied().find(|&word| argument[key].as_str() == Some(word))
        };
        let kind = match word(".value_kind", VALUE_KINDS).ok_or(".value_kind")? {
            "by_value" => ArgumentKind::Value,
            "global_buffer" => ArgumentKind::Buffer(word(".address_space", ADDRESS_SPACES).unwrap_or("global")),
            "dynamic_shared_pointer" => ArgumentKind::SharedMemory(field(argument, ".pointee_align").unwrap_or(1)),
            name if name.starts_with("hidden_") => ArgumentKind::Hidden(name),
            name => ArgumentKind::Handle(name),
        };
        let name = argument[".name"].as_str().map(str::to_owned);
        Ok(Self { name, offset: field(argument, ".offset")?, size: field(argument, ".size")?, kind })
    }
}

fn number(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn field(map: &Value, key: &'static str) -> Result<u32, &'static str> {
    number(&map[key]).ok_or(key)
}

/// The entries that have a value. Their keys are sorted, as an assembler would leave them.
pub(super) fn map<const N: usize>(entries: [(&str, Option<Value>); N]) -> Value {
    debug_assert!(entries.is_sorted_by_key(|(key, _)| *key));
    Value::Map(entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect())
}
