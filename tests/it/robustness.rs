//! Input that is far too deep, large or circular, and files that cannot be read.

use crate::support::{Project, Table, assert_contains, terraform_table, text};

const CLIENT: &str = "const { PutCommand } = require('@aws-sdk/lib-dynamodb');
const db = new (require('aws-sdk').DynamoDB.DocumentClient)();\n";
const GET: &str = "\ndb.get({ TableName: 'things', Key: { id: x } });\n";
const BOTO: &str = "import boto3\ntable = boto3.resource('dynamodb').Table('things')\n";
const GET_ITEM: &str = "\ntable.get_item(Key={'id': x})\n";
const TOO_DEEP: &str = "it is nested too deeply";

#[test]
fn a_mappers_endless_condition_is_unknown() {
    let moose = format!(
        "const Thing = require('dynamoose').model('things', {{ id: String }});
         exports.wide = () => {{ const scan = Thing.scan(); {} return scan.all().exec(); }};",
        "scan.filter('a').eq(1);\n".repeat(3000)
    );
    let toolbox = format!(
        "const table = new (require('dynamodb-toolbox').Table)({{ name: 'things', partitionKey: 'id' }});
         exports.circular = () => {{ const filters = []; {} return table.scan({{ filters }}); }};",
        "filters.push(filters);\n".repeat(40)
    );
    let report = project().with("moose.js", moose).with("toolbox.js", toolbox).check();
    assert_eq!((report.status, report.severity("invalid-request")), (0, None));
}

fn project() -> Project {
    Project::of(&Table::new("id").set("/TableName", "things".into()), "")
}

fn typescript(code: &str) -> Project {
    project().with("app.ts", [CLIENT, code, GET].concat())
}

fn python(code: &str) -> Project {
    project().with("app.py", [BOTO, code, GET_ITEM].concat())
}

/// In lines short enough not to be taken for a bundle.
fn repeated(piece: &str, hundreds: usize) -> String {
    (piece.repeat(100) + "\n").repeat(hundreds)
}

/// Each request's operation, or why it is unresolved.
#[track_caller]
fn requests(project: &Project) -> Vec<String> {
    let listing = project.run(&["patterns", "--format", "json"]).json();
    let line = |it: &serde_json::Value| {
        it["unresolved"].as_str().unwrap_or_else(|| text(&it["operation"])).to_owned()
    };
    listing["requests"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn endless_nesting_is_a_gap() {
    for piece in ["(", "!", "a<"] {
        assert_eq!(requests(&typescript(&repeated(piece, 500))), [TOO_DEEP], "{piece}");
    }
    assert_eq!(requests(&python(&repeated("(", 4000))), [TOO_DEEP]);
}

#[test]
fn go_and_java_may_be_cut_off_anywhere_or_nested_without_end() {
    let go = "package main\nimport \"github.com/aws/aws-sdk-go-v2/service/dynamodb\"\nfunc (é *T[K]) f(db *dynamodb.Client) { /* é */ db.Scan(c, &dynamodb.ScanInput{TableName: @}) }";
    let java = "package é;\nimport software.amazon.awssdk.services.dynamodb.*;\nclass T<K> { /* é */ void f(DynamoDbClient db) { db.scan(it -> it.tableName(@)); } }";
    for (name, source) in [("main.go", go), ("T.java", java)] {
        let with = |value: &str| project().with(name, source.replace('@', value));
        assert_eq!(requests(&with("\"things\"")), ["Scan"], "{name}");
        let deep = format!("{}a{}", "(".repeat(20_000), ")".repeat(20_000));
        assert!(requests(&with(&deep)).contains(&TOO_DEEP.to_owned()), "{name}");

        let whole = source.replace('@', "\"\\\"é\"");
        let ends = whole.char_indices().map(|(at, _)| at);
        let project = ends.fold(Project::new(), |project, end| {
            project.with(&format!("{end}/{name}"), &whole[..end])
        });
        assert!(requests(&project).iter().all(|it| it == "it does not parse"), "{name}");
    }
}

#[test]
fn nested_type_arguments_are_a_gap_but_comparisons_are_not() {
    assert_eq!(requests(&typescript(&("f<(a = ".repeat(40) + "1" + &")".repeat(40)))), [TOO_DEEP]);
    let ordinary = "if (a < b && c < d) e = f<G<H>>(i < j)\nfor (; k < l; ) {}\n".repeat(40);
    assert_eq!(requests(&typescript(&ordinary)), ["GetItem"]);
}

#[test]
fn a_command_may_hold_itself() {
    let code = "r = { TableName: 'things' }; c = new PutCommand(r); r.Item = c; send(c);";
    assert_eq!(requests(&typescript(code)), ["PutItem", "GetItem"]);
}

#[test]
fn values_that_are_made_of_themselves_do_not_double() {
    let wrapped = format!("w = () => 1;\n{}function f() {{ w() }}", "w = wrap(w, w);\n".repeat(80));
    assert_eq!(requests(&typescript(&wrapped)), ["GetItem"]);
    let printed = "s = db.get({ TableName: 'things' }).Item.a;\n".to_owned()
        + &"s = JSON.stringify([s, s]);\n".repeat(80);
    assert_eq!(requests(&typescript(&printed)), ["GetItem", "GetItem"]);
}

#[test]
fn a_long_chain_of_clients_is_dropped() {
    let wrap = "c = new PutCommand(".to_owned() + &"new PutCommand(".repeat(9) + "c))))))))));\n";
    let code = format!("function f() {{\n{}}}\n{}", wrap.repeat(20), "f();\n".repeat(250));
    let project = typescript(&format!("let c;\n{code}"));
    // Enough other scripts put the work on threads, whose stacks are smaller.
    (0..9).for_each(|it| project.write(&format!("other{it}.ts"), CLIENT));
    assert_eq!(requests(&project), ["the request is only known at run time", "GetItem"]);
}

#[test]
fn modules_may_all_take_over_each_others_names() {
    let (project, modules) = (project(), 0..12);
    let imports: String = modules.clone().map(|it| format!("from m{it} import *\n")).collect();
    modules.for_each(|it| project.write(&format!("m{it}.py"), [&imports, BOTO, GET_ITEM].concat()));
    assert_eq!(requests(&project), ["GetItem"; 12]);
}

#[test]
fn an_import_is_followed_however_it_is_laid_out() {
    let store = "import boto3\ndef find(name):\n  boto3.client('dynamodb').scan(TableName=name)\n";
    for import in [
        "import os\rfrom store import find\r",
        "from\tstore\timport\tfind\n",
        "from store import(find)\n",
        "import os; from store import find\n",
        "if True: from store import find\n",
        "import os, \\\r\n  store\r\nfind = store.find\r\n",
    ] {
        let code = format!("{import}find('things')");
        let project = project().with("store.py", store);
        let listing = project.with("app.py", code).run(&["patterns", "--format", "json"]).json();
        assert_eq!(listing["requests"][0]["guessed"], false, "{import:?}");
    }
}

#[test]
fn a_broken_caller_of_other_code_is_a_gap() {
    let project = python("").with("caller.py", "from\u{a0}app\u{a0}import\u{a0}table\n");
    assert_eq!(requests(&project), ["GetItem", "it does not parse"]);
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    let code = [BOTO, &"# a comment\n".repeat(500), GET_ITEM].concat().replace('\n', "\r");
    assert_eq!(requests(&project().with("app.py", code)), ["GetItem"]);
    let resolver = "## a comment\r{\"operation\": \"GetItem\", \"key\": {\"id\": $id}}";
    assert_eq!(requests(&project().with("get.vtl", resolver)), ["GetItem"]);
}

#[test]
fn code_that_cannot_be_read_is_a_problem() {
    let run = project().run(&["check", ".", "missing.py"]);
    assert_eq!(run.status, 2);
    assert_contains(&run.stderr, "missing.py: cannot be read");
}

#[test]
fn code_that_is_new_or_gone_since_the_base_is_no_problem() {
    let project = python("").committed();
    project.git("mv app.py moved.py");
    let run = project.run(&["check", "--base", "HEAD"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
}

#[test]
fn requests_that_multiply_at_one_place_end_in_a_gap() {
    let level = |n| format!("const f{n} = (k) => [f{0}(k + 'a'), f{0}(k + 'b')];\n", n - 1);
    let levels: String = (1..=10).map(level).collect();
    let code = format!(
        "const f0 = (k) => db.get({{ TableName: 'things', Key: {{ id: k }} }});\n{levels}f10('');"
    );
    let found = requests(&typescript(&code));
    assert_eq!(found.iter().filter(|it| it.contains("too long")).count(), 1);
    assert!(found.len() < 300, "{}", found.len());
}

/// A function that is costly to run is not run again for arguments that it has seen.
#[test]
fn a_costly_function_is_still_run_for_a_new_request() {
    let work = repeated("log(x);", 8);
    let calls = "find('things', x);\n".repeat(20);
    let function = format!(
        "function find(TableName, id) {{\n{work}db.delete({{ TableName, Key: {{ id }} }});\n}}"
    );
    let found = requests(&typescript(&format!("{function}\n{calls}find('others', x);")));
    assert_eq!(found, ["no table named `others` was found", "DeleteItem", "GetItem"]);
}

#[test]
fn what_comes_after_a_cut_may_use_any_result() {
    let write =
        "const write = (all) => db.batchWrite({ RequestItems: { things: all } }).promise();";
    let handler = |work: usize| {
        let start = "exports.run = async (all) => {\nconst answer = await write(all);";
        typescript(&format!("{write}\n{start}\n{}}};", repeated("log(x, x, x);", work))).check()
    };
    assert!(handler(1).of("dropped-batch-items").is_some());
    assert!(handler(400).of("dropped-batch-items").is_none());
}

#[test]
fn a_terraform_list_that_doubles_is_refused() {
    let level = |n| format!("  v{n} = concat(local.v{0}, local.v{0})\n", n - 1);
    let locals = format!("locals {{\n  v0 = [1]\n{}}}\n", (1..=19).map(level).collect::<String>());
    let table = terraform_table("main", "name = \"t${length(local.v19)}\"");
    let report = Project::new().with("main.tf", locals + &table).check();
    assert_contains(&report.problems(), "500,000 values");
}

#[test]
fn a_long_chain_of_splats_is_unknown() {
    let table = terraform_table("things", &format!("name = [1]{}", "[*]".repeat(20_000)));
    assert_eq!(Project::new().with("main.tf", table).tables(&[]).len(), 1);
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;
    use crate::support::Run;

    /// Runs a script in which `$0` is the command.
    fn shell(project: &Project, script: &str) -> Run {
        Run::of(project.command("bash").args(["-c", script, env!("CARGO_BIN_EXE_dynalint")]))
    }

    #[test]
    fn large_code_fits_in_little_address_space() {
        let script = "ulimit -v 2000000; RAYON_NUM_THREADS=2 \"$0\" patterns";
        let run = shell(&typescript(&"// incomprehensibilities\n".repeat(16_000)), script);
        assert_contains(&run.stdout, "GetItem");
        assert_contains(&shell(&typescript(&repeated("!", 4000)), script).stdout, TOO_DEEP);
    }

    #[test]
    fn a_pipe_is_read_only_if_it_is_named() {
        let project = project().with("app.dynalint.yaml", "tables: {Main: {source: pipe.yaml}}");
        let run = shell(&project, "mkfifo .gitignore pipe.yaml; \"$0\" check");
        assert_contains(&run.stderr, "pipe.yaml: cannot be read: it is not a regular file");
        let run = shell(&project, "\"$0\" tables --config /dev/null <(cat template.json)");
        assert_contains(&run.stdout, "things");
    }

    #[test]
    fn a_full_disk_is_an_error_and_leaves_no_half_file() {
        let project = project();
        assert_eq!(shell(&project, "\"$0\" tables > /dev/full").status, 2);
        assert_eq!(shell(&project, "trap '' XFSZ; ulimit -f 0; \"$0\" init").status, 2);
        assert!(!project.path().join("patterns.dynalint.yaml").exists());
    }

    #[test]
    fn a_starter_file_fits_a_template_whose_name_is_not_text() {
        let project = project();
        let name = project.path().join(OsStr::from_bytes(b"caf\xe9.json"));
        std::fs::rename(project.path().join("template.json"), name).unwrap();
        assert_eq!(project.run(&["init"]).status, 0);
        assert_eq!(project.check().status, 0);
    }
}
