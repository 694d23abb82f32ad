//! The results as a table for the terminal, a Markdown table and a chart.

use std::fmt::Write;
use std::time::Duration;

use crate::cases::BenchmarkCase;
use crate::lower_bound::LowerBound;
use crate::measure::ResourceUsage;

/// The measurements of a case whose output is correct.
pub struct Measurements {
    pub sampleprof: ResourceUsage,
    pub llvm: ResourceUsage,
    pub lower_bound: LowerBound,
}

impl Measurements {
    fn get_speedup(&self) -> f64 {
        self.llvm.wall.div_duration_f64(self.sampleprof.wall)
    }

    fn get_memory_ratio(&self) -> f64 {
        self.llvm.peak_bytes as f64 / self.sampleprof.peak_bytes as f64
    }

    fn describe_missed_targets(&self, case: &BenchmarkCase) -> &'static str {
        let is_slow = self.get_speedup() < case.speed_target;
        let uses_too_much_memory =
            case.memory_target.is_some_and(|target| self.get_memory_ratio() < target);
        match (is_slow, uses_too_much_memory) {
            (false, false) => "ok",
            (true, false) => "slow",
            (false, true) => "large",
            (true, true) => "slow, large",
        }
    }
}

/// Titles and widths. The first and last columns are left-aligned.
const COLUMNS: [(&str, usize); 13] = [
    ("Row", 20),
    ("LLVM ms", 8),
    ("Our ms", 8),
    ("CPU ms", 8),
    ("Speed", 7),
    ("Target", 6),
    ("Copy ms", 7),
    ("Walk ms", 7),
    ("LLVM MB", 7),
    ("Our MB", 6),
    ("Memory", 7),
    ("Target", 6),
    ("Result", 11),
];

/// Prints each row as soon as it is measured, because a whole run takes minutes.
pub struct Table {
    pub markdown: bool,
}

impl Table {
    pub fn print_header(&self) {
        self.print_cells(COLUMNS.map(|(title, _)| title.to_owned()));
        if self.markdown {
            println!("|---|{}---|", "---:|".repeat(COLUMNS.len() - 2));
        }
    }

    pub fn print_case(&self, case: &BenchmarkCase, measurements: &Measurements) {
        let Measurements { sampleprof, llvm, lower_bound } = measurements;
        let format_megabytes =
            |usage: &ResourceUsage| format!("{:.0}", usage.peak_bytes as f64 / 1e6);
        self.print_cells([
            case.name.to_owned(),
            format_milliseconds(llvm.wall),
            format_milliseconds(sampleprof.wall),
            format_milliseconds(sampleprof.cpu),
            format!("{:.1}x", measurements.get_speedup()),
            format!("{}x", case.speed_target),
            format_milliseconds(lower_bound.copy_time),
            format_milliseconds(lower_bound.decode_time),
            format_megabytes(llvm),
            format_megabytes(sampleprof),
            format!("{:.1}x", measurements.get_memory_ratio()),
            case.memory_target.map_or(String::new(), |ratio| format!("{ratio}x")),
            measurements.describe_missed_targets(case).to_owned(),
        ]);
    }

    pub fn print_failure(&self, case: &BenchmarkCase, error: &anyhow::Error) {
        let mut cells: [String; COLUMNS.len()] = Default::default();
        cells[0] = case.name.to_owned();
        cells[COLUMNS.len() - 1] = "FAILED".to_owned();
        self.print_cells(cells);
        eprintln!("{}: {error:#}", case.name);
    }

    fn print_cells(&self, cells: [String; COLUMNS.len()]) {
        if self.markdown {
            return println!("| {} |", cells.join(" | "));
        }
        let [name, numbers @ .., result] = &cells;
        print!("{name:0$}", COLUMNS[0].1);
        for (cell, (_, width)) in numbers.iter().zip(&COLUMNS[1..]) {
            print!(" {cell:>width$}");
        }
        println!("  {result}");
    }
}

fn format_milliseconds(time: Duration) -> String {
    let milliseconds = time.as_secs_f64() * 1e3;
    format!("{milliseconds:.0$}", usize::from(milliseconds < 100.0))
}

/// Renders an SVG bar chart of the speedups, with a tick at each target.
pub fn render_chart(results: &[(BenchmarkCase, Measurements)]) -> String {
    const LEFT_MARGIN: f64 = 150.0;
    const MAX_BAR_WIDTH: f64 = 420.0;
    const TOP_MARGIN: usize = 40;
    const ROW_HEIGHT: usize = 22;
    // An outlier would flatten the other bars, so bars are clipped at twice the highest target.
    let highest_target = results.iter().map(|(case, _)| case.speed_target).fold(1.0, f64::max);
    let speedups = results.iter().map(|(_, measurements)| measurements.get_speedup());
    let axis_maximum = speedups.fold(highest_target, f64::max).min(2.0 * highest_target);
    let get_bar_width = |ratio: f64| ratio.min(axis_maximum) / axis_maximum * MAX_BAR_WIDTH;

    let height = TOP_MARGIN + ROW_HEIGHT * results.len() + 10;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{height}" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="{LEFT_MARGIN}" y="22" font-weight="bold">Times as fast as llvm-profdata 22 (ticks mark the targets)</text>
"##
    );
    for (index, (case, measurements)) in results.iter().enumerate() {
        let (name, speed) = (case.name, measurements.get_speedup());
        let (bar, tick) = (get_bar_width(speed), get_bar_width(case.speed_target));
        let color = if speed < case.speed_target { "#d4913b" } else { "#4c8fd6" };
        let tick_overlaps_label = (bar..bar + 45.0).contains(&tick);
        let label = 6.0 + if tick_overlaps_label { tick } else { bar };
        let y = TOP_MARGIN + ROW_HEIGHT * index;
        writeln!(
            svg,
            r##"<g transform="translate({LEFT_MARGIN} {y})"><text x="-8" y="12" text-anchor="end">{name}</text><rect width="{bar:.1}" height="16" fill="{color}"/><rect x="{tick:.1}" y="-1" width="1.5" height="18"/><text x="{label:.1}" y="12">{speed:.1}×</text></g>"##
        )
        .expect("writing to a String cannot fail");
    }
    svg + "</svg>\n"
}
