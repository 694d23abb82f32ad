//! The report in the text format of `llvm-profdata overlap`.

use std::io::{self, Write};

use super::result::{FunctionOverlap, Overlap, SetCounts};
use crate::display::columns::{ratio, write_row};

const COLUMNS: [usize; 9] = [0, 15, 30, 43, 53, 67, 81, 96, 111];
const HEADINGS: [&str; 9] = [
    "Base weight",
    "Test weight",
    "Similarity",
    "Overlap",
    "Base unique",
    "Test unique",
    "Base samples",
    "Test samples",
    "Function name",
];

impl Overlap {
    /// The names of the profiles that have no samples and therefore cannot be compared.
    pub fn empty_profile_names(&self) -> impl Iterator<Item = &str> {
        [(&self.base, self.samples.base), (&self.test, self.samples.test)]
            .into_iter()
            .filter_map(|(name, samples)| (samples == 0).then_some(name.as_str()))
    }

    /// Writes the report as `llvm-profdata overlap` does. Fails if writing to `out` fails.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.empty_profile_names().next().is_some() {
            return self.empty_profile_names().try_for_each(|name| {
                writeln!(out, "Sum of sample counts for profile {name} is 0.")
            });
        }
        let Self { base, test, samples, .. } = self;
        writeln!(
            out,
            "Profile overlap information for base_profile: {base} and test_profile: {test}
Program level:
  Whole program profile similarity: {:.3}%
  Whole program sample overlap: {:.3}%
    percentage of samples unique in base profile: {:.3}%
    percentage of samples unique in test profile: {:.3}%
    total samples in base profile: {}
    total samples in test profile: {}",
            self.similarity * 100.0,
            samples.overlap * 100.0,
            ratio(samples.base_only, samples.base) * 100.0,
            ratio(samples.test_only, samples.test) * 100.0,
            samples.base,
            samples.test,
        )?;
        self.functions.write_counts("Function", "functions", out)?;
        (self.hot_functions).write_counts("Hot-function", "hot functions", out)?;
        self.hot_blocks.write_counts("Hot-block", "hot blocks", out)?;

        if !self.details.is_empty() {
            writeln!(out, "Function-level details:")?;
            write_row(out, COLUMNS, HEADINGS.map(str::as_bytes))?;
        }
        self.details.iter().try_for_each(|row| row.write_row(out))
    }
}

impl SetCounts {
    fn write_counts(&self, title: &str, noun: &str, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "  {title} overlap: {:.3}%
    overlap {noun}: {}
    {noun} unique in base profile: {}
    {noun} unique in test profile: {}",
            self.overlap() * 100.0,
            self.both,
            self.base_only,
            self.test_only,
        )
    }
}

impl FunctionOverlap {
    fn write_row(&self, out: &mut dyn Write) -> io::Result<()> {
        let format_percent = |fraction: f64| format!("{:.2}%", fraction * 100.0);
        let samples = &self.samples;
        write_row(
            out,
            COLUMNS,
            [
                format_percent(self.base_weight).as_bytes(),
                format_percent(self.test_weight).as_bytes(),
                format_percent(self.similarity).as_bytes(),
                format_percent(samples.overlap).as_bytes(),
                format_percent(ratio(samples.base_only, samples.base)).as_bytes(),
                format_percent(ratio(samples.test_only, samples.test)).as_bytes(),
                samples.base.to_string().as_bytes(),
                samples.test.to_string().as_bytes(),
                &self.label.to_bytes(),
            ],
        )
    }
}
