//! The faults of one file. Many with one cause are reported as one.

use std::collections::HashMap;

use super::MAX_FINDINGS;
use crate::Finding;

/// Reading stops after this many faults, however few their causes are.
const MAX_FAULTS: usize = 200_000;
/// More faults than this with one cause become one finding.
const MAX_LISTED: usize = 5;

#[derive(Clone, Default)]
pub(super) struct Faults {
    by_cause: HashMap<(&'static str, String), Alike>,
    count: usize,
}

/// The faults that share a cause: the first few, and the number of all.
#[derive(Clone, Default)]
struct Alike {
    first: Vec<Finding>,
    count: usize,
}

impl Faults {
    pub fn add(&mut self, fault: Finding) {
        // What a cause quotes or counts differs from row to row.
        let words = fault.cause.split('`').step_by(2).flat_map(str::chars);
        let cause = words.filter(|c| !c.is_ascii_digit()).chain(fault.help.chars()).collect();
        self.add_alike((fault.rule, cause), Alike { first: vec![fault], count: 1 });
    }

    pub fn merge(&mut self, other: Self) {
        other.by_cause.into_iter().for_each(|(cause, alike)| self.add_alike(cause, alike));
    }

    fn add_alike(&mut self, cause: (&'static str, String), more: Alike) {
        let alike = self.by_cause.entry(cause).or_default();
        alike.first.extend(more.first);
        alike.first.sort_by_key(|fault| fault.line);
        alike.first.truncate(MAX_LISTED);
        alike.count += more.count;
        self.count += more.count;
    }

    /// Whether so much is wrong that reading on would be of no help.
    pub fn is_hopeless(&self) -> bool {
        self.by_cause.len() >= MAX_FINDINGS || self.count >= MAX_FAULTS
    }

    /// In the order of their lines.
    pub fn into_findings(self) -> Vec<Finding> {
        let (mut findings, least) = (Vec::new(), if self.is_hopeless() { "at least " } else { "" });
        for Alike { mut first, count } in self.by_cause.into_values() {
            if count > MAX_LISTED {
                first.truncate(1);
                first[0].cause += &format!(" (the first of {least}{count} like it in this file)");
            }
            findings.append(&mut first);
        }
        findings.sort_by(|a, b| (a.line, &a.cause, &a.help).cmp(&(b.line, &b.cause, &b.help)));
        findings
    }
}
