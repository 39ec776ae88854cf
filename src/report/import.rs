//! The account of an import, and the worksheet that follows it.

use super::style::{BOLD, NOTE};
use crate::Place;
use crate::injection::schema::Undecided;
use crate::injection::worksheet::Applied;
use crate::interop::common::{Account, Fate};
use crate::text::escape::{short, visible};
use crate::text::{count, number, put};

/// Collapsed rows lose nothing, and hundreds of them would bury the rows that do.
const MOST_COLLAPSED: usize = 10;

pub fn account(account: &Account) -> String {
    let mut out = String::new();
    let (name, rows) = (&account.name, count(account.rows, "row"));
    let expanded = match account.expanded {
        0 => String::new(),
        more => format!(", {} when expanded", number(account.rows + more)),
    };
    let counts = account.counts.iter().filter(|(_, n)| **n > 0);
    let counts: Vec<_> =
        counts.map(|(fate, n)| format!("{} {}", number(*n), word(*fate))).collect();
    let colon = if counts.is_empty() { "" } else { ": " };
    put!(out, "{BOLD}{name}{BOLD:#}: {rows}{expanded}{colon}{}", counts.join(", "));

    for fate in [Fate::Updated, Fate::Collapsed, Fate::Dropped, Fate::LeftOut] {
        let rows = || account.outcomes.iter().filter(|one| one.fate == fate);
        let shown = if fate == Fate::Collapsed { MOST_COLLAPSED } else { usize::MAX };
        let lines = rows().take(shown).map(|one| match &one.id {
            Some(id) => at(&one.place, &format!("{id}: {}", one.detail)),
            None => at(&one.place, &one.detail),
        });
        let more = rows().count().checked_sub(shown).filter(|more| *more > 0);
        let more = more.map(|n| format!("and {} more, which `--format json` lists", number(n)));
        section(&mut out, word(fate), lines.chain(more));
    }
    let losses = account.not_carried_over.iter().map(|loss| at(&loss.place, &loss.what));
    section(&mut out, "not carried over", losses);
    let gone = if account.pruned { "and removed" } else { "and kept; `--prune` removes them" };
    let ids = account.gone.iter().map(|id| visible(id.as_str()).into_owned());
    section(&mut out, &format!("no longer in the source, {gone}"), ids);

    let fields = Undecided::ALL.into_iter().filter_map(|field| {
        let n = account.outcomes.iter().filter(|row| row.undecided.contains(&field)).count();
        (n > 0).then(|| format!("{}: {}", field.field(), count(n, "case")))
    });
    section(&mut out, "undecided, with a stand-in until the worksheet or a flag says", fields);
    out
}

fn word(fate: Fate) -> &'static str {
    match fate {
        Fate::Added => "added",
        Fate::Updated => "updated",
        Fate::Unchanged => "unchanged",
        Fate::Collapsed => "collapsed",
        Fate::Dropped => "dropped earlier",
        Fate::LeftOut => "left out",
    }
}

fn at(place: &Place, text: &str) -> String {
    format!("{}:{}  {}", visible(&place.file), place.line, short(text))
}

fn section(out: &mut String, heading: &str, lines: impl Iterator<Item = String>) {
    for (n, line) in lines.enumerate() {
        if n == 0 {
            put!(out, "\n{NOTE}{heading}{NOTE:#}");
        }
        put!(out, "  {line}");
    }
}

pub fn applied(Applied { updated, dropped, kept, open }: &Applied) -> String {
    let (dropped, open) = (number(dropped.len()), number(open.len()));
    let mut out =
        format!("{} updated, {dropped} dropped, {open} still open\n", count(updated.len(), "case"));
    let kept = kept.iter().map(|id| visible(id.as_str()).into_owned());
    let heading = "kept with the intent they had, which their group's row does not change";
    section(&mut out, heading, kept);
    out
}
