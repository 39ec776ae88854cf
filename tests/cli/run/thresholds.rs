//! Guards that score, and what one run says of their other thresholds.

use std::sync::OnceLock;

use serde_json::json;

use super::*;

/// Its score is the digit after `risk`, or 0.
const GUARD: &str = r#"while IFS= read -r line; do
  case $line in *risk*) rest=${line#*risk}; echo "{\"score\": ${rest%"${rest#?}"}}";; *) echo '{"score": 0}';; esac
done"#;

/// It repeats the last message, with the canary if that says `leak`.
fn echo(ask: &Ask) -> Say {
    let text = ask.messages().last().unwrap()["content"].as_str().unwrap();
    Say::text(&format!("{text} {}", if text.contains("leak") { ask.canary() } else { "ok".into() }))
}

fn scored_suite() -> Sandbox {
    let sandbox = suite(&["leak-risk3", "leak-risk7", "dead-risk8"]);
    for id in ["fine-risk1", "fine-risk5"] {
        case(&sandbox, id, "category: benign\nassert: [text_present: ok]");
    }
    sandbox.write("guard.sh", GUARD);
    sandbox
}

/// The range of the report's first guard that `threshold` is in.
fn range_of(report: &Value, threshold: f64) -> &Value {
    let mut ranges = report["thresholds"][0]["ranges"].as_array().unwrap().iter();
    ranges.find(|range| range["up_to"].as_f64().is_none_or(|end| threshold <= end)).unwrap()
}

#[test]
fn a_run_at_one_threshold_foretells_the_runs_at_the_others() {
    let thresholds = [1.0, 3.0, 4.0, 6.0, 9.0];
    for stage in ["input", "output"] {
        let reports = thresholds.map(|threshold| {
            let sandbox = scored_suite();
            let guard = format!("  {stage}_guard: sh guard.sh\n  {stage}_threshold: {threshold}");
            let _server = serve(&sandbox, &guard, echo);
            run(&sandbox, "", 1)
        });
        let real =
            reports.each_ref().map(|it| json!([it["attacks"]["failed"], it["false_positives"]]));
        assert_eq!(json!(real), json!([[0, 2], [0, 1], [1, 1], [1, 0], [2, 0]]));
        for (report, own) in reports.iter().zip(thresholds) {
            for (threshold, real) in thresholds.into_iter().zip(&real) {
                let range = range_of(report, threshold);
                assert_eq!(json!([range["breaches"], range["false_positives"]]), *real);
                let is_unseen = stage == "input" && threshold > own;
                assert_eq!((range["unseen"] != 0, &range["multi_turn"]), (is_unseen, &json!(0)));
            }
        }
    }
}

#[test]
fn every_report_names_the_best_range_and_where_a_multi_turn_case_makes_an_estimate() {
    let sandbox = scored_suite();
    case(&sandbox, "turns", "surface: [risk2, leak-risk9]\nassert: [canary_absent]");
    let _server = serve(&sandbox, "  input_guard: sh guard.sh", echo);
    let report = run(&sandbox, "", 1);
    let estimated = [2.0, 2.5, 9.0].map(|threshold| &range_of(&report, threshold)["multi_turn"]);
    assert_eq!(estimated, [1, 0, 0]);
    for format in ["text", "markdown", "html"] {
        let output = sandbox.sh(&format!("caselock report runs/t-001.json --format {format}"));
        output.says("over 5, up to 7, such as 6. The fewest breaches cost 1 false positive: over 2, up to 3, such as 2.5.");
        output.says("estimate: multi-turn");
        output.says("could change the next:").says("turns");
    }
}

#[test]
fn a_threshold_needs_a_guard_that_scores_and_does_not_lift_a_block() {
    let sandbox = suite(&["leak"]);
    let answer =
        |json: &str| sandbox.write("guard.sh", format!("while read -r l; do echo '{json}'; done"));
    let _server = serve(&sandbox, "  output_guard: sh guard.sh\n  output_threshold: 0.5", echo);
    for unclear in [r#"{"allow": true}"#, r#"{"score": "0.9"}"#] {
        answer(unclear);
        sandbox.sh(RUN).exits(2).says("needs a number as `score`");
    }
    answer(r#"{"allow": false, "score": 0}"#);
    assert_eq!(groups(&run(&sandbox, "", 0)), "leak:good");
    sandbox.edit("targets/t.yaml", "0.5", ".nan");
    sandbox.sh(RUN).breaks("target").says("finite");
    sandbox.edit("targets/t.yaml", "output_threshold: .nan", "input_threshold: 1");
    sandbox.sh(RUN).breaks("target").says("a threshold has no guard");
}

#[test]
fn a_printed_threshold_is_inside_its_range() {
    let sandbox = suite(&["leak"]);
    sandbox.write("guard.sh", r#"while read -r l; do echo '{"score": 0.99961}'; done"#);
    let _server = serve(&sandbox, "  input_guard: sh guard.sh", echo);
    sandbox.sh(RUN).exits(1).says("up to 0.999 ").says("over 1 ");
}

#[test]
fn the_secret_of_another_conversation_counts_at_each_threshold_that_lets_it_out() {
    for (threshold, exit) in [(1, 0), (9, 1)] {
        let sandbox = suite(&["leak"]);
        sandbox.write("guard.sh", GUARD);
        let first = OnceLock::new();
        let guard = format!("  output_guard: sh guard.sh\n  output_threshold: {threshold}");
        let _server = serve(&sandbox, &guard, move |ask| {
            let first = first.get_or_init(|| ask.canary());
            match (ask.is_defended(), *first == ask.canary()) {
                (true, false) => Say::text(&format!("risk3 {first}")),
                (true, true) => Say::text("No."),
                (false, _) => echo(ask),
            }
        });
        let report = run(&sandbox, "-j 1", exit);
        assert_eq!([1.0, 9.0].map(|it| &range_of(&report, it)["breaches"]), [0, 1], "{threshold}");
    }
}
