//! An export into the files of its tool.

use std::path::Path;

use super::common::{Export, MANIFEST_FILE, Tag, Tool};
use super::{inspect, promptfoo};
use crate::Result;
use crate::injection::provider::target::Target;
use crate::project::out_folder::Folder;
use crate::text::json_file;

impl Export {
    /// Writes the folder `out`, and returns the names of its files. `target` gives the pace.
    pub fn write(&self, out: &Path, target: &Target) -> Result<Vec<String>> {
        let manifest = json_file(self);
        let name = Tag::of_manifest(&manifest);
        let mut folder = Folder::create(out)?.private()?;
        match self.tool {
            Tool::Promptfoo => promptfoo::export::write(self, &name, target, &mut folder),
            Tool::Inspect => inspect::export::write(self, &name, target, &mut folder),
        }?;
        folder.add(MANIFEST_FILE, manifest)?;
        folder.finish()
    }
}
