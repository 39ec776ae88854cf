//! Rules for a suite's working files.

crate::rules! {
    ID_MISSING "id-missing" "Each record has its ID field, or the fields that its ID is made from.";
    IDENTITY_MISSING "identity-missing" "Each record has at least one of the suite's identity fields.";
    ID_DUPLICATE "id-duplicate" "No two working cases have one ID.";
    ID_TWIN "id-twin" "No ID differs from another, working or published, only in letter case or Unicode form.";
}
