//! The printed form of the IR, for people and tests. Nothing reads it back.

use std::fmt::{self, Display, Formatter};

use super::{Access, Detail, Flags, Function, Module, Op, Ordering, Type, Value};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (global, variable) in &self.globals {
            let kind = if variable.is_external { "external" } else { "global" };
            write!(f, "{global} = {kind} {:?} addrspace({})", variable.name, variable.space)?;
            writeln!(f, " size {} align {}", variable.size, variable.align)?;
        }
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = if self.is_kernel { "kernel" } else { "function" };
        let params: Vec<_> =
            self.params.iter().map(|param| format!("{} {}", self[param.value].ty, param.value)).collect();
        writeln!(f, "{kind} {:?}({}) {{", self.name, params.join(", "))?;
        for block in self.blocks() {
            writeln!(f, "{block}:")?;
            self.body(block).iter().try_for_each(|&value| self.print_inst(f, value))?;
        }
        writeln!(f, "}}")
    }
}

impl Function {
    fn print_inst(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let inst = &self[value];
        match inst.ty {
            Type::VOID => write!(f, "  {}", self.op_name(value))?,
            ty => write!(f, "  {value}: {ty} = {}", self.op_name(value))?,
        }
        for (_, name) in Flags::NAMES.iter().filter(|(flag, _)| inst.flags.contains(*flag)) {
            write!(f, " {name}")?;
        }
        let operands: Vec<_> = if inst.op == Op::Phi {
            self.incoming(value).map(|(from, arg)| format!(" [{}, {from}]", self.operand(arg))).collect()
        } else {
            let args = self.args(value).iter().map(|&arg| format!(" {}", self.operand(arg)));
            args.chain(self.targets(value).iter().map(|target| format!(" {target}"))).collect()
        };
        f.write_str(&operands.join(","))?;
        match inst.detail {
            Detail::Access(access) => writeln!(f, " ({access})"),
            Detail::Ulps(ulps) => writeln!(f, " ({ulps} ulp)"),
            Detail::Index(_) if inst.op == Op::InlineAsm => writeln!(f, " ({:?})", self.assembly(value).template),
            Detail::Index(index) => writeln!(f, " ({index})"),
            _ => writeln!(f),
        }
    }

    fn operand(&self, value: Value) -> String {
        match self[value].detail {
            Detail::Bits(bits) if self[value].ty.is_float() || bits > 0xffff => format!("{bits:#x}"),
            Detail::Bits(bits) => bits.to_string(),
            Detail::Global(global) => global.to_string(),
            Detail::Slot(layout, _) => format!("{value}[{}]", layout.size),
            _ if self[value].op == Op::Frame => format!("frame[{}]", self.frame.size),
            _ => value.to_string(),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "align {}", self.align)?;
        if self.volatile {
            f.write_str(" volatile")?;
        }
        if self.ordering != Ordering::Plain {
            write!(f, " {:?} {:?}", self.ordering, self.scope)?;
        }
        Ok(())
    }
}
