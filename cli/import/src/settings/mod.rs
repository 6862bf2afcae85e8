//! A generator's settings, as data, from YAML, TOML, JSON or what can be read of JavaScript.

mod script;

use anyhow::Context;
use serde_json::Value;

pub use self::script::named_export;
use crate::folder::Folder;

/// The settings in this file. One that is there but cannot be read stops the import: they may hide pages.
pub fn read(folder: &Folder, path: &str) -> anyhow::Result<Value> {
    let parse = || -> anyhow::Result<Value> {
        let text = folder.text(path).map_err(anyhow::Error::msg)?;
        Ok(match path.rsplit('.').next().unwrap_or_default() {
            "toml" => toml::from_str(&text)?,
            "json" => serde_json::from_str(&text)?,
            "yaml" | "yml" => {
                let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins, strict_booleans: true };
                serde_saphyr::from_str_with_options(&text, options)?
            }
            _ => script::default_export(folder, path),
        })
    };
    parse().with_context(|| format!("cannot read the settings in {path}"))
}

/// The settings in the first file that has this path and one of these extensions. Null if there is none.
pub fn read_any(folder: &Folder, stem: &str, extensions: &[&str]) -> anyhow::Result<Value> {
    let found = extensions
        .iter()
        .map(|extension| format!("{stem}.{extension}"))
        .find(|path| folder.has(path));
    found.map_or(Ok(Value::Null), |path| read(folder, &path))
}

/// Lays `more` over `settings`, table by table.
pub fn merge(settings: &mut Value, more: Value) {
    match (settings, more) {
        (_, Value::Null) => {}
        (Value::Object(table), Value::Object(more)) => {
            for (key, value) in more {
                merge(table.entry(key).or_insert(Value::Null), value);
            }
        }
        (settings, more) => *settings = more,
    }
}

/// Reads settings without knowing their shape. What is missing, or of another type, is empty.
pub trait Data {
    /// Follows keys that are joined by dots.
    fn at(&self, keys: &str) -> &Value {
        keys.split('.')
            .fold(self.value(), |value, key| value.key(key))
    }

    /// In any letter case.
    fn key(&self, key: &str) -> &Value {
        let found = self
            .entries()
            .find(|(own, _)| own.eq_ignore_ascii_case(key));
        found.map_or(&Value::Null, |(_, value)| value)
    }

    fn text(&self, keys: &str) -> Option<&str> {
        self.at(keys).as_str()
    }

    fn switch(&self, keys: &str) -> Option<bool> {
        let value = self.at(keys);
        value
            .as_bool()
            .or_else(|| crate::front_matter::switch(value.as_str()?))
    }

    /// One value stands for a list of one.
    fn items(&self) -> &[Value] {
        match self.value() {
            Value::Null => &[],
            Value::Array(items) => items,
            one => std::slice::from_ref(one),
        }
    }

    fn texts(&self, keys: &str) -> Vec<&str> {
        self.at(keys)
            .items()
            .iter()
            .filter_map(Value::as_str)
            .collect()
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.value().as_object().into_iter().flatten()
    }

    fn value(&self) -> &Value;
}

impl Data for Value {
    fn value(&self) -> &Value {
        self
    }
}

/// A text, number or switch as it was typed.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
