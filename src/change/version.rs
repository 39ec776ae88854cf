//! Versions, and the step that a change needs.

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::rules::{VERSION_INVALID, VERSION_ORDER, VERSION_STEP};
use crate::Finding;
use crate::suite::Step;

/// A semantic version that is safe as a folder's name and in a git tag. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "CompactString")]
pub struct Version(Arc<semver::Version>);

impl Version {
    /// Refuses text that cannot be a release's version.
    pub fn parse(text: &str) -> Result<Self, Finding> {
        let fault = match semver::Version::parse(text) {
            Err(error) => error.to_string(),
            Ok(version) if !version.build.is_empty() => "build metadata has no order".to_owned(),
            Ok(_) if text.bytes().any(|byte| byte.is_ascii_uppercase()) => {
                "some file systems do not tell capitals apart".to_owned()
            }
            Ok(_) if text.len() > 64 || text.ends_with(".lock") => {
                "it cannot name a tag".to_owned()
            }
            Ok(version) => return Ok(Self(version.into())),
        };
        let help = "write it like `1.2.0` or `2.0.0-rc.1`";
        Err(VERSION_INVALID.finding(format!("`{text}` is not a version: {fault}"), help))
    }

    /// Its parts.
    pub fn semver(&self) -> &semver::Version {
        &self.0
    }

    /// Whether it is no pre-release.
    pub fn is_stable(&self) -> bool {
        self.0.pre.is_empty()
    }

    /// The version that this one is a candidate for, or else itself.
    fn stable(&self) -> Self {
        Self(semver::Version::new(self.0.major, self.0.minor, self.0.patch).into())
    }

    fn after(&self, step: Step) -> Self {
        let semver::Version { major, minor, patch, .. } = *self.0;
        let (major, minor, patch) = match step {
            Step::Patch => (major, minor, patch.saturating_add(1)),
            Step::Minor => (major, minor.saturating_add(1), 0),
            Step::Major => (major.saturating_add(1), 0, 0),
        };
        Self(semver::Version::new(major, minor, patch).into())
    }
}

/// An earlier stable release, and the step that the change against it needs.
#[derive(Debug, Clone)]
pub struct Floor {
    pub release: Version,
    pub step: Step,
}

/// Checks `wanted`, or picks the smallest version that is allowed.
pub fn choose_version(
    wanted: Option<&Version>,
    highest: Option<&Version>,
    floors: &[Floor],
) -> Result<Version, Finding> {
    let next = match highest {
        None => Version(semver::Version::new(1, 0, 0).into()),
        Some(highest) if highest.is_stable() => highest.after(Step::Patch),
        Some(candidate) => candidate.stable(),
    };
    let least = |floor: &Floor| floor.release.after(floor.step);
    let smallest = floors.iter().map(least).fold(next, Ord::max);
    let version = wanted.unwrap_or(&smallest);
    let help = format!("use {smallest}, or a higher version");
    if let Some(highest) = highest.filter(|highest| version <= *highest) {
        let cause = format!("{version} does not come after the release {highest}");
        return Err(VERSION_ORDER.finding(cause, help));
    }
    if let Some(Floor { release, step }) = floors.iter().find(|it| version.stable() < least(it)) {
        let cause = format!(
            "the change since {release} needs a {step} step, and {version} is a smaller one"
        );
        return Err(VERSION_STEP.finding(cause, help));
    }
    Ok(version.clone())
}

impl TryFrom<CompactString> for Version {
    type Error = String;

    fn try_from(text: CompactString) -> Result<Self, String> {
        Self::parse(&text).map_err(|finding| finding.cause)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
