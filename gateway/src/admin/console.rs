//! The console's files. They hold no secret: all that the console shows comes from the JSON API.

use axum::{Router, response::Redirect, routing::get};
use http::header::CONTENT_TYPE;

use super::Backends;
use crate::theme::media_type;

macro_rules! files {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../console/", $name)))),+] };
}

pub fn routes() -> Router<Backends> {
    let files = files!(
        "actions.js",
        "api.js",
        "audit.js",
        "body.js",
        "candidates.js",
        "collecting.js",
        "collection.js",
        "commands.js",
        "composing.js",
        "conflicts.js",
        "console.css",
        "details.js",
        "differences.js",
        "dom.js",
        "edition.js",
        "editor.js",
        "erasing.js",
        "erasures.js",
        "faults.js",
        "findings.js",
        "forgetting.js",
        "history.js",
        "index.html",
        "kept.js",
        "labels.js",
        "launch.js",
        "launches.js",
        "launching.js",
        "list.js",
        "machine.js",
        "main.js",
        "media.js",
        "members.js",
        "paged.js",
        "paragraphs.js",
        "passes.js",
        "people.js",
        "preview.js",
        "publishing.js",
        "reports.js",
        "reviewing.js",
        "reviews.js",
        "rows.js",
        "saving.js",
        "session.js",
        "splices.js",
        "standing.js",
        "strings.js",
        "terms.js",
        "toolbar.js",
        "translate.js",
        "tree.js",
        "turns.js",
        "undo.js",
        "uploads.js",
        "work.js"
    );
    let to_console = get(async || Redirect::temporary("/console/"));
    files.into_iter().fold(
        Router::new()
            .route("/", to_console.clone())
            .route("/console", to_console),
        |routes, (name, text)| {
            let path = format!("/console/{}", name.trim_end_matches("index.html"));
            routes.route(
                &path,
                get(async move || ([(CONTENT_TYPE, media_type(name))], text)),
            )
        },
    )
}
