//! A case's line for another tool, which has no use for the digests of file lists.

use super::FieldRules;
use super::case_files::{CaseFiles, Scope};
use crate::case::{Case, line};
use crate::text::json;
use crate::{IoContext, Result, grouped};

/// Puts `{"input": [PATH, …], …}` into each field for files, with `folder` before each path.
pub fn name_files(
    cases: &mut [Case],
    fields: &FieldRules,
    files: &CaseFiles,
    folder: &str,
) -> Result<()> {
    for case in cases.iter_mut().filter(|_| fields.from_sources) {
        let listed = files.of(&case.line).ok_or("their lists do not fit its line");
        let listed = listed.doing(format_args!("list the files of `{}`", case.id))?;
        for scope in Scope::ALL {
            let in_scope = listed.iter().filter(|file| file.scope == scope);
            let by_role = grouped(in_scope.map(|it| (it.role.name(), [folder, &it.path].concat())));
            if !by_role.is_empty() {
                let json = json(&by_role);
                case.line = line::with_field(&case.line, scope.field(), &json).into();
            }
        }
    }
    Ok(())
}
