//! One call of `get`: each suite is verified and staged, and nothing is yet in place.

use std::path::Path;

use super::clones::Clones;
use super::copy::{LocalCopy, local_edit};
use super::lock::Lock;
use super::remote::{Remote, Search};
use super::rules::{LOCAL_EDIT, NO_RELEASE};
use super::tree::Origin;
use super::verify::{verify_deeply, verify_files};
use super::{Fetched, Folder, GetOptions, LOCK_FILE, Locked, Requirement, Trust, Url, last_tip};
use crate::case::Digest;
use crate::change::Version;
use crate::disk::FileUpdate;
use crate::finding::gather;
use crate::release::{Releases, check_layout};
use crate::source::{Disk, Files};
use crate::suite::CONFIG_FILE;
use crate::trust::rules::{CHECKPOINT, MANIFEST_INVALID, RESET_UNVOUCHED};
use crate::trust::{LOG_FILE, Log, LogLine};
use crate::{Error, Finding, Result, suggest};

/// Where a suite goes, under its name, unless the consumer says otherwise.
const DEFAULT_DIR: &str = "suites";

pub(super) struct Fetcher<'a> {
    pub root: &'a Path,
    pub options: &'a GetOptions,
    /// That of `options`, parsed.
    pub requirement: Option<Requirement>,
    /// That of `options`, from `root`.
    pub out: Option<Folder>,
    pub checkpoints: &'a [Digest],
    pub lock: &'a Lock,
    pub update: &'a mut FileUpdate,
    pub clones: Clones,
}

impl<'a> Fetcher<'a> {
    fn is_meant(&self, suite: &Locked) -> bool {
        self.options.suite.as_ref().is_none_or(|name| *name == suite.name)
    }

    pub fn restore(&mut self) -> Result<Vec<Fetched>> {
        let all = &self.lock.suites;
        let meant: Vec<_> = all.iter().filter(|suite| self.is_meant(suite)).collect();
        if meant.is_empty() {
            return Err(match &self.options.suite {
                Some(name) if !all.is_empty() => Error::usage(
                    format!("{LOCK_FILE} has no suite `{name}`"),
                    suggest(name, all.iter().map(|suite| suite.name.as_str())),
                ),
                _ => Error::usage(
                    format!("there is no {LOCK_FILE} with a suite in this folder"),
                    "fetch one with `caselock get GIT-URL VERSION`",
                ),
            });
        }
        let fetched = gather(meant.into_iter().map(|suite| match self.options.offline {
            true => self.verify_offline(suite),
            false => self.fetch(&suite.url, Some(suite)),
        }))?;
        let lines = Vec::from_iter(fetched.iter().flat_map(|suite| suite.log.lines()));
        Log::require_held(&lines, self.checkpoints.iter().copied()).map(|()| fetched)
    }

    fn verify_offline(&self, suite: &Locked) -> Result<Fetched> {
        let copy = LocalCopy::read(self.root, &suite.path)?.filter(|copy| {
            copy.version == suite.version && Log::holds(&copy.log.lines(), &suite.checkpoint.0)
        });
        let Some(copy) = copy else {
            let Locked { path, name, version, .. } = suite;
            let cause = format!("{path} does not hold {name} {version} as it is locked");
            return Err(LOCAL_EDIT.finding(cause, "run `caselock get` without `--offline`").into());
        };
        // The copy vouched for itself. Now it answers to the lock.
        let disk = Disk::new(self.root.join(&suite.path));
        let (log, trust) = self.verify_log(&disk, &copy.log.lines(), &[suite])?;
        suite.require_in(&log)?;
        Requirement::Exact(suite.version.clone()).choose(&log, None, false)?;
        suite.require_no_new_redaction(&log)?;
        let (locked, previous) = (suite.clone(), Some(copy.version));
        Ok(Fetched { locked, log, previous, trust, warnings: Vec::new() })
    }

    /// What [`Self::fetch`] would give, if the request is for `suite` as it is locked, its folder
    /// holds that, and its source has not moved. `seen` are the lock's entries from that source.
    fn without_news(&self, url: &Url, suite: &Locked, seen: &[&Locked]) -> Option<Fetched> {
        let is_alone = || self.lock.suites.iter().filter(|it| it.name == suite.name).count() == 1;
        let is_its_folder = match &self.out {
            Some(out) => *out == suite.path,
            None => self.options.url.is_none() || is_alone(),
        };
        let is_as_locked = url.to_string() == suite.url.to_string()
            && self.requirement.as_ref().is_none_or(|it| *it == suite.requirement)
            && self.options.branch.is_none()
            && is_its_folder;
        if !(is_as_locked && last_tip::still_stands(self.root, suite, url)) {
            return None;
        }
        // The folder has the source's whole log, and stands in for it.
        let (fetched, disk) =
            (self.verify_offline(suite).ok()?, Disk::new(self.root.join(&suite.path)));
        let known = Vec::from_iter(seen.iter().copied().filter(|other| other.name == suite.name));
        let (log, trust) = self.verify_log(&disk, &fetched.log.lines(), &known).ok()?;
        let is_whole =
            log.last()?.digest() == suite.checkpoint.0 && log.unvouched_reset().is_none();
        let (_, version) =
            self.choose(&Releases::new(&disk, log), &known, Some(suite), url).ok()?;
        (is_whole && version == suite.version).then_some(Fetched { trust, ..fetched })
    }

    /// The requirement in force, and the release of `all` that it takes. `known` are the lock's
    /// entries of this suite, and `target` the one that is to be replaced.
    fn choose(
        &self,
        all: &Releases,
        known: &[&Locked],
        target: Option<&Locked>,
        url: &Url,
    ) -> Result<(Requirement, Version)> {
        known.iter().try_for_each(|suite| suite.require_in(&all.log))?;
        let reset = unvouched_reset(&all.log).map(|reset| from_source(reset.into(), url));
        let asked = self.requirement.as_ref();
        let requirement = asked.or(target.map(|suite| &suite.requirement));
        let requirement = requirement.cloned().unwrap_or(Requirement::Latest);
        // The locked version answered the lock's requirement, and not another one.
        let update = self.options.update || target.is_some_and(|it| it.requirement != requirement);
        let previous = target.map(|suite| &suite.version);
        let version = match (requirement.choose(&all.log, previous, update), &reset) {
            (Err(error), Some(reset)) if error.findings()[0].rule == NO_RELEASE.id => {
                return Err(reset.clone());
            }
            (chosen, _) => chosen?.clone(),
        };
        let published = all.published(None)?;
        let release = published.get(&version).expect("a draft is never chosen");
        all.require_signed_redaction(&release)?;
        if let Some(reset) =
            reset.filter(|_| release.entry.removed() != release.entry.removed_then())
        {
            return Err(reset);
        }
        if let Some(locked) = target.filter(|locked| !update && locked.version == version) {
            locked.require_no_new_redaction(&published.log)?;
        }
        Ok((requirement, version))
    }

    /// Verifies the release that `locked` names, and stages its folder unless that is as it should be.
    fn stage(
        &mut self,
        remote: &Remote,
        published: &Releases,
        Locked { path, url, version, .. }: &Locked,
        previous: Option<&Version>,
    ) -> Result<()> {
        let from_source = |error| from_source(error, url);
        let release = published.get(version).expect("a draft is never chosen");
        let (copy, dir) = (LocalCopy::read(self.root, path)?, self.root.join(path));
        if let Some(copy) = &copy {
            if !remote.lines.starts_with(&copy.log.lines()) {
                let cause = format!("this log is not the start of the one at {url}");
                let finding = LOCAL_EDIT.finding(cause, "").in_file(LOG_FILE);
                return Err(local_edit(finding, path).into());
            }
            remote.mirror.seed(&dir, &copy.files)?;
        }
        // Nothing is fetched for a release that is locked and here, so nothing is recomputed.
        let is_here = copy.as_ref().is_some_and(|copy| copy.version == *version);
        match is_here && previous == Some(version) {
            true => verify_files(published.files, &release),
            false => verify_deeply(published.files, published, &release),
        }
        .map_err(from_source)?;
        if is_here && copy.as_ref().is_some_and(|it| it.log.lines() == published.log.lines()) {
            return Ok(());
        }
        let staged = self.update.stage(path)?;
        LocalCopy::write(&staged, &remote.files(), &published.log, &release)?;
        let earlier = copy.as_ref().map(|copy| (&*dir, &copy.tree));
        Origin { remote, earlier }.restore(&release, &staged).map_err(from_source)
    }

    /// Fetches the suite at `url`, for the lock's entry `target` or else for the one that fits.
    pub fn fetch(&mut self, url: &Url, target: Option<&'a Locked>) -> Result<Fetched> {
        let (options, all) = (self.options, &self.lock.suites);
        let from_url = |suite: &&Locked| suite.url.is_same(url);
        // A source that renames its suite must not pass for a new one.
        let seen: Vec<_> =
            all.iter().filter(from_url).filter(|suite| self.is_meant(suite)).collect();
        let hint = target
            .or(seen.first().copied().filter(|first| seen.iter().all(|it| it.name == first.name)));
        if hint.is_none() && !seen.is_empty() {
            let cause = format!("{LOCK_FILE} has several suites from {url}");
            return Err(Error::usage(cause, "choose one with `--suite`"));
        }
        if let Some(fetched) = hint.and_then(|suite| self.without_news(url, suite, &seen)) {
            return Ok(fetched);
        }
        let search = Search {
            url,
            branch: options.branch.as_deref().or(hint.map(|suite| suite.branch.as_str())),
            is_asked: options.branch.is_some(),
            name: options.suite.as_deref().or(hint.map(|suite| suite.name.as_str())),
            known: hint.map(|suite| suite.checkpoint.0),
        };
        let from_source = |error| from_source(error, url);
        let remote = search.find(&self.clones).map_err(from_source)?;
        let name = hint.map_or(&remote.name, |suite| &suite.name);
        let (path, target) = match target {
            Some(suite) => (suite.path.clone(), target),
            None => self.place(name)?,
        };
        let known: Vec<_> =
            all.iter().filter(from_url).filter(|suite| suite.name == *name).chain(target).collect();
        let (log, trust) = self.verify_remote(&remote, &known).map_err(from_source)?;
        let files = remote.files();
        let all = Releases::new(&files, log);
        let (requirement, version) = self.choose(&all, &known, target, url)?;
        let (published, previous) = (all.published(None)?, target.map(|it| it.version.clone()));
        let release = published.get(&version).expect("a draft is never chosen");
        let last = published.log.last().expect("the log has a release");
        let locked = Locked {
            name: last.manifest().name.clone(),
            path,
            url: url.clone(),
            branch: remote.branch.clone(),
            requirement,
            version,
            digest: release.info.digest,
            manifest: release.entry.digest().labelled(),
            checkpoint: last.digest().labelled(),
        };
        self.stage(&remote, &published, &locked, previous.as_ref())?;
        if remote.names_branch && remote.lines == published.log.lines() {
            last_tip::keep(self.root, &locked, remote.tip);
        }
        let (log, warnings) =
            (published.log.with_yanks_of(&all.log), warnings(name, &remote, &all.log));
        Ok(Fetched { locked, log, previous, trust, warnings })
    }

    /// The folder for the suite `name`, and the lock's entry for that folder.
    fn place(&self, name: &str) -> Result<(Folder, Option<&'a Locked>)> {
        let (all, help) = (&self.lock.suites, "choose a folder with `--out`");
        let named = Vec::from_iter(all.iter().filter(|suite| suite.name == name));
        let path = match (&self.out, &named[..]) {
            (Some(out), _) => Ok(out.clone()),
            (None, [only]) => Ok(only.path.clone()),
            (None, []) => Folder::try_from(format!("{DEFAULT_DIR}/{name}")),
            (None, _) => Err(format!("{LOCK_FILE} has `{name}` in several folders")),
        };
        let path = path.map_err(|cause| Error::usage(cause, help))?;
        match all.iter().find(|suite| suite.path.overlaps(&path)) {
            Some(other) if other.path != path || other.name != name => {
                Err(Error::usage(format!("{} is the folder of `{}`", other.path, other.name), help))
            }
            target => Ok((path, target)),
        }
    }

    fn verify_remote(&self, remote: &Remote, known: &[&Locked]) -> Result<(Log, Trust)> {
        let (log, trust) = self.verify_log(&remote.files(), &remote.lines, known)?;
        check_layout(&remote.files(), &remote.lines)?;
        // `caselock.yaml` is not signed, and has chosen the suite and its folder.
        if log.last().is_some_and(|last| last.manifest().name == remote.name || !known.is_empty()) {
            return Ok((log, trust));
        }
        let cause = format!("this is not the log of `{}`", remote.name);
        Err(MANIFEST_INVALID
            .finding(cause, "ask its maintainers to mend it")
            .in_file(LOG_FILE)
            .into())
    }

    fn verify_log(
        &self,
        files: &dyn Files,
        lines: &[LogLine],
        known: &[&Locked],
    ) -> Result<(Log, Trust)> {
        // With no URL, a checkpoint may be meant for any suite of the lock.
        let mut checkpoints = self.checkpoints.to_vec();
        checkpoints.retain(|digest| self.options.url.is_some() || Log::holds(lines, digest));
        let trust = match (checkpoints.is_empty(), known.is_empty()) {
            (false, _) => Trust::Checkpoint,
            (true, false) => Trust::Lock,
            (true, true) => Trust::FirstUse,
        };
        // Anybody may have written the lock, so beside the user's checkpoints it vouches for nothing.
        let locked = known.iter().map(|suite| suite.checkpoint.0);
        match trust {
            Trust::Checkpoint => Log::require_held(lines, locked)?,
            _ => checkpoints.extend(locked),
        }
        let log = Log::read_vouched(files, &checkpoints)?;
        let is_cut_off = |suite: &&Locked| {
            Log::holds(lines, &suite.manifest.0) && log.release(&suite.version).is_none()
        };
        match unvouched_reset(&log).filter(|_| known.iter().any(is_cut_off)) {
            Some(reset) => Err(reset.into()),
            None => Ok((log, trust)),
        }
    }
}

/// What the source of the suite `name` has, or says, that was not followed.
fn warnings(name: &str, remote: &Remote, log: &Log) -> Vec<String> {
    let branch = remote.other_branch.iter().map(|other| {
        format!(
            "`{name}` is taken from the branch `{}`, though its {CONFIG_FILE} names `{other}`. If its maintainers have moved it, run `caselock get URL --branch` with that name",
            remote.branch
        )
    });
    let reset = unvouched_reset(log).map(|reset| {
        format!(
            "the keys of `{name}` were reset after your checkpoint, so later releases are left out, and yanks after the reset go unseen: {}",
            reset.help
        )
    });
    branch.chain(reset).collect()
}

/// A key reset that no checkpoint vouches for. `log` then ends at the newest checkpoint.
fn unvouched_reset(log: &Log) -> Option<Finding> {
    let help = "get a new checkpoint from the maintainers, by a way that you trust, and pass it once as `--checkpoint`";
    log.unvouched_reset().map(|(reset, _)| reset.clone().with_help(help))
}

/// A fault in the source's files, with a next step for someone who cannot mend them.
fn from_source(error: Error, url: &Url) -> Error {
    let is_broken = matches!(error, Error::Broken(_));
    error.map(|mut finding| {
        if finding.rule == CHECKPOINT.id {
            finding.help =
                "check the URL, and ask its maintainers before you trust it again".into();
        } else if is_broken && finding.file.is_some() && finding.rule != RESET_UNVOUCHED.id {
            finding.help = "tell the source's maintainers, and keep the copy that you have".into();
        }
        finding.under(&format!("{url}:"))
    })
}
