//! Holds one value against the patterns that start with its operation.

use opsmith_core::pattern::{Guard, Node, Pattern, Root, Term, Typing};
use opsmith_core::{Classes, Desc, Flags, Isa, Operand, Target, View};
use rustc_hash::FxHashMap;

use super::{Input, Match};
use crate::ir::{Block, Denormals, Function, Op, SecondaryMap, Type, Value, float_format};

#[derive(Clone, Copy, Default)]
struct Usage {
    block: Block,
    /// How many operands read the value, once the matches so far have taken the place of their instructions.
    reads: u32,
    /// Whether the IR reads it at all.
    used: bool,
    /// Only an instruction of one of these classes may compute it, unless there are none.
    wanted: Classes,
}

/// A pattern that the target has.
#[derive(Clone, Copy)]
struct Candidate {
    desc: &'static Desc,
    pattern: &'static Pattern,
    /// An operation that one of the operands must be.
    nested: Option<Op>,
}

/// What decides which patterns are worth a try: the operation, the types of its result and of its first operand, the
/// classes that are wanted, and whether the result is used.
type Key = (Root, Type, Type, Classes, bool);

pub(super) struct Matcher<'a> {
    isa: &'a Isa,
    target: &'a Target,
    function: &'a Function,
    usage: SecondaryMap<Value, Usage>,
    candidates: Vec<Candidate>,
    shortlists: FxHashMap<Key, (u32, u32)>,
}

/// A match in the making.
struct Attempt<'a> {
    desc: &'static Desc,
    root: Value,
    inputs: &'a mut [Input],
    /// A bit for each input that has been given. The others hold anything.
    given: u16,
    /// A bit for each field that takes its upper half.
    high: u16,
}

impl<'a> Matcher<'a> {
    pub fn new(isa: &'a Isa, target: &'a Target, function: &'a Function, wanted: &dyn Fn(Value) -> Classes) -> Self {
        let mut usage = SecondaryMap::<Value, Usage>::with_capacity(function.value_count());
        for (block, value) in function.instructions() {
            (usage[value].block, usage[value].wanted) = (block, wanted(value));
            for &arg in function.args(value) {
                usage[arg].reads += 1;
                usage[arg].used = true;
            }
        }
        Self { isa, target, function, usage, candidates: Vec::new(), shortlists: FxHashMap::default() }
    }

    pub fn is_absorbed(&self, value: Value) -> bool {
        self.usage[value].used && self.usage[value].reads == 0
    }

    /// Notes that the code for `value` reads `reads` instead of its operands.
    pub fn replace_reads(&mut self, value: Value, reads: impl IntoIterator<Item = Value>) {
        reads.into_iter().for_each(|read| self.usage[read].reads += 1);
        self.function.args(value).iter().for_each(|&arg| self.usage[arg].reads -= 1);
    }

    /// Adds the inputs of the match to `inputs`.
    pub fn find(
        &mut self,
        value: Value,
        inputs: &mut Vec<Input>,
        filter: &mut dyn FnMut(Value, Match<'_>) -> bool,
    ) -> Option<&'static Desc> {
        let ((start, end), first, args) = (self.shortlist(value), inputs.len(), self.function.args(value));
        for &Candidate { desc, pattern, nested } in &self.candidates[start as usize..end as usize] {
            if nested.is_some_and(|op| !args.iter().any(|&arg| self.function[arg].op == op)) {
                continue;
            }
            inputs.resize(first + desc.operands.len(), Input::Unset);
            let mut attempt = Attempt { desc, root: value, inputs: &mut inputs[first..], given: 0, high: 0 };
            if self.matches(&pattern.node, value, &mut attempt) {
                self.complete(pattern, &mut attempt);
                if filter(value, Match { desc, inputs: &inputs[first..] }) {
                    return Some(desc);
                }
            }
        }
        inputs.truncate(first);
        None
    }

    /// The patterns that may match `value`, judged by what it shares with many others.
    fn shortlist(&mut self, value: Value) -> (u32, u32) {
        let (function, Usage { wanted, used, .. }) = (self.function, self.usage[value]);
        let first = function.args(value).first().map_or(Type::VOID, |&first| function[first].ty);
        let key = (self.root(value), function[value].ty, first, wanted, used);
        if let Some(&known) = self.shortlists.get(&key) {
            return known;
        }
        let start = self.candidates.len() as u32;
        for (desc, pattern) in self.isa.patterns(key.0) {
            let space = match pattern.node.term {
                Term::Operation(_, &[Node { typing: Typing::Pointer(space), .. }, ..], _) => Some(space),
                _ => first.space(),
            };
            if space == first.space() && self.gives_result(desc, pattern, value) && is_legal(desc, pattern, self.target)
            {
                let classes = View { desc, form: None, operands: &[] }.classes(self.target);
                let suits = wanted == Classes::NONE || classes.intersects(wanted);
                let Term::Operation(_, nodes, _) = pattern.node.term else { continue };
                let nested = nodes.iter().find_map(|node| match node.term {
                    Term::Operation(Root::Op(op), ..) => Some(op),
                    Term::Operation(..) => Some(Op::Intrinsic),
                    Term::Integer(_) | Term::Float(_) => Some(Op::Const),
                    _ => None,
                });
                self.candidates.extend(suits.then_some(Candidate { desc, pattern, nested }));
            }
        }
        *self.shortlists.entry(key).or_insert((start, self.candidates.len() as u32))
    }

    fn root(&self, value: Value) -> Root {
        self.function[value].intrinsic().map_or(Root::Op(self.function[value].op), Root::Intrinsic)
    }

    fn has_members(&self, value: Value) -> bool {
        self.function[value].ty == Type::VOID && self.usage[value].used
    }

    fn gives_result(&self, desc: &Desc, pattern: &Pattern, value: Value) -> bool {
        match (pattern.node.typing, pattern.result) {
            (Typing::Exactly(ty), _) => plain(self.function[value].ty) == ty,
            (Typing::Pointer(_) | Typing::Any, _) => true,
            // The members of a call are the defs in their order.
            _ if self.has_members(value) => desc.operands.iter().filter(|declared| declared.role.is_def()).count() > 1,
            (_, Some(def)) => desc.operands[usize::from(def)].kind.types.contains(&plain(self.function[value].ty)),
            (_, None) => !self.usage[value].used,
        }
    }

    #[inline]
    fn matches(&self, node: &Node, value: Value, attempt: &mut Attempt) -> bool {
        let function = self.function;
        let typed = match node.typing {
            Typing::Implied | Typing::Any => true,
            Typing::Exactly(ty) => plain(self.function[value].ty) == ty,
            Typing::Pointer(space) => function[value].ty.space() == Some(space),
        };
        typed
            && match node.term {
                Term::Operation(root, nodes, guards) => {
                    self.root(value) == root
                        && (value == attempt.root || self.can_nest(value, attempt.root))
                        && guards.iter().all(|guard| self.passes(guard, value))
                        && self.match_operands(nodes, value, attempt)
                }
                Term::Field(index, flags) => self.bind(index.into(), flags, node.typing, value, attempt),
                Term::Integer(number) => !function[value].ty.is_float() && self.numbers(value).any(|it| it == number),
                Term::Float(number) => self.float(value).is_some_and(|it| it.to_bits() == number.to_bits()),
                Term::High(fields) => function.constant_bits(value).is_some_and(|bits| {
                    fields.iter().for_each(|field| attempt.high |= u16::from(bits != 0) << field);
                    true
                }),
            }
    }

    fn can_nest(&self, value: Value, root: Value) -> bool {
        let inst = &self.function[value];
        // An offset costs nothing, so that it pays to repeat it in each user.
        let is_free = inst.op == Op::PtrAdd || self.usage[value].reads == 1;
        is_free
            && self.usage[value].block == self.usage[root].block
            && inst.access().is_none()
            && self.usage[value].wanted == self.usage[root].wanted
    }

    #[inline(never)]
    fn match_operands(&self, nodes: &[Node], value: Value, attempt: &mut Attempt) -> bool {
        let args = self.function.args(value);
        let in_order = |swap: usize, attempt: &mut Attempt| {
            let arg = |at: usize| args[if at < 2 { at ^ swap } else { at }];
            nodes.len() == args.len() && nodes.iter().enumerate().all(|(at, node)| self.matches(node, arg(at), attempt))
        };
        if !self.function[value].op.commutes() {
            return in_order(0, attempt);
        }
        let before = (attempt.given, attempt.high);
        in_order(0, attempt) || {
            (attempt.given, attempt.high) = before;
            in_order(1, attempt)
        }
    }

    #[inline]
    fn bind(&self, index: usize, flags: Flags, typing: Typing, value: Value, attempt: &mut Attempt) -> bool {
        let kind = attempt.desc.operands[index].kind;
        let input = if kind.is_immediate() {
            let field = attempt.desc.forms(self.target).find_map(|form| form.binding.field(index));
            let (low, high) = field.map_or((i64::MIN, i64::MAX), |field| field.range());
            let fits = |number: &i64| (low..=high).contains(number) && kind.allows_number(*number, self.target);
            self.numbers(value).find(fits).map(Input::Number)
        } else {
            let typed = !matches!(typing, Typing::Implied) || kind.types.contains(&plain(self.function[value].ty));
            typed.then_some(Input::Value(value, flags))
        };
        let Some(input) = input else { return false };
        if attempt.given >> index & 1 == 1 {
            return attempt.inputs[index] == input;
        }
        (attempt.inputs[index], attempt.given) = (input, attempt.given | 1 << index);
        true
    }

    /// A constant with a sign, and then without.
    fn numbers(&self, value: Value) -> impl Iterator<Item = i64> {
        let bits = self.function.constant_bits(value);
        let signed =
            bits.filter(|_| self.function[value].ty != Type::I1).and_then(|_| self.function.constant_signed(value));
        signed.into_iter().chain(bits.map(|bits| bits as i64))
    }

    fn float(&self, value: Value) -> Option<f64> {
        let (bits, ty) = (self.function.constant_bits(value)?, self.function[value].ty);
        ty.is_float().then(|| float_format(ty).decode(bits))
    }

    fn passes(&self, guard: &Guard, value: Value) -> bool {
        match *guard {
            Guard::Flags(flags) => self.function[value].flags.contains(flags),
            Guard::Ulps(ulps) => self.function[value].ulps() >= ulps,
            Guard::FlushesF32 => self.function.f32_denormals == Denormals::Flush,
            Guard::FlushesOthers => self.function.other_denormals == Denormals::Flush,
            Guard::On(predicate) => predicate.holds(self.target),
            Guard::Not(inner) => !self.passes(inner, value),
        }
    }

    /// Adds what does not decide whether the pattern matches.
    fn complete(&self, pattern: &Pattern, attempt: &mut Attempt) {
        let Attempt { desc, root, ref mut inputs, given, high } = *attempt;
        for (index, (input, declared)) in inputs.iter_mut().zip(desc.operands).enumerate() {
            let kind = declared.kind;
            if given >> index & 1 == 0 {
                *input = Input::Unset;
            }
            match *input {
                Input::Value(value, mut flags) => {
                    flags.set(Flags::HIGH, high >> index & 1 == 1);
                    // The sign of a word that holds two halves is the sign of the upper one only.
                    let ty = self.function[value].ty;
                    let same_sign = !ty.is_vector() && (kind.types.contains(&ty) || flags.contains(Flags::HIGH));
                    *input = self.fold_signs(value, flags, if same_sign { kind.flags } else { Flags::empty() }, root);
                }
                Input::Unset
                    if kind.follows.is_some_and(|guard| self.passes(&guard, root))
                        && declared.is_available(Operand::integer(1), self.target) =>
                {
                    *input = Input::Number(1)
                }
                Input::Unset if declared.role.is_def() && self.has_members(root) => *input = Input::Result,
                _ => {}
            }
        }
        pattern.result.into_iter().for_each(|def| inputs[usize::from(def)] = Input::Result);
        pattern.settings.iter().for_each(|&(index, number)| inputs[usize::from(index)] = Input::Number(number));
    }

    fn fold_signs(&self, mut value: Value, mut flags: Flags, allowed: Flags, root: Value) -> Input {
        // The bound keeps a long chain with many users from taking quadratic time.
        for _ in 0..4 {
            match self.function[value].op {
                _ if self.usage[value].block != self.usage[root].block => break,
                Op::FNeg if flags.contains(Flags::ABS) => {}
                Op::FNeg if allowed.contains(Flags::NEG) => flags ^= Flags::NEG,
                Op::FAbs if allowed.contains(Flags::ABS) => flags |= Flags::ABS,
                _ => break,
            }
            value = self.function.args(value)[0];
        }
        Input::Value(value, flags)
    }
}

/// Whether `target` has the instruction, and the modifiers that the pattern sets.
pub(super) fn is_legal(desc: &'static Desc, pattern: &Pattern, target: &Target) -> bool {
    let can_set =
        |&(index, number): &(u8, i64)| desc.operands[usize::from(index)].is_available(Operand::integer(number), target);
    desc.exists_on(target) && pattern.settings.iter().all(can_set)
}

/// The type as patterns see it: an address is an integer.
pub fn plain(ty: Type) -> Type {
    if ty.is_pointer() { ty.lane_as_int().with_lanes(ty.lanes) } else { ty }
}
