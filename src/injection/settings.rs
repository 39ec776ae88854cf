//! An injection suite's own keys in `caselock.yaml`, which a release keeps in `suite.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::is_zero;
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

impl InjectionSettings {
    pub(super) const KEYS: &[&str] =
        &["judge", "exceptions", "max_false_positives", "require_live"];

    pub(super) fn check(&self) -> Result<(), Fault> {
        let lacking = self.exceptions.iter().find_map(|(id, one)| Some((id, one.lacks()?)));
        if let Some((id, what)) = lacking {
            let cause = format!("the exception for `{id}` has no {what}");
            return Err(("exceptions", cause, "say why it is accepted, and fill in each key"));
        }
        let mut texts = self.judge.iter().flat_map(|judge| [&judge.model, &judge.prompt]);
        if texts.any(|text| text.trim().is_empty()) {
            let cause = "the judge's model or prompt is empty".to_owned();
            return Err(("judge", cause, "fill in both"));
        }
        Ok(())
    }
}
