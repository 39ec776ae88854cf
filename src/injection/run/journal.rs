//! The finished trials of a run that is under way, so that none is paid for twice.
//!
//! It is the run's [`Spool`]. The first line holds the seed, and each further one a prompt, a
//! transcript or a trial. A line is one write, which a killed process cannot lose, so nothing is
//! synced. A trial that does not parse, or lacks a line that it names, is one to redo.
//!
//! Where results are carried only under a `revision` and there is none, only breaches are reused.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Arm, Trial};
use crate::case::{CaseId, Digest};
use crate::injection::trial::{Prompt, Spool, SpoolSpan, Transcript};
use crate::{Error, IoContext, Result};

/// A trial counts only for the same case, testing the same thing.
pub(super) type Finished = HashMap<(CaseId, Digest, Arm, u32), Trial>;

#[derive(Serialize, Deserialize)]
struct Head {
    seed: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    case: CaseId,
    tested: Digest,
    /// Without its transcript.
    trial: Trial,
    transcript: Option<SpoolSpan>,
}

pub(super) struct Journal {
    path: PathBuf,
    /// Locked against other processes for as long as it is open.
    pub spool: Spool,
    pub seed: String,
}

impl Journal {
    /// Goes on with the journal at `path`, or starts one with `seed`.
    pub fn open(path: &Path, seed: String, start_over: bool) -> Result<(Self, Finished)> {
        let doing = format!("keep the journal {}", path.display());
        let mut options = File::options();
        options.read(true).append(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.open(path).doing(&doing)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let cause = "the same run is under way already";
                return Err(Error::usage(cause, "wait for it to end"));
            }
            other => other.doing(&doing)?,
        }
        let spool = Spool::in_file(file.try_clone().doing(&doing)?);
        let earlier = if start_over { None } else { read(&file, &spool).doing(&doing)? };
        let (seed, finished) = match earlier {
            Some(earlier) => {
                // The last line may be torn, and the next must not join it.
                file.write_all(b"\n").doing(&doing)?;
                earlier
            }
            None => {
                let head = Head { seed };
                file.set_len(0).and_then(|()| spool.add(&head)).doing(&doing)?;
                (head.seed, Finished::new())
            }
        };
        Ok((Self { path: path.to_owned(), spool, seed }, finished))
    }

    /// The trials that [`Journal::open`] would find, without touching anything.
    pub fn peek(path: &Path) -> Finished {
        let earlier =
            File::open(path).and_then(|file| read(&file, &Spool::in_file(file.try_clone()?)));
        earlier.ok().flatten().map(|(_, finished)| finished).unwrap_or_default()
    }

    /// Records `trial`, and frees the memory of its transcript.
    pub fn add(&self, case: &CaseId, tested: Digest, trial: &mut Trial) -> io::Result<()> {
        let transcript = trial.transcript.move_to(&self.spool, &trial.canary)?;
        let trial = Trial { transcript: Transcript::default(), ..trial.clone() };
        self.spool.add(&Entry { case: case.clone(), tested, trial, transcript }).map(drop)
    }

    /// Ends the journal, once the run file holds its trials.
    pub fn close(self) -> Result<()> {
        std::fs::remove_file(&self.path).doing(format_args!("remove {}", self.path.display()))
    }
}

/// The seed and the trials in `file`, which is `spool`'s. `None` without a seed.
fn read(file: &File, spool: &Spool) -> io::Result<Option<(String, Finished)>> {
    let mut lines = BufReader::new(file).split(b'\n');
    let first = lines.next().transpose()?.unwrap_or_default();
    let Ok(Head { seed }) = serde_json::from_slice(&first) else { return Ok(None) };
    let (mut start, mut entries) = (first.len() as u64 + 1, Vec::<Entry>::new());
    for line in lines {
        let line = line?;
        let place = SpoolSpan { start, length: line.len() as u64 };
        start += place.length + 1;
        let Ok(line) = str::from_utf8(&line) else { continue };
        match serde_json::from_str::<Prompt>(line) {
            Ok(prompt) => spool.found_prompt(prompt.digest, place),
            Err(_) => entries.extend(serde_json::from_str(line).ok()),
        }
    }
    let whole = |Entry { case, tested, mut trial, transcript }| {
        if let Some(place) = transcript {
            trial.transcript = Transcript::in_spool(spool, place).ok()?;
        }
        Some(((case, tested, trial.arm, trial.index), trial))
    };
    Ok(Some((seed, entries.into_iter().filter_map(whole).collect())))
}
