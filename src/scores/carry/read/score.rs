//! A score as people and harnesses write it.

use compact_str::CompactString;

use crate::Finding;
use crate::case::{Node, Value};
use crate::scores::carry::ScoreRange;
use crate::scores::carry::rules::SCORE_INVALID;
use crate::text::excerpt;

/// `None` if the value says that there is no score.
pub fn parse(node: &Node, range: ScoreRange) -> Result<Option<f64>, Finding> {
    let refuse = |cause: String, help: &str| Err(SCORE_INVALID.finding(cause, help));
    let Value::Scalar(_, typed) = &node.value else {
        return refuse(format!("the score is {}", node.describe()), "give each row one number");
    };
    let typed = typed.trim();
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let ScoreRange { least, greatest } = range;
    let of_range = |share: f64| least + share * (greatest - least);
    let score = match number(typed) {
        Some(score) => score,
        None => match CompactString::from_str_to_lowercase(typed).as_str() {
            "" | "-" | "na" | "n/a" | "#n/a" | "<na>" | "nan" | "null" | "none" | "error"
            | "errored" | "skipped" => return Ok(None),
            "true" | "yes" | "y" | "correct" | "c" | "pass" | "passed" => greatest,
            "false" | "no" | "n" | "incorrect" | "i" | "wrong" | "fail" | "failed" | "noanswer" => {
                least
            }
            "partial" => of_range(0.5),
            "p" => return refuse("`P` could be a pass or partial credit".into(), "write 1 or 0.5"),
            word => {
                let (digits, is_share) =
                    word.strip_suffix('%').map_or((word, false), |d| (d, true));
                let Some(score) = number(&digits.replacen(',', ".", 1)) else {
                    let help =
                        "write a number, `true` or `false`, or nothing if there is no result";
                    return refuse(format!("`{}` is no score", excerpt(typed)), help);
                };
                let may_be_thousands =
                    digits.split_once(',').is_some_and(|(_, end)| end.len() == 3);
                let thousands = score * 1000.0;
                if may_be_thousands && score.abs() >= 1.0 && (least..=greatest).contains(&thousands)
                {
                    let cause = format!("`{typed}` could be {score} or {thousands}");
                    return refuse(cause, "write it without a comma");
                }
                if is_share { of_range(score / 100.0) } else { score }
            }
        },
    };
    // A metric that adds floats may pass its own bound by a rounding error.
    let slack = (greatest - least) * 1e-9;
    if !(least - slack..=greatest + slack).contains(&score) {
        let cause = format!("the score `{typed}` lies outside {least} to {greatest}");
        return refuse(cause, "give the least and greatest possible score, as in `--range 0..100`");
    }
    Ok(Some(score.clamp(least, greatest)))
}

/// Whether a row's `error` says that there was one.
pub fn is_error(error: &Node) -> bool {
    let is_no = |text: &str| {
        ["false", "no", "0", "none", "null", "nan"].iter().any(|no| text.eq_ignore_ascii_case(no))
    };
    error.as_map().is_some() || (!error.is_blank() && error.as_text().is_some_and(|it| !is_no(it)))
}
