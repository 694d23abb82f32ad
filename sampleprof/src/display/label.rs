//! Function names and contexts in reports.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use sampleprof_runtime::codec::Name;
use serde::{Serialize, Serializer};

use super::demangle::demangle;
use super::escape::{EscapeSyntax, push_escaped};
use super::primitives::{print_context, print_name};
use crate::codecs::{ContextId, NameId};
use crate::storage::FunctionStore;

/// Once demangling has produced this many bytes, the remaining frames of a context stay mangled.
const MAX_DEMANGLED_CONTEXT_BYTES: usize = 1 << 20;

/// Identifies a function in a report: its name, its hash in decimal, or its context.
///
/// A label refers to the tables of its profile, which it keeps alive, and is formatted on demand.
/// Its size therefore does not depend on the length of the name.
///
/// In JSON it is a `name`, with `"md5": true` if that is a hash, and with its `bytes` in hexadecimal
/// if they are not UTF-8.
#[derive(Clone)]
pub struct Label {
    source: LabelSource,
    is_escaped: bool,
}

#[derive(Clone)]
enum LabelSource {
    Hash(u64),
    Text(Arc<[u8]>),
    Name(Arc<FunctionStore>, NameId),
    Context(Arc<FunctionStore>, ContextId),
}

impl Label {
    fn new(source: LabelSource) -> Self {
        let is_escaped = false;
        Self { source, is_escaped }
    }

    pub(crate) fn from_name_id(store: &Arc<FunctionStore>, id: NameId) -> Self {
        Self::new(LabelSource::Name(store.clone(), id))
    }

    pub(crate) fn from_context_id(store: &Arc<FunctionStore>, id: ContextId) -> Self {
        Self::new(LabelSource::Context(store.clone(), id))
    }

    pub(crate) fn from_shared_bytes(bytes: Arc<[u8]>) -> Self {
        Self::new(LabelSource::Text(bytes))
    }

    /// Sets whether control characters, including line breaks, are escaped as in `\u{1b}`.
    pub fn set_escaped(&mut self, is_escaped: bool) {
        self.is_escaped = is_escaped;
    }

    /// The label as the text format encodes it.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        if let LabelSource::Context(store, id) = &self.source {
            print_context(store.contexts.get(*id), |id| store.names.get(id), &mut bytes);
        } else {
            print_name(self.leaf_name(), &mut bytes);
        }
        if self.is_escaped {
            push_escaped(&std::mem::take(&mut bytes), EscapeSyntax::Rust, &mut bytes);
        }
        bytes
    }

    /// Whether only the hash of the function's name is known.
    pub fn is_hash(&self) -> bool {
        matches!(self.leaf_name(), Name::Hash(_))
    }

    /// The label as a string, with U+FFFD for invalid UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy_owned(self.to_bytes()).into()
    }

    /// The bytes in hexadecimal, if they are not UTF-8.
    pub(crate) fn to_hex_if_invalid(&self) -> Option<String> {
        let bytes = String::from_utf8(self.to_bytes()).err()?.into_bytes();
        Some(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    fn leaf_name(&self) -> Name<'_> {
        match &self.source {
            LabelSource::Hash(hash) => Name::Hash(*hash),
            LabelSource::Text(text) => Name::Text(text),
            LabelSource::Name(store, id) => store.names.get(*id),
            LabelSource::Context(store, id) => {
                let leaf = store.contexts.get(*id).last();
                store.names.get(leaf.expect("a context is not empty").name)
            }
        }
    }
}

impl From<Name<'_>> for Label {
    fn from(name: Name) -> Self {
        Self::new(match name {
            Name::Hash(hash) => LabelSource::Hash(hash),
            Name::Text(text) => LabelSource::Text(text.into()),
        })
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.is_hash() == other.is_hash() && self.to_bytes() == other.to_bytes()
    }
}

impl Eq for Label {}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Label({:?})", self.text())
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            name: Cow<'a, str>,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            md5: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            bytes: Option<String>,
        }
        let (name, md5, bytes) = (self.text(), self.is_hash(), self.to_hex_if_invalid());
        Fields { name, md5, bytes }.serialize(serializer)
    }
}

/// A [`Label`] that displays demangled. In JSON it adds the key `demangled` if the name is mangled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DemangledLabel(pub Label);

impl DemangledLabel {
    pub(crate) fn from_name_id(store: &Arc<FunctionStore>, id: NameId) -> Self {
        Self(Label::from_name_id(store, id))
    }
}

impl From<Name<'_>> for DemangledLabel {
    fn from(name: Name) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for DemangledLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.text();
        let mut frames = text.split(" @ ").peekable();
        let mut demangled_bytes = 0;
        while let Some(frame) = frames.next() {
            let callsite = frames.peek().and_then(|_| frame.rsplit_once(':'));
            let name = callsite.map_or(frame, |(name, _)| name);
            let is_within_limit = demangled_bytes < MAX_DEMANGLED_CONTEXT_BYTES;
            let demangled = is_within_limit.then_some(name).and_then(demangle);
            demangled_bytes += demangled.as_ref().map_or(0, String::len);
            f.write_str(demangled.as_deref().unwrap_or(name))?;
            f.write_str(&frame[name.len()..])?;
            f.write_str(frames.peek().map_or("", |_| " @ "))?;
        }
        Ok(())
    }
}

impl Serialize for DemangledLabel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            #[serde(flatten)]
            label: &'a Label,
            #[serde(skip_serializing_if = "Option::is_none")]
            demangled: Option<String>,
        }
        let label = &self.0;
        let demangled = Some(self.to_string()).filter(|text| *text != label.text());
        Fields { label, demangled }.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn demangling_of_long_context_is_bounded() {
        let name = format!("_Z1f1000{}{}", "T".repeat(1000), "S_".repeat(50));
        assert!(demangle(&name).unwrap().len() > 50_000);
        let context = format!("{name}:1 @ ").repeat(100) + &name;
        let text = DemangledLabel::from(Name::from(&*context)).to_string();
        assert!(text.starts_with("f(TTT") && text.ends_with(&name));
        assert!(text.len() < 2 * MAX_DEMANGLED_CONTEXT_BYTES);
    }
}
