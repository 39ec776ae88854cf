//! Rules over commits and pushes.

crate::rules! {
    RELEASE_EDITED "release-edited" "No commit changes a published entry that one of its parents has: no edit, addition, deletion, rename or change of type.";
    LOG_REWRITTEN "log-rewritten" "The published lines of `releases/LOG` stay as they are. It is only appended to.";
    SUITE_REMOVED "suite-removed" "A suite with a published entry stays. It may move, whole.";
    NAME_TWIN "name-twin" "No name could be taken for a suite's own, or the publishing branch's, on a file system that ignores letter case or Unicode form.";
    NAME_CHANGED "name-changed" "On the publishing branch, a released suite has the `name` that its log has signed.";
    NAME_TAKEN "name-taken" "No two logs, on any branch, share a name, as their tags would.";
    PATH_TAKEN "path-taken" "Where a suite has published, no other `releases/` ever stands.";
    TREE_MALFORMED "tree-malformed" "A git tree in or around a suite has each name once, in order.";
    BRANCH_REWOUND "branch-rewound" "The publishing branch only moves forward.";
    BRANCH_DELETED "branch-deleted" "The publishing branch is never deleted.";
    BRANCH_UNGUARDED "branch-unguarded" "The branch that a suite publishes on is the one that the server enforces the rules on.";
    REF_RACED "ref-raced" "A push updates each ref once, from the value that the server has. Exit 2.";
    REF_MISLEADING "ref-misleading" "No pushed ref replaces an object, or has a name that git could take for the publishing branch or a release tag.";
    TAG_MOVED "tag-moved" "A valid release tag is never moved or deleted.";
    HOOK_INACTIVE "hook-inactive" "`hooks status`: git would run each of caselock's hooks.";
}
