//! Generated expressions have the value that `terraform console` gives them, or are unknown.

use super::{Random, setting, succeed, terraform};
use crate::support::{Project, terraform_table};

const BATCH: usize = 1000;

const VARIABLES: &[(&str, &str, &str)] = &[
    ("none", "list(string)", "[]"),
    ("names", "list(string)", r#"["b", "a", 10, "b"]"#),
    ("sizes", "set(number)", r#"[10, "9", 2]"#),
    ("labels", "map(string)", r#"{ a = 1, c = "x" }"#),
    ("mixed", "list(any)", r#"[1, "a"]"#),
    ("absent", "string", "null"),
    ("no_list", "list(string)", "null"),
    ("flag", "bool", r#""true""#),
    ("record", "object({ a = optional(number, 3), b = optional(list(string)) })", "{ z = 1 }"),
    (
        "records",
        "set(object({ a = string, b = optional(number, 10) }))",
        r#"[{ a = "x", b = 9 }, { a = "x" }, { a = 1 }]"#,
    ),
];

/// Only Terraform is given their values.
const HIDDEN: &[(&str, &str, &str)] = &[
    ("open_text", "string", "b"),
    ("open_number", "number", "2"),
    ("open_flag", "bool", "true"),
    ("open_list", "list(string)", r#"["a", "1"]"#),
    ("open_any", "any", r#""1""#),
];

/// For each sort of value, its leaves and then its forms. `$s`, `$n`, `$b`, `$l`, `$m` and `$a` stand
/// for a string, a number, a boolean, a sequence, a mapping and any of those.
const GRAMMAR: &[(char, &[&str], &[&str])] = &[
    (
        's',
        &[
            r#""a""#,
            r#""b""#,
            r#""""#,
            r#""1""#,
            r#""10""#,
            r#""true""#,
            r#""a,b""#,
            r#""Ab c_d""#,
            r#"" x/y/ ""#,
            r#""é<ß""#,
            r#""1.50""#,
            "var.absent",
            "var.open_text",
        ],
        &[
            r#""p${$s}-${$n}""#,
            r#""%{ if $b }y%{ else }n%{ endif }""#,
            r#""%{ for k, v in $l }${k}${v},%{ endfor }""#,
            "upper($s)",
            "lower($s)",
            "title($s)",
            "trimspace($s)",
            "trim($s, $s)",
            "trimprefix($s, $s)",
            "trimsuffix($s, $s)",
            "strrev($s)",
            "substr($s, $n, $n)",
            "replace($s, $s, $s)",
            "basename($s)",
            r#"replace($s, "/([a-z])\\w*/", "<$1>")"#,
            "dirname($s)",
            "join($s, $l)",
            "tostring($a)",
            r#"format("%s-%v", $a, $a)"#,
            r#"format("%03d|%-4s|%5s", $n, $s, $a)"#,
            r#"format("%.2f %t", $n, $b)"#,
            r#"format("%v", $n, $s)"#,
            r#"format("%d", $a)"#,
            r#"regex("[a-z]+", $s)"#,
            "jsonencode($a)",
            "coalesce($s, $a)",
            "($b ? $s : $a)",
        ],
    ),
    (
        'n',
        &[
            "0",
            "1",
            "2",
            "3",
            "-1",
            "10",
            "0.1",
            "0.2",
            "2.5",
            "1e3",
            "1234567",
            "9007199254740993",
            "var.open_number",
        ],
        &[
            "($n + $n)",
            "($n - $n * $n)",
            "($n / $n)",
            "($n % $n)",
            "(-$n)",
            "$n - $n - $n",
            "length($a)",
            "length($l)",
            "min($n, $n)",
            "max($l...)",
            "abs($n)",
            "ceil($n / $n)",
            "floor($n * $n)",
            "pow($n, $n)",
            "signum($n)",
            "sum($l)",
            "tonumber($a)",
            "index($l, $a)",
            "($b ? $n : $a)",
        ],
    ),
    (
        'b',
        &["true", "false", "true", "false", "var.flag", "var.open_flag"],
        &[
            "($a == $a)",
            "($l == $l)",
            "($m != $m)",
            "($l == [])",
            "($m == {})",
            "($n == $n)",
            "($s == $s)",
            "($a == null)",
            "($n < $n)",
            "($n >= $n)",
            "($b && $b)",
            "($b || $b && $b)",
            "!$b",
            "contains($l, $a)",
            "can($a)",
            "alltrue($l)",
            "anytrue($l)",
            "startswith($s, $s)",
            "strcontains($s, $s)",
            "tobool($a)",
            "($l == tolist($l))",
            "(($b ? $l : []) == [])",
            "(($b ? $m : {}) == {})",
        ],
    ),
    (
        'l',
        &[
            "[]",
            r#"["a"]"#,
            r#"["b", "a"]"#,
            "[10, 9]",
            r#"[1, "1"]"#,
            "[true, false]",
            "var.none",
            "var.names",
            "var.sizes",
            "var.mixed",
            "var.records",
            "var.no_list",
            "var.open_list",
        ],
        &[
            "[$a]",
            "[$s, $s]",
            "[$n, $n, $a]",
            "[$l, $l]",
            "[$m, $m]",
            "tolist($l)",
            "toset($l)",
            "concat($l, $l)",
            "reverse($l)",
            "distinct($l)",
            "flatten([$l, $a])",
            "compact($l)",
            "sort($l)",
            "slice($l, $n, $n)",
            "chunklist($l, $n)",
            "keys($m)",
            "values($m)",
            "range($n)",
            "range($n, $n, $n)",
            "split($s, $s)",
            "setunion($l, $l)",
            "setintersection($l, $l)",
            "setsubtract($l, $l)",
            "setproduct($l, $l)",
            "coalescelist($l, $l)",
            r#"formatlist("%s-%v", $l, $a)"#,
            r#"regexall("(a)|(b)", $s)"#,
            "[for v in $l : v if $b]",
            "[for k, v in $l : [k, v]]",
            "[for k, v in $m : k]",
            "($a)[*]",
            "($l)[*].a",
            "($b ? $l : $l)",
        ],
    ),
    (
        'm',
        &["{}", "{ a = 1 }", r#"{ a = "x", b = 2 }"#, "var.labels", "var.record"],
        &[
            "{ a = $a }",
            "{ b = $s, a = $n }",
            "{ ($s) = $a, a = $l }",
            "tomap($m)",
            "merge($m, $m)",
            "merge($m, null)",
            "zipmap($l, $l)",
            "{ for v in $l : v => $a }",
            "{ for k, v in $m : v => k... }",
            "($b ? $m : $m)",
        ],
    ),
    (
        'a',
        &["null", "var.open_any"],
        &[
            "($l)[$n]",
            "($m)[$s]",
            "($m).a",
            "lookup($m, $s, $a)",
            "element($l, $n)",
            "one($l)",
            "try($a, $a)",
            "coalesce($a, $a)",
            "($b ? $a : $a)",
            "($b ? $a : null)",
            "jsondecode(jsonencode($a))",
            r#"yamldecode("a: $y").a"#,
            r#"yamldecode("$y: [$y]")"#,
        ],
    ),
    (
        'y',
        &[
            "yes",
            "No",
            "on",
            "y",
            "n",
            "'yes'",
            "~",
            "010",
            "0x1F",
            "0o17",
            "1_000",
            "1e3",
            ".5",
            "1.10",
            "+1",
            "2024-01-02",
            "1:30",
            "TRUE",
            "tRUE",
            "a b",
            "!!str 1",
            "1.2.3",
            "-",
        ],
        &[],
    ),
];

fn generate(sort: char, depth: usize, random: &mut Random) -> String {
    // Most values of any sort are of a particular one, and a few others are of the wrong one.
    let is_other = if sort == 'a' { random.below(4) > 0 } else { random.below(25) == 0 };
    let sort = if is_other && sort != 'y' { random.pick(&['s', 'n', 'b', 'l', 'm']) } else { sort };
    let (_, leaves, forms) = GRAMMAR.iter().find(|it| it.0 == sort).unwrap();
    let is_leaf = depth == 0 || forms.is_empty() || (depth < 3 && random.below(3) == 0);
    let mut parts = random.pick(if is_leaf { leaves } else { forms }).split('$');
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        match part.chars().next().filter(char::is_ascii_lowercase) {
            Some(inner) => text += &(generate(inner, depth - 1, random) + &part[1..]),
            None => text += &format!("${part}"),
        }
    }
    text
}

fn declarations() -> String {
    let known =
        VARIABLES.iter().map(|(name, kind, value)| (name, kind, format!("default = {value}")));
    let hidden = HIDDEN.iter().map(|(name, kind, _)| (name, kind, String::new()));
    let declare =
        |(name, kind, default)| format!("variable \"{name}\" {{\n type = {kind}\n {default}\n}}\n");
    known.chain(hidden).map(declare).collect()
}

/// Each expression as JSON, or `None` if it is an error. Terraform leaves a few unknown itself.
fn terraforms_values(expressions: &[String]) -> Vec<(usize, Option<String>)> {
    let all: String =
        expressions.iter().map(|it| format!("try(jsonencode({it}), null),\n")).collect();
    let project = Project::new()
        .with("main.tf", format!("{}locals {{\n all = [\n{all}]\n}}\n", declarations()));
    let values = HIDDEN.iter().map(|(name, _, value)| format!("-var={name}={value}"));
    let mut console = terraform(&project);
    console
        .arg("console")
        .args(values)
        .write_stdin("[for it in local.all : base64encode(jsonencode(it))]\n");
    let printed = succeed(&mut console).stdout;
    let lines: Vec<_> = printed.lines().filter(|it| it.ends_with(',')).collect();
    assert_eq!(lines.len(), expressions.len(), "{printed}");
    let decode = |(at, line): (usize, &str)| {
        let json = data_encoding::BASE64.decode(line.split('"').nth(1)?.as_bytes()).unwrap();
        Some((at, serde_json::from_slice(&json).unwrap()))
    };
    lines.into_iter().enumerate().filter_map(decode).collect()
}

/// Each expression as the name of a table, or `None` if that is unknown.
fn own_values(expressions: impl Iterator<Item = String>) -> Vec<Option<String>> {
    let table = |(n, it)| terraform_table(&format!("t{n}"), &format!("name = \"=${{{it}}}\""));
    let main = declarations() + &expressions.enumerate().map(table).collect::<String>();
    let tables = Project::new().with("main.tf", main).tables(&[]);
    tables.iter().map(|it| Some(it["name"].as_str()?[1..].to_owned())).collect()
}

#[test]
#[ignore = "needs terraform"]
fn a_value_is_terraforms_or_unknown() {
    let (mut random, cases) = (Random::seeded(), setting("DYNALINT_CASES", 2 * BATCH));
    let (mut equal, mut unknown, mut errors, mut differences) = (0, 0, 0, Vec::new());
    for _ in 0..cases.div_ceil(BATCH) {
        let expressions: Vec<_> = (0..BATCH).map(|_| generate('a', 3, &mut random)).collect();
        let values = own_values(expressions.iter().map(|it| format!("jsonencode({it})")));
        let successes = own_values(expressions.iter().map(|it| format!("can(jsonencode({it}))")));
        assert_eq!((values.len(), successes.len()), (BATCH, BATCH));
        for (at, expected) in terraforms_values(&expressions) {
            let (value, succeeds) = (&values[at], &successes[at]);
            let differs = succeeds.as_ref().is_some_and(|it| *it != expected.is_some().to_string())
                || (value.is_some() && expected.is_some() && *value != expected);
            match (&expected, value) {
                _ if differs => differences.push(format!(
                    "{}\n  Terraform: {expected:?}; here: {value:?}, can: {succeeds:?}",
                    expressions[at]
                )),
                (None, _) => errors += 1,
                (_, None) => unknown += 1,
                _ => equal += 1,
            }
        }
    }
    println!("{equal} equal, {unknown} unknown, {errors} errors, {} different", differences.len());
    differences.sort_by_key(String::len);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(equal > 2 * unknown, "too much is unknown");
}
