//! What the declarations say about instructions, as data for people and for other programs.
//!
//! With the Cargo feature `serde`, each type here is `Serialize`.

mod bits;
mod entry;
mod rules;
mod text;

use opsmith_core::{Desc, EncodeError, Family, Isa, Target, suggestion};

pub use self::bits::{Bits, Form};
pub use self::entry::{Entry, Field};

/// The instruction set of one target.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Export {
    /// The target's id.
    pub target: String,
    /// Its instructions, in the order of their declarations.
    pub instructions: Vec<Entry>,
}

/// Every instruction that `target` has.
pub fn export(isa: &Isa, target: &Target) -> Export {
    let own = isa.instructions.iter().filter(|desc| desc.exists_on(target));
    Export { target: target.to_string(), instructions: own.map(|desc| Entry::new(isa, desc, target)).collect() }
}

/// What [`explain`] finds. It displays as pages of a manual.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(transparent))]
pub struct Explanation(pub Vec<Article>);

/// One instruction in full on one processor, and in short on all that have it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Article {
    /// That processor.
    pub processor: &'static str,
    /// The instruction there.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub entry: Entry,
    /// The processors that have it, in groups that agree.
    pub generations: Vec<Generation>,
}

/// Processors that have an instruction under one name, with the same opcodes and implicit registers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Generation {
    /// The processors.
    pub processors: Vec<&'static str>,
    /// The same, with a run of neighbours as its ends.
    pub span: String,
    /// The mnemonic.
    pub name: String,
    /// Each distinct opcode, with the first layout that has it.
    pub opcodes: Vec<(&'static str, u32)>,
    /// The implicit registers that it reads.
    pub uses: Vec<String>,
    /// Those that it writes.
    pub defs: Vec<String>,
}

/// No instruction has a name, or the target lacks it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotFound(pub String);

/// Looks up the instructions with a mnemonic, an alias or the name of a struct. Further words narrow the choice, as in
/// `min.f32`. Without a `target`, each is shown for the last processor that has it.
pub fn explain(isa: &Isa, name: &str, target: Option<&Target>) -> Result<Explanation, NotFound> {
    let mut found = candidates(isa, name);
    let Some(&first) = found.first() else {
        let stem = name.split('.').next().unwrap_or(name);
        let hint = match isa.named(stem).next() {
            Some(_) => format!("; `{stem}` has no form with these words"),
            None => suggestion(stem, isa.instructions.iter().map(|desc| desc.name.as_str())),
        };
        return Err(NotFound(format!("unknown instruction `{:.64}`{hint}", name.escape_debug().to_string())));
    };
    if let Some(target) = target {
        found.retain(|desc| desc.on(target).exists_on(target));
        if found.is_empty() {
            return Err(NotFound(EncodeError::missing(first, target).to_string()));
        }
        // One instruction's old name may be another's present one.
        let is_meant = |desc: &&Desc| desc.mnemonic(target).eq_ignore_ascii_case(name);
        let has_exact = found.iter().any(is_meant);
        found.retain(|desc| !has_exact || is_meant(desc));
    }
    Ok(Explanation(found.into_iter().filter_map(|desc| article(isa, desc, target)).collect()))
}

fn candidates(isa: &Isa, name: &str) -> Vec<&'static Desc> {
    let (stem, words) = name.split_once('.').unwrap_or((name, ""));
    let has_words = |desc: &&'static Desc| {
        let own = desc.spelled.map_or(String::new(), |spelled| spelled.words.to_string());
        let is_modifier = |word: &str| desc.operands.iter().any(|field| field.kind.style.keywords().contains(&word));
        words.split_terminator('.').all(|word| own.split('.').any(|own| own == word) || is_modifier(word))
    };
    let stems = name.rmatch_indices('_').take(2).map(|(end, _)| name.split_at(end));
    let ways: [Vec<_>; 4] = [
        isa.instructions.iter().copied().filter(|desc| desc.rust_name == name).collect(),
        isa.named(name).collect(),
        isa.named(stem).filter(has_words).collect(),
        stems.flat_map(|(stem, suffix)| isa.named(stem).filter(|desc| desc.has_suffix(suffix))).collect(),
    ];
    let found = ways.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    // An older edition is reached through its successor.
    let is_older = |desc: &Desc| found.iter().any(|newer| newer.former.is_some_and(|former| former == desc));
    isa.instructions.iter().copied().filter(|desc| found.contains(desc) && !is_older(desc)).collect()
}

impl Generation {
    /// What the instruction is on `target`, as yet without any processor.
    fn on(isa: &Isa, desc: &'static Desc, target: &Target) -> Self {
        let mut opcodes: Vec<(&str, u32)> = Vec::new();
        for form in desc.forms(target).filter(|form| form.layout().size > 0) {
            if opcodes.iter().all(|known| known.1 != form.opcode) {
                opcodes.push((form.layout().name, form.opcode));
            }
        }
        let (name, [uses, defs]) = (entry::mnemonic(desc, target), entry::implicit(isa, desc, target));
        Self { processors: Vec::new(), span: String::new(), name, opcodes, uses, defs }
    }
}

fn article(isa: &Isa, desc: &'static Desc, target: Option<&Target>) -> Option<Article> {
    let having: Vec<_> = isa.family.targets().filter(|other| desc.on(other).exists_on(other)).collect();
    let mut groups: Vec<(Generation, Vec<_>)> = Vec::new();
    for other in &having {
        let (own, name) = (Generation::on(isa, desc.on(other), other), other.processor().name);
        match groups.iter_mut().find(|(known, _)| *known == own) {
            Some((_, processors)) => processors.push(name),
            None => groups.push((own, vec![name])),
        }
    }
    let generations = groups.into_iter().map(|(own, processors)| Generation {
        span: span(isa.family, |name| processors.contains(&name)),
        processors,
        ..own
    });
    let target = target.or(having.last())?;
    let entry = Entry::new(isa, desc.on(target), target);
    Some(Article { processor: target.processor().name, entry, generations: generations.collect() })
}

/// The processors that pass, with a run of neighbours as its ends.
fn span(family: &Family, passes: impl Fn(&'static str) -> bool) -> String {
    let marked: Vec<_> = family.processors.iter().map(|one| (one.name, passes(one.name))).collect();
    let runs = marked.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1).map(|run| match run {
        [(first, _), _, .., (last, _)] => format!("{first} to {last}"),
        _ => run.iter().map(|one| one.0).collect::<Vec<_>>().join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}

/// The features of `target` without each of which it would not pass.
fn needed_features(target: &Target, passes: impl Fn(&Target) -> bool) -> Vec<&'static str> {
    let is_needed = |index: usize| target.features().contains(index) && !passes(&target.with_feature(index, false));
    let features = target.family().features.iter().enumerate();
    features
        .filter(|&(index, feature)| !feature.generation && is_needed(index))
        .map(|(_, feature)| feature.name)
        .collect()
}
