//! A fetched folder: a `releases/` with the whole log, and the files of one release.
//!
//! ```text
//! releases/LOG  releases/.gitattributes
//! releases/1.0.0/manifest.json  signatures/  index.jsonl, if it is a layer of the index
//! releases/1.1.0/manifest.json  signatures/  cases.jsonl  NOTES.md ...
//! tree/...     the files of its cases, at their own paths
//! ```

use std::io::Write;
use std::path::Path;

use super::Folder;
use super::rules::LOCAL_EDIT;
use super::tree::{self, Tree};
use crate::change::Version;
use crate::release::{ATTRIBUTES, ATTRIBUTES_FILE, Release, check_layout, store, verify_entry};
use crate::source::{Disk, Files, MAX_FILE_BYTES};
use crate::stored_format::{INDEX, is_shard};
use crate::trust::{LOG_FILE, Log, LogLine, MANIFEST_FILE, VerifiedEntry, signature_path};
use crate::{Error, Finding, IoContext, Result};

/// A folder that agrees with its own log, byte for byte. Whose log that is, the caller must ask.
pub(super) struct LocalCopy {
    pub log: Log,
    pub version: Version,
    /// The files that its release's manifest lists.
    pub files: Vec<String>,
    pub tree: Tree,
}

impl LocalCopy {
    /// `None` if the folder is absent or empty. Anything but an untouched copy is a local edit.
    pub fn read(root: &Path, folder: &Folder) -> Result<Option<Self>> {
        let is_link = |dir: &&Path| !dir.as_os_str().is_empty() && root.join(dir).is_symlink();
        let dir = root.join(folder);
        if folder.as_ref().ancestors().any(|dir| is_link(&dir)) || (dir.exists() && !dir.is_dir()) {
            let cause = format!("{folder} is not a folder, or is reached through a link");
            return Err(Error::usage(cause, "remove it, or choose another folder with `--out`"));
        }
        Self::verify(&dir).map_err(|error| match error {
            Error::Broken(_) => error.map(|finding| local_edit(finding, folder)),
            unable => unable,
        })
    }

    fn verify(dir: &Path) -> Result<Option<Self>> {
        let disk = &Disk::new(dir);
        let files: Vec<_> = disk.walk("")?.into_iter().map(|file| file.path).collect();
        if files.is_empty() {
            return Ok(None);
        }
        let lines = LogLine::read_all(disk)?;
        let Some(last) = lines.last() else {
            let cause = "this folder holds other files than a fetched release";
            return Err(LOCAL_EDIT.finding(cause, "").into());
        };
        let log = Log::of_lines(disk, &lines, &[last.digest])?;
        log.last().map(VerifiedEntry::require_threshold).transpose()?;
        check_layout(disk, &lines)?;

        // The release that the folder was written for has the most files beside its index.
        let present = |release: &Release| {
            let own = release.info.files.keys().filter(|name| !is_shard(name, INDEX));
            own.filter(|name| files.binary_search(&release.path(name)).is_ok()).count()
        };
        let releases = log.entries().iter().filter_map(|entry| Release::of(disk, entry));
        let Some(release) = releases.max_by_key(present) else {
            return Err(LOCAL_EDIT.finding("this folder holds no release", "").into());
        };
        verify_entry(disk, release.entry)?;
        release.verify_layers()?;
        let tree = tree::verify(dir, &release)?;
        let (inside, mut of_log) = (release.path(""), log_files(&log));
        of_log.extend([LOG_FILE, ATTRIBUTES_FILE].map(String::from));
        of_log.extend(release.paths());
        of_log.sort();
        let is_fetched = |path: &String| {
            path.starts_with(&inside)
                || tree.contains_key(path)
                || of_log.binary_search(path).is_ok()
        };
        let extra =
            |path: &String| LOCAL_EDIT.finding("this file was not fetched", "").in_file(&**path);
        store::first_of(files.iter().filter(|path| !is_fetched(path)).map(extra))?;
        let (version, files) = (release.version().clone(), release.paths());
        Ok(Some(Self { log, version, files, tree }))
    }

    /// Writes `log` and `release` into the new folder `dir`. Each path comes from a verified
    /// entry, and none from the remote's tree.
    pub fn write(dir: &Path, from: &dyn Files, log: &Log, release: &Release) -> Result<()> {
        let write = |path: &str, bytes: &[u8]| {
            let written =
                tree::create(&dir.join(path), false).and_then(|mut it| it.write_all(bytes));
            written.doing(format_args!("write {path}"))
        };
        write(LOG_FILE, log.lines().iter().map(LogLine::to_string).collect::<String>().as_bytes())?;
        write(ATTRIBUTES_FILE, ATTRIBUTES.as_bytes())?;
        for path in log_files(log).into_iter().chain(release.paths()) {
            write(&path, &from.read(&path, MAX_FILE_BYTES)?.unwrap_or_default())?;
        }
        Ok(())
    }
}

/// `finding`, which was made inside `folder`, as the consumer should see it.
pub(super) fn local_edit(finding: Finding, folder: &Folder) -> Finding {
    let help =
        format!("move what you want to keep out of {folder}, delete it, and run `caselock get`");
    Finding { rule: LOCAL_EDIT.id, help, ..finding.in_file("").under(&format!("{folder}/")) }
}

/// Each entry's manifest and signatures.
fn log_files(log: &Log) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in log.entries() {
        let signatures = entry.signed_by().map(|signer| signature_path(&signer.key));
        let names = signatures.chain([MANIFEST_FILE.to_owned()]);
        paths.extend(names.map(|name| format!("{}/{name}", entry.line().path())));
    }
    paths
}
