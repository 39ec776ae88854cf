use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::rules::KEY;
use super::{PublicKey, SecretKey, require_path};
use crate::{Finding, Result, source};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signer {
    pub key: PublicKey,
    /// A label for people. It decides nothing.
    pub name: String,
}

impl Signer {
    /// Reads the line of a `.pub` file, or the file at that path.
    pub fn read(line_or_path: &str) -> Result<Self> {
        if line_or_path.starts_with("ssh-") && line_or_path.contains(' ') {
            return Ok(Self::parse(line_or_path)?);
        }
        require_path(line_or_path.as_ref())?;
        let text = source::read_text(line_or_path, source::open(line_or_path, line_or_path)?)?;
        Ok(Self::parse(&text).map_err(|finding| finding.in_file(line_or_path))?)
    }

    /// Takes one line only: any others would be signed and published as part of the label.
    pub(super) fn parse(text: &str) -> Result<Self, Finding> {
        if text.trim().contains(['\n', '\r']) {
            let cause = "this has several lines, and a public key has one";
            return Err(KEY.finding(cause, "give each key's `.pub` file, or its line, by itself"));
        }
        PublicKey::parse(text).map(|(key, name)| Self { key, name })
    }

    /// Its name, or its fingerprint if it has none.
    pub(super) fn label(&self) -> String {
        if self.name.is_empty() { self.key.fingerprint() } else { self.name.clone() }
    }
}

/// The keys in force, and how many of them must sign.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signers {
    pub signers: Vec<Signer>,
    pub threshold: usize,
}

impl Signers {
    pub fn of(keys: &[SecretKey], threshold: usize) -> Self {
        Self { signers: keys.iter().map(|key| key.signer.clone()).collect(), threshold }
    }

    pub fn get(&self, key: &PublicKey) -> Option<&Signer> {
        self.signers.iter().find(|signer| signer.key == *key)
    }

    pub fn add(&mut self, signer: Signer) -> Result<()> {
        if self.get(&signer.key).is_some() {
            let cause = format!("{} is a signer already", signer.key.fingerprint());
            return Err(KEY.finding(cause, "leave it out").into());
        }
        self.signers.push(signer);
        Ok(())
    }

    /// Removes the one signer that has this fingerprint, label or public key.
    pub fn remove(&mut self, name: &str) -> Result<()> {
        let key = Signer::read(name).ok().map(|signer| signer.key);
        let is_meant = |signer: &Signer| {
            let names = [signer.key.fingerprint(), signer.key.digest().to_string()];
            Some(signer.key) == key || signer.name == name || names.iter().any(|own| own == name)
        };
        let meant = self.signers.iter().filter(|signer| is_meant(signer)).count();
        if meant != 1 {
            require_path(name.as_ref())?;
            let how_many = if meant == 0 { "no" } else { "more than one" };
            let cause = format!("`{name}` names {how_many} signer");
            return Err(KEY.finding(cause, "give a fingerprint from `caselock keys list`").into());
        }
        self.signers.retain(|signer| !is_meant(signer));
        Ok(())
    }

    /// How many more of these keys must sign. This is the one place that counts keys.
    pub fn lacking(&self, signed: &BTreeSet<PublicKey>) -> usize {
        self.threshold.saturating_sub(signed.iter().filter(|key| self.get(key).is_some()).count())
    }

    /// Why no entry could be published under these signers, if that is so.
    pub fn fault(&self) -> Option<String> {
        let keys = BTreeSet::from_iter(self.signers.iter().map(|signer| signer.key)).len();
        if keys < self.signers.len() {
            Some("one key is listed twice".to_owned())
        } else if !(1..=keys).contains(&self.threshold) {
            Some(format!("a threshold of {} cannot be met by {keys} key(s)", self.threshold))
        } else {
            None
        }
    }
}

/// The difference between the keys in force before an entry and after it.
#[derive(Debug, Serialize)]
pub struct KeyChange {
    /// The keys that join.
    pub added: Vec<Signer>,
    /// The keys that leave.
    pub removed: Vec<Signer>,
    /// `None` for a log's first entry.
    pub old_threshold: Option<usize>,
    /// How many must sign from now on.
    pub threshold: usize,
}

impl KeyChange {
    /// A key with a new label counts as removed and added: people go by labels.
    pub(super) fn between(old: Option<&Signers>, new: &Signers) -> Self {
        let before = old.map_or(&[][..], |old| &old.signers);
        Self {
            added: new.signers.iter().filter(|it| !before.contains(it)).cloned().collect(),
            removed: before.iter().filter(|it| !new.signers.contains(it)).cloned().collect(),
            old_threshold: old.map(|old| old.threshold),
            threshold: new.threshold,
        }
    }
}
