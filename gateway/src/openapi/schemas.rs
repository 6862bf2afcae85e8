//! JSON Schema for messages, by the protobuf JSON mapping.

use anyhow::Context;
use prost_reflect::{
    DescriptorPool, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor, MethodDescriptor,
};
use serde_json::{Map, Value, json};

pub const PROBLEM: &str = "Problem";

/// An answer has every field that cannot be absent. A request needs only those that its proto calls required.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Answer,
    Request,
}

/// Collects the schemas that a description refers to.
pub struct Schemas {
    pool: DescriptorPool,
    components: Map<String, Value>,
}

pub fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

/// The comment above a message, field or method, on one line.
pub fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let source = &file.file_descriptor_proto().source_code_info;
    let mut locations = source.iter().flat_map(|source| &source.location);
    let found = locations.find(|location| location.path == path);
    let text = found.map_or("", |location| location.leading_comments());
    Vec::from_iter(text.split_whitespace()).join(" ")
}

pub fn is_required_in_request(field: &FieldDescriptor) -> bool {
    comment(&field.parent_file(), field.path()).starts_with("Required")
}

fn described(mut schema: Value, description: String) -> Value {
    if !description.is_empty() {
        schema["description"] = description.into();
    }
    schema
}

impl Schemas {
    pub fn new() -> anyhow::Result<Self> {
        let mut schemas = Self {
            pool: DescriptorPool::decode(diptych_proto::DESCRIPTORS)?,
            components: Map::new(),
        };
        schemas.add_problem()?;
        Ok(schemas)
    }

    pub fn into_components(self) -> Map<String, Value> {
        self.components
    }

    pub fn message(&self, name: &str) -> anyhow::Result<MessageDescriptor> {
        self.pool
            .get_message_by_name(&format!("diptych.v1.{name}"))
            .with_context(|| format!("no message is named {name}"))
    }

    /// Each RPC has a request message of its own.
    pub fn rpc_taking(&self, request: &str) -> anyhow::Result<MethodDescriptor> {
        self.pool
            .services()
            .flat_map(|service| Vec::from_iter(service.methods()))
            .find(|method| method.input().name() == request)
            .with_context(|| format!("no RPC takes {request}"))
    }

    pub fn answer(&mut self, message: &MessageDescriptor) -> Value {
        self.add(message, Direction::Answer, &[])
    }

    /// `outside` are the fields that come from the path or a header.
    pub fn request(&mut self, message: &MessageDescriptor, outside: &[&str]) -> Value {
        self.add(message, Direction::Request, outside)
    }

    fn add(
        &mut self,
        message: &MessageDescriptor,
        direction: Direction,
        outside: &[&str],
    ) -> Value {
        let name = match direction {
            Direction::Request if !message.name().ends_with("Request") => {
                format!("{}Input", message.name())
            }
            _ => message.name().to_owned(),
        };
        if !self.components.contains_key(&name) {
            // A message may contain itself.
            self.components.insert(name.clone(), Value::Null);
            let schema = self.object(message, direction, outside);
            self.components.insert(name.clone(), schema);
        }
        reference(&name)
    }

    fn object(
        &mut self,
        message: &MessageDescriptor,
        direction: Direction,
        outside: &[&str],
    ) -> Value {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for field in message.fields() {
            if outside.contains(&field.name()) {
                continue;
            }
            let is_required = match direction {
                Direction::Answer => !field.supports_presence(),
                Direction::Request => is_required_in_request(&field),
            };
            if is_required {
                required.push(field.json_name().to_owned());
            }
            properties.insert(field.json_name().into(), self.field(&field, direction));
        }
        let mut schema =
            json!({ "type": "object", "properties": properties, "required": required });
        // An answer may gain fields in a later release.
        if direction == Direction::Request {
            schema["additionalProperties"] = false.into();
        }
        described(schema, comment(&message.parent_file(), message.path()))
    }

    pub fn field(&mut self, field: &FieldDescriptor, direction: Direction) -> Value {
        let schema = match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                let values = self.value(entry.map_entry_value_field().kind(), direction);
                json!({ "type": "object", "additionalProperties": values })
            }
            kind if field.is_list() => {
                json!({ "type": "array", "items": self.value(kind, direction) })
            }
            kind => self.value(kind, direction),
        };
        described(schema, comment(&field.parent_file(), field.path()))
    }

    fn value(&mut self, kind: Kind, direction: Direction) -> Value {
        match kind {
            Kind::Message(message) => self.add(&message, direction, &[]),
            Kind::Bool => json!({ "type": "boolean" }),
            Kind::Uint32 | Kind::Fixed32 => {
                json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX })
            }
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => {
                json!({ "type": "integer", "minimum": i32::MIN, "maximum": i32::MAX })
            }
            Kind::Float | Kind::Double => json!({ "type": "number" }),
            Kind::Bytes => json!({ "type": "string", "contentEncoding": "base64" }),
            // The mapping writes these as strings too.
            Kind::String
            | Kind::Enum(_)
            | Kind::Int64
            | Kind::Sint64
            | Kind::Sfixed64
            | Kind::Uint64
            | Kind::Fixed64 => json!({ "type": "string" }),
        }
    }

    /// The members of RFC 9457, the reason, and whichever fields of `ErrorDetail` apply.
    fn add_problem(&mut self) -> anyhow::Result<()> {
        let mut schema = self.object(&self.message("ErrorDetail")?, Direction::Answer, &[]);
        let members = [
            ("type", "string", "Always about:blank."),
            ("title", "string", "The name of the status."),
            ("status", "integer", "The HTTP status."),
            ("reason", "string", "A stable word for programs."),
            ("detail", "string", "A sentence for people."),
        ];
        for (name, kind, description) in members {
            schema["properties"][name] = json!({ "type": kind, "description": description });
        }
        schema["required"] = json!(members.map(|(name, ..)| name));
        schema["description"] = "An RFC 9457 problem document.".into();
        self.components.insert(PROBLEM.into(), schema);
        Ok(())
    }
}
