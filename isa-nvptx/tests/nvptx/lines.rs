//! A seeded sample of single instructions, with what `ptxas` says of each on several targets and versions.

use std::collections::BTreeSet;

use opsmith_nvptx::text::{Availability, Checker};
use opsmith_nvptx::{Module, NVPTX, check, features, target};

const FRAME: &str = include_str!("frame.ptx");
const TABLE: &str = include_str!("lines.tsv");

/// A target with its version, and for each line whether it is legal there.
struct Column {
    name: &'static str,
    version: &'static str,
    verdicts: Vec<(&'static str, bool)>,
}

fn columns() -> Vec<Column> {
    let mut rows = TABLE.lines().filter(|row| !row.starts_with('#'));
    let columns = rows.next().unwrap().split(' ').enumerate().map(|(index, column)| {
        let (name, version) = column.split_once('@').unwrap();
        let verdict = |row: &'static str| (row.split_once('\t').unwrap().1, row.as_bytes()[index] == b'1');
        Column { name, version, verdicts: rows.clone().map(verdict).collect() }
    });
    columns.collect()
}

impl Column {
    /// The text of a module with these lines, and the number of the first. Each has a scope for its `%q`.
    fn module<'a>(&self, lines: impl Iterator<Item = &'a str>) -> (String, usize) {
        let head = format!(".version {}\n.target {}\n{FRAME}", self.version, self.name);
        let scoped =
            |line: &str| format!("{{ {}{line} }}\n", if line.contains("%q") { ".reg .b128 %q<4>; " } else { "" });
        (format!("{head}{}}}\n", String::from_iter(lines.map(scoped))), head.lines().count() + 1)
    }

    fn legal(&self) -> impl Iterator<Item = &'static str> {
        self.verdicts.iter().filter(|(_, is_legal)| *is_legal).map(|(line, _)| *line)
    }

    fn legal_module(&self) -> Module {
        Module::parse(self.module(self.legal()).0.as_bytes()).unwrap()
    }
}

#[test]
fn just_the_illegal_lines_are_blamed() {
    for column in columns() {
        let (text, first) = column.module(column.verdicts.iter().map(|(line, _)| *line));
        let faults = check(text.as_bytes(), None).unwrap_err();
        let blamed = BTreeSet::from_iter(faults.iter().map(|fault| fault.place.line as usize - first));
        let wrong =
            column.verdicts.iter().enumerate().filter(|(index, (_, is_legal))| blamed.contains(index) == *is_legal);
        assert_eq!(Vec::from_iter(wrong.map(|(_, row)| row.0)), [""; 0], "{}@{}", column.name, column.version);
    }
}

#[test]
fn legal_lines_print_as_the_same_instructions_and_cover_every_name() {
    let name = |desc: &opsmith_core::Desc| format!("{}{}", desc.name.as_str(), desc.spelled.unwrap().words.lead);
    let mut unseen = BTreeSet::from_iter(NVPTX.instructions.iter().map(|desc| name(desc)));
    for column in columns().iter().filter(|column| column.version == "9.5") {
        let module = column.legal_module();
        let again = Module::parse(module.to_string().as_bytes()).unwrap();
        let [before, after] = [&module, &again].map(|it| it[it.function("kernel").unwrap()].body.as_ref().unwrap());
        for (before, after) in before.instructions().zip(after.instructions()) {
            assert_eq!((before.desc, &before.operands), (after.desc, &after.operands));
            unseen.remove(&name(before.desc));
        }
    }
    // The frame has no list of targets, which is too new for some columns.
    assert_eq!(Vec::from_iter(unseen), ["brx.idx"]);
}

#[test]
fn a_built_instruction_gets_the_verdict_of_its_text() {
    let columns = columns();
    let newest = columns.iter().find(|column| column.name == "sm_107a").unwrap();
    let module = newest.legal_module();
    let instructions = module[module.function("kernel").unwrap()].body.as_ref().unwrap().instructions();
    let rows = newest.verdicts.iter().enumerate().filter(|(_, (_, is_legal))| *is_legal);
    // The declaration of a `%q` has a target of its own.
    let cases = Vec::from_iter(rows.zip(instructions).filter(|((_, (line, _)), _)| !line.contains("%q")));
    for column in &columns {
        let mut checker = Checker::new(&target(column.name, Some(column.version)).unwrap());
        for ((row, (line, _)), operation) in &cases {
            assert_eq!(checker.check(operation.view()).is_ok(), column.verdicts[*row].1, "{line} on {}", column.name);
        }
    }
    for ((row, (line, _)), operation) in cases.iter().step_by(20) {
        let available = Availability::of(operation.view());
        for column in &columns {
            let processor = features::FAMILY.targets().position(|it| it.to_string() == column.name).unwrap();
            assert_eq!(available.allows(processor, column.version.parse().unwrap()), column.verdicts[*row].1, "{line}");
        }
    }
}
