//! Rules for the log and its signatures.

crate::rules! {
    FORMAT_NEWER "format-newer" "This caselock knows the format of every entry. Exit 2.";
    LOG_INVALID "log-invalid" "Each line of `releases/LOG` is a digest, two spaces and the path of a manifest.";
    ENTRY_MISSING "entry-missing" "Each line of the log has its manifest.";
    MANIFEST_CHANGED "manifest-changed" "A manifest has the digest that the log gives for it.";
    MANIFEST_INVALID "manifest-invalid" "A manifest has the fields of its kind and no others, and fits its folder and its suite.";
    LOG_CHAIN "log-chain" "Each entry has the next number and names the digest of the one before.";
    SIGNATURE_INVALID "signature-invalid" "Each file in `signatures/` is a valid signature of this manifest, in the namespace `caselock`, named for its key.";
    NOT_A_SIGNER "not-a-signer" "Only the keys in force sign an entry, and only a key change names others.";
    THRESHOLD "threshold" "An entry has signatures from enough distinct keys. A key change meets the old threshold and the new one.";
    CHECKPOINT "checkpoint" "The log holds each checkpoint. One that does not was replaced or cut off.";
    RESET_UNVOUCHED "reset-unvouched" "A key reset is accepted only with a checkpoint at or after it.";
    KEY "key" "A key is an Ed25519 key in OpenSSH's format, which can be read and unlocked.";
}
