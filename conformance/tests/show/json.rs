//! `show --json` writes valid JSON that contains the whole profile.

use std::fmt::Write;

use sampleprof::{Arena, Draft, Function, Name};
use sampleprof_conformance::TestDirectory;
use sampleprof_conformance::random::{self, ProfileKind};
use serde_json::{Value, json};

use crate::{PLAIN, create_profile_files};

fn get_array<'a>(json: &'a Value, key: &str) -> &'a [Value] {
    json[key].as_array().map_or(&[], Vec::as_slice)
}

fn get_string<'a>(json: &'a Value, key: &str) -> &'a str {
    json[key].as_str().unwrap()
}

fn format_location(json: &Value) -> String {
    let discriminator = json["discriminator"].as_u64().unwrap_or(0);
    format!("{}.{discriminator}", json["line"])
}

/// Converts a top-level function to the text format.
fn format_function(function: &Value) -> String {
    let mut text = get_string(function, "name").to_owned();
    if let Some((_, callers)) = get_array(function, "context").split_last() {
        let call = |frame| format!("{}:{} @ ", get_string(frame, "name"), format_location(frame));
        text = format!("[{}{text}]", callers.iter().map(call).collect::<String>());
    }
    writeln!(text, ":{}:{}", function["total"], function["head"]).unwrap();
    write_body(function, " ", &mut text).unwrap();
    text
}

fn write_body(function: &Value, indent: &str, text: &mut String) -> std::fmt::Result {
    let counts = |items: &[Value], key| -> String {
        let count = |item| format!(" {}:{}", get_string(item, key), item["samples"]);
        items.iter().map(count).collect()
    };
    for line in get_array(function, "body") {
        let (location, calls) =
            (format_location(line), counts(get_array(line, "calls"), "function"));
        writeln!(text, "{indent}{location}: {}{calls}", line["samples"])?;
    }
    for site in get_array(function, "vtables") {
        let types = counts(get_array(site, "types"), "name");
        writeln!(text, "{indent}{}: vtables{types}", format_location(site))?;
    }
    for site in get_array(function, "callsites") {
        let (location, callee) = (format_location(site), &site["samples"][0]);
        writeln!(text, "{indent}{location}: {}:{}", get_string(callee, "name"), callee["total"])?;
        write_body(callee, &format!("{indent} "), text)?;
    }
    for (key, keyword) in [("checksum", "CFGChecksum"), ("attributes", "Attributes")] {
        if let Some(value) = function.get(key) {
            writeln!(text, "{indent}!{keyword}: {value}")?;
        }
    }
    Ok(())
}

#[test]
fn json_round_trips_every_profile_kind() {
    let dir = TestDirectory::new();
    for (seed, kind) in (0..).zip(ProfileKind::all()) {
        dir.write("in.txt", random::generate_profile(seed, kind));
        let json = dir.sampleprof("show --json in.txt").assert_success().stdout_json();
        let rebuilt: String = json.as_array().unwrap().iter().map(format_function).collect();
        dir.write("rebuilt.txt", rebuilt);
        let text = |file| dir.sampleprof("merge --text").arg(file).assert_success().stdout_text();
        assert_eq!(text("rebuilt.txt"), text("in.txt"), "{kind:?}");
    }
}

#[test]
fn json_preserves_arbitrary_names_and_counts() {
    let names: [&[u8]; 3] = [b"\x08\"quote\\\n", b"caf\xc3\xa9", b"caf\xe9"];
    let (mut draft, dir) = (Draft::new(), TestDirectory::new());
    for name in names {
        let function =
            Function { name: draft.name(Name::Text(name)), total: u64::MAX, ..Function::default() };
        draft.push(&function, &Arena::default()).unwrap();
    }
    let profile = draft.finish().unwrap();
    profile.save(dir.path("in.prof"), &Default::default()).unwrap();
    let json = dir.sampleprof("show --json --hot-func-list in.prof").assert_success().stdout_json();
    assert_eq!(
        json["functions"],
        json!([
            { "name": "\x08\"quote\\\n", "total": u64::MAX, "head": 0 },
            { "name": "café", "total": u64::MAX, "head": 0 },
            { "name": "caf\u{fffd}", "bytes": "636166e9", "total": u64::MAX, "head": 0 },
        ])
    );
    assert_eq!(json["hot_list"]["hottest"][2]["bytes"], "636166e9");
}

#[test]
fn hashes_have_md5_key() {
    let dir = create_profile_files(PLAIN);
    let json =
        dir.sampleprof("show --json --function=serve md5.prof").assert_success().stdout_json();
    assert_eq!(json[0]["md5"], true);
    assert_eq!(
        json[0]["body"][1]["calls"][0],
        json!({ "function": "4414834600500299822", "md5": true, "samples": 300 })
    );
}

#[test]
fn requesting_tables_produces_one_object() {
    let dir = create_profile_files(PLAIN);
    dir.write("symbols", "idle\n");
    let merge = "merge in.txt --gen-partial-profile --prof-sym-list=symbols -o in.prof";
    dir.sampleprof(merge).assert_success();
    let show = "show --json in.prof --show-prof-sym-list --detailed-summary --topn=1";
    let json = dir.sampleprof(show).assert_success().stdout_json();
    assert_eq!(json["flags"], json!(["partial"]));
    assert_eq!(
        json["functions"],
        dir.sampleprof("show --json in.prof").assert_success().stdout_json()
    );
    assert_eq!(json["symbols"], json!([{ "name": "idle" }]));
    assert_eq!(json["summary"]["total"], 1601);
    assert_eq!(
        json["hot_list"]["hottest"],
        json!([{ "name": "serve", "total": 1000, "max": 400, "entry": 100 }])
    );
}
