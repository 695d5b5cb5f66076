//! Self-contained pages. [`page`] is the frame and the style of them all.

mod axis;
pub mod exploration;
mod lanes;
pub mod timeline;

use std::fs;
use std::path::Path;

use anyhow::Context;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A page loads nothing, whatever a reply or a name in it may say.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// A whole page. `page.css` has the colours for light and dark, and styles headings, cards, badges, tables and code.
pub fn page(title: &str, style: &'static str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(style)) }
            }
            body { (body) }
        }
    }
}

/// Writes a page, and makes its folder if need be.
pub fn write(file: &Path, page: Markup) -> anyhow::Result<()> {
    let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| fs::write(file, page.into_string()))
        .with_context(|| format!("cannot write {}", file.display()))
}
