//! Tables of the names that numbers have on some processors.

use opsmith_core::{Cursor, ParseError, Predicate, Target, Text};

/// Groups of names, each with where it holds. Of several names for one number, the first is printed.
#[derive(Clone, Copy)]
pub(super) struct Names(pub &'static [(&'static Predicate, &'static [(&'static str, i64)])]);

/// Makes [`Names`] from groups such as `gfx9.. => { NAME = 1 }`.
macro_rules! names {
    ($($where:expr => { $($NAME:ident = $number:literal),* $(,)? })*) => {
        Names(&[$((
            <opsmith_core::prelude::condition!($where) as opsmith_core::Condition>::PREDICATE,
            &[$((stringify!($NAME), $number)),*],
        )),*])
    };
}

pub(super) use names;

impl Names {
    /// The names that `target` has, each with its number.
    pub fn on(self, target: &Target) -> impl Iterator<Item = (&'static str, i64)> {
        self.0.iter().filter(|(predicate, _)| predicate.holds(target)).flat_map(|(_, names)| names.iter().copied())
    }

    pub fn name(self, number: i64, target: &Target) -> Option<&'static str> {
        self.on(target).find(|known| known.1 == number).map(|known| known.0)
    }

    pub fn number(self, name: &str, target: &Target) -> Option<i64> {
        self.on(target).find(|known| known.0 == name).map(|known| known.1)
    }

    /// Writes the name of `number`, or else its digits.
    pub fn print(self, text: &mut Text, number: i64, target: &Target) {
        match self.name(number, target) {
            Some(name) => text.str(name),
            None => text.decimal(number),
        }
    }

    /// Reads a name, or a number up to `highest`.
    pub fn parse(self, cursor: &mut Cursor<'_>, what: &str, highest: i64, target: &Target) -> Result<i64, ParseError> {
        let number = self.number(cursor.peek_word(), target);
        if number.is_none() && !cursor.at_keyword() {
            return cursor.integer_in(what, 0, highest);
        }
        let number = number.ok_or_else(|| cursor.expected(format_args!("{what} that this processor has")))?;
        cursor.word();
        Ok(number)
    }
}
