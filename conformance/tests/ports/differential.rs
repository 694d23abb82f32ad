//! The differential test: each back end must agree with the interpreter on sampled files, on the
//! valid vectors, and on mutations of both.
//!
//! Agreement means the same error kind or value from reading, and then the same error kind, or
//! bytes and losses, from writing. A valid file is written as it is and with another version, each
//! with and without `allow_loss`.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use sampleprof_codegen::interpret::{self, Interpreter};
use sampleprof_codegen::sample::Sampler;
use sampleprof_conformance::vectors::{self, Limits, Loss, Vector};
use sampleprof_spec::ir::Spec;
use serde_json::{Value, json};

use crate::runner::{Job, JobResult, RunJobs};
use crate::support::{compile_spec, shipped_specs};

const DEFAULT_FILE_COUNT: u64 = 3000;
const MUTATIONS_PER_VALID_FILE: usize = 5;
/// Bounds the memory for the results of one run of a back end.
const JOBS_PER_BATCH: usize = 4000;
const MAX_REPORTS_PER_SPEC: usize = 3;

/// Each spec with its valid vectors.
static SPECS: LazyLock<Vec<(Spec, Vec<Vector>)>> = LazyLock::new(|| {
    let suites = vectors::load_suites().into_iter().map(|mut suite| {
        suite.vectors.retain(|vector| vector.error.is_none());
        (compile_spec(&suite.spec), suite.vectors)
    });
    suites.chain(shipped_specs().into_iter().map(|spec| (spec, Vec::new()))).collect()
});

/// The cases of each spec. All back ends share them, so that the interpreter runs only once.
static CASES: LazyLock<Vec<Vec<Case>>> = LazyLock::new(|| {
    let file_count = read_setting("SAMPLEPROF_DIFFERENTIAL_FILES", DEFAULT_FILE_COUNT);
    let seed = read_setting("SAMPLEPROF_DIFFERENTIAL_SEED", 0);
    let files_per_spec = (file_count as usize).div_ceil(SPECS.len());
    let generate = |(spec, vectors): &'static (Spec, Vec<Vector>)| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let files = generate_files(spec, vectors, files_per_spec, &mut random);
        files.into_iter().flat_map(|file| create_cases(file, &mut random)).collect()
    };
    SPECS.par_iter().map(generate).collect()
});

/// A job and the interpreter's result.
struct Case {
    job: Job<'static>,
    /// The hash of the decoded value, which would need too much memory, or the error kind.
    value_hash: Result<u64, String>,
    written: Result<Vec<u8>, String>,
    losses: Vec<Loss>,
}

/// Checks that `run`, which runs the back end `back_end_name`, agrees with the interpreter.
pub fn check_against_interpreter(back_end_name: &str, run: RunJobs) {
    let (mut reports, mut disagreement_count) = (Vec::new(), 0);
    for cases in CASES.iter() {
        let mut differences = Vec::new();
        for batch in cases.chunks(JOBS_PER_BATCH) {
            let jobs: Vec<_> = batch.iter().map(|case| case.job.clone()).collect();
            let results = batch.iter().zip(run(&jobs));
            differences.extend(results.filter_map(|(case, actual)| {
                Some((&case.job, describe_difference(case, actual)?))
            }));
        }
        disagreement_count += differences.len();
        differences.sort_by_key(|(job, _)| job.bytes.len());
        reports.extend(differences.iter().take(MAX_REPORTS_PER_SPEC).map(|(job, difference)| {
            format!("{} (one of {})\n{difference}", describe_job(job), differences.len())
        }));
    }
    let cases = || CASES.iter().flatten();
    let files = || cases().filter(|case| case.job.write_version.is_none() && !case.job.allow_loss);
    let summary = format!(
        "{back_end_name}: {disagreement_count} disagreements in {} runs on {} files, of which {} are valid",
        cases().count(),
        files().count(),
        files().filter(|case| case.value_hash.is_ok()).count(),
    );
    assert!(reports.is_empty(), "{summary}\n\n{}", reports.join("\n\n"));
    println!("{summary}");
}

fn read_setting(variable_name: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{variable_name}={text}"));
    env::var(variable_name).map_or(default, parse)
}

/// Generates `file_count` files. Each sample or vector is followed by its mutations.
fn generate_files(
    spec: &'static Spec,
    vectors: &[Vector],
    file_count: usize,
    random: &mut ChaCha8Rng,
) -> Vec<Job<'static>> {
    let (mut sampler, mut files) = (Sampler::new(spec, random.random()), Vec::new());
    while files.len() < file_count {
        let valid_file = match vectors.choose(random).filter(|_| random.random_ratio(1, 5)) {
            Some(vector) => Job { write_version: None, ..Job::from_vector(spec, vector) },
            None => {
                let sample = sampler.generate_sample().expect("the spec has a valid file");
                let file = spec.files.iter().find(|file| file.name == sample.file);
                Job { file, options: sample.options, ..Job::from_bytes(spec, sample.bytes) }
            }
        };
        files.push(valid_file.clone());
        files.extend((0..MUTATIONS_PER_VALID_FILE).map(|_| mutate_file(&valid_file, random)));
    }
    files.truncate(file_count);
    files
}

/// Changes the limits, the sections or the bytes of `valid_file`.
fn mutate_file(valid_file: &Job<'static>, random: &mut ChaCha8Rng) -> Job<'static> {
    let mut file = valid_file.clone();
    if random.random_ratio(1, 10) {
        let mut generate_limit =
            |maximum| random.random_ratio(1, 3).then(|| random.random_range(0..=maximum));
        let [depth, count, string, sections, unpacked] =
            [3, 5, 8, 6, file.bytes.len()].map(&mut generate_limit);
        file.limits = Limits { depth, count, string, sections, unpacked };
    } else if random.random_ratio(1, 4)
        && let Some(bytes) = mutate_sections(valid_file, random)
    {
        file.bytes = bytes;
    } else {
        mutate_bytes(&mut file.bytes, random);
    }
    if random.random_ratio(1, 4) {
        mutate_bytes(&mut file.bytes, random);
    }
    file
}

/// Moves, duplicates or removes a section. Returns `None` if the result cannot be encoded.
fn mutate_sections(valid_file: &Job, random: &mut ChaCha8Rng) -> Option<Vec<u8>> {
    valid_file.file.filter(|file| file.has_directory())?;
    let interpreter = create_interpreter(valid_file);
    let mut value = interpreter.decode(&valid_file.bytes).ok()?;
    let sections = value["sections"].as_array_mut().filter(|sections| !sections.is_empty())?;
    let section = sections.remove(random.random_range(0..sections.len()));
    for _ in 0..random.random_range(0..=2) {
        sections.insert(random.random_range(0..=sections.len()), section.clone());
    }
    Some(interpreter.encode(&value, true).ok()?.bytes)
}

fn mutate_bytes(bytes: &mut Vec<u8>, random: &mut ChaCha8Rng) {
    if bytes.is_empty() {
        return bytes.push(random.random());
    }
    let offset = random.random_range(0..bytes.len());
    match random.random_range(0..10) {
        0 => bytes.truncate(offset),
        1 => _ = bytes.remove(offset),
        2 => bytes.insert(offset + 1, random.random()),
        3 => bytes[offset] = bytes[offset].wrapping_add(1),
        4 => bytes[offset] = bytes[offset].wrapping_sub(1),
        5 => bytes[offset] = 0,
        6 => bytes[offset] = random.random(),
        7 => bytes[offset] = bytes[random.random_range(0..bytes.len())],
        _ => bytes[offset] ^= 1 << random.random_range(0..8),
    }
}

fn create_interpreter<'a>(job: &Job<'a>) -> Interpreter<'a> {
    let mut interpreter =
        Interpreter { file: job.file, limits: job.limits.into(), ..Interpreter::new(job.spec) };
    job.options.iter().for_each(|option| interpreter.set_option(option).unwrap());
    interpreter
}

/// Runs the interpreter on `file`, and returns a case for each way of writing it.
fn create_cases(file: Job<'static>, random: &mut ChaCha8Rng) -> Vec<Case> {
    let interpreter = create_interpreter(&file);
    let mut value = match interpreter.decode(&file.bytes) {
        Ok(value) => value,
        Err(interpret::Error::Decode(error)) => {
            let kind = error.kind_name();
            let (value_hash, written) = (Err(kind.clone()), Err(kind));
            return vec![Case { job: file, value_hash, written, losses: Vec::new() }];
        }
        Err(other) => panic!("{other}"),
    };
    let value_hash = hash_value(to_vector_value(&value));
    let mut other_versions = file.file.and_then(|file| file.versions()).unwrap_or(&[]).to_vec();
    other_versions.retain(|&version| value["version"] != version);
    let mut cases = Vec::new();
    for write_version in [None].into_iter().chain(other_versions.choose(random).copied().map(Some))
    {
        if let Some(version) = write_version {
            value["version"] = version.into();
        }
        for allow_loss in [false, true] {
            let encoded = interpreter.encode(&value, allow_loss);
            let losses = encoded.iter().flat_map(|encoded| &encoded.losses).map(to_loss).collect();
            let written = encoded.map(|encoded| encoded.bytes).map_err(|error| error.kind.name());
            let is_written = written.is_ok();
            let job = Job { write_version, allow_loss, ..file.clone() };
            cases.push(Case { job, value_hash: Ok(value_hash), written, losses });
            // With the original version, `allow_loss` is tested only if it can change the result.
            if is_written && write_version.is_none() {
                break;
            }
        }
    }
    cases
}

fn to_loss(loss: &interpret::Loss) -> Loss {
    let interpret::Loss { type_name, field_name, path, count, .. } = loss.clone();
    Loss { type_name, field_name, path, count }
}

/// Keeps the parts of a lossless value that runners print.
fn to_vector_value(lossless: &Value) -> Value {
    let sections = lossless["sections"].as_array().into_iter().flatten();
    let sections = sections.filter(|section| section["section"].is_string()).map(|section| {
        json!({"section": section["section"], "flags": section["flags"], "fields": section["fields"]})
    });
    let version = lossless["version"].as_u64().unwrap_or(0);
    json!({"version": version, "fields": lossless["fields"], "sections": sections.collect::<Value>()})
}

fn hash_value(value: Value) -> u64 {
    let (mut value, mut hasher) = (vectors::remove_empty_fields(value), DefaultHasher::new());
    value.sort_all_objects();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Describes the first difference between `actual` and the interpreter's result.
fn describe_difference(expected: &Case, actual: JobResult) -> Option<String> {
    let job = &expected.job;
    let format = |what: &str, actual: String, expected: String| {
        Some(format!("{what}:\n  actual:   {actual}\n  expected: {expected}"))
    };
    if actual.value.clone().map(hash_value) != expected.value_hash {
        let expected = create_interpreter(job).decode_to_json(&job.bytes);
        let [actual, expected] = [actual.value, expected.map_err(|error| error.to_string())]
            .map(|result| result.map(|value| vectors::remove_empty_fields(value).to_string()))
            .map(|result| result.unwrap_or_else(|error| error));
        return format("reading", actual, expected);
    }
    let is_same_output = match (&actual.written, &expected.written) {
        (Ok(actual), Ok(expected)) if actual != expected => {
            unpack_file(job, actual).is_some_and(|parts| Some(parts) == unpack_file(job, expected))
        }
        (actual, expected) => actual == expected,
    };
    if !is_same_output {
        let [actual, expected] = [&actual.written, &expected.written]
            .map(|result| result.as_deref().map_or_else(String::clone, vectors::format_hex));
        return format("writing", actual, expected);
    }
    let [actual, expected] = [actual.losses, expected.losses.clone()].map(normalize_losses);
    if actual != expected {
        return format("losses", format!("{actual:?}"), format!("{expected:?}"));
    }
    None
}

/// Moves the loss of unknown blocks to the front, and removes its path. Only arena Rust knows which
/// record had the blocks, and reports the loss when it writes that record.
fn normalize_losses(mut losses: Vec<Loss>) -> Vec<Loss> {
    losses.sort_by_key(|loss| loss.field_name != "#unknown");
    if let Some(loss) = losses.first_mut().filter(|loss| loss.field_name == "#unknown") {
        loss.path.clear();
    }
    losses
}

/// Returns the path and the bytes of each part of the file `bytes`, with its sections unpacked and
/// without the parts that depend on the compressor. Returns `None` if no section is packed.
fn unpack_file(job: &Job, bytes: &[u8]) -> Option<Vec<(String, Vec<u8>)>> {
    let (mut parts, mut has_packed_section) = (Vec::new(), false);
    let result = create_interpreter(job).events(bytes, |event| {
        let is_packed_data = ["#packed", "#data"].contains(&event.path);
        let is_section_range = event.path.starts_with("#directory[")
            && [".offset", ".size"].iter().any(|suffix| event.path.ends_with(suffix));
        has_packed_section |= is_packed_data;
        if !is_packed_data && !is_section_range {
            parts.push((event.path.to_owned(), event.bytes.to_vec()));
        }
        Ok(())
    });
    (result.is_ok() && has_packed_section).then_some(parts)
}

fn describe_job(job: &Job) -> String {
    let Job { spec, file, options, limits, write_version, allow_loss, bytes, .. } = job;
    format!(
        "{}.spec, file {}, options {options:?}, {limits:?}, write_version {write_version:?}, \
         allow_loss {allow_loss}, bytes {}",
        spec.name,
        file.map_or("", |file| &file.name),
        vectors::format_hex(bytes)
    )
}
