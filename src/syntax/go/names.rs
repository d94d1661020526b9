//! A file's imports and names, and the path by which its package is imported.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use crate::source::{SourceFile, Text, directory_of};
use crate::syntax::concrete::unquoted;
use crate::syntax::packages::Names;
use crate::syntax::tokens::{Token, Tokens};

const DECLARATIONS: [&str; 4] = ["func", "type", "var", "const"];

pub(in crate::syntax) fn is_manifest(path: &Path) -> bool {
    path.ends_with("go.mod")
}

/// For each directory with a go.mod, the path of its module.
pub(in crate::syntax) fn module_roots(manifests: &[Arc<SourceFile>]) -> FxHashMap<&Path, &str> {
    let files = manifests.iter().filter(|it| is_manifest(it.path()));
    files
        .filter_map(|file| {
            let line = file.text().lines().find_map(|it| it.trim().strip_prefix("module"))?;
            Some((directory_of(file.path()), line.split_whitespace().next()?.trim_matches('"')))
        })
        .collect()
}

pub(in crate::syntax) fn import_path(
    roots: &FxHashMap<&Path, &str>,
    directory: &Path,
) -> Option<Text> {
    let (root, module) = directory.ancestors().find_map(|it| roots.get_key_value(it))?;
    let inside = directory.strip_prefix(root).ok()?.iter().filter_map(|it| it.to_str());
    Some([*module].into_iter().chain(inside).collect::<Vec<_>>().join("/").into())
}

/// The name that a package has by convention: the last part of its path, less any version.
pub(super) fn usual_name(path: &str) -> &str {
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|it| !is_version(it)).unwrap_or(path);
    let last = last.trim_start_matches("go-");
    last.split(['.', '-']).next().unwrap_or(last)
}

/// Each import's name and path.
fn named_imports(text: &str) -> Vec<(&str, &str)> {
    let (mut imports, mut last) = (Vec::new(), Token::default());
    for token in Tokens::new(text).take_while(|it| !DECLARATIONS.contains(&it.text)) {
        if token.text.starts_with(['"', '`']) {
            let (path, is_named) = (unquoted(token.text), last.is_word && last.text != "import");
            imports.push((if is_named { last.text } else { usual_name(path) }, path));
        }
        last = token;
    }
    imports
}

pub(in crate::syntax) fn imports(text: &str) -> Vec<Text> {
    named_imports(text).into_iter().map(|(_, path)| path.into()).collect()
}

pub(in crate::syntax) fn names(text: &str) -> Names {
    let imports: FxHashMap<_, _> =
        named_imports(text).into_iter().enumerate().map(|(at, (name, _))| (name, at)).collect();
    let (mut names, mut used, mut owners) =
        (Names::default(), FxHashSet::default(), FxHashSet::default());
    let (mut tokens, mut before) = (Tokens::new(text), ["", ""]);
    // Whether it is in the brackets of `var (...)`, and whether the next word is being declared.
    let (mut depth, mut is_in_group, mut declares) = (0_usize, false, false);
    while let Some(token) = tokens.next() {
        match token.text {
            "(" | "[" | "{" => {
                is_in_group |= depth == 0 && declares && before[1] != "func" && token.text == "(";
                if depth == 0 && declares && before[1] == "func" {
                    if let Some((owner, method)) = method(&mut tokens) {
                        names.declared.push(format_smolstr!("{owner}.{method}"));
                        names.traits.push((method.into(), owner.into()));
                        owners.insert(owner);
                    }
                } else {
                    depth += 1;
                }
                declares &= is_in_group && depth == 1 && DECLARATIONS.contains(&before[1]);
            }
            ")" | "]" | "}" => {
                depth = depth.saturating_sub(1);
                (is_in_group, declares) = (is_in_group && depth > 0, false);
            }
            "," => {
                declares = names.declared.last().is_some_and(|it| it == before[1])
                    && depth <= usize::from(is_in_group)
            }
            word if depth == 0 && token.starts_line && DECLARATIONS.contains(&word) => {
                declares = true
            }
            word if !token.is_word => declares = word == ";" && is_in_group && depth == 1,
            word if declares || (is_in_group && depth == 1 && token.starts_line) => {
                names.declared.push(word.into());
                declares = false;
            }
            word if before[1] != "." => _ = used.insert((None, word)),
            word => used.extend(imports.get(before[0]).map(|at| (Some(*at), word))),
        }
        before = [before[1], token.text];
    }
    names.declared.extend(owners.iter().map(|it| format_smolstr!("{it}.")));
    used.extend(owners.into_iter().map(|it| (None, it)));
    names.used = used.into_iter().map(|(import, name)| (import, name.into())).collect();
    names
}

/// A method's type and name, from the tokens after `func (`.
fn method<'a>(tokens: &mut Tokens<'a>) -> Option<(&'a str, &'a str)> {
    let receiver: Vec<_> = tokens.take_while(|it| it.text != ")").collect();
    let owner = receiver.iter().take_while(|it| it.text != "[").filter(|it| it.is_word).last()?;
    Some((owner.text, tokens.next()?.text))
}
