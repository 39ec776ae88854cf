//! `releases/LOG`: a line an entry, in the format of `sha256sum`. So this checks every manifest:
//!
//! ```sh
//! cd releases && sha256sum --check LOG
//! ```

use std::fmt;

use super::rules::LOG_INVALID;
use super::{MANIFEST_FILE, RELEASES_DIR};
use crate::Result;
use crate::case::Digest;
use crate::change::Version;
use crate::source::Files;

pub const LOG_FILE: &str = "releases/LOG";

const MAX_LOG_BYTES: u64 = 50_000_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogLine {
    /// The digest of the entry's manifest.
    pub digest: Digest,
    /// The entry's folder under `releases/`: a version, or `entries/<seq>`.
    pub dir: String,
}

impl LogLine {
    /// Every line. None if there is no log.
    pub fn read_all(files: &dyn Files) -> Result<Vec<Self>> {
        let (lines, rest) = Self::read_sound(files)?;
        if rest.is_empty() {
            return Ok(lines);
        }
        let (cause, help) = if rest.starts_with(b"<<<<<<<") {
            let help = "run `caselock undo`, which keeps the published side";
            ("two branches each added an entry", help)
        } else {
            ("this line is not `<sha256>  <version>/manifest.json`", "restore the file from git")
        };
        let number = lines.len() as u32 + 1;
        Err(LOG_INVALID.finding(cause, help).in_file(LOG_FILE).on_line(number).into())
    }

    /// The lines up to the first that is not well-formed, and the bytes from there on.
    pub fn read_sound(files: &dyn Files) -> Result<(Vec<Self>, Vec<u8>)> {
        let bytes = files.read(LOG_FILE, MAX_LOG_BYTES)?.unwrap_or_default();
        let (mut lines, mut used) = (Vec::new(), 0);
        for raw in bytes.split_inclusive(|&byte| byte == b'\n') {
            let Some(line) = Self::parse(raw, lines.len() + 1) else { break };
            lines.push(line);
            used += raw.len();
        }
        Ok((lines, bytes[used..].to_vec()))
    }

    fn parse(raw: &[u8], seq: usize) -> Option<Self> {
        let (hex, path) = str::from_utf8(raw).ok()?.strip_suffix('\n')?.split_once("  ")?;
        let dir = path.strip_suffix(MANIFEST_FILE)?.strip_suffix('/')?;
        let is_entry = Version::parse(dir).is_ok() || dir == format!("entries/{seq}");
        let digest =
            hex.parse().ok().filter(|_| !hex.bytes().any(|byte| byte.is_ascii_uppercase()))?;
        is_entry.then(|| Self { digest, dir: dir.to_owned() })
    }

    /// The entry's folder, from the suite's root.
    pub fn path(&self) -> String {
        format!("{RELEASES_DIR}/{}", self.dir)
    }

    pub fn manifest_path(&self) -> String {
        format!("{}/{MANIFEST_FILE}", self.path())
    }

    pub fn version(&self) -> Option<Version> {
        Version::parse(&self.dir).ok()
    }
}

impl fmt::Display for LogLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}  {}/{MANIFEST_FILE}", self.digest, self.dir)
    }
}
