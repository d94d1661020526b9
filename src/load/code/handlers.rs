//! Finds the code that each deployed function starts in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::model::{Code, Function};
use crate::source::{Stack, Text, directory_of, normalize};
use crate::syntax::{BUILD_DIRECTORIES, Language, ModuleId, Paths, Program};

pub(super) struct Handler<'a> {
    pub module: Option<ModuleId>,
    pub function: Option<Text>,
    /// Where the function's code is, if that is said.
    pub directory: Option<&'a Path>,
}

/// One for each function. Inline code comes after the first `files` modules, in order.
pub(super) fn find<'a>(
    program: &Program<'_>,
    functions: &[(&Stack, &'a Function)],
    files: usize,
) -> Vec<Handler<'a>> {
    let mut inline = (files..).map(ModuleId::new);
    let handler = |(stack, function): &(&Stack, &'a Function)| match &function.code {
        Code::Handler { directory, handler } => {
            let (module, function) =
                locate(&program.paths, directory.as_deref(), stack.directory(), handler)
                    .or_else(|| {
                        compiled(
                            program,
                            function,
                            directory.as_deref().unwrap_or(stack.directory()),
                            stack.directory(),
                            handler,
                        )
                    })
                    .unzip();
            Handler { module, function, directory: directory.as_deref() }
        }
        Code::File { path, function } => Handler {
            module: program.paths.file(path),
            function: function.clone(),
            directory: None,
        },
        Code::Inline { function, .. } => {
            Handler { module: inline.next(), function: function.clone(), directory: None }
        }
    };
    functions.iter().map(handler).collect()
}

/// The path that a handler's module has in each language, less its extension.
fn module_paths(module: &str) -> [(PathBuf, Language); 2] {
    [(module.into(), Language::JavaScript), (module.replace('.', "/").into(), Language::Python)]
}

/// The files, less their extensions, that a function may start in.
pub fn deployed_files(function: &Function) -> Vec<PathBuf> {
    match &function.code {
        Code::Handler { directory: Some(directory), handler }
            if let Some((module, _)) = handler.rsplit_once('.') =>
        {
            module_paths(module).map(|(path, _)| normalize(&directory.join(path))).into()
        }
        Code::File { path, .. } => vec![path.with_extension("")],
        _ => Vec::new(),
    }
}

/// Java names a class and perhaps its method. Go names only what a build makes.
fn compiled(
    program: &Program<'_>,
    function: &Function,
    directory: &Path,
    home: &Path,
    handler: &str,
) -> Option<(ModuleId, Text)> {
    let may_run_on = |runtimes: &[&str]| {
        function.runtime.as_ref().is_none_or(|it| runtimes.iter().any(|name| it.starts_with(name)))
    };
    let (class, method) = handler.split_once("::").unwrap_or((handler, "handleRequest"));
    let in_java =
        program.packages.class_near(class, directory).filter(|_| may_run_on(&["java", "provided"]));
    let in_java = in_java.map(|(module, class)| (module, format!("{class}.{method}").into()));
    in_java.or_else(|| {
        Some((
            go_main(program, directory, home, handler)
                .filter(|_| may_run_on(&["go", "provided"]))?,
            "main".into(),
        ))
    })
}

/// The `main` in the file or folder that is built, or else in the one folder that the build's output is named after.
fn go_main(
    program: &Program<'_>,
    directory: &Path,
    home: &Path,
    handler: &str,
) -> Option<ModuleId> {
    let (named, mains) = (normalize(&directory.join(handler)), &program.packages.mains);
    let only = |fits: &dyn Fn(&Path) -> bool| {
        let mut found = mains.iter().copied().filter(|it| fits(program.module(*it).path()));
        found.next().filter(|_| found.next().is_none())
    };
    let is_telling = |name: &&OsStr| {
        !["bootstrap", "main"].iter().chain(&BUILD_DIRECTORIES).any(|it| name == it)
    };
    let inside = named.strip_prefix(home).unwrap_or(&named).with_extension("");
    let output = inside.iter().rfind(is_telling);
    only(&|it| it == named || directory_of(it) == named)
        .or_else(|| only(&|it| directory_of(it) == directory).filter(|_| directory != home))
        .or_else(|| {
            only(&|it| {
                it.starts_with(directory_of(home))
                    && directory_of(it).file_name() == Some(output.unwrap_or_default())
            })
        })
        .or_else(|| only(&|it| it.starts_with(directory)))
}

fn locate(
    paths: &Paths,
    directory: Option<&Path>,
    home: &Path,
    handler: &str,
) -> Option<(ModuleId, Text)> {
    let (module, function) = handler.rsplit_once('.')?;
    let exact = |(path, language): &(PathBuf, Language)| {
        paths.source_of(&normalize(&directory?.join(path)), *language)
    };
    // A build may have moved the file. It is then the only one of its name near the directory.
    let only = |(path, language): &(PathBuf, Language)| {
        let tail: PathBuf = path
            .iter()
            .filter(|part| !BUILD_DIRECTORIES.iter().any(|it| part == it) && *part != ".")
            .collect();
        let is_source =
            |it: &&Path| it.is_dir() && !BUILD_DIRECTORIES.iter().any(|name| it.ends_with(name));
        let within = directory
            .map(|it| it.ancestors().take_while(|it| *it != home).find(is_source).unwrap_or(home));
        let mut named = paths
            .ending_with(&tail, *language)
            .filter(|(path, _)| within.is_none_or(|it| path.starts_with(it)));
        named.next().filter(|_| named.next().is_none()).map(|(_, module)| *module)
    };
    let candidates = module_paths(module);
    Some((
        candidates.iter().find_map(exact).or_else(|| candidates.iter().find_map(only))?,
        function.into(),
    ))
}
