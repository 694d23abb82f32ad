//! Assembles parsed lines into functions.

use sampleprof_runtime::codec::{ArenaRange, Limit, Limits, Name};

use super::flags_comment::parse_flags_comment;
use super::grammar::{
    self, BodyLine, ParseErrorMessage, Targets, check_bytes, create_syntax_error, is_header,
    split_lines_from,
};
use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Frame, Function, Line, Target, VtableSite};
use crate::error::{Error, Result};
use crate::profile::Draft;

/// Pending names are interned when there are more than this many.
const MAX_PENDING_NAMES: usize = 32 << 10;

/// Adds the functions in `text` to `draft`, whose `contexts` flag must already be set.
pub(super) fn parse_functions(text: &[u8], draft: &mut Draft, limits: &Limits) -> Result<()> {
    let mut parser = Parser {
        draft,
        arena: Arena::default(),
        open_functions: Vec::new(),
        pending_rows: Arena::default(),
        frames: Vec::new(),
        pending_names: Vec::new(),
        interned_ids: Vec::new(),
        text,
        limits,
    };
    parser.parse_lines()
}

/// The reason that a line is rejected.
enum LineError {
    Syntax(ParseErrorMessage),
    Limit(Limit),
}

impl<T: Into<ParseErrorMessage>> From<T> for LineError {
    fn from(message: T) -> Self {
        Self::Syntax(message.into())
    }
}

/// A function or inlinee whose body is being parsed.
struct OpenFunction {
    function: Function,
    /// The indentation of its header.
    indent: usize,
    /// The indexes of its first rows in [`Parser::pending_rows`].
    first_line: usize,
    first_inlinee: usize,
    first_vtable_site: usize,
    has_metadata: bool,
}

struct Parser<'a> {
    draft: &'a mut Draft,
    arena: Arena,
    /// From the top-level function to the innermost inlinee.
    open_functions: Vec<OpenFunction>,
    /// The rows of the open functions. A list must be contiguous, so they move to `arena` only when
    /// their function is closed.
    pending_rows: Arena,
    frames: Vec<Frame>,
    /// Names are interned in batches. Until a top-level function is closed, the `NameId`s in its
    /// rows are indexes into the concatenation of `interned_ids` and `pending_names`.
    interned_ids: Vec<NameId>,
    pending_names: Vec<Name<'a>>,
    text: &'a [u8],
    limits: &'a Limits,
}

impl<'a> Parser<'a> {
    fn parse_lines(&mut self) -> Result<()> {
        for (offset, line) in split_lines_from(self.text, 0) {
            if is_header(line) {
                self.close_function(offset)?;
            } else if self.pending_names.len() > MAX_PENDING_NAMES {
                self.intern_pending_names()?;
            }
            if let Err(cause) = self.parse_line(line) {
                self.intern_pending_names()?;
                // A NUL or CR is the more likely cause, and is invisible in an editor.
                return Err(
                    self.locate_error(offset, check_bytes(line).err().map_or(cause, Into::into))
                );
            }
        }
        self.close_function(self.text.len())
    }

    #[cold]
    fn locate_error(&self, offset: usize, cause: LineError) -> Error {
        match cause {
            LineError::Syntax(message) => create_syntax_error(self.text, offset, message),
            LineError::Limit(limit) => Error::text_limit(1, limit, self.limits)
                .after_lines(grammar::count_line_ends(&self.text[..offset])),
        }
    }

    #[inline]
    fn parse_line(&mut self, line: &'a [u8]) -> Result<(), LineError> {
        let indent = line.iter().take_while(|&&byte| byte == b' ').count();
        match &line[indent..] {
            [] => Ok(()),
            comment @ [b'#', ..] => self.parse_comment(comment),
            [b'\t', rest @ ..] if rest.trim_ascii_start().starts_with(b"#") => Ok(()),
            [b'\t', ..] => {
                Err("the line is indented with a tab; use one space for each level".into())
            }
            header if indent == 0 => self.open_top_level(header),
            body_line => self.add_body_line(indent, grammar::parse_body_line(body_line)?),
        }
    }

    fn parse_comment(&mut self, comment: &[u8]) -> Result<(), LineError> {
        check_bytes(comment)?;
        Ok(parse_flags_comment(comment, self.draft.metadata_mut())?)
    }

    fn open_top_level(&mut self, line: &'a [u8]) -> Result<(), LineError> {
        let (name, total, head) = grammar::parse_header(line)?;
        let mut function = Function { total, head, ..Function::default() };
        match (name.starts_with(b"["), self.draft.flags().contexts) {
            (false, false) => function.name = self.enqueue_name(name),
            (true, true) => {
                for frame in grammar::parse_context(name) {
                    let (name, location) = frame?;
                    function.name = self.enqueue_name(name);
                    self.frames.push(Frame { name: function.name, location });
                    self.check_list_length(self.frames.len())?;
                }
            }
            _ => return Err("a profile cannot have both functions and `[contexts]`".into()),
        }
        self.open_function(function, 0);
        Ok(())
    }

    #[inline]
    fn add_body_line(&mut self, indent: usize, body_line: BodyLine<'a>) -> Result<(), LineError> {
        while self.open_functions.len() > indent {
            self.close_inlinee();
        }
        let depth = self.open_functions.len();
        let open = self.open_functions.last_mut();
        let open = open.ok_or("the line is indented, but no function header precedes it")?;
        // LLVM would add this line to the inlinee, although it is not indented further.
        if indent <= open.indent {
            return Err(format!(
                "it is unclear which function the line belongs to: the inlinee above it is indented by \
                 {} spaces, and should be by {}",
                open.indent,
                depth - 1
            ).into());
        }
        let is_metadata =
            matches!(body_line, BodyLine::Checksum(_) | BodyLine::Attributes(_) | BodyLine::Flat);
        if std::mem::replace(&mut open.has_metadata, is_metadata) && !is_metadata {
            return Err("a function's samples must come before its `!` lines".into());
        }
        match body_line {
            BodyLine::Samples { location, count, targets } => {
                let targets = self.store_targets(targets)?;
                self.pending_rows.lines.push(Line { location, count, targets });
            }
            BodyLine::Vtables { location, types } => {
                let types = self.store_targets(types)?;
                if !types.is_empty() {
                    self.pending_rows.vtable_sites.push(VtableSite { location, types });
                }
            }
            BodyLine::Inlinee { .. } if depth > self.limits.depth as usize => {
                return Err(LineError::Limit(Limit::Depth));
            }
            BodyLine::Inlinee { location, name, total } => {
                let name = self.enqueue_name(name);
                self.open_function(
                    Function { location, name, total, ..Function::default() },
                    indent,
                );
            }
            BodyLine::Checksum(checksum) => {
                let previous = std::mem::replace(&mut open.function.checksum, checksum);
                if previous != 0 && previous != checksum {
                    return Err(format!("the function already has the checksum {previous}").into());
                }
                self.draft.flags().probes |= checksum != 0;
            }
            BodyLine::Attributes(attributes) => {
                open.function.attributes |= attributes;
                self.draft.flags().preinlined |= attributes & Function::SHOULD_BE_INLINED != 0;
            }
            BodyLine::Flat => {}
        }
        // An inlinee that this line opened is not in `pending_rows` yet.
        let (parent, opened_count) =
            (&self.open_functions[depth - 1], self.open_functions.len() - depth);
        let max_length = (self.pending_rows.lines.len() - parent.first_line)
            .max(self.pending_rows.functions.len() - parent.first_inlinee + opened_count)
            .max(self.pending_rows.vtable_sites.len() - parent.first_vtable_site);
        self.check_list_length(max_length)
    }

    #[inline]
    fn check_list_length(&self, length: usize) -> Result<(), LineError> {
        if length > self.limits.list_elements as usize {
            return Err(LineError::Limit(Limit::ListElements));
        }
        Ok(())
    }

    #[inline]
    fn store_targets(&mut self, targets: Targets<'a>) -> Result<ArenaRange<Target>, LineError> {
        let start = self.arena.targets.len();
        for target in targets {
            let (name, count) = target?;
            let name = self.enqueue_name(name);
            self.arena.targets.push(Target { name, count });
            self.check_list_length(self.arena.targets.len() - start)?;
        }
        Ok(ArenaRange::new(start..self.arena.targets.len()))
    }

    /// Queues `name` for interning, and returns its provisional id.
    #[inline]
    fn enqueue_name(&mut self, name: &'a [u8]) -> NameId {
        self.pending_names.push(Name::Text(name));
        NameId::new(self.interned_ids.len() + self.pending_names.len() - 1)
    }

    /// Interns `pending_names`, and validates those that are new.
    fn intern_pending_names(&mut self) -> Result<()> {
        let interner = self.draft.interner();
        let (known_count, start) = (interner.iter().len(), self.interned_ids.len());
        interner.intern_all(&self.pending_names, &mut self.interned_ids);
        for (&name, id) in self.pending_names.iter().zip(&self.interned_ids[start..]) {
            if let Name::Text(name) = name
                && id.index() >= known_count
            {
                check_name(name, self.limits).map_err(|cause| {
                    let offset = name.first().and_then(|first| self.text.element_offset(first));
                    self.locate_error(offset.unwrap_or(0), cause)
                })?;
            }
        }
        self.pending_names.clear();
        Ok(())
    }

    #[inline]
    fn open_function(&mut self, function: Function, indent: usize) {
        self.open_functions.push(OpenFunction {
            function,
            indent,
            first_line: self.pending_rows.lines.len(),
            first_inlinee: self.pending_rows.functions.len(),
            first_vtable_site: self.pending_rows.vtable_sites.len(),
            has_metadata: false,
        });
    }

    /// Closes the innermost open function, and moves it to `pending_rows`.
    #[inline]
    fn close_inlinee(&mut self) {
        if let Some(open) = self.open_functions.pop() {
            let pending = &mut self.pending_rows;
            let function = Function {
                lines: self.arena.store(pending.lines.drain(open.first_line..)),
                inlinees: self.arena.store(pending.functions.drain(open.first_inlinee..)),
                vtables: self.arena.store(pending.vtable_sites.drain(open.first_vtable_site..)),
                ..open.function
            };
            pending.functions.push(function);
        }
    }

    /// Adds the open top-level function, which ends at `end_offset`, to the draft.
    fn close_function(&mut self, end_offset: usize) -> Result<()> {
        while !self.open_functions.is_empty() {
            self.close_inlinee();
        }
        self.intern_pending_names()?;
        if let Some(mut function) = self.pending_rows.functions.pop() {
            let resolve = |provisional: NameId| self.interned_ids[provisional.index()];
            function.name = resolve(function.name);
            self.arena.remap_names(resolve);
            self.frames.iter_mut().for_each(|frame| frame.name = resolve(frame.name));
            if !self.frames.is_empty() {
                function.context = self.draft.context(&self.frames);
            }
            let result = self.draft.push(&function, &self.arena);
            result
                .map_err(|error| create_syntax_error(self.text, end_offset, error.to_string()))?;
        }
        self.arena.clear();
        self.frames.clear();
        self.interned_ids.clear();
        Ok(())
    }
}

fn check_name(name: &[u8], limits: &Limits) -> Result<(), LineError> {
    check_bytes(name)?;
    if name.len() > limits.string_bytes {
        return Err(LineError::Limit(Limit::StringBytes));
    }
    Ok(())
}
