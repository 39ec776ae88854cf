//! CSV and TSV, as spreadsheets save them.

use crate::reading::{records, utf16};

const CLEAN: &str = "id,q,n\n007,\"a, \"\"b\"\";\nc\",1.0\n2,no,\n";
const LINES: &str = r#"{"id":"007","n":"1.0","q":"a, \"b\";\nc"}
{"id":"2","n":"","q":"no"}"#;

#[test]
fn a_table_from_a_spreadsheet_reads_as_the_clean_one() {
    let with = |s: &str| format!("id{s}q{s}n\n007{s}\"a, \"\"b\"\";\nc\"{s}1.0\n2{s}no{s}\n");
    for table in [
        CLEAN.to_owned(),
        with(";"),
        with("\t"),
        with("|"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        format!("sep=;\n{}", with(";")),
        format!("Questions, by id;;\n\n;;\n{};;\n\n", with(";")),
        ",id,q,n,,\n,007,\"a, \"\"b\"\";\nc\",1.0,,\n,,,,,\n,\"2\",\"no\",\"\"".to_owned(),
    ] {
        assert_eq!(records("csv", &table), LINES, "{table:?}");
        assert_eq!(records("tsv", &table), LINES, "{table:?}");
    }
    assert_eq!(records("tsv", utf16(&with("\t"), u16::to_le_bytes)), LINES);
}

#[test]
fn an_ambiguous_table_is_refused_on_its_line() {
    for (table, rule, line) in [
        ("key,q\n1,a\n", "table-header", 1),
        ("\nID,q\n1,a\n", "table-header", 2),
        ("id, q\n1, a\n", "table-header", 1),
        ("\n0,z\nid,q\n1,a\n", "table-header", 2),
        ("id,q,q\n1,a,b\n", "duplicate-key", 1),
        ("id,q\n1,\"a\nb\"\n2\n", "table-row", 4),
        ("id,q\r1,a\r2\r", "table-row", 3),
        ("id,q\r\n1,a\r\n2,b,c\r\n", "table-row", 3),
        ("id,q\n1,\"a\n2,b\n", "table-row", 2),
        ("id,q\n1,\"a\" b\n", "table-row", 2),
        ("id,q\n1,a\nid,q\n2,b\n", "table-row", 3),
        ("id,q\n,a\n", "id-invalid", 2),
    ] {
        assert_eq!(records("csv", table), format!("{rule} cases/a.csv:{line}"), "{table:?}");
    }
}

#[test]
fn a_quote_inside_a_cell_is_text() {
    assert_eq!(records("tsv", "id\tq\n1\t5\" disk\n"), r#"{"id":"1","q":"5\" disk"}"#);
}
