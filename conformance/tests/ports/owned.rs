//! Runs the conformance vectors against the generated `owned` modules. The runner inspects and edits
//! values through serde, so it also checks that serialization loses nothing.

use sampleprof_codec::codec::{self, Omission, WriteOptions};
use sampleprof_conformance::vectors::Loss;
use sampleprof_spec::ir::{Field, Shape, Spec, TableId};
use serde_json::{Value, json};

use crate::differential;
use crate::runner::{self, Job, JobResult};

#[test]
fn owned_rust_passes_all_vectors() {
    runner::check_all_vectors(&run);
}

#[test]
fn owned_rust_agrees_with_the_interpreter() {
    differential::check_against_interpreter("owned Rust", &run);
}

pub fn run(jobs: &[Job]) -> Vec<JobResult> {
    jobs.iter().map(run_job).collect()
}

type WriteResult = codec::Result<(Vec<u8>, Vec<Omission>)>;

/// Reads the file of `job` with `read`, applies the edits of `job`, and writes it with `write`.
fn round_trip_file<F: serde::Serialize + serde::de::DeserializeOwned>(
    job: &Job,
    read: impl Fn(&[u8], Value, &codec::Limits) -> codec::Result<F>,
    write: fn(&F, &WriteOptions) -> WriteResult,
) -> JobResult {
    let get_kind =
        |error: codec::Error| heck::AsSnakeCase(format!("{:?}", error.kind())).to_string();
    let options = job.options.iter().map(|name| (name.clone(), json!(true))).collect();
    let mut file = match read(&job.bytes, options, &job.limits.into()).map_err(get_kind) {
        Ok(file) => serde_json::to_value(file).unwrap(),
        Err(kind) => {
            return JobResult { value: Err(kind.clone()), written: Err(kind), losses: Vec::new() };
        }
    };
    let value = job.to_vector_value(&convert_file(job, &mut file));
    if let Some(version) = job.write_version {
        file["version"] = version.into();
    }
    let options =
        WriteOptions { allow_loss: job.allow_loss, ..WriteOptions::with_limits(job.limits.into()) };
    let written = write(&serde_json::from_value(file).unwrap(), &options);
    JobResult {
        value: Ok(value),
        losses: written.iter().flat_map(|(_, omissions)| omissions).map(to_loss).collect(),
        written: written.map(|(bytes, _)| bytes).map_err(get_kind),
    }
}

fn to_loss(omission: &Omission) -> Loss {
    Loss {
        type_name: omission.field.type_name.into(),
        field_name: omission.field.field_name.into(),
        path: omission.path(),
        count: omission.count,
    }
}

/// Converts a serialized `file` to the positional form of the runners. If `job.clears_tables` is set,
/// also clears the referenced tables of `file`.
fn convert_file(job: &Job, file: &mut Value) -> Value {
    let (spec, container) = (job.spec, job.file.expect("the job must name a kind of file"));
    let convert_container = |fields: &[Field], object: &mut Value| {
        let value = convert_record(spec, fields, object);
        for field in fields.iter().filter(|_| job.clears_tables) {
            if matches!(field.shape, Shape::Table(table) if spec[table].referenced) {
                let key = find_key(object, &field.name);
                object[key] = json!([]);
            }
        }
        value
    };
    let fields = convert_container(&container.fields, file);
    let mut sections = Vec::new();
    if container.has_directory() {
        for entry in file["sections"].as_array_mut().unwrap() {
            let flags = entry["flags"].clone();
            let (variant, content) =
                entry["content"].as_object_mut().unwrap().iter_mut().next().unwrap();
            let has_name =
                |name| heck::AsUpperCamelCase(name).to_string() == variant.trim_end_matches('_');
            let kind = spec.sections.iter().position(|section| has_name(&section.content.name));
            if let Some(kind) = kind.filter(|_| variant != "Opaque") {
                let fields = convert_container(&spec.sections[kind].content.fields, content);
                sections.push(json!([kind, flags, fields]));
            }
        }
    }
    let version =
        container.versions().map_or(json!(spec.default_version), |_| file["version"].clone());
    json!([version, fields, sections])
}

/// Returns the key of the field `name`, which has a trailing `_` if the name is reserved.
fn find_key(object: &Value, name: &str) -> String {
    let key = heck::AsSnakeCase(name).to_string();
    if object.get(format!("{key}_")).is_some() { key + "_" } else { key }
}

fn convert_record(spec: &Spec, fields: &[Field], object: &Value) -> Value {
    let convert =
        |field: &Field| convert_value(spec, &field.shape, &object[find_key(object, &field.name)]);
    fields.iter().map(convert).collect()
}

fn convert_value(spec: &Spec, shape: &Shape, value: &Value) -> Value {
    let get_entry_shape = |table: TableId| spec[table].entry.map_or(Shape::String, Shape::Record);
    let convert_list = |element: &Shape| {
        value.as_array().unwrap().iter().map(|value| convert_value(spec, element, value)).collect()
    };
    match shape {
        Shape::Int(_) | Shape::Bytes => value.clone(),
        Shape::String => match value.as_str() {
            Some(string) => json!(string.as_bytes()),
            None => value.get("hash").unwrap_or(&value["bytes"]).clone(),
        },
        Shape::Ref(_) if value.is_null() => Value::Null,
        Shape::Ref(table) => convert_value(spec, &get_entry_shape(*table), value),
        Shape::Record(ty) => convert_record(spec, &spec[*ty].fields, value),
        Shape::List(element) => convert_list(element),
        Shape::Table(table) => convert_list(&get_entry_shape(*table)),
        Shape::Stream(form) => convert_list(&Shape::Record(spec[*form].of)),
    }
}

/// Emits the function that reads a `$file`, given the options as JSON. The first argument lists the
/// options of the spec.
macro_rules! reader {
    ({} $file:ty) => {
        |bytes, _, limits| <$file>::read_with_limits(bytes, limits)
    };
    ($options:tt $file:ty) => {
        |bytes, options, limits| {
            <$file>::read_with_options(bytes, serde_json::from_value(options).unwrap(), limits)
        }
    };
}

/// Defines `run_job` for the modules that `rust.rs` expands. `build.rs` generates the arguments.
macro_rules! suites {
    ($(
        $spec_name:literal $module:ident = $source:tt {
            options $options:tt
            records $records:tt
            $(sections $sections:tt)?
            files { $($file_name:literal $file:ident $fields:tt $($directory:ident)?,)* }
        }
    )*) => {
        fn run_job(job: &Job) -> JobResult {
            let names = (&*job.spec.name, &*job.file.expect("the job must name a kind of file").name);
            $($(if names == ($spec_name, $file_name) {
                type File = crate::rust::$module::generated::owned::$file;
                return round_trip_file(job, reader!($options File), File::write_with_options);
            })*)*
            panic!("{names:?} is not a file of a vector spec or a shipped spec");
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/suites.rs"));
