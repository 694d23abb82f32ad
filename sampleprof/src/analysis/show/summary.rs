//! The summary in the text format of `llvm-profdata show`.

use std::io::{self, Write};

use sampleprof_runtime::summary::{SCALE, Summary};
use serde_json::{Value, json};

use crate::instrumentation::Variant;

/// Writes `summary` as `llvm-profdata show --sample --detailed-summary` does. Fails if writing to
/// `out` fails.
///
/// ```
/// let profile = sampleprof::Profile::from_bytes("main:100:1\n 1: 90\n 2: 10\n")?;
/// let mut out = Vec::new();
/// sampleprof::show::write_summary(&profile.summary(), &mut out)?;
/// let line = "1 blocks (50.00%) with count >= 90 account for 90% of the total counts.";
/// assert!(String::from_utf8_lossy(&out).contains(line));
/// # Ok::<(), sampleprof::Error>(())
/// ```
pub fn write_summary(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    write_totals(summary, out)?;
    write_cutoffs(summary, out)
}

/// Writes the summary of an instrumentation profile as `llvm-profdata show` does, including its
/// cutoffs if it has any. Fails if writing to `out` fails.
pub fn write_instrumentation(
    variant: Variant,
    summary: &Summary,
    out: &mut dyn Write,
) -> io::Result<()> {
    let bit = |bit| u8::from(variant.intersects(bit));
    if variant.intersects(Variant::IR) {
        writeln!(
            out,
            "Instrumentation level: IR  entry_first = {}  instrument_loop_entries = {}",
            bit(Variant::ENTRY_FIRST),
            bit(Variant::LOOP_ENTRIES),
        )?;
    } else {
        writeln!(out, "Instrumentation level: Front-end")?;
    }
    write_totals(summary, out)?;
    if !summary.cutoffs.is_empty() {
        write_cutoffs(summary, out)?;
    }
    Ok(())
}

fn write_totals(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Total functions: {}", summary.functions)?;
    writeln!(out, "Maximum function count: {}", summary.max_head)?;
    writeln!(out, "Maximum internal block count: {}", summary.max_internal)?;
    writeln!(out, "Total number of blocks: {}", summary.counts)?;
    writeln!(out, "Total count: {}", summary.total)
}

fn write_cutoffs(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Detailed summary:")?;
    summary.cutoffs.iter().try_for_each(|cutoff| {
        // LLVM divides in single precision, which can affect the last digit.
        let block_percent = 100.0 * cutoff.counts as f32 / summary.counts.max(1) as f32;
        writeln!(
            out,
            "{} blocks ({block_percent:.2}%) with count >= {} account for {}% of the total counts.",
            cutoff.counts,
            cutoff.min_count,
            f64::from(cutoff.share) / f64::from(SCALE / 100),
        )
    })
}

pub(super) fn summary_to_json(summary: &Summary) -> Value {
    let cutoffs = summary.cutoffs.iter().map(|cutoff| {
        json!({ "share": cutoff.share, "min_count": cutoff.min_count, "counts": cutoff.counts })
    });
    json!({
        "total": summary.total,
        "max_count": summary.max_count,
        "max_head": summary.max_head,
        "counts": summary.counts,
        "functions": summary.functions,
        "cutoffs": cutoffs.collect::<Value>(),
    })
}
