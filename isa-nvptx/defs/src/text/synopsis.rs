//! An instruction as a manual would show it: `min{.ftz}.f32 d, a, b{, c}`.

use opsmith_core::dotted::Test;
use opsmith_core::{Desc, Operand, Style, Target};

use super::slot::{Place, Slot};
use super::spelling::{Known, Spelling, is_meant, words_of};

/// The settings with which a field is given on `target`, whatever the clauses say.
fn settings(desc: &'static Desc, field: usize, target: &Target) -> Vec<u8> {
    let declared = &desc.operands[field];
    let exists = |number: i64| {
        declared.is_available(Operand::integer(number), target) && declared.kind.allows_number(number, target)
    };
    match declared.kind.style.keywords() {
        [] => Vec::from_iter(declared.only.is_none_or(|only| only.holds(target)).then_some(1)),
        words => (1..)
            .zip(words)
            .filter(|&(at, word)| !word.is_empty() && exists(i64::from(at) - 1))
            .map(|one| one.0)
            .collect(),
    }
}

fn depends_on(test: &Test, desc: &Desc, field: usize) -> bool {
    match *test {
        Test::Word(None, word) => desc.operands[field].kind.style.keywords().iter().any(|own| is_meant(own, word)),
        Test::Word(Some(own), _) | Test::Given(own) | Test::Within(own, ..) | Test::Has(own, _) => {
            usize::from(own) == field
        }
        Test::On(_) => false,
        Test::Not(inner) => depends_on(inner, desc, field),
        Test::All(tests) | Test::Any(tests) => tests.iter().any(|test| depends_on(test, desc, field)),
    }
}

/// Whether the clauses can be met by giving fields that are not in the set `settled`.
fn can_be_completed(spelling: Spelling, mut settled: u32, target: &Target) -> bool {
    let (desc, known) = (spelling.desc, Known { spelling: &spelling, operands: None, target: Some(target) });
    let Some(broken) = spelling.clauses().find(|clause| known.obeys(clause) == Some(false)) else { return true };
    (0..desc.operands.len()).any(|field| {
        if settled >> field & 1 == 1 || ![&broken.when, &broken.then].iter().any(|test| depends_on(test, desc, field)) {
            return false;
        }
        settled |= 1 << field;
        settings(desc, field, target).into_iter().any(|setting| {
            let mut changed = spelling;
            changed.settings[field] = setting;
            can_be_completed(changed, settled, target)
        })
    })
}

/// Whether some legal line on `target` has this setting in a field.
fn is_possible(desc: &'static Desc, field: usize, setting: u8, target: &Target) -> bool {
    let mut spelling = Spelling { desc, settings: [0; _] };
    for (own, declared) in spelling.settings.iter_mut().zip(desc.operands) {
        *own = matches!(declared.kind.style, Style::Positional).into();
    }
    spelling.settings[field] = setting;
    can_be_completed(spelling, 1 << field, target)
}

/// The words that a modifier can be on `target`, each with its dot.
fn words(desc: &'static Desc, field: usize, target: &Target) -> Vec<String> {
    let possible = settings(desc, field, target).into_iter().filter(|&one| is_possible(desc, field, one, target));
    let all = desc.operands[field].kind.style.keywords();
    possible.filter_map(|setting| Some(format!(".{}", all.get(usize::from(setting) - 1)?))).collect()
}

/// The slot of an operand that some legal line on `target` has.
fn slot(desc: &'static Desc, field: usize, target: &Target) -> Option<&'static Slot> {
    let is_given = || settings(desc, field, target).into_iter().any(|one| is_possible(desc, field, one, target));
    Slot::of(desc.operands[field].kind).filter(|slot| slot.place != Place::Guard && is_given())
}

/// `text`, in braces if the field can be left out.
fn optional(text: String, desc: &'static Desc, field: usize, target: &Target) -> String {
    let is_optional = matches!(desc.operands[field].kind.style, Style::Omittable | Style::Modifier(_));
    if is_optional && is_possible(desc, field, 0, target) { format!("{{{text}}}") } else { text }
}

pub(super) fn describe(desc: &'static Desc, field: usize, target: &Target) -> Option<String> {
    match slot(desc, field, target) {
        Some(slot) => Some(slot.description()),
        None => Some(words(desc, field, target).join(" ")).filter(|words| !words.is_empty()),
    }
}

pub(super) fn synopsis(desc: &'static Desc, target: &Target) -> String {
    let own = words_of(desc);
    let modifier = |field: usize| match &words(desc, field, target)[..] {
        [] => String::new(),
        [only] => optional(only.clone(), desc, field, target),
        _ => optional(format!(".{}", desc.operands[field].name.as_str()), desc, field, target),
    };
    let modifiers =
        |set: u16| (0..desc.operands.len()).filter(|field| set >> field & 1 == 1).map(modifier).collect::<String>();
    let [first, middle, last] = [own.first, !(own.first | own.last), own.last].map(modifiers);
    let mnemonic = [desc.name.as_str(), own.lead, &first, own.prefix, &middle, own.suffix, own.types, &last].concat();

    let mut list: Vec<String> = Vec::new();
    for (field, declared) in desc.operands.iter().enumerate() {
        let (name, Some(slot)) = (declared.name.as_str(), slot(desc, field, target)) else { continue };
        let optional = |text: String| optional(text, desc, field, target);
        let comma = if list.is_empty() { " " } else { ", " };
        match (slot.place, &mut list[..]) {
            (Place::Piped, [first, ..]) => *first += &optional(format!("|{name}")),
            (Place::Inside, [.., last]) if let Some(end) = last.rfind(']') => {
                last.insert_str(end, &optional(format!(", {name}")))
            }
            (Place::Address, _) => list.push(optional(format!("{comma}[{name}]"))),
            _ => list.push(optional(format!("{comma}{name}"))),
        }
    }
    mnemonic + &list.concat()
}
