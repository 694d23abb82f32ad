//! Resolution of a user's query to one function.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::analysis::show::parse_name_query;
use crate::analysis::tally::Tally;
use crate::codecs::NameId;
use crate::display::DemangledLabel;
use crate::error::{Error, Result};
use crate::profile::Profile;

/// Maximum number of candidates in the error for an ambiguous query.
const MAX_LISTED_MATCHES: usize = 10;

/// How closely a demangled name matches the query, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MatchQuality {
    Exact,
    /// The query is the name without its parameters, and optionally without leading qualifiers.
    Identifier,
    Substring,
}

/// The function whose name or hash is `query`, or else whose demangled name matches it best. Fails
/// if no function matches, or if several functions match equally well.
pub(super) fn find_function(profile: &Profile, tally: &Tally, query: &[u8]) -> Result<NameId> {
    if let Some(name) = parse_name_query(query).find_map(|name| profile.find_name(name)) {
        return Ok(name);
    }
    let query = String::from_utf8_lossy(query);
    let functions: Vec<_> = tally.iter().collect();
    let matches = functions.into_par_iter().filter_map(|(name, function)| {
        let text = DemangledLabel::from(profile.name(name)).to_string();
        Some((rate_match(&text, &query)?, Reverse(function.own), name))
    });
    let mut matches: Vec<_> = matches.collect();
    matches.sort_unstable();

    let mut groups = matches.chunk_by(|a, b| a.0 == b.0);
    match groups.next() {
        None => Err(Error::FunctionNotFound(query.into())),
        Some([(_, _, name)]) => Ok(*name),
        Some(ambiguous) => {
            let hottest = ambiguous.iter().take(MAX_LISTED_MATCHES).map(|&(_, _, name)| {
                let demangled = DemangledLabel::from(profile.name(name)).to_string();
                format!("{:?} {demangled:?}", profile.name(name))
            });
            Err(Error::AmbiguousFunction {
                query: query.into(),
                match_count: ambiguous.len(),
                hottest: hottest.collect(),
            })
        }
    }
}

fn rate_match(text: &str, query: &str) -> Option<MatchQuality> {
    let qualities = text.match_indices(query).map(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + query.len()..]);
        let starts_name = before.is_empty() || before.ends_with([':', ' ']);
        let ends_name = after.is_empty() || after.starts_with(['(', '<', '[']);
        if text == query {
            MatchQuality::Exact
        } else if starts_name && ends_name {
            MatchQuality::Identifier
        } else {
            MatchQuality::Substring
        }
    });
    qualities.min()
}
