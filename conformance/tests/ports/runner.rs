//! The checks that every language must pass, and the protocol of the runner programs.
//!
//! A runner reads a file, writes it back and prints the decoded value without spec names. A record
//! is an array of its fields, a file is `[version, fields, sections]`, and a section is `[index of
//! its kind in the spec, flags, fields]`. A string is an array of bytes, a hash is a number, and a
//! reference is either its entry or `{"index": index}`.

use std::collections::HashMap;

use heck::ToSnakeCase;
use sampleprof_conformance::vectors::{self, Limits, Loss, Vector};
use sampleprof_conformance::{TestCommand, TestDirectory};
use sampleprof_spec::ir::{Container, Field, Shape, Spec, TableId};
use serde_json::{Value, json};

use crate::support::compile_spec;

/// A file to read and write back.
#[derive(Clone)]
pub struct Job<'a> {
    pub spec: &'a Spec,
    /// The file kind. With `None`, any kind is accepted and the value is not printed.
    pub file: Option<&'a Container>,
    pub options: Vec<String>,
    pub limits: Limits,
    /// Whether to clear the referenced tables before writing.
    pub clears_tables: bool,
    /// The version to write, if it is not the one that was read.
    pub write_version: Option<u64>,
    pub allow_loss: bool,
    pub bytes: Vec<u8>,
}

/// The decoded value and the written bytes. Each is an error kind if that step failed.
#[derive(Debug)]
pub struct JobResult {
    pub value: Result<Value, String>,
    pub written: Result<Vec<u8>, String>,
    pub losses: Vec<Loss>,
}

pub type RunJobs<'a> = &'a dyn Fn(&[Job]) -> Vec<JobResult>;

impl<'a> Job<'a> {
    pub fn from_bytes(spec: &'a Spec, bytes: Vec<u8>) -> Self {
        Self {
            spec,
            file: None,
            options: Vec::new(),
            limits: Limits::default(),
            clears_tables: false,
            write_version: None,
            allow_loss: false,
            bytes,
        }
    }

    pub fn from_vector(spec: &'a Spec, vector: &Vector) -> Self {
        let is_named =
            |file: &&Container| vector.file.as_ref().is_none_or(|name| *name == file.name);
        Self {
            file: Some(spec.files.iter().find(is_named).expect("a kind of file")),
            options: vector.options.clone(),
            limits: vector.limits,
            write_version: vector.write_version,
            ..Self::from_bytes(spec, vector.bytes.0.clone())
        }
    }

    /// Formats the job as a line of runner input. Its bytes are in the file named `job_index`.
    fn format_request(&self, job_index: usize) -> String {
        let reader =
            self.file.map_or(String::new(), |file| format!("_{}", file.name.to_snake_case()));
        let mut words = vec![format!("{job_index} {}_format read{reader}", self.spec.name)];
        words.extend(self.options.iter().map(|option| format!("option {option}")));
        words.extend(self.write_version.map(|version| format!("version {version}")));
        words.extend(self.allow_loss.then(|| "allow_loss true".to_owned()));
        let Limits { depth, count, string, sections, unpacked } = self.limits;
        let limits = [
            ("depth", depth),
            ("count", count),
            ("string", string),
            ("sections", sections),
            ("unpacked", unpacked),
        ];
        words.extend(
            limits.iter().filter_map(|(name, limit)| Some(format!("{name} {}", (*limit)?))),
        );
        let sections = self.spec.sections.iter().enumerate();
        let sections = sections.map(|(kind, section)| (kind.to_string(), &section.content));
        for (owner, container) in sections.chain(self.file.map(|file| ("file".into(), file))) {
            for (index, field) in container.fields.iter().enumerate() {
                if self.clears_tables
                    && matches!(field.shape, Shape::Table(table) if self.spec[table].referenced)
                {
                    words.push(format!("clear_table {owner}.{index}"));
                }
            }
        }
        words.join(" ") + "\n"
    }

    /// Converts a runner's positional `value` to the named form that vectors use.
    pub fn to_vector_value(&self, value: &Value) -> Value {
        let Some(file) = self.file else {
            return Value::Null;
        };
        let mut converter = ValueConverter { spec: self.spec, tables: HashMap::new() };
        let fields = converter.convert_record(&file.fields, &value[1]);
        let sections = array_items(&value[2]).map(|section| {
            let content = &self.spec.sections[to_index(&section[0])].content;
            json!({"section": content.name, "flags": section[1], "fields": converter.convert_record(&content.fields, &section[2])})
        });
        // A file that stores no version has none in its value.
        let version = file.versions().map_or(json!(0), |_| value[0].clone());
        json!({"version": version, "fields": fields, "sections": sections.collect::<Value>()})
    }
}

/// Runs `jobs` through `program` in `dir`. For each input line, the program reads the file that
/// the line names, writes it back with the suffix `.out`, and prints either `{"value": VALUE,
/// "write_error": KIND, "losses": LOSSES}` or, if reading fails, `{"error": KIND}`.
pub fn run_program(dir: &TestDirectory, program: TestCommand, jobs: &[Job]) -> Vec<JobResult> {
    let mut lines = String::new();
    for (job_index, job) in jobs.iter().enumerate() {
        dir.write(&job_index.to_string(), &job.bytes);
        lines += &job.format_request(job_index);
    }
    let responses = program.stdin(lines).assert_success().stdout_text();
    assert_eq!(responses.lines().count(), jobs.len());
    let results = responses.lines().zip(jobs).enumerate().map(|(job_index, (response, job))| {
        let response: Value = serde_json::from_str(response).expect("the runner prints JSON");
        let check_error =
            |key: &str| response[key].as_str().map_or(Ok(()), |kind| Err(kind.to_owned()));
        JobResult {
            value: check_error("error").map(|()| job.to_vector_value(&response["value"])),
            written: check_error("error")
                .and(check_error("write_error"))
                .map(|()| dir.read(&format!("{job_index}.out"))),
            losses: serde_json::from_value::<Option<_>>(response["losses"].clone())
                .expect("a list of losses")
                .unwrap_or_default(),
        }
    });
    results.collect()
}

/// Checks every vector, and the derivation of tables from references.
pub fn check_all_vectors(run: RunJobs) {
    check_vectors(run);
    check_suites(run, true);
}

/// Checks every vector.
pub fn check_vectors(run: RunJobs) {
    check_suites(run, false);
}

/// Checks every vector or, if `clears_tables`, each vector whose tables a writer can derive.
fn check_suites(run: RunJobs, clears_tables: bool) {
    for mut suite in vectors::load_suites() {
        let spec = compile_spec(&suite.spec);
        suite.vectors.retain(|vector| vector.derived || !clears_tables);
        let create_job = |vector| Job { clears_tables, ..Job::from_vector(&spec, vector) };
        let jobs: Vec<_> = suite.vectors.iter().map(create_job).collect();
        for ((vector, job), result) in suite.vectors.iter().zip(&jobs).zip(run(&jobs)) {
            check_vector(run, vector, job, result);
        }
    }
}

/// Checks `result`, which `run` returned for `job`, and runs the further jobs that `vector` needs.
fn check_vector(run: RunJobs, vector: &Vector, job: &Job, result: JobResult) {
    vector.check_read(result.value.as_ref().cloned().map_err(String::as_str));
    if vector.error.is_some() {
        return;
    }
    let mut strict_result = Some(result);
    let write = |allow_loss| {
        let rerun = || run(&[Job { allow_loss, ..job.clone() }]).remove(0);
        let JobResult { written, losses, .. } = strict_result.take().unwrap_or_else(rerun);
        written.map(|bytes| (bytes, losses))
    };
    vector.check_writer(write, |bytes| {
        let reread = Job { bytes: bytes.to_vec(), ..job.clone() };
        run(&[reread]).remove(0).value.expect("the written file is readable")
    });
}

struct ValueConverter<'a> {
    spec: &'a Spec,
    /// The most recently stored entries of each table.
    tables: HashMap<TableId, Value>,
}

impl ValueConverter<'_> {
    fn convert_record(&mut self, fields: &[Field], values: &Value) -> Value {
        assert_eq!(fields.len(), array_items(values).count(), "{values}");
        let fields = fields.iter().zip(array_items(values));
        fields
            .map(|(field, value)| (field.name.clone(), self.convert_value(&field.shape, value)))
            .collect()
    }

    fn convert_list(&mut self, element: &Shape, values: &Value) -> Value {
        array_items(values).map(|value| self.convert_value(element, value)).collect()
    }

    fn convert_value(&mut self, shape: &Shape, value: &Value) -> Value {
        let spec = self.spec;
        match shape {
            Shape::Int(_) => value.clone(),
            Shape::Bytes => vectors::format_hex(&to_bytes(value)).into(),
            Shape::String if value.is_number() => json!({"hash": value}),
            Shape::String => vectors::string_to_json(&to_bytes(value)),
            Shape::Ref(_) if value.is_null() => json!({}),
            Shape::Ref(table) if value.is_object() => {
                self.tables[table][to_index(&value["index"])].clone()
            }
            Shape::Ref(table) => {
                self.convert_value(&spec[*table].entry.map_or(Shape::String, Shape::Record), value)
            }
            Shape::Record(ty) => self.convert_record(&spec[*ty].fields, value),
            Shape::List(element) => self.convert_list(element, value),
            Shape::Stream(form) => self.convert_list(&Shape::Record(spec[*form].of), value),
            Shape::Table(table) => {
                let entries = self.convert_list(&Shape::Ref(*table), value);
                // An absent table is also empty, and does not replace the previous one.
                if entries != json!([]) {
                    self.tables.insert(*table, entries.clone());
                }
                entries
            }
        }
    }
}

fn array_items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().expect("an array").iter()
}

fn to_index(number: &Value) -> usize {
    number.as_u64().expect("an unsigned integer") as usize
}

fn to_bytes(array: &Value) -> Vec<u8> {
    array_items(array).map(|byte| to_index(byte) as u8).collect()
}
