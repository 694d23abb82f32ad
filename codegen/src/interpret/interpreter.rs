//! The settings of the interpreter.

use sampleprof_codec_runtime::codec::Limits;
use sampleprof_spec::ir::{Container, SectionId, Spec, SwitchId};

use super::error::Error;

/// A spec and the settings for reading a file with it. Only the runtime's hooks are available.
#[derive(Clone, Debug)]
pub struct Interpreter<'a> {
    /// The spec.
    pub spec: &'a Spec,
    /// The kind of file. If `None`, it is detected from the magic bytes.
    pub file: Option<&'a Container>,
    /// The enabled options.
    pub options: Vec<SwitchId>,
    /// The resource limits.
    pub limits: Limits,
    /// If set, only sections of this kind produce events.
    pub section: Option<SectionId>,
    /// If set, only matching stream records produce events. A record matches if a field is this
    /// string, its hash, or a reference to a table entry that contains the string or its hash. A
    /// record also matches if this string is the record's index.
    pub record: Option<String>,
}

impl<'a> Interpreter<'a> {
    /// Creates an interpreter with no filters, no options and the default limits.
    ///
    /// Reading may panic if [`file`](Self::file), [`options`](Self::options) or
    /// [`section`](Self::section) is later set to an item of another spec.
    pub fn new(spec: &'a Spec) -> Self {
        Interpreter {
            spec,
            file: None,
            options: Vec::new(),
            limits: Limits::default(),
            section: None,
            record: None,
        }
    }

    /// Sets [`file`](Self::file) by name.
    ///
    /// # Errors
    /// If the spec has no such kind of file.
    pub fn set_file(&mut self, name: &str) -> Result<(), Error> {
        let files = self.spec.files.iter().map(|file| (&file.name, file));
        self.file = Some(find_by_name("kind of file", name, files)?);
        Ok(())
    }

    /// Adds to the [`options`](Self::options) by name.
    ///
    /// # Errors
    /// If the spec has no such option.
    pub fn set_option(&mut self, name: &str) -> Result<(), Error> {
        let spec = self.spec;
        let options = spec.options().map(|option| (&spec[option].name, option));
        self.options.push(find_by_name("option", name, options)?);
        Ok(())
    }

    /// Sets [`section`](Self::section) by name.
    ///
    /// # Errors
    /// If the spec has no such section.
    pub fn set_section(&mut self, name: &str) -> Result<(), Error> {
        let names = self.spec.sections.iter().map(|section| &section.content.name);
        self.section = Some(find_by_name("section", name, names.zip((0..).map(SectionId)))?);
        Ok(())
    }

    /// Returns the kind of file whose magic is a prefix of `bytes`.
    pub fn detect_file_kind(&self, bytes: &[u8]) -> Option<&'a Container> {
        self.spec
            .files
            .iter()
            .find(|file| file.magics().iter().any(|magic| bytes.starts_with(magic)))
    }

    /// Selects the kind of file for `bytes`. In order of preference: `self.file`, a kind with a
    /// matching magic, a kind without a magic, and a kind whose magic starts with `bytes`.
    pub(super) fn select_file_kind(&self, bytes: &[u8]) -> Option<&'a Container> {
        let files = || self.spec.files.iter();
        (self.file.or_else(|| self.detect_file_kind(bytes)))
            .or_else(|| files().find(|file| file.magics().is_empty()))
            .or_else(|| {
                files().find(|file| file.magics().iter().any(|magic| magic.starts_with(bytes)))
            })
    }
}

fn find_by_name<'a, T>(
    item_kind: &str,
    requested: &str,
    candidates: impl Iterator<Item = (&'a String, T)>,
) -> Result<T, Error> {
    let mut known_names = Vec::new();
    for (name, value) in candidates {
        if name == requested {
            return Ok(value);
        }
        known_names.push(name.as_str());
    }
    let known_names =
        if known_names.is_empty() { "none".to_owned() } else { known_names.join(", ") };
    Err(Error::UnknownName(format!(
        "the spec has no {item_kind} `{requested}`; it has {known_names}"
    )))
}
