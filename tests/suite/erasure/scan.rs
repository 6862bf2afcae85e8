//! Looks for a word wherever a site keeps anything. It reads the stores directly, and unpacks what is compressed.

use std::{collections::BTreeSet, fs, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD};
use diptych_tests::*;
use futures_util::TryStreamExt;
use mongodb::bson::{Bson, doc};
use rusqlite::{Connection, types::ValueRef};
use serde_json::Value;
use tantivy::{TantivyDocument, schema::Value as _};

/// Each place that has the word, such as `history: a/revision 0000000001`.
pub type Places = BTreeSet<String>;

/// Whether the bytes have the word, as they are or once zstd has unpacked them.
pub fn has(bytes: &[u8], word: &str) -> bool {
    let is_plain = bytes.windows(word.len()).any(|at| at == word.as_bytes());
    is_plain || !bytes.is_empty() && zstd::decode_all(bytes).is_ok_and(|plain| has(&plain, word))
}

/// Every collection or table, and every Redis key.
pub async fn stores(site: &Site, word: &str) -> Places {
    let Some(mongo) = &site.mongo else {
        return tables(&database(site), word);
    };
    let mut places = collections(mongo, word).await;
    for node in site.redis().nodes() {
        places.extend(keys(node, word).await);
    }
    places
}

async fn collections(mongo: &Mongo, word: &str) -> Places {
    let database = mongo.client().await.database("diptych");
    let mut places = Places::new();
    for name in database.list_collection_names().await.unwrap() {
        let collection = database.collection::<mongodb::bson::Document>(&name);
        let mut documents = collection.find(doc! {}).await.unwrap();
        while let Some(document) = documents.try_next().await.unwrap() {
            let id = document.get("_id").unwrap();
            let id = id.as_str().map_or_else(|| id.to_string(), Into::into);
            let fields = document.iter().filter(|(_, value)| bson_has(value, word));
            places.extend(fields.map(|(field, _)| format!("{name}: {id}, in {field}")));
        }
    }
    places
}

fn bson_has(value: &Bson, word: &str) -> bool {
    match value {
        Bson::String(text) => text.contains(word),
        Bson::Binary(binary) => has(&binary.bytes, word),
        Bson::Array(items) => items.iter().any(|item| bson_has(item, word)),
        Bson::Document(fields) => fields
            .iter()
            .any(|(name, value)| name.contains(word) || bson_has(value, word)),
        _ => false,
    }
}

async fn keys(redis: &Redis, word: &str) -> Places {
    let client = redis::Client::open(redis.own_url()).unwrap();
    let mut connection = client.get_multiplexed_async_connection().await.unwrap();
    let mut places = Places::new();
    for key in redis.run::<Vec<String>>("KEYS *").await {
        let mut ask = async |command: &str| -> redis::Value {
            let mut command = redis::cmd(command);
            command
                .arg(&key)
                .query_async(&mut connection)
                .await
                .unwrap()
        };
        let kind: String = redis::from_redis_value(ask("TYPE").await).unwrap();
        let parts: Vec<Vec<u8>> = match kind.as_str() {
            "string" => redis::from_redis_value(ask("MGET").await).unwrap(),
            "hash" => redis::from_redis_value(ask("HGETALL").await).unwrap(),
            other => panic!("the scan cannot read {key}, which is a {other}"),
        };
        if key.contains(word) || parts.iter().any(|part| has(part, word)) {
            places.insert(format!("redis {kind}: {key}"));
        }
    }
    places
}

/// That of the embedded store.
pub fn database(node: &Node) -> Connection {
    Connection::open(node.folder.path().join("diptych-data/diptych.sqlite")).unwrap()
}

fn tables(database: &Connection, word: &str) -> Places {
    let names = "SELECT name FROM sqlite_schema WHERE type = 'table'";
    let mut names = database.prepare(names).unwrap();
    let mut places = Places::new();
    for name in names.query_map([], |row| row.get(0)).unwrap() {
        let name: String = name.unwrap();
        let mut select = database.prepare(&format!("SELECT * FROM {name}")).unwrap();
        let width = select.column_count();
        let mut rows = select.query([]).unwrap();
        while let Some(row) = rows.next().unwrap() {
            let cells = Vec::from_iter((0..width).map(|column| bytes(row.get_ref_unwrap(column))));
            let label = Vec::from_iter(cells[..2].iter().map(|cell| String::from_utf8_lossy(cell)));
            for column in (0..width).filter(|column| has(cells[*column], word)) {
                let label = label.join("/");
                places.insert(format!("{name}: {label:.80}, in column {column}"));
            }
        }
    }
    places
}

fn bytes(cell: ValueRef<'_>) -> &[u8] {
    match cell {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes,
        _ => &[],
    }
}

/// The terms and the stored text of a search index, with those of deleted documents. A file that belongs to no
/// segment cannot be read, and so counts as a place. It fails if the index changes meanwhile.
pub fn search_index(folder: &Path, word: &str) -> tantivy::Result<Places> {
    let copy = tempfile::tempdir()?;
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        fs::copy(folder.join(&name), copy.path().join(&name))?;
        files.push(name.to_string_lossy().into_owned());
    }
    let index = tantivy::Index::open_in_dir(&copy)?;
    let mut places = Places::new();
    for segment in index.searchable_segments()? {
        let id = segment.id().uuid_string();
        files.retain(|name| !name.starts_with(&id));
        let reader = tantivy::SegmentReader::open(&segment)?;
        for document in reader.get_store_reader(1)?.iter::<TantivyDocument>(None) {
            let document = document?;
            let mut stored = document.field_values().filter_map(|(_, it)| it.as_bytes());
            if stored.any(|bytes| has(bytes, word)) {
                places.insert(format!("index text: {id}"));
            }
        }
        for (field, _) in reader.schema().fields().filter(|(_, it)| it.is_indexed()) {
            let inverted = reader.inverted_index(field)?;
            let mut terms = inverted.terms().stream()?;
            while terms.advance() {
                if has(terms.key(), word) {
                    places.insert(format!("index terms: {id}"));
                }
            }
        }
    }
    files.retain(|name| name != "meta.json" && !name.starts_with('.'));
    places.extend(files.iter().map(|name| format!("index leftover: {name}")));
    Ok(places)
}

/// Each kind of record in a backup's file.
pub fn backup(file: &Path, word: &str) -> Places {
    let lines = zstd::decode_all(&*fs::read(file).unwrap()).unwrap();
    let records = serde_json::Deserializer::from_slice(&lines).into_iter::<Value>();
    let with_word = records.map(Result::unwrap).filter(|it| json_has(it, word));
    let kind = |record: Value| record.as_object().unwrap().keys().next().unwrap().clone();
    with_word.map(|it| format!("backup {}", kind(it))).collect()
}

fn json_has(value: &Value, word: &str) -> bool {
    match value {
        Value::String(text) => {
            text.contains(word) || STANDARD.decode(text).is_ok_and(|bytes| has(&bytes, word))
        }
        Value::Array(items) => items.iter().any(|item| json_has(item, word)),
        Value::Object(fields) => fields
            .iter()
            .any(|(name, value)| name.contains(word) || json_has(value, word)),
        _ => false,
    }
}

/// Panics unless each of `expected` is the beginning of some place.
#[track_caller]
pub fn assert_found(places: &Places, expected: &[&str]) {
    for start in expected {
        let is_found = places.iter().any(|place| place.starts_with(start));
        assert!(is_found, "nothing was found in {start}: {places:#?}");
    }
}

pub async fn assert_stored(site: &Site, word: &str) {
    assert_found(&stores(site, word).await, &[""]);
}

pub async fn assert_gone(site: &Site, word: &str) {
    assert_eq!(stores(site, word).await, Places::new(), "{word}");
}
