//! A call tree without branches: `main` runs once, `outer` 3 times, `middle` 15 times and `leaf`
//! 105 times. Each function has one counter, however it is instrumented.

use std::hint::black_box;

#[inline(never)]
fn leaf() {
    black_box(());
}

#[inline(never)]
fn middle() {
    let _ = (leaf(), leaf(), leaf(), leaf(), leaf(), leaf(), leaf());
}

#[inline(never)]
fn outer() {
    let _ = (middle(), middle(), middle(), middle(), middle());
}

fn main() {
    // Indirect calls have value profiles.
    let callee: fn() = black_box(outer);
    let _ = (callee(), callee(), callee());
}
