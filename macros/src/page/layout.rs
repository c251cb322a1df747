//! The layouts of an encoding, and their pictures.

use std::fmt::Write;

use quote::ToTokens;
use syn::{BinOp, Expr, Ident, ItemStruct};

use super::Record;
use crate::encoding::Keys;
use crate::encoding::fields::Field;
use crate::facts::flatten;
use crate::list::{Assignment, keys};
use crate::template::Subject;

const WORD: usize = 32;

/// An encoding that is no choice among others.
pub struct Layout {
    pub keys: Keys,
    pub item: ItemStruct,
    /// What is added to an instruction's opcode.
    pub offsets: Vec<Expr>,
}

/// The layouts that the encoding `name` stands for, the preferred one first.
pub fn members(name: &Ident, records: &[Record], offsets: &[Expr]) -> darling::Result<Vec<Layout>> {
    let Some(record) = records.iter().find(|record| record.name == *name) else { return Ok(Vec::new()) };
    let declaration = record.declaration(Subject::Encoding)?;
    let keys: Keys = keys(declaration.all_keys())?;
    let Some(forms) = &keys.forms else {
        return Ok(vec![Layout { keys, item: declaration.item, offsets: offsets.to_vec() }]);
    };
    let mut layouts = Vec::new();
    for choice in &forms.0 {
        let offsets: Vec<_> = offsets.iter().chain(&choice.1).cloned().collect();
        layouts.extend(members(&choice.0, records, &offsets)?);
    }
    Ok(layouts)
}

/// The sum of some expressions as a number, or as they are written if one is no plain arithmetic.
pub fn sum<'a>(terms: impl Iterator<Item = &'a Expr> + Clone) -> String {
    match terms.clone().map(number).sum::<Option<i64>>() {
        Some(sum) => sum.to_string(),
        None => terms.map(|term| term.to_token_stream().to_string()).collect::<Vec<_>>().join(" + "),
    }
}

fn number(expression: &Expr) -> Option<i64> {
    match expression {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(literal), .. }) => literal.base10_parse().ok(),
        Expr::Paren(inner) => number(&inner.expr),
        Expr::Group(inner) => number(&inner.expr),
        Expr::Binary(binary) => {
            let (left, right) = (number(&binary.left)?, number(&binary.right)?);
            match binary.op {
                BinOp::Add(_) => left.checked_add(right),
                BinOp::Sub(_) => left.checked_sub(right),
                BinOp::Mul(_) => left.checked_mul(right),
                BinOp::BitOr(_) => Some(left | right),
                BinOp::Shl(_) => left.checked_shl(right.try_into().ok()?),
                _ => None,
            }
        }
        _ => None,
    }
}

impl Layout {
    pub fn fields(&self) -> Vec<Field<'_>> {
        self.item.fields.iter().filter_map(|field| Field::new(field).ok()).collect()
    }

    /// A row of boxes for each word, in HTML. `label` says what a field holds, unless the instruction leaves it unused.
    pub fn picture(&self, label: impl Fn(&Ident) -> Option<String>) -> String {
        let fields = self.fields();
        let mut owners = vec![String::new(); 8 * usize::from(self.keys.size(&fields))];
        let mut mark = |low: usize, high: usize, text: &str| {
            owners.iter_mut().take(high + 1).skip(low).for_each(|owner| text.clone_into(owner));
        };
        let used = || fields.iter().filter_map(|field| Some((field, label(field.name)?)));
        for (field, _) in used() {
            field.bits.flags.iter().for_each(|(flag, bit)| mark(bit.low, bit.high, &format!("{flag} {}", field.name)));
        }
        for (field, text) in used() {
            field
                .bits
                .ranges
                .iter()
                .filter(|range| !range.mirrored)
                .for_each(|range| mark(range.low, range.high, &text));
        }
        for Assignment(range, value) in flatten(&self.keys.fixed) {
            mark(range.low, range.high, &format!("{:01$b}", value.base10_parse::<u128>().unwrap_or(0), range.width()));
        }
        let mut html = String::new();
        let numbered: Vec<_> = owners.iter().enumerate().collect();
        for word in numbered.chunks(WORD) {
            html += "<div style=\"display:flex;margin:4px 1px 4px 0;overflow-wrap:normal;text-align:center;font:12px monospace\">";
            for run in word.chunk_by(|a, b| a.1 == b.1).rev() {
                let ((low, text), width) = (run[0], run.len());
                let bits = if width == 1 { low.to_string() } else { format!("{}:{low}", low + width - 1) };
                let opacity = if text.is_empty() { 0.3 } else { 1.0 };
                _ = write!(
                    html,
                    "<div style=\"flex:{width} 1 0;border:1px solid;margin-right:-1px;padding:2px;opacity:{opacity}\">\
                     <small>{bits}</small><br>{text}</div>"
                );
            }
            html += "</div>";
        }
        html
    }
}
