//! Compile errors and warnings, and their rendering.

use std::collections::HashSet;
use std::{error, fmt};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::{SourceFile, Span};

/// Number of diagnostics after which further errors are discarded.
const MAX_DIAGNOSTICS: usize = 50;

/// A diagnostic code. Its name appears in the rendered diagnostic, as in `error[UnknownTable]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fault {
    /// A file cannot be read, or is not UTF-8.
    Unreadable,
    /// A file imports itself, directly or indirectly.
    ImportCycle,
    /// The spec exceeds a size [limit](crate::limits).
    TooLarge,
    /// Nesting exceeds the depth [limit](crate::limits).
    TooDeep,
    /// The text does not follow the grammar.
    Syntax,
    /// A `{` has no matching `}`.
    Unclosed,
    /// An import names an unknown shipped spec.
    UnknownSpec,
    /// A record or integer type is not declared.
    UnknownType,
    /// A table is not declared.
    UnknownTable,
    /// A hook is not declared.
    UnknownHook,
    /// A group is not declared.
    UnknownGroup,
    /// A section is not declared.
    UnknownSection,
    /// A flag or option is not declared.
    UnknownSwitch,
    /// A field is not declared.
    UnknownField,
    /// A [measure](crate::plan::Step::Measure) is not declared, or is not available where it is
    /// used.
    UnknownMeasure,
    /// A version is not declared.
    UnknownVersion,
    /// Two names are equal, or become equal after case conversion in generated code.
    DuplicateName,
    /// Two versions, section kinds, flag bits or block tags have the same number.
    DuplicateNumber,
    /// A construct that may appear only once appears again.
    Repeated,
    /// A name would shadow a keyword or a built-in type.
    ReservedName,
    /// A required declaration or statement is missing.
    Missing,
    /// A statement or field encoding is not allowed in this context.
    Misplaced,
    /// A number is outside its allowed range.
    OutOfRange,
    /// A range is empty.
    EmptyRange,
    /// An integer type is not allowed in this context.
    WrongInt,
    /// A hook has the wrong kind.
    WrongHook,
    /// A measure has the wrong kind.
    WrongMeasure,
    /// A table is stored with an incompatible encoding.
    WrongTable,
    /// Two uses of a field require different in-memory types.
    ShapeMismatch,
    /// A group expands recursively.
    GroupCycle,
    /// A record contains itself other than through a list.
    RecordCycle,
    /// A field can be stored twice.
    StoredTwice,
    /// A condition tests a value that may not have been read yet.
    TestedTooEarly,
    /// A measure (a `count`, `size` or `offset` statement) is never used as a size or count.
    UnusedMeasure,
    /// An element can be encoded in zero bytes, or in fewer bytes than its list's padding.
    EmptyElement,
    /// A statement follows a field that extends to the end of its window.
    PastTheEnd,
    /// A reference can precede its table.
    TableNotStored,
    /// An index is inconsistent with its stream.
    BadIndex,
    /// A layout is inconsistent with its sections.
    BadLayout,
    /// A magic does not distinguish file kinds or byte orders.
    AmbiguousMagic,
    /// A warning: no file kind accepts a version.
    UnreachableVersion,
    /// A warning: a file kind rejects a new version that changes its encoding.
    ExcludedVersion,
    /// A warning: no file or section contains a record.
    UnusedRecord,
    /// A warning: a condition is false wherever it is evaluated.
    AlwaysFalse,
    /// A warning: a file kind has no magic, so a reader can detect its files as another kind.
    AmbiguousFileKind,
}

/// One compile error or warning.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    code: Fault,
    message: String,
    /// The primary location, or `None` if the error concerns the root file or the whole spec.
    span: Option<Span>,
    label: String,
    related: Vec<(Span, String)>,
    help: Option<String>,
}

impl Fault {
    fn is_warning(self) -> bool {
        matches!(
            self,
            Self::UnreachableVersion
                | Self::ExcludedVersion
                | Self::UnusedRecord
                | Self::AlwaysFalse
                | Self::AmbiguousFileKind
        )
    }

    pub(crate) fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { span: Some(span), ..self.without_span(message) }
    }

    pub(crate) fn without_span(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            code: self,
            message: message.into(),
            span: None,
            label: String::new(),
            related: Vec::new(),
            help: None,
        }
    }
}

impl Diagnostic {
    pub fn with_label(self, label: impl Into<String>) -> Self {
        Diagnostic { label: label.into(), ..self }
    }

    /// Adds a secondary location.
    pub fn with_related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(help.into()), ..self }
    }

    /// Replaces the help with the closest of `candidates`, if `name` is likely a misspelling of
    /// that candidate. A candidate with different digits is never suggested, because names such as
    /// `md4` and `md5` denote different encodings.
    pub fn with_suggestion<'a>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let name = name.to_lowercase();
        let closest = candidates
            .into_iter()
            .filter(|candidate| {
                candidate.matches(char::is_numeric).eq(name.matches(char::is_numeric))
            })
            .filter(|candidate| candidate.len().abs_diff(name.len()) <= name.len() / 3 + 1)
            .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
            .filter(|&(distance, _)| distance <= name.len().max(3) / 3)
            .min();
        match closest {
            Some((_, candidate)) => self.with_help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }

    fn to_snippet_group<'a>(&'a self, sources: &'a [SourceFile]) -> Group<'a> {
        let level = if self.code.is_warning() { Level::WARNING } else { Level::ERROR };
        let title = level.primary_title(&self.message).id(format!("{:?}", self.code));
        let primary = self.span.map(|span| (span, AnnotationKind::Primary, &self.label));
        let related =
            self.related.iter().map(|(span, text)| (*span, AnnotationKind::Context, text));
        let labels: Vec<_> = primary.into_iter().chain(related).collect();
        let snippets = labels.chunk_by(|a, b| a.0.file == b.0.file).map(|labels| {
            let source = &sources[labels[0].0.file];
            let annotations = labels.iter().map(|&(span, kind, label)| {
                kind.span(span.range()).label((!label.is_empty()).then_some(label.as_str()))
            });
            Snippet::source(&source.text).path(&source.name).annotations(annotations)
        });
        Group::with_title(title)
            .elements(snippets)
            .elements(self.help.iter().map(|help| Level::HELP.message(help)))
    }
}

/// Collects diagnostics, deduplicated by code and span, so that an error in a group is reported
/// once however often the group is expanded.
#[derive(Debug, Default)]
pub(crate) struct DiagnosticSink {
    diagnostics: Vec<Diagnostic>,
    seen: HashSet<(Fault, Option<Span>)>,
}

impl DiagnosticSink {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if !self.is_full() && self.seen.insert((diagnostic.code, diagnostic.span)) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports `diagnostic` and returns `None`.
    pub fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.diagnostics.len() == MAX_DIAGNOSTICS
    }

    pub fn into_diagnostics(mut self, sources: Vec<SourceFile>) -> Diagnostics {
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        Diagnostics { diagnostics: self.diagnostics, sources }
    }
}

/// A non-empty list of either the errors or the warnings of a spec. `Display` renders them in the
/// style of rustc.
#[derive(Clone)]
pub struct Diagnostics {
    diagnostics: Vec<Diagnostic>,
    sources: Vec<SourceFile>,
}

impl Diagnostics {
    /// Returns the code of each diagnostic, in display order.
    pub fn codes(&self) -> impl Iterator<Item = Fault> {
        self.diagnostics.iter().map(|diagnostic| diagnostic.code)
    }

    /// Returns the `Display` output with ANSI colors.
    pub fn render_colored(&self) -> String {
        self.render_with(&Renderer::styled())
    }

    fn render_with(&self, renderer: &Renderer) -> String {
        let rendered = self
            .diagnostics
            .iter()
            .map(|diagnostic| renderer.render(&[diagnostic.to_snippet_group(&self.sources)]));
        let mut parts: Vec<_> = rendered.collect();
        if parts.len() == MAX_DIAGNOSTICS {
            let kind = if self.codes().all(Fault::is_warning) { "warnings" } else { "errors" };
            parts.push(format!("stopped after {MAX_DIAGNOSTICS} {kind}"));
        }
        parts.join("\n\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render_with(&Renderer::plain()))
    }
}

/// Matches `Display`, so that `unwrap` and `?` in `main` print readable output.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl error::Error for Diagnostics {}
