//! Large blobs that one command reads again and again, kept so that they need not be inflated anew.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::ObjectId;
use crate::parallel::lock;

/// A smaller blob is quick to inflate, and there may be millions of them.
const MIN_BYTES: usize = 64_000;
/// All are dropped before they come to more than this.
const MAX_BYTES: usize = 64_000_000;

/// A blob is kept from its second reading on, so a single pass costs no memory.
#[derive(Default)]
pub(super) struct RereadBlobs(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    blobs: HashMap<ObjectId, Option<Arc<[u8]>>>,
    kept_bytes: usize,
}

impl RereadBlobs {
    pub fn get_or(&self, id: ObjectId, read: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        let earlier = lock(&self.0).blobs.get(&id).cloned();
        if let Some(Some(kept)) = &earlier {
            return Some(kept.to_vec());
        }
        let bytes = read()?;
        if (MIN_BYTES..=MAX_BYTES).contains(&bytes.len()) {
            let kept: Option<Arc<[u8]>> = earlier.map(|_| Arc::from(&bytes[..]));
            let size = kept.as_ref().map_or(0, |kept| kept.len());
            let mut seen = lock(&self.0);
            if seen.kept_bytes + size > MAX_BYTES {
                *seen = Seen::default();
            }
            seen.kept_bytes += size;
            seen.blobs.insert(id, kept);
        }
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of the blobs with these numbers, each of `size` bytes, had to be read.
    fn reads(size: usize, numbers: &[u8]) -> usize {
        let (blobs, mut count) = (RereadBlobs::default(), 0);
        for &number in numbers {
            let read = || {
                count += 1;
                Some(vec![number; size])
            };
            assert!(blobs.get_or(ObjectId::from([number; 20]), read) == Some(vec![number; size]));
        }
        count
    }

    #[test]
    fn large_blobs_are_read_twice_while_they_fit() {
        assert_eq!(reads(MIN_BYTES, &[1, 2, 1, 2, 1, 2, 1]), 4);
        assert_eq!(reads(MIN_BYTES - 1, &[1, 1, 1]), 3);
        assert_eq!(reads(MAX_BYTES / 2 + 1, &[1, 1, 2, 2, 2, 1]), 5);
    }
}
