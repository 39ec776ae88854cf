//! One case, working or released.

use serde::Serialize;
use serde_json::value::RawValue;

use super::locked::Reads;
use super::{Outcome, Project};
use crate::case::{self, CaseId, Digest, Labelled};
use crate::change::{Ancestry, Side, Version};
use crate::release::{Release, ReleaseName, Releases};
use crate::suite::case_files::{CaseFile, Role, Scope};
use crate::suite::{CONFIG_FILE, FieldRules, Suite};
use crate::{Error, IoContext, Place, Result};

/// A case, and where it was found.
#[derive(Debug, Serialize)]
pub struct ShownCase {
    /// Its ID.
    pub id: CaseId,
    /// The release, for a case that is not a working one.
    pub version: Option<Version>,
    /// Where a working case stands.
    pub place: Option<Place>,
    /// The digest of its line.
    pub digest: Labelled,
    /// Its canonical line.
    pub case: Box<RawValue>,
    /// The files that it rests on, sorted by path.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<ShownFile>,
    #[serde(skip)]
    pub(crate) rules: FieldRules,
}

/// One file of a case.
#[derive(Debug, Serialize)]
pub struct ShownFile {
    /// From the suite's folder.
    pub path: String,
    /// What it is to the case.
    pub role: Role,
    /// Whether other cases may have it too.
    pub shared: bool,
    /// Of its bytes as git stores them.
    pub sha256: Digest,
    /// In bytes.
    pub size: u64,
    /// Whether it has the executable bit.
    pub executable: bool,
}

impl Project {
    /// The case `ID@VERSION`. For a bare ID: the working case, or else the last that was released.
    pub fn show(&self, case: &str) -> Outcome<ShownCase> {
        self.with_consumer_help(|notices| {
            // An ID may hold `@` itself.
            let split =
                case.rsplit_once('@').filter(|(_, name)| ReleaseName::parse(name).is_some());
            let (id, name) = split.map_or((case, None), |(id, name)| (id, Some(name)));
            let located = self.locate_in_history(name, Reads::Named)?;
            let releases = located.workspace.vouched_releases(notices)?;
            let Some(release) = located.release(&releases, notices)? else {
                let cause = format!("no case, working or released, has the ID `{case}`");
                let help = "spell it as it stands in its row, in its letter case";
                let found = ShownCase::anywhere(&releases, &CaseId::new(case)?)?;
                return found.ok_or_else(|| Error::usage(cause, help));
            };
            release.redaction_notice().inspect(|text| notices.warn(text));
            ShownCase::released(release, &CaseId::new(id)?)?.ok_or_else(|| {
                let cause = format!("{} holds no case `{id}`", release.version());
                Error::usage(cause, "`caselock log ID` says which releases hold an ID")
            })
        })
    }
}

impl ShownCase {
    fn new(id: &CaseId, line: String, side: &Side) -> Result<Self> {
        let digest = Digest::of(&line).labelled();
        let shown = |CaseFile { path, scope, role, file }| {
            let (size, shared) = (side.stored(&path)?.size, scope == Scope::Shared);
            let (sha256, executable) = (file.sha256, file.executable);
            Ok(ShownFile { path, role, shared, sha256, size, executable })
        };
        let files = side.files_of(&line)?.into_iter().map(shown).collect::<Result<_>>()?;
        Ok(Self {
            id: id.clone(),
            version: None,
            place: None,
            digest,
            case: RawValue::from_string(line).doing("read the case")?,
            files,
            rules: side.settings.fields.clone(),
        })
    }

    fn released(release: Release, id: &CaseId) -> Result<Option<Self>> {
        let side = release.side()?;
        if side.redacted.contains(id) {
            return Err(release.is_gone(&format!("the case `{id}`")).into());
        }
        let Some(line) = side.lines([id])?.into_values().next() else { return Ok(None) };
        Ok(Some(Self { version: Some(release.version().clone()), ..Self::new(id, line, &side)? }))
    }

    fn anywhere(releases: &Releases, id: &CaseId) -> Result<Option<Self>> {
        let suite = releases.files.size(CONFIG_FILE)?.map(|_| Suite::load(releases.files));
        if let Some(suite) = suite.transpose()?
            && let Some(case) = case::find(&suite.cases, id)
        {
            let side = Side::working("", &suite, Ancestry::default(), suite.kind.clone());
            let shown = Self::new(id, case.line.to_string(), &side)?;
            return Ok(Some(Self { place: Some(case.place.clone()), ..shown }));
        }
        releases.all().rev().find_map(|release| Self::released(release, id).transpose()).transpose()
    }
}
