//! Finds where to go on after a statement that could not be read.

use opsmith_core::ParseError;
use opsmith_nvptx_defs::text::Lexer;

use super::tokens::Tokens;
use super::{Parser, Result};

impl Tokens<'_> {
    /// Steps over one token, and says whether the next is the first on its line.
    fn skip_token(&mut self) -> bool {
        let len = match self.rest() {
            [b'"', rest @ ..] => {
                memchr::memchr2(b'"', b'\n', rest).map_or(1, |at| at + 1 + usize::from(rest[at] == b'"'))
            }
            // The lexer stops at a comment only if it is never closed.
            rest @ [b'/', b'*', ..] => rest.len(),
            [b'.', ..] => self.peek_word().len(),
            _ if self.at_name() => self.peek_word().len(),
            rest => rest.len().min(1),
        };
        let end = self.offset() + len;
        self.advance(len);
        self.text.as_bytes()[end..self.offset()].contains(&b'\n')
    }

    /// Steps to the next line, or to a `}` on this one.
    pub fn skip_line(&mut self) {
        while !self.skip_token() && !self.at_end() && self.peek() != b'}' {}
    }

    /// Steps to the end of a function's header, or to the next function.
    pub fn skip_header(&mut self) {
        while !self.at_end() && !b"{;}".contains(&self.peek()) && !matches!(self.peek_text(), ".func" | ".entry") {
            self.skip_token();
        }
    }

    /// Steps to the next of `stops`.
    pub fn skip_to(&mut self, stops: &[u8]) {
        while !self.at_end() && !stops.contains(&self.peek()) {
            self.skip_token();
        }
    }
}

impl Parser<'_> {
    /// Notes the fault of the statement at `start`, and goes to the next one in the body.
    #[cold]
    pub(super) fn recover(&mut self, start: Lexer<'_>, mut fault: ParseError) {
        let tokens = &mut self.tokens;
        *tokens = tokens.at(start.offset());
        let is_directive = matches!(tokens.peek(), b'.' | b'#');
        let mut depth = 0u32;
        while !tokens.at_end() {
            let (last, end) = (tokens.peek(), tokens.offset() + tokens.peek_word().len());
            let starts_line = tokens.skip_token();
            depth = (depth + u32::from(last == b'{')).saturating_sub(u32::from(last == b'}'));
            let could_end = depth == 0 && !b",([=:".contains(&last);
            let could_start = tokens.at_name() || b".@{}#".contains(&tokens.peek());
            if last == b';' {
                break;
            } else if starts_line && could_end && could_start && tokens.offset() >= fault.offset() {
                // The line lacks its `;`, or its end. That is no fault of the next line.
                if tokens.offset() == fault.offset() {
                    let end = if last.is_ascii_punctuation() { end.min(tokens.offset()) } else { end };
                    fault = ParseError::new(end, if is_directive { fault.message() } else { "expected `;`" });
                }
                break;
            } else if depth == 0 && tokens.peek() == b'}' && tokens.offset() >= fault.offset() && self.names.in_body() {
                let mut after = *tokens;
                after.advance(1);
                if !b",;".contains(&after.peek()) {
                    break;
                }
            }
        }
        self.skipped(fault);
    }

    /// Notes the fault whose statement has just been skipped. The end of the text has at most one.
    pub(super) fn skipped(&mut self, fault: ParseError) {
        let is_open = self.tokens.at_end();
        if is_open && self.names.in_body() && !self.is_cut_off && !self.tokens.text.trim_end().ends_with('}') {
            self.fault(fault.offset(), format_args!("{}; the file seems to be cut off here", fault.message()));
        } else if !self.is_cut_off {
            self.faults.push(fault);
        }
        self.is_cut_off |= is_open;
    }

    /// The same outside a function.
    #[cold]
    pub(super) fn recover_item(&mut self, start: Lexer<'_>, fault: ParseError) {
        self.recover(start, fault);
        // What follows may be the body of a function whose header was not understood.
        let mut depth = 0u32;
        while !self.tokens.at_end() && (depth > 0 || !b".#".contains(&self.tokens.peek())) {
            let next = self.tokens.peek();
            depth = (depth + u32::from(next == b'{')).saturating_sub(u32::from(next == b'}'));
            self.tokens.skip_token();
        }
    }

    /// The value, or else notes the fault and goes to the next of `stops`.
    pub(super) fn or_skip_to<T>(&mut self, result: Result<T>, stops: &[u8]) -> Option<T> {
        let skip = |fault| {
            self.tokens.skip_to(stops);
            self.skipped(fault);
        };
        result.map_err(skip).ok()
    }
}
