//! The ways in which git leaves no verdict.

crate::rules! {
    GIT "git" "A git command that caselock runs succeeds. Exit 2.";
    OBJECT_MISSING "object-missing" "Every object that a check needs can be read, in a shallow or partial clone too. Exit 2.";
}
