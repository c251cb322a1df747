//! One instruction on one target.

use opsmith_core::dotted::Synopsis;
use opsmith_core::{Desc, Flags, Implicit, Inst, Isa, Name, Registers, Role, Target, Values, When, Width};

use super::{Form, rules};

/// All that a declaration says about an instruction on one target.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Entry {
    /// The mnemonic, with any fixed words and types.
    pub name: String,
    /// The other names that the assembler takes.
    pub aliases: Vec<&'static str>,
    /// The name of its struct.
    pub rust_name: &'static str,
    /// What it does.
    pub description: &'static str,
    /// How it is written, with the names of its fields.
    pub syntax: String,
    /// Its operands and modifiers.
    pub fields: Vec<Field>,
    /// The implicit registers that it reads, each with its condition if it has one: `M0 if gds`.
    pub uses: Vec<String>,
    /// Those that it writes.
    pub defs: Vec<String>,
    /// The features without each of which the target would lack it.
    pub needs: Vec<&'static str>,
    /// For a text-only instruction: how its words and operands depend on each other.
    pub rules: Vec<String>,
    /// Its layouts of bits, the preferred one first.
    pub forms: Vec<Form>,
}

/// An operand or a modifier.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Field {
    /// Its name in the struct.
    pub name: &'static str,
    /// `use`, `def`, `early def`, `tied` or `modifier`.
    pub role: &'static str,
    /// What it may be.
    pub takes: String,
    /// How many registers it covers, where that is fixed.
    pub registers: Option<u8>,
    /// Its lowest and its highest number, where its type limits them.
    pub range: Option<(i64, i64)>,
    /// The modifiers that it may carry, such as `neg`.
    pub flags: Vec<String>,
}

pub(super) fn mnemonic(desc: &'static Desc, target: &Target) -> String {
    desc.mnemonic(target).to_owned() + &desc.spelled.map_or(String::new(), |spelled| spelled.words.to_string())
}

impl Entry {
    pub(super) fn new(isa: &Isa, desc: &'static Desc, target: &Target) -> Self {
        let (own, [uses, defs]) = (desc.mnemonic(target), implicit(isa, desc, target));
        let aliases = desc.aliases.iter().filter(|alias| alias.accepted.holds(target) && alias.name.as_str() != own);
        let synopsis = desc.spelled.map(|spelled| (spelled.syntax.synopsis)(desc, target));
        let field = |index| Some((index, Field::new(desc, index, target, synopsis.as_ref())?));
        let fields: Vec<_> = (0..desc.operands.len()).filter_map(field).collect();
        Self {
            name: mnemonic(desc, target),
            aliases: aliases.map(|alias| alias.name.as_str()).collect(),
            rust_name: desc.rust_name,
            description: desc.description,
            syntax: synopsis.map_or_else(|| syntax(desc, own, &fields), |synopsis| synopsis.line),
            fields: fields.into_iter().map(|(_, field)| field).collect(),
            uses,
            defs,
            needs: super::needed_features(target, |other| desc.exists_on(other)),
            rules: rules::of(desc, isa.family),
            forms: desc
                .forms(target)
                .filter(|form| form.layout().size > 0)
                .map(|form| Form::new(desc, form, target))
                .collect(),
        }
    }
}

fn syntax(desc: &Desc, mnemonic: &str, fields: &[(usize, Field)]) -> String {
    use opsmith_core::Style::*;
    let (mut text, mut separator) = (mnemonic.to_owned(), " ");
    for (index, Field { name, .. }) in
        fields.iter().filter(|(index, _)| !matches!(desc.operands[*index].role, Role::Tied(_)))
    {
        let style = desc.operands[*index].kind.style;
        text += &match style {
            Modifier(_) | Annotation(_) => format!(" [{name}]"),
            Attached => format!("({name})"),
            Trailing => format!("[{separator}{name}]"),
            Positional | Omittable | Leading => format!("{separator}{name}"),
        };
        separator = if matches!(style, Positional | Omittable) { ", " } else { separator };
    }
    text
}

/// Whether the field with this index can be anything but its default on `target`.
pub(super) fn is_present(desc: &'static Desc, index: usize, target: &Target) -> bool {
    let declared = &desc.operands[index];
    (declared.kind.style.is_positional() || desc.forms(target).any(|form| form.binding.field(index).is_some()))
        && !declared.is_dropped(target)
        && declared.only.is_none_or(|only| only.holds(target))
}

impl Field {
    /// The field with this index, unless the target has no use for it.
    fn new(desc: &'static Desc, index: usize, target: &Target, synopsis: Option<&Synopsis>) -> Option<Self> {
        let declared = &desc.operands[index];
        let (kind, keywords) = (declared.kind, declared.kind.style.keywords());
        let takes = match (synopsis, declared.role) {
            (Some(synopsis), _) => synopsis.fields[index].clone()?,
            (_, Role::Tied(def)) => format!("the registers of {}", desc.operands[usize::from(def)].name.as_str()),
            _ if !is_present(desc, index, target) => return None,
            _ if keywords.is_empty() => kind.expected.to_owned(),
            _ => {
                let distinct = keywords.iter().enumerate().filter(|(at, word)| !keywords[..*at].contains(word));
                format!("written with {}", distinct.map(|(_, word)| *word).collect::<Vec<_>>().join(", "))
            }
        };
        let role = match declared.role {
            _ if !keywords.is_empty() => "modifier",
            Role::Use => "use",
            Role::Def => "def",
            Role::EarlyClobber => "early def",
            Role::Tied(_) => "tied",
        };
        let registers = match kind.width {
            Width::Fixed(width) => width,
            Width::Computed(width) if kind.related.is_empty() => width(&Default::default(), target),
            _ => 0,
        };
        let range = match kind.values {
            Values::Range(low, high) if keywords.is_empty() => Some((low, high)),
            _ => None,
        };
        let bits = desc.forms(target).filter_map(|form| form.binding.field(index));
        let stored = bits
            .flat_map(|field| field.flags.iter().map(|flag| flag.0).chain(field.window.halves.map(|_| Flags::HIGH)));
        let flags = (kind.flags & stored.collect()).iter_names().map(|(name, _)| name.to_lowercase()).collect();
        Some(Self {
            name: declared.name.as_str(),
            role,
            takes,
            registers: (registers > 0).then_some(registers),
            range,
            flags,
        })
    }
}

/// The implicit registers that are read, and those that are written.
pub(super) fn implicit(isa: &Isa, desc: &'static Desc, target: &Target) -> [Vec<String>; 2] {
    let (effects, shared) =
        (Inst::new(desc).effects(target), desc.forms(target).next().map(|form| &form.layout().facts));
    let list = |always: Registers, own: &Implicit, shared: Option<&Implicit>| {
        let applies = |(registers, _): &&(Registers, When)| !desc.ignores.contains(*registers);
        let conditional =
            own.conditional.iter().chain(shared.into_iter().flat_map(|shared| shared.conditional).filter(applies));
        let open: Vec<_> =
            conditional.filter_map(|(set, when)| Some((*set, condition(when, desc, target).err()?))).collect();
        let certain = open.iter().fold(always, |set, (other, _)| set.without(other.without(own.always)));
        let open = open.iter().flat_map(|(set, words)| {
            set.without(certain).names(isa.registers).map(move |name| format!("{name} if {words}"))
        });
        certain.names(isa.registers).map(str::to_owned).chain(open).collect()
    };
    [
        list(effects.uses, &desc.facts.uses, shared.map(|facts| &facts.uses)),
        list(effects.defs, &desc.facts.defs, shared.map(|facts| &facts.defs)),
    ]
}

/// Whether a condition holds on `target`, or else what it still depends on.
fn condition(when: &When, desc: &'static Desc, target: &Target) -> Result<bool, String> {
    let joined = |terms: &[When], decisive: bool, word: &str| {
        let answers: Vec<_> = terms.iter().map(|term| condition(term, desc, target)).collect();
        let open: Vec<_> = answers.iter().filter_map(|answer| answer.clone().err()).collect();
        match answers.contains(&Ok(decisive)) {
            false if !open.is_empty() => Err(open.join(word)),
            is_decided => Ok(is_decided == decisive),
        }
    };
    let has = |name: &Name| {
        (0..desc.operands.len()).any(|index| desc.operands[index].name.is(name) && is_present(desc, index, target))
    };
    match when {
        When::On(predicate) => Ok(predicate.holds(target)),
        When::Operand(name) | When::Register(name) if !has(name) => Ok(false),
        When::Operand(name) => Err(name.as_str().into()),
        When::Register(name) => Err(format!("{} is a register", name.as_str())),
        When::Not(inner) => condition(inner, desc, target).map(|holds| !holds).map_err(|words| format!("not {words}")),
        When::All(terms) => joined(terms, false, " and "),
        When::Any(terms) => joined(terms, true, " or "),
    }
}
