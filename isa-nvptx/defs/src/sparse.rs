//! Vectors of which only some elements of each group are kept, together with their places.

use opsmith_core::Operand;

use crate::operands::tools::*;

words! {
    /// How many elements are kept, of how many.
    pub enum Density {
        OneOf2 = "sp::1:2", OneOf4 = "sp::1:4", OneOf8 = "sp::1:8", OneOf16 = "sp::1:16",
        TwoOf4 = "sp::2:4", TwoOf8 = "sp::2:8", TwoOf16 = "sp::2:16", FourOf8 = "sp::4:8", FourOf16 = "sp::4:16",
    }
}

/// The most registers of one list, and of all three.
const MOST: [usize; 2] = [128, 253];

/// The registers for all elements, for those that are kept, and for their places.
fn registers(words: &Spelling) -> [usize; 3] {
    let ([kept, all], [repeat]) = (words.numbers("density"), words.numbers("repeat"));
    let index = if words.has("b2") { 2 } else { 4 };
    let bits = words.types().next().map_or(32, |ty| ty.bits() as usize);
    // A repeat is a group where they are spread, a word of those that are kept, or a column of tensor memory.
    let groups = match (words.modifier("op"), words.modifier("density")) {
        ("", "") => repeat * 16 / bits,
        ("", _) => repeat,
        _ => repeat / 4,
    };
    let [kept, all] = if all == 0 { [2, 4] } else { [kept, all] };
    let counts = [all * bits, kept * bits, kept * index].map(|bits| (groups * bits).div_ceil(32));
    let can_index = (kept == 2 || kept * bits <= 32) && all <= 1 << index;
    let fits =
        can_index && groups * all * bits >= 32 && counts[0] <= MOST[0] && counts.iter().sum::<usize>() <= MOST[1];
    if fits { counts } else { [0; 3] }
}

const WORDS: Slot = Slot::register(DataType::B32).taking(Takes::RESULT.union(Takes::EACH)).braced(1);

lists! {
    /// The words of all elements.
    pub struct Dense<T> [Operand; 128] = WORDS.refined_by(|slot, words| slot.set_count(registers(words)[0]));
    /// Those of the elements that are kept.
    pub struct Kept<T> [Operand; 64] = WORDS.refined_by(|slot, words| slot.set_count(registers(words)[1]));
    /// Those of their places, each of which is a `T`.
    pub struct Places<T> [Operand; 32] = WORDS.refined_by(|slot, words| slot.set_count(registers(words)[2]));
}

declare! {
    shape Guarded { pub repeat: Repeat, #[modifiers] pub guard: Guard }
    shape Compressed<T, I> { #[def] pub places: Places<I>, #[def] pub kept: Kept<T> }

    group(encoding = PTX, predicate = all(sm107a, ptx94)) {
        group(last(repeat), form(types(b8, b16), types(b2, b4)), require(!.x128)) {
            /// Keeps two of each four elements. The `descriptor` says which.
            #[instruction(suffix = "sp::2:4")]
            pub struct Spcompress<T: Scalar, I: Scalar> { ..Compressed<T, I>, pub all: Dense<T>, pub descriptor: Reg<B32>, ..Guarded }

            /// Puts elements back in their places, with zeros between them.
            #[instruction]
            pub struct Spdecompress<T: Scalar, I: Scalar> {
                #[def] pub all: Dense<T>, pub places: Places<I>, pub kept: Kept<T>, pub density: Density, ..Guarded,
            }
        }

        for (Name, name, what, extreme, nan) in [
            (Ld, "ld", "", {}, {}),
            (LdRed, "ld.red", " and the `extreme` of all", { #[def] pub extreme: Reg<T>, }, { pub nan: Nan }),
        ] {
            /// Starts to read tensor memory, and keeps the two least or greatest of each four elements{what}.
            #[instruction(name = "tcgen05.{name}.spcompress", prefix = "sync.aligned.32x32b", suffix = "sp::2:4",
                form(types(f32), types(b2)), require(!.x1, !.x2, op => .min | .max))]
            pub struct Tc $Name Spcompress<T: Scalar, I: Scalar> {
                ..Compressed<T, I>, $extreme pub a: Address<pointee::Tensor>, pub op: Reduction, ..Guarded, pub abs: Absolute, $nan
            }
        }
    }
}
