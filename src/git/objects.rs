//! Objects by ID, exactly as they are stored: no replace refs, no grafts.

use std::io::Cursor;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use gix_object::{CommitRefIter, Exists, Find, FindHeader, Kind, TagRef, Write, compute_hash};
use gix_pack::cache::lru::MemoryCappedHashmap;

use super::repo::parse_id;
use super::reread::RereadBlobs;
use super::rules::OBJECT_MISSING;
use super::tree_cache::TreeCache;
use super::{ObjectId, Repo, Tree};
use crate::parallel::lock;
use crate::source::{MAX_FILE_BYTES, Reader};
use crate::{Error, IoContext, Result};

/// gix holds a whole object in memory. A blob larger than this is streamed from git.
const MAX_HELD: usize = 100_000_000;

#[derive(Default)]
pub(super) struct Objects {
    stores: Vec<PathBuf>,
    hash: gix_hash::Kind,
    /// A handle serves one thread at a time. Each set has one for each store. The number counts
    /// how often they were opened anew.
    idle: Mutex<(usize, Vec<Vec<gix_odb::Handle>>)>,
    trees: Mutex<TreeCache>,
    reread: RereadBlobs,
    /// Whether `core.sharedRepository` is set.
    is_shared: OnceLock<bool>,
    pub is_partial: OnceLock<bool>,
    /// Held while git fetches blobs. It keeps the error, if that has failed.
    pub fetching: Mutex<Option<Error>>,
}

pub struct Commit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
}

impl Objects {
    pub fn new(stores: Vec<PathBuf>, hash: gix_hash::Kind) -> Self {
        Self { stores, hash, ..Self::default() }
    }

    /// Takes note of packs that have come since the first read.
    pub fn reopen(&self) {
        let mut idle = lock(&self.idle);
        *idle = (idle.0 + 1, Vec::new());
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.search(|store| store.exists(&id).then_some(())).is_some()
    }

    /// The kind and size of an object that gix has.
    fn header(&self, id: ObjectId) -> Option<(Kind, u64)> {
        self.search(|store| store.try_header(&id).ok()?).map(|header| (header.kind, header.size))
    }

    /// An object that gix has, and that is not too large for it.
    fn held(&self, id: ObjectId, kind: Kind) -> Option<Vec<u8>> {
        match kind {
            Kind::Blob => self.reread.get_or(id, || self.inflate(id, kind)),
            _ => self.inflate(id, kind),
        }
    }

    fn inflate(&self, id: ObjectId, kind: Kind) -> Option<Vec<u8>> {
        let mut buffer = Vec::new();
        let is_found = |store: &gix_odb::Handle| {
            let data = store.try_find(&id, &mut buffer).ok()??;
            (data.kind == kind).then_some(data.data.len())
        };
        (self.search(is_found)? == buffer.len()).then_some(buffer)
    }

    /// The first store's answer. What gix cannot read, the caller asks git for.
    fn search<T>(&self, ask: impl FnMut(&gix_odb::Handle) -> Option<T>) -> Option<T> {
        let open = |path: &PathBuf| {
            let options = gix_odb::store::init::Options {
                alloc_limit_bytes: Some(MAX_HELD),
                ..Default::default()
            };
            let mut handle = gix_odb::at_opts(path, self.hash, None, options).ok()?;
            // A miss is usual with two stores, and would else list the packs again each time.
            handle.refresh_never();
            Some(handle.with_pack_cache(|| Box::new(MemoryCappedHashmap::new(32 << 20))))
        };
        let (opening, idle) = {
            let mut idle = lock(&self.idle);
            (idle.0, idle.1.pop())
        };
        let handles = idle.unwrap_or_else(|| self.stores.iter().filter_map(open).collect());
        let found = handles.iter().find_map(ask);
        let mut idle = lock(&self.idle);
        if idle.0 == opening {
            idle.1.push(handles);
        }
        found
    }
}

impl Repo {
    /// An object's kind and size.
    fn header(&self, id: ObjectId) -> Result<(Kind, u64)> {
        if let Some(header) = self.objects.header(id) {
            return Ok(header);
        }
        // In a partial clone, git fetches it.
        let ask = |flag| {
            self.git(["cat-file", flag, &id.to_string()]).text().map_err(|_| self.unread(id))
        };
        let kind = Kind::from_bytes(ask("-t")?.as_bytes()).doing("read an object's kind")?;
        Ok((kind, ask("-s")?.parse().doing("read an object's size")?))
    }

    fn object(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>> {
        let ask_git = || self.git(["cat-file", &kind.to_string(), &id.to_string()]).bytes();
        self.objects.held(id, kind).map_or_else(|| ask_git().map_err(|_| self.unread(id)), Ok)
    }

    pub(super) fn blob_size(&self, id: ObjectId) -> Result<u64> {
        self.header(id).map(|(_, size)| size)
    }

    pub(super) fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.object(id, Kind::Blob)
    }

    /// A blob's bytes, or `None` if it has more than [`MAX_FILE_BYTES`].
    pub(super) fn open_blob(&self, id: ObjectId) -> Result<Option<Reader<'static>>> {
        Ok(match self.objects.held(id, Kind::Blob) {
            Some(bytes) => Some(Box::new(Cursor::new(bytes))),
            None if self.blob_size(id)? > MAX_FILE_BYTES => None,
            None => Some(Box::new(self.git(["cat-file", "blob", &id.to_string()]).stream()?)),
        })
    }

    /// Stores `bytes` as they are, unless the repository has them.
    pub fn write_blob(&self, bytes: &[u8]) -> Result<ObjectId> {
        let Objects { stores, hash, is_shared, .. } = &self.objects;
        let id = compute_hash(*hash, Kind::Blob, bytes).doing("hash a file")?;
        if self.objects.has(id) {
            return Ok(id);
        }
        // Git knows which permissions the other users of a shared repository need.
        let ask = || !matches!(self.git(["config", "core.sharedRepository"]).answer(), Ok(None));
        if *is_shared.get_or_init(ask) {
            return parse_id(&self.git(["hash-object", "-w", "--stdin"]).input(bytes)?.text()?);
        }
        let store = gix_odb::loose::Store::at(&stores[0], *hash);
        store.write_buf_with_known_id(Kind::Blob, bytes, id).doing("write to git's object store")
    }

    pub fn has_object(&self, id: ObjectId) -> Result<bool> {
        let ask_git = || self.git(["cat-file", "-e", &id.to_string()]).answer();
        Ok(self.objects.has(id) || ask_git()?.is_some())
    }

    pub fn empty_tree(&self) -> ObjectId {
        ObjectId::empty_tree(self.objects.hash)
    }

    pub fn tree(&self, id: ObjectId) -> Result<Arc<Tree>> {
        if let Some(tree) = lock(&self.objects.trees).get(id) {
            return Ok(tree);
        }
        let bytes = if id == self.empty_tree() { Vec::new() } else { self.object(id, Kind::Tree)? };
        let tree = Arc::new(Tree::parse(id, &bytes)?);
        lock(&self.objects.trees).insert(id, tree.clone());
        Ok(tree)
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let bytes = self.object(id, Kind::Commit)?;
        let fields = || CommitRefIter::from_bytes(&bytes, self.objects.hash);
        let tree = fields().tree_id().doing(format_args!("read the commit {id}"))?;
        Ok(Commit { tree, parents: fields().parent_ids().collect() })
    }

    /// The tree of a commit. That of no commit is empty.
    pub fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        commit.map_or(Ok(self.empty_tree()), |id| Ok(self.commit(id)?.tree))
    }

    /// What an annotated tag points to, and its message. `None` for any other object.
    pub fn annotation(&self, id: ObjectId) -> Result<Option<(ObjectId, String)>> {
        if self.header(id)?.0 != Kind::Tag {
            return Ok(None);
        }
        let bytes = self.object(id, Kind::Tag)?;
        let tag = TagRef::from_bytes(&bytes, self.objects.hash)
            .doing(format_args!("read the tag {id}"))?;
        Ok(Some((tag.target(), tag.message.to_string())))
    }

    /// The commit that `id` is, or is a tag of.
    pub fn peel(&self, mut id: ObjectId) -> Result<Option<ObjectId>> {
        while let Some((target, _)) = self.annotation(id)? {
            id = target;
        }
        Ok((self.header(id)?.0 == Kind::Commit).then_some(id))
    }

    /// As [`Self::peel`], for an object that only the other side of a push may have.
    pub fn peel_if_here(&self, id: ObjectId) -> Result<Option<ObjectId>> {
        if self.has_object(id)? { self.peel(id) } else { Ok(None) }
    }

    fn unread(&self, id: ObjectId) -> Error {
        if self.mirror_of.is_none() {
            return missing_history(format!("the git object {id} cannot be read"));
        }
        let cause = format!("the remote did not send the file {id}");
        OBJECT_MISSING.finding(cause, "run the command again").unable()
    }
}

pub(super) fn missing_history(cause: String) -> Error {
    let help = "fetch the missing history, as with `git fetch --unshallow`";
    OBJECT_MISSING.finding(cause, help).unable()
}
