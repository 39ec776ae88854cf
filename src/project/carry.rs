//! Per-case results from one side to another.

use super::out_folder::Folder;
use super::{Notices, Outcome, Project, Sides, require_apart};
use crate::change::Diff;
use crate::scores::carry::version::{Candidate, Successors, infer};
use crate::scores::carry::{Carried, CarryOptions, Results, carry};
use crate::scores::version_tags::all_version_tags;
use crate::source::EntryKind;
use crate::suite::Config;
use crate::{Error, Result, parallel};

impl Project {
    /// Says what results for one version or git revision are worth on another. The sides are those
    /// of [`Self::diff`].
    pub fn carry(&self, options: &CarryOptions) -> Outcome<Carried> {
        Outcome::of(|notices| {
            if let Some(out) = &options.out {
                require_apart(out, EntryKind::Folder)?;
            }
            let inferred = match options.from {
                Some(_) => None,
                None => Some(self.infer(options, notices)?),
            };
            let from = inferred.as_ref().map(|it| it.version.clone()).or(options.from.clone());
            let mut own = notices.clone();
            let outcome = self.with_sides(from.as_deref(), options.to.as_deref(), |sides| {
                let Sides { old, new, .. } = sides;
                let (all, known) = inferred.map(|it| (it.all, it.candidates)).unzip();
                let read =
                    || all.map_or_else(|| Results::read_all(options, &old.settings.fields), Ok);
                let (all, diff) = parallel::join(read, || Diff::between(old, new));
                let all = all?;
                let mut skipped = own.clone();
                let others =
                    || known.map_or_else(|| candidates(&all, &sides, options, &mut skipped), Ok);
                carry(&all, [old, new], &diff?, options, others, |text| own.warn(text))
            });
            let (carried, files) = notices.take(outcome)?;
            if let Some(out) = &options.out {
                let mut folder = Folder::create(out)?;
                files.iter().try_for_each(|(name, content)| folder.add(name, content))?;
                folder.finish()?;
            }
            Ok(carried)
        })
    }

    fn infer(&self, options: &CarryOptions, notices: &mut Notices) -> Result<Inferred> {
        let outcome = self.with_sides(None, options.to.as_deref(), |sides| {
            let all = Results::read_all(options, &sides.new.settings.fields)?;
            if let Some(results) = all.iter().find(|results| !results.has_log()) {
                let cause =
                    format!("`{}` is no log, so it does not tell its version", results.name);
                return Err(Error::usage(cause, "name the version that was run with `--from`"));
            }
            let candidates = candidates(&all, &sides, options, notices)?;
            let successors = |version: &str| {
                sides.with_other(version, |old| Successors::new(&all, old, sides.new, options))
            };
            Ok(Inferred { version: infer(&all, &candidates, successors)?, all, candidates })
        });
        outcome.result
    }
}

/// Results, and the version that their text shows them to be for.
struct Inferred {
    all: Vec<Results>,
    version: String,
    candidates: Vec<Candidate>,
}

/// How `all` fit each release, each tag that is a version, and the new side. Newer ones come first.
fn candidates(
    all: &[Results],
    sides: &Sides,
    options: &CarryOptions,
    notices: &mut Notices,
) -> Result<Vec<Candidate>> {
    let mut names = Vec::from_iter(sides.releases.all().rev().map(|it| it.version().to_string()));
    if let Some(repo) = sides.workspace.repo.as_deref() {
        let prefix = Config::read(&*sides.workspace.files).ok().map(|it| it.name + "-");
        let is_release = |name: &str| sides.releases.named(name).is_ok();
        for tag in all_version_tags(repo, prefix.as_deref())?.into_iter().rev() {
            if !prefix.as_ref().and_then(|it| tag.strip_prefix(it)).is_some_and(is_release) {
                names.push(if is_release(&tag) { format!("tags/{tag}") } else { tag });
            }
        }
    }
    let new = &sides.new.label;
    names.extend((options.to.is_some() && !names.contains(new)).then(|| new.clone()));
    let mut candidates = Vec::new();
    for name in names {
        match sides.with_other(&name, |side| Candidate::new(&name, side, all, options)) {
            Ok(candidate) => candidates.extend(candidate),
            // Without `--from`, a version that is out of reach may be the one that was run.
            Err(error @ Error::Unable(_)) if options.from.is_none() => return Err(error),
            Err(_) => notices.warn(format!("{name} cannot be read, so it was not compared")),
        }
    }
    Ok(candidates)
}
