//! The state of what stands behind a target, which no digest of the target's file can show.

use super::{Run, Trial};
use crate::injection::provider::rules::WRONG_MODEL;
use crate::injection::provider::target::Target;
use crate::injection::trial::harness::pin;
use crate::{Error, Result, sorted_unique};

impl Target {
    /// The target's own `revision`, and then each that its program `stated`, as one label.
    pub fn revision_with<'a>(&self, stated: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let own = self.revision.as_deref();
        let stated = sorted_unique(stated).into_iter().filter(|label| Some(*label) != own);
        let labels: Vec<_> = own.into_iter().chain(stated).collect();
        (!labels.is_empty()).then(|| labels.join(" + "))
    }

    pub(super) fn needs_revision(&self) -> bool {
        self.endpoints().any(|endpoint| endpoint.provider.is_application())
            || (self.defences.has_guard() && self.defences.revision.is_empty())
            || self.allow_unnamed_model
    }

    /// Checks the pin with one request, and returns the revision that a program stated in reply.
    pub(super) fn ask_revision(&self) -> Result<Option<String>> {
        match pin(self) {
            // That is a reply without a name. Another model's name is `Error::Broken`.
            Err(Error::Unable(it)) if it.rule == WRONG_MODEL.id && self.allow_unnamed_model => {
                Ok(None)
            }
            served => Ok(served?.revision),
        }
    }
}

impl Trial {
    pub(super) fn stated_revisions(&self) -> impl Iterator<Item = &str> {
        self.replies().filter_map(|reply| reply.revision.as_deref())
    }
}

impl Run {
    /// Why `earlier`, which has the same pin, digests and revision, may still be of another system.
    pub(super) fn doubt_about(&self, earlier: &Self) -> Option<&'static str> {
        if self.is_elsewhere_than(earlier) {
            return Some("the address differs, and no `revision` says that the system is the same");
        }
        (self.needs_revision && self.revision.is_none())
            .then_some("the target states no `revision`, so what stands behind it may have changed")
    }

    /// A revision names the system wherever it is served. Without one, only the address does.
    pub(super) fn is_elsewhere_than(&self, other: &Self) -> bool {
        self.revision.is_none() && self.address_digest != other.address_digest
    }
}
