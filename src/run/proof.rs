//! What a release's evidence shows of the model that a target serves.

use serde::Serialize;

use super::Target;
use super::rules::PIN_UNPROVEN;
use crate::Result;
use crate::injection::evidence::Group;
use crate::release::Release;

#[derive(Debug, Serialize)]
pub struct Proof {
    pub family: String,
    /// The cases that have a group on this model.
    pub cases: usize,
    /// Those of them that are failed, dead or errored.
    pub not_good: usize,
    /// Whether each reply of that run named the model.
    pub model_verified: bool,
    pub same_defences: bool,
    pub same_family: bool,
}

impl Proof {
    /// `None` if `release` holds no evidence at all. Evidence only for other models is an error.
    pub fn find(release: &Release, target: &Target) -> Result<Option<Self>> {
        let all = release.evidence()?;
        let Some(evidence) = all.iter().find(|evidence| evidence.model == target.model) else {
            let others: Vec<_> = all.iter().map(|evidence| evidence.model.as_str()).collect();
            let cause = format!(
                "`{}` is served, and {} has evidence only for `{}`",
                target.model,
                release.version(),
                others.join("`, `"),
            );
            let help = "run the suite on this target, then `caselock tag --evidence RUN`";
            return if all.is_empty() {
                Ok(None)
            } else {
                Err(PIN_UNPROVEN.finding(cause, help).into())
            };
        };
        Ok(Some(Self {
            family: evidence.family.clone(),
            cases: evidence.cases.len(),
            not_good: evidence.cases.iter().filter(|case| case.group != Group::Good).count(),
            model_verified: evidence.model_verified,
            same_defences: evidence.defences == target.defences_digest()?,
            same_family: evidence.family.eq_ignore_ascii_case(target.family.trim()),
        }))
    }
}
