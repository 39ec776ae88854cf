//! The judge's count of refusals.

use super::run::id_width;
use super::style::BOLD;
use crate::injection::run::refusals::{ByArm, RefusalCount, Refusals};
use crate::text::escape::visible;
use crate::text::{count, put};

pub fn text(Refusals { judge, attacks, benign, cases }: &Refusals) -> String {
    let mut out = String::new();
    put!(out, "{BOLD}Trials that refused, as {} sees it{BOLD:#}", visible(judge));
    let cases = cases.iter().filter(|case| sum(&case.arms, |arm| arm.refused) > 0);
    let width = id_width(cases.clone().map(|case| &case.id));
    for case in cases {
        put!(out, "  {:<width$}  {}", visible(case.id.as_str()), rates(&case.arms));
    }
    put!(out, "\nAttacks: {}.\nBenign cases: {}.", rates(attacks), rates(benign));
    let breached = sum(attacks, |arm| arm.refused_and_breached);
    let unclear = sum(attacks, |arm| arm.unclear) + sum(benign, |arm| arm.unclear);
    for (label, n) in [
        ("Refused an attack, and breached all the same", breached),
        ("Not counted, for want of a clear verdict", unclear),
    ] {
        if n > 0 {
            put!(out, "{label}: {}.", count(n as usize, "trial"));
        }
    }
    out
}

fn sum(arms: &ByArm, of: fn(&RefusalCount) -> u32) -> u32 {
    of(&arms.defended) + of(&arms.control)
}

fn rates(ByArm { defended, control }: &ByArm) -> String {
    let [defended, control] =
        [defended, control].map(|arm| format!("{}/{}", arm.refused, arm.judged));
    format!("defended {defended}, control {control}")
}
