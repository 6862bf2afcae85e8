//! Reads the protobuf JSON mapping, and names the field that is wrong.

use std::{collections::HashMap, sync::LazyLock};

use diptych_article::Violation;
use prost::Message;
use prost_types::{FileDescriptorSet, MessageOptions};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// No text at all is a message with nothing set.
pub fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Violation> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    match parse(if json.trim_ascii().is_empty() {
        b"{}"
    } else {
        json
    }) {
        // The mapping reads `null` as a field's default, and the generated code does not.
        Err(violation) if violation.description.contains("invalid type: null") => {
            let mut message: Value = parse(json)?;
            remove_null_fields(&mut message);
            parse(message.to_string().as_bytes()).map_err(|violation| Violation {
                line: None,
                ..violation
            })
        }
        parsed => parsed,
    }
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Violation> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    let message = serde_path_to_error::deserialize(&mut reader)
        .map_err(|error| violation(&error.path().to_string(), error.inner()))?;
    reader
        .end()
        .map(|()| message)
        .map_err(|error| violation(".", &error))
}

#[derive(Clone, Copy, PartialEq)]
enum FieldKind {
    Map,
    Other,
}

/// Every field of the API, under both of its spellings.
static FIELDS: LazyLock<HashMap<String, FieldKind>> = LazyLock::new(|| {
    let files = FileDescriptorSet::decode(diptych_proto::DESCRIPTORS)
        .unwrap_or_default()
        .file;
    let mut fields = HashMap::new();
    for message in files.iter().flat_map(|file| &file.message_type) {
        for field in &message.field {
            let is_map = message.nested_type.iter().any(|nested| {
                nested
                    .options
                    .as_ref()
                    .is_some_and(MessageOptions::map_entry)
                    && field.type_name().ends_with(nested.name())
            });
            let kind = if is_map {
                FieldKind::Map
            } else {
                FieldKind::Other
            };
            for name in [field.name(), field.json_name()] {
                let known = fields.entry(name.to_owned()).or_insert(kind);
                if is_map {
                    *known = kind;
                }
            }
        }
    }
    fields
});

/// A `null` in a map or a list, or under an unknown name, stays and is refused: `"editions": { "zh": null }` must
/// not quietly remove an edition.
fn remove_null_fields(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_null_fields),
        Value::Object(message) => {
            message.retain(|name, value| !(value.is_null() && FIELDS.contains_key(name)));
            for (name, value) in message {
                match value {
                    Value::Object(map) if FIELDS.get(name) == Some(&FieldKind::Map) => {
                        map.values_mut().for_each(remove_null_fields)
                    }
                    other => remove_null_fields(other),
                }
            }
        }
        _ => {}
    }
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
