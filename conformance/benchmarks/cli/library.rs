//! Small programs that call the library, so that the library is measured like the commands.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sampleprof::llvm::section;
use sampleprof::{Arena, Draft, Format, Profile, ProfileFile, WriteOptions};

/// A library workload. Each prints its result.
#[derive(clap::Subcommand)]
pub enum LibraryCommand {
    /// List the sections.
    Open { file: PathBuf },
    /// Fetch one function through the offset table.
    Lookup { file: PathBuf, function: String },
    /// Sum all counts, decoding one function at a time.
    Stream { file: PathBuf },
    /// Build a new profile of the same functions, interning every name as a profiler would.
    Build { file: PathBuf },
    /// Write the profile to a stream.
    Write { file: PathBuf },
}

impl LibraryCommand {
    pub fn run(&self) -> Result<()> {
        match self {
            Self::Open { file } => print_sections(file),
            Self::Lookup { file, function } => {
                let found = ProfileFile::open(file)?.function(function.as_str())?;
                print_profile(&found, Format::Text)
            }
            Self::Stream { file } => print_total_count(file),
            Self::Build { file } => {
                print_profile(&rebuild_profile(&Profile::open(file)?)?, Format::ExtBinary)
            }
            Self::Write { file } => print_profile(&Profile::open(file)?, Format::ExtBinary),
        }
    }
}

fn print_sections(path: &Path) -> Result<()> {
    let file = ProfileFile::open(path)?;
    let file = file.extensible().context("the input is not ext-binary")?;
    for entry in file.directory.entries() {
        println!("Offset: {}, Size: {},", entry.offset, entry.size);
    }
    Ok(())
}

fn print_total_count(path: &Path) -> Result<()> {
    let file = ProfileFile::open(path)?;
    let file = file.extensible().context("the input is not ext-binary")?;
    let mut total = 0;
    for section in file.directory.all::<section::Profiles>() {
        section?.1.functions.for_each(|_, arena| {
            total += arena.lines.iter().map(|line| line.count).sum::<u64>();
            anyhow::Ok(())
        })?;
    }
    println!("Total count: {total}");
    Ok(())
}

fn rebuild_profile(source: &Profile) -> Result<Profile> {
    let (mut draft, mut arena) = (Draft::new(), Arena::default());
    for entry in source.functions() {
        arena.clear();
        let mut function = source.decode(entry, &mut arena);
        function.name = draft.name(source.name(function.name));
        arena.remap_names(|id| draft.name(source.name(id)));
        draft.push(&function, &arena)?;
    }
    Ok(draft.finish()?)
}

fn print_profile(profile: &Profile, format: Format) -> Result<()> {
    profile.write_to(io::stdout(), &WriteOptions::new(format))?;
    Ok(io::stdout().flush()?)
}
