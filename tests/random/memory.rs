//! Random accesses to every address space.

use opsmith_codegen::ir::Type;

use crate::kernel::{ARRAY_BYTES, Generator, INPUT_BYTES};

/// The type and the name of a pointer.
type Pointer = (&'static str, String);

impl Generator<'_> {
    /// An address in the `bytes` at `base` with room for `size` more, and its alignment.
    fn element(&mut self, (pointer, base): &Pointer, bytes: usize, size: u32, is_aligned: bool) -> (String, u32) {
        let natural = size.next_power_of_two().min(16);
        let align = if is_aligned || !self.chance(5) { natural } else { 1 << self.random.u32(..=natural.ilog2()) };
        let count = (bytes as u32 - size) / align + 1;
        let index = match self.random.u8(..4) {
            0 => self.random.u32(..count).to_string(),
            1 if count > 2 => {
                let word = self.word();
                let low = self.emit(format_args!("and i32 {word}, {}", (1 << (count - 1).ilog2()) - 1));
                self.emit(format_args!("add nuw nsw i32 {low}, 1"))
            }
            _ => {
                let word = self.word();
                self.emit(format_args!("urem i32 {word}, {count}"))
            }
        };
        (self.emit(format_args!("getelementptr inbounds [{align} x i8], {pointer} {base}, i32 {index}")), align)
    }

    fn read(&mut self, ty: Type, from: &Pointer, bytes: usize) -> String {
        let (address, align) = self.element(from, bytes, ty.bytes(), false);
        let value = self.emit(format_args!("load {ty}, {} {address}, align {align}", from.0));
        self.without_nan(ty, &value)
    }

    pub fn read_input(&mut self, ty: Type) -> String {
        match self.chance(3) {
            true => self.read(ty, &("ptr addrspace(4)", "@table".to_owned()), ARRAY_BYTES),
            false => self.read(ty, &("ptr addrspace(1)", "%in".to_owned()), INPUT_BYTES),
        }
    }

    /// One of the thread's arrays, perhaps through a generic pointer that can be to either of two.
    fn array(&mut self) -> Pointer {
        let arrays = [
            ("ptr addrspace(5)", "%private"),
            ("ptr addrspace(5)", "%private"),
            ("ptr addrspace(3)", "%local"),
            ("ptr addrspace(1)", "%row"),
        ];
        let (pointer, name) = self.pick(&arrays);
        if !self.is_exotic || !self.chance(3) {
            return (pointer, name.to_owned());
        }
        let both = [(pointer, name), self.pick(&arrays)];
        let [one, other] = both.map(|(pointer, name)| self.emit(format_args!("addrspacecast {pointer} {name} to ptr")));
        let condition = self.value(Type::I1, 1);
        ("ptr", self.emit(format_args!("select i1 {condition}, ptr {one}, ptr {other}")))
    }

    pub fn access(&mut self) {
        let (ty, array) = (self.memory_type(), self.array());
        match self.random.u8(..12) {
            0..4 => {
                let value = self.read(ty, &array, ARRAY_BYTES);
                self.consume(ty, &value);
            }
            4 => self.copy(&array),
            5 if array.0 != "ptr" => self.update(&array),
            6 => {
                // The order of these does not matter, as each word of the common row has one operation.
                let (at, value) = (self.random.usize(..5), self.value(Type::I32, 1));
                let (op, address) = (
                    ["add", "xor", "umax", "min", "or"][at],
                    self.emit(format_args!("getelementptr i32, ptr addrspace(1) %out, i32 {at}")),
                );
                self.emit(format_args!(
                    "atomicrmw {op} ptr addrspace(1) {address}, i32 {value} syncscope(\"$device\") monotonic"
                ));
            }
            7 => self.neighbours(&array),
            _ => {
                let ((address, align), value) =
                    (self.element(&array, ARRAY_BYTES, ty.bytes(), false), self.value(ty, 1));
                let (value, volatile) = (self.without_nan(ty, &value), if self.chance(10) { "volatile " } else { "" });
                self.line(format_args!("store {volatile}{ty} {value}, {} {address}, align {align}", array.0));
            }
        }
    }

    /// Loads and stores close to each other, some of which can merge.
    fn neighbours(&mut self, array: &Pointer) {
        let (ty, (base, _)) = (
            self.pick(&[Type::I8, Type::I16, Type::I32, Type::I32, Type::I64]),
            self.element(array, ARRAY_BYTES, 32, true),
        );
        let mut stores = self.chance(2);
        for step in 0..self.random.u32(2..8) {
            stores ^= self.chance(4);
            let index = if self.chance(4) { self.random.u32(..4) } else { step % 4 };
            let (address, align) = (
                self.emit(format_args!("getelementptr inbounds {ty}, {} {base}, i32 {index}", array.0)),
                1 << (16 | (index * ty.bytes())).trailing_zeros(),
            );
            if stores {
                let value = self.value(ty, 0);
                self.line(format_args!("store {ty} {value}, {} {address}, align {align}", array.0));
            } else {
                let value = self.emit(format_args!("load {ty}, {} {address}, align {align}", array.0));
                self.consume(ty, &value);
            }
        }
    }

    fn copy(&mut self, to: &Pointer) {
        let (most, from) = (self.random.u32(1..40), self.array());
        let size = if self.chance(3) { self.below(most, 0) } else { most.to_string() };
        let [(target, align), (source, source_align)] =
            [to, &from].map(|array| self.element(array, ARRAY_BYTES, most, false));
        let (name, source) = match self.chance(3) {
            true => ("memset", format!("i8 {}", self.value(Type::I8, 0))),
            false => ("memmove", format!("{} align {source_align} {source}", from.0)),
        };
        self.line(format_args!(
            "call void @llvm.{name}({} align {align} {target}, {source}, i32 {size}, i1 false)",
            to.0
        ));
    }

    /// An atomic update of the thread's own memory, so that its result is known.
    fn update(&mut self, array: &Pointer) {
        let ty = self.pick(&[Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64]);
        let ((address, _), value) = (self.element(array, ARRAY_BYTES, ty.bytes(), true), self.value(ty, 1));
        let (pointer, order) = (array.0, self.pick(&["monotonic", "monotonic", "acq_rel", "seq_cst"]));
        let old = if self.chance(4) {
            let expected = if self.chance(2) {
                self.emit(format_args!("load {ty}, {pointer} {address}"))
            } else {
                self.value(ty, 0)
            };
            let pair =
                self.emit(format_args!("cmpxchg {pointer} {address}, {ty} {expected}, {ty} {value} {order} monotonic"));
            self.emit(format_args!("extractvalue {{{ty}, i1}} {pair}, 0"))
        } else {
            let op = self.pick(&[
                "xchg",
                "add",
                "sub",
                "and",
                "nand",
                "or",
                "xor",
                "max",
                "min",
                "umax",
                "umin",
                "uinc_wrap",
                "udec_wrap",
                "usub_cond",
                "usub_sat",
            ]);
            self.emit(format_args!(
                "atomicrmw {op} {pointer} {address}, {ty} {value} syncscope(\"$workgroup\") {order}"
            ))
        };
        self.consume(ty, &old);
    }

    /// Each thread reads the shared array of the next, between two barriers.
    pub fn exchange(&mut self) {
        let barrier = "fence syncscope(\"$workgroup\") release\n  call void @$barrier()\n  fence syncscope(\"$workgroup\") acquire";
        self.line(barrier);
        let next = self.emit("add i32 %id, 1");
        let next = self.emit(format_args!("urem i32 {next}, %threads"));
        let array = self.emit(format_args!("getelementptr [{ARRAY_BYTES} x i8], ptr addrspace(3) @shared, i32 {next}"));
        let ty = self.memory_type();
        let value = self.read(ty, &("ptr addrspace(3)", array), ARRAY_BYTES);
        self.line(barrier);
        self.consume(ty, &value);
    }
}
