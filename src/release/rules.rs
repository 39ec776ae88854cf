//! Rules for what stands under `releases/`, and for release tags.

crate::rules! {
    FILE_CHANGED "file-changed" "Each file of a release has the digest that its manifest, or its tree, gives.";
    FILE_MISSING "file-missing" "Each file that a manifest, or a release's tree, lists is there.";
    FILE_EXTRA "file-extra" "An entry holds no file that its manifest does not list, and `releases/files/` none that no release lists.";
    FILE_UNSEEN "file-unseen" "`verify --deep` and `get` can hash each file that only Git LFS holds. Exit 2.";
    PATH_UNSAFE "path-unsafe" "A case's files can be restored on any disk: no path leaves the folder, enters `.git`, or differs from another only in letter case or Unicode form.";
    FILE_TYPE "file-type" "Everything under `releases/` is a plain file or a folder, as it should be: not executable, a link, a submodule or an LFS pointer.";
    RELEASE_NAME "release-name" "`releases/` holds only `LOG`, `.gitattributes`, `entries/`, `files/` and folders named exactly as a version.";
    ENTRY_UNLISTED "entry-unlisted" "Each entry has its line in the log.";
    ATTRIBUTES "attributes" "`releases/.gitattributes` has its fixed text, which keeps git from rewriting released bytes. `check` and `tag` also refuse `export-ignore` on `releases/` itself.";
    RELEASE_INVALID "release-invalid" "A release's files are what its cases and the releases before it give.";
    YANKED "yanked" "A release that is asked for by its version is not yanked.";
    REDACTED "redacted" "Redacted text is not asked for, and is in no working case or later release. A locked release takes a redaction only with `get --update`.";
    REDACTION_INVALID "redaction-invalid" "A redaction takes out the lines that it names and the files that only they use, and changes nothing else.";
    TAG_INVALID "tag-invalid" "A release tag is annotated, carries the manifest's digest, and is on a commit that has the release.";
    TAG_OFF_BRANCH "tag-off-branch" "A release tag is on the publishing branch, and names a release that is there.";
    UNCOMMITTED "uncommitted" "What is released is committed first.";
    DRAFT_PENDING "draft-pending" "A draft release is published, redone or dropped before the next is made, and is signed only while it holds the committed cases.";
    PUBLISHED "published" "A published entry is not redone or signed again.";
    SUITE_RENAMED "suite-renamed" "A suite keeps the name that its log has, but for a key reset.";
    WRONG_BRANCH "wrong-branch" "A release is tagged on the publishing branch.";
}
