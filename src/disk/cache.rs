//! A file that only saves time. It is a checksum, and then the content.

use std::fs;
use std::path::PathBuf;

use super::program_stamp;
use crate::case::Digest;

/// The checksum also covers this build of caselock and the `grounds`. So a file that is stale,
/// damaged or cut short reads as none.
pub struct CacheFile {
    pub path: PathBuf,
    /// All else that the content rests on.
    pub grounds: String,
}

impl CacheFile {
    pub fn read(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(&self.path).ok()?;
        let (checksum, content) = bytes.split_first_chunk()?;
        (checksum == self.checksum(content)?.bytes()).then(|| content.to_vec())
    }

    pub fn read_text(&self) -> Option<String> {
        String::from_utf8(self.read()?).ok()
    }

    /// A file that cannot be written costs only time.
    pub fn write(&self, content: &[u8]) {
        if let Some(checksum) = self.checksum(content) {
            _ = self.path.parent().map(fs::create_dir_all);
            _ = fs::write(&self.path, [checksum.bytes(), content].concat());
        }
    }

    fn checksum(&self, content: &[u8]) -> Option<Digest> {
        let (build, content) = (program_stamp().ok()?, Digest::of(content));
        Some(Digest::of(format!("{content} {build} {}", self.grounds)))
    }
}
