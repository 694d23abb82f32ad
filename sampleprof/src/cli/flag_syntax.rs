//! Rewrites LLVM's command-line syntax into clap's.
//!
//! The rewriting uses clap's description of each command, so every flag accepts one dash or two, a
//! `bool` or `Option<bool>` accepts `=0` and `=true`, and an integer accepts `0x`.

use std::any::TypeId;
use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;

use anyhow::{Context, bail};
use clap::{Arg, ArgAction, Command};
use clap_lex::OsStrExt;

use super::instrumentation::{self, IgnoredFlag};

/// Rewrites `arguments`, which start with the program name. `program` must be
/// [built](Command::build).
pub(super) fn normalize_arguments(
    program: &Command,
    arguments: Vec<OsString>,
) -> anyhow::Result<Vec<OsString>> {
    let mut arguments = arguments.into_iter();
    let mut normalized: Vec<OsString> = arguments.next().into_iter().collect();
    let mut command = program;
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            normalized.push(argument);
            break;
        }
        let Some((name, value)) = split_flag(&argument) else {
            command = command.find_subcommand(&argument).unwrap_or(command);
            normalized.push(argument);
            continue;
        };
        let Some(flag) = find_flag(command, name) else {
            match instrumentation::check_unsupported_flag(command.get_name(), name)? {
                Some(IgnoredFlag::Option) if value.is_none() => drop(arguments.next()),
                Some(_) => {}
                // With one dash, clap would read a misspelled `-outptu=x` as `-o utptu=x`.
                None => normalized.push(format!("--{name}").into()),
            }
            continue;
        };

        let mut normalized_flag = OsString::from(match flag.get_long() {
            Some(long) => format!("--{long}"),
            None => format!("-{name}"),
        });
        if matches!(flag.get_action(), ArgAction::SetTrue) {
            if !value.map_or(Ok(true), |value| parse_bool(name, value))? {
                normalized.retain(|earlier| *earlier != normalized_flag);
                continue;
            }
        } else if let Some(value) = value.map(OsStr::to_owned).or_else(|| {
            let needs_value = flag.get_num_args()?.min_values() > 0;
            needs_value.then(|| arguments.next())?
        }) {
            normalized_flag.push("=");
            normalized_flag.push(normalize_value(flag, name, value)?);
        }
        normalized.push(normalized_flag);
    }
    normalized.extend(arguments);
    Ok(normalized)
}

/// Returns the name and value of `-name`, `--name` or `--name=value`.
fn split_flag(argument: &OsStr) -> Option<(&str, Option<&OsStr>)> {
    let flag = argument.strip_prefix("--").or(argument.strip_prefix("-"))?;
    let (name, value) = flag.split_once("=").unzip();
    Some(match name.unwrap_or(flag).to_str()? {
        "" => return None,
        "help-hidden" | "help-list" | "help-list-hidden" => ("help", None),
        name => match name.strip_prefix('j') {
            Some(thread_count) if thread_count.parse::<u32>().is_ok() => {
                ("j", Some(thread_count.as_ref()))
            }
            _ => (name, value),
        },
    })
}

fn find_flag<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|flag| {
        let mut long_names = flag.get_all_aliases().unwrap_or_default();
        long_names.extend(flag.get_long());
        long_names.contains(&name) || name.chars().eq([flag.get_short().unwrap_or('-')])
    })
}

fn normalize_value(flag: &Arg, name: &str, value: OsString) -> anyhow::Result<OsString> {
    let value_type = flag.get_value_parser().type_id();
    let integer_types = [
        TypeId::of::<u32>(),
        TypeId::of::<u64>(),
        TypeId::of::<usize>(),
        TypeId::of::<NonZeroUsize>(),
    ];
    if value_type == TypeId::of::<bool>() {
        return Ok(parse_bool(name, &value)?.to_string().into());
    }
    let hex_digits =
        (value.to_str()).and_then(|text| text.strip_prefix("0x").or(text.strip_prefix("0X")));
    match hex_digits {
        Some(digits) if integer_types.iter().any(|&integer| value_type == integer) => {
            let number = u64::from_str_radix(digits, 16)
                .with_context(|| format!("invalid value {value:?} for --{name}"))?;
            Ok(number.to_string().into())
        }
        _ => Ok(value),
    }
}

fn parse_bool(name: &str, value: &OsStr) -> anyhow::Result<bool> {
    match value.to_str() {
        Some("" | "1" | "true" | "True" | "TRUE") => Ok(true),
        Some("0" | "false" | "False" | "FALSE") => Ok(false),
        _ => bail!("invalid value {value:?} for --{name}: expected 0, 1, true or false"),
    }
}
