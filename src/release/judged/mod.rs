//! What this build of caselock has found sound in a repository, and need not read again.
//!
//! A claim names git objects, whose bytes never change, so it stays true. Only passes are kept: a
//! claim that is missing costs time, and nothing else. Having been on the publishing branch proves
//! nothing here, since a commit may have come past the hooks.
//!
//! The file is in git's own folder, where no push can reach it. Each line is a claim's digest.

mod releases;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use serde::Serialize;

use crate::case::Digest;
use crate::disk::program_stamp;
use crate::git::Repo;
use crate::parallel::lock;
use crate::text::json;

const FILE: &str = "caselock-judged";
/// A larger file is started anew.
const MAX_BYTES: u64 = 2_000_000;

/// That a check passed on certain objects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Claim(Digest);

impl Claim {
    /// `grounds` must name all that the check rests on.
    pub fn new(check: &str, grounds: impl Serialize) -> Self {
        Self(Digest::of(json(&(check, grounds))))
    }
}

/// The default is kept for one job alone.
#[derive(Default)]
pub struct Judged {
    /// Where it is kept, and what tells this build from others.
    file: Option<(PathBuf, String)>,
    lines: OnceLock<HashSet<String>>,
    added: Mutex<HashSet<Claim>>,
}

impl Judged {
    /// That which is kept in `repo`.
    pub fn of(repo: &Repo) -> Self {
        let file = program_stamp().ok().map(|stamp| (repo.common_dir.join(FILE), stamp));
        Self { file, ..Self::default() }
    }

    pub fn has(&self, claim: Claim) -> bool {
        let is_kept = |(path, stamp): &(PathBuf, String)| {
            let read =
                || fs::read_to_string(path).unwrap_or_default().lines().map(Into::into).collect();
            self.lines.get_or_init(read).contains(&line_of(claim, stamp))
        };
        lock(&self.added).contains(&claim) || self.file.as_ref().is_some_and(is_kept)
    }

    /// A file that cannot be written costs only time.
    pub fn add(&self, claim: Claim) {
        let is_new = lock(&self.added).insert(claim);
        let Some((path, stamp)) = self.file.as_ref().filter(|_| is_new) else { return };
        if fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES) {
            _ = fs::remove_file(path);
        }
        let file = File::options().append(true).create(true).open(path);
        _ = file.and_then(|mut file| file.write_all((line_of(claim, stamp) + "\n").as_bytes()));
    }
}

fn line_of(Claim(claim): Claim, stamp: &str) -> String {
    Digest::of(format!("{claim} {stamp}")).to_string()
}
