//! OpenAPI 3.1 for both listeners. Paths come from the tables that also route requests, and everything about a
//! message comes from the protos, so a description cannot drift from what is served.

pub mod admin;
pub mod public;
mod schemas;

use serde_json::{Map, Value, json};

use self::schemas::Schemas;

/// The names in braces in a route's path.
fn path_parameters(path: &str) -> impl Iterator<Item = &str> {
    path.split('/')
        .filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
}

fn parameter(name: &str, place: &str, is_required: bool, mut schema: Value) -> Value {
    let description = schema
        .as_object_mut()
        .and_then(|schema| schema.remove("description"));
    let mut parameter =
        json!({ "name": name, "in": place, "required": is_required, "schema": schema });
    if let Some(description) = description {
        parameter["description"] = description;
    }
    parameter
}

fn json_content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

/// `success` is the content of a 200. Each of `failures` is a status with its meaning.
fn responses(success: Value, failures: &[(u16, &str)]) -> Value {
    let mut responses = json!({ "200": { "description": "Success.", "content": success } });
    for (status, meaning) in failures {
        let mut response = json!({
            "description": meaning,
            "content": { "application/problem+json": { "schema": schemas::reference(schemas::PROBLEM) } },
        });
        if *status == 503 {
            response["headers"] = json!({
                "Retry-After": { "description": "In seconds.", "required": true, "schema": { "type": "integer" } },
            });
        }
        responses[status.to_string()] = response;
    }
    responses
}

fn document(title: &str, about: &str, paths: Map<String, Value>, schemas: Schemas) -> Value {
    json!({
        "openapi": "3.1.0",
        "info": { "title": title, "description": about, "version": env!("CARGO_PKG_VERSION") },
        "paths": paths,
        "components": { "schemas": schemas.into_components() },
    })
}
