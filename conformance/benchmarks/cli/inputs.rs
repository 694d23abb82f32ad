//! The input files of the cases, and the directory that caches them.
//!
//! LLVM encodes every generated profile, so that no input depends on the code being measured.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use sampleprof_conformance::prerequisites;

use crate::synthetic::{Program, ProgramShape};
use crate::{measure, names};

/// The input of a case.
#[derive(Clone, Copy)]
pub enum Input {
    Generated(GeneratedInput),
    /// The production profiles whose relative paths have this prefix.
    Corpus(&'static str),
}

/// Profiles of a synthetic program.
#[derive(Clone, Copy)]
pub struct GeneratedInput {
    pub shape: ProgramShape,
    /// The approximate size of each profile as ext-binary.
    pub megabytes: f64,
    pub encoding: Encoding,
    /// The number of distinct profiles.
    pub hosts: u64,
    /// The number of times that each profile is passed, which avoids generating thousands.
    pub copies: usize,
    /// Whether each host runs a different program.
    pub disjoint: bool,
}

#[derive(Clone, Copy)]
pub enum Encoding {
    ExtBinary,
    /// LLVM's conversion of the ext-binary file with this flag.
    LlvmFlag(&'static str),
    /// Ext-binary with a list of a million symbols.
    WithSymbols,
    /// Unsorted text in which most records occur twice.
    Unsorted,
}

/// The directory of generated files for one seed.
pub struct InputCache {
    pub directory: PathBuf,
    pub seed: u64,
    /// Multiplies every size.
    pub scale: f64,
    pub llvm: PathBuf,
}

impl InputCache {
    /// Returns the paths of an input's files, and generates those that are missing.
    pub fn prepare_files(&self, input: Input) -> Result<Vec<PathBuf>> {
        match input {
            Input::Generated(generated) => {
                let hosts = (0..generated.hosts).map(|host| self.prepare_profile(generated, host));
                let hosts = hosts.collect::<Result<Vec<_>>>()?;
                Ok(vec![hosts; generated.copies].concat())
            }
            Input::Corpus(prefix) => find_corpus_files(prefix),
        }
    }

    /// Generates the program that `host` runs.
    pub fn generate_program(&self, input: GeneratedInput, host: u64) -> Program {
        let shape = input.shape.scale_by(input.megabytes * self.scale / 10.0);
        let program_index = if input.disjoint { host } else { 0 };
        Program::new(shape, self.seed.wrapping_add(program_index << 32))
    }

    /// Returns the path of a text file with a million names.
    pub fn prepare_symbol_list(&self) -> Result<PathBuf> {
        let count = (1e6 * self.scale) as usize;
        self.get_or_generate(&format!("symbols-{count}.txt"), |path| {
            let names = names::generate_names(&mut ChaCha8Rng::seed_from_u64(!self.seed), count);
            Ok(fs::write(path, names.join("\n"))?)
        })
    }

    fn prepare_profile(&self, input: GeneratedInput, host: u64) -> Result<PathBuf> {
        let source = if input.disjoint { "program" } else { "host" };
        let megabytes = input.megabytes * self.scale;
        let stem = format!("{}-{megabytes}mb-{source}{host}", input.shape.label);
        let ext_binary = || {
            self.get_or_generate(&format!("{stem}.afdo"), |path| {
                let text = tempfile::NamedTempFile::new_in(&self.directory)?;
                write_hosts(&self.generate_program(input, host), &[host], text.path())?;
                self.convert_with_llvm(text.path(), "--extbinary", path)
            })
        };
        match input.encoding {
            Encoding::ExtBinary => ext_binary(),
            Encoding::LlvmFlag(flag) => self
                .get_or_generate(&format!("{stem}.{}", &flag[2..]), |path| {
                    self.convert_with_llvm(&ext_binary()?, flag, path)
                }),
            Encoding::WithSymbols => self.get_or_generate(&format!("{stem}.symbols"), |path| {
                let flag = format!("--prof-sym-list={}", self.prepare_symbol_list()?.display());
                self.convert_with_llvm(&ext_binary()?, &flag, path)
            }),
            Encoding::Unsorted => self.get_or_generate(&format!("{stem}.unsorted"), |path| {
                write_hosts(&self.generate_program(input, host), &[host, host + 1], path)
            }),
        }
    }

    fn convert_with_llvm(&self, source_path: &Path, flag: &str, output_path: &Path) -> Result<()> {
        let mut llvm = Command::new(&self.llvm);
        llvm.args(["merge", "--sample", flag]).arg(source_path);
        measure::capture_stdout(llvm.arg("-o").arg(output_path)).map(drop)
    }

    /// Returns the path of `name`. If it is missing, `generate` writes it, and it is renamed when
    /// complete.
    fn get_or_generate(
        &self,
        name: &str,
        generate: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let path = self.directory.join(name);
        if !path.exists() {
            eprintln!("generating {}", path.display());
            let partial = tempfile::NamedTempFile::new_in(&self.directory)?;
            generate(partial.path()).with_context(|| format!("cannot generate {name}"))?;
            partial.persist(&path)?;
        }
        Ok(path)
    }
}

fn write_hosts(program: &Program, hosts: &[u64], path: &Path) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    for &host in hosts {
        program.write_host(host, &mut out)?;
    }
    Ok(out.flush()?)
}

fn find_corpus_files(prefix: &str) -> Result<Vec<PathBuf>> {
    let root = prerequisites::resolve_shared_path("corpus/production");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry.context("this case needs ../shared/corpus/production")?.into_path();
        let relative = path.strip_prefix(&root)?.to_string_lossy();
        if path.is_file() && relative.starts_with(prefix) {
            files.push(path);
        }
    }
    Ok(files)
}
