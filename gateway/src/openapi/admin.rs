//! The description of the admin listener's JSON API.

use diptych_article::media;
use http::Method;
use prost_reflect::MethodDescriptor;
use serde_json::{Map, Value, json};

use super::{
    document, json_content, parameter, path_parameters, responses,
    schemas::{Direction, Schemas, comment, is_required_in_request},
};
use crate::admin::{Endpoint, Payload};

const ABOUT: &str = "Saves drafts and publishes them. After a 503, or no answer, send the same request again: \
                     it changes state at most once.";

const FAILURES: [(u16, &str); 9] = [
    (400, "The request is malformed."),
    (401, "The token is missing or unknown."),
    (403, "The token lacks a permission."),
    (404, "There is no such thing."),
    (
        409,
        "A revision is stale, or the article's state does not allow this.",
    ),
    (413, "Something is over a limit."),
    (
        422,
        "The request is well formed, but cannot be carried out.",
    ),
    (
        500,
        "A fault of the service. The trace ID finds it in the logs.",
    ),
    (
        503,
        "Send the same request again. stateCommitted says what is known.",
    ),
];

pub fn describe(endpoints: &[Endpoint]) -> anyhow::Result<Value> {
    let mut schemas = Schemas::new()?;
    let mut paths = Map::new();
    for endpoint in endpoints {
        let rpc = schemas.rpc_taking(endpoint.request)?;
        let of_path = paths.entry(endpoint.path).or_insert(json!({}));
        of_path[endpoint.method.as_str().to_lowercase()] = operation(endpoint, &rpc, &mut schemas);
    }
    let mut document = document("Diptych admin API", ABOUT, paths, schemas);
    document["components"]["securitySchemes"] =
        json!({ "token": { "type": "http", "scheme": "bearer" } });
    document["security"] = json!([{ "token": [] }]);
    Ok(document)
}

fn operation(endpoint: &Endpoint, rpc: &MethodDescriptor, schemas: &mut Schemas) -> Value {
    let success = match endpoint.payload {
        Payload::FileOut => Value::from_iter(media::TYPES.iter().map(|(_, of)| (*of, json!({})))),
        Payload::Json | Payload::FileIn => json_content(schemas.answer(&rpc.output())),
    };
    // Both upload routes are one RPC, and so are both routes to a launch's preview link.
    let suffix = match (endpoint.payload, &endpoint.method) {
        (Payload::FileIn, &Method::PUT) => "ByHash",
        _ if endpoint.path == "/v1/launches/{id}/preview-link" => "ById",
        _ => "",
    };
    let mut operation = json!({
        "operationId": format!("{}{suffix}", rpc.name()),
        "description": comment(&rpc.parent_file(), rpc.path()),
        "tags": [rpc.parent_service().name()],
        "parameters": parameters(endpoint, rpc, schemas),
        "responses": responses(success, &FAILURES),
    });
    if endpoint.payload == Payload::FileIn {
        let file = json!({ "schema": { "type": "string", "format": "binary" } });
        operation["requestBody"] =
            json!({ "required": true, "content": { "application/octet-stream": file } });
    } else if has_body(endpoint) {
        let content = json_content(schemas.request(&rpc.input(), endpoint.outside));
        operation["requestBody"] = json!({ "required": true, "content": content });
    }
    operation
}

fn has_body(endpoint: &Endpoint) -> bool {
    endpoint.method == Method::POST || endpoint.method == Method::PUT
}

fn parameters(endpoint: &Endpoint, rpc: &MethodDescriptor, schemas: &mut Schemas) -> Vec<Value> {
    let mut parameters = Vec::new();
    for field in rpc.input().fields() {
        let name = field.json_name();
        let mut schema = || schemas.field(&field, Direction::Request);
        if path_parameters(endpoint.path).any(|in_path| in_path == name) {
            parameters.push(parameter(name, "path", true, schema()));
        } else if endpoint.outside.contains(&field.name()) {
            parameters.push(parameter("Idempotency-Key", "header", false, schema()));
        } else if !has_body(endpoint) || endpoint.payload == Payload::FileIn && name == "name" {
            let is_required = is_required_in_request(&field);
            parameters.push(parameter(name, "query", is_required, schema()));
        }
    }
    parameters
}
