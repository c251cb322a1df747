//! Random statements, and with them all shapes of control flow. Each loop has a counter that ends it.

use opsmith_codegen::ir::Type;

use crate::kernel::{Generator, Variable};

impl Generator<'_> {
    pub fn statement(&mut self, depth: u32) {
        self.optional(|this| {
            this.is_uniform = this.chance(3);
            match (this.random.u8(..22), depth.checked_sub(1)) {
                (0..4, Some(below)) => this.conditional(below),
                (4..7, Some(below)) => this.repetition(below),
                (7, Some(below)) => this.switch(below),
                (8, Some(below)) => this.tangle(below),
                (9, Some(below)) if this.is_kernel => this.call_function(below),
                (9..12, _) => this.escape(),
                (12, Some(2)) if this.is_kernel && !this.may_end => this.exchange(),
                (12..17, _) => this.access(),
                _ => {
                    let variable = this.variable();
                    this.assign(&variable, 2);
                }
            }
        });
    }

    pub fn variable(&mut self) -> Variable {
        self.variables[self.random.usize(..self.variables.len())].clone()
    }

    pub fn assign(&mut self, Variable { address, ty, is_uniform }: &Variable, depth: u32) {
        self.is_uniform = *is_uniform;
        let value = self.value(*ty, depth);
        self.line(format_args!("store {ty} {value}, ptr addrspace(5) {address}"));
    }

    /// Mixes a value into a variable.
    pub fn consume(&mut self, ty: Type, value: &str) {
        let value = self.without_nan(ty, value);
        let (bits, mut sum) = (Type::int_of(ty.bits()), "0".to_owned());
        let value = self.emit(format_args!("bitcast {ty} {value} to {bits}"));
        for shift in (0..bits.bits()).step_by(32) {
            let part = self.emit(format_args!("lshr {bits} {value}, {shift}"));
            let (part, scaled) =
                (self.resize("zext", bits, &part, Type::I32), self.emit(format_args!("mul i32 {sum}, 3")));
            sum = self.emit(format_args!("add i32 {scaled}, {part}"));
        }
        let Variable { address, ty, .. } = self.variable();
        let old = self.emit(format_args!("load {ty}, ptr addrspace(5) {address}"));
        let lane = if ty.is_float() {
            self.emit(format_args!("uitofp i32 {sum} to {}", ty.lane()))
        } else {
            self.resize("zext", Type::I32, &sum, ty.lane())
        };
        let new = if ty.is_vector() {
            self.emit(format_args!("insertelement {ty} {old}, {} {lane}, i32 1", ty.lane()))
        } else {
            lane
        };
        let new = self.emit(format_args!("{} {ty} {old}, {new}", if ty.is_float() { "fsub" } else { "add" }));
        self.line(format_args!("store {ty} {new}, ptr addrspace(5) {address}"));
    }

    fn condition(&mut self) -> String {
        if self.chance(2) {
            return self.value(Type::I1, 2);
        }
        let (number, limit) = (self.below(4, 1), self.random.u8(1..4));
        self.emit(format_args!("icmp ult i32 {number}, {limit}"))
    }

    /// A block with a few statements, which goes on to `next`.
    fn block(&mut self, label: &str, depth: u32, next: &str) {
        self.label(label);
        (0..self.random.u8(1..3)).for_each(|_| self.statement(depth));
        self.line(format_args!("br label %{next}"));
    }

    fn conditional(&mut self, depth: u32) {
        let ([then, otherwise, join], has_else) =
            (["then", "else", "join"].map(|stem| self.name(stem)), self.chance(2));
        let condition = self.condition();
        self.line(format_args!(
            "br i1 {condition}, label %{then}, label %{}",
            if has_else { &otherwise } else { &join }
        ));
        self.block(&then, depth, &join);
        if has_else {
            self.block(&otherwise, depth, &join);
        }
        self.label(&join);
    }

    /// Counts down, and says whether to go on.
    fn count(&mut self, depth: u32) -> String {
        let old = self.emit(format_args!("load i32, ptr addrspace(5) %count{depth}"));
        let new = self.emit(format_args!("sub nsw i32 {old}, 1"));
        self.line(format_args!("store i32 {new}, ptr addrspace(5) %count{depth}"));
        self.emit(format_args!("icmp sgt i32 {old}, 0"))
    }

    fn repetition(&mut self, depth: u32) {
        let ([test, body, after], rounds) = (["test", "body", "after"].map(|stem| self.name(stem)), self.below(4, 1));
        self.line(format_args!("store i32 {rounds}, ptr addrspace(5) %count{depth}"));
        let first = self.pick(&[&test, &body]);
        self.line(format_args!("br label %{first}"));
        self.loops.push([test.clone(), after.clone()]);
        self.block(&body, depth, &test);
        self.loops.pop();
        self.label(&test);
        let goes_on = self.count(depth);
        self.line(format_args!("br i1 {goes_on}, label %{body}, label %{after}"));
        self.label(&after);
    }

    /// `break` or `continue` of any loop around, or an early end.
    fn escape(&mut self) {
        let mut targets = self.loops.concat();
        targets.extend(self.may_end.then(|| "end".to_owned()));
        if targets.is_empty() {
            return self.access();
        }
        let ([leave, stay], target, condition) =
            (["leave", "stay"].map(|stem| self.name(stem)), self.pick(&targets), self.condition());
        self.line(format_args!("br i1 {condition}, label %{leave}, label %{stay}"));
        self.label(&leave);
        if target == "end" && self.is_kernel && self.chance(3) {
            self.line("store i32 7, ptr addrspace(1) %row");
            self.line("ret void");
        } else {
            self.line(format_args!("br label %{target}"));
        }
        self.label(&stay);
    }

    fn switch(&mut self, depth: u32) {
        let (number, ty) = (self.below(8, 1), self.pick(&[Type::I8, Type::I32, Type::I32, Type::I64]));
        let (number, lowest) = (self.resize("zext", Type::I32, &number, ty), self.pick(&[0, 0, -3, 100]));
        let number = self.emit(format_args!("add {ty} {number}, {lowest}"));
        let labels: Vec<_> = (0..self.random.u8(2..6)).map(|_| self.name("case")).collect();
        let mut cases = Vec::new();
        for case in lowest..lowest + 8 {
            if !self.chance(4) {
                cases.push(format!("{ty} {case}, label %{}", self.pick(&labels)));
            }
        }
        let (cases, default) = (cases.join(" "), self.pick(&labels));
        self.line(format_args!("switch {ty} {number}, label %{default} [{cases}]"));
        for pair in labels.windows(2) {
            let next = if self.chance(3) { &pair[1] } else { &labels[labels.len() - 1] };
            self.block(&pair[0], depth.min(1), next);
        }
        self.label(&labels[labels.len() - 1]);
    }

    /// Blocks that go to each other at random, with two ways in.
    fn tangle(&mut self, depth: u32) {
        let (labels, after) =
            ((0..self.random.u8(2..5)).map(|_| self.name("knot")).collect::<Vec<_>>(), self.name("after"));
        let (steps, condition) = (self.below(5, 0), self.condition());
        self.line(format_args!("store i32 {steps}, ptr addrspace(5) %count{depth}"));
        self.line(format_args!("br i1 {condition}, label %{}, label %{}", labels[0], labels[1]));
        for label in &labels {
            let [test, turn] = ["test", "turn"].map(|stem| self.name(stem));
            self.block(label, depth.saturating_sub(1), &test);
            self.label(&test);
            let goes_on = self.count(depth);
            self.line(format_args!("br i1 {goes_on}, label %{turn}, label %{after}"));
            self.label(&turn);
            let (condition, one, other) = (self.condition(), self.pick(&labels), self.pick(&labels));
            self.line(format_args!("br i1 {condition}, label %{one}, label %{other}"));
        }
        self.label(&after);
    }

    /// Calls a new function, which gets a copy of the private array, changes a variable and returns a struct.
    fn call_function(&mut self, depth: u32) {
        let (name, changed, [first, second]) = (self.name("@f"), self.variable(), [(); 2].map(|()| self.memory_type()));
        let (pair, array) = (format!("{{{first}, [1 x {second}]}}"), "ptr addrspace(5) byval([64 x i8]) align 16");
        let common = "ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n";
        let header =
            format!("define internal {pair} {name}({common}, {array} %private, ptr addrspace(5) %changed) {{\n");
        let given = Variable { address: "%changed".to_owned(), ..changed.clone() };
        let (text, variables) =
            (std::mem::replace(&mut self.text, header), std::mem::replace(&mut self.variables, vec![given]));
        let (loops, may_end) = (std::mem::take(&mut self.loops), std::mem::replace(&mut self.may_end, true));
        self.is_kernel = false;
        self.prologue();
        self.declare(2);
        (0..2).for_each(|_| self.statement(depth.min(1)));
        self.line("br label %end");
        self.label("end");
        let (one, other) = (self.value(first, 1), self.value(second, 1));
        let half = self.emit(format_args!("insertvalue {pair} poison, {first} {one}, 0"));
        let whole = self.emit(format_args!("insertvalue {pair} {half}, {second} {other}, 1, 0"));
        self.line(format_args!("ret {pair} {whole}\n}}"));
        self.functions += &std::mem::replace(&mut self.text, text);
        (self.variables, self.loops, self.may_end, self.is_kernel) = (variables, loops, may_end, true);

        let result = self
            .emit(format_args!("call {pair} {name}({common}, {array} %private, ptr addrspace(5) {})", changed.address));
        for (ty, path) in [(first, "0"), (second, "1, 0")] {
            let member = self.emit(format_args!("extractvalue {pair} {result}, {path}"));
            self.consume(ty, &member);
        }
    }
}
