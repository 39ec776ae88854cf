//! Finding the private keys to sign with, and making one where it is safe.

use std::path::{Path, PathBuf};

use super::{KeySummary, Notice, Notices, Outcome, Project};
use crate::git::Repo;
use crate::release::writer::LogWriter;
use crate::trust::rules::KEY;
use crate::trust::{SecretKey, default_key_path, require_path};
use crate::{Error, IoContext, Result};

/// The keys that a job signs with. They are read only once all else has passed.
#[derive(Default)]
pub struct SigningKeys {
    /// OpenSSH private keys, or `.pub` files to sign through ssh-agent. With none, it is
    /// `caselock/key` in the user's config folder.
    pub files: Vec<PathBuf>,
    /// Gives the passphrase of the locked key at a path, if it can.
    pub passphrase: Option<Box<Passphrase>>,
}

type Passphrase = dyn Fn(&Path) -> Option<String>;

impl SigningKeys {
    fn passphrase_of(&self, path: &Path) -> Result<String> {
        let cause = "the key has a passphrase, and there is no terminal to ask on";
        let help = "set CASELOCK_PASSPHRASE, or pass the `.pub` file to sign through ssh-agent";
        let given = self.passphrase.as_ref().and_then(|ask| ask(path));
        given.ok_or_else(|| KEY.finding(cause, help).unable())
    }
}

impl Project {
    /// Makes a signing key in `file`, or else the default one. It refuses a place in a work tree.
    pub fn new_key(&self, file: Option<PathBuf>, name: Option<&str>) -> Outcome<KeySummary> {
        Outcome::of(|notices| {
            let key = self.create_key(&file.map_or_else(default_key_path, Ok)?, name, notices)?;
            Ok(KeySummary::of(&key.signer))
        })
    }

    /// The keys to sign with. The default key is created if it is missing, but only for a log's
    /// first entry: later, a new key would be no signer.
    pub(super) fn load_keys(
        &self,
        keys: &SigningKeys,
        writer: &LogWriter,
        notices: &mut Notices,
    ) -> Result<Vec<SecretKey>> {
        let mut paths = keys.files.clone();
        if paths.is_empty() {
            let path = default_key_path()?;
            match (path.exists(), writer.log.last()) {
                (true, _) => paths.push(path),
                (false, None) => return Ok(vec![self.create_key(&path, None, notices)?]),
                (false, Some(_)) => {
                    let help = "pass a signer's key with `--key`; or run `caselock keys new`, and have the signers add that key. If their keys are all lost, `caselock keys reset` replaces them";
                    let cause = format!("there is no key at {}", path.display());
                    return Err(KEY.finding(cause, help).unable());
                }
            }
        }
        let read = |path: &PathBuf| SecretKey::read(path, || keys.passphrase_of(path));
        let mut keys = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
        keys.sort_by_key(|key| key.signer.key);
        keys.dedup_by_key(|key| key.signer.key);
        Ok(keys)
    }

    /// Makes a key at `path`, labelled `name` or else with git's `user.email`.
    fn create_key(
        &self,
        path: &Path,
        name: Option<&str>,
        notices: &mut Notices,
    ) -> Result<SecretKey> {
        require_path(path)?;
        let path = std::path::absolute(path).doing("find the key's folder")?;
        let folder = path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&path);
        let file = path.display();
        if Repo::discover(folder)?.is_some_and(|repo| repo.has_work_tree) {
            return Err(Error::usage(
                format!("{file} is inside a git work tree, where a private key could be committed"),
                "make a key elsewhere with `caselock keys new FILE`, and pass it with `--key`",
            ));
        }
        if path.exists() {
            let cause = format!("there is a key at {file} already");
            return Err(Error::usage(cause, "use it, or name another file"));
        }
        let email = crate::git::config_in(&self.dir, "user.email").unwrap_or_default().pop();
        let key = SecretKey::generate(&path, name.or(email.as_deref()).unwrap_or_default())?;
        key.save()?;
        notices.push(Notice::KeyMade(path));
        Ok(key)
    }
}
