//! `.version`, `.target` and `.address_size`.

use opsmith_core::{ParseError, Target, suggestion};
use opsmith_nvptx_defs::{NVPTX, Version, features};

use super::tokens::Tokens;
use super::{Goal, Result};
use crate::tree::TargetOption;

pub struct Header {
    pub version: Version,
    pub processor: Target,
    /// The processor, held to the version.
    pub target: Target,
    /// Each with its offset.
    pub options: Vec<(TargetOption, usize)>,
    pub address_size: Option<(u32, usize)>,
}

impl Header {
    /// It is an error if nothing else can be checked; other faults are noted.
    pub fn read(tokens: &mut Tokens<'_>, goal: Goal<'_>, faults: &mut Vec<ParseError>) -> Result<Self> {
        let wanted = if let Goal::Faults(wanted) = goal { wanted } else { None };
        if let Some(Err(foreign)) = wanted.map(|wanted| NVPTX.serves(wanted)) {
            return Err(tokens.error(format_args!("{foreign}")));
        } else if !eat_directive(tokens, ".version")? {
            return Err(tokens.expected("`.version`, which starts a PTX module"));
        }
        let version_start = tokens.offset();
        let stated = version(tokens)?.map_err(|message| faults.push(ParseError::new(version_start, message))).ok();
        let ((name, name_start), options) = targets(tokens, faults)?;
        let own = processor(name).map_err(|message| ParseError::new(name_start, message));
        let processor = wanted.copied().map_or_else(|| own.clone(), Ok)?;

        let (first, newest) = (Version::first_for(&processor), Version::of(&processor));
        let is_held = !processor.has::<features::any_version>();
        let version = stated.filter(|_| !is_held).unwrap_or(newest);
        let is_too_old = |own: &Target| version < first.min(Version::first_for(own)) && !matches!(goal, Goal::Survey);
        if let Some(own) = own.ok().filter(is_too_old) {
            let first = Version::first_for(&own);
            let message = format_args!("{own} needs PTX {first} or later; this module has `.version {version}`");
            faults.push(ParseError::new(name_start, message));
        }
        let version = version.max(first);
        let target = version.restrict(&processor).map_err(|error| ParseError::new(name_start, error))?;

        let mut address_size = None;
        if eat_directive(tokens, ".address_size")? {
            match (tokens.offset(), tokens.number()?) {
                (start, bits @ (32 | 64)) => address_size = Some((bits, start)),
                (start, _) => faults.push(ParseError::new(start, "`.address_size` is 32 or 64")),
            }
        }
        Ok(Self { version, processor, target, options, address_size })
    }
}

fn eat_directive(tokens: &mut Tokens<'_>, word: &str) -> Result<bool> {
    while tokens.peek() == b'#' {
        tokens.line_marker()?;
    }
    Ok(tokens.eat_word(word))
}

/// The inner error is for a version that is well formed, but unknown.
fn version(tokens: &mut Tokens<'_>) -> Result<Result<Version, String>> {
    let len = tokens.rest().iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    let parts = tokens.text[tokens.offset()..][..len].split_once('.');
    let numbers = parts.and_then(|(major, minor)| major.parse::<u8>().ok().zip(minor.parse::<u8>().ok()));
    let (major, minor) = numbers.ok_or_else(|| tokens.expected("a version such as `8.0`"))?;
    tokens.advance(len);
    Ok(format!("{major}.{minor}").parse::<Version>().map_err(|_| {
        let [first, last] =
            [Version::all().next(), Version::all().last()].map(|it| it.map(|it| it.to_string()).unwrap_or_default());
        format!("PTX {major}.{minor} is no version that is known; those go from {first} to {last}")
    }))
}

type Placed<T> = (T, usize);

/// The last processor that is named, and the options.
fn targets<'a>(
    tokens: &mut Tokens<'a>,
    faults: &mut Vec<ParseError>,
) -> Result<(Placed<&'a str>, Vec<Placed<TargetOption>>)> {
    use TargetOption::{Debug, IndependentTextures, UnifiedTextures};
    let (mut processor, mut options) = (None, Vec::<Placed<TargetOption>>::new());
    while eat_directive(tokens, ".target")? {
        for (start, word) in tokens.list(|tokens| Ok((tokens.offset(), tokens.name()?)))? {
            let mut fault = |message: &str| faults.push(ParseError::new(start, message));
            match TargetOption::named(word) {
                Some(_) if processor.is_none() => fault("the processor comes first in `.target`"),
                Some(option) if options.iter().any(|(other, _)| *other == option) => {}
                Some(option) if option != Debug && options.iter().any(|(other, _)| *other != Debug) => {
                    fault(&format!("choose either `{UnifiedTextures}` or `{IndependentTextures}`"));
                }
                Some(option) => options.push((option, start)),
                None if processor.is_none() || word.starts_with("sm_") || word.starts_with("compute_") => {
                    processor = Some((word, start));
                }
                None => fault(&format!(
                    "`.target` has no option `{word:.64}`; it takes `{Debug}`, `{UnifiedTextures}` and `{IndependentTextures}`"
                )),
            }
        }
    }
    Ok((processor.ok_or_else(|| tokens.expected("`.target` and a processor, such as `sm_80`"))?, options))
}

fn processor(name: &str) -> Result<Target, String> {
    let (family, name) = (&features::FAMILY, name.replacen("compute_", "sm_", 1));
    family.targets().find(|target| target.processor().name == name).ok_or_else(|| {
        let names = || family.processors.iter().map(|processor| processor.name);
        let (first, last) = (names().next().unwrap_or_default(), names().next_back().unwrap_or_default());
        format!("unknown target `{name:.64}`: those from {first} to {last} are known{}", suggestion(&name, names()))
    })
}
