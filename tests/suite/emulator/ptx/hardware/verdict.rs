//! How the results of a probe may differ between a GPU and the emulator.

use opsmith::nvptx::semantics::{FloatFormat, field, format_of};

use super::operands::THREADS;
use super::probe::{Column, Probe};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Same,
    /// In double precision, which of several NaNs survives depends on the order that `ptxas` gives the operands.
    OtherNan,
    /// It is an estimate, and near enough.
    Near,
    /// GPUs have lost the scalar video instructions, and what `ptxas` builds instead departs from the manual.
    Imitated,
    Wrong,
}

const SCALAR_VIDEO: [&str; 9] = ["vadd", "vsub", "vabsdiff", "vmin", "vmax", "vshl", "vshr", "vset", "vmad"];

/// The worst of all threads. A wrong one is printed.
pub fn judge(line: &str, probe: &Probe, operands: &[u8], found: &[u8], emulated: &[u8]) -> Verdict {
    let name = line.split('.').next().unwrap();
    if found == emulated {
        return Verdict::Same;
    } else if SCALAR_VIDEO.contains(&name) && (probe.inputs.len() == 3 || line.contains(".sat")) {
        return Verdict::Imitated;
    }
    let (format, mut worst) = (format_of(probe.types[0]), Verdict::Same);
    for thread in 0..THREADS {
        let all = |columns: &[Column], bytes| Vec::from_iter(columns.iter().map(|it| it.get(bytes, thread)));
        let (given, found, emulated) =
            (all(&probe.inputs, operands), all(&probe.outputs, found), all(&probe.outputs, emulated));
        for (&one, &other) in found.iter().zip(&emulated).filter(|(one, other)| one != other) {
            worst = worst.max(match format {
                Some(FloatFormat::F64) if [one, other].iter().all(|&code| f64::from_bits(code).is_nan()) => {
                    Verdict::OtherNan
                }
                Some(format) if is_near(line, format, given[0], one, other) => Verdict::Near,
                _ => Verdict::Wrong,
            });
        }
        if worst == Verdict::Wrong {
            println!("{line}: of {given:x?} the GPU makes {found:x?}, and the emulator {emulated:x?}");
            break;
        }
    }
    worst
}

/// Whether two results of an estimate are a few steps apart, or for some functions a small amount.
fn is_near(line: &str, format: FloatFormat, given: u64, one: u64, other: u64) -> bool {
    let (steps, amount) = match (line.split('.').next().unwrap(), format) {
        _ if !line.contains(".approx") && !line.contains(".full") => return false,
        ("sin" | "cos", _) => (2, format.decode(given).abs().max(1.0) / f64::from(1 << 20)),
        ("lg2", _) => (2, 1.0 / f64::from(1 << 21)),
        ("tanh", FloatFormat::F32) => (1 << 13, 0.0),
        (_, FloatFormat::F64) if line.contains(".ftz") => (1 << 32, 0.0),
        _ => (2, 0.0),
    };
    (0..64).step_by(format.bits()).all(|start| {
        let [one, other] = [one, other].map(|codes| field(codes, start, format.bits() as u32));
        one.abs_diff(other) <= steps || (format.decode(one) - format.decode(other)).abs() <= amount
    })
}
