//! Which versions a consumer accepts, and the one that is taken.

use std::fmt;

use semver::VersionReq;
use serde::{Deserialize, Serialize};

use super::rules::{NO_RELEASE, ROLLED_BACK};
use crate::change::Version;
use crate::change::rules::VERSION_INVALID;
use crate::release::ReleaseName;
use crate::release::rules::YANKED;
use crate::trust::Log;
use crate::{Finding, Result};

/// Which releases a consumer accepts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Requirement {
    /// This version alone.
    Exact(Version),
    /// As Cargo reads it: a pre-release matches only a range that names one of the same version.
    Range(VersionReq),
    /// The latest release.
    Latest,
}

impl Requirement {
    /// Reads a version, a range, or `latest`.
    pub fn parse(text: &str) -> Result<Self, Finding> {
        let text = text.trim();
        match ReleaseName::parse(text.trim_start_matches(['=', ' '])) {
            Some(ReleaseName::Latest) => return Ok(Self::Latest),
            Some(ReleaseName::Version(version)) => return Ok(Self::Exact(version)),
            None => {}
        }
        // Cargo reads a bare `1.2` as `^1.2`, npm as `~1.2` and pip as 1.2.0.
        let is_bare = text.starts_with(|first: char| first.is_ascii_digit())
            && !text.ends_with(['*', 'x', 'X']);
        let range = VersionReq::parse(text).ok().filter(|_| !is_bare);
        range.map(Self::Range).ok_or_else(|| {
            VERSION_INVALID.finding(
                format!("`{text}` is neither a whole version nor a range"),
                "write it like `1.2.0`, `^1.2`, `~1.2`, `>=1, <3` or `latest`",
            )
        })
    }

    fn admits(&self, version: &Version) -> bool {
        match self {
            Self::Exact(exact) => exact == version,
            Self::Range(range) => range.matches(version.semver()),
            Self::Latest => version.is_stable(),
        }
    }

    /// The highest version that fits.
    fn best<'a>(&self, log: &'a Log) -> Option<&'a Version> {
        usable(log).rfind(|version| self.admits(version))
    }

    /// The highest version that fits, if that is higher than `version`.
    pub(crate) fn newer<'a>(&self, log: &'a Log, version: &Version) -> Option<&'a Version> {
        self.best(log).filter(|best| *best > version)
    }

    /// The release to take from `log`. The `locked` one stays while it fits, unless `update`.
    pub(super) fn choose<'a>(
        &self,
        log: &'a Log,
        locked: Option<&Version>,
        update: bool,
    ) -> Result<&'a Version> {
        let best = self.best(log);
        let pinned = match self {
            Self::Exact(version) => Some(version),
            _ => locked.filter(|locked| !update && self.admits(locked)),
        };
        if let Some((version, entry)) = log.releases().find(|(version, _)| Some(*version) == pinned)
        {
            entry.require_threshold()?;
            let Some(reason) = log.yanked(version) else { return Ok(version) };
            let help = match (best, log.latest().and_then(|latest| latest.version())) {
                (Some(best), _) if best > version => {
                    format!("take {best} with `caselock get --update`")
                }
                (Some(other), _) | (_, Some(other)) => {
                    format!("ask for another version, such as {other}")
                }
                _ => "wait for the next release".to_owned(),
            };
            return Err(YANKED.finding(format!("{version} was yanked: {reason}"), help).into());
        }
        let Some(best) = best else {
            let newest: Vec<_> = usable(log).rev().take(10).map(Version::to_string).collect();
            let help = match newest.is_empty() {
                true => "wait for the next release".to_owned(),
                false => format!("ask for one of: {}", newest.join(", ")),
            };
            let cause = format!("no release that is published and not yanked meets `{self}`");
            return Err(NO_RELEASE.finding(cause, help).into());
        };
        // A range that leaves the locked version out asks for the step down.
        let is_unasked = |locked: &&Version| *self == Self::Latest || self.admits(locked);
        if let Some(locked) = locked.filter(is_unasked).filter(|locked| best < *locked) {
            let cause =
                format!("`{self}` now gives {best}, which is lower than the locked {locked}");
            let help = format!("to go back, ask for {best} by its number");
            return Err(ROLLED_BACK.finding(cause, help).into());
        }
        Ok(best)
    }
}

/// The versions that have their signatures and are not yanked, lowest first.
fn usable(log: &Log) -> impl DoubleEndedIterator<Item = &Version> {
    let signed = log.releases().filter(|(_, entry)| entry.lacking() == 0);
    signed.map(|(version, _)| version).filter(|version| log.yanked(version).is_none())
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(version) => version.fmt(f),
            Self::Range(range) => range.fmt(f),
            Self::Latest => f.write_str("latest"),
        }
    }
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).map_err(|finding| finding.cause)
    }
}

impl From<Requirement> for String {
    fn from(requirement: Requirement) -> Self {
        requirement.to_string()
    }
}
