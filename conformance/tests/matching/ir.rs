//! Builds valid IR from a description such as `main: 1 2=parse 2.1 4=*`.
//!
//! Each line describes a function: an optional `static` or `noinline`, its name, and its sites. A
//! site is one instruction in its own basic block. It is written as a line offset or probe index,
//! an optional `.discriminator`, and optionally `=callee` for a direct call or `=*` for an indirect
//! call.

use std::collections::BTreeSet;
use std::fmt::Write;

use sampleprof_runtime::hooks::md5;

/// The line on which every function starts.
const FUNCTION_START_LINE: i64 = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum LocationMode {
    Lines,
    FlowSensitive,
    /// Pseudo-probes, with this checksum on every function.
    Probes(u64),
}

impl LocationMode {
    /// The mode for a probe-based or a line-based profile.
    pub fn from_has_probes(has_probes: bool) -> Self {
        if has_probes { Self::Probes(1) } else { Self::Lines }
    }
}

pub fn build_line_module(description: &str) -> String {
    build_module(description, LocationMode::Lines)
}

pub fn build_module(description: &str, mode: LocationMode) -> String {
    let mut builder =
        IrBuilder { mode, code: String::new(), nodes: Vec::new(), callees: BTreeSet::new() };
    builder.add_node(
        "distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)",
    );
    builder.add_node(r#"!DIFile(filename: "unit.c", directory: ".")"#);
    builder.add_node(r#"!{i32 2, !"Debug Info Version", i32 3}"#);
    builder.add_node("!DISubroutineType(types: !{})");
    let functions = description.lines().filter_map(|line| line.trim().split_once(':'));
    let names =
        Vec::from_iter(functions.map(|(header, sites)| builder.add_function(header, sites)));

    let mut trailer = String::new();
    for callee in builder.callees.iter().filter(|callee| !names.contains(callee)) {
        writeln!(trailer, "declare void @{callee}()").unwrap();
    }
    if let LocationMode::Probes(checksum) = mode {
        let describe = |name| {
            format!(
                "!{}",
                builder.add_node(format!(
                    r#"!{{i64 {}, i64 {checksum}, !"{name}"}}"#,
                    compute_guid(name)
                ))
            )
        };
        let descriptors = Vec::from_iter(names.iter().copied().map(describe)).join(", ");
        writeln!(trailer, "!llvm.pseudo_probe_desc = !{{{descriptors}}}").unwrap();
    }
    for (number, node) in builder.nodes.iter().enumerate() {
        writeln!(trailer, "!{number} = {node}").unwrap();
    }
    let attributes = r#""use-sample-profile" "sample-profile-suffix-elision-policy"="selected""#;
    format!(
        "source_filename = \"unit.c\"\n@sink = external global ptr\n{}\
         declare void @llvm.pseudoprobe(i64, i64, i32, i64)\n\
         attributes #0 = {{ {attributes} }}\nattributes #1 = {{ noinline {attributes} }}\n\
         !llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!2}}\n{trailer}",
        builder.code
    )
}

fn compute_guid(name: &str) -> i64 {
    md5::digest(name.as_bytes()).cast_signed()
}

struct IrBuilder<'a> {
    mode: LocationMode,
    code: String,
    nodes: Vec<String>,
    callees: BTreeSet<&'a str>,
}

impl<'a> IrBuilder<'a> {
    fn add_node(&mut self, text: impl Into<String>) -> usize {
        self.nodes.push(text.into());
        self.nodes.len() - 1
    }

    fn add_function(&mut self, header: &'a str, sites: &'a str) -> &'a str {
        let name = header.rsplit(' ').next().unwrap();
        let subprogram = self.add_node(format!(
            "distinct !DISubprogram(name: \"{name}\", file: !1, line: {FUNCTION_START_LINE}, type: !3, \
             scopeLine: {FUNCTION_START_LINE}, spFlags: DISPFlagDefinition, unit: !0)"
        ));
        let linkage = if header.contains("static ") { "internal " } else { "" };
        let group = usize::from(header.contains("noinline "));
        writeln!(self.code, "define {linkage}void @{name}() #{group} !dbg !{subprogram} {{")
            .unwrap();
        self.code += "  %pointer = load ptr, ptr @sink\n";
        for (block, site) in sites.split_whitespace().enumerate() {
            let instruction = self.format_instruction(name, subprogram, site);
            writeln!(self.code, "  br label %b{block}\nb{block}:\n  {instruction}").unwrap();
        }
        self.code += "  ret void\n}\n";
        name
    }

    fn format_instruction(&mut self, function: &str, subprogram: usize, site: &'a str) -> String {
        let (location, callee) = site.split_once('=').unwrap_or((site, ""));
        let (offset, base) = location.split_once('.').unwrap_or((location, "0"));
        let (offset, base): (i64, i64) = (offset.parse().unwrap(), base.parse().unwrap());
        let operation = match (callee, self.mode) {
            ("", LocationMode::Probes(_)) => {
                format!(
                    "call void @llvm.pseudoprobe(i64 {}, i64 {offset}, i32 0, i64 -1)",
                    compute_guid(function)
                )
            }
            ("", _) => "store volatile ptr null, ptr @sink".into(),
            ("*", _) => "call void %pointer()".into(),
            _ => {
                self.callees.insert(callee);
                format!("call void @{callee}()")
            }
        };
        let discriminator = match self.mode {
            LocationMode::Lines => base << 1,
            LocationMode::FlowSensitive => base,
            LocationMode::Probes(_) if callee.is_empty() => 0,
            // A direct call probe with a distribution factor of 100%.
            LocationMode::Probes(_) => 2 << 26 | 100 << 19 | offset << 3 | 7,
        };
        let scope = self.add_node(format!(
            "!DILexicalBlockFile(scope: !{subprogram}, file: !1, discriminator: {discriminator})"
        ));
        let location = self.add_node(format!(
            "!DILocation(line: {}, scope: !{scope})",
            FUNCTION_START_LINE + offset
        ));
        format!("{operation}, !dbg !{location}")
    }
}
