//! A suite where a ref ends up: its new entries, and its working cases.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::cache::CaseCache;
use super::rules::{NAME_CHANGED, NAME_TAKEN};
use super::{redaction, store};
use crate::case::Digest;
use crate::change::Index;
use crate::finding::unless_broken;
use crate::git::{ObjectId, Repo};
use crate::release::{
    Claim, Judged, LastIndex, LayeredIndex, Pair, Published, Release, Releases, SuiteTree,
    check_layout,
};
use crate::source::Files;
use crate::suite::{CONFIG_FILE, Config, Suite};
use crate::trust::{Log, LogLine, RELEASES_DIR, VerifiedEntry};
use crate::{Finding, Findings, Result, parallel};

pub struct TipChecker<'a, 'r> {
    pub repo: &'r Repo,
    pub published: &'a Published<'r>,
    /// Commits that were there before. Their entries need no second look, and vouch for the log.
    pub trusted: &'a [ObjectId],
    /// Commits that stand in for the publishing branch where it cannot be seen.
    pub stand_ins: &'a [ObjectId],
    /// The publishing branch's tip, whose redactions hold for older commits too.
    pub branch_tip: Option<ObjectId>,
    pub checkpoints: &'a [Digest],
    pub role: Role,
    pub judged: &'a Judged,
    /// Whether to use a [`CaseCache`].
    pub remembers: bool,
}

/// What the checks of one suite read, each once.
#[derive(Default)]
pub struct Loaded {
    /// The working cases, once they are read. `None` if a rule is broken there.
    pub suite: OnceLock<Option<Suite>>,
    pub last_index: LastIndex,
}

impl Loaded {
    /// The working cases, if all can be read.
    fn working(&self, suite_tree: &SuiteTree, remembers: bool) -> Option<&Suite> {
        let load = || match remembers {
            true => CaseCache { suite_tree, release: None }.load(None),
            false => Suite::load(&suite_tree.files),
        };
        self.suite.get_or_init(|| load().ok()).as_ref()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Any other branch. It may hold drafts.
    Topic,
    /// A commit on a clone's publishing branch, where a draft may still be gathering signatures.
    Publishing,
    /// The publishing branch on the server.
    Authority,
}

impl TipChecker<'_, '_> {
    /// Checks each suite that `tree` changes. Paths in findings are from the top of the repository.
    ///
    /// `is_damaged` says that there are findings about published entries already. Verifying the
    /// entries would only repeat them.
    pub fn check_all(&self, tree: ObjectId, pairs: &[Pair], is_damaged: bool) -> Result<()> {
        let mut findings = Findings::default();
        for suite_tree in pairs.iter().filter_map(|pair| pair.new.as_ref()) {
            let verdict = self.check(suite_tree, is_damaged, &Loaded::default());
            findings.keep(verdict.map_err(|error| error.under(&suite_tree.prefix())))?;
        }
        findings.keep(self.check_names(tree, pairs))?;
        findings.finish()
    }

    pub(super) fn check(
        &self,
        suite_tree: &SuiteTree,
        is_damaged: bool,
        loaded: &Loaded,
    ) -> Result<()> {
        let last = || {
            let has_news = self.check_entries(suite_tree, loaded)?;
            Ok((has_news, self.last_release(suite_tree)?))
        };
        let mut findings = Findings::default();
        // Damaged releases cannot say which IDs are taken.
        let verdict = match if is_damaged { None } else { findings.keep(last())? } {
            Some((has_news, last)) => {
                self.check_cases_after(suite_tree, last.as_ref(), has_news, loaded)
            }
            None => check_cases(&suite_tree.files, || Ok(None)).map(drop),
        };
        findings.keep(verdict)?;
        if self.role == Role::Authority {
            findings.extend(unsigned_name(suite_tree)?);
        }
        findings.finish()
    }

    /// `has_news` says that `releases/` has changed.
    fn check_cases_after(
        &self,
        suite_tree: &SuiteTree,
        last: Option<&VerifiedEntry>,
        has_news: bool,
        loaded: &Loaded,
    ) -> Result<()> {
        let (claim, remembers) = (|| cases_pass(suite_tree, last), self.remembers);
        let cache = remembers.then_some(CaseCache { suite_tree, release: last });
        // An everyday commit has cases that were never judged, and is best served by the cache.
        if ((has_news || cache.is_none()) && self.judged.has(claim()?))
            || (loaded.suite.get().is_none() && cache.as_ref().is_some_and(CaseCache::passes))
        {
            return Ok(());
        }
        let release = last.and_then(|it| Release::of(&suite_tree.files, it));
        let index = || loaded.last_index.of(release);
        let (suite, index) = parallel::join(|| loaded.working(suite_tree, remembers), index);
        let Some(suite) = suite else {
            return check_cases(&suite_tree.files, || index.map(Some)).map(drop);
        };
        let (index, mut findings) = (index?, Findings::default());
        findings.extend(against_index(suite, &index, true));
        findings.extend(redaction::lines(suite_tree)?.among(suite));
        findings.finish()?;
        // Beside a rewritten case, a change to any other may turn out to be its move.
        let has_rewrite = release.map_or(Ok(false), |it| it.check_amendments(&index, suite))?;
        cache.filter(|_| !has_rewrite).map_or(Ok(()), |cache| cache.keep(suite))?;
        claim().map(|claim| self.judged.add(claim))
    }

    /// Returns whether `releases/` differs from what each trusted commit has.
    fn check_entries(&self, suite_tree: &SuiteTree, loaded: &Loaded) -> Result<bool> {
        let (mut trusted, releases) = (Vec::new(), suite_tree.releases()?);
        for &commit in self.trusted {
            trusted.extend(self.published.suite_tree(
                commit,
                &suite_tree.dir,
                &suite_tree.lines,
            )?);
        }
        for before in &trusted {
            if before.releases()? == releases {
                return Ok(false);
            }
        }
        let (files, mut findings) = (&suite_tree.files, Findings::default());
        let lines = LogLine::read_all(files)?;
        findings.keep(check_layout(files, &lines))?;
        let shared = trusted.iter().filter_map(|it| lines[..suite_tree.shared_with(it)].last());
        let given = lines.iter().filter(|line| self.checkpoints.contains(&line.digest));
        let vouched = Vec::from_iter(shared.chain(given).map(|line| line.digest));
        let Some(log) = findings.keep(Log::of_lines(files, &lines, &vouched))? else {
            return findings.finish().map(|()| true);
        };

        let releases = self.with_later_redactions(suite_tree, log)?;
        let releases = Releases { last_index: loaded.last_index.clone(), ..releases };
        if self.role == Role::Authority {
            self.judged.prefetch(files, &releases)?;
        }
        // The cases of the last new release, which the next one mostly holds too.
        let (mut new, mut cases, remembers) = (Vec::new(), None, self.remembers);
        for (at, entry) in releases.log.entries().iter().enumerate() {
            let is_known = trusted.iter().try_fold(false, |known, before| {
                let is_same = suite_tree.shares_entry(before, at)?;
                Result::<_>::Ok(known || (is_same && !redaction::is_new(entry, suite_tree, before)))
            })?;
            new.extend(Release::of(files, entry).filter(|_| !is_known));
            findings.keep(match Release::of(files, entry) {
                _ if is_known && self.role != Role::Authority => Ok(()),
                Some(release) if redaction::only_shortens(&trusted, suite_tree, entry)? => self
                    .judged
                    .verify(files, entry)
                    .and_then(|()| release.verify_row_files_in(files)),
                Some(release) if !is_known => {
                    let known = || cases.as_ref().or_else(|| loaded.working(suite_tree, remembers));
                    let (history, is_published) =
                        (releases.first(at), self.is_on_branch(suite_tree, at)?);
                    let own = self.judged.recompute(files, &release, &history, is_published, known);
                    own.map(|own| cases = own)
                }
                _ => self.judged.verify(files, entry),
            })?;
        }
        if findings.is_empty() {
            let trusted = Vec::from_iter(trusted.iter().map(|before| &**before));
            findings.keep(store::check_tip(self.judged, suite_tree, &releases, &new, &trusted))?;
        }
        if self.role == Role::Authority {
            findings.extend(releases.log.last().and_then(|last| last.require_threshold().err()));
        }
        findings.finish().map(|()| true)
    }

    /// Whether the publishing branch had the line `at` of `suite_tree` before this change. A tag does
    /// not count, since a clone has it before the release is pushed.
    fn is_on_branch(&self, suite_tree: &SuiteTree, at: usize) -> Result<bool> {
        let (SuiteTree { dir, lines, .. }, published) = (suite_tree, self.published);
        let tips = if published.is_branch_unseen() { self.stand_ins } else { published.tips() };
        for &tip in tips {
            let theirs = published.suite_tree(tip, dir, lines)?;
            if theirs.is_some_and(|theirs| theirs.lines.get(at) == lines.get(at)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// After history was rewritten, a branch that is behind has releases that only the tip's log explains.
    fn with_later_redactions<'s>(
        &self,
        suite_tree: &'s SuiteTree,
        log: Log,
    ) -> Result<Releases<'s>> {
        let SuiteTree { dir, files, lines } = suite_tree;
        let releases = Releases::new(files, log);
        if let Some(tip) = self.branch_tip
            && let Some(tip) = self.published.suite_tree(tip, dir, lines)?
            && let Some(last) = tip.lines.last().filter(|_| tip.lines.len() > lines.len())
            && let Some(later) =
                unless_broken(Log::of_lines(&tip.files, &tip.lines, &[last.digest]))?
        {
            return releases.with_redactions_of(&later);
        }
        Ok(releases)
    }

    /// The last release that is published, or is by being here.
    ///
    /// Only that one entry is read, so the time does not grow with the number of releases.
    fn last_release(&self, suite_tree: &SuiteTree) -> Result<Option<VerifiedEntry>> {
        let lines = suite_tree.lines.iter().enumerate().rev();
        for (at, _) in lines.filter(|(_, line)| line.version().is_some()) {
            let entry = suite_tree.read_entry(at)?;
            let counts = match self.role {
                Role::Topic => self.published.holds(suite_tree, at)?,
                Role::Publishing | Role::Authority => entry.lacking() == 0,
            };
            if counts {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// Refuses two logs under one name. `tree` is read in full only if a log has changed.
    fn check_names(&self, tree: ObjectId, pairs: &[Pair]) -> Result<()> {
        let last = |side: &Option<SuiteTree>| side.as_ref()?.lines.last().cloned();
        if pairs.iter().all(|pair| last(&pair.new).is_none() || last(&pair.new) == last(&pair.old))
        {
            return Ok(());
        }
        let (mut names, mut findings) = (BTreeMap::new(), Findings::default());
        for suite_tree in SuiteTree::all(self.repo, tree)? {
            let Some(name) = suite_name(&suite_tree)? else { continue };
            if let Some(other) = names.insert(name.to_lowercase(), suite_tree.prefix()) {
                let cause =
                    format!("this suite and the one in `./{other}` both have releases as `{name}`");
                let finding = NAME_TAKEN
                    .finding(cause, "give it another name, and start its `releases/` afresh");
                findings.push(finding.in_file(CONFIG_FILE).under(&suite_tree.prefix()));
            }
        }
        findings.finish()
    }

    /// Refuses a checkpoint that no suite holds, in `tree` or in what was there before.
    pub fn check_checkpoints(&self, tree: ObjectId, pairs: &[Pair]) -> Result<()> {
        let mut lacking = self.checkpoints.to_vec();
        for suite_tree in pairs.iter().filter_map(|pair| pair.new.as_ref()) {
            lacking.retain(|digest| !Log::holds(&suite_tree.lines, digest));
        }
        let earlier = self.trusted.iter().chain(self.published.tips());
        for tree in [Ok(tree)].into_iter().chain(earlier.map(|&id| self.repo.tree_of(Some(id)))) {
            if !lacking.is_empty() {
                let all = SuiteTree::all(self.repo, tree?)?;
                lacking.retain(|digest| !all.iter().any(|it| Log::holds(&it.lines, digest)));
            }
        }
        lacking.first().map_or(Ok(()), |digest| Err(Log::lacks(digest).into()))
    }
}

/// That the working cases of `suite_tree` pass, after its log and the `last` release of that.
fn cases_pass(suite_tree: &SuiteTree, last: Option<&VerifiedEntry>) -> Result<Claim> {
    let folder = suite_tree.files.repo.tree(suite_tree.files.root)?;
    let parts = folder.entries.iter().filter(|entry| entry.name != RELEASES_DIR);
    let parts = Vec::from_iter(parts.map(|it| (&it.name, it.kind as u8, it.id.to_string())));
    let log = Vec::from_iter(suite_tree.lines.iter().map(LogLine::to_string));
    Ok(Claim::new("cases", (parts, log, last.map(VerifiedEntry::digest))))
}

/// The name under which a suite's last entry was made.
pub(super) fn suite_name(suite_tree: &SuiteTree) -> Result<Option<String>> {
    let Some(last) = suite_tree.lines.len().checked_sub(1) else { return Ok(None) };
    let entry = unless_broken(suite_tree.read_entry(last))?;
    Ok(entry.map(|entry| entry.manifest().name.clone()))
}

/// `get` finds a suite by the name in its settings, and refuses one that is not its log's.
fn unsigned_name(suite_tree: &SuiteTree) -> Result<Option<Finding>> {
    let config = unless_broken(Config::read(&suite_tree.files))?;
    let names = config.map(|it| it.name).zip(suite_name(suite_tree)?);
    Ok(names.filter(|(own, signed)| own != signed).map(|(own, signed)| {
        let cause = format!("the suite is named `{own}`, and its releases `{signed}`");
        let help = "restore the name, or for a fork run `caselock keys reset` before you push";
        NAME_CHANGED.finding(cause, help).in_file(CONFIG_FILE)
    }))
}

/// Reads the working cases, and judges them against `index` if there is one to trust.
/// It is read second, into the memory that reading the cases has freed.
pub fn check_cases(
    files: &dyn Files,
    index: impl FnOnce() -> Result<Option<Arc<LayeredIndex>>>,
) -> Result<Suite> {
    let mut findings = Findings::default();
    let suite = Suite::read(files, &mut findings)?;
    let is_whole = findings.is_empty();
    if let Some(index) = findings.keep(index())?.flatten() {
        findings.extend(against_index(&suite, &index, is_whole));
    }
    findings.finish().map(|()| suite)
}

/// Reused IDs, and links that do not hold. Unless the suite `is_whole`, a link may lead to a case
/// in a file that could not be read, and is not judged.
pub(super) fn against_index(suite: &Suite, index: &Index, is_whole: bool) -> Vec<Finding> {
    let mut findings = index.check_ids(suite);
    if is_whole {
        findings.extend(index.check_links(&suite.cases, &suite.lineage));
    }
    findings
}
