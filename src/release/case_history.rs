//! One case through all the releases.

use serde::Serialize;

use super::Releases;
use crate::Result;
use crate::case::{CaseId, Digest, Labelled};
use crate::change::{Action, Amendment, CaseComparer, FileChange, Side, Version};

/// What one release did to a case.
#[derive(Debug, Serialize)]
pub struct Event {
    /// The release.
    pub version: Version,
    /// What it did.
    #[serde(flatten)]
    pub what: Happened,
}

/// A step in a case's history.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Happened {
    /// It was released for the first time.
    Added {
        /// That of its line.
        digest: Labelled,
        /// The cases that it takes the place of.
        supersedes: Vec<CaseId>,
    },
    /// It was edited.
    Changed {
        /// That of its new line.
        digest: Labelled,
        /// The fields that differ.
        fields: Vec<String>,
        /// Its own files, and then those that it shares.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        files: Vec<FileChange>,
        /// What the change means for a result.
        action: Action,
        /// The corrections to its identity.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        amendments: Vec<Amendment>,
    },
    /// It is back, after a release that did not hold it.
    Restored {
        /// That of its line.
        digest: Labelled,
    },
    /// Other cases took its place.
    Superseded {
        /// Their IDs.
        by: Vec<CaseId>,
    },
    /// It left, with no successor.
    Retired {
        /// What `lineage.yaml` says of it.
        reason: Option<String>,
    },
    /// The release holds it, and its line is redacted.
    Redacted {
        /// That of its line.
        digest: Labelled,
    },
    /// A pre-release does not hold it.
    Absent,
}

/// What happened to `id`, oldest first. Nothing if it was never released.
pub fn case_history(releases: &Releases, id: &CaseId) -> Result<Vec<Event>> {
    use Happened::{Absent, Added, Changed, Redacted, Restored, Retired, Superseded};
    // The case as it last was, and a release that held it so.
    let (mut events, mut last) = (Vec::<Event>::new(), None::<(String, Side)>);
    releases.prefetch()?;
    for release in releases.all() {
        let (side, previous) = (release.side()?, events.last().map(|event| &event.what));
        let has_left = matches!(previous, Some(Superseded { .. } | Retired { .. }));
        let is_absent = matches!(previous, Some(Absent));
        let line = side.lines([id])?.into_values().next();
        let what = if let Some(line) = line {
            let digest = Digest::of(&line).labelled();
            let what = match (&last, previous) {
                (Some((was, old)), _) if *was != line => {
                    let change = CaseComparer::new(old, &side).compare(was, &line, false)?;
                    let files = [&change.files[..], &change.shared.files].concat();
                    let amendments = side.ancestry.amendments_since(&old.ancestry, id).to_vec();
                    let action = if amendments.is_empty() { change.action } else { Action::Rerun };
                    Changed { digest, fields: change.fields, files, action, amendments }
                }
                _ if has_left || is_absent => Restored { digest },
                (Some(_), _) => continue,
                (None, Some(Redacted { digest: was })) => {
                    let (fields, files, amendments) = Default::default();
                    let action = if *was == digest { Action::Keep } else { Action::Rerun };
                    Changed { digest, fields, files, action, amendments }
                }
                (None, _) => {
                    let olds = side.ancestry.links.get(id).into_iter().flatten();
                    Added { digest, supersedes: olds.cloned().collect() }
                }
            };
            last = Some((line, side));
            what
        } else if let Some(at) = side.position(id) {
            last = None;
            Redacted { digest: side.held[at].digest.labelled() }
        } else if previous.is_none() || has_left {
            continue;
        } else if release.version().is_stable() {
            let successors = side.ancestry.links.iter().filter(|(_, olds)| olds.contains(id));
            let by = Vec::from_iter(successors.map(|(new, _)| new.clone()));
            let reason = side.ancestry.reasons.get(id).cloned();
            if by.is_empty() { Retired { reason } } else { Superseded { by } }
        } else if is_absent {
            continue;
        } else {
            Absent
        };
        events.push(Event { version: release.version().clone(), what });
    }
    Ok(events)
}
