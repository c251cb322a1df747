//! An instruction as a manual would show it: `min{.ftz}.f32 d, a, b{, c}`.

use opsmith_core::dotted::{Clause, Synopsis, Test};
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

/// What the legal lines of one instruction have on one target.
struct Legal<'a> {
    desc: &'static Desc,
    target: &'a Target,
    /// Each with the set of the fields that it depends on.
    clauses: Vec<(&'static Clause, u32)>,
    /// For each field, those with which it is given.
    settings: Vec<Vec<u8>>,
}

impl<'a> Legal<'a> {
    fn new(desc: &'static Desc, target: &'a Target) -> Self {
        let fields = || 0..desc.operands.len();
        let clauses = words_of(desc).clauses.iter().copied().flatten().map(|clause| {
            let matters =
                |&field: &usize| depends_on(&clause.when, desc, field) || depends_on(&clause.then, desc, field);
            (clause, fields().filter(matters).fold(0, |set, field| set | 1 << field))
        });
        let settings = fields().map(|field| settings(desc, field, target)).collect();
        let mut legal = Self { desc, target, clauses: clauses.collect(), settings };
        // What one search has ruled out, the later ones need not try.
        for field in fields() {
            let mut possible = legal.settings[field].clone();
            possible.retain(|&setting| legal.is_possible(field, setting));
            legal.settings[field] = possible;
        }
        legal
    }

    /// Whether some line has this setting in a field.
    fn is_possible(&self, field: usize, setting: u8) -> bool {
        let mut spelling = Spelling { desc: self.desc, settings: [0; _] };
        for (own, declared) in spelling.settings.iter_mut().zip(self.desc.operands) {
            *own = matches!(declared.kind.style, Style::Positional).into();
        }
        spelling.settings[field] = setting;
        self.can_be_completed(spelling, !(1 << field))
    }

    /// Whether the clauses can be met by giving fields of the set `free`.
    fn can_be_completed(&self, spelling: Spelling, mut free: u32) -> bool {
        let known = Known { spelling: &spelling, operands: None, target: Some(self.target) };
        // The clause with the fewest ways out ends a hopeless search soonest.
        let mut ways_out: Option<u32> = None;
        for &(clause, fields) in &self.clauses {
            let is_tighter = ways_out.is_none_or(|ways| (fields & free).count_ones() < ways.count_ones());
            if is_tighter && known.obeys(clause) == Some(false) {
                ways_out = Some(fields & free);
            }
        }
        let Some(ways_out) = ways_out else { return true };
        (0..self.settings.len()).filter(|field| ways_out >> field & 1 == 1).any(|field| {
            free &= !(1 << field);
            self.settings[field].iter().any(|&setting| {
                let mut changed = spelling;
                changed.settings[field] = setting;
                self.can_be_completed(changed, free)
            })
        })
    }

    /// The words that a modifier can be, each with its dot.
    fn words(&self, field: usize) -> Vec<String> {
        let all = self.desc.operands[field].kind.style.keywords();
        self.settings[field].iter().filter_map(|&one| Some(format!(".{}", all.get(usize::from(one) - 1)?))).collect()
    }

    /// The slot of an operand that some line has.
    fn slot(&self, field: usize) -> Option<&'static Slot> {
        let slot = Slot::of(self.desc.operands[field].kind);
        slot.filter(|slot| slot.place != Place::Guard && !self.settings[field].is_empty())
    }

    /// `text`, in braces if the field can be left out.
    fn optional(&self, field: usize, text: String) -> String {
        let is_optional = matches!(self.desc.operands[field].kind.style, Style::Omittable | Style::Modifier(_));
        if is_optional && self.is_possible(field, 0) { format!("{{{text}}}") } else { text }
    }

    fn mnemonic(&self) -> String {
        let (desc, own) = (self.desc, words_of(self.desc));
        let modifier = |field: usize| match &self.words(field)[..] {
            [] => String::new(),
            [only] => self.optional(field, only.clone()),
            _ => self.optional(field, format!(".{}", desc.operands[field].name.as_str())),
        };
        let modifiers =
            |set: u16| (0..desc.operands.len()).filter(|field| set >> field & 1 == 1).map(modifier).collect::<String>();
        let [first, middle, last] = [own.first, !(own.first | own.last), own.last].map(modifiers);
        [desc.name.as_str(), own.lead, &first, own.prefix, &middle, own.suffix, own.types, &last].concat()
    }

    fn operands(&self) -> String {
        let mut list: Vec<String> = Vec::new();
        for (field, declared) in self.desc.operands.iter().enumerate() {
            let (name, Some(slot)) = (declared.name.as_str(), self.slot(field)) else { continue };
            let optional = |text: String| self.optional(field, text);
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
        list.concat()
    }
}

pub(super) fn synopsis(desc: &'static Desc, target: &Target) -> Synopsis {
    let legal = Legal::new(desc, target);
    let describe = |field| match legal.slot(field) {
        Some(slot) => Some(slot.description()),
        None => Some(legal.words(field).join(" ")).filter(|words| !words.is_empty()),
    };
    Synopsis { line: legal.mnemonic() + &legal.operands(), fields: (0..desc.operands.len()).map(describe).collect() }
}
