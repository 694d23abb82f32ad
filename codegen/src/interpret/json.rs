//! Converts files to and from the JSON of `conformance/vectors/README.md`.

use sampleprof_codec_runtime::codec;
use sampleprof_spec::ir::{Field, SectionId, Shape, Spec};
use sampleprof_spec::program::ErrorKind;
use serde_json::{Value as Json, json};

use super::error::{DecodeError, EncodeError, Error};
use super::interpreter::Interpreter;
use super::state::FieldPath;
use super::value::{FileValue, SectionKind, SectionValue, Value};

type Result<T> = std::result::Result<T, Box<EncodeError>>;

/// The rank of a section whose JSON has no rank. It is serialized after every section that was read
/// from a file.
const DEFAULT_RANK: u64 = 1 << 32;

/// The maximum nesting depth of arrays and objects in the JSON of a file.
pub const MAX_JSON_DEPTH: usize = 10_000;
/// The maximum estimated size in memory of the JSON of a file. Each reference copies its table
/// entry, so the JSON can be exponentially larger than the file.
pub(super) const MAX_JSON_MEMORY: u64 = 4 << 30;
/// The estimated bytes of memory for any JSON value, and the additional bytes for an object.
pub(super) const VALUE_MEMORY: u64 = 32;
pub(super) const OBJECT_MEMORY: u64 = 640;

/// Adds the estimated size of the JSON of `value` to `memory`. `depth` is the number of enclosing
/// arrays and objects. Fails with a description of the limit that is exceeded.
fn measure_json(
    value: &Value<'_>,
    depth: usize,
    memory: &mut u64,
) -> std::result::Result<(), String> {
    *memory += VALUE_MEMORY
        + match value {
            Value::Text(bytes) if str::from_utf8(bytes).is_err() => {
                OBJECT_MEMORY + 2 * bytes.len() as u64
            }
            Value::Text(bytes) => bytes.len() as u64,
            Value::Bytes(bytes) => 2 * bytes.len() as u64,
            Value::Record(_) | Value::Hash(_) => OBJECT_MEMORY,
            Value::Empty | Value::Number(_) | Value::List(_) => 0,
        };
    if depth >= MAX_JSON_DEPTH {
        return Err(format!("nest deeper than {MAX_JSON_DEPTH} levels"));
    }
    if *memory > MAX_JSON_MEMORY {
        return Err(format!("need more than {} GiB of memory", MAX_JSON_MEMORY >> 30));
    }
    let measure_child = |child| measure_json(child, depth + 1, memory);
    match value {
        Value::Record(fields) => fields.iter().map(|(_, field)| field).try_for_each(measure_child),
        _ => value.elements().iter().try_for_each(measure_child),
    }
}

impl FileValue<'_> {
    /// Fails if the JSON would exceed [`MAX_JSON_DEPTH`] or [`MAX_JSON_MEMORY`].
    fn check_json_limits(&self) -> std::result::Result<(), Error> {
        /// The fields of a section are inside the file's object, its array and the section's object.
        const SECTION_DEPTH: usize = 3;
        let mut memory = 0;
        let mut records =
            self.sections.iter().map(|section| &section.content).chain([&self.fields]);
        records.try_for_each(|record| measure_json(record, SECTION_DEPTH, &mut memory)).map_err(
            |excess| {
                Error::Decode(Box::new(DecodeError {
                    kind: codec::ErrorKind::TooLarge,
                    message: format!("the JSON of the file would {excess}"),
                    section: None,
                    offset: 0,
                    path: String::new(),
                }))
            },
        )
    }

    /// Converts the version, the fields and the known sections. If `is_lossless`, adds everything
    /// else that determines the encoding.
    pub fn to_json(&self, spec: &Spec, is_lossless: bool) -> std::result::Result<Json, Error> {
        self.check_json_limits()?;
        let file = &spec.files[self.file];
        let mut object = json!({});
        object["fields"] = self.fields.to_json();
        if file.versions().is_some() {
            object["version"] = self.version.into();
        }
        if file.has_directory() {
            let sections = self.sections.iter().filter_map(|section| {
                let (mut object, content_key) = match section.kind {
                    SectionKind::Known(id) => {
                        (json!({ "section": spec[id].content.name }), "fields")
                    }
                    SectionKind::Unknown(kind) if is_lossless => (json!({ "kind": kind }), "bytes"),
                    SectionKind::Unknown(_) => return None,
                };
                (object["flags"], object[content_key]) =
                    (section.flags.into(), section.content.to_json());
                if is_lossless {
                    object["rank"] = section.rank.into();
                }
                Some(object)
            });
            object["sections"] = sections.collect();
        }
        if is_lossless {
            object["file"] = file.name.as_str().into();
            if !self.options.is_empty() {
                object["options"] = self.options.iter().map(|&id| spec[id].name.as_str()).collect();
            }
            if self.is_big_endian {
                object["big_endian"] = true.into();
            }
            if self.skipped_blocks > 0 {
                object["skipped"] = self.skipped_blocks.into();
            }
        }
        Ok(object)
    }
}

/// Converts JSON to values in which each record has all of its fields, in the order of its type.
pub(super) struct JsonParser<'a> {
    spec: &'a Spec,
    section: Option<String>,
    path: FieldPath,
}

impl<'a> JsonParser<'a> {
    /// Converts a file. `config` supplies the kind and the options if `json` has none.
    pub fn parse_file(config: &Interpreter<'a>, json: &Json) -> Result<FileValue<'a>> {
        let spec = config.spec;
        let mut parser = JsonParser { spec, section: None, path: FieldPath::default() };
        let keys = ["file", "version", "options", "big_endian", "skipped", "fields", "sections"];
        if json.is_null() {
            return Err(parser.make_error("an object", json));
        }
        parser.check_keys(json, &keys)?;
        let file = parser.parse_key(json, "file", |parser, name| {
            let index = spec.files.iter().position(|file| match name {
                Json::Null => config.file.is_none_or(|selected| selected == file),
                name => *name == file.name,
            });
            index.ok_or_else(|| parser.make_error("a kind of file", name))
        })?;
        let container = &spec.files[file];
        let options = parser.parse_key(json, "options", |parser, names| {
            let parse_option = |name: &Json| {
                let option = name.as_str().and_then(|name| spec.find_option(name));
                option.ok_or_else(|| parser.make_error("an option", name))
            };
            match names {
                Json::Null => Ok(config.options.clone()),
                names => parser.parse_array(names)?.iter().map(parse_option).collect(),
            }
        })?;
        let is_big_endian = parser.parse_key(json, "big_endian", |parser, value| match value {
            Json::Null | Json::Bool(false) => Ok(false),
            Json::Bool(true) if container.magics().len() == 2 => Ok(true),
            Json::Bool(true) => Err(parser.make_error("false without `either order`", value)),
            _ => Err(parser.make_error("a Boolean", value)),
        })?;
        let version = parser.parse_key(json, "version", |parser, value| {
            let default = spec.default_file_version(container);
            let version = parser.parse_number(value, default)?;
            if container.versions().is_none() && version != default {
                let expected = format!("no version, because file {} stores none", container.name);
                return Err(parser.make_error(&expected, value));
            }
            Ok(version)
        })?;
        Ok(FileValue {
            file,
            version,
            options,
            is_big_endian,
            skipped_blocks: parser.parse_number_key(json, "skipped", 0)?,
            fields: parser.parse_record(&container.fields, &json["fields"])?,
            sections: parser.parse_sections(container.has_directory(), &json["sections"])?,
        })
    }

    /// Calls `parse` for the value of `key` in `object`, with `key` appended to the path.
    fn parse_key<'j, T>(
        &mut self,
        object: &'j Json,
        key: &str,
        parse: impl FnOnce(&mut Self, &'j Json) -> Result<T>,
    ) -> Result<T> {
        self.path.push(key);
        parse(self, &object[key]).inspect(|_| self.path.pop())
    }

    fn parse_number_key(&mut self, object: &Json, key: &str, default: u64) -> Result<u64> {
        self.parse_key(object, key, |parser, value| parser.parse_number(value, default))
    }

    fn make_error(&self, expected: &str, found: &Json) -> Box<EncodeError> {
        let found = match found {
            Json::Array(_) => "an array".to_owned(),
            Json::Object(_) => "an object".to_owned(),
            scalar => scalar.to_string(),
        };
        Box::new(EncodeError {
            kind: ErrorKind::Malformed,
            message: format!("expected {expected}, found {found}"),
            section: self.section.clone(),
            path: self.path.as_str().to_owned(),
        })
    }

    /// Fails unless `json` is null, or an object whose keys are all in `known_keys`.
    fn check_keys(&self, json: &Json, known_keys: &[&str]) -> Result<()> {
        match json {
            Json::Null => Ok(()),
            Json::Object(object) => {
                let unknown = object.keys().find(|key| !known_keys.contains(&key.as_str()));
                unknown.map_or(Ok(()), |key| {
                    let expected = format!("one of the keys [{}]", known_keys.join(", "));
                    Err(self.make_error(&expected, &key.as_str().into()))
                })
            }
            _ => Err(self.make_error("an object", json)),
        }
    }

    fn parse_number(&self, json: &Json, default: u64) -> Result<u64> {
        let number = if json.is_null() { Some(default) } else { json.as_u64() };
        number.ok_or_else(|| self.make_error("an unsigned integer", json))
    }

    fn parse_array<'j>(&self, json: &'j Json) -> Result<&'j [Json]> {
        match json {
            Json::Null => Ok(&[]),
            Json::Array(elements) => Ok(elements),
            _ => Err(self.make_error("an array", json)),
        }
    }

    fn parse_hex(&self, json: &Json) -> Result<Vec<u8>> {
        let parse_byte = |pair: &[u8]| {
            let digit = |index: usize| char::from(*pair.get(index)?).to_digit(16);
            Some((digit(0)? << 4 | digit(1)?) as u8)
        };
        let digits = if json.is_null() { Some("") } else { json.as_str() };
        let bytes = digits.and_then(|digits| digits.as_bytes().chunks(2).map(parse_byte).collect());
        bytes.ok_or_else(|| self.make_error("pairs of hexadecimal digits", json))
    }

    fn parse_sections(
        &mut self,
        has_directory: bool,
        json: &Json,
    ) -> Result<Vec<SectionValue<'a>>> {
        let spec = self.spec;
        if let (true, Json::Null, Some(layout)) = (has_directory, json, spec.layouts.first()) {
            let mut sections = Vec::new();
            for (index, slot) in layout.slots.iter().enumerate() {
                let rank = layout.byte_order.iter().take_while(|&&other| other != index).count();
                let content = self.parse_record(&spec[slot.section].content.fields, json)?;
                let kind = SectionKind::Known(slot.section);
                sections.push(SectionValue { kind, flags: slot.group, rank: rank as u64, content });
            }
            return Ok(sections);
        }
        self.path.push("sections");
        let sections = self.parse_array(json)?;
        if !has_directory && !sections.is_empty() {
            return Err(self.make_error("no sections in a file without a directory", json));
        }
        self.path.pop();
        (0..).zip(sections).map(|(index, section)| self.parse_section(index, section)).collect()
    }

    fn parse_section(&mut self, index: u64, json: &Json) -> Result<SectionValue<'a>> {
        let spec = self.spec;
        self.section = None;
        self.path.push_element("sections", index);
        let is_unknown = !json["kind"].is_null();
        let [kind_key, content_key] =
            if is_unknown { ["kind", "bytes"] } else { ["section", "fields"] };
        self.check_keys(json, &[kind_key, "flags", "rank", content_key])?;
        let flags = self.parse_number_key(json, "flags", 0)?;
        let rank = self.parse_number_key(json, "rank", DEFAULT_RANK)?;
        if is_unknown {
            let kind = SectionKind::Unknown(self.parse_number_key(json, "kind", 0)?);
            let bytes = self.parse_key(json, "bytes", |parser, digits| parser.parse_hex(digits))?;
            self.path.pop();
            return Ok(SectionValue { kind, flags, rank, content: Value::Bytes(bytes.into()) });
        }
        let id = self.parse_key(json, "section", |parser, name| {
            let id = spec.sections.iter().position(|section| *name == section.content.name);
            id.map(SectionId).ok_or_else(|| parser.make_error("the name of a section", name))
        })?;
        // As in the errors of a writer, the path of a field is relative to its section.
        self.path.pop();
        self.section = Some(spec[id].content.name.clone());
        let content = self.parse_record(&spec[id].content.fields, &json["fields"])?;
        Ok(SectionValue { kind: SectionKind::Known(id), flags, rank, content })
    }

    fn parse_record(&mut self, fields: &'a [Field], json: &Json) -> Result<Value<'a>> {
        self.check_keys(json, &Vec::from_iter(fields.iter().map(|field| field.name.as_str())))?;
        let mut values = Vec::new();
        for Field { name, shape, .. } in fields {
            let value =
                self.parse_key(json, name, |parser, json| parser.parse_value(shape, json))?;
            values.push((name.as_str(), value));
        }
        Ok(Value::Record(values.into()))
    }

    fn parse_list(&mut self, element: &Shape, json: &Json) -> Result<Value<'a>> {
        let mut values = Vec::new();
        for (index, json) in self.parse_array(json)?.iter().enumerate() {
            self.path.push_element("", index as u64);
            values.push(self.parse_value(element, json)?);
            self.path.pop();
        }
        Ok(Value::List(values.into()))
    }

    fn parse_value(&mut self, shape: &Shape, json: &Json) -> Result<Value<'a>> {
        let spec = self.spec;
        match shape {
            Shape::Int(_) => self.parse_number(json, 0).map(Value::Number),
            Shape::String => self.parse_string(json, false),
            Shape::Bytes => self.parse_hex(json).map(|bytes| Value::Bytes(bytes.into())),
            Shape::Ref(table) => match spec[*table].entry {
                Some(_) if json.is_null() => Ok(Value::Empty),
                Some(ty) => self.parse_record(&spec[ty].fields, json),
                None => self.parse_string(json, true),
            },
            Shape::Record(ty) => self.parse_record(&spec[*ty].fields, json),
            Shape::List(element) => self.parse_list(element, json),
            Shape::Table(table) => {
                self.parse_list(&spec[*table].entry.map_or(Shape::Ref(*table), Shape::Record), json)
            }
            Shape::Stream(form) => self.parse_list(&Shape::Record(spec[*form].of), json),
        }
    }

    fn parse_string(&self, json: &Json, may_be_hash: bool) -> Result<Value<'a>> {
        let has_only = |key| json.as_object().is_some_and(|object| object.keys().eq([key]));
        match json {
            Json::Null => Ok(Value::Text([].into())),
            Json::String(text) => Ok(Value::Text(text.as_bytes().into())),
            _ if has_only("hex") => Ok(Value::Text(self.parse_hex(&json["hex"])?.into())),
            _ if has_only("hash") && may_be_hash => {
                self.parse_number(&json["hash"], 0).map(Value::Hash)
            }
            _ => Err(self.make_error("a string", json)),
        }
    }
}
