use std::collections::BTreeSet;

use dynalint::engine::{ErrorKind, Invalid, Number, Scalar, Value};

use super::{holding, item, put, send, sized};

/// As recorded on AWS by the nubo-db/dynamodb-conformance project.
#[test]
fn numbers_have_their_measured_sizes() {
    let measured: [(usize, &[&str]); 6] = [
        (1, &["0", "-0"]),
        (2, &["1", "12", "15", "100", "0042", "0.15", "0.0000001", "1E125", "1E-100"]),
        (3, &["123", "1234", "1010", "1.5", "1.2", "1.200", "-42"]),
        (4, &["1.234", "100.5", "123456"]),
        (5, &["3.14159"]),
        (20, &["12345678901234567890123456789012345678"]),
    ];
    for (size, numbers) in measured {
        numbers
            .iter()
            .for_each(|text| assert_eq!(text.parse::<Number>().unwrap().size(), size, "{text}"));
    }
}

#[test]
fn numbers_have_38_digits_and_a_range() {
    for text in
        ["1E126", "1E-131", &"1".repeat(39), "1e9223372036854775807", "", "1_0", "NaN", " 1"]
    {
        assert!(text.parse::<Number>().is_err(), "{text}");
    }
    let number = |text: &str| text.parse::<Number>().unwrap();
    assert_eq!(number("0.1").plus(&number("0.2")).unwrap(), number("0.30"));
    assert_eq!(Number::from(1200), number("1.2e3"));
    assert!(number("9.9E125").plus(&number("1E-130")).is_err());
}

#[test]
fn documents_have_overhead_and_sets_have_none() {
    assert_eq!(
        Value::List(vec![Value::string("é"), Value::Null, Value::Bool(true)]).size(),
        3 + (1 + 2) + (1 + 1) + (1 + 1)
    );
    assert_eq!(Value::Map(item("")).size(), 3 + 2 * (1 + 2 + 1));
    assert_eq!(
        Value::Set(BTreeSet::from(["ab", "c"].map(|it| Scalar::String(it.into())))).size(),
        3
    );
}

#[test]
fn an_item_with_its_lsi_entries_fits_in_400_kilobytes() {
    let refusal = |attributes, bytes| {
        send(&mut holding("ALL", []), put(sized(attributes, "x", bytes)))
            .err()
            .map(|error| error.kind)
    };
    let too_large = Some(ErrorKind::Invalid(Invalid::ItemSize));
    assert_eq!([refusal("", 409_600), refusal("", 409_601)], [None, too_large.clone()]);
    assert_eq!([refusal("l=1", 204_800), refusal("l=1", 204_801)], [None, too_large]);
}
