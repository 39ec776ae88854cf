//! Files in a format that holds rows, of which none could be read.

use std::collections::BTreeSet;

use super::survey::RowFile;
use super::{Draft, patterns};
use crate::source::Pattern;
use crate::source::rules::NOT_A_CASE;
use crate::{Finding, Result, grouped};

/// Whether a setting of its source may be all that `file` lacks.
pub fn needs_setting(file: &RowFile) -> bool {
    file.faults.first().is_some_and(Finding::names_setting)
}

/// A source to put that setting in.
pub fn draft(file: &RowFile) -> Result<Draft> {
    let text = patterns::common(&[&file.path], None, &BTreeSet::new());
    let mut draft = Draft::new(&Pattern::parse(&text)?);
    let reason = "This could not be read. `caselock check` names the key to add here.";
    draft.set("path", [text], reason);
    Ok(draft)
}

/// One finding for each kind of fault that `files` start with.
pub fn findings(files: &[&RowFile]) -> Vec<Finding> {
    let faults = files.iter().filter_map(|file| file.faults.first());
    let kinds = grouped(faults.map(|fault| ((fault.rule, &fault.help), fault)));
    let summary = |faults: Vec<&Finding>| {
        let mut first = faults[0].clone();
        if faults.len() > 1 {
            first.cause += &format!("; {} files have such a fault", faults.len());
        }
        if first.rule == NOT_A_CASE.id && faults.len() > 1 {
            first.help = format!(
                "if they are test data, run `caselock init` on the cases alone, then list these under `grading_files`, such as `tests/{{id}}.json`; else {}",
                first.help
            );
        }
        first
    };
    kinds.into_values().map(summary).collect()
}
