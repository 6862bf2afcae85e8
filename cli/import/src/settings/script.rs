//! What a JavaScript or TypeScript module exports, as far as it is written out as literals. Nothing is run.
//!
//! A name is followed to its declaration, in the same file or one that it imports from the folder. A call of a function
//! that is declared there stands for what it returns, and any other call, such as `defineConfig({…})`, for its first
//! argument. A choice between two lists stands for all that is in either. Whatever else is computed is null.

use std::cell::Cell;

use serde_json::{Map, Value};
use tree_sitter::{Node, Parser, Tree};

use crate::{folder::Folder, paths};

const MAX_DEPTH: usize = 80;
/// Names that refer to each other can double a value with every line. Each node and 100 bytes of text is a step.
const MAX_STEPS: usize = 500_000;
const EXTENSIONS: [&str; 9] = [
    "",
    ".ts",
    ".js",
    ".mts",
    ".mjs",
    ".cjs",
    ".json",
    "/index.ts",
    "/index.js",
];

pub fn default_export(folder: &Folder, path: &str) -> Value {
    named_export(folder, path, "default")
}

pub fn named_export(folder: &Folder, path: &str, name: &str) -> Value {
    export(folder, path, name, &Cell::new(MAX_STEPS), 0).unwrap_or_default()
}

fn export(
    folder: &Folder,
    path: &str,
    name: &str,
    steps: &Cell<usize>,
    depth: usize,
) -> Option<Value> {
    let text = folder.text(path).ok()?;
    steps.set(steps.get().checked_sub(100 + text.len() / 100)?);
    if path.ends_with(".json") {
        return serde_json::from_str(&text).ok();
    }
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into())
        .ok()?;
    let tree = parser.parse(&text, None)?;
    let module = Module {
        folder,
        path,
        text: &text,
        tree: &tree,
        steps,
    };
    match name {
        "default" => module.value(module.default_export()?, depth),
        _ => module.named(name, tree.root_node(), depth),
    }
}

struct Module<'a> {
    folder: &'a Folder,
    path: &'a str,
    text: &'a str,
    tree: &'a Tree,
    steps: &'a Cell<usize>,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| child.kind() != "comment")
        .collect()
}

impl<'a> Module<'a> {
    fn source(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn default_export(&self) -> Option<Node<'a>> {
        children(self.tree.root_node())
            .into_iter()
            .find_map(|statement| match statement.kind() {
                "export_statement" if self.source(statement).starts_with("export default") => {
                    children(statement).pop()
                }
                "expression_statement" if self.source(statement).starts_with("module.exports") => {
                    statement.named_child(0)?.child_by_field_name("right")
                }
                _ => None,
            })
    }

    /// The value of a name where it is used.
    fn named(&self, name: &str, used: Node<'a>, depth: usize) -> Option<Value> {
        let scopes = std::iter::successors(Some(used), Node::parent)
            .filter(|node| matches!(node.kind(), "program" | "statement_block"));
        for statement in scopes.flat_map(children) {
            self.steps.set(self.steps.get().checked_sub(1)?);
            let statement = statement
                .child_by_field_name("declaration")
                .unwrap_or(statement);
            if statement.kind() == "import_statement"
                && let Some(exported) = self.imported_as(statement, name)
            {
                return self.import(statement.child_by_field_name("source")?, exported, depth);
            }
            let is_named = |node: &Node<'_>| {
                node.child_by_field_name("name")
                    .is_some_and(|own| self.source(own) == name)
            };
            if let Some(declared) = children(statement)
                .into_iter()
                .chain([statement])
                .find(is_named)
            {
                return self.value(
                    declared.child_by_field_name("value").unwrap_or(declared),
                    depth,
                );
            }
        }
        None
    }

    /// The other module's name for what this import calls `name`.
    fn imported_as(&self, import: Node<'a>, name: &str) -> Option<&'a str> {
        children(import.named_child(0)?)
            .into_iter()
            .find_map(|part| match part.kind() {
                "identifier" => (self.source(part) == name).then_some("default"),
                _ => children(part).into_iter().find_map(|one| {
                    let exported = one.child_by_field_name("name")?;
                    let own = one.child_by_field_name("alias").unwrap_or(exported);
                    (self.source(own) == name).then(|| self.source(exported))
                }),
            })
    }

    fn import(&self, specifier: Node<'a>, name: &str, depth: usize) -> Option<Value> {
        let specifier = self.value(specifier, depth)?;
        let stem = paths::join(
            paths::parent(self.path),
            specifier.as_str().filter(|path| path.starts_with('.'))?,
        );
        // TypeScript is imported by the name that it has once it is compiled.
        let stems = [
            &*stem,
            stem.trim_end_matches(".js").trim_end_matches(".mjs"),
        ];
        let mut candidates = stems
            .iter()
            .flat_map(|stem| EXTENSIONS.map(|extension| format!("{stem}{extension}")));
        export(
            self.folder,
            &candidates.find(|path| self.folder.has(path))?,
            name,
            self.steps,
            depth,
        )
    }

    fn value(&self, node: Node<'a>, depth: usize) -> Option<Value> {
        self.steps.set(
            self.steps
                .get()
                .checked_sub(1)
                .filter(|_| depth < MAX_DEPTH)?,
        );
        let depth = depth + 1;
        let field = |name: &str| self.value(node.child_by_field_name(name)?, depth);
        match node.kind() {
            "true" | "false" | "number" => serde_json::from_str(self.source(node)).ok(),
            "string" | "template_string" => self.string(node, depth).map(Value::from),
            "array" => Some(
                children(node)
                    .into_iter()
                    .flat_map(|item| self.items(item, depth))
                    .collect(),
            ),
            "object" => Some(
                Map::from_iter(
                    children(node)
                        .into_iter()
                        .filter_map(|member| self.members(member, depth))
                        .flatten(),
                )
                .into(),
            ),
            "identifier" | "shorthand_property_identifier" => {
                self.named(self.source(node), node, depth)
            }
            "member_expression" => field("object")?
                .get(self.source(node.child_by_field_name("property")?))
                .cloned(),
            "parenthesized_expression"
            | "as_expression"
            | "satisfies_expression"
            | "await_expression"
            | "spread_element"
            | "return_statement" => self.value(*children(node).first()?, depth),
            "arrow_function" | "function_declaration" | "function_expression" => field("body"),
            "statement_block" => self.value(
                children(node)
                    .into_iter()
                    .find(|statement| statement.kind() == "return_statement")?,
                depth,
            ),
            "ternary_expression" => {
                let mut either = field("consequence")?.as_array()?.clone();
                let other = field("alternative")?;
                let more = other
                    .as_array()?
                    .iter()
                    .filter(|item| !either.contains(item));
                either.extend(more.cloned().collect::<Vec<_>>());
                Some(either.into())
            }
            "call_expression" => self.call(node, depth),
            _ => None,
        }
    }

    fn call(&self, call: Node<'a>, depth: usize) -> Option<Value> {
        let function = call.child_by_field_name("function")?;
        let arguments = children(call.child_by_field_name("arguments")?);
        match self.source(function) {
            "require" => self.import(*arguments.first()?, "default", depth),
            "require.resolve" => self.value(*arguments.first()?, depth),
            _ if function.kind() != "identifier" => None,
            _ => self.value(function, depth).or_else(|| {
                self.value(*arguments.first()?, depth)
                    .filter(Value::is_object)
            }),
        }
    }

    fn string(&self, node: Node<'a>, depth: usize) -> Option<String> {
        self.steps.set(
            self.steps
                .get()
                .checked_sub(node.byte_range().len() / 100)?,
        );
        let piece = |piece: Node<'a>| match (piece.kind(), self.source(piece)) {
            ("escape_sequence", escape) => Some(
                serde_json::from_str(&format!("\"{escape}\""))
                    .unwrap_or_else(|_| escape[1..].to_owned()),
            ),
            ("template_substitution", _) => {
                super::scalar(&self.value(piece.named_child(0)?, depth)?)
            }
            (_, text) => Some(text.to_owned()),
        };
        children(node).into_iter().map(piece).collect()
    }

    fn items(&self, item: Node<'a>, depth: usize) -> Vec<Value> {
        match self.value(item, depth) {
            Some(Value::Array(spread)) if item.kind() == "spread_element" => spread,
            value => vec![value.unwrap_or_default()],
        }
    }

    fn members(&self, member: Node<'a>, depth: usize) -> Option<Map<String, Value>> {
        let (key, value) = match member.kind() {
            "spread_element" => return self.value(member, depth)?.as_object().cloned(),
            "shorthand_property_identifier" => (member, member),
            _ => (
                member.child_by_field_name("key")?,
                member.child_by_field_name("value")?,
            ),
        };
        let key = match key.kind() {
            "string" => self.string(key, depth)?,
            _ => self.source(key).into(),
        };
        Some(Map::from_iter([(
            key,
            self.value(value, depth).unwrap_or_default(),
        )]))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn exported(files: &[(&str, &str)]) -> Value {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(root.path().join(name), text).unwrap();
        }
        default_export(&Folder::open(root.path()).unwrap(), files[0].0)
    }

    #[test]
    fn literals_are_followed_through_names_functions_and_files() {
        let main = "import { shared as s } from './shared.js'\nconst v = 2\nfunction side(): Item[] { return ['a', ...more] }\nconst more = [`v${v}`]\n\
                    export default defineConfig({ ...s, /* no */ 'side-bar': side(), base: process.env.BASE, v } satisfies Config)";
        let found = exported(&[
            ("a.ts", main),
            (
                "shared.ts",
                r"export const shared = { title: 'It\'s \u8336' }",
            ),
        ]);
        assert_eq!(
            found,
            json!({ "title": "It's 茶", "side-bar": ["a", "v2"], "base": null, "v": 2 })
        );
    }

    #[test]
    fn what_never_ends_is_given_up() {
        assert_eq!(
            exported(&[("a.js", "module.exports = require('./a')")]),
            Value::Null
        );
        let doubling: String = (1..60)
            .map(|n| format!("const a{n} = [a{0}, a{0}];", n - 1))
            .collect();
        let found = exported(&[(
            "a.js",
            &format!(
                "const a0 = 1; {doubling} export default {{ a: 1, b: a30, c: {}{} }}",
                "[".repeat(50_000),
                "]".repeat(50_000)
            ),
        )]);
        assert_eq!(found["a"], 1);
    }
}
