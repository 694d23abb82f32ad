//! Scans the lines of a module, then resolves each function's references to the attribute groups
//! and metadata that follow it.

use std::io::BufRead;

use foldhash::HashMap;
use memchr::{memchr, memmem, memrchr};

use super::body::BodyParser;
use super::error::ErrorKind;
use super::metadata::Metadata;
use super::module::{Attributes, Function, Linkage, Module, SuffixElision};
use super::symbols::SymbolTable;
use super::syntax::{
    find_debug_attachment, find_function_operand, parse_number, split_token, split_word,
    unescape_token,
};
use crate::io::strip_byte_order_mark;

/// Magic numbers of plain bitcode and of Apple's bitcode wrapper.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

pub(super) fn scan_module(mut input: impl BufRead) -> Result<Module, ErrorKind> {
    let (mut scanner, mut line) = (Scanner::default(), Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 {
        if scanner.line == 0 && BITCODE_MAGICS.iter().any(|magic| line.starts_with(magic)) {
            return Err(ErrorKind::Bitcode);
        }
        scanner.line += 1;
        scanner.parse_line(strip_byte_order_mark(&line).trim_ascii())?;
        line.clear();
    }
    let module = scanner.finish()?;
    if module.names().any(|name| name.contains(&0)) {
        return Err(ErrorKind::NulInName);
    }
    Ok(module)
}

/// The forward references of a `define` line.
struct FunctionHeader {
    line: u64,
    attribute_group: Option<u32>,
    subprogram: Option<u32>,
}

#[derive(Default)]
struct Scanner {
    line: u64,
    module: Module,
    symbols: SymbolTable,
    metadata: Metadata,
    attribute_groups: HashMap<u32, Attributes>,
    headers: Vec<FunctionHeader>,
    body: Option<BodyParser>,
    has_source_filename: bool,
}

impl Scanner {
    fn parse_line(&mut self, line: &[u8]) -> Result<(), ErrorKind> {
        if let Some(body) = &mut self.body {
            if line.starts_with(b"}") {
                self.module.functions.extend(self.body.take().map(BodyParser::finish));
            } else {
                body.parse_line(line, &mut self.symbols);
            }
            return Ok(());
        }
        match (split_word(line), line) {
            (_, [b'!', rest @ ..]) => _ = self.metadata.parse_line(rest, &mut self.symbols),
            (_, [b'@', rest @ ..]) => _ = self.parse_alias(rest),
            ((b"define", rest), _) => _ = self.parse_define(rest),
            ((b"declare", rest), _) => {
                let name = find_function_operand(rest)
                    .map(|(_, name, _)| self.symbols.intern(&unescape_token(name)));
                self.module.declarations.extend(name);
            }
            ((b"attributes", [b'#', rest @ ..]), _) => {
                self.attribute_groups
                    .extend(parse_number(rest).map(|group| (group, parse_attributes(rest))));
            }
            ((b"source_filename", _), _) if self.has_source_filename => {
                return Err(ErrorKind::SecondModule(self.line));
            }
            ((b"source_filename", _), _) => self.has_source_filename = true,
            _ => {}
        }
        Ok(())
    }

    fn parse_define(&mut self, text: &[u8]) -> Option<()> {
        let (_, name, rest) = find_function_operand(text)?;
        let linkage = match split_word(text).0 {
            b"internal" | b"private" => Linkage::Local,
            b"available_externally" => Linkage::AvailableExternally,
            _ => Linkage::Global,
        };
        self.headers.push(FunctionHeader {
            line: self.line,
            attribute_group: memmem::find(rest, b" #")
                .and_then(|offset| parse_number(&rest[offset + 2..])),
            subprogram: find_debug_attachment(rest),
        });
        self.body = Some(BodyParser::new(Function {
            name: self.symbols.intern(&unescape_token(name)),
            linkage,
            attributes: Attributes::default(),
            subprogram: None,
            blocks: 0,
            edges: Vec::new(),
            instructions: Vec::new(),
        }));
        Some(())
    }

    /// Records an alias, given the text after the `@` of a global. Other globals are skipped.
    fn parse_alias(&mut self, text: &[u8]) -> Option<()> {
        let (name, rest) = split_token(text);
        // Search only before the first string, which could contain the keyword.
        let keywords = &rest[..memchr(b'"', rest).unwrap_or(rest.len())];
        memmem::find(keywords, b" alias ")?;
        let (target, _) = split_token(&rest[memrchr(b'@', rest)? + 1..]);
        let [name, target] = [name, target].map(|name| self.symbols.intern(&unescape_token(name)));
        self.module.aliases.insert(name, target);
        Some(())
    }

    fn finish(self) -> Result<Module, ErrorKind> {
        let Self { mut module, mut metadata, headers, attribute_groups, .. } = self;
        if let (Some(_), Some(header)) = (self.body, headers.last()) {
            return Err(ErrorKind::malformed(header.line, "the file ends inside this function"));
        }
        if !self.has_source_filename && headers.is_empty() {
            return Err(ErrorKind::NotIr);
        }
        for (function, header) in module.functions.iter_mut().zip(headers) {
            let group = header.attribute_group.and_then(|group| attribute_groups.get(&group));
            function.attributes = group.copied().unwrap_or_default();
            if let Some(node) = header.subprogram {
                let index = metadata.resolve_subprogram(node, header.line)?;
                function.subprogram = Some(metadata.subprograms[index as usize]);
            }
            for instruction in &mut function.instructions {
                instruction.debug_loc =
                    metadata.resolve_debug_loc(instruction.debug_loc.0, header.line)?;
            }
        }
        if !metadata.has_compile_unit() && !module.functions.is_empty() {
            return Err(ErrorKind::NoLocations);
        }
        Ok(Module {
            checksums: metadata.collect_checksums(),
            symbols: self.symbols.into_names(),
            subprograms: metadata.subprograms,
            debug_locs: metadata.debug_locs,
            ..module
        })
    }
}

fn parse_attributes(group: &[u8]) -> Attributes {
    let mut attributes = Attributes::default();
    for attribute in group.split(u8::is_ascii_whitespace) {
        let policy = attribute.strip_prefix(b"\"sample-profile-suffix-elision-policy\"=");
        match (attribute, policy) {
            (b"\"use-sample-profile\"", _) => attributes.use_sample_profile = true,
            (b"alwaysinline", _) => attributes.always_inline = true,
            (b"noinline", _) => attributes.no_inline = true,
            (_, Some(b"\"selected\"")) => attributes.elision = SuffixElision::Selected,
            (_, Some(b"\"none\"")) => attributes.elision = SuffixElision::None,
            _ => {}
        }
    }
    attributes
}
