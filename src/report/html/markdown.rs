//! `NOTES.md` as HTML. Its signer may have written anything, so it gets no link, image or markup.

use maud::Render;
use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag};

use super::text::{Flow, Text};

pub struct Markdown<'a>(pub &'a str);

impl Render for Markdown<'_> {
    fn render_to(&self, out: &mut String) {
        let (mut open, mut columns, mut column, mut cell) = (Vec::new(), Vec::new(), 0, "td");
        for event in Parser::new_ext(self.0, Options::ENABLE_TABLES) {
            match event {
                Event::Start(tag) => {
                    let (mut class, mut address) = ("", None);
                    let name = match tag {
                        Tag::Paragraph => "p",
                        // The page's own headings rank above these.
                        Tag::Heading { level: HeadingLevel::H1, .. } => "h3",
                        Tag::Heading { .. } => "h4",
                        Tag::List(Some(_)) => "ol",
                        Tag::List(None) => "ul",
                        Tag::Item => "li",
                        Tag::Emphasis => "em",
                        Tag::Strong => "strong",
                        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
                        Tag::Table(alignments) => {
                            (columns, class) = (alignments, " class=\"plain\"");
                            "table"
                        }
                        Tag::TableHead | Tag::TableRow => {
                            (column, cell) = (0, if tag == Tag::TableHead { "th" } else { "td" });
                            "tr"
                        }
                        Tag::TableCell => {
                            if columns.get(column) == Some(&Alignment::Right) {
                                class = " class=\"right\"";
                            }
                            column += 1;
                            cell
                        }
                        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                            address = Some(dest_url);
                            "span"
                        }
                        _ => "div",
                    };
                    out.extend(["<", name, class, ">"]);
                    open.push((name, address));
                }
                Event::End(_) => {
                    let Some((name, address)) = open.pop() else { continue };
                    address.inspect(|address| Text(&format!(" ({address})")).render_to(out));
                    out.extend(["</", name, ">"]);
                }
                Event::Code(text) => {
                    out.push_str("<code>");
                    Text(&text).render_to(out);
                    out.push_str("</code>");
                }
                Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                    Flow(&text).render_to(out);
                }
                Event::HardBreak => out.push_str("<br>"),
                _ => out.push(' '),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_images_and_markup_are_text() {
        let notes = Markdown("<script>x</script>\n\n[a](b) ![c](d) <b>&#x202E;");
        assert_eq!(
            notes.render().into_string(),
            "<pre>&lt;script&gt;x&lt;/script&gt;<i class=\"lf\"></i>\n</pre>\
             <p><span>a<bdi> (b)</bdi></span> <span>c<bdi> (d)</bdi></span> &lt;b&gt;\
             <i class=\"mark\" title=\"changes the writing direction\">U+202E</i></p>"
        );
    }
}
