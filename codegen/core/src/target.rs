//! Features, processors, and the run-time target that they make up.

use std::fmt;

use crate::compile_time::each;
use crate::isa::Isa;
use crate::name::suggestion;
use crate::predicate::Predicate;

const MAX_SETTINGS: usize = 2;

/// A set of the features of one [`Family`], by their places in its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FeatureSet(#[doc(hidden)] pub [u64; 3]);

impl FeatureSet {
    /// Whether the sets share a feature.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        (self.0[0] & other.0[0]) | (self.0[1] & other.0[1]) | (self.0[2] & other.0[2]) != 0
    }

    const fn equals(self, other: Self) -> bool {
        self.0[0] == other.0[0] && self.0[1] == other.0[1] && self.0[2] == other.0[2]
    }

    /// Whether it has the feature at this place in the table.
    pub fn contains(self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    fn set(&mut self, index: usize, on: bool) {
        let word = &mut self.0[index / 64];
        *word = *word & !(1 << (index % 64)) | u64::from(on) << (index % 64);
    }
}

/// A set of stock configurations: the distinct feature sets that a family's processors have without adjustment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessorSet(#[doc(hidden)] pub u128);

/// One row of a family's feature table.
#[derive(Debug)]
pub struct FeatureInfo {
    /// The external name, such as `dot7-insts`.
    pub name: &'static str,
    /// Whether the feature is part of the list that other toolchains print.
    pub listed: bool,
    /// Whether this is a generation, which no adjustment can change.
    pub generation: bool,
}

/// One of several features of which a target has exactly one, such as a wave size.
#[derive(Debug)]
pub struct Alternative {
    /// The feature's place in the table.
    pub feature: usize,
    /// Where it may be chosen.
    pub allowed: &'static Predicate,
    /// The same, as it was declared.
    pub requirement: &'static str,
}

/// A named processor.
#[derive(Debug)]
pub struct Processor {
    /// The canonical name.
    pub name: &'static str,
    /// Older names.
    pub aliases: &'static [&'static str],
    /// The number that identifies it in object files.
    pub id: u32,
    /// Its features by default.
    pub features: FeatureSet,
}

/// All features and processors of an instruction set. [`processors!`](crate::processors) declares one.
#[derive(Debug)]
pub struct Family {
    /// The features and generations.
    pub features: &'static [FeatureInfo],
    /// Groups of features that exclude each other.
    pub choices: &'static [&'static [Alternative]],
    /// The processors.
    pub processors: &'static [Processor],
    #[doc(hidden)]
    pub configurations: &'static [FeatureSet],
}

impl Family {
    /// The target with this id: a processor's name, and any settings, as in `gfx90a:sramecc+:xnack-`.
    pub fn target(&'static self, id: &str) -> Result<Target, TargetError> {
        let mut parts = id.split(':');
        let stock = self.stock_target(parts.next().unwrap_or(id))?;
        parts.try_fold(stock, |target, part| match (part.strip_suffix('+'), part.strip_suffix('-')) {
            (Some(name), _) | (_, Some(name)) if target.setting(name).is_some() => {
                Err(TargetError(format!("`{id}` sets `{name}` twice")))
            }
            (Some(name), _) => target.with_setting(name, true),
            (_, Some(name)) => target.with_setting(name, false),
            _ => Err(TargetError(format!("a setting in a target id ends in `+` or `-`, but `{part}` does not"))),
        })
    }

    /// What a target id can set, each with the feature that it needs: `x` if there is a feature `x-support`.
    fn settings(&self) -> impl Iterator<Item = (&'static str, usize)> + use<> {
        let features = self.features.iter().enumerate();
        features.filter_map(|(index, feature)| Some((feature.name.strip_suffix("-support")?, index))).take(MAX_SETTINGS)
    }

    fn stock_target(&'static self, name: &str) -> Result<Target, TargetError> {
        let named = |processor: &Processor| names(processor).any(|known| known.eq_ignore_ascii_case(name));
        match self.processors.iter().position(named) {
            Some(index) => Ok(Target::new(self, index, self.processors[index].features)),
            None => {
                let hint = suggestion(name, self.processors.iter().flat_map(names));
                Err(TargetError(format!("unknown processor `{name}`{hint}")))
            }
        }
    }

    /// The default target of every processor.
    pub fn targets(&'static self) -> impl Iterator<Item = Target> {
        self.processors.iter().enumerate().map(move |(index, processor)| Target::new(self, index, processor.features))
    }

    /// The name of the first processor in `set`.
    pub(crate) const fn example(&'static self, set: ProcessorSet) -> &'static str {
        each!(index, processor in self.processors => {
            if Target::new(self, index, processor.features).stock() & set.0 != 0 {
                return processor.name;
            }
        });
        "one processor"
    }
}

fn names(processor: &Processor) -> impl Iterator<Item = &'static str> + use<> {
    [processor.name].into_iter().chain(processor.aliases.iter().copied())
}

/// What code is read or written for: a processor, and a set of features that may differ from its default.
#[derive(Clone, Copy)]
pub struct Target {
    family: &'static Family,
    /// The instruction set, if it may not be the family's usual one. It takes no part in comparisons.
    isa: Option<&'static Isa>,
    processor: u16,
    features: FeatureSet,
    /// In the order of [`Family::settings`]. Code for a target without one runs either way.
    settings: [Option<bool>; MAX_SETTINGS],
    /// In two words, since a `u128` would add padding to every error that names a target.
    stock: [u64; 2],
}

impl Target {
    #[doc(hidden)]
    pub const fn new(family: &'static Family, processor: usize, features: FeatureSet) -> Self {
        let mut stock = [0; 2];
        each!(index, configuration in family.configurations => {
            if configuration.equals(features) {
                stock[index / 64] = 1 << (index % 64);
            }
        });
        Self { family, isa: None, processor: processor as u16, features, settings: [None; _], stock }
    }

    /// The bit of the stock configuration with just these features, or 0. It answers a predicate in one step.
    #[inline]
    pub(crate) const fn stock(&self) -> u128 {
        (self.stock[1] as u128) << 64 | self.stock[0] as u128
    }

    /// The table that this target comes from.
    pub const fn family(&self) -> &'static Family {
        self.family
    }

    /// The same target, for which each tool takes its instructions from `isa`.
    pub const fn with_isa(self, isa: &'static Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// The instruction set that it was given, or else `usual`.
    #[inline]
    pub fn isa_or(&self, usual: &'static Isa) -> &'static Isa {
        self.isa.unwrap_or(usual)
    }

    /// The same target with one feature switched, by its place in the table. Nothing checks that the result can exist.
    #[doc(hidden)]
    pub fn with_feature(self, index: usize, on: bool) -> Self {
        let mut features = self.features;
        features.set(index, on);
        self.with_features(features)
    }

    fn with_features(self, features: FeatureSet) -> Self {
        Self { settings: self.settings, isa: self.isa, ..Self::new(self.family, self.processor.into(), features) }
    }

    /// The processor.
    pub const fn processor(&self) -> &'static Processor {
        &self.family.processors[self.processor as usize]
    }

    /// The features that are on.
    pub const fn features(&self) -> FeatureSet {
        self.features
    }

    /// Whether a feature, a generation or a combination of them holds: `target.has::<features::vinterp>()`.
    #[inline]
    pub fn has<C: crate::Condition>(&self) -> bool {
        C::PREDICATE.holds(self)
    }

    /// The external names of the listed features that are on, in alphabetical order.
    pub fn listed_features(&self) -> Vec<&'static str> {
        let on = self.family.features.iter().enumerate().filter(|(index, _)| self.features.contains(*index));
        let mut names: Vec<_> = on.filter(|(_, feature)| feature.listed).map(|(_, feature)| feature.name).collect();
        names.sort_unstable();
        names
    }

    /// Whether a setting of the target id, such as `xnack`, is on or off, if it is given.
    pub fn setting(&self, name: &str) -> Option<bool> {
        self.settings[self.family.settings().position(|(known, _)| known == name)?]
    }

    fn with_setting(mut self, name: &str, on: bool) -> Result<Self, TargetError> {
        match self.family.settings().enumerate().find(|(_, (known, _))| *known == name) {
            Some((place, (_, support))) if self.features.contains(support) => self.settings[place] = Some(on),
            Some(_) => return Err(TargetError(format!("{} has no setting for `{name}`", self.processor().name))),
            None => {
                let hint = suggestion(name, self.family.settings().map(|(known, _)| known));
                return Err(TargetError(format!("unknown setting `{name}`{hint}")));
            }
        }
        Ok(self)
    }

    /// Applies a list of changes such as `+wavefrontsize64,-dot7-insts,-xnack`.
    pub fn adjusted(mut self, changes: &str) -> Result<Self, TargetError> {
        let mut features = self.features;
        let mut chosen = Vec::new();
        for change in changes.split(',').map(str::trim).filter(|change| !change.is_empty()) {
            let on = !change.starts_with('-');
            let name = change.strip_prefix(['+', '-']).unwrap_or(change);
            if self.family.settings().any(|(known, _)| known == name) {
                self = self.with_setting(name, on)?;
                continue;
            }
            let index = self.feature_named(name)?;
            features.set(index, on);
            chosen.extend(on.then_some(index));
        }
        for choice in self.family.choices {
            if choice.iter().any(|alternative| chosen.contains(&alternative.feature)) {
                let others = choice.iter().filter(|alternative| !chosen.contains(&alternative.feature));
                others.for_each(|other| features.set(other.feature, false));
            }
        }
        let target = self.with_features(features);
        self.family.choices.iter().try_for_each(|choice| target.check(choice))?;
        Ok(target)
    }

    fn feature_named(&self, name: &str) -> Result<usize, TargetError> {
        let adjustable = || self.family.features.iter().enumerate().filter(|(_, feature)| !feature.generation);
        adjustable().find(|(_, feature)| feature.name == name).map(|(index, _)| index).ok_or_else(|| {
            let hint = suggestion(name, adjustable().map(|(_, feature)| feature.name));
            TargetError(format!("unknown feature `{name}`{hint}"))
        })
    }

    fn check(&self, choice: &[Alternative]) -> Result<(), TargetError> {
        let name = |alternative: &Alternative| self.family.features[alternative.feature].name;
        let on: Vec<_> = choice.iter().filter(|alternative| self.features.contains(alternative.feature)).collect();
        match on[..] {
            [only] if only.allowed.holds(self) => Ok(()),
            [only] => {
                Err(TargetError(format!("{self} cannot have `{}`, which needs `{}`", name(only), only.requirement)))
            }
            _ => {
                let names: Vec<_> = choice.iter().map(name).collect();
                Err(TargetError(format!("a target has exactly one of `{}`", names.join("`, `"))))
            }
        }
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        let parts = |target: &Self| (target.processor, target.features, target.settings);
        std::ptr::eq(self.family, other.family) && parts(self) == parts(other)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor().name)?;
        let mut given = self.family.settings().zip(self.settings).filter_map(|((name, _), on)| Some((name, on?)));
        given.try_for_each(|(name, on)| write!(f, ":{name}{}", if on { '+' } else { '-' }))
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(self.processor().name).field(&self.listed_features()).finish()
    }
}

/// An unknown processor or feature, or a combination that cannot exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TargetError(pub String);
