//! A file's package, imports and classes.

use rustc_hash::FxHashSet;

use crate::source::Text;
use crate::syntax::packages::Names;
use crate::syntax::tokens::Tokens;

const DECLARATIONS: [&str; 4] = ["class", "interface", "enum", "record"];

/// The name up to the next semicolon, less any star.
fn qualified(tokens: &mut Tokens<'_>) -> Text {
    let parts = tokens.take_while(|it| it.text != ";").filter(|it| it.text != "static");
    parts.map(|it| it.text).collect::<String>().trim_end_matches(".*").into()
}

pub(in crate::syntax) fn imports(text: &str) -> Vec<Text> {
    let (mut tokens, mut imports) = (Tokens::new(text), Vec::new());
    while let Some(token) = tokens.next().filter(|it| it.text != "{") {
        match token.text {
            "import" => imports.push(qualified(&mut tokens)),
            "package" => _ = tokens.find(|it| it.text == ";"),
            _ => {}
        }
    }
    imports
}

pub(in crate::syntax) fn names(text: &str) -> Names {
    let (mut names, mut used, mut tokens) =
        (Names::default(), FxHashSet::default(), Tokens::new(text));
    let (mut depth, mut angles, mut is_in_supertypes, mut last) = (0_usize, 0_usize, false, "");
    while let Some(token) = tokens.next() {
        match token.text {
            "{" | "(" => (depth, is_in_supertypes) = (depth + 1, false),
            "}" | ")" => depth = depth.saturating_sub(1),
            word if depth > 0 => {
                used.extend((word.starts_with(char::is_uppercase) && last != ".").then_some(word))
            }
            "package" => names.package = qualified(&mut tokens),
            "import" => _ = tokens.find(|it| it.text == ";"),
            "<" => angles += 1,
            ">" => angles = angles.saturating_sub(1),
            "extends" | "implements" | "permits" if angles == 0 => {
                is_in_supertypes = token.text != "permits"
            }
            word if token.is_word && DECLARATIONS.contains(&last) => {
                names.declared.push(word.into())
            }
            word if token.is_word => {
                used.insert(word);
                let heir = names.declared.last().filter(|_| is_in_supertypes && angles == 0);
                names.traits.extend(heir.map(|it| (word.into(), it.clone())));
            }
            _ => {}
        }
        last = token.text;
    }
    names.used = used.into_iter().map(|it| (None, it.into())).collect();
    names
}
