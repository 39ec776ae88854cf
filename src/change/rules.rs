//! Rules between a release and those before it.

crate::rules! {
    ID_RETIRED "id-retired" "An ID that was retired or superseded stays so. Only the very same case may return, when `lineage.yaml` lists it as restored.";
    ID_REUSED "id-reused" "A published ID keeps its identity and the fields of `id_from`, judged by the fields that it was published under, unless `lineage.yaml` amends it.";
    ID_RENUMBERED "id-renumbered" "A published ID does not take content or an identity that another ID had and it never did. No amendment lets a case of the last release move to another ID with a light edit.";
    LINK_UNKNOWN "link-unknown" "A `supersedes` link leads from a working case to one that was published.";
    LINK_HELD "link-held" "A superseded case is no longer in the suite. So links cannot form a cycle.";
    VERSION_INVALID "version-invalid" "A version is `MAJOR.MINOR.PATCH`, with an optional lower-case pre-release and no build metadata.";
    VERSION_ORDER "version-order" "Versions only rise.";
    VERSION_STEP "version-step" "A version's step is at least as large as the change needs.";
    NO_CHANGE "no-change" "A release holds a case, and differs from its base or has the maintainers' own words.";
}
