//! A code object as assembly directives.

use std::fmt::{self, Write};

use opsmith_core::Target;
use rmpv::Value;

use super::{ENTRY_ALIGN, Kernel, LINE_BYTES, PREFETCH_BYTES, VERSION, descriptor, metadata, padding, target_id};

/// Whether a kernel can have this name in every kind of output. Assemblers keep a leading dot for themselves, and
/// differ on escapes in a symbol.
pub fn is_symbol_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(|c: char| c.is_control() || matches!(c, '"' | '\\'))
}

/// The assembly for kernels whose names pass [`is_symbol_name`]. It assembles to what
/// [`write_elf`](super::write_elf) writes.
pub fn write_assembly(kernels: &[Kernel<String>], target: &Target) -> String {
    fmt::from_fn(|out| module(out, kernels, target)).to_string()
}

fn module(out: &mut impl Write, kernels: &[Kernel<String>], target: &Target) -> fmt::Result {
    let padding = u32::from_le_bytes(padding(target));
    writeln!(out, "\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version {VERSION}\n\t.text", target_id(target))?;
    for (index, kernel) in kernels.iter().enumerate() {
        let name = symbol(&kernel.name);
        writeln!(out, "\n\t.globl {name}\n\t.protected {name}\n\t.type {name},@function")?;
        writeln!(out, "\t.p2alignl {}, {padding:#x}\n{name}:", ENTRY_ALIGN.ilog2())?;
        writeln!(out, "{}.Lend{index}:\n\t.size {name}, .Lend{index}-{name}", kernel.code)?;
    }
    writeln!(
        out,
        "\n\t.p2alignl {}, {padding:#x}\n\t.fill {}, 4, {padding:#x}",
        LINE_BYTES.ilog2(),
        PREFETCH_BYTES / 4
    )?;

    writeln!(out, "\n\t.section .rodata,\"a\",@progbits\n\t.p2align {}", descriptor::SIZE.ilog2())?;
    for kernel in kernels {
        writeln!(out, "\t.amdhsa_kernel {}", symbol(&kernel.name))?;
        for (directive, value) in kernel.descriptor.directives() {
            writeln!(out, "\t\t.amdhsa_{directive} {value}")?;
        }
        writeln!(out, "\t.end_amdhsa_kernel")?;
    }

    write!(out, "\n\t.amdgpu_metadata\n---")?;
    yaml(out, &metadata::document(kernels, target), 0)?;
    writeln!(out, "\n...\n\t.end_amdgpu_metadata")
}

fn is_word(text: &str) -> bool {
    !text.starts_with(|c: char| c.is_ascii_digit()) && text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
}

fn symbol(name: &str) -> String {
    if is_word(name) { name.to_owned() } else { format!("\"{name}\"") }
}

/// Writes `value` after a key or a dash. What holds no collection stays on that line.
fn yaml(out: &mut impl Write, value: &Value, indent: usize) -> fmt::Result {
    match value {
        Value::Array(items) if items.iter().any(Value::is_map) => items.iter().try_for_each(|item| {
            write!(out, "\n{:indent$}-", "")?;
            yaml(out, item, indent + 2)
        }),
        Value::Map(entries) => entries.iter().enumerate().try_for_each(|(index, (key, value))| {
            let follows_dash = index == 0 && indent > 0;
            if follows_dash { write!(out, " ") } else { write!(out, "\n{:indent$}", "") }?;
            write!(out, "{}:", key.as_str().unwrap_or_default())?;
            yaml(out, value, indent + 2)
        }),
        Value::String(text) => yaml_text(out, text.as_str().unwrap_or_default()),
        _ => write!(out, " {value}"),
    }
}

fn yaml_text(out: &mut impl Write, text: &str) -> fmt::Result {
    const NOT_TEXT: [&str; 13] =
        ["", "y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    if is_word(text) && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return write!(out, " {text}");
    }
    // Quotes alone would not keep `12` a string. The escapes hide what the assembler takes for a comment.
    out.write_str(" !str \"")?;
    text.chars().try_for_each(|c| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' | '-' => out.write_char(c),
        _ => write!(out, "\\U{:08x}", u32::from(c)),
    })?;
    out.write_char('"')
}
