//! Tests of text inputs with byte order marks, CRLF line endings and non-ASCII characters.

use sampleprof_conformance::TestDirectory;
use sampleprof_spec::compile_file;

use crate::SMALL;

/// The UTF-8 encoding of `à` ends in 0xa0, which is whitespace in Latin-1.
#[test]
fn names_and_paths_may_contain_non_ascii_and_spaces() {
    let dir = TestDirectory::new();
    let profile = "voilà:9:1\n 1: 4 関数…:4\n 2: größe:5\n  1: 5\n";
    dir.write("mes données/voilà", profile)
        .write("liste à", "\u{feff}mes données/voilà\r\n2, mes données\r\n")
        .write("noms", "größe\ttaille…\r\n")
        .write("mots", "-f 'liste à'\r\n-r noms -o résumé\r\n");
    dir.sampleprof("merge @mots").assert_success().assert_stderr_empty();
    assert_eq!(
        dir.sampleprof("merge --text résumé").assert_success().stdout_text(),
        "voilà:27:3\n 1: 12 関数…:12\n 2: taille…:15\n  1: 15\n"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn names_and_paths_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let (dir, profile) = (TestDirectory::new(), b"caf\xe9:1:1\n 1: 1 \xa0:1\n");
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9");
    std::fs::write(dir.path("").join(name), profile).unwrap();
    dir.write("list", b"caf\xe9\r\n");
    dir.sampleprof("merge -f list -o").arg(name).assert_success();
    let text = dir.sampleprof("merge --text").arg(name).assert_success();
    assert_eq!(text.stdout, profile);
}

#[test]
fn text_profile_may_start_with_binary_magic() {
    let dir = TestDirectory::new();
    dir.write("in", SMALL);
    let read_magic =
        |flag| dir.sampleprof("merge in").arg(flag).assert_success().stdout[..10].to_vec();
    for name in [read_magic("--extbinary"), read_magic("--binary"), "PERFILE2_open".into()] {
        let profile = [&name[..], b":1:1\n 1: 1\n"].concat();
        dir.write("ambiguous", &profile);
        assert_eq!(dir.sampleprof("merge --text ambiguous").assert_success().stdout, profile);
        dir.sampleprof("show ambiguous").assert_success();
    }
}

#[test]
fn lists_may_mix_boms_and_line_endings() {
    let dir = TestDirectory::new();
    dir.write("in", SMALL)
        .write("inputs", "in\n\u{feff}# more\r\n\u{feff}in\rin\r")
        .write("symbols", "a\n\u{feff}b\r\nc\rd\r")
        .write("names", "x y\n\u{feff}main start\r\n");
    dir.sampleprof("merge -f inputs -r names --prof-sym-list symbols -o out").assert_success();
    let merged = sampleprof::Profile::open(dir.path("out")).unwrap();
    assert_eq!(merged.to_text().unwrap(), "start:90:3\n 1: 90\n");
    assert_eq!(merged.symbols().text(), b"a\0b\0c\0d\0");
}

#[test]
fn utf16_input_error_reports_encoding() {
    let dir = TestDirectory::new();
    dir.write("in", SMALL);
    for (text, flags) in [(SMALL, ""), ("in\r\n", "-f"), ("a b\r\n", "in -r")] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let with_bom = format!("\u{feff}{text}");
            dir.write("utf16", with_bom.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>());
            let merge = dir.sampleprof(&format!("merge {flags} utf16"));
            merge
                .assert_failure()
                .assert_stderr_contains("utf16: ")
                .assert_stderr_contains("UTF-16");
        }
    }
}

#[test]
fn spec_accepts_non_ascii_and_requires_utf8() {
    let dir = TestDirectory::new();
    dir.write("a.spec", "\u{feff}import \"pièces jointes/b.spec\"\r\n");
    let compile = |imported: &[u8]| {
        dir.write("pièces jointes/b.spec", imported);
        compile_file(&dir.path("a.spec")).map_err(|diagnostics| diagnostics.to_string())
    };
    let compiled = compile("\u{feff}/// Voilà.\rfile A { a: u8 }".as_bytes());
    assert_eq!(compiled.unwrap().spec.files[0].doc.trim(), "Voilà.");
    for (text, line) in [(&b"\n/// Voil\xe0.\n"[..], 2), (b"\xff\xfe/\0/\0", 1)] {
        let expected = format!("line {line} is not valid UTF-8; convert the file to UTF-8");
        assert!(compile(text).unwrap_err().contains(&expected));
    }
}
