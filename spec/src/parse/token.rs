//! The lexer. It never fails: invalid text becomes [`TokenKind::Invalid`], which the parser reports
//! when it reaches that token. No word is reserved, so `size` and `if` can name fields.

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_till, take_while, take_while_m_n};
use nom::character::complete::{anychar, char, none_of, one_of, satisfy};
use nom::combinator::{all_consuming, not, opt, recognize, value};
use nom::multi::{fold_many0, many0_count};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::limits;
use crate::source::Span;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TokenKind {
    Word,
    Number(u64),
    String(Vec<u8>),
    Punctuation,
    /// `// ...`
    Comment,
    /// `/// ...`
    Doc,
    /// `//! ...`
    FileDoc,
    Newline,
    /// The end of the file: always the last token.
    End,
    /// Invalid text, with the error message.
    Invalid(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

type LexResult<'a, T> = IResult<&'a str, T, ()>;

pub(crate) fn tokenize(file: usize, text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches([' ', '\t']);
        let start = text.len() - rest.len();
        let Ok((after, kind)) = lex_token(rest) else {
            // Editors show no line after the final newline, so the end-of-file token points just
            // past the last non-whitespace character.
            let end = text.trim_end().len();
            tokens.push(Token {
                kind: TokenKind::End,
                text: "",
                span: Span { file, start: end, end },
            });
            return tokens;
        };
        let token_text = rest[..rest.len() - after.len()].trim_end();
        let span = Span { file, start, end: start + token_text.len() };
        tokens.push(Token { kind, text: token_text, span });
        rest = after;
    }
}

fn lex_token(input: &str) -> LexResult<'_, TokenKind> {
    let punctuation = alt((tag(".."), tag("=="), tag("!="), recognize(one_of("{}[]():,.=&"))));
    alt((
        value(TokenKind::Newline, char('\n')),
        lex_comment,
        lex_word_or_number,
        lex_string,
        value(TokenKind::Punctuation, punctuation),
        value(
            TokenKind::Invalid("unexpected `;`: a statement ends at the end of its line"),
            char(';'),
        ),
        value(TokenKind::Invalid("comments must start with `//`"), alt((tag("#"), tag("/*")))),
        value(TokenKind::Invalid("invalid character"), anychar),
    ))
    .parse(input)
}

fn lex_comment(input: &str) -> LexResult<'_, TokenKind> {
    let kind = alt((
        value(TokenKind::Doc, (tag("///"), not(char('/')))),
        value(TokenKind::FileDoc, tag("//!")),
        value(TokenKind::Comment, tag("//")),
    ));
    (kind, take_till(|c| c == '\n')).map(|(kind, _)| kind).parse(input)
}

fn lex_word_or_number(input: &str) -> LexResult<'_, TokenKind> {
    let is_word_char = |c: char| c.is_alphanumeric() || c == '_';
    let classify = |text: &str| match text.as_bytes()[0] {
        b'0'..=b'9' => decode_number(text),
        b'_' => TokenKind::Invalid("names must start with a letter"),
        _ if !text.is_ascii() => {
            TokenKind::Invalid("names may contain only ASCII letters, digits and `_`")
        }
        _ if text.len() > limits::MAX_NAME_LENGTH => {
            TokenKind::Invalid("name exceeds the limit of 100 characters")
        }
        _ => TokenKind::Word,
    };
    recognize((satisfy(is_word_char), take_while(is_word_char))).map(classify).parse(input)
}

fn decode_number(text: &str) -> TokenKind {
    let digits = text.replace('_', "");
    let parsed = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    let invalid = TokenKind::Invalid(
        "invalid number: expected a decimal or `0x` hexadecimal value of at most 64 bits",
    );
    parsed.map_or(invalid, TokenKind::Number)
}

fn lex_string(input: &str) -> LexResult<'_, TokenKind> {
    let fragment = alt((is_not("\\\"\n"), recognize((char('\\'), opt(none_of("\n"))))));
    let (rest, (contents, closing_quote)) =
        (preceded(char('"'), recognize(many0_count(fragment))), opt(char('"'))).parse(input)?;
    let kind = match (closing_quote, all_consuming(decode_escapes).parse(contents)) {
        (None, _) => TokenKind::Invalid("unterminated string"),
        (_, Ok((_, bytes))) => TokenKind::String(bytes),
        _ => TokenKind::Invalid(
            r#"invalid escape sequence: expected one of `\0`, `\n`, `\r`, `\t`, `\\`, `\"` or `\xNN`"#,
        ),
    };
    Ok((rest, kind))
}

fn decode_escapes(input: &str) -> LexResult<'_, Vec<u8>> {
    let hex = take_while_m_n(2, 2, |c: char| c.is_ascii_hexdigit());
    let escape = alt((
        value(0, char('0')),
        value(b'\n', char('n')),
        value(b'\r', char('r')),
        value(b'\t', char('t')),
        value(b'\\', char('\\')),
        value(b'"', char('"')),
        preceded(char('x'), hex).map_res(|digits| u8::from_str_radix(digits, 16)),
    ));
    let fragment = alt((
        is_not("\\").map(|literal: &str| literal.as_bytes().to_vec()),
        preceded(char('\\'), escape).map(|byte| vec![byte]),
    ));
    let append = |mut bytes: Vec<u8>, fragment: Vec<u8>| {
        bytes.extend(fragment);
        bytes
    };
    fold_many0(fragment, Vec::new, append).parse(input)
}
