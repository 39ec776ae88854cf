//! What the tools' folders share: an import's request and account, and an export's trials.

mod account;
mod foreign_case;
pub mod recorded;
pub mod replay;
mod request;
mod trials;

pub use account::{Account, Fate};
pub use foreign_case::{ForeignCase, Labels, is_secret, made_id};
pub use request::{ImportFormat, Request, Side, read_rows, source_rows};
pub use trials::{DEFAULT_REPEATS, Export, Item, Limit, MANIFEST_FILE, Tag, Tool};
