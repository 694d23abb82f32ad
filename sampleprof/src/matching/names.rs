//! Function GUIDs, and the parts of a name that survive a change of signature or hash.

use cpp_demangle::DemangleOptions;
use memchr::memmem;
use sampleprof_runtime::hooks::md5;

use crate::display::demangle::demangle_itanium;
use crate::ir::SuffixElision;

/// The suffix that `-funique-internal-linkage-names` and pseudo-probes add to a static function.
const UNIQUE_SUFFIX: &[u8] = b".__uniq.";

/// The MD5 hash of a function's name. MD5 profiles store nothing else to identify it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Guid(pub(super) u64);

impl Guid {
    pub(super) fn from_name(name: &[u8]) -> Self {
        Self(md5::digest(name))
    }
}

/// Strips the suffixes that optimization adds, like LLVM's `getCanonicalFnName`.
pub(super) fn canonicalize_name(
    mut name: &[u8],
    elision: SuffixElision,
    keep_unique_suffix: bool,
) -> &[u8] {
    let last_dot = |name: &[u8]| memchr::memrchr(b'.', name).map_or(0, |offset| offset + 1);
    match elision {
        SuffixElision::None => name,
        SuffixElision::All => &name[..memchr::memchr(b'.', name).unwrap_or(name.len())],
        SuffixElision::Selected => {
            let suffixes = [b".llvm.", b".part.", UNIQUE_SUFFIX];
            for suffix in &suffixes[..if keep_unique_suffix { 2 } else { 3 }] {
                name = name[..last_dot(name)].strip_suffix(*suffix).unwrap_or(name);
            }
            name
        }
    }
}

/// Returns the suffix of a static function's name that identifies its source file.
pub(super) fn unique_suffix(name: &[u8]) -> Option<&[u8]> {
    memmem::find(name, UNIQUE_SUFFIX).map(|offset| &name[offset..])
}

/// Returns the qualified name, without parameter types, Rust hashes or a unique suffix.
pub(super) fn demangle_qualified_name(name: &[u8]) -> String {
    let name = &name[..name.len() - unique_suffix(name).map_or(0, <[u8]>::len)];
    let text = String::from_utf8_lossy(name);
    match rustc_demangle::try_demangle(&text) {
        Ok(rust) => format!("{rust:#}"),
        Err(_) => demangle_without_parameters(name).unwrap_or_else(|| text.into_owned()),
    }
}

/// Returns the template name, which all instantiations of a template share.
pub(super) fn strip_generic_arguments(qualified_name: &str) -> String {
    let (mut template_name, mut depth) = (String::new(), 0);
    for character in qualified_name.chars() {
        // `<` also starts Rust's `<T as Trait>::f`, and is part of some C++ operator names.
        let is_literal_bracket = || {
            let is_operator = template_name.trim_end_matches('<').ends_with("operator");
            is_operator || template_name.is_empty() || template_name.ends_with(['<', '&', '(', '['])
        };
        match character {
            '<' if depth > 0 || !is_literal_bracket() => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => template_name.push(character),
            _ => {}
        }
    }
    template_name
}

/// Returns the base name of a mangled C++ function as LLVM defines it: the name without scope,
/// template arguments or parameters.
pub(super) fn base_name(name: &[u8]) -> Option<String> {
    // LLVM's demangler does not classify a name with a suffix as a function.
    let qualified = demangle_without_parameters(name).filter(|_| !name.contains(&b'.'))?;
    strip_generic_arguments(&qualified).rsplit("::").next().map(|base| base.trim_end().to_owned())
}

fn demangle_without_parameters(name: &[u8]) -> Option<String> {
    // Without the `_Z` check, a C function named `f` or `i` would demangle as a type.
    let options = DemangleOptions::new().no_params().no_return_type();
    name.starts_with(b"_Z").then(|| demangle_itanium(name, options))?
}

/// Splits a name at punctuation and capitals, and returns the sorted set of word hashes.
pub(super) fn hash_words(qualified_name: &str) -> Vec<Guid> {
    let parts = qualified_name.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    let words = parts.flat_map(|part| {
        part.chunk_by(|before, after| before.is_ascii_uppercase() || !after.is_ascii_uppercase())
    });
    to_sorted_set(words.map(|word| Guid::from_name(&word.to_ascii_lowercase())))
}

/// Sorts and deduplicates `names`.
pub(super) fn to_sorted_set(names: impl IntoIterator<Item = Guid>) -> Vec<Guid> {
    let mut names = Vec::from_iter(names);
    names.sort_unstable();
    names.dedup();
    names
}

/// Iterates over the intersection of two results of [`to_sorted_set`].
pub(super) fn intersect_sorted<'a>(a: &'a [Guid], b: &'a [Guid]) -> impl Iterator<Item = &'a Guid> {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    short.iter().filter(|name| long.binary_search(name).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonical_name_follows_elision_policy() {
        let name = b"f.cold.__uniq.1.part.2.llvm.3";
        assert_eq!(canonicalize_name(name, SuffixElision::Selected, true), b"f.cold.__uniq.1");
        assert_eq!(canonicalize_name(name, SuffixElision::Selected, false), b"f.cold");
        assert_eq!(canonicalize_name(name, SuffixElision::All, true), b"f");
        assert_eq!(canonicalize_name(name, SuffixElision::None, true), name);
    }

    #[test]
    fn qualified_name_omits_signature_and_hash() {
        assert_eq!(demangle_qualified_name(b"_ZL4stepP5Statei.__uniq.123"), "step");
        assert_eq!(demangle_qualified_name(b"_ZN2ns3BoxIiE3getEl"), "ns::Box<int>::get");
        assert_eq!(demangle_qualified_name(b"_ZN4demo5parse17h0123456789abcdefE"), "demo::parse");
        assert_eq!(demangle_qualified_name(b"_RNvCs1234_4demo5parse"), "demo::parse");
        assert_eq!(demangle_qualified_name(b"f"), "f");
    }

    #[test]
    fn template_name_omits_generic_arguments() {
        assert_eq!(strip_generic_arguments("ns::Box<Pair<int, long> >::get<char>"), "ns::Box::get");
        assert_eq!(
            strip_generic_arguments("<Vec<u8> as Index<usize>>::index"),
            "<Vec as Index>::index"
        );
    }

    #[test]
    fn base_name_omits_scope() {
        assert_eq!(base_name(b"_ZN2ns3BoxIiE3getIcEEvl").as_deref(), Some("get"));
        assert_eq!(base_name(b"_ZN3BoxltERKS_").as_deref(), Some("operator<"));
        assert_eq!(base_name(b"get"), None);
    }
}
