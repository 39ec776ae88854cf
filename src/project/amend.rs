//! Recording that corrected cases keep their published IDs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Project;
use crate::case::{self, CaseId};
use crate::change::matching::{self, Proposal};
use crate::change::rules::ID_RETIRED;
use crate::change::{Diff, Index, Side, Verdict};
use crate::release::Releases;
use crate::suite::{AmendmentEntry, Changes, LINEAGE_FILE, Lineage, Suite};
use crate::{Error, Findings, Result, ordered_map};

/// Which cases to amend.
pub enum Corrections {
    /// Those with these published IDs.
    Of(Vec<CaseId>),
    /// Under `id_from`: a published ID, and the ID that its corrected row has now.
    Row(CaseId, CaseId),
    /// Each case whose identity has changed, and that is not amended yet.
    All,
}

/// What was recorded in `lineage.yaml`.
#[derive(Debug, Default, Serialize)]
pub struct AmendOutcome {
    /// The IDs that corrected cases keep.
    #[serde(rename = "amended")]
    pub ids: Vec<CaseId>,
    /// Under `id_from`: for such an ID, the one that its corrected row would have had.
    pub rows: BTreeMap<CaseId, CaseId>,
    /// Under `id_from`: published IDs that are gone, of which an added row may yet be a correction.
    pub unpaired: Vec<CaseId>,
}

/// As in [`AmendOutcome`].
#[derive(Default)]
struct CorrectedRows {
    rows: BTreeMap<CaseId, CaseId>,
    unpaired: Vec<CaseId>,
}

/// The last release, the working cases as they would be amended, and how the amended ones differ.
pub(crate) type Confirm<'a> = &'a dyn Fn(&Side, &Side, &Diff) -> Result<()>;

impl Project {
    /// Records in `lineage.yaml` that cases keep their IDs, bound to the identity that each has now.
    pub fn amend(&self, wanted: &Corrections, reason: &str) -> Result<AmendOutcome> {
        self.amend_if_confirmed(wanted, reason, None)
    }

    /// As [`Self::amend`], unless `confirm` fails.
    pub(crate) fn amend_if_confirmed(
        &self,
        wanted: &Corrections,
        reason: &str,
        confirm: Option<Confirm>,
    ) -> Result<AmendOutcome> {
        let entry = |identity, row| {
            AmendmentEntry::new(identity, reason, row)
                .map_err(|cause| Error::usage(cause, "say in a sentence what was wrong"))
        };
        // A bad reason is refused before anything is read or asked.
        entry(None, None)?;
        let (update, workspace) = (self.update()?, self.workspace()?);
        let (files, releases) = (&*workspace.files, workspace.published(&workspace.releases()?)?);
        let (mut suite, mut changes) = (Suite::load(files)?, Changes::new(files));
        let (text, index) = (Lineage::text(files)?, releases.index()?);

        // First each corrected row gets its ID back. Then it is judged as any other case is.
        let CorrectedRows { rows, unpaired } = corrected_rows(wanted, &suite, &releases)?;
        if !rows.is_empty() {
            let unbound = rows.iter().map(|(id, row)| Ok((id.clone(), entry(None, Some(row))?)));
            let unbound = unbound.collect::<Result<_>>()?;
            changes.write(LINEAGE_FILE, Lineage::with_amendments(&text, &unbound)?);
            suite = changes.suite()?;
        }
        let mut entries = BTreeMap::new();
        for (id, identity) in new_identities(wanted, &suite, &index)? {
            let made = case::find(&suite.cases, &id)
                .and_then(|it| suite.config.settings.fields.made_id(it));
            let row = suite.lineage.amendments.get(&id).and_then(|entry| entry.row.as_ref());
            let entry = entry(Some(identity), row.filter(|row| Some(*row) == made.as_ref()))?;
            entries.insert(id, entry);
        }
        let Some(last) = releases.all().next_back().filter(|_| !entries.is_empty()) else {
            return Ok(AmendOutcome { unpaired, ..AmendOutcome::default() });
        };
        changes.write(LINEAGE_FILE, Lineage::with_amendments(&text, &entries)?);
        // A file past its limit would stop every later command.
        Lineage::text(&changes).map_err(|error| {
            let help =
                "give a shorter reason, or remove the released amendments that have no `row`";
            error.map(|finding| finding.with_help(help))
        })?;
        suite.lineage.amendments.extend(entries.clone());
        releases.check_amendments(&suite)?;
        if let Some(confirm) = confirm {
            let (old, new) = (last.side()?, releases.working_side("the working cases", &suite)?);
            let new = new.with_bytes(&suite, files);
            confirm(&old, &new, &Diff::between(&old, &new)?.only(|id| entries.contains_key(id)))?;
        }
        changes.save(update)?;
        Ok(AmendOutcome { ids: entries.into_keys().collect(), rows, unpaired })
    }
}

/// Under `id_from` a correction gives a row another ID. This pairs published IDs with those.
fn corrected_rows(
    wanted: &Corrections,
    suite: &Suite,
    releases: &Releases,
) -> Result<CorrectedRows> {
    let is_gone = |id: &CaseId| case::find(&suite.cases, id).is_none();
    let is_made = |id: &CaseId| {
        case::find(&suite.cases, id)
            .is_some_and(|case| suite.config.settings.fields.made_id(case).as_ref() == Some(id))
    };
    let named = match wanted {
        Corrections::Of(ids) => Some(BTreeSet::from_iter(ids)),
        _ => None,
    };
    let is_wanted = |id: &CaseId| named.as_ref().is_none_or(|ids| ids.contains(id));
    let needs_search = match wanted {
        Corrections::Row(id, row) if is_gone(id) && is_made(row) => {
            return Ok(CorrectedRows {
                rows: ordered_map([(id.clone(), row.clone())]),
                unpaired: Vec::new(),
            });
        }
        Corrections::Row(id, row) => {
            let cause = match is_gone(id) {
                true => format!("`{row}` is not an ID that `id_from` gives to a working row"),
                false => format!("a working case still has the ID `{id}`"),
            };
            let help = "`caselock diff` shows the published ID as retired, and its row as added";
            return Err(Error::usage(cause, help));
        }
        Corrections::Of(ids) => ids.iter().any(is_gone),
        Corrections::All => true,
    };
    let has_made_ids = !suite.config.settings.fields.id_from.is_empty();
    let Some(last) = releases.all().next_back().filter(|_| needs_search && has_made_ids) else {
        return Ok(CorrectedRows::default());
    };
    let old = last.side()?;
    let new = Side::working("", suite, old.ancestry.clone(), suite.kind.clone());
    let diff = Diff::between(&old, &new)?;
    let pairs = matching::look_alikes(&diff, &old, &new, &matching::moves(&diff, &old, &new)?)?;
    let pairs = pairs.into_iter().filter(|pair| is_wanted(&pair.old) && is_made(&pair.new));
    let rows = ordered_map(pairs.map(|Proposal { new, old }| (old, new)));
    let gone = diff.retired.iter().map(|case| &case.id).filter(|_| diff.added.len() > rows.len());
    let unpaired = gone.filter(|id| is_wanted(id) && !rows.contains_key(id)).cloned().collect();
    Ok(CorrectedRows { rows, unpaired })
}

/// The identity that each wanted case is to be bound to. If one cannot be, none is: where rows
/// have slipped, some look merely corrected.
fn new_identities(
    wanted: &Corrections,
    suite: &Suite,
    index: &Index,
) -> Result<Vec<(CaseId, case::Digest)>> {
    let verdicts = index.verdicts(suite).into_iter();
    let mut verdicts = ordered_map(verdicts.map(|(case, verdict)| (&case.id, verdict)));
    let ids = match wanted {
        Corrections::Of(ids) => Vec::from_iter(ids),
        Corrections::Row(id, _) => vec![id],
        Corrections::All => {
            verdicts.retain(|_, verdict| !matches!(verdict, Verdict::Same | Verdict::Amended(_)));
            verdicts.keys().copied().collect()
        }
    };
    let (mut identities, mut findings) = (Vec::new(), Findings::default());
    for id in ids {
        match verdicts.get(id) {
            Some(Verdict::Amended(to) | Verdict::Amendable { identity: to, .. }) => {
                identities.push((id.clone(), *to));
            }
            Some(Verdict::Refused(finding) | Verdict::Renumbered { renumbered: finding, .. }) => {
                let mut finding = finding.clone();
                finding.cause += "; no amendment allows that";
                findings.push(finding);
            }
            Some(Verdict::Same) | None => {
                _ = findings.keep::<()>(Err(nothing_to_amend(id, suite, index)))?
            }
        }
    }
    findings.finish().map(|()| identities)
}

/// Why there is nothing to amend under `id`.
fn nothing_to_amend(id: &CaseId, suite: &Suite, index: &Index) -> Error {
    let Some(record) = index.get(id) else {
        let help = "name the published ID; a case that was never released may change freely";
        return Error::usage(format!("no release has had the ID `{id}`"), help);
    };
    if case::find(&suite.cases, id).is_some() {
        let help =
            "release the edit as it is; `caselock tag -m TEXT` puts your reason in the notes";
        return Error::usage(format!("`{id}` has the identity that it was published with"), help);
    }
    if let Some(retired) = &record.retired {
        let cause = format!("`{id}` was retired in {retired}, and cannot be amended");
        return ID_RETIRED.finding(cause, "give the corrected case a new ID").into();
    }
    let help = match suite.config.settings.fields.id_from.is_empty() {
        true => "give the corrected case that ID again",
        false => {
            "no added row is clearly its correction: name one with `--row`, by the ID that `caselock diff` shows"
        }
    };
    Error::usage(format!("no working case has the ID `{id}`"), help)
}
