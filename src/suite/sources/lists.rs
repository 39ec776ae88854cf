//! From the files that patterns picked to the lists that a line names.
//!
//! Cases that have the same files in a role get one list, which is made once. So a large grader
//! costs no more beside an image for each case than it does alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use super::FileNo;
use super::select::Claim;
use crate::case::rules::LIMIT;
use crate::case::{Digest, Labelled};
use crate::source::StoredFile;
use crate::suite::CONFIG_FILE;
use crate::suite::case_files::{FileList, ListedFile, Role};
use crate::{Finding, ordered_map, parallel};

/// The most entries in all the lists of shared files together.
pub(super) const MAX_SHARED_ENTRIES: usize = 2_000_000;

pub(super) fn too_many_entries() -> Finding {
    let cause = format!(
        "the lists of shared files have more than {MAX_SHARED_ENTRIES} entries, since each list repeats the files that its cases have in common with others"
    );
    let help = "name each case's own file by its ID, as in `img/{id}.png`; or narrow the pattern for the common files, or pack them into one archive";
    LIMIT.finding(cause, help).in_file(CONFIG_FILE)
}

pub(super) type Claims = BTreeMap<FileNo, Claim>;

/// What one case picked, in each [`Layer`](super::select::Layer). Cases that picked alike have the
/// same position beside the claims.
pub(super) struct Picks<'a> {
    pub own: &'a Claims,
    pub filled: (usize, &'a Claims),
    pub fixed: (usize, &'a Claims),
    /// The files that its row comes from, which count by their values.
    pub row_files: &'a [FileNo],
}

/// The digest of a list for each role that has files.
pub(super) type ByRole = BTreeMap<&'static str, Labelled>;

/// The first item with each distinct key, and for each item which of those it has.
pub(super) fn distinct<K: Hash + Eq>(
    keys: impl IntoIterator<Item = K>,
) -> (Vec<usize>, Vec<usize>) {
    let (mut seen, mut firsts) = (HashMap::new(), Vec::new());
    let which = keys.into_iter().enumerate().map(|(at, key)| {
        *seen.entry(key).or_insert_with(|| {
            firsts.push(at);
            firsts.len() - 1
        })
    });
    let which = which.collect();
    (firsts, which)
}

/// All that decides one list of shared files.
#[derive(PartialEq, Eq, Hash)]
struct SharedList<'a> {
    role: Role,
    fixed: usize,
    /// Those of the role's fixed files that the case has in another way.
    less: BTreeSet<FileNo>,
    filled: Vec<(FileNo, &'a str)>,
}

impl<'a> Picks<'a> {
    fn role_of(&self, no: FileNo) -> Option<Role> {
        let claims =
            [self.own, self.filled.1, self.fixed.1].into_iter().filter_map(|it| it.get(&no));
        claims.map(|claim| claim.rank).min().map(|(_, role)| role)
    }

    fn with_role(&self, claims: &'a Claims, role: Role) -> impl Iterator<Item = (FileNo, &'a str)> {
        let listed = claims.iter().map(|(&no, claim)| (no, claim.listed_as.as_str()));
        listed.filter(move |(no, _)| self.role_of(*no) == Some(role))
    }

    /// What its shared patterns picked, and is its own or gives its row. A file of rows that `files`
    /// names outright stays shared, since other rows in it may be the case's few-shot examples.
    fn not_shared(&self) -> BTreeSet<FileNo> {
        let claims = |no: FileNo| {
            [self.filled.1, self.fixed.1].into_iter().filter_map(move |it| it.get(&no))
        };
        let by_values = |no: &&FileNo| claims(**no).all(|claim| claim.rank != (false, Role::Input));
        let apart = self.own.keys().chain(self.row_files.iter().filter(by_values));
        apart.copied().filter(|no| claims(*no).next().is_some()).collect()
    }

    fn shared_list(&self, role: Role, not_shared: &BTreeSet<FileNo>) -> SharedList<'a> {
        let is_fixed = |no: &FileNo| self.fixed.1.get(no).is_some_and(|claim| claim.rank.1 == role);
        let less =
            not_shared.iter().chain(self.filled.1.keys()).copied().filter(is_fixed).collect();
        let filled = self.with_role(self.filled.1, role).filter(|(no, _)| !not_shared.contains(no));
        SharedList { role, fixed: self.fixed.0, less, filled: filled.collect() }
    }
}

/// Makes lists, and keeps each by its digest.
pub(super) struct ListMaker<'a> {
    /// By position in the listing. Each file that was picked is there.
    pub stored: &'a [Option<StoredFile>],
    pub lists: BTreeMap<Digest, FileList>,
}

impl ListMaker<'_> {
    /// For each case, the lists of its own files.
    pub fn own(&mut self, cases: &[Picks]) -> Vec<ByRole> {
        let lists = parallel::map(cases, |case| {
            Role::ALL.map(|role| {
                let own = case.with_role(case.own, role);
                self.list(own.filter(|(no, _)| !case.row_files.contains(no)))
            })
        });
        let digests = self.keep(lists.into_flattened());
        digests.chunks(Role::ALL.len()).map(|digests| by_role(digests.iter().copied())).collect()
    }

    /// For each case, the lists of its shared files.
    pub fn shared(&mut self, cases: &[Picks]) -> Result<Vec<ByRole>, Finding> {
        let ways = parallel::map(cases, |case| (case.filled.0, case.not_shared()));
        let (firsts, way_of) = distinct(&ways);
        let wanted = parallel::map(&firsts, |&at| {
            Role::ALL.map(|role| (cases[at].shared_list(role, &ways[at].1), cases[at].fixed.1))
        });
        let wanted = wanted.into_flattened();
        let (firsts, list_of) = distinct(wanted.iter().map(|(list, _)| list));
        let mut fixed_files = HashMap::new();
        let mut entries = 0;
        for (list, claims) in firsts.iter().map(|&at| &wanted[at]) {
            let fixed = fixed_files.entry((list.fixed, list.role)).or_insert_with(|| {
                let of_role = claims.iter().filter(|(_, claim)| claim.rank.1 == list.role);
                Vec::from_iter(of_role.map(|(&no, claim)| (no, &*claim.listed_as)))
            });
            entries += fixed.len() - list.less.len() + list.filled.len();
        }
        if entries > MAX_SHARED_ENTRIES {
            return Err(too_many_entries());
        }
        let lists = parallel::map(&firsts, |&at| {
            let SharedList { role, fixed, less, filled } = &wanted[at].0;
            let fixed = fixed_files[&(*fixed, *role)].iter().filter(|(no, _)| !less.contains(no));
            self.list(fixed.chain(filled).copied())
        });
        let digests = self.keep(lists);
        let lists_of = |way: usize| &list_of[way * Role::ALL.len()..][..Role::ALL.len()];
        let of_way = |way| by_role(lists_of(way).iter().map(|&at| digests[at]));
        Ok(way_of.into_iter().map(of_way).collect())
    }

    /// `None` without files.
    fn list<'p>(
        &self,
        files: impl Iterator<Item = (FileNo, &'p str)>,
    ) -> Option<(Digest, FileList)> {
        let file = |no: FileNo| ListedFile::from(&self.stored[no].expect("it was hashed"));
        let list = FileList(ordered_map(files.map(|(no, path)| (path.to_owned(), file(no)))));
        (!list.0.is_empty()).then(|| (list.digest(), list))
    }

    fn keep(&mut self, lists: Vec<Option<(Digest, FileList)>>) -> Vec<Option<Digest>> {
        let digests = lists.iter().map(|list| list.as_ref().map(|(digest, _)| *digest)).collect();
        self.lists.extend(lists.into_iter().flatten());
        digests
    }
}

/// `digests` are in the order of [`Role::ALL`].
fn by_role(digests: impl Iterator<Item = Option<Digest>>) -> ByRole {
    let lists = Role::ALL.iter().zip(digests);
    ordered_map(lists.filter_map(|(role, list)| Some((role.name(), list?.labelled()))))
}
