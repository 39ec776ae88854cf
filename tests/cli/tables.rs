//! CSV and TSV, as spreadsheets save them.

use crate::reading::{RECORDS, load, records, utf16};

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

#[test]
fn a_tsv_whose_quotes_may_be_text_is_refused() {
    let plain = "id\tq\n1\t\"Open\n2\tmiddle\n3\tit is 5\"\n";
    let error = load(RECORDS, "cases/a.tsv", plain).unwrap_err();
    assert!(error.findings()[0].cause.starts_with("lines 2 to 4 are one row"), "{error}");
    assert_eq!(records("tsv", "n\tid\tq\n\t1\t\"a\n\t2\tb\"\n"), "table-row cases/a.tsv:2");
    assert_eq!(records("tsv", "id\tq\n1\t\"Hi\"\n2\t5\" disk\n"), "table-row cases/a.tsv:3");
    assert_eq!(records("tsv", "id\tq\n1\t\"if a:\n\tb\"\n"), r#"{"id":"1","q":"if a:\n\tb"}"#);
    assert_eq!(records("csv", "id,q\n1,\"a\n2,b\"\n"), r#"{"id":"1","q":"a\n2,b"}"#);
}

#[test]
fn a_cell_keeps_its_crlf_unless_its_row_ends_in_one() {
    let (kept, dropped) =
        (r#"{"id":"1","q":"GET /\r\nHost: a"}"#, r#"{"id":"1","q":"GET /\nHost: a"}"#);
    for (first, last, line) in [
        ("\n", "\n", kept),
        ("\n", "", kept),
        ("\r\n", "\n", kept),
        ("\r\n", "\r\n", dropped),
        ("\r\n", "", dropped),
    ] {
        assert_eq!(records("csv", format!("id,q{first}1,\"GET /\r\nHost: a\"{last}")), line);
    }
}

/// The cells hold what could mislead whoever cuts a file between its rows.
#[test]
fn a_table_that_is_read_in_parts_gives_the_same_cases_and_lines() {
    let pieces = ["\"", "\"\"", "\n", "\n\n", ",", ",\"", "\"\n", "5\" nail", "é", "some words "];
    for (seed, end) in [(1, "\n"), (2, "\r\n"), (3, "\n\n")] {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut table, mut lines) = (format!("id,q{end}"), String::new());
        for id in 0..12_000 {
            let text = String::from_iter((0..3).map(|_| pieces[random.usize(..pieces.len())]));
            let is_plain = !text.starts_with('"') && !text.contains([',', '\n']);
            let quoted = format!("\"{}\"", text.replace('"', "\"\""));
            table += &format!("{id},{}{end}", if is_plain { &text } else { &quoted });
            lines += &format!("{}\n", serde_json::json!({"id": id.to_string(), "q": text}));
        }
        assert!(table.len() > 200_000);
        assert_eq!(records("csv", table.trim_end_matches(['\r', '\n'])), records("jsonl", &lines));

        let line = table.lines().count() + 1;
        let broken = format!("{table}short{end}x,\"a\"b{end}{}", "short\n".repeat(40_000));
        let due = format!("table-row cases/a.csv:{line}\ntable-row cases/a.csv:");
        let found = records("csv", broken);
        assert!(found.starts_with(&due) && found.lines().count() == 2, "{found}");
    }
}

#[test]
fn a_last_row_without_a_line_end_takes_that_of_the_row_before_wherever_a_part_ends() {
    let table = format!("id,q\r\n1,{}\r\n\r\r\n2,\"a\r\nb\"", "x".repeat(70_000));
    assert!(records("csv", table).ends_with(r#"{"id":"2","q":"a\nb"}"#));
}
