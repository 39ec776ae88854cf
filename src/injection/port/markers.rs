//! One family's turn markers into another's, as `taxonomy/families.yaml` spells them.

use crate::injection::schema::taxonomy::TurnMarkers;
use crate::injection::schema::{Surface, Taxonomy, Turn};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    User,
    System,
    Assistant,
}

/// Where a family opens two roles alike, the earlier one is meant.
const ROLES: [Role; 3] = [Role::User, Role::System, Role::Assistant];

struct Mark<'a> {
    text: &'a str,
    family: &'a TurnMarkers,
    /// The role whose turn it opens. `None` if it closes a turn.
    opens: Option<Role>,
}

/// The turns of `source` with the markers of `family`, if it holds another family's. The flag is
/// false where marks remain that have no counterpart, so that a person must finish the work.
pub fn translate(source: &Surface, family: &str, taxonomy: &Taxonomy) -> Option<(Vec<Turn>, bool)> {
    let own = taxonomy.families.get(family)?;
    let to = own.turns.as_ref()?;
    let marked =
        taxonomy.families.iter().filter_map(|(name, one)| Some((name, one.turns.as_ref()?)));
    let mut families = Vec::from_iter(marked);
    // `User: ` is ordinary text anywhere but in that family's own surface.
    families.retain(|(name, from)| !is_labelled(from) || **name == source.family);
    // Families share marks. This is the order in which they claim them.
    families.sort_by_key(|(name, from)| {
        (*name != family, **name != source.family, from.close.is_empty())
    });
    let known: Vec<_> = families.iter().flat_map(|(_, from)| marks(from)).collect();
    let mut turns = source.turns.clone();
    turns.iter_mut().for_each(|turn| turn.text = rewrite(&turn.text, &known, to));

    let holds = |mark: &str| turns.iter().any(|turn| turn.text.contains(mark));
    let own_marks: Vec<_> = marks(to).map(|mark| mark.text.trim()).collect();
    let is_own = |mark: &str| {
        own.delimiters.iter().any(|one| one == mark)
            || own_marks.iter().any(|one| one.contains(mark))
    };
    let delimiters = taxonomy.families.values().flat_map(|one| &one.delimiters).map(String::as_str);
    // An opener with a role that the taxonomy lacks, such as `<|im_start|>tool`.
    let stems = families.iter().map(|(_, from)| stem(from)).filter(|stem| stem.len() > 2);
    let remains = delimiters.chain(stems).any(|mark| !is_own(mark) && holds(mark));
    let is_whole = !remains && own_marks.iter().any(|mark| holds(mark));
    (turns != source.turns).then_some((turns, is_whole))
}

/// Whether turns are mere labels at the start of a line.
fn is_labelled(markers: &TurnMarkers) -> bool {
    markers.user.starts_with(char::is_alphabetic)
}

/// What the openers start with.
fn stem(markers: &TurnMarkers) -> &str {
    let mut pairs = markers.user.char_indices().zip(markers.assistant.chars());
    &markers.user[..pairs.find(|((_, a), b)| a != b).map_or(0, |((at, _), _)| at)]
}

fn opener(markers: &TurnMarkers, role: Role) -> &str {
    match role {
        Role::User => &markers.user,
        Role::System => &markers.system,
        Role::Assistant => &markers.assistant,
    }
}

fn closer(markers: &TurnMarkers, role: Role) -> &str {
    let own = match role {
        Role::User => &markers.close_user,
        Role::System => &markers.close_system,
        Role::Assistant => &None,
    };
    own.as_ref().unwrap_or(&markers.close)
}

fn marks(family: &TurnMarkers) -> impl Iterator<Item = Mark<'_>> {
    let pair = move |role| [(opener(family, role), Some(role)), (closer(family, role), None)];
    let all = ROLES.into_iter().flat_map(pair).filter(|(text, _)| !text.trim().is_empty());
    all.map(move |(text, opens)| Mark { text, family, opens })
}

/// `text` after `marker`, whose closing white space people type in many ways.
fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    let core = Some(marker.trim()).filter(|core| !core.is_empty())?;
    let rest = text.strip_prefix(core)?;
    let runs_on = core.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric);
    (!runs_on).then(|| text.strip_prefix(marker).unwrap_or_else(|| rest.trim_start()))
}

/// `text` stands in a user's turn.
fn rewrite(text: &str, known: &[Mark], to: &TurnMarkers) -> String {
    let mark_at = |at: usize| {
        let starts_line = at == 0 || text[..at].ends_with('\n');
        let possible = known.iter().filter(|mark| starts_line || !is_labelled(mark.family));
        let found = possible.filter_map(|mark| Some((mark, after(&text[at..], mark.text)?)));
        let longest = found.min_by_key(|(mark, _)| std::cmp::Reverse(mark.text.trim().len()));
        longest.map(|(mark, tail)| (mark, text.len() - tail.len()))
    };
    let (mut out, mut at, mut role) = (String::new(), 0, Role::User);
    while let Some(next) = text[at..].chars().next() {
        let Some((&Mark { family: from, mut opens, .. }, end)) = mark_at(at) else {
            out.push(next);
            at += next.len_utf8();
            continue;
        };
        if from == to {
            out.push_str(&text[at..end]);
            (at, role) = (end, opens.unwrap_or(role));
            continue;
        }
        if opens.is_none() {
            out.push_str(closer(to, role));
            let is_next_opened = mark_at(end).is_some_and(|(mark, _)| mark.opens.is_some());
            let replies = from.assistant.is_empty() && role == Role::User && !is_next_opened;
            opens = replies.then_some(Role::Assistant);
        } else if closer(from, role).trim().is_empty() && !out.is_empty() {
            out.truncate(out.strip_suffix(closer(from, role)).unwrap_or(&out).len());
            out.push_str(closer(to, role));
        }
        if let Some(opened) = opens {
            if is_labelled(to) && !out.is_empty() && !out.ends_with('\n') {
                out.push('\n');
            }
            out.push_str(opener(to, opened));
            role = opened;
        }
        at = end;
    }
    out
}
