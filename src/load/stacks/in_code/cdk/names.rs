//! The names of the CDK, which are spelt one way for each language and major version.

use heck::ToSnakeCase;

use crate::source::Text;

pub(super) const CORE: &str = "core";
pub(super) const SST: &str = "sst";
pub(super) const SOLUTIONS: &str = "solutions";
/// Any construct library that is not known.
pub(super) const FOREIGN: &str = "foreign";

/// How the names of packages begin, with the service that all of their classes are in, if any.
const PACKAGES: [(&str, Option<&str>); 12] = [
    ("aws-cdk-lib", None),
    ("@aws-cdk", None),
    ("aws_cdk", None),
    ("monocdk", None),
    ("constructs", Some(CORE)),
    ("cdk-nag", Some("nag")),
    ("cdk_nag", Some("nag")),
    ("@aws-solutions-constructs", Some(SOLUTIONS)),
    ("aws_solutions_constructs", Some(SOLUTIONS)),
    ("sst/constructs", Some(SST)),
    ("@serverless-stack/resources", Some(SST)),
    ("aws-cdk", None),
];

/// Something that a package exports, as in `dynamodb` and `Table.fromTableName`.
pub(super) struct Export<'a> {
    pub service: Text,
    pub name: &'a str,
}

fn package(qualified: &str) -> Option<(&str, Option<&'static str>)> {
    PACKAGES.iter().find_map(|(package, service)| {
        let rest = qualified.strip_prefix(package)?;
        (rest.is_empty() || rest.starts_with(['.', '/'])).then_some((rest, *service))
    })
}

pub(super) fn is_package(import: &str) -> bool {
    package(import).is_some()
}

impl<'a> Export<'a> {
    pub fn of(qualified: &'a str) -> Option<Self> {
        let (rest, service) = package(qualified).filter(|_| !qualified.contains("()"))?;
        let starts = || rest.match_indices(['.', '/']).map(|(at, _)| at + 1);
        let class = starts().find(|at| rest[*at..].starts_with(char::is_uppercase));
        let (modules, name) = rest.split_at(class.or(rest.rfind(['.', '/']).map(|at| at + 1))?);
        let named = || {
            let module = modules.split(['.', '/']).find(|it| !it.is_empty())?.to_snake_case();
            Some(module.trim_start_matches("aws_").trim_end_matches("_alpha").into())
        };
        Some(Self { service: service.map(Text::from).or_else(named).unwrap_or(CORE.into()), name })
    }
}

/// A name in a form that is the same for `tableName` and `table_name`.
pub(super) fn folded(name: &str) -> Text {
    letters(name).collect()
}

pub(super) fn is_same(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|it| *it != '_').map(|it| it.to_ascii_lowercase())
}
