//! The entry points that read and merge inputs.

use bytes::Bytes;

use super::batch::BatchLoader;
use super::input::Input;
use super::options::MergeOptions;
use crate::error::Result;
use crate::profile::Profile;

/// Reads and sums `inputs`. The result has the union of their flags, symbols and attributes.
///
/// # Errors
/// Fails if an input cannot be read, if checksums conflict, or if only some inputs have contexts,
/// probes or flow-sensitive discriminators.
pub fn merge(inputs: &[Input], options: &MergeOptions) -> Result<Profile> {
    merge_with_progress(inputs, options, |_| {})
}

/// Like [`merge`], but periodically calls `progress` with the number of inputs read so far.
pub fn merge_with_progress(
    inputs: &[Input],
    options: &MergeOptions,
    mut progress: impl FnMut(usize),
) -> Result<Profile> {
    let mut loader = BatchLoader::new(options, inputs);
    let mut unread = inputs.iter();
    while unread.len() > 0 {
        loader.read_next_group(&mut unread)?;
        progress(inputs.len() - unread.len());
    }
    loader.finish(inputs)
}

/// Reads one profile from memory, with the default options.
pub(crate) fn read_bytes(bytes: Bytes) -> Result<Profile> {
    merge(&[Input::bytes("input", bytes)], &MergeOptions::default())
}
