//! Keeps the reference page and the extension's schema in step with the declaration of the keys.

use super::keys::{Declaration, NEEDLESS_KEYS, declarations};
use serde_json::{Value, json};
use std::path::Path;

/// Set by `make reference`.
const UPDATE: &str = "GPUSAN_UPDATE_REFERENCE";
const BEGIN: &str = "<!-- `make reference` writes this part from config.rs and route.rs in adapter/src/launch. -->\n";
const END: &str = "<!-- End of the generated part. -->\n";

fn code_list<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn words(value: &Value) -> Vec<&str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str).collect()
}

fn table() -> String {
    let row = |Declaration { names, about: (meaning, schema) }: &Declaration| {
        let schema = schema();
        let kind = schema.get("enum").map_or(words(&schema["type"]).join(" or "), |choices| code_list(words(choices)));
        format!("| {} | {kind} | {} |\n", code_list(names.iter().copied()), meaning.trim())
    };
    let rows: String = declarations().map(row).collect();
    let needless = code_list(NEEDLESS_KEYS.iter().copied());
    format!(
        "\n| key | type | meaning |\n| --- | --- | --- |\n{rows}\nThese are accepted and have no effect: {needless}.\n\n"
    )
}

fn attributes() -> Value {
    let mut root = json!({});
    let mut declare = |name: &str, schema: Value| match name.split_once('.') {
        Some((section, inner)) => {
            root["properties"][section]["type"] = "object".into();
            root["properties"][section]["properties"][inner] = schema;
        }
        None => root["properties"][name] = schema,
    };
    for Declaration { names, about: (meaning, schema) } in declarations() {
        for (index, name) in names.iter().enumerate() {
            let mut schema = schema();
            schema["markdownDescription"] = meaning.trim().into();
            if index > 0 {
                schema["doNotSuggest"] = true.into();
            }
            declare(name, schema);
        }
    }
    for name in NEEDLESS_KEYS {
        declare(name, json!({"description": "Has no effect.", "doNotSuggest": true}));
    }
    json!({"launch": root, "attach": root})
}

fn assert_current(file: &str, renew: impl Fn(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
    let found = std::fs::read_to_string(&path).unwrap();
    if std::env::var_os(UPDATE).is_some() {
        std::fs::write(&path, renew(&found)).unwrap();
    } else {
        assert!(found == renew(&found), "{file} is stale: run `make reference`");
    }
}

#[test]
fn the_reference_page_is_current() {
    assert_current("docs/launch.md", |page| {
        let (before, rest) = page.split_once(BEGIN).unwrap();
        [before, BEGIN, &table(), END, rest.split_once(END).unwrap().1].concat()
    });
}

#[test]
fn the_extensions_schema_is_current() {
    assert_current("vscode-extension/package.json", |manifest| {
        let mut manifest: Value = serde_json::from_str(manifest).unwrap();
        manifest["version"] = env!("CARGO_PKG_VERSION").into();
        manifest["contributes"]["debuggers"][0]["configurationAttributes"] = attributes();
        format!("{manifest:#}\n")
    });
}
