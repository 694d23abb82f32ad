//! The operands of a comparison.

use std::fmt;

use crate::ir::Spec;

/// One operand of a comparison.
#[derive(Clone, Copy, Debug)]
pub struct Side<'a> {
    /// The spec.
    pub spec: &'a Spec,
    /// The version to compare. If both sides have `None`, the specs are compared at each version
    /// that both declare. If only one side has `None`, that side uses its default version.
    pub version: Option<u64>,
    /// The enabled options. An option that neither side enables is compared both on and off.
    pub options: &'a [String],
}

impl Side<'_> {
    pub(super) fn versions(self) -> impl Iterator<Item = u64> {
        self.spec.versions.iter().map(|version| version.number)
    }

    pub(super) fn check_settings(self) -> Result<(), UnknownSetting> {
        let version =
            self.version.filter(|&version| !self.versions().any(|declared| declared == version));
        let option = self.options.iter().find(|option| self.spec.find_option(option).is_none());
        let unknown = version
            .map(|version| format!("version {version}"))
            .or(option.map(|name| format!("option `{name}`")));
        unknown.map_or(Ok(()), |setting| {
            Err(UnknownSetting(format!("the spec `{}` has no {setting}", self.spec.name)))
        })
    }
}

/// The error for a [`Side`] that names a version or option that its spec does not declare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownSetting(String);

impl fmt::Display for UnknownSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UnknownSetting {}
