//! Which module an import names: as Node and TypeScript have it, and then as bundlers and layers do.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{
    FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{SourceFile, Text, directory_of, distance, normalize};
use crate::syntax::{Language, Module, ModuleId, Paths};

const EXTENSIONS: [&str; 8] = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
/// Scopes of well-known packages, whose names are never a project's own aliases.
const PUBLISHED: [&str; 6] = ["@aws", "@middy", "@smithy", "@types", "aws-", "node:"];

pub(in crate::syntax) struct Resolver {
    resolver: ResolverGeneric<ProjectFiles>,
    /// The directories of the project's own packages, which an install would link.
    packages: FxHashMap<Text, Vec<PathBuf>>,
}

/// Only what was loaded, so that an editor's buffers and a base revision are seen as they are.
#[derive(Default)]
struct ProjectFiles {
    files: FxHashMap<Box<OsStr>, Arc<SourceFile>>,
    directories: FxHashSet<Box<OsStr>>,
}

pub(in crate::syntax) fn is_manifest(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    name == "package.json"
        || (name.ends_with(".json")
            && (name.starts_with("tsconfig") || name.starts_with("jsconfig")))
}

fn package_name(file: &SourceFile) -> Option<Text> {
    #[derive(serde::Deserialize)]
    struct Package {
        name: String,
    }
    let text = file.path().ends_with("package.json").then(|| file.text())?;
    Some(serde_json::from_str::<Package>(text).ok()?.name.into())
}

impl Resolver {
    pub fn new(modules: &[Arc<Module>], manifests: &[Arc<SourceFile>]) -> Self {
        let mut project = ProjectFiles::default();
        let own = modules.iter().filter(|it| it.language.family() == Language::JavaScript);
        for file in own.map(|it| it.span.file()).chain(manifests) {
            project.files.insert(file.path().as_os_str().into(), Arc::clone(file));
            let mut above = file.path().ancestors().skip(1);
            _ = above.all(|it| project.directories.insert(it.as_os_str().into()));
        }
        let mut packages = FxHashMap::<_, Vec<_>>::default();
        for (name, file) in manifests.iter().filter_map(|it| Some((package_name(it)?, it))) {
            packages.entry(name).or_default().push(directory_of(file.path()).to_owned());
        }
        let texts = |all: &[&str]| all.iter().map(|it| (*it).to_owned()).collect::<Vec<_>>();
        let options = ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            extensions: texts(&EXTENSIONS),
            extension_alias: [".js", ".mjs", ".cjs"]
                .map(|it| (it.to_owned(), texts(&EXTENSIONS)))
                .into(),
            condition_names: texts(&["source", "node", "import", "require"]),
            main_fields: texts(&["source", "module", "main"]),
            modules: Vec::new(),
            symlinks: false,
            node_path: false,
            ..ResolveOptions::default()
        };
        Self { resolver: ResolverGeneric::new_with_file_system(project, options), packages }
    }

    pub fn resolve(&self, paths: &Paths, importer: &Path, name: &str) -> Option<ModuleId> {
        let here = directory_of(importer);
        let source_of =
            |path: PathBuf| paths.source_of(&Paths::stem(&normalize(&path)), Language::JavaScript);
        let found =
            |resolution: Result<oxc_resolver::Resolution, _>| paths.file(resolution.ok()?.path());
        if name.starts_with('.') {
            return source_of(here.join(name)).or_else(|| found(self.resolver.resolve(here, name)));
        }
        let in_package = || {
            let end = name.match_indices('/').nth(usize::from(name.starts_with('@')));
            let (package, rest) = name.split_at(end.map_or(name.len(), |(at, _)| at));
            let root = self.packages.get(package)?.iter().min_by_key(|it| distance(here, it))?;
            let unbuilt = |folder| source_of(root.join(folder).join(rest.trim_start_matches('/')));
            found(self.resolver.resolve(root, name))
                .or_else(|| found(self.resolver.resolve(root, &format!(".{rest}"))))
                .or_else(|| ["src", "", "lib"].into_iter().find_map(unbuilt))
        };
        if PUBLISHED.iter().any(|it| name.starts_with(it)) {
            return in_package();
        }
        // A bundler's alias such as `@/db`, a path from the project's root, or a layer in `/opt`.
        let by_ending = || {
            let tail =
                name.strip_prefix("/opt/").map_or(name, |it| it.trim_start_matches("nodejs/"));
            let tail = tail.trim_start_matches(['@', '~', '#', '/']);
            let is_path = tail != name || name.contains('/');
            paths.nearest(
                &Paths::stem(is_path.then(|| Path::new(tail))?),
                here,
                Language::JavaScript,
            )
        };
        found(self.resolver.resolve_file(importer, name)).or_else(in_package).or_else(by_ending)
    }
}

impl FileSystem for ProjectFiles {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let file = self.files.get(path.as_os_str()).ok_or(io::ErrorKind::NotFound)?;
        Ok(file.text().to_owned())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        match (
            self.files.contains_key(path.as_os_str()),
            self.directories.contains(path.as_os_str()),
        ) {
            (false, false) => Err(io::ErrorKind::NotFound.into()),
            (is_file, is_directory) => Ok(FileMetadata::new(is_file, is_directory, false)),
        }
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, _: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(io::ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(normalize(path))
    }
}
