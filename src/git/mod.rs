//! Git. gix reads objects and writes blobs, which is fast. The `git` program does the rest, since
//! only it knows every ref store and honours the user's hooks and signing settings.

mod blob_digests;
mod changes;
mod command;
mod config;
mod history;
mod ignore;
mod lfs;
mod locked;
mod mirror;
mod objects;
mod partial;
mod refs;
mod repo;
mod reread;
pub mod rules;
mod staging;
mod tree;
mod tree_cache;
mod url;
mod worktree;

use command::Git;
pub use config::config_in;
pub use gix_hash::ObjectId;
pub use history::CommitSummary;
pub use ignore::ignore;
pub use locked::LockedRepo;
pub use mirror::{Mirror, remote_tip};
pub use refs::Ref;
pub use repo::Repo;
pub use tree::{Tree, TreeEntry, TreeFiles};
pub use url::Url;
pub use worktree::Worktree;
