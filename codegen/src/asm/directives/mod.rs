//! The directives that every instruction set has.

mod data;
mod files;
mod sections;
mod symbols;

use opsmith_core::{Cursor, ParseError, suggestion};

pub(super) use self::data::{advance_to, read_datum};
use super::conditions::{IS_BLANK, IS_DEFINED, IS_NEGATIVE, IS_POSITIVE, IS_SAME_STRING, IS_SAME_TEXT, IS_ZERO};
use super::dwarf::Frame;
use super::macros::Macros;
use super::reader::{Flow, Reader};
use super::tokens::{read_rest, read_string};
use crate::object::{Binding, Visibility};

type Outcome = Result<(), ParseError>;

/// Carries out a directive, given the offset of its name and a cursor on its arguments.
pub(super) type Handler = fn(&mut Reader<'_>, usize, &mut Cursor<'_>) -> Outcome;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// It starts a conditional, goes on with one, or ends it.
    If,
    Else,
    EndIf,
    /// It ends an expansion early.
    Exit,
    /// It only steers the reading.
    Control,
    /// It shapes the object.
    Output,
}

impl Class {
    /// Whether it counts even in a branch that is skipped.
    #[inline]
    pub fn is_conditional(self) -> bool {
        matches!(self, Self::If | Self::Else | Self::EndIf)
    }
}

macro_rules! directives {
    (|$reader:ident, $at:ident, $cursor:ident| $($class:ident { $($($name:literal)|+ => $action:expr,)+ })+) => {
        const NAMES: &[&str] = &[$($($($name,)+)+)+];

        #[allow(unused_variables, reason = "most directives need only some of them")]
        fn find_exactly(name: &str) -> Option<(Class, Handler)> {
            Some(match name {
                $($($($name)|+ => (Class::$class, |$reader, $at, $cursor| $action),)+)+
                _ => return None,
            })
        }
    };
}

directives! { |reader, at, cursor|
    If {
        ".if" | ".ifne" => reader.begin_if(at, cursor, IS_ZERO, false),
        ".ifeq" => reader.begin_if(at, cursor, IS_ZERO, true),
        ".iflt" => reader.begin_if(at, cursor, IS_NEGATIVE, true),
        ".ifge" => reader.begin_if(at, cursor, IS_NEGATIVE, false),
        ".ifgt" => reader.begin_if(at, cursor, IS_POSITIVE, true),
        ".ifle" => reader.begin_if(at, cursor, IS_POSITIVE, false),
        ".ifdef" => reader.begin_if(at, cursor, IS_DEFINED, true),
        ".ifndef" | ".ifnotdef" => reader.begin_if(at, cursor, IS_DEFINED, false),
        ".ifb" => reader.begin_if(at, cursor, IS_BLANK, true),
        ".ifnb" => reader.begin_if(at, cursor, IS_BLANK, false),
        ".ifc" => reader.begin_if(at, cursor, IS_SAME_TEXT, true),
        ".ifnc" => reader.begin_if(at, cursor, IS_SAME_TEXT, false),
        ".ifeqs" => reader.begin_if(at, cursor, IS_SAME_STRING, true),
        ".ifnes" => reader.begin_if(at, cursor, IS_SAME_STRING, false),
    }
    Else {
        ".elseif" => reader.branch(at, cursor, IS_ZERO, false),
        ".else" => reader.begin_else(at),
    }
    EndIf {
        ".endif" => reader.end_if(at),
    }
    Exit {
        ".exitm" => reader.exit_macro(at),
        ".end" => set(&mut reader.flow, Flow::End),
    }
    Control {
        ".macro" => reader.begin_macro(at, cursor),
        ".purgem" => reader.purge(cursor),
        ".altmacro" => reader.macros.set_alternate(true),
        ".noaltmacro" => reader.macros.set_alternate(false),
        ".rept" | ".rep" => reader.begin_rept(at, cursor),
        ".irp" => reader.begin_irp(at, cursor, false),
        ".irpc" => reader.begin_irp(at, cursor, true),
        ".endm" | ".endmacro" => Err(ParseError::new(at, "there is no `.macro` for this")),
        ".endr" => Err(ParseError::new(at, "there is no `.rept`, `.irp` or `.irpc` for this")),
        ".include" => files::include(reader, at, cursor),
        ".error" | ".err" => Err(ParseError::new(at, message(cursor, "the source asks for an error")?)),
        ".abort" => abort(reader, at, cursor),
        ".warning" => warn(reader, at, cursor),
        ".print" => read_string(cursor).map(|text| reader.printed.extend([&text, "\n"])),
    }
    Output {
        ".set" | ".equ" => symbols::assign(reader, cursor, false),
        ".equiv" => symbols::assign(reader, cursor, true),
        ".globl" | ".global" => symbols::each(reader, cursor, |symbol| symbol.binding = Some(Binding::Global)),
        ".local" => symbols::each(reader, cursor, |symbol| symbol.binding = Some(Binding::Local)),
        ".weak" => symbols::each(reader, cursor, |symbol| symbol.binding = Some(Binding::Weak)),
        ".hidden" => symbols::each(reader, cursor, |symbol| symbol.visibility = Visibility::Hidden),
        ".protected" => symbols::each(reader, cursor, |symbol| symbol.visibility = Visibility::Protected),
        ".internal" => symbols::each(reader, cursor, |symbol| symbol.visibility = Visibility::Internal),
        ".type" => symbols::kind(&mut reader.program, cursor),
        ".size" => symbols::size(&mut reader.program, cursor),
        ".comm" | ".common" => symbols::common(&mut reader.program, cursor, false),
        ".lcomm" => symbols::common(&mut reader.program, cursor, true),

        ".byte" | ".dc.b" => data::integers(reader, cursor, 1),
        ".short" | ".hword" | ".2byte" | ".value" | ".dc" | ".dc.w" => data::integers(reader, cursor, 2),
        ".long" | ".int" | ".4byte" | ".dc.l" => data::integers(reader, cursor, 4),
        ".quad" | ".8byte" | ".dc.a" => data::integers(reader, cursor, 8),
        ".octa" => data::octawords(reader, cursor),
        ".float" | ".single" | ".dc.s" => data::floats(reader, cursor, |text| text.parse().map(f32::to_le_bytes)),
        ".double" | ".dc.d" => data::floats(reader, cursor, |text| text.parse().map(f64::to_le_bytes)),
        ".uleb128" => data::leb128(reader, cursor, false),
        ".sleb128" => data::leb128(reader, cursor, true),
        ".ascii" => data::strings(reader, cursor, b""),
        ".asciz" | ".string" => data::strings(reader, cursor, b"\0"),
        ".incbin" => files::include_bytes(reader, cursor),
        ".ignored_bits" => reader.ignore_bits(cursor),
        ".fill" => data::fill(reader, cursor),
        ".zero" | ".skip" | ".space" => data::space(reader, cursor),
        ".org" => advance_to(reader, cursor),
        ".align" | ".balign" => data::align(reader, cursor, false, 1),
        ".balignw" => data::align(reader, cursor, false, 2),
        ".balignl" => data::align(reader, cursor, false, 4),
        ".p2align" => data::align(reader, cursor, true, 1),
        ".p2alignw" => data::align(reader, cursor, true, 2),
        ".p2alignl" => data::align(reader, cursor, true, 4),

        ".text" => sections::usual(&mut reader.program, cursor, ".text"),
        ".data" => sections::usual(&mut reader.program, cursor, ".data"),
        ".rodata" => sections::usual(&mut reader.program, cursor, ".rodata"),
        ".bss" => sections::usual(&mut reader.program, cursor, ".bss"),
        ".section" => sections::switch(&mut reader.program, cursor),
        ".pushsection" => sections::push(&mut reader.program, cursor),
        ".popsection" => sections::pop(&mut reader.program, at),
        ".previous" => sections::previous(&mut reader.program, at),
        ".subsection" => sections::subsection(&mut reader.program, cursor),
        ".ident" => sections::comment(&mut reader.program, cursor),

        ".file" => reader.program.name_file(cursor),
        ".loc" => reader.program.locate(cursor),
        ".cfi_sections" => reader.program.frame(at, cursor, Frame::Sections),
        ".cfi_startproc" => reader.program.frame(at, cursor, Frame::Start),
        ".cfi_endproc" => reader.program.frame(at, cursor, Frame::End),
        ".cfi_def_cfa" => reader.program.frame(at, cursor, Frame::Base),
        ".cfi_def_cfa_register" => reader.program.frame(at, cursor, Frame::BaseRegister),
        ".cfi_def_cfa_offset" => reader.program.frame(at, cursor, Frame::BaseOffset),
        ".cfi_offset" => reader.program.frame(at, cursor, Frame::Saved),
        ".cfi_register" => reader.program.frame(at, cursor, Frame::Moved),
        ".cfi_restore" => reader.program.frame(at, cursor, Frame::Restored),
        ".cfi_undefined" => reader.program.frame(at, cursor, Frame::Undefined),
        ".cfi_same_value" => reader.program.frame(at, cursor, Frame::Unchanged),
        ".cfi_remember_state" => reader.program.frame(at, cursor, Frame::Remember),
        ".cfi_restore_state" => reader.program.frame(at, cursor, Frame::Recall),
        // Every undefined symbol is external, and no linker for this output folds sections by their addresses' use.
        ".extern" | ".addrsig" | ".addrsig_sym" => set(&mut "", read_rest(cursor)),
    }
}

/// The directive of this name, in either case.
#[inline]
pub(super) fn find(name: &str) -> Option<(Class, Handler)> {
    let has_capitals = || name.len() < 24 && name.bytes().any(|byte| byte.is_ascii_uppercase());
    let lowered = || has_capitals().then(|| find_exactly(&name.to_ascii_lowercase()))?;
    name.starts_with('.').then(|| find_exactly(name).or_else(lowered))?
}

#[cold]
pub(super) fn unknown(name: &str, macros: &Macros) -> String {
    // A source with many faults must not cost a look at every macro for each.
    let known = NAMES.iter().copied().chain(macros.names().take(1000).filter(|name| name.len() < 99));
    format!("unknown directive `{name:.64}`{}", suggestion(name, known))
}

fn set<T>(place: &mut T, value: T) -> Outcome {
    *place = value;
    Ok(())
}

fn message(cursor: &mut Cursor<'_>, default: &str) -> Result<String, ParseError> {
    if cursor.at_end() { Ok(default.into()) } else { read_string(cursor) }
}

fn warn(reader: &mut Reader<'_>, at: usize, cursor: &mut Cursor<'_>) -> Outcome {
    let (message, origin) = (message(cursor, "the source asks for a warning")?, reader.program.origin(at));
    reader.program.trail.report(origin, message, cursor.since(0), true);
    Ok(())
}

fn abort(reader: &mut Reader<'_>, at: usize, cursor: &mut Cursor<'_>) -> Outcome {
    reader.abort(at, format!("the source asks to stop {}", read_rest(cursor)).trim_end().into());
    Ok(())
}
