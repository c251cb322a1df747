//! An instruction with its modifiers chosen, and the clauses that they must pass.

use std::fmt;

use opsmith_core::dotted::{Clause, Test, Words};
use opsmith_core::{Desc, MAX_OPERANDS, Operand, OperandType, Style, Target, View};

use crate::types::DataType;
use crate::{Major, Space};

/// Which instruction it is, which words it has, and which operands are there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelling {
    pub(super) desc: &'static Desc,
    /// For each field: 0 if it is left out, and otherwise 1 more than the value of a modifier.
    pub(super) settings: [u8; MAX_OPERANDS],
}

/// A mnemonic, taken apart.
pub(super) struct Mnemonic<'a> {
    pub name: &'a str,
    /// What follows the name, from its dot on.
    pub rest: &'a str,
    /// Those of the words that are types, each with its dot.
    pub types: String,
}

/// Why a mnemonic is not a certain instruction. A later variant means that more of it fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mismatch<'a> {
    Name,
    Types,
    /// With the number of words that were understood.
    Unknown(usize, &'a str),
    Repeated(&'a str),
    /// The first must follow the second.
    Early(&'a str, &'static str),
    Lacks(&'static str),
}

impl<'a> Mnemonic<'a> {
    pub fn new(text: &'a str) -> Self {
        let (name, rest) = text.split_at(text.find('.').unwrap_or(text.len()));
        let types = each_word(rest).filter(|word| is_type(word)).flat_map(|word| [".", word]).collect();
        Self { name, rest, types }
    }
}

fn each_word(words: &str) -> impl Iterator<Item = &str> {
    words.split('.').skip(1)
}

/// `shared::*` stands for `shared` and for all that start with `shared::`.
pub(super) fn is_meant(word: &str, wanted: &str) -> bool {
    match wanted.strip_suffix("::*") {
        Some(stem) => word.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with("::")),
        None => word == wanted,
    }
}

/// Whether two words tell by their order which operand each is about.
fn keep_order(first: &str, second: &str) -> bool {
    let families = [Space::KIND, Major::KIND].map(|kind| kind.style.keywords());
    families.iter().any(|words| words.contains(&first) && words.contains(&second))
}

fn is_type(word: &str) -> bool {
    DataType::named(word.as_bytes()).is_some()
}

pub(super) fn words_of(desc: &Desc) -> &'static Words {
    desc.spelled.map_or(&Words::NONE, |spelled| spelled.words)
}

/// Each field that can be `word` on some target, and the value that it then has.
pub(super) fn fields_for(desc: &'static Desc, word: &str) -> impl Iterator<Item = (usize, usize)> {
    desc.operands.iter().enumerate().filter_map(move |(field, declared)| {
        let value = declared.kind.style.keywords().iter().position(|keyword| *keyword == word && !word.is_empty())?;
        declared.only.is_none_or(|only| !only.is_never()).then_some((field, value))
    })
}

impl Spelling {
    /// Gives the words of `mnemonic` to the modifiers of `desc`. Only the name, the types, the spaces and the layouts must keep their order.
    pub(super) fn read<'a>(desc: &'static Desc, mnemonic: &Mnemonic<'a>) -> Result<Self, Mismatch<'a>> {
        let own = words_of(desc);
        let rest = mnemonic.rest.strip_prefix(own.lead).filter(|rest| rest.is_empty() || rest.starts_with('.'));
        let rest = rest.ok_or(Mismatch::Name)?;
        if !own.types.is_empty() && own.types != mnemonic.types {
            return Err(Mismatch::Types);
        }
        let mut fixed: Vec<_> = each_word(own.prefix).chain(each_word(own.suffix)).collect();
        let (mut settings, mut understood, mut stray) = ([0; MAX_OPERANDS], 0, None);
        for word in each_word(rest).filter(|word| own.types.is_empty() || !is_type(word)) {
            if let Some(place) = fixed.iter().position(|wanted| *wanted == word) {
                if let Some(earlier) = fixed[..place].iter().find(|earlier| keep_order(earlier, word)) {
                    return Err(Mismatch::Early(word, earlier));
                }
                fixed.remove(place);
            } else if let Some((field, value)) = fields_for(desc, word).find(|&(field, _)| settings[field] == 0) {
                settings[field] = value as u8 + 1;
            } else {
                stray = stray.or(Some(word));
                continue;
            }
            understood += 1;
        }
        let spelling = Self { desc, settings };
        match (stray, fixed.first()) {
            (Some(word), _) if spelling.has(word) || fields_for(desc, word).next().is_some() => {
                Err(Mismatch::Repeated(word))
            }
            (Some(word), _) => Err(Mismatch::Unknown(understood, word)),
            (None, Some(word)) => Err(Mismatch::Lacks(word)),
            (None, None) => Ok(spelling),
        }
    }

    /// The spelling of an instruction that is built already. Its guard does not count.
    pub(super) fn of(view: View<'_>) -> Self {
        let mut settings = [0; MAX_OPERANDS];
        for (setting, (declared, operand)) in settings.iter_mut().zip(view.declared()) {
            *setting = match declared.kind.style {
                Style::Leading => 0,
                Style::Positional => 1,
                _ if operand == declared.kind.default => 0,
                Style::Omittable => 1,
                _ => u8::try_from(operand.number()).map_or(u8::MAX, |value| value.saturating_add(1)),
            };
        }
        Self { desc: view.desc, settings }
    }

    /// The value of a modifier, or else the field's default.
    pub(super) fn operand(&self, field: usize) -> Operand {
        match self.word(field) {
            Some(_) => Operand::integer(i64::from(self.settings[field]) - 1),
            None => self.desc.operands[field].kind.default,
        }
    }

    /// The word that a field has, if it is a modifier and is given.
    pub(super) fn word(&self, field: usize) -> Option<&'static str> {
        let value = self.settings[field].checked_sub(1)?;
        self.desc.operands[field].kind.style.keywords().get(usize::from(value)).copied()
    }

    /// The word of the modifier with this name; empty if it is left out.
    pub fn modifier(&self, name: &str) -> &'static str {
        let field = self.desc.operands.iter().position(|declared| declared.name.as_str() == name);
        field.and_then(|field| self.word(field)).unwrap_or_default()
    }

    /// The numbers in the word of a modifier: 16, 8 and 4 for `.m16n8k4`. Those that it lacks are 0.
    pub fn numbers<const N: usize>(&self, name: &str) -> [usize; N] {
        let mut numbers = self.modifier(name).split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse);
        std::array::from_fn(|_| numbers.next().unwrap_or(0))
    }

    /// The types, in their order.
    pub fn types(&self) -> impl Iterator<Item = DataType> {
        each_word(words_of(self.desc).types).filter_map(|word| DataType::named(word.as_bytes()))
    }

    /// Every word after the first of the name, as they are printed.
    fn words(&self) -> impl Iterator<Item = &'static str> {
        let own = words_of(self.desc);
        let modifiers = move |set: u16| {
            let fields = (0..self.desc.operands.len()).filter(move |field| set >> field & 1 == 1);
            fields.filter_map(|field| self.word(field))
        };
        let before = each_word(own.lead).chain(modifiers(own.first)).chain(each_word(own.prefix));
        let after = each_word(own.suffix).chain(each_word(own.types)).chain(modifiers(own.last));
        before.chain(modifiers(!(own.first | own.last))).chain(after)
    }

    /// Whether it has this word, or one that it [stands for](is_meant).
    pub fn has(&self, wanted: &str) -> bool {
        self.find(None, wanted).is_some()
    }

    pub(super) fn find(&self, field: Option<u8>, wanted: &str) -> Option<&'static str> {
        let (own, is_wanted) = (words_of(self.desc), |word: &&str| is_meant(word, wanted));
        if let Some(field) = field {
            return self.word(field.into()).filter(is_wanted);
        }
        // Clauses ask this all the time, and taking the fixed words apart is slow.
        let start = [b'.', wanted.bytes().next().unwrap_or_default()];
        let may_have = |words: &&str| words.as_bytes().windows(2).any(|pair| pair == start);
        let mut fixed = [own.lead, own.prefix, own.suffix, own.types].into_iter().filter(may_have);
        let modifier = (0..self.desc.operands.len()).find_map(|field| self.word(field).filter(is_wanted));
        modifier.or_else(|| fixed.find_map(|words| each_word(words).find(is_wanted)))
    }

    pub(super) fn clauses(&self) -> impl Iterator<Item = &'static Clause> + use<> {
        words_of(self.desc).clauses.iter().copied().flatten()
    }
}

/// The whole mnemonic.
impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.desc.name.as_str())?;
        self.words().try_for_each(|word| write!(f, ".{word}"))
    }
}

/// What is known about an instruction. A test that depends on something else has no answer.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub spelling: &'a Spelling,
    pub operands: Option<View<'a>>,
    pub target: Option<&'a Target>,
}

impl Known<'_> {
    pub fn obeys(self, clause: &Clause) -> Option<bool> {
        match self.passes(&clause.when) {
            Some(false) => Some(true),
            Some(true) => self.passes(&clause.then),
            None => self.passes(&clause.then).filter(|passes| *passes),
        }
    }

    pub fn passes(self, test: &Test) -> Option<bool> {
        let is_given = |field: u8| self.spelling.settings[usize::from(field)] != 0;
        match *test {
            Test::Word(field, word) => Some(self.spelling.find(field, word).is_some()),
            Test::Given(field) => Some(is_given(field)),
            Test::Within(field, ..) if !is_given(field) => Some(true),
            Test::Within(field, low, high) => Some(self.operands?.list(field.into()).iter().all(|operand| {
                !matches!(operand.value(), opsmith_core::Value::Integer(number) if number < low || number > high)
            })),
            Test::Has(field, _) if !is_given(field) => Some(false),
            Test::Has(field, property) => Some((property.test)(self.operands?.list(field.into()))),
            Test::On(predicate) => Some(predicate.holds(self.target?)),
            Test::Not(inner) => self.passes(inner).map(|passes| !passes),
            Test::All(tests) => self.decided_by(false, tests),
            Test::Any(tests) => self.decided_by(true, tests),
        }
    }

    /// `decisive` if one of the tests answers so, and its opposite if all answer that.
    fn decided_by(self, decisive: bool, tests: &[Test]) -> Option<bool> {
        let mut otherwise = Some(!decisive);
        for test in tests {
            match self.passes(test) {
                Some(answer) if answer == decisive => return Some(decisive),
                Some(_) => {}
                None => otherwise = None,
            }
        }
        otherwise
    }
}
