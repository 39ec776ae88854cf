//! Tables: any file of rows as cases, and cases as a spreadsheet.

pub mod export;
pub mod import;
mod path;
mod tools;
