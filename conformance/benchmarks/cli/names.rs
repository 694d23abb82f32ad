//! Mangled C++ names like those of a real program.
//!
//! The names can be demangled, and their lengths average about 120 bytes with a long tail. The
//! methods of one class share a long prefix, which makes sorting and hashing the names expensive.

use rand::RngExt;
use rand::seq::IndexedRandom;

const NAMESPACES: [&str; 6] =
    ["St3__1", "St3__1", "7storage6engine", "3net4http6detail", "7runtime2gc", "4base8internal"];

const WORDS: [&str; 32] = [
    "Array", "Buffer", "Cache", "Class", "Context", "Entry", "Field", "Frame", "Graph", "Handle",
    "Hash", "Heap", "Index", "Iterator", "Layer", "Lock", "Map", "Node", "Object", "Page", "Pool",
    "Queue", "Range", "Reader", "Region", "Request", "State", "Stream", "Table", "Thread",
    "Visitor", "Writer",
];

const VERBS: [&str; 12] = [
    "Add", "Clear", "Copy", "Find", "Get", "Insert", "Mark", "Parse", "Read", "Resize", "Set",
    "Visit",
];

const PARAMETERS: [&str; 8] = ["v", "v", "m", "Pv", "PKcm", "jb", "ii", "RKm"];

/// Generates `count` distinct names.
pub fn generate_names(rng: &mut impl RngExt, count: usize) -> Vec<String> {
    let mut class = String::new();
    (0..count)
        .map(|index| {
            if index == 0 || rng.random_bool(0.15) {
                class = generate_class_name(rng, 0);
            }
            let method =
                format!("{}{}{index:x}", choose_random(rng, &VERBS), choose_random(rng, &WORDS));
            let parameters = if rng.random_bool(0.25) {
                format!("RKN{}E", generate_class_name(rng, 2))
            } else {
                choose_random(rng, &PARAMETERS).to_owned()
            };
            let mut name = format!("_ZN{class}{}{method}E{parameters}", method.len());
            if rng.random_bool(0.02) {
                name += &format!(".__uniq.{}", rng.random::<u128>());
            }
            name
        })
        .collect()
}

/// Generates a qualified class name. Template arguments become rarer as `depth` grows.
fn generate_class_name(rng: &mut impl RngExt, depth: u32) -> String {
    let identifier = [choose_random(rng, &WORDS), choose_random(rng, &WORDS)].concat();
    let mut name = format!("{}{}{identifier}", choose_random(rng, &NAMESPACES), identifier.len());
    if depth < 5 && rng.random_ratio(3, 5 + 4 * depth) {
        name.push('I');
        for _ in 0..rng.random_range(1..=3) {
            name += &format!("N{}E", generate_class_name(rng, depth + 1));
        }
        name.push('E');
    }
    name
}

fn choose_random<'a>(rng: &mut impl RngExt, choices: &[&'a str]) -> &'a str {
    choices.choose(rng).expect("choices is not empty")
}
