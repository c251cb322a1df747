//! An instruction as a manual would show it: `min{.ftz}.f32 d, a, b{, c}`.

use opsmith_core::{Desc, Operand, Style, Target};

use super::explain::choices;
use super::slot::{Place, Slot};
use super::spelling::words_of;

/// The words that a modifier can be on `target`, each with its dot.
fn words(desc: &'static Desc, field: usize, target: &Target) -> Vec<String> {
    let declared = &desc.operands[field];
    let exists = |word: &&str| {
        let number = declared.kind.style.keywords().iter().position(|known| known == word).unwrap_or(0) as i64;
        declared.is_available(Operand::integer(number), target) && declared.kind.allows_number(number, target)
    };
    choices(desc, field).filter(exists).map(|word| format!(".{word}")).collect()
}

pub(super) fn describe(desc: &'static Desc, field: usize, target: &Target) -> Option<String> {
    match Slot::of(desc.operands[field].kind) {
        Some(slot) => Some(slot.description()),
        None => Some(words(desc, field, target).join(" ")).filter(|words| !words.is_empty()),
    }
}

pub(super) fn synopsis(desc: &'static Desc, target: &Target) -> String {
    let own = words_of(desc);
    let modifier = |field: usize| match (&words(desc, field, target)[..], desc.operands[field].kind.style) {
        ([], _) => String::new(),
        ([only], Style::Annotation(_)) => only.clone(),
        ([only], _) => format!("{{{only}}}"),
        (_, Style::Annotation(_)) => format!(".{}", desc.operands[field].name.as_str()),
        _ => format!("{{.{}}}", desc.operands[field].name.as_str()),
    };
    let modifiers =
        |set: u16| (0..desc.operands.len()).filter(|field| set >> field & 1 == 1).map(modifier).collect::<String>();
    let [first, middle, last] = [own.first, !(own.first | own.last), own.last].map(modifiers);
    let mnemonic = [desc.name.as_str(), own.lead, &first, own.prefix, &middle, own.suffix, own.types, &last].concat();

    let mut list: Vec<String> = Vec::new();
    for declared in desc.operands {
        let (name, Some(slot)) = (declared.name.as_str(), Slot::of(declared.kind)) else { continue };
        let optional =
            |text: String| if matches!(declared.kind.style, Style::Omittable) { format!("{{{text}}}") } else { text };
        let comma = if list.is_empty() { " " } else { ", " };
        match (slot.place, &mut list[..]) {
            (Place::Guard, _) => {}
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
