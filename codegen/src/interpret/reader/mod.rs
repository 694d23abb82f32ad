//! The state of a reader: its windows, sections and events.
//!
//! A window that exceeds the input is entered anyway, so that its data is shown. Its `truncated`
//! error is reported when the window ends or fails.

use std::io;
use std::rc::Rc;

use sampleprof_codec_runtime::codec::program::{FieldPath, Input, Spans, State, Window};
use sampleprof_codec_runtime::codec::{self, Cursor, ErrorKind};
use sampleprof_spec::ir::Spec;
use sampleprof_spec::program::{FunctionId, Primitive, Program};

use crate::interpret::error::{DecodeError, Error};
use crate::interpret::event::{Event, SectionRef};
use crate::interpret::interpreter::Interpreter;
use crate::interpret::machine::{Arguments, Frame, Runtime};
use crate::interpret::state::{create_state, query_state, resolve_int};
use crate::interpret::value::{FileValue, Value};

mod lists;
mod notes;
mod primitives;

type Observer<'o> = &'o mut dyn FnMut(&Event<'_>) -> io::Result<()>;
type Result<T> = std::result::Result<T, Abort>;

pub(super) enum Abort {
    Decode(codec::Error),
    Io(io::Error),
}

impl From<codec::Error> for Abort {
    fn from(error: codec::Error) -> Self {
        Abort::Decode(error)
    }
}

/// The contents of a table at the current point in the file.
#[derive(Clone, Default)]
struct Table<'a> {
    entries: Rc<[Value<'a>]>,
    spans: Spans,
}

/// The window to restore when a nested window ends.
struct OuterWindow {
    window: Window,
    /// If the nested window exceeds the input, the error and the length of its path.
    truncation: Option<(codec::Error, usize)>,
}

pub(super) struct Reader<'a, 'r, 'o> {
    config: &'r Interpreter<'a>,
    program: &'r Program,
    state: State,
    observer: Option<Observer<'o>>,
    /// Whether lists and records are built. If not, they decode as [`Value::Empty`].
    pub builds_values: bool,
    /// Whether reads currently produce events.
    emits_events: bool,
    /// Whether the current container matches the section filter.
    is_selected: bool,
    input: Input<'r>,
    outer_windows: Vec<OuterWindow>,
    section_ref: Option<SectionRef>,
    tables: Vec<Table<'a>>,
    skipped_blocks: u64,
    /// The error of the first truncated section. It is reported last, because later entries may
    /// still point at intact data.
    deferred_error: Option<(codec::Error, Option<SectionRef>, FieldPath)>,
}

impl<'a, 'r, 'o> Reader<'a, 'r, 'o> {
    pub fn new(
        config: &'r Interpreter<'a>,
        program: &'r Program,
        file: &'r [u8],
        observer: Option<Observer<'o>>,
    ) -> Self {
        Reader {
            config,
            program,
            state: create_state(config.spec, config.limits, &config.options),
            observer,
            builds_values: false,
            emits_events: false,
            is_selected: false,
            input: Input::new(file, config.limits),
            outer_windows: Vec::new(),
            section_ref: None,
            tables: vec![Table::default(); config.spec.tables.len()],
            skipped_blocks: 0,
            deferred_error: None,
        }
    }

    pub fn run(mut self) -> std::result::Result<FileValue<'a>, Error> {
        self.read_file().map_err(|abort| match self.unwind_windows(abort, 0) {
            Abort::Io(error) => Error::Io(error),
            Abort::Decode(error) => Error::Decode(Box::new(DecodeError {
                kind: error.kind(),
                message: error.message().to_owned(),
                section: self.section_ref,
                offset: error.offset().unwrap_or_default(),
                path: self.state.path.as_str().to_owned(),
            })),
        })
    }

    fn read_file(&mut self) -> Result<FileValue<'a>> {
        let spec = self.config.spec;
        let kind = self.config.select_file_kind(self.input.file);
        let Some(file) = spec.files.iter().position(|file| Some(file) == kind) else {
            let message =
                format!("the magic bytes match no kind of file in the spec `{}`", spec.name);
            return Err(self.make_error(ErrorKind::BadMagic, message));
        };
        self.set_selected(self.config.section.is_none());
        let mut frame = self.run_function(FunctionId::File(file))?;
        if let Some((error, section_ref, path)) = self.deferred_error.take() {
            (self.section_ref, self.state.path) = (section_ref, path);
            return Err(error.into());
        }
        self.with_cursor(|input| input.expect_end())?;
        Ok(FileValue {
            file,
            version: self.state.version,
            options: self.config.options.clone(),
            is_big_endian: self.state.is_big_endian,
            skipped_blocks: self.skipped_blocks,
            fields: frame.take_record(spec),
            sections: frame.sections,
        })
    }

    fn run_function(&mut self, id: FunctionId) -> Result<Box<Frame<'a>>> {
        let function = &self.program.functions[&id];
        let mut frame = Frame::new(id, function, Value::Empty);
        frame.run(self, &function.body).map(|()| frame)
    }

    /// Records whether the next container matches the section filter.
    fn set_selected(&mut self, is_selected: bool) {
        self.is_selected = is_selected && self.observer.is_some();
        self.emits_events = self.is_selected && self.config.record.is_none();
    }

    fn make_error(&self, kind: ErrorKind, message: String) -> Abort {
        codec::Error::new(kind, message).at(self.input.window.position as u64).into()
    }

    /// Calls `read` with a cursor at the current position, and advances past what it consumes.
    fn with_cursor<T>(
        &mut self,
        read: impl FnOnce(&mut Cursor<'_>) -> codec::Result<T>,
    ) -> Result<T> {
        Ok(self.input.with_cursor(read)?)
    }

    /// Emits an event for the bytes from `start` to the current position.
    fn emit_event(&mut self, start: usize, value: &Value<'_>, note: &str) -> Result<()> {
        let Some(observer) = self.observer.as_mut().filter(|_| self.emits_events) else {
            return Ok(());
        };
        let event = Event {
            section: self.section_ref.as_ref(),
            offset: start as u64,
            bytes: &self.input.bytes()[start..self.input.window.position],
            path: self.state.path.as_str(),
            value,
            note,
        };
        observer(&event).map_err(Abort::Io)
    }

    fn enter_window(&mut self, size: u64) {
        let start = self.input.window.position;
        let truncation = match self.input.skip_bytes(size) {
            Err(error) => {
                self.input.skip_rest();
                Some((error, self.state.path.segment_count()))
            }
            Ok(()) => None,
        };
        self.outer_windows
            .push(OuterWindow { window: self.input.narrow_window(start), truncation });
    }

    /// Fails if the current window is truncated or has unread bytes.
    fn check_window_end(&mut self) -> Result<()> {
        match self.outer_windows.last().and_then(|outer| outer.truncation.as_ref()) {
            Some((error, _)) => Err(error.clone().into()),
            None => self.with_cursor(|input| input.expect_end()),
        }
    }

    fn leave_window(&mut self) -> Result<()> {
        self.check_window_end()?;
        self.input.window = self.outer_windows.pop().expect("a window was entered").window;
        Ok(())
    }

    /// Leaves all but `count` windows after a failure. Truncation takes precedence over the other
    /// errors in a window, which it may have caused.
    fn unwind_windows(&mut self, mut abort: Abort, count: usize) -> Abort {
        for outer in self.outer_windows.split_off(count).into_iter().rev() {
            if let (Abort::Decode(error), Some((truncation, length))) = (&abort, outer.truncation)
                && error.kind() != ErrorKind::Truncated
            {
                self.state.path.truncate(length);
                abort = truncation.into();
            }
        }
        abort
    }
}

impl<'a> Runtime<'a> for Reader<'a, '_, '_> {
    type Error = Abort;

    fn spec(&self) -> &'a Spec {
        self.config.spec
    }

    fn query(&self, primitive: Primitive, arguments: &Arguments<'a, '_>) -> Option<u64> {
        let numbers = &arguments.numbers;
        Some(match primitive {
            Primitive::GetOffset => self.input.window.position as u64,
            Primitive::GetRemaining => self.input.remaining(),
            Primitive::IsLazy => 0,
            Primitive::GetSpanStart => self.tables[arguments.table(0).0].spans.find(numbers[1]).0,
            Primitive::GetSpanLength => self.tables[arguments.table(0).0].spans.find(numbers[1]).1,
            Primitive::PeekUint => {
                let int = resolve_int(&self.state, arguments.int(0));
                self.input.peek_uint(int, numbers[1], numbers[2]).unwrap_or(0)
            }
            _ => return query_state(&self.state, primitive, arguments),
        })
    }

    fn call(&mut self, primitive: Primitive, arguments: &Arguments<'a, '_>) -> Result<Value<'a>> {
        match primitive {
            Primitive::ReadRecord => self.read_record(arguments),
            Primitive::ReadList | Primitive::ReadListToEnd | Primitive::ReadStream => {
                self.read_list(primitive, arguments)
            }
            _ => self.call_leaf_primitive(primitive, arguments),
        }
    }

    fn run_section(
        &mut self,
        name: String,
        [_, index, group, _, offset, size, _]: [u64; 7],
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let spec = self.config.spec;
        let section = spec.sections.iter().find(|section| section.content.name == name);
        let is_selected = self.config.section.is_none_or(|id| spec[id].content.name == name);
        let has_referenced_table = section
            .is_some_and(|section| section.content.tables().any(|table| spec[table].referenced));
        if !is_selected && !has_referenced_table {
            return Ok(());
        }
        self.set_selected(is_selected);
        self.section_ref = Some(SectionRef { index: index as usize, name, unpacked: false });
        let (outer_state, outer_window) = (self.state.clone(), self.input.window);
        self.state.group = group;
        self.input.seek_to(offset);
        let is_truncated = size > self.input.remaining();
        self.enter_window(size);
        if let Err(abort) = body(self).and_then(|()| self.leave_window()) {
            match self.unwind_windows(abort, 0) {
                Abort::Decode(error) if is_truncated || self.deferred_error.is_some() => {
                    let deferred = (error, self.section_ref.take(), self.state.path.clone());
                    self.deferred_error.get_or_insert(deferred);
                }
                abort => return Err(abort),
            }
        }
        (self.state, self.input.window) = (outer_state, outer_window);
        (self.input.unpacked, self.section_ref) = (None, None);
        Ok(())
    }

    fn call_function(&mut self, id: FunctionId, _: Value<'a>) -> Result<Value<'a>> {
        self.run_function(id).map(|mut frame| match id {
            FunctionId::Element(_) => frame.value,
            _ if self.builds_values => frame.take_record(self.config.spec),
            _ => Value::Empty,
        })
    }
}
