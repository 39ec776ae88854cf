//! A verified release's cases, for a program that runs them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Outcome, Project};
use crate::case::{Case, CaseId, Digest, Labelled};
use crate::change::Version;
use crate::source::Disk;
use crate::suite::name_files;
use crate::suite::splits::{SPLIT_FIELD, SUBSET_FIELD, name_in};
use crate::text::escape::code_list;
use crate::{Error, IoContext, Result, ordered_map, parallel};

/// Which cases to load.
#[derive(Debug, Clone, Default)]
pub struct LoadOptions {
    /// The name or folder of a suite. By default the one around the project's folder, or the only
    /// one in the lock.
    pub suite: Option<String>,
    /// A version or `latest`. By default the locked version, or else the latest.
    pub release: Option<String>,
    /// Only the cases whose `split` is this.
    pub split: Option<String>,
    /// Only the cases whose `subset` is this.
    pub subset: Option<String>,
}

/// Cases that are as they were signed, with all that they rest on.
#[derive(Debug, Serialize)]
pub struct LoadedCases {
    /// The suite's.
    pub name: String,
    /// The release's.
    pub version: Version,
    /// That of the whole release, whichever of its cases were chosen.
    pub digest: Labelled,
    /// How many of the whole release's cases are redacted, and so left out.
    pub redacted: usize,
    /// Whether a checkpoint of yours stands behind the release.
    pub authentic: bool,
    /// Of each of `cases`.
    pub ids: Vec<CaseId>,
    /// In the order of the source's rows. Each lists its files by role, as keys of `files`.
    pub cases: Vec<Box<RawValue>>,
    /// For each file's path in the suite, where its bytes are on this disk.
    pub files: BTreeMap<String, PathBuf>,
    /// The binary values that the cases name by their digests, in Base64.
    pub binary: BTreeMap<Digest, String>,
}

impl Project {
    /// The cases of a release that is published and not yanked. Each of their files is hashed.
    pub fn cases(&self, options: &LoadOptions) -> Outcome<LoadedCases> {
        self.load_cases(options, true)
    }

    /// Without `with_binary`, the binary values are checked, and not kept.
    pub(crate) fn load_cases(
        &self,
        options: &LoadOptions,
        with_binary: bool,
    ) -> Outcome<LoadedCases> {
        Outcome::of(|notices| {
            let located =
                self.locate_suite(options.suite.as_deref(), options.release.as_deref())?;
            let releases = &located.workspace.vouched_releases(notices)?;
            // A draft may be made again, and its version would then name other cases.
            let published = located.workspace.published_under_any_settings(releases)?;
            let chosen = located.release(&published, notices)?.expect("it has a name or a lock");
            let release = releases.named(&chosen.version().to_string())?;
            releases.require_usable(&release)?;
            let mut cases = release.in_order(release.verified_cases()?)?;
            release.redaction_notice().inspect(|text| notices.warn(text));
            keep_only(&mut cases, SUBSET_FIELD, options.subset.as_deref())?;
            keep_only(&mut cases, SPLIT_FIELD, options.split.as_deref())?;

            let side = release.side_without_cases()?;
            let mut paths = Vec::from_iter(release.paths_of(side.case_files()?, &cases)?);
            paths.sort_unstable();
            let (dir, disk) = (&located.workspace.dir, Disk::new(&located.workspace.dir));
            let place = |path: &String| -> Result<_> {
                Ok((path.clone(), dir.join(release.place_on(&disk, path, side.stored(path)?)?)))
            };
            let files = ordered_map(parallel::try_map(&paths, place)?);
            let mut binary = BTreeMap::new();
            release.each_binary_value(&side, &cases, |digest, bytes| {
                binary.extend(with_binary.then(|| (digest, BASE64_STANDARD.encode(bytes))));
                Ok(())
            })?;

            name_files(&mut cases, &side.settings.fields, side.case_files()?, "")?;
            let raw =
                |case: Case| RawValue::from_string(case.line.to_string()).doing("read a case");
            Ok(LoadedCases {
                name: release.entry.manifest().name.clone(),
                version: release.version().clone(),
                digest: release.info.digest,
                redacted: release.redacted(),
                authentic: self.assurance(&located, &releases.log, release.entry).is_authentic(),
                ids: cases.iter().map(|case| case.id.clone()).collect(),
                cases: cases.into_par_iter().map(raw).collect::<Result<_>>()?,
                files,
                binary,
            })
        })
    }
}

/// A name that no case has is refused: no cases at all would score as a run of nothing.
fn keep_only(cases: &mut Vec<Case>, field: &str, wanted: Option<&str>) -> Result<()> {
    let Some(wanted) = wanted else { return Ok(()) };
    let mut others = BTreeSet::new();
    cases.retain(|case| match name_in(&case.line, field) {
        Some(name) if name == wanted => true,
        other => {
            others.extend(other);
            false
        }
    });
    let help = match &Vec::from_iter(others)[..] {
        _ if !cases.is_empty() => return Ok(()),
        [] => format!("ask for none, as the cases have no field `{field}`"),
        others => format!("choose from {}", code_list(others)),
    };
    Err(Error::usage(format!("no case is in the {field} `{wanted}`"), help))
}
