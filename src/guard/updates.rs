//! What a hook's input, or a range, says is being pushed.

use std::collections::HashMap;

use super::rules::{BRANCH_REWOUND, LOG_REWRITTEN};
use super::{BRANCH_KEY, Push, Update, staged};
use crate::case::Digest;
use crate::git::{ObjectId, Repo};
use crate::release::{Shelf, changed_suites};
use crate::trust::{LOG_FILE, VerifiedEntry};
use crate::{Error, Findings, Result};

impl Update {
    /// Reads the lines that git gives a hook. `columns` are those of the name, old ID and new ID.
    fn parse_all(input: &str, columns: [usize; 3]) -> Result<Vec<Self>> {
        let parse = |line: &str| {
            let words: Vec<_> = line.rsplitn(4, ' ').collect();
            let [name, old, new] = columns.map(|from_end| words.get(from_end).copied());
            let id = |hex: Option<&str>| {
                ObjectId::from_hex(hex?.as_bytes()).ok().map(|id| (!id.is_null()).then_some(id))
            };
            Some(Self { name: name?.to_owned(), old: id(old)?, new: id(new)? })
        };
        let garbled = |line| {
            Error::usage(
                format!("`{line}` is not a ref update"),
                "git runs this command, as a hook",
            )
        };
        input
            .lines()
            .filter(|line| !line.is_empty())
            .map(|line| parse(line).ok_or_else(|| garbled(line)))
            .collect()
    }
}

impl<'a> Push<'a> {
    /// For `pre-receive`, whose `input` has lines of `<old> <new> <ref>`.
    pub fn received(repo: &'a Repo, input: &str, checkpoints: &'a [Digest]) -> Result<Self> {
        let branch = repo
            .config(BRANCH_KEY)?
            .pop()
            .map_or_else(|| repo.current_branch(), |name| Ok(Some(name)))?;
        let branch = branch.ok_or_else(|| {
            Error::usage(
                "no publishing branch is set",
                "run `caselock hooks install --server --branch B`",
            )
        })?;
        let branch = format!("refs/heads/{branch}");
        // The old ID in the input is only the client's claim. Git compares it after this hook.
        let mut updates = Update::parse_all(input, [0, 2, 1])?;
        let names: Vec<_> =
            updates.iter().map(|update| update.name.clone()).chain([branch.clone()]).collect();
        let current = repo.refs(if names.len() > 100 { &[] } else { &names })?;
        let current =
            HashMap::<_, _>::from_iter(current.into_iter().map(|found| (found.name, found.id)));
        updates.iter_mut().for_each(|update| update.old = current.get(&update.name).copied());
        let old_tip = current.get(&branch).copied();
        Ok(Self { repo, branch, old_tip, known: Vec::new(), updates, checkpoints, is_server: true })
    }

    /// For `pre-push` to `remote`, whose `input` has lines of `<ref> <new> <remote ref> <old>`.
    /// `None` if no suite is in sight.
    pub fn outgoing(
        repo: &'a Repo,
        remote: &str,
        input: &str,
        checkpoints: &'a [Digest],
    ) -> Result<Option<Self>> {
        let updates = Update::parse_all(input, [1, 0, 2])?;
        let mut commits = Vec::new();
        for id in updates
            .iter()
            .filter_map(|update| update.old)
            .chain(updates.iter().filter_map(|update| update.new))
        {
            commits.extend(repo.resolve(&id.to_string())?);
        }
        let Some(short) = named_branch(repo, commits.into_iter().chain(repo.resolve("HEAD")?))?
        else {
            return Ok(None);
        };
        let branch = format!("refs/heads/{short}");
        let old_tip = match updates.iter().find(|update| update.name == branch) {
            Some(update) => update.old,
            None => repo
                .find_ref(&format!("refs/remotes/{remote}/{short}"))?
                .or(repo.branch_tips(&short)?.last().copied()),
        };
        if let Some(unknown) =
            old_tip.filter(|tip| matches!(repo.resolve(&tip.to_string()), Ok(None)))
        {
            let cause =
                format!("the remote's `{short}` is at {unknown}, which this push would discard");
            return Err(BRANCH_REWOUND.finding(cause, "pull first").into());
        }
        let is_blind = old_tip.is_none() && !updates.iter().any(|update| update.name == branch);
        let known =
            if is_blind { repo.refs(&[format!("refs/remotes/{remote}")])? } else { Vec::new() };
        let known = known.into_iter().map(|found| found.id).collect();
        Ok(Some(Self { repo, branch, old_tip, known, updates, checkpoints, is_server: false }))
    }

    /// The verdict on bringing `new` to a publishing branch that stands at `old`.
    pub fn check_range(
        repo: &'a Repo,
        old: Option<ObjectId>,
        new: ObjectId,
        checkpoints: &'a [Digest],
    ) -> Result<()> {
        let short =
            named_branch(repo, old.into_iter().chain([new]))?.unwrap_or_else(|| "main".to_owned());
        let branch = format!("refs/heads/{short}");
        // A pull request that is behind its base will be merged. The branch itself was forced.
        let is_behind = match old {
            Some(old) => !repo.is_ancestor(old, new)? && !repo.branch_tips(&short)?.contains(&new),
            None => false,
        };
        let update = match is_behind {
            true => Update { name: format!("{branch}/candidate"), old: None, new: Some(new) },
            false => Update { name: branch.clone(), old, new: Some(new) },
        };
        let push = Self {
            repo,
            branch,
            old_tip: old,
            known: Vec::new(),
            updates: vec![update],
            checkpoints,
            is_server: false,
        };
        push.check()?;
        old.filter(|_| is_behind).map_or(Ok(()), |old| push.check_mergeable(old, new))
    }

    /// What a merge of `new` into `old` would be refused for, though a topic branch may hold it.
    fn check_mergeable(&self, old: ObjectId, new: ObjectId) -> Result<()> {
        let (repo, mut findings) = (self.repo, Findings::default());
        let base = repo.tree_of(self.merge_base(old, new)?)?;
        for now in changed_suites(repo, base, repo.commit(new)?.tree, &mut |_| Ok(()))?
            .into_iter()
            .filter_map(|pair| pair.new)
        {
            let theirs = Shelf::at(repo, repo.commit(old)?.tree, &now.dir)?
                .map_or(Vec::new(), |shelf| shelf.lines);
            let fault = if theirs.starts_with(&now.lines) {
                continue;
            } else if now.lines.starts_with(&theirs) {
                VerifiedEntry::read(&now.files, &now.lines, now.lines.len() - 1)?
                    .require_threshold()
                    .err()
            } else {
                let help = "take the publishing branch's `releases/`, then tag again";
                Some(
                    LOG_REWRITTEN
                        .finding("this branch and the publishing branch each added an entry", help)
                        .in_file(LOG_FILE),
                )
            };
            findings.extend(fault.map(|finding| finding.under(&now.prefix())));
        }
        findings.finish()
    }
}

/// The publishing branch that the first suite in any of `commits` names.
fn named_branch(
    repo: &Repo,
    commits: impl IntoIterator<Item = ObjectId>,
) -> Result<Option<String>> {
    for commit in commits {
        let suites =
            changed_suites(repo, repo.empty_tree(), repo.commit(commit)?.tree, &mut |_| Ok(()))?;
        if let Some(branch) = staged::publishing_branch(suites.iter())? {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}
