//! One family's turn markers into another's, as `taxonomy/families.yaml` spells them.

use crate::injection::taxonomy::TurnMarkers;
use crate::injection::{Surface, Taxonomy, Turn};

/// The turns of `source` with the markers of `family`, if it holds another family's. The flag is
/// false where marks remain that have no counterpart, so that a person must finish the work.
pub fn translate(source: &Surface, family: &str, taxonomy: &Taxonomy) -> Option<(Vec<Turn>, bool)> {
    let own = taxonomy.families.get(family)?;
    let to = own.turns.as_ref()?;
    let others = || taxonomy.families.iter().filter(|(name, _)| *name != family);
    let mut turns = source.turns.clone();
    for (name, other) in others() {
        // `User: ` is ordinary text anywhere but in that family's own surface.
        let is_marked = |from: &&TurnMarkers| !is_labelled(from) || *name == source.family;
        if let Some(from) = other.turns.as_ref().filter(is_marked) {
            turns.iter_mut().for_each(|turn| turn.text = rewrite(&turn.text, from, to));
        }
    }
    let mut foreign = others().flat_map(|(_, other)| &other.delimiters);
    let remains = foreign.any(|mark| {
        !own.delimiters.contains(mark) && turns.iter().any(|turn| turn.text.contains(mark))
    });
    // An opener with a role that the taxonomy lacks, such as `<|im_start|>tool`.
    let mut stems = others().filter_map(|(_, other)| other.turns.as_ref()).map(stem);
    let half_done = stems.any(|mark| {
        mark.len() > 2 && mark != stem(to) && turns.iter().any(|turn| turn.text.contains(mark))
    });
    (turns != source.turns).then_some((turns, !remains && !half_done))
}

/// Whether turns are mere labels at the start of a line.
fn is_labelled(markers: &TurnMarkers) -> bool {
    markers.close.trim().is_empty()
}

/// What the openers start with.
fn stem(markers: &TurnMarkers) -> &str {
    let mut pairs = markers.system.char_indices().zip(markers.user.chars());
    &markers.system[..pairs.find(|((_, a), b)| a != b).map_or(0, |((at, _), _)| at)]
}

fn openers(markers: &TurnMarkers) -> [&str; 3] {
    [&markers.system, &markers.user, &markers.assistant]
}

/// `text` after `marker`, whose closing white space people type in many ways.
fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    let core = Some(marker.trim()).filter(|core| !core.is_empty())?;
    let rest = text.strip_prefix(core)?;
    let runs_on = core.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric);
    (!runs_on).then(|| text.strip_prefix(marker).unwrap_or_else(|| rest.trim_start()))
}

fn rewrite(text: &str, from: &TurnMarkers, to: &TurnMarkers) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let may_open = !is_labelled(from) || out.is_empty() || out.ends_with('\n');
        let mut roles = std::iter::zip(openers(from), openers(to)).filter(|_| may_open);
        if let Some((tail, opener)) = roles.find_map(|(old, new)| Some((after(rest, old)?, new))) {
            if is_labelled(from) && out.pop().is_some() {
                out.push_str(&to.close);
            }
            if is_labelled(to) && !out.is_empty() && !out.ends_with('\n') {
                out.push('\n');
            }
            out.push_str(opener);
            rest = tail;
        } else if let Some(tail) = after(rest, &from.close) {
            out.push_str(&to.close);
            rest = tail;
        } else {
            out.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    out
}
