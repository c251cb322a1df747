//! The headers of functions and kernels.

use super::{Body, FunctionId, Linkage, VariableId};

/// A `.func` or an `.entry`. All declarations of one name are one function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// Whether it is an `.entry`.
    pub is_kernel: bool,
    /// Who else sees it.
    pub linkage: Option<Linkage>,
    /// The identifier in `.attribute(.unified(..))`.
    pub unified: Option<Box<[u64; 2]>>,
    /// What it takes and gives.
    pub signature: Signature,
    /// The texts of the `.pragma` directives before a kernel's body.
    pub pragmas: Vec<String>,
    /// Its code, if this module has it.
    pub body: Option<Box<Body>>,
    /// The function that `.alias` makes it another name for.
    pub alias_of: Option<FunctionId>,
}

/// The parameters of a function or of a `.callprototype`, and the directives after them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    /// What it gives.
    pub results: Vec<VariableId>,
    /// What it takes.
    pub parameters: Vec<VariableId>,
    /// The directives, in order.
    pub settings: Vec<Setting>,
}

impl Signature {
    /// The numbers of this directive, if it is there.
    pub fn setting(&self, attribute: Attribute) -> Option<&[u32]> {
        self.settings.iter().rfind(|setting| setting.attribute == attribute).map(|setting| &setting.numbers[..])
    }
}

/// A directive after the parameters, such as `.maxntid 256, 1, 1`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    /// Which it is.
    pub attribute: Attribute,
    /// Its numbers.
    pub numbers: Vec<u32>,
}

keywords! {
    /// The name of a [`Setting`].
    Attribute {
        /// A block has at most this many threads.
        MaxThreads ".maxntid",
        /// A block has exactly this shape.
        RequiredThreads ".reqntid",
        /// So many blocks should fit one multiprocessor.
        MinBlocks ".minnctapersm",
        /// A thread has at most this many registers.
        MaxRegisters ".maxnreg",
        /// The same for the code of this function alone.
        LocalMaxRegisters ".local_maxnreg",
        /// A block has at least this many bytes of global memory for itself.
        MinBlockMemory ".minperctamemory",
        /// The languages that the code comes from, by their numbers.
        Language ".language",
        /// The launch must give the shape of a cluster.
        ExplicitCluster ".explicitcluster",
        /// A cluster has exactly this shape.
        RequiredCluster ".reqnctapercluster",
        /// A cluster has at most this many blocks.
        MaxClusterRank ".maxclusterrank",
        /// The grid counts clusters instead of blocks.
        BlocksAreClusters ".blocksareclusters",
        /// The function never returns.
        NoReturn ".noreturn",
        /// The function keeps this many of its caller's registers.
        AbiPreserve ".abi_preserve",
        /// The same, for control registers.
        AbiPreserveControl ".abi_preserve_control",
    }
}
