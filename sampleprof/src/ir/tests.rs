//! Tests the scanner on a synthetic module.

use std::path::Path;

use super::error::Error;
use super::module::*;

/// Contains each kind of line, in the syntax of LLVM 14 and of LLVM 22.
const UNIT: &str = r#"warning: this came from the compiler
; *** IR Dump Before SampleProfileLoaderPass on [module] ***
source_filename = "a.cpp"
@text = private constant [12 x i8] c" alias @f(x)"
@short = unnamed_addr alias void (ptr), ptr @f

define internal { i32, i32 } @f(ptr dereferenceable(8) %p) #0 personality ptr @eh !dbg !3 {
  call void @llvm.pseudoprobe(i64 -7, i64 12, i32 0, i64 -1), !dbg !5
  call void @llvm.dbg.value(metadata ptr %p, metadata !9, metadata !DIExpression()), !dbg !5
    #dbg_value(ptr %p, !9, !DIExpression(), !5)
  %"a b" = tail call %struct.pair (ptr, ...) @"odd\22name"(ptr @f), !dbg !6, !prof !9
  switch i32 %x, label %done [
    i32 1, label %"next one"
  ], !dbg !5

"next one":                                       ; preds = %0
  invoke void %p(ptr @f)
          to label %done unwind label %3, !dbg !8

3:
  %pad = landingpad { ptr, i32 }
          cleanup, !dbg !5
  call void bitcast (void ()* @g to void (i32)*)(i32 1), !dbg !5
  call void asm "call @g(x)", ""(), !dbg !5
  unreachable

done:
  ret void
}

declare !dbg !9 void @g()
attributes #0 = { noinline "sample-profile-suffix-elision-policy"="selected" "use-sample-profile" }
!llvm.pseudo_probe_desc = !{!10}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "a, line: 1")
!1 = !DIFile(filename: "src/a.cpp", directory: ".")
!2 = !DIFile(filename: "a.h", directory: ".")
!3 = distinct !DISubprogram(name: "f<a, b>", linkageName: "f", file: !1, line: 10, scopeLine: 11, flags: A | B, unit: !0)
!4 = distinct !DISubprogram(name: "inner", file: !2, line: 40, unit: !0)
!5 = !DILocation(line: 12, column: 3, scope: !3)
!6 = distinct !DILocation(line: 9, scope: !7)
!7 = !DILexicalBlockFile(scope: !3, file: !1, discriminator: 4)
!8 = !DILocation(line: 41, scope: !4, inlinedAt: !6)
!9 = !{i64 1, i64 2}
!10 = !{i64 -7, i64 99, !"f"}
"#;

fn scan_text(text: impl AsRef<[u8]>) -> Result<Module, Error> {
    Module::scan(Path::new("a.ll"), text.as_ref())
}

fn scan_error_message(text: impl AsRef<[u8]>) -> String {
    scan_text(text).unwrap_err().to_string()
}

#[test]
fn scanner_extracts_calls_probes_and_edges() {
    let with_bom_and_crlf = format!("\u{feff}{}", UNIT.replace('\n', " \r\n"));
    for text in [UNIT, &with_bom_and_crlf] {
        let module = scan_text(text).unwrap();
        let [function] = &module.functions[..] else { panic!("{:?}", module.functions) };
        let describe = |instruction: &Instruction| match instruction.operation {
            Operation::Call(name) => String::from_utf8_lossy(module.name(name)).into_owned(),
            other => format!("{other:?} in {}", instruction.block),
        };
        let operations = Vec::from_iter(function.instructions.iter().map(describe)).join(", ");
        assert_eq!(
            operations,
            "Probe(12) in 0, odd\"name, Other in 0, IndirectCall in 1, Other in 2, \
             IndirectCall in 2, IndirectCall in 2"
        );
        assert_eq!((function.blocks, &*function.edges), (4, &[(0, 3), (0, 1), (1, 3), (1, 2)][..]));
        assert_eq!(
            (function.linkage, function.attributes.elision),
            (Linkage::Local, SuffixElision::Selected)
        );
        assert!(function.attributes.use_sample_profile && function.attributes.no_inline);
        assert_eq!(Vec::from_iter(module.checksums.clone()), [(-7i64 as u64, 99)]);
        assert_eq!(Vec::from_iter(module.aliases.values()), [&function.name]);
        assert_eq!(module.name(module.declarations[0]), b"g");
    }
}

#[test]
fn frames_are_innermost_first() {
    let module = scan_text(UNIT).unwrap();
    let frames = module.frames(module.functions[0].instructions[3].debug_loc).map(|frame| {
        let Subprogram { name, in_main_file, .. } = frame.subprogram;
        (module.name(name), in_main_file, frame.line_offset(), frame.base_discriminator())
    });
    assert_eq!(Vec::from_iter(frames), [(&b"inner"[..], false, 1, 0), (b"f", true, 65535, 2)]);
}

#[test]
fn decodes_discriminators() {
    let subprogram = scan_text(UNIT).unwrap().subprograms[0];
    let frame = |discriminator| Frame { subprogram, line: 0, discriminator };
    let bases = [1, 62, 0b1100_0000, 0b1_1100_1000].map(|bits| frame(bits).base_discriminator());
    assert_eq!(bases, [0, 31, 32, 100]);
    assert_eq!(
        [455082015, 186646575, 6].map(|bits| frame(bits).call_probe_index()),
        [Some(3), Some(5), None]
    );
}

#[test]
fn unusable_input_error_includes_remedy() {
    assert!(scan_error_message(b"BC\xc0\xde\x35\x14").contains("llvm-dis"));
    assert!(
        scan_error_message("int main() {}\n").starts_with("a.ll: the file is not textual LLVM IR")
    );
    assert!(
        scan_error_message("define void @f() {\n  ret void\n}\n").contains("-gline-tables-only")
    );
    assert!(scan_error_message(UNIT.repeat(2)).contains("line 47: a second module"));
}

#[test]
fn invalid_metadata_references_are_rejected() {
    assert!(
        scan_error_message(UNIT.replace("inlinedAt: !6", "inlinedAt: !8"))
            .contains("maximum inlining depth")
    );
    assert!(
        scan_error_message(UNIT.replace("(scope: !3, file", "(scope: !7, file"))
            .contains("maximum nesting depth")
    );
    assert!(
        scan_error_message(UNIT.replace("!5 = ", "!55 = "))
            .contains("line 7: the function references undefined debug location !5")
    );
}

#[test]
fn truncated_module_is_rejected() {
    let (start, end) = (UNIT.find("(ptr dere").unwrap(), UNIT.find("!8 = ").unwrap());
    assert!((start + 1..end).all(|length| scan_text(&UNIT[..length]).is_err()));
}
