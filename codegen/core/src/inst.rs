//! An instruction with its operands, whatever its type.

use std::fmt;

use tinyvec::TinyVec;

use crate::declare::desc::{Desc, Form, OperandDesc, Role, position};
use crate::declare::implicit::{Classes, Effects, Purposes, Registers};
use crate::declare::kind::Related;
use crate::declare::layout::Timing;
use crate::name::Name;
use crate::operand::{Operand, Value};
use crate::target::Target;

/// No machine instruction has more operands, its lists included, so that only longer lists need the heap.
const INLINE_OPERANDS: usize = 28;

/// One instruction, borrowed. Code that keeps many instructions can store their operands in one array.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Which instruction it is.
    pub desc: &'static Desc,
    /// Its form, once one is chosen.
    pub form: Option<Form>,
    /// One operand for each of [`Desc::operands`], and then the elements of any lists.
    pub operands: &'a [Operand],
}

impl<'a> View<'a> {
    /// Each declared operand with its value.
    #[inline]
    pub fn declared(self) -> impl Iterator<Item = (&'static OperandDesc, Operand)> + use<'a> {
        self.desc.operands.iter().zip(self.operands.iter().copied())
    }

    /// The operand with this name.
    #[inline]
    pub fn named(self, name: &Name) -> Option<Operand> {
        self.find(name).map(|(_, operand)| operand)
    }

    /// The same, with its index.
    #[inline]
    pub fn find(self, name: &Name) -> Option<(usize, Operand)> {
        position(self.desc.operands, name).map(|index| (index, self.operands[index]))
    }

    /// Whether an operand with one of these purposes has another value than its default.
    #[inline]
    pub fn gives(self, purposes: Purposes) -> bool {
        self.declared().any(|(declared, operand)| declared.serves(purposes) && operand != declared.kind.default)
    }

    /// The elements of operand `index` if it is a list, or else the operand alone.
    #[inline]
    pub fn list(self, index: usize) -> &'a [Operand] {
        match self.operands[index].value() {
            Value::List { start, len } => self.operands.get(start..start.saturating_add(len)).unwrap_or_default(),
            _ => &self.operands[index..=index],
        }
    }

    /// The operands that the kind of operand `index` depends on.
    #[inline]
    pub fn related(self, index: usize) -> Related {
        self.desc.operands[index]
            .related
            .map(|other| self.operands.get(usize::from(other)).copied().unwrap_or_default())
    }

    /// The registers that it names and writes, each with its operand's index. Where only the first of an operand's
    /// registers are written, these are just those.
    pub fn defs(self) -> impl Iterator<Item = (usize, Operand)> + use<'a> {
        let defs =
            self.declared().enumerate().filter(|(_, (declared, def))| declared.role.is_def() && !def.is_absent());
        defs.filter_map(move |(index, (declared, def))| {
            match declared.kind.written.map(|written| written(self, index)) {
                None => Some((index, def)),
                Some(0) => None,
                Some(width) => Some((index, def.with_width(width))),
            }
        })
    }

    /// The chosen form, or else the first that names every register itself.
    #[inline]
    fn likely_form(self, target: &Target) -> Option<Form> {
        let explicit = || self.desc.forms(target).find(|form| form.binding.implied == Effects::default());
        self.form.or_else(explicit).or_else(|| self.desc.forms(target).next())
    }

    /// The registers that it uses and defines implicitly on `target`.
    pub fn effects(self, target: &Target) -> Effects {
        Effects { defs: self.implicit_defs(target), uses: self.implicit_uses(target) }
    }

    /// Only those that it uses.
    #[inline]
    pub fn implicit_uses(self, target: &Target) -> Registers {
        let shared = |form: Form| form.layout().facts.uses.resolve(self, target).without(self.desc.ignores);
        let of_form = self.likely_form(target).map(|form| form.binding.implied.uses | shared(form));
        self.desc.facts.uses.resolve(self, target) | of_form.unwrap_or_default()
    }

    fn implicit_defs(self, target: &Target) -> Registers {
        let own = self.desc.facts.defs.resolve(self, target);
        let Some(form) = self.likely_form(target) else { return own };
        let implied = form.binding.implied.defs;
        let is_dropped = implied != Registers::NONE && self.desc.operands.iter().any(|def| def.is_dropped(target));
        let shared = form.layout().facts.defs.resolve(self, target).without(self.desc.ignores);
        own | shared | if is_dropped { Registers::NONE } else { implied }
    }

    /// Its own classes and those of its encoding on `target`.
    pub fn classes(self, target: &Target) -> Classes {
        self.desc.facts.classes | self.likely_form(target).map_or(Classes::NONE, |form| form.layout().facts.classes)
    }

    /// How long it takes on `target`, if its declaration or its encoding says.
    #[inline]
    pub fn timing(self, target: &Target) -> Option<Timing> {
        let shared = || self.form.or_else(|| self.desc.forms(target).next())?.layout().facts.timing;
        self.desc.facts.timing.or_else(shared).map(|rule| rule(self, target))
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(self.desc.name.as_str());
        for (index, (declared, operand)) in self.declared().enumerate() {
            match operand.value() {
                Value::List { .. } => fields.field(declared.name.as_str(), &self.list(index)),
                _ => fields.field(declared.name.as_str(), &operand),
            };
        }
        fields.finish()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Part {
    pub desc: &'static Desc,
    pub form: Option<Form>,
    /// Where its operands start.
    pub start: usize,
}

/// Any instruction, or two that share a word. The instruction structs are typed views of this.
#[derive(Clone, PartialEq)]
pub struct Inst {
    pub(crate) first: Part,
    pub(crate) second: Option<Part>,
    pub(crate) operands: TinyVec<[Operand; INLINE_OPERANDS]>,
}

impl Inst {
    /// The instruction `desc`, with each operand at its default.
    pub fn new(desc: &'static Desc) -> Self {
        let mut inst = Self { first: Part { desc, form: None, start: 0 }, second: None, operands: TinyVec::new() };
        inst.reset(desc);
        inst
    }

    /// Becomes the instruction `desc`, with each operand at its default.
    #[inline]
    pub fn reset(&mut self, desc: &'static Desc) {
        (self.first, self.second) = (Part { desc, form: None, start: 0 }, None);
        match &mut self.operands {
            TinyVec::Inline(operands) => operands.set_len(desc.operands.len()),
            heap => heap.resize(desc.operands.len(), Operand::ABSENT),
        }
        self.operands.iter_mut().zip(desc.operands).for_each(|(operand, declared)| *operand = declared.kind.default);
    }

    /// Lets `act` at the operands and the room after them, unless they are on the heap.
    #[inline(always)]
    pub(crate) fn with_room<T>(&mut self, act: impl FnOnce(&mut [Operand]) -> T) -> Option<T> {
        let TinyVec::Inline(operands) = &mut self.operands else { return None };
        let len = operands.len();
        operands.set_len(INLINE_OPERANDS);
        let result = act(operands);
        operands.set_len(len);
        Some(result)
    }

    /// Becomes a copy of `view`.
    #[inline]
    pub fn set(&mut self, view: View<'_>) {
        (self.first, self.second) = (Part { desc: view.desc, form: view.form, start: 0 }, None);
        self.operands.clear();
        self.operands.extend_from_slice(view.operands);
    }

    /// Makes a copy of `view` the second instruction of the word.
    #[inline]
    pub(crate) fn set_second(&mut self, view: View<'_>) {
        let start = self.view().operands.len();
        self.second = Some(Part { desc: view.desc, form: view.form, start });
        self.operands.truncate(start);
        self.operands.extend_from_slice(view.operands);
    }

    /// Adds a second instruction to the word, with each operand at its default.
    pub(crate) fn add_second(&mut self, desc: &'static Desc) {
        self.set_second(View { desc, form: None, operands: &[] });
        self.operands.extend(desc.operands.iter().map(|declared| declared.kind.default));
    }

    /// This instruction and `second`, issued together.
    pub fn paired_with(mut self, second: impl Into<Inst>) -> Self {
        self.set_second(second.into().view());
        self
    }

    /// Which instruction it is; for a pair, the first.
    #[inline]
    pub fn desc(&self) -> &'static Desc {
        self.first.desc
    }

    /// The form that it was decoded from or assembled into. Without one, encoding takes the first that fits.
    #[inline]
    pub fn form(&self) -> Option<Form> {
        self.first.form
    }

    /// Sets the form, or leaves its choice to encoding again.
    pub fn set_form(&mut self, form: Option<Form>) {
        self.first.form = form;
    }

    /// The operands, in the order of the struct's fields. List elements follow, and then a second instruction's.
    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// The same, to change.
    #[inline]
    pub fn operands_mut(&mut self) -> &mut [Operand] {
        &mut self.operands
    }

    /// Keeps `elements`, and returns the operand that stands for them.
    pub fn list(&mut self, elements: impl IntoIterator<Item = Operand>) -> Operand {
        let end = self.operands.len();
        self.operands.extend(elements);
        Operand::new(Value::List { start: end - self.last().start, len: self.operands.len() - end })
    }

    /// The instruction; for a pair, the first.
    #[inline]
    pub fn view(&self) -> View<'_> {
        let end = self.second.map_or(self.operands.len(), |second| second.start);
        View { desc: self.first.desc, form: self.first.form, operands: &self.operands[..end] }
    }

    /// The second instruction of a pair.
    #[inline]
    pub fn second(&self) -> Option<View<'_>> {
        self.second.map(|part| self.view_from(part))
    }

    /// The instruction, or both of a pair.
    #[inline]
    pub fn parts(&self) -> impl Iterator<Item = View<'_>> {
        [self.view()].into_iter().chain(self.second())
    }

    /// The registers that it uses and defines implicitly on `target`.
    pub fn effects(&self, target: &Target) -> Effects {
        let each = self.parts().map(|part| part.effects(target));
        each.fold(Effects::default(), |all, one| Effects { defs: all.defs | one.defs, uses: all.uses | one.uses })
    }

    /// The part that was added last.
    #[inline]
    pub(crate) fn last(&self) -> Part {
        self.second.unwrap_or(self.first)
    }

    #[inline]
    pub(crate) fn view_from(&self, part: Part) -> View<'_> {
        View { desc: part.desc, form: part.form, operands: &self.operands[part.start..] }
    }

    /// Gives each tied operand of the last part the registers of its def.
    #[inline]
    pub(crate) fn tie(&mut self) {
        let Part { desc, start, .. } = self.last();
        for (index, declared) in desc.operands.iter().enumerate() {
            if let Role::Tied(def) = declared.role {
                self.operands[start + index] = self.operands[start + usize::from(def)];
            }
        }
    }
}

impl Default for Inst {
    /// A placeholder to decode or parse into. It exists on no target.
    fn default() -> Self {
        Self::new(&crate::isa::PLACEHOLDER)
    }
}

impl From<View<'_>> for Inst {
    fn from(view: View<'_>) -> Self {
        let first = Part { desc: view.desc, form: view.form, start: 0 };
        Self { first, second: None, operands: view.operands.into() }
    }
}

impl fmt::Debug for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)?;
        self.second().map_or(Ok(()), |second| write!(f, " :: {second:?}"))
    }
}
