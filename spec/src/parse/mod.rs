//! The parser: a nom grammar over the tokens of one file.
//!
//! Procedural macros run the parser without optimization, and an unoptimized tree of nom
//! combinators takes about 40 KB of stack per nesting level. The recursive productions therefore
//! call each other directly, and use combinators only for their non-recursive parts.

mod declaration;
mod input;
mod item;
mod statement;
pub(crate) mod token;
pub(crate) mod wire;

use crate::ast::File;
use crate::diagnostic::{DiagnosticSink, Fault};
use declaration::parse_declaration;
use input::ParserState;
use item::{parse_doc_comment, parse_item};
use token::TokenKind;

/// Parses `text`, the contents of source file `file_index`, and reports every syntax error.
pub(crate) fn parse_file(file_index: usize, text: &str, sink: &mut DiagnosticSink) -> File {
    let state = ParserState::new(token::tokenize(file_index, text), std::mem::take(sink));
    let (mut input, doc) = parse_doc_comment(state.initial_input(), &TokenKind::FileDoc);
    let mut declarations = Vec::new();
    loop {
        input = input.skip_newlines();
        if input.token().kind == TokenKind::End {
            break;
        } else if input.token().text == "}" {
            input.report_error(Fault::Syntax.at(input.token().span, "unmatched `}`"));
            input = input.advance();
        } else {
            input = parse_item(input, parse_declaration, &mut declarations);
        }
    }
    *sink = state.sink.take();
    File { doc, declarations }
}
