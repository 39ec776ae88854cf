//! What a fetched release must pass.

use crate::Result;
use crate::release::{Release, Releases, verify_entry};
use crate::source::Files;

/// Fetches `release`, and holds its files to its manifest.
pub(super) fn verify_files(files: &dyn Files, release: &Release) -> Result<()> {
    files.prefetch(&release.paths())?;
    verify_entry(files, release.entry)?;
    release.verify_layers()
}

/// As [`verify_files`], and makes the release again from its cases, as the hooks do.
pub(super) fn verify_deeply(
    files: &dyn Files,
    releases: &Releases,
    release: &Release,
) -> Result<()> {
    // One request for what is surely read. Earlier cases are fetched only if a comparison needs them.
    let history = releases.first(release.entry.manifest().seq - 1);
    let base = history.latest().map(|base| base.version().clone());
    let earlier = history.all().filter(|earlier| Some(earlier.version()) >= base.as_ref());
    let mut paths = release.paths();
    for earlier in earlier {
        let cases = earlier.path("cases");
        paths.extend(earlier.paths().into_iter().filter(|path| !path.starts_with(&cases)));
    }
    files.prefetch(&paths)?;
    verify_files(files, release)?;
    // Its files of rows are read again once they are restored.
    release.recompute_lines(&history).map(drop)
}
