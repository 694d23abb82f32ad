//! Edits of lines and their call targets.

use crate::codecs::llvm::Function;
use crate::codecs::retain_rows;
use crate::error::Result;
use crate::profile::Profile;

pub(super) fn limit_call_targets(profile: &Profile, max_count: usize) -> Result<Profile> {
    profile.transform(|mut function, arena, encoder| {
        // The targets of each line are sorted by descending count.
        (arena.lines.iter_mut()).for_each(|line| line.targets.truncate(max_count));
        if max_count == 0 {
            function.walk_mut(arena, &mut |function, _| function.vtables.truncate(0));
        }
        encoder.push(&function, arena)
    })
}

pub(super) fn drop_zeros(profile: &Profile) -> Result<Profile> {
    profile.transform(|mut function, arena, encoder| {
        function.visit_post_order(arena, &|function, arena| {
            function.retain_targets(arena, |target| target.count > 0);
            retain_rows(&mut function.lines, &mut arena.lines, |line| {
                line.count > 0 || !line.targets.is_empty()
            });
            function.retain_inlinees(arena, has_counts);
        });
        if has_counts(&function) { encoder.push(&function, arena) } else { Ok(()) }
    })
}

/// Whether `function` has a nonzero count, given that its zero rows were removed.
fn has_counts(function: &Function) -> bool {
    let row_count = function.lines.len() + function.inlinees.len() + function.vtables.len();
    function.total > 0 || function.head > 0 || row_count > 0
}
