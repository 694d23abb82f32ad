//! The string type of owned values.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::{fmt, str};

use crate::codec::names::Name;

/// A string of a file. It is used like a `String`, and also preserves the two kinds of string that
/// a `String` cannot contain: bytes that are not UTF-8, and a string of which only the hash is known.
///
/// It dereferences to `str`. In that `str`, invalid bytes are U+FFFD and a hash is its decimal
/// digits. Comparisons and writers use the original bytes or hash. Clones share their bytes, so a
/// table entry is in memory once, however many references it has.
///
/// ```
/// use sampleprof_codec_runtime::codec::owned::Text;
///
/// let name = Text::from("main");
/// assert!(name == "main" && name.starts_with("ma"));
///
/// let latin1 = Text::from_bytes(b"caf\xe9");
/// assert_eq!(latin1.as_str(), "caf\u{fffd}");
/// assert_eq!(latin1.original_bytes(), Some(&b"caf\xe9"[..]));
///
/// let hashed = Text::from_hash(7);
/// assert!(hashed.stored_hash() == Some(7) && hashed != "7");
/// ```
#[derive(Clone, Default)]
pub struct Text {
    display: Arc<str>,
    original: Original,
}

#[derive(Clone, Default)]
enum Original {
    /// The original bytes are valid UTF-8, and equal `Text::display`.
    #[default]
    Utf8,
    Bytes(Arc<[u8]>),
    Hash(u64),
}

impl Text {
    /// Creates a string from bytes, which need not be UTF-8.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).map(Self::from).unwrap_or_else(|_| Self {
            display: String::from_utf8_lossy(bytes).into(),
            original: Original::Bytes(bytes.into()),
        })
    }

    /// Creates a string that is known only by its hash.
    pub fn from_hash(hash: u64) -> Self {
        Self { display: hash.to_string().into(), original: Original::Hash(hash) }
    }

    /// The string, with U+FFFD for invalid bytes, or the decimal digits of a hash.
    pub fn as_str(&self) -> &str {
        &self.display
    }

    /// The exact bytes, or `None` if only the hash is known.
    pub fn original_bytes(&self) -> Option<&[u8]> {
        if let Name::Text(bytes) = self.as_name() { Some(bytes) } else { None }
    }

    /// The hash, if only the hash is known.
    pub fn stored_hash(&self) -> Option<u64> {
        if let Original::Hash(hash) = self.original { Some(hash) } else { None }
    }

    /// The exact bytes or the hash.
    pub fn as_name(&self) -> Name<'_> {
        match &self.original {
            Original::Utf8 => Name::Text(self.display.as_bytes()),
            Original::Bytes(bytes) => Name::Text(bytes),
            Original::Hash(hash) => Name::Hash(*hash),
        }
    }

    /// Orders hashes before strings, as a sorted table does.
    fn sort_key(&self) -> (Option<&[u8]>, Option<u64>) {
        (self.original_bytes(), self.stored_hash())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.display
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.display
    }
}

macro_rules! impl_string_traits {
    ($($string:ty),*) => {$(
        impl From<$string> for Text {
            fn from(string: $string) -> Self {
                Self { display: string.into(), original: Original::Utf8 }
            }
        }

        impl PartialEq<$string> for Text {
            fn eq(&self, string: &$string) -> bool {
                self.original_bytes() == Some(string.as_bytes())
            }
        }

        impl PartialEq<Text> for $string {
            fn eq(&self, text: &Text) -> bool {
                text == self
            }
        }
    )*};
}
impl_string_traits!(&str, String);

impl PartialEq<str> for Text {
    fn eq(&self, string: &str) -> bool {
        *self == string
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.sort_key() == other.sort_key()
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.sort_key().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.original {
            Original::Utf8 => write!(f, "{:?}", self.display),
            Original::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Original::Hash(hash) => write!(f, "Hash({hash})"),
        }
    }
}

#[cfg(feature = "serde")]
mod serialization {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Original, Text};

    /// The serde representation of a `Text`. Binary serde formats use it for every string, and
    /// human-readable formats use it only for invalid UTF-8 and for hashes.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Tagged {
        Bytes(Vec<u8>),
        Hash(u64),
    }

    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string, or an object with `bytes` or `hash`")]
    enum Readable {
        Utf8(String),
        Tagged(Tagged),
    }

    impl Serialize for Text {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match &self.original {
                Original::Utf8 if serializer.is_human_readable() => serializer.serialize_str(self),
                Original::Utf8 => Tagged::Bytes(self.as_bytes().to_vec()).serialize(serializer),
                Original::Bytes(bytes) => Tagged::Bytes(bytes.to_vec()).serialize(serializer),
                Original::Hash(hash) => Tagged::Hash(*hash).serialize(serializer),
            }
        }
    }

    impl<'de> Deserialize<'de> for Text {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let value = if deserializer.is_human_readable() {
                Readable::deserialize(deserializer)?
            } else {
                Readable::Tagged(Tagged::deserialize(deserializer)?)
            };
            Ok(match value {
                Readable::Utf8(string) => string.into(),
                Readable::Tagged(Tagged::Bytes(bytes)) => Text::from_bytes(&bytes),
                Readable::Tagged(Tagged::Hash(hash)) => Text::from_hash(hash),
            })
        }
    }
}
