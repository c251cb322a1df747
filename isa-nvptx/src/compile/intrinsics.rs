//! From the name of an intrinsic to a pattern.
//!
//! LLVM names most of them as PTX spells them: `llvm.nvvm.fma.rz.ftz.f`. So a pattern has only the stem, here
//! `nvvm::fma`. The other words set the modifiers of the same name, or repeat a type that the operands show. The
//! types of up to 8 bits, which they do not show, choose among the instructions that have the pattern.

use std::sync::LazyLock;

use opsmith_codegen::ir::{Builder, Detail, Intrinsic, Op, Type, Value};
use opsmith_core::pattern::{Node, Root, Term, Typing};
use opsmith_core::{Desc, Inst, Operand, Text};
use opsmith_nvptx_defs::text::WARP_SIZE;
use opsmith_nvptx_defs::types::DataType;
use opsmith_nvptx_defs::{NVPTX, Special};
use rustc_hash::FxHashMap;

const PREFIX: &str = "llvm.nvvm.";
const TYPE_WORDS: &[&str] =
    &["f", "d", "i32", "i64", "f16", "bf16", "f32", "f64", "f16x2", "bf16x2", "v2f16", "v2bf16", "p0", "p1", "p3"];
/// No name that has a pattern is longer, and each subset of the words is tried.
const MAX_WORDS: usize = 10;

/// What an intrinsic reads, if that is a special register or the size of a warp.
pub fn special(intrinsic: Intrinsic) -> Option<Operand> {
    static READERS: LazyLock<FxHashMap<Intrinsic, Operand>> = LazyLock::new(|| {
        let warp_size = (Intrinsic::named("llvm.nvvm.read.ptx.sreg.warpsize"), Operand::integer(WARP_SIZE));
        Special::intrinsics().chain([warp_size]).collect()
    });
    READERS.get(&intrinsic).copied()
}

/// An intrinsic as a stem that patterns name, and modifiers.
pub struct Spelling {
    pub name: String,
    stem: Intrinsic,
    modifiers: Vec<String>,
    narrow_types: Vec<DataType>,
}

/// The type with this name, if its elements have up to 8 bits.
fn narrow_type(word: &str) -> Option<DataType> {
    let first_number = word.split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty())?;
    DataType::named(word.as_bytes()).filter(|_| first_number.len() == 1)
}

/// Those among some words. A name may say once what two operands share.
fn narrow_types(words: &str) -> Vec<DataType> {
    let mut types: Vec<_> = words.split('.').filter_map(narrow_type).collect();
    types.dedup();
    types
}

impl Spelling {
    /// Of the stems that serve, the longest wins.
    pub fn of(name: String) -> Option<Self> {
        let words: Vec<_> = name.strip_prefix(PREFIX)?.split('.').filter(|word| narrow_type(word).is_none()).collect();
        let mut subsets: Vec<u32> =
            (0..1 << words.len().checked_sub(1).filter(|&rest| rest < MAX_WORDS)?).map(|set| set << 1).collect();
        subsets.sort_by_key(|dropped| dropped.count_ones());
        let (stem, modifiers) = subsets.into_iter().find_map(|dropped| {
            let part =
                |wanted| (0..).zip(&words).filter(move |(at, _)| dropped >> at & 1 == wanted).map(|(_, word)| *word);
            let mut stem = Text::new();
            stem.str(PREFIX);
            stem.separated(".", part(0), |text, word| text.str(word));
            let stem = Intrinsic::named(&stem.to_string());
            let (desc, _) = NVPTX.patterns(Root::Intrinsic(stem)).next()?;
            let modifiers: Vec<_> = part(1).filter(|word| !TYPE_WORDS.contains(word)).map(str::to_owned).collect();
            set_modifiers(&modifiers, desc, &mut Inst::new(desc)).map(|()| (stem, modifiers))
        })?;
        Some(Self { narrow_types: narrow_types(&name), name, stem, modifiers })
    }

    pub fn suits(&self, desc: &Desc) -> bool {
        desc.spelled.is_some_and(|spelled| narrow_types(spelled.words.types) == self.narrow_types)
    }

    /// Makes `call` one of the stem. Where a pattern takes a vector, that is so many arguments in a row.
    pub fn apply(&self, builder: &mut Builder, call: Value) {
        let given = builder.function.args(call).to_vec();
        let nodes = NVPTX.patterns(Root::Intrinsic(self.stem)).filter_map(|(_, pattern)| match pattern.node.term {
            Term::Operation(_, nodes, _) => Some(nodes),
            _ => None,
        });
        let lanes = |node: &Node| if let Typing::Exactly(ty) = node.typing { ty.lanes.into() } else { 1 };
        builder.function[call].detail = Detail::Intrinsic(self.stem);
        let Some(nodes) = nodes.into_iter().find(|nodes| nodes.iter().map(lanes).sum::<usize>() == given.len()) else {
            return;
        };
        let mut given = given.into_iter();
        let gathered = nodes.iter().map(|node| {
            let lane = if let Typing::Exactly(ty) = node.typing { ty.lane() } else { Type::VOID };
            let cast =
                |arg: Value| if builder.ty(arg).bits() == lane.bits() { builder.bitcast(arg, lane) } else { arg };
            let parts: Vec<_> = given.by_ref().take(lanes(node)).map(cast).collect();
            match parts[..] {
                [first, _, ..] if parts.iter().all(|&part| builder.ty(part) == lane) => {
                    builder.op(Op::BuildVector, builder.ty(first).with_lanes(parts.len() as u8), &parts)
                }
                _ => parts[0],
            }
        });
        let args: Vec<_> = gathered.collect();
        builder.function.set_args(call, &args);
    }

    pub fn modify(&self, desc: &'static Desc, inst: &mut Inst) -> Option<()> {
        set_modifiers(&self.modifiers, desc, inst)
    }
}

/// Each word goes to the first field that has it and has got no other. A pattern may set a field to the first of the
/// words that are meant, as it does where `rz` stands for `.rzi`.
fn set_modifiers(words: &[String], desc: &'static Desc, inst: &mut Inst) -> Option<()> {
    let mut free: Vec<_> = desc.operands.iter().enumerate().collect();
    for word in words {
        let (place, number) = free.iter().enumerate().find_map(|(place, (field, declared))| {
            let preset = inst.operands()[*field];
            let first = if preset.is_absent() { 0 } else { preset.number() as usize };
            let is_meant =
                |keyword: &str| keyword.eq_ignore_ascii_case(word) || keyword.strip_suffix('i') == Some(word);
            Some((
                place,
                first + declared.kind.style.keywords().get(first..)?.iter().position(|keyword| is_meant(keyword))?,
            ))
        })?;
        inst.operands_mut()[free.remove(place).0] = Operand::integer(number as i64);
    }
    Some(())
}
