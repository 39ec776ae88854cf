//! Writing and editing the files of injection cases.

pub mod case_edit;
pub mod case_yaml;
pub mod new_case;
