//! Equal values give one digest, and different values two.

use crate::sandbox::Sandbox;

#[test]
fn the_digest_is_that_of_the_sorted_canonical_lines() {
    let suite = Sandbox::new();
    suite.write("caselock.yaml", "name: qa\nkind: records\nid: id\nidentity: []\n");
    suite.write("cases/all.yaml", "- {id: b, n: 1.0}\n- {text: no, id: a}\n");
    let by_hand =
        suite.ok(r#"printf '%s\n' '{"id":"a","text":"no"}' '{"id":"b","n":1.0}' | sha256sum"#);
    assert_eq!(suite.ok("caselock digest"), format!("sha256:{}", &by_hand[..64]));
}
