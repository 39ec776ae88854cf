//! What a hook's input says is being pushed.

use std::collections::HashMap;

use super::branch::{branch_deleted, branch_rewound, named_branch, server_branch};
use super::rules::REF_RACED;
use super::{Push, RefUpdate, release_tags};
use crate::case::Digest;
use crate::git::{ObjectId, Repo};
use crate::{Error, Result};

/// Past this many names, listing all refs is quicker, and fits on any command line.
const MAX_ASKED: usize = 100;

impl RefUpdate {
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
        let help = "git runs this command, as a hook";
        let garbled = |line| Error::usage(format!("`{line}` is not a ref update"), help);
        let lines = input.lines().filter(|line| !line.is_empty());
        lines.map(|line| parse(line).ok_or_else(|| garbled(line))).collect()
    }
}

impl<'a> Push<'a> {
    /// For `pre-receive`, whose `input` has lines of `<old> <new> <ref>`.
    pub fn received(repo: &'a Repo, input: &str, checkpoints: &'a [Digest]) -> Result<Self> {
        let branch = format!("refs/heads/{}", server_branch(repo)?);
        let mut updates = RefUpdate::parse_all(input, [0, 2, 1])?;
        let names: Vec<_> =
            updates.iter().map(|update| update.name.clone()).chain([branch.clone()]).collect();
        let refs = repo.refs(if names.len() > MAX_ASKED { &[] } else { &names })?;
        let refs = HashMap::<_, _>::from_iter(refs.iter().map(|found| (&found.name, found)));
        // A push to a symbolic ref, such as a `master` left by a rename, moves its target.
        let follow = |name: &String| match refs.get(name) {
            Some(found) => (found.target.as_ref().unwrap_or(name).clone(), Some(found.id)),
            None => (name.clone(), None),
        };
        let (branch, old_tip) = follow(&branch);

        // The old ID is only the client's claim, which git compares after this hook. Were it not
        // the value that is judged here, git could apply the update to a state that nobody saw.
        let mut seen = HashMap::new();
        for update in &mut updates {
            let (name, old) = follow(&update.name);
            let is_stale = update.old.is_some() && update.old != old;
            let is_second =
                seen.insert(name.clone(), update.new).is_some_and(|new| new != update.new);
            if (is_stale || is_second) && (name == branch || release_tags::is_like_one(&name)) {
                let cause =
                    format!("`{name}` has moved since this push began, or stands in it twice");
                return Err(REF_RACED.finding(cause, "pull, then push again").unable());
            }
            (update.name, update.old) = (name, old);
        }
        Ok(Self { is_server: true, ..Self::new(repo, branch, old_tip, updates, checkpoints) })
    }

    /// For `pre-push` to `remote`, whose `input` has lines of `<ref> <new> <remote ref> <old>`.
    /// `None` if there is no suite.
    pub fn outgoing(
        repo: &'a Repo,
        remote: &str,
        input: &str,
        checkpoints: &'a [Digest],
    ) -> Result<Option<Self>> {
        let updates = RefUpdate::parse_all(input, [1, 0, 2])?;
        let (olds, mut commits) = (updates.iter().filter_map(|update| update.old), Vec::new());
        for id in olds.chain(updates.iter().filter_map(|update| update.new)) {
            commits.extend(repo.peel_if_here(id)?);
        }
        commits.extend(repo.resolve("HEAD")?);
        let Some(short) = named_branch(repo, commits)? else { return Ok(None) };
        let branch = format!("refs/heads/{short}");
        let old_tip = match updates.iter().find(|update| update.name == branch) {
            Some(RefUpdate { new: None, .. }) => return Err(branch_deleted(&short).into()),
            // What this clone has never fetched, it cannot have built on.
            Some(&RefUpdate { old: Some(old), .. }) if repo.peel_if_here(old)?.is_none() => {
                return Err(branch_rewound(&short, old).into());
            }
            Some(update) => update.old,
            None => repo
                .find_ref(&format!("refs/remotes/{remote}/{short}"))?
                .or(repo.branch_tips(&short)?.last().copied()),
        };
        let mut push = Self::new(repo, branch, old_tip, updates, checkpoints);
        if push.new_tip().is_none() {
            let fetched = repo.refs(&[format!("refs/remotes/{remote}")])?;
            push.known.extend(fetched.iter().map(|found| found.id));
        }
        Ok(Some(push))
    }
}
