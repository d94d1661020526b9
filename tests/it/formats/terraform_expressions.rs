//! Expected values are those that `tofu console` gives.

use crate::support::{Project, terraform_table};

const KNOWN: &[(&str, &str)] = &[
    (r#"1 + 2 * 3 - 8 / 4 % 3"#, "5"),
    (r#"-(1.5) < 0 && !(2 >= 3) || false"#, "true"),
    (r#""1" == 1 ? "same" : "differs""#, "differs"),
    (r#"{ a = [1], b = null } == { b = null, a = [1] }"#, "true"),
    (
        r#""a%{ if true ~} b %{~ else }c%{ endif }%{ for k, v in { y = 1, x = 2 } }${k}${v}%{ endfor }""#,
        "abx2y1",
    ),
    (r#"join("-", [for i, v in ["a", "b", "c"] : "${i}${upper(v)}" if v != "b"])"#, "0A-2C"),
    (r#"join("-", { for v in ["ab", "ac", "b"] : substr(v, 0, 1) => v... }["a"])"#, "ab-ac"),
    (r#"join("-", [for k, v in toset(["b", "a", "b"]) : "${k}${v}"])"#, "aa-bb"),
    (r#"join("-", [{ a = ["x"] }, { a = ["y"] }][*].a[0])"#, "x-y"),
    (r#"join("-", [{ a = ["x"] }, { a = ["y"] }].*.a[0])"#, "x"),
    (r#"length(null[*]) + length("s"[*])"#, "1"),
    (r#"try({}.missing, [][0], tonumber("x"), "last")"#, "last"),
    (r#""${can({}.a)}-${can({ a = 1 }.a)}""#, "false-true"),
    (r#"lookup({ a = "x" }, "b", "default")"#, "default"),
    (r#"coalesce(null, "", "first", "second")"#, "first"),
    (r#"{ a = 1, "b" = 2, a = 3, "b" = 4 }.a"#, "3"),
    (r#"tolist([]) == []"#, "false"),
    (r#"(true ? 1 : "a") == "1""#, "true"),
    (r#"join("-", toset([10, 9]))"#, "9-10"),
    (r#"yamldecode("[yes, 'yes']") == [true, "yes"]"#, "true"),
    (r#"ceil(10 / 3)"#, "4"),
    (r#"coalescelist([], ["a"])[0]"#, "a"),
    (
        r#"join("-", keys(merge({ b = 1 }, null, { a = 2 })), values(merge([{ a = 1 }, { a = 2 }]...)))"#,
        "a-b-2",
    ),
    (r#"join("-", distinct(flatten([["b"], [["a", "b"]], toset(["c"])])))"#, "b-a-c"),
    (
        r#"join("-", sort(compact(concat(["b", ""], ["a"]))), reverse(slice(["x", "y", "z"], 1, 3)))"#,
        "a-b-z-y",
    ),
    (r#"element(["a", "b", "c"], 4)"#, "b"),
    (r#""${index(["a", "b"], "b")}${contains(["a"], "c")}${one(["x"])}""#, "1falsex"),
    (r#"join("-", range(3), range(5, 1, -2))"#, "0-1-2-5-3"),
    (r#"zipmap(["a", "b"], [1, 2]).b"#, "2"),
    (r#"join("-", chunklist(["a", "b", "c"], 2)[1])"#, "c"),
    (r#"join("-", [for pair in setproduct(["a", "b"], ["1"]) : join("", pair)])"#, "a1-b1"),
    (
        r#"join("-", setunion(["b"], ["a"]), setintersection(["c", "d"], ["d"]), setsubtract(["e", "f"], ["e"]))"#,
        "a-b-d-f",
    ),
    (r#""${alltrue([])}${anytrue([false, true])}${sum([1, 2.5])}""#, "truetrue3.5"),
    (r#"max(1, ceil(2.1), floor(2.9)) + min(abs(-4), pow(2, 3))"#, "7"),
    (r#"title("hello big_world-wide")"#, "Hello Big_world-Wide"),
    (r#"trim(trimspace(" ?a!? "), "!?")"#, "a"),
    (r#"trimsuffix(trimprefix("aab", "a"), "b")"#, "a"),
    (r#"strrev(lower(chomp("AB\n")))"#, "ba"),
    (r#""${substr("héllo", 1, 3)}-${substr("hello", -3, -1)}-${length("é")}""#, "éll-llo-1"),
    (r#"split(",", "a,b")[1]"#, "b"),
    (r#"replace(replace("a.b.c", ".", "-"), "/^(\\w)-/", "$${1}_")"#, "a_b-c"),
    (r#"regex("(?P<n>\\d+)", "ab12").n"#, "12"),
    (r#"join("-", regexall("[a-z]", "a1b"))"#, "a-b"),
    (r#"format("%s-%03d-%v", "a", 7, true)"#, "a-007-true"),
    (r#"join(".", formatlist("%s-%s", "p", ["a", "b"]))"#, "p-a.p-b"),
    (
        r#""${startswith("ab", "a")}${endswith("ab", "a")}${strcontains("abc", "b")}""#,
        "truefalsetrue",
    ),
    (r#""${basename("a/b.c")}-${dirname("a/b.c")}""#, "b.c-a"),
    (r#"jsondecode("{\"a\": [\"x\"]}").a[0]"#, "x"),
    (r#"yamldecode("a: {b: y1}").a.b"#, "y1"),
    (r#""${tostring(1.0)}${tobool("true")}${tonumber("02")}""#, "1true2"),
];

const PARTLY_KNOWN: &[(&str, &str)] = &[
    (r#""${var.open}-x""#, "null"),
    (r#"var.open ? "a" : "b""#, "null"),
    (r#"var.open ? "a" : "a""#, "a"),
    (r#"var.open && false"#, "false"),
    (r#"{ a = var.open, b = "x" }.b"#, "x"),
    (r#"length([var.open, 1])"#, "2"),
    (r#"length(flatten([var.open, 1]))"#, "null"),
    (r#"try(var.open.x, "fallback")"#, "null"),
    (r#"lookup({ (var.open) = "x" }, "a", "default")"#, "null"),
    (r#"length({ for n in [1, 2] : "${var.open}${n}" => n })"#, "2"),
    (r#"contains([var.open], "a")"#, "null"),
    (r#"length([for n in [1] : n if var.open])"#, "null"),
    (r#"0.1 + 0.2"#, "null"),
    (r#"(true ? 1 : var.open) == 1"#, "null"),
    (r#"sensitive("secret")"#, "null"),
    (r#"timestamp()"#, "null"),
    (r#"terraform.workspace"#, "null"),
    (r#"local.cycle"#, "null"),
];

#[test]
fn expressions_give_terraforms_values_and_unknowns_spread() {
    let cases = || KNOWN.iter().chain(PARTLY_KNOWN);
    let tables: String = cases()
        .enumerate()
        .map(|(n, (expression, _))| {
            terraform_table(&format!("t{n}"), &format!("name = {expression}"))
        })
        .collect();
    let project = Project::new()
        .with("main.tf", tables + "variable \"open\" {}\nlocals {\n  cycle = local.cycle\n}\n");
    let names = project.table_fields("/name", &[]);
    assert_eq!(names.len(), cases().count());
    for ((expression, expected), name) in cases().zip(names) {
        assert_eq!(name, *expected, "{expression}");
    }
}
