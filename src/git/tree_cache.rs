//! Trees that were parsed lately.

use std::collections::HashMap;
use std::sync::Arc;

use super::{ObjectId, Tree};

/// Once the trees have more entries than this, all but one are dropped.
const MAX_ENTRIES: usize = 500_000;

#[derive(Default)]
pub(super) struct TreeCache {
    trees: HashMap<ObjectId, Arc<Tree>>,
    /// How many entries `trees` have.
    entries: usize,
    /// The largest of the trees that last overflowed. It stays outside the count, or else a vast
    /// folder would be parsed anew for each folder in it.
    spared: Option<(ObjectId, Arc<Tree>)>,
}

impl TreeCache {
    pub fn get(&self, id: ObjectId) -> Option<Arc<Tree>> {
        let spared = self.spared.as_ref().filter(|(spared, _)| *spared == id);
        spared.map(|(_, tree)| tree).or_else(|| self.trees.get(&id)).cloned()
    }

    pub fn insert(&mut self, id: ObjectId, tree: Arc<Tree>) {
        // Several threads may have parsed it at once.
        if self.get(id).is_some() {
            return;
        }
        if self.entries > MAX_ENTRIES {
            self.spared = self.trees.drain().max_by_key(|(_, tree)| tree.entries.len());
            self.entries = 0;
        }
        self.entries += tree.entries.len();
        self.trees.insert(id, tree);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::tree::TreeEntry;
    use crate::source::EntryKind;

    /// The positions of those that stay, after trees of these sizes were inserted in turn.
    fn kept(sizes: &[usize]) -> Vec<usize> {
        let (mut cache, id) = (TreeCache::default(), |at| ObjectId::from([at as u8; 20]));
        let entry = TreeEntry { name: "a".into(), kind: EntryKind::File, id: id(0) };
        for (at, &size) in sizes.iter().enumerate() {
            let tree = Tree { entries: vec![entry.clone(); size], is_well_formed: true };
            cache.insert(id(at), Arc::new(tree));
        }
        (0..sizes.len()).filter(|&at| cache.get(id(at)).is_some()).collect()
    }

    #[test]
    fn one_vast_tree_stays_beside_the_small_ones() {
        let vast = MAX_ENTRIES + 1;
        assert_eq!(kept(&[1, vast, 1, 1]), [1, 2, 3]);
        assert_eq!(kept(&[vast + 1, vast, vast, 1, 1]), [2, 3, 4]);
    }
}
