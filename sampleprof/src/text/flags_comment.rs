//! The comment that stores the flags for which the text format has no syntax.

use super::name_syntax;
use crate::codecs::llvm::Function;
use crate::profile::Profile;
use crate::storage::{Flags, ProfileMetadata, contains_unique_suffix};

/// The prefix of the comment. LLVM skips comments. It is written indented, so that scripts that
/// split a file at its headers keep it with a function.
pub(super) const FLAGS_COMMENT: &str = "# sampleprof:";
/// Marks a profile without functions. A file without this word or a function is more likely the
/// output of a failed job, and is an error.
const EMPTY: &str = "empty";
const GCC_DISCRIMINATORS: &str = "gcc-discriminators";

/// Formats the flags that a reader could not infer from the functions.
pub(super) fn format_flag_words(profile: &Profile) -> String {
    let (flags, names) = (profile.flags(), profile.names());
    let hidden_flags = Flags {
        contexts: false,
        probes: flags.probes && !profile.statistics().has_checksums,
        preinlined: flags.preinlined
            && profile.statistics().attributes & Function::SHOULD_BE_INLINED == 0,
        md5: names.has_hashes() && !name_syntax::are_md5_hashes(names.iter()),
        uniq: flags.uniq && !contains_unique_suffix(names),
        ..flags
    };
    let mut words = Vec::from_iter(profile.is_empty().then_some(EMPTY));
    words.extend(hidden_flags.list_enabled());
    words.extend(profile.metadata().has_gcc_discriminators.then_some(GCC_DISCRIMINATORS));
    words.join(" ")
}

/// Sets the flags that `comment` lists, if it is a flags comment. Fails on an unknown word.
pub(super) fn parse_flags_comment(
    comment: &[u8],
    metadata: &mut ProfileMetadata,
) -> Result<(), String> {
    for word in split_words(comment) {
        let word = String::from_utf8_lossy(word);
        let mut flags = metadata.flags.named_fields_mut().into_iter();
        match flags.find(|flag| flag.0 == word && word != "context") {
            Some((_, flag)) => *flag = true,
            None if word == GCC_DISCRIMINATORS => metadata.has_gcc_discriminators = true,
            None if word == EMPTY => {}
            None => {
                return Err(format!(
                    "`{word}` is not a flag that this version of sampleprof supports"
                ));
            }
        }
    }
    Ok(())
}

pub(super) fn declares_empty_profile(comment: &[u8]) -> bool {
    split_words(comment).any(|word| word == EMPTY.as_bytes())
}

fn split_words(comment: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = comment.strip_prefix(FLAGS_COMMENT.as_bytes()).unwrap_or_default();
    words.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
