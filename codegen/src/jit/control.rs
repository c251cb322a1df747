//! Branches and loops. Each closure runs once, to record its part of the kernel.

use super::builder::Action;
use super::types::Class;
use super::{Builder, Input, Type, Value};

impl Builder {
    #[track_caller]
    fn branch(&self, condition: Value<'_>, if_true: u32, if_false: u32) {
        if condition.ty != Type::BOOL {
            self.fail(format_args!("a condition is a `bool`, not `{}`; compare it, as in `x.ne(0)`", condition.ty));
        }
        self.effect(Action::Branch(if_true, if_false), &[condition]);
    }

    /// Runs `body` if the condition holds.
    #[track_caller]
    pub fn when(&self, condition: Value<'_>, body: impl FnOnce()) {
        self.if_else(condition, body, || ());
    }

    /// Runs the first closure if the condition holds, and else the second.
    #[track_caller]
    pub fn if_else(&self, condition: Value<'_>, if_true: impl FnOnce(), if_false: impl FnOnce()) {
        let [first, second, after] = self.new_blocks();
        self.branch(condition, first, second);
        self.effect(Action::Start(first), &[]);
        self.scoped(if_true);
        self.effect(Action::Jump(after), &[]);
        self.effect(Action::Start(second), &[]);
        self.scoped(if_false);
        self.effect(Action::Jump(after), &[]);
        self.effect(Action::Start(after), &[]);
    }

    /// Runs `body` for as long as `condition` holds before it.
    #[track_caller]
    pub fn while_loop<'k>(&'k self, condition: impl FnOnce() -> Value<'k>, body: impl FnOnce()) {
        let [test, round, after] = self.new_blocks();
        self.effect(Action::Jump(test), &[]);
        self.effect(Action::Start(test), &[]);
        self.branch(condition(), round, after);
        self.effect(Action::Start(round), &[]);
        self.scoped(body);
        self.effect(Action::Jump(test), &[]);
        self.effect(Action::Start(after), &[]);
    }

    /// Runs `body` with each integer from `start` up to, but without, `end`. Between two Rust numbers it is a `u32`.
    #[track_caller]
    pub fn for_range<'k>(
        &'k self,
        start: impl Into<Input<'k>>,
        end: impl Into<Input<'k>>,
        body: impl FnOnce(Value<'k>),
    ) {
        self.for_steps(start, end, 1, body);
    }

    /// The same in steps of a size above zero.
    #[track_caller]
    pub fn for_steps<'k>(
        &'k self,
        start: impl Into<Input<'k>>,
        end: impl Into<Input<'k>>,
        step: impl Into<Input<'k>>,
        body: impl FnOnce(Value<'k>),
    ) {
        let (start, end, given) = (start.into(), end.into(), step.into());
        let ty = [start, end, given].iter().find_map(Input::ty).unwrap_or(Type::U32);
        if !ty.is_integer() || ty.lanes() != 1 || matches!(given, Input::Integer(..=0)) {
            self.fail("a loop counts in integers, by a step above zero");
        }
        let (start, end, step) = (self.typed(ty, start), self.typed(ty, end), self.typed(ty, given));
        let (counter, [round, after]) = (self.variable(ty, start), self.new_blocks());
        self.branch(start.lt(end), round, after);
        self.effect(Action::Start(round), &[]);
        self.scoped(|| body(counter.get()));
        let (index, unsigned) = (counter.get(), Type { class: Class::Unsigned, ..ty });
        let next = index + step;
        counter.set(next);
        // A longer step could wrap around, and land below the end again.
        let goes_on = match given {
            Input::Integer(1) => next.lt(end),
            _ => (end - index).bitcast(unsigned).gt(step.bitcast(unsigned)),
        };
        self.branch(goes_on, round, after);
        self.effect(Action::Start(after), &[]);
    }

    /// Ends the work-item.
    #[track_caller]
    pub fn exit(&self) {
        self.effect(Action::Exit, &[]);
    }
}
