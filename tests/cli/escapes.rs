//! A payload is inert and visible in every kind of output.

use caselock::internal::text::escape;

use crate::sandbox::Sandbox;

const PAYLOAD: &str = "![x](//e.example) <b a='\"'>&``` \u{1b}[2J\u{9b}\u{202e}\u{e0041}\r\n|";

#[test]
fn each_output_keeps_a_payload_as_text() {
    let shown = "⟨U+001B⟩[2J⟨U+009B⟩⟨U+202E⟩⟨U+E0041⟩⟨CR⟩⟨LF⟩|";
    let visible = format!("![x](//e.example) <b a='\"'>&``` {shown}");
    assert_eq!(escape::visible(PAYLOAD), visible);
    assert_eq!(escape::markdown(PAYLOAD), format!("````{visible}````"));
    assert_eq!(escape::fenced("text", &[PAYLOAD]), format!("````text\n{visible}\n````\n"));
    let xml = format!("![x](//e.example) &lt;b a=&#39;&quot;&#39;&gt;&amp;``` {shown}");
    assert_eq!(escape::xml(PAYLOAD), xml);

    let json = escape::json(&PAYLOAD);
    assert!(json.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
    assert_eq!(serde_json::from_str::<String>(&json).unwrap(), PAYLOAD);
}

#[test]
fn a_sentence_keeps_its_words_and_all_else_in_it_becomes_code() {
    for (sentence, markdown) in [
        ("It's `a`, or `b-c`.", "It's `a`, or `b-c`."),
        ("3 rows lack `id`", "3 rows lack `id`"),
        ("no `a` @all <b> `b` here", "no `a` `@all <b>` `b` here"),
        ("`a`[x](y)`b`", "`a` `[x](y)` `b`"),
        ("see www.example.com", "`see www.example.com`"),
        ("an odd ` tick", "``an odd ` tick``"),
        ("1. a list", "`1. a list`"),
        ("- a list", "`- a list`"),
        ("two\nlines", "`two⟨LF⟩lines`"),
    ] {
        assert_eq!(escape::prose(sentence), markdown);
    }
}

#[test]
fn only_plain_prose_is_left_as_running_markdown() {
    assert_eq!(escape::markdown("Don't leak (ever), café."), "Don't leak (ever), café.");
    for text in ["see www.example.com", "ask @me", "fixes #1", "a *b*", "1. item", "a :x: b"] {
        assert_eq!(escape::markdown(text), format!("`{text}`"));
    }
    assert_eq!(escape::code("`a`"), "`` `a` ``");
    assert_eq!(escape::cell(r"a|b\|c"), r"a\|b\⟨U+007C⟩c");
}

#[test]
fn a_shell_gets_one_word() {
    let sandbox = Sandbox::new();
    for word in ["plain", "", "a b", "it's", "$(echo x)`echo y`;*", "~"] {
        assert_eq!(
            sandbox.ok(&format!("printf '<%s>' {}", escape::shell(word))),
            format!("<{word}>")
        );
    }
}

#[test]
fn a_finding_spells_out_what_it_quotes() {
    let suite = Sandbox::new();
    suite.write("caselock.yaml", crate::reading::RECORDS);
    suite.write("cases/\u{202e}.json", r#"{"id": "a\u001b[2J"}"#);
    suite.sh("caselock digest").exits(1).says("`a⟨U+001B⟩[2J`").says("cases/⟨U+202E⟩.json:1");
}

/// Signed notes spell users' text by these tables, so a change here needs a new stored format.
#[test]
fn what_counts_as_hidden_or_as_prose_never_changes() {
    use caselock::internal::text::escape::{is_hidden, markdown};
    let class = |c: char| match is_hidden(c) {
        true => 0,
        false => 1 + u8::from(markdown(&format!("a{c}")).starts_with('a')),
    };
    let classes: Vec<u8> = ('\0'..'\u{40000}').map(class).collect();
    insta::assert_snapshot!(caselock::internal::case::Digest::of(classes).short(), @"90b145ec89ac008c");
}
