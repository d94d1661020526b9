//! JavaScript and TypeScript.

mod angles;
mod declarations;
mod expressions;
mod resolve;
mod statements;
mod types;

use std::cell::Cell;

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

pub(super) use self::resolve::{Resolver, is_manifest};
use super::{Extent, Flaw, Language, Nesting, Stmt};
use crate::source::Text;

#[derive(Default)]
struct Lowering {
    nesting: Nesting,
    /// Whether a plain `break` leaves a switch, and not a loop.
    is_in_switch: Cell<bool>,
}

fn extent(node: &impl GetSpan) -> Extent {
    Extent { start: node.span().start, end: node.span().end }
}

pub(super) fn lower(text: &str, language: Language) -> (Vec<Stmt>, Option<Flaw>) {
    let source_type = match language {
        Language::TypeScript => SourceType::ts(),
        Language::TypeScriptWithMarkup => SourceType::tsx(),
        _ => SourceType::unambiguous().with_jsx(true),
    };
    if source_type.is_typescript() && angles::are_nested_too_deeply(text) {
        return (Vec::new(), Some(Flaw::TooDeep));
    }
    let allocator = Allocator::default();
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(&allocator, text, source_type).with_options(options).parse();
    if parsed.panicked {
        return (Vec::new(), Some(Flaw::Syntax));
    }
    let lowering = Lowering::default();
    lowering.nesting.finish(lowering.statements(&parsed.program.body))
}

pub(super) fn imports(text: &str) -> Vec<Text> {
    let named_after = |word: &'static str| {
        memchr::memmem::find_iter(text.as_bytes(), word).filter_map(move |at| {
            let rest = text[at + word.len()..]
                .trim_start_matches(|it: char| it == '(' || it.is_whitespace())
                .strip_prefix(['"', '\'', '`'])?;
            rest.split(['"', '\'', '`', '\n']).next().map(Text::from)
        })
    };
    ["from", "require", "import"].into_iter().flat_map(named_after).collect()
}
