//! A fetched release's files at their own paths, under `tree/`.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::remote::Remote;
use super::rules::LOCAL_EDIT;
use crate::release::Release;
use crate::release::rules::{FILE_UNSEEN, PATH_UNSAFE};
use crate::release::store::{self, ListedFiles, copy_checked, restored_path};
use crate::source::{Disk, Files, Reader, is_executable};
use crate::suite::case_files::StoredFile;
use crate::{Error, IoContext, Result, ordered_map, parallel, progress};

/// The files of a fetched folder, by their paths in it.
pub(super) type Tree = BTreeMap<String, StoredFile>;

/// Verifies the bytes and modes of the files of `release`, which is in the fetched folder `dir`.
pub(super) fn verify(dir: &Path, release: &Release) -> Result<Tree> {
    let disk = Disk::new(dir);
    let tree = release.tree()?.into_iter().map(|(path, file)| (restored_path(&path), file));
    let tree = ordered_map(tree);
    store::first_of(tree.iter().filter_map(|(path, file)| {
        let fault = match dir.join(path).symlink_metadata() {
            Err(_) => "this file was removed",
            Ok(there) if cfg!(unix) && is_executable(&there) != file.executable => {
                "this file's mode was changed"
            }
            Ok(_) => return None,
        };
        Some(LOCAL_EDIT.finding(fault, "").in_file(&**path))
    }))?;
    ListedFiles::verify(&disk, [*release]).map(|_| tree)
}

/// Where the bytes of a release's files can be had.
pub(super) struct Origin<'a> {
    pub remote: &'a Remote,
    /// The folder that was fetched before, and its verified files.
    pub earlier: Option<(&'a Path, &'a Tree)>,
}

impl Origin<'_> {
    /// Writes the files of `release` into the new fetched folder `dir`, and hashes each as it goes.
    /// What the earlier folder lacks takes one request to git, and one run of Git LFS.
    pub fn restore(&self, release: &Release, dir: &Path) -> Result<()> {
        let _task = progress::begin("Fetching the files");
        let (files, remote) = (release.case_files()?, self.remote.files());
        let tree = &files.tree;
        let mut earlier = HashMap::new();
        if let Some((dir, tree)) = self.earlier {
            earlier.extend(tree.iter().map(|(path, file)| (file.sha256, dir.join(path))));
        }
        let lacking = tree.values().filter(|file| !earlier.contains_key(&file.sha256));
        let (in_lfs, in_git): (Vec<&StoredFile>, Vec<_>) = lacking.partition(|file| file.lfs);
        remote.prefetch(&Vec::from_iter(in_git.iter().map(|it| store::path_of(it.sha256))))?;
        let unseen = |cause: &str| {
            let help = "install git-lfs, or else ask the source's maintainers to push its files";
            let cause = format!("the release has files in Git LFS, and {cause}");
            FILE_UNSEEN.finding(cause, help).unable()
        };
        let mirror = &self.remote.mirror;
        // Git LFS says the same of each file that it lacks.
        let shortened = |error: Error| unseen(&format!("{:.300}", error.findings()[0].cause));
        mirror.fetch_lfs(&in_lfs).map_err(shortened)?;

        let restore = |&(path, file): &(&String, &StoredFile)| -> Result<_> {
            let place = store::path_of(file.sha256);
            let open = |at: &Path| File::open(at).map(|input| Box::new(input) as Reader);
            let input = match earlier.get(&file.sha256) {
                Some(at) => Some(open(at).doing(format_args!("read {}", at.display()))?),
                None if file.lfs => {
                    let input = open(&mirror.lfs_path(file));
                    Some(input.map_err(|_| unseen(&format!("that did not fetch `{path}`")))?)
                }
                None => remote.open(&place)?,
            };
            let Some(input) = input else {
                return Ok(Some(release.not_stored(path, false).in_file(place)));
            };
            require_plain_name(path)?;
            let copied = create(&dir.join(restored_path(path)), file.executable)
                .and_then(|out| copy_checked(input, file, out));
            let is_it = copied.doing(format_args!("write {path}"))?;
            Ok((!is_it).then(|| release.not_stored(path, true).in_file(place)))
        };
        let faults = parallel::try_map(&Vec::from_iter(tree), restore)?;
        store::first_of(faults.into_iter().flatten())?;
        if !files.row_files.is_empty() {
            let disk = Disk::new(dir);
            let restored = Release::of(&disk, release.entry).expect("its entry is a release");
            restored.reread_row_files(&files, &release.cases()?)?;
        }
        Ok(())
    }
}

/// Other systems have such names, so a release may. Windows takes them for streams and devices.
fn require_plain_name(path: &str) -> Result<()> {
    let is_device = |name: &str| {
        let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
        let word = stem.strip_suffix(char::is_numeric).filter(|it| ["com", "lpt"].contains(it));
        word.is_some() || ["con", "prn", "aux", "nul", "conin$", "conout$"].contains(&&*stem)
    };
    if cfg!(windows) && (path.contains(':') || path.split('/').any(is_device)) {
        let cause = format!("Windows cannot have a file named `{path}`");
        return Err(PATH_UNSAFE.finding(cause, "fetch this release under WSL").unable());
    }
    Ok(())
}

/// Makes a file that is not there yet, with the mode that git would give it.
pub(super) fn create(path: &Path, executable: bool) -> io::Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if executable { 0o777 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = executable;
    options.write(true).create_new(true).open(path)
}
