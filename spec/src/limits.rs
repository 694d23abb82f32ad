//! Limits on the size of a spec. Exceeding one stops compilation with a diagnostic.

/// The limits that a caller can [set](crate::compile_file_with). The other limits are fixed,
/// because they protect the stack and the compilers of generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Defaults to [`MAX_BYTES`].
    pub bytes: usize,
    /// Defaults to [`MAX_FILES`].
    pub files: usize,
    /// Defaults to [`MAX_DECLARATIONS`].
    pub declarations: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: MAX_BYTES, files: MAX_FILES, declarations: MAX_DECLARATIONS }
    }
}

/// Maximum total size of a spec's files. Lowering copies source text when it expands a `group`, and
/// for the leading fields of an indexed record. Those copies have the same limit, counted separately.
pub const MAX_BYTES: usize = 1 << 20;

/// Maximum number of files in a spec.
pub const MAX_FILES: usize = 256;

/// Maximum number of declarations in all files of a spec.
pub const MAX_DECLARATIONS: usize = 1000;

/// Maximum number of format versions.
pub const MAX_VERSIONS: usize = 256;

/// Maximum nesting depth of imports, braces, groups, conditions and records. Each `else if` counts
/// as a level.
pub const MAX_DEPTH: usize = 64;

/// Maximum number of characters in a name.
pub const MAX_NAME_LENGTH: usize = 100;

/// Maximum number of fields in a record, including those of nested records that are not list
/// elements.
pub const MAX_FIELDS: usize = 4096;
