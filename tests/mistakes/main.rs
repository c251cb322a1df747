//! Declarations and uses that must not compile, each with the error that it gives and a mended twin.
//!
//! `TRYBUILD=overwrite cargo test --workspace --test mistakes` rewrites the `.stderr` files.

/// The twins are modules of this crate, so that trybuild has only to check, and links nothing.
macro_rules! mistakes {
    ($($name:ident)*) => {
        $(mod $name {
            include!(concat!(stringify!($name), "_mended.rs"));

            #[test]
            fn its_twin_works() {
                main();
            }
        })*

        #[test]
        fn each_gives_its_error() {
            let cases = trybuild::TestCases::new();
            $(cases.compile_fail(concat!("mistakes/", stringify!($name), ".rs"));)*
        }
    };
}

mistakes! {
    unknown_feature
    unknown_feature_in_string
    unknown_key
    unsatisfiable_predicate
    absent_encoding
    overlapping_fields
    short_encoding
    past_limits
    too_many
    wide_opcode
    wide_fixed_value
    shared_opcode
    operand_too_wide
    operand_without_field
    unknown_implicit_register
    unknown_operand_in_condition
    missing_on_target
    min_ftz_bf16
    ptx_wrong_type
    ptx_wrong_register
    ptx_old_target
}
