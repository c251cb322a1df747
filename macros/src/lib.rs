//! The macros of opsmith. They know syntax only: a name in an attribute becomes a Rust path, and what it means is
//! settled by the constants of `opsmith-core` that they expand to.
//!
//! `docs/declaring.md` describes every key, with its errors.

mod encoding;
mod facts;
mod instruction;
mod isa;
mod list;
mod page;
mod predicate;
mod processors;
mod template;

use proc_macro::TokenStream;
use quote::ToTokens;
use template::{Declaration, Subject};

/// Makes a struct an instruction.
///
/// | key | meaning |
/// |---|---|
/// | `encoding = "VOP2"` | an item of the module `encodings` |
/// | `opcode = 3`, `opcode(gfx8 = 1, gfx10 = VOP3(3), gfx12 = none)` | the last key that holds wins |
/// | `predicate = all(gfx11.., not(dpp))` | where it exists, in items of the module `features` |
/// | `uses(EXEC, M0 = operand(gds))`, `defs(SCC)` | implicit registers, from the module `registers` |
/// | `ignores(EXEC)` | implicit registers of the encoding that do not apply |
/// | `classes(BRANCH)` | items of the module `classes` |
/// | `rules(constant_bus, named_mask = ..gfx9)` | functions of the module `rules` that the operands must pass, and where |
/// | `fixed(gds = 1)` | values for fields that no operand fills, which decoding requires too |
/// | `name = "ds_load_2addr_b32"` | the mnemonic, if it is not the struct's name in snake case |
/// | `aliases("a", "b" = gfx10)` | other names that the assembler takes |
/// | `called("a" = ..gfx9)` | its name on some processors |
/// | `renamed("a" = gfx12..)` | the same, where its own name stays an alias |
/// | `formerly("a" = ..gfx11)` | its name on some processors, and an alias on all others |
/// | `select = fadd(src0, src1)` | a piece of IR that it computes; the core's module `pattern` has the syntax |
/// | `semantics = src0 + src1`, `semantics = \|scc\| ..` | what one lane computes, in the words of the module `semantics` |
/// | `address = GLOBAL` | an item of the module `addresses`, which says where in memory the semantics read and write |
/// | `timing = quarter_rate` | a function of the module `timings`, which gives its cycles on a target |
/// | `commutes` | its first two sources can change places |
/// | `form(types(f32, f64), with(ftz, nan = sm80..), ..)` | one family of a generic struct, with keys of its own |
/// | `name = "mul.lo"` | in a text-only encoding, a name whose words must keep their order |
/// | `prefix = "sync"`, `suffix = "b16"` | fixed words that are printed before and after the modifiers |
/// | `first(sparse)`, `last(mode)` | modifiers that are printed before the prefix, and after the types |
/// | `require(.nc => .global)` | how words and operands depend on each other; see the core's module `dotted` |
///
/// A `form` has one `types` for each type parameter, with items of the module `types`, and makes an instruction of each
/// combination. A field that some `with` names exists only in the forms that name it. It is read by a method of its
/// name and set by `with_name`, which does not compile for the other types.
///
/// A field may be marked `#[def]`, `#[def(early_clobber)]`, `#[tied(vdst)]`, `#[only(predicate)]`,
/// `#[formerly(Type = predicate)]`, or `#[purpose(DATA)]` with items of the module `purposes`. `#[modifiers]` marks the
/// first of the fields that the constructor `new` leaves at their defaults.
#[proc_macro_attribute]
pub fn instruction(keys: TokenStream, item: TokenStream) -> TokenStream {
    lone(Subject::Instruction, keys, item)
}

/// Makes a struct an encoding: a layout of bits, or with `forms(...)` a choice among other encodings. One without any
/// bits is text only, and names its `syntax`.
///
/// | key | meaning |
/// |---|---|
/// | `fixed(24..=31 = 0xcd)` | the bits that identify it, among the first 128 |
/// | `predicate`, `uses`, `defs`, `classes`, `rules`, `address`, `timing` | as on an instruction; they hold for each that is in it |
/// | `size = 8` | bytes, if not the whole words that its bits need |
/// | `literal`, `wide_literal` | a constant of 32 bits, or of up to 64, may follow |
/// | `suffix = "_e64"`, `shown = "with_operands"` | what it adds to the mnemonic; also `"always"`, `"if_ambiguous"` and `"never"` |
/// | `issue = "first"`, `issue = "second"` | it is half of a word with two instructions |
/// | `syntax = text::SYNTAX` | the `dotted::Syntax` that reads, checks and prints its instructions |
/// | `forms(VOP2_E32, VOP3 + 0x100)` | the encodings to choose from, each with an opcode offset |
///
/// A field is marked `#[bits(0..=7)]`. More ranges add higher bits, and `!56` is the complement of a bit that another
/// field owns. `neg = 61` gives an operand's modifier a bit. `unused = 0x7c` is stored for an instruction without the
/// operand, `required` keeps such an instruction out, and `overlays(vdst)` allows an overlap. A field without `bits`
/// holds one implied code. The field `opcode` takes the opcode.
#[proc_macro_attribute]
pub fn encoding(keys: TokenStream, item: TokenStream) -> TokenStream {
    lone(Subject::Encoding, keys, item)
}

/// Holds the instructions or encodings of one file, and collects the instructions for [`isa!`].
///
/// Beside the structs it takes three things that let a fact be stated once:
///
/// - `shape Binary<T> { ...fields }`, which a struct takes in with `..Binary<f32>`;
/// - `group(keys) { ...items }`, whose keys apply to each struct in it;
/// - `for (Name, number) in [(Lt, 1), (Eq, 2)] { ...items }`, which repeats the items with `$Name` replaced, and
///   `{Name}` in strings and doc comments. The words after `struct` are joined into one name. A value may use the
///   earlier ones of its row.
#[proc_macro]
pub fn declare(input: TokenStream) -> TokenStream {
    finish(template::expand(input.into()).map(|declarations| expand(declarations, true)))
}

/// Declares the features, generations and processors of an instruction set, as the modules `features` and `processors`.
///
/// - `feature name;` declares a feature, and `pub` lists it for other toolchains. `feature name = predicate;` also
///   gives it to the processors that pass. One called `x_support` lets a target id say `:x+` or `:x-`.
/// - `generation gfx9: gfx8 + a - b { gfx900(0x2c, old_name), gfx906(0x2f): gfx900 + c }` declares a generation and
///   its processors, each with its number in object files. A name in quotes keeps its underscores.
/// - `choice { a = predicate, b = predicate }` says that a target has exactly one of these features.
#[proc_macro]
pub fn processors(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).map_err(Into::into).and_then(|table| processors::expand(&table)))
}

/// Builds the tables of an instruction set: `pub static NAME;`, followed by where its instructions come from.
///
/// `mod name;` declares a module that holds a [`declare!`], and exports its structs. `use self;` adds those of the
/// `declare!` in this module, `use Struct;` one struct, and `extends OTHER;` all of another instruction set.
#[proc_macro]
pub fn isa(input: TokenStream) -> TokenStream {
    finish(syn::parse::<isa::Input>(input).map(|input| input.expand()).map_err(Into::into))
}

/// The type that stands for a predicate, for use outside an attribute: `target.has::<condition!(gfx10..)>()`.
#[proc_macro]
pub fn condition(input: TokenStream) -> TokenStream {
    finish(syn::parse::<predicate::Predicate>(input).map(ToTokens::into_token_stream).map_err(Into::into))
}

/// The part of an instruction's documentation that derives from its declaration.
#[doc(hidden)]
#[proc_macro]
pub fn page(input: TokenStream) -> TokenStream {
    finish(page::expand(input.into()))
}

/// Tells `page!` how an operand type of a text-only encoding is written: its name, and then `one_of` or `switch` with its
/// words, or else its place unless that is between commas.
#[doc(hidden)]
#[proc_macro]
pub fn written(input: TokenStream) -> TokenStream {
    finish(page::written(input.into()))
}

fn lone(subject: Subject, keys: TokenStream, item: TokenStream) -> TokenStream {
    let declaration = |item| Declaration { subject, keys: vec![keys.into()], item };
    finish(syn::parse(item).map(|item| expand(vec![declaration(item)], false)).map_err(Into::into))
}

fn expand(declarations: Vec<Declaration>, collect: bool) -> proc_macro2::TokenStream {
    let (instructions, encodings): (Vec<_>, Vec<_>) =
        declarations.into_iter().partition(|declaration| declaration.subject == Subject::Instruction);
    let mut output: proc_macro2::TokenStream = encodings.into_iter().map(encoding::expand).collect();
    if !instructions.is_empty() {
        output.extend(instruction::expand(instructions, collect));
    }
    output
}

fn finish(output: darling::Result<proc_macro2::TokenStream>) -> TokenStream {
    output.unwrap_or_else(darling::Error::write_errors).into()
}
