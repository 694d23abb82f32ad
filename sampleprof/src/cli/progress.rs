//! A progress bar for long operations, shown only if standard error is a terminal.

use std::io::{IsTerminal, stderr};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Operations that finish within this time show no bar.
const DISPLAY_DELAY: Duration = Duration::from_millis(400);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// The bar of the current operation, which must be hidden while a message is printed.
static ACTIVE_BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Shows the current stage, and clears the bar when dropped.
pub(super) struct Progress(ProgressBar);

impl Progress {
    pub fn start(description: &'static str) -> Self {
        let progress = Self(ProgressBar::hidden());
        if stderr().is_terminal() {
            progress.start_stage(description);
            *lock_active_bar() = Some(progress.0.clone());
            let bar = progress.0.clone();
            // Without a spare thread, the operation runs without a bar.
            let _ = thread::Builder::new().spawn(move || {
                thread::sleep(DISPLAY_DELAY);
                if !bar.is_finished() {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                while !bar.is_finished() {
                    bar.tick();
                    thread::sleep(REDRAW_INTERVAL);
                }
            });
        }
        progress
    }

    /// Starts a stage of unknown length.
    pub fn start_stage(&self, description: &'static str) {
        self.0.set_style(parse_style("{spinner} {msg} {elapsed}"));
        self.0.set_message(description);
    }

    /// Reports that `read_count` of `input_count` inputs have been read.
    pub fn set_input_progress(&self, read_count: usize, input_count: usize) {
        self.0.set_style(parse_style("{spinner} {msg} {wide_bar} {pos}/{len} inputs, {eta} left"));
        self.0.set_length(input_count as u64);
        self.0.set_position(read_count as u64);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        lock_active_bar().take();
        self.0.finish_and_clear();
    }
}

/// Hides the active bar, if any, while `print` runs.
pub(super) fn suspend_while(print: impl FnOnce()) {
    match lock_active_bar().as_ref() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

fn lock_active_bar() -> MutexGuard<'static, Option<ProgressBar>> {
    ACTIVE_BAR.lock().expect("no thread panics with the lock")
}

fn parse_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is well formed")
}
