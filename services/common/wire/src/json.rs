//! Reads the protobuf JSON mapping, and names the field that is wrong.

use diptych_article::Violation;
use serde::de::DeserializeOwned;

/// No text at all is a message with nothing set.
pub fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Violation> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let mut reader = serde_json::Deserializer::from_slice(if json.trim_ascii().is_empty() {
        b"{}"
    } else {
        json
    });
    let message = serde_path_to_error::deserialize(&mut reader)
        .map_err(|error| violation(&error.path().to_string(), error.inner()))?;
    reader
        .end()
        .map(|()| message)
        .map_err(|error| violation(".", &error))
}

fn violation(path: &str, error: &serde_json::Error) -> Violation {
    // The parser's message quotes the input, which can be as long as the request.
    let why = format!("{:.300}", error.to_string());
    let field = if matches!(path, "." | "?") {
        "request"
    } else {
        path
    };
    let code = if why.starts_with("unknown field") {
        "unknown_field"
    } else {
        "malformed"
    };
    Violation::new(
        format!("{field:.200}"),
        code,
        format!("cannot be read: {why}"),
    )
    .at(error.line())
}
