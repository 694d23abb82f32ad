//! Shared code of the fuzz targets.

pub mod properties;

/// Defines a fuzz target that calls `$property` in [`properties`].
#[macro_export]
macro_rules! target {
    ($property:ident) => {
        libfuzzer_sys::fuzz_target!(init: $crate::use_one_thread(), |bytes: &[u8]| {
            $crate::properties::$property(bytes);
        });
    };
}

/// Makes execution deterministic, which coverage-guided fuzzing requires. Panics if rayon's global
/// thread pool is already initialized.
pub fn use_one_thread() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    pool.use_current_thread()
        .build_global()
        .expect("the global thread pool is not initialized yet");
}
