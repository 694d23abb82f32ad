//! Collects numbered metadata nodes, then resolves them into debug locations and subprograms.

use foldhash::HashMap;

use super::error::ErrorKind;
use super::module::{DebugLoc, DebugLocId, Subprogram};
use super::symbols::{Symbol, SymbolTable};
use super::syntax::{
    parse_fields, parse_node_id, parse_number, split_token, split_word, unescape_token,
};

/// Maximum length of a chain of scopes or `inlinedAt` links. The limit also stops the traversal of
/// a cyclic chain.
const MAX_DEPTH: usize = 4096;

/// The metadata nodes that a debug location can reference.
#[derive(Clone, Copy)]
enum Node {
    Location { line: u32, scope: u32, inlined_at: Option<u32> },
    Block { scope: u32, discriminator: u32 },
    Subprogram { name: Symbol, line: u32, scope_line: u32, file: Option<u32> },
}

#[derive(Default)]
pub(super) struct Metadata {
    nodes: HashMap<u32, Node>,
    /// The base name of each `DIFile`. One file can have several nodes with different paths.
    files: HashMap<u32, Box<[u8]>>,
    main_file: Option<u32>,
    /// The (name hash, checksum) of each tuple that starts with two `i64` values, as a probe
    /// descriptor does. Only the tuples in `listed_descriptors` really are probe descriptors.
    descriptors: HashMap<u32, (u64, u64)>,
    /// The node ids that `!llvm.pseudo_probe_desc` lists.
    listed_descriptors: Vec<u32>,

    pub(super) debug_locs: Vec<DebugLoc>,
    pub(super) subprograms: Vec<Subprogram>,
    /// The id and frame count of each resolved `DILocation`.
    resolved_locations: HashMap<u32, (DebugLocId, usize)>,
    subprogram_indices: HashMap<u32, u32>,
}

impl Metadata {
    /// Parses a metadata definition, given the text after its `!`. `None` means that the line was
    /// skipped, and is not an error.
    pub(super) fn parse_line(&mut self, text: &[u8], symbols: &mut SymbolTable) -> Option<()> {
        let (name, rest) = split_word(text);
        let value = rest.strip_prefix(b"=")?.trim_ascii_start();
        let value = value.strip_prefix(b"distinct ").unwrap_or(value).strip_prefix(b"!")?;
        let (kind, [_, contents @ ..]) = split_token(value) else {
            return None;
        };
        let items = || contents.split(|&byte| byte == b',').map(<[u8]>::trim_ascii_start);
        if name == b"llvm.pseudo_probe_desc" {
            self.listed_descriptors.extend(items().filter_map(parse_node_id));
        }
        let id = parse_number(name)?;
        let get_field =
            |key: &str| Some(parse_fields(contents).find(|field| field.0 == key.as_bytes())?.1);
        let get_number = |key: &str| get_field(key).and_then(parse_number).unwrap_or(0);
        let get_node_id = |key: &str| get_field(key).and_then(parse_node_id);
        let get_string =
            |key: &str| get_field(key).map(|value| unescape_token(split_token(value).0));
        let node = match kind {
            b"DILocation" => parse_location(contents)?,
            b"DILexicalBlock" | b"DILexicalBlockFile" | b"DICommonBlock" => Node::Block {
                scope: get_node_id("scope")?,
                discriminator: get_number("discriminator"),
            },
            b"DISubprogram" => {
                // A declaration has no `unit` field and no code.
                get_node_id("unit")?;
                let name = get_string("linkageName").or_else(|| get_string("name"));
                Node::Subprogram {
                    name: symbols.intern(&name.unwrap_or_default()),
                    line: get_number("line"),
                    scope_line: get_number("scopeLine"),
                    file: get_node_id("file"),
                }
            }
            b"DIFile" => {
                let path = get_string("filename")?;
                let file_name = path.rsplit(|byte| b"/\\".contains(byte)).next()?;
                self.files.insert(id, file_name.into());
                return Some(());
            }
            b"DICompileUnit" => {
                self.main_file = self.main_file.or(get_node_id("file"));
                return Some(());
            }
            b"" => {
                let mut words =
                    items().map(|item| parse_number::<i64>(item.strip_prefix(b"i64 ")?));
                let (hash, checksum) = (words.next()??, words.next()??);
                self.descriptors.insert(id, (hash.cast_unsigned(), checksum.cast_unsigned()));
                return Some(());
            }
            _ => return None,
        };
        self.nodes.insert(id, node);
        Some(())
    }

    /// Whether the module was compiled with debug information.
    pub(super) fn has_compile_unit(&self) -> bool {
        self.main_file.is_some()
    }

    pub(super) fn collect_checksums(&self) -> HashMap<u64, u64> {
        self.listed_descriptors.iter().filter_map(|id| self.descriptors.get(id).copied()).collect()
    }

    /// Resolves `DILocation` `id`. `line` is the line number, in the IR file, of the function that
    /// uses the location. It appears only in errors.
    pub(super) fn resolve_debug_loc(
        &mut self,
        id: u32,
        line: u64,
    ) -> Result<DebugLocId, ErrorKind> {
        let depth_error = || {
            ErrorKind::malformed(
                line,
                format!("!{id} exceeds the maximum inlining depth of {MAX_DEPTH}"),
            )
        };
        // Follow `inlinedAt` to a resolved location, then resolve from the outermost frame inward.
        let (mut unresolved, mut next, mut outer) = (Vec::new(), Some(id), None);
        while let Some(id) = next {
            outer = self.resolved_locations.get(&id).copied();
            if outer.is_some() {
                break;
            }
            let Some(&Node::Location { line: source_line, scope, inlined_at }) =
                self.nodes.get(&id)
            else {
                return Err(missing_node_error(line, id, "debug location"));
            };
            unresolved.push((id, source_line, scope));
            next = inlined_at;
            if unresolved.len() > MAX_DEPTH {
                return Err(depth_error());
            }
        }
        for (id, source_line, scope) in unresolved.into_iter().rev() {
            let discriminator = match self.nodes.get(&scope) {
                Some(&Node::Block { discriminator, .. }) => discriminator,
                _ => 0,
            };
            let subprogram = self.resolve_subprogram(scope, line)?;
            let depth = outer.map_or(1, |(_, depth)| depth + 1);
            let resolved = (DebugLocId(self.debug_locs.len() as u32), depth);
            let inlined_at = outer.replace(resolved).map(|outer| outer.0);
            self.debug_locs.push(DebugLoc {
                subprogram,
                line: source_line,
                discriminator,
                inlined_at,
            });
            self.resolved_locations.insert(id, resolved);
        }
        outer
            .filter(|&(_, depth)| depth <= MAX_DEPTH)
            .map(|(debug_loc, _)| debug_loc)
            .ok_or_else(depth_error)
    }

    /// Returns the index of the subprogram that contains `scope`. `line` is used in errors.
    pub(super) fn resolve_subprogram(&mut self, scope: u32, line: u64) -> Result<u32, ErrorKind> {
        let mut id = scope;
        for _ in 0..MAX_DEPTH {
            let index = match (self.subprogram_indices.get(&id), self.nodes.get(&id)) {
                (Some(&index), _) => index,
                (_, Some(&Node::Block { scope, .. })) => {
                    id = scope;
                    continue;
                }
                (_, Some(&Node::Subprogram { name, line, scope_line, file })) => {
                    let file_name = |file: Option<u32>| self.files.get(&file?);
                    let in_main_file =
                        file.is_some() && file_name(file) == file_name(self.main_file);
                    self.subprograms.push(Subprogram { name, line, scope_line, in_main_file });
                    self.subprograms.len() as u32 - 1
                }
                _ => return Err(missing_node_error(line, id, "scope")),
            };
            self.subprogram_indices.extend([(id, index), (scope, index)]);
            return Ok(index);
        }
        Err(ErrorKind::malformed(
            line,
            format!("scope !{scope} exceeds the maximum nesting depth of {MAX_DEPTH}"),
        ))
    }
}

/// Parses a `DILocation` in a single pass, because most metadata nodes are locations.
fn parse_location(contents: &[u8]) -> Option<Node> {
    let (mut line, mut scope, mut inlined_at) = (0, None, None);
    for (key, value) in parse_fields(contents) {
        match key {
            b"line" => line = parse_number(value)?,
            b"scope" => scope = parse_node_id(value),
            b"inlinedAt" => inlined_at = parse_node_id(value),
            _ => {}
        }
    }
    Some(Node::Location { line, scope: scope?, inlined_at })
}

fn missing_node_error(line: u64, id: u32, kind: &str) -> ErrorKind {
    let message =
        format!("the function references undefined {kind} !{id}; the file may be truncated");
    ErrorKind::malformed(line, message)
}
