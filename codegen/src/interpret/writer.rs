//! Runs a writer program on [`Value`]s, with the primitives of the runtime's writer.

use sampleprof_codec_runtime::codec::program::{self as runtime, TableOptions};
use sampleprof_codec_runtime::codec::{Error, ErrorKind, Limits, Name, Result};
use sampleprof_codec_runtime::hooks::{eytzinger, md5, zlib};
use sampleprof_spec::ir::{HookId, Spec};
use sampleprof_spec::program::{FunctionId, Primitive, Program, lower_writer};

use super::error::{EncodeError, convert_error_kind};
use super::machine::{Arguments, Frame, Runtime};
use super::state::{create_state, query_state, resolve_int, update_state};
use super::value::{FileValue, Value};

/// The runtime's writer. It identifies a field by the name of its type and its own name.
type Output<'a> = runtime::Writer<Value<'a>, (String, String)>;

/// The result of [`Interpreter::encode`](super::Interpreter::encode).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded {
    /// The file.
    pub bytes: Vec<u8>,
    /// What was omitted, in order of first occurrence. Empty unless loss is allowed.
    pub losses: Vec<Loss>,
}

/// A field whose values a writer omitted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// The record type, section or file that has the field. Empty for unknown blocks.
    pub type_name: String,
    /// The field, or `#unknown` for unknown blocks.
    pub field_name: String,
    /// The section of the first occurrence.
    pub section: Option<String>,
    /// The field path of the first occurrence.
    pub path: String,
    /// The number of omitted values.
    pub count: u64,
}

struct Writer<'a, 'w> {
    spec: &'a Spec,
    program: &'w Program,
    output: &'w mut Output<'a>,
}

pub(super) fn write_file<'a>(
    spec: &'a Spec,
    file: &FileValue<'a>,
    limits: Limits,
    allow_loss: bool,
) -> std::result::Result<Encoded, Box<EncodeError>> {
    let (program, id) = (&lower_writer(spec), FunctionId::File(file.file));
    let mut state = create_state(spec, limits, &file.options);
    (state.version, state.is_big_endian) = (file.version, file.is_big_endian);
    let (bytes, losses) = Output::write_file(&state, allow_loss, &mut |output| {
        let mut frame = Frame::new(id, &program.functions[&id], file.fields.clone());
        (frame.sections, frame.skipped_blocks) = (file.sections.clone(), file.skipped_blocks);
        frame.run(&mut Writer { spec, program, output }, &program.functions[&id].body)
    })
    .map_err(|error| EncodeError::from_runtime(&error))?;
    let losses = losses.into_iter().map(|runtime::Loss { field, count, first_error }| Loss {
        type_name: field.0,
        field_name: field.1,
        section: first_error.section().map(str::to_owned),
        path: first_error.path(),
        count,
    });
    Ok(Encoded { bytes, losses: losses.collect() })
}

/// Returns the content of a string, of bytes or of a hash.
fn get_content<'v>(value: &'v Value<'_>) -> Name<'v> {
    runtime::TableEntry::as_name(value).expect("the value has the shape of its field")
}

impl<'a> Writer<'a, '_> {
    /// Returns whether there is a `hook`. Fails unless it is the built-in hook called `expected`.
    fn check_hook(&self, hook: Option<HookId>, expected: &str) -> Result<bool> {
        match hook.map(|hook| &self.spec[hook].name) {
            Some(name) if name != expected => {
                let message = format!("the interpreter does not have the hook `{name}`");
                self.output.fail("", ErrorKind::Malformed, &message)
            }
            name => Ok(name.is_some()),
        }
    }

    /// Runs a primitive that calls a function of the program.
    fn write_nested(&mut self, primitive: Primitive, arguments: &Arguments<'a, '_>) -> Result<()> {
        let (spec, program, label) = (self.spec, self.program, &arguments.label(0).name);
        let write = |output: &mut Output<'a>, value: &Value<'a>| {
            let mut writer = Writer { spec, program, output };
            writer.call_function(arguments.function(1), value.clone()).map(drop)
        };
        match primitive {
            Primitive::WriteRecord => self.output.write_record(label, write, &arguments.value(2)),
            Primitive::WriteList => {
                self.output.write_list(label, write, arguments.value(2).elements())
            }
            _ => self.output.write_entries(label, write, arguments.table(2).0),
        }
    }

    fn prepare_table(&mut self, arguments: &Arguments<'a, '_>) -> Result<u64> {
        let options = TableOptions {
            digest: self.check_hook(arguments.hook(1), "md5")?.then_some(md5::digest),
            arrange: self.check_hook(arguments.hook(2), "eytzinger")?.then_some(eytzinger::arrange),
            is_sorted: arguments.numbers[3] != 0,
            refers_to_hashes: arguments.numbers[4] != 0,
        };
        let (table, groups, list) =
            (arguments.table(0), arguments.constants(5), arguments.value(6));
        self.output.prepare_table(table.0, options, groups, list.elements().iter().cloned())
    }

    /// Runs a primitive that returns a value, or else calls `call_void_primitive`.
    fn call_leaf_primitive(
        &mut self,
        primitive: Primitive,
        arguments: &Arguments<'a, '_>,
    ) -> Result<Value<'a>> {
        let (output, numbers) = (&mut *self.output, &arguments.numbers);
        let label = || &arguments.label(0).name;
        let to_list =
            |numbers: Vec<u64>| Value::List(numbers.into_iter().map(Value::Number).collect());
        Ok(Value::Number(match primitive {
            Primitive::WriteString | Primitive::WriteBytes => {
                output.write_string(label(), get_content(&arguments.value(1)))?
            }
            Primitive::EndWindow => output.end_window(),
            Primitive::EndDryRun => output.end_dry_run(),
            Primitive::PackSection => {
                self.check_hook(arguments.hook(0), "zlib")?;
                self.output.pack_section(zlib::pack)?
            }
            Primitive::PrepareTable => self.prepare_table(arguments)?,
            Primitive::SaveKey => output.save_key(arguments.value(1)),
            Primitive::ResolveKey => {
                let table = arguments.table(1);
                output.resolve_key(label(), (table.0, &self.spec[table].name), numbers[2])?
            }
            Primitive::PredictOffset => output.predict_offset(numbers[0]),
            Primitive::LoadVector => return Ok(to_list(output.load_vector(numbers[0]))),
            Primitive::SortIndexes => return Ok(to_list(output.sort_indexes(arguments.vector(0)))),
            _ => return self.call_void_primitive(primitive, arguments).map(|()| Value::Empty),
        }))
    }

    fn call_void_primitive(
        &mut self,
        primitive: Primitive,
        arguments: &Arguments<'a, '_>,
    ) -> Result<()> {
        let (output, numbers, text) = (&mut *self.output, &arguments.numbers, &arguments.text);
        let label = || &arguments.label(0).name;
        let int = |output: &Output, index| resolve_int(&output.state, arguments.int(index));
        let error_kind = || convert_error_kind(arguments.error_kind(1));
        match primitive {
            Primitive::WriteUint => output.write_uint(label(), int(output, 1), numbers[2])?,
            Primitive::WriteUintInRange => {
                let [_, _, minimum, maximum, value, ..] = *numbers;
                output.write_uint_in_range(label(), int(output, 1), minimum, maximum, value)?;
            }
            Primitive::InsertUint => {
                output.insert_uint(label(), int(output, 1), numbers[2], numbers[3])?
            }
            Primitive::PatchUint => {
                output.patch_uint(label(), int(output, 1), numbers[2], numbers[3])?
            }
            Primitive::WriteCstring => {
                output.write_cstring(label(), get_content(&arguments.value(1)))?
            }
            Primitive::WriteHash => {
                let (int, string) = (int(output, 2), arguments.value(3));
                self.check_hook(arguments.hook(1), "md5")?;
                self.output.write_hash(label(), md5::digest, int, get_content(&string))?;
            }
            Primitive::WriteRef => {
                let table = (arguments.table(1).0, self.spec[arguments.table(1)].name.as_str());
                output.write_ref(label(), table, int(output, 2), arguments.value(3))?;
            }
            Primitive::ReportLoss => {
                let field = (arguments.literal(1).to_owned(), label().clone());
                output.add_loss(
                    label(),
                    field,
                    Error::new(ErrorKind::DataLoss, text),
                    numbers[3],
                )?;
            }
            Primitive::Fail => output.fail(label(), error_kind(), text)?,
            Primitive::DeferError => output.defer_error(label(), error_kind(), text),
            Primitive::WriteMagic => output.write_magic(arguments.bytes(0), arguments.bytes(1)),
            Primitive::WriteVersion => {
                output.write_version(int(output, 0), arguments.constants(1))?
            }
            Primitive::CheckCount => output.check_count(label(), numbers[1])?,
            Primitive::EnterElement => output.state.path.push_element(label(), numbers[1]),
            Primitive::BeginWindow => output.begin_window(),
            Primitive::BeginDryRun => output.begin_dry_run(),
            Primitive::AlignTo => output.align_to(numbers[0])?,
            Primitive::AppendSection => output.append_section(numbers[0]),
            Primitive::ActivateTable => output.activate_table(arguments.table(0).0),
            Primitive::SaveVector => output.save_vector(numbers[0], arguments.vector(1)),
            _ => update_state(&mut output.state, primitive, arguments)
                .map_err(|error| output.locate_error("", error))?,
        }
        Ok(())
    }
}

impl<'a> Runtime<'a> for Writer<'a, '_> {
    type Error = Error;

    fn spec(&self) -> &'a Spec {
        self.spec
    }

    fn query(&self, primitive: Primitive, arguments: &Arguments<'a, '_>) -> Option<u64> {
        let span = || self.output.find_span(arguments.table(0).0, arguments.numbers[1]);
        Some(match primitive {
            Primitive::GetOffset => self.output.get_offset(),
            Primitive::GetSpanStart => span().0,
            Primitive::GetSpanLength => span().1,
            Primitive::HasHashes => self.output.has_hashes(arguments.table(0).0).into(),
            _ => return query_state(&self.output.state, primitive, arguments),
        })
    }

    fn call(&mut self, primitive: Primitive, arguments: &Arguments<'a, '_>) -> Result<Value<'a>> {
        match primitive {
            Primitive::WriteRecord | Primitive::WriteList | Primitive::WriteEntries => {
                self.write_nested(primitive, arguments).map(|()| Value::Empty)
            }
            _ => self.call_leaf_primitive(primitive, arguments),
        }
    }

    fn run_section(
        &mut self,
        name: String,
        [_, index, group, ordinal, ..]: [u64; 7],
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.output.enter_section(&name, index, group, ordinal)?;
        body(self)?;
        self.output.leave_section()
    }

    fn call_function(&mut self, id: FunctionId, value: Value<'a>) -> Result<Value<'a>> {
        let function = &self.program.functions[&id];
        Frame::new(id, function, value).run(self, &function.body).map(|()| Value::Empty)
    }
}
