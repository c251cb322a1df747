//! The metadata that bears on code. A node is read only when something asks for it.

use rustc_hash::FxHashSet;

use super::lexer::Kind;
use super::outline::{Outline, undefined};
use super::tokens::Tokens;
use super::{Result, unsupported};

/// How many properties of a loop or tags of a fence are looked at.
const MAX_PROPERTIES: usize = 16;

/// Skips `!1`, `!{...}` or `!DIThing(...)`.
pub(super) fn skip_node(tokens: &mut Tokens) -> Result<()> {
    let name = tokens.expect_kind(Kind::Metadata, "metadata")?;
    if name.text.is_empty() || tokens.at(b'(') { tokens.skip() } else { Ok(()) }
}

impl<'a> Outline<'a> {
    /// Takes a node or a reference to one, and gives the place of its first element.
    pub fn node_elements(&self, tokens: &mut Tokens<'a>) -> Result<Tokens<'a>> {
        let mut node = *tokens;
        skip_node(tokens)?;
        if !node.next.text.is_empty() {
            node = *self.metadata.get(node.next.text).ok_or_else(|| undefined(node.next))?;
            node.eat_word("distinct");
        }
        node.expect_kind(Kind::Metadata, "`!{`")?;
        node.expect(b'{').map(|()| node)
    }

    /// Whether the properties of a loop, which `tokens` names, say so.
    pub fn forbids_unrolling(&self, mut tokens: Tokens<'a>) -> bool {
        let Ok(mut properties) = self.node_elements(&mut tokens) else { return false };
        let mut next = || {
            let property = properties.next.kind == Kind::Metadata;
            let first = property.then(|| self.node_elements(&mut properties).map_or("", |node| node.next.text));
            properties.eat(b',');
            first
        };
        (0..MAX_PROPERTIES).map_while(|_| next()).any(|name| name == "llvm.loop.unroll.disable")
    }

    /// The key and the value of each tag that `tokens` names. It is one tag or a list of them.
    pub fn tags(&self, mut tokens: Tokens<'a>) -> Result<Vec<[&'a str; 2]>> {
        let tag = |mut node: Tokens<'a>| [node.take(), node.take(), node.take()].map(|token| token.text);
        let (mut list, mut tags) = (self.node_elements(&mut tokens)?, Vec::new());
        if list.next.is_quoted {
            tags.push(tag(list));
        }
        while !list.next.is_quoted && tags.len() < MAX_PROPERTIES && list.list_continues(tags.is_empty(), b'}')? {
            tags.push(tag(self.node_elements(&mut list)?));
        }
        let is_whole = tags.len() < MAX_PROPERTIES;
        Ok(tags.into_iter().filter(|_| is_whole).map(|[key, _, value]| [key, value]).collect())
    }

    pub fn read_annotations(&mut self, mut list: Tokens<'a>) -> Result<()> {
        let mut nodes = self.node_elements(&mut list)?;
        let mut seen = FxHashSet::default();
        while nodes.list_continues(seen.is_empty(), b'}')? {
            let name = nodes.next.text;
            let mut node = self.node_elements(&mut nodes)?;
            if !seen.insert(name) && !name.is_empty() {
                continue;
            }
            // The subject follows its type. It is `null` if the function was deleted.
            while !matches!(node.next.kind, Kind::Global | Kind::Mark(b',' | b'}')) {
                node.skip()?;
            }
            let Some(function) = node.eat_kind(Kind::Global) else { continue };
            while node.list_continues(false, b'}')? {
                let key = node.expect_kind(Kind::Metadata, "the key of an annotation")?;
                node.expect(b',')?;
                if key.text == "grid_constant" {
                    // It only allows a parameter not to be copied.
                    skip_node(&mut node)?;
                    continue;
                } else if !node.eat_word("i32") {
                    return Err(unsupported(key.place, format_args!("the annotation {key}")));
                }
                let number: i64 = node.number("a number")?;
                self.annotations.entry(function.text).or_default().push((key.unescaped(), number.to_string()));
            }
        }
        Ok(())
    }
}
