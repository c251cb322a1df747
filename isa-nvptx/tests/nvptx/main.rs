//! Tests of the PTX declarations and the back end, through their public API.

mod declarations;
mod floats;
mod intrinsics;
mod lines;
mod memory;
mod modules;
mod quality;
mod reading;
mod tree;

/// A module with every directive, as it is printed.
const SAMPLE: &str = include_str!("sample.ptx");

const FLUSHING: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;

/// The PTX, or the errors. `target` is `sm_80`, or `sm_80@7.0` with a version.
fn compile(target: &str, source: &str) -> Result<String, String> {
    let (name, version) = target.split_once('@').map_or((target, None), |(name, version)| (name, Some(version)));
    let target = opsmith_nvptx::target(name, version).map_err(|error| error.to_string())?;
    let ptx = opsmith_nvptx::compile(source.as_bytes(), &target)
        .map_err(|errors| errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))?;
    assert_eq!(opsmith_nvptx::Module::parse(ptx.as_bytes()).map(|module| module.to_string()).as_ref(), Ok(&ptx));
    // A variable's name means something only in its module.
    for line in instructions(&ptx).filter(|_| !source.contains(" global ")) {
        let parsed = opsmith_nvptx::parse(line, &target).unwrap_or_else(|error| panic!("{line}: {error}"));
        assert_eq!(parsed.to_text(&target), line);
    }
    Ok(ptx)
}

fn instructions(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.lines().filter_map(|line| line.strip_prefix('\t')?.strip_suffix(';')).filter(|line| !line.starts_with('.'))
}

/// A kernel whose first line has the parameters, and whose statements stand one on a line.
fn kernel(parameters: &str, attributes: &str, body: &str) -> String {
    let body = body.replace("; ", "\n");
    format!("define ptx_kernel void @k({parameters}) {attributes} {{\n{body}\nret void\n}}\n!0 = !{{float 2.5}}\n")
}

/// The mnemonics of a kernel, without the loads of its parameters and its end.
fn mnemonics(target: &str, source: &str) -> Vec<String> {
    let ptx = compile(target, source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let words = instructions(&ptx).filter_map(|line| line.split(' ').find(|word| !word.starts_with('@')));
    words.filter(|word| !word.starts_with("ld.param") && *word != "ret").map(str::to_owned).collect()
}
