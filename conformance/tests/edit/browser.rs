//! Tests of the HTML report in headless Chromium, driven by `visitor.js`.

use std::path::Path;

use sampleprof_conformance::{TestDirectory, prerequisites};
use serde_json::{Value, json};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --user-data-dir=browser \
    --window-size=1280,900 --dump-dom";

/// Opens `page.html`, searches for the function `query`, and asserts the invariants of every page.
fn visit_page(chromium: &Path, dir: &TestDirectory, query: &str) -> Value {
    let query = json!(query).to_string().replace('<', r"\u003c");
    let visitor = include_str!("visitor.js");
    let script = format!("<script>const QUERY = {query};\n{visitor}</script></head>");
    dir.write("visit.html", dir.read_text("page.html").replacen("</head>", &script, 1));

    let is_root = dir.command("id", "-u").assert_success().stdout_text().trim() == "0";
    let dom = (dir.command(chromium, FLAGS))
        .arg("--host-resolver-rules=MAP * ~NOTFOUND")
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("file://{}", dir.path("visit.html").display()))
        .assert_success()
        .stdout_text();
    let observed = dom.rsplit("OBSERVED").nth(1).expect("visitor.js writes its observations");
    let observed = observed.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let observed: Value = serde_json::from_str(&observed).unwrap();
    assert_eq!(observed["errors"], json!([]));
    assert_eq!((&observed["requests"], &observed["injected"]), (&json!(0), &json!(false)));
    assert_eq!(observed["theme_changes"], true);
    observed
}

#[test]
fn search_and_zoom_work_and_names_are_not_parsed_as_html() {
    const SCRIPT: &str = "</script><script>injected=true</script><!--";
    const IMAGE: &str = "<img/src=x/onerror=injected=true>&amp;\"';{data}]]>";
    let Some(chromium) = prerequisites::find_tool("chromium") else {
        return;
    };
    let profile = format!(
        "main:100:1\n 1: 35\n 2: _Z5parsev:40\n  1: 40\n 3: {SCRIPT}:25\n  1: 15\n  2: {IMAGE}:10\n   1: 10\n"
    );
    let dir = TestDirectory::new();
    dir.write("<img>", profile).write("old", "main:9:1\n 1: 8\n 2: gone:1\n  1: 1\n");
    dir.sampleprof("report old <img> -o page.html").assert_success();

    let observed = visit_page(&chromium, &dir, SCRIPT);
    assert_eq!(observed["heading"], "old → <img>");
    assert_eq!(observed["rows"], json!(["parse()", "main", SCRIPT, IMAGE]));
    assert_eq!(observed["changes"], json!(["Cooled 1", "Appeared 3", "Vanished 1", "Inlining 3"]));
    assert_eq!(observed["found"], json!([SCRIPT]));
    assert_eq!(observed["matched"], "Matched: 25.00%");
    assert_eq!(observed["widths"], json!([25, 100, 25]));
    assert_eq!(observed["details"], SCRIPT);
    let mut labels: Vec<String> = serde_json::from_value(observed["labels"].clone()).unwrap();
    labels.sort();
    assert_eq!(labels, [SCRIPT, IMAGE, "all", "main"]);
}

#[test]
fn libart_page_is_small_and_interactive() {
    let libart =
        prerequisites::find_shared_path("corpus/production/android/libart_arm.2023-11-18.afdo");
    let (Some(chromium), Some(libart)) = (prerequisites::find_tool("chromium"), libart) else {
        return;
    };
    let dir = TestDirectory::new();
    dir.sampleprof("report -o page.html").arg(libart).assert_success();
    assert!(dir.read("page.html").len() < 5_000_000);

    let observed = visit_page(&chromium, &dir, "art::gc::");
    assert!(
        observed["widths"][0].as_u64() < Some(50) && observed["widths"][1] == 100,
        "{observed}"
    );
    let found = observed["found"].as_array().unwrap();
    assert!(found.len() > 10);
    assert!(found.iter().all(|name| name.as_str().unwrap().contains("art::gc::")));
}
