//! A kernel around one instruction. Each thread loads its operands, runs it, and stores all that it has written.

use std::fmt::Write;

use opsmith::emulator::Launch;
use opsmith::nvptx::emulator::Kernel;
use opsmith::nvptx::semantics::{FloatFormat, format_of};
use opsmith::nvptx::text::{Arrangement, Numbered, arrangement};
use opsmith::nvptx::types::DataType;
use opsmith::nvptx::{self, registers};
use opsmith::{Target, Value};

use super::operands::{Filling, Operands, THREADS};

const BLOCK: usize = 256;
const START: &str = ".entry k(.param .u64 results, .param .u64 operands) {
.reg .pred %p<256>; .reg .b8 %rb<256>; .reg .b16 %rs<256>; .reg .b32 %r<256>; .reg .b64 %rd<256>; .reg .b128 %rq<256>;
.reg .b32 %own, %t, %word; .reg .b64 %in, %out, %at, %cell, %low, %high;
.shared .align 16 .b8 shared[4096]; .local .align 16 .b8 local[16];
mov.u32 %own, %tid.x; mov.u32 %t, %ctaid.x; mad.lo.u32 %t, %t, 256, %own;
ld.param.u64 %in, [operands]; mad.wide.u32 %in, %t, 8, %in; ld.param.u64 %out, [results];\n";

/// Some bytes for each thread, among the operands or the results.
#[derive(Clone, Copy)]
pub struct Column {
    offset: usize,
    stride: usize,
    size: usize,
}

impl Column {
    pub fn get(self, bytes: &[u8], thread: usize) -> u64 {
        let own = &bytes[self.offset + thread * self.stride..][..self.size];
        own.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }
}

#[derive(Default)]
pub struct Probe {
    pub text: String,
    pub inputs: Vec<Column>,
    pub outputs: Vec<Column>,
    pub types: Vec<DataType>,
    /// How many inputs have no column number of their own.
    skipped: usize,
}

/// For the sparse factor of a product: which two of four granules are kept. An element of 32 bits has two.
fn metadata(factor: DataType) -> Filling {
    Filling::Nibbles(if factor == DataType::Tf32 { &[0x4, 0xe] } else { &[0x4, 0x8, 0x9, 0xc, 0xd, 0xe] })
}

fn matrix(ty: DataType) -> Filling {
    match ty {
        DataType::F64 | DataType::S32 => Filling::of(ty),
        DataType::Tf32 => Filling::Small(FloatFormat::F32),
        _ => format_of(ty).map_or(Filling::Bits, Filling::Small),
    }
}

impl Probe {
    pub fn new(line: &str, target: &Target, operands: &mut Operands) -> Self {
        let inst = nvptx::parse(line, target).unwrap_or_else(|error| panic!("{line}: {error}"));
        let words: Vec<_> = line.split(' ').next().unwrap().split('.').collect();
        let types: Vec<_> = words.iter().filter_map(|word| DataType::named(word.as_bytes())).collect();
        let (view, effects, mut probe) = (inst.view(), inst.effects(target), Self::default());
        let (mut results, mut space) = (Vec::new(), None);
        for (index, (declared, _)) in view.declared().enumerate() {
            let Some((how, ty)) = arrangement(declared.kind) else { continue };
            for &operand in view.list(index) {
                let (Value::Virtual(register), Some(class)) = (operand.value(), DataType::of(operand)) else {
                    continue;
                };
                let name = format!("{}{}", Numbered::prefix(class), register.id);
                let filling = match declared.name.as_str() {
                    _ if declared.role.is_def() => {
                        results.push((name, class));
                        continue;
                    }
                    _ if how == Arrangement::Address => {
                        let named = ["shared", "local"].into_iter().find(|space| words.contains(space));
                        // A generic address points to global memory, where the instruction can reach that.
                        let usual = if words[0].ends_with("matrix") { "shared" } else { "global" };
                        let filling = Filling::of(*types.last().unwrap());
                        probe.memory(&name, space.insert(named.unwrap_or(usual)), filling, operands);
                        if named.is_none() && usual == "shared" {
                            _ = writeln!(probe.text, "cvta.shared.u64 {name}, {name};");
                        }
                        continue;
                    }
                    "metadata" => metadata(types[1]),
                    _ if words[0] == "mma" => matrix(types[index]),
                    _ => Filling::of(ty),
                };
                probe.load(&name, class, filling, operands);
            }
        }
        if effects.uses.contains(registers::CC) {
            probe.load("%p255", DataType::Pred, Filling::Bits, operands);
            probe.text += "add.cc.u32 %word, %word, -1;\n";
        }
        probe.text += &format!("{line};\n");
        if effects.defs.contains(registers::CC) {
            probe.text += "addc.u32 %r255, 0, 0;\n";
            results.push(("%r255".to_owned(), DataType::B32));
        }
        if let Some(space) = space {
            _ = writeln!(probe.text, "bar.sync 0; ld.{space}.b128 %rq255, [%cell];");
            results.push(("%rq255".to_owned(), DataType::B128));
        }
        results.iter().for_each(|(name, class)| probe.store(name, *class));
        let (blocks, bytes, processor) = (THREADS / BLOCK, probe.bytes(), target.processor().name);
        let header = format!("// {blocks} {BLOCK} {bytes} {line}\n.version 8.8 .target {processor} .address_size 64");
        let cells = format!(".global .align 16 .b8 global[{}];", 16 * THREADS);
        Self { text: format!("{header}\n{cells}\n{START}{}}}\n", probe.text), types, ..probe }
    }

    fn bytes(&self) -> usize {
        self.outputs.iter().map(|column| column.size * THREADS).sum()
    }

    fn load(&mut self, name: &str, class: DataType, filling: Filling, operands: &mut Operands) {
        match class {
            DataType::Pred => {
                self.load("%word", DataType::B32, Filling::Nibbles(&[0, 1]), operands);
                _ = writeln!(self.text, "and.b32 %word, %word, 1; setp.ne.b32 {name}, %word, 0;");
            }
            DataType::B128 => {
                ["%low", "%high"].into_iter().for_each(|half| self.load(half, DataType::B64, filling, operands));
                _ = writeln!(self.text, "mov.b128 {name}, {{%low, %high}};");
            }
            _ => {
                let offset = operands.offset(filling, self.inputs.len() - self.skipped);
                self.inputs.push(Column { offset, stride: 8, size: class.bits() as usize / 8 });
                _ = writeln!(self.text, "ld.global{class} {name}, [%in+{offset}];");
            }
        }
    }

    /// Points `name` at 16 bytes that the thread has filled. The variables are called as their spaces are.
    fn memory(&mut self, name: &str, space: &str, filling: Filling, operands: &mut Operands) {
        self.load("%rq255", DataType::B128, filling, operands);
        // The next operand and the lower half then meet in every pair of edge values.
        self.skipped += 1;
        let index = match space {
            "global" => "%t",
            "shared" => "%own",
            _ => "0",
        };
        _ = writeln!(self.text, "mov.u64 %cell, {space}; mad.wide.u32 %cell, {index}, 16, %cell;");
        _ = writeln!(self.text, "st.{space}.b128 [%cell], %rq255; bar.sync 0; mov.b64 {name}, %cell;");
    }

    fn store(&mut self, name: &str, class: DataType) {
        match class {
            DataType::Pred => {
                _ = writeln!(self.text, "selp.b16 %rs255, 1, 0, {name};");
                self.store("%rs255", DataType::B16);
            }
            DataType::B128 => {
                _ = writeln!(self.text, "mov.b128 {{%low, %high}}, {name};");
                ["%low", "%high"].into_iter().for_each(|half| self.store(half, DataType::B64));
            }
            _ => {
                let (offset, size) = (self.bytes(), class.bits() as usize / 8);
                self.outputs.push(Column { offset, stride: size, size });
                _ = writeln!(self.text, "mad.wide.u32 %at, %t, {size}, %out; st.global{class} [%at+{offset}], {name};");
            }
        }
    }

    pub fn emulate(&self, operands: &Operands) -> Result<Vec<u8>, String> {
        let kernel = Kernel::new(self.text.as_bytes(), "k").map_err(|error| error.to_string())?;
        let mut results = vec![0; self.bytes()];
        let launch = Launch::new([(THREADS / BLOCK) as u32, 1, 1], [BLOCK as u32, 1, 1]);
        let mut launch = launch.buffer(&mut results).input(&operands.bytes);
        launch.threads = Some(1);
        launch.run(&kernel).map_err(|error| error.to_string())?;
        Ok(results)
    }
}
