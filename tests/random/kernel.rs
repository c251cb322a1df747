//! The text of a random module: a kernel, and the functions that it calls.
//!
//! Variables live in `alloca`s, so that any control flow is valid, and the compiler makes the phis. Nothing is left
//! undefined, and no thread depends on the order of the others.

use std::collections::HashSet;
use std::fmt::{Display, Write};

use fastrand::Rng;
use opsmith_codegen::ir::Type;

pub const INPUT_BYTES: usize = 512;
/// The output of one thread: bytes that it reads and writes, and then its variables.
pub const ROW_BYTES: usize = 2048;
/// The size of each array that a thread has to itself.
pub const ARRAY_BYTES: usize = 64;

/// How a target spells what the text leaves open.
pub struct Dialect([(&'static str, &'static str); 5]);

impl Dialect {
    pub const PTX: Self = Self([
        ("$kernel", "ptx_kernel"),
        ("$id", "llvm.nvvm.read.ptx.sreg.tid.x"),
        ("$barrier", "llvm.nvvm.barrier0"),
        ("$workgroup", "block"),
        ("$device", "device"),
    ]);
    const AMDGPU: Self = Self([
        ("$kernel", "amdgpu_kernel"),
        ("$id", "llvm.amdgcn.workitem.id.x"),
        ("$barrier", "llvm.amdgcn.s.barrier"),
        ("$workgroup", "workgroup"),
        ("$device", "agent"),
    ]);

    pub fn of(cpu: &str) -> Self {
        if cpu.starts_with("sm") { Self::PTX } else { Self::AMDGPU }
    }

    pub fn spell(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (open, word)| text.replace(open, word))
    }
}

#[derive(Clone)]
pub struct Variable {
    pub address: String,
    pub ty: Type,
    /// Whether it is only given what all threads agree on.
    pub is_uniform: bool,
}

pub struct Generator<'a> {
    pub random: Rng,
    pub text: String,
    /// The functions that have been made.
    pub functions: String,
    names: usize,
    pub variables: Vec<Variable>,
    /// The labels for `continue` and for `break` of each loop around this place.
    pub loops: Vec<[String; 2]>,
    /// Whether rare types and operations come up.
    pub is_exotic: bool,
    /// Whether expressions keep to what all threads agree on.
    pub is_uniform: bool,
    /// Whether a thread may have ended, so that no barrier can follow.
    pub may_end: bool,
    pub is_kernel: bool,
    skipped: &'a HashSet<u64>,
    statements: Vec<u64>,
}

/// The module without the `skipped` statements, and the statements that it has, the outer ones first.
pub fn generate(seed: u64, skipped: &HashSet<u64>) -> (String, Vec<u64>) {
    let mut random = Rng::with_seed(seed);
    let (is_exotic, (text, functions, names, variables, loops, statements)) = (random.u8(..3) == 0, Default::default());
    let (is_uniform, may_end, is_kernel) = Default::default();
    let mut generator = Generator {
        random,
        text,
        functions,
        names,
        variables,
        loops,
        is_exotic,
        is_uniform,
        may_end,
        is_kernel,
        skipped,
        statements,
    };
    generator.kernel();
    (generator.text + &generator.functions, generator.statements)
}

impl Generator<'_> {
    pub fn chance(&mut self, one_in: u32) -> bool {
        self.random.u32(..one_in) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "  {line}");
    }

    /// Adds an instruction, and gives its result.
    pub fn emit(&mut self, instruction: impl Display) -> String {
        let name = self.name("%v");
        self.line(format_args!("{name} = {instruction}"));
        name
    }

    pub fn label(&mut self, label: &str) {
        _ = writeln!(self.text, "{label}:");
    }

    /// Something that the reducer may leave out. It has random numbers of its own, so that the rest stays as it is.
    pub fn optional(&mut self, build: impl FnOnce(&mut Self)) {
        let id = self.random.u64(..);
        if !self.skipped.contains(&id) {
            self.statements.push(id);
            let outer = std::mem::replace(&mut self.random, Rng::with_seed(id));
            build(self);
            self.random = outer;
        }
    }

    fn kernel(&mut self) {
        let table: Vec<_> = (0..ARRAY_BYTES).map(|_| format!("i8 {}", self.random.u8(..))).collect();
        let promises = self.pick(&["", "noalias readonly"]);
        self.text = format!(
            "@table = internal addrspace(4) constant [{ARRAY_BYTES} x i8] [{}], align 16
@shared = internal addrspace(3) global [{} x i8] poison, align 16
define $kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) {promises} %in, i32 %n, i32 %threads) {{\n",
            table.join(", "),
            70 * ARRAY_BYTES
        );
        self.is_kernel = true;
        self.prologue();
        self.line(format_args!("%private = alloca [{ARRAY_BYTES} x i8], align 16, addrspace(5)"));
        self.line(format_args!(
            "call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %private, ptr addrspace(1) align 16 %in, i32 {ARRAY_BYTES}, i1 false)"
        ));
        self.line(format_args!(
            "call void @llvm.memset.p3.i32(ptr addrspace(3) align 16 %local, i8 1, i32 {ARRAY_BYTES}, i1 false)"
        ));
        let count = if self.chance(25) { self.random.usize(90..220) } else { self.random.usize(3..14) };
        self.declare(count);
        let (statements, early) = (self.random.usize(3..8), self.random.usize(..8));
        for at in 0..statements {
            self.may_end = at >= early;
            self.statement(3);
        }
        self.line("br label %end");
        self.label("end");
        let mut offset = ARRAY_BYTES;
        for variable in self.variables.clone() {
            offset = offset.next_multiple_of(variable.ty.align() as usize);
            if offset + variable.ty.align() as usize <= ROW_BYTES {
                self.optional(|this| this.report(&variable, offset));
            }
            offset += variable.ty.align() as usize;
        }
        self.text += "  ret void\n}\n";
    }

    /// The values that statements take for granted.
    pub fn prologue(&mut self) {
        self.line("%id = call i32 @$id()");
        self.line("%id.64 = zext i32 %id to i64");
        self.line(format_args!(
            "%row = getelementptr inbounds [{ROW_BYTES} x i8], ptr addrspace(1) %out, i64 %id.64, i64 {ROW_BYTES}"
        ));
        self.line(format_args!(
            "%local = getelementptr inbounds [{ARRAY_BYTES} x i8], ptr addrspace(3) @shared, i32 %id"
        ));
        for depth in 0..3 {
            self.line(format_args!("%count{depth} = alloca i32, addrspace(5)"));
        }
    }

    pub fn declare(&mut self, count: usize) {
        for _ in 0..count {
            let ty = if count > 20 && !self.chance(8) {
                self.pick(&[Type::I32, Type::I32, Type::F32, Type::I64])
            } else {
                self.any_type()
            };
            let (address, is_uniform) = (self.name("%x"), self.chance(3));
            self.line(format_args!("{address} = alloca {ty}, addrspace(5)"));
            self.line(format_args!("store {ty} zeroinitializer, ptr addrspace(5) {address}"));
            let variable = Variable { address, ty, is_uniform };
            self.optional(|this| this.assign(&variable, 1));
            self.variables.push(variable);
        }
    }

    fn report(&mut self, Variable { address, ty, .. }: &Variable, offset: usize) {
        let value = self.emit(format_args!("load {ty}, ptr addrspace(5) {address}"));
        let (value, ty) = match ty.lane_bits() % 8 {
            0 => (self.without_nan(*ty, &value), *ty),
            _ => {
                let whole = Type::int_of(ty.bits().next_multiple_of(8));
                let bits = self.emit(format_args!("bitcast {ty} {value} to i{}", ty.bits()));
                (self.resize("zext", Type::int_of(ty.bits()), &bits, whole), whole)
            }
        };
        let at = self.emit(format_args!("getelementptr inbounds i8, ptr addrspace(1) %row, i64 {offset}"));
        self.line(format_args!("store {ty} {value}, ptr addrspace(1) {at}, align {}", ty.align()));
    }
}
