//! `manifest.json`: the one file of an entry that is signed. It names all the others by digest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::rules::{FORMAT_NEWER, MANIFEST_INVALID};
use super::{Removed, Signers};
use crate::case::{Digest, Labelled, json};
use crate::change::Version;
use crate::stored_format::{INDEX, is_shard};
use crate::suite::Config;
use crate::text::json_file;
use crate::{Error, Result, StoredFormat};

pub const MANIFEST_FILE: &str = "manifest.json";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: StoredFormat,
    /// The suite's name.
    pub name: String,
    /// The entry's place in the log, from 1.
    pub seq: usize,
    /// The digest of the manifest before this one.
    pub previous: Option<Labelled>,
    #[serde(flatten)]
    pub body: Body,
    /// The keys in force after this entry.
    #[serde(flatten)]
    pub keys: Signers,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Body {
    Release(ReleaseInfo),
    /// Other signers or another threshold, agreed by the old ones and the new.
    Keys,
    /// Other signers, without the consent of the old ones.
    Reset,
    Yank {
        version: Version,
        reason: String,
    },
    /// Lines go out of earlier releases, or come back.
    Redact {
        reason: String,
        releases: BTreeMap<Version, Removed>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReleaseInfo {
    pub version: Version,
    /// The release that the version step and the notes are measured from.
    pub base: Option<Version>,
    pub cases: usize,
    /// The digest of `cat cases*.jsonl`.
    pub digest: Labelled,
    /// Every file but the manifest and the signatures.
    pub files: BTreeMap<String, Digest>,
    /// What its own index files are laid over, oldest first. Empty if they hold the whole index.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<Layer>,
}

/// The index files of one release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    pub version: Version,
    pub files: BTreeMap<String, Digest>,
}

impl ReleaseInfo {
    /// Every layer of its index, oldest first. A release that changes no row has none of its own.
    pub fn all_layers(&self) -> Vec<Layer> {
        let mut files = self.files.clone();
        files.retain(|name, _| is_shard(name, INDEX));
        let own = (!files.is_empty()).then(|| Layer { version: self.version.clone(), files });
        self.layers.iter().cloned().chain(own).collect()
    }
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let help = "restore the entry from git, or redo it if it is a draft";
        let invalid = |cause: String| Error::from(MANIFEST_INVALID.finding(cause, help));
        let text =
            str::from_utf8(bytes).map_err(|_| invalid("the manifest is not UTF-8".into()))?;
        // Our own reader refuses a key that stands twice, which two verifiers might read differently.
        let node = json::parse(text, 1).map_err(|finding| invalid(finding.cause))?;
        let format = node.text_of("format").and_then(|text| text.parse().ok());
        let newest = u64::from(StoredFormat::CURRENT);
        if let Some(newer) = format.filter(|format: &u64| *format > newest) {
            let cause =
                format!("this entry has format {newer}, and this caselock knows up to {newest}");
            return Err(FORMAT_NEWER.finding(cause, "upgrade caselock").unable());
        }
        let manifest: Self =
            serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
        if serde_json::to_value(&manifest).ok() != serde_json::from_str(text).ok() {
            return Err(invalid("the manifest has a field too many, too few or misspelt".into()));
        }
        manifest.fault().map_or(Ok(manifest), |cause| Err(invalid(cause)))
    }

    fn fault(&self) -> Option<String> {
        if !Config::is_valid_name(&self.name) {
            return Some(format!("`{}` cannot name a suite", self.name));
        }
        if matches!(self.body, Body::Redact { .. }) && self.format == StoredFormat::V1 {
            return Some("format 1 has no redactions".to_owned());
        }
        let layers = self.release().map_or(&[][..], |release| &release.layers);
        if self.format == StoredFormat::V1 && !layers.is_empty() {
            return Some("format 1 has no `layers`".to_owned());
        }
        let own = self.release().map(|release| &release.files);
        let mut paths = layers.iter().map(|layer| &layer.files).chain(own).flat_map(BTreeMap::keys);
        let unsafe_path = paths.find(|path| !path.split('/').all(Config::is_valid_name));
        unsafe_path
            .map(|path| format!("`{path}` cannot name a file of a release"))
            .or_else(|| self.keys.fault())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        json_file(self).into_bytes()
    }

    pub fn release(&self) -> Option<&ReleaseInfo> {
        match &self.body {
            Body::Release(release) => Some(release),
            _ => None,
        }
    }

    /// The entry's folder under `releases/`.
    pub fn dir(&self) -> String {
        self.release()
            .map_or_else(|| format!("entries/{}", self.seq), |release| release.version.to_string())
    }
}
