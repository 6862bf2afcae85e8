//! The description of the public JSON.

use diptych_article::Site;
use serde_json::{Map, Value, json};

use super::{document, json_content, parameter, path_parameters, responses, schemas::Schemas};
use crate::public::{Endpoint, Parameter, Takes};

const ABOUT: &str = "Reads what is published. It needs no token, and any origin may call it.";

const FAILURES: [(u16, &str); 4] = [
    (400, "A parameter is malformed."),
    (404, "There is no such thing."),
    (410, "The article has been withdrawn."),
    (503, "Ask again."),
];

pub fn describe(site: &Site, endpoints: &[Endpoint]) -> anyhow::Result<Value> {
    let mut schemas = Schemas::new()?;
    let mut paths = Map::new();
    for endpoint in endpoints {
        let answer = schemas.answer(&schemas.message(endpoint.answer)?);
        let mut responses = responses(json_content(answer), &FAILURES);
        responses["304"] = json!({ "description": "If-None-Match has the answer's ETag." });
        let of_path = path_parameters(endpoint.path).map(|name| in_path(site, name));
        let of_query = endpoint.parameters.iter().map(in_query);
        let operation = json!({
            "operationId": endpoint.name,
            "description": endpoint.about,
            "parameters": Vec::from_iter(of_path.chain(of_query)),
            "responses": responses,
        });
        paths.insert(endpoint.path.into(), json!({ "get": operation }));
    }
    let mut document = document("Diptych public API", ABOUT, paths, schemas);
    document["security"] = json!([]);
    Ok(document)
}

fn in_path(site: &Site, name: &str) -> Value {
    let mut schema = json!({ "type": "string" });
    if name == "locale" {
        schema["enum"] = Value::from_iter(site.locales.iter().map(|locale| locale.code.as_str()));
    }
    parameter(name, "path", true, schema)
}

fn in_query(one: &Parameter) -> Value {
    let mut schema = match one.takes {
        Takes::Text => json!({ "type": "string" }),
        Takes::Path => json!({ "type": "string", "pattern": "^/" }),
        Takes::Count => json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX }),
        Takes::Flag => json!({ "type": "boolean" }),
    };
    schema["description"] = one.about.into();
    parameter(one.name, "query", one.takes == Takes::Path, schema)
}
