//! The operations, each stated once with its spelling and its signature.

use std::fmt;

/// Where an operation's name stands in LLVM IR text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// It is the instruction's opcode.
    Opcode,
    /// It follows `icmp`.
    ICmp,
    /// It follows `fcmp`.
    FCmp,
    /// It follows `atomicrmw`.
    AtomicRmw,
    /// It follows `llvm.` in the name of a called function.
    Call,
    /// Nowhere: the compiler makes the operation.
    Internal,
}

/// How the types of an operation's operands and result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// This many integer operands of the result's type, lane by lane.
    Int(u8),
    /// This many floating-point operands of the result's type, lane by lane.
    Float(u8),
    /// Two integers or addresses give a condition, lane by lane.
    IntCompare,
    /// Two floating-point numbers give a condition, lane by lane.
    FloatCompare,
    /// One operand becomes another type.
    Cast,
    /// An address and an integer give the integer that memory held.
    IntAtomic,
    /// An address and a floating-point number give the number that memory held.
    FloatAtomic,
    /// A rule of the operation's own, which its documentation gives.
    Special,
}

macro_rules! operations {
    ($($spelling:ident { $($signature:expr => { $($(#[$doc:meta])* $op:ident = $name:literal,)+ })+ })+) => {
        /// What an instruction of the IR does. One that has a name in LLVM IR means what it means there.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Op {
            $($($(#[doc = concat!("`", $name, "`.")] $(#[$doc])* $op,)+)+)+
        }

        impl Op {
            /// Every operation, in the order of [`Op::index`].
            pub const ALL: &[Op] = &[$($($(Op::$op,)+)+)+];

            /// The name of each variant, which is what patterns call it.
            pub(crate) const VARIANTS: &[&str] = &[$($($(stringify!($op),)+)+)+];

            /// The name, without the words that [`Op::spelling`] puts before it.
            pub const fn name(self) -> &'static str {
                match self { $($($(Op::$op => $name,)+)+)+ }
            }

            /// Where the name stands in LLVM IR text.
            #[inline]
            pub const fn spelling(self) -> Spelling {
                match self { $($($(Op::$op)|+)|+ => Spelling::$spelling,)+ }
            }

            /// How the operand types and the result type relate.
            #[inline]
            pub const fn signature(self) -> Signature {
                use Signature::*;
                match self { $($($(Op::$op)|+ => $signature,)+)+ }
            }

            /// The operation that has this name in this position.
            #[inline]
            pub fn spelled(spelling: Spelling, name: &str) -> Option<Op> {
                match spelling {
                    $(Spelling::$spelling => match name { $($($name => Some(Op::$op),)+)+ _ => None },)+
                }
            }
        }
    };
}

operations! {
    Opcode {
        Int(2) => {
            Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
            And = "and", Or = "or", Xor = "xor", Shl = "shl", LShr = "lshr", AShr = "ashr",
        }
        Float(1) => { FNeg = "fneg", }
        Float(2) => { FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem", }
        Cast => {
            Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
            FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
            PtrToInt = "ptrtoint", IntToPtr = "inttoptr", Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
        }
        Special => {
            /// A copy of its operand.
            Freeze = "freeze",
            /// Operands: the condition, the value if true, the value if false.
            Select = "select",
            /// One operand for each incoming block.
            Phi = "phi",
            /// Operands: the vector, the index.
            ExtractElement = "extractelement",
            /// Operands: the vector, the new lane, the index.
            InsertElement = "insertelement",
            /// Operand: the address.
            Load = "load",
            /// Operands: the address, the value.
            Store = "store",
            /// No operands.
            Fence = "fence",
            /// Operands: the address, the expected value, the new value. Gives what memory held; never fails spuriously.
            CmpXchg = "cmpxchg",
            /// Goes to the first of two blocks if its operand is true, else to the second.
            Branch = "br",
            /// Operands: a number, then each case. Goes to the block after that of its case, or else to the first.
            Switch = "switch",
            /// The address of private memory for one call of the function. It stands in no block.
            Alloca = "alloca",
            /// Operands: the results of the function.
            Return = "ret",
            /// Ends a block that never runs.
            Unreachable = "unreachable",
        }
    }
    ICmp {
        IntCompare => {
            IEq = "eq", INe = "ne", IUgt = "ugt", IUge = "uge", IUlt = "ult", IUle = "ule",
            ISgt = "sgt", ISge = "sge", ISlt = "slt", ISle = "sle",
        }
    }
    FCmp {
        FloatCompare => {
            FOeq = "oeq", FOne = "one", FOgt = "ogt", FOge = "oge", FOlt = "olt", FOle = "ole", FOrd = "ord",
            FUeq = "ueq", FUne = "une", FUgt = "ugt", FUge = "uge", FUlt = "ult", FUle = "ule", FUno = "uno",
        }
    }
    AtomicRmw {
        IntAtomic => {
            AtomicAdd = "add", AtomicSub = "sub", AtomicAnd = "and", AtomicNand = "nand", AtomicOr = "or",
            AtomicXor = "xor", AtomicSMin = "min", AtomicSMax = "max", AtomicUMin = "umin", AtomicUMax = "umax",
            AtomicUIncWrap = "uinc_wrap", AtomicUDecWrap = "udec_wrap",
            AtomicUSubCond = "usub_cond", AtomicUSubSat = "usub_sat",
        }
        FloatAtomic => {
            AtomicFAdd = "fadd", AtomicFSub = "fsub", AtomicFMin = "fmin", AtomicFMax = "fmax",
            AtomicFMinimum = "fminimum", AtomicFMaximum = "fmaximum",
        }
        Special => {
            /// Operands: the address, a value of any type. Gives what memory held.
            AtomicXchg = "xchg",
        }
    }
    Call {
        Int(1) => {
            /// The most negative number gives itself.
            Abs = "abs",
            /// Zero gives the width.
            Ctlz = "ctlz",
            /// Zero gives the width.
            Cttz = "cttz",
            Ctpop = "ctpop", Bswap = "bswap", BitReverse = "bitreverse",
        }
        Int(2) => {
            SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax",
            UAddSat = "uadd.sat", USubSat = "usub.sat", SAddSat = "sadd.sat", SSubSat = "ssub.sat",
        }
        Int(3) => { Fshl = "fshl", Fshr = "fshr", }
        Float(1) => {
            FAbs = "fabs", Sqrt = "sqrt", Floor = "floor", Ceil = "ceil", FTrunc = "trunc", Rint = "rint",
            Exp2 = "exp2", Log2 = "log2", Canonicalize = "canonicalize", Round = "round",
            Exp = "exp", Exp10 = "exp10", Log = "log", Log10 = "log10", Sin = "sin", Cos = "cos",
        }
        Float(2) => {
            MinNum = "minnum", MaxNum = "maxnum", Minimum = "minimum", Maximum = "maximum",
            MinimumNum = "minimumnum", MaximumNum = "maximumnum", CopySign = "copysign", Pow = "pow",
        }
        Float(3) => { Fma = "fma", FMulAdd = "fmuladd", }
        Special => {
            /// Operands: a float, and an `i32` for each lane.
            Ldexp = "ldexp",
            /// Operands: a float, and one constant `i32` with a bit for each class that gives true.
            IsFpClass = "is.fpclass",
            /// Operands: the destination, the source, the number of bytes. The two are equal or do not overlap.
            MemCopy = "memcpy",
            /// The same, but they may overlap.
            MemMove = "memmove",
            /// Operands: the destination, a byte, the number of bytes.
            MemSet = "memset",
        }
    }
    Internal {
        Int(2) => {
            /// The upper half of the product of unsigned numbers.
            UMulHigh = "umul.high",
            /// The same for signed numbers.
            SMulHigh = "smul.high",
        }
        Float(1) => {
            /// The first result of `llvm.frexp`.
            FrexpMantissa = "frexp.mantissa",
        }
        Special => {
            /// Its second result, as an `i32`. It is unspecified for an infinity or a NaN.
            FrexpExponent = "frexp.exponent",
            /// The address of the thread's private memory. It stands in no block.
            Frame = "frame",
            /// A call of a function of the module.
            Call = "call",
            /// Inline assembly. The operands are its inputs.
            InlineAsm = "asm",
            /// One of several results of its operand, a call that has the type `void`. They all follow it directly.
            Member = "member",
            /// Operands: a condition, an address, and the result if the condition is false and nothing is loaded.
            LoadIf = "load.if",
            /// Operands: a condition, an address, and the value that is stored if the condition is true.
            StoreIf = "store.if",
            /// A scalar constant. It stands in no block.
            Const = "const",
            /// A parameter of the function. It stands in no block.
            Param = "param",
            /// The address of a global variable. It stands in no block.
            GlobalAddress = "global",
            /// Operands: an address, and a number of bytes as an integer of the same width.
            PtrAdd = "ptradd",
            /// A vector made of its operands, the lowest lane first.
            BuildVector = "vector",
            /// A call of an [`Intrinsic`](super::Intrinsic).
            Intrinsic = "intrinsic",
            /// Goes to its one block.
            Jump = "jump",
        }
    }
}

impl Op {
    /// The number of operations.
    pub const COUNT: usize = Self::ALL.len();

    /// A dense index below [`Op::COUNT`].
    #[inline]
    pub const fn index(self) -> usize {
        self as usize
    }

    /// Whether the operation ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable)
    }

    /// Whether its values stand in no block and are available everywhere.
    #[inline]
    pub const fn is_leaf(self) -> bool {
        matches!(self, Op::Const | Op::Param | Op::GlobalAddress | Op::Alloca | Op::Frame)
    }

    /// Whether its first two operands can change places.
    #[inline]
    pub const fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | UAddSat | SAddSat | IEq | INe)
            || matches!(self, FAdd | FMul | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum)
            || matches!(self, UMulHigh | SMulHigh)
    }

    /// The operation that gives the same with its first two operands exchanged.
    pub fn swapped(self) -> Option<Op> {
        use Op::*;
        let pairs = [
            (IUgt, IUlt),
            (IUge, IUle),
            (ISgt, ISlt),
            (ISge, ISle),
            (FOgt, FOlt),
            (FOge, FOle),
            (FUgt, FUlt),
            (FUge, FUle),
        ];
        if self.commutes() || matches!(self, FOeq | FOne | FOrd | FUeq | FUne | FUno) {
            Some(self)
        } else {
            self.partner(&pairs)
        }
    }

    /// The comparison that is true where this one is false.
    pub fn inverted(self) -> Option<Op> {
        use Op::*;
        let integers = [(IEq, INe), (IUgt, IUle), (IUge, IUlt), (ISgt, ISle), (ISge, ISlt)];
        let floats = [(FOeq, FUne), (FOne, FUeq), (FOgt, FUle), (FOge, FUlt), (FOlt, FUge), (FOle, FUgt), (FOrd, FUno)];
        self.partner(&integers).or_else(|| self.partner(&floats))
    }

    /// The operation by which an `atomicrmw` combines memory with its operand, if there is one.
    pub const fn without_atomicity(self) -> Option<Op> {
        use Op::*;
        Some(match self {
            AtomicAdd => Add,
            AtomicSub => Sub,
            AtomicAnd => And,
            AtomicOr => Or,
            AtomicXor => Xor,
            AtomicSMin => SMin,
            AtomicSMax => SMax,
            AtomicUMin => UMin,
            AtomicUMax => UMax,
            AtomicFAdd => FAdd,
            AtomicFSub => FSub,
            AtomicFMin => MinNum,
            AtomicFMax => MaxNum,
            AtomicFMinimum => Minimum,
            AtomicFMaximum => Maximum,
            _ => return None,
        })
    }

    fn partner(self, pairs: &[(Op, Op)]) -> Option<Op> {
        pairs.iter().find_map(|&(one, other)| if self == one { Some(other) } else { (self == other).then_some(one) })
    }

    /// Whether it reads and writes memory in one step.
    #[inline]
    pub const fn is_atomic_update(self) -> bool {
        matches!(self, Op::CmpXchg) || matches!(self.spelling(), Spelling::AtomicRmw)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.spelling() {
            Spelling::Opcode | Spelling::Internal => "",
            Spelling::ICmp => "icmp ",
            Spelling::FCmp => "fcmp ",
            Spelling::AtomicRmw => "atomicrmw ",
            Spelling::Call => "llvm.",
        };
        write!(f, "{prefix}{}", self.name())
    }
}
