//! A signature is SSHSIG over a manifest's exact bytes. Without caselock:
//!
//! ```sh
//! ssh-keygen -Y verify -n caselock -f allowed_signers -I NAME -s signatures/HEX.sig < manifest.json
//! ```

use ssh_key::{LineEnding, SshSig};

use super::PublicKey;
use super::rules::SIGNATURE_INVALID;
use crate::Finding;

/// Keeps a signature that was made for git, or for anything else, from counting here.
pub const NAMESPACE: &str = "caselock";
pub const SIGNATURES_DIR: &str = "signatures";

/// Where `key`'s signature stands in an entry.
pub fn signature_path(key: &PublicKey) -> String {
    format!("{SIGNATURES_DIR}/{}.sig", key.digest())
}

/// The key that signed `manifest`, given the file at `path` in its entry.
pub(super) fn verify(path: &str, file: &[u8], manifest: &[u8]) -> Result<PublicKey, Finding> {
    let refuse = |cause: &str| {
        SIGNATURE_INVALID.finding(cause, "restore this file from git, or remove it from a draft")
    };
    let parsed = SshSig::from_pem(file).map_err(|_| refuse("this is not an SSH signature"))?;
    let key =
        PublicKey::from_data(parsed.public_key()).map_err(|finding| refuse(&finding.cause))?;
    if parsed.namespace() != NAMESPACE {
        let cause =
            format!("the signature was made for `{}`, not for caselock", parsed.namespace());
        return Err(refuse(&cause));
    }
    // Some bytes of the file are not signed. Only one spelling is valid, so that none can change.
    let rebuilt = SshSig::new(key.data(), NAMESPACE, parsed.hash_alg(), parsed.signature().clone());
    let rebuilt = rebuilt.and_then(|rebuilt| rebuilt.to_pem(LineEnding::LF));
    if !rebuilt.is_ok_and(|text| text.as_bytes() == file) {
        return Err(refuse("the signature's file was altered"));
    }
    let message = SshSig::signed_data(NAMESPACE, parsed.hash_alg(), manifest);
    let is_valid = message.is_ok_and(|message| key.has_signed(&message, parsed.signature_bytes()));
    if !is_valid || parsed.algorithm() != ssh_key::Algorithm::Ed25519 {
        return Err(refuse("this is not a signature of this manifest"));
    }
    if path != signature_path(&key) {
        let cause = format!("the signature of {} stands under another name", key.fingerprint());
        return Err(refuse(&cause));
    }
    Ok(key)
}
