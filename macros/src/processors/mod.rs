//! Expands `processors!`.

mod resolve;
mod table;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use self::resolve::{Features, MAX_FEATURES, Resolved};
use self::table::Table;
use crate::facts::item;
use crate::list::Assignment;
use crate::page;

/// A type that is true of the processors with one of some features.
struct Test {
    name: Ident,
    features: Features,
}

pub fn expand(table: &Table) -> darling::Result<TokenStream> {
    if table.features.len() + table.generations.len() > MAX_FEATURES {
        return Err(darling::Error::custom(format!("a table has at most {MAX_FEATURES} features and generations")));
    }
    let mut settings = table.features.iter().filter(|feature| feature.name.to_string().ends_with("_support"));
    if let Some(third) = settings.nth(2) {
        return Err(
            syn::Error::new(third.name.span(), "a table has at most two features that end in `_support`").into()
        );
    }
    let mut resolved = Resolved::new(table);
    if resolved.configurations.len() > u128::BITS as usize {
        return Err(darling::Error::custom("the processors and their choices make over 128 distinct feature sets"));
    }
    let family = family(table, &mut resolved);

    let features = table.features.iter().map(|feature| (&feature.docs, &feature.name));
    let generations = table.generations.iter().map(|generation| (&generation.docs, &generation.name));
    let (mut tests, mut items) = (Vec::new(), TokenStream::new());
    for (bit, (docs, name)) in features.chain(generations).enumerate() {
        let mut alone = Features::ZERO;
        alone.set(bit, true);
        tests.push(Test { name: name.clone(), features: alone });
        let mut onward = name.clone();
        if bit >= table.features.len() {
            onward = onward_name(name);
            items.extend(quote!(#[doc(hidden)] pub struct #onward;));
            tests.push(Test { name: onward.clone(), features: resolved.onward(bit) });
        }
        let external = external(name);
        items.extend(quote! {
            #(#docs)*
            pub struct #name;
            impl __opsmith::Feature for #name {
                const NAME: &'static str = #external;
                type Onward = #onward;
            }
        });
    }
    let names = resolved.processors.iter().map(|(processor, _)| processor_name(processor));
    let passing = |test: &Test| resolved.processors.iter().map(|(_, own)| (*own & test.features).any()).collect();
    let offer = page::Processors::new(names, tests.iter().map(|test| (test.name.to_string(), passing(test)))).offer();
    let conditions = tests.iter().map(|test| condition(test, &resolved));
    let test_names = tests.iter().map(|test| &test.name);
    let processors = (0..resolved.processors.len()).map(|index| static_target(index, &tests, &resolved));
    let unknown = resolved.unknown.iter().map(|name| item("features", name));
    Ok(quote! {
        /// The features and generations, as the types that predicates are made of.
        #[allow(non_camel_case_types)]
        pub mod features {
            use super::{__opsmith, features};
            #items
            #offer
            #(#conditions)*
            #[doc(hidden)]
            pub trait Answers { #(type #test_names: __opsmith::Bool;)* }
            /// The table of all features and processors.
            pub static FAMILY: __opsmith::Family = #family;
        }
        /// The processors, as types.
        #[allow(non_camel_case_types)]
        pub mod processors {
            use super::{__opsmith, features};
            #(#processors)*
        }
        #(const _: Option<#unknown> = None;)*
    })
}

/// The type that holds from this generation on.
pub fn onward_name(generation: &Ident) -> Ident {
    format_ident!("__{generation}_onward")
}

/// `dot7_insts` is `dot7-insts`. An item cannot start with a digit, so `_16_bit_insts` is `16-bit-insts`.
fn external(name: &Ident) -> String {
    name.to_string().trim_start_matches('_').replace('_', "-")
}

fn processor_name(processor: &table::Processor) -> String {
    if processor.verbatim { processor.name.to_string() } else { external(&processor.name) }
}

fn feature_set(features: Features) -> TokenStream {
    let words = features.data;
    quote!(__opsmith::FeatureSet([#(#words),*]))
}

fn family(table: &Table, resolved: &mut Resolved<'_>) -> TokenStream {
    let features = table.features.iter().map(|feature| (external(&feature.name), feature.listed, false));
    let generations = table.generations.iter().map(|generation| (external(&generation.name), false, true));
    let infos = features.chain(generations).map(
        |(name, listed, generation)| quote!(__opsmith::FeatureInfo { name: #name, listed: #listed, generation: #generation }),
    );
    let mut alternative = |Assignment(name, allowed): &Assignment<Ident, crate::predicate::Predicate>| {
        let (bit, requirement, allowed) = (resolved.bit(name).unwrap_or(0), allowed.to_string(), allowed.value());
        quote!(__opsmith::Alternative { feature: #bit, allowed: #allowed, requirement: #requirement })
    };
    let choices: Vec<Vec<_>> =
        table.choices.iter().map(|choice| choice.iter().map(&mut alternative).collect()).collect();
    let processors = resolved.processors.iter().map(|(processor, features)| {
        let (name, id, features) = (processor_name(processor), &processor.id, feature_set(*features));
        let aliases = processor.aliases.iter().map(external);
        quote!(__opsmith::Processor { name: #name, aliases: &[#(#aliases),*], id: #id, features: #features })
    });
    let configurations = resolved.configurations.iter().copied().map(feature_set);
    quote! {
        __opsmith::Family {
            features: &[#(#infos),*],
            choices: &[#(&[#(#choices),*]),*],
            processors: &[#(#processors),*],
            configurations: &[#(#configurations),*],
        }
    }
}

fn condition(Test { name, features }: &Test, resolved: &Resolved<'_>) -> TokenStream {
    let set_of = |passes: &dyn Fn(Features) -> bool| -> u128 {
        resolved.configurations.iter().rev().fold(0, |set, configuration| set << 1 | u128::from(passes(*configuration)))
    };
    let (passing, universe) = (set_of(&|configuration| (configuration & *features).any()), set_of(&|_| true));
    let features = feature_set(*features);
    quote! {
        impl __opsmith::Condition for #name {
            const PREDICATE: &'static __opsmith::Predicate = &__opsmith::Predicate::one_of(#features, #passing, #universe);
        }
        impl<P: Answers> __opsmith::Holds<P> for #name {
            type Answer = P::#name;
        }
    }
}

fn static_target(index: usize, tests: &[Test], resolved: &Resolved<'_>) -> TokenStream {
    let (processor, features) = resolved.processors[index];
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    let words = processor.name.to_string();
    // Two numbers in a row keep their underscore, so that `gfx10_1_generic` and `gfx101_generic` stay apart.
    let name = words.split('_').filter(|word| !word.is_empty()).fold(String::new(), |name, word| {
        let digit = |letter: char| letter.is_ascii_digit();
        format!(
            "{name}{}{}",
            if name.ends_with(digit) && word.starts_with(digit) { "_" } else { "" },
            capitalised(word)
        )
    });
    let (name, doc) =
        (Ident::new(&name, processor.name.span()), format!("The processor `{}`.", processor_name(processor)));
    let answers = tests.iter().map(|Test { name, features: tested }| {
        let answer = if (features & *tested).any() { quote!(Yes) } else { quote!(No) };
        quote!(type #name = __opsmith::#answer;)
    });
    let features = feature_set(features);
    quote! {
        #[doc = #doc]
        pub struct #name;
        impl __opsmith::StaticTarget for #name {
            const TARGET: __opsmith::Target = __opsmith::Target::new(&features::FAMILY, #index, #features);
        }
        impl features::Answers for #name { #(#answers)* }
    }
}
