//! An entry of `amended` in `lineage.yaml`.

use super::lineage::expected;
use crate::case::{CaseId, Digest, Member, Node};
use crate::source::rules::SETTING;
use crate::{Finding, suggest};

const KEYS: [&str; 3] = ["identity", "reason", "row"];
/// The index keeps the reason once for each case.
const MAX_REASON_BYTES: usize = 2000;

/// That a published ID stays with its case, whose identity was corrected.
#[derive(Debug, Clone)]
pub struct AmendmentEntry {
    /// The [short](Digest::short) digest of the one identity that this allows.
    identity: String,
    pub reason: String,
    /// Under `id_from`: the ID that the corrected row would else have.
    pub row: Option<CaseId>,
}

impl AmendmentEntry {
    /// Without an `identity`, it allows none.
    pub fn new(
        identity: Option<Digest>,
        reason: &str,
        row: Option<&CaseId>,
    ) -> Result<Self, &'static str> {
        let identity = identity.map(|digest| digest.short()).unwrap_or_default();
        match reason.trim() {
            "" => Err("an amendment needs a reason"),
            reason if reason.len() > MAX_REASON_BYTES => Err("a reason may take up to 2,000 bytes"),
            reason => Ok(Self { identity, reason: reason.to_owned(), row: row.cloned() }),
        }
    }

    pub fn binds(&self, identity: Digest) -> bool {
        self.identity == identity.short()
    }

    pub(super) fn read(entry: &Member) -> Result<Self, Finding> {
        let node = &entry.node;
        let fault = |cause: &str| {
            let help = "remove the entry, and record it with `caselock amend`";
            SETTING.finding(cause, help).on_line(entry.line)
        };
        let members = node.as_map().ok_or_else(|| fault(&expected(node, "a mapping").cause))?;
        if let Some(other) = members.iter().find(|member| !KEYS.contains(&&*member.key)) {
            let cause = format!("an amendment has no `{}`", other.key);
            return Err(SETTING.finding(cause, suggest(&other.key, KEYS)).on_line(other.line));
        }
        let [identity, reason] = ["identity", "reason"].map(|key| node.text_of(key));
        let identity = identity.ok_or_else(|| fault("an amendment needs an `identity`"))?;
        let row = node.get("row").map(CaseId::from_node).transpose()?;
        let read = Self::new(None, reason.unwrap_or_default(), row.as_ref()).map_err(fault)?;
        Ok(Self { identity: identity.to_owned(), ..read })
    }

    pub(super) fn to_node(&self) -> Result<Node, Finding> {
        let values =
            [Some(&*self.identity), Some(&self.reason), self.row.as_ref().map(CaseId::as_str)];
        let member =
            |(key, value): (&str, Option<&str>)| Some(Member::new(key, Node::text(0, value?)));
        Node::map(0, KEYS.into_iter().zip(values).filter_map(member).collect())
    }
}
