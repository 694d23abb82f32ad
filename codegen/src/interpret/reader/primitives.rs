//! The reader's primitives that call no function of the program.

use sampleprof_codec_runtime::codec::program::Spans;
use sampleprof_codec_runtime::codec::{self, Cursor, ErrorKind};
use sampleprof_codec_runtime::hooks::zlib;
use sampleprof_spec::program::{Label, Note, Primitive};

use super::{Reader, Result, Table};
use crate::interpret::error::convert_error_kind;
use crate::interpret::machine::Arguments;
use crate::interpret::state::{resolve_int, update_state};
use crate::interpret::value::Value;

impl<'a> Reader<'a, '_, '_> {
    pub(super) fn call_leaf_primitive(
        &mut self,
        primitive: Primitive,
        arguments: &Arguments<'a, '_>,
    ) -> Result<Value<'a>> {
        let numbers = &arguments.numbers;
        match primitive {
            Primitive::ReadUint
            | Primitive::ReadUintInRange
            | Primitive::ReadConstant
            | Primitive::ReadHash => {
                let int = resolve_int(&self.state, arguments.int(1));
                return self.read_labeled(arguments.label(0), |input| match primitive {
                    Primitive::ReadUint => input.read_uint(int).map(Value::Number),
                    Primitive::ReadHash => input.read_uint(int).map(Value::Hash),
                    Primitive::ReadConstant => {
                        input.read_constant(int, numbers[2]).map(|()| Value::Number(numbers[2]))
                    }
                    _ => input.read_uint_in_range(int, numbers[2], numbers[3]).map(Value::Number),
                });
            }
            Primitive::ReadCstring | Primitive::ReadString | Primitive::ReadBytes => {
                return self.read_labeled(arguments.label(0), |input| {
                    Ok(match primitive {
                        Primitive::ReadCstring => Value::Text(input.read_cstring()?.into()),
                        Primitive::ReadString => Value::Text(input.read_bytes(numbers[1])?.into()),
                        _ => Value::Bytes(input.read_bytes(numbers[1])?.into()),
                    })
                });
            }
            Primitive::ReadRef => return self.read_reference(arguments).map(|(_, entry)| entry),
            Primitive::ReadKey => {
                return self
                    .read_reference(arguments)
                    .map(|(index, _)| Value::Number(index as u64));
            }
            Primitive::ReadMagic => {
                let (magic, swapped) = (arguments.bytes(0), arguments.bytes(1));
                self.state.is_big_endian = self.input.has_swapped_magic(magic, swapped);
                let magic = if self.state.is_big_endian { swapped } else { magic };
                self.skip_labeled("#magic", |input| input.read_magic(magic))?;
            }
            Primitive::ReadVersion => {
                let int = resolve_int(&self.state, arguments.int(0));
                let label = Label { dump_name: "#version".to_owned(), ..Label::default() };
                let version = self.read_labeled(&label, |input| {
                    input.read_version(int, arguments.constants(1)).map(Value::Number)
                })?;
                self.state.version = version.to_number();
            }
            Primitive::FailAt => {
                self.state.path.push(&arguments.label(0).dump_name);
                let kind = convert_error_kind(arguments.error_kind(1));
                return Err(codec::Error::new(kind, &arguments.text).at(numbers[3]).into());
            }
            Primitive::CheckCount => {
                let name = &arguments.label(0).dump_name;
                self.skip_labeled(name, |input| input.check_list_length(0, numbers[1]))?;
            }
            Primitive::EnterElement => {
                self.state.path.push_element(&arguments.label(0).dump_name, numbers[1]);
            }
            Primitive::EnterWindow => self.enter_window(numbers[0]),
            Primitive::LeaveWindow => self.leave_window()?,
            Primitive::AlignTo => {
                self.skip_bytes("#padding", self.input.get_padding_size(numbers[0]))?;
            }
            Primitive::SkipRest => self.input.skip_rest(),
            Primitive::SkipBlock => {
                self.skipped_blocks += 1;
                self.skip_bytes("#unknown", self.input.remaining())?;
            }
            Primitive::UnpackSection => self.unpack_section(arguments)?,
            Primitive::RegisterTable => {
                if let Value::List(entries) = arguments.value(2) {
                    self.tables[arguments.table(0).0] = Table { entries, spans: Spans::default() };
                }
            }
            Primitive::RegisterSpan => {
                self.tables[arguments.table(0).0].spans.push(numbers[1], numbers[2], numbers[3]);
            }
            // Only a lazy reader uses an index.
            Primitive::RegisterIndex => {}
            _ => update_state(&mut self.state, primitive, arguments)
                .map_err(|error| error.at(self.input.window.position as u64))?,
        }
        Ok(Value::Empty)
    }

    /// Calls `read` and emits an event for the value that it returns.
    fn read_labeled(
        &mut self,
        label: &Label,
        read: impl FnOnce(&mut Cursor<'_>) -> codec::Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        let start = self.input.window.position;
        if let Some(Note::Opaque) = label.note
            && self.outer_windows.last().is_some_and(|outer| outer.truncation.is_some())
        {
            self.skip_bytes(&label.dump_name, self.input.remaining())?;
            return Ok(Value::Empty);
        }
        self.state.path.push(&label.dump_name);
        let value = self.with_cursor(read)?;
        match label.note.as_ref().filter(|_| self.emits_events) {
            Some(Note::Opaque) if start == self.input.window.position => {}
            Some(Note::Opaque) => self.emit_event(start, &Value::Empty, "")?,
            Some(note) => {
                self.emit_event(start, &value, &self.format_note(note, value.to_number(), start))?;
            }
            None => self.emit_event(start, &value, "")?,
        }
        self.state.path.pop();
        Ok(value)
    }

    /// Calls `read` and emits an event for the bytes that it consumes, if there are any.
    fn skip_labeled(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Cursor<'_>) -> codec::Result<()>,
    ) -> Result<()> {
        let start = self.input.window.position;
        self.state.path.push(name);
        self.with_cursor(read)?;
        if self.input.window.position > start {
            self.emit_event(start, &Value::Empty, "")?;
        }
        self.state.path.pop();
        Ok(())
    }

    pub(super) fn skip_bytes(&mut self, name: &str, size: u64) -> Result<()> {
        self.skip_labeled(name, |input| input.read_bytes(size).map(drop))
    }

    fn read_reference(&mut self, arguments: &Arguments<'a, '_>) -> Result<(usize, Value<'a>)> {
        let (table, int) = (arguments.table(1), resolve_int(&self.state, arguments.int(2)));
        let length = u32::try_from(self.tables[table.0].entries.len()).unwrap_or(u32::MAX);
        let start = self.input.window.position;
        self.state.path.push(&arguments.label(0).dump_name);
        let index = self.with_cursor(|input| input.read_reference::<()>(int, length))?.index();
        let entry = self.tables[table.0].entries[index].clone();
        if self.emits_events {
            self.emit_event(start, &entry, &format!("{}[{index}]", self.config.spec[table].name))?;
        }
        self.state.path.pop();
        Ok((index, entry))
    }

    fn unpack_section(&mut self, arguments: &Arguments<'a, '_>) -> Result<()> {
        let [_, packed_size, size, ..] = arguments.numbers;
        let start = self.input.window.position;
        self.skip_bytes("#data", self.input.remaining())?;
        self.input.window.position = start;
        self.input.skip_bytes(packed_size)?;
        self.check_window_end()?;
        let hook = arguments.hook(0).map_or("", |hook| &self.config.spec[hook].name);
        if hook != "zlib" {
            let message = format!("the interpreter does not have the hook `{hook}`");
            return Err(codec::Error::new(ErrorKind::Packing, message).at(start as u64).into());
        }
        self.input.unpack_from(start, zlib::unpack, size)?;
        self.section_ref.as_mut().expect("a section is current").unpacked = true;
        Ok(())
    }
}
