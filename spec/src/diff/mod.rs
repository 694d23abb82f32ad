//! Compares the encodings of two specs, or of two versions of one spec, and reports whether the
//! readers of each side accept the files of the other.
//!
//! The result is conservative: a change that cannot be proved compatible is reported as a break.

mod changes;
mod declarations;
mod encodings;
mod flatten;
mod moves;
mod names;
mod pairing;
mod plans;
mod report;
mod side;
mod specialize;

use changes::ChangeSet;
pub use report::{Change, Compatibility, Diff, Difference, VersionChanges};
pub use side::{Side, UnknownSetting};
use specialize::SpecializedSpec;

/// Compares `old` with `new`. If the sides select different versions, the result reports whether a
/// reader would succeed if it ignored the version number in the file.
///
/// # Errors
/// Fails if a side names a version or an option that its spec does not declare.
pub fn compare_specs(old: Side<'_>, new: Side<'_>) -> Result<Diff, UnknownSetting> {
    old.check_settings()?;
    new.check_settings()?;
    let mut changes = ChangeSet::default();
    let select_version = |side: Side<'_>| {
        side.version.or(side.versions().find(|&number| number == side.spec.default_version))
    };
    let mut pairs = vec![(select_version(old), select_version(new))];
    if old.version.or(new.version).is_none() {
        let describe_version = |version| describe_added_version(old, new, version);
        declarations::compare_versions(old.spec, new.spec, describe_version, &mut changes);
        if pairs[0].0.and(pairs[0].1).is_some() {
            let common_versions = new
                .versions()
                .filter(|&version| old.versions().any(|old_version| old_version == version));
            pairs = common_versions.map(|version| (Some(version), Some(version))).collect();
        }
    }
    for (old_version, new_version) in pairs {
        changes.versions = (old_version, new_version);
        declarations::compare_declarations(
            &SpecializedSpec::new(old, old_version, new),
            &SpecializedSpec::new(new, new_version, old),
            &mut changes,
        );
    }
    let changes = changes.list;
    let find_worst = |compatibility: fn(&Change) -> Compatibility| {
        changes.iter().map(compatibility).max().unwrap_or_default()
    };
    Ok(Diff {
        old_readers: find_worst(|change| change.old_readers),
        new_readers: find_worst(|change| change.new_readers),
        changes,
    })
}

/// Compares `version`, which only `new` declares, with the adjacent version of `new`.
fn describe_added_version(old: Side<'_>, new: Side<'_>, version: u64) -> Option<VersionChanges> {
    let earlier: Vec<_> = new.versions().take_while(|&number| number != version).collect();
    let base_version = earlier.last().copied().or_else(|| new.versions().nth(1))?;
    // Also compare the file kinds whose version range was not extended to `version`, so that the
    // report shows how `version` would change them.
    let fallback_version =
        earlier.into_iter().rfind(|&number| old.versions().any(|known| known == number));
    let [base, added] = [base_version, version].map(|number| {
        let mut specialized = SpecializedSpec::new(new, Some(number), new);
        specialized.fallback_version = fallback_version;
        specialized
    });
    let mut changes = ChangeSet::default();
    declarations::compare_declarations(&base, &added, &mut changes);
    let changes = changes.list.into_iter().map(|change| change.difference).collect();
    Some(VersionChanges { version, base_version, changes })
}
