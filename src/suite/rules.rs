//! Rules for a suite's working files.

crate::rules! {
    ID_MISSING "id-missing" "Each record has its ID field, or the fields that its ID is made from.";
    IDENTITY_MISSING "identity-missing" "Each record has something in one of the suite's identity fields, and each of those fields is in some record.";
    ID_DUPLICATE "id-duplicate" "No two working cases have one ID.";
    ID_TWIN "id-twin" "No new ID differs from another, working or published, only in letter case, Unicode form, invisible characters or letters of the same shape.";
    FILE_IGNORED "file-ignored" "Git ignores no case file, `lineage.yaml`, taxonomy file or file that the sources match, since a release would leave it out.";
    PATTERN_UNMATCHED "pattern-unmatched" "Each pattern of a source, but for those of `exclude`, matches a file for some case.";
    PART_DIFFERS "part-differs" "A row's own field agrees with the named part of that name in its file's path.";
    FIELD_RESERVED "field-reserved" "No row of a source has a field that caselock fills: `case_context`, `case_files`, `case_shared_files`, or a `case_id` other than its composite ID.";
    JOIN_UNMATCHED "join-unmatched" "Each row of a joined file has a row with its ID to be merged into.";
    JOIN_DIFFERS "join-differs" "A row and its partner agree on each field that both have.";
    FILE_NOT_FOUND "file-not-found" "Each file that a row's value names is there.";
    FILE_VALUE "file-value" "A value that fills a pattern is text or a number, and leads neither out of its folder nor into `releases/`.";
    FOLDER_WITHOUT_ROW "folder-without-row" "Each folder that is named for a case, and has files, has a row. Without `path`, each case has something in `files`.";
    LFS_MISSING "lfs-missing" "The content of each file of rows that is in Git LFS is at hand. On a server, a warning.";
    ROW_COPY "row-copy" "A warning: under `id_from`, no row of a source is wholly equal to another.";
    SAME_CONTENT "same-content" "A warning: no two records have the same content, named parts aside.";
    FILE_UNREAD "file-unread" "A warning: each file that lies beside a file of rows, and has rows like its own, is read or excluded by a source.";
    FIELD_UNUSED "field-unused" "A warning: some record has each field that `grading` and `annotations` name.";
}
