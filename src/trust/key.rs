use std::fmt;

use serde::{Deserialize, Serialize};
use ssh_key::public::{Ed25519PublicKey, KeyData};

use super::rules::KEY;
use crate::Finding;
use crate::case::Digest;

/// An Ed25519 public key, written as OpenSSH writes it: `ssh-ed25519 AAAA...`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PublicKey([u8; 32]);

impl PublicKey {
    /// Reads the line of a `.pub` file. Returns the key and its comment.
    pub(super) fn parse(line: &str) -> Result<(Self, String), Finding> {
        let key = ssh_key::PublicKey::from_openssh(line.trim()).map_err(|error| {
            let cause = format!("this is not an OpenSSH public key: {error}");
            KEY.finding(cause, "give the `.pub` file, or its one line")
        })?;
        Ok((Self::from_data(key.key_data())?, key.comment().to_string()))
    }

    pub(super) fn from_data(data: &KeyData) -> Result<Self, Finding> {
        let fault = match data.ed25519().map(|key| ed25519_dalek::VerifyingKey::from_bytes(&key.0))
        {
            Some(Ok(key)) if !key.is_weak() => return Ok(Self(key.to_bytes())),
            Some(_) => "the key is not a sound Ed25519 key".to_owned(),
            None => format!("the key is {}, and caselock takes only Ed25519", data.algorithm()),
        };
        Err(KEY.finding(fault, "make one with `caselock keys new`, or `ssh-keygen -t ed25519`"))
    }

    pub(super) fn data(&self) -> KeyData {
        KeyData::Ed25519(Ed25519PublicKey(self.0))
    }

    /// As `ssh-keygen -l` prints it: `SHA256:<base64>`.
    pub fn fingerprint(&self) -> String {
        self.data().fingerprint(ssh_key::HashAlg::Sha256).to_string()
    }

    /// The same fingerprint in hex, which can name a file.
    pub fn digest(&self) -> Digest {
        let fingerprint = self.data().fingerprint(ssh_key::HashAlg::Sha256);
        fingerprint.sha256().expect("a SHA-256 fingerprint").into()
    }

    pub(super) fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let verify = || {
            let signature = ed25519_dalek::Signature::from_slice(signature)?;
            ed25519_dalek::VerifyingKey::from_bytes(&self.0)?.verify_strict(message, &signature)
        };
        verify().is_ok()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&ssh_key::PublicKey::from(self.data()).to_openssh().map_err(|_| fmt::Error)?)
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for PublicKey {
    type Error = String;

    fn try_from(line: String) -> Result<Self, String> {
        Self::parse(&line).map(|(key, _)| key).map_err(|finding| finding.cause)
    }
}
