//! The expression language, as AWS's developer guide gives it.

use dynalint::engine::parse::{self, Bindings, Fault, ParseError, Placeholders};
use dynalint::engine::{
    Comparator, Condition, Name, Operand, Path, Segment, SetValue, UpdateAction, UpdateOperand,
    Value, is_reserved,
};
use proptest::prelude::*;

use crate::support::seeded;

/// `#a` is the attribute `a`, and `:a` the string `a`. Only `#none` and `:none` are undefined.
struct Echo;

impl Placeholders for Echo {
    fn name(&mut self, placeholder: &str) -> Option<Name> {
        (placeholder != "#none").then(|| placeholder[1..].into())
    }

    fn value(&mut self, placeholder: &str) -> Option<Value> {
        (placeholder != ":none").then(|| Value::string(&placeholder[1..]))
    }
}

fn condition(text: &str) -> Condition {
    parse::condition(text, &mut Echo).unwrap()
}

/// The fault, and the text that is blamed for it.
fn blamed<T: std::fmt::Debug>(
    grammar: fn(&str, &mut dyn Placeholders) -> Result<T, ParseError>,
    text: &str,
) -> (Fault, &str) {
    let error = grammar(text, &mut Echo).unwrap_err();
    (error.fault, &text[error.span])
}

#[test]
fn not_binds_tighter_than_and_and_and_tighter_than_or() {
    let is = |name| Box::new(Condition::equals(name, Value::string("x")));
    let both = Condition::And(Box::new(Condition::Not(is("b"))), is("c"));
    assert_eq!(condition("a = :x or NOT b = :x And c=:x"), Condition::Or(is("a"), Box::new(both)));
    let either = Box::new(Condition::Or(is("a"), is("b")));
    assert_eq!(condition("(a = :x OR ((b) = (:x))) AND c = :x"), Condition::And(either, is("c")));
    assert_eq!(
        condition("a BETWEEN :x AND :y AND b IN (:x, c)"),
        condition("(a BETWEEN :x AND :y) AND (b IN (:x, c))")
    );
}

#[test]
fn paths_go_through_maps_and_lists() {
    let nested = vec![Segment::Element(10), Segment::Member("status".into())];
    let path = Path { attribute: "a".into(), nested };
    assert_eq!(
        parse::projection("a[10].#status,\n\tb_2", &mut Echo),
        Ok(vec![path.clone(), Path::top("b_2")])
    );
    let bound = Operand::Value(Value::string("x"));
    assert_eq!(
        condition("size (a[10].#status)<=:x"),
        Condition::Compare(Operand::Size(path), Comparator::LessOrEqual, bound)
    );
}

#[test]
fn an_update_has_four_clauses_in_any_order() {
    let value = || UpdateOperand::Value(Value::string("x"));
    let or_else = UpdateOperand::IfNotExists(Path::top("a"), Box::new(value()));
    let appended =
        UpdateOperand::ListAppend(Box::new(value()), Box::new(UpdateOperand::Path(Path::top("b"))));
    let text = "remove c, d SET a = (if_not_exists(a, :x) - :x), b = list_append(:x, b) DELETE e :x ADD f :x";
    assert_eq!(
        parse::update(text, &mut Echo).unwrap(),
        [
            UpdateAction::Remove(Path::top("c")),
            UpdateAction::Remove(Path::top("d")),
            UpdateAction::Set(Path::top("a"), SetValue::Minus(or_else, value())),
            UpdateAction::Set(Path::top("b"), SetValue::Operand(appended)),
            UpdateAction::Delete(Path::top("e"), Value::string("x")),
            UpdateAction::Add(Path::top("f"), Value::string("x")),
        ]
    );
}

#[test]
fn reserved_words_need_a_placeholder() {
    assert!(["status", "Name", "TTL", "abort", "zone"].into_iter().all(is_reserved));
    assert!(!["id", "email", "score", ""].into_iter().any(is_reserved));
    let reserved = |word: &'static str| (Fault::ReservedWord(word.into()), word);
    assert_eq!(blamed(parse::condition, "a = :x AND Status = :x"), reserved("Status"));
    assert_eq!(blamed(parse::condition, "size > :x"), reserved("size"));
    assert_eq!(blamed(parse::condition, "not = :x"), reserved("not"));
    assert_eq!(blamed(parse::update, "SET a.data = :x"), reserved("data"));
    assert_eq!(blamed(parse::projection, "id, name, type"), reserved("name"));
    assert!(matches!(blamed(parse::condition, "status == :x"), (Fault::Expected(_), "=")));
}

#[test]
fn an_error_points_at_its_cause() {
    for (text, culprit) in [
        ("", ""),
        ("a = 1", "1"),
        ("a = :x b", "b"),
        ("_a = :x", "_"),
        ("a-b = :x", "-"),
        ("é = :x", "é"),
        ("a[-1] = :x", "-"),
        ("(a = :x", ""),
        ("a IN ()", ")"),
        ("size(a)", ""),
        ("begins_with(a)", ")"),
        ("attribute_exists(:x)", ":x"),
    ] {
        let (fault, blamed) = blamed(parse::condition, text);
        assert!(matches!(fault, Fault::Expected(_)) && blamed == culprit, "{text}: {blamed}");
    }
    for (text, expected) in [
        ("#none = :x", (Fault::Undefined("#none".into()), "#none")),
        ("a = :none", (Fault::Undefined(":none".into()), ":none")),
        ("BEGINS_WITH(a, :x)", (Fault::Function("BEGINS_WITH".into()), "BEGINS_WITH")),
        ("NOT ((a = :x))", (Fault::RedundantParentheses, "((a = :x))")),
    ] {
        assert_eq!(blamed(parse::condition, text), expected);
    }
    for (text, expected) in [
        ("SET a = :x set b = :x", (Fault::RepeatedClause("SET"), "set")),
        ("SET a = size(b)", (Fault::Function("size".into()), "size")),
        ("SET a = b + c + d", (Fault::Expected("SET, REMOVE, ADD or DELETE"), "+")),
        ("ADD a b", (Fault::Expected("a `:value` placeholder"), "b")),
    ] {
        assert_eq!(blamed(parse::update, text), expected);
    }
}

#[test]
fn length_operators_and_nesting_are_limited() {
    let fault = |text: String| parse::condition(&text, &mut Echo).err().map(|error| error.fault);
    assert_eq!(fault(format!("{:4096}", "a = :x")), None);
    assert_eq!(fault(format!("{:4097}", "a = :x")), Some(Fault::TooLong));
    let negated = |times| format!("{}a = :x{}", "NOT (".repeat(times), ")".repeat(times));
    assert_eq!(fault(negated(299)), None);
    assert_eq!(fault(negated(300)), Some(Fault::TooManyOperators));
    assert_eq!(fault(format!("a{} = :x", ".a".repeat(31))), None);
    assert_eq!(fault(format!("a{} = :x", ".a".repeat(32))), Some(Fault::TooDeep));
    assert_eq!(fault("(".repeat(4096)), Some(Fault::TooDeep));
    assert_eq!(fault(format!("a = {}", "(".repeat(4000))), Some(Fault::TooDeep));
    assert_eq!(blamed(parse::update, &format!("SET a = {}", "(".repeat(4000))).0, Fault::TooDeep);
    let calls = format!("SET a = {}", "list_append(".repeat(330));
    assert_eq!(blamed(parse::update, &calls).0, Fault::TooManyOperators);
}

#[test]
fn bindings_know_what_no_expression_used() {
    let names = [("#a".into(), "a".into()), ("#b".into(), "b".into())];
    let values = [(":a".into(), Value::Null), (":b".into(), Value::Null)];
    let mut bindings = Bindings::new(names.into(), values.into());
    parse::projection("#a", &mut bindings).unwrap();
    parse::condition("c = :b", &mut bindings).unwrap();
    assert_eq!(bindings.unused().collect::<Vec<_>>(), ["#b", ":a"]);
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn any_text_is_parsed_or_blamed_within_its_bounds(
        text in "(SET |NOT | AND | IN |size|contains|list_append|[a#:.,=<>+0 é()\\[\\]]){0,16}"
    ) {
        let errors = [
            parse::condition(&text, &mut Echo).err(),
            parse::update(&text, &mut Echo).err(),
            parse::projection(&text, &mut Echo).err(),
        ];
        prop_assert!(errors.into_iter().flatten().all(|error| text.get(error.span).is_some()));
    }
}
