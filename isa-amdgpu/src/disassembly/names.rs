//! C++ names: showing them demangled, and finding a function by one.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};

/// A name can refer to its own parts, and so grow without bound. One that outgrows this stays mangled.
const MAX_DEMANGLED_BYTES: usize = 1 << 16;

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

fn spelt(symbol: &Symbol<&str>, options: DemangleOptions) -> Option<String> {
    let mut text = Bounded(String::new());
    symbol.structured_demangle(&mut text, &options).ok().map(|()| text.0)
}

fn parsed(name: &str) -> Option<Symbol<&str>> {
    name.starts_with("_Z").then(|| Symbol::new(name).ok())?
}

/// The name as C++ spells it, if it is a mangled one.
pub(super) fn demangled(name: &str) -> Option<String> {
    spelt(&parsed(name)?, DemangleOptions::new())
}

/// A name by which a user asks for functions.
pub(super) struct Query {
    given: String,
    simplified: String,
}

impl Query {
    pub fn new(name: &str) -> Self {
        Self { given: name.to_owned(), simplified: simplified(name) }
    }

    /// Whether `symbol` is meant. A C++ name may leave out the result and the parameters, the template's arguments too,
    /// and any namespaces in front.
    pub fn matches(&self, symbol: &str) -> bool {
        if symbol == self.given {
            return true;
        }
        let Some(symbol) = parsed(symbol) else { return false };
        let [plain, whole] = [DemangleOptions::new(), DemangleOptions::new().hide_expression_literal_types()];
        let styles = [plain, whole, whole.no_return_type(), whole.no_return_type().no_params()];
        styles.into_iter().filter_map(|style| spelt(&symbol, style)).any(|name| {
            let name = simplified(&name);
            [&name, without_arguments(&name)].iter().any(|name| {
                name.strip_suffix(&self.simplified)
                    .is_some_and(|front| front.is_empty() || (front.ends_with("::") && is_balanced(front)))
            })
        })
    }
}

/// Drops what demanglers differ in: spaces, the suffixes of numbers, and the casts of enumerators.
fn simplified(name: &str) -> String {
    let mut text = String::with_capacity(name.len());
    for token in name.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let word = token.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let is_number = word.starts_with(|c: char| c.is_ascii_digit());
        if is_number
            && text.ends_with(')')
            && let Some(cast) = text.rfind('(')
        {
            text.truncate(cast);
        }
        text.push_str(if is_number { word.trim_end_matches(['u', 'l']) } else { word });
        text.push_str(token[word.len()..].trim());
    }
    text
}

/// The name before the template arguments that it ends with.
fn without_arguments(name: &str) -> &str {
    let mut depth = 0;
    let start = name.bytes().rposition(|byte| {
        depth += i32::from(byte == b'>') - i32::from(byte == b'<');
        depth == 0
    });
    start.filter(|_| name.ends_with('>')).map_or(name, |start| &name[..start])
}

fn is_balanced(text: &str) -> bool {
    text.matches(['<', '(']).count() == text.matches(['>', ')']).count()
}
