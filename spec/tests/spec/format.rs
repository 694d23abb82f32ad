//! Tests of the formatter.

use sampleprof_spec::{Fault, format, shipped};

use crate::compile_spec;

const UNFORMATTED: &str = "\u{feff}

//! Top.
option   a // Why.\r
  /// A record.

record A{


\tkind :u8   in 1 .. 9
// On its own line.
      if not(a or kind==1)and // Still.
 kind&2{..B}else{ }

}
group B {  x:list [ u8 ]of ref t u8 }
table t of string


";

const FORMATTED: &str = "//! Top.

option a // Why.
/// A record.
record A {
    kind: u8 in 1..9
    // On its own line.
    if not (a or kind == 1) and // Still.
        kind & 2 { ..B } else {}
}

group B { x: list[u8] of ref t u8 }
table t of string
";

#[test]
fn formatter_normalizes_whitespace_and_keeps_comments() {
    assert_eq!(format("a.spec", UNFORMATTED).unwrap(), FORMATTED);
    assert_eq!(format("a.spec", FORMATTED).unwrap(), FORMATTED);
    assert_eq!(compile_spec(UNFORMATTED), compile_spec(FORMATTED));
}

#[test]
fn shipped_specs_are_formatted() {
    for &(path, text) in shipped::FILES {
        assert!(format(path, text).unwrap() == text, "run `specgen fmt spec/formats/{path}`");
        let unindented: String = text.lines().map(|line| format!("{}\n", line.trim())).collect();
        assert_eq!(format(path, &unindented).unwrap(), text);
    }
}

#[test]
fn formatter_rejects_syntax_error() {
    let codes: Vec<_> = format("a.spec", "record A { a u8 }").unwrap_err().codes().collect();
    assert_eq!(codes, [Fault::Syntax]);
}
