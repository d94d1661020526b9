//! Small programs that build two requests, each written in JavaScript and in Python.

use proptest::prelude::*;
use proptest::sample::select;

/// The same code in both languages. `FIELD` stands for the name of an attribute.
#[derive(Clone, Debug)]
pub struct Code {
    pub javascript: String,
    pub python: String,
}

type Pair = (&'static str, &'static str);

const FIELDS: &[&str] = &["'f'", "'g'", "'h'", "k", "k"];

const TESTS: &[Pair] = &[
    ("event.a", "event.get('a')"),
    ("event.a", "event.get('a')"),
    ("event.b", "event.get('b')"),
    ("event.a !== undefined", "'a' in event"),
    ("event.a == null", "event.get('a') is None"),
    ("event.kind === 'x'", "event['kind'] == 'x'"),
    ("['x', 'y'].includes(event.kind)", "event['kind'] in ('x', 'y')"),
    ("event.items.length > 0", "event['items']"),
    ("event.items.length > 1", "len(event['items']) > 1"),
    ("parts.length", "parts"),
    ("parts.length > 2", "len(parts) > 2"),
    ("(':' + FIELD) in values", "':' + FIELD in values"),
    ("parts.some((it) => it.startsWith(FIELD))", "any(it.startswith(FIELD) for it in parts)"),
    ("index.endsWith(FIELD)", "index.endswith(FIELD)"),
    ("k === 'g'", "k == 'g'"),
    ("flag", "flag"),
    ("count > 1", "count > 1"),
    ("outside.never(event)", "outside.never(event)"),
    ("outside.same(event.a)", "outside.same(event.get('a'))"),
];

const STATEMENTS: &[Pair] = &[
    ("add(parts, values, FIELD);", "add(parts, values, FIELD)"),
    ("add(parts, values, FIELD);", "add(parts, values, FIELD)"),
    (
        "parts.push(`${FIELD} = :${FIELD}`); values[':' + FIELD] = 1;",
        "parts.append('%s = :%s' % (FIELD, FIELD)); values[':' + FIELD] = 1",
    ),
    ("parts.push(clause(FIELD));", "parts.append(clause(FIELD))"),
    ("values[':' + FIELD] = 1;", "values[':' + FIELD] = 1"),
    ("values = { ...values, [':' + FIELD]: 1 };", "values = {**values, ':' + FIELD: 1}"),
    ("delete values[':' + FIELD];", "values.pop(':' + FIELD, None)"),
    (
        "parts = parts.filter((it) => it !== clause(FIELD));",
        "parts = [it for it in parts if it != clause(FIELD)]",
    ),
    ("parts = [...new Set(parts)];", "parts = list(dict.fromkeys(parts))"),
    ("parts = parts.slice(0, 2);", "parts = parts[:2]"),
    (
        "parts = Object.keys(values).map((it) => clause(it.slice(1)));",
        "parts = [clause(it[1:]) for it in values]",
    ),
    ("index += '-' + FIELD;", "index += '-' + FIELD"),
    ("index = `${FIELD}.${index}`;", "index = '{}.{}'.format(FIELD, index)"),
    ("index = [index, count].join('_');", "index = '_'.join([index, str(count)])"),
    ("index = index.toUpperCase();", "index = index.upper()"),
    ("index = index.replace('-', '.');", "index = index.replace('-', '.', 1)"),
    ("index = TEST ? index + 'Y' : index;", "index = index + 'Y' if TEST else index"),
    ("index = 'by' + parts.length;", "index = f'by{len(parts)}'"),
    ("flag = Boolean(TEST);", "flag = bool(TEST)"),
    ("count++;", "count += 1"),
    ("if (TEST) return;", "if TEST: return"),
    ("if (TEST) throw new Error();", "if TEST: raise ValueError()"),
    ("outside.clear(values);", "outside.clear(values)"),
];

const LOOPS: &[Pair] = &[
    ("for (const k of ['f', 'g'])", "for k in ['f', 'g']:"),
    ("for (const k of event.items)", "for k in event['items']:"),
    ("for (const k of Object.keys({ g: 1, h: 2 }))", "for k in {'g': 1, 'h': 2}:"),
    ("for (let i = 0; i < 2; i++)", "for i in range(2):"),
    ("while (count++ < event.items.length)", "while (count := count + 1) <= len(event['items']):"),
];

const EXITS: &[Pair] = &[
    ("", "pass"),
    ("", "pass"),
    ("if (TEST) break;", "if TEST: break"),
    ("if (TEST) continue;", "if TEST: continue"),
];

const JAVASCRIPT: &str = "const { DynamoDB } = require('aws-sdk');
const outside = require('outside');
const db = new DynamoDB.DocumentClient();
const clause = (name) => name + ' = :' + name;
function add(parts, values, name) {
  if (!(':' + name in values)) { parts.push(clause(name)); values[':' + name] = 1; }
}
exports.handler = (event) => {
let parts = ['e = :e'], values = { ':e': 1 }, index = 'by', flag = false, count = 0, k = 'h';
BODY
db.scan({ TableName: 'orders', IndexName: index, Limit: 1 });
db.update({ TableName: 'orders', Key: { id: 'x' }, UpdateExpression: 'SET ' + parts.join(', '), ExpressionAttributeValues: values });
};
";

const PYTHON: &str = "import boto3
import outside
table = boto3.resource('dynamodb').Table('orders')
def clause(name):
    return f'{name} = :{name}'
def add(parts, values, name):
    if ':' + name not in values:
        parts.append(clause(name))
        values[':' + name] = 1
def handler(event):
    parts, values, index, flag, count, k = ['e = :e'], {':e': 1}, 'by', False, 0, 'h'
BODY
    table.scan(IndexName=index, Limit=1)
    table.update_item(Key={'id': 'x'}, UpdateExpression='SET ' + ', '.join(parts), ExpressionAttributeValues=values)
";

impl Code {
    fn new((javascript, python): (&str, &str)) -> Self {
        Self { javascript: javascript.to_owned(), python: python.to_owned() }
    }

    fn with(self, word: &str, part: &Self) -> Self {
        Self {
            javascript: self.javascript.replace(word, &part.javascript),
            python: self.python.replace(word, &part.python),
        }
    }

    fn with_block(self, word: &str, statements: &[Self]) -> Self {
        let javascript =
            statements.iter().map(|it| it.javascript.as_str()).collect::<Vec<_>>().join("\n");
        let python = statements
            .iter()
            .flat_map(|it| it.python.lines())
            .map(|it| format!("    {it}"))
            .collect::<Vec<_>>()
            .join("\n");
        self.with(word, &Self { javascript, python })
    }
}

fn with_field(pairs: &'static [Pair]) -> impl Strategy<Value = Code> + Clone {
    (select(pairs), select(FIELDS))
        .prop_map(|(pair, field)| Code::new(pair).with("FIELD", &Code::new((field, field))))
}

fn test() -> impl Strategy<Value = Code> + Clone {
    const FORMS: &[Pair] = &[
        ("(ONE)", "(ONE)"),
        ("(ONE)", "(ONE)"),
        ("!(ONE)", "(not (ONE))"),
        ("((ONE) && (TWO))", "((ONE) and (TWO))"),
        ("((ONE) || (TWO))", "((ONE) or (TWO))"),
    ];
    (select(FORMS), with_field(TESTS), with_field(TESTS))
        .prop_map(|(form, one, two)| Code::new(form).with("ONE", &one).with("TWO", &two))
}

fn statement() -> impl Strategy<Value = Code> {
    let simple = (with_field(STATEMENTS), test()).prop_map(|(it, test)| it.with("TEST", &test));
    simple.prop_recursive(2, 8, 2, |inner| {
        let block = || prop::collection::vec(inner.clone(), 1..3);
        let branches = |form: Pair| {
            (test(), block(), block()).prop_map(move |(test, yes, no)| {
                Code::new(form).with("TEST", &test).with_block("YES", &yes).with_block("NO", &no)
            })
        };
        let repeated = (select(LOOPS), select(EXITS), test(), block()).prop_map(
            |(head, exit, test, mut body)| {
                body.insert(body.len() - 1, Code::new(exit).with("TEST", &test));
                Code::new(("HEAD {\nBODY\n}", "HEAD\nBODY"))
                    .with("HEAD", &Code::new(head))
                    .with_block("BODY", &body)
            },
        );
        prop_oneof![
            3 => branches(("if (TEST) {\nYES\n}", "if TEST:\nYES")),
            2 => branches(("if (TEST) {\nYES\n} else {\nNO\n}", "if TEST:\nYES\nelse:\nNO")),
            1 => branches(("try {\nYES\n} catch {\nNO\n}", "try:\nYES\nexcept ValueError:\nNO")),
            3 => repeated,
        ]
    })
}

pub fn program() -> impl Strategy<Value = Code> {
    prop::collection::vec(statement(), 1..5)
        .prop_map(|body| Code::new((JAVASCRIPT, PYTHON)).with_block("BODY", &body))
}
