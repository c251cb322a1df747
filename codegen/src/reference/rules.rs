//! The clauses of a text-only instruction, in words.

use opsmith_core::dotted::{Clause, Test};
use opsmith_core::{Desc, Family, Predicate};

pub(super) fn of(desc: &Desc, family: &'static Family) -> Vec<String> {
    let clauses = desc.spelled.into_iter().flat_map(|spelled| spelled.words.clauses).copied().flatten();
    let sentence = |Clause { when, then }: &Clause| match when {
        Test::All([]) => format!("always {}", words(then, desc, family, false)),
        _ => format!("{} needs {}", words(when, desc, family, false), words(then, desc, family, false)),
    };
    clauses.map(sentence).collect()
}

fn words(test: &Test, desc: &Desc, family: &'static Family, is_inner: bool) -> String {
    let name = |field: u8| desc.operands[usize::from(field)].name.as_str();
    let joined = |tests: &[Test], word: &str| {
        // What is denied comes last, so that its "no" covers nothing else.
        let (denied, plain): (Vec<_>, Vec<_>) = tests.iter().partition(|test| matches!(test, Test::Not(_)));
        let text =
            plain.iter().chain(&denied).map(|test| words(test, desc, family, true)).collect::<Vec<_>>().join(word);
        if is_inner && tests.len() > 1 { format!("({text})") } else { text }
    };
    match *test {
        Test::Word(_, word) => format!(".{word}"),
        Test::Given(field) => name(field).into(),
        Test::Within(field, low, high) if low == high => format!("{} = {low}", name(field)),
        Test::Within(field, low, high) => format!("{} from {low} to {high}", name(field)),
        Test::Has(field, property) => format!("{} as {}", property.description, name(field)),
        Test::On(predicate) => targets(predicate, family),
        Test::Not(inner) => format!("no {}", words(inner, desc, family, true)),
        Test::All(tests) => joined(tests, " and "),
        Test::Any(tests) => joined(tests, " or "),
    }
}

/// The processors that pass, unless all do, and the features that the last of them needs for that.
fn targets(predicate: &Predicate, family: &'static Family) -> String {
    let passing: Vec<_> = family.targets().filter(|target| predicate.holds(target)).collect();
    let span = super::span(family, |name| passing.iter().any(|target| target.processor().name == name));
    let needs = passing.last().map(|last| super::needed_features(last, |target| predicate.holds(target)));
    let span = (passing.len() < family.processors.len() && !passing.is_empty()).then_some(&*span);
    let parts: Vec<_> = span.into_iter().chain(needs.into_iter().flatten()).collect();
    if parts.is_empty() { "other features".into() } else { parts.join(" with ") }
}
