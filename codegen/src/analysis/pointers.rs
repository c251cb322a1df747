//! Where pointers come from, and which accesses can touch the same bytes.

use super::groups::Groups;
use crate::ir::{Function, Op, SecondaryMap, Value};

/// What is known about a pointer by itself.
pub enum Source<T> {
    /// This.
    Known(T),
    /// Whatever all the pointers among its operands agree on.
    Operands,
    /// Nothing.
    Unknown,
}

/// What holds for each pointer on every path. Undefined pointers agree with anything.
pub fn trace_pointers<T: Copy + PartialEq>(
    function: &Function,
    source: impl Fn(Value) -> Source<T>,
) -> SecondaryMap<Value, Option<T>> {
    let mut known = SecondaryMap::<Value, Option<T>>::with_capacity(function.value_count());
    let (mut edges, mut work) = (Vec::new(), Vec::new());
    let is_pointer = |value: &Value| function[*value].ty.is_pointer();
    for value in function.values().filter(is_pointer).filter(|&value| !function.is_undefined(value)) {
        match source(value) {
            Source::Operands => {
                edges.extend(function.args(value).iter().copied().filter(is_pointer).map(|arg| (arg, value)))
            }
            Source::Known(fact) => work.push((value, Some(fact))),
            Source::Unknown => work.push((value, None)),
        }
    }
    let users = Groups::new(function.value_count(), edges.iter().copied());
    let mut is_reached = vec![false; function.value_count()];
    while let Some((value, fact)) = work.pop() {
        let is_first = !std::mem::replace(&mut is_reached[value.as_u32() as usize], true);
        if is_first || known[value].is_some() && known[value] != fact {
            known[value] = fact.filter(|_| is_first);
            work.extend(users.get(value).iter().map(|&user| (user, known[value])));
        }
    }
    known
}

/// An address as a base and a constant number of bytes.
pub fn split_offset(function: &Function, address: Value) -> (Value, i64) {
    match (function[address].op, function.args(address)) {
        (Op::PtrAdd, &[base, bytes]) => function.constant_signed(bytes).map_or((address, 0), |bytes| (base, bytes)),
        _ => (address, 0),
    }
}

/// The parameter, variable, slot or frame that each pointer is based on.
pub struct Origins(SecondaryMap<Value, Option<Value>>);

impl Origins {
    /// Traces the pointers of `function`.
    pub fn new(function: &Function) -> Self {
        Self(trace_pointers(function, |value| match function[value].op {
            Op::Param | Op::GlobalAddress | Op::Alloca | Op::Frame => Source::Known(value),
            Op::PtrAdd | Op::AddrSpaceCast | Op::Phi | Op::Select => Source::Operands,
            _ => Source::Unknown,
        }))
    }

    /// The leaf that `pointer` is based on, if it is always the same.
    pub fn of(&self, pointer: Value) -> Option<Value> {
        self.0[pointer]
    }

    /// Whether some offsets from two pointers can meet in memory that is written.
    pub fn may_share(&self, function: &Function, one: Value, other: Value) -> bool {
        let spaces = [one, other].map(|pointer| function[pointer].ty.space());
        let is_apart = |leaf: Value| function[leaf].op == Op::Frame || function.is_noalias(leaf);
        match (self.of(one), self.of(other)) {
            _ if spaces[0] != spaces[1] && !spaces.contains(&Some(0)) => false,
            (Some(one), Some(other)) if one != other => !is_apart(one) && !is_apart(other),
            _ => true,
        }
    }

    /// Whether two loads, stores or atomic updates can touch a common byte that is written.
    pub fn may_alias(&self, function: &Function, one: Value, other: Value) -> bool {
        let [(base, start), (other_base, other_start)] =
            [one, other].map(|it| split_offset(function, function.args(it)[0]));
        if base != other_base {
            return self.may_share(function, base, other_base);
        }
        let distance = other_start.wrapping_sub(start);
        distance < function.accessed_type(one).bytes().into()
            && -i64::from(function.accessed_type(other).bytes()) < distance
    }
}
