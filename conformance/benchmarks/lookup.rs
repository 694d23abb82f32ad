//! Benchmarks Eytzinger tables, which store a binary search tree of MD5 hashes in breadth-first
//! order. Measures fetching one function from files of several sizes, and compares the table search
//! alone with binary search and a hash map.

use std::collections::HashMap;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sampleprof::{Arena, Draft, Function, Line, Profile, ProfileFile, WriteOptions};
use sampleprof_runtime::hooks::{eytzinger, md5};

/// Time fetching one function from a file, and searching for one hash. Use a release build.
#[derive(Parser)]
struct Arguments {
    /// Numbers of functions.
    #[arg(default_values_t = [1_000, 10_000, 100_000, 1_000_000], value_parser = clap::value_parser!(u64).range(1..))]
    sizes: Vec<u64>,
}

const FETCH_COUNT: usize = 201;
const SEARCH_COUNT: usize = 1 << 20;
const SEARCH_ROUNDS: usize = 5;

fn main() -> Result<()> {
    let sizes = Arguments::parse().sizes;
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("profile");
    let mut rng = ChaCha8Rng::seed_from_u64(0);

    println!(
        "Median time to open a file in the page cache, fetch one function and close the file.\n"
    );
    println!("| Functions | File | Eytzinger tables | Plain MD5 tables |\n|--:|--:|--:|--:|");
    for &size in &sizes {
        let profile = build_profile(size)?;
        let mut options = WriteOptions::default();
        profile.save(&path, options.set_use_md5(true))?;
        let plain = time_fetch(&path, size, &mut rng)?;
        profile.save(&path, options.set_md5_indexed_tables(true))?;
        let indexed = time_fetch(&path, size, &mut rng)?;
        let megabytes = path.metadata()?.len() as f64 / 1e6;
        println!("| {size} | {megabytes:.2} MB | {indexed:.1?} | {plain:.1?} |");
    }

    println!(
        "\nTime to find a random existing hash. Only the hash map must be built after opening.\n"
    );
    println!(
        "| Hashes | Eytzinger | Binary search | Hash map | Building the map |\n|--:|--:|--:|--:|--:|"
    );
    sizes.iter().try_for_each(|&size| print_search_times(size, &mut rng))
}

fn format_name(index: u64) -> String {
    format!("_ZN3app8function{index}Ev")
}

/// Builds a profile of `size` functions. The total of each function is its index.
fn build_profile(size: u64) -> Result<Profile> {
    let (mut draft, mut arena) = (Draft::new(), Arena::default());
    for index in 0..size {
        arena.clear();
        let lines = (0..8).map(|line| {
            let mut record = Line::default();
            (record.location.line, record.count) = (line, index / 8);
            record
        });
        let function = Function {
            name: draft.name(&*format_name(index)),
            total: index,
            lines: arena.store(lines),
            ..Function::default()
        };
        draft.push(&function, &arena)?;
    }
    Ok(draft.finish()?)
}

fn time_fetch(path: &Path, size: u64, rng: &mut impl RngExt) -> Result<Duration> {
    measure_median(FETCH_COUNT, || {
        let index = rng.random_range(0..size);
        let found = ProfileFile::open(path)?.function(&*format_name(index))?;
        let totals = found.functions().iter().map(|entry| entry.total);
        ensure!(totals.eq([index]), "function {index} was not found");
        Ok(())
    })
}

fn print_search_times(size: u64, rng: &mut impl RngExt) -> Result<()> {
    let hashes = (0..size).map(|index| md5::digest(format_name(index).as_bytes()));
    let mut sorted: Vec<_> = hashes.collect();
    sorted.sort_unstable();
    let tree = eytzinger::arrange(&sorted);
    let tree: Vec<_> = tree.into_iter().map(u64::to_le_bytes).collect();
    let build_map = || sorted.iter().copied().zip(0..).collect::<HashMap<u64, usize>>();
    let map = build_map();
    let keys: Vec<_> =
        (0..SEARCH_COUNT).map(|_| sorted[rng.random_range(0..sorted.len())]).collect();

    let eytzinger_time = time_search(&keys, |key| eytzinger::search(&tree, key))?;
    let binary_search_time = time_search(&keys, |key| sorted.binary_search(&key).ok())?;
    let map_time = time_search(&keys, |key| map.get(&key).copied())?;
    let build_time = measure_median(SEARCH_ROUNDS, || {
        black_box(build_map());
        Ok(())
    })?;
    println!(
        "| {size} | {eytzinger_time:.1} ns | {binary_search_time:.1} ns | {map_time:.1} ns | {build_time:.1?} |"
    );
    Ok(())
}

/// Returns the time of one search, in nanoseconds.
fn time_search(keys: &[u64], search: impl Fn(u64) -> Option<usize>) -> Result<f64> {
    let total_time = measure_median(SEARCH_ROUNDS, || {
        let found = keys.iter().all(|&key| black_box(search(key)).is_some());
        ensure!(found, "a hash was not found");
        Ok(())
    })?;
    Ok(total_time.as_secs_f64() * 1e9 / keys.len() as f64)
}

fn measure_median(runs: usize, mut workload: impl FnMut() -> Result<()>) -> Result<Duration> {
    let time = |_| {
        let start = Instant::now();
        workload().map(|()| start.elapsed())
    };
    let mut times = (0..runs).map(time).collect::<Result<Vec<_>>>()?;
    times.sort_unstable();
    Ok(times[runs / 2])
}
