//! The finished trials of a run that is under way, so that none is paid for twice.
//!
//! One JSON line holds the seed, and each further line a trial. A line is one write, which a
//! killed process cannot lose, so nothing is synced. A line that does not parse is a trial to redo.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::target::json;
use super::{Arm, Trial};
use crate::case::{CaseId, Digest};
use crate::{Doing, Error, Result};

/// A trial counts only for the same case, testing the same thing.
pub(super) type Finished = HashMap<(CaseId, Digest, Arm, u32), Trial>;

#[derive(Serialize, Deserialize)]
struct Head {
    seed: String,
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    case: CaseId,
    tested: Digest,
    trial: T,
}

pub(super) struct Journal {
    path: PathBuf,
    /// Locked against other processes for as long as it is open.
    file: Mutex<File>,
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
                return Err(Error::usage(
                    "the same run is under way already",
                    "wait for it to end",
                ));
            }
            other => other.doing(&doing)?,
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).doing(&doing)?;
        let (seed, finished) = match parse(&bytes).filter(|_| !start_over) {
            Some(earlier) => {
                // The last line may be torn, and the next must not join it.
                file.write_all(b"\n").doing(&doing)?;
                earlier
            }
            None => {
                let head = json(&Head { seed: seed.clone() }) + "\n";
                file.set_len(0).and_then(|()| file.write_all(head.as_bytes())).doing(&doing)?;
                (seed, Finished::new())
            }
        };
        Ok((Self { path: path.to_owned(), file: Mutex::new(file), seed }, finished))
    }

    /// The trials that [`Journal::open`] would find, without touching anything.
    pub fn peek(path: &Path) -> Finished {
        let earlier = std::fs::read(path).ok().and_then(|bytes| parse(&bytes));
        earlier.map(|(_, finished)| finished).unwrap_or_default()
    }

    pub fn add(&self, case: &CaseId, tested: Digest, trial: &Trial) -> std::io::Result<()> {
        let line = json(&Entry { case: case.clone(), tested, trial }) + "\n";
        self.file.lock().expect("nothing panics under this lock").write_all(line.as_bytes())
    }

    /// Ends the journal, once the run file holds its trials.
    pub fn close(self) -> Result<()> {
        std::fs::remove_file(&self.path).doing(format_args!("remove {}", self.path.display()))
    }
}

fn parse(bytes: &[u8]) -> Option<(String, Finished)> {
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let Head { seed } = serde_json::from_slice(lines.next()?).ok()?;
    let entries = lines.filter_map(|line| serde_json::from_slice::<Entry<Trial>>(line).ok());
    let keyed = entries
        .map(|Entry { case, tested, trial }| ((case, tested, trial.arm, trial.index), trial));
    Some((seed, keyed.collect()))
}
