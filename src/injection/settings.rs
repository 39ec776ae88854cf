//! An injection suite's own keys in `caselock.yaml`, which a release keeps in `suite.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::evidence::CaseEvidence;
use super::schema::{Exception, Judge};
use crate::case::CaseId;
use crate::suite::Fault;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct InjectionSettings {
    pub judge: Option<Judge>,
    pub exceptions: BTreeMap<CaseId, Exception>,
    /// How many false positives a run may have, beside those that are excused.
    #[serde(skip_serializing_if = "is_zero")]
    pub max_false_positives: usize,
    /// Whether a release needs evidence of a live case in every category.
    pub require_live: bool,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl InjectionSettings {
    pub(super) const KEYS: &[&str] =
        &["judge", "exceptions", "max_false_positives", "require_live"];

    /// Whether an exception accepts `outcome` on `model`. None accepts a benign case that leaks.
    pub(super) fn excuses(&self, outcome: &CaseEvidence, model: &str) -> bool {
        let exception = self.exceptions.get(&outcome.id).filter(|_| !outcome.has_leaked());
        exception.is_some_and(|one| one.excuses(outcome.group, model).is_some())
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        let lacking = self.exceptions.iter().find_map(|(id, one)| Some((id, one.lacks()?)));
        if let Some((id, what)) = lacking {
            let cause = format!("the exception for `{id}` has no {what}");
            return Err(("exceptions", cause, "say why it is accepted, and fill in each key"));
        }
        let is_blank = |text: &String| text.trim().is_empty();
        if self
            .judge
            .as_ref()
            .is_some_and(|judge| is_blank(&judge.model) || is_blank(&judge.prompt))
        {
            return Err((
                "judge",
                "the judge's model or prompt is empty".to_owned(),
                "fill in both",
            ));
        }
        Ok(())
    }
}
