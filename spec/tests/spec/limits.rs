//! Tests that a spec that exceeds a limit is rejected, and that no input makes the compiler panic.

use std::thread;

use sampleprof_spec::limits::Limits;
use sampleprof_spec::{Fault, compile_str, compile_str_with, limits, shipped};

use crate::{collect_error_codes, compile_spec};

fn generate_lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn oversized_specs_are_rejected() {
    assert_eq!(collect_error_codes(&" ".repeat(limits::MAX_BYTES + 1)), [Fault::TooLarge]);
    assert_eq!(
        collect_error_codes(&generate_lines(limits::MAX_DECLARATIONS + 1, |n| format!(
            "option o{n}"
        ))),
        [Fault::TooLarge]
    );
    let doubling = generate_lines(40, |n| format!("record R{n} {{\na: R{0}\nb: R{0}\n}}", n + 1));
    assert!(collect_error_codes(&(doubling + "record R40 {}")).contains(&Fault::TooLarge));
}

#[test]
fn custom_size_limits_are_enforced() {
    let options = generate_lines(limits::MAX_DECLARATIONS + 1, |n| format!("option o{n}"));
    let text = options + &" ".repeat(limits::MAX_BYTES) + "\nimport gcc\n";
    let compile_with = |limits| compile_str_with("large.spec", &text, limits);
    let sufficient = Limits { bytes: 2 << 20, files: 2, declarations: 2000 };
    compile_with(sufficient).unwrap();
    for (limits, expected_text) in [
        (Limits { bytes: 99, ..sufficient }, "99 bytes"),
        (Limits { files: 1, ..sufficient }, "1 files"),
        (Limits { declarations: 7, ..sufficient }, "7 declarations"),
    ] {
        assert!(compile_with(limits).unwrap_err().to_string().contains(expected_text));
    }
}

#[test]
fn excessive_nesting_is_rejected() {
    let depth = 20_000;
    for body in [
        "if a {\n".repeat(depth) + &"}\n".repeat(depth),
        "if a {} else ".repeat(depth) + "{}",
        format!("n: u8 if {}a{}", "(".repeat(depth), ")".repeat(depth)),
        format!("n: {}u8", "list[u8] of ".repeat(depth)),
    ] {
        assert_eq!(
            collect_error_codes(&format!("option a\nrecord Deep {{\n{body}\n}}")),
            [Fault::TooDeep]
        );
    }
    let groups = generate_lines(100, |n| format!("group G{n} {{ ..G{} }}", n + 1));
    assert_eq!(
        collect_error_codes(&(groups + "group G100 {}\nrecord Deep { ..G0 }")),
        [Fault::TooDeep]
    );
    let records = generate_lines(100, |n| format!("record R{n} {{ a: R{} }}", n + 1));
    assert_eq!(collect_error_codes(&(records + "record R100 {}")), [Fault::TooDeep]);
}

/// Runs `task` with 1 MiB of stack, which is the stack size of the main thread on Windows, and half
/// of Rust's default for spawned threads.
fn run_on_small_stack<T: Send>(task: impl FnOnce() -> T + Send) -> T {
    let builder = thread::Builder::new().stack_size(1 << 20);
    thread::scope(|scope| builder.spawn_scoped(scope, task).unwrap().join().unwrap())
}

#[test]
fn maximum_nesting_compiles_on_small_stack() {
    let depth = limits::MAX_DEPTH - 1;
    let nest = |open: &str, inner: &str, close: &str| {
        let count = depth / close.matches('}').count().max(1);
        open.repeat(count) + inner + &close.repeat(count)
    };
    let bodies = [
        nest("if a { ", "n: u8", " }"),
        nest("if a {} else { ", "n: u8", " }"),
        nest("sized[u8] { ", "n: u8", " }"),
        nest("blocks[u8] tag u8 size u8 { b = 1 { ", "n: u8", " } }"),
        "if a {} else ".repeat(depth - 1) + "{ n: u8 }",
        format!("n: u8 if {}", nest("(a and ", "a", ")")),
        format!("n: u8 if {}", nest("not ", "a", "")),
    ];
    for body in bodies {
        let text = format!("option a\nrecord Deep {{ {body} }}");
        let spec = run_on_small_stack(|| compile_spec(&text));
        assert_eq!(spec.types[0].fields[0].name, "n");
    }
}

/// The checks recurse once per record in a chain, and once per tested option.
#[test]
fn longest_declaration_chains_compile_on_small_stack() {
    let count = limits::MAX_DECLARATIONS - 1;
    let records = generate_lines(count, |n| format!("record R{n} {{ a: R{} }}", n + 1));
    let text = format!("{records}record R{count} {{}}");
    assert!(run_on_small_stack(|| collect_error_codes(&text)).contains(&Fault::TooDeep));

    let options = generate_lines(count, |n| format!("option o{n}"));
    let tests: Vec<_> = (0..count).rev().map(|n| format!("o{n}")).collect();
    let text = format!("{options}record A {{ a: u8 if {} }}", tests.join(" and "));
    assert_eq!(run_on_small_stack(|| compile_spec(&text)).switches.len(), count);
}

#[test]
fn long_else_if_chain_compiles() {
    let arms: String = (0..60).map(|n| format!("if kind == {n} {{ a{n}: u8 }} else ")).collect();
    let spec = compile_spec(&format!("record Choice {{\nkind: u8\n{arms}{{}}\n}}"));
    assert_eq!(spec.types[0].fields.len(), 61);
}

#[test]
fn exponential_conditions_are_rejected() {
    let options = generate_lines(60, |n| format!("option o{n}"));
    let pairs: Vec<_> = (0..30).map(|n| format!("o{n} and o{}", n + 30)).collect();
    assert_eq!(
        collect_error_codes(&format!("{options}record A {{ a: u8 if {} }}", pairs.join(" or "))),
        [Fault::TooLarge]
    );
}

#[test]
fn truncated_lines_compile_or_report_location() {
    let files = shipped::FILES.iter().filter(|file| file.0.starts_with("llvm"));
    let lines: Vec<_> = (files.flat_map(|file| file.1.lines()))
        .filter(|line| {
            !line.is_empty() && !line.trim().starts_with("//") && !line.starts_with("import")
        })
        .collect();
    compile_spec(&lines.join("\n"));
    let mut rejected_count = 0;
    for (index, line) in lines.iter().enumerate() {
        let mut corrupt = lines.clone();
        corrupt[index] = &line[..line.len() * (index % 3) / 3];
        if let Err(diagnostics) = compile_str("corrupt.spec", &corrupt.join("\n")) {
            assert!(diagnostics.to_string().contains("--> corrupt.spec:"));
            rejected_count += 1;
        }
    }
    assert!(rejected_count > lines.len() / 2);
}
