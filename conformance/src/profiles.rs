//! Operations on a [`Profile`] that library tests share.

use sampleprof::{Arena, Function, Profile, WriteOptions};

/// Encodes `profile` with `options`. Panics if writing fails.
#[track_caller]
pub fn encode_profile(profile: &Profile, options: &WriteOptions) -> Vec<u8> {
    let mut bytes = Vec::new();
    (profile.write_to(&mut bytes, options)).expect("the format can represent the profile");
    bytes
}

/// Sums the line counts and inlinee totals of `function`.
pub fn sum_body_samples(function: &Function, arena: &Arena) -> u64 {
    let lines = arena[function.lines].iter().map(|line| line.count);
    let inlinees = arena[function.inlinees].iter().map(|inlinee| inlinee.total);
    lines.chain(inlinees).sum()
}

/// Returns a copy of `profile` in which every total is recomputed with [`sum_body_samples`].
pub fn recompute_totals(profile: &Profile) -> Profile {
    fn recompute_total(function: &mut Function, arena: &mut Arena) {
        for index in function.inlinees.range() {
            let mut inlinee = arena.functions[index];
            recompute_total(&mut inlinee, arena);
            arena.functions[index] = inlinee;
        }
        function.total = sum_body_samples(function, arena);
    }
    let result = profile.transform(|mut function, arena, encoder| {
        recompute_total(&mut function, arena);
        encoder.push(&function, arena)
    });
    result.expect("only totals change")
}
