//! Reads and parses the files of a spec. The first import of a file is replaced by that file's
//! declarations, and later imports of it are ignored.

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::ast::{Declaration, Item};
use crate::diagnostic::{Diagnostic, DiagnosticSink, Fault};
use crate::limits::Limits;
use crate::source::{SourceFile, Span};
use crate::{limits, parse, shipped};

/// The root file of a spec.
#[derive(Clone, Copy)]
pub(crate) enum Root<'a> {
    File(&'a Path),
    Text { file_name: &'a str, text: &'a str },
    Shipped(&'a str),
}

/// The parsed files of a spec.
#[derive(Default)]
pub(crate) struct LoadedSpec {
    pub name: String,
    pub doc: String,
    /// The declarations of all files, without the imports.
    pub declarations: Vec<Item<Declaration>>,
    pub sources: Vec<SourceFile>,
    /// The paths of the files that were read from disk.
    pub paths: Vec<PathBuf>,
    pub limits: Limits,
}

#[derive(Clone, PartialEq)]
struct Location {
    is_shipped: bool,
    path: PathBuf,
}

impl Location {
    fn from_path(path: impl Into<PathBuf>) -> Location {
        Location { is_shipped: false, path: path.into() }
    }

    fn from_shipped_name(name: &str) -> Location {
        Location { is_shipped: true, path: format!("{name}.spec").into() }
    }

    /// Returns the target of `import "relative_path"` in this file.
    fn resolve_import(&self, relative_path: &str) -> Location {
        Location { path: self.path.with_file_name("").join(relative_path), ..*self }
    }

    /// Returns a location that is equal for all paths to the same file.
    fn canonicalize(&self) -> io::Result<Location> {
        if !self.is_shipped {
            return Ok(Location { path: self.path.canonicalize()?, ..*self });
        }
        let mut parts = Vec::new();
        for component in self.path.components() {
            match component {
                Component::ParentDir => drop(parts.pop()),
                other => parts.push(other.as_os_str().to_string_lossy()),
            }
        }
        Ok(Location { path: parts.join("/").into(), ..*self })
    }

    /// Reads the file. Stops after `max_bytes + 1` bytes, so that the caller can detect a file
    /// larger than `max_bytes`.
    fn read_text(&self, max_bytes: usize) -> io::Result<String> {
        if self.is_shipped {
            let text = shipped::find_text(&self.path.to_string_lossy());
            return text.map(str::to_owned).ok_or_else(|| io::ErrorKind::NotFound.into());
        }
        let mut bytes = Vec::new();
        fs::File::open(&self.path)?
            .take((max_bytes as u64).saturating_add(1))
            .read_to_end(&mut bytes)?;
        if bytes.len() > max_bytes {
            return Ok(String::from_utf8_lossy(&bytes).into_owned());
        }
        String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            io::Error::other(format!("line {line} is not valid UTF-8; convert the file to UTF-8"))
        })
    }
}

pub(crate) fn load_spec(root: Root<'_>, limits: Limits, sink: &mut DiagnosticSink) -> LoadedSpec {
    let mut loader = Loader {
        loaded: LoadedSpec { limits, ..LoadedSpec::default() },
        visited: Vec::new(),
        import_stack: Vec::new(),
        total_bytes: 0,
        sink,
    };
    match root {
        Root::File(path) => loader.import_file(&Location::from_path(path), None),
        Root::Shipped(name) => loader.import_shipped(name, None),
        Root::Text { file_name, text } => {
            loader.add_file(&Location::from_path(file_name), text, None);
        }
    }
    let loaded = loader.loaded;
    if let Some(excess) = loaded.declarations.get(limits.declarations) {
        let message = format!("spec exceeds the limit of {} declarations", limits.declarations);
        sink.report(Fault::TooLarge.at(excess.span, message));
    }
    loaded
}

struct Loader<'a> {
    loaded: LoadedSpec,
    visited: Vec<Location>,
    /// The canonical locations of the files whose imports are being loaded.
    import_stack: Vec<Location>,
    total_bytes: usize,
    sink: &'a mut DiagnosticSink,
}

/// Creates an error at the `span` of an import, which is `None` for the root file.
fn import_error(code: Fault, span: Option<Span>, message: String) -> Diagnostic {
    match span {
        Some(span) => code.at(span, message),
        None => code.without_span(message),
    }
}

pub(crate) fn size_limit_error(name: &str, span: Option<Span>, limits: Limits) -> Diagnostic {
    let Limits { files, bytes, .. } = limits;
    let message = format!("loading {name} exceeds the limit of {files} files or {bytes} bytes");
    import_error(Fault::TooLarge, span, message)
}

impl Loader<'_> {
    fn import_shipped(&mut self, name: &str, span: Option<Span>) {
        if shipped::NAMES.contains(&name) {
            return self.import_file(&Location::from_shipped_name(name), span);
        }
        let message = format!("unknown shipped spec `{name}`");
        let error = import_error(Fault::UnknownSpec, span, message);
        let help = format!("the shipped specs are: {}", shipped::NAMES.join(", "));
        self.sink
            .report(error.with_help(help).with_suggestion(name, shipped::NAMES.iter().copied()));
    }

    fn import_file(&mut self, location: &Location, span: Option<Span>) {
        if let Err(error) = self.try_import(location, span) {
            let message = format!("cannot read {}: {error}", location.path.display());
            self.sink.report(import_error(Fault::Unreadable, span, message));
        }
    }

    fn try_import(&mut self, location: &Location, span: Option<Span>) -> io::Result<()> {
        let canonical = location.canonicalize()?;
        if self.import_stack.contains(&canonical) {
            let message = format!("{} imports itself", location.path.display());
            let help = "remove this import: all files of a spec share one namespace";
            self.sink.report(import_error(Fault::ImportCycle, span, message).with_help(help));
        } else if self.import_stack.len() == limits::MAX_DEPTH {
            let message =
                format!("import nesting exceeds the limit of {} levels", limits::MAX_DEPTH);
            self.sink.report(import_error(Fault::TooDeep, span, message));
        } else if !self.visited.contains(&canonical) {
            let text = canonical.read_text(self.loaded.limits.bytes)?;
            if !canonical.is_shipped {
                self.loaded.paths.push(canonical.path.clone());
            }
            self.visited.push(canonical.clone());
            self.import_stack.push(canonical);
            self.add_file(location, &text, span);
            self.import_stack.pop();
        }
        Ok(())
    }

    fn add_file(&mut self, location: &Location, text: &str, span: Option<Span>) {
        let name = location.path.display().to_string();
        let file_index = self.loaded.sources.len();
        let limits = self.loaded.limits;
        self.total_bytes += text.len();
        if self.total_bytes > limits.bytes || file_index == limits.files {
            return self.sink.report(size_limit_error(&name, span, limits));
        }
        let source = SourceFile::new(&name, text);
        let parsed = parse::parse_file(file_index, &source.text, self.sink);
        self.loaded.sources.push(source);
        if file_index == 0 {
            let stem = location.path.file_stem().unwrap_or_default();
            self.loaded.name = stem.display().to_string();
            self.loaded.doc = parsed.doc;
        }
        for declaration in parsed.declarations {
            match &declaration.kind {
                _ if self.total_bytes > limits.bytes || self.sink.is_full() => return,
                Declaration::ImportShipped(name) => {
                    self.import_shipped(&name.value, Some(name.span));
                }
                Declaration::ImportPath(path) => {
                    let imported = location.resolve_import(&String::from_utf8_lossy(&path.value));
                    self.import_file(&imported, Some(path.span));
                }
                _ => self.loaded.declarations.push(declaration),
            }
        }
    }
}
