//! Runs the conformance vectors against generated Rust that uses arenas.

use sampleprof_conformance::vectors::Loss;
use sampleprof_runtime::codec::{
    self, ArenaRange, ArenaStorage, Directory, Form, Id, Name, NameTable, Stream,
};
use serde_json::{Value, json};

use crate::differential;
use crate::runner::{self, Job, JobResult};

#[test]
fn generated_rust_passes_all_vectors() {
    // An id is an index of its table, so the table cannot be cleared and derived again.
    runner::check_vectors(&run);
}

#[test]
fn generated_rust_agrees_with_the_interpreter() {
    differential::check_against_interpreter("arena Rust", &run);
}

fn run(jobs: &[Job]) -> Vec<JobResult> {
    let run_job = |job: &Job| {
        let kind =
            |error: codec::Error| heck::AsSnakeCase(format!("{:?}", error.kind())).to_string();
        match read_and_write(job).map_err(kind) {
            Ok((value, written)) => JobResult {
                value: Ok(job.to_vector_value(&value)),
                losses: written.iter().flat_map(|(_, omissions)| omissions).map(to_loss).collect(),
                written: written.map(|(output, _)| output.into_bytes().to_vec()).map_err(kind),
            },
            Err(kind) => {
                JobResult { value: Err(kind.clone()), written: Err(kind), losses: Vec::new() }
            }
        }
    };
    jobs.iter().map(run_job).collect()
}

type WriteResult = codec::Result<(codec::Output, Vec<codec::Omission>)>;

fn to_loss(omission: &codec::Omission) -> Loss {
    Loss {
        type_name: omission.field.type_name.into(),
        field_name: omission.field.field_name.into(),
        path: omission.path(),
        count: omission.count,
    }
}

/// Converts a decoded value to the JSON that the runners of the other ports print.
trait ToJson<Arena> {
    fn to_json(&self, arena: &Arena) -> codec::Result<Value>;
}

macro_rules! impl_to_json_for_integers {
    ($($int:ty),*) => {$(
        impl<A> ToJson<A> for $int {
            fn to_json(&self, _: &A) -> codec::Result<Value> {
                Ok(json!(self))
            }
        }
    )*};
}
impl_to_json_for_integers!(u8, u16, u32, u64);

impl<A, T> ToJson<A> for Id<T> {
    fn to_json(&self, _: &A) -> codec::Result<Value> {
        Ok(if self.is_set() { json!({"index": self.index()}) } else { Value::Null })
    }
}

impl<A: ArenaStorage<T>, T: ToJson<A>> ToJson<A> for ArenaRange<T> {
    fn to_json(&self, arena: &A) -> codec::Result<Value> {
        self.try_resolve(arena)?.iter().map(|row| row.to_json(arena)).collect()
    }
}

impl<A, T> ToJson<A> for NameTable<T> {
    fn to_json(&self, _: &A) -> codec::Result<Value> {
        let names = self.iter().map(|name| match name {
            Name::Hash(hash) => json!(hash),
            Name::Text(text) => json!(text),
        });
        Ok(names.collect())
    }
}

impl<F: Form<Row: ToJson<F::Arena>>> ToJson<F::Arena> for Stream<F> {
    fn to_json(&self, _: &F::Arena) -> codec::Result<Value> {
        let mut values = Vec::new();
        self.for_each(|record, arena| record.row.to_json(arena).map(|value| values.push(value)))?;
        Ok(values.into())
    }
}

/// Converts the sections of known kinds.
fn sections_to_json<S: codec::Section>(
    job: &Job,
    directory: &Directory<S>,
    to_json: fn(&S) -> codec::Result<Value>,
) -> codec::Result<Value> {
    let mut values = Vec::new();
    for (index, entry) in directory.entries().enumerate() {
        let Some(kind) = job.spec.sections.iter().position(|section| section.kind == entry.kind)
        else {
            continue;
        };
        let fields = match entry.size {
            0 => to_json(&S::new_empty(entry.kind))?,
            _ => to_json(directory.section(index)?)?,
        };
        values.push(json!([kind, entry.flags, fields]));
    }
    Ok(values.into())
}

/// Converts the listed fields of a record, file or section.
macro_rules! fields {
    ($owner:expr, $arena:expr, $($field:ident)*) => {
        Value::Array(vec![$(ToJson::<Arena>::to_json(&$owner.$field, $arena)?),*])
    };
}

/// Defines a module for each spec, given the Rust field names of its records, sections and files,
/// and the function `read_and_write` that selects among them. `build.rs` generates the arguments.
macro_rules! suites {
    ($(
        $spec_name:literal $module:ident = $source:tt {
            options { $($option_name:literal $option:ident)* }
            records { $($record:ident [$($field:ident)*])* }
            $(sections { $($section:ident [$($part:ident)*])* })?
            files { $($file_name:literal $file:ident [$($member:ident)*] $($directory:ident)?,)* }
        }
    )*) => {
        fn read_and_write(job: &Job) -> codec::Result<(Value, WriteResult)> {
            match job.spec.name.as_str() {
                $($spec_name => $module::read_and_write(job),)*
                other => panic!("{other} is neither a vector spec nor a shipped spec"),
            }
        }

        $(pub mod $module {
            use super::{Job, ToJson, Value, json};
            use generated::{Arena, Scope, codec};

            pub mod generated {
                sampleprof_macros::spec!($source);
            }

            $(impl ToJson<Arena> for generated::$record {
                fn to_json(&self, arena: &Arena) -> codec::Result<Value> {
                    Ok(fields!(self, arena, $($field)*))
                }
            })*

            $(fn section_to_json(section: &generated::Section) -> codec::Result<Value> {
                Ok(match section {
                    $(generated::Section::$section(_content) => fields!(_content, &_content.arena, $($part)*),)*
                    generated::Section::Opaque(_) => unreachable!("sections of unknown kinds are skipped"),
                })
            })?

            pub fn read_and_write(job: &Job) -> codec::Result<(Value, super::WriteResult)> {
                let scope = Scope {
                    $($option: job.options.iter().any(|option| option == $option_name),)*
                    ..Scope::default()
                };
                let name = &job.file.expect("the job must name a kind of file").name;
                $(if name == $file_name {
                    let mut file = generated::$file::read_eagerly(job.bytes.clone(), scope, &job.limits.into())?;
                    let fields = fields!(file, &file.arena, $($member)*);
                    let sections = [json!([]), $(super::sections_to_json(job, &file.$directory, section_to_json)?)?];
                    let value = json!([file.scope.version, fields, sections.last()]);
                    file.scope.version = job.write_version.unwrap_or(file.scope.version);
                    let limits = Some(job.limits.into());
                    let options = codec::WriteOptions { limits, allow_loss: job.allow_loss, ..Default::default() };
                    return Ok((value, file.write_with_options(&options)));
                })*
                unreachable!("the spec has no file {name}");
            }
        })*
    };
}

include!(concat!(env!("OUT_DIR"), "/suites.rs"));
