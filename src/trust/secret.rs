//! Keys that can sign: a private key in this process, or a public one whose agent holds the rest.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey};

use super::rules::KEY;
use super::signature::{self, NAMESPACE, signature_path};
use super::{PublicKey, Signer};
use crate::disk::{self, Access, Existing};
use crate::{Error, Finding, IoContext, Result, source};

pub struct SecretKey {
    pub signer: Signer,
    path: PathBuf,
    /// `None` where the agent signs.
    private: Option<PrivateKey>,
}

/// The key in the user's config folder.
pub fn default_key_path() -> Result<PathBuf> {
    let config =
        std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let config = config.or_else(|| Some(std::env::home_dir()?.join(".config")));
    let config = config.ok_or_else(|| {
        Error::usage("there is no home folder to keep a key in", "pass `--key FILE`")
    })?;
    Ok(config.join("caselock").join("key"))
}

/// Refuses a key's text, plain or encoded, where its path is wanted, so that no message repeats it.
pub fn require_path(path: &Path) -> Result<()> {
    const LONGEST_NAME: usize = 255;
    let text = path.to_string_lossy();
    if path.exists() || (text.len() <= LONGEST_NAME && !text.contains("PRIVATE KEY")) {
        return Ok(());
    }
    Err(Error::usage(
        "a key's text seems to stand where the path of its file is wanted",
        "write the key to a file, and give that file's path",
    ))
}

impl SecretKey {
    /// Reads a private key, or a public one. `passphrase` is asked only for a key that is locked.
    pub fn read(path: &Path, passphrase: impl FnOnce() -> Result<String>) -> Result<Self> {
        require_path(path)?;
        let name = path.display().to_string();
        let text =
            source::read_text(&name, File::open(path).doing(format_args!("read the key {name}"))?)?;
        let in_file = |finding: Finding| finding.in_file(&*name);
        if !text.contains("PRIVATE KEY") {
            let signer = Signer::parse(&text).map_err(in_file)?;
            return Ok(Self { signer, path: path.into(), private: None });
        }
        let mut private = PrivateKey::from_openssh(text.trim()).map_err(|error| {
            let cause = format!("this is not an OpenSSH private key: {error}");
            in_file(KEY.finding(cause, "make one with `caselock keys new`"))
        })?;
        let key = PublicKey::from_data(private.public_key().key_data()).map_err(in_file)?;
        if private.is_encrypted() {
            let wrong = KEY.finding("the passphrase does not unlock this key", "try again");
            private = private.decrypt(passphrase()?).map_err(|_| in_file(wrong))?;
        }
        let signer = Signer { key, name: private.comment().to_string() };
        Ok(Self { signer, path: path.into(), private: Some(private) })
    }

    /// A new key that belongs at `path`. Nothing is written until [`SecretKey::save`].
    pub fn generate(path: &Path, name: &str) -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).doing("get random bytes")?;
        let private =
            PrivateKey::new(Ed25519Keypair::from_seed(&seed).into(), name).doing("make a key")?;
        let key = PublicKey::from_data(private.public_key().key_data())?;
        let signer = Signer { key, name: name.to_owned() };
        Ok(Self { signer, path: path.into(), private: Some(private) })
    }

    /// Writes a generated key, for its owner's eyes alone, and its `.pub` file. Replaces no key.
    pub fn save(&self) -> Result<()> {
        let (private, path) = (self.private.as_ref().expect("a generated key"), &self.path);
        let text = private.to_openssh(LineEnding::LF).doing("write the key")?;
        let public = format!("{} {}\n", self.signer.key, self.signer.name);
        let write = |path: &Path, access, existing, text: &str| {
            disk::write(path, access, existing, |out| out.write_all(text.as_bytes()))
        };
        let pub_path = path.with_added_extension("pub");
        write(path, Access::Private, Existing::Keep, &text)
            .and_then(|()| write(&pub_path, Access::Usual, Existing::Replace, &public))
            .doing(format_args!("write the key {}", path.display()))
    }

    /// The signature file for `manifest`.
    pub fn sign(&self, manifest: &[u8]) -> Result<Vec<u8>> {
        let file = match &self.private {
            Some(private) => {
                let signature = private.sign(NAMESPACE, HashAlg::Sha512, manifest);
                signature.and_then(|it| it.to_pem(LineEnding::LF)).doing("sign")?.into_bytes()
            }
            None => self.sign_with_agent(manifest)?,
        };
        signature::verify(&signature_path(&self.signer.key), &file, manifest)?;
        Ok(file)
    }

    fn sign_with_agent(&self, manifest: &[u8]) -> Result<Vec<u8>> {
        let run = || {
            let mut input = tempfile::tempfile()?;
            input.write_all(manifest)?;
            input.rewind()?;
            Command::new("ssh-keygen")
                .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
                .arg(&self.path)
                .stdin(input)
                .output()
        };
        let output = run().doing("run ssh-keygen")?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let cause =
            format!("ssh-agent did not sign: {}", String::from_utf8_lossy(&output.stderr).trim());
        let finding = KEY.finding(cause, "load the key with `ssh-add`");
        Err(finding.in_file(self.path.display().to_string()).unable())
    }
}
