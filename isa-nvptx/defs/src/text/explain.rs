//! The messages: each says what is wrong, and what would be right.

use std::fmt;

use opsmith_core::dotted::{Clause, Test};
use opsmith_core::{Desc, Flags, Value, suggestion};

use super::fit::{Misfit, written_as};
use super::layout::Layout;
use super::names::Named;
use super::slot::{Group, Place, SINGLE, SINK, Slot, Takes, UNIFIED};
use super::spelling::{Known, Mismatch, Mnemonic, Spelling, fields_for, is_meant, words_of};
use crate::Special;
use crate::types::DataType;

/// The most items that a list in a message names.
const MOST_LISTED: usize = 16;

/// "a, b and c", without repeats.
pub(super) fn joined(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut all = Vec::new();
    for item in items {
        if all.len() == MOST_LISTED {
            return format!("{} {conjunction} more", all.join(", "));
        } else if !all.contains(&item) {
            all.push(item);
        }
    }
    match all.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => all.pop().unwrap_or_default(),
    }
}

fn name_of(desc: &Desc) -> String {
    format!("`{}{}`", desc.name.as_str(), words_of(desc).lead)
}

fn field_name(spelling: &Spelling, field: usize) -> &'static str {
    spelling.desc.operands[field].name.as_str()
}

fn keywords(desc: &Desc, field: usize) -> impl Iterator<Item = &'static str> + use<> {
    desc.operands[field].kind.style.keywords().iter().copied().filter(|word| !word.is_empty())
}

/// Those of them that the instruction's own list for this modifier has.
fn choices(desc: &'static Desc, field: usize) -> impl Iterator<Item = &'static str> {
    let words = (1..).zip(desc.operands[field].kind.style.keywords()).filter(|(_, word)| !word.is_empty());
    let is_listed = move |setting: u8| {
        let mut spelling = Spelling { desc, settings: [0; _] };
        spelling.settings[field] = setting;
        let known = Known { spelling: &spelling, operands: None, target: None };
        let lists = |clause: &&Clause| match clause.when {
            Test::All([]) => is_word_of(desc, field, &clause.then),
            _ => is_choice_for(known, &clause.when, &clause.then),
        };
        spelling.clauses().filter(lists).all(|clause| known.obeys(clause) != Some(false))
    };
    words.filter(move |(setting, _)| is_listed(*setting)).map(|(_, word)| *word)
}

/// Why no instruction has this mnemonic, and where in `text`. `candidates` are those with its name.
pub(super) fn mnemonic(
    text: &str,
    mnemonic: &Mnemonic<'_>,
    candidates: &[&'static Desc],
    all: &[&'static Desc],
) -> (usize, String) {
    let Mnemonic { name, types, .. } = mnemonic;
    let attempts = candidates.iter().filter_map(|&desc| Some((desc, Spelling::read(desc, mnemonic).err()?)));
    let nearness = |(desc, mismatch): &(&Desc, _)| (*mismatch != Mismatch::Name, words_of(desc).lead.len(), *mismatch);
    let Some((desc, mismatch)) = attempts.rev().max_by_key(nearness) else {
        let mut names: Vec<_> = all.iter().map(|desc| desc.name.as_str()).collect();
        names.dedup();
        return (0, format!("unknown instruction `{name:.64}`{}", suggestion(name, names)));
    };
    let (own, whole) = (words_of(desc), name_of(desc));
    let namesakes = || candidates.iter().copied().filter(|other| words_of(other).lead == own.lead);
    let types_of = |desc: &Desc| words_of(desc).types.to_owned();
    let at = |word: &str| word.as_ptr().addr() - text.as_ptr().addr() - 1;
    let with_types = |other: &&&Desc| {
        !types.is_empty() && words_of(other).types == types && words_of(other).lead.starts_with(own.lead)
    };
    // Of instructions with several types, those that start with the same one say most.
    let first = types.split_inclusive('.').take(2).collect::<String>();
    let nearest_types = |descs: Vec<&Desc>, conjunction| {
        let is_near = |other: &&Desc| first.len() < types.len() && words_of(other).types.starts_with(&first);
        let any_near = descs.iter().any(is_near);
        joined(descs.into_iter().filter(|other| !any_near || is_near(other)).map(types_of), conjunction)
    };
    match mismatch {
        Mismatch::Name => {
            let names = joined(candidates.iter().map(|desc| name_of(desc)), "or");
            (0, format!("`{text:.64}` does not exist; start it with {names}"))
        }
        Mismatch::Types if candidates.iter().any(|other| with_types(&other)) => {
            let names = joined(candidates.iter().filter(with_types).map(|desc| name_of(desc)), "or");
            (0, format!("{whole} does not exist for `{types:.64}`; use {names}"))
        }
        Mismatch::Types => {
            let known = nearest_types(namesakes().collect(), "or");
            match types.as_str() {
                "" => (0, format!("{whole} needs a type: {known}")),
                _ => (0, format!("{whole} does not exist for `{types:.64}`; it takes {known}")),
            }
        }
        Mismatch::Unknown(_, word) => {
            let having = namesakes().filter(|other| fields_for(other, word).next().is_some());
            let message = match nearest_types(having.collect(), "and") {
                others if others.is_empty() || own.types.is_empty() => {
                    let known = (0..desc.operands.len()).flat_map(|field| choices(desc, field));
                    let known: Vec<_> = known.filter(|known| fields_for(desc, known).next().is_some()).collect();
                    let way_out = match suggestion(word, known.iter().copied()) {
                        _ if known.is_empty() => "; drop it".to_owned(),
                        near if near.is_empty() => {
                            format!("; it takes {}", joined(known.iter().map(|known| format!(".{known}")), "and"))
                        }
                        near => near,
                    };
                    format!("`{name}{own}` has no modifier `.{word:.64}`{way_out}")
                }
                others => format!("`.{word}` does not exist for `{}`; {whole} takes it with {others}", own.types),
            };
            (at(word), message)
        }
        Mismatch::Repeated(word) => {
            (at(word), format!("`.{word}` repeats or contradicts an earlier modifier; drop one"))
        }
        Mismatch::Early(word, earlier) => (at(word), format!("in {whole}, `.{word}` comes after `.{earlier}`")),
        Mismatch::Lacks(word) => (0, format!("{whole} needs `.{word}`")),
    }
}

pub(super) fn missing_modifier(spelling: &Spelling, field: usize) -> String {
    // Only those words are a way out with which no clause fails for certain.
    let serves = |&(value, _): &(usize, &str)| {
        let mut spelling = *spelling;
        spelling.settings[field] = value as u8 + 1;
        let known = Known { spelling: &spelling, operands: None, target: None };
        spelling.clauses().all(|clause| known.obeys(clause) != Some(false))
    };
    let words = || spelling.desc.operands[field].kind.style.keywords().iter().copied().enumerate();
    let any_serves = words().any(|word| serves(&word));
    let words = words().filter(|word| !any_serves || serves(word)).map(|(_, word)| format!("`.{word}`"));
    format!("`{spelling}` needs {}", joined(words, "or"))
}

pub(super) fn operand_count(layouts: &[Layout], count: usize) -> String {
    let Some(first) = layouts.first() else { return String::new() };
    let legal = layouts.iter().filter(|layout| layout.fault.is_none()).map(|layout| {
        let mut list = String::new();
        for (field, slot) in &layout.slots {
            let name = field_name(&layout.spelling, *field);
            match slot.place {
                Place::Piped => list += &format!("|{name}"),
                Place::Inside => list = format!("{}, {name}]", list.trim_end_matches(']')),
                Place::Address => list += &format!(", [{name}]"),
                _ => list += &format!(", {name}"),
            }
        }
        list.strip_prefix(", ").map_or("no operands".to_owned(), |list| format!("`{list}`"))
    });
    let given = if count == 1 { "1 operand is".to_owned() } else { format!("{count} operands are") };
    format!("`{}` takes {}, but {given} given", first.spelling, joined(legal, "or"))
}

pub(super) fn misfit(spelling: &Spelling, field: usize, slot: &Slot, misfit: Misfit) -> String {
    let (name, wanted) = (field_name(spelling, field), slot.description());
    match misfit {
        Misfit::Shape => format!("`{name}` of `{spelling}` must be {wanted}"),
        _ => format!("`{name}` of `{spelling}` must be {wanted}, not {misfit}"),
    }
}

impl Slot {
    /// What it may be, in words.
    pub(super) fn description(&self) -> String {
        let types = DataType::all().filter(|&ty| self.registers.has(ty as u8));
        let registers = match (types.clone().map(DataType::bits).max(), self.takes.contains(Takes::PARTS)) {
            (None, _) => None,
            (_, true) => Some(format!("a register with an equal share of {} bits", self.ty.bits())),
            (Some(1), _) => Some("a predicate register".to_owned()),
            _ if self.place == Place::Address && types.clone().count() > 3 => Some("an integer register".to_owned()),
            (Some(most), _) => {
                let own = types.filter(|ty| ty.bits() == self.ty.bits() || most < self.ty.bits());
                let wider = if most > self.ty.bits() { " or a wider one" } else { "" };
                Some(format!("a {} register{wider}", joined(own.map(|ty| ty.to_string()), "or")))
            }
        };
        let others = [(Takes::INTEGER, "an integer"), (Takes::FLOAT, "a float"), (Takes::SINK, "`_`")];
        let others = others.into_iter().filter(|(what, _)| self.takes.intersects(*what)).map(|(_, name)| name);
        let symbols = match self.symbols.count_ones() {
            ..=6 => Named::all().filter(|&named| self.takes(named)).map(Named::description).collect(),
            _ => vec!["the name of a variable"],
        };
        let one = joined(registers.into_iter().chain(others.chain(symbols).map(str::to_owned)), "or");
        match (self.place, self.group, self.count) {
            (Place::Address, ..) => format!("in brackets: {one}"),
            (Place::Piped, ..) => format!("after a `|`: {one}"),
            (_, Group::Braces, (1, 1)) if self.takes.contains(Takes::BARE) => one,
            (_, Group::Braces, (least, most)) if least == most => format!("a list of {least} in braces, each {one}"),
            (_, Group::Braces, (least, most)) => format!("a list of {least} to {most} in braces, each {one}"),
            (_, Group::Parentheses, _) => "a list in parentheses".to_owned(),
            _ => self.selectors.map_or(one.clone(), |(_, names)| format!("{one}, with no selector or with {names}")),
        }
    }
}

/// What was found instead.
impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = match *self {
            Self::Shape => return f.write_str("this"),
            Self::Count(count) => return write!(f, "a list of {count}"),
            Self::Mixed => return f.write_str("a list of mixed types"),
            Self::Value(value) => value,
        };
        match (value.value(), DataType::of(value), Special::of(value)) {
            _ if value == SINK => f.write_str("`_`"),
            (_, Some(ty), Some((special, _))) => write!(f, "`%{}`, a special {ty} register", special.name()),
            (Value::Integer(_), ..) if written_as(value).contains(Takes::INTEGER) => f.write_str("an integer"),
            (Value::Integer(_), ..) => write!(f, "a {}-bit float", if value.flags == SINGLE { 32 } else { 64 }),
            _ if value.flags.contains(Flags::NEG) => f.write_str("a negated register"),
            _ if value.flags.contains(UNIFIED) => f.write_str("one with `.unified`"),
            (_, Some(ty), _) if value.width() > 1 => write!(f, "a .v{} {ty} register", value.width()),
            (_, Some(ty), _) => write!(f, "a {ty} register"),
            _ => f.write_str(Named::of(value).map_or("nothing", Named::description)),
        }
    }
}

/// A broken clause, and the operand whose value breaks it.
pub(super) fn clause(known: Known<'_>, clause: &Clause) -> (Option<usize>, String) {
    let (subject, whole) = (witness(known, &clause.when), name_of(known.spelling.desc));
    let mut unmet = &clause.then;
    while let Test::All(tests) = unmet
        && let Some(first) = tests.iter().find(|test| known.passes(test) == Some(false))
    {
        unmet = first;
    }
    let field = valued_field(Known { operands: None, ..known }, unmet);
    let message = match unmet {
        Test::Not(present) => format!("{subject} cannot have {}", witness(known, present)),
        _ if is_choice_for(known, &clause.when, unmet) => {
            format!("`{}` cannot have {subject}; use {}", stripped(known, &clause.when), wish(known, unmet))
        }
        Test::Any([Test::Not(given @ Test::Given(_)), others @ ..])
            if others.iter().all(|other| is_choice_for(known, given, other)) =>
        {
            let others = joined(others.iter().map(|other| wish(known, other)), "or");
            format!("{subject} cannot have {}; drop that, or use {others}", witness(known, given))
        }
        _ if matches!(clause.when, Test::Given(given) if field == Some(given.into())) => {
            format!("`{}` needs {}", known.spelling, wish(known, unmet))
        }
        _ => format!("{subject} needs {}", wish(known, unmet)),
    };
    (field, if message.contains(whole.trim_end_matches('`')) { message } else { format!("in {whole}, {message}") })
}

/// Whether `when` says that a modifier is given, and `then` only lists words for it.
fn is_choice_for(known: Known<'_>, when: &Test, then: &Test) -> bool {
    matches!(*when, Test::Given(field) if is_word_of(known.spelling.desc, field.into(), then))
}

/// Whether a test only lists words for this modifier.
fn is_word_of(desc: &Desc, field: usize, test: &Test) -> bool {
    match *test {
        Test::Word(Some(own), _) => usize::from(own) == field,
        Test::Word(None, word) => keywords(desc, field).any(|own| is_meant(own, word)),
        Test::Any(tests) => tests.iter().all(|test| is_word_of(desc, field, test)),
        _ => false,
    }
}

/// The mnemonic without the modifier that `test` is about.
fn stripped(known: Known<'_>, test: &Test) -> Spelling {
    let mut spelling = *known.spelling;
    if let Test::Given(field) = test {
        spelling.settings[usize::from(*field)] = 0;
    }
    spelling
}

/// The operand whose value a test looks at, if it is there.
pub(super) fn valued_field(known: Known<'_>, test: &Test) -> Option<usize> {
    match *test {
        _ if known.passes(test).is_some() => None,
        Test::Within(field, ..) | Test::Has(field, _) => Some(field.into()),
        Test::Not(inner) => valued_field(known, inner),
        Test::All(tests) | Test::Any(tests) => tests.iter().find_map(|test| valued_field(known, test)),
        _ => None,
    }
}

/// The parts of the instruction that make a test hold.
pub(super) fn witness(known: Known<'_>, test: &Test) -> String {
    let spelling = known.spelling;
    match *test {
        Test::Word(field, word) => format!("`.{}`", spelling.find(field, word).unwrap_or(word)),
        Test::Given(field) if let Some(word) = spelling.word(field.into()) => format!("`.{word}`"),
        Test::Within(field, ..) => format!("this value of `{}`", field_name(spelling, field.into())),
        Test::Any(tests) if let Some(first) = tests.iter().find(|test| known.passes(test) != Some(false)) => {
            witness(known, first)
        }
        Test::All(tests @ [Test::Word(..) | Test::Given(_) | Test::Any(_), ..]) => {
            let part = |test: &Test| match test {
                Test::Not(inner) => format!("without {}", wish(known, inner)),
                _ => format!("with {}", witness(known, test)),
            };
            [witness(known, &tests[0])].into_iter().chain(tests[1..].iter().map(part)).collect::<Vec<_>>().join(" ")
        }
        Test::All([]) => format!("`{}{}`", spelling.desc.name.as_str(), words_of(spelling.desc)),
        Test::All(_) | Test::Not(_) | Test::On(_) => format!("`{spelling}`"),
        _ => wish(known, test),
    }
}

/// What would make a test hold.
fn wish(known: Known<'_>, test: &Test) -> String {
    let desc = known.spelling.desc;
    let name = |field: u8| field_name(known.spelling, field.into());
    let range = |low: i64, high: i64| if low == high { low.to_string() } else { format!("from {low} to {high}") };
    match *test {
        Test::Word(_, word) => format!("`.{}`", word.trim_end_matches("::*")),
        Test::Given(field) => match joined(keywords(desc, field.into()).map(|word| format!("`.{word}`")), "or") {
            none if none.is_empty() => format!("the operand `{}`", name(field)),
            words => words,
        },
        Test::Within(field, low, high) => format!("`{}` to be {}", name(field), range(low, high)),
        Test::Has(field, property) => format!("{} as `{}`", property.description, name(field)),
        Test::On(_) => "another target".to_owned(),
        Test::Not(inner) => format!("no {}", wish(known, inner).trim_start_matches("a ")),
        Test::All(tests) => joined(tests.iter().map(|test| wish(known, test)), "and"),
        Test::Any(tests) => {
            let choice = |(place, test): (usize, &Test)| match *test {
                Test::Within(_, low, high) if place > 0 => range(low, high),
                _ => wish(known, test),
            };
            joined(tests.iter().enumerate().map(choice), "or")
        }
    }
}
