//! Lists of parameters, and the directives after them.

use std::ops::RangeInclusive;

use opsmith_codegen::CompactSort;

use super::calls::Shape;
use super::tokens::Tokens;
use super::variables::Site;
use super::{Parser, Result};
use crate::gates;
use crate::tree::*;

/// A signature as it was read: each parameter with the offset of its name.
#[derive(Default)]
pub struct Written {
    pub results: Vec<(Variable, usize)>,
    pub parameters: Vec<(Variable, usize)>,
    settings: Vec<Setting>,
    pub pragmas: Vec<String>,
}

impl Written {
    fn has(&self, attribute: Attribute) -> bool {
        self.settings.iter().any(|setting| setting.attribute == attribute)
    }

    pub fn shape(&self) -> Shape {
        let slots = |list: &[(Variable, usize)]| list.iter().map(|(variable, _)| variable.into()).collect();
        let mut settings = Vec::from_iter(self.settings.iter().filter(|it| it.attribute.is_in_signature()).cloned());
        settings.order_by_key(|setting| setting.attribute as u8);
        Shape { results: slots(&self.results), parameters: slots(&self.parameters), settings }
    }
}

impl Attribute {
    /// Whether it is a part of a function's signature, which kernels do not have.
    pub(crate) fn is_in_signature(self) -> bool {
        matches!(self, Self::NoReturn | Self::AbiPreserve | Self::AbiPreserveControl)
    }

    fn is_for_kernels(self) -> bool {
        !self.is_in_signature() && !matches!(self, Self::Language | Self::LocalMaxRegisters)
    }

    /// How many numbers it takes, and the least that each can be.
    fn numbers(self) -> (RangeInclusive<usize>, u32) {
        match self {
            Self::MaxThreads | Self::RequiredThreads => (1..=3, 1),
            Self::RequiredCluster => (1..=3, 0),
            Self::Language => (1..=usize::MAX, 0),
            Self::MinBlocks | Self::MaxRegisters | Self::LocalMaxRegisters => (1..=1, 1),
            Self::MaxClusterRank | Self::MinBlockMemory | Self::AbiPreserve | Self::AbiPreserveControl => (1..=1, 0),
            Self::ExplicitCluster | Self::BlocksAreClusters | Self::NoReturn => (0..=0, 0),
        }
    }
}

/// Pairs of which a kernel has at most one.
const RIVALS: [[Attribute; 2]; 2] =
    [[Attribute::MaxThreads, Attribute::RequiredThreads], [Attribute::RequiredCluster, Attribute::MaxClusterRank]];

impl Parser<'_> {
    /// Numbers the parameters. Those of a definition, which has a `site`, come into scope too.
    pub(super) fn signature(&mut self, written: Written, site: Option<Site>) -> Signature {
        let mut number = |list: Vec<(Variable, usize)>, site: Option<Site>| {
            let number = |(variable, start)| match site {
                Some(site) => Some(self.declare(variable, site, start)),
                None => self.keeps.then(|| self.names.add(variable)),
            };
            list.into_iter().filter_map(number).collect()
        };
        let results = number(written.results, site.and(Some(Site::Result)));
        Signature { results, parameters: number(written.parameters, site), settings: written.settings }
    }

    /// Reads a list in parentheses.
    pub(super) fn parameters(&mut self, site: Site) -> Vec<(Variable, usize)> {
        const ENDS: &[u8] = b",){;";
        let mut parameters = Vec::new();
        self.tokens.advance(1);
        let mut goes_on = self.tokens.peek() != b')';
        while goes_on {
            let parameter = self.parameter(site);
            parameters.extend(self.or_skip_to(parameter, ENDS));
            goes_on = self.tokens.eat(b',');
            if !goes_on && !ENDS.contains(&self.tokens.peek()) && !self.is_cut_off {
                self.faults.push(self.tokens.expected("`,` or `)`"));
                goes_on = self.tokens.peek() == b'.';
            }
        }
        if !self.is_cut_off {
            let closed = self.tokens.expect(b')');
            self.or_skip_to(closed, b"{;");
        }
        parameters
    }

    /// Reads what follows the name at `start`, and checks the whole.
    pub(super) fn rest_of_signature(&mut self, written: &mut Written, is_kernel: bool, start: usize) {
        if self.tokens.peek() == b'(' {
            written.parameters = self.parameters(if is_kernel { Site::KernelParameter } else { Site::Parameter });
        }
        let settings = self.settings(written, is_kernel);
        self.or_skip_to(settings, b"{;");

        if let [_, (_, second), ..] = written.results[..]
            && written.results.iter().any(|(result, _)| result.space != StateSpace::Reg)
        {
            self.fault(second, "several results must all be in `.reg`; or return one array in `.param`");
        }
        for (_, start) in written.parameters.iter().rev().skip(1).filter(|(it, _)| it.is_unsized() && !is_kernel) {
            self.fault(*start, "only the last parameter can do without a length");
        }
        let shapes = [Attribute::RequiredThreads, Attribute::RequiredCluster];
        if written.has(Attribute::BlocksAreClusters) && !shapes.iter().all(|&shape| written.has(shape)) {
            self.fault(start, "`.blocksareclusters` needs both `.reqntid` and `.reqnctapercluster`");
        }
        if is_kernel {
            self.require_room(gates::of_parameters(written.parameters.iter().map(|(parameter, _)| parameter)), start);
        }
    }

    /// Checks the directives of a signature that has no body.
    pub(super) fn only_with_body(&mut self, written: &Written, start: usize) {
        if written.has(Attribute::Language) {
            self.fault(start, "`.language` belongs to a definition");
        }
    }

    fn settings(&mut self, written: &mut Written, is_kernel: bool) -> Result {
        loop {
            let start = self.tokens.offset();
            let Some(attribute) = self.tokens.keyword(Attribute::named) else {
                match self.tokens.peek_text() {
                    ".pragma" if is_kernel => self.pragmas(None, |_, text| written.pragmas.push(text.to_owned()))?,
                    ".maxnctapersm" => return Err(self.tokens.error("`.maxnctapersm` is gone; use `.minnctapersm`")),
                    word if word.starts_with('.') && !starts_item(word) => {
                        return Err(self.tokens.expected("`{`, `;` or a directive such as `.maxntid`"));
                    }
                    _ => return Ok(()),
                }
                continue;
            };
            let (counts, least) = attribute.numbers();
            let numbers = match attribute {
                Attribute::Language => self.tokens.list(language)?,
                _ if counts.contains(&0) => Vec::new(),
                _ => self.tokens.list(|it| it.number::<u32>())?,
            };
            let rival = RIVALS.iter().filter(|pair| pair.contains(&attribute)).flatten();
            let refusal = match rival.copied().find(|&other| other != attribute && written.has(other)) {
                _ if attribute.is_for_kernels() && !is_kernel => "is for kernels".to_owned(),
                _ if attribute.is_in_signature() && is_kernel => "is for functions, not kernels".to_owned(),
                _ if !counts.contains(&numbers.len()) => format!("takes at most {} numbers", counts.end()),
                _ if numbers.iter().any(|&number| number < least) => "takes numbers above zero".to_owned(),
                _ if !is_kernel && written.has(attribute) => "is there twice".to_owned(),
                _ if attribute == Attribute::NoReturn && !written.results.is_empty() => {
                    "is for a function without results".to_owned()
                }
                _ if attribute == Attribute::NoReturn && !written.settings.is_empty() => "comes first".to_owned(),
                Some(other) => format!("does not go with `{other}`; keep one"),
                None => String::new(),
            };
            match gates::of_attribute(attribute) {
                _ if !refusal.is_empty() => self.fault(start, format_args!("`{attribute}` {refusal}")),
                gate => gate.into_iter().for_each(|gate| self.require(gate, start)),
            }
            // The last one counts.
            written.settings.retain(|setting| setting.attribute != attribute);
            written.settings.push(Setting { attribute, numbers });
        }
    }
}

/// The number of a language, which may be written as its name.
fn language(tokens: &mut Tokens<'_>) -> Result<u32> {
    const NAMES: [&str; 11] =
        ["unknown", "", "", "ptx", "nvvm", "cuda c++", "cuda c++ tile", "tile ir", "python-cutile", "fortran", "optix"];
    let start = *tokens;
    let number = if tokens.peek() == b'"' {
        let name = tokens.string()?;
        (0..).zip(NAMES).find(|(_, known)| !known.is_empty() && known.eq_ignore_ascii_case(name)).map(|it| it.0)
    } else {
        Some(tokens.number()?).filter(|number| *number < NAMES.len() as u32)
    };
    number.ok_or_else(|| start.error(format_args!("a language is from 0 to 10, or one of {}", NAMES[3..].join(", "))))
}

/// Whether a declaration that lacks its `;` may end before this word.
fn starts_item(word: &str) -> bool {
    let directives = [".func", ".entry", ".pragma", ".file", ".section", ".alias", ".align", ".attribute"];
    Linkage::named(word).is_some() || StateSpace::named(word).is_some() || directives.contains(&word)
}
