//! Tests of the back end, through the assembly and the objects that it writes.

mod arithmetic;
mod control;
#[cfg(feature = "emulator")]
mod execution;
mod memory;
mod objects;
mod refusals;

use opsmith_amdgpu::features::FAMILY;
use opsmith_amdgpu::{Emit, compile};
use opsmith_core::Target;

const FLUSHING: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;

fn gfx1100() -> Target {
    FAMILY.target("gfx1100").unwrap()
}

fn wave64() -> Target {
    gfx1100().adjusted("+wavefrontsize64").unwrap()
}

/// A kernel's instructions and labels, one a line, without the hints on timing.
struct Listing(Vec<String>);

impl Listing {
    #[track_caller]
    fn new(source: &str, target: &Target) -> Self {
        let text = assembly(source, target);
        let body = text.lines().skip_while(|&line| line != "k:").skip(1).take_while(|line| !line.starts_with(".Lend"));
        let is_hint = |line: &&str| line.starts_with("s_delay_alu") || line.starts_with("s_clause");
        Self(body.map(str::trim).filter(|line| !is_hint(line)).map(str::to_owned).collect())
    }

    /// What lies between the last load and the first store, without the waits for loads and the sums for addresses.
    fn computation(&self) -> Vec<&str> {
        let start = self.0.iter().rposition(|line| line.starts_with("global_load")).unwrap() + 1;
        let lines = self.0[start..].iter().take_while(|line| !line.starts_with("global_store"));
        lines.map(String::as_str).filter(|line| !line.starts_with("s_waitcnt ")).collect()
    }

    /// The mnemonics of that, without the suffixes of their forms.
    fn mnemonics(&self) -> String {
        let mnemonics = self.computation().into_iter().map(|line| line.split(' ').next().unwrap());
        mnemonics.map(|name| name.trim_end_matches("_e32").trim_end_matches("_e64")).collect::<Vec<_>>().join(" ")
    }

    /// Asserts that consecutive lines start like this.
    #[track_caller]
    fn has(&self, starts: &[&str]) {
        let matches = |lines: &[String]| lines.iter().zip(starts).all(|(line, start)| line.starts_with(start));
        assert!(self.0.windows(starts.len()).any(matches), "no {starts:#?} in\n{}", self.0.join("\n"));
    }

    fn count(&self, part: &str) -> usize {
        self.0.iter().filter(|line| line.contains(part)).count()
    }
}

#[track_caller]
fn assembly(source: &str, target: &Target) -> String {
    let text =
        compile(source.as_bytes(), target, Emit::Assembly).unwrap_or_else(|faults| panic!("{faults:?}\n{source}"));
    String::from_utf8(text).unwrap()
}

/// A kernel that has `%id`, a global `%p`, and an `i32 %n`. Semicolons in `body` end lines.
fn kernel(attributes: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {attributes} {{\nentry:\n\
         %id = call i32 @llvm.amdgcn.workitem.id.x()\n{}\nret void\n}}\n!0 = !{{float 2.5}}",
        body.replace("; ", "\n")
    )
}

/// Each lane loads `%a`, `%b` and `%c` of type `ty`, and stores the `%r` of type `result` that `body` computes.
fn lanewise(attributes: &str, ty: &str, result: &str, body: &str) -> Listing {
    let mut lines = format!("%at = getelementptr [4 x {ty}], ptr addrspace(1) %p, i32 %id");
    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        lines += &format!("; %{name}.at = getelementptr {ty}, ptr addrspace(1) %at, i32 {index}");
        lines += &format!("; %{name} = load {ty}, ptr addrspace(1) %{name}.at");
    }
    Listing::new(&kernel(attributes, &format!("{lines}; {body}; store {result} %r, ptr addrspace(1) %at")), &gfx1100())
}
