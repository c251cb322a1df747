//! `.if` and its relatives.

use opsmith_core::{Cursor, ParseError};

use super::directives;
use super::fault::Site;
use super::reader::Reader;
use super::tokens::{expect_end, read_bytes, read_name, read_rest};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// No branch has been taken, and a later one may be.
    Waiting,
    Taking,
    /// A branch was taken, or the whole conditional is skipped.
    Done,
}

struct Open {
    state: State,
    has_else: bool,
    site: Site,
}

/// The conditionals that are open, the innermost last.
#[derive(Default)]
pub(super) struct Conditions(Vec<Open>);

impl Conditions {
    #[inline]
    pub fn is_skipping(&self) -> bool {
        self.0.last().is_some_and(|open| open.state != State::Taking)
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn close_down_to(&mut self, depth: usize) {
        self.0.truncate(depth);
    }

    /// Where the innermost one starts.
    pub fn innermost(&self) -> Option<Site> {
        self.0.last().map(|open| open.site)
    }

    fn continued(&mut self, offset: usize) -> Result<&mut Open, ParseError> {
        match self.0.last_mut() {
            Some(open) if !open.has_else => Ok(open),
            Some(_) => Err(ParseError::new(offset, "this `.if` has had its `.else`")),
            None => Err(ParseError::new(offset, NO_IF)),
        }
    }
}

const NO_IF: &str = "there is no `.if` for this";

/// Reads a condition.
type Test = fn(&mut Reader<'_>, &mut Cursor<'_>) -> Result<bool, ParseError>;

impl Reader<'_> {
    /// Takes a line in a branch that is not taken, where only conditionals count.
    pub(super) fn skip(&mut self, mut cursor: Cursor<'_>) -> Result<(), ParseError> {
        let (offset, name) = (cursor.offset(), cursor.peek_name());
        let Some((_, carry_out)) = directives::find(name).filter(|(class, _)| class.is_conditional()) else {
            return Ok(());
        };
        cursor.advance(name.len());
        carry_out(self, offset, &mut cursor).and_then(|()| expect_end(&cursor))
    }

    /// Opens a conditional, whose first branch is taken if `test` gives `wanted`.
    #[inline]
    pub(super) fn begin_if(
        &mut self,
        at: usize,
        cursor: &mut Cursor<'_>,
        test: Test,
        wanted: bool,
    ) -> Result<(), ParseError> {
        let state = if self.conditions.is_skipping() { State::Done } else { State::Waiting };
        self.conditions.0.push(Open { state, has_else: false, site: self.program.trail.site(at) });
        self.branch(at, cursor, test, wanted)
    }

    /// Starts a branch of the innermost conditional. After a fault in its condition, no branch is taken.
    #[inline]
    pub(super) fn branch(
        &mut self,
        at: usize,
        cursor: &mut Cursor<'_>,
        test: Test,
        wanted: bool,
    ) -> Result<(), ParseError> {
        if std::mem::replace(&mut self.conditions.continued(at)?.state, State::Done) != State::Waiting {
            read_rest(cursor);
            return Ok(());
        }
        let holds = test(self, cursor)? == wanted;
        self.conditions.continued(at)?.state = if holds { State::Taking } else { State::Waiting };
        Ok(())
    }

    pub(super) fn begin_else(&mut self, at: usize) -> Result<(), ParseError> {
        let open = self.conditions.continued(at)?;
        (open.state, open.has_else) = (if open.state == State::Waiting { State::Taking } else { State::Done }, true);
        Ok(())
    }

    pub(super) fn end_if(&mut self, at: usize) -> Result<(), ParseError> {
        self.conditions.0.pop().map(drop).ok_or_else(|| ParseError::new(at, NO_IF))
    }
}

pub(super) const IS_TRUE: Test = |_, _| Ok(true);
pub(super) const IS_ZERO: Test = |reader, cursor| Ok(reader.program.integer(cursor)? == 0);
pub(super) const IS_NEGATIVE: Test = |reader, cursor| Ok(reader.program.integer(cursor)? < 0);
pub(super) const IS_POSITIVE: Test = |reader, cursor| Ok(reader.program.integer(cursor)? > 0);
pub(super) const IS_DEFINED: Test = |reader, cursor| Ok(reader.program.has_value(read_name(cursor)?));
pub(super) const IS_BLANK: Test = |_, cursor| Ok(read_rest(cursor).is_empty());

pub(super) const IS_SAME_TEXT: Test = |_, cursor| {
    let (first, second) = read_rest(cursor).split_once(',').ok_or_else(|| cursor.expected("`,`"))?;
    Ok(first.trim_ascii() == second.trim_ascii())
};

pub(super) const IS_SAME_STRING: Test = |_, cursor| {
    let first = read_bytes(cursor)?;
    cursor.expect(",")?;
    Ok(first == read_bytes(cursor)?)
};
